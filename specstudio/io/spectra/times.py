"""The time of mid-exposure, from whichever cards a header has."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from specstudio.engine.errors import InputError
from specstudio.io import quantities
from specstudio.io.header import Header
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.options import Doubt, ReadOptions

_START, _MIDDLE, _END = 0.0, 0.5, 1.0
"""How much of the exposure had passed."""
_CARDS = {
    "TMID, MJD-AVG, MJD-MID, MJDMID, JD-MID, MIDJD, DATE-AVG, DATE-MID, DATE_MID, UT-MID, UTMIDDLE": _MIDDLE,
    "MJD_MID, JD_MID, JDMID, MIDTIME, TIME-MID, UT_MID, UTMID": _MIDDLE,
    "CARACAL JD, MJD-OBS, MJD_OBS, MJD-BEG, UTMJD, OBS DATE START, DATE-OBS, DATE_OBS, DATE-BEG": _START,
    "UT-START, TIME-OBS, TIME_OBS, UTSTART, UT-TIME, UTOPEN, UTSHUT, SHUTTER START UT, UT": _START,
    "JD-OBS, JD_OBS, OBSJD, JD-START, EXPSTART, MJD, JD, DATE_BEG, UTC, UTC-OBS, TM-START": _START,
    "TM_START, UT_START, TIME-BEG": _START,
    "MJD-END, DATE-END, DATE_END, UT-END, UT_END, UTEND, UTCLOSE, TIME-END": _END,
}
"""In order of trust, each with the moment that it marks unless its comment says otherwise."""
_SOLAR_CARDS = ("HJD", "JD-HEL", "BJD", "BJD_TDB", "HJD-MID", "DRS BJD", "QC BJD", "HMJD", "MBJD")
"""At the Sun or the barycentre, and so up to 8.3 minutes from UTC. That is 3 m/s in a velocity."""
_MOMENTS = {keyword: moment for keywords, moment in _CARDS.items() for keyword in keywords.split(", ")}
_CLOCKS = re.compile(r"UT(?!MJD).*|TIME.(?:OBS|BEG|MID|END)|TM.START|.* UT")
_DAYS = ("UT-DATE", "UTDATE", "SHUTTER START DATE", "DATE-OBS", "DATE_OBS")
_EXPOSURES = [
    "EXPTIME",
    "EXPOSURE",
    "EXPOSED",
    "EXP_TIME",
    "EXP-TIME",
    "XPOSURE",
    "TEXP",
    "TEXP (S)",
    "ITIME",
    "INTTIME",
    "ELAPSED",
    "ELAPTIME",
    "CCD UIT",
    "CCD DKTM",
]
_SAID_MOMENT = re.compile(
    r"(?P<middle>\bmid(?!night)|\bmedian\b|\bmean (?:time|of)|\bcent(?:er|re) of)|(?P<start>\bstart|\bbegin)"
    r"|(?P<end>\bend of (?:the )?(?:obs|exp|int))"
)
_NAMED_MOMENTS = {"start": _START, "middle": _MIDDLE, "end": _END}
_CREDIBLE_MJD = (15_000, 90_000)
"""1900 to 2105. Zeros and the like are placeholders."""
_DAY = 86_400.0


class _Time(NamedTuple):
    keyword: str
    mjd: float
    moment: float
    is_round: bool
    """Midnight or a whole Julian date, which often only names the night."""
    is_clock: bool
    """A time of day, whose date is another card's."""


def card_quantity(header: Header, keyword: str, to: str) -> float | None:
    """A card's number in the unit `to`, converted from the one that its value or its comment names."""
    value, unit = header.number(keyword), ""
    if value is None:
        if to == "s" and (hours := quantities.clock_hours(header.text(keyword))) is not None:
            return hours * 3600
        if (written := quantities.number_and_unit(header.text(keyword))) is None:
            return None
        value, unit = written
    unit = unit or quantities.unit_in_words(header.comment(keyword), to)
    return float(quantities.convert(value, unit, to, f"Card {keyword}"))


def describe_time(contents: Contents, header: Header, options: ReadOptions) -> None:
    """A time or an exposure that is not understood leaves the time unknown, and the cause is named."""
    refusals: list[str] = []
    try:
        times = list(_times(header, _MOMENTS, options, refusals))
        precise = [time for time in times if not time.is_round]
        if all(time.moment == _END for time in precise) or not _settle(contents, header, precise):
            solar = next(_times(header, dict.fromkeys(_SOLAR_CARDS, _MIDDLE), options, refusals), None)
            if solar and _settle(contents, header, [solar]):
                contents.assumptions["mjd"] = (
                    f"The time is that of {solar.keyword}, up to 8 minutes from UTC."
                )
            elif refusals:
                contents.withhold("mjd", f"Time left unknown. {refusals[0]}", Doubt.JD_OFFSET)
            else:
                _settle(contents, header, [time for time in times if _has_time_of_day(header, time.keyword)])
    except InputError as error:
        contents.withhold("mjd", f"Time left unknown. {error}")
        contents.warnings.add("mjd")


def _has_time_of_day(header: Header, keyword: str) -> bool:
    return keyword != "MJD" and bool(re.search(r"\d\.|[T ]\d\d:", header.text(keyword)))


def _settle(contents: Contents, header: Header, times: list[_Time]) -> bool:
    """False if these times say nothing."""
    start, middle, end = (next((t for t in times if t.moment == m), None) for m in (_START, _MIDDLE, _END))
    if (known := middle or start or end) is None:
        return False
    # ESPRESSO's pipeline, which dates each exposure by QC BJD, counts calibrations in DATANCOM.
    frames = header.number("NCOMBINE", *(() if "QC BJD" in header else ("PRO DATANCOM",))) or 1
    exposures = [keyword for keyword in header.among(_EXPOSURES) if re.search(r"\d", header.text(keyword))]
    keyword = min(exposures, key=lambda keyword: header.number(keyword) is None, default=None)
    middle, end = (_after(start, time) for time in (middle, end))
    # Only MJD-END is kept up when exposures are combined.
    spanned = (
        start and end and end.mjd > start.mjd and (end.keyword == "MJD-END" or (frames, keyword) == (1, None))
    )
    if middle:
        contents.state(mjd=_in_utc(header, middle))
    elif start and end and spanned:
        contents.state(mjd=(_in_utc(header, start) + _in_utc(header, end)) / 2)
    elif frames > 1:
        contents.withhold("mjd", f"Time left unknown: it combines {frames:g} exposures, and dates only one.")
    elif keyword is None:
        contents.assume(
            f"this is {known.keyword}, since no exposure time is given", mjd=round(_in_utc(header, known), 6)
        )
    else:
        if (exposure := card_quantity(header, keyword, "s")) is None:
            raise InputError(f"Card {keyword} holds '{header.text(keyword)}', which is no exposure time.")
        contents.state(mjd=_in_utc(header, known) + (_MIDDLE - known.moment) * exposure / _DAY)
    return True


def _after(start: _Time | None, time: _Time | None) -> _Time | None:
    """A time of day is given the date of the start, though the exposure may have run past midnight."""
    is_next_day = start and time and time.is_clock and start.mjd - time.mjd > 0.5
    return time._replace(mjd=time.mjd + 1) if time and is_next_day else time


def _in_utc(header: Header, time: _Time) -> float:
    comment = header.comment(time.keyword)
    if not re.search(r"\bUTC?|GMT", f"{time.keyword} {comment}"):
        return quantities.in_utc(time.mjd, header.text("TIMESYS"), f"Card {time.keyword}")
    return time.mjd - quantities.zone_hours(comment, [header.text(time.keyword)]) / 24


def _times(
    header: Header, moments: dict[str, float], options: ReadOptions, refusals: list[str]
) -> Iterator[_Time]:
    """Up to the first precise one for each moment."""
    settled = set()
    for keyword in header.among(moments):
        said = _SAID_MOMENT.search(comment := header.comment(keyword).lower())
        moment = _NAMED_MOMENTS[said.lastgroup or ""] if said else moments[keyword]
        if moment in settled or "local" in comment:
            continue
        mjd = _mjd(header, keyword, options, refusals)
        if mjd and _CREDIBLE_MJD[0] < mjd < _CREDIBLE_MJD[1]:
            is_clock = _hours(header, keyword) is not None
            is_whole = not is_clock and (header.number(keyword) or 0.5) % 1 == 0
            yield (time := _Time(keyword, mjd, moment, is_whole or mjd % 1 == 0, is_clock))
            settled |= set() if time.is_round else {moment}


def _mjd(header: Header, keyword: str, options: ReadOptions, refusals: list[str]) -> float | None:
    """A card's time of day, date or Julian date."""
    if (hours := _hours(header, keyword)) is not None:
        return (day := _day(header)) and day // 1 + hours / 24
    if (value := header.number(keyword)) is None:
        return _date(header.text(keyword))
    if value <= 0 or _CLOCKS.fullmatch(keyword):
        return None
    if (
        "MJD" in keyword
        and _CREDIBLE_MJD[0] < value < _CREDIBLE_MJD[1]
        and "2400000" not in header.comment(keyword)
    ):
        return value
    try:
        label = f"{keyword if 'JD' in keyword else 'MJD'} {header.comment(keyword)}"
        return float(quantities.julian_as_mjd(value, label, f"Card {keyword}", _day(header)))
    except InputError as error:
        refusals.append(str(error))
        return options.jd_offset and value + options.jd_offset - quantities.JD_OF_MJD_ZERO


def _day(header: Header) -> float | None:
    return next(filter(None, (_date(header.text(keyword)) for keyword in header.among(_DAYS))), None)


def _hours(header: Header, keyword: str) -> float | None:
    """A time of day. A bare number is hours, unless it is too large for that and so seconds."""
    if (value := header.number(keyword)) is None:
        return quantities.clock_hours(header.text(keyword))
    if not _CLOCKS.fullmatch(keyword) or not 0 <= value < _DAY:
        return None
    unit = quantities.unit_in_words(header.comment(keyword), "s")
    return value / 3600 if value > 24 or unit.lower().startswith("s") else value


def _date(text: str) -> float | None:
    """Before 1999, the standard's form was dd/mm/yy. With a long year, either may come first."""
    text = re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text)
    day_first = quantities.date_as_mjd(text, day_first=True) if text[:1].isdigit() and len(text) > 7 else None
    is_ambiguous = re.match(r"\d\d?[/-]\d\d?[/-]\d{4}", text) and day_first != quantities.date_as_mjd(text)
    return None if is_ambiguous else day_first
