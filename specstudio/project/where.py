"""Row conditions such as "feh > -0.6 and star != 'l Car'". They are parsed, never evaluated as Python."""

import math
import operator
import re
from contextlib import suppress
from difflib import get_close_matches

import numpy as np

from specstudio.engine.arrays import Bools, Column
from specstudio.engine.errors import InputError
from specstudio.engine.star_names import spectrum_key, star_key
from specstudio.engine.stars import star_keys, stated_names
from specstudio.engine.table import DataTable, is_missing, is_text
from specstudio.io.tables import find_column

_OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_COMPARISON = re.compile(
    rf"""\s*(?P<column>[^<>=!]+?)\s*(?P<operator>{"|".join(_OPERATORS)})\s*"""
    r"""(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[^<>=!"']+?))\s*(?:$|\sand\s(?=\s*\S))""",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans({"−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "‘": "'", "’": "'", "‚": "'"})
_TYPOGRAPHY |= str.maketrans(dict.fromkeys("“”„«»", '"'))
_EQUALITIES = ("=", "==", "!=")
_MOST_GUESSES = 2000
"""Texts among which a likely spelling is sought, so that it can be done while the user types."""
_STAR_COLUMNS = ("star", "object")


def comparisons(condition: str) -> list[tuple[str, str, str]]:
    """The column, operator and value of each, as text."""
    found = []
    rest = condition.translate(_TYPOGRAPHY).strip()
    while rest:
        match = _COMPARISON.match(rest)
        if match is None:
            raise InputError(
                f"Cannot read the condition '{rest}'. Write comparisons joined by 'and', "
                "as in: feh > -0.6 and logg < 3"
            )
        found.append(
            (match["column"], match["operator"], match["bare"] or match["double"] or match["single"] or "")
        )
        rest = rest[match.end() :]
    return found


def rows_where(table: DataTable, condition: str) -> Bools:
    """The rows that pass every comparison. A row whose value is missing passes none."""
    keep = np.ones(len(table), dtype=bool)
    for typed, sign, text in comparisons(condition):
        name, column = _column(table, typed)
        if not is_text(column):
            keep &= _OPERATORS[sign](column, _number(text, name))
        elif sign in _EQUALITIES:
            keep &= _says(name, column, text) != (sign == "!=")
        else:
            keep &= _OPERATORS[sign](column, text)
        keep &= ~is_missing(column)
    return keep


def unmatched_text(table: DataTable, condition: str) -> str:
    """A sentence on each text that the condition names and no row holds: most likely it is misspelt."""
    sentences = []
    for typed, sign, text in comparisons(condition):
        name, column = _column(table, typed)
        if text and is_text(column) and sign in _EQUALITIES and not _says(name, column, text).any():
            guesses = get_close_matches(text, np.unique(column)[:_MOST_GUESSES].tolist(), 1)
            sentences += [f"No row has {name} '{text}'.", *(f"Did you mean '{it}'?" for it in guesses)]
    return " ".join(sentences)


def _column(table: DataTable, typed: str) -> tuple[str, Column]:
    name = find_column(table.columns, typed) or typed
    is_star = name.lower() == "star" and "object" in table
    return name, stated_names(table) if is_star else table[name]


def _says(name: str, column: Column, text: str) -> Bools:
    """A star's name holds in any spelling, and other text in any letter case."""
    if name.lower() in _STAR_COLUMNS:
        return star_keys(column) == star_key(text)
    if name.lower() == "name":
        return np.array([spectrum_key(cell) for cell in column.tolist()], dtype=str) == spectrum_key(text)
    return np.strings.lower(column) == text.lower()


def _number(text: str, column: str) -> float:
    with suppress(ValueError):
        if not math.isnan(float(text)):
            return int(text) if text.isdecimal() else float(text)
    raise InputError(f"Column '{column}' holds numbers, and '{text}' is not one.")
