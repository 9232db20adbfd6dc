"""Fitting label = quadratic(ratio) to many ratios at once, with clipping, and testing the fits."""

from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.ratios.search_settings import SearchMethod, SearchSettings
from specstudio.engine.ratios.training import Sample

MIN_TRAIN, MIN_TEST = 8, 4
"""With fewer spectra than these a relation has no precision, and so passes no cut."""
CORRUPT = 8.0
"""Mean absolute deviations, or 6.4 sigma. Metal-poor stars among others reach 5."""
_INVERSE_RIDGE = 1e-9
_RIDGE, _TINY = 1e-13, 1e-100
"""Too little to change a fit, but enough that a ratio with two values only does not stop the rest."""


def fit_ratios(
    ratios: Floats, centre: Floats | None, sample: Sample, settings: SearchSettings
) -> dict[str, Any]:
    """Least squares of label = c0 + c1 r + c2 r^2, with one round of sigma clipping (section 3.2).

    ratios[pair, spectrum] are taken about their `centre`, the mean if not given, to keep the normal
    equations well conditioned. Clipped ratios are set to NaN in place. Returns columns of a `RelationSet`.
    """
    sound, present = settings.method is SearchMethod.AUTO, ~np.isnan(ratios)
    n_corrupt = _drop_corrupt(ratios, present, sample) if sound and settings.max_clipped else 0
    if centre is None:
        centre = np.nansum(ratios, axis=1) / np.maximum(present.sum(axis=1), 1)
    centred = sample.centred
    # The terms are x, x^2, 1, perhaps Teff, and the label. All are zero in a gap, which so drops out.
    terms = np.empty((2 + len(centred), *ratios.shape))
    np.subtract(ratios, centre[:, None], out=terms[0])
    np.copyto(terms[0], 0, where=~present)
    np.square(terms[0], out=terms[1])
    terms[2] = present
    np.multiply(terms[2], centred[1:, None], out=terms[3:])
    terms = terms.transpose(1, 0, 2)
    train, test = terms[..., : sample.n_train], terms[..., sample.n_train :]

    n_train = train[:, 2].sum(axis=1)
    if sample.weights is not None:
        train *= np.sqrt(sample.weights[: sample.n_train])
    gram = _gram(train)
    pairs, spectra = _outliers(_residuals(_solve(gram), train), n_train, settings)
    outliers = train[pairs, :, spectra]
    np.subtract.at(gram, pairs, outliers[:, :, None] * outliers[:, None, :])
    ratios[pairs, spectra] = np.nan
    solution = _solve(gram)
    if sound:
        ends = np.stack([np.fmin.reduce(ratios, axis=1), np.fmax.reduce(ratios, axis=1)], axis=1)
        _make_monotonic(solution, gram, ends - centre[:, None])
    n_clipped = np.bincount(pairs, minlength=len(ratios))
    n_train -= n_clipped

    residuals, counted = _residuals(solution, test), test[:, 2]
    pairs, spectra = _outliers(_about_mean(residuals, counted)[1], counted.sum(axis=1), settings)
    residuals[pairs, spectra] = counted[pairs, spectra] = 0
    ratios[pairs, sample.n_train + spectra] = np.nan
    accuracy, deviations = _about_mean(residuals, counted)
    n_test = counted.sum(axis=1)

    slope, curvature, constant = solution.T[:3]
    constant = constant + sample.label.mean() - slope * centre + curvature * centre**2
    tested = (n_train >= MIN_TRAIN) & (n_test >= MIN_TEST)
    return {
        "coefficients": np.stack([constant, slope - 2 * curvature * centre, curvature], axis=1),
        "teff_slope": np.zeros(len(ratios)) if sample.teff is None else solution[:, 3],
        "precision": np.where(tested, _scatter(deviations, n_test), np.nan),
        "accuracy": accuracy,
        "ratio_min": np.fmin.reduce(ratios, axis=1),
        "ratio_max": np.fmax.reduce(ratios, axis=1),
        "n_train": n_train.astype(int),
        "n_test": n_test.astype(int),
        "n_clipped": n_corrupt + n_clipped + np.bincount(pairs, minlength=len(ratios)),
    }


def _drop_corrupt(ratios: Floats, present: Bools, sample: Sample) -> Ints:
    """Turn into gaps the ratios that lie far from what their labels lead one to expect, and count them.

    A wild ratio has such leverage that the parabola bends to meet it, so clipping never finds it. In the
    inverse regression, of the ratio on a quadratic in the label, it has none.
    """
    scaled = sample.centred[1:] / sample.centred[1:].std(axis=1, keepdims=True).clip(1e-300)
    design = np.vstack([sample.centred[:1], scaled, scaled**2])
    products = (design[:, None] * design).reshape(-1, design.shape[1])
    normal = (present @ products.T).reshape(-1, len(design), len(design)) + _INVERSE_RIDGE * np.eye(
        len(design)
    )
    filled = np.where(present, ratios, 0)
    misses = (
        np.abs(filled - np.linalg.solve(normal, (filled @ design.T)[..., None])[..., 0] @ design) * present
    )
    corrupt = misses > CORRUPT * misses.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(
        1
    )
    ratios[corrupt], present[corrupt] = np.nan, False
    return corrupt.sum(axis=1)


def _make_monotonic(solution: Floats, gram: Floats, ends: Floats) -> None:
    """Refit each parabola that turns over between its `ends`, with its vertex held at the nearer one.

    That is least squares under the constraint v.c = 0, by a Lagrange multiplier: c - N⁻¹v (v.c) / (v.N⁻¹v).
    """
    slopes = solution[:, :1] + 2 * solution[:, 1:2] * ends
    turning = np.flatnonzero(slopes.prod(axis=1) < 0)
    held = np.zeros((len(turning), solution.shape[1]))
    held[:, 0], held[:, 1] = 1, 2 * ends[turning, np.abs(slopes[turning]).argmin(axis=1)]
    constrained = gram[turning]
    constrained[:, :-1, -1] = held
    give = _solve(constrained)
    solution[turning] -= give * (np.vecdot(held, solution[turning]) / np.vecdot(held, give))[:, None]


def _gram(terms: Floats) -> Floats:
    gram = np.empty((len(terms), terms.shape[1], terms.shape[1]))
    for term in range(terms.shape[1]):
        gram[:, term, term:] = gram[:, term:, term] = np.vecdot(terms[:, term, None], terms[:, term:])
    return gram


def _solve(gram: Floats) -> Floats:
    normal = gram[:, :-1, :-1].copy()
    diagonal = np.einsum("pii->pi", normal)
    diagonal += _RIDGE * diagonal + _TINY
    return np.linalg.solve(normal, gram[:, :-1, -1:])[..., 0]


def _residuals(solution: Floats, terms: Floats) -> Floats:
    minus_label = np.full((len(solution), 1), -1.0)
    return (np.hstack([solution, minus_label])[:, None] @ terms)[:, 0]


def _about_mean(residuals: Floats, counted: Floats) -> tuple[Floats, Floats]:
    mean = residuals.sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
    return mean, residuals - mean[:, None] * counted


def _scatter(deviations: Floats, count: Floats) -> Floats:
    return np.sqrt(np.vecdot(deviations, deviations) / np.maximum(count - 1, 1))


def _outliers(deviations: Floats, count: Floats, settings: SearchSettings) -> tuple[Ints, Ints]:
    """(pair, spectrum) of each pair's largest few deviations beyond the clipping limit."""
    limit = settings.clip_sigma * _scatter(deviations, count)
    size = np.abs(deviations, out=deviations)
    pairs, spectra = np.divmod(np.flatnonzero(size > limit[:, None]), size.shape[1])
    order = np.lexsort((-size[pairs, spectra], pairs))
    rank = np.arange(len(pairs)) - np.searchsorted(pairs, pairs)
    worst = order[rank < settings.max_clipped]
    return pairs[worst], spectra[worst]
