"""Hundreds of spectra in one plot, at the speed of one image."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.table import DataTable
from specstudio.gui.plots.colour_scale import MISSING
from specstudio.gui.plots.decimate import (
    break_at_gaps,
    bulk_range,
    column_spans,
    halve,
    range_on_view,
    visible_curve,
)
from specstudio.gui.plots.image import draw_pixels
from specstudio.gui.plots.layers import Layer, curve_edges, draw_line
from specstudio.gui.plots.viewport import Viewport

_COARSEST = 512
_DRAWN_AS_LINES = 8
_PROBES = 200
"""Columns in which the flux on view is sampled."""


class _OneGrid:
    """The curves that share an x, as y[sample, curve], with their envelopes at ever coarser sampling."""

    def __init__(self, x: Floats, ys: Sequence[Floats], members: list[int]) -> None:
        self.members = members
        self.x, self.y = break_at_gaps(x, np.array(ys, dtype=np.float32).T.copy())
        y = self.y[:, 0] if len(ys) == 1 else self.y
        self._levels = [(self.x, y, y)]
        while len(self._levels[-1][0]) > _COARSEST:
            self._levels.append(halve(*self._levels[-1]))

    def spans(self, edges: Floats) -> tuple[Floats, Floats]:
        """[column, curve], from the finest level that has under two samples in a column."""
        covered = edges.searchsorted(self.x[-1]) - edges.searchsorted(self.x[0])
        per_column = (self.x.searchsorted(edges[-1]) - self.x.searchsorted(edges[0])) // (covered or 1)
        level = min(max(int(per_column).bit_length() - 1, 0), len(self._levels) - 1)
        low, high = column_spans(*self._levels[level], edges)
        return low.reshape(len(low), -1), high.reshape(len(high), -1)


class CurveBundle:
    """Curves of rising x, made ready for `Overplot`. Make a large one in a job."""

    def __init__(self, curves: Sequence[tuple[Floats, Floats]]) -> None:
        self.curves = curves
        members: dict[tuple[int, bytes], list[int]] = {}
        for index, (x, _) in enumerate(curves):
            if len(x) > 1:
                members.setdefault((len(x), x[:: 1 + len(x) // 64].tobytes()), []).append(index)
        self.grids = [
            _OneGrid(curves[some[0]][0], [curves[i][1] for i in some], some) for some in members.values()
        ]
        self.x_ends = [end for grid in self.grids for end in grid.x[[0, -1]]]
        self.y_ends = bulk_range([y for _, y in curves])


@dataclass(frozen=True, eq=False)
class Overplot(Layer):
    """Where many curves cross a pixel, it takes the colour of their mean value."""

    bundle: CurveBundle
    values: Floats | None = None
    """One for each curve, to colour it through `scale`."""

    def _shades(self, view: Viewport) -> tuple[Ints, Any]:
        if self.scale is None or self.values is None:
            plain = np.full(MISSING + 1, view.theme.colour(self.colour).rgba(), dtype=np.uint32)
            return np.zeros(len(self.bundle.curves), dtype=int), plain
        return self.scale.shades(self.values), self.scale.colours

    def paint(self, painter: QPainter, view: Viewport) -> None:
        shades, colours = self._shades(view)
        if len(shades) <= _DRAWN_AS_LINES or not self.bundle.grids:
            painter.setOpacity(self.opacity)
            for grid in self.bundle.grids:
                for member, y in zip(grid.members, grid.y.T, strict=True):
                    pen = QPen(QColor(int(colours[shades[member]])), 1.2)
                    draw_line(painter, view, *visible_curve(grid.x, y, curve_edges(view)), pen)
            return
        target, view = QRectF(0, 0, view.x.pixels, view.y.pixels), view.for_pixels()
        edges = view.x.edges()
        spans = [grid.spans(edges) for grid in self.bundle.grids]
        order = np.array([member for grid in self.bundle.grids for member in grid.members], dtype=int)
        low, high = (np.concatenate(ends, axis=1) for ends in zip(*spans, strict=True))
        unlabelled = shades[order] == MISSING
        for some in (unlabelled, ~unlabelled):
            if some.any():
                pixels = _blend(view, low[:, some], high[:, some], shades[order][some], colours)
                draw_pixels(painter, target, pixels)

    def extent(self) -> tuple[Any, Any]:
        return self.bundle.x_ends, self.bundle.y_ends

    def y_between(self, low: float, high: float) -> Any:
        edges = np.linspace(low, high, max(_PROBES // max(len(self.bundle.grids), 1), 8) + 1)
        spans = [ends.ravel() for grid in self.bundle.grids for ends in grid.spans(edges)]
        return range_on_view(np.concatenate([np.empty(0), *spans]))

    def numbers(self) -> DataTable:
        curves = enumerate(self.bundle.curves)
        tables = [DataTable({"curve": np.full(len(x), i), "x": x, "y": y}) for i, (x, y) in curves]
        return DataTable.concatenate(tables)


def _blend(view: Viewport, low: Floats, high: Floats, shades: Ints, colours: Any) -> Any:
    """Each span is marked at its two ends and a running sum fills it, so its length costs nothing."""
    width, height = len(low), int(view.y.pixels)
    column = np.arange(width)[:, None]
    # One sum carries both the number of curves and, above it, the total of their shades.
    count_bits = 16
    weights = np.broadcast_to(1 + (shades.astype(np.int32) << count_bits), low.shape).ravel()
    marks = np.zeros((height + 1) * width, dtype=np.int32)
    for values, past, mark in ((high, 0, np.add), (low, 1, np.subtract)):
        row = np.fmin(np.fmax(view.y.to_pixels(values) + past, 0), height).astype(np.intp)
        mark.at(marks, (row * width + column).ravel(), weights)
    sums = marks.reshape(height + 1, width)[:height]
    for above, below in pairwise(sums):
        below += above
    counts = sums & (1 << count_bits) - 1
    shade = np.divide(sums >> count_bits, np.maximum(counts, 1), dtype=np.float32).astype(np.intp)
    opacity = np.array([0, 150, 200, 230, 255], dtype=np.uint32) << 24
    return (colours & 0xFFFFFF).take(shade, mode="clip") | opacity.take(counts, mode="clip")
