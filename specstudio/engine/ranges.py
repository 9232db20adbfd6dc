"""Ranges as people type them: of wavelength, and of any other quantity.

The two ends are separated by a colon, a dash, "to" or a space. Only a colon may have an empty side.
"""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.settings import in_unit

Intervals = tuple[tuple[float, float], ...]
"""The blue and red end of each of some ranges of wavelength, in Angstrom."""

SURVEYS: dict[str, Intervals] = {
    "4MOST HR": ((3926, 4355), (5160, 5730), (6100, 6790)),
    "WEAVE HR": ((4040, 4650), (4730, 5450), (5950, 6850)),
    "Gaia RVS": ((8450, 8720),),
}

_LARGEST = 1e100
"""Beyond any quantity of a star, and small enough for its square to be a number."""
_NUMBER = r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_DASHED = re.compile(rf"({_NUMBER})(?:\s+|\s*(?:[-–—]|to)\s*)({_NUMBER})", re.IGNORECASE)
_ANGSTROM = re.compile(r"(?<=\d)\s*(?:å|aa?)\b", re.IGNORECASE)


def parse_number(given: Any, what: str, unit: str = "") -> float | None:
    """None for an empty field. An astropy quantity is converted to `unit`."""
    given = in_unit(given, unit, what)
    if given is None or not str(given).strip():
        return None
    try:
        value = float(str(given).replace("−", "-"))
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(f"{what} must be a number, with a point for decimals, not '{given}'.")
    if abs(value) > _LARGEST:
        raise InputError(f"{what} must lie within ±{_LARGEST:g}, not at {value:g}.")
    return value


def parse_bounds(given: Any, what: str, unit: str = "") -> tuple[float | None, float | None]:
    """From text or a pair. An end that is left out is None."""
    if isinstance(given, str):
        dashed = _DASHED.fullmatch(given.strip())
        ends = list(dashed.groups()) if dashed else given.split(":")
    else:
        ends = list(given) if np.iterable(given) else []
    if len(ends) != 2:
        raise InputError(f"Write {what} as LOW:HIGH, not '{given}'.")
    return parse_number(ends[0], f"The start of {what}", unit), parse_number(
        ends[1], f"The end of {what}", unit
    )


def parse_range(given: Any, what: str, unit: str = "") -> tuple[float, float]:
    """Like `parse_bounds`, where both ends are needed."""
    low, high = parse_bounds(given, what, unit)
    if low is None or high is None:
        raise InputError(f"Give both ends of {what}, as LOW:HIGH.")
    return low, high


def parse_intervals(given: Iterable[Any] | str, what: str = "a wavelength range") -> Intervals:
    """From text such as "5100-5400, 6400:6700 Å, Gaia RVS", or a list of such texts and of pairs."""
    intervals: list[tuple[float, float]] = []
    for item in [given] if isinstance(given, str) else given:
        parts = filter(str.strip, re.split("[,;]", item)) if isinstance(item, str) else [item]
        for part in parts:
            intervals += _named_or_numbered(part, what)
    return tuple((min(ends), max(ends)) for ends in intervals)


def _named_or_numbered(given: Any, what: str) -> Intervals:
    if not isinstance(given, str):
        return (parse_range(given, what, "Å"),)
    words = set(re.split(r"[\s_-]+", given.strip().lower()))
    for name, intervals in SURVEYS.items():
        if {"hr"} != words <= set(name.lower().split()):
            return intervals
    try:
        return (parse_range(_ANGSTROM.sub("", given), what),)
    except InputError:
        raise InputError(
            f"'{given.strip()}' is not {what}. Write ranges in Å as LOW:HIGH or LOW-HIGH, such as "
            f"5100-5400, 6400-6700, or name a survey: {', '.join(SURVEYS)}."
        ) from None


def inside(wave: Floats, intervals: Intervals) -> Bools:
    """Which wavelengths lie in any of the intervals, which may overlap."""
    blue, red = np.sort(np.sort(np.reshape(intervals, (-1, 2)), axis=1), axis=0).T
    return np.searchsorted(blue, wave, "right") > np.searchsorted(red, wave)


def wholly_inside(extent: Floats, intervals: Intervals) -> Bools:
    """Which rows of [blue edge, red edge] lie wholly in one interval. With no intervals, all do."""
    if not intervals:
        return np.ones(len(extent), dtype=bool)
    low, high = np.transpose(intervals)
    return np.any((extent[:, :1] >= low) & (extent[:, 1:] <= high), axis=1)
