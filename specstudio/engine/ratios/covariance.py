"""How the relations err together, learnt from their training residuals."""

from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.folds import split_by_fold
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.table import DataTable

SHRINKAGES = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 1.0])
DEFAULT_SHRINKAGE = 0.3
FOLDS = 5
NEARLY_BEST = 1.02
"""Of the shrinkages that come this close to the best, the largest is taken: it travels best."""
CLIP = 4.0
MOST_HELD_OUT = 300
"""Spectra scored in each fold."""
COMMON_MODES = 10
"""Patterns of error from which a spectrum's gaps are filled, to judge how unusual it is."""
TILT_PERCENTILES, TILT_WIDTH, TILT_FLOOR = (20, 80), 0.43, 0.1
TREND_LABELS = ("feh", "logg")


def with_covariance(
    relations: RelationSet,
    predictions: Floats,
    labels: DataTable,
    stars: Ints,
    shrinkage: float | None = None,
) -> RelationSet:
    """The set with its covariance, shrinkage and trends, from predictions[spectrum, relation].

    `labels` and `stars` have a row for each spectrum. The shrinkage is cross-validated unless given.
    """
    label = labels.numbers(relations.target)
    residuals = _clipped(predictions - label[:, None])
    trends, means = {}, {}
    for name in set(TREND_LABELS).intersection(labels.numeric_names()) - {relations.target}:
        values = labels.numbers(name)
        known = np.isfinite(values)
        if len(np.unique(values[known])) >= FOLDS:
            means[name] = float(values[known].mean())
            trends[name] = _slopes(residuals[known], values[known] - means[name])
    residuals = _downweight_unusual(residuals)
    # Cool and hot stars err in different ways, so each end of the label's range gets a covariance of its own.
    low, high = np.percentile(label, TILT_PERCENTILES).tolist()
    high = high if high > low else low + 1
    nearness = TILT_FLOOR + np.exp(-0.5 * ((label - [[low], [high]]) / (TILT_WIDTH * (high - low))) ** 2)
    below, above = (second_moment(residuals * np.sqrt(near / near.mean())[:, None]) for near in nearness)
    return replace(
        relations,
        covariance=(above + below) / 2,
        covariance_tilt=(above - below) / 2,
        tilt_range=(low, high),
        shrinkage=choose_shrinkage(residuals, stars) if shrinkage is None else shrinkage,
        trends=dict(sorted(trends.items())),
        label_means=dict(sorted(means.items())),
    )


def second_moment(residuals: Floats) -> Floats:
    """The mean product of residuals[spectrum, relation], each pair over the spectra that cover both."""
    scale, values, vectors = _decompose(residuals)
    vectors = vectors * scale[:, None]
    return (vectors * values) @ vectors.T


def tilt_at(relations: RelationSet, value: Floats | float) -> Floats:
    """Where a label's value lies in the range of the covariance's tilt, from -1 to 1."""
    return np.interp(np.nan_to_num(value), relations.tilt_range, (-1.0, 1.0))


def shrunk_covariance(relations: RelationSet, tilt: float = 0.0) -> Floats:
    """The matrix whose inverse gives the weights. Without a covariance, it is the precisions alone."""
    covariance = relations.covariance
    if covariance is None:
        return np.diag(relations.precision**2)
    if tilt and relations.covariance_tilt is not None:
        covariance = covariance + tilt * relations.covariance_tilt
    shrinkage = DEFAULT_SHRINKAGE if relations.shrinkage is None else relations.shrinkage
    shrunk = (1 - shrinkage) * covariance
    np.fill_diagonal(shrunk, np.diagonal(covariance))
    return shrunk


def leading_modes(covariance: Floats, count: int) -> Floats:
    """Patterns[relation, mode] of one sigma that carry most of the shared error.

    Two steps of subspace iteration find them well enough, ten times sooner than all eigenvectors.
    """
    variance = np.diagonal(covariance)[:, None]
    probes = covariance[:, :: -(-len(covariance) // count)] / variance
    probes = np.linalg.qr(covariance @ probes / variance)[0]
    patterns = covariance @ probes
    return patterns @ np.linalg.inv(np.linalg.cholesky(probes.T @ patterns)).T


def choose_shrinkage(residuals: Floats, stars: Ints) -> float:
    """The shrinkage with which weights learnt from some stars do best on the others."""
    if len(np.unique(stars)) < 3 or residuals.shape[1] < 2:
        return DEFAULT_SHRINKAGE
    rng = np.random.default_rng(0)
    loss = np.zeros(len(SHRINKAGES))
    for seen, held_out in split_by_fold(stars, FOLDS):
        loss += _absolute_errors(residuals[seen], residuals[rng.permutation(held_out)[:MOST_HELD_OUT]])
    return float(SHRINKAGES[loss <= NEARLY_BEST * loss.min()].max())


def _absolute_errors(training: Floats, held_out: Floats) -> Floats:
    """The summed absolute error of the combined value in `held_out`, for each shrinkage."""
    seen = np.isfinite(training).any(axis=0)
    held_out = held_out[:, seen]
    scale, values, vectors = _decompose(training[:, seen])
    vectors = vectors / scale[:, None]
    inverses = np.array([(vectors / ((1 - s) * values + s)) @ vectors.T for s in SHRINKAGES])
    sums = inverses.sum(axis=2)
    patterns: dict[bytes, list[int]] = {}
    for row, missing in enumerate(np.isnan(held_out)):
        if not missing.all():
            patterns.setdefault(missing.tobytes(), []).append(row)
    loss = np.zeros(len(SHRINKAGES))
    for rows in patterns.values():
        missing = np.flatnonzero(np.isnan(held_out[rows[0]]))
        across = inverses[:, missing]
        lost = np.linalg.solve(across[:, :, missing], sums[:, missing, None])
        weights = sums - (lost.transpose(0, 2, 1) @ across)[:, 0]
        loss += np.abs(np.nan_to_num(held_out[rows]) @ weights.T / weights.sum(axis=1)).sum(axis=0)
    return loss


def _decompose(residuals: Floats) -> tuple[Floats, Floats, Floats]:
    """Each relation's rms, and the eigenvalues and eigenvectors of their correlation."""
    present = np.isfinite(residuals).astype(float)
    filled = np.nan_to_num(residuals)
    moment = filled.T @ filled / np.maximum(present.T @ present, 1)
    variance = np.diagonal(moment).copy()
    # A relation with no residuals at all must not look perfect.
    variance[variance == 0] = variance.max(initial=0) or 1.0
    np.fill_diagonal(moment, variance)
    scale = np.sqrt(variance)
    values, vectors = np.linalg.eigh(moment / np.outer(scale, scale))
    # Pairs measured on different spectra can give negative variances, which no data can have.
    return scale, np.maximum(values, 0), vectors


def _clipped(residuals: Floats) -> Floats:
    count = np.maximum(np.isfinite(residuals).sum(axis=0), 1)
    rms = np.sqrt(np.nansum(residuals**2, axis=0) / count)
    return np.where(np.abs(residuals) <= CLIP * rms, residuals, np.nan)


def _downweight_unusual(residuals: Floats) -> Floats:
    """Scale down the residuals of unusual spectra, so that a few odd stars cannot set the weights."""
    present, weighted = np.isfinite(residuals), residuals
    covered = present.any(axis=1)
    if not covered.any() or residuals.shape[1] <= 2 * COMMON_MODES:
        return residuals
    for _ in range(2):
        scale, values, vectors = _decompose(weighted)
        filled = known = np.nan_to_num(residuals) / scale
        modes = vectors[:, -COMMON_MODES:]
        for _ in range(5):
            filled = np.where(present, known, filled @ modes @ modes.T)
        distance = (filled @ vectors) ** 2 @ (1 / (0.9 * values + 0.1)) / np.maximum(present.sum(axis=1), 1)
        usual = max(float(np.median(distance[covered])), 1e-30)
        weighted = residuals * np.sqrt(usual / np.maximum(distance, usual))[:, None]
    return weighted * np.sqrt(np.nansum(residuals**2) / max(float(np.nansum(weighted**2)), 1e-300))


def _slopes(residuals: Floats, centred: Floats) -> Floats:
    spread = centred**2 @ np.isfinite(residuals)
    return np.divide(centred @ np.nan_to_num(residuals), spread, out=np.zeros_like(spread), where=spread > 0)
