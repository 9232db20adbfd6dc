"""The Stability tab: what noise and a sloping continuum do to a relation and to the set (Figs. 7 and 8)."""

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title, with_unit
from specstudio.gui.panels.relations.showing import Findings, show_figure
from specstudio.gui.plots.colour_scale import ColourScale
from specstudio.gui.plots.figure import Axis, FigureContent
from specstudio.gui.plots.layers import Curve, Envelope, Layer, Marker
from specstudio.gui.plots.plot import Plot
from specstudio.gui.plots.points import Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.layout import boxed, button, row, settings_column, split
from specstudio.gui.widgets.text import Readout, Text, heading
from specstudio.project.relations.advice import Advised
from specstudio.project.relations.exporting import working_rows, working_text
from specstudio.project.relations.stability import Stability, stability_of

_USUAL_SPECTRUM = "One of middling label, unless you choose another."
_SERIES = (
    ("This relation", Colour.PURPLE),
    ("Set, weighted median", Colour.ORANGE),
    ("Set, joint fit", Colour.BLUE),
)


class StabilityTab(Tab[Advised]):
    vetted: int | None = None
    """The candidate that was last vetted, which is shown first."""

    def build(self) -> None:
        self.result: Stability | None = None
        self._row: int | None = None
        self._wanted: tuple[object, ...] = ()
        self.noise, self.scatter, self.slope, self.spacing = Plot(), Plot(), Plot(), Plot()
        self.relation = Choice(tip="Or click a point in the plot against spacing.")
        self.relation.setStyleSheet("combobox-popup: 0")
        self.which, self.spectrum_text = Readout(lines=2), Readout(_USUAL_SPECTRUM, lines=3)
        self.use_selected = button(
            "Use the selected spectrum", self._use_selected, "Select one in any plot or table."
        )
        self.again = button("Run the test", self._run, primary=True)
        how = Text(
            "Noise is added to this spectrum many times at each S/N, on top of its own. For the slope, it is "
            "multiplied by a continuum that tilts equally at every relation.",
            quiet=True,
        )
        controls = settings_column(
            *(
                heading("Noise and continuum slope"),
                self.again,
                self.which,
                heading("Relation"),
                self.relation,
            ),
            *(heading("Spectrum"), self.spectrum_text, self.use_selected, how),
        )
        upper, lower = split((self.noise, 1), (self.scatter, 1)), split((self.slope, 1), (self.spacing, 1))
        invitation = EmptyState(
            "Not tested yet",
            "Press Run the test to see how far noise and a sloping continuum move the result.",
        )
        self.findings = Findings(split((upper, 1), (lower, 1), vertical=True), invitation)
        self.area = boxed(row(self.findings))
        self.setLayout(row(controls, (self.area, 1), margin=4))
        self.relation.chosen.connect(self._draw)
        self.spacing.point_clicked.connect(self._pick)

    def redraw(self) -> None:
        vetting = self.state.vetting
        rows = working_rows(vetting)
        self.which.setText(working_text(vetting))
        rows = rows[vetting.listed.relations.predicts[rows] == vetting.settings.labels[0]]
        relations = vetting.listed.relations.take(rows)
        candidates = vetting.listed.candidates[rows].tolist()
        self.relation.set_options(
            dict(sorted(zip(relations.names(), candidates, strict=True))), *candidates[:1]
        )
        if self._wanted[:1] != (vetting.search,):
            self._row = None
            self.spectrum_text.setText(_USUAL_SPECTRUM)
        if self._wanted != (
            wanted := (vetting.search, vetting.listed.candidates[working_rows(vetting)].tolist())
        ):
            self._wanted = wanted
            self.cancel("stability")
            self._clear(waiting=False)

    def enter(self) -> None:
        self.relation.set_value(self.vetted)
        self._draw()

    def _use_selected(self) -> None:
        rows = np.flatnonzero(np.isin(self.state.vetting.training.rows["id"], self.workspace.selection.ids))
        if not len(rows):
            raise InputError("Select one of the searched spectra first, in any plot or table.")
        self._row = int(rows[0])
        self._run()

    def _run(self) -> None:
        vetting, chosen = self.state.vetting, self._row
        candidates = vetting.listed.candidates[working_rows(vetting)]
        self.run(
            "stability",
            "Testing stability",
            lambda progress: stability_of(vetting, candidates, chosen, progress),
            self._take,
            ended=lambda: None if self.result else self._clear(waiting=False),
            over=[self.area],
        )
        self._clear(waiting=True)

    def _clear(self, *, waiting: bool) -> None:
        self.result = None
        self.again.setEnabled(not waiting)
        self.findings.show_state(done=False, running=waiting)

    def _take(self, result: Stability) -> None:
        self.result = result
        self.findings.show_state(done=True, running=False)
        self.spectrum_text.setText(result.description)
        self._draw()

    def _pick(self, key: str, index: int) -> None:
        if key == "relations" and self.result is not None:
            self.relation.set_value(int(self.result.candidates[index]))
            self._draw()

    def _draw(self) -> None:
        if self.result is None or self.relation.value() not in self.result.candidates:
            return
        result = self.result
        relations, noise, slope = result.relations, result.noise, result.slope
        index = result.candidates.tolist().index(self.relation.value())
        label, unit = label_title(relations.target), relations.unit
        means = noise.relation_mean[:, index], noise.median_mean, noise.combined_mean
        scatters = noise.relation_scatter[:, index], noise.median_scatter, noise.combined_scatter
        values = slope.relation_value[:, index], slope.median, slope.combined
        bands: dict[str, Layer] = {}
        widths: dict[str, Layer] = {}
        tilts: dict[str, Layer] = {"zero": Marker(y=0)}
        for (name, colour), mean, scatter, value in zip(_SERIES, means, scatters, values, strict=True):
            bands[f"{name} ± 1σ"] = Envelope(noise.snr, mean - scatter, mean + scatter, colour=colour)
            bands[name] = Curve(noise.snr, mean, name=name, colour=colour)
            widths[name] = Curve(noise.snr, scatter, name=name, colour=colour)
            tilts[name] = Curve(100 * slope.slope, slope.change(value), name=name, colour=colour)
        snr, shift = Axis("S/N per Å", log=True), Axis(with_unit(f"Change in {label}", unit))
        show_figure(
            self.noise,
            FigureContent(snr, Axis(with_unit(label, unit)), bands, "Mean and scatter against S/N"),
        )
        show_figure(
            self.scatter,
            FigureContent(snr, Axis(with_unit("Scatter", unit), log=True), widths, "Scatter against S/N"),
        )
        show_figure(
            self.slope, FigureContent(Axis("Continuum slope (% per Å)"), shift, tilts, "Continuum slope")
        )
        moved = np.where(
            relations.predicts == relations.target, np.abs(slope.change(slope.relation_value)[-1]), np.nan
        )
        scale = ColourScale.spanning("Excursion", relations.excursion)
        layers = {
            "relations": Points(relations.spacing, moved, relations.excursion, scale=scale),
            "this": Points(
                relations.spacing[[index]], moved[[index]], symbol="ring", size=13, colour=Colour.PURPLE
            ),
        }
        title = f"Each relation at {100 * slope.slope[-1]:g}% per Å"
        show_figure(self.spacing, FigureContent(Axis("Spacing of the windows (Å)"), shift, layers, title))
