"""Several visits or arms of a star in one fit."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.psm.training_stars import rows_by_group
from specstudio.engine.stars import identify_stars
from specstudio.engine.table import DataTable, as_text
from specstudio.io.tables import find_column
from specstudio.project.batch import BatchSettings, Row
from specstudio.project.batch.chunks import Piece
from specstudio.project.batch.in_project import pieces_of
from specstudio.project.batch.runner import run_tasks
from specstudio.project.batch.work import table_of_results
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
class _StarTask:
    name: str
    pieces: tuple[Piece, ...]

    def __call__(self, work: FitWork) -> list[Row]:
        entries = [entry for piece in self.pieces for entry in piece.read()]
        read = [entry for entry in entries if entry.item is not None]
        if not read:
            return [entries[0].row | {"name": self.name}]
        [row] = work.rows([[entry.item for entry in read if entry.item is not None]])
        if lost := len(entries) - len(read):
            row["notes"] = "; ".join(
                filter(None, (row.get("notes"), f"{lost} of its spectra cannot be read"))
            )
        return [{"id": read[0].row["id"], "file": read[0].row["file"], "name": self.name} | row]


def fit_visits(
    work: FitWork,
    project: Project,
    rows: DataTable,
    progress: Progress,
    sharing: BatchSettings = BatchSettings(),
) -> DataTable:
    """A row for each star, with the `id` of its first spectrum. Each goes to `progress.partial`."""
    groups, names = visits_in(rows, work.settings.group_by)
    tasks = (
        (_StarTask(str(names[group[0]]), tuple(pieces_of(project, rows.take(group)))), len(group) / len(rows))
        for group in groups
    )

    def finished(results: list[Row]) -> None:
        progress.partial(table_of_results(work, results))

    with run_tasks(work, tasks, None, sharing, progress, finished=finished) as run:
        return table_of_results(work, [row for results in run for row in results])
