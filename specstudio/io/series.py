"""Dated measurements of variable stars, as one long table, a wide one, or a file for each quantity."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text, is_text
from specstudio.io.quantities import is_unit_of
from specstudio.io.tables import measures, time_column, times_as_mjd
from specstudio.io.tables.measures import measured
from specstudio.io.tables.names import IN_DOUBT, error_column, first_column, split_suffix

SPELLINGS = {
    "rv": ("rv|vrad", "(?:h?rv|vrad|vhel(?:io)?|vbary|vel|(?:radial)?velocit(?:y|ies))(?:kms|ms)?", "vr"),
    "V": ("v", "(?:johnson|mag)?v(?:mag|band)?", "mv"),
    "K": ("k", "(?:mag)?ks?(?:mag|band|2mass)?", "mks?"),
    "teff": ("teffk?",),
    "diam": ("diam(?:eter)?|angulardiameter|theta(?:ld)?", "thetaud"),
}
"""The surest first: Mv beside V is an absolute magnitude, and VR beside RV a colour."""
MEASURES = {
    "rv": measures.VELOCITY,
    "V": measures.MAGNITUDE,
    "K": measures.MAGNITUDE,
    "teff": measures.TEFF,
    "diam": measures.DIAMETER,
}
NEEDS_NO_DATE = ("teff", "diam")
"""Evidence that is often published by phase."""
STAR_COLUMNS = ("star", "cepheid", "object", "target")
QUANTITY_COLUMNS = ("quantity", "band", "filter", "passband", "observable", "type")
VALUE_COLUMNS = ("value", "mag", "magnitude", "col2")
SOURCE_COLUMNS = ("source", "reference", "ref", "observer", "instrument", "system")
UNIT_COLUMNS = ("unit", "units")
MOST_NAMED = 8
COLOURS = (-0.5, 3.0)
"""The range of V-R. No pulsating star's velocities keep within it."""
BRIGHTEST, BRIGHT_SHARE, SMALLEST_CODE = -1.5, 0.1, 9.0
"""Sirius. Where more values than stray ones or codes (-9.99) outshine it, Mv is absolute and v a velocity."""


def quantity_named(text: str) -> str:
    """rv, V, K, teff or diam for any of their spellings, and "" for anything else."""
    return _spelling(text)[0]


def _spelling(text: str) -> tuple[str, int]:
    """The quantity, and the rank of this spelling of it."""
    text = unicodedata.normalize("NFKC", text).strip().lower().removesuffix(IN_DOUBT)
    plain = re.sub(r"[\W_]", "", text)
    if re.fullmatch(r"\w\s*[-−–_]\s*[a-z]", text) and plain not in ("mv", "mk", "ks"):
        return "", 0  # A colour: V-R is not a radial velocity.
    found = (
        (quantity, rank)
        for stem in (plain, split_suffix(text)[0].replace("_", ""))
        for quantity, patterns in SPELLINGS.items()
        for rank, pattern in enumerate(patterns)
        if re.fullmatch(pattern, stem)
    )
    return next(found, ("", 0))


def _quantity_of(text: str, values: Column, unit: str) -> str:
    """What a column or a band holds, where its unit or its values overrule its name."""
    quantity, plain = quantity_named(text), re.sub(r"[\W_]", "", text.lower())
    if is_text(values):
        return quantity
    known = values[np.isfinite(values)]
    is_speed = "s" in unit.lower() and is_unit_of(unit, "km/s")
    if re.fullmatch(r"v(?:_\d)?", split_suffix(text)[0]) and is_speed:
        return "rv"
    is_colour = plain == "vr" and not is_speed and np.all((known > COLOURS[0]) & (known < COLOURS[1]))
    known = known[~measures.is_code(known, SMALLEST_CODE)]
    is_too_bright = plain in ("v", "mv") and np.count_nonzero(known < BRIGHTEST) > BRIGHT_SHARE * len(known)
    return "" if is_colour or is_too_bright else quantity


def split_file_name(path: Path) -> tuple[str, str]:
    """ "delta_Cep_V.csv" as the star that it may name, and the quantity."""
    stem = path.name.removesuffix(".gz").rsplit(".", 1)[0]
    *star, last = re.split(r"[\s_.-]+", stem)
    # "T Vel" ends in a constellation, and not in a velocity.
    quantity = "" if last.lower() == "vel" and len(star) == 1 else quantity_named(last)
    return (" ".join(star) if quantity else stem.replace("_", " ")), quantity


def series_and_remark(table: DataTable, path: Path) -> tuple[DataTable, str]:
    """star, quantity, mjd, phase, value, error, source and system, with a row for each measurement.

    The quantities are rv (km/s), V, K, teff (K) and diam (mas). `star` is empty where the table has no
    column for it. A teff or a diam may have a phase in place of its date.
    The remark is on any measurements that are left out.
    """
    common = _circumstances(table, path)
    kind, value = first_column(table, QUANTITY_COLUMNS), first_column(table, VALUE_COLUMNS)
    if kind and value:
        parts, unused = _long(table, common, kind, value)
        read = [kind, value, error_column(table, value, alone=True), first_column(table, UNIT_COLUMNS)]
    else:
        (parts, read), unused = _wide(table, common, path), []
    time = [time_column(table) or "col1", "year", "month", "day", "phase"]
    unused += other_columns(table, [*read, *time, *SOURCE_COLUMNS, *STAR_COLUMNS, "name"])
    series = DataTable.concatenate(
        parts or [_rows(common.take(slice(0)), "", "", (np.empty(0), np.empty(0)))]
    )
    known = np.isfinite(series["value"])
    phased = np.isin(series["quantity"], NEEDS_NO_DATE) & np.isfinite(series["phase"])
    series = series.take(known & (np.isfinite(series["mjd"]) | phased))
    if not len(series):
        raise InputError("It has no dated velocity (rv), V magnitude or K magnitude.")
    if undated := np.count_nonzero(known) - len(series):
        unused.append(f"{undated:,} without a date")
    passed_over = f"Only dated {', '.join(SPELLINGS)} are used. Passed over: {', '.join(unused)}."
    remark = " ".join([passed_over, *table.remarks] if unused else table.remarks)
    in_order = np.lexsort((series["quantity"], series["row"]))
    return series.take(in_order).without("row"), remark and f"{path.name}: {remark}"


def other_columns(table: DataTable, read: Iterable[str | None]) -> list[str]:
    """A phrase for the columns that were not read, if there are any."""
    names = list(table.without(*filter(None, read)).columns)
    more = f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
    return [f"the column{'s' * (len(names) > 1)} {', '.join(names[:MOST_NAMED])}{more}"] if names else []


def _circumstances(table: DataTable, path: Path) -> DataTable:
    """Of each row: what is the same for all that was measured in it."""
    unknown, blank = np.full(len(table), np.nan), np.full(len(table), "")
    source = blank
    for name in SOURCE_COLUMNS:
        if name in table:
            source = np.strings.strip(source + " " + as_text(table[name]))
    if time_column(table) or "phase" not in table:
        mjd = times_as_mjd(table, "col1" if "col1" in table and not time_column(table) else None)
    else:
        mjd = unknown
    return DataTable(
        {
            "row": np.arange(len(table)),
            "star": _stars(table),
            "mjd": mjd,
            "phase": table.numbers("phase") if "phase" in table.numeric_names() else unknown,
            "source": np.where(source == "", path.name, source),
            "system": as_text(table["system"]) if "system" in table else blank,
        }
    )


def _long(table: DataTable, common: DataTable, kind: str, value: str) -> tuple[list[DataTable], list[str]]:
    """The rows of each quantity, and what was passed over."""
    bands, parts = as_text(table[kind]), []
    counts, unit_column = Counter(bands.tolist()), first_column(table, UNIT_COLUMNS)
    row_units = as_text(table[unit_column]) if unit_column else np.full(len(table), "")
    named = {
        band: _quantity_of(band, table[value][bands == band], "") for band in counts if quantity_named(band)
    }
    for band, quantity in named.items():
        # Beside V, v is Strömgren's and Mv is absolute.
        if not quantity or (quantity in named and re.fullmatch(r"v|[Mm]_?[VvKk]", band)):
            continue
        units = _units_for(quantity, table.units, named)
        for unit in np.unique(row_units[bands == band]).tolist():
            rows = (bands == band) & (row_units == unit)
            given = DataTable(table.take(rows).columns, units | ({value: unit} if unit else {}))
            pair = measured(given, value, MEASURES[quantity], error_column(table, value, alone=True))
            parts.append(_rows(common.take(rows), quantity, band, pair))
        del counts[band]
    unused = [f"{count:,} of {name[:20] or 'no quantity'}" for name, count in counts.most_common(MOST_NAMED)]
    if len(counts) > MOST_NAMED:
        unused.append(f"those of {len(counts) - MOST_NAMED:,} more quantities")
    return parts, unused


def _units_for(quantity: str, units: dict[str, str], named: dict[str, str]) -> dict[str, str]:
    """In a column of several quantities, a unit is that of the rows which it fits: "m/s", "km/s or mag"."""
    own, others = MEASURES[quantity].unit, {MEASURES[other].unit for other in named.values() if other}
    fitting = {}
    for name, stated in units.items():
        parts = re.split(r" *(?:[,;|]| or | and ) *", stated)
        foreign = [part for part in parts if any(is_unit_of(part, other) for other in others - {own})]
        fitting[name] = ", ".join(part for part in parts if part not in foreign)
    return fitting


def _wide(table: DataTable, common: DataTable, path: Path) -> tuple[list[DataTable], list[str | None]]:
    """A part for each quantity's surest column, and the columns that were read."""
    wide: dict[str, str] = {}
    for name in sorted(table.columns, key=lambda name: _spelling(name)[1]):
        quantity = _quantity_of(name, table[name], table.units.get(name) or split_suffix(name)[1])
        if quantity and quantity not in wide:
            wide[quantity] = name
    if not wide and (value := first_column(table, VALUE_COLUMNS)) and (quantity := split_file_name(path)[1]):
        wide = {quantity: value}
    if not wide:
        raise InputError(
            "Nothing says what was measured. Name the columns rv, V or K, add a 'quantity' column, or end "
            f"the file's name in _rv, _V or _K. The columns are: {', '.join(table.columns)}."
        )
    # A Teff beside the one measurement does not make a bare "error" doubtful.
    main = [quantity for quantity in wide if quantity not in NEEDS_NO_DATE] or list(wide)
    errors = {quantity: error_column(table, name, main == [quantity]) for quantity, name in wide.items()}
    found = {
        quantity: measured(table, name, MEASURES[quantity], errors[quantity])
        for quantity, name in wide.items()
    }
    read = [*wide.values(), *errors.values()]
    if "K" not in found and "V" in found and "v_k" in table:
        read.append("v_k")
        found["K"] = (
            found["V"][0] - measured(table, "v_k", measures.MAGNITUDE)[0],
            np.full(len(table), np.nan),
        )
    bands = {quantity: f"{name} {table.units.get(name, '')}" for quantity, name in wide.items()}
    return [_rows(common, quantity, bands.get(quantity, ""), pair) for quantity, pair in found.items()], read


def _rows(common: DataTable, quantity: str, band: str, pair: tuple[Floats, Floats]) -> DataTable:
    system = common["system"]
    if quantity == "K" and re.search(r"k_?s|2mass", band.lower()):
        system = np.where(system == "", "2MASS Ks", system)
    return common.with_columns(
        {"quantity": np.full(len(common), quantity), "value": pair[0], "error": pair[1], "system": system}
    )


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
    named = [n for n in table.columns if _quantity_of(n, table[n], table.units.get(n, "")) == "rv"]
    column = min(named, key=lambda name: _spelling(name)[1], default=None)
    if column is None and (kind := first_column(table, QUANTITY_COLUMNS)):
        table = table.take(np.array([quantity_named(text) == "rv" for text in as_text(table[kind])], bool))
        column = first_column(table, VALUE_COLUMNS)
    if column is None or not len(table):
        raise InputError(f"It has no velocities (rv). The columns are: {', '.join(table.columns)}.")
    rv, e_rv = measured(table, column, measures.VELOCITY, error_column(table, column, alone=True))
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
