"""A table as a file holds it, and the notes with which our own files read back exactly."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Column
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.table import DataTable, as_text, is_text
from specstudio.io.quantities import julian_label
from specstudio.io.tables.labels import checked_labels, named_rows
from specstudio.io.tables.measures import is_code, unit_in_description
from specstudio.io.tables.names import column_names, split_unit
from specstudio.io.tables.times import may_be_time

NOTES_NAME = "specstudio_metadata"
NOTES_VERSION = 1
LIMIT_SIGNS = ("<", ">", "<=", ">=", "≤", "≥")

_SMALLEST_PLACEHOLDER = 999
"""Negative rows of nines from this one on stand for no value in any column."""
_LIMITS = re.compile(r"^\*?[\[\]][^\[\]]*[\[\]]")
"""With which an MRT explanation starts."""
_MAX_EXACT_INTEGER = 2**53
_MAX_CELL_LENGTH = 32


@dataclass
class RawTable:
    """`notes` may hold `meta`, `units` by heading, and the headings of `text` and `escaped` columns."""

    headings: list[str]
    columns: list[Column]
    units: list[str]
    notes: dict[str, Any] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    """By heading."""
    limits: dict[str, Bools] = field(default_factory=dict)
    """By heading: the cells that held only an upper or a lower limit."""
    is_typed: bool = False
    """Whether it is plain text or a spreadsheet, which follow no convention."""
    remarks: list[str] = field(default_factory=list)

    def add(self, heading: str, values: Column, unit: str = "", missing: Any = False) -> None:
        """Append a column of any type. One with a few values in each cell becomes several."""
        missing = np.broadcast_to(missing, values.shape)
        if values.ndim == 1:
            self.headings.append(heading)
            self.columns.append(with_missing(_plain_type(values), missing))
            self.units.append(unit)
        elif values.ndim == 2 and values.shape[1] <= _MAX_CELL_LENGTH:
            for index in range(values.shape[1]):
                self.add(f"{heading}_{index + 1}", values[:, index], unit, missing[:, index])

    def tidy(self) -> DataTable:
        """With canonical names, the usual labels in our units, and NaN for whatever is no value."""
        escaped, noted_units = self.notes.get("escaped", ()), self.notes.get("units", {})
        headings = [unescape(heading) if heading in escaped else heading for heading in self.headings]
        columns, units, gaps, limits = {}, {}, {}, {}
        for name, heading, stored, values, unit in zip(
            column_names(headings), headings, self.headings, self.columns, self.units, strict=True
        ):
            if stored in escaped and is_text(values):
                values = np.array([unescape(text) for text in values.tolist()], dtype=str)
            elif values.dtype.kind in "if":
                gaps[name] = (values < 0) & is_code(values, _SMALLEST_PLACEHOLDER)
                limits[name] = self._limits(stored)
                values = with_missing(values, gaps[name] | limits[name])
            columns[name] = values
            if unit := noted_units.get(heading) or noted_units.get(name) or self._unit(name, stored, unit):
                units[name] = unit
        remarks = [
            f"{label_title(name)} is only a limit, and counts as missing, for "
            f"{named_rows(DataTable(columns), rows)}."
            for name, rows in limits.items()
            if np.any(rows)
        ]
        return checked_labels(DataTable(columns, units, (*self.remarks, *remarks)), self.is_typed, gaps)

    def _limits(self, heading: str) -> Any:
        """The journals mark a limit in a column of its own, l_Teff."""
        if f"l_{heading}" in self.headings:
            return np.isin(as_text(self.columns[self.headings.index(f"l_{heading}")]), LIMIT_SIGNS)
        return self.limits.get(heading, False)

    def _unit(self, name: str, heading: str, declared: str) -> str:
        """All that the file says of a column's unit. For Julian dates that is their kind and offset too."""
        unit = declared or split_unit(heading)[1]
        description = _LIMITS.sub("", self.descriptions.get(heading, ""))
        if may_be_time(name) and (kind := julian_label(f"{split_unit(heading)[0]} {description}")):
            return (
                unit
                if kind == julian_label(name) and not re.search(r"\d", kind)
                else f"{unit} {kind}".strip()
            )
        if name == "ra" and heading.lower().endswith(("deg", "2000", "icrs")):
            unit = unit or "deg"  # VizieR's names.
        return unit or unit_in_description(description)


def with_missing(values: Column, missing: Column) -> Column:
    """NaN or "" where missing. Integers too long for a float become text, to keep their digits."""
    if not missing.any():
        return values
    if values.dtype.kind == "i" and np.abs(values[~missing]).max(initial=0) > _MAX_EXACT_INTEGER:
        values = values.astype(str)
    return np.where(missing, "" if is_text(values) else np.nan, values)


def parse_notes(text: str) -> dict[str, Any]:
    try:
        notes = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise InputError(f"Its {NOTES_NAME} is incomplete. Export the table again.") from error
    if notes.get("version", 1) > NOTES_VERSION:
        raise InputError("It was written by a newer version of specstudio. Update specstudio to read it.")
    return notes


@contextmanager
def quiet_astropy() -> Iterator[None]:
    """It warns of every unit that a format's standard lacks. Those that matter are refused by name later."""
    from astropy.utils.exceptions import AstropyWarning

    with warnings.catch_warnings(action="ignore", category=AstropyWarning):
        yield


def escape(text: str) -> str:
    """Printable ASCII, for the formats that allow nothing else."""
    return text.encode("unicode_escape").decode("ascii")


def unescape(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode("unicode_escape")


def _plain_type(values: Column) -> Column:
    kind = values.dtype.kind
    if kind == "S":
        is_ascii = np.ascontiguousarray(values).view("u1").max(initial=0) < 128
        return np.strings.strip(
            values.astype(str) if is_ascii else np.strings.decode(values, "utf-8", "replace")
        )
    if kind == "u" and values.max(initial=0) > np.iinfo(np.int64).max:
        return values.astype(str)
    if kind in "biuf":
        with np.errstate(invalid="ignore"):
            return values.astype({"b": bool, "f": float}.get(kind, np.int64))
    return np.strings.strip(values.astype(str))
