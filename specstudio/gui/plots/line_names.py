"""The names of a spectrum's lines, as flags in a strip above the plot, where they hide no data."""

import sys
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.naming import Feature, NamedLines, Origin
from specstudio.engine.spectra.sightline import Sightline
from specstudio.gui.plots.layers import Layer
from specstudio.gui.plots.viewport import Scale, Viewport
from specstudio.gui.theme import Colour
from specstudio.io.line_names import naming_list

_COLOURS = {Origin.STAR: Colour.INK, Origin.EARTH: Colour.GREEN, Origin.CLOUDS: Colour.PURPLE}
_WEAKEST = 0.2
"""An equivalent width in pixels. A weaker line waits for a closer zoom."""
_APART = 6.0
"""Pixels. A stem nearer than this to a stronger line would seem to point at it."""
_GAP, _FOOT = 4.0, 5.0
"""Pixels between two flags, and under the lowest row, where ranges are drawn."""
_PIXELS_PER_LINE = 25
"""No more of the star's lines are tried than one for this many, so that a weak one fills no chance gap."""
_TALL = 300
"""A figure of this height has room for a third row."""


@dataclass(frozen=True, eq=False)
class LineNames(Layer):
    """Names the lines of the spectrum at `wave`. With its `flux` as plotted, only those that it shows."""

    sight: Sightline
    wave: Floats
    flux: Floats | None = None

    @cached_property
    def _rising(self) -> tuple[Floats, Floats | None]:
        if np.all(self.wave[1:] > self.wave[:-1]):
            return self.wave, self.flux
        wave, rows = np.unique(self.wave, return_index=True)
        return wave, None if self.flux is None else self.flux[rows]

    @cached_property
    def named(self) -> NamedLines | None:
        return NamedLines(naming_list(), self.sight, *self._rising) if len(self._rising[0]) > 2 else None

    def ready(self) -> "LineNames":
        """Does in a job what the first drawing would."""
        _ = self.named
        return self

    def flux_at(self, places: Floats) -> Floats:
        wave, flux = self._rising
        if flux is None:
            return np.full(len(places), np.nan)
        after = wave.searchsorted(places).clip(1, len(wave) - 1)
        return np.fmax(flux[after - 1], flux[after])

    def paint(self, painter: QPainter, view: Viewport) -> None:
        """The figure's `NameStrip` does."""


class Flag(NamedTuple):
    feature: Feature
    stem: float
    row: int
    """From the bottom."""
    left: float
    right: float


def place_flags(features: list[Feature], x: Scale, metrics: QFontMetricsF, rows: int) -> list[Flag]:
    """Greedily, the strongest first: on the lowest row and the side where no text or stem is crossed."""
    flags, choices, taken = list[Flag](), list[list[Flag]](), list[float]()
    ends = x.to_pixels([(it.blue, it.red) for it in features]).reshape(-1, 2).clip(0, x.pixels)
    for feature, stem in zip(features, ends.mean(axis=1).tolist(), strict=True):
        if feature.blue == feature.red:
            crowded = any(abs(stem - other) < _APART for other in taken)
            taken.append(stem)
            if crowded:
                continue
        width = metrics.horizontalAdvance(feature.text) + _GAP
        options = [
            Flag(feature, stem, row, left, left + width)
            for row, left in product(range(rows), (stem, stem - width))
            if 0 <= left <= x.pixels - width
        ]
        _fit_in(options, flags, choices)
    return flags


def _fit_in(options: list[Flag], flags: list[Flag], choices: list[list[Flag]]) -> None:
    """Add the first option that is free, or that moving one other flag frees. `choices` are the flags' own."""
    if not options:
        return
    stem, reach = options[0].stem, 2 * (options[0].right - options[0].left)
    near = [index for index, it in enumerate(flags) if it.left - reach < stem < it.right + reach]
    blocked = [(option, [index for index in near if _clash(option, flags[index])]) for option in options]
    for option, blockers in sorted(blocked, key=lambda pair: len(pair[1])):
        if len(blockers) > 1:
            return
        if blockers:
            others = [option, *flags[: blockers[0]], *flags[blockers[0] + 1 :]]
            moved = next(
                (it for it in choices[blockers[0]] if not any(_clash(it, other) for other in others)), None
            )
            if moved is None:
                continue
            flags[blockers[0]] = moved
        flags.append(option)
        choices.append(options)
        return


def _clash(one: Flag, other: Flag) -> bool:
    low, high = (one, other) if one.row < other.row else (other, one)
    if low.row == high.row:
        return low.left - _GAP < high.right and high.left < low.right + _GAP
    return low.left - _GAP < high.stem < low.right + _GAP


class NameStrip(pg.GraphicsObject):
    """Its origin is the top left corner of the data, and it reaches upwards from there."""

    def __init__(self, figure: pg.GraphicsWidget, font: QFont) -> None:
        super().__init__()
        self._figure, self._font, self._metrics = figure, font, QFontMetricsF(font)
        self._pitch = float(np.ceil(self._metrics.height()))
        self.layer: LineNames | None = None
        self._rows = 2
        self._placed: tuple[object, list[Flag]] = None, []
        self.setParentItem(figure)
        figure.vb.geometryChanged.connect(self._follow)
        figure.vb.sigXRangeChanged.connect(self._repaint)

    def _follow(self) -> None:
        self.prepareGeometryChange()
        self.setPos(self._figure.vb.pos())

    def _repaint(self) -> None:
        if self.layer is not None:
            self.update()

    def show_names(self, layer: LineNames | None) -> None:
        self.prepareGeometryChange()
        self.layer, self._rows = layer, 2 + (self._figure.height() >= _TALL)
        self.update()

    def height(self) -> float:
        """With a row for the caption. It is the same at every zoom, so that the plot keeps still."""
        return 0.0 if self.layer is None else (self._rows + 1) * self._pitch + _FOOT

    def boundingRect(self) -> QRectF:
        return QRectF(0, -self.height(), self._figure.vb.width(), self.height())

    def flags(self) -> list[Flag]:
        x = self._figure.view().x
        if self.layer is None or self.layer.named is None:
            return []
        if self._placed[0] != (key := (self.layer, x, self._rows)):
            blue, red = sorted(x.to_data([0, x.pixels]).tolist())
            weakest, most = _WEAKEST * (red - blue) / x.pixels, int(x.pixels / _PIXELS_PER_LINE)
            features = self.layer.named.within(blue, red, weakest, most)
            self._placed = key, place_flags(features, x, self._metrics, self._rows)
        return self._placed[1]

    def box_of(self, flag: Flag) -> QRectF:
        return QRectF(flag.left, -_FOOT - (flag.row + 1) * self._pitch, flag.right - flag.left, self._pitch)

    def about(self, pixel: QPointF) -> str:
        """What is known of the flag under the mouse; on the caption, all of that."""
        if self.layer is None or not self.boundingRect().contains(pixel):
            return ""
        if pixel.y() < self._pitch - self.height():
            return f"{self.layer.sight.caption()}\nWavelengths are in air, at rest. + is a blend, ? a doubt."
        return next((it.feature.about for it in self.flags() if self.box_of(it).contains(pixel)), "")

    def paint_stems(self, painter: QPainter, view: Viewport) -> None:
        """Under the data: a faint line from each flag down to its line."""
        if self.layer is None:
            return
        flags = [it for it in self.flags() if it.feature.blue == it.feature.red]
        ends = view.y.to_pixels(self.layer.flux_at(np.array([it.feature.blue for it in flags]))) - _GAP
        for flag, end in zip(flags, np.fmin(ends, view.y.pixels).tolist(), strict=True):
            painter.setPen(QPen(view.theme.colour(_COLOURS[flag.feature.origin], 0.25), 1))
            painter.drawLine(QLineF(flag.stem, 0, flag.stem, end))

    def paint(self, painter: QPainter, *_: object) -> None:
        try:
            if self.layer is not None:
                self._paint(painter, self._figure.view(), self.layer.sight.caption())
        except Exception as error:  # noqa: BLE001 - one that escapes an override can crash PySide
            sys.excepthook(type(error), error, error.__traceback__)

    def _paint(self, painter: QPainter, view: Viewport, caption: str) -> None:
        whole = self.boundingRect()
        painter.setClipRect(whole, Qt.ClipOperation.IntersectClip)
        painter.setFont(self._font)
        painter.setPen(view.theme.colour(Colour.GREY))
        caption = self._metrics.elidedText(caption, Qt.TextElideMode.ElideRight, whole.width())
        painter.drawText(whole, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, caption)
        for flag in self.flags():
            feature, box = flag.feature, self.box_of(flag)
            colour = _COLOURS[feature.origin]
            if feature.blue < feature.red:
                left, right = view.x.to_pixels([feature.blue, feature.red]).clip(0, view.x.pixels).tolist()
                # Clouds go above the air, whose bands they often lie in.
                top = -_FOOT + 2.5 * (feature.origin is Origin.EARTH)
                painter.fillRect(QRectF(left, top, right - left, 2.5), view.theme.colour(colour, 0.8))
            painter.setPen(QPen(view.theme.colour(colour, 0.55), 1))
            foot = 0 if feature.blue == feature.red else -_FOOT / 2
            painter.drawLine(QLineF(flag.stem, box.top() + 2, flag.stem, foot))
            painter.setPen(view.theme.colour(colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, feature.text)
