"""The scatter layer."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPen, QPixmap
from shiboken6 import wrapInstance

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.table import DataTable
from specstudio.gui.plots.layers import GRAB_PIXELS, Layer
from specstudio.gui.plots.viewport import Viewport
from specstudio.gui.theme import Colour

Symbol = Literal["dot", "ring", "square", "cross", "arrow"]
_CROWD = 3000
"""From this many points in view, those that others would cover are not drawn."""
_BARS_OF_INK = 40
"""However many error bars there are, they share about the ink of this many solid ones."""
_MANY = 50
"""From this many dots, a saved figure holds them as one path."""
_MOST_BARS = 1000
"""More error bars than this hide the points, and are slow. They appear as the view is zoomed."""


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
    x_errors: Floats | None = None
    names: Column | None = None
    """Of the points: shown under the mouse, and saved with the numbers."""
    pinned: bool = False
    """Points beyond the view stand at its edge, or under the legend, as arrows."""

    def _pixels(self, view: Viewport) -> tuple[Floats, Floats]:
        x, y, inset = view.x.to_pixels(self.x), view.y.to_pixels(self.y), self.size / 2 + 1
        if self.pinned:
            y = np.where(y < inset, view.legend_height + inset, y.clip(max=view.y.pixels - inset))
            return x.clip(inset, view.x.pixels - inset), y
        return x, y

    def describe(self, index: int) -> str:
        return "" if self.names is None else f"{self.names[index]}: {self.x[index]:.6g}, {self.y[index]:.5g}"

    def nearest(self, pixel: QPointF, view: Viewport) -> tuple[float, int] | None:
        """The distance to, and index of, the point under the mouse."""
        x, y = self._pixels(view)
        distances = np.hypot(x - pixel.x(), y - pixel.y())
        if not np.any(distances < GRAB_PIXELS + self.size / 2):
            return None
        index = int(np.nanargmin(distances))
        return float(distances[index]), index

    def inside(self, box: QRectF) -> Bools:
        return (
            (box.left() <= self.x)
            & (self.x <= box.right())
            & (box.top() <= self.y)
            & (self.y <= box.bottom())
        )

    def ringed(self, rows: Bools) -> "Points":
        """Rings around some of the points: tight ones, if they are many."""
        size = self.size + (6 if rows.sum() < 100 else 1)
        return Points(
            self.x[rows], self.y[rows], symbol="ring", size=size, colour=Colour.INK, pinned=self.pinned
        )

    def paint(self, painter: QPainter, view: Viewport) -> None:
        x, y = self._pixels(view)
        shown = self._worth_drawing(x, y, view)
        if self.pinned and self.symbol != "ring":
            shown = self._paint_arrows(painter, view, x, y, shown)
        if len(shown) <= _MOST_BARS:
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

    def _paint_arrows(self, painter: QPainter, view: Viewport, x: Floats, y: Floats, shown: Ints) -> Ints:
        """For the points that are pinned to the edge. Returns the others."""
        right, down = (view.x.to_pixels(self.x) - x)[shown], (view.y.to_pixels(self.y) - y)[shown]
        beyond, colour = (right != 0) | (down != 0), view.theme.colour(self.colour)
        angles = np.degrees(np.arctan2(np.sign(down), np.sign(right)))
        places = np.column_stack([x[shown], y[shown], angles])[beyond]
        apart = np.unique(places // self.size, axis=0, return_index=True)[1]
        for left, top, angle in places[apart].tolist():
            painter.save()
            painter.translate(left, top)
            painter.rotate(angle)
            _draw_symbol(painter, QPointF(), "arrow", self.size + 1, colour)
            painter.restore()
        return shown[~beyond]

    def _paint_errors(self, painter: QPainter, view: Viewport, shown: Ints) -> None:
        # The more bars the fainter, so that together they do not hide the points.
        opacity = float(np.clip(_BARS_OF_INK / max(len(shown), 1), 0.1, 0.5))
        painter.setPen(QPen(view.theme.colour(self.colour, opacity), 1))
        for errors, across, up in ((self.errors, 0, 1), (self.x_errors, 1, 0)):
            if errors is not None:
                reach = np.asarray(errors)[shown, None] * [-1, 1]
                x = view.x.to_pixels(np.asarray(self.x)[shown, None] + across * reach)
                y = view.y.to_pixels(np.asarray(self.y)[shown, None] + up * reach)
                known = np.isfinite(x + y).all(axis=1)
                painter.drawLines([QLineF(*ends) for ends in np.c_[x, y][known][:, [0, 2, 1, 3]].tolist()])

    def paint_sample(self, painter: QPainter, box: QRectF, view: Viewport) -> None:
        symbol = "arrow" if self.pinned else self.symbol
        _draw_symbol(painter, box.center(), symbol, 7, view.theme.colour(self.colour))

    def extent(self) -> tuple[Any, Any]:
        return self.x, self.y

    def numbers(self) -> DataTable:
        columns = {"name": self.names, "x": self.x, "y": self.y, "error": self.errors}
        columns |= {"x_error": self.x_errors, "value": self.values}
        return DataTable({name: np.asarray(column) for name, column in columns.items() if column is not None})


def _draw_symbol(painter: QPainter, centre: QPointF, symbol: Symbol, size: float, colour: QColor) -> None:
    filled = symbol in ("dot", "square", "arrow")
    painter.setPen(Qt.PenStyle.NoPen if filled else QPen(colour, 1.4))
    painter.setBrush(colour if filled else Qt.BrushStyle.NoBrush)
    box = QRectF(-size / 2, -size / 2, size, size).translated(centre)
    if symbol == "cross":
        painter.drawLine(box.topLeft(), box.bottomRight())
        painter.drawLine(box.topRight(), box.bottomLeft())
    elif symbol == "square":
        painter.drawRect(box)
    elif symbol == "arrow":
        painter.drawPolygon([box.topLeft(), QPointF(box.right(), centre.y()), box.bottomLeft()])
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
