"""An axis whose ticks read as an astronomer would write them."""

import math
import re
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from specstudio.gui.plots.painted import errors_reported

_LABEL_PITCH = {"left": 2.3, "right": 2.3, "bottom": 4.2}
"""The least distance between labels, in heights of the type."""
_GAP = 8
"""Pixels between two long labels."""
_SMALLEST_TITLE = 0.75
"""Of the usual type, and still legible."""
DESCENT = 3
"""Pixels under an x axis, since pyqtgraph leaves no room for the descenders of its labels."""
OVERHANG = 10
"""How far a label may reach past the end of its axis, in pixels."""


class PlainAxis(pg.AxisItem):
    least_step = 0.0
    _font: QFont | None = None
    """None while pyqtgraph's own constructor runs."""

    def __init__(self, side: str, font: QFont) -> None:
        super().__init__(side)
        self._pitch = _LABEL_PITCH[side] * font.pixelSize()
        self._font, self._metrics = font, QFontMetricsF(font)
        self.enableAutoSIPrefix(False)
        self.setTickFont(font)
        self.label.setFont(font)
        self.setStyle(maxTextLevel=0, tickAlpha=1.0, hideOverlappingLabels=OVERHANG)

    def setLabel(self, *text: str | None, **style: str) -> None:
        super().setLabel(*text, **style)
        self.resizeEvent()

    def resizeEvent(self, event: object = None) -> None:
        """A title longer than its axis is set in smaller type, so that its unit is not cut off."""
        if self._font is not None and self.label is not None:
            room = (self.width() if self.orientation == "bottom" else self.height()) + OVERHANG
            share = room / max(self._metrics.horizontalAdvance(self.label.toPlainText()), room)
            font = QFont(self._font)
            font.setPixelSize(int(font.pixelSize() * max(share, _SMALLEST_TITLE)))
            if font != self.label.font():
                self.label.setFont(font)
        super().resizeEvent(event)

    def boundingRect(self) -> QRectF:
        return super().boundingRect().adjusted(0, 0, 0, DESCENT * (self.orientation == "bottom"))

    def paint(self, painter: QPainter, *others: object) -> None:
        with errors_reported():
            self.clip_to_itself(painter)
            super().paint(painter, *others)

    def clip_to_itself(self, painter: QPainter) -> None:
        """Qt's SVG writer would keep the clip of the item drawn before, which hides this one."""
        painter.setClipRect(self.boundingRect(), Qt.ClipOperation.IntersectClip)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """(step, offset) of the labelled ticks, and of those between."""
        least = abs(high - low) * min(self._pitch / max(size, 1), 0.2)
        if not least > 0:
            return []
        if self.orientation == "bottom" and not self.logMode:
            step = 10.0 ** math.floor(math.log10(2 * least))
            ends = _even_labels([round(end / step) * step for end in (low, high)], step)
            least = max(least, abs(high - low) * min((self._widest(ends) + _GAP) / max(size, 1), 0.5))
        least = max(least, self.least_step)
        decade = 10.0 ** math.floor(math.log10(least))
        step, parts = next(pair for pair in ((1, 2), (2, 2), (5, 5), (10, 2)) if pair[0] * decade >= least)
        return [(step * decade, 0), (step * decade / parts, 0)]

    def logTickValues(
        self, low: float, high: float, size: float, _: object
    ) -> list[tuple[float, list[float]]]:
        """The richest of a few patterns that has room for its labels."""
        decades = np.arange(np.floor(low), np.ceil(high) + 1)
        least = (high - low) * min(0.7 * self._pitch / max(size, 1), 0.5)
        for steps in (np.arange(1, 10, 0.1), range(1, 10), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,)):
            ticks = (decades[:, None] + np.log10(steps)).ravel()
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if np.all(np.diff(ticks) >= least):
                break
        if len(ticks) < 2 and 0 < high - low < 1:
            # One label gives no scale.
            step = self.tickSpacing(10**low, 10**high, size / 2)[0][0]
            ticks = np.log10(step * np.arange(np.ceil(10**low / step), 10**high / step))
        return [(1.0, ticks[:: max(math.ceil(least), 1)].tolist())]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if not self.logMode:
            return _even_labels(values, spacing)
        digits = 2 - math.floor(math.log10(np.diff(values).min(initial=1)))
        return [_short(10**value, max(digits, 6)) for value in values]

    def label_width(self) -> float:
        """Of the widest label in the present range."""
        if self._tickLevels is not None:
            return self._widest([name for level in self._tickLevels for _, name in level])
        levels = self.tickValues(*self.range, max(self.height(), 1))
        return self._widest(self.tickStrings(levels[0][1], 1, levels[0][0])) if levels else 0.0

    def _widest(self, labels: list[str]) -> float:
        return self._metrics.horizontalAdvance(max(labels, key=len, default=""))

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        """Where labels would still touch, only every second or third is written."""
        if (specs := super().generateDrawSpecs(painter)) is None:
            return None
        line, ticks, labels = specs
        boxes = [self._inked(box, text) for box, _, text in labels]
        stride = 1
        while any(
            a.intersects(b)
            for lag in (1, 2)
            for a, b in zip(boxes[::stride], boxes[lag * stride :: stride], strict=False)
        ):
            stride += 1
        return line, ticks, labels[::stride]

    def _inked(self, box: QRectF, text: str) -> QRectF:
        """A name on the second line starts with a line break."""
        return box.adjusted(-1, box.height() / 2 + 1 if text.startswith("\n") else 0, 1, 0)


def true_minus(numbers: str) -> str:
    """Only where it is a sign, and not a hyphen in a name."""
    return re.sub(r"(?<![^\s(,=:])-(?=[\d.])|(?<=\de)-", "−", numbers)


def _even_labels(values: list[float], spacing: float) -> list[str]:
    """With the digits that the spacing needs, and a power of ten where that is shorter."""
    places = max(0, math.ceil(-math.log10(spacing) - 1e-9))
    largest = max(map(abs, values), default=0)
    labels = [true_minus(f"{value:z.{places}f}") for value in values]
    if largest >= 1e6 or (places > 3 and largest < 0.01):
        digits = 2 + int(math.log10(largest / spacing + 1))
        short = [_short(round(value / spacing) * spacing, digits) for value in values]
        return min(labels, short, key=lambda texts: sum(map(len, texts)))
    return labels


def _short(value: float, digits: int) -> str:
    if value and not 0.99e-2 < abs(value) < 1e5:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return true_minus(f"{float(mantissa):.{digits}g}e{int(exponent)}")
    return true_minus(f"{value:z.{max(digits, 6)}g}")
