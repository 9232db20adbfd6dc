"""The figures of a search: its funnel, its split (the paper's Fig. 3) and its cuts (Fig. 5)."""

import numpy as np

from specstudio.engine.label_text import with_unit
from specstudio.engine.ratios.inspection import running_median
from specstudio.gui.panels.relations.layers import Funnel
from specstudio.gui.plots.colour_scale import ColourScale
from specstudio.gui.plots.figure import Axis, FigureContent
from specstudio.gui.plots.layers import Bars, Curve, Marker
from specstudio.gui.plots.points import Points
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.label_choice import axis_label
from specstudio.project.relations.vetting import Vetting

HISTOGRAM_BINS = 30
HANDLE_AT = 0.85
"""Where the handles of the accuracy cut sit, as a share of the precision limit."""
_WIDEST_WEDGE = 0.2
_MOST_POINTS, _MOST_PRINTED = 40_000, 8000


def funnel_figure(vetting: Vetting) -> FigureContent:
    layers = {"funnel": Funnel(vetting.survivors.funnel)}
    return FigureContent(Axis("Ratios left", log=True), Axis(names=("",)), layers, "Funnel", y_range=(0.1, 1))


def split_figure(vetting: Vetting) -> FigureContent:
    training, sample, target = vetting.training, vetting.search.sample, vetting.settings.labels[0]
    outside = np.delete(training.rows.numbers(target), sample.rows)
    outside = outside[np.isfinite(outside)]
    edges = np.histogram_bin_edges(sample.label, HISTOGRAM_BINS)
    groups = {
        "All": (sample.label, Colour.GREY, 0.25),
        "Training": (sample.label[: sample.n_train], Colour.BLUE, 0.45),
        "Test": (sample.label[sample.n_train :], Colour.ORANGE, 0.45),
        "Not searched": (outside, Colour.PURPLE, 0.0),
    }
    layers = {
        name: Bars(
            edges,
            np.histogram(values, edges)[0],
            name=f"{name} ({len(values):,})",
            colour=colour,
            opacity=opacity,
        )
        for name, (values, colour, opacity) in groups.items()
        if ((values >= edges[0]) & (values <= edges[-1])).any()
    }
    return FigureContent(
        Axis(axis_label(training.rows, target)), Axis("Spectra"), layers, "Training and test sets"
    )


def cuts_figure(vetting: Vetting, *, for_print: bool = False) -> FigureContent:
    found, settings = vetting.search.candidates, vetting.settings
    limit, listed = vetting.search.precision_limit(settings), vetting.listed.relations
    found, listed = (each.take(each.predicts == each.target) for each in (found, listed))
    rho = np.abs(found.rho)
    rows = np.flatnonzero(
        (rho > settings.min_rho) & (found.excursion > settings.min_excursion) & (found.precision > 0)
    )
    rows = rows[:: 1 + len(rows) // (_MOST_PRINTED if for_print else _MOST_POINTS)]
    precision, accuracy = found.precision[rows], found.accuracy[rows]
    slope = 1 / max(settings.min_precision_ratio, _WIDEST_WEDGE)
    best, worst = np.percentile(precision, [0, 99]) if len(rows) else (limit / 2, limit)
    reach = np.percentile(np.abs(accuracy), 99.5) if len(rows) else 0
    left, right = 0.9 * min(best, HANDLE_AT * limit), 1.05 * max(worst, min(limit, 2 * worst))
    handle = HANDLE_AT * min(limit, right)
    reach = 1.25 * max(reach, slope * handle)
    layers = {
        "candidates": Points(
            precision, accuracy, rho[rows], size=3, scale=ColourScale.spanning("|ρ|", rho[rows])
        ),
        "bias": Curve(*running_median(precision, accuracy), name="Median", colour=Colour.INK, dashed=True),
        "listed": Points(
            listed.precision, listed.accuracy, name="Independent", symbol="ring", colour=Colour.INK
        ),
        "wedge": Curve(
            np.array([limit, 0, limit]), limit * slope * np.array([1, 0, -1]), colour=Colour.RED, name="Cuts"
        ),
        "max_precision": Marker(x=limit, draggable=True, colour=Colour.RED, width=1.5),
        "min_precision_ratio": Points(
            np.full(2, handle),
            handle * slope * np.array([1, -1]),
            draggable=True,
            on_paper=False,
            colour=Colour.RED,
            size=10,
        ),
    }
    x, y = (Axis(with_unit(name, found.unit)) for name in ("Precision", "Accuracy"))
    return FigureContent(x, y, layers, "Precision and accuracy", (left, right), (-reach, reach))
