"""The points of a plot of columns, and which spectra each stands for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import with_unit
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.table import DataTable, is_missing, is_text
from specstudio.project.means import COUNT, means_by
from specstudio.project.plotting.spec import Along, PlotSpec, label_of, title_of
from specstudio.project.quantities import errors, quantity_unit, says_yes, terms, values

OUTLIER_SIGMAS = 10
"""From the median, in the sigma that the median absolute deviation gives."""
_FEWEST_FOR_OUTLIERS = 20
"""Fewer points give too rough a sigma."""
_FEWEST_BINS, _MOST_BINS = 5, 60
_FEWEST_TO_SET_THE_SCALE = 5
"""With fewer unflagged points than this, the flagged ones count for the scale too."""
_MARGIN = 0.25
"""Flagged points may widen the unflagged ones' range by this share on each side. The rest are off scale."""
_FINEST = 1e-9
"""Of a value's size: a narrower range cannot be cut into bins, as that of a few Gaia numbers cannot."""


@dataclass(frozen=True, eq=False)
class Side:
    """One quantity, for each point. NaN where it has no place."""

    label: str
    values: Floats
    errors: Floats | None = None
    categories: Column | None = None
    """Of text, in order. `values` then counts along them."""
    log: bool = False

    def take(self, rows: Ints) -> "Side":
        bars = None if self.errors is None else self.errors[rows]
        return replace(self, values=self.values[rows], errors=bars)

    @cached_property
    def places(self) -> Floats:
        """Along the axis."""
        return np.log10(self.values) if self.log else self.values


@dataclass(frozen=True, eq=False)
class Plotted:
    spec: PlotSpec
    x: Side
    y: Side | None
    colour: Side | None
    names: Column
    flagged: Bools
    trained: Bools
    """Whether a result that places the point was trained or calibrated on its star."""
    ids: Ints
    """Of the spectra that are plotted."""
    point: Ints
    """For each of those, its point."""
    n_lacking: int
    """Spectra that have no place on an axis."""
    n_hidden: int
    """Flagged spectra that are not shown, or not averaged."""
    is_difference: bool

    @property
    def subject(self) -> Side:
        return self.y or self.x

    def ids_of(self, points: Ints | Bools) -> Ints:
        chosen = np.zeros(len(self.names), bool)
        chosen[points] = True
        return self.ids[chosen[self.point]]

    def holding(self, ids: Ints) -> Bools:
        """The points that stand for any of these spectra."""
        return np.bincount(self.point[np.isin(self.ids, ids)], minlength=len(self.names)) > 0

    @cached_property
    def outliers(self) -> Bools:
        """Unflagged differences so large that one would set the rms and the scale, as a wrong label does."""
        sound = self.subject.values[~self.flagged]
        if not self.is_difference or len(sound) < _FEWEST_FOR_OUTLIERS:
            return np.zeros(len(self.names), bool)
        reach = OUTLIER_SIGMAS * SIGMA_PER_MAD * np.median(np.abs(sound - np.median(sound))) or np.inf
        return ~self.flagged & (np.abs(self.subject.values - np.median(sound)) > reach)

    @cached_property
    def off_scale(self) -> Bools:
        """Flagged points and outliers so wild that the others could not be seen beside them."""
        far, usual = np.zeros(len(self.names), bool), ~self.flagged & ~self.outliers
        if usual.sum() >= _FEWEST_TO_SET_THE_SCALE:
            for side in (it for it in (self.x, self.y) if it and it.categories is None):
                low, high = side.places[usual].min(), side.places[usual].max()
                margin = _MARGIN * (high - low) or np.inf
                far |= (side.places < low - margin) | (side.places > high + margin)
        return far

    @cached_property
    def edges(self) -> Floats:
        """Of a histogram's bins: about the square root of the number of points, even along the axis."""
        if self.x.categories is not None:
            n = len(self.x.categories)
            return np.linspace(-0.5, n - 0.5, min(n, _MOST_BINS) + 1)
        places = self.x.places[~self.off_scale]
        low, high = places.min(), places.max()
        if high - low <= _FINEST * abs(high):
            low, high = np.array([-1, 1]) * max(1e-3 * abs(high), 0.5) + high
        edges = np.linspace(low, high, int(np.clip(np.sqrt(len(places)), _FEWEST_BINS, _MOST_BINS)) + 1)
        return 10**edges if self.x.log else edges

    @cached_property
    def bins(self) -> Ints:
        """For each point, or -1."""
        inner = np.searchsorted(self.edges[1:-1], self.x.values, side="right")
        return np.where(self.off_scale, -1, inner)

    def counts(self, points: Bools) -> Ints:
        return np.bincount(self.bins[points & ~self.off_scale], minlength=len(self.edges) - 1)


def _side(table: DataTable, along: Along) -> Side:
    column, label = values(table, along.quantity), label_of(table, along.quantity)
    if is_text(column):
        given, places = ~is_missing(column), np.full(len(table), np.nan)
        categories, places[given] = np.unique(column[given], return_inverse=True)
        return Side(label, places, categories=categories)
    bars = errors(table, along.quantity)
    return _placed(
        Side(label, column.astype(float), bars if np.isfinite(bars).any() else None, log=along.log)
    )


def _placed(side: Side) -> Side:
    has_place = np.isfinite(side.values) & (side.values > 0 if side.log else True)
    return replace(side, values=np.where(has_place, side.values, np.nan))


def plotted(table: DataTable, spec: PlotSpec) -> Plotted:
    """`table` has `id` and `name`. A column `flagged` marks rows whatever is plotted."""
    if not len(table):
        raise InputError("There is nothing to plot: no row passes the filter.")
    if not spec.x.quantity:
        raise InputError("No column holds numbers yet. Add a table of labels, or measure something.")
    kinds = spec.results(table)
    flagged = says_yes(table, ["flagged", *(kind.column("flagged") for kind in kinds)])
    trained = says_yes(table, [kind.column("trained") for kind in kinds])
    # A mean is taken of all its values, and only then put on a logarithmic axis.
    x, y, colour = (
        _side(table, replace(it, log=it.log and not spec.by)) if it.quantity else None
        for it in (spec.x, spec.y, spec.colour)
    )
    assert x is not None
    placed = np.isfinite(x.values) & np.isfinite((y or x).values)
    if spec.by:
        placed &= ~is_missing(table[spec.by])
    hidden = placed & flagged & (bool(spec.by) or not spec.flagged)
    rows = np.flatnonzero(placed & ~hidden)
    if not len(rows):
        raise InputError("All of these results are flagged." if hidden.any() else _why_empty(table, spec))
    found = Plotted(
        spec,
        x.take(rows),
        y and y.take(rows),
        colour and colour.take(rows),
        table["name"][rows],
        flagged[rows],
        trained[rows],
        table["id"][rows],
        np.arange(len(rows)),
        int(np.sum(~placed)),
        int(hidden.sum()),
        len(terms(table, spec.subject)) == 2,
    )
    return _grouped(found, table, rows) if spec.by else found


def _why_empty(table: DataTable, spec: PlotSpec) -> str:
    wanted = [title_of(table, it.quantity) + " above zero" * it.log for it in (spec.x, spec.y) if it.quantity]
    return f"No row has {' and '.join([*wanted, *filter(None, [spec.by])])}."


def _grouped(each: Plotted, table: DataTable, rows: Ints) -> Plotted:
    spec = each.spec
    sides = [(spec.x, each.x), (spec.y, each.y), (spec.colour, each.colour)]
    numeric = [along.quantity for along, side in sides if side and side.categories is None]
    if spec.scatter and spec.subject not in numeric:
        raise InputError(f"{title_of(table, spec.subject)} is text, which has no scatter.")
    read = [name for quantity in numeric for name in terms(table, quantity)]
    needed = [spec.by, "star", *(form.format(name) for name in read for form in ("{}", "e_{}", "e_{}_sys"))]
    own = DataTable({name: table[name][rows] for name in needed if name in table}, table.units)
    means = means_by(own, spec.by, numeric)

    def of_groups(along: Along, side: Side) -> Side:
        name = along.quantity
        if side.categories is not None or name == spec.by:
            return _placed(replace(side, values=means.shared(side.values), errors=None))
        if spec.scatter and side is each.subject:
            label = with_unit(f"Scatter of {title_of(table, name)}", quantity_unit(table, name))
            return _placed(Side(label, means.table[f"scatter_{name}"], log=along.log))
        bars = means.table[f"e_{name}"]
        return _placed(Side(side.label, means.table[name], bars, log=along.log))

    x, y, colour = (side and of_groups(along, side) for along, side in sides)
    assert x is not None
    placed = np.isfinite(x.values) & np.isfinite((y or x).values)
    if not placed.any():
        lone = f"No {spec.by} has two different unflagged values, so there is no scatter."
        raise InputError(lone if spec.scatter else _why_empty(table, spec))
    kept, members = np.flatnonzero(placed), placed[means.group]
    names = means.table[spec.by].astype(str) + " (n = " + means.table[COUNT].astype(str) + ")"
    return Plotted(
        spec,
        x.take(kept),
        y and y.take(kept),
        colour and colour.take(kept),
        names[kept],
        np.zeros(len(kept), bool),
        np.bincount(means.group, each.trained)[kept] > 0,
        each.ids[members],
        (np.cumsum(placed) - 1)[means.group[members]],
        each.n_lacking + int(np.sum(~members)),
        each.n_hidden,
        each.is_difference and not spec.scatter,
    )
