"""Temperatures and diameters from elsewhere over the IRSB curves, and the choice of what gives the labels."""

from specstudio.gui.panels.phase.star_tab import WHOLE_CYCLE, StarTab, cycle_layers
from specstudio.gui.plots import Curve, Layer, Plot, Points
from specstudio.gui.theme import SERIES, Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, column, row, settings_column
from specstudio.gui.widgets.text import Text, heading
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.evidence import Comparison, describe_comparison, with_thermometer
from specstudio.project.cepheids.stars import SOURCE_TITLES, LabelSource
from specstudio.project.thermometer.measuring import current_temperatures

NOTHING = (
    "Load tables of spectroscopic temperatures or angular diameters, or measure the star's spectra in the "
    "Thermometer panel. They are shown here, and change nothing."
)


class CompareTab(StarTab):
    def build(self) -> None:
        self.plots = {
            "teff": Plot("Teff", "Phase", "Teff (K)"),
            "diameter": Plot("Angular diameter", "Phase", "Angular diameter (mas)"),
        }
        self.plots["teff"].link_x(self.plots["diameter"])
        self.offsets = Text()
        self.source = Choice(tip="The curve from which this star's spectra take their Teff.")
        self.source.chosen.connect(self._choose_labels)
        self.clear = button(
            "Remove",
            lambda: self.change_star("Remove the temperatures and diameters", evidence=None, teff_curve=None),
            "Remove this star's loaded temperatures, Teff table and diameters.",
        )
        load = button("Load for this star…", lambda: self.tables_wanted.emit(self.state.key))
        side = settings_column(
            row(load, self.clear), heading("Labels come from"), self.source, heading("Offsets"), self.offsets
        )
        self.setLayout(row((column(*self.plots.values(), spacing=0), 1), side, margin=4))

    def redraw(self) -> None:
        state, keep_zoom = self.state, self.same_star
        self.source.set_options({SOURCE_TITLES[each]: each for each in state.star.sources_on_offer()})
        self.source.set_value(state.star.label_source)
        self.clear.setEnabled(bool(state.star.evidence or state.star.teff_curve))
        self.run(
            "compare",
            "Comparing",
            lambda _: with_thermometer(state, current_temperatures(self.project)),
            lambda found: self._show(found, keep_zoom),
            optional=False,
            over=self.plots.values(),
        )

    def _show(self, found: list[Comparison], keep_zoom: bool) -> None:
        solution = self.state.solution
        self.offsets.setText("\n\n".join(describe_comparison(each.summary()) for each in found) or NOTHING)
        for name, plot in self.plots.items():
            layers: dict[str, Layer | None] = {}
            if result := solution.irsb:
                curves = result.curves
                layers = cycle_layers(curves["phase"], curves[name], curves[f"e_{name}"], "IRSB")
            if name == "teff" and solution.curves and self.state.star.label_source is not LabelSource.IRSB:
                own = solution.curves
                layers["labels"] = Curve(
                    own["phase"], own["teff"], colour=Colour.RED, dashed=True, name="labels"
                )
            for each, colour in zip(found, SERIES, strict=False):
                if each.curve == name:
                    layers[each.title] = Points(
                        each.phase, each.value, errors=each.error, colour=colour, name=each.title
                    )
            if layers:
                plot.draw(layers, x_range=WHOLE_CYCLE, keep_zoom=keep_zoom)
            else:
                plot.say("No IRSB solution.")

    def _choose_labels(self) -> None:
        source, name = self.source.value(), self.state.star.name
        self.edit(edits.choose_labels, self.state.key, source)
        self.messages.info("labels", f"The Teff labels of {name} now come from {SOURCE_TITLES[source]}.")
