"""Row conditions such as "feh > -0.6 and star != 'l Car'". They are parsed, never evaluated as Python."""

import math
import operator
import re
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Column, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.star_names import spectrum_key, star_key
from specstudio.engine.stars import stated_names
from specstudio.engine.table import DataTable, is_missing, is_text
from specstudio.io.tables import find_column
from specstudio.project.quantities import terms, values

NO_FLAGS, FAILED = "ok", "failed"
"""In a result's `flags`, where an empty cell means that there is no result."""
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
    rf"""\s*(?P<column>[^<>=!]+?)\s*(?P<operator>{"|".join(_OPERATORS)}|(?<=\s)(?:has|lacks)(?=\s))\s*"""
    r"""(?:"(?P<double>(?:[^"]|"")*)"|'(?P<single>[^']*)'|(?P<bare>[^<>=!"']+?))\s*(?:$|\sand\s(?=\s*\S))""",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans({"−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "‘": "'", "’": "'", "‚": "'"})
_TYPOGRAPHY |= str.maketrans(dict.fromkeys("“”„«»", '"'))
_EQUALITIES = ("=", "==", "!=")
_WORD_SIGNS = ("has", "lacks")
_BARE = re.compile(r"[\w.+-]+")
_MOST_GUESSES = 2000
"""Rows among which a likely spelling is sought, so that it can be done while the user types."""
_SINGLE_FRACTIONS = 1e4
"""Beyond this, as for dates, single precision would take in other values that were really meant."""
_STAR_COLUMNS = ("star", "object")
_SIGN = re.compile(r"(?<=\d)\s*([-+])\s*(?=\d)")


class Comparison(NamedTuple):
    """A column or a difference, a sign from `signs_for`, and a value, all as text."""

    quantity: str
    sign: str
    value: str

    def __str__(self) -> str:
        is_bare = _BARE.fullmatch(self.value) and self.value.lower() != "and"
        quote = "" if is_bare else '"' if "'" in self.value else "'"
        # Text with both kinds of quotation mark has the one that encloses it doubled.
        value = self.value.replace(quote, 2 * quote) if quote else self.value
        return f"{self.quantity} {self.sign} {quote}{value}{quote}"


def condition_of(parts: Iterable[Comparison]) -> str:
    """The reverse of `comparisons`."""
    return " and ".join(map(str, parts))


def comparisons(condition: str) -> list[Comparison]:
    found = []
    rest = condition.translate(_TYPOGRAPHY).strip()
    while rest:
        match = _COMPARISON.match(rest)
        if match is None:
            raise InputError(
                f"Cannot read the condition '{rest}'. Write comparisons joined by 'and', "
                "as in: feh > -0.6 and logg < 3"
            )
        value = match["bare"] or (match["double"] or "").replace('""', '"') or match["single"] or ""
        found.append(Comparison(match["column"], match["operator"].lower(), value))
        rest = rest[match.end() :]
    return found


def signs_for(table: DataTable, quantity: str) -> tuple[str, ...]:
    """Those to offer, the likeliest first."""
    if not is_text(values(table, quantity)):
        return "<", ">", "<=", ">=", "==", "!="
    if quantity.endswith("flags"):
        return *_WORD_SIGNS, "=="
    return ("==", "!=", ">=", "<=") if quantity == "night" else ("==", "!=")


def choices_for(table: DataTable, quantity: str) -> list[str]:
    """The values to offer: a column's texts or, of flags, its words. None for numbers."""
    if not is_text(column := values(table, quantity)):
        return []
    cells = set(column.tolist()) - {""}
    return sorted({word for cell in cells for word in cell.split()} if quantity.endswith("flags") else cells)


def rows_where(table: DataTable, condition: str) -> Bools:
    """The rows that pass every comparison. A row whose value is missing passes none."""
    keep = np.ones(len(table), dtype=bool)
    for quantity, sign, text in comparisons(condition):
        name, column = _column(table, quantity)
        if sign in _WORD_SIGNS:
            if not is_text(column):
                raise InputError(f"Column '{name}' holds numbers, and '{sign}' is for words such as flags.")
            keep &= _has_word(column, text) if sign == "has" else ~_has_word(column, text, FAILED)
        elif not is_text(column):
            keep &= _compared(column, sign, _number(text, name))
        elif sign in _EQUALITIES:
            keep &= _says(table, name, column, text) != (sign == "!=")
        else:
            keep &= _OPERATORS[sign](column, text)
        keep &= ~is_missing(column)
    return keep


def unmatched_text(table: DataTable, condition: str) -> str:
    """A sentence on each text that the condition names and no row holds: most likely it is misspelt."""
    sentences = []
    for quantity, sign, text in comparisons(condition):
        name, column = _column(table, quantity)
        if not (text and is_text(column) and sign in (*_EQUALITIES, *_WORD_SIGNS)):
            continue
        if not (_has_word(column, text) if sign in _WORD_SIGNS else _says(table, name, column, text)).any():
            sample = DataTable({name: column[:: 1 + len(column) // _MOST_GUESSES]})
            guesses = get_close_matches(text, choices_for(sample, name), 1)
            sentences += [f"No row has {name} '{text}'.", *(f"Did you mean '{it}'?" for it in guesses)]
    return " ".join(sentences)


def _column(table: DataTable, quantity: str) -> tuple[str, Column]:
    if "object" in table and find_column(["star"], quantity):
        is_whole = "star" in table and is_text(table["star"]) and not is_missing(table["star"]).any()
        return "star", table["star"] if is_whole else stated_names(table)
    return " - ".join(terms(table, quantity)), values(table, quantity)


def _has_word(column: Column, *words: str) -> Bools:
    wanted = {word.lower() for word in words}
    return _each(column, lambda cell: not wanted.isdisjoint(re.split(r"[\s,;|]+", cell.lower())))


def _each(column: Column, test: Callable[[str], bool]) -> Bools:
    texts, which = _Cells.of(column).distinct
    return np.array(list(map(test, texts)), bool)[which]


def _says(table: DataTable, name: str, column: Column, text: str) -> Bools:
    """A star's name holds in any spelling, and other text in any letter case."""
    if name.lower() not in (*_STAR_COLUMNS, "name"):
        return _each(column, lambda cell: cell.lower() == text.lower())
    found = _spelt(column, text, spectrum_key if name.lower() == "name" else star_key)
    if name == "star" and not found.any():
        # A star goes by one of its names, and is found by any.
        for aliases in (table[it] for it in ("known_star", "object") if it in table and is_text(table[it])):
            found |= np.isin(column, column[_spelt(aliases, text, star_key)])
    return found


def _are_opposite(first: str, second: str) -> bool:
    """2M00005143+5615568 is not 2M00005143-5615568, though either may be written with an underscore."""
    signs = (_SIGN.findall(name.translate(_TYPOGRAPHY)) for name in (first, second))
    return any(one != other for one, other in zip(*signs, strict=False))


def _spelt(column: Column, text: str, key: Callable[[str], str]) -> Bools:
    """Keys are slow to make, so only those cells get one whose digits allow them to match."""
    wanted, digits = key(text), _Cells.of(column).digits
    found = (digits == _Cells(np.array([f"{wanted} "])).digits[0]) | (digits == -1) | (not wanted.isascii())
    texts, which = _Cells(column[found]).distinct
    found[found] = np.array([key(it) == wanted and not _are_opposite(it, text) for it in texts], bool)[which]
    return found


class _Cells:
    """What is slow to learn of a column of text. It is kept, since each key typed tests it again."""

    _recent: ClassVar[deque["_Cells"]] = deque(maxlen=4)

    def __init__(self, column: Column) -> None:
        self._column = column

    @classmethod
    def of(cls, column: Column) -> "_Cells":
        known = next((it for it in list(cls._recent) if it._column is column), None)
        if known is None:
            cls._recent.append(known := cls(column))
        return known

    @cached_property
    def distinct(self) -> tuple[list[str], Ints]:
        """Its texts, and each cell's place among them."""
        cells = self._column.tolist()
        places = {text: place for place, text in enumerate(set(cells))}
        return list(places), np.fromiter(map(places.__getitem__, cells), int, len(cells))

    @cached_property
    def digits(self) -> Ints:
        """A digest of each cell's digits from 1 to 9, which all spellings share. -1 if it is not ASCII."""
        column = np.ascontiguousarray(self._column)
        letters = column.view(np.uint32).reshape(len(column), column.itemsize // 4)
        digest = np.zeros(len(column), np.int64)
        for place in letters.astype(np.uint8).T:
            digest = np.where((place >= ord("1")) & (place <= ord("9")), digest * 11 + place, digest)
        return np.where(letters.max(axis=1, initial=0) > 127, -1, digest)


def _compared(column: Column, sign: str, number: float) -> Bools:
    """A FITS table's -0.6 is often a single-precision -0.60000002, which must pass as -0.6."""
    if column.dtype.kind == "f" and number % 1 and abs(number) < _SINGLE_FRACTIONS:
        column = np.where(column == float(np.float32(number)), number, column)
    return np.asarray(_OPERATORS[sign](column, number))


def _number(text: str, column: str) -> float:
    with suppress(ValueError):
        if not math.isnan(float(text)):
            return int(text) if text.lstrip("+-").isdecimal() else float(text)
    raise InputError(f"Column '{column}' holds numbers, and '{text}' is not one.")
