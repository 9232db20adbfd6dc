"""From cells of text to a column of numbers, however the numbers are spelled."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.io.limits import MAX_UNPACKED_BYTES, check_limit
from specstudio.io.tables.names import NUMERIC_LABELS, canonical_name, is_usual_name
from specstudio.io.tables.raw import with_missing

_MISSING = re.compile(
    r"|[-–—.…?*]+|[-+]?nan|n/?a|n\.a\.|null|none|indef|masked|\\nodata|#(?:n/a|[a-z/0]+[!?])", re.IGNORECASE
)
_NUMBER = re.compile(r"[-+]?(?:(?:\d[\d.,]*|[.,]\d+)(?:[ed][-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_SPACED_THOUSANDS = re.compile(r"[-+]?\d{1,3}(?:[\u00a0\u202f\u2009']\d{3})+(?:[.,]\d*)?")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:\{other}\d*)?")
    for mark, other in (",.", ".,")
}
_FORMULA_GUARD = re.compile(r"'(?='*[=+\-@#\t\r])")
_LIMIT_SIGN = re.compile(r"[<>≤≥]=? *")
_DASHES = str.maketrans("−–", "--")
IDENTIFIERS = ("name", "star")


def is_missing_cell(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_respelled(cell)))


def guard_formula(text: str) -> str:
    """Keep text from being taken for a formula or a comment. `text_column` undoes it."""
    return f"'{text}" if _FORMULA_GUARD.match(f"'{text}") else text


def text_column(cells: Sequence[str]) -> Column:
    check_limit(4 * len(cells) * max(map(len, cells), default=0), MAX_UNPACKED_BYTES, "bytes in one column")
    return np.array(
        [cell[1:] if cell[:1] == "'" and _FORMULA_GUARD.match(cell) else cell for cell in cells], dtype=str
    )


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """The marks that are certainly decimal ones in these cells. "1,234" alone shows nothing."""
    marks = set()
    for cell in filter(_NUMBER.fullmatch, map(_respelled, cells)):
        last = max(",.", key=cell.rfind)
        if cell.count(last) == 1 and not _GROUPED[last].fullmatch(cell):
            marks.add(last)
    return marks


def is_limit(cell: str) -> bool:
    sign = _LIMIT_SIGN.match(cell)
    return sign is not None and is_number(cell[sign.end() :])


def parse_with_limits(heading: str, cells: Sequence[str], table_marks: set[str]) -> tuple[Column, Any]:
    """A column, and which of its cells are limits such as "<6.0". Among numbers those are missing."""
    if _LIMIT_SIGN.search("\n".join(cells)):
        limits = list(map(is_limit, cells))
        rest = ["" if limit else cell for cell, limit in zip(cells, limits, strict=True)]
        values = parse_column(heading, rest, table_marks)
        if values.dtype.kind == "f" and (any(rest) or is_usual_name(heading)):
            return values, np.array(limits)
    return parse_column(heading, cells, table_marks), False


def parse_column(heading: str, cells: Sequence[str], table_marks: set[str]) -> Column:
    """Integers, floats, booleans or text. `table_marks` are the decimal marks of the whole table."""
    name = canonical_name(heading)
    if name in IDENTIFIERS:
        return text_column(cells)
    if "," not in table_marks and "_" not in "".join(cells):
        with suppress(ValueError):
            return _numbers(cells, [cell or "nan" for cell in cells])
    if name not in NUMERIC_LABELS and any(map(_is_plainly_text, cells[:20])):
        return text_column(cells)
    present = [cell for cell in cells if not is_missing_cell(cell)]
    if present and {cell.lower() for cell in cells} <= {"true", "false"}:
        return np.array([cell.lower() == "true" for cell in cells])
    if name in NUMERIC_LABELS:
        _refuse_stray_words(heading, present)
    if not all(map(is_number, present)):
        return text_column(cells)
    spelled = ["nan" if is_missing_cell(cell) else _respelled(cell) for cell in cells]
    decimal = _decimal_mark(heading, spelled, table_marks)
    thousands = "," if decimal == "." else "."
    if any(thousands in cell and not _GROUPED[thousands].fullmatch(cell) for cell in spelled):
        decimal, thousands = ",", "\0"  # Both marks are decimal ones here, or the cells are no numbers.
    plain = [cell.replace(thousands, "").replace(decimal, ".").lower().replace("d", "e") for cell in spelled]
    try:
        return _numbers(cells, plain)
    except ValueError:
        return text_column(cells)


def _is_plainly_text(cell: str) -> bool:
    return not (is_number(cell) or is_missing_cell(cell) or cell.lower() in ("true", "false"))


def _numbers(cells: Sequence[str], plain: list[str]) -> Column:
    floats = np.array(plain, dtype=float)
    missing = np.isnan(floats)
    if missing.all() or not all(cell.lstrip("+-").isdigit() or cell == "nan" for cell in plain):
        return floats
    if np.signbit(floats[floats == 0]).any():
        return floats  # An integer would lose the sign of a declination of -00 degrees.
    padded = any(len(cell) > 2 and cell[0] == "0" for cell in plain)
    if padded or np.nanmax(np.abs(floats)) >= 2**63:
        return with_missing(text_column(cells), missing)
    return with_missing(np.array([0 if cell == "nan" else int(cell) for cell in plain]), missing)


def _respelled(cell: str) -> str:
    if cell.isascii() and "'" not in cell:
        return cell
    cell = cell.translate(_DASHES)
    if _SPACED_THOUSANDS.fullmatch(cell):
        cell = re.sub(r"[\s']", "", cell)
    return unicodedata.normalize("NFKC", cell)


def _decimal_mark(heading: str, cells: list[str], table_marks: set[str]) -> str:
    own = decimal_marks(cells)
    if own:
        return max(own)
    doubtful = next((cell for cell in cells if cell.count(",") + cell.count(".") == 1), None)
    if doubtful is None:
        return "," if any(cell.count(".") > 1 for cell in cells) else "."
    if table_marks == {"."} or (table_marks == {","} and "," in doubtful):
        return min(table_marks)
    if "." in doubtful and "," not in table_marks:
        return "."
    raise InputError(
        f"In column '{heading}', '{doubtful}' could have a decimal mark or a thousands separator. "
        "Save the numbers with a decimal point and no thousands separator."
    )


def _refuse_stray_words(heading: str, cells: list[str]) -> None:
    words = [cell for cell in cells if not is_number(cell)]
    if words and any(character.isdigit() for cell in cells for character in cell):
        raise InputError(
            f"Column '{heading}' holds '{words[0][:40]}', which is not a number. Correct or empty that cell."
        )
