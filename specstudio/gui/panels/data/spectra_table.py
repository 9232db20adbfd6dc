"""The table of spectra, with the controls above it."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit

from specstudio.engine.arrays import Ints
from specstudio.engine.table import Sort
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, column, row
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.gui.widgets.view import Context, View
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.catalogue import Selection
from specstudio.project.listing import MAIN_COLUMNS, Listing
from specstudio.project.loading import remove_spectra


class SpectraTable(View):
    changed = Signal()
    """The user wants other rows or columns."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._selection = Selection()
        self.table = TableView(self.workspace.selection)
        self.find_name = QLineEdit(placeholderText="Find a name", clearButtonEnabled=True)
        self.find_name.setMaximumWidth(200)
        self.find_name.textChanged.connect(self.changed)
        self.group = Choice(
            [MAIN_COLUMNS], "Which columns the table shows. An export has them all.", letters=12
        )
        self.group.setAccessibleName("Columns")
        self.group.chosen.connect(self.changed)
        self.selected_count = ElidedLabel(quiet=True)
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
        self.export_table = button(
            "Export…", self._export, "The rows shown, with every label and current result."
        )
        self._count_selected()
        buttons = self.select_all, self.remove, self.export_table
        controls = row(self.find_name, self.group, (self.selected_count, 1), *buttons)
        self.setLayout(column(controls, (self.table, 1), spacing=4))

    def show_listing(self, listing: Listing, sort: Sort | None, order: Ints) -> None:
        """`order` is for that `sort`, which the user may have changed since."""
        self._selection = listing.selection
        self.group.set_options(listing.groups)
        self.table.set_table(
            listing.table, formats=listing.formats, order=order if sort == self.table.sort else None
        )

    def _count_selected(self) -> None:
        count = len(self.workspace.selection.ids)
        self.selected_count.set_text(f"{count:,} selected" if count else "")
        self.remove.setEnabled(count > 0)

    def _remove(self) -> None:
        project, ids = self.project, self.workspace.selection.ids
        self.workspace.selection.set([])
        self.run(f"remove {ids[0]}", "Removing spectra", lambda _: remove_spectra(project, ids))

    def _export(self) -> None:
        project, selection, ids = self.project, self._selection, self.table.table["id"][self.table.order]

        def write(path: Path) -> str:
            from specstudio.project.column_export import columns_to_export

            return columns_to_export(project, selection, ids=ids).write(path)

        self.export("Export the table", "spectra", TABLE_FORMATS, write)
