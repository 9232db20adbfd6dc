"""A table's columns as LaTeX: headings, units and cells, each value with its error."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.label_tex import error_tex, label_tex, sigma_tex, split_error, split_qualifier
from specstudio.engine.label_text import KNOWN_PREFIX, usual_unit
from specstudio.engine.table import DataTable, is_text
from specstudio.engine.tex_text import tex_text
from specstudio.io.quantities import parse_unit
from specstudio.io.tables.latex import digits
from specstudio.io.tables.latex.widths import lines_of, width_of

_HEADING_WIDTH, _TEXT_WIDTH, _WIDEST_TEXT = 50.0, 110.0, 300.0
"""Points, beyond which a heading and a cell of text take several lines, and the most that the latter gets."""
_USUAL_LINES = 3
_OTHER_NAMES = {"distance": "distance_pc", "radius": "radius_rsun", "teff": "teff_mean"}
"""What e_X is the error of, in a table that has no X."""
_LONE_ERROR, _LONE_VALUES = "error", ("y", "value")
_DECIMALS = {"mjd": 5, "jd": 5, "hjd": 5, "bjd": 5, "epoch": 5, "period": 6, "ra": 6, "dec": 6}
"""To a second of time, and to milliarcseconds: these must be exact, whatever their spread."""


@dataclass(frozen=True, eq=False)
class Column:
    """All but `name` and `follows` is LaTeX."""

    name: str
    heading: str
    unit: str
    cells: list[str]
    is_text: bool = False
    follows: bool = False
    """Whether it is an error of what stands to its left, so that the two cannot be parted."""

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.cells)

    @property
    def is_empty(self) -> bool:
        return self.distinct <= {"", digits.MISSING}

    @cached_property
    def natural_width(self) -> float:
        """Of the widest cell. Numbers that differ only in their digits are equally wide."""
        zeros = str.maketrans("123456789", "0" * 9)
        return max(map(width_of, {cell.translate(zeros) for cell in self.distinct}), default=0.0)

    @property
    def wraps(self) -> bool:
        return self.is_text and self.natural_width > _TEXT_WIDTH

    @cached_property
    def _cell_width(self) -> float:
        wrapped = float(np.clip(self.natural_width / _USUAL_LINES, _TEXT_WIDTH, _WIDEST_TEXT))
        return wrapped if self.wraps else self.natural_width

    @cached_property
    def heading_lines(self) -> list[str]:
        return lines_of(self.heading, max(self._cell_width, _HEADING_WIDTH))

    @cached_property
    def unit_lines(self) -> list[str]:
        return lines_of(f"({self.unit})", max(self._cell_width, _HEADING_WIDTH)) if self.unit else []

    @cached_property
    def width(self) -> float:
        return max([self._cell_width, *map(width_of, self.heading_lines + self.unit_lines)])


def unit_tex(unit: str) -> str:
    parsed = parse_unit(unit) if unit else None
    # A plain word stays: astropy would take MJD for a multiple of some unit, and sets Å as mathematics.
    if parsed is None or (unit.isalpha() and not unit.startswith("sol")):
        return tex_text(unit.replace("Angstrom", "Å"))
    return str(parsed.to_string("latex_inline"))


def printed_columns(table: DataTable, decimals: Mapping[str, int] | None = None) -> list[Column]:
    """In the table's order, but that a total error moves beside its value. `decimals` overrule the usual.

    The terms of several values' errors go last, so that the first parts of a wide table hold the results.
    """
    errors = _errors(table)
    totals = {value: name for name, (value, term) in errors.items() if not term}
    by_errors = {
        value: places
        for value, name in totals.items()
        if (places := digits.decimals_by_errors(table.numbers(name))) is not None
    }
    order = [
        each
        for name in table.columns
        if name not in totals.values()
        for each in (name, totals.get(name))
        if each is not None
    ]
    terms = [name for name in order if name in errors and name not in totals.values()]
    if len({errors[name][0] for name in terms}) > 1:
        order = [name for name in order if name not in terms] + terms
    columns, last_value = [], None
    for name in order:
        value, term = errors.get(name, (name, ""))
        unit = table.units.get(name) or table.units.get(value) or usual_unit(value.removeprefix(KNOWN_PREFIX))
        cells = _cells(table, name, (decimals or {}).get(name), by_errors, errors)
        column = Column(name, label_tex(name), unit_tex(unit), cells, is_text(table[name]))
        if name in errors:
            follows = value == last_value
            column = replace(
                column, heading=sigma_tex(term) if follows else error_tex(value, term), follows=follows
            )
        if not column.follows:
            last_value = name
        columns.append(replace(column, unit="") if column.unit == column.heading else column)
    return columns


def _errors(table: DataTable) -> dict[str, tuple[str, str]]:
    """For each column of errors, the column of values, and which term it is. That of the total is ""."""
    numbers = table.numeric_names()
    values = [name for name in numbers if not split_error(name)[0] and name != _LONE_ERROR]
    errors: dict[str, tuple[str, str]] = {}
    for name in numbers:
        stem, term = split_error(name)
        whole = name.removeprefix("e_") if stem else ""
        wanted = [(whole, ""), (stem, term), (_OTHER_NAMES.get(stem, ""), term)]
        wanted += [(value, "") for value in _LONE_VALUES if name == _LONE_ERROR]
        if found := next(
            (pair for pair in wanted if pair[0] in values and pair not in errors.values()), None
        ):
            errors[name] = found
    return errors


def _cells(
    table: DataTable,
    name: str,
    asked: int | None,
    by_errors: dict[str, Ints],
    errors: dict[str, tuple[str, str]],
) -> list[str]:
    if is_text(table[name]):
        texts = {text: tex_text(text) for text in set(table[name].tolist())}
        return [texts[text] for text in table[name].tolist()]
    if table[name].dtype == bool:
        return ["yes" if value else "no" for value in table[name]]
    if table[name].dtype.kind in "iu":
        return [f"${value}$" for value in table[name].tolist()]
    values, (value, term) = table.numbers(name), errors.get(name, (name, ""))
    if asked is not None:
        return digits.number_cells(values, asked)
    if value in by_errors:
        places = by_errors[value]
        return digits.number_cells(values, digits.decimals_of_term(values, places) if term else places)
    return digits.number_cells(values, _decimals_without_error(table, name, by_errors))


def _decimals_without_error(table: DataTable, name: str, by_errors: dict[str, Ints]) -> int:
    """A number that was typed keeps its digits, and one such as known_teff takes those of teff."""
    values, quantity = table.numbers(name), split_qualifier(name)[1]
    if (typed := digits.typed_decimals(values)) is not None:
        return typed
    if quantity in by_errors:
        return int(np.median(by_errors[quantity]))
    return max(digits.plain_decimals(values), _DECIMALS.get(quantity, -np.iinfo(int).max))
