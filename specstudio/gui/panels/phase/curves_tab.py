"""The curves through a star's published observations, and its O-C diagram."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF

from specstudio.engine.arrays import Bools, Ints
from specstudio.engine.cepheids.curves import PHASE_GRID
from specstudio.engine.cepheids.folding import FEWEST_POINTS, FoldedStar
from specstudio.engine.cepheids.timing import EphemerisFit
from specstudio.gui.panels.phase.star_tab import QUANTITIES, WHOLE_CYCLE, StarTab, cycle_layers, series_plots
from specstudio.gui.plots import ColourScale, Curve, Layer, Marker, Plot, Points
from specstudio.gui.theme import SERIES, Colour
from specstudio.gui.widgets.layout import boxed, button, column, row, split
from specstudio.gui.widgets.text import ElidedLabel, Readout
from specstudio.project.cepheids import edits


class CurvesTab(StarTab):
    def build(self) -> None:
        self.plots = series_plots()
        self._rows: dict[tuple[str, str], Ints] = {}
        for quantity, plot in self.plots.items():
            plot.point_clicked.connect(partial(self._click, quantity))
            plot.box_drawn.connect(partial(self._box, quantity))
        self.o_minus_c = Plot("O-C of each season", "MJD", "O-C (d)")
        self.fit_texts = {False: Readout(lines=3), True: Readout(lines=4)}
        self.adopt = {
            False: button("Use this period", lambda: self._adopt(False), "Take this period and its epoch."),
            True: button("Use this change", lambda: self._adopt(True), "Take this period, epoch and change."),
        }
        fits = [row((self.fit_texts[change], 1), self.adopt[change]) for change in (False, True)]
        self.restore = button("Restore points", self._restore, "Take back every point that you left out.")
        self.clear = button(
            "Remove observations",
            lambda: self.change_star("Remove the observations", series=None),
            "Remove this star's velocities and magnitudes from the project.",
        )
        controls = row(
            (ElidedLabel("Click a point, or Shift-drag a box, to leave out or take back.", quiet=True), 1),
            self.restore,
            button(
                "Load for this star…",
                lambda: self.tables_wanted.emit(self.state.key),
                "For files that do not say which star they are of.",
            ),
            self.clear,
        )
        curves = boxed(column(*self.plots.values(), spacing=0))
        timing = boxed(column((self.o_minus_c, 3), *fits))
        self.setLayout(column(controls, (split((curves, 4), (timing, 3)), 1), margin=4))

    def redraw(self) -> None:
        state = self.state
        folded, series = state.solution.folded, state.star.series
        self.clear.setEnabled(series is not None)
        self.restore.setEnabled(series is not None and bool(series["left_out"].any()))
        self._rows.clear()
        for quantity, plot in self.plots.items():
            plot.set_labels(title=QUANTITIES[quantity])
            if folded is None:
                plot.say(state.solution.folding_problem)
            else:
                self._draw_curve(folded, quantity, self.same_star)
        self._draw_timing(folded, self.same_star)

    def _draw_curve(self, folded: FoldedStar, quantity: str, keep_zoom: bool) -> None:
        plot, own, series = self.plots[quantity], folded.rows(quantity), folded.series
        if not own.any():
            plot.say(f"No {'velocities are' if quantity == 'rv' else quantity + ' magnitudes are'} loaded.")
            return
        value, scale = series["value"] - folded.offset, ColourScale.spanning("MJD", series["mjd"])

        def points(key: str, chosen: Bools, **look: object) -> Points | None:
            rows = self._rows[quantity, key] = np.flatnonzero(own & chosen)
            return Points(folded.phase[rows], value[rows], series["mjd"][rows], **look) if len(rows) else None  # type: ignore[arg-type]

        layers: dict[str, Layer | None] = {
            "used": points("used", folded.used, scale=scale, size=5),
            "outliers": points("outliers", folded.outlier, symbol="ring", colour=Colour.RED, name="outlier"),
            "left out": points(
                "left out", series["left_out"], symbol="cross", colour=Colour.GREY, name="left out"
            ),
        }
        title = f"{QUANTITIES[quantity]}: a curve needs {FEWEST_POINTS} points"
        if curve := folded.curves.get(quantity):
            layers |= cycle_layers(PHASE_GRID, curve(PHASE_GRID), curve.error(PHASE_GRID))
            count, unit = np.count_nonzero(own & folded.used), "km/s" if quantity == "rv" else "mag"
            title = f"{QUANTITIES[quantity]}: {count:,} points, scatter {folded.scatter(quantity):.2g} {unit}"
        plot.set_labels(title=title)
        plot.draw(layers, x_range=WHOLE_CYCLE, keep_zoom=keep_zoom)

    def _draw_timing(self, folded: FoldedStar | None, keep_zoom: bool) -> None:
        fits = folded.ephemeris_fits if folded else {}
        for change, text in self.fit_texts.items():
            fit = fits.get(change, "")
            text.setText(_describe(fit, change) if isinstance(fit, EphemerisFit) else str(fit))
            self.adopt[change].setEnabled(isinstance(fit, EphemerisFit))
        if folded is None or not len(folded.timings.mjd):
            self.o_minus_c.say("No season has been timed.")
            return
        timings, ephemeris = folded.timings, folded.ephemeris
        lag, dates = (
            ephemeris.lag(timings.mjd, timings.cycles),
            np.linspace(timings.mjd.min(), timings.mjd.max(), 100),
        )
        layers: dict[str, Layer | None] = {"zero": Marker(y=0)}
        for quantity, colour in zip(QUANTITIES, SERIES, strict=False):
            if (own := timings.quantity == quantity).any():
                bars = timings.error[own] * ephemeris.period
                layers[quantity] = Points(
                    timings.mjd[own], lag[own], errors=bars, colour=colour, name=QUANTITIES[quantity]
                )
        for (change, fit), name in zip(fits.items(), ("steady", "changing"), strict=True):
            if isinstance(fit, EphemerisFit):
                model = ephemeris.lag(dates, fit.ephemeris.cycles(dates))
                layers[name] = Curve(dates, model, colour=Colour.INK, dashed=not change, width=1, name=name)
        self.o_minus_c.draw(layers, keep_zoom=keep_zoom)

    def _click(self, quantity: str, layer: str, index: int) -> None:
        self.edit(edits.toggle_observations, self.state.key, self._rows[quantity, layer][[index]])

    def _box(self, quantity: str, box: QRectF) -> None:
        inside = [
            self._rows[quantity, key][
                (box.left() <= it.x) & (it.x <= box.right()) & (box.top() <= it.y) & (it.y <= box.bottom())
            ]
            for key, it in self.plots[quantity].layers.items()
            if isinstance(it, Points)
        ]
        if inside:
            self.edit(edits.toggle_observations, self.state.key, np.concatenate(inside))

    def _restore(self) -> None:
        if series := self.state.star.series:
            self.edit(edits.toggle_observations, self.state.key, np.flatnonzero(series["left_out"]))

    def _adopt(self, with_change: bool) -> None:
        self.edit(edits.adopt_ephemeris, self.state.key, with_change)


def _describe(fit: EphemerisFit, with_change: bool) -> str:
    digits = int(np.clip(1 - np.floor(np.log10(fit.e_period)), 2, 9))
    lines = [f"P = {fit.ephemeris.period:.{digits}f} ± {fit.e_period:.{digits}f} d"]
    if with_change:
        lines.append(f"dP/dt = {fit.ephemeris.period_change:+.3g} ± {fit.e_period_change:.2g} s/yr")
    return "\n".join([*lines, f"{'Changing' if with_change else 'Steady'}: leaves {fit.rms:.2g} d rms"])
