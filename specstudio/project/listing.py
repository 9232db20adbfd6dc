"""The rows and columns that the table of spectra shows."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from specstudio.engine.arrays import Bools
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.stars import USUAL_LABELS
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import Selection
from specstudio.project.column_names import (
    LABELS_GROUP,
    column_groups,
    is_detail,
    results_in,
)
from specstudio.project.column_snapshot import Columns
from specstudio.project.preparation import resolution_for, stored_rows
from specstudio.project.quantities import result_formats
from specstudio.project.store import Project

MAIN_COLUMNS, ALL_COLUMNS = "Main columns", "All columns"
_HEADLINES = (*USUAL_LABELS, "fe_h")
_MAIN_RESULTS = 3
_ONE_LISTING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Listing:
    selection: Selection
    """The one that was asked for. If it cannot be applied, all spectra are listed."""
    by_residual: bool
    chosen: DataTable
    """The spectra that it picks, with every column but the details of results."""
    found: DataTable
    """Those of them that have the name sought."""
    shown: list[str]
    groups: list[str]
    """The choices of columns."""

    @property
    def formats(self) -> dict[str, str]:
        return result_formats(self.found, self.shown)

    @property
    def table(self) -> DataTable:
        return DataTable({name: self.found[name] for name in self.shown}, self.found.units)


def listing_of(
    project: Project,
    columns: Columns,
    selection: Selection,
    sought: str,
    group: str,
    progress: Progress = SILENT,
) -> Listing:
    table, views = columns.table, _views(columns)
    try:
        keep, by_residual = columns.passing(project, selection), columns.cuts_on_residual(project, selection)
    except InputError:
        # The filter shows what is wrong with it, and a half-typed one must not blank the table.
        keep, by_residual = np.ones(len(table), bool), False
    shown = ["id", *views.get(group, views[MAIN_COLUMNS])]
    chosen = found = _taken(
        table.without(*(it for it in table.columns if is_detail(it) and it not in shown)), keep, progress
    )
    if wanted := sought.strip().lower():
        found = _taken(
            chosen, np.array([wanted in it.lower() for it in chosen["name"].tolist()], bool), progress
        )
    return Listing(selection, by_residual, chosen, found, shown, list(views))


@contextmanager
def in_turn(progress: Progress) -> Iterator[None]:
    """Each key that is typed starts a job. Side by side they would starve the window; in turn, most are
    cancelled before they begin."""
    with _ONE_LISTING:
        progress.report(0)
        yield


def _taken(table: DataTable, keep: Bools, progress: Progress) -> DataTable:
    """It can be cancelled at each column, since the next key that is typed makes it useless."""
    rows, columns = slice(None) if keep.all() else np.flatnonzero(keep), {}
    for name, column in table.columns.items():
        progress.report(0)
        columns[name] = column[rows]
    return DataTable(columns, table.units)


def preparation_state(project: Project, rows: DataTable) -> str:
    resolution = resolution_for(project, rows)
    ready = np.count_nonzero(stored_rows(project, rows, resolution) >= 0)
    return f"{ready:,} of {len(rows):,} prepared\n{resolution}"


@lru_cache(maxsize=1)
def _views(columns: Columns) -> dict[str, list[str]]:
    """The columns of each choice. The main ones have a few of each result, after the usual labels."""
    table, groups = columns.table, column_groups(columns.table)
    first = [name for name in groups.get(LABELS_GROUP, ()) if name in _HEADLINES]
    main, rest = list(first), dict(groups)
    for kind in results_in(table):
        # A table that was joined again may have any few of a result's columns.
        own = rest.pop(kind.group, [])
        names = [it for it in own if f"e_{it}" in table or it == kind.column("phase")]
        usual = [it for it in map(kind.column, _HEADLINES) if it in names]
        main += usual or names[:_MAIN_RESULTS]
        if kind.column("flags") in own:
            main.append(kind.column("flags"))
    main += [name for names in rest.values() for name in names]
    if "star" in main and np.array_equal(table["star"], table["name"]):
        main.remove("star")
    views = {MAIN_COLUMNS: main, ALL_COLUMNS: [name for names in groups.values() for name in names], **groups}
    return {title: list(dict.fromkeys(["name", *names])) for title, names in views.items()}
