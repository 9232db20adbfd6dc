"""One star over its cycle (the paper's Fig. 9), and the reddening that its offset implies (Fig. 13)."""

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title, with_unit
from specstudio.engine.ratios.number_text import number_format
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.table import DataTable
from specstudio.gui.plots import ColourScale, Curve, Layer, Marker, Plot, Points
from specstudio.gui.tab import Tab
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import boxed, column, row, split
from specstudio.gui.widgets.text import ElidedLabel, Text
from specstudio.project.cepheids.reddening import ReddeningChange, implied_reddening
from specstudio.project.thermometer.inspecting import Offset, Results, mean_offset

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
        self.summary, self.reddening_text = ElidedLabel(), Text()
        self.values, self.residuals = (Plot(selection=self._selection) for _ in range(2))
        self.values.link_x(self.residuals)
        self.reddening = Plot("Implied reddening", "Phase", "Change in IRSB Teff (K)")
        cycle = split((self.values, 1), (self.residuals, 1), vertical=True)
        self._reddening_box = boxed(column((self.reddening, 1), self.reddening_text))
        plots = split((cycle, 2), (self._reddening_box, 1))
        self.setLayout(column(row(self.stars, (self.summary, 1)), (plots, 1), margin=4))

    def redraw(self) -> None:
        self._shown = None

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
        rows = table.take(table["star"] == star)
        offset = mean_offset(rows)
        self._draw_cycle(relations, rows, offset)
        self.summary.set_text(_summary(relations, len(rows), offset))
        self._find_reddening(star, offset if relations.target == "teff" else None)

    def _draw_cycle(self, relations: RelationSet, rows: DataTable, offset: Offset | None) -> None:
        name, unit, dated = label_title(relations.target), relations.unit, np.isfinite(rows["mjd"]).any()
        axis, x = "Spectrum", np.arange(1.0, len(rows) + 1)
        if np.isfinite(rows["phase"]).any():
            axis, x = "Phase", rows["phase"]
        elif dated:
            axis, x = "MJD", rows["mjd"]
        scale = ColourScale.spanning("MJD", rows["mjd"]) if dated and len(rows) > 1 else None
        errors, labelled = (
            rows[
                next(
                    name
                    for name in (f"e_{relations.target}_repeat", f"e_{relations.target}_stat")
                    if name in rows
                )
            ],
            np.isfinite(rows["label"]).any(),
        )
        x_range = (0.0, 1.0) if axis == "Phase" else None
        self.values.set_labels(
            title="Measured, and labels as rings" if labelled else "Measured", x=axis, y=with_unit(name, unit)
        )
        self.values.draw(
            {
                "labels": Points(x, rows["label"], symbol="ring", colour=Colour.GREY) if labelled else None,
                "measured": Points(x, rows[relations.target], rows["mjd"], errors, rows["id"], scale=scale),
            },
            x_range=x_range,
        )
        self.residuals.setVisible(bool(labelled))
        self._reddening_box.setVisible(bool(labelled) and relations.target == "teff")
        if labelled:
            self.residuals.set_labels(title="Measured − label", x=axis, y=with_unit(f"Δ{name}", unit))
            layers: dict[str, Layer | None] = {
                "zero": Marker(y=0.0),
                "mean": Marker(y=offset.mean, dashed=True, colour=Colour.RED) if offset else None,
                "residuals": Points(x, rows["residual"], rows["mjd"], errors, rows["id"], scale=scale),
            }
            self.residuals.draw(layers, x_range=x_range)

    def _find_reddening(self, star: str, offset: Offset | None) -> None:
        project = self.project

        def work(_: object) -> ReddeningChange | InputError:
            try:
                if offset is None:
                    raise InputError(
                        "This needs a spectrum with both a Teff label and a result without flags."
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
        )


def _summary(relations: RelationSet, n_spectra: int, offset: Offset | None) -> str:
    if offset is None:
        return "No spectrum of this star has both a label and a result without flags."
    style, unit = number_format(relations.unit, rough=True), relations.unit
    size = f"{offset.mean:+{style}} {unit}"
    if offset.count > 1:
        size = (
            f"{offset.mean:+{style}} ± {offset.error:{style}} {unit}, scatter {offset.scatter:{style}} {unit}"
        )
    return f"Measured − label: {size}, in the {offset.count:,} of {n_spectra:,} spectra without flags."
