"""A table as a file holds it, and the notes with which our own files read back exactly."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, is_text
from specstudio.io.tables.names import canonical_name, column_names, split_unit

NOTES_NAME = "specstudio_metadata"
NOTES_VERSION = 1

_PLACEHOLDERS = (-999, -999.9, -999.99, -999.999, -9999, -9999.9, -9999.99, -9999.999, -99999, -999999)
_LABEL_PLACEHOLDERS = {
    "teff": (-99, -99.9, -99.99, np.inf, -np.inf),
    "logg": (-9.99, -9.999, -99, -99.9, -99.99, 99, 99.9, 99.99, np.inf, -np.inf),
    "feh": (-9.99, -9.999, -99, -99.9, -99.99, 9.99, 9.999, 99, 99.9, 99.99, np.inf, -np.inf),
}
_MAX_EXACT_INTEGER = 2**53
_MAX_CELL_LENGTH = 32


@dataclass
class RawTable:
    """`notes` may hold `meta`, `units` by heading, and the headings of `text` and `escaped` columns."""

    headings: list[str]
    columns: list[Column]
    units: list[str]
    notes: dict[str, Any] = field(default_factory=dict)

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
        """With canonical names, and with placeholders such as -9999 made missing."""
        escaped, stated_units = self.notes.get("escaped", ()), self.notes.get("units", {})
        headings = [unescape(heading) if heading in escaped else heading for heading in self.headings]
        columns, units = {}, {}
        for name, heading, stored, values, unit in zip(
            column_names(headings), headings, self.headings, self.columns, self.units, strict=True
        ):
            if stored in escaped and is_text(values):
                values = np.array([unescape(text) for text in values.tolist()], dtype=str)
            elif values.dtype.kind in "if":
                placeholders = _PLACEHOLDERS + _LABEL_PLACEHOLDERS.get(canonical_name(name), ())
                values = with_missing(values, _is_among(values, placeholders))
            columns[name] = values
            if unit := stated_units.get(heading) or stated_units.get(name) or unit or split_unit(heading)[1]:
                units[name] = unit
        return DataTable(columns, units)


def with_missing(values: Column, missing: Column) -> Column:
    """NaN or "" where missing. Integers too long for a float become text, to keep their digits."""
    if not missing.any():
        return values
    if values.dtype.kind == "i" and np.abs(values[~missing]).max(initial=0) > _MAX_EXACT_INTEGER:
        values = values.astype(str)
    return np.where(missing, "" if is_text(values) else np.nan, values)


def _is_among(values: Column, placeholders: tuple[float, ...]) -> Column:
    """Compared in single precision, in which files often store them."""
    suspect = (values < -9) | (values > 9) if max(placeholders) > 0 else values < -9
    with np.errstate(over="ignore"):
        suspect[suspect] = np.isin(values[suspect].astype("f4"), np.array(placeholders, "f4"))
    return suspect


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
