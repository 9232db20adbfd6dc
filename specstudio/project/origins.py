"""Where spectra come from: a file, or the caller's memory. Past this module the two are alike."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.io.source import InputFile, file_stamp, reading
from specstudio.io.spectra import ReadOptions, SpectrumFile, open_spectra, spectra_in_memory
from specstudio.project.codec import fingerprint

_CHUNK_BYTES = 2**22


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
        return _open_file(origin, file_stamp(origin), options)
    file = origin.opened.get(options) or spectra_in_memory(origin.spectra, options, origin.name)
    return origin.opened.setdefault(options, file) if len(file) > 1 else file


@lru_cache(maxsize=8)
def _open_file(path: Path, stamp: tuple[int, int], options: ReadOptions) -> SpectrumFile:
    return open_spectra(path, options)


def checksum(origin: Origin) -> str:
    """Of the unpacked contents and not the name, so that a file and its gzipped copy are one."""
    if isinstance(origin, InMemory):
        return fingerprint(replace(origin.spectra, info=replace(origin.spectra.info, name="")))
    digest = hashlib.sha256()
    with reading(origin):
        contents = InputFile(origin)
        for start in range(0, contents.size, _CHUNK_BYTES):
            digest.update(contents.read(start, min(_CHUNK_BYTES, contents.size - start)))
    return digest.hexdigest()[:32]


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
