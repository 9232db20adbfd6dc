"""From the mean fluxes in a set's windows to one value, with its errors and flags."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.ratios.combine import (
    BEST_N,
    WILD,
    Combination,
    chosen_combination,
    concordant,
    median_weights,
    overshoot,
    steadier_weights,
    weighted_median,
    wildness,
)
from specstudio.engine.ratios.covariance import shrunk_covariance, tilt_at
from specstudio.engine.ratios.noisy_ratios import WindowFluxes, predict_with_noise
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.scatter import SIGMA_PER_MAD

FEW_RELATIONS = 5
FEW_SHARE = 0.1
OUT_OF_RANGE_SHARE = 0.25
FADING, FADED = 0.3, 1.5
"""The overshoots between which a relation loses its weight."""
DISAGREEMENT = 4.0
"""Reduced chi-square. About one training star in a hundred exceeds it."""
TREND_MARGINS = {"feh": 0.1, "logg": 0.8}
"""dex: how far beyond the training range the estimate of a label must lie, besides its noise."""
UNUSUAL = 2.5
"""Sigmas. The estimate must also be rare among training stars, or small sets would raise false alarms."""
NOISY = 0.15
"""The share of the relations' variance that is noise, above which the weights are steadied."""
MEDIAN_DRAWS = 100


class RatioFlag(Flag):
    FEW_RELATIONS = "few_relations", "The result rests on few relations."
    RATIOS_OUT_OF_RANGE = (
        "ratios_out_of_range",
        "Over a quarter of the ratios lie outside their calibrated ranges.",
    )
    RELATIONS_DISAGREE = (
        "relations_disagree",
        "The relations disagree more than they do for the training stars.",
    )
    TEFF_OUT_OF_RANGE = "teff_out_of_range", "Its Teff seems to lie outside that of the training stars."
    LOGG_OUT_OF_RANGE = "logg_out_of_range", "Its log g seems to lie outside that of the training stars."
    FEH_OUT_OF_RANGE = "feh_out_of_range", "Its [Fe/H] seems to lie outside that of the training stars."
    LABEL_OUT_OF_RANGE = "label_out_of_range", "The result lies outside the labels of the training stars."
    RESOLUTION_FROM_LINES = (
        "resolution_from_lines",
        "The resolution is not stated, but the lines are too sharp for it to matter.",
        True,
    )

    @classmethod
    def out_of_range(cls, label: str) -> "RatioFlag":
        return next(iter(cls.among(f"{label}_out_of_range")), cls.LABEL_OUT_OF_RANGE)


class Use(IntEnum):
    """What became of a relation."""

    USED = 0
    NOT_COVERED = 1
    OUT_OF_RANGE = 2
    DISCORDANT = 3
    NOT_AMONG_BEST = 4


@dataclass(frozen=True, eq=False)
class Estimate:
    """The arrays have a value for each relation."""

    value: float
    median: float
    """The paper's weighted median of every relation that is covered."""
    systematic: float
    """The error that the value would have without noise."""
    flags: tuple[RatioFlag, ...]
    ratios: Floats
    predictions: Floats
    noise: Floats
    weights: Floats
    """They sum to one."""
    use: Ints

    @property
    def n_used(self) -> int:
        return int(np.count_nonzero(self.use == Use.USED))


@dataclass(frozen=True, eq=False)
class Estimator:
    relations: RelationSet
    asked: Combination | None = None
    best_n: int = BEST_N

    @cached_property
    def method(self) -> Combination:
        return chosen_combination(self.relations, self.asked)

    def values(self, ratios: Floats, teff: Floats | None = None) -> Floats:
        """What `estimate` gives for each row of ratios[spectrum, relation]. NaN where it would refuse."""
        if self.method != Combination.COVARIANCE:
            predictions = self.relations.predict(ratios, teff)
            usable = np.where(_in_range(predictions, overshoot(self.relations, ratios)), predictions, np.nan)
            return weighted_median(usable, median_weights(self.relations, usable, self.method, self.best_n))
        values, none = np.full(len(ratios), np.nan), np.zeros((2, len(self.relations)))
        for row in np.flatnonzero(np.isfinite(ratios).any(axis=1)):
            fluxes = WindowFluxes(np.array([ratios[row], none[0] + 1]), none, none[0])
            values[row] = self.estimate(fluxes, None if teff is None else teff[row]).value
        return values

    def estimate(self, fluxes: WindowFluxes, teff: float | None = None) -> Estimate:
        ratios, ratio_errors, predictions, unbiased, noise = predict_with_noise(self.relations, fluxes, teff)
        covered = np.isfinite(predictions)
        if not covered.any():
            raise InputError("The spectrum has no usable flux in both windows of any relation.")
        beyond = overshoot(self.relations, ratios, ratio_errors)
        valid = _in_range(predictions, beyond)
        flags = []
        if np.count_nonzero(covered & (beyond > 1)) > OUT_OF_RANGE_SHARE * np.count_nonzero(covered):
            flags.append(RatioFlag.RATIOS_OUT_OF_RANGE)
        beyond = beyond * (beyond[valid] < FADED).all()
        usable = np.where(valid, predictions, np.nan)

        all_weights = median_weights(self.relations, predictions, Combination.MEDIAN, 0)
        median, local = float(weighted_median(predictions, all_weights)), None
        if self.relations.covariance is not None:
            local = shrunk_covariance(self.relations, float(tilt_at(self.relations, median)))
            weights, agreeing, disagreement, outside = self._by_covariance(
                local, np.where(valid, unbiased, np.nan), noise, beyond
            )
            flags += outside
        else:
            disagreement = self._scatter(usable, noise)
        if self.method == Combination.COVARIANCE:
            value = float(weights @ np.nan_to_num(unbiased))
        else:
            weights, agreeing = median_weights(self.relations, usable, self.method, self.best_n), valid
            weights /= weights.sum()
            value = float(weighted_median(usable, weights))

        low, high = self.relations.label_ranges.get(self.relations.target, (-np.inf, np.inf))
        if not low <= value <= high:
            flags.append(RatioFlag.out_of_range(self.relations.target))
        if disagreement > DISAGREEMENT:
            flags.append(RatioFlag.RELATIONS_DISAGREE)
        if np.count_nonzero(weights * agreeing) < FEW_RELATIONS or agreeing.sum() < FEW_SHARE * len(ratios):
            flags.append(RatioFlag.FEW_RELATIONS)
        return Estimate(
            value=value,
            median=median,
            systematic=self._systematic(weights, usable, local) * np.sqrt(max(1.0, disagreement)),
            flags=tuple(flags),
            ratios=ratios,
            predictions=predictions,
            noise=noise,
            weights=weights,
            use=np.select([~covered, ~valid, ~agreeing, weights == 0], list(Use)[1:], Use.USED),
        )

    def _by_covariance(
        self, local: Floats, usable: Floats, noise: Floats, beyond: Floats
    ) -> tuple[Floats, Bools, float, list[RatioFlag]]:
        """The weights, the relations that agree, their reduced chi-square, and flags for other labels."""
        own = np.diagonal(local)
        wild = wildness(usable, np.sqrt(own + np.nan_to_num(noise) ** 2))
        added = noise**2 + own * (_fading(beyond, FADING, FADED) + _fading(wild, WILD - 1.5, WILD + 1))
        variance, rows = own + added, np.flatnonzero(wild < WILD + 1)
        covariance = local.take(rows, 0).take(rows, 1)
        np.fill_diagonal(covariance, variance[rows])
        inverse, kept = concordant(np.linalg.inv(covariance), usable[rows])
        sums, sound = inverse.sum(axis=0), rows[kept]
        weights, agreeing = np.zeros(len(usable)), np.zeros(len(usable), bool)
        weights[rows], agreeing[sound] = sums / sums.sum(), True
        offsets = usable[rows] - weights[rows] @ usable[rows]
        if np.mean(noise[rows] ** 2 / variance[rows]) > NOISY:
            weights[rows] = 0
            weights[sound] = steadier_weights(local[sound][:, sound], added[sound])
        disagreement = float(offsets @ inverse @ offsets / max(len(rows) - 1, 1))
        return (
            weights,
            agreeing,
            disagreement,
            self._labels_outside(sound, usable[sound], noise[sound], added[sound]),
        )

    @cached_property
    def _overall(self) -> Floats:
        return shrunk_covariance(self.relations)

    def _labels_outside(self, rows: Ints, values: Floats, noise: Floats, added: Floats) -> list[RatioFlag]:
        """Away from the mean of another label the relations part in a known pattern, which measures it."""
        relations = self.relations
        labels = [label for label in relations.trends if label in relations.label_ranges]
        if not labels or len(rows) < FEW_RELATIONS:
            return []
        # The trends are those of the whole training set, so the covariance must be too.
        covariance = self._overall.take(rows, 0).take(rows, 1)
        np.fill_diagonal(covariance, np.diagonal(covariance) + added)
        patterns = np.array([np.ones(len(rows)), *(relations.trends[label][rows] for label in labels)])
        level, *gains = np.linalg.solve(covariance, patterns.T).T
        flags = []
        for label, pattern, gain in zip(labels, patterns[1:], gains, strict=True):
            gain = gain - level * gain.sum() / level.sum()
            if (information := gain @ pattern) <= 0:
                continue
            departure = gain @ (values - values.mean()) / information
            margin = TREND_MARGINS.get(label, 0.0) + 0.5 * np.linalg.norm(gain * noise) / information
            low, high = np.subtract(relations.label_ranges[label], relations.label_means[label])
            if not low - margin <= departure <= high + margin and departure**2 * information > UNUSUAL**2:
                flags.append(RatioFlag.out_of_range(label))
        return flags

    def _scatter(self, usable: Floats, noise: Floats) -> float:
        """A robust reduced chi-square, for a set that has precisions but no covariance."""
        pulls = (usable - np.nanmedian(usable)) / np.hypot(self.relations.precision, noise)
        pulls = pulls[np.isfinite(pulls)]
        return float(np.median(SIGMA_PER_MAD * np.abs(pulls)) ** 2) if len(pulls) else 0.0

    def _systematic(self, weights: Floats, usable: Floats, local: Floats | None) -> float:
        """The error on unseen stars, grown by as much as these weights are worse than the whole set's."""
        measured = self.relations.cross_validated.get(self.method)
        if measured is not None and local is not None:
            return measured * max(1.0, float(np.sqrt(weights @ local @ weights)) / self._expected_at_best)
        # The training residuals flatter a set. With no test on unseen stars, averaging is not counted on.
        used = weights != 0
        precision = self.relations.precision[used]
        if np.isnan(precision).any():
            return float(np.nanstd(usable, ddof=1)) if np.isfinite(usable).sum() > 1 else np.nan
        return float(precision.min() if self.method == Combination.COVARIANCE else weights[used] @ precision)

    @cached_property
    def _expected_at_best(self) -> float:
        everything, covariance = np.ones(len(self.relations)), self._overall
        if self.method == Combination.COVARIANCE:
            weights = np.linalg.solve(covariance, everything)
        else:
            weights = median_weights(self.relations, everything, self.method, BEST_N)
        return float(np.sqrt(weights @ covariance @ weights) / weights.sum())


def _in_range(predictions: Floats, beyond: Floats) -> Bools:
    """Along the last axis, the relations within their valid ranges or, if none is, all that are covered."""
    covered = np.isfinite(predictions)
    valid = covered & (beyond < FADED)
    return np.where(valid.any(axis=-1, keepdims=True), valid, covered)


def _fading(values: Floats, start: float, end: float) -> Floats:
    """From none to overwhelming. With a sharp cut, a trace of noise could tip a relation in or out."""
    return (np.maximum(values - start, 0) / np.maximum(end - values, 1e-3)) ** 2


def median_noise(estimate: Estimate) -> float:
    """How much noise moves a median, which depends on how far apart the relations are without it."""
    used = estimate.weights > 0
    offsets, noise = estimate.predictions[used] - estimate.value, estimate.noise[used]
    real = max(0.0, 1 - (np.median(noise) / max(SIGMA_PER_MAD * np.median(np.abs(offsets)), 1e-30)) ** 2)
    draws = np.random.default_rng(0).standard_normal((MEDIAN_DRAWS, len(offsets)))
    return float(weighted_median(offsets * np.sqrt(real) + draws * noise, estimate.weights[used]).std(ddof=1))
