"""The raw files that a project refers to: finding them again, and reading spectra from them."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from math import isfinite
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.source import file_stamp
from specstudio.io.spectra import ReadOptions, SpectrumFile
from specstudio.project.catalogue import LABELS, rows_for
from specstudio.project.notices import Notice
from specstudio.project.origins import InMemory, Origin, checksum, companions, open_origin
from specstudio.project.store import Project, Shelf
from specstudio.project.threads import map_in_threads

T = TypeVar("T")
_REMOVED = "This spectrum has been removed from the project."


@dataclass(frozen=True)
class Location:
    """Where a file was last seen, and its size and time of change then."""

    absolute: str
    relative: str
    """From the project's folder, so that a project and its data can move together."""
    stamp: tuple[int, int]


@dataclass(frozen=True)
class RawFile:
    location: Location
    checksum: str
    options: ReadOptions
    format: str
    assumptions: tuple[str, ...]
    resolution: Resolution | None
    """That of its coarsest spectrum."""
    roster: DataTable | None = None
    """Which spectrum has which id: see `identity`. Without it, ids count up from `first_id` of the key."""
    notices: tuple[Notice, ...] = ()
    companions: tuple[str, ...] = ()
    """The checksums of the files that it was read with: that of its wavelengths."""


@dataclass(frozen=True)
class FailedFile:
    reason: str
    options: ReadOptions
    columns: tuple[str, ...] = ()
    """What it has to choose from. Files with the same can be corrected together."""
    notices: tuple[Notice, ...] = ()


class Whereabouts(StrEnum):
    FOUND = "found"
    MISSING = "missing"
    CHANGED = "changed"


SOURCES = Shelf("sources", RawFile)
"""By the checksum that the file had when it was first loaded, which is the catalogue's `source`."""
FAILURES = Shelf("failed_files", FailedFile)
"""By the file's absolute path."""
_IN_MEMORY: WeakKeyDictionary[Project, dict[str, InMemory]] = WeakKeyDictionary()
"""A scratch project's sources that have no file, by checksum."""


def first_id(key: str) -> int:
    return int(key[:15], 16)


def location_of(project: Project, origin: Origin, digest: str) -> Location:
    if isinstance(origin, InMemory):
        _IN_MEMORY.setdefault(project, {}).setdefault(digest, origin)
        return Location("", "", (0, 0))
    path = origin.resolve()
    nearby = project.path is not None and project.path.anchor == path.anchor
    relative = os.path.relpath(path, project.path.parent) if project.path and nearby else path
    return Location(str(path), Path(relative).as_posix(), file_stamp(path))


@lru_cache(maxsize=4096)
def _checksum_at(path: Path, stamp: tuple[int, int]) -> str:
    return checksum(path)


def _changed_companions(path: Path, source: RawFile) -> list[Path]:
    """One that is missing is left to the reader, which says so."""
    pairs = zip(companions(path, source.options), source.companions, strict=False)
    return [it for it, then in pairs if it.is_file() and _checksum_at(it, file_stamp(it)) != then]


def locate(project: Project, source: RawFile) -> tuple[Path, Whereabouts]:
    places = [Path(source.location.absolute)]
    if project.path is not None:
        places.insert(0, Path(os.path.normpath(project.path.parent / source.location.relative)))
    present = [path for path in places if path.is_file()]
    for path in present:
        stamp = file_stamp(path)
        if stamp == source.location.stamp or _checksum_at(path, stamp) == source.checksum:
            return path, Whereabouts.CHANGED if _changed_companions(path, source) else Whereabouts.FOUND
    return (present[0], Whereabouts.CHANGED) if present else (places[-1], Whereabouts.MISSING)


def source_paths(project: Project) -> dict[Origin, str]:
    """The key of each source, by where it is now."""
    held = _IN_MEMORY.get(project, {})
    return {
        held.get(it.checksum) or locate(project, it)[0]: key for key, it in project.items(SOURCES).items()
    }


def origin_of(project: Project, key: str) -> tuple[Origin, ReadOptions]:
    source = project.get(SOURCES, key)
    if source is None:
        raise InputError(_REMOVED)
    if held := _IN_MEMORY.get(project, {}).get(source.checksum):
        return held, source.options
    path, state = locate(project, source)
    if state is Whereabouts.MISSING:
        raise InputError(f"{path.name} is no longer in {path.parent}. Relink it in the Data panel.")
    if state is Whereabouts.CHANGED:
        changed = [*_changed_companions(path, source), path][0]
        raise InputError(f"{changed.name} has changed since it was loaded. Reload it in the Data panel.")
    return path, source.options


def open_source(project: Project, key: str) -> SpectrumFile:
    return open_origin(*origin_of(project, key))


def input_paths(project: Project) -> list[Path]:
    """The project, its raw files and its label tables: what no export may overwrite."""
    places = [source.location for source in project.items(SOURCES).values()]
    paths = [place.absolute for place in places] + [layer.path for layer in project.items(LABELS).values()]
    own = [project.path, *(project.path.parent / it.relative for it in places)] if project.path else []
    own += [
        it
        for each in project.items(SOURCES).values()
        for it in companions(Path(each.location.absolute), each.options)
    ]
    return [*map(Path, paths), *map(Path, project.keys(FAILURES)), *own]


def labelled(spectrum: Spectrum, labels: Mapping[str, Any]) -> Spectrum:
    """A label table may give the name, date and coordinates that the file lacks."""
    facts: dict[str, Any] = {name: labels.get(name) for name in ("mjd", "ra", "dec")}
    facts = {name: value for name, value in facts.items() if isinstance(value, float) and isfinite(value)}
    facts["name"] = str(labels["name"])
    if facts.items() <= vars(spectrum.info).items():
        return spectrum
    return replace(spectrum, info=replace(spectrum.info, **facts))


def _read(project: Project, row: Mapping[str, Any]) -> Spectrum:
    return labelled(open_source(project, row["source"])[row["source_row"]], row)


def spectra_of(project: Project, rows: DataTable) -> Iterator[Spectrum]:
    """The raw spectra of some rows of the catalogue, one at a time."""
    return (_read(project, rows.row(index)) for index in range(len(rows)))


def read_spectrum(project: Project, spectrum_id: int) -> Spectrum:
    rows = rows_for(project, np.array([spectrum_id]))
    if not len(rows):
        raise InputError(_REMOVED)
    return next(spectra_of(project, rows))


def map_spectra(
    project: Project, rows: DataTable, work: Callable[[int, Spectrum], T], progress: Progress = SILENT
) -> list[T | InputError]:
    """`work(row number, spectrum)` for each row, on all cores. A spectrum that fails gives its error."""
    return map_in_threads(lambda n: work(n, _read(project, rows.row(n))), range(len(rows)), progress)
