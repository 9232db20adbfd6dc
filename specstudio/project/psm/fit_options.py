"""Limits, masks and windows as they are typed or kept in files."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.psm.fit_settings import FitSettings, Limit
from specstudio.engine.ranges import Intervals, parse_bounds, parse_number, parse_range
from specstudio.io.spectra.units import ANGSTROMS_IN, wavelength_unit
from specstudio.io.tables import find_column, read_table

Named = Mapping[str, Any] | Iterable[str] | str
"""{"teff": (4000, 5000)}, or the same as text: "teff=4000:5000"."""


def _by_name(given: Named, example: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    pairs = [
        part.partition("=")
        for text in ([given] if isinstance(given, str) else given)
        for part in text.replace(";", ",").split(",")
        if part.strip()
    ]
    if unnamed := [name for name, equals, _ in pairs if not equals]:
        raise InputError(f"Cannot read '{unnamed[0].strip()}'. Write it like {example}.")
    return {name.strip(): value for name, _, value in pairs}


def parse_ranges(given: Named) -> dict[str, tuple[float, float]]:
    named = _by_name(given, "teff=4000:5500")
    return {name: parse_range(ends, f"the range of {name}") for name, ends in named.items()}


def parse_limits(fix: Named, bound: Named, parameters: Mapping[str, str]) -> tuple[Limit, ...]:
    """`parameters` gives the unit of each."""

    def known(name: str) -> str:
        if found := find_column(parameters, name):
            return found
        raise InputError(f"This fit has no parameter '{name}'. It has: {', '.join(parameters)}.")

    limits = []
    for name, ends in _by_name(bound, "logg=1:3").items():
        limits.append(
            Limit(known(name), *parse_bounds(ends, f"the bounds on {name}", parameters[known(name)]))
        )
    for name, text in _by_name(fix, "teff=4800").items():
        if (value := parse_number(text, name, parameters[known(name)])) is None:
            raise InputError(f"{name} must be a number, and none is given.")
        limits.append(Limit(known(name), value, value))
    return tuple(limits)


def typed_options(settings: FitSettings, parameters: Sequence[str]) -> dict[str, list[str]]:
    """What `parse_limits` and `parse_intervals` would turn back into these settings."""

    def span(*ends: float | None) -> str:
        return ":".join("" if end is None else repr(end) for end in ends)

    limits = [limit for limit in settings.limits if limit.name in parameters]
    options = {
        "fix": [f"{it.name}={span(it.low)}" for it in limits if it.is_fixed],
        "bound": [f"{it.name}={span(it.low, it.high)}" for it in limits if not it.is_fixed],
        "mask": [span(*ends) for ends in settings.masks],
        "window": [span(*ends) for ends in settings.windows],
    }
    return {name: values for name, values in options.items() if values}


def read_windows(path: Path) -> Intervals:
    """Starts and ends from the first two neighbouring columns of a table that can be such."""
    table = read_table(path)
    names = table.numeric_names()
    for first, second in pairwise(names):
        ends = np.column_stack([table.numbers(first), table.numbers(second)])
        ends = ends[np.isfinite(ends).all(axis=1)]
        if len(ends) and np.all((ends[:, 0] < ends[:, 1]) & (ends[:, 1] < 2 * ends[:, 0])):
            unit, _ = wavelength_unit(table.units.get(first, ""), float(ends.min()), float(ends.max()), False)
            return tuple(map(tuple, (ends * ANGSTROMS_IN[unit]).tolist()))
    raise InputError(f"{path.name} needs two columns of wavelengths: where each window starts and ends.")
