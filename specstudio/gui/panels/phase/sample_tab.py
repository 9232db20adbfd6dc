"""Every star's results, as a table and in three linked plots."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QAbstractItemView

from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.irsb_result import IrsbFlag
from specstudio.engine.flags import flag_text
from specstudio.engine.table import DataTable
from specstudio.gui.panels.phase.star_tab import StarFilter, StarTab
from specstudio.gui.plots import Axis, Curve, Layer, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import boxed, button, column, row, split
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.cepheids.exports import sample_recipe, write_sample
from specstudio.project.cepheids.sample import sample_table
from specstudio.project.cepheids.stars import STARS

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
PERIOD = Axis("Period (d)", log=True)


class SampleTab(StarTab):
    def build(self) -> None:
        self._whole = DataTable()
        self.table = TableView()
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.rows_selected.connect(lambda: self._choose(*self.table.selected_rows()))
        self.filter = StarFilter("Filter: a name, a flag, or such as distance_pc < 2000")
        self.filter.textChanged.connect(self._show)
        self.plots = {
            ("period", "radius_rsun"): Plot("Period-radius", PERIOD, Axis("Radius (R☉)", log=True)),
            ("period", "abs_k"): Plot("Period-luminosity", PERIOD, Axis("Absolute K (mag)", inverted=True)),
            ("teff_mean", "log_luminosity"): Plot(
                "Instability strip", Axis("Teff (K)", inverted=True), "log L (L☉)"
            ),
        }
        for plot in self.plots.values():
            plot.point_clicked.connect(lambda _, index: self._choose(index))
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
        self.export_table.setEnabled(False)
        self.run("sample", "Solving the stars", partial(sample_table, stars), self._take)

    def _take(self, whole: DataTable) -> None:
        self._whole = whole
        self.export_table.setEnabled(bool(len(whole)))
        self._show()

    def _show(self) -> None:
        if "key" not in self._whole:
            return
        table = self.filter.applied_to(self._whole)
        headings, formats = ({name: each[part] for name, each in COLUMNS.items()} for part in (0, 1))
        doubts = np.array([flag_text(IrsbFlag.among(cell)) for cell in table["flags"].tolist()], str)
        self.table.set_table(table.with_columns({"doubts": doubts}), headings=headings, formats=formats)
        current, flagged = table["key"] == self.state.key, doubts != ""
        self.table.select_rows(np.flatnonzero(current))
        self.table.setColumnWidth(len(COLUMNS) - 2, FLAGS_WIDTH)
        periods = np.sort(table["period"][np.isfinite(table["period"])])
        known = {
            "radius_rsun": ("Groenewegen 2007", physics.usual_radius(periods)),
            "abs_k": ("Storm et al. 2011", physics.usual_absolute_k(periods)),
        }
        for (across, up), plot in self.plots.items():
            x, y = table[across], table[up]
            layers: dict[str, Layer | None] = {}
            if up in known:
                layers["relation"] = Curve(periods, known[up][1], colour=Colour.GREY, name=known[up][0])
            else:
                ends = np.column_stack([table["teff_min"], table["teff_max"], np.full(len(y), np.nan)])
                layers["range"] = Curve(
                    ends.ravel(), np.repeat(y, 3), width=1, opacity=0.4, name="over the cycle"
                )
            layers["stars"] = Points(x, y, errors=table.columns.get(f"e_{up}"))
            if np.isfinite(y[flagged]).any():
                layers["flagged"] = Points(
                    x, np.where(flagged, y, np.nan), colour=Colour.ORANGE, name="flagged"
                )
            layers["current"] = Points(
                x, np.where(current, y, np.nan), symbol="ring", size=13, colour=Colour.RED
            )
            plot.draw(layers, keep_zoom=True) if np.isfinite(y).any() else plot.say("No star has this yet.")

    def _choose(self, index: int | None = None) -> None:
        if index is not None:
            self.star_wanted.emit(str(self.table.table["key"][index]))

    def _export(self) -> None:
        table = self.table.table.without("doubts")
        self.export("Export the sample", "sample", TABLE_FORMATS, lambda path: write_sample(path, table))
