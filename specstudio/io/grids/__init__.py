"""Grids of spectra that were computed elsewhere. docs/synthesis.md lists their layouts."""

from collections.abc import Sequence
from pathlib import Path

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.io.grids import ferre, payne
from specstudio.io.grids.files import read_files
from specstudio.io.grids.grid import Grid, GridOptions
from specstudio.io.source import InputFile, reading

__all__ = ["Grid", "GridOptions", "open_grid"]


def open_grid(paths: Sequence[Path], options: GridOptions, progress: Progress = SILENT) -> Grid:
    """One file that holds a whole grid, or files and folders with a spectrum in each file."""
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no file or folder {missing[0]}.")
    if len(paths) == 1 and paths[0].is_file():
        with reading(paths[0]):
            source = InputFile(paths[0])
            for reader in (ferre, payne):
                if reader.identify(source):
                    return reader.read(paths[0], source, options)
    return read_files(paths, options, progress)
