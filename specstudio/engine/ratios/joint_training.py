"""Learning a joint model: robust ridge regression, and a factor model of its residuals on held-out stars."""

from dataclasses import replace
from itertools import product

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.folds import split_by_fold
from specstudio.engine.ratios.joint_model import JointModel, LabelSpace
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.terms import count_terms

HIGHEST_ORDER, MOST_TERMS = 5, 70
"""A range of 3300 to 13,000 K needs order 5 in three labels. More labels get a lower order."""
RIDGES, RIDGE_GROWTH = (0.03, 0.1, 1.0), 4.0
"""The penalty on a term of degree d > 1 is one of these times RIDGE_GROWTH^d, so that sparse corners of
label space fall back on the low orders. Less lets the polynomials wiggle among the few metal-poor stars."""
NEARLY_BEST = 1.003
"""Of the polynomials whose held-out residuals come this close to the best, the simplest is taken."""
INNER_FOLDS, ROBUST_ROUNDS, GAP_ORDER = 10, 3, 3
"""Residuals are those of stars left out, a tenth at a time. Clipping settles in three rounds."""
CLIP, ODD_SPECTRUM = 4.0, 1.5
"""Residuals are pulled in to this many sigma, and a spectrum whose mean square is over this many times the
median spectrum's loses weight in proportion."""
SIZE_RIDGE, SIZE_SOFTENING = 10.0, 0.2
"""In stars: how many it takes for S to vary with the labels. The logarithm of a residual is taken after
adding this share of the mean one, or a chance zero would rule."""
LEAST_SIZE = 1e-4
"""No ratio is known better than this, though computed spectra may say so."""
MOST_MODES = 50
"""Thirty or ninety do no better on observed stars."""
LEAST_SHRINKAGE = 0.1
"""The share of the patterns' variance that is given to the diagonal, at the least."""
MOST_POINTS = 1300
"""Training stars kept with the model, to start fits from and to plot."""
UNTESTED_FACTOR, UNTESTED_MISFIT = 1.8, 4.0
"""For a model that no unseen stars have tested. The factor is what large sets of observed stars need."""
NEIGHBOURS = 12
"""Errors are checked with a Gaussian kernel as wide as the distance to this many stars. Where stars are
rare, errors then come from the few that are like them."""
WILD_PULL = 3.0
"""Errors count as this many times their neighbours' at most, or one wrong label would set them all."""
ODD_PERCENTILE = 98.0
"""Of the held-out stars' misfits. The limit is that, or `UNTESTED_MISFIT` times their median if more."""


def learn_joint_model(
    y: Floats, labels: Floats, names: tuple[str, ...], stars: Ints, weights: Floats
) -> JointModel:
    """From y[spectrum, ratio], NaN in gaps, and labels[spectrum, label]. `stars` are `Stars.number`."""
    points = labels[np.lexsort(labels.T[::-1])]
    points = points[np.linspace(0, len(points) - 1, min(len(points), MOST_POINTS)).round().astype(int)]
    top = max(order for order in range(1, HIGHEST_ORDER + 1) if count_terms(len(names), order) <= MOST_TERMS)
    space, measured, n_stars = LabelSpace(names, points, top), np.isfinite(y), len(np.unique(stars))
    x, visits = space.coordinates(labels), len(y) / n_stars
    terms, size_terms, degrees = space.terms(x), space.size_terms(x), space.exponents.sum(axis=1)
    splits = split_by_fold(stars if n_stars >= INNER_FOLDS else np.arange(len(y)), INNER_FOLDS)
    filled = _with_gaps_filled(y, terms[:, degrees <= GAP_ORDER], visits * RIDGES[1])

    def regress(order: int, ridge: float, weight: Floats) -> tuple[Floats, Floats]:
        """The coefficients, and what each spectrum is predicted to be without its star."""
        design, degree = terms[:, degrees <= order], degrees[degrees <= order]
        weighted, held_out = design.T * weight, np.empty_like(filled)
        penalty = np.diag(visits * ridge * RIDGE_GROWTH**degree * (degree > 1) + 1e-9)
        normal, sums = weighted @ design + penalty, weighted @ filled
        for _, rows in splits:
            part = weighted[:, rows]
            held_out[rows] = (
                design[rows] @ np.linalg.inv(normal - part @ design[rows]) @ (sums - part @ filled[rows])
            )
        return np.linalg.solve(normal, sums), held_out

    def loss(order: int, ridge: float) -> float:
        misses = np.abs(filled - regress(order, ridge, weights * trust)[1]) / size
        return float(weights @ np.sum(np.minimum(misses, CLIP), axis=1, where=measured))

    order, ridge, trust, size = top, RIDGES[1], np.ones(len(y)), np.ones(y.shape)
    for number in range(ROBUST_ROUNDS + 1):
        if number == ROBUST_ROUNDS - 1:
            choices = [(1, RIDGES[0]), *product(range(2, top + 1), RIDGES[::-1])]
            losses = np.array([loss(*each) for each in choices])
            order, ridge = choices[np.argmax(losses <= NEARLY_BEST * losses.min())]
        coefficients, held_out = regress(order, ridge, weights * trust)
        residuals = np.where(measured, y - held_out, 0)
        log_size = _log_size(residuals, measured, size_terms, SIZE_RIDGE * visits)
        size = np.exp(size_terms @ log_size)
        pulls = np.clip(residuals / size, -CLIP, CLIP)
        oddness = np.maximum((pulls**2).sum(axis=1) / np.maximum(measured.sum(axis=1), 1), 1e-12)
        oddness /= np.median(oddness[measured.any(axis=1)])
        trust = np.minimum(1, ODD_SPECTRUM / oddness)
        fitted = terms[:, : len(coefficients)] @ coefficients
        filled = fitted + np.where(measured, np.clip(y - fitted, -CLIP * size, CLIP * size), 0)

    pulls *= np.sqrt(weights / np.maximum(oddness, 1))[:, None]
    seen = np.maximum(weights @ measured, weights.max())
    # The fewer stars there are to a pattern, the more of it is chance.
    shrinkage = max(LEAST_SHRINKAGE, 1 / (1 + n_stars / min(MOST_MODES, y.shape[1])))
    modes, own = factor_model(pulls.T @ pulls / np.sqrt(np.outer(seen, seen)), shrinkage)
    factors, none = np.full(points.shape, UNTESTED_FACTOR), np.zeros(points.shape)
    return JointModel(
        names, names, order, coefficients.T, log_size.T, modes, own, points, factors, none, UNTESTED_MISFIT
    )


def _with_gaps_filled(y: Floats, terms: Floats, ridge: float) -> Floats:
    """By each ratio's own low polynomial. All can then share one regression, which refines the gaps."""
    measured, count = np.isfinite(y), terms.shape[1]
    normal = (measured.T @ (terms[:, :, None] * terms[:, None]).reshape(len(y), -1)).reshape(-1, count, count)
    mean = np.nansum(y, axis=0) / np.maximum(measured.sum(axis=0), 1)
    fits = np.linalg.solve(normal + ridge * np.eye(count), (np.nan_to_num(y - mean).T @ terms)[..., None])
    return np.where(measured, y, mean + terms @ fits[..., 0].T)


def _log_size(residuals: Floats, measured: Bools, terms: Floats, ridge: float) -> Floats:
    """s[term, ratio]: a regression of ln |residual|, scaled so that residual / S has unit variance."""
    sizes, counts = np.abs(residuals), np.maximum(measured.sum(axis=0), 1)
    mean = np.maximum(sizes.sum(axis=0) / counts, LEAST_SIZE)
    logs = np.log(sizes / mean + SIZE_SOFTENING)
    logs = (logs - np.sum(logs, axis=0, where=measured) / counts) * measured
    log_size = np.linalg.solve(terms.T @ terms + ridge * np.eye(terms.shape[1]), terms.T @ logs)
    pulls = np.minimum(sizes / mean / np.exp(terms @ log_size), 1.5 * CLIP)
    log_size[0] += np.log(np.maximum(mean * np.sqrt((pulls**2).sum(axis=0) / counts), LEAST_SIZE))
    return log_size


def factor_model(moment: Floats, shrinkage: float) -> tuple[Floats, Floats]:
    """U and D by principal axes, with this share of the patterns' variance given to the diagonal."""
    count = min(MOST_MODES, len(moment))
    values, vectors = np.linalg.eigh(moment)
    modes = vectors[:, -count:] * np.sqrt(np.maximum(values[-count:], 0) * (1 - shrinkage))
    return modes, np.maximum(np.diagonal(moment) - (modes**2).sum(axis=1), LEAST_SHRINKAGE / 2)[:, None]


def with_tested_errors(
    model: JointModel, labels: Floats, pulls: Floats, misfits: Floats, n_stars: int
) -> JointModel:
    """The model with errors that match those of held-out stars: a kernel average of their squared `pulls`.

    Those are the true errors over the formal ones, as [spectrum, label] like `labels`.
    """
    known = np.isfinite(pulls + labels).all(axis=1)
    if not known.any():
        return model
    distances = np.maximum(model.space.distances(model.space.coordinates(labels[known])).T, 0)
    count = min(NEIGHBOURS * known.sum() // n_stars, known.sum() - 1)
    nearness = np.exp(-distances / (np.partition(distances, count, axis=1)[:, [count]] + 1e-12))
    nearness /= nearness.sum(axis=1, keepdims=True)
    sizes, nearest = np.abs(pulls[known]), distances.argmin(axis=0)
    factors = np.tile(SIGMA_PER_MAD * np.median(sizes, axis=0), (len(nearness), 1))
    for _ in range(ROBUST_ROUNDS):
        factors = np.sqrt(nearness @ np.minimum(sizes, WILD_PULL * factors[nearest]) ** 2)
    usual, rare = np.percentile(misfits[known], [50, ODD_PERCENTILE])
    return replace(
        model, error_factors=factors, misfit_limit=float(max(rare, UNTESTED_MISFIT * max(usual, 1)))
    )
