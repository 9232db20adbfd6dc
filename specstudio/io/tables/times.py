"""Times in a table, as Julian dates of any kind or as calendar dates."""

import re

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, is_text
from specstudio.io.quantities import date_as_mjd, julian_as_mjd
from specstudio.io.tables.cells import is_missing_cell

_MODIFIED = re.compile(r"[hb]?mjd(?:_.*)?|.*_mjd|m[hb]jd|modified_julian.*")
_JULIAN = re.compile(r"(?:.*_)?[rhb]?jd(?:_.*|\d+|hel)?|.*julian.*")
_CALENDAR = re.compile(r"(?:obs_?|ut_?)?(?:date|time|datetime|timestamp)(?:_?obs|_utc?)?|epoch|utc?|t")
_CLOCK = re.compile(r"\d{1,2}:\d\d(?::[\d.]+)?")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2\d{2,4}")


def time_column(table: DataTable) -> str | None:
    """The column that most likely holds the times: an MJD before a JD, and a JD before a date."""
    patterns = (re.compile("mjd"), _MODIFIED, _JULIAN, re.compile(r"(?:obs_?|ut_?)?date.*"), _CALENDAR)
    names = [name for name in table.columns if not name.startswith("e_") and not name.endswith("_err")]
    return next((name for pattern in patterns for name in names if pattern.fullmatch(name)), None)


def times_as_mjd(table: DataTable, column: str | None = None) -> Floats:
    """MJD for each row, NaN where it is missing. Heliocentric and barycentric dates stay what they are."""
    column = column or time_column(table)
    if column is None:
        raise InputError(
            f"No column is called mjd, jd, hjd or date. The columns are: {', '.join(table.columns)}."
        )
    if is_text(table[column]):
        return _from_dates(column, _with_clock(table, column))
    values = table.numbers(column)
    known = values[np.isfinite(values)]
    if len(known) and np.all((known > 1.5e7) & (known < 2.2e7)):
        days = [f"{value:.0f}" if value == value else "" for value in np.floor(values)]
        return _from_dates(column, days) + values % 1
    return julian_as_mjd(values, f"{column} {table.units.get(column, '')}", f"Column '{column}'")


def _with_clock(table: DataTable, column: str) -> list[str]:
    """The dates, joined with the time of day where another column holds it."""
    dates = table[column].tolist()
    for name, values in table.columns.items():
        if name != column and _CALENDAR.fullmatch(name) and is_text(values):
            clocks = values.tolist()
            if all(_CLOCK.fullmatch(clock) for clock in clocks if clock) and not any(":" in d for d in dates):
                return [date and f"{date} {clock}".strip() for date, clock in zip(dates, clocks, strict=True)]
    return dates


def _from_dates(column: str, cells: list[str]) -> Floats:
    day_first = _day_comes_first(column, cells)
    return np.array([np.nan if is_missing_cell(cell) else _date(column, cell, day_first) for cell in cells])


def _day_comes_first(column: str, cells: list[str]) -> bool:
    dates = [match for match in map(_DAY_OR_MONTH_FIRST.match, cells) if match]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    month_first = any(int(date[3]) > 12 for date in dates)
    doubtful = next((date for date in dates if int(date[1]) != int(date[3])), None)
    if doubtful and day_first == month_first:
        raise InputError(
            f"In column '{column}', '{doubtful[0]}' could have the day or the month first. "
            "Write the dates as year-month-day."
        )
    return day_first


def _date(column: str, cell: str, day_first: bool) -> float:
    if (mjd := date_as_mjd(cell, day_first)) is None:
        raise InputError(
            f"Column '{column}' holds '{cell[:40]}', which is not a date such as 2019-10-23T19:52."
        )
    return mjd
