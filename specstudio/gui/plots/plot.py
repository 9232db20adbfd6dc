"""The plot widget: a figure with a title, a cursor readout, the shared selection and a save button."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QFont, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from specstudio.gui.plots.axis_item import true_minus
from specstudio.gui.plots.figure import Axis, FigureContent, Range
from specstudio.gui.plots.image import Image
from specstudio.gui.plots.keys import PlotKeys
from specstudio.gui.plots.layers import Layer, Marker, Note
from specstudio.gui.plots.mouse import PlotMouse
from specstudio.gui.plots.points import Points
from specstudio.gui.plots.saving import add_save_actions
from specstudio.gui.theme import Theme
from specstudio.gui.widgets.layout import column, row
from specstudio.gui.widgets.text import ElidedLabel, tooltip
from specstudio.gui.workspace import SharedSelection

_TYPE_SIZE = 11


class Plot(QWidget):
    """Drag to pan, wheel to zoom, double-click to see everything, Shift-drag to draw a box.

    Its signals are those of `PlotMouse`.
    """

    def __init__(
        self,
        title: str = "",
        x: Axis | str = "",
        y: Axis | str = "",
        *,
        selection: SharedSelection | None = None,
        zoom_x_only: bool = False,
        y_follows: bool = True,
    ) -> None:
        """Where only x is zoomed, y follows the curves on view until the user drags or zooms the y axis."""
        super().__init__()
        self.drawing_boxes = False
        """Makes a plain drag draw a box."""
        self._selection, self._user_moved = selection, False
        self._fitted_y: list[float] | None = None
        """The range of y as the plot last set it. Any other is the user's."""
        self._linked: list[Plot] = [self]
        font = QFont(self.font())
        font.setPixelSize(_TYPE_SIZE)
        self.mouse = mouse = PlotMouse(font, lambda: self.drawing_boxes, zoom_x_only=zoom_x_only)
        self.figure, self.clicked, self.box_drawn = mouse.figure, mouse.clicked, mouse.box_drawn
        self.point_clicked, self.point_dragged = mouse.point_clicked, mouse.point_dragged
        self.marker_dragged = mouse.marker_dragged
        self.canvas = pg.GraphicsView(background=self.figure.theme.background)
        self.canvas.setCentralItem(self.figure)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setAcceptDrops(False)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.title, self.readout = ElidedLabel(bold=True), ElidedLabel()
        font.setBold(False)
        self.readout.setFont(font)
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # It lies over the end of the title, outside the layout, so that it moves nothing.
        self.readout.setParent(self.title)
        self.readout.setAutoFillBackground(True)
        self.readout.hide()
        menu_button = QToolButton(autoRaise=True)
        menu_button.setText("⋯")
        menu_button.setToolTip("Save this plot, or reset its view")
        menu_button.setFixedSize(22, 18)
        menu_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        menu_button.clicked.connect(lambda: self._show_menu(menu_button.geometry().bottomLeft()))
        self.header = row(self.title, menu_button)
        """Small controls can be inserted here."""
        self.setLayout(column(self.header, (self.canvas, 1), spacing=0))
        self.setMinimumSize(140, 100)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        self.canvas.scene().sigMouseMoved.connect(self._hover)
        mouse.sigRangeChangedManually.connect(self._note_user_move)
        mouse.sigXRangeChanged.connect(self._share_x_range)
        mouse.sigResized.connect(self._refit)
        mouse.reset_wanted.connect(self.reset_view)
        mouse.marker_dragged.connect(self._move_marker)
        if selection is not None:
            mouse.point_clicked.connect(self._select_point)
            mouse.box_drawn.connect(self._select_box)
            selection.changed.connect(self._ring_selection)
        self.figure.content = FigureContent(y_follows=zoom_x_only and y_follows)
        self.set_labels(title=title, x=x, y=y)

    def sizeHint(self) -> QSize:
        return QSize(320, 200)

    @property
    def layers(self) -> Mapping[str, Layer]:
        return self.figure.content.layers

    def set_labels(
        self, *, title: str | None = None, x: Axis | str | None = None, y: Axis | str | None = None
    ) -> None:
        content = self.figure.content
        title = content.title if title is None else title
        x_axis, y_axis = (Axis(axis) if isinstance(axis, str) else axis for axis in (x, y))
        self.title.set_text(title)
        self.setAccessibleName(title)
        content = replace(content, title=title, x=x_axis or content.x, y=y_axis or content.y)
        self.figure.set_content(content, keep_view=True)

    def draw(
        self,
        layers: Mapping[str, Layer | None],
        *,
        x_range: Range | None = None,
        y_range: Range | None = None,
        keep_zoom: bool = False,
    ) -> None:
        """Replace all layers, the first at the bottom, and fit the view to them or to the ranges given.

        With `keep_zoom`, a view that the user has panned or zoomed stays as it is.
        """
        kept = {key: layer for key, layer in layers.items() if layer is not None}
        self._user_moved &= keep_zoom
        content = replace(self.figure.content, layers=kept, x_range=x_range, y_range=y_range)
        self.figure.set_content(content, keep_view=True)
        zoomed, shown = self._zoomed, self.mouse.viewRange()[0]
        if not self._user_moved:
            self._fit()
        if zoomed and np.allclose(shown, self.mouse.viewRange()[0], rtol=1e-12, atol=0):
            self._follow()
        elif zoomed:
            # This plot has taken those linked to it out of the user's zoom.
            for plot in (plot for plot in self._linked if plot._user_moved):
                plot._user_moved = False
                plot._follow()
        self._ring_selection()

    def say(self, text: str) -> None:
        """Show words in place of data."""
        self.draw({"note": Note(text)})

    def put(self, key: str, layer: Layer | None) -> None:
        """Set or remove one layer. The view stays as it is."""
        layers = {name: value for name, value in {**self.layers, key: layer}.items() if value is not None}
        self.figure.set_content(replace(self.figure.content, layers=layers), keep_view=True)
        self._ring_selection()

    def reset_view(self) -> None:
        for plot in (*self._linked, self):
            plot._user_moved = False
            plot._fit()

    @property
    def _zoomed(self) -> bool:
        return any(plot._user_moved for plot in self._linked)

    def _fit(self) -> None:
        self.figure.fit_view()
        self._fitted_y = self.mouse.viewRange()[1]

    def _follow(self) -> None:
        if self.mouse.viewRange()[1] == self._fitted_y:
            self.figure.follow_x()
            self._fitted_y = self.mouse.viewRange()[1]

    def link_x(self, *others: "Plot") -> None:
        """Pan and zoom these plots together along x."""
        group = [self, *others]
        for plot in group:
            plot._linked, plot.figure.stacked = group, [each.figure for each in group]

    def _note_user_move(self) -> None:
        for plot in self._linked:
            plot._user_moved = True
            plot._follow()

    def _share_x_range(self) -> None:
        shown = self.mouse.viewRange()[0]
        for plot in self._linked:
            if plot.mouse.viewRange()[0] != shown:
                plot.mouse.setXRange(*shown, padding=0)

    def _refit(self) -> None:
        """The room that the legend takes depends on the size."""
        if not self._zoomed and any(layer.name for layer in self.layers.values()):
            self._fit()

    def _points_with_ids(self) -> list[tuple[Points, np.ndarray]]:
        return [(it, it.ids) for it in self.layers.values() if isinstance(it, Points) and it.ids is not None]

    def _ring_selection(self) -> None:
        if self._selection is None or not self.isVisible():
            return
        chosen = [(it, np.isin(ids, self._selection.ids)) for it, ids in self._points_with_ids()]
        self.figure.highlight = [points.ringed(rows) for points, rows in chosen if rows.any()]
        self.figure.redraw()

    def _select_point(self, key: str, index: int) -> None:
        layer = self.layers[key]
        if self._selection is not None and isinstance(layer, Points) and layer.ids is not None:
            picked = layer.ids[[index]]
            self._selection.set(np.setxor1d(self._selection.ids, picked) if self.mouse.adding else picked)

    def _select_box(self, box: QRectF) -> None:
        inside = [
            ids[(box.left() <= it.x) & (it.x <= box.right()) & (box.top() <= it.y) & (it.y <= box.bottom())]
            for it, ids in self._points_with_ids()
        ]
        if self._selection is not None and inside:
            self._selection.set(np.unique(np.concatenate(inside)))

    def _move_marker(self, key: str, position: float) -> None:
        if isinstance(marker := self.layers[key], Marker):
            self.put(key, replace(marker, y=position) if marker.x is None else replace(marker, x=position))

    def _show_readout(self, pixel: QPointF) -> None:
        point = self.mouse.data_at(pixel)
        text = f"{point.x():.6g}, {point.y():.5g}"
        for layer in self.layers.values():
            if isinstance(layer, Image) and (cell := layer.pooled.cell_at(point.x(), point.y())):
                text += f": {layer.pooled.values[cell]:.3g}"
        if (hit := self.mouse.point_under(pixel)) and isinstance(points := self.layers[hit[0]], Points):
            text = points.describe(hit[1]) or text
        self.readout.set_text(text := true_minus(text))
        width = min(self.readout.fontMetrics().horizontalAdvance(text) + 12, self.title.width())
        self.readout.setGeometry(self.title.width() - width, 0, width, self.title.height())
        self.readout.setVisible(self.mouse.rect().contains(pixel))

    def _hover(self, scene_position: QPointF) -> None:
        pixel = self.mouse.mapFromScene(scene_position)
        self._show_readout(pixel)
        self.figure.names.setToolTip(tooltip(self.figure.names.about(pixel)))
        shapes, handle = Qt.CursorShape, self.mouse.handle_under(pixel)
        self.canvas.viewport().setCursor(shapes.SizeAllCursor if handle else shapes.CrossCursor)

    def focusInEvent(self, event: QFocusEvent) -> None:
        PlotKeys(self, self.mouse, self._show_readout)

    def leaveEvent(self, event: QEvent) -> None:
        self.readout.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_theme()
        self._ring_selection()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._follow_theme()

    def _follow_theme(self) -> None:
        """A hidden plot waits until it is shown, since the window has some ninety."""
        if self.figure.theme != Theme.current():
            self.figure.set_theme(Theme.current())
            self.canvas.setBackground(self.figure.theme.background)

    def add_save_actions(self, menu: QMenu) -> None:
        add_save_actions(menu, self.canvas, self.as_shown())

    def _toggle_names(self) -> None:
        content = self.figure.content
        self.figure.set_content(replace(content, name_lines=not content.name_lines), keep_view=True)

    def _show_menu(self, position: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.add_save_actions(menu)
        menu.addSeparator()
        if self.figure.content.line_names is not None:
            action = menu.addAction("Name the lines", self._toggle_names)
            action.setCheckable(True)
            action.setChecked(self.figure.content.name_lines)
        menu.addAction("Show everything\tDouble-click", self.reset_view)
        menu.popup(self.mapToGlobal(position))

    def as_shown(self) -> FigureContent:
        """The content with the user's pan and zoom, and the x label that only one linked plot may carry."""
        content, view = self.figure.content, self.figure.view()
        label = next(filter(None, (plot.figure.content.x.label for plot in (self, *self._linked))), "")
        content = replace(content, x=replace(content.x, label=label))
        x, y = (tuple(sorted(scale.to_data([0, scale.pixels]).tolist())) for scale in (view.x, view.y))
        return replace(content, x_range=x, y_range=y) if self._zoomed else content
