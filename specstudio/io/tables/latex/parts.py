"""Fitting columns to the width of a page: in continued parts, each of which names its rows again."""

from dataclasses import dataclass, replace

from specstudio.io.tables.latex.columns import Column
from specstudio.io.tables.latex.digits import MISSING

PAGE_WIDTH = 455
"""Points: A4 with margins of 2.5 cm. A&A, MNRAS and the AAS journals have over 500."""
GAP = 7
"""Points between two columns."""
_KEYS = ("name", "star", "relation")
_WIDEST_KEY = 130
_FLAGS_REACH = 300
"""Points of the first part that names and flags may take."""
_FEWEST_ALIKE = 3
"""Rows, from which a column with one value in all is worth a note in its place."""


@dataclass(frozen=True)
class Parts:
    parts: list[list[Column]]
    empty: list[Column]
    """Left out, for they have no value in any row."""
    constant: list[Column]
    """Left out of a table that is too wide, for they have one value in all rows."""


def in_parts(columns: list[Column]) -> Parts:
    if not columns:
        return Parts([[Column("", "", "", [])]], [], [])
    count = len(columns[0].cells)
    key = next((column for name in _KEYS for column in columns if column.name == name), columns[0])
    groups = _groups(columns)
    empty = [column for group in groups if count and key not in group for column in _empty_in(group)]
    shown = [column for column in columns if column not in empty]
    if _width(shown) <= PAGE_WIDTH:
        return Parts([shown], empty, [])
    constant = [
        first
        for first, *errors in _groups(shown)
        if count >= _FEWEST_ALIKE
        and len(first.distinct) == 1
        and not errors
        and first is not key
        and not first.name.endswith("flags")
    ]
    shown = [column for column in shown if column not in constant]
    return Parts([shown] if _width(shown) <= PAGE_WIDTH else _split(shown, key), empty, constant)


def filled_rows(part: list[Column]) -> list[int]:
    """The rows that have more than their name."""
    rows = zip(*(column.cells for column in part[1:]), strict=True)
    return [number for number, cells in enumerate(rows) if not set(cells) <= {"", MISSING}]


def _empty_in(group: list[Column]) -> list[Column]:
    """A value stays as long as any of its errors does."""
    empty = [column for column in group if column.is_empty]
    return empty if empty == group else [column for column in empty if column.follows]


def _groups(columns: list[Column]) -> list[list[Column]]:
    groups: list[list[Column]] = []
    for column in columns:
        if column.follows:
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _width(columns: list[Column]) -> float:
    return sum(column.width + GAP for column in columns) - GAP


def _split(columns: list[Column], key: Column) -> list[list[Column]]:
    """Flags go into the first part, so that nobody reads a result without them."""
    groups = _groups(columns)
    if len(key.distinct) < len(key.cells) or key.width > _WIDEST_KEY or [key] not in groups:
        key = Column("", "Row", "", [f"${number}$" for number in range(1, len(key.cells) + 1)])
    parts, flags = [[key]], []
    for group in groups:
        if group[0].name.endswith("flags") and group != [key] and _width(parts[0] + group) < _FLAGS_REACH:
            parts[0] += group
            flags.append(group)
    for group in groups:
        if group in flags or group == [key]:
            continue
        for piece in [group] if _width([key, *group]) <= PAGE_WIDTH else _apart(group):
            if _width(parts[-1] + piece) > PAGE_WIDTH:
                parts.append([key])
            place = len(parts[-1]) - len(flags) * (len(parts) == 1)
            parts[-1][place:place] = piece
    return parts


def _apart(group: list[Column]) -> list[list[Column]]:
    """For a value with more terms of its error than fit beside it."""
    value, *errors = group
    return [[value], *([replace(error, heading=f"{error.heading} of {value.heading}")] for error in errors)]
