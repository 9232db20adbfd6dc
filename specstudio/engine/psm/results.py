"""The outcome of fits, and the flags that say whether to trust them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.flags import Flag
from specstudio.engine.psm.model import SpectralModel


class FitFlag(Flag):
    NO_CONVERGENCE = "no_convergence", "The fit was still moving when it ran out of iterations."
    AT_BOUND = "at_bound", "The fit ran into a bound."
    OUTSIDE_TRAINING = "outside_training", "The labels or the line widths are beyond the training spectra's."
    POOR_FIT = "poor_fit", "The residuals are far larger than those of stars that the model suits."
    CONFUSABLE = "confusable", "Held-out stars that were given labels like these were often far off."
    UNCALIBRATED = (
        "uncalibrated",
        "The model is not calibrated on stars like this one, so the systematic errors are an estimate.",
        True,
    )
    MEDIUM_ASSUMED = "medium_assumed", "Air or vacuum is not known, so the velocity may be off by 83 km/s."
    RESOLUTION_ASSUMED = "resolution_assumed", "The resolution is not known, and seems not to be the model's."


ESTIMATED_NOISE = "noise estimated from the residuals"
SCORE_CAP = 5
"""In sigma: no pixel counts for more when models are compared, so that a spike cannot choose one."""
REGION_MARGIN = 1.2
"""A new star of the training set's kind may lie a little further out than the furthest of them."""
SLACK_SIGMAS, SLACK_RANGE = 2, (0.01, 0.5)
"""A label may leave its range by two of its errors, which count only within this range of scaled units."""


@dataclass(frozen=True, eq=False)
class FitCurves:
    """The spectrum as it was fitted, and the model through it. Pixels that are not `used` had no weight.

    A star's several spectra follow one another.
    """

    wave: Floats
    rest_wave: Floats
    """In the model's medium."""
    flux: Floats
    noise: Floats
    model: Floats
    continuum: Floats
    pull: Floats
    """The residuals as chi-square counts them: less the model's correlated error, over the whole sigma."""
    used: Bools
    clipped: Bools

    def normalised(self) -> "FitCurves":
        level = np.where(self.continuum > 0, self.continuum, np.nan)
        flux, noise, model = self.flux / level, self.noise / level, self.model / level
        return replace(self, flux=flux, noise=noise, model=model, continuum=level / level)


class Quality(NamedTuple):
    """What a `Trial` keeps of a fit."""

    formal: Floats
    misfit: float
    broadening: float


@dataclass(frozen=True, eq=False)
class StarFit:
    """One spectrum's fit. `names` are the model's labels, then those of `nuisance_names`.

    A fit that is still running has no covariance yet.
    """

    names: tuple[str, ...]
    values: Floats
    covariance: Floats | None
    chi2_reduced: float
    iterations: int
    n_pixels: int
    n_clipped: int = 0
    score: float = np.inf
    """Mean squared residual in units of the noise alone, capped at each pixel: comparable between models."""
    flags: tuple[FitFlag, ...] = ()
    at_bounds: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    curves: FitCurves | None = None
    statistical: Floats | None = None
    """The part of each variance that is due to noise."""
    quality: Quality | None = None

    @property
    def statistical_errors(self) -> Floats:
        return self.errors if self.statistical is None else np.minimum(np.sqrt(self.statistical), self.errors)

    @property
    def systematic_errors(self) -> Floats:
        return np.sqrt(np.square(self.errors) - np.square(self.statistical_errors))

    @property
    def errors(self) -> Floats:
        return (
            np.full(len(self.names), np.nan)
            if self.covariance is None
            else np.sqrt(self.covariance.diagonal())
        )

    @property
    def correlation(self) -> Floats:
        """NaN for parameters that were fixed."""
        errors = np.where(self.errors > 0, self.errors, np.nan)
        return (0 if self.covariance is None else self.covariance) / np.outer(errors, errors)


def fit_score(residual: Floats, noise: Floats | float, good: Bools) -> Floats:
    return np.vecdot(np.minimum(np.square(residual) / noise, SCORE_CAP**2), good) / good.sum(axis=1)


class TrainingRegion:
    """Where a model has seen spectra: within each label's range, and within their Mahalanobis distance.

    The fits of observed stars that were held out count too.
    """

    def __init__(self, model: SpectralModel) -> None:
        points = model.scaled(model.training_labels)
        self._low, self._high = points.min(axis=0), points.max(axis=0)
        if model.trial is not None and model.trial.is_telling:
            span = model.scaled(model.trial.fitted_span)
            self._low, self._high = np.minimum(self._low, span[0]), np.maximum(self._high, span[1])
            points = np.vstack([points, model.scaled(model.trial.fitted[~model.trial.left_out]).clip(*span)])
            points = points[np.isfinite(points).all(axis=1)]
        self._mean, self._spread = points.mean(axis=0), np.atleast_2d(np.cov(points.T))
        self._reach = REGION_MARGIN * self._distance(points, np.zeros((1, 1, 1))).max()

    def excludes(self, points: Floats, covariance: Floats) -> Bools:
        """Whether each fit lies outside by more than its own uncertainty explains."""
        slack = SLACK_SIGMAS * np.sqrt(np.einsum("rii->ri", covariance)).clip(*SLACK_RANGE)
        beyond = (points + slack < self._low) | (points - slack > self._high)
        return beyond.any(axis=1) | (self._distance(points, covariance) > self._reach)

    def excludes_exact(self, points: Floats) -> Bools:
        """Likewise, for labels that have no uncertainty."""
        return self.excludes(points, np.zeros((1, points.shape[1], points.shape[1])))

    def _distance(self, points: Floats, covariance: Floats) -> Floats:
        offset = points - self._mean
        return np.sqrt(
            np.vecdot(offset, (np.linalg.inv(self._spread + covariance) @ offset[..., None])[..., 0])
        )
