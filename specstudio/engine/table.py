"""A light table of named columns. astropy's costs half a second to import, so it stays in `io`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.errors import InputError

_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?|nan")
_LARGEST_EXACT = 2**53
"""Of the whole numbers in double precision."""
Sort = tuple[str, bool]
"""A column, and whether its values are to fall."""


@dataclass(frozen=True, eq=False)
class DataTable:
    """Equally long 1-D columns of numbers or text. A missing number is NaN, and missing text is ""."""

    columns: dict[str, Column] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    """What reading it changed or left out. They are not stored, and tables made from it have none."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            raise InputError(f"There is no column '{name}'. The columns are: {', '.join(self.columns)}.")
        return self.columns[name]

    def numbers(self, name: str) -> Floats:
        """A column as float64, or an error if it holds text."""
        if is_text(self[name]):
            word = next((cell for cell in self[name].tolist() if cell and not _NUMBER.fullmatch(cell)), "")
            example = f" such as '{word[:40]}'" if word else ""
            raise InputError(f"Column '{name}' holds text{example}, where numbers are needed.")
        return np.asarray(self[name], dtype=float)

    def numeric_names(self) -> list[str]:
        return [name for name, column in self.columns.items() if not is_text(column)]

    def row(self, index: int) -> dict[str, Any]:
        return {name: column[index].item() for name, column in self.columns.items()}

    def take(self, rows: Ints | Bools | slice) -> "DataTable":
        return DataTable({name: column[rows] for name, column in self.columns.items()}, self.units)

    def with_columns(self, columns: Mapping[str, Column]) -> "DataTable":
        return DataTable({**self.columns, **columns}, self.units)

    def renamed(self, names: Mapping[str, str]) -> "DataTable":
        return DataTable(
            {names.get(name, name): column for name, column in self.columns.items()},
            {names.get(name, name): unit for name, unit in self.units.items()},
        )

    def without(self, *names: str) -> "DataTable":
        return DataTable({n: column for n, column in self.columns.items() if n not in names}, self.units)

    @classmethod
    def from_rows(
        cls, rows: Sequence[Mapping[str, Any]], units: Mapping[str, str] | None = None
    ) -> "DataTable":
        """A table from one mapping for each row. None and absent keys become missing values."""
        names = dict.fromkeys(name for row in rows for name in row)
        return cls({name: _column([row.get(name) for row in rows]) for name in names}, dict(units or {}))

    @classmethod
    def concatenate(cls, tables: Sequence["DataTable"]) -> "DataTable":
        """One table after another. A column that a table lacks is missing in its rows."""
        names = dict.fromkeys(name for table in tables for name in table.columns)
        units = {name: unit for table in tables for name, unit in table.units.items()}
        filled = [table for table in tables if len(table)] or tables
        columns = {}
        for name in names:
            text = any(is_text(table[name]) for table in tables if name in table)
            own = [table[name] for table in filled if name in table]
            text |= (len(own) < len(filled) or len({it.dtype.kind for it in own}) > 1) and needs_text(*own)
            gap = np.array("" if text else np.nan)
            parts = [t[name] if name in t else np.broadcast_to(gap, len(t)) for t in filled]
            columns[name] = np.concatenate([as_text(part) for part in parts] if text else parts)
        return cls(columns, units)


def is_text(column: Column) -> bool:
    return column.dtype.kind == "U"


def is_missing(column: Column) -> Bools:
    return column == "" if is_text(column) else np.isnan(column)


def as_text(column: Column) -> Column:
    return column if is_text(column) else np.where(is_missing(column), "", column.astype(str))


def sorted_rows(table: DataTable, sort: Sort | None) -> Ints:
    """Missing values come last, either way."""
    if sort is None or sort[0] not in table:
        return np.arange(len(table))
    values, descending = table[sort[0]], sort[1]
    order = np.argsort(values, kind="stable")[:: -1 if descending else 1]
    missing = is_missing(values)[order]
    return np.concatenate([order[~missing], order[missing]])


def needs_text(*columns: Column) -> bool:
    """Whether any has whole numbers, such as Gaia's source_id, that would be rounded to stand beside NaN."""
    return any(
        it.dtype.kind in "iu" and max(int(it.max(initial=0)), -int(it.min(initial=0))) > _LARGEST_EXACT
        for it in columns
    )


def with_gaps(column: Column, rows: Ints) -> Column:
    """`column[rows]`, with a missing value for each row of -1."""
    if rows.min(initial=0) >= 0:
        return column[rows]
    column = as_text(column) if needs_text(column) else column
    return np.append(column, "" if is_text(column) else np.nan)[rows]


def _column(values: list[Any]) -> Column:
    if not any(isinstance(value, str) for value in values):
        column = np.array([np.nan if value is None else value for value in values])
        is_rounded = column.dtype.kind == "f" and np.any(np.abs(column) > _LARGEST_EXACT)
        if not (is_rounded and any(isinstance(it, int) and abs(it) > _LARGEST_EXACT for it in values)):
            return column
    return np.array(["" if value is None or value != value else str(value) for value in values])
