"""The usual labels of a table in our own units, without what cannot be a label, and a word on each change."""

import re
from collections.abc import Mapping

import numpy as np

from specstudio.engine.arrays import Bools, Column
from specstudio.engine.label_text import label_title
from specstudio.engine.table import DataTable, as_text, is_missing, is_text
from specstudio.io.tables import measures
from specstudio.io.tables.measures import Measure, UnitInDoubt, is_code, measured, unit_of_column
from specstudio.io.tables.names import IN_DOUBT, canonical_name, error_column
from specstudio.io.tables.times import times_as_mjd

_MEASURES = {
    "teff": measures.TEFF,
    "logg": measures.LOGG,
    "feh": measures.METALLICITY,
    "vturb": measures.TURBULENCE,
    "vmacro": measures.TURBULENCE,
    "vsini": measures.ROTATION,
    "rv": measures.VELOCITY,
    "period": measures.PERIOD,
    "logp": measures.LOG_PERIOD,
    "ra": measures.RA,
    "dec": measures.DEC,
}
_POSITION = (measures.RA, measures.DEC)
_ABUNDANCE = re.compile(r"(?!(?:ra|p|t|ut|rv|de)_[hm])(?:[a-z]{1,2}_(?:h|fe)|alpha_(?:h|fe|m))")
_NAMES = ("name", "star", "object", "id", "file")
_MOST_STARS, _MOST_COLUMNS = 8, 5
"""Named in the remarks."""
_SMALLEST_CODE, _OUTLYING = 99, 10
"""In a column that we do not know, a row of nines is a code if it is ten times any other value."""


def checked_labels(table: DataTable, is_typed: bool = False, gaps: Mapping[str, Bools] = {}) -> DataTable:
    """Teff in K, velocities in km/s, periods in days, positions in degrees and `mjd` as an MJD.

    Codes for no value and impossible values become missing, and the remarks name their stars. A unit that
    is not understood is refused. `is_typed` says that the table is plain text, in which a bare RA may be in
    hours. `gaps` are the cells that the reader has blanked already, for the remarks.
    """
    checked = DataTable(table.columns | measures.joined_position(table), dict(table.units))
    remarks, blanked = list(table.remarks), {}
    for name, given in list(checked.columns.items()):
        if measure := _measure_of(name, given):
            try:
                remarks += _convert(checked, name, measure, is_typed)
                blanked[name] = is_missing(checked[name]) & ~is_missing(given) | gaps.get(name, False)
            except UnitInDoubt as doubt:
                checked = checked.renamed({name: name + IN_DOUBT})
                remarks.append(f"{doubt} Until then it is called {name}{IN_DOUBT}, and is not used.")
        elif given.dtype.kind == "f" and (codes := _outlying_codes(checked[name])).any():
            checked.columns[name], blanked[name] = np.where(codes, np.nan, checked[name]), codes
    if "mjd" in checked.numeric_names():
        _replace(checked, "mjd", times_as_mjd(checked, "mjd"), "d")
    return DataTable(checked.columns, checked.units, (*remarks, *_on_blanked(table, blanked)))


def _measure_of(name: str, values: Column) -> Measure | None:
    measure = _MEASURES.get(canonical_name(name))
    if values.dtype.kind in "if":
        return measure or (measures.ABUNDANCE if _ABUNDANCE.fullmatch(name) else None)
    return measure if is_text(values) and measure in _POSITION else None


def _convert(table: DataTable, name: str, measure: Measure, is_typed: bool) -> list[str]:
    """One label and its error, in place. It returns any remarks."""
    remarks, unit = [], unit_of_column(table, name, measure)
    is_bare_ra = name == "ra" and is_typed and not unit and not is_text(table[name])
    if is_bare_ra and (unit := measures.unit_of_bare_ra(table)):
        table.units[name] = unit
        remarks.append("RA is taken as hours: its values are under 24, and span the sky.")
    error = error_column(table, name, alone=False) if measure not in _POSITION else None
    error = error if error and not is_text(table[error]) else None
    values, errors = measured(table, name, measure, error, may_be_scaled=measure not in _POSITION)
    own_unit = "dex" if measure.is_logarithm else measure.unit
    if error:
        _replace(table, error, errors, own_unit)
    if _replace(table, name, values, own_unit) and not error and (bare := error_column(table, name, True)):
        table.units.setdefault(bare, unit)  # If it is this column's error, it is still in the old unit.
    if np.any((values < measure.low) | (values > measure.high)):
        remarks.append(f"No value of {label_title(name)} is possible for a star. They are used as they are.")
    return remarks


def _replace(table: DataTable, name: str, values: Column, unit: str) -> bool:
    """In place, and only if anything changed, so that integers stay so. Whether the unit did."""
    given = table[name]
    is_converted = is_text(given) or bool(np.any(np.isfinite(values) & (values != given)))
    if is_converted or np.any(np.isnan(values) & ~np.isnan(given)):
        table.columns[name] = values
    if is_converted:
        table.units[name] = unit
    return is_converted


def _outlying_codes(values: Column) -> Bools:
    codes = is_code(values, _SMALLEST_CODE)
    if not codes.any():
        return codes
    others = np.abs(values[~codes & np.isfinite(values)])
    return codes & (np.abs(values) > _OUTLYING * (others.max() if others.any() else np.inf))


def _on_blanked(table: DataTable, blanked: Mapping[str, Bools]) -> list[str]:
    names = [name for name, rows in blanked.items() if rows.any()]
    remarks = [
        f"{label_title(name)} is a code for no value, or impossible, and counts as missing for "
        f"{named_rows(table, blanked[name])}."
        for name in names[:_MOST_COLUMNS]
    ]
    others = ", ".join(map(label_title, names[_MOST_COLUMNS:]))
    return [*remarks, f"So do some values of {others}."] if others else remarks


def named_rows(table: DataTable, rows: Bools) -> str:
    """ "HD 1, HD 22 and 5 more", by the column that names the stars, or else by number."""
    numbers = np.flatnonzero(rows)
    key = next((name for name in _NAMES if name in table), None)
    if key is None and is_text(first := next(iter(table.columns.values()))):
        table, key = DataTable({"name": first}), "name"
    shown = numbers[:_MOST_STARS]
    names = as_text(table[key][shown]).tolist() if key else [""] * len(shown)
    listed = ", ".join(name[:40] or f"row {number + 1}" for name, number in zip(names, shown, strict=True))
    return listed + (f" and {len(numbers) - len(shown):,} more" if len(numbers) > len(shown) else "")
