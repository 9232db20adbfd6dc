"""A row for each spectrum that the caller gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.api.inputs import (
    Spectra,
    TableLike,
    as_table,
    chosen,
    join_for,
    note_unmatched,
    opened,
    origins_of,
    project_among,
)
from specstudio.api.outputs import Result
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import Progress
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.project.batch import BatchSettings, Piece, Work, failure_summary, pieces_of, run_batch
from specstudio.project.catalogue import Selection, file_rows, overlay
from specstudio.project.joining import matched_labels
from specstudio.project.origins import distinct_names, open_origin, path_text
from specstudio.project.threads import map_in_threads
from specstudio.project.where import comparisons, rows_where, unmatched_text


@dataclass(frozen=True, eq=False)
class Batch:
    spectra: Spectra
    labels: TableLike | None
    read: Any
    selection: Selection = Selection()
    sharing: BatchSettings = BatchSettings()
    processes: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.read, bool):  # TEMPORARY
            from specstudio.engine.settings import take_settings

            kinds = {"read": ReadOptions, "selection": Selection, "sharing": BatchSettings}
            made = {name: take_settings(kind, self.labels) for name, kind in kinds.items()}  # type: ignore
            vars(self).update(made, labels=None, processes=self.read)

    @property
    def project_path(self) -> Path | None:
        return project_among(self.spectra)

    def run(
        self,
        work: Work,
        meta: Mapping[str, Any],
        output: Path | None,
        progress: Progress,
        chunk_size: int = 64,
        check: Callable[[DataTable], object] = len,
    ) -> Result:
        result = run_batch(
            work,
            self.pieces(progress.part(0, 0), output),
            output,
            self.sharing,
            progress,
            chunk_size=chunk_size,
            processes=self.processes,
            meta=meta,
            check=check,
        )
        if result.n_resumed:
            note(f"Resumed: {result.n_resumed:,} spectra were done already.")
        for copy, first in result.copies[:1]:
            note(
                f"{copy} is a copy of {first}. Copies have rows of their own: {len(result.copies):,} in all."
            )
        note(failure_summary(result.table), skipped=True)
        return Result(result.table, meta)

    def pieces(self, progress: Progress, output: Path | None = None) -> list[Piece]:
        """Files are opened beforehand only if labels must be joined to them, or a condition tested."""
        if self.project_path:
            with opened(self.spectra, self.labels, self.read) as project:
                return pieces_of(project, chosen(project, self.selection))
        if self.selection.subset is not None:
            raise InputError("A subset picks spectra from a project. Give the project, or use --where.")
        origins = origins_of(self.spectra, output, self.labels)
        names = distinct_names([path_text(origin) for origin in origins])
        pieces = [
            Piece(origin.absolute() if isinstance(origin, Path) else origin, self.read, name)
            for origin, name in zip(origins, names, strict=True)
        ]
        return (
            self._listed(pieces, progress)
            if comparisons(self.selection.where) or self.labels is not None
            else pieces
        )

    def _listed(self, pieces: list[Piece], progress: Progress) -> list[Piece]:
        table, where = None if self.labels is None else as_table(self.labels), self.selection.where
        found = map_in_threads(
            lambda it: file_rows(open_origin(it.origin, it.options), it.options, it.file), pieces, progress
        )
        counts = [len(own) if isinstance(own, DataTable) else 0 for own in found]
        if not any(counts):
            return pieces
        rows = DataTable.concatenate([own for own in found if isinstance(own, DataTable)])
        if table is not None:
            spectra = rows.with_columns({"path": np.repeat([path_text(it.origin) for it in pieces], counts)})
            labels, matches = matched_labels(spectra, table, join := join_for(spectra, table))
            note_unmatched(matches, join)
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
