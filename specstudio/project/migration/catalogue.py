"""Format 1's spectra, files and labels. Every id stays as it is."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, is_missing
from specstudio.io.tables import checked_labels
from specstudio.project.catalogue import ENTRIES, LABELS, entries, label_names
from specstudio.project.identity import roster_from, roster_of
from specstudio.project.quality import measure_snr
from specstudio.project.sources import SOURCES, first_id, open_source
from specstudio.project.store import OldRecords, Project


def migrate(old: OldRecords, project: Project) -> None:
    rows, sources = entries(project), project.items(SOURCES)
    if not len(rows):
        return
    pointed = [key for key, it in sources.items() if (it.options.ra, it.options.dec) != (None, None)]
    with project.edit("Migrate") as edit:
        edit.put(ENTRIES, _without_codes(rows).with_columns({"pointed": np.isin(rows["source"], pointed)}))
        for name, layer in project.items(LABELS).items():
            edit.put(LABELS, replace(layer, table=_without_codes(layer.table)), name)
        for key in set(rows["source"][rows["source_row"] > 0].tolist()):
            names = roster_from(rows.take(rows["source"] == key))["name"].tolist()
            # Where names do not tell a stack's spectra apart, only their flux will once it is rewritten.
            if len(set(names) - {""}) < len(names):
                with suppress(InputError):
                    file = open_source(project, key)
                    roster = roster_of(file).with_columns({"id": first_id(key) + np.arange(len(file))})
                    edit.put(SOURCES, replace(sources[key], roster=roster), key)
    measure_snr(project)


def _without_codes(table: DataTable) -> DataTable:
    """Format 1 took 9999 for a label. Whatever was trained on one becomes stale."""
    for name in label_names(table):
        with suppress(InputError):
            blank = is_missing(checked_labels(DataTable({name: table[name]}, table.units))[name])
            if np.any(blank & ~is_missing(table[name])):
                table = table.with_columns({name: np.where(blank, np.nan, table[name])})
    return table
