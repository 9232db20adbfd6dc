"""Knowing a stack's spectra again after it has been rewritten, so that each keeps its id."""

import hashlib

import numpy as np

from specstudio.engine.arrays import Bools, Column
from specstudio.engine.table import DataTable, as_text
from specstudio.io.spectra import SpectrumFile
from specstudio.project.catalogue import positions
from specstudio.project.origins import stacks_in

_EVIDENCE = (("flux", "name"), ("flux",), ("name", "mjd"), ("name",))
"""Surest first. A script may number its spectra afresh, so no name counts once one is seen to have moved."""


def roster_of(file: SpectrumFile) -> DataTable:
    """What tells each spectrum from the others: its `name`, `mjd` and a digest of its `flux`. No ids yet."""
    fluxes = (flux for stack in stacks_in(file) for flux in np.ascontiguousarray(stack.flux, np.float32))
    digests = [hashlib.sha256(flux).hexdigest()[:16] for flux in fluxes]
    labels = file.labels or DataTable()
    stated = as_text(labels["name"]) if "name" in labels else np.full(len(file), "")
    names = stated if len(file) > 1 else file.summary["name"]
    return _roster(
        np.full(len(file), -1), np.arange(len(file)), names, file.summary["mjd"], np.array(digests)
    )


def is_numbered(rows: DataTable) -> Bools:
    """Which rows are of a stack's nameless spectra, which are called after their place in it."""
    places = np.strings.add("-", (rows["source_row"] + 1).astype(str))
    return np.strings.endswith(rows["name"], places) & rows["source_row"].any()


def roster_from(rows: DataTable) -> DataTable:
    """As much of a roster as a file's rows of the catalogue hold."""
    names = np.where(is_numbered(rows), "", rows["name"])
    return _roster(rows["id"], rows["source_row"], names, rows["mjd"], np.full(len(rows), ""))


def _roster(*columns: Column) -> DataTable:
    return DataTable(dict(zip(("id", "source_row", "name", "mjd", "flux"), columns, strict=True)))


def carried_over(old: DataTable, new: DataTable) -> DataTable:
    """The new roster, with the old id of each spectrum that is known again. Only one-to-one matches count.

    Those that have left the file follow, with `source_row` -1, so that they are known if they come back.
    """
    found = np.full(len(new), -1)
    for columns in _EVIDENCE:
        if "flux" not in columns and np.any((old["name"][found] != new["name"]) & (found >= 0)):
            break
        unclaimed, unknown = np.setdiff1d(np.arange(len(old)), found), np.flatnonzero(found < 0)
        known, wanted = _keys(old.take(unclaimed), columns), _keys(new.take(unknown), columns)
        found[unknown] = np.append(unclaimed, -1)[np.where(wanted == "", -1, positions(known, wanted))]
    gone = old.take(np.setdiff1d(np.arange(len(old)), found))
    return DataTable.concatenate(
        [
            new.with_columns({"id": np.where(found < 0, new["id"], old["id"][found])}),
            gone.with_columns({"source_row": np.full(len(gone), -1)}),
        ]
    )


def _keys(roster: DataTable, columns: tuple[str, ...]) -> Column:
    """Empty for a row that these columns do not single out."""
    keys = np.array(
        [repr(row) for row in zip(*(roster[name].tolist() for name in columns), strict=True)], str
    )
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.where((counts[which] == 1) & (roster[columns[0]] != ""), keys, "")
