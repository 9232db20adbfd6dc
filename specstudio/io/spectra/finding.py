"""Which files a mix of files and folders stands for."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from specstudio.io.spectra.readers.plugins import installed_readers

_FITS = (".fits", ".fit", ".fts", ".nor")
_TEXT = (".txt", ".dat", ".csv", ".tsv", ".asc", ".ascii", ".spec", ".s", ".vot", ".ecsv")
SPECTRUM_SUFFIXES = (*_FITS, *_TEXT, ".npz")
_PACKED = re.compile(r"\.(?:gz|fz|bz2|xz|z)$", re.IGNORECASE)
_NEVER_OPENED = (".specstudio",)
"""Closing any handle on the open project would drop its lock."""
_SNIFFED_BYTES = 1024


def spectrum_name(path: Path) -> str:
    name = _PACKED.sub("", path.name)
    return Path(name).stem if name.lower().endswith((*SPECTRUM_SUFFIXES, ".xml")) else name


def find_spectrum_files(paths: Iterable[Path | str]) -> list[Path]:
    return search_paths(paths)[0]


def search_paths(paths: Iterable[Path | str]) -> tuple[list[Path], list[Path]]:
    """Named files and the likely spectra in and below named folders, each once; and the folders' other files.

    Hidden files are in neither.
    """
    found: dict[Path, Path] = {}
    skipped: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.is_dir():
            found.setdefault(path.resolve(), path)
            continue
        suffixes = sum((own for _, own in installed_readers()[0].values()), SPECTRUM_SUFFIXES)
        for file, place in _files_below(path, path.resolve()):
            (found if _is_likely(file, suffixes) else skipped).setdefault(place, file)
    return list(found.values()), [file for place, file in skipped.items() if place not in found]


def _files_below(folder: Path, place: Path) -> Iterator[tuple[Path, Path]]:
    """Each with its real place, in order of name. Links to folders are not followed."""
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: os.path.normcase(entry.name)):
            file, is_link = folder / entry.name, entry.is_symlink()
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                yield file, file.resolve() if is_link else place / entry.name
            elif not is_link:
                yield from _files_below(file, place / entry.name)


def _is_likely(file: Path, suffixes: tuple[str, ...]) -> bool:
    """By its name or, since pipelines invent suffixes, by starting as FITS or a VOTable does."""
    if _PACKED.sub("", file.name).lower().endswith(suffixes) or file.suffix.lower() == ".fz":
        return True
    if file.is_file() and file.resolve().suffix.lower() not in _NEVER_OPENED:
        with suppress(OSError), file.open("rb") as opened:
            start = opened.read(_SNIFFED_BYTES)
            return start.startswith(b"SIMPLE  =") or b"<VOTABLE" in start
    return False
