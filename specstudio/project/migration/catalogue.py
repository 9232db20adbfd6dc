"""Format 1's spectra, files and labels. Every id stays as it is."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.project.catalogue import ENTRIES, entries
from specstudio.project.identity import roster_from, roster_of
from specstudio.project.sources import SOURCES, first_id, open_source
from specstudio.project.store import OldRecords, Project


def migrate(old: OldRecords, project: Project) -> None:
    rows, sources = entries(project), project.items(SOURCES)
    if not len(rows):
        return
    pointed = [key for key, it in sources.items() if (it.options.ra, it.options.dec) != (None, None)]
    with project.edit("Migrate") as edit:
        edit.put(ENTRIES, rows.with_columns({"pointed": np.isin(rows["source"], pointed)}))
        for key in set(rows["source"][rows["source_row"] > 0].tolist()):
            names = roster_from(rows.take(rows["source"] == key))["name"].tolist()
            # Where names do not tell a stack's spectra apart, only their flux will once it is rewritten.
            if len(set(names) - {""}) < len(names):
                with suppress(InputError):
                    file = open_source(project, key)
                    roster = roster_of(file, first_id(key) + np.arange(len(file)))
                    edit.put(SOURCES, replace(sources[key], roster=roster), key)
