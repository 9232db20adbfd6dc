"""What did I load, is it read correctly, and which labels belong to which spectrum?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable, sorted_rows
from specstudio.gui import dialogs
from specstudio.gui.dropping import Dropped, load_dropped
from specstudio.gui.panel import Panel
from specstudio.gui.panels.data.import_preview import ImportPreview
from specstudio.gui.panels.data.join_view import JoinView
from specstudio.gui.panels.data.label_view import LabelView
from specstudio.gui.panels.data.lost_files import check_files
from specstudio.gui.panels.data.own_label_view import OwnLabelView
from specstudio.gui.panels.data.questions import ask_questions
from specstudio.gui.panels.data.sidebar import LabelLayers, PreparationControls, SubsetControls
from specstudio.gui.panels.data.spectra_table import SpectraTable
from specstudio.gui.panels.data.spectrum_view import SpectrumView
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.layout import boxed, button, row, settings_column, split
from specstudio.gui.widgets.messages import Remedy
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.text import heading
from specstudio.gui.workspace import Workspace
from specstudio.io.spectra import Doubt
from specstudio.project.catalogue import CATALOGUE_SHELVES, catalogue, described, entries
from specstudio.project.column_snapshot import Columns
from specstudio.project.joining import is_label_table, read_labels
from specstudio.project.listing import Listing, in_turn, listing_of, preparation_state
from specstudio.project.loading import LoadReport
from specstudio.project.preparation import PREPARATION_SHELVES
from specstudio.project.sources import FAILURES, SOURCES
from specstudio.project.taking_labels import offer_labels


class DataPanel(Panel):
    watched = (*CATALOGUE_SHELVES, *PREPARATION_SHELVES, SOURCES, FAILURES)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._checked_revision: tuple[int, ...] | None = None
        self.empty = EmptyState(
            "No spectra yet",
            "Open or drop FITS spectra, stacks, text files or folders. Labels can follow from any table.",
            ("Open spectra…", self._ask_for_spectra),
            ("Open a folder…", self._ask_for_folder),
        )
        self.spectrum_view, self.label_view = SpectrumView(self.context), LabelView(self.context)
        self.import_preview = ImportPreview(self.context)
        self.join_view, self.own_label_view = JoinView(self.context), OwnLabelView(self.context)
        for view in (self.join_view, self.own_label_view):
            view.setParent(self)
            view.hide()
            view.closed.connect(partial(self._close_tab, view))
        self.tabs: Tabs[DataTable] = Tabs(
            {
                "Spectra": self.spectrum_view,
                "Labels": self.label_view,
                "How files are read": self.import_preview,
            }
        )
        self.spectra = SpectraTable(self.context)
        self.spectra.changed.connect(self._show_rows)
        self.table, self.find_name = self.spectra.table, self.spectra.find_name
        self._working = boxed(
            row(self._make_sidebar(), (split((self.tabs, 3), (self.spectra, 2), vertical=True), 1))
        )
        self.tabs.currentChanged.connect(self._show_tab)
        workspace.edited.connect(self._follow_results)
        self.shown.connect(self._follow_results)
        self.show_page(self._working)
        self.show_page(self.empty)

    def _make_sidebar(self) -> QWidget:
        self.filter = SelectionBox(self.workspace, results=True)
        self.filter.changed.connect(self._show_rows)
        self.add_labels = button(
            "Label table…", self._ask_for_labels, "Join labels from CSV, FITS, VOTable and more."
        )
        self.layers = LabelLayers(self.context)
        self.subsets = SubsetControls(self.context, self.filter, self.spectra)
        self.preparation = PreparationControls(self.context, self.filter)
        self.preparation.prepared.connect(self._show_comparison)
        return settings_column(
            heading("Add"),
            row(button("Spectra…", self._ask_for_spectra), button("Folder…", self._ask_for_folder)),
            self.add_labels,
            button("Labels from names or headers…", self._offer_own_labels),
            self.layers,
            heading("Filter and subsets"),
            self.filter,
            self.subsets,
            heading("Preparation for flux ratios"),
            self.preparation,
        )

    def refresh(self) -> None:
        table = described(self.project)
        self.show_page(self._working if len(table) or self.project.keys(FAILURES) else self.empty)
        self.layers.refresh()
        if np.array_equal(table["id"], self.filter.columns.table["id"]):
            self._show_rows()
        else:
            # Other spectra are shown at once. Their results may take a while to check.
            self._show_columns(Columns(table))
        if self._checked_revision != self.project.revision(SOURCES, FAILURES):
            self._checked_revision = self.project.revision(SOURCES, FAILURES)
            check_files(self)
            ask_questions(self, self._show_doubtful)

    def _follow_results(self) -> None:
        """Any edit may put a result out of date. The methods that can tell are slow to import."""
        project = self.project

        def work(_: Progress) -> Columns:
            from specstudio.project.columns import project_columns

            return project_columns(project)

        if self.isVisible() and len(entries(project)):
            self.run(
                "columns", "Gathering results", work, self._show_columns, optional=False, over=[self.table]
            )

    def _show_columns(self, columns: Columns) -> None:
        if columns is not self.filter.columns:
            self.filter.show_columns(columns)
            self.messages.info("left out", "\n".join(map(str, columns.left_out)))
            self._show_rows()

    def _show_rows(self) -> None:
        self.subsets.refresh()
        project, columns, selection = self.project, self.filter.columns, self.filter.value()
        sought, group, sort = self.find_name.text(), self.spectra.group.value(), self.table.sort

        def work(progress: Progress) -> tuple[Listing, Ints, str]:
            with in_turn(progress):
                listing = listing_of(project, columns, selection, sought, group, progress)
                return listing, sorted_rows(listing.table, sort), preparation_state(project, listing.chosen)

        def done(result: tuple[Listing, Ints, str]) -> None:
            listing, order, state = result
            self.spectra.show_listing(listing, sort, order)
            self.preparation.refresh(state)
            self.label_view.by_residual = listing.by_residual
            self.tabs.present(listing.found)

        undrawn = [tab for tab in self.tabs.pages.values() if isinstance(tab, Tab) and tab.previous is None]
        self.run("rows", "Listing spectra", work, done, optional=False, over=[self.table, *undrawn])

    def _ask_for_spectra(self) -> None:
        self.workspace.files_wanted.emit([])

    def _ask_for_folder(self) -> None:
        if folder := dialogs.ask_folder(self, "Open a folder of spectra"):
            self.accept_files([folder])

    def _ask_for_labels(self) -> None:
        if path := dialogs.ask_file(self, "Open a label table"):
            self._read_labels(path)

    def accept_files(self, paths: Sequence[Path]) -> None:
        load_dropped(self, paths, is_label_table, self._take_dropped)

    def _take_dropped(self, dropped: Dropped) -> None:
        report, tables = dropped.report, dropped.tables
        if report is None and not len(catalogue(self.project)):
            raise InputError(
                f"{tables[0].name} is a table, not a spectrum. Load spectra first, then their labels."
            )
        if report is not None:
            self._tell(report)
        if tables:
            self._read_labels(tables[0])
        if tables[1:]:
            self.messages.info(
                "table", f"Label tables are joined one at a time: {tables[1].name} was left out."
            )

    def _tell(self, report: LoadReport) -> None:
        """Questions have messages of their own, which stay until they are answered."""
        report = replace(report, told={it: names for it, names in report.told.items() if not it.is_doubt})
        remedies: list[Remedy] = [("Show", self.show_readings)] if report.failed or report.told else []
        remedies += [("Try them", partial(self.accept_files, report.skipped))] if report.skipped else []
        if report.needs_attention:
            self.messages.warning("load", str(report), *remedies)
        else:
            self.messages.info("load", str(report) if report.repeated else "")

    def _show_doubtful(self, doubt: Doubt) -> None:
        self.show_readings()
        self.import_preview.show_doubtful(doubt)

    def show_readings(self) -> None:
        self.tabs.setCurrentWidget(self.import_preview)

    def _show_comparison(self) -> None:
        self.tabs.setCurrentWidget(self.spectrum_view)
        self.spectrum_view.ensure_built()
        self.spectrum_view.compare()

    def _read_labels(self, path: Path) -> None:
        done = partial(self._open_tab, self.join_view, "Join labels")
        self.run("table", f"Reading {path.name}", lambda _: read_labels(self.project, path), done)

    def _offer_own_labels(self) -> None:
        done = partial(self._open_tab, self.own_label_view, "Labels from names or headers")
        self.run("table", "Reading a header", lambda _: offer_labels(self.project), done)

    def _open_tab(self, view: Tab[Any], title: str, state: object) -> None:
        view.present(state)
        if self.tabs.indexOf(view) < 0:
            self.tabs.addTab(view, title)
        self.tabs.setCurrentWidget(view)

    def _close_tab(self, view: QWidget) -> None:
        self.tabs.removeTab(self.tabs.indexOf(view))
        self.tabs.setCurrentWidget(self.label_view)

    def _show_tab(self) -> None:
        # The other tabs have tables of their own.
        self.spectra.setVisible(self.tabs.currentWidget() in (self.spectrum_view, self.label_view))
