"""Limits, priors, masks and windows as they are typed or kept in files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.psm.fit_settings import (
    BROADENING,
    VELOCITY,
    Constraint,
    FitSettings,
    LabelWindows,
    Limit,
    Prior,
)
from specstudio.engine.psm.labels import element_of
from specstudio.engine.ranges import Intervals, parse_bounds, parse_intervals, parse_number, parse_range
from specstudio.engine.table import DataTable, is_text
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


def with_typed(
    settings: FitSettings,
    parameters: Mapping[str, str],
    fix: Named = (),
    bound: Named = (),
    prior: Named = (),
) -> FitSettings:
    """`parameters` gives the unit of each. A fixed value, or a prior's value or sigma, may name a column."""
    limits, constraints = list(settings.limits), list(settings.constraints)
    for typed, ends in _by_name(bound, "logg=1:3").items():
        name = _parameter(typed, parameters)
        limits.append(Limit(name, *parse_bounds(ends, f"the bounds on {typed}", parameters[name])))
    for typed, given in _by_name(fix, "teff=4800").items():
        name = _parameter(typed, parameters)
        if isinstance(value := _number_or_column(given, typed, parameters[name]), str):
            constraints.append(Constraint(name, value))
        else:
            limits.append(Limit(name, value, value))
    for typed, given in _by_name(prior, "teff=4800+-100, or logg=logg_seismic").items():
        if (name := _parameter(typed, parameters)) in (VELOCITY, BROADENING):
            raise InputError(f"Only a label can have a prior. Fix or bound {name}.")
        parts = (
            re.split(r"\+/?-|±|:", given)
            if isinstance(given, str)
            else list(given)
            if np.iterable(given)
            else [given]
        )
        value, *sigma = (_number_or_column(part, f"The prior on {typed}", parameters[name]) for part in parts)
        sigma = sigma or ([f"e_{value}"] if isinstance(value, str) else [])
        if len(sigma) != 1 or (isinstance(sigma[0], float) and sigma[0] <= 0):
            raise InputError(f"Write the prior on {typed} as VALUE+-SIGMA, with a sigma above zero.")
        constraints.append(Constraint(name, str(value), str(sigma[0])))
    return replace(settings, limits=tuple(limits), constraints=tuple(constraints))


def _parameter(name: str, parameters: Iterable[str]) -> str:
    if found := find_column(parameters, name):
        return found
    raise InputError(f"This fit has no parameter '{name}'. It has: {', '.join(parameters)}.")


def _number_or_column(given: Any, what: str, unit: str) -> float | str:
    if isinstance(given, str) and re.match(r"\s*[^\s\d.+−-]", given):
        return given.strip()
    if (value := parse_number(given, what, unit)) is None:
        raise InputError(f"{what} must be a number or the name of a column.")
    return value


def columns_read(constraints: Iterable[Constraint]) -> list[str]:
    texts = (text for it in constraints for text in (it.value, it.sigma))
    return [text for text in texts if isinstance(_number_or_column(text, "A prior", ""), str)]


def priors_from(
    constraints: Iterable[Constraint], labels: Mapping[str, Any]
) -> tuple[list[Prior], list[str]]:
    """One star's priors, from its row of labels; and a note on each that it has no value for."""

    def number(text: str) -> float:
        if not isinstance(value := _number_or_column(text, "A prior", ""), str):
            return value
        if (column := find_column(labels, value)) is None:
            raise InputError(f"It has no column '{value}'. Join a table of labels that has.")
        if isinstance(labels[column], str):
            raise InputError(f"Column '{value}' holds text, where numbers are needed.")
        return float(labels[column])

    priors, notes = [], []
    for it in constraints:
        prior = Prior(it.name, number(it.value), number(it.sigma))
        if np.isfinite(prior.value) and (prior.sigma > 0 or it.sigma == Constraint.sigma):
            priors.append(prior)
        else:
            notes.append(f"{it.name} left free, for lack of {it.value} or its error")
    return priors, notes


def typed_options(settings: FitSettings, parameters: Sequence[str]) -> dict[str, list[str]]:
    """What `with_typed` and `parse_intervals` would turn back into these settings."""

    def span(*ends: float | None) -> str:
        return ":".join("" if end is None else repr(end) for end in ends)

    limits = [limit for limit in settings.limits if limit.name in parameters]
    constraints = [it for it in settings.constraints if it.name in parameters]
    options = {
        "fix": [f"{it.name}={span(it.low)}" for it in limits if it.is_fixed]
        + [f"{it.name}={it.value}" for it in constraints if it.sigma == Constraint.sigma],
        "prior": [f"{it.name}={it.value}+-{it.sigma}" for it in constraints if it.sigma != Constraint.sigma],
        "bound": [f"{it.name}={span(it.low, it.high)}" for it in limits if not it.is_fixed],
        "mask": [span(*ends) for ends in settings.masks],
        "window": [span(*ends) for ends in settings.windows],
        "rest_mask": [span(*ends) for ends in settings.rest_masks],
        "label_window": typed_label_windows(settings.label_windows),
    }
    return {name: values for name, values in options.items() if values}


def typed_label_windows(windows: LabelWindows) -> list[str]:
    return [f"{name}={low!r}:{high!r}" for name, low, high in windows]


def read_windows(path: Path) -> Intervals:
    """Starts and ends from the first two neighbouring columns of a table that can be such."""
    return _windows_in(read_table(path), path)[1]


def _windows_in(table: DataTable, path: Path) -> tuple[DataTable, Intervals]:
    """And the rows that have both ends."""
    for first, second in pairwise(table.numeric_names()):
        ends = np.column_stack([table.numbers(first), table.numbers(second)])
        ends = ends[whole := np.isfinite(ends).all(axis=1)]
        if len(ends) and np.all((ends[:, 0] < ends[:, 1]) & (ends[:, 1] < 2 * ends[:, 0])):
            unit, _ = wavelength_unit(table.units.get(first, ""), float(ends.min()), float(ends.max()), False)
            return table.take(whole), tuple(map(tuple, (ends * ANGSTROMS_IN[unit]).tolist()))
    raise InputError(f"{path.name} needs two columns of wavelengths: where each window starts and ends.")


def label_windows(labels: Sequence[str], typed: Iterable[str] = (), path: Path | None = None) -> LabelWindows:
    """From texts such as "mg_h=15740:15770", and a table of windows whose first text column names the label.

    An element's symbol, such as Mg or Mg I, stands for its abundance. A table may list other elements too.
    """
    symbols = {kind[0]: label for label in labels if (kind := element_of(label))}

    def label_for(name: str) -> str | None:
        return find_column(labels, name) or symbols.get(re.split(r"[\s\d_]", name.strip().lower())[0])

    windows = []
    for name, _, ends in (text.partition("=") for text in ([typed] if isinstance(typed, str) else typed)):
        label = label_for(name) or _parameter(name, labels)
        windows += [(label, *window) for window in parse_intervals(ends, f"a window of {name}")]
    if path is not None:
        rows, intervals = _windows_in(read_table(path), path)
        names: list[str] = next((column.tolist() for column in rows.columns.values() if is_text(column)), [])
        listed = [
            (found, *ends) for name, ends in zip(names, intervals, strict=False) if (found := label_for(name))
        ]
        if not listed:
            raise InputError(
                f"{path.name} needs a column that names each window's label: {', '.join(labels)}."
            )
        windows += listed
    return tuple(windows)
