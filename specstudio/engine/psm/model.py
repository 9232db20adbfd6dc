"""A polynomial spectral model, and what it knows about its own error."""

from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.psm.continuum import chips
from specstudio.engine.psm.labels import numbers_or_nan
from specstudio.engine.psm.training_stars import among_stars
from specstudio.engine.psm.trial import Trial
from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum, SpectrumInfo
from specstudio.engine.table import DataTable
from specstudio.engine.terms import Derivatives, Monomials


class Method(StrEnum):
    AUTO = "auto"
    PAPER = "paper"


@dataclass(frozen=True, eq=False)
class ModelError:
    """The covariance of the flux error: scale * (modes.T @ modes + diag(variance)).

    The scale is (1 + |terms @ spread|^2) ** growth, at most `max_scale`: it grows where training
    spectra are sparse. All of it comes from spectra held out, as do the mean and median absolute errors.
    """

    modes: Floats
    variance: Floats
    spread: Floats
    growth: float
    max_scale: float
    mean_abs: float
    median_abs: float
    label_covariance: Floats | None = None
    """Of scaled labels, at a scale of 1: the error that a fit cannot tell from a change of labels."""
    tail: float = 9.0
    """How many times its expected variance the worst held-out spectra had: three sigma, if not measured."""

    def scale(self, terms: Floats) -> Floats:
        return np.minimum(
            (1 + np.square(terms @ self.spread).sum(axis=-1)).clip(max=1e9) ** self.growth, self.max_scale
        )

    @cached_property
    def pixel_variance(self) -> Floats:
        """The diagonal of the covariance at a scale of 1."""
        return self.variance + np.square(self.modes).sum(axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class SpectralModel:
    """flux[pixel] = sum over terms of coefficients[term, pixel] * prod(z ** exponents[term]).

    z = (labels - centre) / scale. Pixels that the training spectra do not cover have NaN coefficients.
    """

    labels: tuple[str, ...]
    units: tuple[str, ...]
    centre: Floats
    scale: Floats
    exponents: Ints
    coefficients: Floats
    wave: Floats
    info: SpectrumInfo
    method: Method
    training_labels: Floats
    training_stars: DataTable
    """For each training spectrum, its star's `number` and `name`, and `ra` and `dec` if they were known."""
    error: ModelError
    flattened: bool = False
    """Whether spectra are divided by their pseudo-continuum before they meet the model."""
    trial: Trial | None = None
    """Of the reference stars if it is calibrated, or else of the training stars if they were observed."""
    is_calibrated: bool = False

    def __getstate__(self) -> dict[str, object]:
        """What is cached is quicker made again than sent to a worker."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def monomials(self) -> Monomials:
        return Monomials(self.exponents)

    @cached_property
    def derivatives(self) -> Derivatives:
        return Derivatives(self.exponents)

    @cached_property
    def covered(self) -> Bools:
        return np.isfinite(self.coefficients[0])

    @cached_property
    def compact(self) -> Floats:
        """The coefficients as fits use them: single precision, and zero where there are none."""
        return np.where(self.covered, self.coefficients, 0).astype(np.float32)

    @cached_property
    def level(self) -> float:
        """A typical flux."""
        return float(np.median(np.abs(self.coefficients[0, self.covered]))) or 1.0

    @cached_property
    def chips(self) -> list[slice]:
        return chips(self.wave)

    @cached_property
    def pixel_velocity(self) -> float:
        """The usual step, in km/s."""
        return SPEED_OF_LIGHT * float(np.median(np.diff(np.log(self.wave))))

    @cached_property
    def profile_velocity(self) -> float:
        """The FWHM in km/s, which is about three pixels if it is not stated."""
        middle, resolution = self.wave[[len(self.wave) // 2]], self.info.resolution
        return (
            float(SPEED_OF_LIGHT * (resolution.fwhm_at(middle) / middle)[0])
            if resolution
            else 3 * self.pixel_velocity
        )

    @cached_property
    def prepared(self) -> dict[Any, Any]:
        """What fits have made of the model, by resolution, for later fits to use."""
        return {}

    @cached_property
    def template(self) -> Template:
        """The median star, to measure velocities against."""
        return Template("model", Spectrum(self.wave, self.coefficients[0] / self.level, None, self.info))

    @cached_property
    def order(self) -> int:
        return int(self.exponents.sum(axis=1).max())

    @property
    def n_stars(self) -> int:
        return len(np.unique(self.training_stars["number"]))

    @cached_property
    def label_range(self) -> tuple[Floats, Floats]:
        return self.training_labels.min(axis=0), self.training_labels.max(axis=0)

    def scaled(self, labels: Floats) -> Floats:
        return (np.asarray(labels, dtype=float) - self.centre) / self.scale

    def unscaled(self, points: Floats) -> Floats:
        return points * self.scale + self.centre

    def predict(self, labels: Floats) -> Floats:
        """flux[..., pixel] from labels[..., label], in the order of `self.labels`."""
        if np.shape(labels)[-1:] != (len(self.labels),):
            raise InputError(f"Give a value for each label, in this order: {', '.join(self.labels)}.")
        terms = self.monomials(np.atleast_2d(self.scaled(labels))).astype(self.coefficients.dtype)
        return (terms @ self.coefficients).reshape(*np.shape(labels)[:-1], len(self.wave))

    def gradients(self, labels: Floats) -> Floats:
        """Gradient spectra [label, pixel] at one point: the change of flux for one unit of each label."""
        slopes = self.derivatives.dense(self.scaled(labels)[None])[0] / self.scale[:, None]
        return slopes.astype(self.coefficients.dtype) @ self.coefficients

    def label_values(self, table: DataTable) -> Floats:
        """values[row, label] of this model's labels."""
        if missing := [name for name in self.labels if name not in table]:
            raise InputError(f"The model needs labels that the table lacks: {', '.join(missing)}.")
        return np.column_stack([table.numbers(name) for name in self.labels])

    def was_trained_on(self, table: DataTable) -> Bools:
        """Which rows of a table of labels are of a star that the model was built from or calibrated on.

        A row that lacks the labels is known by its name or position.
        """
        table = table.with_columns({name: numbers_or_nan(table, name) for name in self.labels})
        known = self.training_stars.with_columns(dict(zip(self.labels, self.training_labels.T, strict=True)))
        if self.trial is not None and self.is_calibrated:
            references = dict(zip(self.labels, self.trial.known.T, strict=True)) | {"name": self.trial.names}
            known = DataTable.concatenate([known, DataTable(references)])
        return among_stars(known, table, list(self.labels))

    def __repr__(self) -> str:
        return f"<{self}: {', '.join(self.labels)}>"

    def __str__(self) -> str:
        references = len(np.unique(self.trial.names[~self.trial.left_out])) if self.trial else 0
        calibrated = f", calibrated on {references:,}" if self.is_calibrated else ""
        return (
            f"{self.method.capitalize()} model: {len(self.labels)} labels, {len(self.exponents)} terms up to "
            f"order {self.order}, {self.covered.sum():,} pixels, from {len(self.training_labels):,} spectra "
            f"of {self.n_stars:,} stars{calibrated}"
        )
