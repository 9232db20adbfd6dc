"""The one parser of units, angles and times, for header cards and for the columns of tables.

What is stated and not understood is refused by name. Units are astropy's, once people's spellings are put
into its own. It is imported only where something has to be converted, and each spelling is parsed once.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from specstudio.engine.angles import sexagesimal_degrees
from specstudio.engine.errors import InputError

JD_OF_MJD_ZERO = 2_400_000.5

_WORDS = {
    "Angstrom": "a aa å ang angstrom angstroms angstroem ångström ångstrom ångströms",
    "nm": "nm nanometer nanometers nanometre nanometres",
    "um": "um μm micron microns micrometer micrometers micrometre micrometres",
    "cm": "cm",
    "m": "m meter meters metre metres",
    "km": "km kilometer kilometers kilometre kilometres",
    "ms": "ms msec millisecond milliseconds",
    "s": "s sec secs second seconds",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
    "d": "d day days",
    "yr": "yr yrs year years",
    "deg": "deg degs degree degrees °",
    "rad": "rad radian radians",
    "arcsec": "arcsec arcsecs arcsecond arcseconds",
    "mas": "mas milliarcsec milliarcsecond milliarcseconds",
    "mag": "mag mags magnitude magnitudes",
    "mmag": "mmag millimag millimags millimagnitude millimagnitudes",
    "K": "k °k degk kelvin kelvins",
    "deg_C": "°c celsius",
    "km/s": "kms kmps kps",
    "m/s": "mps",
    "/": "per",
}
_SYMBOLS = {word: symbol for symbol, words in _WORDS.items() for word in words.split()}
_IN_CONTEXT = {
    "deg": {"h": "hourangle", "d": "deg"},
    "km/s": {"ms": "m/s"},
    "K": {"degK": "K", "deg": "K"},
}
"""By the unit that is wanted: the hours of an angle are no time, and the "ms" of a velocity is m/s."""
_LOGARITHM = re.compile(r"\[(.+)\]|(?:dex|log|log10) ?\((.+)\)|log (.+)")
_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(°|[a-z]*)")

_MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
_CREDIBLE_MJD = (-60_000, 90_000)
"""1694 to 2105: from before the first timings of variable stars."""
_FULL_JD = JD_OF_MJD_ZERO + _CREDIBLE_MJD[0]
_REDUCED_OFFSET = 2_400_000
_SURELY_REDUCED = 25_000
"""A larger bare JD lacks just 2,400,000, for with 2,440,000 it would lie after 2036."""
_MISSION_OFFSETS = {"btjd": 2_457_000, "bkjd": 2_454_833, "rjd": 2_400_000}
_MODIFIED = re.compile(r"mjd|m[hb]jd|modified.julian")
_JULIAN = re.compile(r"jd|julian")
_FULL_OFFSET = re.compile(
    r"(?<![\d.])(?:(?P<millions>2\.\d+) ?(?:e\+?0?|[x×*] ?10[\^*]*\+?)6"
    r"|2(?:[, '._]?\d{3}){2}(?:[._,]\d+)?(?!\d))"
)
_OTHER_OFFSET = re.compile(
    r"(?:jd(?:[ _]?(?:utc|tdb|tt))?|julian da(?:te|y)s?|time|t_?0|epoch)[ (\[]*"
    r"(?:[-+]|minus|_?(?=\d{5})) *(\d(?:[\d.,e]*\d)?)"
)
_FRACTIONAL_DAY = re.compile(r"(\d{4}[-/ ]\w+\.?[-/ ]\d{1,2})(\.\d+)")


@lru_cache(maxsize=4096)
def _respelled(unit: str, to: str = "") -> str:
    """As astropy would have it: "KM/SEC", "km s$^{-1}$" and "kms-1" all give "km/s"."""
    text = re.sub(r"\\(?:rm|mathrm|[,; ])|[~·]", " ", unicodedata.normalize("NFKC", unit).replace("−", "-"))
    text = re.sub(r'[${}\\"]', "", text).strip()
    text = re.sub(r"(?i)[ .*]*s(?:ec)?(?:\^|\*\*)?\(?-1\)?$", "/s", text)
    text = re.sub(r"°?[^\W\d_]+|°", lambda word: _SYMBOLS.get(word[0].lower(), word[0]), text)
    text = re.sub(r" */ *", "/", text)
    return _IN_CONTEXT.get(to, {}).get(text, text)


@lru_cache(maxsize=4096)
def parse_unit(unit: str, to: str = "") -> Any:
    """astropy's unit for any usual spelling, or None. With `to`, None also for another kind of unit."""
    from astropy import units

    for style in ("generic", "cds"):
        with suppress(ValueError):
            parsed = units.Unit(_respelled(unit, to), format=style)
            return parsed if not to or parsed.is_equivalent(to, units.temperature()) else None
    return None


def is_unit_of(unit: str, to: str) -> bool:
    """Whether `convert` understands it."""
    unit = logarithm_of(unit) or unit
    return _respelled(unit, to) == to or parse_unit(unit, to) is not None


def logarithm_of(unit: str) -> str:
    """ "K" for "dex(K)", "log(K)" or the "[K]" of CDS. Empty for a linear unit."""
    match = _LOGARITHM.fullmatch(unit.strip())
    return match[match.lastindex or 0] if match else ""


def convert(values: Any, unit: str, to: str, what: str) -> Any:
    """A number or an array in the unit `to`. With no `unit` it stays as it is. `what` starts the refusal."""
    if not unit.strip() or _respelled(unit, to) == to:
        return values
    if not is_unit_of(unit, to):
        raise InputError(f"{what} is in '{unit}', which is not understood as a unit like {to}.")
    if linear := logarithm_of(unit):
        with np.errstate(over="ignore"):
            return convert(np.power(10.0, values), linear, to, what)
    from astropy import units

    return parse_unit(unit, to).to(to, values, units.temperature())


def angle_in_degrees(text: str, unit: str, what: str, is_ra: bool = False) -> float | None:
    """A sexagesimal angle, or a number in `unit` (degrees if there is none). None for other text."""
    if (degrees := sexagesimal_degrees(text, in_hours=is_ra)) is not None:
        return degrees if abs(degrees) <= 360 else sexagesimal_degrees(text)
    number = _NUMBER_AND_UNIT.fullmatch(text.strip().lower().replace("−", "-"))
    return float(convert(float(number[1]), number[2] or unit, "deg", what)) if number else None


def julian_as_mjd(values: Any, label: str, what: str) -> Any:
    """Julian dates of any kind as MJD. Heliocentric and barycentric ones stay so.

    `label` is all that is said of them: name, unit and comment.
    """
    values = np.asarray(values, float)
    short = np.where(values < _FULL_JD, values, np.nan)
    offset = _offset(short, label, what) if np.isfinite(short).any() else 0
    mjd = np.where(values < _FULL_JD, values + (offset - JD_OF_MJD_ZERO), values - JD_OF_MJD_ZERO)
    if (wrong := (mjd < _CREDIBLE_MJD[0]) | (mjd > _CREDIBLE_MJD[1])).any():
        raise InputError(f"{what} holds {values[wrong][0]:.10g}, which is no date as '{label.strip()}'.")
    return mjd if mjd.ndim else float(mjd)


def _offset(short: Any, label: str, what: str) -> float:
    """What makes full Julian dates of short ones."""
    text = re.sub("[−–—]", "-", unicodedata.normalize("NFKC", label).lower())
    is_modified = bool(_MODIFIED.search(text))
    if full := _FULL_OFFSET.search(text):
        digits = re.sub(r"\D", "", full[0])
        return (
            round(float(full["millions"]) * 1e6, 1)
            if full["millions"]
            else float(f"{digits[:7]}.{digits[7:]}")
        )
    if other := _OTHER_OFFSET.search(text):
        if not (re.fullmatch(r"[1-6]\d,?\d{3}(?:\.\d*)?", other[1]) and _JULIAN.search(text)):
            raise InputError(
                f"{what} has the offset {other[1]}, which is not understood. "
                "Write it in full, as in 'HJD-2450000'."
            )
        return float(other[1].replace(",", "")) + (JD_OF_MJD_ZERO if is_modified else _REDUCED_OFFSET)
    if is_modified:
        return JD_OF_MJD_ZERO
    if mission := next((name for name in _MISSION_OFFSETS if name in text), None):
        return _MISSION_OFFSETS[mission]
    if _JULIAN.search(text) and np.nanmax(short) > _SURELY_REDUCED:
        return _REDUCED_OFFSET
    raise InputError(
        f"{what} holds times such as {np.nanmax(short):.10g}, which have no clear zero point. "
        "Name it mjd, or give the offset in its name, as in 'HJD-2450000'."
    )


def date_as_mjd(text: str, day_first: bool = False) -> float | None:
    """A calendar date, with or without its time of day, in UTC unless it gives an offset. None if no date."""
    fractional = _FRACTIONAL_DAY.fullmatch(text := text.strip())
    text, fraction = (fractional[1], float(fractional[2])) if fractional else (text, 0.0)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        if not text or (moment := _spelled_date(text, day_first)) is None:  # type: ignore[assignment]
            return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _MJD_ZERO) / timedelta(days=1) + fraction


def _spelled_date(text: str, day_first: bool) -> datetime | None:
    from dateutil import parser

    def utc_or_offset(name: str | None, seconds: int | None) -> int:
        if seconds is None and name not in (None, "UT"):
            raise ValueError(name)
        return seconds or 0

    day_first = day_first and not re.match(r"\d{4}", text)
    try:
        # Two defaults show up a date that lacks its year, month or day.
        one, other = (
            parser.parse(text, dayfirst=day_first, default=default, tzinfos=utc_or_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    if one != other:
        return None
    is_last_century = one.year > datetime.now(UTC).year + 1 and str(one.year) not in text
    return one.replace(year=one.year - 100) if is_last_century else one
