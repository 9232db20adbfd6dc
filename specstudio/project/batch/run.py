"""A row for each spectrum, whether it is in a file, in a project or in memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.io.tables import write_results
from specstudio.project.batch.chunks import Chunk, Piece, plan_chunks
from specstudio.project.batch.runner import run_tasks
from specstudio.project.batch.work import DIGEST, Row, Work, table_of_results
from specstudio.project.batch.workers import BatchSettings
from specstudio.project.catalogue import check_any_chosen, positions
from specstudio.project.sources import origin_of
from specstudio.project.store import Project


@dataclass(frozen=True, eq=False)
class BatchResult:
    table: DataTable
    """`name`, the work's columns, `file`, and the `reason` for each failure."""
    n_resumed: int
    """Rows that an earlier, interrupted run had finished."""
    copies: list[tuple[str, str]]
    """The names of each spectrum that repeats an earlier one, and of that one."""


def run_batch(
    work: Work,
    pieces: Sequence[Piece],
    output: Path | None = None,
    settings: BatchSettings = BatchSettings(),
    progress: Progress = SILENT,
    *,
    chunk_size: int = 64,
    processes: bool = False,
    meta: Mapping[str, Any] | None = None,
    check: Callable[[DataTable], object] = len,
) -> BatchResult:
    """Do `work` on every spectrum, and write the table unless `check` refuses it. A rerun resumes."""
    with run_tasks(
        work, plan_chunks(pieces, chunk_size), output, settings, progress, processes=processes
    ) as run:
        parts, copies = [], []
        seen: dict[str, str] = {}
        for rows in run:
            parts.append(table_of_results(work, rows).without("id"))
            for row in (row for row in rows if DIGEST in row):
                copies += [(row["name"], seen[row[DIGEST]])] if row[DIGEST] in seen else []
                seen.setdefault(row[DIGEST], row["name"])
        table = DataTable.concatenate(parts)
        del parts
        try:
            if not seen:
                first, more = table.row(0), f" Nor could {len(table) - 1:,} more be used." * (len(table) > 1)
                raise InputError(f"Cannot use {first['file'] or first['name']}. {first['reason']}{more}")
            check(table)
        except InputError:
            run.journal.clear()
            raise
        if output is not None:
            progress.report(1, f"Writing {output.name}")
            write_results(output, table, meta or {})
    return BatchResult(table, run.n_resumed, copies)


def pieces_of(project: Project, rows: DataTable) -> list[Piece]:
    """These rows of the catalogue, with the labels and corrections that they have in the project."""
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
    """The table that `run_batch` would write, and `id`. Each finished part goes to `progress.partial`."""
    parts = []

    def finished(_: Chunk, results: list[Row]) -> None:
        parts.append(part := table_of_results(work, results))
        progress.partial(part)

    with run_tasks(
        work, plan_chunks(pieces_of(project, rows), chunk_size), progress=progress, finished=finished
    ):
        table = DataTable.concatenate(parts)
    return table.take(positions(table["id"], rows["id"]))
