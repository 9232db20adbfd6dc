"""Turning whatever a caller gives into files, tables and a scratch project."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np

from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.interop import as_spectrum, from_astropy
from specstudio.io.spectra import ReadOptions, write_spectrum, write_stack
from specstudio.io.tables import column_spellings, read_spellings, read_table
from specstudio.project.catalogue import catalogue
from specstudio.project.joining import ROW_ORDER, Join, join_labels, propose_join
from specstudio.project.loading import load_files
from specstudio.project.sources import SOURCES, open_source
from specstudio.project.store import PROJECT_SUFFIX, Project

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
TableLike = Any
"""A file, an astropy table, or what makes one: a dict of columns, or a structured array."""


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def paths_among(given: Any) -> list[Path]:
    return [Path(item) for item in listed(given) if isinstance(item, str | os.PathLike)]


def as_table(table: TableLike) -> DataTable:
    if isinstance(table, str | os.PathLike):
        return read_table(Path(table))
    return table if isinstance(table, DataTable) else from_astropy(_astropy_table(table))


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
def spectrum_paths(spectra: Spectra) -> Iterator[list[Path]]:
    """Spectra in memory go to scratch files, so that they take the same road as any others."""
    # A tuple of arrays is one spectrum: wavelength, flux and perhaps error.
    is_arrays = isinstance(spectra, tuple) and all(isinstance(item, np.ndarray) for item in spectra)
    items: list[Any] = [spectra] if is_arrays else listed(spectra)
    with TemporaryDirectory() if len(paths_among(items)) < len(items) else nullcontext("") as folder:
        yield [
            Path(item) if paths_among([item]) else _written(item, Path(folder, str(number)))
            for number, item in enumerate(items, 1)
        ]


def _written(given: Any, folder: Path) -> Path:
    if isinstance(given, Iterator):
        raise InputError("Give a list of spectra, not an iterator: wrap it in list().")
    spectrum = as_spectrum(given)
    folder.mkdir()
    # A spectrum is called after its file.
    path = folder / (re.sub(r"[^\w .+-]|^\.", "_", spectrum.info.name[:60]) or f"spectrum_{folder.name}")
    path = path.with_name(f"{path.name}.fits")
    if isinstance(spectrum, SpectrumStack):
        write_stack(path, spectrum)
    else:
        write_spectrum(path, spectrum)
    return path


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
    with (
        spectrum_paths(spectra) as paths,
        Project.open(saved, snapshot=True) if saved else Project.create() as project,
    ):
        if not saved:
            _load(project, paths, options, progress)
        if labels is not None:
            _join(project, as_table(labels))
        yield project


def _load(project: Project, paths: list[Path], options: ReadOptions, progress: Progress) -> None:
    report = load_files(project, paths, options, progress)
    reasons = [f"Cannot read {path}. {reason}" for path, reason in report.failed.items()]
    if not report.n_spectra:
        raise InputError(
            reasons[0] + (f" Nor could {len(reasons) - 1:,} other files be read." if reasons[1:] else "")
        )
    for reason in reasons:
        note(reason, skipped=True)
    for path in report.repeated:
        note(f"{path} is a copy of another file, and counts once.")


def _join(project: Project, table: DataTable) -> None:
    spectra = catalogue(project)
    join = propose_join(spectra, table)
    if join is None:
        [first, *others] = project.keys(SOURCES)
        own = open_source(project, first).labels
        if others or len(table) != len(spectra) or (own is not None and "name" in own):
            raise InputError(
                "No column of the label table matches the spectra's names or files, "
                f"such as '{spectra['name'][0]}'. Add a column that does."
            )
        join = Join(ROW_ORDER)
        note("The spectra have no names, so the labels were joined by row order.")
    matches = join_labels(project, "the label table", table, join)
    if unmatched := len(spectra) - matches.n_matched:
        disputed = (
            f" {len(matches.duplicate_rows):,} rows repeat a key with other values."
            if len(matches.duplicate_rows)
            else ""
        )
        note(f"{unmatched:,} of {len(spectra):,} spectra got no labels {join}.{disputed}")
