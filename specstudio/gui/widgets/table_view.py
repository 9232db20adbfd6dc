"""A sortable table that stays quick at 100,000 rows, because it sorts and selects in NumPy."""

from collections.abc import Mapping
from itertools import pairwise
from textwrap import indent
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QTableView

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.table import DataTable, Sort, as_text, is_text, sorted_rows
from specstudio.gui.widgets.text import tooltip
from specstudio.gui.workspace import SharedSelection
from specstudio.io.tables.cells import guard_formula
from specstudio.project.catalogue import BOOKKEEPING

Index = QModelIndex | QPersistentModelIndex
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_HORIZONTAL, _ASCENDING = Qt.Orientation.Horizontal, Qt.SortOrder.AscendingOrder
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_WIDEST_COLUMN = 240
# Qt slows to seconds on selections in thousands of pieces. The shared selection still holds them all.
_MOST_HIGHLIGHTED_RUNS = 200


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.headings: list[str] = []
        self.columns: list[Column] = []
        self.formats: list[str] = []
        self.indents: list[str] = []
        """Text would otherwise run into the number on its left."""
        self.order: Ints = np.empty(0, dtype=int)

    def rowCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = QModelIndex()) -> int:
        return len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def text(self, row: int, column: int) -> str:
        value = self.columns[column][self.order[row]].item()
        if isinstance(value, float):
            return "" if value != value else format(value, self.formats[column])
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.indents[index.column()] + self.text(index.row(), index.column())
        if role == _ALIGNMENT and not is_text(self.columns[index.column()]):
            return _RIGHT
        if role == _TOOLTIP and is_text(self.columns[index.column()]):
            return tooltip(self.text(index.row(), index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != _HORIZONTAL or section >= len(self.columns):
            return None
        if role == _ALIGNMENT:
            return _LEFT if is_text(self.columns[section]) else _RIGHT
        return indent(self.headings[section], self.indents[section]) if role == _DISPLAY else None


class TableView(QTableView):
    """With a shared selection, the table needs an `id` column. Rows are counted as in the table given."""

    rows_selected = Signal()
    """By the user, here."""

    def __init__(self, selection: SharedSelection | None = None) -> None:
        super().__init__()
        self.table = DataTable()
        self._shared, self._model = selection, _Model()
        self.sort: Sort | None = None
        self._quiet, self._fitted_rows = False, 0
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        header = self.horizontalHeader()
        # The table's own selection would have the header ask, cell by cell, if a column is wholly selected.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setHighlightSections(False)

        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, _ASCENDING)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort_by)
        self.selectionModel().selectionChanged.connect(self._publish_selection)
        if selection is not None:
            selection.changed.connect(self._follow_selection)

    def set_table(
        self,
        table: DataTable,
        *,
        headings: Mapping[str, str] | None = None,
        formats: Mapping[str, str] | None = None,
        order: Ints | None = None,
    ) -> None:
        """`headings` picks and names the columns shown; `formats` holds specs such as ".1f".

        `order` is what `sorted_rows` gives for the present `sort`, if a job has worked that out.
        """
        model, scrolled = self._model, self.verticalScrollBar().value()
        # Rows that arrive at the end must not move the view. Otherwise the selection is kept in sight.
        grows = (
            "id" in table
            and "id" in self.table
            and np.array_equal(table["id"][: len(self.table)], self.table["id"])
        )
        if headings is None:
            names = table.without(*BOOKKEEPING).columns
            headings = {
                name: f"{name} ({table.units[name]})" if table.units.get(name) else name for name in names
            }
        had_rows = len(model.order) > 0
        resize = list(headings) != model.names or not had_rows
        self._quiet = True
        model.beginResetModel()
        self.table, model.names, model.headings = table, list(headings), list(headings.values())
        model.columns = [table[name] for name in headings]
        model.formats = [(formats or {}).get(name, ".5f" if name == "mjd" else ".6g") for name in headings]
        texts = [is_text(column) for column in model.columns]
        model.indents = ["  " * (text and not before) for before, text in pairwise([True, *texts])]
        model.order = sorted_rows(table, self.sort) if order is None else order
        model.endResetModel()
        self._quiet = False
        self._mark_sorted_column()
        # Numbers stand at the right of their column, which must not carry them far from the rest.
        self.horizontalHeader().setStretchLastSection(any(texts[-1:]))
        if resize or len(table) > self._fitted_rows:
            self._fit_columns(narrow=resize)
        self.verticalScrollBar().setValue(scrolled)
        self._follow_selection(scroll=not (grows and had_rows))

    def _mark_sorted_column(self) -> None:
        """Columns come and go, and the mark must stay with the one that gives the order."""
        header, names = self.horizontalHeader(), self._model.names
        place = names.index(self.sort[0]) if self.sort and self.sort[0] in names else -1
        with QSignalBlocker(header):
            header.setSortIndicator(place, header.sortIndicatorOrder())

    def _fit_columns(self, *, narrow: bool) -> None:
        model, width = self._model, self.fontMetrics().horizontalAdvance
        self._fitted_rows = len(model.order)
        rows = range(0, len(model.order), 1 + len(model.order) // 12)
        for column, heading in enumerate(model.headings):
            longest = max((model.text(row, column) for row in rows), key=len, default="")
            if len(values := model.columns[column]) and values.dtype.kind == "f":
                # A number that is cut short reads as another, so the extremes must fit too.
                ends = (format(it.reduce(values), model.formats[column]) for it in (np.fmin, np.fmax))
                longest = max(longest, *ends, key=len)
            cells = min(width(model.indents[column] + longest) + 18, _WIDEST_COLUMN)
            least = 0 if narrow else self.columnWidth(column)
            self.setColumnWidth(
                column, max(least, *(width(line) + 24 for line in heading.split("\n")), cells)
            )

    def _sort_by(self, column: int, direction: Qt.SortOrder) -> None:
        chosen, known = self.selected_rows(), 0 <= column < len(self._model.names)
        self.sort = (self._model.names[column], direction != _ASCENDING) if known else None
        self._model.order = sorted_rows(self.table, self.sort)
        self.select_rows(chosen, scroll=False)
        self._follow_selection(scroll=False)
        self.viewport().update()

    @property
    def order(self) -> Ints:
        """The table's rows, from top to bottom."""
        return self._model.order

    def selected_rows(self) -> Ints:
        chosen = np.zeros(len(self.order), dtype=bool)
        for run in self.selectionModel().selection().toList():
            chosen[run.top() : run.bottom() + 1] = True
        return self.order[chosen]

    def select_rows(self, rows: Ints, *, scroll: bool = True) -> None:
        """Highlight rows, without announcing it."""
        edges = np.flatnonzero(np.diff(np.isin(self.order, rows), prepend=False, append=False))
        selection, model = QItemSelection(), self._model
        for top, end in edges.reshape(-1, 2)[:_MOST_HIGHLIGHTED_RUNS].tolist():
            selection.select(model.index(top, 0), model.index(end - 1, len(model.columns) - 1))
        self._quiet = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if len(edges) and scroll:
            first = model.index(int(edges[0]), max(self.columnAt(0), 0))
            self.selectionModel().setCurrentIndex(first, QItemSelectionModel.SelectionFlag.NoUpdate)
            self.scrollTo(first)
        self._quiet = False

    def _publish_selection(self) -> None:
        if self._quiet:
            return
        if self._shared is not None and "id" in self.table:
            self._quiet = True
            self._shared.set(self.table["id"][self.selected_rows()])
            self._quiet = False
        self.rows_selected.emit()

    def _follow_selection(self, *, scroll: bool = True) -> None:
        if self._shared is not None and "id" in self.table and not self._quiet:
            self.select_rows(np.flatnonzero(np.isin(self.table["id"], self._shared.ids)), scroll=scroll)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy_rows()
        elif event.key() == Qt.Key.Key_R and event.modifiers() == Qt.KeyboardModifier.ControlModifier:
            self._sort_by_current_column()
        else:
            super().keyPressEvent(event)

    def _sort_by_current_column(self) -> None:
        header, column = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (column, _ASCENDING)
        header.setSortIndicator(column, Qt.SortOrder.DescendingOrder if again else _ASCENDING)

    def _copy_rows(self) -> None:
        rows = self.table.take(self.selected_rows())
        columns = (rows[name] for name in self._model.names)
        cells = [map(guard_formula, it.tolist()) if is_text(it) else as_text(it).tolist() for it in columns]
        lines = [
            (guard_formula(" ".join(it.split())) for it in self._model.headings),
            *zip(*cells, strict=True),
        ]
        QGuiApplication.clipboard().setText("\n".join("\t".join(line) for line in lines))
