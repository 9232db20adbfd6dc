"""Many stars' fits: a table that fills as they are done, and fitted against known labels."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QElapsedTimer, QTimer, Signal

from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.column_plot import ColumnCanvas, ColumnPlot
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.layout import boxed, button, column, row, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.gui.widgets.view import Context
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.catalogue import select
from specstudio.project.column_names import FIT, column_unit
from specstudio.project.plotting.presets import companion_of
from specstudio.project.plotting.tables import fit_columns
from specstudio.project.psm.fitting import (
    FIT_BATCH,
    FitBatch,
    FitSetup,
    batch_inputs,
    batch_recipe,
    export_batch,
    export_fitted_spectra,
    fit_rows,
    store_batch,
    with_models,
    work_for,
)

REDRAW_MS = 250, 10_000
"""Drawing slows the fits, so it waits for half the time that the batch has run, within these limits."""
FIRST_COLUMNS = ("name", "flags", "chi2_reduced", "model", "n_spectra")


class BatchTab(Tab[None]):
    star_wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._parts: list[DataTable] = []
        self._setup, self._n_asked = FitSetup(), 0
        self._redraw = QTimer(self, singleShot=True)
        self._redraw.timeout.connect(self._show_parts)
        selection = self.workspace.selection
        self.table, self.summary = TableView(selection), ElidedLabel()
        self.table.activated.connect(self.star_wanted)
        self.workspace.spectrum_wanted.connect(self._show_own_fit)
        self.companion = ColumnCanvas(self)
        self.plot = ColumnPlot(ColumnCanvas(self), beside=self.companion)
        self.plot.changed.connect(self._show_companion)
        self.save = button("Export…", self._export)
        self.save_spectra = button(
            "Save spectra…", self._save_spectra, "Each star's best-fit spectrum, residuals and covariance."
        )
        self.recipe = RecipeButton(lambda: batch_recipe(self.project))
        controls = row((self.summary, 1), self.save, self.save_spectra, self.recipe)
        listing = boxed(column(controls, (self.table, 1), spacing=4))
        self.setLayout(column(split((self.plot, 3), (listing, 2), vertical=True), margin=4))

    def start(self, setup: FitSetup, ended: Callable[[], None]) -> None:
        project = self.project
        self.cancel("batch")
        rows, inputs = select(project, setup.selection), batch_inputs(project, setup)
        parts: list[DataTable] = []
        (clock := QElapsedTimer()).start()

        def take(part: DataTable) -> None:
            parts.append(part)
            if not self._redraw.isActive():
                self._redraw.start(int(np.clip(clock.elapsed() // 2, *REDRAW_MS)))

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

        self._parts, self._setup, self._n_asked = parts, with_models(project, setup), len(rows)
        self.run(
            "batch",
            f"Fitting {len(rows):,} spectra",
            lambda progress: fit_rows(project, rows, work_for(project, setup), progress),
            partial=take,
            ended=keep,
            kept="Any fits that had finished are kept, in place of the earlier table.",
        )
        self.messages.clear("stale")
        self._show(None, f"Fitting {len(rows):,} spectra…", final=False)

    def refresh(self) -> None:
        if self.is_running("batch") or self.is_running("keep"):
            return
        batch = self.project.get(FIT_BATCH)
        if batch is None:
            self._show(None, "Press Fit all to fit every spectrum chosen on the left.", final=False)
            return
        table = batch.table
        done = (
            f"{len(table):,} spectra"
            if len(table) == batch.n_asked
            else f"Stopped after {len(table):,} of {batch.n_asked:,}"
        )
        self._show(
            batch,
            f"{done}, {np.sum(table['flags'] != ''):,} flagged. Double-click a row to see its fit.",
            final=True,
        )

    def _show_parts(self) -> None:
        # Joined once, so that a long batch does not join every part again each time.
        count = len(self._parts)
        self._parts[:count] = [DataTable.concatenate(self._parts[:count])]
        so_far = FitBatch(self._setup, self._parts[0], self._n_asked)
        self._show(so_far, f"Fitted {len(so_far.table):,} of {self._n_asked:,}…", final=False)

    def _show(self, batch: FitBatch | None, summary: str, *, final: bool) -> None:
        table = batch.table if batch else DataTable()
        self.summary.set_text(summary)
        for control in (self.save, self.save_spectra, self.recipe):
            control.setEnabled(final)
        labels = [name for name in table.columns if f"e_{name}" in table]
        headings = {
            name: "reduced χ²" if name == "chi2_reduced" else name for name in FIRST_COLUMNS if name in table
        }
        for name in labels:
            headings |= {name: with_unit(label_title(name), column_unit(table, name)), f"e_{name}": "±"}
        headings |= {name: name for name in ("n_clipped", "notes", "reason") if name in table}
        formats = {name: ".1f" if column_unit(table, name) == "K" else ".3f" for name in headings}
        self.table.set_table(table, headings=headings, formats=formats)
        self._plot(batch, summary)

    def _plot(self, batch: FitBatch | None, why_none: str) -> None:
        if batch is None:
            self.cancel("columns")
            self.plot.show_table(DataTable())
            self.plot.canvas.say(why_none)
            self.companion.say("")
            return
        self.run(
            "columns",
            "Gathering the columns",
            lambda _: fit_columns(self.project, batch),
            self.plot.show_table,
            optional=False,
            # A plot that grows as the fits come in would flicker.
            over=[] if self.is_running("batch") else [self.plot.canvas, self.companion],
        )

    def _show_companion(self) -> None:
        spec = companion_of(self.plot.table, self.plot.spec)
        self.companion.show_columns(
            self.plot.rows, spec, "One against the other" if spec.y.quantity else "Histogram"
        )

    def _show_own_fit(self, panel: str) -> None:
        if panel == FIT.panel:
            self.star_wanted.emit()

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
