"""Lists of Cepheids, and ready-made curves of Teff against phase."""

import re
from dataclasses import replace
from enum import Enum

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text, is_text
from specstudio.io.quantities import julian_label
from specstudio.io.series import SOURCE_COLUMNS, STAR_COLUMNS, other_columns
from specstudio.io.tables import measures, time_column, times_as_mjd
from specstudio.io.tables.names import ERROR_WORDS, first_column

PERIOD_COLUMNS = ("period", "per", "p")
LOG_PERIOD_COLUMNS = ("logp", "log_p", "log_period", "logper")
EPOCH_COLUMNS = (
    *("epoch", "epoch_mjd", "mjd0", "mjd_0", "t0_mjd", "mjd_max", "epoch_jd", "epoch_hjd", "jd0", "jd_0"),
    *("hjd0", "hjd_0", "t0", "t_0", "tmax", "t_max"),
)
REDDENING_COLUMNS = ("ebv", "e_b_v", "e_bv", "eb_v", "reddening")
REDDENING_ERRORS = tuple(
    f"{pre}{name}{post}" for name in REDDENING_COLUMNS for pre, post in (("e_", ""), ("", "_err"))
)
EVIDENCE_COLUMNS = ("e_teff", *ERROR_WORDS, *SOURCE_COLUMNS)
FEWEST_PHASES = 4
EQUINOXES = (1900, 2050)
"""An "epoch" between these years is that of the coordinates."""
EARLIEST_EPOCH = 15_000
"""MJD, in 1899. A smaller bare number is more likely a shortened Julian date."""


class TableKind(Enum):
    """In the order in which they are best loaded."""

    STARS = 0
    SERIES = 1
    TEFF_CURVES = 2


def table_kind(table: DataTable) -> TableKind:
    if "phase" in table and "teff" in table and "value" not in table:
        # Observed temperatures have dates, errors or sources. So has our own IRSB curve, with its radius.
        is_observed = time_column(table) or first_column(table, EVIDENCE_COLUMNS)
        is_curve = not is_observed or any(name.startswith("radius") for name in table.columns)
        return TableKind.TEFF_CURVES if is_curve else TableKind.SERIES
    name = first_column(table, (*STAR_COLUMNS, "name", "id"))
    facts = (*PERIOD_COLUMNS, *LOG_PERIOD_COLUMNS, *REDDENING_COLUMNS, "feh", "ra", "dec")
    if name and first_column(table, facts) and 2 * len(np.unique(table[name])) > len(table):
        return TableKind.STARS
    return (
        TableKind.STARS
        if not name and first_column(table, PERIOD_COLUMNS[:1]) and not time_column(table.without("epoch"))
        else TableKind.SERIES
    )


def as_stars(table: DataTable) -> DataTable:
    """`star`, and those of period (days), logp, epoch (MJD), ebv, e_ebv, feh, ra and dec that it has."""
    read = [first_column(table, (*STAR_COLUMNS, "name", "id")) or "star"]
    columns = {"star": as_text(table[read[0]])}
    for name, spellings, measure in (
        ("period", PERIOD_COLUMNS, measures.PERIOD),
        ("logp", LOG_PERIOD_COLUMNS, measures.LOG_PERIOD),
        ("ebv", REDDENING_COLUMNS, measures.REDDENING),
        ("e_ebv", REDDENING_ERRORS, measures.REDDENING),
        ("feh", ("feh", "fe_h"), measures.METALLICITY),
        ("period_change", ("period_change",), measures.PERIOD_CHANGE),
        ("ra", ("ra",), measures.RA),
        ("dec", ("dec",), measures.DEC),
    ):
        if found := first_column(table, spellings):
            columns[name] = measures.measured(table, found, measure)[0]
            read.append(found)
    # An offset in the heading ends the name: t0_2450000.
    stems = {re.sub(r"_\d{5,}.*|_2_4.*", "", name): name for name in table.columns}
    if found := next((stems[name] for name in EPOCH_COLUMNS if name in stems), None):
        columns["epoch"] = _epochs(table, found)
        read.append(found)
    if "ra" not in columns:
        columns.pop("dec", None)
    remarks = (*(f"Passed over {names}." for names in other_columns(table, read)), *table.remarks)
    return replace(DataTable(columns).take(columns["star"] != ""), remarks=remarks)


def _epochs(table: DataTable, name: str) -> Floats:
    """An epoch is an MJD, as in the window, unless its name, unit or size says otherwise."""
    unit, values = table.units.get(name, ""), table[name]
    heading = name if julian_label(f"{name} {unit}") else "mjd"
    if heading == "mjd" and not is_text(values) and len(known := values[values > 0]):
        if np.all((known >= EQUINOXES[0]) & (known <= EQUINOXES[1])):
            return np.full(len(table), np.nan)
        heading = name if known.min() < EARLIEST_EPOCH else heading
    return times_as_mjd(DataTable({heading: values}, {heading: unit}), heading)


def as_teff_curves(table: DataTable) -> dict[str, DataTable]:
    """By star ("" if the table names none): phase, teff and perhaps logg. Repeated phases are averaged."""
    values = {"teff": table.numbers("teff")}
    phase, column = table.numbers("phase"), first_column(table, STAR_COLUMNS)
    stars = as_text(table[column]) if column else np.full(len(table), "")
    known = np.isfinite(phase) & np.isfinite(values["teff"])
    if np.any((values["teff"][known] < 1000) | (values["teff"][known] > 1e5)):
        raise InputError("Its temperatures must be in kelvin.")
    if "logg" in table and np.isfinite(table.numbers("logg")[known]).all():
        values["logg"] = table.numbers("logg")
    curves = {}
    for star in dict.fromkeys(stars[known].tolist()):
        rows = known & (stars == star)
        phases, which = np.unique(np.round(phase[rows] % 1, 9) % 1, return_inverse=True)
        if len(phases) >= FEWEST_PHASES:
            means = {
                name: np.bincount(which, each[rows]) / np.bincount(which) for name, each in values.items()
            }
            curves[star] = DataTable({"phase": phases} | means, {"teff": "K"})
    if not curves:
        raise InputError(
            f"A Teff curve needs at least {FEWEST_PHASES} phases, counted in cycles from 0 to 1."
        )
    return curves
