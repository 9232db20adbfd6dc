"""The scatter layer."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPen, QPixmap
from shiboken6 import wrapInstance

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.table import DataTable
from specstudio.gui.plots.layers import GRAB_PIXELS, Layer
from specstudio.gui.plots.viewport import Viewport
from specstudio.gui.theme import Colour

Symbol = Literal["dot", "ring", "square", "cross"]
_CROWD = 3000
"""From this many points in view, those that others would cover are not drawn."""
_MANY = 50
"""From this many dots, a saved figure holds them as one path."""


@dataclass(frozen=True, eq=False)
class Points(Layer):
    x: Floats
    y: Floats
    values: Floats | None = None
    """Colours the points through `scale`."""
    errors: Floats | None = None
    ids: Ints | None = None
    """Spectrum ids: the points then show and set the shared selection."""
    symbol: Symbol = "dot"
    size: float = 6.0
    draggable: bool = False

    def nearest(self, pixel: QPointF, view: Viewport) -> tuple[float, int] | None:
        """The distance to, and index of, the point under the mouse."""
        distances = np.hypot(view.x.to_pixels(self.x) - pixel.x(), view.y.to_pixels(self.y) - pixel.y())
        if not np.any(distances < GRAB_PIXELS + self.size / 2):
            return None
        index = int(np.nanargmin(distances))
        return float(distances[index]), index

    def ringed(self, rows: Bools) -> "Points":
        """Rings around some of the points: tight ones, if they are many."""
        size = self.size + (6 if rows.sum() < 100 else 1)
        return Points(self.x[rows], self.y[rows], symbol="ring", size=size, colour=Colour.INK)

    def paint(self, painter: QPainter, view: Viewport) -> None:
        x, y = view.x.to_pixels(self.x), view.y.to_pixels(self.y)
        shown = self._worth_drawing(x, y, view)
        if self.errors is not None:
            self._paint_errors(painter, view, shown)
        if self.scale is None or self.values is None:
            colours: tuple[int, ...] = (view.theme.colour(self.colour).rgba(),)
            shades: Ints = np.zeros(len(shown), dtype=int)
        else:
            colours, shades = tuple(self.scale.colours.tolist()), self.scale.shades(self.values[shown])
        painter.setOpacity(self.opacity)
        as_vectors = view.for_export and painter.paintEngine().type() != QPaintEngine.Type.Raster
        if as_vectors and self.symbol == "dot" and len(shown) > _MANY:
            _draw_dots(painter, x[shown], y[shown], self.size, np.array(colours)[shades])
        elif as_vectors:
            for left, top, shade in zip(x[shown], y[shown], shades, strict=True):
                _draw_symbol(painter, QPointF(left, top), self.symbol, self.size, QColor(colours[shade]))
        elif len(shown):
            stamps = _stamps(self.symbol, self.size, colours, painter.device().devicePixelRatioF())
            _stamp(painter, stamps, x[shown], y[shown], shades)

    def _worth_drawing(self, x: Floats, y: Floats, view: Viewport) -> Ints:
        """The points in view, less those of a crowd that a later one would cover."""
        shown = np.flatnonzero((x >= 0) & (x <= view.x.pixels) & (y >= 0) & (y <= view.y.pixels))
        if len(shown) < _CROWD:
            return shown
        cell = max(1.0, self.size / 2)
        top = np.full((int(view.x.pixels / cell) + 1, int(view.y.pixels / cell) + 1), -1)
        top[(x[shown] / cell).astype(int), (y[shown] / cell).astype(int)] = shown
        return np.sort(top[top >= 0])

    def _paint_errors(self, painter: QPainter, view: Viewport, shown: Ints) -> None:
        assert self.errors is not None
        ends = np.asarray(self.y)[shown, None] + np.asarray(self.errors)[shown, None] * [-1, 1]
        x, y = np.repeat(view.x.to_pixels(self.x)[shown], 2), view.y.to_pixels(ends.ravel())
        known = np.repeat(np.isfinite(y).reshape(-1, 2).all(axis=1), 2)
        painter.setPen(QPen(view.theme.colour(self.colour, 0.5), 1))
        painter.drawPath(pg.arrayToQPath(x[known], y[known], connect="pairs"))

    def paint_sample(self, painter: QPainter, box: QRectF, view: Viewport) -> None:
        _draw_symbol(painter, box.center(), self.symbol, 7, view.theme.colour(self.colour))

    def extent(self) -> tuple[Any, Any]:
        return self.x, self.y

    def numbers(self) -> DataTable:
        columns = {"x": self.x, "y": self.y, "error": self.errors, "value": self.values}
        return DataTable({name: np.asarray(column) for name, column in columns.items() if column is not None})


def _draw_symbol(painter: QPainter, centre: QPointF, symbol: Symbol, size: float, colour: QColor) -> None:
    filled = symbol in ("dot", "square")
    painter.setPen(Qt.PenStyle.NoPen if filled else QPen(colour, 1.4))
    painter.setBrush(colour if filled else Qt.BrushStyle.NoBrush)
    box = QRectF(-size / 2, -size / 2, size, size).translated(centre)
    if symbol == "cross":
        painter.drawLine(box.topLeft(), box.bottomRight())
        painter.drawLine(box.topRight(), box.bottomLeft())
    elif symbol == "square":
        painter.drawRect(box)
    else:
        painter.drawEllipse(box)


def _draw_dots(painter: QPainter, x: Floats, y: Floats, size: float, colours: Ints) -> None:
    """As one round-capped path for each colour, which is far smaller in a file than as many circles."""
    for colour in np.unique(colours).tolist():
        left, top = (np.repeat(values[colours == colour].round(1), 2) for values in (x, y))
        left[1::2] += 0.1
        painter.setPen(QPen(QColor(colour), size, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawPath(pg.arrayToQPath(left, top, connect="pairs"))


@lru_cache(maxsize=64)
def _stamps(symbol: Symbol, size: float, colours: tuple[int, ...], pixel_ratio: float) -> QPixmap:
    """The symbol in each colour, side by side in square cells."""
    cell = int(np.ceil((size + 3) * pixel_ratio))
    stamps = QPixmap(cell * len(colours), cell)
    stamps.fill(Qt.GlobalColor.transparent)
    with QPainter(stamps) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(pixel_ratio, pixel_ratio)
        for index, colour in enumerate(colours):
            centre = QPointF(index + 0.5, 0.5) * (cell / pixel_ratio)
            _draw_symbol(painter, centre, symbol, size, QColor(colour))
    return stamps


def _stamp(painter: QPainter, stamps: QPixmap, x: Floats, y: Floats, shades: Ints) -> None:
    cell, shrink = stamps.height(), 1 / painter.device().devicePixelRatioF()
    # A row is laid out as a QPainter.PixmapFragment: centre, source rectangle, scales, rotation, opacity.
    table = np.empty((len(x), 10))
    table[:, 0], table[:, 1], table[:, 2] = x, y, shades * cell
    table[:, 3:] = 0, cell, cell, shrink, shrink, 0, 1
    first: Any = wrapInstance(table.ctypes.data, QPainter.PixmapFragment)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.drawPixmapFragments(first, len(table), stamps)
