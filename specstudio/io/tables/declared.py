"""The formats that declare their columns, read by astropy: FITS, ECSV, VOTable, MRT and others."""

import io
import re
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools
from specstudio.engine.errors import InputError
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.quantities import time_as_mjd
from specstudio.io.tables.raw import NOTES_NAME, RawTable, parse_notes, quiet_astropy

MRT_NOTE = f"Note ({NOTES_NAME}):"

_SERIALISED = re.compile(rb"JDREF|SERIALIZED-COLUMNS")
_MRT_COLUMN = re.compile(r"\s*(\d+)\s*-\s*(\d+)\s+(\d*)([AIFE][\d.]+\s+\S+\s+\S+)\s*\*?(.*)")


def read_astropy(source: Any, notes: dict[str, Any] | None = None) -> RawTable:
    """An astropy table, with or without quantities. A `Time` becomes an MJD, and a `SkyCoord` degrees."""
    table = RawTable([], [], [], notes or {})
    for name, column in source.columns.items():
        if hasattr(column, "icrs"):
            for axis in ("ra", "dec"):
                table.add(axis, getattr(column.icrs, axis).deg, "deg")
            continue
        is_time = hasattr(column, "mjd")
        values = time_as_mjd(column) if is_time else column
        unit = "MJD" if is_time else str(getattr(column, "unit", None) or "")
        table.add(name, np.asarray(values), unit, getattr(values, "mask", False))
        table.descriptions[name] = column.info.description or ""
    return table


@quiet_astropy()
def read_format(source: Any, kind: str, **options: Any) -> Any:
    from astropy.table import Table

    try:
        return Table.read(source, format=kind, **options)
    except ImportError as error:
        raise InputError(f"This format needs a package that is not installed ({error}).") from error


def read_fits(file: FitsFile, hdu: Hdu | None = None) -> RawTable:
    """The given table, or else a stack's labels, or else the first table."""
    hdu = hdu or file.named("LABELS") or next((hdu for hdu in file.hdus if hdu.is_table), None)
    if hdu is None:
        raise InputError("It is a FITS file with no table in it.")
    stored, header = file.named(NOTES_NAME.upper()), hdu.header
    notes = parse_notes(stored.row().astype("u1").tobytes().decode()) if stored else {}
    nulls = _nulls(hdu.as_astropy) if b"TNULL" in header.raw else {}
    # A stack must open at once, and astropy's Table is slow to import. It also fails on an ASCII TNULL.
    if (hdu.name == "LABELS" and not _SERIALISED.search(header.raw)) or header.text("XTENSION") == "TABLE":
        table = RawTable([], [], [], notes)
        for number in range(1, int(header.number("TFIELDS") or 0) + 1):
            name, unit = header.text(f"TTYPE{number}"), header.text(f"TUNIT{number}")
            table.add(name, hdu.column_at(number), unit, nulls.get(name, False))
        return table
    # With no reference date, astropy would count any column called TIME from MJD 0.
    source = read_format(hdu.as_astropy, "fits", astropy_native="JDREF" in header or "MJDREF" in header)
    for name in nulls.keys() & source.colnames:
        source[name].mask = nulls[name]
    table = read_astropy(source, notes)
    for number in range(1, int(header.number("TFIELDS") or 0) + 1):
        if comment := header.text(f"TCOMM{number}") or header.comment(f"TTYPE{number}"):
            table.descriptions[header.text(f"TTYPE{number}")] = comment
    return table


def _nulls(hdu: Any) -> dict[str, Bools]:
    """TNULL is a value as stored. astropy reads it as scaled, and writes it so for unsigned integers."""
    stored, nulls = hdu.data.view(np.ndarray), {}
    for column, field in zip(hdu.columns, stored.dtype.names, strict=True):
        if column.null is not None:
            found = np.strings.strip(stored[field].astype(str)) == str(column.null).strip()
            is_scaled = column.bzero and not found.any() and hdu.data[column.name].dtype.kind == "u"
            nulls[column.name] = hdu.data[column.name] == column.null if is_scaled else found
    return nulls


def read_ecsv(lines: list[str]) -> RawTable:
    from astropy.table.meta import get_header_from_yaml

    # astropy would take a line inside a quoted cell for a comment, or drop it if it is empty.
    records, is_quoted = [""], False
    for line in lines:
        records.append(f"{records.pop()}\n{line}" if is_quoted else line)
        is_quoted ^= (is_quoted or line[:1] != "#") and line.count('"') % 2 == 1
    try:
        table = read_format(records, "ascii.ecsv")
    except ValueError:  # The Gaia archive writes "null" for a missing number.
        table = read_format(records, "ascii.ecsv", fill_values=[("", "0"), ("null", "0")])
    meta = dict(table.meta)
    if "# " in lines:  # A line break in the metadata, which the table's own copy has lost.
        meta |= get_header_from_yaml(line[2:] for line in records if line[:2] == "# ").get("meta", {})
    notes = parse_notes(meta.pop(NOTES_NAME, "{}"))
    return read_astropy(table, {**notes, "meta": {**meta, **notes.get("meta", {})}})


@quiet_astropy()
def read_votable(content: bytes) -> RawTable:
    from astropy.io.votable import parse

    document = parse(io.BytesIO(content), verify="ignore")
    tables = list(document.iter_tables())
    if not tables:
        raise InputError("It is a VOTable file with no table in it.")
    first = next((table for table in tables if len(table.array)), tables[0])
    notes = "".join(info.value[1:-1] for info in document.iter_info() if info.name == NOTES_NAME)
    return read_astropy(first.to_table(use_names_over_ids=True), parse_notes(notes or "{}"))


def read_mrt(lines: list[str]) -> RawTable:
    """The byte-by-byte layout of the AAS journals and of CDS."""
    end = max(number for number, line in enumerate(lines) if re.fullmatch(r"(-{20,}|={20,})\s*", line))
    header = [plain for line in lines[:end] for plain in _one_column_each(line)]
    ours = any(line.startswith(MRT_NOTE) for line in header)
    notes = parse_notes("".join(line.strip()[1:-1] for line in header if line[:3] == "  |") if ours else "{}")
    table = read_format(header + [line for line in lines[end:] if line.strip()], "ascii.mrt")
    for kind, dtype in (("boolean", bool), ("float", float)):
        for label in notes.get(kind, ()):
            table[label] = np.asarray(table[label]).astype(dtype)
    return read_astropy(table, notes)


def _one_column_each(line: str) -> list[str]:
    """astropy reads neither a repeated format, 2F6.2, nor a code for no value after a note's asterisk."""
    match = _MRT_COLUMN.fullmatch(line)
    if match is None:
        return [line]
    first, count = int(match[1]), int(match[3] or 1)
    width = (int(match[2]) - first + 1) // count
    return [
        f"{first + n * width}-{first + (n + 1) * width - 1} {match[4]}{f'_{n + 1}' * (count > 1)} {match[5]}"
        for n in range(count)
    ]
