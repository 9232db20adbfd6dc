"""A crosshair that does by keys what the mouse does in a plot."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from specstudio.gui.plots.layers import GRAB_PIXELS, Curve, Layer, Marker
from specstudio.gui.plots.mouse import PlotMouse
from specstudio.gui.theme import Colour

Key = Qt.Key
_ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_ZOOMS = {Key.Key_Plus: 0.5, Key.Key_Equal: 0.5, Key.Key_Minus: 2.0}
_OUTSIDE = QPointF(-1, -1)
_CLICKS = (Key.Key_Return, Key.Key_Enter, Key.Key_Space)
_KEYS = {*_ARROWS, *_ZOOMS, *_CLICKS, Key.Key_Home}


class PlotKeys(QObject):
    """Lives while its plot has the focus."""

    _pressed = Signal(object, object)

    def __init__(self, plot: QWidget, mouse: PlotMouse, moved: Callable[[QPointF], object]) -> None:
        super().__init__(plot)
        self._plot, self._mouse, self._moved = plot, mouse, moved
        self._pixel: QPointF = mouse.rect().center()
        self._corner: QPointF | None = None
        self._pressed.connect(self._press)
        mouse.sigRangeChanged.connect(self._draw)
        plot.installEventFilter(self)
        self._draw()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._plot.removeEventFilter(self)
            self._mouse.sigRangeChanged.disconnect(self._draw)
            self._point(_OUTSIDE, [])
            self.deleteLater()
        if not (isinstance(event, QKeyEvent) and event.key() in _KEYS):
            return False
        # Accepting it keeps the key from a shortcut of the panel.
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._pressed.emit(Key(event.key()), event.modifiers())
        return True

    def _press(self, key: Qt.Key, modifiers: Qt.KeyboardModifier) -> None:
        pixel, corner, self._corner = self._pixel, self._corner, None
        if key in _ARROWS:
            if modifiers & Qt.KeyboardModifier.ShiftModifier:
                self._corner = pixel if corner is None else corner
            step = 1 if modifiers & Qt.KeyboardModifier.ControlModifier else GRAB_PIXELS
            moved = pixel + QPointF(*_ARROWS[key]) * step
            self._pixel = moved if self._mouse.rect().contains(moved) else pixel
        elif key in _ZOOMS:
            self._mouse.zoom_at(pixel, _ZOOMS[key])
        elif key == Key.Key_Home:
            self._mouse.reset_wanted.emit()
        elif corner is None:
            self._mouse.click_at(pixel, modifiers)
        else:
            self._mouse.box_between(corner, pixel)
        self._draw()

    def _draw(self) -> None:
        if not self._plot.hasFocus():
            return
        point = self._mouse.data_at(self._pixel)
        x, y = point.x(), point.y()
        layers: list[Layer] = [Marker(x=x, colour=Colour.PURPLE), Marker(y=y, colour=Colour.PURPLE)]
        if self._corner is not None:
            far = self._mouse.data_at(self._corner)
            layers.append(
                Curve(np.array([x, far.x(), far.x()]), np.array([far.y(), far.y(), y]), colour=Colour.PURPLE)
            )
        self._point(self._pixel, layers)

    def _point(self, pixel: QPointF, layers: list[Layer]) -> None:
        self._mouse.figure.pointer = layers
        self._mouse.figure.redraw()
        self._moved(pixel)
