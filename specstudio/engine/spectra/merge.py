"""One spectrum from overlapping echelle orders or spectrograph arms."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.engine.spectra.spectrum import Spectrum

_BLAZE_BINS, _BLAZE_ORDER = 16, 6
"""Bins along an order, each far wider than a line, and the polynomial through them that follows a sinc²."""
_BLAZE_NEIGHBOURS = 3
"""Orders on each side whose median shape is taken: enough to outvote two that hold a broad line."""
_BLAZE_DEPTH = 0.8
"""Orders carry a blaze if both their ends are typically fainter than this part of their middle."""
_MIN_ORDERS = 5
_MIN_OVERLAP, _LEAST_SIGNAL, _REAL_STEP = 20, 10.0, 3.0
"""Segments are levelled if they share so many pixels, of this total S/N, and differ by so many sigmas."""
_LONG_GAP = 5
"""Missing pixels. Weights taper towards a longer run, as towards an end."""


def merged_grid(waves: Sequence[Floats]) -> Floats:
    """Each segment's own pixels, handing over to the next in the middle of their overlap."""
    kept: list[Floats] = []
    for wave in sorted(waves, key=lambda wave: wave[0]):
        if not kept or wave[-1] > kept[-1][-1]:
            kept.append(wave)
    cuts = [-np.inf, *((blue[-1] + red[0]) / 2 for blue, red in pairwise(kept)), np.inf]
    pieces: list[Floats] = []
    for wave, (low, high) in zip(kept, pairwise(cuts), strict=True):
        if pieces and len(wave) > 1:
            low = max(low, min(pieces[-1][-1] + (wave[1] - wave[0]) / 2, high))
        if len(piece := wave[(wave > low) & (wave <= high)]):
            pieces.append(piece)
    return np.concatenate(pieces)


def merge_segments(segments: Sequence[Spectrum]) -> Spectrum:
    """The mean of the segments, weighted by (S/N)², on `merged_grid`.

    A step or a ramp between two windows would bias their flux ratio. So a blaze that the orders share
    is divided out, each segment is scaled to its neighbour, and weights fall to zero at its ends.
    """
    grid = merged_grid([segment.wave for segment in segments])
    usable = sorted((s for s in segments if np.isfinite(s.flux).sum() > 1), key=lambda s: s.wave[0])
    parts = [s if s.error is not None else replace(s, error=estimate_noise(s)) for s in usable]
    total, weights, variance = np.zeros((3, len(grid)))
    for part in _levelled(_without_blaze(parts)):
        inside = slice(np.searchsorted(grid, part.wave[0]), np.searchsorted(grid, part.wave[-1], "right"))
        flux, error, weight = (
            np.interp(grid[inside], part.wave, y) for y in (part.flux, _error(part), _weight(part))
        )
        good = np.isfinite(flux + error)
        weight = np.where(good, weight, 0)
        weights[inside] += weight
        total[inside] += weight * np.where(good, flux, 0)
        variance[inside] += (weight * np.where(good, error, 0)) ** 2
    weights[~((variance > 0) & np.isfinite(total + variance))] = np.nan
    has_errors = all(segment.error is not None for segment in segments)
    return Spectrum(
        grid, total / weights, np.sqrt(variance) / weights if has_errors else None, segments[0].info
    )


def _error(part: Spectrum) -> Floats:
    assert part.error is not None
    return part.error


def _scaled(part: Spectrum, factor: Floats | float) -> Spectrum:
    return replace(part, flux=part.flux * factor, error=_error(part) * factor)


def _weight(part: Spectrum) -> Floats:
    """Smoothed, since a pixel's own error favours low flux, and tapered towards ends and long gaps."""
    pixels = np.flatnonzero(np.isfinite(part.flux))
    bins = np.array_split(pixels, min(_BLAZE_BINS, len(pixels)))
    everywhere = np.arange(len(part.wave))
    sigma = np.interp(everywhere, [b.mean() for b in bins], [np.median(_error(part)[b]) for b in bins])
    breaks = np.flatnonzero(np.diff(pixels) > _LONG_GAP)
    starts, ends = pixels[np.r_[0, breaks + 1]], pixels[np.r_[breaks, -1]]
    run = np.maximum(np.searchsorted(starts, everywhere, "right") - 1, 0)
    taper = np.maximum(np.minimum(everywhere - starts[run], ends[run] - everywhere), 0) + 0.5
    return taper / sigma**2


def _without_blaze(parts: list[Spectrum]) -> list[Spectrum]:
    lengths = {len(part.wave) for part in parts}
    if len(parts) < _MIN_ORDERS or len(lengths) > 1 or min(lengths) < 8 * _BLAZE_BINS:
        return parts
    # A steep blaze lifts the envelope within each bin, which the second pass puts right.
    once = _flattened(parts, _BLAZE_DEPTH)
    return parts if once is parts else _flattened(once, np.inf)


def _flattened(parts: list[Spectrum], depth: float) -> list[Spectrum]:
    """An order's blaze is the median shape of its neighbours, which no single broad line can bend."""
    pixels = np.linspace(-1, 1, len(parts[0].wave))
    centres = np.array([chunk.mean() for chunk in np.array_split(pixels, _BLAZE_BINS)])
    shapes = np.array([_log_envelope(part.flux, centres) for part in parts])
    known = np.flatnonzero(np.isfinite(shapes[:, 0]))
    if len(known) < _MIN_ORDERS or np.median(shapes[known][:, [0, -1]], axis=0).max() > np.log(depth):
        return parts
    flattened = []
    for index, part in enumerate(parts):
        nearest = known[np.argsort(np.abs(known - index), kind="stable")[: 2 * _BLAZE_NEIGHBOURS + 1]]
        blaze = np.polynomial.Polynomial.fit(centres, np.median(shapes[nearest], axis=0), _BLAZE_ORDER)(
            pixels
        )
        flattened.append(_scaled(part, np.exp(-blaze)))
    return flattened


def _log_envelope(flux: Floats, centres: Floats) -> Floats:
    """The logarithm of the continuum in each bin, over that in the middle. NaN if the order is too faint.

    The continuum is the flux that two thirds of a bin lie below, and three bins in four must have one.
    """
    chunks = [np.sort(chunk[np.isfinite(chunk)]) for chunk in np.array_split(flux, len(centres))]
    levels = np.array([chunk[len(chunk) * 2 // 3] if len(chunk) else 0 for chunk in chunks])
    lit = levels > 0
    if 4 * lit.sum() < 3 * len(lit):
        return np.full(len(centres), np.nan)
    envelope = np.interp(centres, centres[lit], np.log(levels[lit]))
    return envelope - envelope[np.abs(centres) < 0.5].mean()


def _levelled(parts: list[Spectrum]) -> list[Spectrum]:
    """Each segment scaled to its blue neighbour, where their overlap shows a real difference."""
    factors = np.cumprod([1.0, *(_overlap_ratio(blue, red) for blue, red in pairwise(parts))])
    factors /= np.median(factors)
    return [_scaled(part, factor) for part, factor in zip(parts, factors.tolist(), strict=False)]


def _overlap_ratio(blue: Spectrum, red: Spectrum) -> float:
    inside = red.wave < blue.wave[-1]
    wave = red.wave[inside]
    flux = np.array([np.interp(wave, blue.wave, blue.flux), red.flux[inside]])
    error = np.array([np.interp(wave, blue.wave, _error(blue)), _error(red)[inside]])
    good = np.isfinite(flux + error).all(axis=0)
    if good.sum() < _MIN_OVERLAP:
        return 1.0
    flux, error = flux[:, good], error[:, good]
    weight = 1 / ((error / np.median(error, axis=1, keepdims=True)) ** 2).sum(axis=0)
    sums, sum_errors = flux @ weight, np.sqrt(error**2 @ weight**2)
    if np.any(sums < _LEAST_SIGNAL * sum_errors) or abs(sums[0] - sums[1]) < _REAL_STEP * np.hypot(
        *sum_errors
    ):
        return 1.0
    return float(sums[0] / sums[1])
