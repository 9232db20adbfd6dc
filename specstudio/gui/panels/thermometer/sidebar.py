"""The controls: which relations, which spectra, and how to combine."""

from functools import partial

from PySide6.QtCore import Signal

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.ratios.relations import RelationSet
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.text import Readout, Text, heading
from specstudio.gui.widgets.view import Context, View
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.catalogue import catalogue
from specstudio.project.relations.validation import TESTED
from specstudio.project.thermometer.measuring import (
    MEASURED,
    SETUP,
    ThermometerSetup,
    apply_recipe,
    current_setup,
    export_results,
)
from specstudio.project.thermometer.sets import (
    IMPORTED,
    caution_for,
    describe_set,
    load_set,
    set_fingerprint,
    sets_on_offer,
)


class Sidebar(View):
    measure_wanted, spectra_wanted, table_wanted = Signal(), Signal(), Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._described: tuple[object, RelationSet] | None = None
        self.sets = Choice(tip="The built-in set, this project's vetted relations, or an imported table.")
        self.description, self.caution = Readout(lines=8, quiet=True), Text(bold=True)
        self.remove = button("Remove", self._remove, "Take this imported table out of the project.")
        self.selection, self.form = SelectionBox(self.workspace), SettingsForm(ThermometerSettings())
        self.measure = button(
            "Measure", self.measure_wanted.emit, "Measure the chosen spectra.", primary=True
        )
        self.export_table = button("Export…", self._export, "Save the results as a table.")
        self.recipe = RecipeButton(lambda: apply_recipe(self.project))
        self.sets.setAccessibleName("Relation set")
        self.sets.chosen.connect(self._store)
        self.form.changed.connect(self._store)
        self.selection.subset.chosen.connect(self._store)
        self.selection.where.editingFinished.connect(self._store)
        self.setLayout(
            column(
                heading("Relations"),
                self.sets,
                self.description,
                row(
                    button("Import a table…", self.table_wanted.emit, "Ours, or one made elsewhere."),
                    self.remove,
                ),
                heading("Spectra"),
                self.selection,
                button("Add spectra…", self.spectra_wanted.emit, "Or drop files and folders on the window."),
                heading("Method"),
                self.form,
                self.measure,
                row(self.export_table, self.recipe),
                self.caution,
            )
        )

    def setup(self) -> ThermometerSetup:
        return ThermometerSetup(self.sets.value(), self.selection.value(), self.form.value())

    def _export(self) -> None:
        self.export(
            "Export the results", "temperatures", TABLE_FORMATS, partial(export_results, self.project)
        )

    def refresh(self) -> None:
        project, setup = self.project, current_setup(self.project)
        self.sets.set_options(sets_on_offer(project))
        self.sets.set_value(setup.relation_set)
        if not self.selection.where.hasFocus():
            self.selection.set_value(setup.selection)
        self.form.set_value(setup.settings)
        self.form.show_field("best_n", setup.settings.combine == Combination.BEST)
        self.remove.setEnabled(setup.relation_set in project.keys(IMPORTED))
        self.measure.setEnabled(len(catalogue(project)) > 0)
        for control in (self.export_table, self.recipe):
            control.setEnabled(bool(project.keys(MEASURED)))
        earlier = self._described

        def load(progress: Progress) -> tuple[object, RelationSet] | InputError:
            try:
                stamp = set_fingerprint(project, setup.relation_set), project.revision(TESTED)
                if earlier and earlier[0] == stamp:
                    return earlier
                return stamp, load_set(project, setup.relation_set, progress, folds=False)
            except InputError as error:
                return error

        self.run("set", "Weighing the relations", load, self._describe, optional=False)

    def _describe(self, loaded: tuple[object, RelationSet] | InputError) -> None:
        caution = ""
        if isinstance(loaded, InputError):
            self.description.setText(str(loaded))
        else:
            self._described, relations = loaded, loaded[1]
            self.description.setText(describe_set(relations, self.form.last_valid.combine))
            caution = caution_for(relations)
        self.caution.setText(caution)
        self.caution.setVisible(bool(caution))

    def _store(self) -> None:
        setup = ThermometerSetup(self.sets.value(), self.selection.value(), self.form.last_valid)
        if setup != current_setup(self.project):
            self.project.put("Change the thermometer", SETUP, setup)

    def _remove(self) -> None:
        self.project.put(f"Remove {self.sets.value()}", IMPORTED, None, self.sets.value())
