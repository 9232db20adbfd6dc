"""The surface-brightness fit, and the curves that labels are read from."""

import numpy as np
from PySide6.QtWidgets import QGridLayout

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.budget import Term
from specstudio.engine.cepheids.irsb_result import IrsbResult, IrsbSettings, budget_table, describe_irsb
from specstudio.engine.table import DataTable
from specstudio.gui.panels.phase.star_tab import WHOLE_CYCLE, StarTab, cycle_layers
from specstudio.gui.plots import Curve, Layer, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row, settings_column
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Readout, heading
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.cepheids.exports import irsb_recipe, write_curves
from specstudio.project.cepheids.stars import SOURCE_TITLES, LabelSource

BUDGET = {"term": "Error", "distance": "d (%)", "radius": "R (%)", "teff": "Teff (K)"}
BUDGET_FORMATS = {"distance": ".1f", "radius": ".1f", "teff": ".0f"}


class IrsbTab(StarTab):
    def build(self) -> None:
        diameter = "Angular diameter (mas)"
        self.fit = Plot("The fit: its slope gives the distance", "Change in radius (R☉)", diameter)
        self.diameter = Plot("Size from V and K, and from velocities", "Phase", diameter)
        self.labels = {
            "teff": Plot("Teff, with its total error", "Phase", "Teff (K)"),
            "logg": Plot("log g", "Phase", "log g (dex)"),
        }
        self.diameter.link_x(*self.labels.values())
        grid = QGridLayout()
        for place, plot in enumerate((self.fit, self.diameter, *self.labels.values())):
            grid.addWidget(plot, *divmod(place, 2))
        self.form = SettingsForm(IrsbSettings())
        self.form.changed.connect(
            lambda: self.change_star("Change the IRSB settings", irsb=self.form.last_valid)
        )
        self.result, self.warnings = Readout(lines=4), Messages()
        self.export_button = button(
            "Export curves…", self._export, "Teff, log g, radius and diameter against phase."
        )
        self.recipe = RecipeButton(lambda: irsb_recipe(self.project, self.state.key))
        self.budget, self.k_systems = TableView(), Readout(lines=4, quiet=True)
        self.budget.setFixedHeight((len(Term) + 2) * self.budget.verticalHeader().defaultSectionSize() + 8)
        side = settings_column(
            heading("Result"),
            self.result,
            self.warnings,
            self.budget,
            self.k_systems,
            heading("Settings for this star"),
            self.form,
            row(self.export_button, self.recipe),
        )
        self.setLayout(column(row((grid, 1), side), margin=4))

    def redraw(self) -> None:
        state = self.state
        solution, source = state.solution, state.star.label_source
        result = solution.irsb
        self.form.set_value(state.star.irsb)
        for control in (self.export_button, self.recipe):
            control.setEnabled(result is not None)
        self.result.setText(describe_irsb(result.summary()) if result else solution.irsb_problem)
        self.warnings.warning("fit", "\n".join(result.doubts()) if result else "")
        other = f"The labels come from {SOURCE_TITLES[source]}, and not from these curves."
        to_compare = ("Show", lambda: self.tab_wanted.emit("Compare"))
        self.warnings.info("source", "" if source is LabelSource.IRSB else other, to_compare)
        self.k_systems.setText(result.k_systems if result else "")
        if result is None:
            self.budget.set_table(DataTable())
            for plot in (self.fit, self.diameter, *self.labels.values()):
                plot.say(solution.irsb_problem if plot is self.fit else "No IRSB solution.")
            return
        self.budget.set_table(budget_table(result.summary()), headings=BUDGET, formats=BUDGET_FORMATS)
        self._draw_fit(result, self.same_star)
        for name, plot in self.labels.items():
            layers = cycle_layers(result.curves["phase"], result.curves[name], result.curves[f"e_{name}"])
            plot.draw(layers, x_range=WHOLE_CYCLE, keep_zoom=self.same_star)

    def _draw_fit(self, result: IrsbResult, keep_zoom: bool) -> None:
        curves, fitted, shocked = result.curves, result.point_fitted, result.point_shocked

        def points(x: Floats) -> dict[str, Layer | None]:
            y, kinds = (
                result.point_diameter,
                {
                    "K observations": (fitted & ~shocked, Colour.BLUE),
                    "shock phases": (fitted & shocked, Colour.ORANGE),
                    "not fitted": (~fitted, Colour.GREY),
                },
            )
            return {
                name: Points(
                    x[rows],
                    y[rows],
                    colour=colour,
                    name=name,
                    symbol="cross" if name == "not fitted" else "dot",
                )
                for name, (rows, colour) in kinds.items()
                if rows.any()
            }

        ends = [np.argmin(curves["radius"]), np.argmax(curves["radius"])]
        line = Curve(
            curves["radius"][ends] - result.radius, curves["diameter"][ends], colour=Colour.INK, width=1.2
        )
        self.fit.draw(points(result.point_radius_change) | {"bisector": line}, keep_zoom=keep_zoom)
        model = cycle_layers(curves["phase"], curves["diameter"], curves["e_diameter"])
        self.diameter.draw(model | points(result.point_phase), x_range=WHOLE_CYCLE, keep_zoom=keep_zoom)

    def _export(self) -> None:
        star, stem = self.state.star, f"{self.state.key}-irsb"
        self.export(
            "Export IRSB curves", stem, TABLE_FORMATS, lambda path: write_curves(path, star, self.project)
        )
