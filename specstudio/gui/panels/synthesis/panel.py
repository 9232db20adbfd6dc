"""Which spectra must be computed for a model, and what are this star's abundances?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.gui import dialogs
from specstudio.gui.dropping import Dropped, load_dropped
from specstudio.gui.panel import Panel
from specstudio.gui.panels.synthesis.code_tab import CodeTab
from specstudio.gui.panels.synthesis.compute_tab import ComputeTab
from specstudio.gui.panels.synthesis.controls import KEPT, RUN
from specstudio.gui.panels.synthesis.grid_tab import GridTab
from specstudio.gui.panels.synthesis.star_tab import StarState, StarTab
from specstudio.gui.tab import Tabs
from specstudio.gui.workspace import Workspace
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import CATALOGUE_SHELVES
from specstudio.project.psm.fitting import FIT_SETUP
from specstudio.project.psm.models import MODEL_ENTRIES, model_names
from specstudio.project.recipe import Recipe
from specstudio.project.synthesis import in_project
from specstudio.project.synthesis.abundances import ABUNDANCES, CURVES, measure_abundances
from specstudio.project.synthesis.codes import (
    CodeSettings,
    agree_to,
    command_as_run,
    missing_code,
    needs_agreement,
)
from specstudio.project.synthesis.computing import Outcome
from specstudio.project.synthesis.in_project import CODE_SETUP, SYNTHESIS_SETUP, Made, SynthesisSetup


class SynthesisPanel(Panel):
    watched = (*CATALOGUE_SHELVES, SYNTHESIS_SETUP, CODE_SETUP, ABUNDANCES, MODEL_ENTRIES, FIT_SETUP)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._timed: tuple[object, float | None] = None, None
        """What a point has been tried with, and the seconds that it took."""
        self.star, self.compute = StarTab(self.context, self._recipe), ComputeTab(self.context, self._recipe)
        self.code, self.grid = CodeTab(self.context), GridTab(self.context)
        self.tabs: Tabs[Any] = Tabs(
            {
                "For a star": self.star,
                "Any labels": self.compute,
                "Code": self.code,
                "Grid from elsewhere": self.grid,
            }
        )
        self.show_page(self.tabs)
        self.grid.present(())
        self.star.spectra_wanted.connect(
            lambda: self.accept_files(dialogs.ask_files(self, "Open a spectrum"))
        )
        self.star.fit_wanted.connect(self._fit)
        self.star.run_wanted.connect(self._run_for_star)
        self.compute.run_wanted.connect(lambda: self._run(self.compute, self._kept_setup()))
        self.compute.trial_wanted.connect(self._try_one_point)
        for signal in (self.star.changed, self.star.shown, self.compute.changed, self.compute.shown):
            signal.connect(self._estimate)

    def refresh(self) -> None:
        project = self.project
        result, code = project.get(ABUNDANCES), project.setup(CODE_SETUP)
        self.star.present(
            StarState(in_project.observed(project), model_names(project), result, project.get(CURVES))
        )
        self.compute.present(project.setup(SYNTHESIS_SETUP))
        self.code.present(code)
        self._estimate()
        self.messages.warning(
            "missing", missing_code(code), ("Code", lambda: self.tabs.setCurrentWidget(self.code))
        )
        self.messages.stale(result.staleness(project) if result else None, ("Fit again", self._fit_again))

    def accept_files(self, paths: Sequence[Path]) -> None:
        def done(dropped: Dropped) -> None:
            dropped.tell_of_failures(self)
            if len(dropped.new_ids):
                self.tabs.setCurrentWidget(self.star)
                self.refresh()
                self.workspace.selection.set(dropped.new_ids[:1])

        if paths:
            load_dropped(self, paths, lambda _: False, done)

    def _batch(self) -> BatchSettings:
        self.code.ensure_built()
        return self.code.batch.value()

    def _recipe(self, setup: SynthesisSetup | None) -> Recipe:
        if setup is None:
            raise InputError("Press Make a model for this star first.")
        return in_project.synthesis_recipe(setup, self.project.setup(CODE_SETUP), self._batch())

    def _estimate(self) -> None:
        tab, code = self.tabs.currentWidget(), self.project.setup(CODE_SETUP)
        if not isinstance(tab, StarTab | ComputeTab) or tab.previous is None:
            return
        setup, batch, (tried, seconds) = tab.setup(), self._batch(), self._timed

        def work(_: Progress) -> str:
            each = seconds if setup and tried == (setup.wavelengths, code) else None
            try:
                return (
                    in_project.estimate(setup, code, batch, each) if setup and not missing_code(code) else ""
                )
            except InputError as error:
                return str(error)

        self.run("estimate", "Estimating the time", work, tab.controls.estimate.setText, optional=False)

    def _agreed_code(self) -> CodeSettings | None:
        code = self.project.setup(CODE_SETUP)
        if needs_agreement(code):
            shown = f"This project asks to run the command\n\n{command_as_run(code)}\n\n"
            if not dialogs.confirm(self, f"{shown}It can do all that you can. Do you trust it?", "Run it"):
                return None
            agree_to(code)
        return code

    def _kept_setup(self) -> SynthesisSetup:
        setup = self.compute.setup()
        with self.project.edit("Keep the synthesis settings", undoable=False) as edit:
            edit.put(SYNTHESIS_SETUP, setup)
        return setup

    def _try_one_point(self) -> None:
        setup, view = self._kept_setup(), self.compute.view
        if (code := self._agreed_code()) is None:
            return

        def take(outcome: Outcome) -> None:
            view.take(outcome)
            self._timed = (setup.wavelengths, code), outcome.seconds
            self._estimate()

        self.cancel(RUN)
        view.begin(None)
        self.run(
            RUN,
            "Trying one point",
            lambda progress: in_project.try_one_point(setup, code, progress),
            partial=take,
            ended=view.end,
            over=[view.spectrum],
        )

    def _run_for_star(self) -> None:
        if (setup := self.star.setup()) and self.star.proposal:
            self.star.show_run()
            self._run(self.star, setup, self.star.proposal.star)

    def _run(self, tab: StarTab | ComputeTab, setup: SynthesisSetup, star: int | None = None) -> None:
        project, batch = self.project, self._batch()
        if (code := self._agreed_code()) is None:
            return

        def work(progress: Progress) -> Made:
            made = in_project.make_model(project, setup, code, batch, progress)
            if star is not None and made.model:
                measure_abundances(project, star, made.model)
            return made

        def done(made: Made) -> None:
            failed = f" {len(made.run.failures):,} points failed." if made.run.failures else ""
            show = (
                [("Show the model", lambda: self.workspace.panel_wanted.emit("Model"))] if made.model else []
            )
            built = f" The model is called {made.model}." if made.model else " They are too few for a model."
            tell = self.messages.info if made.model and made.run.met and not failed else self.messages.warning
            tell(RUN, f"{made.run}{built}{failed}", *show)

        self.cancel(RUN)
        tab.view.begin(setup.refining.target_error)
        self.run(RUN, "Computing", work, done, partial=tab.view.take, ended=tab.view.end, kept=KEPT)

    def _fit(self, star: int, model: str) -> None:
        project = self.project
        self.run(
            "fit",
            "Fitting the star",
            lambda _: measure_abundances(project, star, model),
            over=[self.star.shown_side],
        )

    def _fit_again(self) -> None:
        if result := self.project.get(ABUNDANCES):
            self._fit(result.star, result.model)
