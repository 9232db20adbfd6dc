"""A row for each spectrum that the caller gives."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.api.inputs import (
    Spectra,
    TableLike,
    as_table,
    chosen,
    opened,
    origins_of,
    project_among,
    project_in,
)
from specstudio.api.outputs import Result
from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.io.tables import write_results
from specstudio.project.batch.chunks import CHUNK_SPECTRA, Piece, plan_chunks, told_in
from specstudio.project.batch.in_project import pieces_of
from specstudio.project.batch.runner import run_tasks
from specstudio.project.batch.sharing import map_on_workers
from specstudio.project.batch.work import DIGEST, Task, Work, failure_summary, table_of_results
from specstudio.project.batch.workers import BatchSettings
from specstudio.project.catalogue import Selection, overlay, positions
from specstudio.project.guide import notice_of
from specstudio.project.joining import join_for, matched_labels
from specstudio.project.notices import by_topic, note_all
from specstudio.project.origins import distinct_names, path_text
from specstudio.project.quality import asks_for_snr
from specstudio.project.where import comparisons, rows_where, unmatched_text


@dataclass(frozen=True, eq=False)
class Batch:
    spectra: Spectra
    labels: TableLike | None
    read: ReadOptions
    selection: Selection = Selection()
    sharing: BatchSettings = BatchSettings()
    processes: bool = True

    @property
    def project_path(self) -> Path | None:
        return project_among(self.spectra)

    def run(
        self,
        work: Work,
        meta: Mapping[str, Any],
        output: Path | None,
        progress: Progress,
        chunk_size: int = CHUNK_SPECTRA,
        check: Callable[[DataTable], object] = len,
    ) -> Result:
        """Do `work` on every spectrum."""
        chunks = plan_chunks(self.pieces(progress.part(0, 0), output), chunk_size)
        return self.run_planned(work, chunks, meta, output, progress, check)

    def run_planned(
        self,
        work: Work,
        tasks: Iterable[tuple[Task, float]],
        meta: Mapping[str, Any],
        output: Path | None,
        progress: Progress,
        check: Callable[[DataTable], object] = len,
    ) -> Result:
        """Write the table of the tasks' rows, unless `check` refuses it. A rerun resumes."""
        with project_in(self.spectra) as project:
            meta = {**meta, **notice_of(project)}
        with run_tasks(work, tasks, output, self.sharing, progress, processes=self.processes) as run:
            table = DataTable.concatenate([table_of_results(work, rows).without("id") for rows in run])
            note_all(told_in(row for rows in run for row in rows))
            digests, table = table[DIGEST], table.without(DIGEST)
            try:
                _check_any_read(table, digests)
                check(table)
            except InputError:
                run.journal.clear()
                raise
            if output is not None:
                progress.report(1, f"Writing {output.name}")
                write_results(output, table, meta)
        if run.n_resumed:
            note(f"Resumed: {run.n_resumed:,} spectra were done already.")
        first = positions(digests, digests)
        if len(copies := np.flatnonzero((first < np.arange(len(table))) & (digests != 0))):
            copy, original = table["name"][[copies[0], first[copies[0]]]]
            note(f"{copy} is a copy of {original}. Copies have rows of their own: {len(copies):,} in all.")
        note(failure_summary(table), skipped=True)
        return Result(table, meta)

    def pieces(self, progress: Progress, output: Path | None = None) -> list[Piece]:
        """Files are opened beforehand only if labels must be joined to them, or a condition tested."""
        if self.project_path:
            with opened(self.spectra, self.labels, self.read) as project:
                return pieces_of(project, chosen(project, self.selection))
        if self.selection.subset is not None:
            raise InputError("A subset picks spectra from a project. Give the project, or use --where.")
        origins = origins_of(self.spectra, self.read, self.labels, output)
        names = distinct_names([path_text(origin) for origin in origins])
        pieces = [Piece(origin, self.read, name) for origin, name in zip(origins, names, strict=True)]
        if self.labels is None and not comparisons(self.selection.where):
            return pieces
        return self._listed(pieces, progress)

    def _listed(self, pieces: list[Piece], progress: Progress) -> list[Piece]:
        table, where = None if self.labels is None else as_table(self.labels), self.selection.where
        snr = asks_for_snr(where)
        processes = self.processes and all(isinstance(piece.origin, Path) for piece in pieces)
        listings = map_on_workers(
            partial(Piece.listed, snr=snr), pieces, progress, self.sharing.workers, processes=processes
        )
        found = zip(pieces, listings, strict=True)
        listed = {piece: own for piece, own in found if not isinstance(own, InputError)}
        if not listed:
            return pieces
        note_all(by_topic((piece.file or piece.origin.name, own[1]) for piece, own in listed.items()))
        counts = [len(listed[piece][0]) if piece in listed else 0 for piece in pieces]
        rows = DataTable.concatenate([own for own, _ in listed.values()])
        if table is not None:
            spectra = rows.with_columns({"path": np.repeat([path_text(it.origin) for it in pieces], counts)})
            labels, matches = matched_labels(spectra, table, join_for(spectra, table))
            note(matches.shortfall())
            rows = overlay(rows, labels, np.flatnonzero(matches.rows >= 0))
        note(unmatched_text(rows, where))
        if not (passing := rows_where(rows, where)).any():
            raise InputError(f"No spectrum passes the condition '{where}'.")
        spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *counts]))]
        return [
            replace(piece, rows=rows.take(span).take(passing[span])) if count else piece
            for piece, span, count in zip(pieces, spans, counts, strict=True)
            if passing[span].any() or not count
        ]


def _check_any_read(table: DataTable, digests: Ints) -> None:
    if not digests.any():
        first, more = table.row(0), f" Nor could {len(table) - 1:,} more be used." * (len(table) > 1)
        raise InputError(f"Cannot use {first['file'] or first['name']}. {first['reason']}{more}")
