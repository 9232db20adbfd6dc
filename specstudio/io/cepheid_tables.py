"""Lists of Cepheids, and ready-made curves of Teff against phase."""

from enum import Enum

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text
from specstudio.io.quantities import angle_in_degrees
from specstudio.io.series import STAR_COLUMNS, first_column
from specstudio.io.tables import time_column, times_as_mjd

PERIOD_COLUMNS = ("period", "period_d", "period_days", "per", "p", "p_d", "p_days")
LOG_PERIOD_COLUMNS = ("logp", "log_p", "log_period", "logper")
EPOCH_COLUMNS = (
    *("epoch", "epoch_mjd", "mjd0", "mjd_0", "t0_mjd", "mjd_max", "epoch_jd", "epoch_hjd", "jd0", "jd_0"),
    *("hjd0", "hjd_0", "t0", "t_0", "tmax", "t_max"),
)
REDDENING_COLUMNS = ("ebv", "e_b_v", "e_bv", "eb_v", "reddening")
TEFF_COLUMNS = ("teff", "teff_k")
FEWEST_PHASES = 4


class TableKind(Enum):
    """In the order in which they are best loaded."""

    STARS = 0
    SERIES = 1
    TEFF_CURVES = 2


def table_kind(table: DataTable) -> TableKind:
    if "phase" in table and first_column(table, TEFF_COLUMNS) and "value" not in table:
        return TableKind.TEFF_CURVES
    name = first_column(table, (*STAR_COLUMNS, "name", "id"))
    facts = (*PERIOD_COLUMNS, *LOG_PERIOD_COLUMNS, *REDDENING_COLUMNS, "feh", "ra")
    if name and first_column(table, facts) and 2 * len(np.unique(table[name])) > len(table):
        return TableKind.STARS
    return (
        TableKind.STARS
        if not name and first_column(table, PERIOD_COLUMNS[:3]) and not time_column(table.without("epoch"))
        else TableKind.SERIES
    )


def as_stars(table: DataTable) -> DataTable:
    """`star`, and those of period, logp, epoch (MJD), ebv, feh, ra and dec (degrees) that the table has."""
    columns = {"star": as_text(table[first_column(table, (*STAR_COLUMNS, "name", "id")) or "star"])}
    for name, spellings in (
        ("period", PERIOD_COLUMNS),
        ("logp", LOG_PERIOD_COLUMNS),
        ("ebv", REDDENING_COLUMNS),
        ("feh", ("feh", "fe_h")),
        ("period_change", ("period_change",)),
    ):
        if found := first_column(table, spellings):
            columns[name] = table.numbers(found)
    # In lower case, "e(b-v)" reads as a column "e" with a unit.
    if table.units.get("e", "").lower() == "b-v":
        columns["ebv"] = table.numbers("e")
    if found := first_column(table, EPOCH_COLUMNS):
        columns["epoch"] = _epochs(table, found)
    columns |= {name: _degrees(table, name) for name in ("ra", "dec") if name in table}
    return DataTable(columns).take(columns["star"] != "")


def _epochs(table: DataTable, name: str) -> Floats:
    """An epoch is an MJD, as in the window, unless its name, unit or size says otherwise."""
    unit = table.units.get(name, "")
    heading = "jd" if "jd" in (name + unit).lower().replace("mjd", "") else "mjd"
    return times_as_mjd(DataTable({heading: table[name]}, {heading: unit}))


def _degrees(table: DataTable, name: str) -> Floats:
    unit, what = table.units.get(name, ""), f"Column '{name}'"
    cells = as_text(table[name]).tolist()
    angles = [angle_in_degrees(cell, unit, what, name == "ra") if cell else np.nan for cell in cells]
    if None in angles:
        raise InputError(f"{what} must hold degrees, or coordinates such as 22:29:10.3.")
    return np.array(angles)


def as_teff_curves(table: DataTable) -> dict[str, DataTable]:
    """By star ("" if the table names none): phase, teff and perhaps logg. Repeated phases are averaged."""
    values = {"teff": table.numbers(first_column(table, TEFF_COLUMNS) or "teff")}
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
