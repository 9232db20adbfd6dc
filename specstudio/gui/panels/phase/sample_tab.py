"""Every star's results, as a table and in three linked plots."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QAbstractItemView

from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.irsb_result import IrsbFlag
from specstudio.engine.flags import flag_text
from specstudio.engine.table import DataTable
from specstudio.gui.column_plot import ColumnCanvas, ColumnPlot
from specstudio.gui.panels.phase.star_tab import StarFilter, StarTab
from specstudio.gui.plots import Curve, Layer
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import boxed, button, column, row, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.workspace import SharedSelection
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.cepheids.exports import sample_recipe, write_sample
from specstudio.project.cepheids.sample import sample_table
from specstudio.project.cepheids.stars import STARS, Star
from specstudio.project.plotting.spec import Along, PlotSpec
from specstudio.project.plotting.tables import cepheid_columns

COLUMNS = {
    "star": ("Star", ""),
    "period": ("Period (d)", ".5f"),
    "distance_pc": ("d (pc)", ".0f"),
    "e_distance_pc": ("±", ".0f"),
    "radius_rsun": ("R (R☉)", ".1f"),
    "e_radius_rsun": ("±", ".1f"),
    "teff_mean": ("Teff (K)", ".0f"),
    "e_teff": ("±", ".0f"),
    "doubts": ("Flags", ""),
    "reason": ("What is missing", ""),
}
FLAGS_WIDTH = 190
PERIOD = Along("Period", log=True)
PLOTS = {
    "Period-radius": PlotSpec(PERIOD, Along("Radius", log=True)),
    "Period-luminosity": PlotSpec(PERIOD, Along("Absolute K", reverse=True)),
    "Instability strip": PlotSpec(Along("Mean Teff", reverse=True), Along("log L"), error_bars=False),
}
USUAL = {
    "Radius": ("Groenewegen 2007", physics.usual_radius),
    "Absolute K": ("Storm et al. 2011", physics.usual_absolute_k),
}
"""Against the period."""


def _first_plot(title: str, _: DataTable) -> PlotSpec:
    return PLOTS[title]


def _underlay(table: DataTable, spec: PlotSpec) -> dict[str, Layer]:
    """A published relation, or the range of each star's Teff."""
    x, y = spec.x.quantity, spec.y.quantity
    if x == PERIOD.quantity and y in USUAL:
        periods, (source, relation) = np.sort(table[x][np.isfinite(table[x])]), USUAL[y]
        return {"relation": Curve(periods, relation(periods), colour=Colour.GREY, name=source)}
    if x == "Mean Teff" and y in table.numeric_names():
        ends = np.column_stack([table["Lowest Teff"], table["Highest Teff"], np.full(len(table), np.nan)])
        return {
            "range": Curve(ends.ravel(), np.repeat(table[y], 3), width=1, opacity=0.4, name="over the cycle")
        }
    return {}


class SampleTab(StarTab):
    def build(self) -> None:
        self._whole = DataTable()
        self._solved: list[Star] | None = None
        self.table = TableView()
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.rows_selected.connect(lambda: self._choose(*self.table.selected_rows()))
        self.filter = StarFilter("Filter: a name, a flag, or such as distance_pc < 2000")
        self.filter.textChanged.connect(self._show)
        self._marked = SharedSelection(self)
        """Rows of the table shown."""
        self._marked.changed.connect(lambda: self._choose(*self._marked.ids[:1]))
        canvas = partial(ColumnCanvas, self, selection=self._marked, rows="stars", underlay=_underlay)
        self.plots = {
            title: ColumnPlot(canvas(), partial(_first_plot, title), compact=True, title=title)
            for title in PLOTS
        }
        self.export_table = button(
            "Export table…", self._export, "The stars shown, with every term of their errors."
        )
        recipe = RecipeButton(lambda: sample_recipe(self.project, self.filter.text()))
        listing = boxed(column(row((self.filter, 1), self.export_table, recipe), (self.table, 1)))
        self.setLayout(
            column(split((listing, 1), (boxed(row(*self.plots.values())), 1), vertical=True), margin=4)
        )

    def redraw(self) -> None:
        stars = list(self.project.items(STARS).values())
        if stars == self._solved:
            self._show()
            return
        self._solved = None
        self.export_table.setEnabled(False)
        over = [self.table, *self.plots.values()]
        self.compute("Solving the stars", partial(sample_table, stars), partial(self._take, stars), over)

    def show_nothing(self, why: str) -> None:
        self._whole = self._whole.take(slice(0))
        self._show()
        for plot in self.plots.values():
            plot.canvas.say(why)

    def _take(self, stars: list[Star], whole: DataTable) -> None:
        self._solved, self._whole = stars, whole
        self.export_table.setEnabled(bool(len(whole)))
        self._show()

    def _show(self) -> None:
        if "key" not in self._whole:
            return
        table = self.filter.applied_to(self._whole)
        headings, formats = ({name: each[part] for name, each in COLUMNS.items()} for part in (0, 1))
        doubts = np.array([flag_text(IrsbFlag.among(cell)) for cell in table["flags"].tolist()], str)
        self.table.set_table(table.with_columns({"doubts": doubts}), headings=headings, formats=formats)
        current = np.flatnonzero(table["key"] == self.state.key)
        self.table.select_rows(current)
        self.table.setColumnWidth(len(COLUMNS) - 2, FLAGS_WIDTH)
        self._marked.ids, columns = current, cepheid_columns(self.table.table)
        for plot in self.plots.values():
            plot.show_table(columns)

    def _choose(self, index: int | None = None) -> None:
        if index is not None:
            self.star_wanted.emit(str(self.table.table["key"][index]))

    def _export(self) -> None:
        table = self.table.table.without("doubts")
        self.export(
            "Export the sample", "sample", TABLE_FORMATS, lambda path: write_sample(path, table, self.project)
        )
