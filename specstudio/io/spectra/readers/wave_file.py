"""Wavelengths from a file of their own, as model grids and many echelle pipelines keep them."""

from dataclasses import replace
from pathlib import Path

from specstudio.engine.errors import InputError
from specstudio.io.fits import FitsFile
from specstudio.io.source import InputFile
from specstudio.io.spectra.arrays import Array, column_arrays, find_wavelengths, image_array
from specstudio.io.spectra.columns import unit_of_column
from specstudio.io.tables.read import read_raw

WAVE_FILE = "wave_file"
"""What its array is called among those of the spectrum."""


def locate_wave_file(spectrum: Path, name: str) -> Path:
    beside = spectrum.parent / Path(name).expanduser()
    return beside if beside.exists() else Path(name).expanduser()


def read_wave_file(spectrum: Path, name: str) -> Array:
    """Its array that is named as wavelengths are, or else its first."""
    try:
        source = InputFile(locate_wave_file(spectrum, name))
        if source.is_fits:
            hdus = [hdu for hdu in FitsFile(source).hdus if hdu.shape or hdu.is_table]
            arrays = [a for hdu in hdus for a in (column_arrays(hdu) if hdu.is_table else [image_array(hdu)])]
        else:
            table = read_raw(source)
            arrays = [
                Array(*column)
                for column in zip(table.headings, [c.copy for c in table.columns], table.units, strict=True)
            ]
        if not arrays:
            raise InputError("It holds no data.")
        array = arrays[find_wavelengths(arrays) or 0]
    except InputError as error:
        raise InputError(f"Its wavelength file {name} cannot be used. {error}") from error
    return replace(array, name=WAVE_FILE, unit=unit_of_column(array.name, array.unit), axis=None)
