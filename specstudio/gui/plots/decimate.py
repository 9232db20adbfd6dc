"""Reducing curves to what a screen can show, without losing a spike or closing a gap."""

from collections.abc import Sequence

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.sampling import gaps
from specstudio.gui.plots.viewport import FARTHEST

_ENOUGH = 4000
"""Samples for a percentile, at each frame."""
_FEW_SAMPLES = 4
"""In a column. Up to here a loop over them is quicker than `reduceat`."""


def break_at_gaps(wave: Floats, flux: Floats) -> tuple[Floats, Floats]:
    """Put a NaN wherever the wavelengths jump, so that no line is drawn between two chips."""
    jumps = gaps(wave) + 1
    if not len(jumps):
        return wave, flux
    return np.insert(wave, jumps, (wave[jumps - 1] + wave[jumps]) / 2), np.insert(flux, jumps, np.nan, axis=0)


def bulk_range(curves: Sequence[Floats]) -> Floats:
    """The range of the values, short of the few spikes that would flatten all the rest."""
    samples = max(2000, 50_000 // max(len(curves), 1))
    values = np.concatenate([np.empty(0), *(y[:: 1 + len(y) // samples] for y in curves)])
    values = values[np.abs(values, dtype=float) < FARTHEST[False]]
    if not values.size:
        return values
    low, high = np.percentile(values, [0.5, 99.5])
    inside = values[(values >= 2 * low - high) & (values <= high + (high - low) / 4)]
    return np.array([inside.min(), inside.max()] if inside.size else [low, high])


def range_on_view(y: Floats) -> Floats:
    """Short of spikes, as `bulk_range`, but down to the core of the deepest line however narrow it is."""
    bulk = bulk_range([y[:: 1 + len(y) // _ENOUGH]])
    if not bulk.size:
        return bulk
    low, high = bulk
    return np.array([max(np.fmin.reduce(y), min(low, 0)), min(np.fmax.reduce(y), high + (high - low) / 20)])


@np.errstate(over="ignore", invalid="ignore")
def column_spans(x: Floats, low: Floats, high: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """The least and greatest value that a curve takes between each two edges; NaN where it is absent.

    `x` rises. `low` and `high` run along their first axis, and are the same array unless already reduced.
    """
    # Interpolating the sample numbers gives the sample before each edge, and the way to the next.
    start, stop = max(x.searchsorted(edges[0]) - 1, 0), x.searchsorted(edges[-1]) + 1
    x, low, high = x[start:stop], low[start:stop], high[start:stop]
    place = np.interp(edges, x, np.arange(len(x), dtype=float))
    before, first = place.astype(np.intp), np.ceil(place).astype(np.intp)
    weight = (place - before).astype(low.dtype)
    weight[(edges < x[0]) | (edges > x[-1])] = np.nan
    weight = weight.reshape((-1,) + (1,) * (low.ndim - 1))
    ends = first + (edges > x[-1])
    filled = (ends[1:] > ends[:-1]).nonzero()[0]
    begins, lasts = ends[filled], ends[filled + 1] - 1
    longest = int((lasts - begins).max(initial=-1)) + 1

    def span(values: Floats, extreme: np.ufunc) -> Floats:
        at_edges = values[before]
        at_edges += weight * (values[first] - at_edges)
        result = extreme(at_edges[:-1], at_edges[1:])
        inside = result[filled]
        if values.ndim == 1 and longest > _FEW_SAMPLES:
            extreme(inside, extreme.reduceat(values[: lasts[-1] + 1], begins), out=inside)
        else:
            for step in range(longest):
                extreme(inside, values[np.minimum(begins + step, lasts)], out=inside)
        result[filled] = inside
        return result

    return span(low, np.fmin), span(high, np.fmax)


def visible_curve(x: Floats, y: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """The part of a curve between the edges, with at most a few points for each interval."""
    start, stop = np.searchsorted(x, edges[[0, -1]])
    part = slice(max(start - 1, 0), stop + 1)
    if stop - start <= 2 * len(edges):
        return x[part], y[part]
    low, high = column_spans(x[part], y[part], y[part], edges)
    pairs = np.column_stack([low, high])
    # Going down one column and up the next halves the ink spent on joining them.
    pairs[1::2] = pairs[1::2, ::-1]
    return np.repeat((edges[:-1] + edges[1:]) / 2, 2), pairs.ravel()


def halve(x: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """The envelope of curves at half the sampling."""
    second = np.minimum(np.arange(1, len(x) + 1, 2), len(x) - 1)
    return (x[::2] + x[second]) / 2, np.fmin(low[::2], low[second]), np.fmax(high[::2], high[second])
