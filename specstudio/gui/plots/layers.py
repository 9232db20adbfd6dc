"""What a plot can hold. A layer is a plain value, so the same one is drawn on screen and in an export."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from specstudio.engine.arrays import Floats
from specstudio.engine.table import DataTable
from specstudio.gui.plots.colour_scale import ColourScale
from specstudio.gui.plots.decimate import break_at_gaps, bulk_range, range_on_view, visible_curve
from specstudio.gui.plots.viewport import Viewport
from specstudio.gui.theme import Colour

GRAB_PIXELS = 7
_DENSE_POINTS = 600
_DENSE_INK = 8000
"""Pixels of up and down."""
_EXPORT_SAMPLES_PER_PIXEL = 3
_EXPORT_PIECE = 48


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    name: str = ""
    """Shown in the legend, if given."""
    colour: Colour = Colour.BLUE
    opacity: float = 1.0
    scale: ColourScale | None = None
    """For layers that colour by value; shown as a colour bar."""
    in_view: bool = True
    """Whether the plot makes room for the layer when it fits the view to its data."""
    on_paper: bool = True
    """Not so for a handle, which is only there to be dragged."""

    def paint(self, painter: QPainter, view: Viewport) -> None:
        raise NotImplementedError

    def paint_sample(self, painter: QPainter, box: QRectF, view: Viewport) -> None:
        """The layer's mark in the legend."""
        painter.fillRect(box.adjusted(2, 2, -2, -2), view.theme.colour(self.colour, max(self.opacity, 0.35)))

    def needs_key(self, view: Viewport) -> bool:
        """Whether its entry in the legend explains anything in this view."""
        return True

    def extent(self) -> tuple[Any, Any]:
        """x values and y values that the view should take in."""
        return (), ()

    def y_between(self, low: float, high: float) -> Any:
        """The y values that a view of only this range of x should take in."""
        x, y = map(np.asarray, self.extent())
        return y[(x >= low) & (x <= high)] if x.shape == y.shape else y

    def numbers(self) -> DataTable:
        """Columns `x`, `y` and any others, for saving the plot as a table."""
        return DataTable()


def draw_line(painter: QPainter, view: Viewport, x: Floats, y: Floats, pen: QPen) -> None:
    """A polyline that stops at NaN."""
    x, y = view.x.to_pixels(x), view.y.to_pixels(y)
    # Qt strokes a long or jagged path some thirty times slower once it is wide or smoothed.
    ink = float(np.nansum(np.abs(np.diff(y.clip(0, view.y.pixels)))))
    dense = len(x) > _DENSE_POINTS or ink > _DENSE_INK
    if dense:
        pen.setWidthF(0.6 if view.for_export else 1.0)
        pen.setCosmetic(not view.for_export)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, view.for_export or not dense)
    painter.setPen(pen)
    joined = np.isfinite(np.diff(x + y))
    piece = _EXPORT_PIECE if dense and view.for_export else max(len(x), 1)
    for start in range(0, len(x), piece):
        part = slice(start, start + piece + 1)
        # A path with no line in it makes an invalid PDF.
        if joined[start : start + piece].any():
            painter.drawPath(pg.arrayToQPath(x[part], y[part], connect="finite"))


def curve_edges(view: Viewport) -> Floats:
    samples = view.x.pixels * (_EXPORT_SAMPLES_PER_PIXEL if view.for_export else view.pixel_ratio)
    return np.sort(view.x.to_data(np.linspace(0, view.x.pixels, int(samples) + 2)))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Stroked(Layer):
    width: float = 1.5
    dashed: bool = False

    def pen(self, view: Viewport) -> QPen:
        style = Qt.PenStyle.DashLine if self.dashed else Qt.PenStyle.SolidLine
        return QPen(view.theme.colour(self.colour, self.opacity), self.width, style)

    def paint_sample(self, painter: QPainter, box: QRectF, view: Viewport) -> None:
        painter.setPen(self.pen(view))
        painter.drawLine(QLineF(box.left(), box.center().y(), box.right(), box.center().y()))


@dataclass(frozen=True, eq=False)
class Curve(_Stroked):
    """A line of any length. NaN leaves a gap, and so does a jump in a long, rising x."""

    x: Floats
    y: Floats
    ignore_spikes: bool = False
    """Fit the view to the bulk of y, as for a raw spectrum."""

    @cached_property
    def _rising(self) -> tuple[Floats, Floats] | None:
        x, y = np.asarray(self.x, dtype=float), np.asarray(self.y, dtype=float)
        return break_at_gaps(x, y) if len(x) > _DENSE_POINTS and np.all(x[1:] >= x[:-1]) else None

    def paint(self, painter: QPainter, view: Viewport) -> None:
        x, y = visible_curve(*self._rising, curve_edges(view)) if self._rising else (self.x, self.y)
        draw_line(painter, view, x, y, self.pen(view))

    def extent(self) -> tuple[Any, Any]:
        x = self._rising[0][[0, -1]] if self._rising else self.x
        return x, bulk_range([self.y]) if self.ignore_spikes else self.y

    def y_between(self, low: float, high: float) -> Any:
        if self._rising:
            start, stop = self._rising[0].searchsorted([low, high])
            y = self._rising[1][max(start - 1, 0) : stop + 1]
        else:
            # With the ends of each segment that crosses the view.
            x, y = np.asarray(self.x), np.asarray(self.y)
            crossing = (x[:-1] <= high) & (x[1:] >= low)
            y = y[np.r_[crossing, False] | np.r_[False, crossing] | ((x >= low) & (x <= high))]
        if self.ignore_spikes:
            return range_on_view(y)
        return [extreme.reduce(y, initial=np.nan, dtype=float) for extreme in (np.fmin, np.fmax)]

    def numbers(self) -> DataTable:
        return DataTable({"x": np.asarray(self.x), "y": np.asarray(self.y)})


@dataclass(frozen=True, eq=False)
class Envelope(Layer):
    """The area between two short curves, such as an uncertainty band."""

    x: Floats
    low: Floats
    high: Floats
    opacity: float = field(default=0.2, kw_only=True)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        known = np.isfinite(self.low) & np.isfinite(self.high)
        x, y = np.r_[self.x[known], self.x[known][::-1]], np.r_[self.low[known], self.high[known][::-1]]
        outline = pg.arrayToQPath(view.x.to_pixels(x), view.y.to_pixels(y), connect="all")
        painter.fillPath(outline, view.theme.colour(self.colour, self.opacity))

    def extent(self) -> tuple[Any, Any]:
        return np.r_[self.x, self.x], np.r_[self.low, self.high]

    def numbers(self) -> DataTable:
        return DataTable({"x": self.x, "low": self.low, "high": self.high})


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    """A histogram: one more edge than there are heights."""

    edges: Floats
    heights: Any
    opacity: float = field(default=0.6, kw_only=True)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        floor = view.y.pixels if view.y.log else float(view.y.to_pixels(0))
        tops = np.nan_to_num(view.y.to_pixels(self.heights), nan=floor)
        outline = pg.arrayToQPath(
            np.repeat(view.x.to_pixels(self.edges), 2), np.r_[floor, np.repeat(tops, 2), floor]
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(view.theme.colour(self.colour), 1))
        painter.setBrush(view.theme.colour(self.colour, self.opacity))
        painter.drawPath(outline)

    def extent(self) -> tuple[Any, Any]:
        return self.edges, np.r_[0, self.heights]

    def y_between(self, low: float, high: float) -> Any:
        return np.r_[0, np.asarray(self.heights)[(self.edges[1:] > low) & (self.edges[:-1] < high)]]

    def numbers(self) -> DataTable:
        return DataTable({"x": self.edges[:-1], "x_end": self.edges[1:], "y": np.asarray(self.heights)})


@dataclass(frozen=True, eq=False)
class Bands(Layer):
    """Ranges of x, shaded from top to bottom: windows, masks, gaps."""

    ranges: Any
    """[range, (start, end)]"""
    opacity: float = field(default=0.22, kw_only=True)

    def _on_view(self, view: Viewport) -> Floats:
        ends = np.sort(view.x.to_pixels(np.reshape(self.ranges, (-1, 2))))
        return ends[(ends[:, 1] >= 0) & (ends[:, 0] <= view.x.pixels)]

    def needs_key(self, view: Viewport) -> bool:
        return len(self._on_view(view)) > 0

    def paint(self, painter: QPainter, view: Viewport) -> None:
        colour = view.theme.colour(self.colour, self.opacity)
        for start, end in self._on_view(view):
            painter.fillRect(QRectF(start, 0, max(end - start, 1.0), view.y.pixels), colour)

    def numbers(self) -> DataTable:
        start, end = np.reshape(self.ranges, (-1, 2)).T
        return DataTable({"x": start, "x_end": end})


@dataclass(frozen=True, eq=False, kw_only=True)
class Marker(_Stroked):
    """A vertical line at `x`, or a horizontal one at `y`. A draggable one serves as a cut."""

    x: float | None = None
    y: float | None = None
    text: str = ""
    draggable: bool = False
    colour: Colour = Colour.GREY
    width: float = 1.0

    def _line(self, view: Viewport) -> QLineF:
        if self.x is not None:
            return QLineF(0, 0, 0, view.y.pixels).translated(float(view.x.to_pixels(self.x)), 0)
        return QLineF(0, 0, view.x.pixels, 0).translated(0, float(view.y.to_pixels(self.y)))

    def is_under(self, pixel: QPointF, view: Viewport) -> bool:
        offset = pixel - self._line(view).p1()
        return abs(offset.x() if self.x is not None else offset.y()) < GRAB_PIXELS

    def paint(self, painter: QPainter, view: Viewport) -> None:
        line = self._line(view)
        if not np.isfinite([line.x1(), line.y1()]).all():
            return
        painter.setPen(self.pen(view))
        painter.drawLine(line)
        if self.draggable and not view.for_export:
            painter.setBrush(view.theme.background)
            painter.drawEllipse(line.center(), 4.5, 4.5)
        room = view.x.pixels - painter.fontMetrics().horizontalAdvance(self.text) - 4
        # Under the legend and beside a peak, as the foot of the plot is where the curve runs.
        across, down = (
            (12, 2.6 * painter.fontMetrics().height()) if self.x is not None else (4, line.y1() - 5)
        )
        if 0 <= line.x1() <= view.x.pixels:
            painter.drawText(QPointF(min(line.x1() + across, room), down), self.text)

    def extent(self) -> tuple[Any, Any]:
        return ([self.x], ()) if self.x is not None else ((), [self.y])


@dataclass(frozen=True, eq=False)
class Note(Layer):
    """Words in the middle of a plot that has nothing to show."""

    text: str

    def paint(self, painter: QPainter, view: Viewport) -> None:
        painter.setPen(view.theme.colour(Colour.GREY))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(QRectF(8, 0, view.x.pixels - 16, view.y.pixels), flags, self.text)
