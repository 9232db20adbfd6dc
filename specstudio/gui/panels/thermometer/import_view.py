"""Importing a relation table: ours at once, another's through a mapping of its columns."""

from pathlib import Path

from PySide6.QtCore import Signal

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import STRETCH, button, column, row
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text, heading
from specstudio.gui.widgets.view import Context, View
from specstudio.io.relations.foreign import ColumnMapping, propose_mapping
from specstudio.io.relations.native import is_relation_table, read_relations, relations_from_table
from specstudio.io.tables import read_table
from specstudio.project.thermometer.measuring import add_set
from specstudio.project.thermometer.sets import describe_formula, describe_set

_FIELD_WIDTH = 190


class ImportView(View):
    toggled = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._name = ""
        self.is_open = False
        self.title, self.table, self.outcome = heading(""), TableView(), Text()
        self.form = SettingsForm(ColumnMapping())
        self.form.changed.connect(self._preview)
        for field in self.form.fields.values():
            field.setFixedWidth(_FIELD_WIDTH)
        self.accept = button("Import", self._accept, primary=True)
        explanation = Text(
            "Each relation gives the label as a polynomial of the mean flux in the numerator's window over "
            "that in the denominator's. Name the columns as in the table, with commas between several.",
            quiet=True,
        )
        buttons = row(self.accept, button("Cancel", self._close), STRETCH)
        for part in (self.form, self.outcome):
            part.setFixedWidth(340)
        body = row(column(self.form, buttons, self.outcome, STRETCH, spacing=10), (self.table, 1), spacing=12)
        self.setLayout(column(self.title, explanation, (body, 1), margin=4))

    def open_table(self, path: Path) -> None:
        project = self.project

        def work(_: object) -> DataTable | None:
            if not is_relation_table(path):
                return read_table(path)
            add_set(project, path.name, read_relations(path))
            return None

        def done(table: DataTable | None) -> None:
            self._name, self.is_open = path.name, table is not None
            if table is not None:
                self.title.setText(f"Import {path.name}")
                self.table.set_table(table, formats=dict.fromkeys(table.columns, ".8g"))
                self.form.set_value(propose_mapping(table))
                self._preview()
            self.toggled.emit()

        self.run("import", f"Reading {path.name}", work, done)

    def _preview(self) -> None:
        try:
            relations = relations_from_table(self.table.table, {}, self.form.last_valid, self._name)
        except InputError as error:
            self.outcome.setText(str(error))
        else:
            self.outcome.setText(f"{describe_set(relations)}\n\nThe first: {describe_formula(relations)}")

    def _accept(self) -> None:
        add_set(
            self.project,
            self._name,
            relations_from_table(self.table.table, {}, self.form.value(), self._name),
        )
        self.messages.clear("error")
        self._close()

    def _close(self) -> None:
        self.is_open = False
        self.toggled.emit()
