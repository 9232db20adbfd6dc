"""The machine-readable layout of the AAS journals, written by astropy."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.table import DataTable
from specstudio.io.tables.declared import MRT_NOTE
from specstudio.io.tables.export import for_format, in_pieces, is_printable_ascii, notes_text
from specstudio.io.tables.raw import escape

_RULE = "-" * 80
_MAX_DECIMALS = 10
_LARGEST_FIXED, _LARGEST_FLOAT = 1e12, 1e300
"""In an F format, and in an E format: astropy overflows on a column's limits beyond that."""


def write_mrt(path: Path, table: DataTable, meta: dict[str, Any], descriptions: Mapping[str, str]) -> None:
    from astropy.io import ascii
    from astropy.table import MaskedColumn

    table = table.renamed({name: re.sub(r"\s", "_", name) for name in table.columns})
    # astropy takes the widths from the rows, so a table with none is lent one.
    lent = {} if len(table) else {name: np.zeros(1, values.dtype) for name, values in table.columns.items()}
    names = {name: name for name in table.columns}
    out, notes = for_format(table.with_columns(lent), "cds", {**names, **descriptions}, is_printable_ascii)
    for label, column in list(out.columns.items()):
        if column.dtype == bool:
            notes.setdefault("boolean", []).append(label)
            out[label] = column.astype(int)
        elif column.dtype.kind == "f":
            values = column.data.astype(float)
            missing = np.isnan(values)
            # astropy fails on a column with no number in it, or with one that has no Fortran format.
            if missing.all() or (np.abs(values) > _LARGEST_FLOAT).any():
                notes.setdefault("float", []).append(label)
                out[label] = column.copy(data=np.array(list(map(repr, values.tolist()))))
            else:
                column = (
                    MaskedColumn(column, mask=missing, dtype=float) if missing.any() else column.astype(float)
                )
                column.format = _exact_format(values[~missing])
                out[label] = column
    header, *rows = ascii.get_writer(ascii.Mrt).write(out)
    # A wrapped explanation that goes on with a number would be read as one more column.
    lines = re.sub(r"\n {20,}", " ", header).split("\n")
    lines[0] = f"Title: {escape(str(meta.get('title', '')))}"
    # astropy leaves room for notes between the last two rules.
    start = [number for number, line in enumerate(lines) if line == _RULE][-2]
    pieces = [f"  {piece}" for piece in in_pieces(notes_text(meta=meta, **notes), len(_RULE) - 4)]
    note = [f"{MRT_NOTE} JSON, between the bars.", *pieces, _RULE] if pieces else []
    lines = [*lines[: start + 1], *note, *rows[: len(table)], ""]
    path.write_text("\n".join(lines), encoding="ascii", newline="\n")


def _exact_format(values: Floats) -> str:
    """The fewest decimals that lose nothing."""
    if np.abs(values).max(initial=0) < _LARGEST_FIXED:
        for decimals in range(1, _MAX_DECIMALS + 1):
            if np.array_equal(np.round(values, decimals), values):
                return f".{decimals}f"
    return ".16e"
