"""From one observed spectrum to its abundances."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from specstudio.engine.psm.results import FitFlag
from specstudio.engine.table import DataTable
from specstudio.gui.panels.fit.parameters import with_error
from specstudio.gui.panels.synthesis.controls import RUN, RunControls
from specstudio.gui.panels.synthesis.run_view import RunView
from specstudio.gui.plots import Axis, Curve, LineNames, Marker, Plot, Points
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import SETTINGS_WIDTH, boxed, button, column, row, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel, Readout, Text, heading
from specstudio.gui.widgets.view import Context
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.recipe import Recipe
from specstudio.project.synthesis.abundances import Abundances, DrawnFit, abundances_recipe, export_abundances
from specstudio.project.synthesis.in_project import CODE_SETUP, SynthesisSetup
from specstudio.project.synthesis.star import Proposal, StarSettings, propose

_MOST_LISTED = 200
_SYMBOL = Qt.ItemDataRole.UserRole
_HEADINGS = {"label": "Label", "value": "Value", "error": "±", "unit": "Unit"}
_HEADINGS |= {"x_h": "[X/H]", "e_x_h": "±", "log_eps": "log ε"}


@dataclass(frozen=True, eq=False)
class StarState:
    spectra: DataTable
    models: list[str]
    result: Abundances | None
    drawn: DrawnFit | None


class StarTab(Tab[StarState]):
    changed = Signal()
    run_wanted = Signal()
    spectra_wanted = Signal()
    fit_wanted = Signal(object, str)
    """A spectrum's id, and a model's name."""

    def __init__(self, context: Context, recipe: Callable[[SynthesisSetup | None], Recipe]) -> None:
        super().__init__(context)
        self._recipe = recipe

    def build(self) -> None:
        self.proposal: Proposal | None = None
        self.star, self.form = (
            Choice(tip="Or select a spectrum in any table or plot."),
            SettingsForm(StarSettings()),
        )
        self.description, self.elements = Readout(lines=5), QListWidget()
        self.controls, self.view = (
            RunControls(
                self.context, "Compute and fit", self.run_wanted.emit, lambda: self._recipe(self.setup())
            ),
            RunView(),
        )
        self.proposed = boxed(column(self.description, heading("Elements"), self.elements))
        self.make = button(
            "Make a model for this star",
            self.propose,
            "Choose wavelengths, labels and elements.",
            primary=True,
        )
        self.model = Choice(tip="Such as one that was made for a similar star, or has been calibrated.")
        fit = button("Fit", lambda: self.fit_wanted.emit(self.star.value(), self.model.value()))
        self._reuse = boxed(row(Text("Or use", wrap=False), (self.model, 1), fit))
        choosing = row((self.star, 1), button("Open…", self.spectra_wanted.emit))
        side = boxed(column(choosing, self.form, self.make, self._reuse, (self.proposed, 1), margin=2))
        side.setFixedWidth(SETTINGS_WIDTH)
        self.empty = EmptyState(
            "From a spectrum to its abundances",
            "Drop a spectrum of an F, G or K star here. Spectra are computed around its parameters, a "
            "model is built from them, and the star is fitted. It takes a few minutes.",
            ("Open a spectrum…", self.spectra_wanted.emit),
        )
        self._results = self._make_results()
        self._views: Tabs[None] = Tabs({"Run": self.view, "Abundances": self._results})
        self.shown_side = QStackedWidget()
        for page in (self.empty, self._views):
            self.shown_side.addWidget(page)
        self.setLayout(row(column((side, 1), self.controls), (self.shown_side, 1), margin=4))
        self.star.chosen.connect(self._forget_proposal)
        self.form.changed.connect(self._forget_proposal)
        self.elements.itemChanged.connect(self.changed)
        self._forget_proposal()

    def _make_results(self) -> QWidget:
        self.title, self.table = ElidedLabel(bold=True), TableView()
        self.pattern = Plot("Abundances", y="[X/H]")
        self.fit = Plot("The fit", "Wavelength (Å, as observed)", "Flux", zoom_x_only=True)
        self.recipe = RecipeButton(lambda: abundances_recipe(self.project))
        bar = row(
            (self.title, 1),
            button("Open in Fit", self._open_in_fit, "Residuals, masks and fixed labels are there."),
            button("Export…", self._export),
            self.recipe,
        )
        upper = split((self.table, 5), (self.pattern, 4))
        return boxed(column(bar, (split((upper, 1), (self.fit, 1), vertical=True), 1)))

    def redraw(self) -> None:
        self._list_stars()
        self.make.setEnabled(bool(self.state.spectra))
        self.model.set_options(self.state.models)
        self._reuse.setEnabled(bool(self.state.models and self.state.spectra))
        result = self.state.result
        self.shown_side.setCurrentWidget(self._views if self.state.spectra or result else self.empty)
        self._views.setTabEnabled(1, result is not None)
        if result is None:
            self.messages.clear("flags")
        elif self.previous is None or result is not self.previous.result:
            self._show_result(result, self.state.drawn)

    def _list_stars(self) -> None:
        spectra, before = self.state.spectra, self.star.value()
        selected = np.isin(spectra["id"], self.workspace.selection.ids[:1])
        listed = spectra.take(selected | (np.arange(len(spectra)) < _MOST_LISTED) | (spectra["id"] == before))
        names = listed["name"].tolist()
        options = zip(names, listed["id"].tolist(), strict=True)
        self.star.set_options(
            {name if names.count(name) == 1 else f"{name} ({it})": it for name, it in options}
        )

    def follow_selection(self) -> None:
        self._list_stars()
        if len(ids := self.workspace.selection.ids) == 1 and not self.is_running(RUN):
            self.star.set_value(int(ids[0]))
        if self.proposal and self.proposal.star != self.star.value():
            self._forget_proposal()

    def _forget_proposal(self) -> None:
        self.cancel("propose")
        self._take(None)

    def propose(self) -> None:
        project, star, settings = self.project, self.star.value(), self.form.value()
        code = project.setup(CODE_SETUP)
        self.workspace.selection.set([star])
        self.run(
            "propose",
            "Looking at the star",
            lambda progress: propose(project, star, settings, code, progress),
            self._take,
            over=[self.proposed],
        )

    def _take(self, proposal: Proposal | None) -> None:
        self.proposal = proposal
        self.elements.clear()
        for widget in (self.proposed, self.controls):
            widget.setEnabled(proposal is not None or self.is_running(RUN))
        self.description.setText(proposal.description if proposal else "")
        self.messages.warning("doubt", proposal.doubt if proposal else "")
        for element in map(proposal.elements.row, range(len(proposal.elements))) if proposal else ():
            lines = f"{element['lines']} line{'s' * (element['lines'] > 1)}"
            item = QListWidgetItem(f"{element['element']}: {lines}, noise ±{element['error']:.2f} dex")
            item.setCheckState(Qt.CheckState.Checked if element["chosen"] else Qt.CheckState.Unchecked)
            item.setData(_SYMBOL, element["element"])
            self.elements.addItem(item)
        self.changed.emit()

    def setup(self) -> SynthesisSetup | None:
        if self.proposal is None:
            return None
        items = map(self.elements.item, range(self.elements.count()))
        ticked = [it.data(_SYMBOL) for it in items if it.checkState() == Qt.CheckState.Checked]
        return self.proposal.with_elements(ticked)

    def show_run(self) -> None:
        self._views.setCurrentWidget(self.view)

    def _show_result(self, result: Abundances, drawn: DrawnFit | None) -> None:
        self._views.setCurrentWidget(self._results)
        doubts = [flag.meaning for flag in FitFlag.among(result.flags) if not flag.harmless]
        self.messages.warning("flags", " ".join(doubts))
        self.title.set_text(
            f"{result.name}, by {result.model}" + (f". Flags: {result.flags}" if result.flags else "")
        )
        # Two decimals, unless they would show an error as zero.
        formats = dict.fromkeys(
            ("x_h", "e_x_h", "log_eps"), "z.3f" if np.any(result.table["e_x_h"] < 0.02) else "z.2f"
        )
        cells = zip(*(result.table[name] for name in ("value", "error", "upper_limit")), strict=True)
        pairs = [
            (f"< {limit:.2f}", "") if np.isfinite(limit) else with_error(*pair) for *pair, limit in cells
        ]
        shown = result.table.with_columns(dict(zip(("value", "error"), np.transpose(pairs), strict=True)))
        self.table.set_table(shown, headings=_HEADINGS, formats=formats)
        metals = result.table.take(result.table["element"] != "")
        self.pattern.set_labels(x=Axis(names=metals["element"].tolist()))
        points = Points(np.arange(len(metals), dtype=float), metals["x_h"], errors=metals["e_x_h"], size=8)
        reach = 1.3 * float(np.max(np.abs(metals["x_h"]) + metals["e_x_h"], initial=0.1))
        self.pattern.draw(
            {"sun": Marker(y=0, text="Sun"), "x_h": points},
            x_range=(-0.5, len(metals) - 0.5),
            y_range=(-reach, reach),
        )
        if drawn is None:
            self.fit.say("Open the star in Fit to see its spectrum.")
            return
        curves = drawn.curves
        used = np.where(curves.used, 1, np.nan)
        data = Curve(curves.wave, curves.flux * used, name="Data", colour=Colour.INK, width=1)
        model = Curve(curves.wave, curves.model * used, name="Model", width=1)
        self.fit.draw(
            {"data": data, "model": model, "names": LineNames(drawn.sight, curves.wave, curves.flux)}
        )

    def _open_in_fit(self) -> None:
        if self.state.result:
            self.workspace.selection.set([self.state.result.star])
            self.workspace.panel_wanted.emit("Fit")

    def _export(self) -> None:
        project = self.project
        self.export(
            "Export the abundances",
            "abundances",
            TABLE_FORMATS,
            lambda path: export_abundances(project, path),
        )
