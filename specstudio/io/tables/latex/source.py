"""The LaTeX of whole tables: caption, label, parts and notes."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from specstudio.engine.label_tex import ERROR_TERMS, sigma_tex, split_error, with_symbols
from specstudio.engine.table import DataTable
from specstudio.engine.tex_text import UNPRINTABLE, tex_text
from specstudio.io.atomic import whole_file
from specstudio.io.tables.latex.columns import Column, printed_columns
from specstudio.io.tables.latex.parts import GAP, PAGE_WIDTH, Parts, filled_rows, in_parts
from specstudio.io.tables.latex.widths import TYPE_SIZE, breakable
from specstudio.io.tables.raw import escape

FIRST_WORDS = r"% Needs \usepackage{"
_FLOAT_ROWS = 35
"""A table of so few rows floats, as a journal's do. It fits any page with its caption and notes."""
_LONGEST_COMMENT, _LONGEST_NOTE = 2000, 600
_NOTE_WORD = 100
"""Points. A longer word in a caption or note may break."""
_TYPE = rf"\fontsize{{{TYPE_SIZE}}}{{{TYPE_SIZE + 2}}}\selectfont"
_SPACING = rf"\setlength{{\tabcolsep}}{{{GAP / 2}pt}}\renewcommand{{\arraystretch}}{{1.1}}"
_SPARE = rf"\ifdim\textwidth<{PAGE_WIDTH}pt\dimexpr({PAGE_WIDTH}pt-\textwidth)/2\relax\else 0pt\fi"
_SIDES = rf"\LTleft=0pt plus 1fill minus {_SPARE}\relax \LTright=\LTleft"
"""Centres a table. Where the text is narrower than an ordinary page's, it may reach into both margins."""
_STYLE = (_TYPE, _SPACING, _SIDES)
_ONE_COLUMN = (
    r"\def\backtocolumns{}",
    r"\ifdim\columnwidth<\textwidth",
    r"\ifdefined\onecolumngrid \clearpage\onecolumngrid \def\backtocolumns{\clearpage\twocolumngrid}",
    r"\else \onecolumn \def\backtocolumns{\twocolumn}\fi\fi",
)
"""A longtable needs the page's whole width. AASTeX has its own commands for that."""


@dataclass(frozen=True)
class Printed:
    """The caption and notes are LaTeX."""

    columns: list[Column]
    caption: str
    label: str
    notes: Sequence[str] = ()


def printed_table(
    table: DataTable, stem: str, meta: Mapping[str, Any], meanings: Mapping[str, str]
) -> Printed:
    """Any table, for a file of this `stem`. That is the caption too, unless `meta` has a `title`."""
    columns, words = printed_columns(table), stem.replace("_", " ")
    facts = meta["provenance"] if isinstance(meta.get("provenance"), dict) else {}
    caption = [
        meta.get("title") or words[:1].upper() + words[1:],
        meta.get("warning"),
        meta.get("notice") or facts.get("notice"),
    ]
    notes = [
        f"{column.heading}: {sentence(meanings[column.name])}"
        for column in columns
        if meanings.get(column.name) and not column.is_empty and not column.follows
    ]
    notes += [
        sentence(f"{key.replace('_', ' ').capitalize()}: {meta[key]}")
        for key in ("star", "flags", "relations", "where", "left_out", "solar_scale", "method")
        if isinstance(meta.get(key), str) and meta[key]
    ]
    return Printed(columns, " ".join(sentence(str(text)) for text in caption if text), stem, notes)


def sentence(text: str) -> str:
    """Words of ours, in which the labels' names are typeset too."""
    return with_symbols(tex_text(textwrap.shorten(text, _LONGEST_NOTE, placeholder="…").rstrip(".") + "."))


def write_latex(path: Path, tables: Sequence[Printed], meta: Mapping[str, Any]) -> None:
    """A file to \\input. It is plain ASCII, and `meta` stands in its comments."""
    lines = [f"{FIRST_WORDS}array,longtable}}. Run LaTeX twice, for the columns to line up."]
    lines += [f"% {escape(key)}: {json.dumps(value)[:_LONGEST_COMMENT]}" for key, value in meta.items()]
    layouts = [in_parts(table.columns) for table in tables]
    if len(tables) == 1 and _is_short(layouts[0]):
        lines += _floating(tables[0], layouts[0])
    else:
        lines += [*_ONE_COLUMN, r"\begingroup", *_STYLE, r"\setlength{\LTcapwidth}{\textwidth}"]
        lines += [line for pair in zip(tables, layouts, strict=True) for line in _over_pages(*pair)]
        lines += [r"\endgroup", r"\backtocolumns"]
    with whole_file(path) as scratch:
        scratch.write_text("\n".join([*lines, ""]), encoding="ascii", newline="\n")


def _is_short(layout: Parts) -> bool:
    first, *others = layout.parts
    return not others and len(first[0].cells) <= _FLOAT_ROWS and not any(column.wraps for column in first)


def _floating(table: Printed, layout: Parts) -> Iterator[str]:
    (part,) = layout.parts
    yield from (r"\begin{table*}", *_STYLE, _caption(table, layout), r"\smallskip")
    yield rf"\hbox to\textwidth{{\hskip\LTleft\begin{{tabular}}{{{_alignment(part)}}}"
    yield from (*_head(part), *_rows(part, range(len(part[0].cells))), r"\hline")
    yield from (r"\end{tabular}\hskip\LTright}", r"\medskip", _notes(table, layout), r"\end{table*}")


def _over_pages(table: Printed, layout: Parts) -> Iterator[str]:
    first, *others = layout.parts
    yield from _long(first, range(len(first[0].cells)), _caption(table, layout), r"\caption[]{continued.}")
    for number, part in enumerate(others, 2):
        continued = rf"\caption[]{{continued, part {number} of {len(layout.parts)}.}}"
        yield r"\addtocounter{table}{-1}"
        yield from _long(part, filled_rows(part), continued, continued)
    yield _notes(table, layout)


def _caption(table: Printed, layout: Parts) -> str:
    label = re.sub(r"[^A-Za-z0-9]+", "-", table.label).strip("-") or "table"
    in_all = f" The columns are in {len(layout.parts)} parts." * (len(layout.parts) > 1)
    return rf"\caption{{{breakable(table.caption, _NOTE_WORD)}{in_all}}}\label{{tab:{label}}}"


def _notes(table: Printed, layout: Parts) -> str:
    notes = breakable(" ".join([*table.notes, *_layout_notes(layout)]), _NOTE_WORD)
    return rf"{{\noindent\raggedright\textbf{{Notes.}} {notes}\par}}" if notes else ""


def _long(part: list[Column], rows: Sequence[int], caption: str, continued: str) -> Iterator[str]:
    yield rf"\begin{{longtable}}{{{_alignment(part)}}}"
    yield from (rf"{caption}\\", *_head(part), r"\endfirsthead")
    yield from (rf"{continued}\\", *_head(part), r"\endhead", r"\hline", r"\endfoot")
    yield from (*_rows(part, rows), r"\end{longtable}")


def _alignment(part: list[Column]) -> str:
    kinds = (
        rf">{{\raggedright\arraybackslash}}p{{{column.width:.1f}pt}}"
        if column.wraps
        else "rl"[column.is_text]
        for column in part
    )
    return f"@{{}}{''.join(kinds)}@{{}}"


def _head(part: list[Column]) -> Iterator[str]:
    """Headings end on one line, and units start on the next."""
    above, below = max(1, *(len(c.heading_lines) for c in part)), max(len(c.unit_lines) for c in part)
    stacks = [([""] * above + c.heading_lines)[-above:] + (c.unit_lines + [""] * below)[:below] for c in part]
    yield r"\hline\hline"
    yield from (" & ".join(line) + r" \\" for line in zip(*stacks, strict=True))
    yield r"\hline"


def _rows(part: list[Column], rows: Sequence[int]) -> Iterator[str]:
    cells = [[breakable(cell, c.width) for cell in c.cells] if c.wraps else c.cells for c in part]
    return (" & ".join(column[row] for column in cells) + r" \\" for row in rows)


def _layout_notes(layout: Parts) -> Iterator[str]:
    """What the symbols mean, and whatever is not printed."""
    shown = [column for part in layout.parts for column in part]
    terms = {split_error(column.name)[1] for column in shown if r"\sigma" in column.heading}
    if any(column.follows for column in shown):
        yield rf"{sigma_tex('')} is the total error of the value to its left."
    if parts := [f"{sigma_tex(term)}, {cause}" for term, (_, cause) in ERROR_TERMS.items() if term in terms]:
        yield f"Errors by their cause: {'; '.join(parts)}."
    if alike := [f"{c.heading} is {c.cells[0]} {c.unit}".strip().rstrip(".") for c in layout.constant]:
        yield f"In every row: {'; '.join(alike)}."
    if empty := [column.heading for column in layout.empty if not column.follows]:
        yield f"Empty in every row, and left out: {', '.join(empty)}."
    if any(column.follows for column in layout.empty):
        yield "Errors that no row has are left out."
    if any(len(filled_rows(part)) < len(part[0].cells) for part in layout.parts[1:]):
        yield "A continued part lists only the rows that have an entry in it."
    if any(
        UNPRINTABLE in cell
        for column in shown + layout.constant
        if column.is_text
        for cell in column.distinct
    ):
        yield f"{{[}}{UNPRINTABLE}\\ldots] is the Unicode number of a character that LaTeX lacks."
