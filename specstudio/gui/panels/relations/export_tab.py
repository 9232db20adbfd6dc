"""The Coverage and export tab: choose the set, see where it lies, and write it out."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.ranges import SURVEYS, parse_intervals, wholly_inside
from specstudio.gui.panels.relations.coverage_figures import coverage_figures
from specstudio.gui.panels.relations.report_pages import count_pages
from specstudio.gui.panels.relations.showing import show_figure
from specstudio.gui.plots.plot import Plot
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, row, settings_column
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.text import Readout, Text, heading, tooltip
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.catalogue import NO_IDS
from specstudio.project.recipe import Recipe
from specstudio.project.relations.advice import Advised
from specstudio.project.relations.exporting import (
    ExportSettings,
    Keep,
    describe,
    export_set,
    kept_rows,
    search_recipe,
    vetting_remark,
    working_keep,
)
from specstudio.project.relations.queue import Show, shown

_QUEUE = "Those listed in the Vet tab"
_SETS = {
    "Accepted": Keep.ACCEPTED,
    "All but the rejected": Keep.UNREJECTED,
    "All, with their verdicts": Keep.ALL,
    _QUEUE: None,
}


class ExportTab(Tab[Advised]):
    vet_wanted = Signal(object)
    queue_filter = Show.ALL
    columns: list[str] | None = None
    """Like `queue_filter`, as the Vet tab last had them."""

    def build(self) -> None:
        self._has_chosen = False
        """Until then, the set is the one that the other tabs and the Thermometer use."""
        self.which = Choice(_SETS, "Which relations go into the table and the report.")
        self.survey = Choice(
            {"None": "", **{name: name for name in SURVEYS}, "Your own": None}, "Ranges to overlay."
        )
        self.own = QLineEdit(placeholderText="5100-5400, 6400-6700")
        self.own.setToolTip(tooltip("Ranges in Å, separated by commas."))
        self.restrict, self.problems = QCheckBox("Export only what lies in them"), Messages()
        self.inside, self.summary = Readout(lines=1, quiet=True), Readout(lines=3)
        self.pages = Readout(lines=2, quiet=True)
        self.export_table = button(
            "Export the table…",
            self._export,
            "ECSV, CSV, FITS, VOTable, AAS machine-readable or LaTeX.",
            primary=True,
        )
        self.report = button(
            "Save a vetting report…",
            self._report,
            "A PDF with the settings, the funnel and a page for each relation of the set.",
        )
        self.recipe = RecipeButton(self._recipe)
        contents = Text("With the joint model of this very set, and its error on unseen stars.", quiet=True)
        controls = settings_column(
            *(heading("Set"), self.which, self.summary),
            *(heading("Wavelength ranges"), self.survey, self.own, self.restrict, self.inside, self.problems),
            *(heading("Export"), self.export_table, contents, self.report, self.pages, self.recipe),
        )
        self.plots = [Plot(zoom_x_only=True) for _ in range(5)]
        self.plots[0].link_x(*self.plots[1:])
        grid = QGridLayout()
        grid.addWidget(self.plots[0], 0, 0, 1, 2)
        for place, plot in enumerate(self.plots[1:]):
            grid.addWidget(plot, 1 + place // 2, place % 2)
            plot.point_clicked.connect(self._open)
        self.setLayout(row(controls, (grid, 1), margin=4))
        self.which.chosen.connect(self._choose)
        for signal in (self.survey.chosen, self.own.editingFinished, self.restrict.clicked):
            signal.connect(self.redraw)

    def _ranges(self) -> str:
        return self.own.text().strip() if self.survey.value() is None else self.survey.value()

    def _settings(self) -> ExportSettings:
        return ExportSettings(self.which.value() or Keep.ALL, self._ranges() * self.restrict.isChecked())

    def _rows(self) -> Ints:
        vetting, advisor = self.state
        rows = kept_rows(vetting, self._settings())
        return (
            rows
            if self.which.value()
            else rows[shown(vetting.listed, advisor.known_hints, self.queue_filter)[rows]]
        )

    def enter(self) -> None:
        if self.which.value() is None:
            self.redraw()

    def redraw(self) -> None:
        vetting = self.state.vetting
        if not self._has_chosen:
            self.which.set_value(working_keep(vetting))
        self.own.setEnabled(self.survey.value() is None)
        try:
            ranges, rows = parse_intervals(self._ranges()), self._rows()
        except InputError as error:
            self.problems.error("ranges", str(error))
            self._offer(NO_IDS)
            return
        self.problems.clear("ranges")
        inside = wholly_inside(vetting.listed.relations.extent[rows], ranges).sum()
        self.inside.setText(f"{inside:,} of the set lie in them." if ranges else "")
        self.restrict.setEnabled(bool(ranges))
        empty = "The set is empty: accept some relations, or choose another set."
        self.summary.setText(vetting_remark(vetting, rows) if len(rows) else empty)
        self._offer(rows)
        self.recipe.setEnabled(self.which.value() is not None)
        for plot, figure in zip(self.plots, coverage_figures(vetting, rows, ranges), strict=True):
            show_figure(plot, figure, keep_zoom=True)

    def _offer(self, rows: Ints) -> None:
        for control in (self.export_table, self.report):
            control.setEnabled(len(rows) > 0)
        pages = f"A PDF of {count_pages(rows):,} pages, with one for each relation of the set."
        self.pages.setText(pages if len(rows) else "")

    def _choose(self) -> None:
        self._has_chosen = True
        self.redraw()

    def _open(self, key: str, index: int) -> None:
        listed, rows = self.state.vetting.listed, self._rows()
        rows = rows if key == "In the set" else np.delete(np.arange(len(listed)), rows)
        self.vet_wanted.emit(int(listed.candidates[rows[index]]))

    def _export(self) -> None:
        project, vetting, rows = self.project, self.state.vetting, self._rows()
        if path := self.ask_output(
            "Export the relations", "_".join([*vetting.settings.labels, "relations"]), TABLE_FORMATS
        ):
            self.run(
                f"export {path}",
                f"Writing {path.name}",
                lambda progress: export_set(project, vetting, rows, path, progress=progress),
                lambda relations: self.messages.info("saved", f"Saved {path}. {describe(relations)}"),
            )

    def _report(self) -> None:
        from specstudio.gui.panels.relations.report import save_report

        if path := self.ask_output("Save the vetting report", "vetting_report", {"PDF": (".pdf",)}):
            save_report(self, self.state, self._rows(), self.columns, path)

    def _recipe(self) -> Recipe:
        return search_recipe(self.project, self.state.vetting, self._settings())
