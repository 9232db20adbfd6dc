"""A batch on the spectra of a project, with the labels and corrections that they have there."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.project.batch.chunks import Piece, plan_chunks
from specstudio.project.batch.runner import run_tasks
from specstudio.project.batch.work import DIGEST, Row, Work, table_of_results
from specstudio.project.catalogue import check_any_chosen, positions
from specstudio.project.sources import origin_of
from specstudio.project.store import Project


def pieces_of(project: Project, rows: DataTable) -> list[Piece]:
    check_any_chosen(rows)
    edges = [0, *np.flatnonzero(rows["source"][1:] != rows["source"][:-1]) + 1, len(rows)]
    pieces = []
    for own in (rows.take(slice(start, stop)) for start, stop in pairwise(edges)):
        try:
            pieces.append(Piece(*origin_of(project, str(own["source"][0])), str(own["file"][0]), own))
        except InputError as error:
            pieces.append(Piece(Path(), ReadOptions(), str(own["file"][0]), own, str(error)))
    return pieces


def run_on_rows(
    work: Work, project: Project, rows: DataTable, progress: Progress = SILENT, *, chunk_size: int = 4
) -> DataTable:
    """The table that a command would write, and `id`. Each finished part goes to `progress.partial`."""
    parts, chunks = [], plan_chunks(pieces_of(project, rows), chunk_size)

    def finished(results: list[Row]) -> None:
        parts.append(part := table_of_results(work, results).without(DIGEST))
        progress.partial(part)

    with run_tasks(work, chunks, progress=progress, finished=finished):
        table = DataTable.concatenate(parts)
    return table.take(positions(table["id"], rows["id"]))
