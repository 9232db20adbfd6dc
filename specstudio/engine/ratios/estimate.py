"""From measured ratios to labels: the one estimator of the thermometer, the folds and the stability tests."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.combine import (
    BEST_N,
    Combination,
    chosen_combination,
    median_noise,
    median_weights,
    overshoot,
    weighted_median,
    within_range,
)
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.joint_fit import JointFit, JointFitter
from specstudio.engine.ratios.joint_training import UNTESTED_MISFIT
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.scatter import SIGMA_PER_MAD

LEAST_SNR = 4.0
"""In each window. Below it, the noise of a quotient is far from Gaussian."""
FEW_RELATIONS, FEW_SHARE = 5, 0.1
"""With fewer, or with less of the set, neither a spoilt ratio nor a strange star can be recognised."""
OUT_OF_RANGE_SHARE = 0.25
"""Noise and chance put a few ratios out of range. This many means another kind of star."""
DISTRUSTED = 0.25
"""A ratio that keeps less of its weight is 4 sigma off, and is shown as discordant."""
LEAST_CONTRAST = 0.6
"""A spectrum without lines fits the most metal-poor stars tolerably, but has none of their contrast."""
LABEL_TEFF_ERROR = 80.0
"""K, for a Teff that comes without an error: the scatter between published catalogues is about this."""


class Teff(NamedTuple):
    """A star's, or each of several stars', for relations with a term in it."""

    value: Floats | float
    error: Floats | float = LABEL_TEFF_ERROR


class Ratios(NamedTuple):
    values: Floats
    errors: Floats
    log_bias: Floats
    """What noise adds to the mean of their logarithms."""

    @classmethod
    def of(cls, means: Floats, errors: Floats, correlation: Floats) -> "Ratios":
        """From means[..., (numerator, denominator), relation], and the correlation of their noise."""
        means = np.where(means > LEAST_SNR * errors, means, np.nan).astype(float)
        (top, bottom), (top_noise, bottom_noise) = (
            np.moveaxis(means, -2, 0),
            np.moveaxis(errors / means, -2, 0),
        )
        variance = np.maximum(top_noise**2 + bottom_noise**2 - 2 * correlation * top_noise * bottom_noise, 0)
        return cls(top / bottom, top / bottom * np.sqrt(variance), (bottom_noise**2 - top_noise**2) / 2)

    @classmethod
    def exact(cls, values: Floats) -> "Ratios":
        return cls(values, np.zeros(values.shape), np.zeros(values.shape))


class Use(IntEnum):
    """What became of a relation."""

    USED = 0
    NOT_COVERED = 1
    OUT_OF_RANGE = 2
    DISCORDANT = 3
    NOT_AMONG_BEST = 4


@dataclass(frozen=True, eq=False)
class Estimate:
    labels: tuple[str, ...]
    """The set's target comes first."""
    values: Floats
    systematic: Floats
    """[label, label]: the covariance that the values would have without noise."""
    scale_errors: Floats
    gain: Floats
    """[label, relation]: d value / d ln ratio. For a median, that of a mean with its weights."""
    median: float
    """The paper's weighted median of every relation for the target that is covered."""
    fitted: dict[str, tuple[float, float]]
    """Value and error of all that was fitted, given or not."""
    flags: tuple[RatioFlag, ...]
    ratios: Ratios
    predictions: Floats
    noise: Floats
    """Of each prediction."""
    weights: Floats
    """Each relation's share in the first label."""
    use: Ints

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def n_used(self) -> int:
        return int(np.count_nonzero(self.use == Use.USED))

    def median_noise(self) -> float:
        return median_noise(self.predictions, self.noise, self.weights)


@dataclass(frozen=True, eq=False)
class Estimator:
    relations: RelationSet
    asked: Combination | None = None
    best_n: int = BEST_N

    @cached_property
    def method(self) -> Combination:
        return chosen_combination(self.relations, self.asked)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        joint = self.relations.joint
        return joint.reported if joint and self.method == Combination.COVARIANCE else (self.relations.target,)

    @cached_property
    def wants_teff(self) -> bool:
        """A set for Teff and other labels measures its own."""
        return self.relations.needs_teff and self.relations.target != "teff"

    @cached_property
    def _fitter(self) -> JointFitter:
        assert self.relations.joint is not None
        return JointFitter(self.relations.joint, self.relations.label_ranges)

    def fit(self, ratios: Ratios, teff: Teff | None = None) -> JointFit:
        """The joint fit of ratios[spectrum, relation]."""
        model, relations, known = self._fitter.model, self.relations, None
        if model.of_values:
            beyond = overshoot(relations, ratios.values, ratios.errors)
            values = within_range(relations.predict(ratios.values, teff and teff.value), beyond)
            return self._fitter.fit(values, self._y_noise(ratios) ** 2)
        if teff and self.wants_teff:
            known = np.full((2, len(ratios.values), len(model.labels)), np.nan)
            known[0, :, model.labels.index("teff")], known[1, :, model.labels.index("teff")] = teff
        return self._fitter.fit(np.log(ratios.values) - ratios.log_bias, self._y_noise(ratios) ** 2, known)

    def values(self, ratios: Ratios, teff: Teff | None = None) -> Floats:
        """The first of `estimate`'s values for each row of ratios[spectrum, relation], or NaN."""
        if self.method == Combination.COVARIANCE:
            return self.fit(ratios, teff).labels[:, 0]
        predictions = self.relations.predict(ratios.values, teff.value if teff else np.nan)
        usable = within_range(predictions, overshoot(self.relations, ratios.values, ratios.errors))
        return weighted_median(usable, median_weights(self.relations, usable, self.method, self.best_n))

    def estimate(self, ratios: Ratios, teff: Teff | None = None) -> Estimate:
        """Of one spectrum."""
        relations, model, covered = self.relations, self.relations.joint, np.isfinite(ratios.values)
        own = covered & ((relations.predicts == relations.target) | (self.method == Combination.COVARIANCE))
        if not own.any():
            raise InputError("The spectrum has no usable flux in both windows of any relation.")
        fitted: dict[str, tuple[float, float]] = {}
        if model is not None:
            fit = self.fit(Ratios(*(each[None] for each in ratios)), teff)
            given, factors = (
                [model.labels.index(name) for name in self.labels],
                model.error_factors[fit.nearest[0]],
            )
            systematic = fit.formal[0] * np.outer(factors, factors)
            errors = np.sqrt(
                np.diagonal(systematic) + np.nansum((fit.gain[0] * self._y_noise(ratios)) ** 2, axis=1)
            )
            fitted = dict(
                zip(model.labels, zip(fit.labels[0].tolist(), errors.tolist(), strict=True), strict=True)
            )
        predictions = relations.predict(
            ratios.values, teff.value if teff else fitted.get("teff", [np.nan])[0]
        )
        noise = np.abs(relations.slope(ratios.values)) * ratios.errors
        beyond = overshoot(relations, ratios.values, ratios.errors)
        usable, per_log = within_range(predictions, beyond), relations.slope(ratios.values) * ratios.values
        misfit = float(fit.misfit[0]) if model else self._scatter(usable, noise)

        if model is not None and self.method == Combination.COVARIANCE:
            valid = np.isfinite(usable) if model.of_values else covered
            values, systematic = fit.labels[0, given], systematic[np.ix_(given, given)]
            gain = np.nan_to_num(fit.gain[0, given] * (per_log if model.of_values else 1))
            weights, agreeing = fit.shares[0], valid & (fit.trust[0] > DISTRUSTED)
            used, by_teff = agreeing, fit.gain[0, 0] * model.of_values
        else:
            weights = median_weights(relations, usable, self.method, self.best_n)
            weights /= weights.sum()
            values, valid = weighted_median(usable, weights)[None], np.isfinite(usable)
            systematic = np.full((1, 1), self._median_error(usable, weights) ** 2 * max(misfit, 1))
            gain, agreeing, used, by_teff = (
                np.nan_to_num(weights * per_log)[None],
                valid,
                weights > 0,
                weights,
            )
            fitted[relations.target] = float(values[0]), float(np.sqrt(systematic[0, 0]))
        if teff and self.wants_teff:
            systematic[0, 0] += (by_teff @ relations.teff_slope * teff.error) ** 2

        found = {
            RatioFlag.RATIOS_OUT_OF_RANGE: np.sum(beyond > 1) > OUT_OF_RANGE_SHARE * covered.sum(),
            RatioFlag.RELATIONS_DISAGREE: misfit > (model.misfit_limit if model else UNTESTED_MISFIT),
            RatioFlag.WEAK_LINES: model is not None and fit.contrast[0] < LEAST_CONTRAST,
            RatioFlag.FEW_RELATIONS: used.sum() < FEW_RELATIONS
            or agreeing.sum() < FEW_SHARE * len(relations),
        }
        return Estimate(
            labels=self.labels,
            values=values,
            systematic=systematic,
            scale_errors=model.scale_errors[fit.nearest[0], given] if model else np.zeros(1),
            gain=gain,
            median=float(
                weighted_median(predictions, median_weights(relations, predictions, Combination.MEDIAN, 0))
            ),
            fitted=fitted,
            flags=tuple(flag for flag, raised in found.items() if raised),
            ratios=ratios,
            predictions=predictions,
            noise=noise,
            weights=weights,
            use=np.select([~covered, ~valid, ~agreeing, ~used], list(Use)[1:], Use.USED),
        )

    def _y_noise(self, ratios: Ratios) -> Floats:
        of_values = self._fitter.model.of_values
        return ratios.errors * (self.relations.slope(ratios.values) if of_values else 1 / ratios.values)

    def _scatter(self, usable: Floats, noise: Floats) -> float:
        """A robust reduced chi-square, for a set that has precisions but no covariance."""
        pulls = (usable - np.nanmedian(usable)) / np.hypot(self.relations.precision, noise)
        pulls = pulls[np.isfinite(pulls)]
        return float(np.median(SIGMA_PER_MAD * np.abs(pulls)) ** 2) if len(pulls) else 0.0

    def _median_error(self, usable: Floats, weights: Floats) -> float:
        """The error on unseen stars, grown by as much as these relations are fewer than the set's."""
        relations, used = self.relations, weights > 0
        if np.isnan(relations.precision[used]).any():
            return float(np.nanstd(usable, ddof=1)) if np.isfinite(usable).sum() > 1 else np.nan
        # Relations err together, so with no test on unseen stars averaging is not counted on.
        unaveraged = float(weights[used] @ relations.precision[used])
        if (measured := relations.cross_validated.get(self.method)) is None:
            return unaveraged
        whole = median_weights(relations, np.ones(len(relations)), self.method, BEST_N)
        missing = 1 - np.sum(whole[used]) / np.sum(whole)
        return float(np.sqrt(measured**2 + missing**2 * max(unaveraged**2 - measured**2, 0)))
