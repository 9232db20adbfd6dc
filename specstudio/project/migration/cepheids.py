"""Format 1's velocities, prepared spectra and Cepheids."""

from dataclasses import replace
from typing import Any

import numpy as np

from specstudio.engine.cepheids.k_systems import SAAO, stated_systems, system_named
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import catalogue, positions
from specstudio.project.cepheids.labels import STATUSES
from specstudio.project.cepheids.spectra import matches, own_catalogue, stored_decisions
from specstudio.project.cepheids.stars import STARS, get_star
from specstudio.project.codec import typed
from specstudio.project.preparation import PREPARED, PREPARED_INDEX
from specstudio.project.store import Cache, Edit, OldRecords, Project
from specstudio.project.velocities import VELOCITIES, conditions

_CACHES: dict[str, Cache[Any]] = {
    "prepared": PREPARED,
    "prepared_index": PREPARED_INDEX,
    "cepheid_standings": STATUSES,
}
"""They are carried over, since the raw files may be out of reach."""


def migrate(old: OldRecords, project: Project) -> None:
    with project.edit("Migrate") as edit:
        for name, cache in _CACHES.items():
            for record in old.take(name).values():
                if cache is STATUSES:
                    record["by_star"] = {
                        key: it for key, it in record["by_star"].items() if _holds(project, key)
                    }
                edit.put(cache, typed(record, cache.kind))
        _keep_periods(project, edit)
        for record in old.take("velocities").values():
            edit.put(VELOCITIES, _velocities(typed(record, DataTable), catalogue(project)))


def _holds(project: Project, key: str) -> bool:
    """Whether format 1's labels stand. It found no periods, and took all K magnitudes to be SAAO."""
    if (star := project.get(STARS, key)) is None or star.series is None:
        return True
    stated = stated_systems(star.series)[star.series["quantity"] == "K"]
    return star.settings.period is not None and all(
        system_named(text) in (None, SAAO) for text in set(stated)
    )


def _keep_periods(project: Project, edit: Edit) -> None:
    """Format 1 took every period as given, so adopted shifts count from it, however rough it is."""
    decisions = stored_decisions(project)
    shifted = np.isin(own_catalogue(project)["id"], decisions["id"][np.isfinite(decisions["shift"])])
    for key in set(matches(project)[shifted].tolist()) - {""}:
        star = get_star(project, key)
        edit.put(STARS, replace(star, settings=replace(star.settings, check_period=False)), key)


def _velocities(table: DataTable, spectra: DataTable) -> DataTable:
    """Format 1 wrote a failure's message in `flags`, and gave no weight to an `rv` label."""
    found = positions(spectra["id"], table["id"])
    table, rows = table.take(found >= 0), spectra.take(found[found >= 0])
    if not len(table):
        return DataTable()
    failed = table["template"] == ""
    believed = failed & (rows["frame"] == "rest") & (rows["medium"] != "")
    shift = np.where(believed, 0.0, table["shift"])
    columns = {
        "shift": shift,
        "flags": np.where(failed, "failed", table["flags"]),
        "reason": np.where(failed, table["flags"], ""),
        "no_shift": np.where(np.isnan(shift), "Its velocity cannot be measured: " + table["flags"], ""),
        "given_rv": conditions(rows)["given_rv"],
    }
    return table.renamed({name: f"given_{name}" for name in ("mjd", "ra", "dec")}).with_columns(columns)
