"""FERRE's text grids: Fortran namelists, then a line of flux for each node, the last label running fastest.

A grid of several chips has a namelist for the whole, with MULTI, and one for each chip.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumInfo
from specstudio.engine.table import DataTable
from specstudio.io.grids.grid import Grid, GridOptions
from specstudio.io.limits import MAX_PIXELS, MAX_SPECTRA, check_limit
from specstudio.io.source import InputFile, reading
from specstudio.io.tables import canonical_name

Namelist = dict[str, str]
_LABELS = {"metals": "feh", "o_mg_si_s_ca_ti": "alpha", "c": "c_fe", "n": "n_fe"}
"""As APOGEE's grids name them."""


def identify(source: InputFile) -> bool:
    return source.start.lstrip().upper().startswith(b"&SYNTH")


def _namelist(file: TextIO) -> Namelist:
    entries = {}
    while (line := file.readline().strip()) != "/":
        if not line:
            raise InputError("Its header does not end with a line that holds only /.")
        name, _, value = line.partition("=")
        entries[name.strip().upper()] = value.strip(" ,'\"")
    return entries


def _headers(file: TextIO) -> tuple[Namelist, list[Namelist]]:
    """That of the whole, and one for each chip."""
    first = _namelist(file)
    chips = [first | _namelist(file) for _ in range(int(first.get("MULTI", 0)))] or [first]
    return chips[0] | first, chips


def _numbers(header: Namelist, name: str) -> Floats:
    if name not in header:
        raise InputError(f"Its header has no {name}.")
    return np.array(re.split(r"[\s,]+", header[name].upper().replace("D", "E")), dtype=float)


def _wavelengths(chip: Namelist) -> Floats:
    (start, step), count = _numbers(chip, "WAVE"), int(_numbers(chip, "NPIX")[0])
    check_limit(count, MAX_PIXELS, "pixels in a spectrum")
    along = start + step * np.arange(count)
    return along if (kind := int(chip.get("LOGW", 0))) == 0 else 10**along if kind == 1 else np.exp(along)


def read(path: Path, source: InputFile, options: GridOptions) -> Grid:
    with path.open(encoding="latin-1") as file:
        header, chips = _headers(file)
    if "NPCA" in header or header.get("TRANSPOSED") == "1" or header.get("TYPE", "").lower() == "irregular":
        raise InputError("It is a compressed, transposed or irregular FERRE grid. Only plain ones are read.")
    counts = _numbers(header, "N_P").astype(int)
    check_limit(int(counts.prod(dtype=float)), MAX_SPECTRA, "spectra")
    nodes = np.indices(tuple(counts)).reshape(len(counts), -1).T
    values = (_numbers(header, "LLIMITS") + nodes * _numbers(header, "STEPS")).round(8)
    names = [canonical_name(header.get(f"LABEL({n})", f"label{n}")) for n in range(1, len(counts) + 1)]
    wave = np.concatenate([_wavelengths(chip) for chip in chips])
    info = SpectrumInfo(
        medium={"0": Medium.AIR, "1": Medium.VACUUM}.get(chips[0].get("VACUUM", "")),
        resolution=Resolution(float(_numbers(chips[0], "RESOLUTION")[0]))
        if "RESOLUTION" in chips[0]
        else None,
    )

    def spectra(rows: Ints) -> Iterator[Spectrum]:
        with reading(path), path.open(encoding="latin-1") as file:
            _headers(file)
            if np.any(np.diff(wave) <= 0):
                raise InputError("Its chips overlap, or are out of order.")
            for skipped in np.diff(rows, prepend=-1) - 1:
                flux = np.array(next(islice(file, int(skipped), None), "").split(), dtype=np.float32)
                if len(flux) != len(wave):
                    raise InputError(
                        f"A line of it has {len(flux):,} fluxes, and its header says {len(wave):,}."
                    )
                yield Spectrum(wave, flux, None, info)

    return Grid(
        "FERRE", DataTable({_LABELS.get(n, n): v for n, v in zip(names, values.T, strict=True)}), spectra
    )
