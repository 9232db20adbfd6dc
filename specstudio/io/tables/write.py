"""Writing a table in the format that its suffix names."""

import csv
import json
import re
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, is_text
from specstudio.io.atomic import whole_file
from specstudio.io.tables.cells import guard_formula
from specstudio.io.tables.export import for_format, in_pieces, is_printable_ascii, notes_text
from specstudio.io.tables.latex import printed_table, write_latex
from specstudio.io.tables.mrt import write_mrt
from specstudio.io.tables.raw import NOTES_NAME, quiet_astropy

TABLE_FORMATS = {
    "ECSV": (".ecsv",),
    "CSV": (".csv",),
    "FITS": (".fits", ".fit"),
    "VOTable": (".vot", ".xml", ".votable"),
    "AAS machine-readable": (".mrt", ".txt"),
    "LaTeX": (".tex",),
}

_PLAIN_CELL = re.compile(r'|\w[^,;"\t\r\n]*')
_CHUNK_CELLS = 20_000
"""Written at a time, so that memory stays flat and the window responsive."""
_VOTABLE_PIECE = 2000
"""astropy cannot read back one very long attribute."""
_SPREADSHEET_CELL = 30_000
_LONGEST_YAML_VALUE = 2000


def table_format(path: Path) -> str:
    """The name in TABLE_FORMATS that a file's suffix picks. Call it before a long job, to fail early."""
    for name, suffixes in TABLE_FORMATS.items():
        if path.suffix.lower() in suffixes:
            return name
    known = ", ".join(suffixes[0] for suffixes in TABLE_FORMATS.values())
    raise InputError(f"Cannot tell a table format from the name {path.name}. End it with one of {known}.")


def write_table(
    path: Path | str,
    table: DataTable,
    meta: Mapping[str, Any] | None = None,
    descriptions: Mapping[str, str] | None = None,
) -> None:
    """Write whole or not at all. `meta` is anything that JSON can hold, and `read_meta` returns it."""
    path, plain_meta = (
        Path(path),
        json.loads(json.dumps(dict(meta or {}), default=lambda value: value.tolist())),
    )
    if (kind := table_format(path)) == "LaTeX":
        write_latex(path, [printed_table(table, path.stem, plain_meta, descriptions or {})], plain_meta)
        return
    writer = _WRITERS[kind]
    with whole_file(path) as scratch, nullcontext() if writer is _write_csv else quiet_astropy():
        writer(scratch, table, plain_meta, descriptions or {})


def write_results(
    path: Path, table: DataTable, meta: Mapping[str, Any], descriptions: Mapping[str, str] | None = None
) -> None:
    """Like `write_table`, where `meta` only says how the table was made. A CSV file stays a plain table."""
    write_table(path, table, None if table_format(path) == "CSV" else meta, descriptions)


def _write_csv(path: Path, table: DataTable, meta: dict[str, Any], descriptions: Mapping[str, str]) -> None:
    if meta and len(table):
        # A last column keeps the file plain CSV for every other program, as comment lines would not.
        text = [name for name, values in table.columns.items() if is_text(values)]
        units = {name: unit for name, unit in table.units.items() if unit and name in table}
        notes = notes_text(meta=meta, units=units, text=text)
        size = max(_SPREADSHEET_CELL, -(-len(notes) // len(table)))
        if size >= csv.field_size_limit() - 20:
            raise InputError("This table's metadata do not fit in a CSV file. Choose ECSV or FITS.")
        pieces = [f"{number}{piece}" for number, piece in enumerate(in_pieces(notes, size), 1)]
        # Spare copies let the user delete rows in a spreadsheet.
        pieces *= min(3, len(table) // len(pieces))
        table = table.with_columns({NOTES_NAME: np.array(pieces + [""] * (len(table) - len(pieces)), object)})
    rows = max(1, _CHUNK_CELLS // max(1, len(table.columns)))
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_csv_cell, table.columns)) + "\n")
        for start in range(0, len(table), rows):
            cells = [_csv_cells(values[start : start + rows]) for values in table.columns.values()]
            file.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def _csv_cells(values: Column) -> list[str]:
    if values.dtype.kind in "UO":
        return list(map(_csv_cell, values.tolist()))
    return repr(values.tolist())[1:-1].replace("nan", "").split(", ")


def _csv_cell(text: str) -> str:
    return text if _PLAIN_CELL.fullmatch(text) else '"' + guard_formula(text).replace('"', '""') + '"'


def _write_ecsv(path: Path, table: DataTable, meta: dict[str, Any], descriptions: Mapping[str, str]) -> None:
    from astropy.io import ascii

    out, notes = for_format(table, "generic", descriptions, allows=lambda text: True)
    # YAML is slow, so bulky values such as a covariance matrix go into one JSON string.
    bulky = {key: value for key, value in meta.items() if len(str(value)) > _LONGEST_YAML_VALUE}
    out.meta = {key: value for key, value in meta.items() if key not in bulky}
    if text := notes_text(meta=bulky, **notes):
        out.meta[NOTES_NAME] = text
    writer = ascii.get_writer(ascii.Ecsv, delimiter=",")
    if any(is_text(first) and np.strings.startswith(first, "#").any() for first in out.columns[:1].values()):
        writer.data.splitter.quoting = csv.QUOTE_ALL  # Or else such a row would be a comment.
    path.write_text("\n".join([*writer.write(out), ""]), encoding="utf-8", newline="")


@quiet_astropy()
def fits_extensions(
    table: DataTable,
    name: str,
    meta: dict[str, Any] | None = None,
    descriptions: Mapping[str, str] | None = None,
) -> list[Any]:
    """The table as a FITS extension, followed by its notes if it needs any."""
    from astropy.io import fits

    out, notes = for_format(table, "fits", descriptions or {}, is_printable_ascii)
    out.convert_unicode_to_bytestring()
    hdu = fits.table_to_hdu(out, character_as_bytes=True) if out.columns else fits.BinTableHDU()
    hdu.name = name
    for number, column in enumerate(out.itercols(), 1):
        if column.description:
            hdu.header[f"TCOMM{number}"] = column.description
    text = notes_text(meta=meta, **notes)
    return [hdu, fits.ImageHDU(np.frombuffer(text.encode(), "u1"), name=NOTES_NAME)] if text else [hdu]


def _write_fits(path: Path, table: DataTable, meta: dict[str, Any], descriptions: Mapping[str, str]) -> None:
    from astropy.io import fits

    fits.HDUList([fits.PrimaryHDU(), *fits_extensions(table, "TABLE", meta, descriptions)]).writeto(path)


def _write_votable(
    path: Path, table: DataTable, meta: dict[str, Any], descriptions: Mapping[str, str]
) -> None:
    from astropy.io.votable import from_table, tree

    out, notes = for_format(table, "vounit", descriptions, allows=str.isprintable)
    document = from_table(out)
    for number, piece in enumerate(in_pieces(notes_text(meta=meta, **notes), _VOTABLE_PIECE)):
        document.infos.append(tree.Info(ID=f"notes{number}", name=NOTES_NAME, value=piece))
    document.to_xml(str(path))


_WRITERS = {
    "ECSV": _write_ecsv,
    "CSV": _write_csv,
    "FITS": _write_fits,
    "VOTable": _write_votable,
    "AAS machine-readable": write_mrt,
}
