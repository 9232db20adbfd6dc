"""Format 1's velocities, prepared spectra and Cepheids. The stars and the decisions are as they were."""

from typing import Any

import numpy as np

from specstudio.engine.table import DataTable
from specstudio.project.catalogue import catalogue, positions
from specstudio.project.cepheids.labels import STATUSES
from specstudio.project.codec import typed
from specstudio.project.preparation import PREPARED, PREPARED_INDEX
from specstudio.project.store import Cache, OldRecords, Project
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
                edit.put(cache, typed(record, cache.kind))
        for record in old.take("velocities").values():
            edit.put(VELOCITIES, _velocities(typed(record, DataTable), catalogue(project)))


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
