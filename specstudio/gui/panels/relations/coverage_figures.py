"""The relations' properties against wavelength (the paper's Fig. 10)."""

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.label_text import with_unit
from specstudio.engine.ranges import Intervals
from specstudio.gui.plots.figure import Axis, FigureContent
from specstudio.gui.plots.layers import Bands, Bars, Layer
from specstudio.gui.plots.points import Points
from specstudio.gui.theme import Colour
from specstudio.project.relations.vetting import Vetting

BINS = 50


def coverage_figures(vetting: Vetting, rows: Ints, ranges: Intervals) -> list[FigureContent]:
    """Number, precision, accuracy, excursion and spacing. `rows` of the list are the chosen set."""
    relations, edges = vetting.listed.relations, vetting.training.edges
    wavelength, margin = relations.wavelength, (edges[-1] - edges[0]) / BINS / 2
    span = edges[0] - margin, edges[-1] + margin
    groups = {
        "Left out": (np.delete(np.arange(len(relations)), rows), Colour.GREY),
        "In the set": (rows, Colour.BLUE),
    }
    overlay: dict[str, Layer] = {"ranges": Bands(ranges, colour=Colour.GREEN, opacity=0.18)} if ranges else {}
    bins, x = np.linspace(edges[0], edges[-1], BINS + 1), Axis("Wavelength (Å)")
    counts = {
        "all": Bars(
            bins, np.histogram(wavelength, bins)[0], name="Left out", colour=Colour.GREY, opacity=0.3
        ),
        "set": Bars(bins, np.histogram(wavelength[rows], bins)[0], name="In the set"),
    }
    title = f"Relations in each {bins[1] - bins[0]:.0f} Å"
    figures = [FigureContent(x, Axis("Number"), overlay | counts, title, span)]
    for name, unit in (
        ("precision", relations.unit),
        ("accuracy", relations.unit),
        ("excursion", ""),
        ("spacing", "Å"),
    ):
        # Only the first label's relations have its unit.
        values = np.where(
            (relations.predicts == relations.target) | (unit != relations.unit),
            getattr(relations, name),
            np.nan,
        )
        points = {
            key: Points(wavelength[part], values[part], colour=colour, size=5)
            for key, (part, colour) in groups.items()
        }
        figures.append(
            FigureContent(x, Axis(with_unit(name.title(), unit)), overlay | points, name.title(), span)
        )
    return figures
