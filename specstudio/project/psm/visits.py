"""Several visits or arms of a star in one fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.psm.training_stars import rows_by_group
from specstudio.engine.stars import identify_stars
from specstudio.engine.table import DataTable, as_text
from specstudio.io.tables import find_column
from specstudio.project.batch import Row
from specstudio.project.batch.chunks import Chunk, plan_chunks
from specstudio.project.batch.in_project import pieces_of, run_planned
from specstudio.project.batch.work import Task
from specstudio.project.catalogue import positions
from specstudio.project.psm.fit_work import FitWork
from specstudio.project.store import Project

BY_STAR = "star"


def visits_in(rows: DataTable, group_by: str) -> tuple[list[Ints], Column]:
    """The rows of each star, in the order of their first; and each row's star. A row without one is alone."""
    if group_by.lower() == BY_STAR:
        # Equal labels are reason enough to keep spectra in one fold, but not to fit them as one star.
        naming = {name: rows[name] for name in ("star", "object", "name", "ra", "dec") if name in rows}
        stars = identify_stars(DataTable(naming))
        names, number = stars.name, stars.number
    elif column := find_column(rows.columns, group_by):
        given = as_text(rows[column])
        names = np.where(given == "", rows["name"], given)
        number = np.where(given == "", -1 - np.arange(len(rows)), np.unique(given, return_inverse=True)[1])
    else:
        raise InputError(f"There is no column '{group_by}' to tell the stars by. Name one, or 'star'.")
    return sorted(rows_by_group(number), key=lambda group: group[0]), names


@dataclass(frozen=True, eq=False)
class _Star:
    """A task for the runner. Its row has the `id` and the file of the first spectrum that can be read."""

    name: str
    visits: Chunk

    def __str__(self) -> str:
        return self.name

    def __call__(self, work: FitWork) -> list[Row]:
        entries = list(self.visits.entries())
        items = [entry.item for entry in entries if entry.item is not None]
        if not items:
            return [entries[0].row | {"name": self.name}]
        [row] = work.rows([items])
        if lost := len(entries) - len(items):
            row["notes"] = "; ".join(
                filter(None, (row.get("notes"), f"{lost} of its spectra cannot be read"))
            )
        first = next(entry for entry in entries if entry.item is not None)
        return [first.row | {"name": self.name} | row]


def plan_visits(project: Project, rows: DataTable, group_by: str) -> Iterator[tuple[Task, float]]:
    """A task for each star, with its share of the whole."""
    groups, names = visits_in(rows, group_by)
    for group in groups:
        chunks = plan_chunks(pieces_of(project, rows.take(group)), len(group))
        visits = Chunk(tuple(part for chunk, _ in chunks for part in chunk.parts))
        yield _Star(str(names[group[0]]), visits), len(group) / len(rows)


def fit_visits(work: FitWork, project: Project, rows: DataTable, progress: Progress) -> DataTable:
    """A row for each star, in the order of `rows`. Each goes to `progress.partial`."""
    table = run_planned(work, plan_visits(project, rows, work.settings.group_by), progress)
    return table.take(np.argsort(positions(rows["id"], table["id"])))
