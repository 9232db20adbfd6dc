"""One label against another, and the histogram of each, linked to the table."""

import numpy as np
from PySide6.QtCore import QRectF

from specstudio.engine.arrays import Floats
from specstudio.engine.table import DataTable
from specstudio.gui.plots import Axis, Bars, ColourScale, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.label_choice import LabelChoice, axis_label
from specstudio.gui.widgets.layout import STRETCH, boxed, column, row, split
from specstudio.gui.widgets.text import ElidedLabel, Text
from specstudio.gui.workspace import SharedSelection
from specstudio.project.catalogue import NO_IDS
from specstudio.project.viewing import histogram

_FALLING = ("teff", "logg")
"""As in a Kiel diagram."""


class _Histogram(Plot):
    def __init__(self, selection: SharedSelection) -> None:
        super().__init__(y="Spectra")
        self._shared = selection
        self._values: Floats = np.empty(0)
        self._ids = NO_IDS
        self.box_drawn.connect(self._select_box)
        self.clicked.connect(self._select_bar)

    def show_label(self, table: DataTable, name: str) -> None:
        self._values, self._ids = table.numbers(name), table["id"]
        chosen = self._values[np.isin(self._ids, self._shared.ids)]
        self.set_labels(title=f"Histogram of {axis_label(table, name)}", x=axis_label(table, name))
        selected = (
            Bars(*histogram(chosen, like=self._values), colour=Colour.ORANGE, opacity=0.9)
            if len(chosen)
            else None
        )
        self.draw({"all": Bars(*histogram(self._values)), "selected": selected})

    def _select(self, low: float, high: float) -> None:
        self._shared.set(self._ids[(self._values >= low) & (self._values <= high)])

    def _select_box(self, box: QRectF) -> None:
        self._select(box.left(), box.right())

    def _select_bar(self, x: float) -> None:
        edges = histogram(self._values)[0]
        if 0 < (right := int(np.searchsorted(edges, x))) < len(edges):
            self._select(edges[right - 1], edges[right])


class LabelView(Tab[DataTable]):
    def build(self) -> None:
        selection = self.workspace.selection
        self.x_label, self.y_label = LabelChoice("teff"), LabelChoice("logg", "feh", "fe_h", "dec")
        self.colour_by = LabelChoice("feh", "fe_h", nothing="nothing")
        self.scatter = Plot("Labels", selection=selection)
        self.histograms = _Histogram(selection), _Histogram(selection)
        hint = ElidedLabel("Click, or Shift-drag a box, to select.", quiet=True)
        controls = row(
            Text("x"),
            self.x_label,
            Text("y"),
            self.y_label,
            Text("Colour by", wrap=False),
            self.colour_by,
            hint,
            STRETCH,
        )
        plots = split((self.scatter, 3), (boxed(column(*self.histograms, spacing=0)), 2))
        self.setLayout(column(controls, (plots, 1), margin=4))
        for choice in (self.x_label, self.y_label, self.colour_by):
            choice.chosen.connect(self.redraw)
            choice.chosen.connect(self.follow_selection)

    def redraw(self) -> None:
        for choice in (self.x_label, self.y_label, self.colour_by):
            choice.offer(self.state)
        table, x, y, colour = self.state, self.x_label.value(), self.y_label.value(), self.colour_by.value()
        if x is None:
            self.scatter.say("No numeric labels yet. Add a label table.")
        else:
            values = table.numbers(colour) if colour else None
            scale = ColourScale.spanning(axis_label(table, colour), values) if colour else None
            x_axis, y_axis = (Axis(axis_label(table, name), inverted=name in _FALLING) for name in (x, y))
            self.scatter.set_labels(x=x_axis, y=y_axis)
            self.scatter.draw(
                {
                    "spectra": Points(
                        table.numbers(x), table.numbers(y), values, ids=table["id"], scale=scale, size=5
                    )
                }
            )

    def follow_selection(self) -> None:
        for plot, choice in zip(self.histograms, (self.x_label, self.y_label), strict=True):
            if choice.value() is None:
                plot.draw({})
            else:
                plot.show_label(self.state, choice.value())
