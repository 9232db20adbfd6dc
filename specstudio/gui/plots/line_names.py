"""The names of a spectrum's lines, as flags in a strip above the plot, where they hide no data."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.naming import Feature, NamedLines, Origin
from specstudio.engine.spectra.sightline import Sightline
from specstudio.gui.plots.layers import Layer
from specstudio.gui.plots.painted import errors_reported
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
_ALONG_RANGE = 0.5, 0.05, 0.95
"""Where on a band its flag may stand."""
_TALL = 300
"""A figure of this height has room for a third row."""


@dataclass(frozen=True, eq=False)
class LineNames(Layer):
    """Names the lines of the spectrum at `wave`. With its `flux` as plotted, only those that it shows."""

    sight: Sightline
    wave: Floats
    flux: Floats | None = None
    windows: Any = ()
    """[window, (start, end)]. Lines in these are named before the rest."""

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

    def on_view(self, x: Scale) -> list[Feature]:
        """In the order in which they get their flags."""
        if self.named is None:
            return []
        blue, red = sorted(x.to_data([0, x.pixels]).tolist())
        weakest, most = _WEAKEST * (red - blue) / x.pixels, int(x.pixels / _PIXELS_PER_LINE)
        windows = ((max(blue, start), min(red, end)) for start, end in self.windows)
        first = [it for window in windows for it in self.named.within(*window, weakest, 1)]
        found = dict.fromkeys([*self.named.within(blue, red, weakest, most), *first])
        return sorted(uncrowded([*found], x), key=lambda it: it not in first)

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


def uncrowded(features: list[Feature], x: Scale) -> list[Feature]:
    """Without the lines that stand too near one that comes before them."""
    places = x.to_pixels([it.blue if it.blue == it.red else np.nan for it in features])
    crowded = np.tril(np.abs(places[:, None] - places) < _APART, -1)
    return [features[index] for index in np.flatnonzero(~crowded.any(axis=1))]


def place_flags(features: list[Feature], x: Scale, metrics: QFontMetricsF, rows: int) -> list[Flag]:
    """Greedily, in order: on the lowest row and the side where no text or stem is crossed."""
    flags, choices = list[Flag](), list[list[Flag]]()
    ends = x.to_pixels([(it.blue, it.red) for it in features]).reshape(-1, 2).clip(0, x.pixels)
    for feature, (blue, red) in zip(features, ends.tolist(), strict=True):
        width = metrics.horizontalAdvance(feature.text) + _GAP
        stems = dict.fromkeys(blue + share * (red - blue) for share in _ALONG_RANGE)
        options = [
            Flag(feature, stem, row, left, left + width)
            for row, stem in product(range(rows), stems)
            for left in (stem, stem - width)
            if 0 <= left <= x.pixels - width
        ]
        if _fit_in(options, flags, choices):
            choices.append(options)
    return flags


def _fit_in(options: list[Flag], flags: list[Flag], choices: list[list[Flag]]) -> bool:
    """Add an option that is free, or that moving one flag to another of its `choices` frees."""
    blocked = [(option, _clashes(option, flags)) for option in options]
    for option, blockers in sorted(blocked, key=lambda pair: len(pair[1])):
        if len(blockers) == 1:
            trial = [*flags, option]
            moved = next((it for it in choices[blockers[0]] if _clashes(it, trial) in ([], blockers)), None)
            if moved is not None:
                flags[blockers.pop()] = moved
        if not blockers:
            flags.append(option)
            return True
    return False


def _clashes(flag: Flag, others: list[Flag]) -> list[int]:
    """Those whose text it touches, whose stem it covers, or whose text its own stem crosses."""
    _, stem, row, left, right = flag
    left, right = left - _GAP, right + _GAP
    return [
        index
        for index, (_, its_stem, its_row, its_left, its_right) in enumerate(others)
        if left < its_right
        and its_left < right
        and (
            its_row == row
            or (left < its_stem < right if its_row > row else its_left - _GAP < stem < its_right + _GAP)
        )
    ]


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

    def placed(self) -> list[Flag]:
        x = self._figure.view().x
        if self.layer is None:
            return []
        if self._placed[0] != (key := (self.layer, x, self._rows)):
            self._placed = key, place_flags(self.layer.on_view(x), x, self._metrics, self._rows)
        return self._placed[1]

    def box_of(self, flag: Flag) -> QRectF:
        return QRectF(flag.left, -_FOOT - (flag.row + 1) * self._pitch, flag.right - flag.left, self._pitch)

    def about(self, pixel: QPointF) -> str:
        """What is known of the flag under the mouse; on the caption, all of that."""
        if self.layer is None or not self.boundingRect().contains(pixel):
            return ""
        if pixel.y() < self._pitch - self.height():
            return f"{self.layer.sight.caption()}\nWavelengths are in air, at rest. + is a blend, ? a doubt."
        return next((it.feature.about for it in self.placed() if self.box_of(it).contains(pixel)), "")

    def paint_stems(self, painter: QPainter, view: Viewport) -> None:
        """Under the data: a faint line from each flag down to its line."""
        if self.layer is None:
            return
        flags = [it for it in self.placed() if it.feature.blue == it.feature.red]
        ends = view.y.to_pixels(self.layer.flux_at(np.array([it.feature.blue for it in flags]))) - _GAP
        for flag, end in zip(flags, np.fmin(ends, view.y.pixels).tolist(), strict=True):
            painter.setPen(QPen(view.theme.colour(_COLOURS[flag.feature.origin], 0.25), 1))
            painter.drawLine(QLineF(flag.stem, 0, flag.stem, end))

    def paint(self, painter: QPainter, *_: object) -> None:
        with errors_reported():
            if self.layer is not None:
                self._paint(painter, self._figure.view(), self.layer.sight.caption())

    def _paint(self, painter: QPainter, view: Viewport, caption: str) -> None:
        whole = self.boundingRect()
        painter.setClipRect(whole, Qt.ClipOperation.IntersectClip)
        painter.setFont(self._font)
        painter.setPen(view.theme.colour(Colour.GREY))
        caption = self._metrics.elidedText(caption, Qt.TextElideMode.ElideRight, whole.width())
        painter.drawText(whole, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, caption)
        for flag in self.placed():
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
