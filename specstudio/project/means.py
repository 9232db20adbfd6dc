"""Means and scatter of quantities by star, by night or by any other column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.table import DataTable, is_missing
from specstudio.project.column_names import results_in
from specstudio.project.quantities import quantity_unit, quoted_error, terms, values

COUNT = "n_spectra"


@dataclass(frozen=True, eq=False)
class Means:
    table: DataTable
    """A row for each group, in order: its name, `n_spectra`, and for each quantity X the mean `X`, its whole
    error `e_X`, the standard deviation `scatter_X`, the standard error `sem_X` and the count `n_X`.
    A result's `flagged` is "yes" if it is so for any of the group."""
    group: Ints
    """For each row that was given, its row in `table`, or -1."""

    def members(self, groups: Ints) -> Bools:
        """Which of the rows that were given belong to these groups."""
        return np.isin(self.group, groups)


def means_by(table: DataTable, by: str, quantities: Sequence[str]) -> Means:
    """Unweighted, over the rows that have a value.

    e² = max(sem², Σ own² / n²) + shared². A systematic error (`e_X_sys`) is shared by the group, and so is
    the whole error of a value that its rows only repeat, as they do a star's label. Neither averages down.
    """
    by = terms(table, by)[0]
    named, group = ~is_missing(table[by]), np.full(len(table), -1)
    names, group[named] = np.unique(table[by][named], return_inverse=True)
    columns, units = {by: names, COUNT: np.bincount(group[named], minlength=len(names))}, dict[str, str]()
    for quantity in (it for it in quantities if it != by):
        numbers = DataTable({quantity: values(table, quantity)}).numbers(quantity)
        groups = _Groups(np.where(np.isfinite(numbers), group, -1), len(names))
        scatter = np.sqrt(groups.variance(numbers))
        sem = scatter / np.sqrt(groups.count)
        found = {
            "": groups.mean(numbers),
            "e_": _error(table, quantity, groups, sem),
            "scatter_": scatter,
            "sem_": sem,
        }
        columns |= {prefix + quantity: column for prefix, column in found.items()}
        columns[f"n_{quantity}"] = groups.count
        units |= {prefix + quantity: unit for prefix in found if (unit := quantity_unit(table, quantity))}
    for name in (kind.column("flagged") for kind in results_in(table)):
        has = {word: np.isin(np.arange(len(names)), group[table[name] == word]) for word in ("yes", "no")}
        columns[name] = np.select(list(has.values()), list(has), "")
    return Means(DataTable(columns, units), group)


class _Groups:
    def __init__(self, group: Ints, size: int) -> None:
        self._used, self._size = group >= 0, size
        self._group = group[self._used]
        self.count = np.bincount(self._group, minlength=size)

    def mean(self, numbers: Floats) -> Floats:
        """Of those that are known."""
        known = np.isfinite(used := numbers[self._used])
        count = np.bincount(self._group, known, self._size)
        return np.bincount(self._group, np.where(known, used, 0), self._size) / np.where(count, count, np.nan)

    def variance(self, numbers: Floats) -> Floats:
        """With n - 1. NaN for one value, however often it is repeated: that is no measure of scatter."""
        used, one = numbers[self._used], np.zeros(self._size)
        one[self._group] = used
        varies = np.bincount(self._group, used != one[self._group], self._size) > 0
        squares = np.bincount(self._group, (used - self.mean(numbers)[self._group]) ** 2, self._size)
        return squares / np.where(varies, self.count - 1, np.nan)


def _error(table: DataTable, quantity: str, groups: _Groups, sem: Floats) -> Floats:
    own, shared, is_known = np.zeros(len(sem)), np.zeros(len(sem)), np.isfinite(sem)
    for name in terms(table, quantity):
        whole, systematic = (groups.mean(quoted_error(table, name, part) ** 2) for part in ("", "_sys"))
        is_known |= np.isfinite(whole)
        whole, is_repeated = np.nan_to_num(whole), np.isnan(groups.variance(table.numbers(name)))
        common = np.where(is_repeated, whole, np.minimum(np.nan_to_num(systematic), whole))
        own, shared = own + (whole - common) / np.maximum(groups.count, 1), shared + common
    return np.where(is_known, np.sqrt(np.fmax(sem**2, own) + shared), np.nan)
