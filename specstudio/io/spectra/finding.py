"""Which files a mix of files and folders stands for."""

from collections.abc import Iterable
from pathlib import Path

from specstudio.io.spectra.readers.plugins import installed_readers

_FITS = (".fits", ".fit", ".fts")
_TEXT = (".txt", ".dat", ".csv", ".tsv", ".asc", ".ascii", ".spec", ".s", ".vot", ".ecsv")
SPECTRUM_SUFFIXES = (*_FITS, *_TEXT, ".npz")


def find_spectrum_files(paths: Iterable[Path | str]) -> list[Path]:
    """Named files as they are, and the likely spectra in and below named folders. Each file comes once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        for file in _in_folder(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _in_folder(folder: Path) -> list[Path]:
    suffixes = sum((own for _, own in installed_readers()[0].values()), SPECTRUM_SUFFIXES)
    return sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith(suffixes)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
