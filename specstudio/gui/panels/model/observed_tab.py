"""Observed stars: calibrating on them, and how they fit the model while they are held out."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from specstudio.engine.arrays import Floats
from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.psm.trial_table import trial_summary
from specstudio.engine.table import DataTable
from specstudio.gui.panels.model.comparison import (
    Comparison,
    label_axis,
    names_for,
    offer_labels,
    unit_of,
    wavelength_axis,
)
from specstudio.gui.plots import Curve, Layer, Marker, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import STRETCH, button, column, row, split
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel, Text
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.psm.inspection import ErrorSource, export_stars, held_out_stars, stacked_residuals
from specstudio.project.psm.models import BUILD_SETUP

NO_STARS = "No observed star has met this model. Choose stars with known labels above, and press Calibrate."
STACK_COLOURS = (Colour.RED, Colour.GREEN, Colour.BLUE)
Stacks = dict[ErrorSource, list[tuple[float, Floats]]]


class ObservedTab(Tab[Comparison]):
    calibration_wanted = Signal(object)

    def build(self) -> None:
        self.references = SelectionBox(self.workspace)
        self.references.set_value(self.project.setup(BUILD_SETUP).references)
        calibrate = button(
            "Calibrate",
            lambda: self.calibration_wanted.emit(self.references.value()),
            "Make a copy of this model that is corrected to these stars, and knows its error on them.",
        )
        self.label, self.summary = Choice(tip="The label to plot."), ElidedLabel()
        self.save = button("Export…", self._export, "The table of stars.")
        self.labels = Plot("Fitted while held out", selection=self.workspace.selection)
        self.table = TableView(self.workspace.selection)
        self.before = Plot("Stacked residuals before calibration", y="Data − model", zoom_x_only=True)
        self.after = Plot("Stacked residuals of held-out stars", y="Data − model", zoom_x_only=True)
        self.after.link_x(self.before)
        controls = row(
            Text("Reference stars", wrap=False),
            (self.references, 2),
            calibrate,
            STRETCH,
            Text("Label", wrap=False),
            self.label,
            self.save,
        )
        above, below = split((self.labels, 1), (self.table, 1)), split((self.before, 1), (self.after, 1))
        self.setLayout(
            column(controls, self.summary, (split((above, 1), (below, 1), vertical=True), 1), margin=4)
        )
        self.label.chosen.connect(self.redraw)

    def redraw(self) -> None:
        model, name = self.state.model, self.state.models[0].name
        offer_labels(self.label, model)
        self.summary.set_text(trial_summary(model))
        self.save.setEnabled(model.trial is not None)
        self.before.setVisible(model.is_calibrated)
        if model.trial is None:
            self.cancel("stars")
            self.table.set_table(DataTable())
            self.labels.say(NO_STARS)
            self.after.say(
                "After calibrating, this shows what the model still gets wrong at each wavelength."
            )
            return
        project, label, state = self.project, self.label.value(), self.state
        self.run(
            "stars",
            "Stacking residuals",
            lambda _: (held_out_stars(project, name), stacked_residuals(project, name, label)),
            lambda found: self._show(*found) if self.state is state else None,
            optional=False,
            over=(self.labels, self.table, self.before, self.after),
        )

    def _show(self, stars: DataTable, stacks: Stacks) -> None:
        model, label = self.state.model, self.label.value()
        name = model.labels[label]
        headings = {
            "name": "name",
            "verdict": "verdict",
            f"known_{name}": "known",
            name: "held out",
            f"e_{name}": "±",
        }
        headings |= {f"uncalibrated_{name}": "before", "misfit": "misfit"}
        formats = dict.fromkeys(headings, ".0f" if unit_of(model, label) == "K" else ".2f") | {
            "misfit": ".1f"
        }
        stars = stars.take(np.argsort(stars["verdict"] == "", kind="stable"))
        shown = {key: text for key, text in headings.items() if key in stars}
        self.table.set_table(stars, headings=shown, formats=formats)
        self._plot_labels(stars, name, unit_of(model, label))
        # One scale for both, or the worse would look the better.
        reach = 1.05 * max(
            (np.nanmax(np.abs(it), initial=0) for each in stacks.values() for _, it in each), default=0
        )
        for plot, source in (
            (self.before, ErrorSource.UNCALIBRATED),
            (self.after, ErrorSource.CROSS_VALIDATION),
        ):
            plot.set_labels(x=wavelength_axis(model))
            if source not in stacks:
                plot.say("No residuals are stored: the model came from a file, or had one star.")
                continue
            curves = {
                f"stack {index}": Curve(
                    model.wave,
                    residual,
                    name=f"{label_title(name)} {value:{formats[name]}}",
                    colour=colour,
                    opacity=0.7,
                )
                for index, ((value, residual), colour) in enumerate(
                    zip(stacks[source], STACK_COLOURS, strict=False)
                )
            }
            plot.draw(
                {**curves, "names": names_for(model, model.centre)},
                x_range=tuple(model.wave[model.covered][[0, -1]]),
                y_range=(-reach, reach) if reach else None,
            )

    def _plot_labels(self, stars: DataTable, name: str, unit: str) -> None:
        axis = label_axis(self.state.model, self.label.value())
        self.labels.set_labels(x=f"Known {axis}", y=with_unit("Fitted − known", unit))
        if f"known_{name}" not in stars:
            self.labels.say(f"No star has a known {label_title(name)}.")
            return
        known, doubtful = stars[f"known_{name}"], stars["verdict"] != ""
        layers: dict[str, Layer | None] = {"zero": Marker(y=0)}
        for title, key, rows, colour in (
            ("Before", f"uncalibrated_{name}", ~doubtful, Colour.GREY),
            ("After" if self.state.model.is_calibrated else "Sound", name, ~doubtful, Colour.BLUE),
            ("Doubtful", name, doubtful, Colour.RED),
        ):
            if key in stars and rows.any():
                ids = stars["id"][rows] if "id" in stars else None
                layers[title] = Points(
                    known[rows], (stars[key] - known)[rows], ids=ids, name=title, colour=colour, size=5
                )
        self.labels.draw(layers)

    def _export(self) -> None:
        self.export(
            "Export the stars",
            "stars",
            TABLE_FORMATS,
            partial(export_stars, self.project, self.state.models[0].name),
        )
