"""One spectrum: what each relation says, and that relation's windows on the spectrum."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.ratios.estimate import Use
from specstudio.engine.ratios.hints import window_contents
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.one_by_one import corrected_values, explain_correction
from specstudio.engine.spectra.sightline import Sightline
from specstudio.gui.panels.relations.showing import show_figure
from specstudio.gui.panels.thermometer.kiel import kiel_figure
from specstudio.gui.plots import Bands, Curve, Envelope, LineNames, Marker, Plot, Points
from specstudio.gui.plots.points import Symbol
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import button, column, row, split
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.io.line_names import naming_list
from specstudio.project.catalogue import rows_for
from specstudio.project.sightlines import measured_sightline
from specstudio.project.store import Project
from specstudio.project.thermometer.inspecting import Results, SpectrumDetail, inspect_spectrum
from specstudio.project.thermometer.measuring import Measured
from specstudio.project.thermometer.wording import details, explain_flags, headline, labels_in

_STYLES: dict[Use, tuple[str, Colour, Symbol]] = {
    Use.NOT_AMONG_BEST: ("not among the best", Colour.GREY, "ring"),
    Use.OUT_OF_RANGE: ("out of range", Colour.ORANGE, "ring"),
    Use.DISCORDANT: ("discordant", Colour.RED, "cross"),
    Use.USED: ("used", Colour.BLUE, "dot"),
}


class _Look(NamedTuple):
    detail: SpectrumDetail
    sight: Sightline
    """On the axis of the windows."""
    plotted: Floats
    """The value of each relation."""
    explanation: str
    """Of the correction that the values have had, if any."""


def _look_at(project: Project, measured: Measured, spectrum_id: int) -> _Look | InputError:
    try:
        detail = inspect_spectrum(project, measured, spectrum_id)
    except InputError as error:
        return error
    relations, estimate = detail.relations, detail.measurement.estimate
    labels = rows_for(project, np.array([spectrum_id])).row(0)
    sight = measured_sightline(detail.spectrum, detail.measurement, labels).at_rest(relations.medium)
    naming_list()
    corrected = corrected_values(relations, estimate, measured.setup.settings.combine)
    if corrected is None:
        return _Look(detail, sight, estimate.predictions, "")
    return _Look(detail, sight, corrected, explain_correction(relations, estimate, corrected))


class MeasurementView(Tab[Results]):
    def build(self) -> None:
        self._row = 0
        self._shown: tuple[Measured, int] | None = None
        self._look: _Look | None = None
        self.relation, self._error = -1, 0.0
        self.headline, self.detail, self.flags = ElidedLabel(bold=True), ElidedLabel(quiet=True), Messages()
        font = self.headline.font()
        font.setPointSizeF(font.pointSizeF() * 1.3)
        self.headline.setFont(font)
        self.values = Plot(x="Wavelength (Å)")
        self.windows = Plot("", "Wavelength at rest (Å)", "Relative flux", zoom_x_only=True)
        self.explanation, self.contents = ElidedLabel(), ElidedLabel()
        self.values.point_clicked.connect(self._pick)
        self.bluer = button("‹", lambda: self._step(-1), "The next relation to the blue.")
        self.redder = button("›", lambda: self._step(1), "The next relation to the red.")
        for place, stepper in enumerate((self.bluer, self.redder), 1):
            stepper.setFixedSize(26, 18)
            stepper.setStyleSheet("padding: 0")
            self.windows.header.insertWidget(place, stepper)
        self.kiel = Plot()
        plots = split((split((self.values, 4), (self.windows, 5), vertical=True), 2), (self.kiel, 1))
        words = row(self.headline), self.detail, self.flags, self.explanation
        self.setLayout(column(*words, (plots, 1), self.contents, spacing=3, margin=4))

    def follow_selection(self) -> None:
        self._row = self.state.selected(self.workspace.selection.ids, self._row)
        measured, result = self.state.measured, self.state.table.row(self._row)
        if self._shown == (measured, result["id"]):
            return
        self._shown, self._look = (measured, result["id"]), None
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

        self.run(
            "inspect",
            "Reading the spectrum",
            lambda _: _look_at(project, measured, result["id"]),
            self._show,
            optional=False,
            over=[self.values, self.windows],
        )

    def _show(self, look: _Look | InputError) -> None:
        if isinstance(look, InputError):
            self.values.say(str(look))
            self.windows.draw({})
            self.windows.set_labels(title="")
            self.explanation.set_text("")
            self.contents.set_text("")
            return
        self._look, relations, estimate = look, look.detail.relations, look.detail.measurement.estimate
        self.explanation.set_text(look.explanation)
        covered = relations.extent[estimate.use != Use.NOT_COVERED]
        span = np.array([covered.min(), covered.max()])
        low, high = (np.full(2, estimate.value + side * self._error) for side in (-1, 1))
        layers: dict[str, Any] = {
            "error": Envelope(span, low, high, name="result ± error", colour=Colour.GREY),
            "value": Marker(y=estimate.value, colour=Colour.INK),
        }
        for use, (name, colour, symbol) in _STYLES.items():
            if (chosen := self._plotted(use)).any():
                x, y = relations.wavelength[chosen], look.plotted[chosen]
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
        title = f"Each relation{', corrected' * bool(look.explanation)}: click one to see its windows"
        self.values.set_labels(title=title, y=with_unit(label_title(relations.target), relations.unit))
        self.values.draw(layers)
        still_there = 0 <= self.relation < len(relations) and estimate.use[self.relation] != Use.NOT_COVERED
        self._show_relation(
            self.relation
            if still_there
            else int(np.argmax(estimate.weights * (relations.predicts == relations.target)))
        )

    def _plotted(self, use: Use) -> Bools:
        """Only the relations for the first label have a place on its axis."""
        assert self._look is not None
        relations = self._look.detail.relations
        return (self._look.detail.measurement.estimate.use == use) & (relations.predicts == relations.target)

    def _pick(self, key: str, index: int) -> None:
        if self._look is not None and key in Use.__members__:
            self._show_relation(int(np.flatnonzero(self._plotted(Use[key]))[index]))

    def _step(self, direction: int) -> None:
        if self._look is not None:
            order = np.argsort(self._look.detail.relations.wavelength)
            order = order[self._look.detail.measurement.estimate.use[order] != Use.NOT_COVERED].tolist()
            self._show_relation(order[(order.index(self.relation) + direction) % len(order)])

    def _show_relation(self, relation: int) -> None:
        assert self._look is not None
        self.relation = relation
        relations, estimate = self._look.detail.relations, self._look.detail.measurement.estimate
        excerpt, value = self._look.detail.excerpt(relation), estimate.predictions[[relation]]
        label, plotted = str(relations.predicts[relation]), self._look.plotted[[relation]]
        self.values.put(
            "chosen",
            Points(
                relations.wavelength[[relation]],
                np.where(label == relations.target, plotted, np.nan),
                symbol="ring",
                size=13,
                colour=Colour.INK,
                in_view=False,
            ),
        )
        given = f"{label_title(label)} {amount(value[0], relations.unit_of(label), rough=True)}"
        if self._look.explanation and np.isfinite(plotted[0]):
            given += f" alone, {amount(plotted[0], relations.unit, rough=True)} corrected"
        title = (
            f"Ratio {estimate.ratios.values[relation]:.3f}: {given}, weight {estimate.weights[relation]:.1%}"
        )
        self.windows.set_labels(title=title)
        sight = self._look.sight
        degraded = {"": replace(sight, resolution=relations.resolution)}
        words = window_contents(relations.one(relation), naming_list(), degraded)
        self.contents.set_text("" if sight.star is None else words)
        self.windows.draw(
            {
                "numerator": Bands(relations.numerator[relation], name="numerator", colour=Colour.ORANGE),
                "denominator": Bands(
                    relations.denominator[relation], name="denominator", colour=Colour.GREEN
                ),
                "raw": Curve(excerpt.wave, excerpt.flux, colour=Colour.GREY, width=1, opacity=0.7),
                "degraded": Curve(excerpt.degraded_wave, excerpt.degraded, name="degraded"),
                "names": LineNames(
                    sight, excerpt.wave, excerpt.flux, relations.window_edges.T[relation :: len(relations)]
                ),
            }
        )
