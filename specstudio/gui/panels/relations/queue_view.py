"""The list of relations to vet, with its filter, order, progress and bulk decisions."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QMenu, QProgressBar, QStyledItemDelegate, QWidget

from specstudio.engine.arrays import Ints
from specstudio.engine.label_text import with_unit
from specstudio.engine.ratios.number_text import number_format, precision_cells
from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.vetting import Shortlist
from specstudio.engine.table import DataTable
from specstudio.gui.theme import Colour, Theme
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import column, menu_button, row
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text, tooltip
from specstudio.project.relations.queue import Hints, QueueOrder, Show, queue_rows, to_do

WIDTH = 228
MARKS = {Verdict.UNVETTED: "", Verdict.ACCEPTED: "✓", Verdict.REJECTED: "✗", Verdict.SKIPPED: "…"}
VERDICT_COLOURS = {
    Verdict.UNVETTED: Colour.GREY,
    Verdict.ACCEPTED: Colour.GREEN,
    Verdict.REJECTED: Colour.RED,
    Verdict.SKIPPED: Colour.GREY,
}
SECOND_LOOK_MARK = "?"
_MARK_COLOURS = {MARKS[verdict]: colour for verdict, colour in VERDICT_COLOURS.items()}
_AHEAD = 4
_COLUMN_WIDTHS, _MIXED_WIDTHS = (30, 62, 56, 40), (24, 56, 84, 40)


class _MarkPainter(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        option.font.setBold(True)
        option.displayAlignment = Qt.AlignmentFlag.AlignCenter
        colour = Theme.current().colour(_MARK_COLOURS.get(option.text, Colour.ORANGE))
        option.palette.setColor(QPalette.ColorRole.Text, colour)


class QueueView(QWidget):
    chosen = Signal(int)
    """A candidate, to be shown."""
    rearranged = Signal()
    bulk_decided = Signal(object, object)
    """Candidates, and their verdict."""

    def __init__(self) -> None:
        super().__init__()
        self.filter = Choice({show.value: show for show in Show}, "Which relations to list.", letters=4)
        self.order = Choice(
            {order.value: order for order in QueueOrder},
            "Which come first. Doubt is the weight of the hints.",
            letters=4,
        )
        self.table = TableView()
        self.table.setToolTip(
            tooltip("✓ accepted, ✗ rejected, … skipped, ? its fit has changed since.\nσ is the precision.")
        )
        self.table.setItemDelegateForColumn(0, _MarkPainter(self))
        self.progress = QProgressBar()
        self.tally = Text(quiet=True, wrap=False)
        self.bulk_menu = QMenu(self)
        self.bulk = menu_button("Decide many", self.bulk_menu)
        self._listed: Shortlist | None = None
        self._rows: Ints = np.empty(0, dtype=int)
        self.setFixedWidth(WIDTH)
        choices = row((self.filter, 4), (self.order, 5), spacing=3)
        self.setLayout(
            column(choices, (self.table, 1), self.progress, row((self.tally, 1), self.bulk), spacing=4)
        )
        self.filter.chosen.connect(self.rearranged)
        self.order.chosen.connect(self._reorder)
        self.table.rows_selected.connect(self._announce)
        self.bulk_menu.aboutToShow.connect(self._fill_bulk_menu)

    @property
    def rows(self) -> Ints:
        """Rows of the shortlist, from the top of the list down."""
        return self._rows[self.table.order]

    def show_list(self, listed: Shortlist, hints: Hints) -> None:
        self._listed, self._rows = listed, queue_rows(listed, hints, self.filter.value(), self.order.value())
        # A progress bar repaints the window at once, so it goes before anything else needs painting.
        self.progress.setMaximum(max(len(listed), 1))
        self.progress.setValue(len(listed) - int(to_do(listed).sum()))
        self.progress.setFormat(f"%v of {len(listed):,} vetted")
        relations = listed.relations
        marks = [
            MARKS[verdict] + SECOND_LOOK_MARK * again
            for verdict, again in zip(relations.verdict.tolist(), listed.second_look.tolist(), strict=True)
        ]
        counts = [len(hints.get(candidate, ())) or np.nan for candidate in listed.candidates.tolist()]
        precisions, unit = precision_cells(relations)
        columns = {
            "mark": np.array(marks, str),
            "wavelength": relations.wavelength,
            "precision": precisions,
            "hints": np.array(counts, float),
        }
        self.table.set_table(
            DataTable(columns).take(self._rows),
            headings={
                "mark": "",
                "wavelength": "λ (Å)",
                "precision": with_unit("σ", unit),
                "hints": "Hints",
            },
            formats={"wavelength": ".1f", "precision": number_format(relations.unit)},
        )
        for place, width in enumerate(_COLUMN_WIDTHS if precisions is relations.precision else _MIXED_WIDTHS):
            self.table.setColumnWidth(place, width)
        self.tally.setText(
            "  ".join(f"{MARKS[v]} {listed.count(v)}" for v in (Verdict.ACCEPTED, Verdict.REJECTED))
        )

    def point_at(self, row: int) -> None:
        """Select it, with the next few in sight, unless the user has just done so."""
        wanted = np.flatnonzero(self._rows == row)
        if not np.array_equal(wanted, self.table.selected_rows()):
            for place in np.flatnonzero(self.rows == row).tolist():
                self.table.scrollTo(self.table.model().index(min(place + _AHEAD, len(self._rows) - 1), 0))
            self.table.select_rows(wanted)

    def _reorder(self) -> None:
        header = self.table.horizontalHeader()
        header.setSortIndicator(-1, header.sortIndicatorOrder())
        self.rearranged.emit()

    def _announce(self) -> None:
        selected = self.table.selected_rows()
        if self._listed is not None and len(selected) == 1:
            self.chosen.emit(int(self._listed.candidates[self._rows[selected[0]]]))

    def _fill_bulk_menu(self) -> None:
        self.bulk_menu.clear()
        if self._listed is None:
            return
        waiting = self._rows[to_do(self._listed)[self._rows]]
        groups = (
            (waiting, "still to do in this list", (Verdict.ACCEPTED, Verdict.REJECTED)),
            (
                self._rows[self.table.selected_rows()],
                "selected",
                (Verdict.ACCEPTED, Verdict.REJECTED, Verdict.UNVETTED),
            ),
        )
        for rows, which, verdicts in groups:
            candidates = self._listed.candidates[rows]
            for verdict in verdicts:
                action = self.bulk_menu.addAction(
                    f"{verdict.verb} the {len(rows):,} {which}",
                    partial(self.bulk_decided.emit, candidates, verdict),
                )
                action.setEnabled(len(rows) > 0)
            self.bulk_menu.addSeparator()
