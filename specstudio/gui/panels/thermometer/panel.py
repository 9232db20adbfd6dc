"""What are Teff, log g and [Fe/H] for these new spectra, and how well are they known?"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from specstudio.engine.arrays import Ints
from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.dropping import Dropped, load_dropped
from specstudio.gui.panel import Panel
from specstudio.gui.panels.thermometer.import_view import ImportView
from specstudio.gui.panels.thermometer.results_view import ResultsView
from specstudio.gui.panels.thermometer.sidebar import Sidebar
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.layout import boxed, row, settings_column
from specstudio.gui.workspace import Workspace
from specstudio.project.batch import failure_summary
from specstudio.project.catalogue import NO_IDS, catalogue
from specstudio.project.relations.validation import TESTED
from specstudio.project.results import Staleness
from specstudio.project.thermometer.inspecting import Results, beside_labels
from specstudio.project.thermometer.measuring import (
    MEASURED,
    THERMOMETER_SHELVES,
    Measured,
    current_setup,
    measure,
)
from specstudio.project.thermometer.sets import holds_relations, search_staleness


class ThermometerPanel(Panel):
    watched = (*THERMOMETER_SHELVES, TESTED)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.sidebar, self.results, self.importer = (
            Sidebar(self.context),
            ResultsView(self.context),
            ImportView(self.context),
        )
        self.sidebar.measure_wanted.connect(self.measure)
        self.sidebar.spectra_wanted.connect(self.ask_for_spectra)
        self.sidebar.table_wanted.connect(self.ask_for_relations)
        self.empty = EmptyState(
            "No spectra yet",
            "Drop raw spectra here for Teff, log g and [Fe/H]. Each is shifted to rest, degraded to the "
            "relations' resolution and measured; it need not be normalised.",
            ("Open spectra…", self.ask_for_spectra),
        )
        self.unmeasured = EmptyState(
            "Nothing is measured yet",
            "Choose the relations and the spectra on the left, and press Measure.",
        )
        self._views = QStackedWidget()
        for view in (self.empty, self.unmeasured, self.results, self.importer):
            self._views.addWidget(view)
        self._measured: Measured | None = None
        self.importer.toggled.connect(self._show_view)
        self._area = boxed(row(self._views))
        self.show_page(boxed(row(settings_column(self.sidebar), (self._area, 1))))

    def refresh(self) -> None:
        project = self.project

        def load(_: Progress) -> tuple[Results | None, Staleness | None]:
            stale = search_staleness(project, current_setup(project).relation_set)
            if (measured := project.get(MEASURED)) is None:
                return None, stale
            return Results(measured, beside_labels(project, measured)), stale or measured.staleness(project)

        self.sidebar.refresh()
        self._show_view()
        self.run(
            "state",
            "Reading the results",
            load,
            lambda state: self._show(*state),
            optional=False,
            over=[self._area],
        )

    def _show(self, results: Results | None, stale: Staleness | None) -> None:
        if (measured := results.measured if results else None) is not self._measured:
            self._measured = measured
            self._tell_of_failures(results.table if results else None)
        search_again = ("Open Relations", lambda: self.workspace.panel_wanted.emit("Relations"))
        remedy = search_again if stale and stale.upstream else ("Measure again", self.measure)
        self.messages.stale(stale, remedy)
        if results is not None:
            self.results.show_result(results)
        self._show_view()

    def _tell_of_failures(self, table: DataTable | None) -> None:
        self.messages.clear("failed")
        if table is not None and (summary := failure_summary(table)):
            correct = ("Correct it in Data", self.workspace.readings_wanted.emit)
            correctable = table["unknown_resolution"][table["reason"] != ""].any()
            self.messages.warning("failed", summary, *([correct] if correctable else []))

    def _show_view(self) -> None:
        waiting = self.unmeasured if len(catalogue(self.project)) else self.empty
        view = self.results if self._measured else waiting
        self._views.setCurrentWidget(self.importer if self.importer.is_open else view)

    def measure(self, then_select: Ints = NO_IDS) -> None:
        project, setup = self.project, self.sidebar.setup()

        def done(_: Measured) -> None:
            if len(then_select):
                self.workspace.selection.set(then_select)

        self.messages.clear("saved")
        self.run("measure", "Measuring spectra", partial(measure, project, setup), done, over=[self._area])

    def ask_for_spectra(self) -> None:
        if paths := dialogs.ask_files(self, "Open spectra to measure"):
            self.accept_files(paths)

    def ask_for_relations(self) -> None:
        if path := dialogs.ask_file(self, "Import a relation table"):
            self.importer.open_table(path)

    def accept_files(self, paths: Sequence[Path]) -> None:
        load_dropped(self, paths, holds_relations, self._take_dropped)

    def _take_dropped(self, dropped: Dropped) -> None:
        dropped.tell_of_failures(self)
        if dropped.tables:
            self.importer.open_table(dropped.tables[0])
        elif dropped.report and (dropped.report.n_spectra or dropped.report.repeated):
            self.sidebar.refresh()
            self.measure(dropped.new_ids[:1])
