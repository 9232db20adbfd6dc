"""Choose the label points at which to run a synthesis code."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from specstudio.engine.errors import InputError
from specstudio.engine.psm.build import BuildSettings, full_grid_size, models_needed
from specstudio.engine.psm.model import Method
from specstudio.engine.psm.plan import PlanSettings
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.plots import Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.label_choice import LabelChoice, axis_label
from specstudio.gui.widgets.layout import STRETCH, button, column, row, settings_column, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel, Text, heading, tooltip
from specstudio.io.atomic import check_output
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.psm.planning import PLAN_SETUP, Plan, PlanSetup, plan_for, plan_recipe, write_plan


class PlanTab(Tab[Sequence[str]]):
    """Its state is the names of the project's models."""

    def build(self) -> None:
        self._stored: PlanSetup | None = None
        self.plan: Plan | None = None
        self.catalogue = ElidedLabel(quiet=True)
        self.forget = button(
            "Forget", lambda: self._set_catalogue(""), "Plan from ranges, or from a model alone."
        )
        self.ranges = QLineEdit(placeholderText="ranges: teff=4000:5500, logg=1:3")
        self.ranges.setToolTip(
            tooltip("Each label with its lowest and highest value. With a catalogue, they add labels to it.")
        )
        self.where = QLineEdit(placeholderText="where, e.g. fe_h > -1")
        self.where.setToolTip(tooltip("Comparisons joined by 'and' that every point must pass."))
        self.model = Choice(tip="Propose the points that add most to a model that you have.")
        self.form = SettingsForm(PlanSettings())
        self.needed = Text()
        self.save = button("Export…", self._export, "The points, the most useful first.")
        self.recipe = RecipeButton(lambda: plan_recipe(self.project, self._planned()[1]))
        self.x_label, self.y_label = LabelChoice("teff"), LabelChoice("logg", "feh")
        self.plot, self.table = Plot("Planned points"), TableView()
        controls = settings_column(
            heading("Choose points from"),
            row(
                button("Catalogue…", self._ask_for_catalogue, "A table of the labels of real stars."),
                self.forget,
            ),
            self.catalogue,
            self.ranges,
            self.where,
            heading("For"),
            self.model,
            self.form,
            button("Choose points", self._choose),
            row(self.save, self.recipe),
            self.needed,
        )
        axes = row(self.y_label, Text("against", wrap=False), self.x_label, STRETCH)
        self.setLayout(
            row(
                controls,
                (column(axes, (split((self.plot, 2), (self.table, 1), vertical=True), 1)), 1),
                margin=4,
            )
        )
        self.x_label.chosen.connect(self._plot)
        self.y_label.chosen.connect(self._plot)
        for changed in (self.ranges.textEdited, self.where.textEdited, self.model.chosen, self.form.changed):
            changed.connect(self._drop_plan)
        self._set_catalogue("")

    def redraw(self) -> None:
        names = self.state
        self.model.set_options({"A new model": ""} | {f"Adding to {name}": name for name in names})
        stored = self.project.get(PLAN_SETUP)
        if stored is not None and stored != self._stored:
            self._stored = stored
            self.ranges.setText(stored.ranges)
            self.where.setText(stored.where)
            self.model.set_value(stored.model)
            self.form.set_value(stored.settings)
            self._set_catalogue(stored.catalogue)
        elif stored is not None and stored.model and stored.model not in names:
            self._drop_plan()

    def _ask_for_catalogue(self) -> None:
        if path := dialogs.ask_file(self, "Open a catalogue of labels"):
            self._set_catalogue(str(path.resolve()))

    def _set_catalogue(self, path: str) -> None:
        self._catalogue = path
        self.catalogue.set_text(Path(path).name or "no catalogue")
        self.forget.setEnabled(bool(path))
        self._drop_plan()

    def _drop_plan(self) -> None:
        """A plan takes a moment to make, so one that no longer matches the settings is not kept."""
        self.cancel("plan")
        self._show(None)

    def _choose(self) -> None:
        project = self.project
        setup = PlanSetup(
            self._catalogue, self.ranges.text(), self.where.text(), self.model.value(), self.form.value()
        )
        self._stored = setup
        with project.edit("Plan models", undoable=False) as edit:
            edit.put(PLAN_SETUP, setup)
            edit.log("Plan models", setup)
        self.run(
            "plan",
            "Choosing points",
            lambda progress: plan_for(project, setup, progress),
            self._show,
            over=(self.plot, self.table),
        )

    def _show(self, plan: Plan | None) -> None:
        self.plan = plan
        self.save.setEnabled(plan is not None)
        self.recipe.setEnabled(plan is not None)
        self.table.set_table(plan.points if plan else DataTable())
        labels = list(plan.candidates.columns) if plan else []
        needed = models_needed(labels, BuildSettings(Method.PAPER))
        self.needed.setText(
            f"A quadratic in {len(labels)} labels needs {needed:,} models. "
            f"A grid of 3 values each would take {full_grid_size(labels):,}." if plan else ""
        )  # fmt: skip
        for choice in (self.x_label, self.y_label):
            choice.offer(plan.candidates if plan else DataTable())
            choice.setEnabled(plan is not None)
        self._plot()

    def _plot(self) -> None:
        if self.plan is None:
            self.plot.say("Open a catalogue of labels, type ranges or pick a model, then choose points.")
            return
        x, y, among, points = (
            self.x_label.value(),
            self.y_label.value(),
            self.plan.candidates,
            self.plan.points,
        )
        self.plot.set_labels(x=axis_label(among, x), y=axis_label(among, y))
        self.plot.draw(
            {
                "candidates": Points(
                    among[x], among[y], name="Candidates", colour=Colour.GREY, size=3, opacity=0.5
                ),
                "points": Points(points[x], points[y], name=f"{len(points):,} chosen"),
            }
        )

    def _planned(self) -> tuple[Plan, PlanSetup]:
        if self.plan is None or self._stored is None:
            raise InputError("Choose points first.")
        return self.plan, self._stored

    def _export(self) -> None:
        plan, setup = self._planned()

        def write(path: Path) -> None:
            check_output(path, [Path(setup.catalogue)] if setup.catalogue else [])
            write_plan(path, plan, setup.settings)

        self.export("Export the points", "points", TABLE_FORMATS, write)
