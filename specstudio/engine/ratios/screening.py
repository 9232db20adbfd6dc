"""The correlation of every nearby flux ratio with the label, without forming a single ratio.

A sum over spectra of (F_i / F_j)^k v is an entry of the matrix product of F^k v with F^-k, if gaps are
zeros. Only a band of that product is wanted, so it is made in narrow blocks.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from specstudio.engine.arrays import Bools, Floats

BLOCK = 32
"""Numerators in one matrix product. Wider blocks waste work outside the band."""
SPECTRA_AT_ONCE = 1500
"""Keeps the powers of the flux in the cache, so that time grows in step with the number of spectra."""
_NO_VARIANCE = 1e-13
"""Of a sum of squares: what rounding leaves of it when the term is constant."""


@dataclass(frozen=True, eq=False)
class Screened:
    """Arrays of [blue window, separation - 1]."""

    count: Floats
    mean_ratio: Floats
    rho: Floats


def screen(means: Floats, centred: Floats, max_separation: int, curved: bool) -> Screened:
    """Correlate the label, the last row of `centred`, with each ratio of means[window, spectrum].

    The last `max_separation` windows serve as denominators only. If `curved`, rho is the correlation of
    the label with its quadratic in the ratio, signed as Pearson's. What the earlier rows of `centred`
    (a constant, perhaps Teff) explain of the label does not count: rho is then a partial correlation.
    In all cases rho² = 1 - RSS(with the ratio's terms) / RSS(without them).
    """
    # A term is (power of the ratio, row of `centred`); the label comes last.
    ratio_terms = [(1, 0), (2, 0)] if curved else [(1, 0)]
    known = len(centred) - 1
    terms = [*((0, row) for row in range(known)), *ratio_terms, (0, known)]
    entries = list(combinations_with_replacement(range(len(terms)), 2))
    gram = np.zeros((len(terms), len(terms), len(means) - max_separation, max_separation))
    by_power: dict[int, list[tuple[int, int]]] = {}
    for a, b in entries:
        by_power.setdefault(terms[a][0] + terms[b][0], []).append((a, b))

    for part in np.array_split(np.arange(means.shape[1]), -(-means.shape[1] // SPECTRA_AT_ONCE)):
        spectra = slice(part[0], part[-1] + 1)
        flux, rows = means[:, spectra], centred[:, spectra]
        present = ~np.isnan(flux)
        top, bottom = np.fmax(flux, 0), np.fmax(1 / flux, 0)
        left, right = top, bottom
        for power in sorted(by_power):
            weights = np.array([rows[terms[a][1]] * rows[terms[b][1]] for a, b in by_power[power]])
            if power > 1:
                left, right = left * top, right * bottom
            if power:
                sums = _band_sums(left, right, weights, max_separation)
            else:
                sums = _counted_sums(present, weights, max_separation)
            gram[tuple(np.transpose(by_power[power]))] += sums

    with np.errstate(divide="ignore", invalid="ignore"):
        count, mean_ratio = gram[0, 0].copy(), gram[0, known] / gram[0, 0]
        return Screened(np.round(count), mean_ratio, _correlation(gram, known))


def _band_sums(left: Floats, right: Floats, weights: Floats, max_separation: int) -> Floats:
    """[weight, i, d - 1]: the sum over spectra of weight * left[i] * right[i + d]."""
    sums = np.empty((len(weights), len(left) - max_separation, max_separation))
    for first in range(0, sums.shape[1], BLOCK):
        size = min(BLOCK, sums.shape[1] - first)
        weighted = (weights[:, None] * left[first : first + size]).reshape(len(weights) * size, -1)
        product = (weighted @ right[first + 1 : first + size + max_separation].T).reshape(
            len(weights), size, -1
        )
        row = np.arange(size)[:, None]
        sums[:, first : first + size] = product[:, row, row + np.arange(max_separation)]
    return sums


def _counted_sums(present: Bools, weights: Floats, max_separation: int) -> Floats:
    """The band sums of the masks. Only spectra with the edge of a gap here need a product."""
    whole = present.all(axis=0)
    broken = present.any(axis=0) & ~whole
    masks = present[:, broken].astype(float)
    constant = weights[:, whole].sum(axis=1)[:, None, None]
    return constant + _band_sums(masks, masks, weights[:, broken], max_separation)


def _correlation(gram: Floats, known: int) -> Floats:
    """Gaussian elimination of the upper triangle leaves the label's unexplained variance in its corner."""
    size = len(gram)
    raw = [gram[term, term].copy() for term in range(size)]
    for term in range(size - 1):
        if term == known:
            total, sign = gram[-1, -1].copy(), np.sign(gram[term, -1])
        # A term that does not vary, beyond rounding, explains nothing.
        pivot = np.where(gram[term, term] > _NO_VARIANCE * raw[term], gram[term, term], np.inf)
        for later in range(term + 1, size):
            gram[later, later:] -= gram[term, later] / pivot * gram[term, later:]
    explained = np.where(total > _NO_VARIANCE * raw[-1], 1 - gram[-1, -1] / total, 0)
    return sign * np.sqrt(np.clip(explained, 0, 1))
