"""The paper's ways from each relation's value to one for the spectrum: weighted medians (its section 4)."""

from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.scatter import SIGMA_PER_MAD

BEST_N = 20
"""The paper finds that 16 relations suffice even at a S/N of 25 per Angstrom (section 4.1)."""
NOISE_SIGMAS = 3.0
"""Noise may carry a ratio this far out of its range."""
RANGE_MARGIN = 0.15
"""A relation is still used this share of its valid range beyond either end."""
MEDIAN_DRAWS = 100
"""They give the noise of a median to 7%."""


class Combination(StrEnum):
    COVARIANCE = "covariance"
    MEDIAN = "median"
    BEST = "best"


def chosen_combination(relations: RelationSet, method: Combination | None) -> Combination:
    """The one asked for; by default the joint fit with the covariance, if the set has one."""
    if method is None:
        return Combination.MEDIAN if relations.joint is None else Combination.COVARIANCE
    if method == Combination.COVARIANCE and relations.joint is None:
        raise InputError("This relation set has no covariance. Combine by the median or by the best N.")
    if method == Combination.BEST and np.isnan(relations.precision).all():
        raise InputError("This relation set states no precisions, so none is best. Combine by the median.")
    return Combination(method)


def overshoot(relations: RelationSet, ratios: Floats, ratio_errors: Floats | float = 0.0) -> Floats:
    """How far ratios[..., relation] lie beyond their valid ranges and their noise, in `RANGE_MARGIN`s."""
    beyond = (
        np.maximum(relations.ratio_min - ratios, ratios - relations.ratio_max) - NOISE_SIGMAS * ratio_errors
    )
    return np.fmax(beyond / np.maximum(RANGE_MARGIN * (relations.ratio_max - relations.ratio_min), 1e-12), 0)


def within_range(predictions: Floats, beyond: Floats) -> Floats:
    """NaN for the relations whose `overshoot` is too large, unless that is all that are covered."""
    valid = np.isfinite(predictions) & (beyond < 1)
    return np.where(valid | ~valid.any(axis=-1, keepdims=True), predictions, np.nan)


def median_weights(relations: RelationSet, predictions: Floats, method: Combination, best_n: int) -> Floats:
    """One over precision squared; for the best N, equal weights for the N most precise that are covered."""
    precision = relations.precision
    known = precision > 0
    precision = np.where(known, precision, precision[known].max() if known.any() else 1.0)
    covered = np.isfinite(predictions) & (relations.predicts == relations.target)
    if method != Combination.BEST:
        return covered / precision**2
    order = np.argsort(precision, kind="stable")
    rank = np.cumsum(covered[..., order], axis=-1)[..., np.argsort(order)]
    return (covered & (rank <= best_n)).astype(float)


def weighted_median(values: Floats, weights: Floats) -> Floats:
    """Along the last axis; with equal weights, the ordinary median. NaN where no value has weight."""
    order = np.argsort(np.where(weights > 0, values, np.inf), axis=-1)
    values = np.take_along_axis(values, order, axis=-1)
    below = np.cumsum(np.take_along_axis(np.broadcast_to(weights, values.shape), order, axis=-1), axis=-1)
    half = below[..., -1:] / 2
    middle = np.stack([np.argmax(below >= half * (1 + tie), axis=-1) for tie in (-1e-9, 1e-9)], axis=-1)
    return np.where(half[..., 0] > 0, np.take_along_axis(values, middle, axis=-1).mean(axis=-1), np.nan)


def median_noise(values: Floats, noise: Floats, weights: Floats) -> float:
    """How much noise moves a median, by Monte Carlo. It depends on the values' own spread."""
    used = weights > 0
    offsets, noise = values[used] - weighted_median(values, weights), noise[used]
    real = max(0.0, 1 - (np.median(noise) / max(SIGMA_PER_MAD * np.median(np.abs(offsets)), 1e-30)) ** 2)
    draws = np.random.default_rng(0).standard_normal((MEDIAN_DRAWS, len(offsets)))
    return float(weighted_median(offsets * np.sqrt(real) + draws * noise, weights[used]).std(ddof=1))
