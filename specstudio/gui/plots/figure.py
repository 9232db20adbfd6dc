"""Axes, layers, legend and colour bar: the part of a plot that is the same on screen and on paper."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsGridLayout

from specstudio.gui.plots.axis_item import DESCENT, OVERHANG, PlainAxis, true_minus
from specstudio.gui.plots.colour_scale import SHADES, ColourScale
from specstudio.gui.plots.image import Image, draw_pixels
from specstudio.gui.plots.layers import Curve, Layer, Marker, Note
from specstudio.gui.plots.line_names import LineNames, NameStrip
from specstudio.gui.plots.overplot import Overplot
from specstudio.gui.plots.painted import errors_reported
from specstudio.gui.plots.viewport import FARTHEST, Scale, Viewport, axis_values, drawable
from specstudio.gui.theme import Colour, Theme

Range = tuple[float, float]
_SAMPLE_WIDTH = 16
_BAR_WIDTH = 10
_WIDEST_LABEL = 130
"""Pixels: a number of 15 digits. A longer name on a y axis is cut short."""


@dataclass(frozen=True)
class Axis:
    label: str = ""
    """With its unit, as in "Wavelength (Å)"."""
    log: bool = False
    inverted: bool = False
    names: Sequence[str] = ()
    """Ticks for categories at 0, 1, 2..."""
    counts: bool = False
    """Whether only whole numbers are labelled."""


@dataclass(frozen=True)
class FigureContent:
    """All that is needed to draw a plot, anywhere."""

    x: Axis = Axis()
    y: Axis = Axis()
    layers: Mapping[str, Layer] = field(default_factory=dict)
    title: str = ""
    x_range: Range | None = None
    y_range: Range | None = None
    """In data values. None fits the view to the layers."""
    name_lines: bool = True
    """Whether a layer of `LineNames` is shown."""
    y_follows: bool = False
    """Whether y is fitted to the part of a curve that is on view."""

    @property
    def follows_x(self) -> bool:
        return self.y_follows and any(isinstance(layer, Curve | Overplot) for layer in self.layers.values())

    @property
    def line_names(self) -> LineNames | None:
        return next((layer for layer in self.layers.values() if isinstance(layer, LineNames)), None)

    @property
    def is_blank(self) -> bool:
        """Then there is no scale for ticks to show."""
        return self.x_range is None and all(isinstance(layer, Note) for layer in self.layers.values())


class _Canvas(pg.GraphicsObject):
    """One item paints every layer, so that redrawing creates no Qt objects that must be freed."""

    def __init__(self, figure: "Figure") -> None:
        super().__init__()
        self._figure = figure
        self.setParentItem(figure.vb)
        figure.vb.sigResized.connect(self.prepareGeometryChange)

    def boundingRect(self) -> QRectF:
        return self._figure.vb.rect()

    def paint(self, painter: QPainter, *_: object) -> None:
        with errors_reported():
            self._figure.paint_layers(painter)


class _ColourBar(PlainAxis):
    def __init__(self, font: QFont) -> None:
        super().__init__("right", font)
        self.colour_scale: ColourScale | None = None
        self.setStyle(tickLength=0, tickAlpha=0, tickTextOffset=_BAR_WIDTH + 8)

    def paint(self, painter: QPainter, *others: object) -> None:
        if self.colour_scale is not None:
            self.clip_to_itself(painter)
            strip = self.colour_scale.colours[SHADES - 1 :: -1, None]
            draw_pixels(painter, QRectF(5, 0, _BAR_WIDTH, self.height()), strip)
        super().paint(painter, *others)


class Figure(pg.GraphicsWidget):
    """Leaner than pyqtgraph's PlotItem, which builds a whole menu of options for each plot."""

    def __init__(self, view_box: pg.ViewBox, theme: Theme, font: QFont, *, for_export: bool = False) -> None:
        super().__init__()
        self.vb = view_box
        self.content = FigureContent()
        self.highlight: Sequence[Layer] = ()
        self.pointer: Sequence[Layer] = ()
        """Both are drawn on top, and left out of exports."""
        self._for_export, self._font = for_export, font
        self._canvas = _Canvas(self)
        self.x_axis, self.y_axis = PlainAxis("bottom", font), PlainAxis("left", font)
        self._bar = _ColourBar(font)
        self._grid = QGraphicsGridLayout(self)
        self.names, self._right_margin = NameStrip(self, font), float(OVERHANG)
        self._set_margins()
        self.geometryChanged.connect(self._set_margins)
        self._grid.setSpacing(0)
        for place, item in enumerate((self.y_axis, self.vb, self._bar)):
            self._grid.addItem(item, 0, place)
        self._grid.addItem(self.x_axis, 1, 1)
        self._grid.setRowStretchFactor(0, 1)
        self._grid.setColumnStretchFactor(1, 1)
        for axis in (self.x_axis, self.y_axis):
            axis.linkToView(self.vb)
            axis.setTicks([])
        self._bar.hide()
        self.vb.disableAutoRange()
        self._limit_view()
        self._staggered = False
        self.vb.sigResized.connect(self._stagger_names)
        self.home_spans = 1.0, 1.0
        """Of x and y, when the view was last fitted."""
        self.stacked, self._y_room = [self], 0.0
        """The figures whose y axes are kept as wide as this one's."""
        self._widen_y_axis()
        self.vb.sigYRangeChanged.connect(self._widen_y_axis)
        self.set_theme(theme)

    def lay_out(self, size: QSizeF) -> None:
        """At once, for a figure that is in no window."""
        self.resize(size)
        self._grid.activate()
        self.fit_view()
        # The axes may have asked for more room.
        self._grid.activate()
        self.fit_view()

    def _room_for(self, axis: PlainAxis) -> float:
        """Most labels fit the usual width, which keeps plots in line and still."""
        usual = self._text_width("−0.000")
        return max(usual, min(axis.label_width() + 2, _WIDEST_LABEL)) + self._line_height() + 10

    def _widen_y_axis(self) -> None:
        self._y_room = self._room_for(self.y_axis)
        room = max(figure._y_room for figure in self.stacked)
        for axis in (figure.y_axis for figure in self.stacked):
            if axis.style["showValues"] and axis.fixedWidth != room:
                axis.setWidth(room)

    def _text_width(self, text: str) -> float:
        return QFontMetricsF(self._font).horizontalAdvance(text)

    def _line_height(self) -> float:
        return QFontMetricsF(self._font).height()

    def _frame_pen(self) -> QPen:
        pen = QPen(self.theme.colour(Colour.INK if self._for_export else Colour.GREY), 1)
        pen.setCosmetic(not self._for_export)
        return pen

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        for axis in (self.x_axis, self.y_axis):
            axis.setPen(self._frame_pen())
            axis.setTextPen(theme.colour(Colour.INK))
        self._bar.setPen(QPen(Qt.PenStyle.NoPen))
        self._bar.setTextPen(theme.colour(Colour.INK))
        self.redraw()

    def set_content(self, content: FigureContent, *, keep_view: bool = False) -> None:
        old, blank, self.content = self.content, content.is_blank, content
        if (content.x.log, content.y.log) != (old.x.log, old.y.log):
            self._limit_view()
        for item, axis, before in ((self.x_axis, content.x, old.x), (self.y_axis, content.y, old.y)):
            if axis != before or blank != old.is_blank:
                item.setLogMode(axis.log)
                item.least_step = float(axis.counts)
                names = list(enumerate(map(self._tick_name, axis.names)))
                item.setTicks([] if blank else [names] if names else None)
                item.setLabel(html.escape(axis.label))
        self.vb.invertX(content.x.inverted)
        self.vb.invertY(content.y.inverted)
        self._set_margins()
        self._stagger_names()
        self._show_colour_bar(next((layer.scale for layer in content.layers.values() if layer.scale), None))
        if not keep_view:
            self.fit_view()
        self._widen_y_axis()
        self.redraw()

    def _limit_view(self) -> None:
        x, y = (2 * FARTHEST[axis.log] for axis in (self.content.x, self.content.y))
        self.vb.setLimits(xMin=-x, xMax=x, yMin=-y, yMax=y)

    def _tick_name(self, name: str) -> str:
        return QFontMetricsF(self._font).elidedText(
            true_minus(name), Qt.TextElideMode.ElideRight, _WIDEST_LABEL - 2
        )

    def _stagger_names(self) -> None:
        """Categories too wide to stand side by side take two lines in turn."""
        names = [] if self.content.is_blank else [*map(self._tick_name, self.content.x.names)]
        room = self.vb.width() / max(len(names), 1)
        crowded = any(self._text_width(f"{left} {right}") / 2 > room for left, right in pairwise(names))
        if names:
            self.x_axis.setTicks([[(i, "\n" * (crowded and i % 2) + name) for i, name in enumerate(names)]])
        if crowded != self._staggered:
            self._staggered = crowded
            self.x_axis.setHeight(
                (2.5 + bool(self.content.x.label)) * self._line_height() if crowded else None
            )

    def _show_colour_bar(self, scale: ColourScale | None) -> None:
        if scale == self._bar.colour_scale:
            return
        self._bar.colour_scale = scale
        self._bar.setVisible(scale is not None)
        if scale is not None:
            self._bar.setLabel(html.escape(scale.label))
            self._bar.setRange(scale.low, scale.high)
            self._bar.setWidth(self._bar_room())

    def _bar_room(self) -> float:
        return self._room_for(self._bar) + _BAR_WIDTH

    def leave_room_for_colour_bar(self) -> None:
        """Keeps this figure in line with one above or below it that has a colour bar."""
        self._right_margin = OVERHANG + self._bar_room()
        self._set_margins()

    def _set_margins(self) -> None:
        self.names.show_names(self.content.line_names if self.content.name_lines else None)
        margins = 1, max(7, self.names.height()), self._right_margin, DESCENT
        if margins != self._grid.getContentsMargins():
            self._grid.setContentsMargins(*margins)

    def redraw(self) -> None:
        self._canvas.update()
        self.names.update()

    def fit_view(self) -> None:
        content = self.content
        extents = [layer.extent() for layer in content.layers.values() if layer.in_view]
        x = _fitted(content.x_range, [x for x, _ in extents], content.x.log, 0 if self._tight else 0.03)
        heights = self._y_between(*content.x_range) if content.x_range and content.follows_x else None
        y = self._y_range(content.y_range, heights or [y for _, y in extents])
        self.vb.setRange(xRange=x, yRange=y, padding=0)
        self.home_spans = x[1] - x[0], y[1] - y[0]

    def follow_x(self) -> None:
        """Fit y to what lies in the present range of x. Over a gap it stays as it is."""
        x = self.view().x
        if self.content.follows_x and (heights := self._y_between(*x.to_data([0, x.pixels]))):
            self.vb.setYRange(*self._y_range(None, heights), padding=0)

    def _y_between(self, *ends: float) -> list[Any]:
        layers = [layer for layer in self.content.layers.values() if layer.in_view]
        heights = [layer.y_between(min(ends), max(ends)) for layer in layers]
        data = (y for y, layer in zip(heights, layers, strict=True) if not isinstance(layer, Marker))
        return heights if any(np.isfinite(y).any() for y in data) else []

    @property
    def _tight(self) -> bool:
        return any(isinstance(layer, Image) for layer in self.content.layers.values())

    def _y_range(self, fixed: Range | None, heights: list[Any]) -> Range:
        low, high = _fitted(fixed, heights, self.content.y.log, 0 if self._tight else 0.06)
        if fixed is not None or self._tight:
            return low, high
        share = min(self._legend_height() / max(self.vb.height(), 1), 0.3)
        headroom = (high - low) * share / (1 - share)
        return (low - headroom, high) if self.content.y.inverted else (low, high + headroom)

    def view(self) -> Viewport:
        x, y = self.vb.viewRange()
        x_axis, y_axis, widget = self.content.x, self.content.y, self.getViewWidget()
        left, right = x[::-1] if x_axis.inverted else x
        top, bottom = y if y_axis.inverted else y[::-1]
        return Viewport(
            Scale(left, right, max(self.vb.width(), 1), x_axis.log),
            Scale(top, bottom, max(self.vb.height(), 1), y_axis.log),
            self.theme,
            1.0 if self._for_export or widget is None else widget.devicePixelRatioF(),
            self._for_export,
            self._legend_height(),
        )

    def paint_layers(self, painter: QPainter) -> None:
        view = self.view()
        painter.setClipRect(self.vb.rect(), Qt.ClipOperation.IntersectClip)
        painter.setFont(self._font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        self.names.paint_stems(painter, view)
        for layer in (*self.content.layers.values(), *self.highlight, *self.pointer):
            if layer.on_paper or not self._for_export:
                painter.save()
                layer.paint(painter, view)
                painter.restore()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self._for_export)
        painter.setPen(self._frame_pen())
        frame = QRectF(-1, 0.5, view.x.pixels + 0.5, view.y.pixels + 0.5)
        painter.drawPolyline([frame.topLeft(), frame.topRight(), frame.bottomRight()])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        backdrop = self.theme.background
        backdrop.setAlphaF(0.8)
        for layer, box in self._legend(view):
            painter.fillRect(box, backdrop)
            layer.paint_sample(painter, QRectF(box.left() + 2, box.top(), _SAMPLE_WIDTH, box.height()), view)
            painter.setPen(self.theme.colour(Colour.INK))
            painter.drawText(
                box.adjusted(_SAMPLE_WIDTH + 5, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, layer.name
            )

    def _legend(self, view: Viewport | None = None) -> list[tuple[Layer, QRectF]]:
        """The entries, flowing along the top of the plot: all, or those needed in a view."""
        entries: list[tuple[Layer, QRectF]] = []
        corner = QPointF(6, 4)
        for layer in self.content.layers.values():
            if layer.name and (view is None or layer.needs_key(view)):
                width = _SAMPLE_WIDTH + self._text_width(layer.name) + 12
                if entries and corner.x() + width > self.vb.width():
                    corner = QPointF(6, corner.y() + self._line_height())
                entries.append((layer, QRectF(corner.x(), corner.y(), width, self._line_height())))
                corner = entries[-1][1].topRight()
        return entries

    def _legend_height(self) -> float:
        return max((box.bottom() for _, box in self._legend()), default=0.0)


def _fitted(fixed: Range | None, extents: list[Any], log: bool, padding: float) -> Range:
    values = np.concatenate(
        [np.empty(0), *(axis_values(part, log).ravel() for part in ([fixed] if fixed else extents))]
    )
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 1.0
    low, high = drawable(values.min(), values.max(), log)
    margin = 0 if fixed else (high - low) * padding
    return low - margin, high + margin
