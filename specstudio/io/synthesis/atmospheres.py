"""Model atmospheres: the shipped ones, and files of MARCS or ATLAS."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.synthesis.atmospheres import AtmosphereGrid, Node
from specstudio.io.shipped import resource
from specstudio.io.source import InputFile, reading

SHIPPED_ATMOSPHERES = "ATLAS9 (Kurucz 1993)"
_BOLTZMANN = 1.380649e-16
# Fortran's columns may touch, where the next number has a minus sign.
_NUMBER = re.compile(r"[-+]?\d*\.\d*(?:[Ee][-+]?\d+)?")
_ATLAS = re.compile(
    r"^TEFF +([\d.]+) +GRAVITY +(-?[\d.]+).*?ABUNDANCE SCALE +([\d.E+-]+)"
    r".*?READ DECK6 +(\d+)[^\n]*\n(.*?)^ *PRADK",
    re.MULTILINE | re.DOTALL,
)


@cache
def shipped_atmospheres() -> AtmosphereGrid:
    with np.load(resource("atmospheres.npz")) as stored:
        axes = tuple(stored[name] for name in ("teff", "logg", "feh"))
        return AtmosphereGrid(SHIPPED_ATMOSPHERES, axes, stored["models"])


def read_atmospheres(path: Path, progress: Progress = SILENT) -> AtmosphereGrid:
    """From a file, or from all files in and below a folder. Files of other kinds are passed over."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    models: dict[Node, Floats] = {}
    sources: dict[Node, Path] = {}
    kinds = set()
    for done, file in enumerate(files):
        progress.report(done / len(files), "Reading atmospheres")
        with reading(file):
            text = InputFile(file).whole().decode("latin-1")
            kind = "MARCS" if "lgTauR" in text else "ATLAS"
            for node, model in _marcs(text) if kind == "MARCS" else _atlas(text):
                if node in models:
                    raise InputError(
                        f"It has the same Teff, log g and [Fe/H] as {sources[node].name}. Keep the models of "
                        "one mass, microturbulence and mixture in a folder of their own."
                    )
                if not (model > 0).all():
                    raise InputError("It has a layer whose mass, temperature or pressure is not above zero.")
                models[node], sources[node] = np.log10(model), file
                kinds.add(kind)
    if len(kinds) != 1:
        raise InputError(f"{path} must hold model atmospheres, either of MARCS (.mod) or of ATLAS.")
    return AtmosphereGrid.of(f"{len(models):,} {kinds.pop()} models in {path.name}", models)


def _rows(text: str, count: int) -> Floats:
    return np.array([_NUMBER.findall(line) for line in text.splitlines()[:count]], dtype=float)


def _atlas(text: str) -> Iterator[tuple[Node, Floats]]:
    for teff, logg, scale, count, table in _ATLAS.findall(text):
        yield (float(teff), float(logg), round(np.log10(float(scale)), 2)), _rows(table, int(count))[:, :4]


def _marcs(text: str) -> Iterator[tuple[Node, Floats]]:
    def stated(words: str) -> float:
        if not (found := re.search(rf"^ *([-+.\dE]+) .*{words}", text, re.MULTILINE)):
            raise InputError(f"It looks like a MARCS model, but does not state its {words}.")
        return float(found[1])

    count = int(stated("Number of depth points"))
    structure, density = (_rows(part.partition("\n")[2], count) for part in text.split("lgTauR")[1:3])
    temperature, electron_pressure, pressure = structure[:, 3:6].T
    node = stated("Teff"), round(np.log10(stated("Surface gravity")), 2), stated("Metallicity")
    electrons = electron_pressure / (_BOLTZMANN * temperature)
    yield node, np.column_stack([density[:, -1], temperature, pressure, electrons])
