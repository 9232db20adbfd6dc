"""From the minimum of chi-square to the errors that may be quoted, and the flags.

The total covariance is the noise's, plus a systematic part that depends on what is known of the model:

- Computed spectra, and residuals like noise: the model's own error, as held-out spectra showed it.
- Observed stars have been held out of it (`Trial`): that error, scaled to how far off their labels were.
- Residuals that neither explains: the model's physics is not the star's. See `_mismatch`.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.psm.fit_settings import ErrorUse, FitSettings
from specstudio.engine.psm.information import informative_share
from specstudio.engine.psm.labels import element_of
from specstudio.engine.psm.misfit import Misfit
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import FitFlag, Quality, TrainingRegion
from specstudio.engine.psm.trial import MISFIT_POWER, Trial

INDEPENDENT_LINES = 8
"""Errors of physics are shared by many lines, so a label's error averages down over no more than these."""
FLOORS = {"teff": 100.0, "logg": 0.15, "abundance": 0.08}
"""K and dex. Analyses of one dwarf star with different line lists and atmospheres differ by about this, which
residuals cannot show: it is the part of the mismatch that looks like other labels."""
OTHER_FLOOR = 0.25
"""For any other label, such as microturbulence, as a share of its spread in training."""
GROSS_MISMATCH = 0.4
"""Residuals this large beside the lines themselves are those of another kind of star, not of poor physics."""
MOST_CLIPPED = 0.1
"""A fit that has to leave out more than this share of the pixels is poor."""
POOR_CHI2 = 25
"""Times the expected. Stated errors are not wrong by a factor of five."""
REFERENCE_MARGIN = 0.25
"""Of the reference stars' range in a label: how far beyond it a linear correction is trusted."""


@dataclass(frozen=True, eq=False)
class Minima:
    """Where some fits ended. Labels are scaled, and come first in each covariance."""

    labels: Floats
    formal: Floats
    """The covariance from the noise and the model's error."""
    statistical: Floats
    free: Bools
    """[label]"""
    chi2_ratio: Floats
    """Over its expected value."""
    scale: Floats
    misfit: Misfit
    clipped: Floats
    broadening: Floats
    converged: Bools
    at_bound: Bools


@dataclass(frozen=True, eq=False)
class Verdicts:
    statistical: Floats
    systematic: Floats
    flags: list[tuple[FitFlag, ...]]
    qualities: list[Quality]


class Judge:
    def __init__(self, model: SpectralModel, settings: FitSettings) -> None:
        self._model, self._settings, self._region = model, settings, TrainingRegion(model)
        kinds = [
            "abundance" if element_of(name) else re.sub("[^a-z]", "", name.lower()) for name in model.labels
        ]
        self._floors = np.nan_to_num(
            [FLOORS.get(kind, np.nan) for kind in kinds] / model.scale, nan=OTHER_FLOOR
        )

    @cached_property
    def _shares(self) -> Floats:
        return informative_share(self._model)

    def __call__(self, found: Minima) -> Verdicts:
        model, trial, misfit, n = self._model, self._model.trial, found.misfit, len(self._model.labels)
        unexplained = misfit.unexplained(model.error.tail)
        gross = np.where(
            unexplained > 0, unexplained > GROSS_MISMATCH**2 * misfit.lines, found.chi2_ratio > POOR_CHI2
        )
        if trial is not None and trial.is_telling:
            systematic, poor, unlike, doubted = self._by_trial(found, trial, gross)
        else:
            systematic, poor, unlike = self._by_flux_error(found), gross, np.zeros(len(gross), bool)
            doubted = (unexplained > 0) | model.is_calibrated
        # Without a mismatch to blame, a large chi-square means that the stated errors are too small.
        statistical = found.statistical * np.where(doubted, 1, found.chi2_ratio.clip(1))[:, None, None]
        if doubted.any():
            systematic[doubted] += self._mismatch(found, unexplained)[doubted]
        if self._settings.poor_fit is not None:
            poor = found.chi2_ratio > self._settings.poor_fit
        # A trial's span has the systematic scatter in it already, so half of that error is allowed, not all.
        slack = statistical + systematic / (4 if trial is not None and not model.is_calibrated else 1)
        raised = {
            FitFlag.NO_CONVERGENCE: ~found.converged,
            FitFlag.AT_BOUND: found.at_bound,
            FitFlag.OUTSIDE_TRAINING: unlike | self._region.excludes(found.labels, slack[:, :n, :n]),
            FitFlag.POOR_FIT: poor | (found.clipped > MOST_CLIPPED),
            FitFlag.CONFUSABLE: self._confusable(found),
            FitFlag.UNCALIBRATED: doubted,
        }
        flags = [tuple(flag for flag in raised if raised[flag][row]) for row in range(len(poor))]
        formal = np.sqrt(np.einsum("rii->ri", found.formal - found.statistical)[:, :n].clip(0)) * model.scale
        qualities = list(map(Quality, formal, misfit.total.tolist(), found.broadening.tolist()))
        return Verdicts(statistical, systematic, flags, qualities)

    def _confusable(self, found: Minima) -> Bools:
        model = self._model
        if model.trial is None or not model.trial.is_telling or model.is_calibrated:
            return np.zeros(len(found.labels), bool)
        return model.trial.is_confusable(model.unscaled(found.labels))

    def _by_flux_error(self, found: Minima) -> Floats:
        floor, n = self._model.error.label_covariance, len(self._model.labels)
        systematic = (found.formal - found.statistical) * found.chi2_ratio.clip(1)[:, None, None]
        if floor is not None and self._settings.error_use(self._model) == ErrorUse.WEIGHT:
            systematic[:, :n, :n] += found.scale[:, None, None] * floor * np.outer(found.free, found.free)
        return systematic

    def _by_trial(self, found: Minima, trial: Trial, gross: Bools) -> tuple[Floats, Bools, Bools, Bools]:
        """The systematic covariance; and which fits are poor, have too broad lines, or are uncalibrated."""
        model, misfit, values = self._model, found.misfit.total, self._model.unscaled(found.labels)
        factors = np.r_[trial.inflation, np.ones(found.formal.shape[1] - len(model.labels))]
        systematic = (found.formal - found.statistical) * np.outer(factors, factors)
        systematic *= misfit[:, None, None] ** MISFIT_POWER
        # A hot star passes for a metal-poor one by a little of both, so the two add up.
        worse = misfit / (trial.misfit_limit * trial.usual_misfit(values))
        wider = found.broadening / max(trial.widest, model.profile_velocity / 2)
        strange, nobody = np.hypot(worse, wider) > 1, np.zeros(len(values), bool)
        if not model.is_calibrated:
            return systematic, strange & (worse >= wider), strange & (worse < wider), nobody
        low, high = trial.fitted_span
        beyond = np.abs(values - (low + high) / 2) > (0.5 + REFERENCE_MARGIN) * (high - low)
        doubted = strange | beyond[:, np.isfinite(trial.known).any(axis=0)].any(axis=1)
        return systematic, (worse > 1) & gross, nobody, doubted

    def _mismatch(self, found: Minima, unexplained: Floats) -> Floats:
        """The covariance that the residuals would cause as noise, had a label at most INDEPENDENT_LINES:

        unexplained formal max(1, n / INDEPENDENT_LINES) + floor^2,

        where n is the number of blocks that tell of the label. None exceeds the training set's spread.
        """
        n = len(self._model.labels)
        lines = np.ones(found.formal.shape[:2])
        lines[:, :n] = self._shares * found.misfit.n_blocks[:, None]
        factors = np.sqrt(unexplained[:, None] * (lines / INDEPENDENT_LINES).clip(1))
        formal = np.sqrt(np.einsum("rii->ri", found.formal)[:, :n]).clip(1e-30)
        factors[:, :n] = np.minimum(factors[:, :n], 1 / formal)
        covariance = found.formal * factors[:, :, None] * factors[:, None]
        covariance[:, :n, :n] += np.diag(np.square(self._floors * found.free))
        return covariance
