"""Joining a label table: the proposed columns, and what they leave unmatched."""

from PySide6.QtCore import Signal

from specstudio.engine.table import DataTable
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, column, row
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text
from specstudio.project.catalogue import catalogue
from specstudio.project.joining import (
    ROW_ORDER,
    Duplicates,
    Join,
    Matches,
    Proposal,
    join_labels,
    key_columns,
    match_rows,
    part_choices,
    with_paths,
)
from specstudio.project.name_parts import Part

_LISTS = ("Rows that match", "Spectra with no row", "Rows with no spectrum", "Duplicate rows")


class JoinView(Tab[Proposal]):
    closed = Signal()

    def build(self) -> None:
        self.table_column = Choice(tip="The column of the table that identifies a spectrum.", letters=11)
        self.spectrum_column = Choice(tip="Letter case, spaces, folders and file suffixes are ignored.")
        self.part = Choice(
            tip="Match only the part in brackets, and the same part of the others.", letters=16
        )
        self.spectrum_column.chosen.connect(self._offer_parts)
        self.duplicates = Choice(
            {rule.value: rule for rule in Duplicates}, "When rows with one key disagree.", letters=12
        )
        self.summary = Text(bold=True)
        self.join = button("Join", self._join, "Give the spectra these labels.", primary=True)
        self._views = [TableView() for _ in _LISTS]
        self.lists: Tabs[None] = Tabs(dict(zip(_LISTS, self._views, strict=True)))
        pair = Text("Table's", wrap=False), self.table_column, Text("= spectrum's", wrap=False)
        rule = Text("Duplicates:", wrap=False), self.duplicates
        self.remarks = Text()
        controls = row(*pair, self.spectrum_column, (self.part, 1), *rule)
        outcome = row((self.summary, 1), self.join, button("Cancel", self.closed.emit))
        self.setLayout(column(controls, outcome, self.remarks, (self.lists, 1), margin=4))
        for choice in (self.table_column, self.spectrum_column, self.part, self.duplicates):
            choice.chosen.connect(self.preview)

    def redraw(self) -> None:
        proposed, columns = self.state.join, {name: name for name in key_columns(self.state.table)}
        self.table_column.set_options({"Choose…": None, **columns, "(row order)": ROW_ORDER})
        self.spectrum_column.set_options(key_columns(catalogue(self.project)))
        self.table_column.set_value(proposed and proposed.table_column)
        self.spectrum_column.set_value(proposed.spectrum_column if proposed else "name")
        self._offer_parts(proposed.part if proposed else None)
        self.remarks.setText(" ".join(self.state.table.remarks))
        self.remarks.setVisible(bool(self.state.table.remarks))
        self.preview()

    def _offer_parts(self, chosen: Part | None = None) -> None:
        parts = part_choices(catalogue(self.project), self.spectrum_column.value(), chosen)
        self.part.set_options({"all of it": None, **parts})
        self.part.set_value(chosen)

    def _chosen(self) -> Join:
        return Join(
            self.table_column.value(),
            self.spectrum_column.value(),
            self.duplicates.value(),
            self.part.value(),
        )

    def preview(self) -> None:
        spectra, table, join = with_paths(self.project), self.state.table, self._chosen()
        self.join.setEnabled(False)
        for choice in (self.spectrum_column, self.part):
            choice.setEnabled(join.table_column != ROW_ORDER)
        self._show_lists(DataTable(), spectra, table, DataTable())
        if self.table_column.value() is None:
            self.summary.setText(
                f"No column of {self.state.path.name} matches. Choose one and a part, or row order."
            )
            return

        def done(matches: Matches) -> None:
            self.summary.setText(
                f"{self.state.path.name}: {matches.n_matched:,} of {len(spectra):,} spectra match {join}."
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

        self.summary.setText(self.state.path.name)
        self.run(
            "match",
            "Matching rows",
            lambda _: match_rows(spectra, table, join),
            done,
            optional=False,
            over=[self.lists],
        )

    def _show_lists(self, *tables: DataTable) -> None:
        for index, (view, table) in enumerate(zip(self._views, tables, strict=True)):
            view.set_table(table if "source_row" in table else table.renamed({"id": "table_id"}))
            self.lists.setTabText(index, f"{_LISTS[index]} ({len(table):,})")

    def _join(self) -> None:
        path, table, join = self.state.path, self.state.table, self._chosen()

        def done(matches: Matches) -> None:
            self.messages.info(
                "join", f"{matches.n_matched:,} spectra got labels from {path.name}, joined {join}."
            )
            self.closed.emit()

        self.run("join", "Joining labels", lambda _: join_labels(self.project, path, table, join), done)
