"""Relation tables made elsewhere, read through a mapping of their columns."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Annotated, Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import usual_unit
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium
from specstudio.engine.table import DataTable
from specstudio.io.limits import check_limit
from specstudio.io.quantities import convert, is_unit_of
from specstudio.io.tables import canonical_name, find_column

MAX_RELATIONS = 200_000
SHORTEST_WAVE = 1000.0
"""Angstrom. Smaller numbers are more likely nanometres."""

_WAVE = r"(?:lambda|lam|wave|wavelength|wl|l|λ)_?"
_WIDTH = r"(?:width|w|dlambda)_?"
_USUAL_NAMES = {
    "numerator": [rf"{_WAVE}(?:1|i|a|num\w*)|numerator"],
    "denominator": [rf"{_WAVE}(?:2|j|b|den\w*)|denominator"],
    "precision": [r"precision|sigma(?:_t\w*)?|scatter|rms|e_teff"],
    "accuracy": [r"accuracy|bias"],
    "valid_range": [r"(?:ratio|fr|r)_?min", r"(?:ratio|fr|r)_?max"],
}
_WIDTH_NAMES = ([rf"{_WIDTH}(?:1|i)", rf"{_WIDTH}(?:2|j)"], [r"width|w|window(?:_width)?"])
_TERM_NAMES = [r"intercept|constant|offset", r"slope|linear", r"quadratic|curvature", r"cubic"]
_PROPOSED = "from the column names"


@dataclass(frozen=True)
class ColumnMapping(Settings):
    """How to read a table made elsewhere. Columns that are left as None are proposed from their names."""

    numerator: Annotated[
        str | None,
        About(
            "Numerator", "The column of window centres; or two, for the blue and red edges.", unset=_PROPOSED
        ),
    ] = None
    denominator: Annotated[str | None, About("Denominator", "Likewise.", unset=_PROPOSED)] = None
    width: Annotated[
        str | None,
        About(
            "Window width",
            "A column, or one for each window; or a value such as '0.357 A' or '93.19 km/s' "
            "(the five pixels of Lemasle et al. 2020).",
            unset=_PROPOSED,
        ),
    ] = None
    coefficients: Annotated[
        str | None,
        About("Coefficients", "Columns of the polynomial, the constant first: c0, c1, c2.", unset=_PROPOSED),
    ] = None
    precision: Annotated[
        str | None, About("Precision", "The column of each relation's scatter, or 'none'.", unset=_PROPOSED)
    ] = None
    accuracy: Annotated[
        str | None, About("Accuracy", "The column of each relation's bias, or 'none'.", unset=_PROPOSED)
    ] = None
    valid_range: Annotated[
        str | None,
        About("Valid ratios", "The columns of the lowest and highest ratio, or 'none'.", unset=_PROPOSED),
    ] = None
    set_resolution: Annotated[
        float | None,
        About(
            "Trained at R", "The resolving power at which the relations hold.", "", 1, 1e7, unset="not given"
        ),
    ] = None
    set_fwhm: Annotated[
        float | None, About("or at FWHM", "The same, as a constant width.", "Å", 1e-4, 1e3, unset="not given")
    ] = None
    set_medium: Annotated[
        Medium | None, About("Table's medium", "Of the table's wavelengths.", unset="not given")
    ] = None
    set_target: Annotated[str, About("Predicts", "The label that the relations give.")] = "teff"


def propose_mapping(table: DataTable, given: ColumnMapping = ColumnMapping()) -> ColumnMapping:
    """`given`, with the columns that it leaves open filled in wherever their names leave no doubt."""
    names = list(table.columns)
    found: dict[str, Any] = {field: _matching(names, patterns) for field, patterns in _USUAL_NAMES.items()}
    found["width"] = _matching(names, _WIDTH_NAMES[0]) or _matching(names, _WIDTH_NAMES[1])
    # Columns called a, b, c are left to the user: authors count them from either end.
    stems = [name[:-1] for name in names if re.fullmatch(r"(?:[a-ck]|coeff?(?:icient)?)_?0", name)]
    terms = [f"{stems[0]}{power}" for power in range(len(names))] if len(stems) == 1 else _TERM_NAMES
    powers = list(takewhile(bool, (_matching(names, [term]) or "" for term in terms)))
    found["coefficients"] = ", ".join(powers) if len(powers) > 1 else None
    return replace(given, **{field: value for field, value in found.items() if getattr(given, field) is None})


def _matching(names: list[str], patterns: list[str]) -> str | None:
    matches = [[name for name in names if re.fullmatch(pattern, name)] for pattern in patterns]
    return ", ".join(match[0] for match in matches) if all(len(match) == 1 for match in matches) else None


def import_relations(table: DataTable, mapping: ColumnMapping, source: str) -> RelationSet:
    check_limit(len(table), MAX_RELATIONS, "relations")
    mapping = propose_mapping(table, mapping)
    for field in ("numerator", "denominator", "coefficients"):
        if not getattr(mapping, field):
            raise InputError(
                f"Say which of these columns hold the {field} (in a command: --{field}): "
                f"{', '.join(table.columns)}."
            )
    windows = [_window(table, mapping, side) for side in (0, 1)]
    coefficients = np.column_stack([table.numbers(name) for name in _names(table, mapping.coefficients)])
    if coefficients.shape[1] < 2:
        raise InputError("A relation needs at least two coefficients, the constant first.")
    # A straight line among curves leaves its higher terms blank.
    coefficients[:, 2:] = np.where(np.isnan(coefficients[:, 2:]), 0, coefficients[:, 2:])
    sound = np.isfinite(np.hstack([*windows, coefficients])).all(axis=1) & (np.diff(windows) > 0).all(
        axis=(0, 2)
    )
    if not sound.all():
        raise InputError(
            f"Row {np.argmin(sound) + 1} lacks a wavelength, a width above zero or a coefficient."
        )
    if mapping.set_medium is None or (mapping.set_resolution is None) == (mapping.set_fwhm is None):
        raise InputError(
            "The table does not state how its relations were made. Give its medium, and either its "
            "resolving power or its FWHM (in a command: --set-medium, and --set-resolution or --set-fwhm). "
            "Published sets that are built in need neither: choose one by its name, such as athos2018."
        )
    optional: dict[str, Any] = {}
    for fields, text in (
        (["precision"], mapping.precision),
        (["accuracy"], mapping.accuracy),
        (["ratio_min", "ratio_max"], mapping.valid_range),
    ):
        if text and text.strip().lower() != "none":
            optional |= zip(fields, map(table.numbers, _names(table, text, len(fields))), strict=True)
    resolution = Resolution(mapping.set_resolution, mapping.set_fwhm)
    target = canonical_name(mapping.set_target)
    return RelationSet(
        numerator=windows[0],
        denominator=windows[1],
        coefficients=coefficients,
        resolution=resolution,
        medium=mapping.set_medium,
        target=target,
        unit=usual_unit(target),
        provenance={
            "imported from": source,
            "read as": f"{mapping.numerator} over {mapping.denominator}, in {mapping.set_medium}, "
            f"at {resolution}; width {mapping.width}; coefficients {mapping.coefficients}, "
            "the constant first.",
        },
        **optional,
    )


def _names(table: DataTable, text: str | None, *counts: int) -> list[str]:
    names = [name.strip() for name in (text or "").split(",")]
    if counts and len(names) not in counts:
        raise InputError(
            f"'{text}' names {len(names)} columns, where {' or '.join(map(str, counts))} are needed."
        )
    return [find_column(table.columns, name) or name for name in names]


def _window(table: DataTable, mapping: ColumnMapping, side: int) -> Floats:
    """[relation, (blue edge, red edge)] of the numerator (0) or the denominator (1)."""
    names = _names(table, (mapping.numerator, mapping.denominator)[side], 1, 2)
    unit = table.units.get(names[0], "Angstrom")
    waves = np.column_stack(
        [convert(table.numbers(n), table.units.get(n, unit), "Angstrom", f"Column '{n}'") for n in names]
    )
    if (waves < SHORTEST_WAVE).any():
        raise InputError(
            f"Column '{names[0]}' does not hold wavelengths in Å. If it has another unit, "
            f"put that in its heading: {names[0]} (nm)."
        )
    if len(names) == 2:
        return waves
    return waves + np.outer(_widths(table, mapping.width, side, waves[:, 0], unit), [-0.5, 0.5])


def _widths(table: DataTable, text: str | None, side: int, centres: Floats, unit: str) -> Floats:
    if not text:
        raise InputError(
            "Give the windows' width (in a command: --width): a column, or a value such as '93.19 km/s'."
        )
    if value := re.fullmatch(r"\s*(\d*\.?\d+)\s*(\D.*|)", text):
        widths, unit = np.full(len(centres), float(value[1])), value[2]
    else:
        name = _names(table, text, 1, 2)[-side]
        widths, unit = table.numbers(name), table.units.get(name, unit)
    if unit and not is_unit_of(unit, "Angstrom") and is_unit_of(unit, "km/s"):
        return convert(widths, unit, "km/s", "The width") * centres / SPEED_OF_LIGHT
    return convert(widths, unit, "Angstrom", "The width")
