"""Every star's results in one table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.irsb_result import IrsbFlag
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.star_names import star_key
from specstudio.engine.table import DataTable, is_text
from specstudio.project.cepheids.stars import REMEMBERED, Star, irsb, solve
from specstudio.project.where import rows_where

_NUMBERS = (
    "period e_period epoch ebv distance_pc e_distance_pc radius_rsun e_radius_rsun teff_mean e_teff teff_min "
    "teff_max abs_k log_luminosity p_factor"
)
_BLANK = {"key": "", "star": "", **dict.fromkeys(_NUMBERS.split(), np.nan), "flags": "", "reason": ""}
_UNITS = {"period": "d", "distance": "pc", "radius": "solRad", "teff": "K", "ebv": "mag", "abs": "mag"}


@lru_cache(maxsize=REMEMBERED)
def _row(star: Star) -> dict[str, Any]:
    solution = solve(star)
    row = _BLANK | {"key": star_key(star.name), "star": star.name, "ebv": star.settings.ebv}
    row["reason"], folded, result = solution.irsb_problem, solution.folded, solution.irsb
    if folded is None:
        return row
    row |= {
        "period": folded.ephemeris.period,
        "epoch": folded.ephemeris.epoch,
        "flags": flag_text(folded.flags),
    }
    try:
        # A given period's own error is not known.
        row["e_period"] = folded.steady().e_period if folded.flags else np.nan
        if star.settings.ebv is None:
            # The radius alone does not depend on the reddening.
            result = irsb(replace(star, settings=replace(star.settings, ebv=0.0)))
            flags = [flag for flag in result.flags if flag is not IrsbFlag.OFF_TABLE]
            radius = {name: value for name, value in result.summary().items() if "radius" in name}
            return row | radius | {"p_factor": result.p_factor, "flags": flag_text([*folded.flags, *flags])}
    except InputError as error:
        return row | {"reason": str(error)}
    if result is None:
        return row
    luminosity = np.mean(result.curves["radius"] ** 2 * (result.curves["teff"] / physics.SOLAR_TEFF) ** 4)
    more = {"k_systems": result.k_systems, "abs_k": result.absolute_k, "log_luminosity": np.log10(luminosity)}
    return row | result.summary() | more | {"flags": flag_text([*folded.flags, *result.flags])}


@one_blas_thread()
def sample_table(stars: Sequence[Star], progress: Progress = SILENT) -> DataTable:
    """A row for each star that has observations. Where a result is missing, `reason` says why."""
    observed = sorted((star for star in stars if star.series), key=lambda star: star.name.casefold())
    rows: list[dict[str, Any]] = []
    for star in observed:
        progress.report(len(rows) / len(observed), f"Solving {star.name}")
        rows.append(_row(star))
    table = DataTable.from_rows(rows or [_BLANK]).take(slice(len(rows)))
    kinds = {name: name.removeprefix("e_").split("_")[0] for name in table.columns}
    return DataTable(table.columns, {name: _UNITS[kind] for name, kind in kinds.items() if kind in _UNITS})


def filtered(table: DataTable, text: str) -> DataTable:
    """The rows that meet a condition such as "period > 20", or whose name, status or flags hold the text."""
    if any(sign in text for sign in "<>="):
        return table.take(rows_where(table, text))
    found = np.strings.find(table["key"], star_key(text) or " ") >= 0
    for column in filter(is_text, table.without("key", "reason", "k_systems").columns.values()):
        found |= np.strings.find(np.strings.lower(column), text.strip().lower()) >= 0
    return table.take(found)
