"""Where spectra come from: a file, or the caller's memory. Past this module the two are alike."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.io.source import InputFile, file_stamp, reading
from specstudio.io.spectra import ReadOptions, SpectrumFile, open_spectra, spectra_in_memory
from specstudio.io.spectra.readers.wave_file import locate_wave_file
from specstudio.project.codec import fingerprint

_BLOCK_PIXELS = 2**20


@dataclass(frozen=True, eq=False)
class InMemory:
    spectra: Spectrum | SpectrumStack
    name: str
    opened: dict[ReadOptions, SpectrumFile] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name


Origin = Path | InMemory


def open_origin(origin: Origin, options: ReadOptions) -> SpectrumFile:
    """Remembered, or a stack's labels would be read again for each of its spectra."""
    if isinstance(origin, Path):
        return _open_file(origin, stamp_of(origin, options), options)
    file = origin.opened.get(options) or spectra_in_memory(origin.spectra, options, origin.name)
    return origin.opened.setdefault(options, file) if len(file) > 1 else file


@lru_cache(maxsize=8)
def _open_file(path: Path, stamp: tuple[int, ...], options: ReadOptions) -> SpectrumFile:
    return open_spectra(path, options)


def companions(origin: Origin, options: ReadOptions) -> list[Path]:
    """The other files that it is read with."""
    return (
        [locate_wave_file(origin, options.wave_file)]
        if options.wave_file and isinstance(origin, Path)
        else []
    )


def stamp_of(origin: Origin, options: ReadOptions) -> tuple[int, ...]:
    """Starts with the file's size, and changes whenever it or a companion does."""
    paths = [origin, *companions(origin, options)] if isinstance(origin, Path) else []
    return sum(map(file_stamp, paths), ()) or (0,)


def stack_of(spectrum: Spectrum) -> SpectrumStack:
    error = None if spectrum.error is None else spectrum.error[None]
    return SpectrumStack(spectrum.wave, spectrum.flux[None], error, spectrum.info)


def stacks_in(file: SpectrumFile) -> Iterator[SpectrumStack]:
    """All of its spectra, a few at a time."""
    if file.n_grids > 1:
        return (stack_of(file[row]) for row in range(len(file)))
    step = max(1, _BLOCK_PIXELS // file.n_pixels)
    return (file.stack(slice(start, start + step)) for start in range(0, len(file), step))


def checksum(origin: Origin) -> str:
    """Of the unpacked contents and not the name, so that a file and its gzipped copy are one."""
    if isinstance(origin, InMemory):
        return fingerprint(replace(origin.spectra, info=replace(origin.spectra.info, name="")))
    with reading(origin), InputFile(origin).opened_at(0, 0) as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()[:32]  # type: ignore[call-overload]


def counted(names: Sequence[str]) -> str:
    return names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")


def path_text(origin: Origin) -> str:
    return str(origin.absolute()) if isinstance(origin, Path) else ""


def distinct_names(paths: Sequence[str]) -> list[str]:
    """Each file's name, with as many of its folders as tell it from the others: "2019/spec0.txt"."""
    parts = {path: path.replace("\\", "/").split("/") for path in paths}
    names, depth = dict.fromkeys(parts, ""), 0
    while parts:
        depth += 1
        names |= {path: "/".join(each[-depth:]) for path, each in parts.items()}
        counts = Counter(names[path] for path in parts)
        parts = {path: each for path, each in parts.items() if counts[names[path]] > 1 and len(each) > depth}
    return [names[path] for path in paths]
