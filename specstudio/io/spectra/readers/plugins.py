"""Readers that other packages add through an entry point. docs/formats.md has a worked example.

They are looked up when the first file is wanted, so they cost nothing at the start.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from specstudio.engine.errors import InputError, note
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.readers.memory import from_spectra

ENTRY_POINT_GROUP = "specstudio.readers"


class Reader(Protocol):
    """What the entry point names: a module, or any object with these three."""

    SUFFIXES: Sequence[str]

    def identify(self, path: Path) -> bool: ...
    def read(self, path: Path) -> Spectrum | SpectrumStack | Sequence[Spectrum]: ...


@cache
def installed_readers() -> tuple[dict[str, tuple[Reader, tuple[str, ...]]], tuple[str, ...]]:
    """Each reader that works, with its suffixes, by name; and what is wrong with the others."""
    from importlib.metadata import entry_points

    readers, faults = {}, list[str]()
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        with _reported(entry.name, faults):
            reader = entry.load()
            readers[entry.name] = reader, tuple(s.lower() for s in np.atleast_1d(reader.SUFFIXES).tolist())
    return readers, tuple(faults)


def read_with_plugin(path: Path) -> tuple[Contents | None, list[str]]:
    """The contents, if a plug-in claims the file, and the faults of those that could not say."""
    readers, known_faults = installed_readers()
    faults = list(known_faults)
    for name, (reader, suffixes) in readers.items():
        claimed = False
        with _reported(name, faults):
            claimed = path.name.lower().endswith(suffixes) and reader.identify(path)
        if claimed:
            try:
                return from_spectra(reader.read(path), name), faults
            except Exception as error:
                raise InputError(f"The plug-in reader '{name}' failed on it ({error}).") from error
    return None, faults


@contextmanager
def _reported(name: str, faults: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - Other people's code may raise anything.
        faults.append(f"The plug-in reader '{name}' is broken, and was passed over ({error!r}).")
        note(faults[-1])
