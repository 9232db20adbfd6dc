"""What did I load, is it read correctly, and which labels belong to which spectrum?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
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
from specstudio.gui.panels.data.spectrum_view import SpectrumView
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, row, settings_column, split
from specstudio.gui.widgets.messages import Remedy
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text, heading
from specstudio.gui.workspace import Workspace
from specstudio.io.spectra import Doubt
from specstudio.io.tables import TABLE_FORMATS, write_table
from specstudio.project.catalogue import CATALOGUE_SHELVES, catalogue, select
from specstudio.project.joining import is_label_table, read_labels
from specstudio.project.loading import LoadReport, remove_spectra
from specstudio.project.preparation import PREPARATION_SHELVES
from specstudio.project.sources import FAILURES, SOURCES
from specstudio.project.taking_labels import offer_labels
from specstudio.project.viewing import for_reading, named_like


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
        self._working = boxed(
            row(self._make_sidebar(), (split((self.tabs, 3), (self._make_table(), 2), vertical=True), 1))
        )
        self.tabs.currentChanged.connect(self._show_tab)
        self.show_page(self._working)
        self.show_page(self.empty)

    def _make_sidebar(self) -> QWidget:
        self.filter = SelectionBox(self.workspace)
        self.filter.changed.connect(self._show_rows)
        self.add_labels = button(
            "Label table…", self._ask_for_labels, "Join labels from CSV, FITS, VOTable and more."
        )
        self.layers, self.subsets = LabelLayers(self.context), SubsetControls(self.context, self.filter)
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

    def _make_table(self) -> QWidget:
        self.table = TableView(self.workspace.selection)
        self.find_name = QLineEdit(placeholderText="Find a name", clearButtonEnabled=True)
        self.find_name.textChanged.connect(self._show_rows)
        self.selected_count = Text(quiet=True, wrap=False)
        self.workspace.selection.changed.connect(self._count_selected)
        self.remove = button(
            "Remove selected", self._remove, "From the project only; files are not touched (Delete)."
        )
        QShortcut(
            QKeySequence.StandardKey.Delete,
            self.table,
            self.remove.click,
            context=Qt.ShortcutContext.WidgetShortcut,
        )
        self.select_all = button(
            "Select all", self.table.selectAll, "Overplot every spectrum shown (Ctrl+A)."
        )
        self.export_table = button("Export…", self._export)
        self._count_selected()
        controls = row(
            self.find_name, self.selected_count, STRETCH, self.select_all, self.remove, self.export_table
        )
        self._table_box = boxed(column(controls, (self.table, 1), spacing=4))
        return self._table_box

    def refresh(self) -> None:
        has_files = len(catalogue(self.project)) or self.project.keys(FAILURES)
        self.show_page(self._working if has_files else self.empty)
        self.layers.refresh()
        self._show_rows()
        if self._checked_revision != self.project.revision(SOURCES, FAILURES):
            self._checked_revision = self.project.revision(SOURCES, FAILURES)
            check_files(self)
            ask_questions(self, self._show_doubtful)

    def _show_rows(self) -> None:
        try:
            shown = select(self.project, self.filter.value())
        except InputError:
            # The filter shows what is wrong with it, and a half-typed one must not blank the table.
            shown = catalogue(self.project)
        self.subsets.refresh()
        self.preparation.refresh(shown)
        shown = named_like(shown, self.find_name.text())
        self.table.set_table(for_reading(shown).with_columns({"id": shown["id"]}))
        self.tabs.present(shown)

    def _count_selected(self) -> None:
        count = len(self.workspace.selection.ids)
        self.selected_count.setText(f"{count:,} selected" if count else "")
        self.remove.setEnabled(count > 0)

    def _remove(self) -> None:
        project, ids = self.project, self.workspace.selection.ids
        self.workspace.selection.set([])
        self.run(f"remove {ids[0]}", "Removing spectra", lambda _: remove_spectra(project, ids))

    def _export(self) -> None:
        table = for_reading(self.table.table.take(self.table.order))
        self.export("Export the table", "spectra", TABLE_FORMATS, lambda path: write_table(path, table))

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
        self._table_box.setVisible(self.tabs.currentWidget() in (self.spectrum_view, self.label_view))
