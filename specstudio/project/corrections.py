"""How each of a project's files was read, and correcting that for one file or for all like it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.settings import described_settings
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.source import UnreadableFile
from specstudio.io.spectra import Doubt, ReadOptions, column_choices, open_spectra
from specstudio.io.spectra.description import UNKNOWN, describe_file
from specstudio.project.catalogue import entries, positions
from specstudio.project.loading import LoadReport, read_again
from specstudio.project.notices import Notice, Told, by_topic, notices_of
from specstudio.project.origins import Origin
from specstudio.project.sources import FAILURES, SOURCES, RawFile, locate
from specstudio.project.store import Project
from specstudio.project.viewing import signal_range

_POSITION = ("ra", "dec")
_RESOLUTION = ("resolving_power", "fwhm")


@dataclass(frozen=True)
class FileStatus:
    """One file, loaded or failed. It is both if a correction could not be applied."""

    path: Path
    """Where it was last seen."""
    options: ReadOptions
    source: RawFile | None = None
    failure: str = ""
    columns: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    instrument: str = ""
    object: str = ""
    medium: str = ""
    frame: str = ""

    def doubts(self, doubt: Doubt | None = None) -> bool:
        """Whether it leaves this open, or anything."""
        return any(it.is_doubt and doubt in (None, it.topic) for it in self.notices)

    @property
    def is_incomplete(self) -> bool:
        return self.source is not None and not (self.medium and self.frame and self.source.resolution)

    @property
    def kind(self) -> tuple[str, str | tuple[str, ...]]:
        """Equal for files of one format and instrument, and for failed files of one layout."""
        if self.source is None:
            return self.path.suffix.lower(), self.columns
        return self.source.format, self.instrument


@dataclass(frozen=True)
class Preview:
    """What a file gives with some corrections. Without a spectrum, `problem` says why."""

    columns: tuple[str, ...]
    facts: dict[str, str]
    assumptions: tuple[str, ...] = ()
    spectrum: Spectrum | None = None
    problem: str = ""
    unused: tuple[str, ...] = ()
    flux_range: tuple[float, float] | None = None


def file_statuses(project: Project) -> list[FileStatus]:
    """Failed files first."""
    rows, sources, failures = entries(project), project.items(SOURCES), project.items(FAILURES)
    loaded = {}
    if sources:
        first = rows.take(positions(rows["source"], np.array(list(sources))))
        facts = zip(
            *(first[name].tolist() for name in ("instrument", "object", "medium", "frame")), strict=True
        )
        for source, known in zip(sources.values(), facts, strict=True):
            path = source.location.absolute
            loaded[path] = FileStatus(Path(path), source.options, source, "", (), source.notices, *known)
    failed = [
        replace(
            loaded.pop(path, FileStatus(Path(path), failure.options)),
            failure=failure.reason,
            columns=failure.columns,
            notices=failure.notices,
        )
        for path, failure in failures.items()
    ]
    return [*failed, *loaded.values()]


def status_table(files: Sequence[FileStatus]) -> DataTable:
    return DataTable.from_rows([_row(file) for file in files])


def _row(file: FileStatus) -> dict[str, str]:
    row = dict.fromkeys(("file", "format", "medium", "frame", "resolution", "remark"), "")
    row |= {"file": file.path.name, "format": "not read", "remark": file.failure}
    if file.source is not None:
        row |= {"format": file.source.format, "resolution": str(file.source.resolution or UNKNOWN)}
        row |= {"medium": file.medium or UNKNOWN, "frame": file.frame or UNKNOWN}
        corrected = "corrected" if file.options != ReadOptions() else ""
        remark = " ".join(notice.text for notice in file.notices) or corrected
        row["remark"] = f"Left as it was. {file.failure}" if file.failure else remark
    return row


def preview(project: Project, file: FileStatus, options: ReadOptions) -> Preview:
    """Read a file with corrections, and change nothing in the project."""
    path = _present_path(project, file)
    try:
        opened = open_spectra(path, options)
        notes = dict.fromkeys([*(it.text for it in notices_of(opened, options)), *opened.assumptions])
        facts = {label: text for label, text in describe_file(opened).items() if label != "Not used"}
        first = opened[0]
        return Preview(opened.columns, facts, tuple(notes), first, "", opened.unused, signal_range(first))
    except UnreadableFile as error:
        return Preview(column_choices(path), {}, problem=error.reason)


def correct(
    project: Project,
    model: FileStatus,
    options: ReadOptions,
    files: Sequence[FileStatus],
    progress: Progress = SILENT,
) -> LoadReport:
    """Give `model` these corrections, and lay them over those of the other `files`, as one edit."""
    corrected: dict[Origin, ReadOptions] = {
        _present_path(project, file): _options_for(file, model, options) for file in files
    }
    return read_again(project, corrected, progress)


def open_questions(project: Project) -> Told:
    return by_topic(
        (file.path.name, [it for it in file.notices if it.is_doubt]) for file in file_statuses(project)
    )


def answers_to(doubt: Doubt) -> list[str]:
    """Empty if the answer is a number."""
    [kind] = (setting.kind for setting in described_settings(ReadOptions) if setting.name == doubt)
    return [member.value for member in kind] if issubclass(kind, Enum) else []


def answer(project: Project, doubt: Doubt, value: Any, progress: Progress = SILENT) -> LoadReport:
    """Read again, with this answer, every file that leaves the question open and no other."""
    files = [file for file in file_statuses(project) if file.doubts(doubt)]
    given = {str(doubt): value}
    return read_again(
        project, {_present_path(project, it): replace(it.options, **given) for it in files}, progress
    )


def _options_for(file: FileStatus, model: FileStatus, options: ReadOptions) -> ReadOptions:
    given = {field.name for field in fields(options) if getattr(options, field.name) is not None}
    touched = given | {
        field.name for field in fields(options) if getattr(model.options, field.name) is not None
    }
    if touched.intersection(_RESOLUTION):
        touched.update(_RESOLUTION)
    if file != model and (not file.object or file.object != model.object):
        # One star's coordinates would give another a wrong barycentric correction.
        touched.difference_update(_POSITION)
    return replace(file.options, **{name: getattr(options, name) for name in touched})


def _present_path(project: Project, file: FileStatus) -> Path:
    return file.path if file.source is None else locate(project, file.source)[0]
