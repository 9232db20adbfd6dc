"""One spectrum: what each relation says, and that relation's windows on the spectrum."""

from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.ratios.estimate import Use
from specstudio.engine.ratios.number_text import amount
from specstudio.gui.panels.relations.showing import show_figure
from specstudio.gui.panels.thermometer.kiel import kiel_figure
from specstudio.gui.plots import Bands, Curve, Envelope, Marker, Plot, Points
from specstudio.gui.plots.points import Symbol
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import button, column, row, split
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.project.thermometer.inspecting import Results, SpectrumDetail, inspect_spectrum
from specstudio.project.thermometer.measuring import Measured
from specstudio.project.thermometer.wording import details, explain_flags, headline, labels_in

_STYLES: dict[Use, tuple[str, Colour, Symbol]] = {
    Use.NOT_AMONG_BEST: ("not among the best", Colour.GREY, "ring"),
    Use.OUT_OF_RANGE: ("out of range", Colour.ORANGE, "ring"),
    Use.DISCORDANT: ("discordant", Colour.RED, "cross"),
    Use.USED: ("used", Colour.BLUE, "dot"),
}


class MeasurementView(Tab[Results]):
    def build(self) -> None:
        self._row = 0
        self._shown: tuple[Measured, int] | None = None
        self._inspection: SpectrumDetail | None = None
        self.relation, self._error = -1, 0.0
        self.headline, self.detail, self.flags = ElidedLabel(bold=True), ElidedLabel(quiet=True), Messages()
        font = self.headline.font()
        font.setPointSizeF(font.pointSizeF() * 1.3)
        self.headline.setFont(font)
        self.values = Plot("Each relation: click one to see its windows", "Wavelength (Å)")
        self.windows = Plot("", "Wavelength at rest (Å)", "Relative flux")
        self.values.point_clicked.connect(self._pick)
        self.bluer = button("‹", lambda: self._step(-1), "The next relation to the blue.")
        self.redder = button("›", lambda: self._step(1), "The next relation to the red.")
        for place, stepper in enumerate((self.bluer, self.redder), 1):
            stepper.setFixedSize(26, 18)
            stepper.setStyleSheet("padding: 0")
            self.windows.header.insertWidget(place, stepper)
        self.kiel = Plot()
        plots = split((split((self.values, 1), (self.windows, 1), vertical=True), 1), (self.kiel, 1))
        self.setLayout(column(row(self.headline), self.detail, self.flags, (plots, 1), spacing=3, margin=4))

    def follow_selection(self) -> None:
        self._row = self.state.selected(self.workspace.selection.ids, self._row)
        measured, result = self.state.measured, self.state.table.row(self._row)
        if self._shown == (measured, result["id"]):
            return
        self._shown, self._inspection = (measured, result["id"]), None
        self.cancel("inspect")
        self.flags.clear("flags")
        self.kiel.setVisible({"teff", "logg"} <= set(labels_in(result)))
        if result["reason"]:
            self.headline.set_text(f"{result['name']} was not measured")
            self.detail.set_text("")
            self.kiel.draw({})
            self._show(InputError(result["reason"]))
            return
        relations, project = measured.relations, self.project
        self._error = result[f"e_{relations.target}"]
        self.headline.set_text(headline(relations, result))
        self.detail.set_text(details(relations, result))
        if not self.kiel.isHidden():
            show_figure(self.kiel, kiel_figure(relations, result))
        tell = self.flags.info if result["sound"] else self.flags.warning
        tell("flags", explain_flags(result["flags"]))

        def work(_: object) -> SpectrumDetail | InputError:
            try:
                return inspect_spectrum(project, measured, result["id"])
            except InputError as error:
                return error

        self.run("inspect", "Reading the spectrum", work, self._show, optional=False)

    def _show(self, inspection: SpectrumDetail | InputError) -> None:
        if isinstance(inspection, InputError):
            self.values.say(str(inspection))
            self.windows.draw({})
            self.windows.set_labels(title="")
            return
        self._inspection, relations, estimate = (
            inspection,
            inspection.relations,
            inspection.measurement.estimate,
        )
        covered = relations.extent[estimate.use != Use.NOT_COVERED]
        span = np.array([covered.min(), covered.max()])
        low, high = (np.full(2, estimate.value + side * self._error) for side in (-1, 1))
        layers: dict[str, Any] = {
            "error": Envelope(span, low, high, name="result ± error", colour=Colour.GREY),
            "value": Marker(y=estimate.value, colour=Colour.INK),
        }
        for use, (name, colour, symbol) in _STYLES.items():
            if (chosen := self._plotted(use)).any():
                x, y = relations.wavelength[chosen], estimate.predictions[chosen]
                errors = estimate.noise[chosen] if use == Use.USED else None
                layers[use.name] = Points(
                    x,
                    y,
                    errors=errors,
                    name=name,
                    colour=colour,
                    symbol=symbol,
                    in_view=use != Use.OUT_OF_RANGE,
                )
        self.values.set_labels(y=with_unit(label_title(relations.target), relations.unit))
        self.values.draw(layers)
        still_there = 0 <= self.relation < len(relations) and estimate.use[self.relation] != Use.NOT_COVERED
        self._show_relation(
            self.relation
            if still_there
            else int(np.argmax(estimate.weights * (relations.predicts == relations.target)))
        )

    def _plotted(self, use: Use) -> Bools:
        """Only the relations for the first label have a place on its axis."""
        assert self._inspection is not None
        relations = self._inspection.relations
        return (self._inspection.measurement.estimate.use == use) & (relations.predicts == relations.target)

    def _pick(self, key: str, index: int) -> None:
        if self._inspection is not None and key in Use.__members__:
            self._show_relation(int(np.flatnonzero(self._plotted(Use[key]))[index]))

    def _step(self, direction: int) -> None:
        if self._inspection is not None:
            order = np.argsort(self._inspection.relations.wavelength)
            order = order[self._inspection.measurement.estimate.use[order] != Use.NOT_COVERED].tolist()
            self._show_relation(order[(order.index(self.relation) + direction) % len(order)])

    def _show_relation(self, relation: int) -> None:
        assert self._inspection is not None
        self.relation = relation
        relations, estimate = self._inspection.relations, self._inspection.measurement.estimate
        excerpt, value = self._inspection.excerpt(relation), estimate.predictions[[relation]]
        self.values.put(
            "chosen",
            Points(
                relations.wavelength[[relation]],
                value,
                symbol="ring",
                size=13,
                colour=Colour.INK,
                in_view=False,
            ),
        )
        label = str(relations.predicts[relation])
        given = f"{label_title(label)} {amount(value[0], relations.unit_of(label), rough=True)}"
        title = (
            f"Ratio {estimate.ratios.values[relation]:.3f}: {given}, weight {estimate.weights[relation]:.1%}"
        )
        self.windows.set_labels(title=title)
        self.windows.draw(
            {
                "numerator": Bands(relations.numerator[relation], name="numerator", colour=Colour.ORANGE),
                "denominator": Bands(
                    relations.denominator[relation], name="denominator", colour=Colour.GREEN
                ),
                "raw": Curve(excerpt.wave, excerpt.flux, colour=Colour.GREY, width=1, opacity=0.7),
                "degraded": Curve(excerpt.degraded_wave, excerpt.degraded, name="degraded"),
            }
        )
