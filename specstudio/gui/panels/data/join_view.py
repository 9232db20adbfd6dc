"""Joining a label table: the proposed columns, and what they leave unmatched."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable
from specstudio.gui.panel import Panel
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import STRETCH, button, column, row, tabs
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue
from specstudio.project.joining import (
    ROW_ORDER,
    Duplicates,
    Join,
    Matches,
    join_labels,
    key_columns,
    match_rows,
    propose_join,
    with_paths,
)

_LISTS = ("Rows that match", "Spectra with no row", "Rows with no spectrum", "Duplicate rows")


class JoinView(QWidget):
    opened = Signal()
    closed = Signal()

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel, self._path, self._table = panel, Path(), DataTable()
        self.table_column = Choice(tip="The column of the table that identifies a spectrum.", letters=11)
        self.spectrum_column = Choice(tip="Letter case, spaces, folders and file suffixes are ignored.")
        self.duplicates = Choice(
            {rule.value: rule for rule in Duplicates}, "When rows with one key disagree.", letters=12
        )
        self.summary = Text(bold=True)
        self.join = button("Join", self._join, "Give the spectra these labels.", primary=True)
        self._views = [TableView() for _ in _LISTS]
        self.lists = tabs(dict(zip(_LISTS, self._views, strict=True)))
        controls = row(
            *(
                Text("Table's", wrap=False),
                self.table_column,
                Text("= spectrum's", wrap=False),
                self.spectrum_column,
            ),
            *(
                Text("Duplicates:", wrap=False),
                self.duplicates,
                STRETCH,
                self.join,
                button("Cancel", self.closed.emit),
            ),
        )
        self.setLayout(column(controls, self.summary, (self.lists, 1), margin=4))
        for choice in (self.table_column, self.spectrum_column, self.duplicates):
            choice.chosen.connect(self.preview)

    def open_table(self, path: Path) -> None:
        project = self._panel.project

        def work(_: Progress) -> tuple[DataTable, Join | None]:
            table = read_table(path)
            return table, propose_join(with_paths(project), table)

        def done(found: tuple[DataTable, Join | None]) -> None:
            self._path, (self._table, proposal) = path, found
            columns = {name: name for name in key_columns(self._table)}
            self.table_column.set_options({"Choose…": None, **columns, "(row order)": ROW_ORDER})
            self.spectrum_column.set_options(key_columns(catalogue(project)))
            self.table_column.set_value(proposal and proposal.table_column)
            self.spectrum_column.set_value(proposal.spectrum_column if proposal else "name")
            self.opened.emit()
            self.preview()

        self._panel.run("table", f"Reading {path.name}", work, done)

    def _chosen(self) -> Join:
        return Join(self.table_column.value(), self.spectrum_column.value(), self.duplicates.value())

    def preview(self) -> None:
        spectra, table, join = with_paths(self._panel.project), self._table, self._chosen()
        self.join.setEnabled(False)
        self.spectrum_column.setEnabled(join.table_column != ROW_ORDER)
        self._show_lists(DataTable(), spectra, table, DataTable())
        if self.table_column.value() is None:
            self.summary.setText(
                f"No column of {self._path.name} matches the spectra. Choose one, or join by row order."
            )
            return

        def done(matches: Matches) -> None:
            self.summary.setText(
                f"{self._path.name}: {matches.n_matched:,} of {len(spectra):,} spectra match {join}."
            )
            self.join.setEnabled(matches.n_matched > 0)
            matched = matches.rows >= 0
            self._show_lists(
                DataTable(
                    {"spectrum": spectra["name"][matched], **table.take(matches.rows[matched]).columns}
                ),
                spectra.take(~matched),
                table.take(matches.unmatched_rows),
                table.take(matches.duplicate_rows),
            )

        self.summary.setText(self._path.name)
        self._panel.run("join", "Matching rows", lambda _: match_rows(spectra, table, join), done)

    def _show_lists(self, *tables: DataTable) -> None:
        for index, (view, table) in enumerate(zip(self._views, tables, strict=True)):
            view.set_table(table)
            self.lists.setTabText(index, f"{_LISTS[index]} ({len(table):,})")

    def _join(self) -> None:
        panel, path, table, join = self._panel, self._path, self._table, self._chosen()

        def done(matches: Matches) -> None:
            panel.messages.info(
                "join", f"{matches.n_matched:,} spectra got labels from {path.name}, joined {join}."
            )
            self.closed.emit()

        panel.run("join", "Joining labels", lambda _: join_labels(panel.project, path, table, join), done)
