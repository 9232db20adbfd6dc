"""Reading a table in whichever format it is."""

import re
from pathlib import Path
from typing import Any

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.fits import FitsFile
from specstudio.io.source import InputFile, reading
from specstudio.io.tables import declared
from specstudio.io.tables.latex import FIRST_WORDS
from specstudio.io.tables.names import column_spellings
from specstudio.io.tables.raw import RawTable
from specstudio.io.tables.spreadsheet import read_spreadsheet
from specstudio.io.tables.text import read_text, text_lines

_RDB_TYPES = re.compile(r"\d*[NS](?:\t\d*[NS])+")
"""The row under an RDB file's headings, where it is not just dashes."""
_LEFT_TO_ASTROPY = {
    ".html": "ascii.html",
    ".ipac": "ascii.ipac",
    ".tex": "ascii.latex",
    ".parquet": "parquet",
    ".hdf5": "hdf5",
    ".h5": "hdf5",
}


def read_table(path: Path | str) -> DataTable:
    """The table in a file of any usual format, with canonical column names."""
    with reading(Path(path)):
        return read_raw(InputFile(Path(path))).tidy()


def read_meta(path: Path | str) -> dict[str, Any]:
    """The `meta` that `write_table` was given, or an ECSV file's own. Empty for other files."""
    with reading(Path(path)):
        return dict(read_raw(InputFile(Path(path))).notes.get("meta", {}))


def read_spellings(path: Path) -> dict[str, str]:
    """How the file writes the names that `read_table` makes canonical."""
    with reading(path):
        return column_spellings(read_raw(InputFile(path)).headings)


def read_raw(source: InputFile) -> RawTable:
    if source.is_fits:
        return declared.read_fits(FitsFile(source))
    if source.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_spreadsheet(source.whole())
    if b"<VOTABLE" in source.start:
        return declared.read_votable(source.whole())
    if source.start.startswith(FIRST_WORDS.encode()):
        raise InputError(
            "It was rounded and typeset for print. Export the table as ECSV or FITS to read it back."
        )
    if kind := _LEFT_TO_ASTROPY.get(source.path.suffix.lower()):
        return declared.read_astropy(declared.read_format(source.path.resolve(), kind))
    lines = text_lines(source.text())
    if lines[0].startswith("# %ECSV"):
        return declared.read_ecsv(lines)
    if any(line.lower().startswith("byte-by-byte description") for line in lines[:500]):
        return declared.read_mrt(lines)
    if source.path.suffix.lower() == ".tbl" and lines[0].startswith(("\\", "|")):
        return declared.read_astropy(declared.read_format(lines, "ascii.ipac"))
    return read_text(["" if _RDB_TYPES.fullmatch(line) else line for line in lines[:500]] + lines[500:])
