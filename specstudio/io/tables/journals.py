"""Tables for a paper, written by astropy: the AAS machine-readable layout, and LaTeX."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.table import DataTable, is_text
from specstudio.io.tables.declared import MRT_NOTE
from specstudio.io.tables.export import for_format, in_pieces, is_printable_ascii, notes_text
from specstudio.io.tables.raw import escape

_RULE = "-" * 80
_MAX_DECIMALS = 10
_LARGEST_FIXED, _LARGEST_FLOAT = 1e12, 1e300
"""In an F format, and in an E format: astropy overflows on a column's limits beyond that."""
_LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "*": "{*}",
    "Å": r"\AA{}",
    "−": "$-$",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "☉": r"$\odot$",
    "λ": r"$\lambda$",
    "ο": "o",
    **{sign: f"$\\{unicodedata.name(sign).split()[-1].lower()}$" for sign in "αβγδεζηθικμνξπρστυφχψω"},
    **{sign: f"$\\{unicodedata.name(sign).split()[-1].title()}$" for sign in "ΓΔΘΞΠΣΦΨΩ"},
}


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


def write_latex(path: Path, table: DataTable, meta: dict[str, Any], descriptions: Mapping[str, str]) -> None:
    """A longtable, since a relation table runs over several pages."""
    from astropy.io import ascii
    from astropy.table import Table

    cells = {_latex_cell(name): list(map(_latex_cell, table[name].tolist())) for name in table.columns}
    layout = {
        "tabletype": None,
        "col_align": "".join("l" if is_text(values) else "r" for values in table.columns.values()),
        "header_start": r"\hline\hline",
        "units": {_latex_cell(name): _latex_cell(f"({unit})") for name, unit in table.units.items() if unit},
        "header_end": [r"\hline", r"\endhead", r"\hline", r"\endfoot"],
    }
    writer = ascii.get_writer(ascii.Latex, latexdict=layout)
    writer.header.header_start, writer.data.data_end = r"\begin{longtable}", r"\end{longtable}"
    notes = [f"{key}: {json.dumps(value)}" for key, value in meta.items()]
    notes += [f"{name}: {text}" for name, text in descriptions.items() if name in table]
    lines = [f"% {textwrap.shorten(note, 2000)}" for note in ["Needs \\usepackage{longtable}.", *notes]]
    path.write_text("\n".join([*lines, *writer.write(Table(cells)), ""]), encoding="utf-8", newline="\n")


def _latex_cell(value: Any) -> str:
    if isinstance(value, str):
        printable = "".join(sign if sign.isprintable() else " " for sign in value)
        return "".join(_LATEX_SIGNS.get(sign, sign) for sign in printable)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value != value:
        return r"\ldots"
    number = str(value) if isinstance(value, int) else f"{value:.8g}".replace("inf", r"\infty")
    return "${}$".format(re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", number))
