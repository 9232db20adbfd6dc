"""Means and scatter of quantities by star, by night or by any other column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.table import DataTable, is_missing, with_gaps
from specstudio.project.column_names import result_kind, results_in
from specstudio.project.quantities import (
    full_turn,
    quantity_unit,
    quoted_error,
    says_yes,
    terms,
    values,
    wrapped,
)

COUNT = "n_spectra"
_PREFIXES = ("e_", "scatter_", "sem_", "n_")


@dataclass(frozen=True, eq=False)
class Means:
    table: DataTable
    """A row for each group, in order: its name, `n_spectra`, and for each quantity X the mean `X`, its whole
    error `e_X`, the standard deviation `scatter_X`, the standard error `sem_X` and the count `n_X`.
    A result is `flagged` if all of the group's are, which leaves no mean, and `trained` if any is."""
    group: Ints
    """For each row that was given, its row in `table`, or -1."""

    def shared(self, column: Column) -> Column:
        """For each group, the value that all its rows have. It is missing where they differ."""
        rows = np.flatnonzero(self.group >= 0)
        one = np.empty(len(self.table), int)
        one[self.group[rows]] = rows
        differs = column[rows] != column[one][self.group[rows]]
        one[self.group[rows[differs]]] = -1
        return with_gaps(column, one)


def means_by(table: DataTable, by: str, quantities: Sequence[str]) -> Means:
    """Unweighted, over the rows that have a value and are not flagged for it.

    e² = max(sem², own² / m) + shared², for m independent values. A systematic error (`e_X_sys`) is shared by
    the group, and does not average down. Nor does a value that a star's rows only repeat, such as its label.
    """
    by = terms(table, by)[0]
    named, group = ~is_missing(table[by]), np.full(len(table), -1)
    names, group[named] = np.unique(table[by][named], return_inverse=True)
    visits = _visits(table, by, group)
    columns, units = {by: names, COUNT: np.bincount(group[named], minlength=len(names))}, dict[str, str]()
    # A table of means that was joined again has these names already.
    taken = {*columns, *(prefix + it for it in quantities for prefix in _PREFIXES)}
    for quantity in (it for it in quantities if it not in taken):
        kinds = filter(None, map(result_kind, terms(table, quantity)))
        flagged = says_yes(table, [kind.column("flagged") for kind in kinds])
        numbers = DataTable({quantity: values(table, quantity)}).numbers(quantity)
        groups = _Groups(np.where(np.isfinite(numbers) & ~flagged, group, -1), len(names), visits)
        if turn := full_turn(table, quantity):
            numbers = groups.unwrapped(numbers, turn)
        scatter, mean = np.sqrt(groups.variance(numbers)), groups.mean(numbers)
        sem = groups.standard_error(numbers, scatter)
        found = {
            "": mean % turn if turn else mean,
            "e_": _error(table, quantity, groups, sem),
            "scatter_": scatter,
            "sem_": sem,
        }
        columns |= {prefix + quantity: column for prefix, column in found.items()}
        columns[f"n_{quantity}"] = groups.count
        units |= {prefix + quantity: unit for prefix in found if (unit := quantity_unit(table, quantity))}
    for kind in results_in(table):
        for name, words in {"flagged": ("no", "yes"), "trained": ("yes", "no")}.items():
            if (name := kind.column(name)) in table and name != by:
                has = [np.isin(np.arange(len(names)), group[table[name] == word]) for word in words]
                columns[name] = np.select(has, words, "")
    return Means(DataTable(columns, units), group)


def _visits(table: DataTable, by: str, group: Ints) -> Ints:
    """A number for each row, shared by those of one star in one group."""
    if by == "star" or "star" not in table:
        return group if by == "star" else np.arange(len(table))
    star = np.unique(table["star"], return_inverse=True)[1]
    return np.unique(group * len(table) + star, return_inverse=True)[1]


def _varies(numbers: Floats, group: Ints, size: int) -> Bools:
    one = np.zeros(size)
    one[group] = numbers
    return np.bincount(group, numbers != one[group], size) > 0


class _Groups:
    def __init__(self, group: Ints, size: int, visits: Ints) -> None:
        self._used, self._size = group >= 0, size
        self._group, self._visits = group[self._used], visits[self._used]
        self.count = np.bincount(self._group, minlength=size)

    def mean(self, numbers: Floats) -> Floats:
        """Of those that are known."""
        known = np.isfinite(used := numbers[self._used])
        count = np.bincount(self._group, known, self._size)
        return np.bincount(self._group, np.where(known, used, 0), self._size) / np.where(count, count, np.nan)

    def unwrapped(self, numbers: Floats, turn: float) -> Floats:
        """Each within half a turn of its group's mean direction, so that phases 0.99 and 0.01 give 0."""
        angle, numbers = 2 * np.pi / turn * numbers, numbers.copy()
        centre = np.arctan2(self.mean(np.sin(angle)), self.mean(np.cos(angle))) * turn / (2 * np.pi)
        offset = numbers[self._used] - centre[self._group] % turn
        numbers[self._used] += wrapped(offset, turn) - offset
        return numbers

    def variance(self, numbers: Floats) -> Floats:
        """With n - 1. NaN for one value, however often it is repeated: that is no measure of scatter."""
        varies = _varies(used := numbers[self._used], self._group, self._size)
        squares = np.bincount(self._group, (used - self.mean(numbers)[self._group]) ** 2, self._size)
        return squares / np.where(varies, self.count - 1, np.nan)

    def independent(self, numbers: Floats) -> Floats:
        """The effective number m = n² / Σk², where k rows of a star all hold one value, and k = 1 else."""
        rows = np.bincount(self._visits)
        repeats = np.where(_varies(numbers[self._used], self._visits, len(rows)), 1, rows)
        squares = np.bincount(self._group, repeats[self._visits], self._size)
        return np.maximum(self.count**2 / np.maximum(squares, 1), 1.0)

    def standard_error(self, numbers: Floats, scatter: Floats) -> Floats:
        """The usual scatter / √n, unless values are repeated."""
        spare, count = self.independent(numbers) - 1, np.maximum(self.count, 1)
        return np.asarray(scatter * np.sqrt((count - 1) / count / np.where(spare > 0, spare, np.nan)))


def _error(table: DataTable, quantity: str, groups: _Groups, sem: Floats) -> Floats:
    own, shared, is_known = np.zeros(len(sem)), np.zeros(len(sem)), np.isfinite(sem)
    for name in (it for it in terms(table, quantity) if f"e_{it}" in table):
        whole, systematic = (groups.mean(quoted_error(table, name, part) ** 2) for part in ("", "_sys"))
        is_known |= np.isfinite(whole)
        whole, count = np.nan_to_num(whole), groups.independent(table.numbers(name))
        common = np.where(count == 1, whole, np.minimum(np.nan_to_num(systematic), whole))
        own, shared = own + (whole - common) / count, shared + common
    return np.where(is_known, np.sqrt(np.fmax(sem**2, own) + shared), np.nan)
