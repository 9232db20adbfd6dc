"""Date, velocity, Teff and Teff change against phase, before and after rephasing: the paper's Fig. 1."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.curves import PHASE_GRID
from specstudio.engine.cepheids.labelling import label_at
from specstudio.gui.panels.phase.star_tab import WHOLE_CYCLE, cycle_layers
from specstudio.gui.plots import Bands, ColourScale, Layer, Marker, Note, Plot, Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.layout import column
from specstudio.gui.workspace import SharedSelection
from specstudio.project.cepheids.phasing import Phasing


class RephasingPlots(QWidget):
    """The points of the layer "after" are in the order of the state's rows, and can be dragged."""

    def __init__(self, selection: SharedSelection) -> None:
        super().__init__()
        stacked = partial(Plot, selection=selection, zoom_x_only=True)
        self.date = stacked("Date", "", "MJD")
        self.velocity = stacked("Velocity: drag a dot onto the curve", "", "rv (km/s)")
        self.teff = stacked("Teff label", "", "Teff (K)")
        self.change = stacked("Change of the label", "Phase", "ΔTeff (K)")
        self.all = (self.date, self.velocity, self.teff, self.change)
        self.date.link_x(*self.all[1:])
        self.setLayout(column(*zip(self.all, (10, 22, 13, 13), strict=True), spacing=0))

    def draw(self, state: Phasing, *, keep_zoom: bool, less_offsets: bool) -> None:
        if not len(state.rows):
            for plot in self.all:
                plot.say("No spectrum is matched to this star." if plot is self.velocity else "")
            return
        rows, before, curves, folded = state.rows, state.before, state.solution.curves, state.solution.folded
        after, out = (before + state.shift) % 1, state.left_out(state.shift)
        mjd, ids = rows["mjd"], rows["id"]
        scale = ColourScale.spanning("MJD", mjd)
        ranges = [part for start, end in state.star.excluded_phases for part in _unwrapped(start, end)]

        def layers(was: Floats | None, now: Floats, named: bool = False) -> dict[str, Layer | None]:
            made: dict[str, Layer] = {}
            if was is not None and state.shift.any():
                rings = np.where(state.shift == 0, np.nan, was)
                made["before"] = Points(before, rings, mjd, symbol="ring", scale=scale, name="before")
            made["after"] = Points(after, now, mjd, ids=ids, size=7, scale=scale, draggable=True, name="now")
            if out.any():
                crosses = Points(after[out], now[out], ids=ids[out], symbol="cross", size=11)
                made["excluded"] = replace(crosses, colour=Colour.RED, name="excluded")
            bands = {"excluded phases": Bands(ranges, colour=Colour.GREY) if ranges else None}
            return {**bands, **{key: it if named else replace(it, name="") for key, it in made.items()}}

        rv = state.trusted_rv - less_offsets * np.nan_to_num(state.proposed("offset"))
        velocity: dict[str, Layer | None] = {}
        if folded and (curve := folded.curves.get("rv")):
            used = folded.rows("rv") & folded.used
            published = (folded.series["value"] - folded.offset)[used]
            velocity["published"] = Points(
                folded.phase[used], published, size=3, colour=Colour.GREY, name="published"
            )
            velocity |= cycle_layers(PHASE_GRID, curve(PHASE_GRID), curve.error(PHASE_GRID))
        waiting = np.isnan(rows["shift"]) & (np.nan_to_num(state.proposed("shift")) != 0)
        if waiting.any():
            target = (before + state.proposed("shift"))[waiting] % 1
            velocity["proposed"] = Points(
                target, rv[waiting], symbol="square", size=5, colour=Colour.RED, name="proposed"
            )
        velocity |= layers(rv, rv, named=True)

        was, now = label_at(curves, "teff", before), label_at(curves, "teff", after)
        teff = cycle_layers(curves["phase"], curves["teff"]) if curves else {"note": Note("No Teff curve.")}
        contents = (
            layers(mjd, mjd),
            velocity,
            teff | layers(was, now),
            {"zero": Marker(y=0)} | layers(None, now - was),
        )
        reach = max(20.0, 1.15 * float(np.nanmax(np.abs(now - was), initial=0)))
        for plot, content in zip(self.all, contents, strict=True):
            y_range = (-reach, reach) if plot is self.change else None
            plot.draw(content, x_range=WHOLE_CYCLE, y_range=y_range, keep_zoom=keep_zoom)


def _unwrapped(start: float, end: float) -> list[tuple[float, float]]:
    return [(start, end)] if start <= end else [(start, 1.0), (0.0, end)]
