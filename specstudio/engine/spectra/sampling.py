"""Pixels: their edges, the gaps between them, and fewer of them for an oversampled spectrum."""

from functools import cache
from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Floats, Ints

JUMP = 2.5
"""A step this many times longer than those around it is a gap: one dropped pixel makes 2, two make 3."""
BLOCKS = 4
"""A coarse pixel draws on this many blocks of fine ones."""


def pixel_edges(wave: Floats) -> Floats:
    """The n + 1 edges of n pixels, halfway between their centres."""
    edges = np.empty(len(wave) + 1)
    np.add(wave[1:], wave[:-1], out=edges[1:-1])
    edges[0], edges[-1] = 3 * wave[0] - wave[1], 3 * wave[-1] - wave[-2]
    edges *= 0.5
    return edges


def pixel_size(wave: Floats, at: Floats) -> Floats:
    """The usual step of `wave` near each wavelength, whatever jumps lie close by."""
    return _usual_step(wave, np.searchsorted(wave, at))


def gaps(wave: Floats) -> Ints:
    """The last pixel before each gap in rising wavelengths: a step over `JUMP` times those around it."""
    steps = np.diff(wave)
    if len(steps) < 2 or steps.max() < JUMP * steps.min():
        return np.empty(0, int)
    longer = np.flatnonzero(steps[1:] > JUMP * steps[:-1]) + 1
    suspects = np.union1d(longer, np.flatnonzero(steps[:-1] > JUMP * steps[1:]))
    return suspects[steps[suspects] > JUMP * _usual_step(wave, suspects)]


def between_gaps(wave: Floats) -> list[slice]:
    """The unbroken stretches of a grid."""
    return [slice(start, end) for start, end in pairwise([0, *(gaps(wave) + 1).tolist(), len(wave)])]


def beside_gaps(wave: Floats) -> Ints:
    """The pixels on either side of each gap. Their outer edges are not known, so they count as bad."""
    before = gaps(wave)
    return np.concatenate([before, before + 1])


def _usual_step(wave: Floats, pixels: Ints) -> Floats:
    """The median of the nine steps around each pixel."""
    around = np.clip(pixels, 4, max(4, len(wave) - 6))[:, None] + np.arange(-4, 5)
    around = np.minimum(around, len(wave) - 2)
    return np.sort(wave[around + 1] - wave[around], axis=1)[:, 4]


def coarsen(values: Floats, factor: int) -> Floats:
    """One value for every `factor`, through a cubic B-spline so that sharp lines do not alias."""
    if factor == 1:
        return values
    blocks = values[: len(values) // factor * factor].reshape(-1, factor)
    parts = blocks @ _spline(factor).reshape(BLOCKS, factor).T.astype(values.dtype)
    return parts[:-3, 0] + parts[1:-2, 1] + parts[2:-1, 2] + parts[3:, 3]


def coarsening_variance(factor: int) -> float:
    """The second moment of `coarsen`'s filter, in coarse pixels squared."""
    return BLOCKS * (1 - factor**-2) / 12


@cache
def coarse_noise_correlation(factor: int) -> Floats:
    """Covariance of coarse pixels at lags -3 to 3, for independent fine pixels of variance `factor`."""
    if factor == 1:
        return np.ones(1)
    spline = _spline(factor)
    return factor * np.correlate(spline, spline, "full")[factor - 1 :: factor]


@cache
def _spline(factor: int) -> Floats:
    spline = box = np.full(factor, 1 / factor)
    for _ in range(BLOCKS - 1):
        spline = np.convolve(spline, box)
    return np.pad(spline, (1, BLOCKS - 2))
