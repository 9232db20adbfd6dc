"""A batch on the spectra of a project, with the labels and corrections that they have there."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.project.batch.chunks import CHUNK_SPECTRA, Chunk, Piece, plan_chunks
from specstudio.project.batch.sharing import Job, Step, Tally, share_out
from specstudio.project.batch.work import DIGEST, Row, Task, Work, table_of_results
from specstudio.project.catalogue import check_any_chosen, positions
from specstudio.project.sources import origin_of
from specstudio.project.store import Project
from specstudio.project.threads import attempt

T = TypeVar("T")
_STEPS, _FEW = 64, 4
"""A batch is cut into this many chunks, so that it can be watched, unless each would hold fewer than this."""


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


def _chunks(project: Project, rows: DataTable, least: int) -> Iterator[tuple[Chunk, float]]:
    return plan_chunks(pieces_of(project, rows), max(least, min(len(rows) // _STEPS, CHUNK_SPECTRA)))


def run_planned(work: Work, tasks: Iterable[tuple[Task, float]], progress: Progress) -> DataTable:
    """The tasks' rows, in any order. Each finished part goes to `progress.partial`."""
    parts = []

    def keep(_: object, results: list[Row]) -> None:
        parts.append(part := table_of_results(work, results).without(DIGEST))
        progress.partial(part)

    share_out(work, (Job(None, *task) for task in tasks), keep, Tally(progress))
    return DataTable.concatenate(parts)


def run_on_rows(
    work: Work, project: Project, rows: DataTable, progress: Progress = SILENT, *, chunk_size: int = _FEW
) -> DataTable:
    """The table that a command would write, and `id`."""
    table = run_planned(work, _chunks(project, rows, chunk_size), progress)
    return table.take(positions(table["id"], rows["id"]))


def each_spectrum(
    project: Project,
    rows: DataTable,
    function: Callable[[Spectrum, Row], T],
    keep: Callable[[int, T | InputError], object],
    progress: Progress,
) -> None:
    """`keep` each row's number and what `function` makes of its spectrum and labels, or why that failed."""

    def keep_all(_: object, results: dict[int, T | InputError]) -> None:
        for spectrum_id, result in results.items():
            keep(numbers[spectrum_id], result)

    if len(rows):
        numbers = {spectrum_id: number for number, spectrum_id in enumerate(rows["id"].tolist())}
        jobs = (Job(None, partial(_on_chunk, chunk), share) for chunk, share in _chunks(project, rows, _FEW))
        share_out(Step(function), jobs, keep_all, Tally(progress))


def _on_chunk(chunk: Chunk, step: Step) -> dict[int, object]:
    return {
        entry.row["id"]: attempt(step.function, *entry.item)
        if entry.item
        else InputError(entry.row["reason"])
        for entry in chunk.entries()
    }
