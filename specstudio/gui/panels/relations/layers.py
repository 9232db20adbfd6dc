"""Plot layers that only this panel needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from specstudio.engine.arrays import Floats
from specstudio.engine.table import DataTable
from specstudio.gui.plots.image import Image
from specstudio.gui.plots.layers import Layer
from specstudio.gui.plots.viewport import Viewport
from specstudio.gui.theme import PAPER, Colour

_CAP = 7


@dataclass(frozen=True, eq=False)
class Funnel(Layer):
    stages: dict[str, int]

    def paint(self, painter: QPainter, view: Viewport) -> None:
        height = view.y.pixels / len(self.stages)
        first_empty = next((name for name, count in self.stages.items() if not count), None)
        for place, (name, count) in enumerate(self.stages.items()):
            line = QRectF(0, place * height + 1, view.x.pixels, height - 2)
            if count:
                bar = QRectF(0, line.top(), float(view.x.to_pixels(count)), line.height())
                painter.fillRect(bar, view.theme.colour(self.colour, 0.3))
            painter.setPen(view.theme.colour(Colour.RED if name == first_empty else Colour.INK))
            for text, side in (
                (name, Qt.AlignmentFlag.AlignLeft),
                (f"{count:,}", Qt.AlignmentFlag.AlignRight),
            ):
                painter.drawText(line.adjusted(5, 0, -5, 0), side | Qt.AlignmentFlag.AlignVCenter, text)

    def extent(self) -> tuple[Any, Any]:
        return [1, max(*self.stages.values(), 10)], [0, 1]

    def numbers(self) -> DataTable:
        return DataTable.from_rows([{"stage": name, "x": count} for name, count in self.stages.items()])


@dataclass(frozen=True, eq=False)
class RegionImage(Layer):
    """With a frame round each window. It has no colour bar, so that it lines up with the spectra below."""

    image: Image
    windows: Floats

    def paint(self, painter: QPainter, view: Viewport) -> None:
        self.image.paint(painter, view)
        colour = PAPER.colour(Colour.SKY)
        painter.setPen(QPen(colour, 1.5))
        for left, right in view.x.to_pixels(self.windows):
            painter.drawRect(QRectF(left, 0, right - left, view.y.pixels))
            for top in (0, view.y.pixels - _CAP):
                painter.fillRect(QRectF(left, top, right - left, _CAP), colour)

    def numbers(self) -> DataTable:
        return self.image.numbers()


@dataclass(frozen=True, eq=False)
class CategoryNames(Layer):
    """Written upwards beside the categories at 0, 1, 2..., once the zoom leaves room for them."""

    names: Sequence[str]

    def paint(self, painter: QPainter, view: Viewport) -> None:
        lefts = view.x.to_pixels(np.arange(len(self.names) + 1) - 0.32)
        if lefts[1] - lefts[0] < painter.fontMetrics().height():
            return
        painter.setPen(view.theme.colour(Colour.INK))
        painter.rotate(-90)
        for place in np.flatnonzero((lefts[:-1] > 0) & (lefts[:-1] < view.x.pixels)).tolist():
            painter.drawText(QPointF(4 - view.y.pixels, lefts[place]), self.names[place] or "unknown")
