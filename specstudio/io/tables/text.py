"""Tables of separated or aligned text, as people and spreadsheets save them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.table import is_text
from specstudio.io.limits import MAX_COLUMNS, MAX_UNPACKED_BYTES, check_limit
from specstudio.io.tables.cells import IDENTIFIERS, decimal_marks, is_number, parse_with_limits, text_column
from specstudio.io.tables.layout import SPACES, WIDE_SPACES, Layout, content_lines, find_layout, split_rows
from specstudio.io.tables.names import canonical_name
from specstudio.io.tables.raw import NOTES_NAME, RawTable, parse_notes

_CHUNK_CELLS = 50_000
_LONG_TABLE = 300
_NO_BREAK_SPACE = "\u00a0"
"""It comes with names that are copied from a web page."""
_SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|mean|average):?", re.IGNORECASE)
_FLOAT = re.compile(r"[-+]?\d*\.\d*(?:[eE][-+]?\d+)?")


def text_lines(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).replace("\0", "")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")


def read_text(lines: list[str]) -> RawTable:
    """Columns without a heading get "" for one."""
    layout = find_layout(lines)
    check_limit(max(map(len, [layout.headings, *layout.sample])), MAX_COLUMNS, "columns")
    headings, columns = _regular(lines, layout) or _cells(lines, layout)
    names = [canonical_name(heading) for heading in headings]
    notes = parse_notes(_joined_notes(list(columns[names.index(NOTES_NAME)]))) if NOTES_NAME in names else {}
    text_names = set(map(canonical_name, notes.get("text", ())))
    marks = decimal_marks([cell for cells in layout.sample[:50] for cell in cells])
    table = RawTable([], [], [], notes, is_typed=True)
    for index, (heading, cells) in enumerate(zip(text_column(headings).tolist(), columns, strict=True)):
        if isinstance(cells, np.ndarray):
            values = cells
        elif names[index] == NOTES_NAME or not (heading or any(cells)):
            continue
        elif names[index] in text_names:
            values = text_column(cells)
        else:
            values, table.limits[heading] = parse_with_limits(heading, cells, marks)
            if is_text(values) and _NO_BREAK_SPACE in "".join(cells):
                values = np.strings.replace(values, _NO_BREAK_SPACE, " ")
        table.headings.append(heading)
        table.columns.append(values)
        table.units.append(layout.units[index] if index < len(layout.units) else "")
    return table


def _regular(lines: list[str], layout: Layout) -> tuple[list[str], list[Any]] | None:
    """The quick way for a long table with nothing odd in it: columns of floats, and cells for the rest."""
    sample = layout.sample
    if len(sample) < _LONG_TABLE or layout.separator == WIDE_SPACES or len(set(map(len, sample))) > 1:
        return None
    headings = list(layout.headings) or [""] * len(sample[0])
    if len(headings) != len(sample[0]) or "," in decimal_marks([cell for row in sample[:50] for cell in row]):
        return None
    is_float = [
        canonical_name(heading) not in IDENTIFIERS and all(map(_FLOAT.fullmatch, cells))
        for heading, cells in zip(headings, zip(*sample, strict=True), strict=True)
    ]
    body = lines[layout.first_line :]
    if not all(is_float):
        body = [line for _, line in content_lines(body)]
        [(_, last)] = split_rows([(0, body[-1])], layout.separator)
        if _is_footer(last, len(headings)) or any(
            ' "' in line or line.count('"') % 2 for line in body if '"' in line
        ):
            return None
    try:
        return headings, _split_columns(body, layout.separator, is_float)
    except ValueError:
        return None


def _split_columns(lines: list[str], separator: str, is_float: Sequence[bool]) -> list[Any]:
    """NumPy's parser, in chunks so that the window's thread gets its turns. ValueError if it cannot cope."""
    dtype = np.dtype([("", float if floats else object) for floats in is_float])
    options: dict[str, Any] = {"comments": "#"} if all(is_float) else {"comments": None, "quotechar": '"'}
    step = max(1, _CHUNK_CELLS // len(is_float))
    chunks = (lines[start : start + step] for start in range(0, len(lines), step))
    parts = [
        np.loadtxt(chunk, dtype, delimiter=separator.strip(" ") or None, ndmin=1, **options)
        for chunk in chunks
        if any(content_lines(chunk))
    ]
    return [
        np.concatenate([part[name] for part in parts])
        if floats
        else [cell.strip() for part in parts for cell in part[name].tolist()]
        for name, floats in zip(dtype.names or (), is_float, strict=True)
    ]


def _cells(lines: list[str], layout: Layout) -> tuple[list[str], list[Sequence[str]]]:
    rows = list(split_rows(content_lines(lines, layout.first_line), layout.separator))
    headings = list(layout.headings) or [""] * max(map(len, layout.sample[:20]))
    width = len(headings)
    check_limit(8 * width * len(rows), MAX_UNPACKED_BYTES, "bytes of cells")
    needed = max((index + 1 for index, heading in enumerate(headings) if heading), default=width)
    while len(rows) > 1 and _is_footer(rows[-1][1], width):
        rows.pop()
    for number, cells in rows:
        if len(cells) == width:
            continue
        # A wavelength with nothing after it is a row without flux.
        alone = len(cells) == 1 and is_number(cells[0])
        if not (alone or (len(cells) >= needed and not any(cells[width:]))):
            if layout.separator in (SPACES, WIDE_SPACES) and (aligned := _aligned(lines, layout)):
                return aligned
            hint = " Put quotes around cells with a comma in them." if layout.separator == "," else ""
            raise InputError(
                f"Line {number + 1} has {len(cells)} cells, but the table has {width} columns: "
                f"'{lines[number].strip()[:60]}'.{hint if len(cells) > width else ''}"
            )
        cells[:] = (cells + [""] * width)[:width]
    return headings, [[cells[column] for _, cells in rows] for column in range(width)]


def _is_footer(cells: list[str], width: int) -> bool:
    """A note under the table, or a spreadsheet's row of totals."""
    is_note = width > 2 and len(cells) == 1 and not is_number(cells[0])
    return is_note or bool(_SUMMARY.fullmatch(next(filter(None, cells), "")))


def _aligned(lines: list[str], layout: Layout) -> tuple[list[str], list[Sequence[str]]] | None:
    """Columns by their position, where cells are empty or hold spaces."""
    body = [line.expandtabs() for _, line in content_lines(lines, layout.first_line)]
    heading = lines[layout.heading_line].replace("#", " ").expandtabs() if layout.headings else ""
    length = max(map(len, [heading, *body]))
    if length > 4 * sum(map(len, body)) / len(body) + 200:
        return None
    used = np.zeros(length + 1, bool)
    for line in [heading, *body]:
        used[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), "<u4") != ord(" ")
    edges = np.flatnonzero(np.diff(used, prepend=False)).reshape(-1, 2).tolist()
    starts = [start for start, end in edges if not heading or heading[start:end].strip()]
    spans = list(zip([0, *starts[1:]], [*starts[1:], length], strict=True))
    columns: list[Sequence[str]] = [[line[start:end].strip() for line in body] for start, end in spans]
    merged = any(
        len(words := cell.split()) > 1 and sum(map(is_number, words)) > 1
        for cells in columns
        for cell in cells
    )
    return None if merged or len(spans) < 2 else ([heading[a:b].strip() for a, b in spans], columns)


def _joined_notes(cells: Sequence[str]) -> str:
    """Each piece is "number|text|", so that sorting the rows does no harm."""
    pieces = dict(cell.removesuffix("|").partition("|")[::2] for cell in cells if cell)
    if len(cells) and not pieces:
        raise InputError(f"The rows that held its {NOTES_NAME} were deleted. Export the table again.")
    return "".join(pieces.get(str(number + 1), "\0") for number in range(len(pieces))) or "{}"
