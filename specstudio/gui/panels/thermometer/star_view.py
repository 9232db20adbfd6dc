"""One star over its cycle (the paper's Fig. 9), and the reddening that its offset implies (Fig. 13)."""

from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.column_plot import ColumnCanvas, ColumnPlot
from specstudio.gui.plots import Curve, Layer, Marker, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import boxed, column, row, split
from specstudio.gui.widgets.text import Readout
from specstudio.project.cepheids.reddening import ReddeningChange, implied_reddening
from specstudio.project.cepheids.stars import STARS
from specstudio.project.column_names import RATIO
from specstudio.project.plotting.presets import numbers_among, residuals
from specstudio.project.plotting.spec import Along, PlotSpec, known_label
from specstudio.project.plotting.tables import NUMBER, one_star_columns
from specstudio.project.quantities import terms
from specstudio.project.thermometer.inspecting import Offset, Results, mean_offset
from specstudio.project.thermometer.wording import describe_star

_MOST_LISTED = 2000


class StarView(Tab[Results]):
    def build(self) -> None:
        self._selection, self._row = self.workspace.selection, 0
        self._shown: str | None = None
        self.stars = Choice(
            tip="Spectra are matched to stars by name, position or repeated labels.", letters=14
        )
        self.stars.setAccessibleName("Star")
        self.stars.chosen.connect(self._select_star)
        self.summary, self.reddening_text = Readout(lines=2), Readout(lines=3)
        self._offset: Offset | None = None
        self.values = ColumnCanvas(self, underlay=_labels)
        self.residuals = ColumnCanvas(self, underlay=self._mean_line)
        self.values.link_x(self.residuals)
        self.plot = ColumnPlot(self.values, self._first_plot, compact=True, title="Measured")
        self.plot.changed.connect(self._show_residuals)
        self.reddening = Plot("Implied reddening", "Phase", "Change in IRSB Teff (K)")
        cycle = split((self.plot, 1), (self.residuals, 1), vertical=True)
        self._reddening_box = boxed(column((self.reddening, 1), self.reddening_text))
        plots = split((cycle, 2), (self._reddening_box, 1))
        self.setLayout(column(row(self.stars, (self.summary, 1)), (plots, 1), margin=4))

    def redraw(self) -> None:
        self._shown = None
        # For the whole project, so that nothing moves when another star is picked.
        has_cepheids = bool(self.project.keys(STARS)) and self.state.measured.relations.target == "teff"
        self._reddening_box.setVisible(has_cepheids)

    def _select_star(self) -> None:
        table = self.state.table
        self._selection.set(table["id"][table["star"] == self.stars.value()][:1])

    def follow_selection(self) -> None:
        relations, table = self.state.measured.relations, self.state.table
        self._row = self.state.selected(self._selection.ids, self._row)
        if (star := str(table["star"][self._row])) == self._shown:
            return
        self._shown = star
        self.stars.set_options(
            sorted({star, *np.unique(table["star"][: 50 * _MOST_LISTED])[:_MOST_LISTED].tolist()})
        )
        self.stars.set_value(star)
        project, measured, own = self.project, self.state.measured, table["star"] == star
        rows = table.take(own)
        self._offset = offset = mean_offset(rows)

        def done(columns: DataTable) -> None:
            is_trained = "yes" in columns.columns.get(RATIO.column("trained"), ())
            caution = " The relations were trained on this star, which flatters them." * is_trained
            self.summary.setText(describe_star(relations, rows) + caution)
            self.plot.show_table(columns)

        self.run(
            "star",
            "Plotting",
            lambda _: one_star_columns(project, measured, own),
            done,
            optional=False,
            over=[self.values, self.residuals],
        )
        if not self._reddening_box.isHidden():
            self._find_reddening(star, offset)

    def _first_plot(self, table: DataTable) -> PlotSpec:
        x = Along(numbers_among(table, "phase", "mjd", NUMBER)[0] if len(table) else NUMBER)
        dated = len(table) > 1 and numbers_among(table, "mjd")
        return PlotSpec(
            x, Along(RATIO.column(self.state.measured.relations.target)), Along("mjd" * bool(dated))
        )

    def _show_residuals(self) -> None:
        table, spec = self.plot.table, self.plot.spec
        found = residuals(table, spec.y.quantity)
        self.residuals.setVisible(found is not None)
        if found is not None:
            self.residuals.show_columns(table, replace(spec, y=found.y), "Measured − known")

    def _mean_line(self, table: DataTable, spec: PlotSpec) -> dict[str, Layer]:
        target, offset = RATIO.column(self.state.measured.relations.target), self._offset
        if offset is None or spec.scatter or terms(table, spec.y.quantity)[0] != target:
            return {}
        return {"mean": Marker(y=offset.mean, dashed=True, colour=Colour.RED)}

    def _find_reddening(self, star: str, offset: Offset | None) -> None:
        project = self.project

        def work(_: object) -> ReddeningChange | InputError:
            try:
                if offset is None:
                    raise InputError(
                        "No spectrum of this star has both a known Teff and a result without flags."
                    )
                return implied_reddening(project, star, offset.mean)
            except InputError as error:
                return error

        self.reddening_text.setText("")
        self.run(
            "reddening",
            "Finding the reddening",
            work,
            lambda found: self._show_reddening(found, offset),
            optional=False,
            over=[self.reddening],
        )

    def _show_reddening(self, found: ReddeningChange | InputError, offset: Offset | None) -> None:
        if isinstance(found, InputError) or offset is None:
            self.reddening.say(str(found))
            return
        self.reddening.draw(
            {
                "mean": Marker(y=offset.mean, dashed=True, colour=Colour.RED),
                "shift": Curve(found.phase, found.teff_shift),
            },
            x_range=(0.0, 1.0),
        )
        self.reddening_text.setText(
            f"The labels would agree with E(B−V) = {found.ebv + found.ebv_change:.3f} in place of "
            f"{found.ebv:.3f}: a change of {found.ebv_change:+.3f} mag."
            if round(found.ebv_change, 3)
            else f"The labels agree with E(B−V) = {found.ebv:.3f} as it is."
        )


def _labels(table: DataTable, spec: PlotSpec) -> dict[str, Layer]:
    label, x = known_label(table, spec.y.quantity), spec.x.quantity
    if label is None or spec.by or x not in table.numeric_names():
        return {}
    return {
        "labels": Points(table[x], table[label], symbol="square", size=4, colour=Colour.GREY, name="known")
    }
