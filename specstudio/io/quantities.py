"""The one parser of units, angles and times, for header cards and for the columns of tables.

What is stated and not understood is refused by name. Units are astropy's, once people's spellings are put
into its own. It is imported only where something has to be converted, and each spelling is parsed once.
"""

import re
import unicodedata
from collections.abc import Iterable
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
    "K": {"deg": "K", "deg K": "K", "C": "deg_C"},
}
"""By the unit that is wanted: the hours of an angle are no time, and the "ms" of a velocity is m/s."""
_LOGARITHM = re.compile(r"\[(.+)\]|(?:dex|log|log10) ?[(\[](.+)[)\]]|log(?:10)? (.+)")
_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(°|[a-z]*|[a-z]+ ?/ ?[a-z]+)")
_ZONE = re.compile(r"(?i)\b(?:utc?|gmt) ?([-+]) ?(\d\d?)(?::?(\d\d)|(\.\d+))? ?h?(?![\w,.]| \d)")
_BRACKETED = re.compile(r"\[([^\[\]]+)\]|\(([^()]+)\)")

_MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
_CREDIBLE_MJD = (-60_000, 90_000)
"""1694 to 2105: from before the first timings of variable stars."""
_FULL_JD = JD_OF_MJD_ZERO + _CREDIBLE_MJD[0]
_USUAL_OFFSETS = (2_400_000, 2_440_000, 2_450_000)
_SURELY_REDUCED = 25_000
"""A larger bare JD lacks just 2,400,000, for with 2,440,000 it would lie after 2036."""
_MISSION_OFFSETS = {"btjd": 2_457_000, "bkjd": 2_454_833, "rjd": 2_400_000}
_SAME_MOMENT, _SAME_NIGHT = 0.05, 1.5
"""Days: an exposure and the light time to the Sun; a date that may be the local evening's."""
_MODIFIED = re.compile(r"mjd|m[hb]jd|modified.julian")
_JULIAN = re.compile(r"jd|julian")
_FULL_OFFSET = re.compile(
    r"(?<![\d.])(?:(?P<millions>2\.\d+) ?(?:e\+?0?|[x×*] ?10[\^*]*\+?)6"
    r"|2(?:[, '._]?\d{3}){2}(?:[._,]\d+)?(?!\d))"
)
_OTHER_OFFSET = re.compile(
    r"(?:jd(?:[ _]?(?:utc|tdb|tt))?|julian da(?:te|y)s?|time|t_?0|epoch)[ (\[]*"
    r"(?:[-+]|minus|_?(?=\d{5})) *(\d\d \d{3}\b|\d(?:[\d.,e]*\d)?)"
)
_LEADING_OFFSET = re.compile(r"^(\d{5}) ?[+_] ?(m?[hb]?jd)")
_CLOCK = re.compile(
    r"(\d{1,2})(?:[:h ] ?(\d\d(?:\.\d*)?)(?:[:m ] ?(\d\d(?:[.,]\d*)?))?[ms]?)? ?(?:([ap])\.?m\.?)?"
)
_FRACTIONAL_DAY = re.compile(r"(\d{4}[-/ ]\w+\.?[-/ ]\d{1,2})(\.\d+)")


@lru_cache(maxsize=4096)
def _respelled(unit: str, to: str = "") -> str:
    """As astropy would have it: "KM/SEC", "km s$^{-1}$" and "kms-1" all give "km/s"."""
    text = re.sub(r"\\(?:rm|mathrm|[,; ])|[~·]", " ", unicodedata.normalize("NFKC", unit).replace("−", "-"))
    text = re.sub(r'[${}\\"]', "", text).strip()
    text = re.sub(r"(?i)[ .*]*s(?:ec)?(?:\^|\*\*)?\(?-1\)?$", "/s", text)
    text = re.sub(r"°?[^\W\d_]+|°", lambda word: _SYMBOLS.get(word[0].lower(), word[0]), text)
    text = re.sub(r" */ *", "/", text).replace("/s/s", "/s2")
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


def unit_ratio(unit: str, to: str) -> float | None:
    """How many of `to` make one `unit`, where both are as a file spells them. None if they are unlike."""
    one, other = parse_unit(unit), parse_unit(to)
    return float(one.to(other)) if None not in (one, other) and one.is_equivalent(other) else None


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


@lru_cache(maxsize=4096)
def unit_in_words(text: str, to: str) -> str:
    """The unit like `to` that a comment names: "[m/s] BERV", "RA (hours)", "in km/s". Empty if none.

    Square brackets at its start hold a unit by the FITS standard, so that one is returned even if it is
    not understood, for `convert` to refuse.
    """
    if standard := re.match(r"\s*\[([^\[\]]+)\]", text):
        return standard[1].strip()
    bracketed = [square or round_ for square, round_ in _BRACKETED.findall(text)]
    # A letter or two among words is seldom a unit: "a", "s".
    words = re.findall(
        r"\b[kc]?m[ .]?(?:/ ?|per )?s(?:ec(?:ond)?)?(?:\W{0,3}-1|(?<=[/ ]s)|(?<=c)|(?<=d))", text.lower()
    )
    words += [word for word in re.findall(r"[^\W\d_]{2,}", text.lower()) if word in _SYMBOLS]
    known = [unit for unit in (*bracketed, *words) if _is_made_of_symbols(unit)]
    return next((unit.strip() for unit in known if is_unit_of(unit, to)), "")


def _is_made_of_symbols(text: str) -> bool:
    """A quick test, which spares most comments the import of astropy."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    return bool(words) and all(word in _SYMBOLS for word in words)


def angle_in_degrees(text: str, unit: str, what: str, is_ra: bool = False) -> float | None:
    """A sexagesimal angle, or a number in `unit` (degrees if there is none). None for other text."""
    if (degrees := sexagesimal_degrees(text, in_hours=is_ra)) is not None:
        return degrees if abs(degrees) <= 360 else sexagesimal_degrees(text)
    number = number_and_unit(text)
    return float(convert(number[0], number[1] or unit, "deg", what)) if number else None


def number_and_unit(text: str) -> tuple[float, str] | None:
    """Of a value that is written with its unit, as in "1200 s" or "-21.5 km/s"."""
    match = _NUMBER_AND_UNIT.fullmatch(text.strip().lower().replace("−", "-"))
    return (float(match[1]), match[2]) if match else None


def julian_label(text: str) -> str:
    """What a heading or an explanation says of Julian dates, in short: "JD-2450000", "MJD", "JD" or ""."""
    text = _plain(text)
    kind = "MJD" if _MODIFIED.search(text) else "JD" if _JULIAN.search(text) else ""
    if full := _FULL_OFFSET.search(text):
        return f"JD-{full[0]}"
    other = _OTHER_OFFSET.search(text)
    return f"{kind}-{other[1]}" if kind and other else kind


def _plain(text: str) -> str:
    text = re.sub("[−–—]", "-", unicodedata.normalize("NFKC", text).lower())
    return _LEADING_OFFSET.sub(r"\2-\1", text)


def julian_as_mjd(values: Any, label: str, what: str, near: Any = None) -> Any:
    """Julian dates of any kind as MJD. Heliocentric and barycentric ones stay so.

    `label` is all that is said of them: name, unit and comment. `near` is the MJD by other evidence, such
    as a calendar date, and settles what has been taken off a short Julian date.
    """
    values = np.asarray(values, float)
    short = np.where(values < _FULL_JD, values, np.nan)
    offset = _offset(short, label, what, near) if np.isfinite(short).any() else 0
    mjd = np.where(values < _FULL_JD, values + (offset - JD_OF_MJD_ZERO), values - JD_OF_MJD_ZERO)
    if (wrong := (mjd < _CREDIBLE_MJD[0]) | (mjd > _CREDIBLE_MJD[1])).any():
        raise InputError(f"{what} holds {values[wrong][0]:.10g}, which is no date as '{label.strip()}'.")
    return mjd if mjd.ndim else float(mjd)


def _offset(short: Any, label: str, what: str, near: Any) -> float:
    """What makes full Julian dates of short ones."""
    text = _plain(label)
    is_modified = bool(_MODIFIED.search(text))
    if full := _FULL_OFFSET.search(text):
        digits = re.sub(r"\D", "", full[0])
        return (
            round(float(full["millions"]) * 1e6, 1)
            if full["millions"]
            else float(f"{digits[:7]}.{digits[7:]}")
        )
    if other := _OTHER_OFFSET.search(text):
        if not (
            re.fullmatch(r"[1-6]\d[, ]?\d{3}(?:\.\d*)?|[1-6](?:\.\d+)?e4", other[1]) and _JULIAN.search(text)
        ):
            raise InputError(
                f"{what} has the offset {other[1]}, which is not understood. "
                "Write it in full, as in 'HJD-2450000'."
            )
        return float(re.sub("[, ]", "", other[1])) + (JD_OF_MJD_ZERO if is_modified else _USUAL_OFFSETS[0])
    if is_modified:
        return JD_OF_MJD_ZERO
    if near is not None and np.isfinite(gaps := near + JD_OF_MJD_ZERO - short).any():
        gap = np.nanmedian(gaps)
        if abs(gap - JD_OF_MJD_ZERO) < _SAME_MOMENT and np.nansum(near % 1):
            return JD_OF_MJD_ZERO
        if fitting := [offset for offset in _USUAL_OFFSETS if abs(gap - offset) < _SAME_NIGHT]:
            return fitting[0]
    if mission := next((name for name in _MISSION_OFFSETS if name in text), None):
        return _MISSION_OFFSETS[mission]
    if _JULIAN.search(text) and np.nanmax(short) > _SURELY_REDUCED and np.nanmin(short) >= 10_000:
        return _USUAL_OFFSETS[0]
    raise InputError(
        f"{what} holds times such as {np.nanmin(short):.10g}, which have no clear zero point. "
        "Name it mjd, or give the offset in its name, as in 'HJD-2450000'. "
        "If they are a spreadsheet's day numbers, format them as dates there."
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


def clock_hours(text: str) -> float | None:
    """A time of day: "19:52:30", "19h52m" or "7:52 PM". None for other text, and for a bare number."""
    match = _CLOCK.fullmatch(re.sub(r" ?(?:utc?|z)$", "", " ".join(text.lower().split())))
    if match is None or not (match[2] or match[4]):
        return None
    hours = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return hours + float(match[2] or 0) / 60 + float((match[3] or "0").replace(",", ".")) / 3600


def zone_hours(text: str, dates: Iterable[str] = ()) -> float:
    """How far the zone that a heading or a comment names, as in "UTC+2" or "UT-03:30", is ahead of UTC.

    Zero if the `dates` under it give their own, which `date_as_mjd` has taken off.
    """
    zone = _ZONE.search(_plain(text))
    if zone and any(re.search(r":\d\d.*[-+Z]", date) for date in dates):
        return 0.0
    hours = int(zone[2]) + int(zone[3] or 0) / 60 + float(zone[4] or 0) if zone else 0.0
    return -hours if zone and zone[1] == "-" else hours


def unpacked(number: float, layout: str) -> str:
    """ "+06:29:12.000" for 62912 in the layout "hhmmss", and "+06:30:00.000" for 630 in "hhmm"."""
    digits = f"{number * (1 if 'ss' in layout.lower() else 100):+011.3f}"
    return re.sub(r"(\d\d)(\d\d)(\d\d\.)", r"\1:\2:\3", digits)


def is_packed(unit: str) -> bool:
    """Whether it is a layout such as "hhmmss.s", which `unpacked` reads."""
    return bool(re.fullmatch(r"(?i)[-+]?(?:hh|dd)mm(?:ss(?:\.s*)?)?", unit.strip()))


def in_utc(mjd: float, scale: str, what: str) -> float:
    """An MJD on the time scale that a TIMESYS card names, in UTC."""
    name = scale.strip().lower()
    if name in ("", "utc", "ut", "ut1", "gmt"):  # UT1 is within a second of UTC.
        return mjd
    from astropy.time import Time

    name = {"tdt": "tt", "et": "tt", "iat": "tai"}.get(name, name)
    if name not in set(Time.SCALES) - {"local"}:
        raise InputError(f"{what} is on the time scale '{scale}', which is not understood.")
    return float(time_as_mjd(Time(mjd, format="mjd", scale=name)))


def time_as_mjd(time: Any) -> Any:
    """An astropy `Time` in UTC, by the leap seconds that astropy came with and never from the network."""
    from astropy.utils import iers

    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        return time.utc.mjd
