"""From each relation's value to one value for the spectrum."""

from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.covariance import leading_modes
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.scatter import SIGMA_PER_MAD

BEST_N = 20
"""The paper finds that 16 relations suffice even at a S/N of 25 per Angstrom (section 4.1)."""
NOISE_SIGMAS = 3.0
"""Noise may carry a ratio this far out of its range."""
RANGE_MARGIN = 0.1
"""A relation is still used this share of its valid range beyond either end."""
WILD = 5.0
"""A relation this many sigmas from the median is dropped at once."""
DISCORDANT = 3.5
"""One this many sigmas from what the others together say that it should give begins to lose weight."""
FEWEST_TO_JUDGE = 5
STEADY_PRICE = 1.35
"""The most by which steadying may raise the expected error."""
STEADY_ENOUGH = 0.12
"""An expected drift of this share of the noise-free error is not worth paying to remove."""
STEADY_MODES = 12
FIRMNESS = np.r_[0, np.geomspace(0.1, 100, 60)]
"""The choices of how much more a drift with S/N counts than any other error, in variance."""
MEDIAN_INEFFICIENCY = np.pi / 2
"""This much more Gaussian noise variance gets through a median than through a mean."""


class Combination(StrEnum):
    COVARIANCE = "covariance"
    MEDIAN = "median"
    BEST = "best"


def chosen_combination(relations: RelationSet, method: Combination | None) -> Combination:
    """The one asked for; by default covariance weights, if the set has a covariance."""
    if method is None:
        return Combination.MEDIAN if relations.covariance is None else Combination.COVARIANCE
    if method == Combination.COVARIANCE and relations.covariance is None:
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


def median_weights(relations: RelationSet, predictions: Floats, method: Combination, best_n: int) -> Floats:
    """One over precision squared; for the best N, equal weights for the N most precise that are covered."""
    precision = relations.precision
    known = precision > 0
    precision = np.where(known, precision, precision[known].max() if known.any() else 1.0)
    covered = np.isfinite(predictions)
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


def wildness(predictions: Floats, sigma: Floats) -> Floats:
    """Sigmas from the median, for predictions[..., relation]. Zero where too few agree to judge by."""
    centre = weighted_median(predictions, np.isfinite(predictions) / sigma**2)
    distance = np.abs(predictions - centre[..., None]) / sigma
    return distance * (np.sum(distance < WILD - 1, axis=-1, keepdims=True) >= FEWEST_TO_JUDGE)


def concordant(inverse: Floats, values: Floats) -> tuple[Floats, Bools]:
    """Add variance to the values that the others contradict. Returns the new inverse, and which agree.

    It is added gradually: with a sharp cut, a trace of noise could tip a relation in or out.
    """
    before = np.diagonal(inverse)
    for _ in range(3 * (len(values) > 2 * FEWEST_TO_JUDGE)):
        sums, precision = inverse.sum(axis=0), np.diagonal(inverse)
        surprise = np.abs(inverse @ (values - sums @ values / sums.sum())) / np.sqrt(precision)
        typical = max(SIGMA_PER_MAD * np.partition(surprise, len(surprise) // 2)[len(surprise) // 2], 0.8)
        limit = max(DISCORDANT * typical, 0.3 * surprise.max())
        doubted = np.flatnonzero(surprise > 1.01 * limit)
        if not len(doubted):
            break
        extra = ((surprise[doubted] / limit) ** 4 - 1) / precision[doubted]
        across = inverse[doubted]
        inverse = inverse - across.T @ np.linalg.solve(across[:, doubted] + np.diag(1 / extra), across)
    return inverse, np.diagonal(inverse) > before / 4


def steadier_weights(covariance: Floats, noise_variance: Floats) -> Floats:
    """Weights for a noisy spectrum that answer to the leading patterns of error as the noise-free ones do.

    The optimal weights give up cancelling those patterns as the noise grows, so a star's mean value
    drifts with S/N. They are held as firmly as the expected error allows, and the rest is left to the noise.
    """
    ones, modes = np.ones(len(covariance)), leading_modes(covariance, STEADY_MODES)
    noisy = covariance + np.diag(noise_variance)
    solved = np.linalg.solve(noisy, np.column_stack([ones, modes]))
    clean, optimal, plain = (
        each / each.sum()
        for each in (np.linalg.solve(covariance, ones), solved[:, 0], 1 / np.diagonal(covariance))
    )
    # The cheapest changes of the weights that alter their answer to each mode, and keep their sum.
    levers = solved[:, 1:] - np.outer(optimal, solved[:, 1:].sum(axis=0))
    ease, axes = np.linalg.eigh(modes.T @ levers)
    drifts = (clean - optimal) @ modes @ axes / (1 + FIRMNESS[:, None] * ease)
    steps = FIRMNESS[:, None] * drifts
    least = optimal @ noisy @ optimal
    of_median = plain @ covariance @ plain + MEDIAN_INEFFICIENCY * plain**2 @ noise_variance
    affordable = least + steps**2 @ ease <= min(STEADY_PRICE**2 * least, of_median)
    wanted = (drifts**2).sum(axis=1) > STEADY_ENOUGH**2 * (clean @ covariance @ clean)
    return optimal + levers @ axes @ steps[np.flatnonzero(affordable & wanted).max(initial=0)]
