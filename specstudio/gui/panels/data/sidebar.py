"""The Data panel's groups of controls: label layers, subsets and preparation."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.panels.data.spectra_table import SpectraTable
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row
from specstudio.gui.widgets.messages import Remedy
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.text import Readout
from specstudio.gui.widgets.view import Context, View
from specstudio.project.catalogue import (
    LABELS,
    Selection,
    Subset,
    remove_labels,
    remove_subset,
    rows_for,
    save_subset,
    unused_subset_name,
)
from specstudio.project.preparation import (
    Prepared,
    prepare,
    prepare_settings,
    set_prepare_settings,
)


class LabelLayers(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.layer = Choice(tip="The tables that have given labels. Where they disagree, the latest wins.")
        self.remove = button(
            "Remove", lambda: remove_labels(self.project, self.layer.value()), "Take these labels off."
        )
        self.setLayout(row((self.layer, 1), self.remove))

    def refresh(self) -> None:
        self.layer.set_options(self.project.keys(LABELS) or {"No label tables": None})
        self.setEnabled(self.layer.value() is not None)


class SubsetControls(View):
    def __init__(self, context: Context, box: SelectionBox, spectra: SpectraTable) -> None:
        super().__init__(context)
        self._box, self._spectra = box, spectra
        self.name = QLineEdit(placeholderText="Name for a new subset")
        self.name.returnPressed.connect(self._save_shown)
        self.from_shown = button("From shown", self._save_shown, "The spectra in the table.")
        self.from_selected = button("From selected", self._save_selected, "The selected rows.")
        self.forget = button("Forget this subset", self._forget, "Its spectra stay in the project.")
        self.setLayout(column(self.name, row(self.from_shown, self.from_selected), self.forget, spacing=4))

    def refresh(self) -> None:
        self.forget.setEnabled(self._box.value().subset is not None)

    def _save(self, subset: Subset) -> None:
        name = self.name.text().strip() or unused_subset_name(self.project, "Untitled")
        save_subset(self.project, name, subset)
        self.name.clear()
        self._box.set_value(Selection(subset=name))

    def _save_shown(self) -> None:
        subset = self._box.columns.subset(self.project, self._box.value())
        if self._spectra.find_name.text().strip():
            subset = replace(subset, where="", ids=self._spectra.table.table["id"])
        self._save(subset)

    def _save_selected(self) -> None:
        rows = rows_for(self.project, self.workspace.selection.ids)
        if not len(rows):
            raise InputError("Select some spectra first, in the table or in a plot.")
        self._save(Subset(ids=rows["id"]))

    def _forget(self) -> None:
        remove_subset(self.project, self._box.subset.value())


class PreparationControls(View):
    prepared = Signal()

    def __init__(self, context: Context, box: SelectionBox) -> None:
        super().__init__(context)
        self._box = box
        self.form = SettingsForm(prepare_settings(self.project))
        self.form.changed.connect(lambda: set_prepare_settings(self.project, self.form.last_valid))
        tip = "Clean, shift to rest, degrade and bin the spectra shown. A search does this itself if need be."
        self.prepare = button("Prepare", self._prepare, tip)
        self.state = Readout(lines=2, quiet=True)
        self.setLayout(column(self.form, self.prepare, self.state, spacing=4))

    def refresh(self, state: str) -> None:
        self.form.set_value(prepare_settings(self.project))
        self.state.setText(state)

    def _prepare(self) -> None:
        columns = self._box.columns
        rows = rows_for(self.project, columns.table["id"][columns.passing(self.project, self._box.value())])
        self.form.value()

        def done(prepared: Prepared) -> None:
            self.messages.warning("prepare", prepared.skipped_summary(), self._selecting(prepared.skipped))
            self.messages.info("moved", prepared.moved_summary(), self._selecting(prepared.moved))
            self.prepared.emit()

        self.run("prepare", "Preparing spectra", lambda progress: prepare(self.project, rows, progress), done)

    def _selecting(self, rows: DataTable) -> Remedy:
        return "Select them", lambda: self.workspace.selection.set(rows["id"])
