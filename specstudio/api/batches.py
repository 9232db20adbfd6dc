"""A row for each spectrum, whether the spectra are files or a project's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from specstudio.api.inputs import Spectra, opened, project_among, spectrum_paths
from specstudio.api.outputs import Result, checked_output
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import Progress
from specstudio.engine.settings import take_settings
from specstudio.io.spectra import ReadOptions
from specstudio.io.tables import write_results
from specstudio.project.batch import BatchSettings, Work, failure_summary, run_batch, run_on_rows
from specstudio.project.catalogue import Selection, select


class Batch:
    def __init__(
        self,
        spectra: Spectra,
        labels: Any,
        read: Any,
        selection: Selection = Selection(),
        sharing: BatchSettings = BatchSettings(),
        processes: bool = False,
    ) -> None:
        if isinstance(read, bool):
            settings, labels, processes = labels, None, read
            read, selection = take_settings(ReadOptions, settings), take_settings(Selection, settings)
            sharing = take_settings(BatchSettings, settings)
        self._spectra, self._labels, self._processes = spectra, labels, processes
        self._read, self._selection, self._sharing = read, selection, sharing
        self.project_path = project_among(spectra)
        if self.project_path and self._sharing != BatchSettings():
            raise InputError("Workers and a scheduler are for files of spectra. Give those, not the project.")
        if not self.project_path and self._selection.subset is not None:
            raise InputError("A subset picks spectra from a project. Give the project, or use --where.")

    def run(
        self,
        work: Work,
        meta: Mapping[str, Any],
        output: Path | None,
        progress: Progress,
        chunk_size: int = 64,
    ) -> Result:
        if self.project_path or self._labels is not None:
            checked_output(output, self.project_path)
            with opened(self._spectra, self._labels, self._read) as project:
                rows = select(project, self._selection)
                table = run_on_rows(work, project, rows, progress, chunk_size=chunk_size).without("id")
            if output is not None:
                write_results(output, table, meta)
        else:
            with spectrum_paths(self._spectra) as paths:
                result = run_batch(
                    work,
                    paths,
                    output,
                    self._read,
                    self._sharing,
                    progress,
                    where=self._selection.where,
                    chunk_size=chunk_size,
                    processes=self._processes,
                    meta=meta,
                )
            table = result.table
            if result.n_resumed:
                note(f"Resumed: {result.n_resumed:,} spectra were done already.")
        note(failure_summary(table), skipped=True)
        return Result(table, meta)
