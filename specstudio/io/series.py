"""Dated velocities and magnitudes of variable stars, as one long table, a wide one, or a file for each."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text
from specstudio.io.tables import time_column, times_as_mjd

SPELLINGS = {
    "rv": re.compile(r"(?:h?rv|vr|vrad|vhel(?:io)?|vbary|vel|(?:radial)?velocit(?:y|ies))(?:kms|ms)?"),
    "V": re.compile(r"(?:johnson|mag|m)?v(?:mag|band)?"),
    "K": re.compile(r"(?:mag|m)?ks?(?:mag|band)?"),
}
STAR_COLUMNS = ("star", "cepheid", "object", "target")
QUANTITY_COLUMNS = ("quantity", "band", "filter", "passband", "observable", "type")
VALUE_COLUMNS = ("value", "mag", "magnitude", "col2")
SOURCE_COLUMNS = ("source", "reference", "ref", "observer", "instrument", "system")
ERROR_WORDS = ("e", "err", "error", "sig", "sigma", "unc", "uncertainty")
MOST_NAMED = 8
FAINTEST = 40.0
"""Magnitudes such as 99.99 stand for a missing value."""


def first_column(table: DataTable, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in table), None)


def quantity_named(text: str) -> str:
    """rv, V or K for any of their spellings, and "" for anything else."""
    plain = re.sub(r"[\W_]", "", text.lower())
    if re.fullmatch(r"\w\s*[-_]\s*[a-z]", text.strip().lower()) and plain not in ("mv", "mk", "ks"):
        return ""  # A colour: V-R is not a radial velocity.
    return next((quantity for quantity, pattern in SPELLINGS.items() if pattern.fullmatch(plain)), "")


def split_file_name(path: Path) -> tuple[str, str]:
    """ "delta_Cep_V.csv" as the star that it may name, and the quantity."""
    stem = path.name.removesuffix(".gz").rsplit(".", 1)[0]
    *star, last = re.split(r"[\s_.-]+", stem)
    # "T Vel" ends in a constellation, and not in a velocity.
    quantity = "" if last.lower() == "vel" and len(star) == 1 else quantity_named(last)
    return (" ".join(star) if quantity else stem.replace("_", " ")), quantity


def series_and_remark(table: DataTable, path: Path) -> tuple[DataTable, str]:
    """The rv (km/s), V and K rows of a table, and a sentence on any measurements that are left out.

    The columns are star, quantity, mjd, value, error and source. `star` is empty where the table has none.
    """
    mjd = times_as_mjd(table, time_column(table) or ("col1" if "col1" in table else None))
    source = np.full(len(table), "")
    for name in SOURCE_COLUMNS:
        if name in table:
            source = np.strings.strip(source + " " + as_text(table[name]))
    common = {"star": _stars(table), "mjd": mjd, "source": np.where(source == "", path.name, source)}
    parts = [
        DataTable(common | {"quantity": quantity, "value": value, "error": error})
        for quantity, value, error in _measurements(table, path)
    ]
    series = DataTable.concatenate(parts)
    known = np.isin(series["quantity"], list(SPELLINGS))
    measured = known & (np.abs(series["value"]) < np.where(series["quantity"] == "rv", np.inf, FAINTEST))
    dated = np.isfinite(series["mjd"])
    if not (measured & dated).any():
        raise InputError("It has no dated velocity (rv), V magnitude or K magnitude.")
    others = Counter(series["quantity"][~known].tolist())
    unused = [f"{count:,} of {name[:20] or 'no quantity'}" for name, count in others.most_common(MOST_NAMED)]
    if len(others) > MOST_NAMED:
        unused.append(f"those of {len(others) - MOST_NAMED:,} more quantities")
    if undated := np.count_nonzero(measured & ~dated):
        unused.append(f"{undated:,} without a date")
    remark = f"{path.name}: only dated rv, V and K are used. Rows passed over: {', '.join(unused)}."
    return series.take(measured & dated), remark if unused else ""


def _velocity_column(table: DataTable, name: str, alone: bool) -> tuple[Floats, Floats]:
    """A column of velocities and its errors, in km/s."""
    value, error = _with_error(table, name, alone)
    in_metres = _unit(table, name) in ("m/s", "ms-1") or name.endswith(("_m_s", "_ms"))
    return (value / 1000, error / 1000) if in_metres else (value, error)


def _measurements(table: DataTable, path: Path) -> list[tuple[Column, Floats, Floats]]:
    named = {
        name: "rv" if "/s" in _unit(table, name) and name == "v" else quantity_named(name)
        for name in table.columns
    }
    wide = {quantity: name for name, quantity in reversed(named.items()) if quantity}
    kind, value = first_column(table, QUANTITY_COLUMNS), first_column(table, VALUE_COLUMNS)
    if kind and value:
        spellings, which = np.unique(as_text(table[kind]), return_inverse=True)
        quantities = np.array([quantity_named(each) or each for each in spellings], dtype=str)[which]
        # The column's unit, if it is a speed, is that of the velocities in it.
        pair = np.where(
            quantities == "rv", _velocity_column(table, value, True), _with_error(table, value, True)
        )
        return [(quantities, pair[0], pair[1])]
    if not wide and value and (quantity := split_file_name(path)[1]):
        wide = {quantity: value}
    if not wide:
        raise InputError(
            "Nothing says what was measured. Name the columns rv, V or K, add a 'quantity' column, or end "
            f"the file's name in _rv, _V or _K. The columns are: {', '.join(table.columns)}."
        )
    found = {
        quantity: (_velocity_column if quantity == "rv" else _with_error)(table, name, len(wide) == 1)
        for quantity, name in wide.items()
    }
    if "K" not in found and "V" in found and "v_k" in table:
        found["K"] = found["V"][0] - table.numbers("v_k"), np.full(len(table), np.nan)
    return [(np.full(len(table), quantity), *pair) for quantity, pair in found.items()]


def _with_error(table: DataTable, name: str, alone: bool) -> tuple[Floats, Floats]:
    """A bare "error" column belongs to the value only if that is the table's one measurement."""
    stems = (name, name.removesuffix("mag").strip("_"))
    names = [
        joint.join(pair)
        for word in ERROR_WORDS
        for stem in stems
        for pair in ((word, stem), (stem, word))
        for joint in ("_", "")
    ]
    error = first_column(table, (*names, *((*ERROR_WORDS, "col3") if alone else ())))
    return table.numbers(name), table.numbers(error) if error else np.full(len(table), np.nan)


def _unit(table: DataTable, name: str) -> str:
    return table.units.get(name, "").lower().replace(" ", "").replace(".", "")


def _stated_stars(table: DataTable) -> Column:
    stars = np.full(len(table), "")
    for name in STAR_COLUMNS:
        if name in table:
            stars = np.where(stars == "", as_text(table[name]), stars)
    return stars


def _stars(table: DataTable) -> Column:
    # A "name" that changes with every row is a spectrum's, and not a star's.
    named = "name" in table and 3 * len(np.unique(table["name"])) <= len(table)
    return as_text(table["name"]) if named and not first_column(table, STAR_COLUMNS) else _stated_stars(table)


def as_velocities(table: DataTable) -> DataTable:
    """Velocities of spectra, row for row: name, star, instrument, flags, mjd, rv, e_rv."""
    column = next((name for name in table.columns if quantity_named(name) == "rv"), None)
    if column is None and (kind := first_column(table, QUANTITY_COLUMNS)):
        table = table.take(np.array([quantity_named(text) == "rv" for text in as_text(table[kind])], bool))
        column = first_column(table, VALUE_COLUMNS)
    if column is None or not len(table):
        raise InputError(f"It has no velocities (rv). The columns are: {', '.join(table.columns)}.")
    rv, e_rv = _velocity_column(table, column, alone=True)
    texts = {
        "name": ("name", "spectrum", "file", "filename", "id"),
        "instrument": ("instrument",),
        "flags": ("flags",),
    }
    columns = {
        name: as_text(table[found]) if (found := first_column(table, spellings)) else np.full(len(table), "")
        for name, spellings in texts.items()
    }
    columns["name"] = np.where(
        columns["name"] == "", np.arange(1, len(table) + 1).astype(str), columns["name"]
    )
    return DataTable(
        columns | {"star": _stated_stars(table), "mjd": times_as_mjd(table), "rv": rv, "e_rv": e_rv}
    )
