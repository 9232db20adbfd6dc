"""Many stars' fits: a table that fills as they are done, and fitted against known labels."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QTimer, Signal

from specstudio.engine.label_text import label_title, usual_unit, with_unit
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.plots import Curve, Layer, Marker, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, column, row, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.gui.widgets.view import Context
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.catalogue import select
from specstudio.project.psm.fitting import (
    FIT_BATCH,
    FitSetup,
    against_known,
    batch_inputs,
    batch_recipe,
    export_batch,
    export_fitted_spectra,
    fit_rows,
    fit_setup,
    store_batch,
    trained_on,
    work_for,
)

REDRAW_MS = 250
FIRST_COLUMNS = ("name", "flags", "chi2_reduced", "model", "n_spectra")


class BatchTab(Tab[None]):
    star_wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._parts: list[DataTable] = []
        self._n_asked = 0
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._redraw.timeout.connect(self._show_parts)
        selection = self.workspace.selection
        self.table, self.label, self.summary = (
            TableView(selection),
            Choice(tip="The label to plot."),
            ElidedLabel(),
        )
        self.table.activated.connect(self.star_wanted)
        self.label.chosen.connect(self._plot)
        self.against = Plot("Fitted against known", selection=selection)
        self.difference = Plot(selection=selection)
        self.save = button("Export…", self._export)
        self.save_spectra = button(
            "Save spectra…", self._save_spectra, "Each star's best-fit spectrum, residuals and covariance."
        )
        self.recipe = RecipeButton(lambda: batch_recipe(self.project))
        plots = split((self.against, 1), (self.difference, 1))
        controls = row(self.label, (self.summary, 1), self.save, self.save_spectra, self.recipe)
        self.setLayout(column(controls, (split((plots, 1), (self.table, 1), vertical=True), 1), margin=4))

    def start(self, setup: FitSetup, ended: Callable[[], None]) -> None:
        project = self.project
        self.cancel("batch")
        rows, inputs = select(project, setup.selection), batch_inputs(project, setup)
        parts: list[DataTable] = []

        def take(part: DataTable) -> None:
            parts.append(part)
            if not self._redraw.isActive():
                self._redraw.start(max(REDRAW_MS, len(parts) // 2))

        def keep() -> None:
            """What a stopped batch has done is kept too."""
            self._redraw.stop()
            if parts:
                self.run(
                    "keep",
                    "Keeping the fits",
                    lambda _: store_batch(project, setup, inputs, rows, DataTable.concatenate(parts)),
                    ended=self.refresh,
                    optional=False,
                )
            else:
                self.refresh()
            ended()

        self._parts, self._n_asked = parts, len(rows)
        self.run(
            "batch",
            "Fitting spectra",
            lambda progress: fit_rows(project, rows, work_for(project, setup), progress),
            partial=take,
            ended=keep,
        )
        self.messages.clear("stale")
        self._show(DataTable(), f"Fitting {len(rows):,} spectra…", final=False)

    def refresh(self) -> None:
        if self.is_running("batch") or self.is_running("keep"):
            return
        batch = self.project.get(FIT_BATCH)
        if batch is None:
            self._show(DataTable(), "Press Fit all to fit every spectrum chosen on the left.", final=False)
            return
        table = batch.table
        done = (
            f"{len(table):,} spectra"
            if len(table) == batch.n_asked
            else f"Stopped after {len(table):,} of {batch.n_asked:,}"
        )
        self._show(
            table,
            f"{done}, {np.sum(table['flags'] != ''):,} flagged. Double-click a row to see its fit.",
            final=True,
        )

    def _show_parts(self) -> None:
        # Joined once, so that a long batch does not join every part again each time.
        count = len(self._parts)
        self._parts[:count] = [DataTable.concatenate(self._parts[:count])]
        self._show(self._parts[0], f"Fitted {len(self._parts[0]):,} of {self._n_asked:,}…", final=False)

    def _show(self, table: DataTable, summary: str, *, final: bool) -> None:
        self.summary.set_text(summary)
        for control in (self.save, self.save_spectra, self.recipe):
            control.setEnabled(final)
        labels = [name for name in table.columns if f"e_{name}" in table]
        headings = {
            name: "reduced χ²" if name == "chi2_reduced" else name for name in FIRST_COLUMNS if name in table
        }
        for name in labels:
            headings |= {name: with_unit(label_title(name), table.units.get(name, "")), f"e_{name}": "±"}
        headings |= {name: name for name in ("n_clipped", "notes", "reason") if name in table}
        formats = {name: ".1f" if table.units.get(name) == "K" else ".3f" for name in headings}
        self.table.set_table(table, headings=headings, formats=formats)
        if labels:
            self.label.set_options({label_title(name): name for name in labels})
        self._plot()

    def _plot(self) -> None:
        table, name = self.table.table, self.label.value()
        if name not in table or not len((found := against_known(self.project, table, name)).ids):
            why = (
                f"No {label_title(name)} is known for these stars. Add a label table in the Data self."
                if name in table
                else ""
            )
            self.against.say(why)
            self.difference.set_labels(title="")
            self.difference.draw({})
            return
        known, fitted, errors, flagged = found.known, found.fitted, found.errors, found.flagged
        unit = table.units.get(name) or usual_unit(name)
        title = with_unit(label_title(name), unit)
        ends, difference = np.array([known.min(), known.max()]), fitted - known

        def points(values: np.ndarray, bars: np.ndarray | None) -> dict[str, Layer | None]:
            groups = {"": (~flagged, Colour.BLUE), "Flagged": (flagged, Colour.RED)}
            return {
                f"fits {kind}": Points(
                    known[rows],
                    values[rows],
                    errors=None if bars is None else bars[rows],
                    ids=found.ids[rows],
                    name=kind,
                    colour=colour,
                    size=5,
                )
                for kind, (rows, colour) in groups.items()
                if rows.any()
            }

        batch = None if self.is_running("batch") else self.project.get(FIT_BATCH)
        seen = trained_on(self.project, batch.setup if batch else fit_setup(self.project), found.ids).sum()
        flattery = f": the model has seen {seen:,} of these" if seen else ""
        self.against.set_labels(
            title=f"Fitted against known{flattery}", x=f"Known {title}", y=f"Fitted {title}"
        )
        self.against.draw({"equal": Curve(ends, ends, colour=Colour.GREY, width=1), **points(fitted, None)})
        bias, rms, quoted = found.summary()
        self.difference.set_labels(
            title=f"Bias {bias:+.2g}, rms {rms:.3g}, quoted {quoted:.3g} {unit}",
            x=f"Known {title}",
            y=with_unit("Fitted − known", unit),
        )
        self.difference.draw(
            {"zero": Marker(y=0), **points(difference, errors if len(table) < 2000 else None)}
        )

    def _export(self) -> None:
        self.export("Export the fits", "fits", TABLE_FORMATS, partial(export_batch, self.project))

    def _save_spectra(self) -> None:
        if folder := dialogs.ask_folder(self, "A folder for the fitted spectra"):
            self.run(
                "save spectra",
                "Saving fitted spectra",
                partial(export_fitted_spectra, self.project, folder),
                lambda _: self.messages.info("saved", f"Saved a file for each star in {folder}."),
            )
