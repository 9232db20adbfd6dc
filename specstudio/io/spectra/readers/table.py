"""A spectrum in the columns of a FITS table: a row for each pixel, or an array in each cell."""

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.spectra.columns import find_roles, listed, medium_of_column, unit_in_heading
from specstudio.io.spectra.contents import Contents, Segment, held
from specstudio.io.spectra.instruments import apply_conventions
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers.text import recognise_gaia


def identify(file: FitsFile) -> bool:
    return not file.hdus[0].shape and spectrum_table(file) is not None


def spectrum_table(file: FitsFile) -> Hdu | None:
    for hdu in file.hdus:
        roles = find_roles(list(hdu.column_numbers), ReadOptions())
        if roles.wave is not None and roles.flux is not None and all(hdu.axes):
            return hdu
    return None


def read(file: FitsFile, options: ReadOptions) -> Contents:
    hdu = spectrum_table(file) or next(hdu for hdu in file.hdus if hdu.is_table)
    contents = read_columns(hdu, options)
    for header in (file.header, hdu.header):
        describe(contents, header)
    if file.header.text("ORIGIN") == "iSpec" or hdu.header.text("ORIGIN") == "iSpec":
        contents.format = "iSpec FITS"
    apply_conventions(contents, file.header)
    recognise_gaia(contents)
    return contents


def read_columns(hdu: Hdu, options: ReadOptions, usual_flux: int | None = None) -> Contents:
    """The pixels alone. Rows of arrays are a stack if they share their wavelengths, and orders if not."""
    if hdu.header.flag("ZIMAGE"):
        raise InputError("It is a tile-compressed image. Unpack it with funpack first.")
    names = list(hdu.column_numbers)
    roles = find_roles(names, options, usual_flux)
    if roles.wave is None or roles.flux is None:
        raise InputError(f"It is a table without a wavelength and a flux column. It has: {listed(names)}.")

    def arrays(position: int) -> Column:
        values = hdu.column(names[position])
        return np.atleast_2d(np.stack(list(values)) if values.dtype == object else values)

    wave_name = names[roles.wave]
    if (wave := arrays(roles.wave)).dtype.kind not in "iuf" or wave.ndim > 2:
        raise InputError(f"Its column {wave_name} does not hold wavelengths.")
    unit = hdu.header.text(f"TUNIT{hdu.column_numbers[wave_name]}") or unit_in_heading(wave_name)
    wave = np.asarray(wave, float)
    if wave_name.startswith("LOG"):
        wave, unit = 10**wave, "Angstrom"
    flux, error, mask = (None if n is None else arrays(n) for n in (roles.flux, roles.error, roles.mask))
    assert flux is not None
    if flux.shape != wave.shape:
        raise InputError(f"Its columns {wave_name} and {names[roles.flux]} differ in length.")
    mask = mask if mask is not None and mask.shape == flux.shape and mask.dtype.kind in "biuf" else None
    is_stack = bool(np.all(wave[1:] == wave[:1]))
    contents = Contents("FITS table", [], unit, len(wave) if is_stack else 1, columns=names, used=roles.used)
    errors, bad = (None if values is None else held(values) for values in (error, mask))
    whole = Segment(wave[0], held(flux), errors, roles.error_kind, bad)
    contents.segments = [whole] if is_stack else [whole.row(*order) for order in enumerate(wave)]
    contents.state(medium=medium_of_column(names, roles.wave))
    return contents
