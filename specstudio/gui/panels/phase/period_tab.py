"""The periodogram, its highest peaks, and the observations folded at any of them."""

import numpy as np
from PySide6.QtWidgets import QAbstractItemView

from specstudio.engine.cepheids.periodogram import Periodogram
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.panels.phase.star_tab import QUANTITIES, WHOLE_CYCLE, StarTab, series_plots
from specstudio.gui.plots import Axis, ColourScale, Curve, Marker, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, row, split
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Readout
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.stars import STARS, period_search, trial_phases

HEADINGS = {"period": "Period (d)", "score": "Score", "relation": "What it is"}


class PeriodTab(StarTab):
    def build(self) -> None:
        self.periodogram = Plot("Periodogram", Axis("Period (d)", log=True), "Score", zoom_x_only=True)
        self.periodogram.point_clicked.connect(lambda _, index: self._show_peak(index))
        self.peaks = TableView()
        self.peaks.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.peaks.rows_selected.connect(self._fold_chosen)
        self.plots, self.in_use = series_plots(), Readout(lines=3)
        self.use = button(
            "Use this period",
            self._use,
            "Refine the selected peak on all the observations, and give the star that period.",
        )
        everyone = button(
            "Find for all stars",
            self._find_all,
            "Fill in missing periods, and replace those that the observations contradict.",
        )
        left = column((self.periodogram, 1), (self.peaks, 1), self.in_use, row(self.use, everyone, STRETCH))
        self.setLayout(
            column(split((boxed(left), 4), (boxed(column(*self.plots.values(), spacing=0)), 3)), margin=4)
        )

    def redraw(self) -> None:
        star, keep_zoom = self.state.star, self.same_star

        def search(_: object) -> Periodogram | InputError:
            try:
                return period_search(star)
            except InputError as error:
                return error

        if not keep_zoom:
            self.show_nothing("")
        self.compute(
            "Searching for periods",
            search,
            lambda found: self._show(found, keep_zoom),
            over=(self.periodogram, self.peaks, *self.plots.values()),
        )

    def show_nothing(self, why: str) -> None:
        self.peaks.set_table(DataTable())
        self.use.setEnabled(False)
        self.in_use.setText("")
        for quantity, plot in self.plots.items():
            plot.set_labels(title=QUANTITIES[quantity])
        for plot in (self.periodogram, *self.plots.values()):
            plot.say(why)

    def _show(self, found: Periodogram | InputError, keep_zoom: bool) -> None:
        if isinstance(found, InputError) or not len(found.peak_score):
            self.show_nothing(
                str(found) if isinstance(found, InputError) else "The observations show no period."
            )
            return
        peaks, given = found.candidates(), self.state.star.settings.period
        self.peaks.set_table(peaks, headings=HEADINGS, formats={"period": ".4f", "score": ".0f"})
        self.in_use.setText(self._about_peaks(found))
        layers = {
            "score": Curve(1 / found.frequency[::-1], found.score[::-1]),
            "peaks": Points(
                peaks["period"], peaks["score"], symbol="ring", colour=Colour.ORANGE, name="peaks"
            ),
            "given": Marker(x=given, text="given", dashed=True) if given else None,
        }
        self.periodogram.draw(layers, keep_zoom=keep_zoom)
        self._show_peak(0)

    def _about_peaks(self, found: Periodogram) -> str:
        """Why the best peak and the period in use differ in their last digits."""
        folded, width = self.state.solution.folded, found.width(1 / found.peak_frequency[0])
        rough = f"Peaks are rough, {width:.2g} d wide: the search takes {found.span:,.0f} days at a time."
        if folded is None:
            return rough
        how = "refined from a peak by timing all the observations" if folded.flags else "as given"
        return f"In use: {folded.ephemeris.period:.6f} d, {how}. {rough}"

    def _show_peak(self, index: int) -> None:
        self.peaks.select_rows(np.array([index]))
        self._fold_chosen()

    def _period(self) -> float:
        return float(self.peaks.table["period"][self.peaks.selected_rows()[0]])

    def _fold_chosen(self) -> None:
        self.use.setEnabled(bool(len(self.peaks.selected_rows())))
        if not (self.use.isEnabled() and (series := self.state.star.series)):
            return
        phase, scale = trial_phases(series, self._period()), ColourScale.spanning("MJD", series["mjd"])
        for quantity, plot in self.plots.items():
            own = (series["quantity"] == quantity) & ~series["left_out"]
            plot.set_labels(title=f"{QUANTITIES[quantity]} near {self._period():.4f} d")
            points = Points(phase[own], series["value"][own], series["mjd"][own], scale=scale, size=4)
            plot.draw({"points": points}, x_range=WHOLE_CYCLE) if own.any() else plot.say("None are loaded.")

    def _use(self) -> None:
        self.edit(edits.adopt_peak, self.state.key, self._period())

    def _find_all(self) -> None:
        def done(unsettled: list[str]) -> None:
            if names := ", ".join(unsettled[:5]) + " …" * (len(unsettled) > 5):
                self.messages.warning("periods", f"The observations do not settle the period of {names}.")
            else:
                self.messages.info("periods", "Every observed star has its period.")

        keys = self.project.keys(STARS)
        self.run(
            "periods",
            "Finding periods",
            lambda progress: edits.adopt_periods(self.project, keys, progress),
            done,
            is_edit=True,
        )
