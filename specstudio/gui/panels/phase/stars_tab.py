"""Every star with all that is known of it."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QLineEdit

from specstudio.engine.star_names import star_key
from specstudio.gui.panels.phase.star_tab import StarTab
from specstudio.gui.widgets.layout import STRETCH, button, column, row
from specstudio.gui.widgets.table_view import TableView
from specstudio.io.tables import TABLE_FORMATS, write_table
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.labels import star_table

HEADINGS = {
    "star": "Star",
    "period": "Period (d)",
    "epoch": "Epoch (MJD)",
    "ebv": "E(B-V)",
    "feh": "[Fe/H]",
    "ra": "RA (deg)",
    "dec": "Dec (deg)",
    "spectra": "Spectra",
    "labelled": "Labelled",
    "status": "Status",
    "flags": "Flags",
}
FORMATS = {"period": ".6f", "epoch": ".3f", "ebv": ".3f", "feh": "+.2f", "ra": ".4f", "dec": "+.4f"}
_DIGITS = (10, 10, 11, 6, 6, 8, 9, 7, 8, 12)
"""The widths of the columns. The last takes what is left."""


class StarsTab(StarTab):
    observed_wanted = Signal()

    def build(self) -> None:
        self.table = TableView()
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.rows_selected.connect(self._choose)
        self.new_name = QLineEdit()
        self.new_name.setPlaceholderText("a star's name")
        self.new_name.setMaximumWidth(160)
        self.new_name.returnPressed.connect(self._add)
        self.add = button("Add", self._add, "Add a star of this name.")
        self.remove = button(
            "Remove star",
            lambda: self.edit(edits.remove_star, self.state.key),
            "Its spectra stay in the project.",
        )
        controls = row(
            self.new_name,
            self.add,
            button("Add the stars of my spectra", self.observed_wanted.emit, "As their headers name them."),
            self.remove,
            STRETCH,
            button("Export list…", self._export, "The file can be loaded into another project."),
        )
        self.setLayout(column(controls, (self.table, 1), margin=4))

    def redraw(self) -> None:
        stars = star_table(self.project)
        self.table.set_table(stars, headings=HEADINGS, formats=FORMATS)
        for place, digits in enumerate(_DIGITS):
            self.table.setColumnWidth(place, self.fontMetrics().horizontalAdvance("0" * digits) + 10)
        self.table.select_rows(np.flatnonzero(stars["key"] == self.state.key))

    def _choose(self) -> None:
        if len(rows := self.table.selected_rows()):
            self.star_wanted.emit(str(self.table.table["key"][rows[0]]))

    def _add(self) -> None:
        name = self.new_name.text()
        edits.add_stars(self.project, [name])
        self.star_wanted.emit(star_key(name))
        self.new_name.clear()

    def _export(self) -> None:
        stars = star_table(self.project).without("key")
        self.export("Export the list of stars", "stars", TABLE_FORMATS, lambda path: write_table(path, stars))
