"""What the mouse does in a plot, beyond panning and zooming."""

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont

from specstudio.gui.plots.figure import Figure
from specstudio.gui.plots.layers import Marker
from specstudio.gui.plots.points import Points
from specstudio.gui.plots.viewport import narrowest
from specstudio.gui.theme import Theme

_WIDEST_VIEW, _DEEPEST_ZOOM = {False: 100, True: 5}, 1e9
"""Times the view of everything: on a linear and on a logarithmic axis, and the other way."""


class PlotMouse(pg.ViewBox):
    """The area of a figure that holds the data. It turns gestures into signals, in data values."""

    clicked = Signal(float, float)
    """x and y of a click that hit no point."""
    point_clicked = Signal(str, int)
    """The layer's key and the point's index."""
    point_dragged = Signal(str, int, float, float, bool)
    """Key, index, the distance in x and y from where the drag began, and whether it has ended."""
    marker_dragged = Signal(str, float, bool)
    """Key, the new position, and whether the drag has ended."""
    box_drawn = Signal(QRectF)
    reset_wanted = Signal()

    def __init__(self, font: QFont, drawing_boxes: Callable[[], bool], *, zoom_x_only: bool) -> None:
        super().__init__(enableMenu=False)
        self.figure = Figure(self, Theme.current(), font)
        self.adding = False
        """Whether Ctrl was held at the last click."""
        self._drawing_boxes, self._zoom_x_only, self._boxing = drawing_boxes, zoom_x_only, False
        self._held: tuple[str, int] | None = None

    def data_at(self, pixel: QPointF) -> QPointF:
        view = self.figure.view()
        return QPointF(float(view.x.to_data(pixel.x())), float(view.y.to_data(pixel.y())))

    def point_under(self, pixel: QPointF, *, draggable: bool = False) -> tuple[str, int] | None:
        """The layer and index of the nearest point; of two as near, the one on top."""
        view, layers = self.figure.view(), self.figure.content.layers
        points = {
            key: it for key, it in layers.items() if isinstance(it, Points) and it.draggable >= draggable
        }
        hits = [(key, *hit) for key in reversed(points) if (hit := points[key].nearest(pixel, view))]
        return min(hits, key=lambda hit: hit[1])[::2] if hits else None

    def handle_under(self, pixel: QPointF) -> tuple[str, int] | None:
        view = self.figure.view()
        for key, layer in self.figure.content.layers.items():
            if isinstance(layer, Marker) and layer.draggable and layer.is_under(pixel, view):
                return key, 0
        return self.point_under(pixel, draggable=True)

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        # pyqtgraph would find the point under the mouse in the view as it was last painted.
        self.updateMatrix()
        super().wheelEvent(event, 0 if axis is None and self._zoom_x_only else axis)

    def scaleBy(self, s: Any = None, center: Any = None, x: Any = None, y: Any = None) -> None:
        """Every zoom comes here. It stops before the data are lost to sight or to rounding."""
        factors, content = list((x, y) if s is None else s), self.figure.content
        for place, axis in enumerate((content.x, content.y)):
            if factors[place] is not None:
                low, high = self.viewRange()[place]
                least = narrowest(max(abs(low), abs(high)), axis.log) / (high - low)
                most = _WIDEST_VIEW[axis.log] * self.figure.home_spans[place] / (high - low)
                deepest = self.figure.home_spans[place] / _DEEPEST_ZOOM / (high - low)
                factors[place] = min(max(factors[place], min(max(least, deepest), 1)), max(most, 1))
        # At a limit, an axis would otherwise creep by rounding.
        x, y = (None if factor == 1 else factor for factor in factors)
        super().scaleBy(center=center, x=x, y=y)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        event.accept()
        if event.double():
            self.reset_wanted.emit()
        else:
            self.click_at(event.pos(), event.modifiers())

    def click_at(self, pixel: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        self.adding = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if hit := self.point_under(pixel):
            self.point_clicked.emit(*hit)
        else:
            point = self.data_at(pixel)
            self.clicked.emit(point.x(), point.y())

    def box_between(self, corner: QPointF, opposite: QPointF) -> None:
        self.box_drawn.emit(QRectF(self.data_at(corner), self.data_at(opposite)).normalized())

    def zoom_at(self, pixel: QPointF, factor: float) -> None:
        self.scaleBy(x=factor, y=1 if self._zoom_x_only else factor, center=self.mapToView(pixel))
        self.sigRangeChangedManually.emit(self.state["mouseEnabled"])

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            inside = axis is None and event.button() == Qt.MouseButton.LeftButton
            shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._boxing = inside and (shift or self._drawing_boxes())
            self._held = self.handle_under(event.buttonDownPos()) if inside and not self._boxing else None
        if self._boxing:
            self._drag_box(event)
        elif self._held is not None:
            self._drag_handle(event, *self._held)
        else:
            super().mouseDragEvent(event, 0 if axis is None and self._zoom_x_only else axis)
        event.accept()

    def _drag_box(self, event: Any) -> None:
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            self.box_between(event.buttonDownPos(), event.pos())

    def _drag_handle(self, event: Any, key: str, index: int) -> None:
        layer, point = self.figure.content.layers.get(key), self.data_at(event.pos())
        if isinstance(layer, Marker):
            self.marker_dragged.emit(key, point.y() if layer.x is None else point.x(), event.isFinish())
        else:
            shift = point - self.data_at(event.buttonDownPos())
            self.point_dragged.emit(key, index, shift.x(), shift.y(), event.isFinish())
