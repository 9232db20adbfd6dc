"""What are this star's labels, and can I trust the fit?"""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QSizePolicy, QWidget

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.psm.fit_settings import FitSettings, Limit, Nuisance
from specstudio.engine.psm.results import StarFit
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.gui.dropping import Dropped, load_dropped
from specstudio.gui.panel import Panel
from specstudio.gui.panels.fit.batch_tab import BatchTab
from specstudio.gui.panels.fit.choices import ConstraintFields, ModelChoice
from specstudio.gui.panels.fit.star_tab import StarTab
from specstudio.gui.panels.model.files import ask_for_models, ask_for_windows, load_models, take_models
from specstudio.gui.tab import Tabs
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import boxed, button, row, settings_column
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import heading
from specstudio.gui.workspace import Workspace
from specstudio.project.catalogue import CATALOGUE_SHELVES, Selection, catalogue, rows_for, select
from specstudio.project.joining import is_label_table
from specstudio.project.psm import fitting
from specstudio.project.psm.fit_options import label_windows, typed_options, with_typed
from specstudio.project.psm.fit_work import FitWork
from specstudio.project.psm.fitting import FIT_BATCH, FIT_SETUP, FitSetup
from specstudio.project.psm.library import with_names
from specstudio.project.psm.models import MODEL_ENTRIES, ON_VIEW, model_names, model_origin, view_model
from specstudio.project.psm.one_star import FittedStar, fit_one_star
from specstudio.project.recipe import Recipe

WATCH_SECONDS = 0.12
"""An iteration takes a few milliseconds, too short to see or to draw."""


class FitPanel(Panel):
    watched = (*CATALOGUE_SHELVES, MODEL_ENTRIES, ON_VIEW, FIT_SETUP, FIT_BATCH)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._star = DataTable()
        """The catalogue's row of the spectrum on view."""
        self._fitted: object = None
        self._work: tuple[object, FitWork] | None = None
        self._selection: Selection | None = None
        self.no_model = EmptyState(
            "No model yet",
            "A fit needs a model. Build one from labelled spectra, or load one from a file.",
            ("Build a model", lambda: workspace.panel_wanted.emit("Model")),
            ("Load a model…", self._ask_for_models),
            ("APOGEE demo", lambda: workspace.demo_wanted.emit("apogee")),
        )
        self.no_spectra = EmptyState(
            "No spectra to fit",
            "They may be on any grid, in air or vacuum, normalised or not.",
            ("Open spectra…", self._ask_for_spectra),
        )
        self.recipe = RecipeButton(self._star_recipe)
        self.star, self.batch = StarTab(self.context, self.recipe), BatchTab(self.context)
        self.batch.star_wanted.connect(self._show_star)
        self.tabs: Tabs[None] = Tabs({"One star": self.star, "All stars": self.batch})
        self._working = boxed(row(self._make_sidebar(), (self.tabs, 1)))
        self.show_page(self._working)

        self.tabs.currentChanged.connect(self._follow_star)
        workspace.selection.changed.connect(self._follow_star)
        self.star.parameters.limit_changed.connect(self._set_limit)
        for plot in (self.star.spectrum, self.star.residuals):
            plot.box_drawn.connect(self._add_mask)
            plot.clicked.connect(self._remove_mask)

    @property
    def _setup(self) -> FitSetup:
        return fitting.fit_setup(self.project)

    def _make_sidebar(self) -> QWidget:
        self.model, self.constraints = ModelChoice(button("Load…", self._ask_for_models)), ConstraintFields()
        self.model.one_chosen.connect(self._use_model)
        self.model.several_chosen.connect(lambda names: self._change(model="", several=tuple(names)))
        self.constraints.typed.connect(self._set_constraints)
        self.spectra, self.stars = SelectionBox(self.workspace), TableView(self.workspace.selection)
        self.spectra.changed.connect(self._list_stars)
        self.stars.horizontalHeader().hide()
        self.stars.setMinimumHeight(60)
        self.stars.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.form = SettingsForm(FitSettings())
        self.form.changed.connect(lambda: self._change(settings=self.form.last_valid))
        self.draw_masks = button(
            "Draw masks",
            self._toggle_masking,
            "Drag over wavelengths to leave out; click a mask to remove it. Shift-drag always draws one.",
        )
        self.draw_masks.setCheckable(True)
        self.clear_masks = button("Clear masks", lambda: self._change_settings(masks=(), rest_masks=()))
        self.clear_windows = button(
            "Clear windows", lambda: self._change_settings(windows=(), label_windows=())
        )
        self.fit = button(
            "Fit",
            lambda: self._fit_star(watched=True),
            "Fit this star again, slowly enough to watch.",
            primary=True,
        )
        self.stop = button("Stop", self._stop)
        return settings_column(
            heading("Model"),
            self.model,
            heading("Spectra"),
            self.spectra,
            (self.stars, 100),
            button("Add spectra…", self._ask_for_spectra, "Or drop files and folders on the window."),
            row(self.fit, button("Fit all", self._fit_all, "Every spectrum in the list."), self.stop),
            heading("How to fit"),
            self.form,
            self.constraints,
            row(self.draw_masks, self.clear_masks),
            row(
                button("Load windows…", self._load_windows, "A table of the only rest wavelengths to fit."),
                self.clear_windows,
            ),
            row(
                button("Load masks…", self._load_masks, "A table of rest wavelengths to leave out."),
                button(
                    "Label windows…",
                    self._load_label_windows,
                    "A table of label, start and end. Each of those labels is fitted again in its own.",
                ),
            ),
        )

    def refresh(self) -> None:
        project, names, setup = self.project, model_names(self.project), self._setup
        self.show_page(
            self.no_model if not names else self._working if len(catalogue(project)) else self.no_spectra
        )
        self.model.show_models(names, fitting.models_of(project, setup), several=bool(setup.several))
        if setup.selection != self._selection:
            self._selection = setup.selection
            self.spectra.set_value(setup.selection)
        settings = setup.settings
        self.form.set_value(settings)
        for name in ("fit_continuum", "continuum_order", "rotation"):
            self.form.fields[name].setEnabled(settings.nuisance == Nuisance.ALL)
        for control, what, count in (
            (self.clear_masks, "masks", len(settings.masks + settings.rest_masks)),
            (self.clear_windows, "windows", len(settings.windows) + len(settings.label_windows)),
        ):
            control.setEnabled(bool(count))
            control.setText(f"Clear {count} {what}" if count > 1 else f"Clear {what}")
        typed = typed_options(
            FitSettings(constraints=settings.constraints), [it.name for it in settings.constraints]
        )
        self.constraints.show_texts(typed.get("fix", ()), typed.get("prior", ()))
        self.star.show_masks(settings.masks)
        self.batch.refresh()
        batch = None if self.is_running("batch") else project.get(FIT_BATCH)
        reason = batch.staleness(project) if batch else None
        self.tabs.setTabText(1, "All stars (out of date)" if reason else "All stars")
        old = [
            name
            for name in fitting.models_of(project, setup)
            if (it := model_origin(project, name)) and it.staleness(project)
        ]
        self.messages.warning(
            "model",
            f"{old[0]} is out of date." if old else "",
            ("Show", lambda: self.workspace.panel_wanted.emit("Model")),
        )
        self._list_stars()

    def accept_files(self, paths: Sequence[Path]) -> None:
        if others := take_models(self, paths, self._use_model):
            load_dropped(self, others, is_label_table, self._take_dropped)

    def _take_dropped(self, dropped: Dropped) -> None:
        dropped.tell_of_failures(self)
        if dropped.tables:
            self.workspace.files_wanted.emit(dropped.tables)
        elif len(dropped.new_ids):
            self.workspace.selection.set(dropped.new_ids[:1])
            self._show_star()

    def _ask_for_spectra(self) -> None:
        self.accept_files(dialogs.ask_files(self, "Open spectra to fit"))

    def _ask_for_models(self) -> None:
        load_models(self, ask_for_models(self), self._use_model)

    def _use_model(self, name: str) -> None:
        view_model(self.project, name)
        self._change(model="", several=())

    def _set_constraints(self, fixed: str, priors: str) -> None:
        units = {name: it.unit for name, it in fitting.parameters_of(self.project, self._setup).items()}
        self._change(
            settings=with_typed(replace(self._setup.settings, constraints=()), units, fixed, prior=priors)
        )

    def _load_masks(self) -> None:
        if masks := ask_for_windows(self, "Open a table of masks"):
            self._change_settings(rest_masks=masks)

    def _load_label_windows(self) -> None:
        if path := dialogs.ask_file(self, "Open a table of each label's windows"):
            labels = list(fitting.parameters_of(self.project, self._setup))
            self._change_settings(label_windows=label_windows(labels, path=path))

    def _change(self, **changes: Any) -> FitSetup:
        self._selection = self.spectra.value()
        setup = replace(self._setup, selection=self._selection, **changes)
        self.project.put("Change how spectra are fitted", FIT_SETUP, setup)
        return setup

    def _change_settings(self, **changes: Any) -> None:
        self._change(settings=replace(self._setup.settings, **changes))

    def _set_limit(self, limit: Limit) -> None:
        others = tuple(it for it in self._setup.settings.limits if it.name != limit.name)
        self._change_settings(limits=others if limit == Limit(limit.name) else (*others, limit))

    def _toggle_masking(self) -> None:
        for plot in (self.star.spectrum, self.star.residuals):
            plot.drawing_boxes = self.draw_masks.isChecked()
        self.draw_masks.setText("Stop drawing" if self.draw_masks.isChecked() else "Draw masks")
        self._show_star()

    def _add_mask(self, box: QRectF) -> None:
        masks = self._setup.settings.masks
        self._change_settings(masks=(*masks, (round(box.left(), 3), round(box.right(), 3))))

    def _remove_mask(self, wavelength: float, _: float) -> None:
        if self.draw_masks.isChecked():
            masks = self._setup.settings.masks
            self._change_settings(masks=tuple(mask for mask in masks if not mask[0] <= wavelength <= mask[1]))

    def _load_windows(self) -> None:
        if windows := ask_for_windows(self):
            self._change_settings(windows=windows)

    def _list_stars(self) -> None:
        try:
            rows = select(self.project, self.spectra.value())
        except InputError:
            return
        self.stars.set_table(rows, headings={"name": "name"})
        self._follow_star()

    def _show_star(self) -> None:
        self.tabs.setCurrentWidget(self.star)

    def _follow_star(self) -> None:
        """A fit is so quick that it simply follows the selection and the settings, and is never stale."""
        if not self.isVisible():
            return
        project, listed, selected = self.project, self.stars.table, self.workspace.selection.ids
        batch = (
            None
            if self.is_running("batch") or self.tabs.currentWidget() is self.star
            else project.get(FIT_BATCH)
        )
        self.messages.stale(batch.staleness(project) if batch else None, ("Fit again", self._fit_all))
        chosen = [rows_for(project, selected if len(selected) == 1 else selected[:0])]
        if len(self._star) and len(listed):
            chosen.append(listed.take(listed["id"] == self._star["id"][0]))
        self._star = next((rows for rows in chosen if len(rows)), listed.take(slice(1)))
        if len(self._star) and len(selected) < 2:
            self.stars.select_rows(np.flatnonzero(listed["id"] == self._star["id"][0]))
        if self.tabs.currentWidget() is self.star and self._inputs() != self._fitted:
            self._fit_star(watched=False)
        self._show_running()

    def _inputs(self) -> object:
        star = [self._star[name].tolist() for name in ("id", "reading")] if len(self._star) else None
        return (
            star,
            self.project.revision(*CATALOGUE_SHELVES),
            fitting.batch_inputs(self.project, self._setup),
        )

    def _fit_star(self, *, watched: bool) -> None:
        if watched:
            self._change(settings=self.form.value())
            self._show_star()
        project, star, setup = self.project, self._star, self._setup
        self.cancel("fit")
        self._fitted, key = self._inputs(), fitting.batch_inputs(project, setup)
        parameters = fitting.parameters_of(project, setup)
        known = with_names(catalogue(project), parameters).numeric_names()
        self.star.show_setup(parameters, setup.settings, any_known=any(name in known for name in parameters))
        if not len(star) or not model_names(project):
            self.star.blank("No spectrum is chosen. Loosen the selection on the left.")
            return
        name, kept = str(star["name"][0]), self._work
        history: list[float] = []

        def work(progress: Progress) -> tuple[FitWork, FittedStar]:
            def watch(step: StarFit) -> None:
                history[step.iterations :] = [step.chi2_reduced]
                progress.report(step.iterations / (step.iterations + 5))
                if watched:
                    progress.partial((step, history.copy()))
                    time.sleep(WATCH_SECONDS)

            ready = kept[1] if kept and kept[0] == key else fitting.work_for(project, setup)
            return ready, fit_one_star(project, ready, setup, star, watch)

        def done(result: tuple[FitWork, FittedStar]) -> None:
            self._work = key, result[0]
            self.star.show_result(name, result[1], history)

        def ended() -> None:
            if self.messages.text("fit"):
                self.star.blank(f"{name} could not be fitted.")
            self._show_running()

        self.run(
            "fit",
            f"Fitting {name}",
            work,
            done,
            partial=lambda step: self.star.show_step(name, *step),
            ended=ended,
            optional=watched,
            over=[] if watched else [self.star],
        )
        self._show_running()

    def _fit_all(self) -> None:
        setup = self._change(settings=self.form.value())
        self.batch.start(setup, self._show_running)
        self.tabs.setCurrentWidget(self.batch)
        self._show_running()

    def _stop(self) -> None:
        if self.is_running("fit") and not self.star.is_midway:
            # What is on view may be of the star or the settings before.
            self.star.blank("The fit was stopped. Press Fit to make it.")
        self.cancel("fit")
        self.cancel("batch")

    def _show_running(self) -> None:
        self.stop.setEnabled(self.is_running("fit") or self.is_running("batch"))
        if not self.is_running("fit"):
            self.star.show_stopped()

    def _star_recipe(self) -> Recipe:
        if not len(self._star):
            raise InputError("Choose a spectrum first.")
        return fitting.star_recipe(self.project, self._setup, self._star)
