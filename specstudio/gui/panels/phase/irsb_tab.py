"""The surface-brightness fit, and the curves that labels are read from."""

import numpy as np
from PySide6.QtWidgets import QGridLayout

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.irsb import IrsbResult, IrsbSettings, describe_irsb
from specstudio.gui.panels.phase.star_tab import WHOLE_CYCLE, StarTab, cycle_layers
from specstudio.gui.plots import Curve, Layer, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row, settings_column
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.text import Text, heading
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.cepheids.exports import irsb_recipe, write_curves


class IrsbTab(StarTab):
    def build(self) -> None:
        diameter = "Angular diameter (mas)"
        self.fit = Plot("The fit: its slope gives the distance", "Change in radius (R☉)", diameter)
        self.diameter = Plot("Size from V and K, and from velocities", "Phase", diameter)
        self.labels = {"teff": Plot("", "Phase", "Teff (K)"), "logg": Plot("", "Phase", "log g (dex)")}
        self.diameter.link_x(*self.labels.values())
        grid = QGridLayout()
        for place, plot in enumerate((self.fit, self.diameter, *self.labels.values())):
            grid.addWidget(plot, *divmod(place, 2))
        self.form = SettingsForm(IrsbSettings())
        self.form.changed.connect(
            lambda: self.change_star("Change the IRSB settings", irsb=self.form.last_valid)
        )
        self.result, self.warnings = Text(), Messages()
        self.export_button = button(
            "Export curves…", self._export, "Teff, log g, radius and diameter against phase."
        )
        self.recipe = RecipeButton(lambda: irsb_recipe(self.project, self.state.key))
        self.drop_table = button(
            "Use IRSB instead of my table", lambda: self.change_star("Remove the Teff table", teff_curve=None)
        )
        side = settings_column(
            heading("Result"),
            self.result,
            self.warnings,
            heading("Settings for this star"),
            self.form,
            row(self.export_button, self.recipe),
            self.drop_table,
        )
        side.setFixedWidth(250)
        self.setLayout(column(row((grid, 1), side), margin=4))

    def redraw(self) -> None:
        state = self.state
        solution, own_table = state.solution, state.star.teff_curve is not None
        result, curves = solution.irsb, solution.curves
        self.form.set_value(state.star.irsb)
        self.drop_table.setVisible(own_table)
        for control in (self.export_button, self.recipe):
            control.setEnabled(result is not None)
        self.result.setText(describe_irsb(result.summary()) if result else solution.irsb_problem)
        self.warnings.warning("fit", " ".join(flag.meaning for flag in result.flags) if result else "")
        if result is None:
            for plot in (self.fit, self.diameter):
                plot.say("No IRSB solution.")
        else:
            self._draw_fit(result, self.same_star)
        for (name, plot), title in zip(self.labels.items(), ("Teff", "log g"), strict=True):
            plot.set_labels(title=f"{title} from your table" if own_table else f"{title} over the cycle")
            if curves is None or name not in curves:
                plot.say(f"No {title} curve.")
            else:
                layers = cycle_layers(curves["phase"], curves[name], curves.columns.get(f"e_{name}"))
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
        self.export("Export IRSB curves", stem, TABLE_FORMATS, lambda path: write_curves(path, star))
