"""A quantity is a column or the difference of two, written as "fit_teff - teff"."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.labels import numbers_or_nan
from specstudio.engine.table import DataTable, is_text
from specstudio.io.tables import find_column
from specstudio.project.column_names import BOOKKEEPING, column_title, column_unit, label_of, result_kind

_QUOTED = re.compile(r'"([^"]+)" *- *"([^"]+)"')
_MOST_LISTED = 24
_TURNS = {"phase": 1.0, "ra": 360.0}
_DECIMALS = {"K": ".1f", "dex": ".3f", "km/s": ".3f"}


class UnknownColumn(InputError):
    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


def terms(table: DataTable, quantity: str) -> tuple[str, ...]:
    """The one column, or the two, in the table's spelling.

    A column's own name comes first, so B-V is the colour wherever there is one, and "b" - "v" the difference.
    """
    if quoted := _QUOTED.fullmatch(quantity):
        ways = [quoted.groups()]
    else:
        cuts = [place for place, letter in enumerate(quantity) if letter == "-"]
        ways = [(quantity,), *((quantity[:cut].strip(), quantity[cut + 1 :].strip()) for cut in cuts)]
    for way in ways:
        if len(found := tuple(filter(None, (find_column(table.columns, it) for it in way)))) == len(way):
            return found
    parts = [part.strip(' "') for part in quantity.split(" - " if " - " in quantity else "-")]
    lacking = [part for part in parts if find_column(table.columns, part) is None]
    # A name with a hyphen that has no known part is a column that is missing, and no difference.
    is_name = not lacking or (len(lacking) == len(parts) and "_" not in quantity and " " not in quantity)
    raise _unknown(table, quantity if is_name else lacking[0])


def _unknown(table: DataTable, name: str) -> UnknownColumn:
    names = list(table.without(*BOOKKEEPING).columns)
    if len(names) <= _MOST_LISTED:
        hint = f" The columns are: {', '.join(names)}."
    else:
        likely = get_close_matches(name.lower(), names, 3, 0.5)
        hint = f" The nearest are: {', '.join(likely)}." if likely else ""
    return UnknownColumn(f"There is no column '{name}'.{hint}", name.lower())


def difference(table: DataTable, first: str, second: str) -> str:
    """The quantity that `terms` takes apart into just these two."""
    plain = f"{first} - {second}"
    return plain if terms(table, plain) == (first, second) else f'"{first}" - "{second}"'


def values(table: DataTable, quantity: str) -> Column:
    """A single column keeps its type, be that text or whole numbers."""
    first, *second = terms(table, quantity)
    if not second:
        return table[first]
    units = [column_unit(table, name) for name in (first, *second)]
    # Readers bring the usual labels to one unit, however a table spells it: dex, or log(cm/s2).
    if all(units) and units[0] != units[1] and label_of(first) != label_of(second[0]):
        raise InputError(
            f"{second[0]} is in {units[1]} and {first} in {units[0]}, so they have no difference."
        )
    plain = table.numbers(first) - table.numbers(second[0])
    turn = full_turn(table, first)
    return wrapped(plain, turn) if turn and turn == full_turn(table, second[0]) else plain


def full_turn(table: DataTable, name: str) -> float:
    """After how much a phase or a right ascension starts again. 0 for any other, such as a phase in days."""
    turn = _TURNS.get(label_of(name), 0.0)
    if not turn or name not in table or is_text(table[name]):
        return 0.0
    return 0.0 if np.any((table[name] < 0) | (table[name] > turn)) else turn


def wrapped(differences: Floats, turn: float) -> Floats:
    """The short way round."""
    return differences - turn * np.round(differences / turn)


def quoted_error(table: DataTable, name: str, part: str = "") -> Floats:
    """A column's `e_` or, say, its `e_..._sys`. NaN where it has none, or one that is negative."""
    error = numbers_or_nan(table, f"e_{name}{part}")
    return np.where(error >= 0, error, np.nan)


def errors(table: DataTable, quantity: str) -> Floats:
    """One sigma. Those of a difference add in quadrature, as if independent.

    Where only one is known it stands alone, and is then a lower limit. NaN where none is known.
    """
    parts = np.array([quoted_error(table, name) for name in terms(table, quantity)])
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.sqrt(np.nansum(parts**2, axis=0)))


def error_remark(table: DataTable, quantity: str) -> str:
    """What the errors of a difference hold, for a caption."""
    names = terms(table, quantity)
    known = [name for name in names if np.isfinite(quoted_error(table, name)).any()]
    if len(names) == 1 or not known:
        return ""
    if len(known) == 1:
        return f"The errors are those of {column_title(table, known[0])} alone."
    return "The errors of both are added in quadrature, where both are known."


def says_yes(table: DataTable, names: Iterable[str]) -> Bools:
    """Where any of these columns does, such as `fit_flagged`."""
    answers = [table[name] == "yes" for name in names if name in table and is_text(table[name])]
    return np.any([np.zeros(len(table), bool), *answers], axis=0)


def result_formats(table: DataTable, quantities: Iterable[str]) -> dict[str, str]:
    """Results and differences come with all their digits, and labels with those that their table had."""
    units = {it: quantity_unit(table, it) for it in quantities if result_kind(it) or it not in table}
    return {name: _DECIMALS[unit] for name, unit in units.items() if unit in _DECIMALS}


def quantity_title(table: DataTable, quantity: str) -> str:
    return " − ".join(column_title(table, name) for name in terms(table, quantity))


def quantity_unit(table: DataTable, quantity: str) -> str:
    return next(filter(None, (column_unit(table, name) for name in terms(table, quantity))), "")
