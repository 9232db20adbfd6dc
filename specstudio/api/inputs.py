"""Turning whatever a caller gives into origins of spectra, tables and a scratch project."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.atomic import check_output
from specstudio.io.interop import as_spectrum, from_astropy
from specstudio.io.spectra import ReadOptions, search_paths
from specstudio.io.tables import column_spellings, read_spellings, read_table
from specstudio.project.batch.journal import journal_path
from specstudio.project.catalogue import Selection, catalogue, select
from specstudio.project.joining import join_for, join_labels, with_paths
from specstudio.project.loading import load_origins
from specstudio.project.notices import note_all, passed_over
from specstudio.project.origins import InMemory, Origin, companions
from specstudio.project.quality import asks_for_snr, measure_snr
from specstudio.project.store import PROJECT_SUFFIX, Project
from specstudio.project.where import unmatched_text

PathLike = str | os.PathLike[str]


class AstropyTable(Protocol):
    @property
    def colnames(self) -> list[str]: ...


class SpecutilsSpectrum(Protocol):
    @property
    def spectral_axis(self) -> Any: ...


OneInput = PathLike | Spectrum | SpectrumStack | SpecutilsSpectrum | AstropyTable | tuple[np.ndarray, ...]
Spectra = OneInput | Sequence[OneInput]
"""A file, folder or project; a spectrum, a table of one or its (wave, flux, error); or a list of them."""
TableLike = PathLike | DataTable | AstropyTable | Mapping[str, Any] | np.ndarray
"""A file, an astropy table, or what makes one: a dict of columns, or a structured array."""


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def paths_among(given: Any) -> list[Path]:
    return [Path(item) for item in listed(given) if isinstance(item, str | os.PathLike)]


def as_table(table: TableLike) -> DataTable:
    """With a note of whatever reading it changed or left out."""
    if isinstance(table, DataTable):
        return table
    read = (
        read_table(Path(table))
        if isinstance(table, str | os.PathLike)
        else from_astropy(_astropy_table(table))
    )
    for remark in read.remarks:
        note(remark)
    return read


def _astropy_table(given: Any) -> Any:
    from astropy.table import Table

    if isinstance(given, Table):
        return given
    if not (isinstance(given, Mapping) or getattr(getattr(given, "dtype", None), "names", None)):
        raise InputError(
            f"A {type(given).__name__} is no table. Give a file, an astropy table, a dict of columns or a "
            "structured array."
        )
    try:
        return Table(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"These columns do not make a table: {error}") from error


def spellings_in(table: TableLike | None) -> dict[str, str]:
    """How the table writes the names that `as_table` makes canonical."""
    if isinstance(table, str | os.PathLike):
        return read_spellings(Path(table))
    is_named = table is not None and not isinstance(table, DataTable)
    return column_spellings(_astropy_table(table).colnames) if is_named else {}


def project_among(spectra: object) -> Path | None:
    projects = [path for path in paths_among(spectra) if path.suffix.lower() == PROJECT_SUFFIX]
    if projects and len(listed(spectra)) > 1:
        raise InputError("Give a project or files of spectra, not both.")
    return projects[0] if projects else None


@contextmanager
def project_in(given: object) -> Iterator[Project | None]:
    """A scratch copy of the project, if that is what was given."""
    saved = project_among(given)
    with Project.open(saved, snapshot=True) if saved else nullcontext() as project:
        yield project


def origins_of(
    spectra: Spectra, options: ReadOptions, labels: TableLike | None, output: Path | None
) -> list[Origin]:
    """Each file, and each spectrum or stack in memory. The call's other files are no spectra."""
    # A tuple of arrays is one spectrum: wavelength, flux and perhaps error.
    is_arrays = (
        isinstance(spectra, tuple) and spectra and all(isinstance(item, np.ndarray) for item in spectra)
    )
    items: list[Any] = [spectra] if is_arrays else listed(spectra)
    seen = {path.resolve() for path in paths_among([labels, output]) if path not in paths_among(items)}
    seen |= {journal_path(output).resolve()} if output else set()
    origins: list[Origin] = []
    skipped: list[str] = []
    for is_path, group in groupby(enumerate(items, 1), lambda item: bool(paths_among([item[1]]))):
        if is_path:
            files, others = search_paths(item for _, item in group)
            helpers = {path.resolve() for file in files for path in companions(file, options)}
            if output is not None:
                check_output(output, helpers)
            seen |= helpers
            found = {file.resolve(): file for file in files}
            origins += [file.absolute() for place, file in found.items() if place not in seen]
            skipped += [file.name for file in others if file.resolve() not in seen]
            seen |= found.keys()
        else:
            origins += [_in_memory(item, f"spectrum_{number}") for number, item in group]
    if not origins:
        raise InputError(
            f"There are no spectra in the files and folders given. {passed_over(skipped)}".strip()
        )
    note(passed_over(skipped))
    return origins


def _in_memory(given: Any, name: str) -> InMemory:
    if isinstance(given, Iterator):
        raise InputError("Give a list of spectra, not an iterator: wrap it in list().")
    spectra = as_spectrum(given)
    return InMemory(spectra, spectra.info.name or name)


@contextmanager
def opened(
    spectra: Spectra,
    labels: TableLike | None = None,
    options: ReadOptions = ReadOptions(),
    progress: Progress = SILENT,
    output: Path | None = None,
) -> Iterator[Project]:
    """A scratch project that holds these spectra and labels, or a scratch copy of the project given."""
    saved = project_among(spectra)
    if saved and options != ReadOptions():
        raise InputError("A project's files are read as the project says. Correct them in the Data panel.")
    with Project.open(saved, snapshot=True) if saved else Project.create() as project:
        if not saved:
            _load(project, dict.fromkeys(origins_of(spectra, options, labels, output), options), progress)
        if labels is not None:
            table = as_table(labels)
            note(
                join_labels(
                    project, "the label table", table, join_for(with_paths(project), table)
                ).shortfall()
            )
        yield project


def chosen(project: Project, selection: Selection) -> DataTable:
    """The rows selected, with a note on any name in the condition that no spectrum has."""
    if asks_for_snr(selection.where) and project.path is None:
        measure_snr(project)
    note(unmatched_text(catalogue(project), selection.where))
    return select(project, selection)


def _load(project: Project, origins: dict[Origin, ReadOptions], progress: Progress) -> None:
    report = load_origins(project, origins, progress, lasting=False)
    reasons = [f"Cannot read {origin}. {reason}" for origin, reason in report.failed.items()]
    note_all(report.told)
    if not report.n_spectra:
        raise InputError(
            reasons[0] + (f" Nor could {len(reasons) - 1:,} other files be read." if reasons[1:] else "")
        )
    for reason in reasons:
        note(reason, skipped=True)
    for origin in report.repeated:
        note(f"{origin} is a copy of another file, and counts once.")
