"""The layers and axes of a plot of columns. They are plain values, so a job makes them."""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.table import DataTable
from specstudio.gui.plots import Axis, Bars, ColourScale, Curve, Layer, Marker, Points
from specstudio.gui.plots.points import Symbol
from specstudio.gui.theme import SERIES, Colour
from specstudio.project.plotting.points import Plotted, Side, plotted
from specstudio.project.plotting.spec import Along, PlotSpec, known_label
from specstudio.project.plotting.summary import Summary, summarise

_MOST_TICKS = 12
_LONGEST_NAME = 24
_SPREAD = 0.5
"""The width over which the points of one category are spread, so that they do not hide one another."""
_GOLDEN = (np.sqrt(5) - 1) / 2
_SMALL_FROM = 3000
_NONE: Floats = np.empty(0)


@dataclass(frozen=True, eq=False)
class Drawing:
    plot: Plotted
    summary: Summary
    x: Axis
    y: Axis
    layers: dict[str, Layer]
    members: dict[str, Ints]
    """For each layer of points, which of the plot's they are."""


def drawing(table: DataTable, spec: PlotSpec, rows: str) -> Drawing:
    plot = plotted(table, spec)
    summary, x = summarise(table, plot, rows), _axis(plot.x, spec.x)
    if plot.y is None:
        counted = f"{spec.by.capitalize()}s" if spec.by else rows.capitalize()
        return Drawing(plot, summary, x, Axis(counted, log=spec.y.log), _bars(plot), {})
    layers, members = _points(plot, plot.y)
    return Drawing(plot, summary, x, _axis(plot.y, spec.y), _guides(table, plot) | layers, members)


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def _axis(side: Side, along: Along) -> Axis:
    if (names := side.categories) is None:
        return Axis(side.label, side.log, along.reverse)
    if len(names) > _MOST_TICKS:
        return Axis(
            f"{side.label}, in order: {_short(names[0])} to {_short(names[-1])}", False, along.reverse
        )
    return Axis(side.label, False, along.reverse, tuple(map(_short, names.tolist())))


def _guides(table: DataTable, plot: Plotted) -> dict[str, Layer]:
    """Where the points would lie if two columns agreed."""
    spec = plot.spec
    if plot.is_difference:
        return {"zero": Marker(y=0.0)}
    if not spec.scatter and known_label(table, spec.y.quantity) == spec.x.quantity:
        along = np.unique(np.quantile(plot.x.values[~plot.off_scale], np.linspace(0, 1, 30)))
        return {"equal": Curve(along, along, colour=Colour.GREY, width=1)}
    return {}


def _series(plot: Plotted) -> dict[str, tuple[Bools, Colour]]:
    """A colour for each of the commonest categories, and grey for the rest. Without any, one series."""
    side, everything = plot.colour, np.ones(len(plot.names), bool)
    if side is None or side.categories is None:
        return {"": (everything, Colour.BLUE)}
    given = np.isfinite(side.values)
    counts = np.bincount(side.values[given].astype(int))
    commonest = np.sort(np.argsort(-counts, kind="stable")[: min(len(SERIES), np.count_nonzero(counts))])
    series = {
        f"{side.categories[code]} ({counts[code]:,})": (side.values == code, colour)
        for code, colour in zip(commonest.tolist(), SERIES, strict=False)
    }
    if (rest := ~np.isin(side.values, commonest)).any():
        name = "other" if (rest & given).any() else "no value"
        return {f"{name} ({rest.sum():,})": (rest, Colour.GREY)} | series
    return series


def _bars(plot: Plotted) -> dict[str, Layer]:
    series = _series(plot)
    if "" in series:
        series = {
            "all": (series[""][0], Colour.BLUE),
            "training stars": (plot.trained, Colour.GREY),
            "flagged": (plot.flagged, Colour.RED),
        }
    bars = {key: (plot.counts(rows), colour) for key, (rows, colour) in series.items() if rows.any()}
    several = len(bars) > 1
    return {
        key: Bars(plot.edges, counts, name=key * several, colour=colour, opacity=0.35 if several else 0.6)
        for key, (counts, colour) in bars.items()
    }


def _spread(side: Side, step: float) -> Floats:
    if side.categories is None or len(side.categories) >= len(side.values):
        return side.values
    return side.values + _SPREAD * ((np.arange(len(side.values)) * step) % 1 - 0.5)


def _points(plot: Plotted, y: Side) -> tuple[dict[str, Layer], dict[str, Ints]]:
    """Colour says what the user chose, and shape whether a point is flagged or of a training star."""
    shade, scale, names = plot.colour, None, plot.names
    if shade is not None and shade.categories is None:
        label = f"log₁₀ {shade.label}" if shade.log else shade.label
        scale = ColourScale.spanning(label, shade.places[~plot.off_scale])
    for side in (plot.x, y):
        if side.categories is not None and len(side.categories) > _MOST_TICKS:
            names = names + ", " + side.categories[side.values.astype(int)]
    near = ~plot.off_scale
    shapes: dict[str, tuple[Bools, Symbol]] = {
        "flagged": (plot.flagged & near, "cross"),
        "flagged, off scale": (plot.flagged & ~near, "cross"),
        "outliers, off scale": (~plot.flagged & ~near, "dot"),
        "training stars": (plot.trained & ~plot.flagged & near, "ring"),
        "points": (~plot.trained & ~plot.flagged & near, "dot"),
    }
    across, up, all_series = _spread(plot.x, _GOLDEN), _spread(y, np.sqrt(2)), _series(plot)
    members: dict[str, Ints] = {}
    layers: dict[str, Layer] = {
        f"key {series}": Points(_NONE, _NONE, name=series, colour=colour)
        for series, (_, colour) in all_series.items()
        if series
    }
    for shape, (these, symbol) in shapes.items():
        is_doubtful, is_far = symbol == "cross", shape.endswith("off scale")
        style = Points(_NONE, _NONE, symbol=symbol, size=5 if len(names) < _SMALL_FROM else 3, pinned=is_far)
        plain = Colour.GREY if shade else Colour.RED if is_doubtful else Colour.BLUE
        if these.any() and shape != "points":
            layers[f"key {shape}"] = replace(style, name=f"{shape} ({these.sum():,})", colour=plain)
        # The error of a flagged result is not to be believed.
        bars = (
            (plot.x.errors, y.errors)
            if plot.spec.error_bars and not (is_doubtful or is_far)
            else (None, None)
        )
        for series, (among, colour) in all_series.items():
            if len(rows := np.flatnonzero(these & among)):
                members[key := f"{shape} {series}".strip()] = rows
                x_errors, errors = (None if it is None else it[rows] for it in bars)
                layers[key] = replace(
                    style,
                    x=across[rows],
                    y=up[rows],
                    values=shade.places[rows] if shade and scale else None,
                    errors=errors,
                    x_errors=x_errors,
                    names=names[rows],
                    colour=colour if series else plain,
                    scale=scale,
                    in_view=not is_far,
                )
    return layers, members
