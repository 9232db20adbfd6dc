"""Finding the separator, the headings and the first row of data in a table of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from specstudio.engine.errors import InputError
from specstudio.io.tables.cells import is_limit, is_missing_cell, is_number
from specstudio.io.tables.names import is_usual_name

SPACES, WIDE_SPACES = " ", "  "

_SAMPLE_LINES = 400
_MAX_TITLE_ROWS = 30
_LIST_HEADINGS = ("name", "star", "object", "file", "id")
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|[%!] |//|```|\"?sep=.?[\",;\s]*$)")
_NOTHING = re.compile(r"[\s,;|\"]*|[\s|+:]*[-=]{3}[-=\s|+:]*")
_SPACED_CELL = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_UNIT_AFTER_NAME = re.compile(r"\([^()]*\)|\[(?!\w+/(?:H|Fe|M)\])[^\[\]]*\]", re.IGNORECASE)
_OFFSET = re.compile(r"[-−+] ?24\d{5}(?:\.[05])?")
"""Of a Julian date, in a row of units."""
_UNIT = re.compile(
    r"[(\[](?!\w+/(?:H|Fe|M)\]).*[)\]]|K|dex|cgs|mag|deg|d|days?|s|k?m ?/ ?s2?|km s\S*|cm\S*|mas|k?pc"
    r"|Å|AA?|[Aa]ngstroms?|nm|[uµ]m|microns?|ADU|counts|h|min|yr|mmag|arc(?:sec|min)|erg.*|%|[Uu]nits?"
    r"|k?m[ .]?s(?:ec)?\W*1\W?|k?m/sec|hours?|hr|degrees?|rad|kK|[Kk]elvin|\"?[hd]+:m+:s+\"?"
)


@dataclass(frozen=True)
class Layout:
    separator: str
    headings: list[str]
    """Empty if the table has none."""
    units: list[str]
    heading_line: int
    first_line: int
    """Of the data, counted from 0."""
    sample: list[list[str]]
    """The first rows of data."""


def content_lines(lines: list[str], start: int = 0) -> Iterator[tuple[int, str]]:
    """Numbered lines, without comments, rules and empty rows, unless they lie inside a quoted cell."""
    quoted = False
    for number, line in enumerate(islice(lines, start, None), start):
        if quoted or line[:1].isalnum() or not (_COMMENT.match(line) or _NOTHING.fullmatch(line)):
            yield number, line
            quoted ^= line.count('"') % 2 == 1 and (quoted or bool(re.search(r'(?:^|[,;\t|] *)"', line)))


def split_rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of the line on which it ends."""
    if separator == WIDE_SPACES:
        yield from ((number, re.split(r"\s{2,}|\t", line.strip())) for number, line in lines)
    elif separator == SPACES:
        for number, line in lines:
            yield number, [a or b for a, b in _SPACED_CELL.findall(line)] if '"' in line else line.split()
    else:
        numbered = list(lines)
        reader = csv.reader((f"{line}\n" for _, line in numbered), delimiter=separator, skipinitialspace=True)
        yield from ((numbered[reader.line_num - 1][0], [cell.strip() for cell in row]) for row in reader)


def find_layout(lines: list[str]) -> Layout:
    sample = list(islice(content_lines(lines), _SAMPLE_LINES))
    if not sample:
        raise InputError("It holds no table: every line is empty or a comment.")
    separator = _separator(sample[:_MAX_TITLE_ROWS] + sample[_MAX_TITLE_ROWS:][-50:])
    rows = list(split_rows(sample, separator))
    above, heading = _heading_row([cells for _, cells in rows])
    if heading is None:
        first_line = rows[above][0]
        data = [cells for _, cells in rows[above:]]
        heading_line, headings = _commented_headings(lines[:first_line], separator, _usual_width(data))
        return Layout(separator, headings, [], heading_line, first_line, data)
    heading_line, headings = rows[heading]
    below = rows[heading + 1 :]
    units = below[0][1] if below and _is_units(below[0][1]) else []
    data = [cells for _, cells in below[bool(units) :]]
    if data and len(headings) != _usual_width(data):
        headings = _headings_of_width(lines[heading_line], separator, _usual_width(data)) or headings
    units = [unit[1:-1] if unit.startswith(("(", "[")) else unit for unit in units]
    units = ["" if is_missing_cell(unit) else unit for unit in units] if len(units) == len(headings) else []
    last_line = below[0][0] if len(data) < len(below) else heading_line
    return Layout(separator, headings, units, heading_line, last_line + 1, data)


def _separator(sample: list[tuple[int, str]]) -> str:
    def regularity(separator: str) -> float:
        widths = [len(cells) for _, cells in split_rows(sample, separator)]
        split = [width for width in widths if width > 1]
        if not split or (widths[-1] == 1 and 2 * len(split) < len(widths)):
            return 0
        return Counter(split).most_common(1)[0][1] / len(widths)

    scores = {separator: regularity(separator) for separator in "\t;|,"}
    with_commas = [line for _, line in sample if "," in line]
    only_decimal = sum(not re.search(r"(?<!\d),|,(?!\d)|,\d+,", line) for line in with_commas)
    if only_decimal == len(with_commas) and regularity(SPACES):
        scores[","] = 0

    def digits_in_numbers(separator: str) -> int:
        cells = (cell for _, row in split_rows(sample, separator) for cell in row)
        return sum(sum(map(str.isdigit, cell)) for cell in cells if is_number(cell) and cell.count(",") < 2)

    # Notes may hold a semicolon in every row, and numbers a comma. The heading holds only the separator,
    # and without one the true separator is that which sets the numbers free.
    rivals = [mark for mark in scores if scores[mark] == max(scores.values())]
    best = max(rivals, key=digits_in_numbers) if rivals[1:] and scores[rivals[0]] else rivals[0]
    # Tabs that align columns come in varying numbers.
    if scores[best] and not (best == "\t" and scores[best] < 0.7 * regularity(SPACES)):
        return best
    if sample[0][1].strip().lower() in _LIST_HEADINGS:
        return "\t"
    if regularity(WIDE_SPACES) > regularity(SPACES) and not any(
        all(map(is_number, cell.split())) and " " in cell
        for _, cells in split_rows(sample, WIDE_SPACES)
        for cell in cells
    ):
        return WIDE_SPACES
    return SPACES if regularity(SPACES) else "\t"


def _heading_row(rows: list[list[str]]) -> tuple[int, int | None]:
    """The index of the first row that is plainly data, and of the row of headings above it, if any."""
    tail = rows[len(rows) // 2 :]
    width = _usual_width(tail)
    tail = [row for row in tail if len(row) == width][-20:]
    filled = min(sum(map(bool, row)) for row in tail)
    numeric = [
        column
        for column, cells in enumerate(zip(*tail, strict=True))
        if sum(map(is_number, cells)) >= max(1, sum(map(_is_word, cells)))
    ]
    certain = (
        index
        for index, row in enumerate(rows[:_MAX_TITLE_ROWS])
        if len(row) == width
        and all(_is_word(row[column]) for column in numeric)
        and any(map(is_usual_name, row))
    )
    candidates: list[int] = []
    start = next(certain, 0) if len(numeric) > 1 else 0
    for index, row in enumerate(rows[start:], start):
        if 2 * sum(map(bool, row)) <= filled:
            continue
        if not numeric:
            return index + 1, index
        cells = [row[column] for column in numeric if column < len(row)] if len(row) >= width else row
        numbers, words = sum(map(is_number, cells)), sum(map(_is_word, cells))
        is_count = len(row) < width and all(map(str.isdecimal, row))
        if numbers > words and not is_count and (len(row) >= width or candidates or not words):
            break
        if words > numbers:
            candidates.append(index)
    else:
        index = 0

    def likeness(candidate: int) -> tuple[bool, bool, int, int]:
        row = rows[candidate]
        usual = sum(map(is_usual_name, row))
        return not _is_units(row), len(row) == width or usual > 1, usual + len(set(row) - {""}), candidate

    heading = max(candidates, key=likeness, default=None)
    is_title = heading is not None and len(rows[heading]) != width and len(numeric) == width
    if is_title and heading is not None and not is_usual_name(rows[heading][0]):
        heading = None
    return index, heading


def _commented_headings(above: list[str], separator: str, width: int) -> tuple[int, list[str]]:
    found = []
    for number, line in list(enumerate(above))[-20:]:
        if comment := _COMMENT.match(line):
            cells = _headings_of_width(line[comment.end() :].lstrip("#"), separator, width)
            if cells and not _is_units(cells) and not any(map(is_number, cells)):
                found.append((sum(map(is_usual_name, cells)), number, cells))
    return max(found)[1:] if found else (-1, [])


def _headings_of_width(line: str, separator: str, width: int) -> list[str]:
    words: list[str] = []
    for word in line.split():
        if words and _UNIT_AFTER_NAME.fullmatch(word):
            words[-1] += f" {word}"
        else:
            words.append(word)
    splits = [cells for mark in (separator, WIDE_SPACES) for _, cells in split_rows([(0, line)], mark)]
    order = [words, *splits] if separator == SPACES else [*splits, words]
    return next((cells for cells in order if len(cells) == width), [])


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def _is_word(cell: str) -> bool:
    return not (is_missing_cell(cell) or is_number(cell) or is_limit(cell))


def _is_units(row: list[str]) -> bool:
    stated = [cell for cell in row if not (is_missing_cell(cell) or _OFFSET.fullmatch(cell))]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in stated)
    return not any(map(is_number, stated)) and (2 * units > len(stated) or not stated)
