"""What to fit, within which limits, and on which pixels."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.model import Method, SpectralModel
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.settings import About, Settings

VELOCITY = "rv"
BROADENING = "broadening"
ROTATION = "vsini"
MAX_BROADENING, BROADENING_PIXELS = 60.0, 10
"""The default bound in km/s, or in pixels if that is more. More would let any star pass for a cool one.
v sin i may be twice that."""
MAX_VELOCITY = 600.0
VELOCITY_LIMIT = 3000.0
"""km/s: the default bound on the velocity, and the widest that may be asked for."""
WIDE_MARGIN, NARROW_MARGIN = 0.5, 0.15
"""Of the training range, by which bounds lie beyond it. Orders above the second soon run wild."""
FARTHEST = 50.0
"""No label goes further from the centre than this many times its spread in training."""


LabelWindows = tuple[tuple[str, float, float], ...]
"""A label, and the ends of a range of rest wavelengths in Angstrom."""


def windows_by_label(windows: LabelWindows) -> dict[str, Intervals]:
    return {name: tuple(it[1:] for it in windows if it[0] == name) for name, *_ in windows}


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
        least = {VELOCITY: -VELOCITY_LIMIT, BROADENING: 0, ROTATION: 0}.get(self.name)
        if least is not None and not all(least <= value <= VELOCITY_LIMIT for value in given):
            raise InputError(f"The bounds on {self.name} must lie from {least:g} to {VELOCITY_LIMIT:g} km/s.")

    @property
    def is_fixed(self) -> bool:
        return self.low is not None and self.low == self.high

    def within(self, low: float, high: float) -> tuple[float, float]:
        """These bounds, completed by the defaults `low` and `high`."""
        low, high = low if self.low is None else self.low, high if self.high is None else self.high
        return (low, low) if low > high and self.high is None else (min(low, high), high)


class Prior(NamedTuple):
    """What is known of one star's parameter. A sigma of 0 fixes it."""

    name: str
    value: float
    sigma: float = 0.0


@dataclass(frozen=True)
class Constraint:
    """A `Prior` for every star. The value and the sigma are each a number, or the name of a column."""

    name: str
    value: str
    sigma: str = "0"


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
    rotation: Annotated[
        bool, About("Fit v sin i", "Fit a rotation profile too, apart from the Gaussian broadening.")
    ] = False
    group_by: Annotated[
        str,
        About(
            "Join visits by",
            "Fit a star's visits or arms together: 'star' tells them by name or position, or name a column.",
        ),
    ] = ""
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
        float | None,
        About(
            "Poor fit above",
            "Flag a chi-square this many times the expected. By default, held-out stars set the limit.",
            low=1,
            high=1e6,
            advanced=True,
        ),
    ] = None
    max_iterations: Annotated[
        int, About("Most iterations", "Give up after so many steps.", low=1, high=10_000, advanced=True)
    ] = 100
    limits: tuple[Limit, ...] = ()
    masks: Intervals = ()
    """Wavelengths to leave out, in Angstrom as the spectrum has them."""
    windows: Intervals = ()
    """If any, the only wavelengths to fit, in Angstrom as the model has them: at rest, in its medium."""
    rest_masks: Intervals = ()
    """Wavelengths to leave out, likewise."""
    label_windows: LabelWindows = ()
    """After the fit of all, each of these labels is fitted again alone, in its own windows."""
    constraints: tuple[Constraint, ...] = ()

    def allows(self, rest_wave: Floats) -> Bools:
        """Which wavelengths pass the windows and the rest masks."""
        allowed = inside(rest_wave, self.windows) if self.windows else np.ones(len(rest_wave), bool)
        return allowed & ~inside(rest_wave, self.rest_masks) if self.rest_masks else allowed

    def limit(self, name: str) -> Limit:
        return next((limit for limit in reversed(self.limits) if limit.name == name), Limit(name))

    def error_use(self, model: SpectralModel) -> ErrorUse:
        if self.model_error != ErrorUse.AUTO:
            return self.model_error
        return ErrorUse.WEIGHT if model.method == Method.AUTO or model.is_calibrated else ErrorUse.PROPAGATE


def default_bounds(model: SpectralModel) -> tuple[Floats, Floats]:
    low, high = model.label_range
    margin = (WIDE_MARGIN if model.order <= 2 else NARROW_MARGIN) * (high - low)
    return low - margin, high + margin


def label_bounds(model: SpectralModel, settings: FitSettings) -> tuple[Floats, Floats]:
    """The lowest and highest value of each label, in the model's scaled units."""
    bounds = np.array(default_bounds(model))
    for name in {limit.name for limit in settings.limits}.intersection(model.labels):
        column = bounds[:, model.labels.index(name)]
        column[:] = settings.limit(name).within(*column)
    low, high = model.scaled(bounds)
    for name, lowest, highest in zip(model.labels, low, high, strict=True):
        if lowest > FARTHEST or highest < -FARTHEST:
            raise InputError(
                f"The value or bounds given for {name} lie far outside what the model was built from."
            )
    return low.clip(-FARTHEST), high.clip(max=FARTHEST)


class NuisanceBounds(NamedTuple):
    """In km/s. The broadening is a Gaussian's FWHM."""

    velocity: tuple[float, float] = (0.0, 0.0)
    broadening: tuple[float, float] = (0.0, 0.0)
    rotation: tuple[float, float] = (0.0, 0.0)


def nuisance_bounds(model: SpectralModel, settings: FitSettings) -> NuisanceBounds:
    if settings.nuisance == Nuisance.NONE:
        return NuisanceBounds()
    widest = float(round(max(MAX_BROADENING, BROADENING_PIXELS * model.pixel_velocity)))
    return NuisanceBounds(
        settings.limit(VELOCITY).within(-MAX_VELOCITY, MAX_VELOCITY),
        settings.limit(BROADENING).within(0.0, widest),
        settings.limit(ROTATION).within(0.0, 2 * widest)
        if ROTATION in nuisance_names(model, settings)
        else (0.0, 0.0),
    )


def nuisance_names(model: SpectralModel, settings: FitSettings) -> tuple[str, ...]:
    """Those that a fit reports after the labels. A model with a label vsini needs no other."""
    if settings.nuisance == Nuisance.NONE:
        return ()
    return (VELOCITY, BROADENING, ROTATION)[: 2 + (settings.rotation and ROTATION not in model.labels)]
