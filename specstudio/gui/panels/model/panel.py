"""How good is this polynomial model, at which pixel, for which kind of star?"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from specstudio.engine.progress import Progress
from specstudio.gui.dropping import Dropped, load_dropped
from specstudio.gui.panel import Panel
from specstudio.gui.panels.model.comparison import Comparison
from specstudio.gui.panels.model.error_tab import ErrorTab
from specstudio.gui.panels.model.files import MODEL_FORMAT, ask_for_models, load_models, take_models
from specstudio.gui.panels.model.gradient_tab import GradientTab
from specstudio.gui.panels.model.observed_tab import ObservedTab
from specstudio.gui.panels.model.plan_tab import PlanTab
from specstudio.gui.panels.model.recovery_tab import RecoveryTab
from specstudio.gui.panels.model.region_tab import RegionTab
from specstudio.gui.panels.model.sidebar import BuildControls
from specstudio.gui.panels.model.slider_tab import SliderTab
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, row, settings_column
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.text import ElidedLabel, Text, heading
from specstudio.gui.workspace import Workspace
from specstudio.project.catalogue import CATALOGUE_SHELVES, Selection, catalogue
from specstudio.project.joining import is_label_table
from specstudio.project.psm import calibrating, models
from specstudio.project.psm.inspection import InspectedModel, error_sources, inspect
from specstudio.project.psm.models import BUILD_SETUP, MODEL_ENTRIES, ON_VIEW, TEST_ORIGINS, BuildSetup
from specstudio.project.psm.planning import PLAN_SETUP


class ModelPanel(Panel):
    watched = (*CATALOGUE_SHELVES, MODEL_ENTRIES, TEST_ORIGINS, ON_VIEW, BUILD_SETUP, PLAN_SETUP)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._setup: BuildSetup | None = None
        self._inspected: object = None
        self._planning = False
        self.empty = EmptyState(
            "No spectra or models yet",
            "A model is built from spectra with known labels. To compute some, start with a plan.",
            ("Open spectra…", lambda: workspace.files_wanted.emit([])),
            ("Load a model…", self._ask_for_models),
            ("Plan models", self._start_planning),
            ("APOGEE demo", lambda: workspace.demo_wanted.emit("apogee")),
        )
        self.controls, self.test_set = BuildControls(workspace), SelectionBox(workspace)
        self.test = button("Test", self._test, "Stars that the model was built from are left out.")
        self._sidebar = settings_column(
            self.controls,
            button("Build", self._build, primary=True),
            heading("Test on"),
            self.test_set,
            row(self.test, button("Split", self._split, "Hold a fifth of the stars above back, to test on.")),
        )

        self.model = Choice(tip="The model to look at.", letters=13)
        self.other = Choice(tip="A second model to overlay.", letters=10)
        self.source = Choice(tip="Errors of the test set, or of training spectra while held out.", letters=11)
        self.model.chosen.connect(lambda: models.view_model(self.project, self.model.value()))
        for choice in (self.model, self.other, self.source):
            choice.chosen.connect(self._inspect)
        self.summary = ElidedLabel()
        self.save = button("Save…", self._save, "As a FITS file that describes itself.")
        self.remove = button("Remove", lambda: models.remove_model(self.project, self.model.value()))
        self.recipe = RecipeButton(lambda: models.build_recipe(self.project, self.model.value()))
        bar = row(
            self.model, Text("against", wrap=False), self.other, self.source, STRETCH,
            button("Load…", self._ask_for_models), self.save, self.remove, self.recipe,
        )  # fmt: skip
        self._model_bar = boxed(column(bar, self.summary, spacing=4))

        self.errors, self.region = ErrorTab(self.context), RegionTab(self.context)
        self.recovery, self.gradients = RecoveryTab(self.context), GradientTab(self.context)
        self.sliders, self.plan = SliderTab(self.context), PlanTab(self.context)
        self.observed = ObservedTab(self.context)
        self.observed.calibration_wanted.connect(self._calibrate)
        self.region.rebuild_wanted.connect(self._build_within)
        self._views: dict[str, Tab[Any]] = {
            "Error map": self.errors,
            "Region": self.region,
            "Recovery": self.recovery,
            "Observed stars": self.observed,
            "Gradients": self.gradients,
            "Sliders": self.sliders,
        }
        self.tabs: Tabs[Any] = Tabs({**self._views, "Plan": self.plan})
        self._working = boxed(row(self._sidebar, (column(self._model_bar, (self.tabs, 1), spacing=4), 1)))
        self.show_page(self._working)

    def refresh(self) -> None:
        names = models.model_names(self.project)
        self.show_page(
            self._working if names or self._planning or len(catalogue(self.project)) else self.empty
        )
        setup = self.project.setup(BUILD_SETUP)
        if setup != self._setup:
            self._setup = setup
            self.controls.training.set_value(setup.training)
            self.test_set.set_value(setup.test)
            self.controls.set_settings(setup.settings)
        self.controls.refresh()
        unlabelled = len(catalogue(self.project)) and not (names or self.controls.labels.count())
        self.messages.info(
            "labels",
            "These spectra have no labels to build from. Drop a table that has them." if unlabelled else "",
        )
        self.plan.present(names)
        self.model.set_options(names)
        self.model.set_value(models.model_on_view(self.project))
        if not self.other.count() and len(names) == 2:
            self._offer_others(*names)
        for control in (self.model, self.other, self.source, self.save, self.remove, self.recipe, self.test):
            control.setEnabled(bool(names))
        self._inspect()

    def accept_files(self, paths: Sequence[Path]) -> None:
        if others := take_models(self, paths, partial(self._choose, self.model.value())):
            load_dropped(self, others, is_label_table, self._take_dropped)

    def _take_dropped(self, dropped: Dropped) -> None:
        dropped.tell_of_failures(self)
        if dropped.tables:
            self.workspace.files_wanted.emit(dropped.tables)

    def _offer_others(self, *preferred: str) -> None:
        others = [name for name in models.model_names(self.project) if name != self.model.value()]
        self.other.set_options({"nothing": None} | {name: name for name in others}, *preferred)

    def _inspect(self) -> None:
        project, name = self.project, self.model.value()
        self._offer_others()
        self.source.set_options(
            {str(source): source for source in error_sources(project, name)} or {"no errors": None}
        )
        self._mark_stale(name)
        names, source = [it for it in (name, self.other.value()) if it], self.source.value()
        wanted = names, source, project.revision(MODEL_ENTRIES, TEST_ORIGINS)
        if wanted == self._inspected and not self.is_running("inspect"):
            return

        def done(shown: Sequence[InspectedModel]) -> None:
            self._inspected = wanted
            self.summary.set_text(_describe(shown[0]) if shown else "There is no model yet.")
            for view in self._views.values():
                view.present(Comparison(shown) if shown else None, "Build a model, or load one.")

        self.run(
            "inspect",
            "Reading the model",
            lambda progress: [inspect(project, it, source, progress) for it in names],
            done,
            optional=False,
            over=self._views.values(),
        )

    def _mark_stale(self, name: str | None) -> None:
        for it in filter(None, (name, self.other.value())):
            for origin, what, remedy in (
                (models.model_origin(self.project, it), it, ("Rebuild", partial(self._rebuild, it))),
                (
                    self.project.get(TEST_ORIGINS, it),
                    f"The test of {it}",
                    ("Test again", partial(self._test, it)),
                ),
            ):
                if origin and (staleness := origin.staleness(self.project)):
                    self.messages.stale(f"{what}: {staleness}", remedy)
                    return
        self.messages.clear("stale")

    def _choose(self, previous: str | None, name: str) -> None:
        """Show a new model, against the one that was on view."""
        self.model.set_options(models.model_names(self.project))
        self.model.set_value(name)
        self._offer_others()
        self.other.set_value(previous)
        self.refresh()

    def _keep_setup(self, references: Selection | None = None) -> BuildSetup:
        self._setup = BuildSetup(
            self.controls.training.value(),
            self.controls.settings(),
            self.test_set.value(),
            references or self.project.setup(BUILD_SETUP).references,
        )
        with self.project.edit("Keep the build settings", undoable=False) as edit:
            edit.put(BUILD_SETUP, self._setup)
        return self._setup

    def _build(self) -> None:
        project, setup = self.project, self._keep_setup()
        self._run_build(lambda progress: models.add_model(project, setup.training, setup.settings, progress))

    def _split(self) -> None:
        training, test = calibrating.split_stars(self.project, self.controls.training.value())
        self.controls.training.set_value(training)
        self.test_set.set_value(test)
        self.controls.refresh()
        self._keep_setup()

    def _calibrate(self, references: Selection) -> None:
        self._keep_setup(references)
        name = self.model.value()
        self._run_build(
            partial(calibrating.add_calibrated, self.project, name, references), f"Calibrating {name}"
        )

    def _rebuild(self, name: str) -> None:
        project = self.project
        self._run_build(lambda progress: calibrating.renew_model(project, name, progress))

    def _build_within(self, region: str) -> None:
        """With the settings of the model on view, and its test set likewise narrowed."""
        entry = self.project.get(MODEL_ENTRIES, self.model.value())
        if entry and entry.origin and entry.settings:
            self.controls.training.set_value(entry.origin.selection)
            self.controls.set_settings(entry.settings)
        for box in (self.controls.training, self.test_set):
            box.set_value(replace(box.value(), where=" and ".join(filter(None, (box.value().where, region)))))
        self._build()

    def _run_build(
        self, work: Callable[[Progress], tuple[str, str]], title: str = "Building a model"
    ) -> None:
        previous = self.model.value()

        def done(result: tuple[str, str]) -> None:
            self.messages.warning("left out", result[1])
            self._choose(previous, result[0])

        self.messages.clear("left out")
        self.run("build", title, work, done, over=self._views.values())

    def _test(self, name: str | None = None) -> None:
        project, selection, tested = self.project, self._keep_setup().test, name or self.model.value()

        def done(remark: str) -> None:
            self.messages.warning("left out", remark)
            self.source.set_options({})
            self._inspect()

        self.run(
            "test",
            f"Testing {tested}",
            lambda progress: models.run_test(project, tested, selection, progress),
            done,
            over=(self.errors, self.region, self.recovery),
        )

    def _ask_for_models(self) -> None:
        load_models(self, ask_for_models(self), partial(self._choose, self.model.value()))

    def _save(self) -> None:
        name = self.model.value()
        write = partial(models.save_model, self.project, name)
        self.export("Save the model", name.lower().replace(" ", "_"), MODEL_FORMAT, write)

    def _start_planning(self) -> None:
        self._planning = True
        self.refresh()
        self.tabs.setCurrentWidget(self.plan)


def _describe(shown: InspectedModel) -> str:
    model = shown.model
    tested = (
        f", {shown.test.mean_abs_error:.2e} on {len(shown.test.ids):,} test spectra" if shown.test else ""
    )
    held_out = f"{model.n_stars:,} stars in cross-validation"
    if model.trial and model.is_calibrated:
        held_out = f"{len(model.trial.names):,} reference spectra, each held out"
    error = (
        f"Mean |error| {model.error.mean_abs:.2e} on {held_out}"
        if model.error.mean_abs >= 0
        else "One reference star"
    )
    return (
        f"{error}{tested}. "
        f"{len(model.labels)} labels, {len(model.exponents):,} terms up to order {model.order}."
        + (" Spectra are flattened." if model.flattened else "")
    )
