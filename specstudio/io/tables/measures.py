"""What the usual columns measure, and their values in our own units.

A value goes through three steps: codes for no value are blanked, the stated unit is converted or refused,
and what is then impossible is blanked too.
"""

import re
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text, is_text
from specstudio.io.quantities import (
    angle_in_degrees,
    convert,
    is_unit_of,
    logarithm_of,
    parse_unit,
    unit_in_words,
)
from specstudio.io.tables.names import IN_DOUBT, split_suffix


@dataclass(frozen=True)
class Measure:
    unit: str
    low: float
    high: float
    """Values beyond these are impossible for any star."""
    smallest_code: float
    """Rows of nines from this one up, of either sign, stand for no value."""
    is_logarithm: bool = False
    """Of a value in `unit`."""
    largest_logarithm: float = -np.inf
    """Beyond this, a unit such as "[K]" is no logarithm, as it is at CDS, but just a unit in brackets."""
    has_notes: bool = False
    """Whether brackets may name a source, as in "Teff (GES)". The limits would show up a wrong unit."""


TEFF = Measure("K", 100, 300_000, 999, largest_logarithm=6, has_notes=True)
LOGG = Measure("cm/s2", -2, 9.9, 9.99, is_logarithm=True, has_notes=True)
ABUNDANCE = Measure("", -8.9, 8.9, 9.99, is_logarithm=True, has_notes=True)
METALLICITY = Measure("", -8.9, 3, 9.99, is_logarithm=True, has_notes=True)
VELOCITY = Measure("km/s", -300_000, 300_000, 999)
TURBULENCE = Measure("km/s", 0, 200, 9.99)
ROTATION = Measure("km/s", 0, 2000, 999)
MAGNITUDE = Measure("mag", -30, 40, 99, has_notes=True)
REDDENING = Measure("mag", -1, 9.9, 9.99, has_notes=True)
DIAMETER = Measure("mas", 0, 1000, 99)
PERIOD = Measure("d", 1e-5, 1e6, 999, largest_logarithm=2.5)
LOG_PERIOD = Measure("d", -5, 6, 9.99, is_logarithm=True)
PERIOD_CHANGE = Measure("s/yr", -1e5, 1e5, 9999)
RA = Measure("deg", -180, 360, 999)
DEC = Measure("deg", -90, 90, 99)

FASTEST_STAR = 1000
"""km/s. Bare velocities that are mostly faster are more likely in m/s."""
_HOURS = 24
_FEWEST_FOR_SKY, _WIDEST_FIELD = 10, 48
"""So many stars, over so many degrees of declination, do not all lie within 24 degrees of RA."""
_LOG_KELVIN = (3.3, 4.8)
"""Temperatures from 2000 to 63,000 K, as logarithms."""
_NINES = np.array(
    [10.0**whole - 10.0**-decimals for whole in range(1, 8) for decimals in range(min(5, 8 - whole))]
    + [32_767, 65_535],
    "f4",
)
"""9, 9.9, ... 99, 99.9, ..., and the largest 16-bit integers. Files often store them in single precision."""
_NO_UNIT = re.compile(
    r"(?i)[-–—]*|dex|log(?:10)?|cgs|sun|solar|n?lte|j?2000(?:\.0)?|icrs|fk5|(?:helio|bary)(?:centric)?|hel"
    r"|spec(?:troscopic)?|phot(?:ometric)?|obs(?:erved)?|lit(?:erature)?|adopted|mean|fit(?:ted)?|final"
    r"|calibrated|corrected|pulsation|total|this (?:work|paper|study)|1 ?(?:σ|sigma)"
)
_FIELD = re.compile(r"(ra|de)c?_?([hdms])(?:rs?|ours|in|ec)?$")
"""RAh, RA_min or Dec_d, which stand for rah, ram and ded."""
_NOTE = re.compile(r"(?=.*[A-Z])[\w .&+-]{3,}")


class UnitInDoubt(InputError):
    """Bare values that could be in either of two units."""


def unit_in_description(text: str) -> str:
    """The unit that an explanation gives in brackets or after "in": not the years of "3 years of data"."""
    phrases = " ".join(re.findall(r"\(.*?\)|(?<=.)\[.*?\]|\bin (?:decimal |units of )?\S+(?: s\S*)?", text))
    found = (unit_in_words(f"in {phrases}", to) for to in ("km/s", "d", "deg", "K", "mag") if phrases)
    return next(filter(None, found), "")


def is_code(values: Floats, smallest: float) -> Bools:
    found = np.abs(values) >= np.float32(smallest) * (1 - 1e-6)
    with np.errstate(over="ignore"):
        found[found] = np.isin(np.abs(values[found]).astype("f4"), _NINES)
    return found


def unit_of_column(table: DataTable, name: str, measure: Measure) -> str:
    """The column's unit, or the one that ends its name, without the notes that often stand beside one."""
    stated = table.units.get(name, "").strip(" '")
    parts = [part.strip() for part in re.split("[,;]", stated) if not _NO_UNIT.fullmatch(part.strip())]
    if measure.is_logarithm:
        parts = [logarithm_of(part) or part for part in parts]
        parts = ["m/s2" if part == "SI" else part for part in parts if not _NO_UNIT.fullmatch(part)]
    if measure.has_notes:
        parts = [part for part in parts if not _NOTE.fullmatch(part) or _is_any_unit(part, measure)]
    suffix = split_suffix(name)[1]
    return ", ".join(parts) or (
        suffix if suffix and measure.unit and is_unit_of(suffix, measure.unit) else ""
    )


def _is_any_unit(text: str, measure: Measure) -> bool:
    return is_unit_of(text, measure.unit) or parse_unit(text) is not None


def measured(
    table: DataTable, name: str, measure: Measure, error: str | None = None, may_be_scaled: bool = False
) -> tuple[Floats, Floats]:
    """A column and its errors in the measure's unit, with NaN for codes and for impossible values.

    An error with no unit has that of its value. Raises `UnitInDoubt` where bare values do not show theirs.
    Bare values that `may_be_scaled`, as a model's labels often are, stay if none of them is possible.
    """
    heading = name.removesuffix(IN_DOUBT)
    what, unit = f"Column '{heading}'", unit_of_column(table, name, measure)
    if measure in (RA, DEC) and is_text(table[name]):
        given, unit = _angles(table, name, unit, measure is RA), "deg"
    else:
        given = _without_codes(table.numbers(name), measure)
    spread = _without_codes(table.numbers(error), measure) if error else np.full(len(table), np.nan)
    error_unit = unit_of_column(table, error, measure) if error else ""
    unit = _settled_unit(given[np.isfinite(given)], unit, error_unit, measure, heading)
    if measure.is_logarithm:
        if unit and not measure.unit:
            raise InputError(f"{what} is in '{unit}', which is not understood. It must be in dex.")
        values = given + np.log10(convert(1.0, unit, measure.unit, what))
    else:
        values = convert(given, unit, measure.unit, what)
        spread = _errors(spread, error_unit, unit, values, measure, f"Column '{error}'") if error else spread
    possible = (values >= measure.low) & (values <= measure.high)
    if may_be_scaled and not possible.any() and np.nan_to_num(given).any() and not unit:
        return values, spread
    return np.where(possible, values, np.nan), np.where(spread >= 0, spread, np.nan)


def _without_codes(values: Floats, measure: Measure) -> Floats:
    return np.where(is_code(values, measure.smallest_code) | np.isinf(values), np.nan, values)


def _settled_unit(known: Floats, unit: str, error_unit: str, measure: Measure, name: str) -> str:
    """The unit, where the values have a say in it."""
    if not len(known):
        return unit
    if (linear := logarithm_of(unit)) and np.median(known) > measure.largest_logarithm:
        return linear
    # A heading's square brackets are gone by now.
    if measure is TEFF and unit == "K" and _LOG_KELVIN[0] < known.min() and known.max() < _LOG_KELVIN[1]:
        return "[K]"
    if measure is VELOCITY and not unit and np.median(np.abs(known)) > FASTEST_STAR:
        if error_unit and convert(1000, error_unit, "km/s", "The error") == 1:
            return error_unit
        raise UnitInDoubt(
            f"Column '{name}' states no unit, and velocities such as {max(known, key=abs):.0f} are "
            f"too fast for km/s. If they are in m/s, say so in the heading: {name} (m/s)."
        )
    return unit


def _errors(spread: Floats, own: str, unit: str, values: Floats, measure: Measure, what: str) -> Floats:
    """sigma(x) = x ln(10) sigma(log x). A zero point, as of degrees Celsius, is no part of an error."""
    linear = logarithm_of(own or unit)
    # Errors of a logarithm are well under 1 dex.
    if linear and measure.largest_logarithm > 0 and not (spread >= 1).any():
        return values * np.log(10) * spread
    own = linear or own or unit
    return convert(spread, own, measure.unit, what) - convert(0.0, own, measure.unit, what)


def _angles(table: DataTable, name: str, unit: str, is_ra: bool) -> Floats:
    cells, what = table[name].tolist(), f"Column '{name}'"
    # One first field of 24 or more shows that they all count degrees.
    in_hours = is_ra and not any(re.match(r"(?:2[4-9]|[3-9]\d|[1-3]\d\d)[: ]", cell) for cell in cells)
    angles = [
        angle_in_degrees(cell, unit, what, in_hours) if re.search(r"\d", cell) else np.nan for cell in cells
    ]
    if None in angles:
        raise UnitInDoubt(
            f"{what} holds '{cells[angles.index(None)][:40]}'. It must hold degrees, or coordinates such as "
            "22:29:10.3."
        )
    return np.array(angles, float)


def unit_of_bare_ra(table: DataTable) -> str:
    """For a column `ra` of numbers that someone typed."""
    ra = _without_codes(table.numbers("ra"), RA)
    dec = _without_codes(table.numbers("dec"), DEC) if "dec" in table.numeric_names() else ra * 0
    known = np.isfinite(ra + dec)
    if not np.nan_to_num(ra).any() or np.nanmax(np.abs(ra)) >= _HOURS:
        return ""
    if len(np.unique(ra[known])) >= _FEWEST_FOR_SKY and np.ptp(dec[known]) > _WIDEST_FIELD:
        return "h"
    raise UnitInDoubt(
        f"Column 'ra' states no unit, and values under {_HOURS} may be hours or degrees. "
        "Say which in the heading: RA (h) or RA (deg)."
    )


def joined_position(table: DataTable) -> dict[str, Floats]:
    """`ra` and `dec` from a column for each field, as the journals' RAh to DEs, or from decimal hours."""
    numbers = {
        _FIELD.sub(r"\1\2", name): table.numbers(name) for name in table.numeric_names() if _FIELD.match(name)
    }
    if "ra" in table or "rah" not in numbers:
        return {}
    hours, degrees = (
        np.abs(numbers.get(whole, np.nan)) + numbers.get(minutes, 0) / 60 + numbers.get(seconds, 0) / 3600
        for whole, minutes, seconds in (("rah", "ram", "ras"), ("ded", "dem", "des"))
    )
    if "ded" not in numbers:
        return {"ra": hours * 360 / _HOURS} if "dec" in table else {}
    south = np.signbit(numbers["ded"]) | (as_text(table["de"]) == "-" if "de" in table else False)
    return {"ra": hours * 360 / _HOURS, "dec": np.where(south, -degrees, degrees)}
