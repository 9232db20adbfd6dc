"""What to fit, within which limits, and on which pixels."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.model import Method, SpectralModel
from specstudio.engine.ranges import Intervals
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT

VELOCITY = "rv"
BROADENING = "broadening"
MAX_VELOCITY = 600.0
VELOCITY_LIMIT = 3000.0
"""km/s: the default bound on the velocity, and the widest that may be asked for."""
FARTHEST = 50.0
"""No label goes further from the centre than this many times its spread in training."""


class Nuisance(StrEnum):
    ALL = "all"
    NONE = "none"


class ErrorUse(StrEnum):
    AUTO = "auto"
    WEIGHT = "weight"
    PROPAGATE = "propagate"
    IGNORE = "ignore"


@dataclass(frozen=True)
class Limit:
    """Bounds on a label, `rv` or `broadening`. None keeps the default, and equal bounds fix the value."""

    name: str
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        given = [value for value in (self.low, self.high) if value is not None]
        if not np.isfinite(given).all() or given != sorted(given):
            raise InputError(f"The bounds on {self.name} must be numbers, with the lower one first.")
        least = {VELOCITY: -VELOCITY_LIMIT, BROADENING: 0}.get(self.name)
        if least is not None and not all(least <= value <= VELOCITY_LIMIT for value in given):
            raise InputError(f"The bounds on {self.name} must lie from {least:g} to {VELOCITY_LIMIT:g} km/s.")

    @property
    def is_fixed(self) -> bool:
        return self.low is not None and self.low == self.high

    def within(self, low: float, high: float) -> tuple[float, float]:
        """These bounds, completed by the defaults `low` and `high`."""
        low, high = low if self.low is None else self.low, high if self.high is None else self.high
        return (low, low) if low > high and self.high is None else (min(low, high), high)


@dataclass(frozen=True)
class FitSettings(Settings):
    nuisance: Annotated[
        Nuisance,
        About("Nuisance", "all: fit velocity, continuum and broadening with the labels. none: labels alone."),
    ] = Nuisance.ALL
    fit_continuum: Annotated[
        bool, About("Fit continuum", "Switch off to trust a normalised spectrum's continuum.")
    ] = True
    continuum_order: Annotated[
        int | None, About("Continuum order", "Order of the polynomial on each chip.", low=0, high=40)
    ] = None
    clip: Annotated[
        float, About("Clip at", "Pixels this far from the model are left out.", "σ", 2, 1000, advanced=True)
    ] = 6.0
    model_error: Annotated[
        ErrorUse,
        About(
            "Model error",
            "weight: add the model's error covariance to the noise. propagate: plain chi-square, with the "
            "model's error in the uncertainties only. auto: weight for auto models, propagate for paper.",
            advanced=True,
        ),
    ] = ErrorUse.AUTO
    poor_fit: Annotated[
        float,
        About("Poor fit above", "Flag a chi-square this many times the expected.", "", 1, 1e6, advanced=True),
    ] = 5.0
    max_iterations: Annotated[
        int, About("Most iterations", "Give up after so many steps.", low=1, high=10_000, advanced=True)
    ] = 100
    limits: tuple[Limit, ...] = ()
    masks: Intervals = ()
    """Wavelengths to leave out, in Angstrom as the spectrum has them."""
    windows: Intervals = ()
    """If any, the only wavelengths to fit, in Angstrom as the model has them: at rest, in its medium."""

    def limit(self, name: str) -> Limit:
        return next((limit for limit in reversed(self.limits) if limit.name == name), Limit(name))

    def error_use(self, model: SpectralModel) -> ErrorUse:
        if self.model_error != ErrorUse.AUTO:
            return self.model_error
        return ErrorUse.WEIGHT if model.method == Method.AUTO else ErrorUse.PROPAGATE


def default_bounds(model: SpectralModel) -> tuple[Floats, Floats]:
    """The training range and a margin, which is narrow for high orders because they soon run wild."""
    low, high = model.label_range
    margin = (0.5 if model.order <= 2 else 0.15) * (high - low)
    return low - margin, high + margin


def label_bounds(model: SpectralModel, settings: FitSettings) -> tuple[Floats, Floats]:
    """The lowest and highest value of each label, in the model's scaled units."""
    defaults = zip(model.labels, *default_bounds(model), strict=True)
    low, high = model.scaled(np.transpose([settings.limit(name).within(*ends) for name, *ends in defaults]))
    for name, lowest, highest in zip(model.labels, low, high, strict=True):
        if lowest > FARTHEST or highest < -FARTHEST:
            raise InputError(
                f"The value or bounds given for {name} lie far outside what the model was built from."
            )
    return low.clip(-FARTHEST), high.clip(max=FARTHEST)


def nuisance_bounds(
    model: SpectralModel, settings: FitSettings
) -> tuple[tuple[float, float], tuple[float, float]]:
    """Of the velocity and of the FWHM of the extra broadening, in km/s."""
    if settings.nuisance == Nuisance.NONE:
        return (0.0, 0.0), (0.0, 0.0)
    pixel = SPEED_OF_LIGHT * float(np.median(np.diff(np.log(model.wave))))
    return (
        settings.limit(VELOCITY).within(-MAX_VELOCITY, MAX_VELOCITY),
        settings.limit(BROADENING).within(0.0, float(round(max(60.0, 10 * pixel)))),
    )
