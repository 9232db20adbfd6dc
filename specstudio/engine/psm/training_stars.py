"""The stars behind a model's spectra: those that it is built from, and those that it has not seen."""

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.stars import Stars, identify_stars
from specstudio.engine.table import DataTable

FEWEST_STARS = 3
"""Names that leave fewer stars than this are those of a grid or a programme, such as "synthetic"."""
SAME_POINT = 0.1
"""In standard deviations of each label. A polynomial hardly bends over this, so visits may be averaged."""
SAME_KIND = 1.0
"""Likewise. Two catalogues, or two phases of a variable, put one star's labels closer than this in rms.
Spectra that share a name such as "0001" and differ by more are of two stars."""


def find_stars(table: DataTable, labels: list[str]) -> Stars:
    stars = identify_stars(table, labels)
    if stars.count >= FEWEST_STARS:
        return stars
    return identify_stars(DataTable({name: table[name] for name in labels}), labels)


def star_table(stars: Stars, table: DataTable) -> DataTable:
    """What a model keeps of each training spectrum's star, to know it again."""
    placed: dict[str, Floats] = {
        name: table.numbers(name) for name in ("ra", "dec") if name in table.numeric_names()
    }
    return DataTable({"number": stars.number, "name": stars.name}).with_columns(placed)


def among_stars(known: DataTable, rows: DataTable, labels: list[str]) -> Bools:
    """Which `rows` are of a star in `known`. Both have these label columns."""
    both = DataTable.concatenate([known, rows])
    number, n = identify_stars(both, labels).number, len(known)
    values = np.column_stack([both.numbers(name) for name in labels])
    points = values / np.nanstd(values[:n], axis=0)
    seen = np.isin(number[n:], number[:n])
    for row in np.flatnonzero(seen):
        offsets = points[:n][number[:n] == number[n + row]] - points[n + row]
        seen[row] = not np.square(np.nan_to_num(offsets)).mean(axis=1).min() > SAME_KIND**2
    return seen


def rows_by_group(groups: Ints) -> list[Ints]:
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def averaged_visits(points: Floats, stack: SpectrumStack, stars: Ints) -> tuple[Floats, SpectrumStack]:
    """One spectrum, the inverse-variance mean, for those of a star that lie at one point.

    A polynomial reproduces a repeat for free. Taken as independent, repeats would say that it has no error.
    """
    group = np.arange(len(points))
    for rows in rows_by_group(stars):
        if len(rows) > 1 and np.ptp(points[rows], axis=0).max() < SAME_POINT:
            group[rows] = rows[0]
    first = np.unique(group)
    if len(first) == len(points):
        return points, stack
    mean_points, mean = points[first], stack.take(first)
    for index, rows in enumerate(rows_by_group(group)):
        flux = stack.flux[rows].astype(float)
        weights = np.isfinite(flux) * (1.0 if stack.error is None else stack.error[rows].astype(float) ** -2)
        total = np.where(np.nansum(weights, axis=0) > 0, np.nansum(weights, axis=0), np.nan)
        mean_points[index], mean.flux[index] = points[rows].mean(axis=0), np.nansum(weights * flux, 0) / total
        if mean.error is not None:
            mean.error[index] = total**-0.5
    return mean_points, mean
