"""The Payne's training sets: `spectra` [spectrum, pixel] and `labels` [label, spectrum], with no names.

The wavelengths are the array `wavelength`, of this archive or of another beside it.
"""

from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.psm.labels import split_names
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.grids.grid import Grid, GridOptions
from specstudio.io.source import InputFile
from specstudio.io.spectra.readers import npz
from specstudio.io.tables import canonical_name


def identify(source: InputFile) -> bool:
    return npz.identify(source)


def read(path: Path, source: InputFile, options: GridOptions) -> Grid:
    arrays = npz.read_arrays(source)
    if not {"spectra", "labels"} <= arrays.keys():
        raise InputError("It has no arrays called spectra and labels, as The Payne's archives have.")
    flux, values, names = arrays["spectra"], arrays["labels"], split_names(options.label_names)
    values = values if values.shape[1] == len(flux) else values.T
    if values.shape != (len(names), len(flux)):
        raise InputError(f"Give the names of its {len(values)} labels, in their order.")
    beside = (npz.read_arrays(InputFile(other)) for other in sorted(path.parent.glob("*wavelength*.npz")))
    candidates = [arrays] if "wavelength" in arrays else beside
    waves = [it["wavelength"] for it in candidates if np.shape(it.get("wavelength", ())) == flux.shape[1:]]
    if len(waves) != 1 or not np.all(np.diff(waves[0]) > 0):
        raise InputError(
            f"It needs {flux.shape[1]:,} rising wavelengths in Å: an array called wavelength, in it or in "
            "one archive beside it with 'wavelength' in its name."
        )
    labels = DataTable(dict(zip(map(canonical_name, names), values.astype(float), strict=True)))
    return Grid(
        "The Payne", labels, lambda rows: (Spectrum(waves[0].astype(float), flux[row]) for row in rows)
    )
