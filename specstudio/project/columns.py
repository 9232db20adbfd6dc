"""One table of all that a project knows of each spectrum: its labels, and every result that is current.

No job reads it. Jobs read the catalogue, so a result cannot be trained on, or tell one star from another.
"""

import re
import threading
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.label_text import KNOWN_PREFIX
from specstudio.engine.stars import identify_stars
from specstudio.engine.table import DataTable, as_text, with_gaps
from specstudio.project.catalogue import (
    CATALOGUE_SHELVES,
    ENTRIES,
    LABELS,
    described,
    positions,
)
from specstudio.project.column_names import ResultKind, result_kind
from specstudio.project.column_snapshot import Columns as Columns
from specstudio.project.column_snapshot import LeftOut
from specstudio.project.result_columns import HARMLESS, RESULT_SHELVES, found_results, yes_or_no
from specstudio.project.store import Project, Shelf
from specstudio.project.where import NO_FLAGS

COLUMN_SHELVES: tuple[Shelf[Any], ...] = tuple(dict.fromkeys((*CATALOGUE_SHELVES, *RESULT_SHELVES)))
_NOT_RESULTS = ("id", "name", "file", "mjd")
"""A result's table repeats these from the catalogue."""
_FINDING_STARS = threading.Lock()
"""Several jobs ask after an edit. If each did the work, together they would starve the window."""


def project_columns(project: Project) -> Columns:
    """Ask in a job: the first call after an edit checks every result, and finds the stars."""
    while True:
        revision = project.revision(*COLUMN_SHELVES)
        # An edit made meanwhile leaves parts that do not fit together, whether or not that raises.
        try:
            columns = project.derived(_project_columns, *COLUMN_SHELVES)
        except (IndexError, ValueError):
            if revision == project.revision(*COLUMN_SHELVES):
                raise
        else:
            if revision == project.revision(*COLUMN_SHELVES):
                return columns


def all_columns(project: Project) -> DataTable:
    """A row for each spectrum: the catalogue, `star`, `night`, `airmass` and every current result."""
    return project_columns(project).table


def out_of_date(project: Project) -> tuple[LeftOut, ...]:
    return project_columns(project).left_out


def _project_columns(project: Project) -> Columns:
    table, found = without_results(project), found_results(project)
    for result in found:
        table = with_result(table, result.kind, result.table)
    return Columns(table, tuple(result.left_out for result in found if result.left_out))


def without_results(project: Project) -> DataTable:
    """The catalogue with `star`, `night` and `airmass`. Ask in a job."""
    with _FINDING_STARS:
        return project.derived(_without_results, ENTRIES, LABELS)


def _without_results(project: Project) -> DataTable:
    table = described(project)
    # Equal labels are reason enough to keep spectra in one fold, but not to average them as one star.
    naming = {name: table[name] for name in ("star", "object", "name", "ra", "dec") if name in table}
    star = identify_stars(DataTable(naming)).name
    if "star" in table and np.any(((given := as_text(table["star"])) != star) & (given != "")):
        table = _set_aside(table, ["star"])
    return table.with_columns({"star": star})


def with_result(table: DataTable, kind: ResultKind, result: DataTable) -> DataTable:
    """`table` beside a result's rows, by `id`. Whether they are current is the caller's concern.

    `flags` is "ok" where there are none, and missing where there is no result. `flagged` is "yes" for a
    failure or a flag that casts doubt. Labels that have the result's names, as those of an exported table
    that was joined again do, become `known_fit_teff` and so on.
    """
    names = {name: kind.column(name) for name in (*result.columns, "flagged") if name not in _NOT_RESULTS}
    if any(name in table for name in names.values()):
        table = _set_aside(table, [name for name in table.columns if result_kind(name) is kind])
    if not len(result):
        return table
    own = result.with_columns(_flag_columns(result["flags"])).without(*_NOT_RESULTS).renamed(names)
    # A result for every spectrum is not copied: that of a survey takes 100 MB.
    if not np.array_equal(result["id"], table["id"]):
        own = _placed(own, positions(result["id"], table["id"]))
    units = {name: unit for name, unit in own.units.items() if name in own}
    return DataTable(table.columns | own.columns, table.units | units)


def _flag_columns(flags: Column) -> dict[str, Column]:
    cells, which = np.unique(flags, return_inverse=True)
    doubtful = np.array([not HARMLESS.issuperset(cell.split()) for cell in cells.tolist()])
    return {"flags": np.where(flags == "", NO_FLAGS, flags), "flagged": yes_or_no(doubtful)[which]}


def _placed(table: DataTable, rows: Ints) -> DataTable:
    return DataTable({name: with_gaps(column, rows) for name, column in table.columns.items()}, table.units)


def _set_aside(table: DataTable, names: list[str]) -> DataTable:
    """An error stays with its value: `e_fit_teff` becomes `e_known_fit_teff`."""
    prefix = KNOWN_PREFIX
    while True:
        free = {name: re.sub("^(e_)?", rf"\g<0>{prefix}", name) for name in names}
        if not any(name in table for name in free.values()):
            return table.renamed(free)
        prefix += KNOWN_PREFIX
