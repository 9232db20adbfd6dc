"""Times in a table: Julian dates of any kind, or calendar dates with the time of day beside them."""

import re
from contextlib import suppress

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text, is_text
from specstudio.io.quantities import (
    clock_hours,
    convert,
    date_as_mjd,
    is_packed,
    julian_as_mjd,
    julian_label,
    unpacked,
    zone_hours,
)
from specstudio.io.tables.measures import is_code

_MODIFIED = re.compile(r"[hb]?mjd(?:_.*|\d+)?|.*_mjd|m[hb]jd(?:_.*)?|modified_julian.*")
_JULIAN = re.compile(
    r"(?:.*_)?(?:[rhb]|b[tk])?jd(?:_.*|\d+|(?:hel|utc|tdb|mid)(?:_24.*)?)?|t_24[45]\d{4}.*|.*julian.*"
)
_DATE = re.compile(r"(?:obs_?|utc?_?)?date.*|night|observation_date")
_CALENDAR = re.compile(r"(?:obs_?|ut_?)?(?:time|datetime|timestamp)(?:_?obs|_utc?|_24.*)?|epoch|utc?|t")
_EPOCH = re.compile(r"(?:epoch|t_?0|t_?max|obs)(?:_.*)?")
_TIME_OF_DAY = re.compile(
    r"(?!.*date|.*jd)(?:(?:.+_)?(?:u_?tc?|gmt)(?:_.+|time|mid.*|start|end|h|dec.*|1)?|(?:mid|start|end)(?:utc?)"
    r"|(?:(?:obs|mid|start|end|local)_?)?(?:time|hour)(?:_?(?:obs|mid.*|start|beg.*|end|stop|h|hms|local|of_day))*)"
)
_OTHER_SEXAGESIMAL = re.compile(
    r"(?:.*_)?(?:(?:ra|de|alpha|delta|ha|hour_angle|sid|t?exp|int|dur|lat|lon).*|l?[ma]?st(?:_.*)?)"
)
_MOMENT = re.compile(r"(?:obs_?|exp(?:osure)?_?)?(?:start|beg(?:in)?|mid(?:dle|_?exp\w*)?|end|stop)")
"""Times of day only if they are written as such, or their unit says UT."""
_FIELDS = {"m(?:in(?:ute)?s?)?": 60, "s(?:ec(?:ond)?s?)?": 3600}
"""Columns of their own that follow the hours, each with how many make one."""
_KINDS_OF_TIME = re.compile(
    r"(?i)[a-z]*jd(?:[-+]?\S*)|utc?|gmt|td?[bt]|tai|(?:helio|bary)\w*|mid\w*|start|end|obs|max|minus|mod"
    r"|[hms:.]{3,}|decimal|[-+−–]? ?\d[\d,.e:]*|[-+−–,_]"
)
"""What stands in the brackets of a time's heading, and is no unit."""
_DAY_OR_MONTH_FIRST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2\d{2,4}")
_PACKED_DATES = (1.5e7, 2.2e7)
"""As 20191023."""
_DATE_PARTS = ("year", "month", "day")
_SMALLEST_CODE = 99_999
_FEWEST_FOR_MINUTES = 12
"""So many decimal hours would all have fractions under .60 by a chance of 0.2%."""
_HOURS = 24


def may_be_time(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_MODIFIED, _JULIAN, _DATE, _CALENDAR, _EPOCH))


def time_column(table: DataTable) -> str | None:
    """The column that most likely holds the times: an MJD before a JD, and a JD before a date."""
    names = [name for name in table.columns if not name.startswith("e_") and not name.endswith("_err")]
    patterns = (re.compile("mjd"), _MODIFIED, _JULIAN)
    julian = [name for pattern in patterns for name in names if pattern.fullmatch(name)]
    found = julian + [name for name in names if julian_label(table.units.get(name, "")) and name != "t0"]
    found += [name for pattern in (_DATE, _CALENDAR) for name in names if pattern.fullmatch(name)]
    precise = [name for name in julian if _refines(table[name], table[julian[0]])]
    return next(iter(precise + found), None)


def _refines(times: Column, nights: Column) -> bool:
    """Whether they have the fractions that the others lack, and keep pace with them, as no epoch would."""
    if is_text(times) or is_text(nights) or _is_whole(times) or not _is_whole(nights):
        return False
    gaps = (times - nights)[np.isfinite(times + nights)]
    return bool(len(gaps) and np.ptp(gaps) < 2)


def _is_whole(values: Column) -> bool:
    return not np.nansum(values % 1)


def times_as_mjd(table: DataTable, column: str | None = None) -> Floats:
    """MJD for each row, NaN where it is missing. Heliocentric and barycentric dates stay what they are."""
    if column is None and all(name in table.numeric_names() for name in _DATE_PARTS) and "date" not in table:
        year, month, day = map(table.numbers, _DATE_PARTS)
        table = table.with_columns({"date": 1e4 * year + 100 * month + day})
    column = column or time_column(table)
    if column is None:
        raise InputError(
            f"No column is called mjd, jd, hjd or date. The columns are: {', '.join(table.columns)}."
        )
    if _is_calendar(table, column):
        return _from_calendar(table, column)
    values, unit = table.numbers(column), table.units.get(column, "")
    values = np.where(is_code(values, _SMALLEST_CODE) | np.isinf(values), np.nan, values)
    values = convert(values, _KINDS_OF_TIME.sub("", unit).strip(), "d", f"Column '{column}'")
    # The name has lost its punctuation, so an offset that the unit repeats is read there.
    label = unit if re.search(r"JD-", unit) else f"{column} {unit}"
    mjd = julian_as_mjd(values, label, f"Column '{column}'", _dates_beside(table, column))
    if _MODIFIED.fullmatch(column) and _is_whole(mjd):
        with suppress(InputError):  # A survey's whole MJD is an identifier, and must not refuse its table.
            return mjd + _time_of_day(table, column) / _HOURS
    return mjd


def _is_calendar(table: DataTable, column: str) -> bool:
    values = table[column]
    if is_text(values):
        return True
    known = values[np.isfinite(values)]
    return bool(len(known) and np.all((known > _PACKED_DATES[0]) & (known < _PACKED_DATES[1])))


def _dates_beside(table: DataTable, column: str) -> Floats | None:
    """The calendar dates that can settle what a short Julian date lacks."""
    name = next((name for name in table.columns if name != column and _DATE.fullmatch(name)), None)
    try:
        is_needed = name and not _MODIFIED.fullmatch(column) and _is_calendar(table, name)
        return _from_calendar(table, name) if name and is_needed else None
    except InputError:
        return None


def _from_calendar(table: DataTable, column: str) -> Floats:
    what, values = f"Column '{column}'", table[column]
    if zone := re.search(r"(?i)local|\b[A-Z]{2,3}[SDE]?T\b(?<!GMT)", table.units.get(column, "")):
        raise InputError(f"{what} is in '{zone[0]}'. Give the times in UT.")
    if not is_text(values):
        values = np.array(
            ["" if v != v else f"{v // 1e4:.0f}-{v // 100 % 100:.0f}-{v % 100:.8f}" for v in values]
        )
    cells = values.tolist()
    day_first = _day_comes_first(what, cells)
    dates = {cell: date_as_mjd(cell, day_first) if re.search(r"\d", cell) else np.nan for cell in set(cells)}
    if wrong := next((cell for cell in cells if dates[cell] is None), None):
        raise InputError(f"{what} holds '{wrong[:40]}', which is not a date such as 2019-10-23T19:52.")
    mjd = np.array([dates[cell] for cell in cells], float)
    if np.nansum(mjd % 1):
        return mjd - zone_hours(table.units.get(column, ""), cells) / _HOURS
    return mjd + _time_of_day(table, column) / _HOURS


def _day_comes_first(what: str, cells: list[str]) -> bool:
    dates = [match for match in map(_DAY_OR_MONTH_FIRST.match, cells) if match]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    month_first = any(int(date[3]) > 12 for date in dates)
    doubtful = next((date for date in dates if int(date[1]) != int(date[3])), None)
    if doubtful and day_first == month_first:
        raise InputError(
            f"{what} holds '{doubtful[0]}', which could have the day or the month first. "
            "Write the dates as year-month-day."
        )
    return day_first


def _time_of_day(table: DataTable, column: str) -> Floats:
    """Hours, from the column of the middle, or else from those of the start and the end. Zero if none."""
    names = [name for name in table.columns if name != column and _is_time_of_day(table, name)]
    names.sort(key=lambda name: ("local" in name, "mid" not in name, not re.search("ut|gmt", name)))
    end = next((name for name in names if re.search("end|stop", name)), None)
    name = next((name for name in names if name != end), end)
    if name is None:
        _refuse_unnamed_clock(table)
    if name is None or not np.isfinite(hours := _hours(table, name)).any():
        return np.zeros(len(table))
    if end and "mid" not in name:
        hours = hours + np.nan_to_num((_hours(table, end) - hours) % _HOURS) / 2
    return hours - (zone_hours(table.units.get(name, "")) or zone_hours(table.units.get(column, "")))


def _is_time_of_day(table: DataTable, name: str) -> bool:
    if _MOMENT.fullmatch(name):
        cells = table[name][:20].tolist() if is_text(table[name]) else []
        return any(map(clock_hours, cells)) or bool(re.match("(?i)ut|gmt", table.units.get(name, "")))
    return bool(_TIME_OF_DAY.fullmatch(name))


def _later_fields(table: DataTable, name: str) -> list[Floats]:
    """In hours: the minutes and seconds that follow `UT_h` or `Hour` in columns of their own."""
    names, stem = list(table.columns), re.sub(r"h(?:ours?|r)?$", "", name)
    return [
        table.numbers(other) / count
        for (field, count), other in zip(_FIELDS.items(), names[names.index(name) + 1 :], strict=False)
        if stem != name and re.fullmatch(re.escape(stem) + field, other)
    ]


def _refuse_unnamed_clock(table: DataTable) -> None:
    for name, values in table.columns.items():
        clocks = [cell for cell in values[:20].tolist() if cell] if is_text(values) else []
        is_clock = clocks and all(":" in cell and clock_hours(cell) is not None for cell in clocks)
        if is_clock and not _OTHER_SEXAGESIMAL.fullmatch(name):
            raise InputError(f"Column '{name}' may hold the time of day. If it does, in UT, head it UT.")


def _hours(table: DataTable, name: str) -> Floats:
    what, values, stated = f"Column '{name}'", table[name], table.units.get(name, "")
    unit = (
        "local time" if "local" in name and not zone_hours(stated) else _KINDS_OF_TIME.sub("", stated).strip()
    )
    if is_packed(stated):
        cells = as_text(values).tolist()
        values = np.array(
            [
                unpacked(float(cell), stated)[1:] if cell.replace(".", "", 1).isdecimal() else cell
                for cell in cells
            ]
        )
    factor = convert(1.0, unit, "h", what)
    if is_text(values):
        halves = (cells for cells in table.columns.values() if is_text(cells) and _are_halves(cells))
        values = np.strings.add(values, next(halves, ""))
        clocks = [clock_hours(cell) if re.search(r"\d", cell) else np.nan for cell in values.tolist()]
        if None in clocks:
            raise InputError(
                f"{what} holds '{values[clocks.index(None)][:40]}', which is no time such as 19:52."
            )
        hours = np.array(clocks, float)
    else:
        fields = _later_fields(table, name)
        hours = sum(fields, values * factor)
        known = hours[np.isfinite(hours)]
        is_hours = unit or fields or "decimal" in stated or name.endswith(("_h", "uth", "hours"))
        if len(known) and not is_hours and (doubt := _doubt_about_hours(known, f"{name} {stated.lower()}")):
            raise InputError(
                f"{what} states no unit, and may hold {doubt}. If it holds the UT in decimal hours, head it "
                "UT (h). Otherwise write the times as 19:52, or rename the column."
            )
    if (wrong := (hours < 0) | (hours > _HOURS)).any():
        raise InputError(f"{what} holds {values[wrong][0]}, which is no time of day. Write it as 19:52.")
    return hours


def _are_halves(cells: Column) -> bool:
    """Whether a column says AM or PM."""
    return bool(len(cells)) and all(re.fullmatch(r"(?i)[ap]\.?m\.?", cell) for cell in cells[:20].tolist())


def _doubt_about_hours(known: Floats, label: str) -> str:
    if not re.search("u_?t|gmt", label):
        return "exposure times"
    if 0 < known.max() < 1:
        return "fractions of a day"
    fractions = np.unique(np.round(known % 1, 6))
    if ":" in label or "hh" in label or (len(fractions) >= _FEWEST_FOR_MINUTES and fractions.max() < 0.6):
        return "hours and minutes"
    return ""
