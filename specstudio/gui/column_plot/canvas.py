"""A plot of columns without its controls, linked both ways to a selection."""

from collections.abc import Callable, Mapping

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QShowEvent

from specstudio.engine.arrays import Bools, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.column_plot.drawing import Drawing, drawing
from specstudio.gui.plots import Axis, Bars, Layer, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.view import View
from specstudio.gui.workspace import SharedSelection
from specstudio.project.plotting.spec import PlotSpec

Underlay = Callable[[DataTable, PlotSpec], Mapping[str, Layer]]
"""Gives layers to draw under the points. It is called in a job."""


class ColumnCanvas(Plot):
    """A point or a bar may stand for many spectra, so it keeps the link to the selection itself."""

    drawn = Signal()
    _appeared = Signal()

    def __init__(
        self,
        view: View,
        *,
        selection: SharedSelection | None = None,
        rows: str = "spectra",
        underlay: Underlay = lambda *_: {},
    ) -> None:
        """`selection` is for rows that are not spectra."""
        super().__init__()
        self.drawing: Drawing | None = None
        self._view, self._rows, self._underlay = view, rows, underlay
        self._chosen = selection or view.workspace.selection
        self._job, self._stepped_to = f"plot {id(self)}", -1
        self.point_clicked.connect(self._take_point)
        self.clicked.connect(self._take_bar)
        self.box_drawn.connect(self._take_box)
        for signal in (self._chosen.changed, self._appeared):
            signal.connect(self._mark_chosen)

    def show_columns(self, table: DataTable, spec: PlotSpec, title: str = "") -> None:
        """A `title` stands in place of the summary."""
        rows, underlay = self._rows, self._underlay

        def work(_: object) -> tuple[Drawing, Mapping[str, Layer]] | str:
            try:
                return drawing(table, spec, rows), underlay(table, spec)
            except InputError as error:
                return str(error)

        def done(found: tuple[Drawing, Mapping[str, Layer]] | str) -> None:
            self.say(found) if isinstance(found, str) else self._show(*found, title)

        self._view.run(self._job, "Plotting", work, done, optional=False, over=[self])

    def say(self, text: str) -> None:
        self._view.cancel(self._job)
        self.drawing = None
        self.set_labels(title="", x=Axis(), y=Axis())
        super().say(text)
        self._mark_chosen()
        self.drawn.emit()

    def _show(self, new: Drawing, underlay: Mapping[str, Layer], title: str) -> None:
        old, self.drawing, self._stepped_to = self.drawing, new, -1
        self.set_labels(title=title or new.summary.headline, x=new.x, y=new.y)
        same_axes = old is not None and (old.x, old.y) == (new.x, new.y)
        self.draw({**underlay, **new.layers}, keep_zoom=same_axes)
        self._mark_chosen()
        self.drawn.emit()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._appeared.emit()

    def _point_layers(self) -> list[tuple[Points, Ints]]:
        members = self.drawing.members if self.drawing else {}
        return [(it, rows) for key, rows in members.items() if isinstance(it := self.layers[key], Points)]

    def _mark_chosen(self) -> None:
        marks: list[Layer] = []
        if self.drawing and self.isVisible():
            plot = self.drawing.plot
            held = plot.holding(self._chosen.ids)
            marks += [it.ringed(held[rows]) for it, rows in self._point_layers() if held[rows].any()]
            if plot.y is None and held.any():
                marks.append(Bars(plot.edges, plot.counts(held), colour=Colour.ORANGE, opacity=0.9))
        self.figure.highlight = marks
        self.figure.redraw()

    def _choose(self, points: Ints | Bools, *, toggle: bool = False) -> None:
        assert self.drawing is not None
        ids = self.drawing.plot.ids_of(points)
        self._chosen.set(np.setxor1d(self._chosen.ids, ids) if toggle else ids)

    def _take_point(self, key: str, index: int) -> None:
        if self.drawing and key in self.drawing.members:
            self._choose(self.drawing.members[key][[index]], toggle=self.mouse.adding)

    def _take_bar(self, x: float) -> None:
        if self.drawing and (plot := self.drawing.plot).y is None and plot.edges[0] < x < plot.edges[-1]:
            self._choose(plot.bins == np.searchsorted(plot.edges, x) - 1, toggle=self.mouse.adding)

    def _take_box(self, box: QRectF) -> None:
        if self.drawing is None:
            return
        if (plot := self.drawing.plot).y is None:
            self._choose((box.left() <= plot.x.values) & (plot.x.values <= box.right()))
        else:
            self._choose(np.concatenate([rows[it.inside(box)] for it, rows in self._point_layers()]))

    def choose_worst(self) -> None:
        """The largest difference and, when asked again, the next largest."""
        if self.drawing and len(worst := self.drawing.summary.worst):
            held = self.drawing.plot.holding(self._chosen.ids)[worst]
            stepping = held.sum() == 1 and self._stepped_to == worst[held][0]
            self._stepped_to = worst[(held.argmax() + 1) % len(worst) if stepping else 0]
            self._choose(np.array([self._stepped_to]))
