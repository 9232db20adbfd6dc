"""SDSS-V's mwmStar and mwmVisit files: a table for each of BOSS and APOGEE at each observatory."""

import re

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.spectra.arrays import Array
from specstudio.io.spectra.contents import Contents, Evidence
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import AngleUnit, ReadOptions
from specstudio.io.spectra.readers.table import other_extensions, read_columns

_POWERS = {"BOSS": 2000, "APOGEE": 22_500}


def identify(file: FitsFile) -> bool:
    return any(_instrument(hdu) and "FLUX" in hdu.column_numbers for hdu in file.hdus)


def _instrument(hdu: Hdu) -> str:
    named = re.fullmatch(r"(BOSS|APOGEE)/(?:APO|LCO)", hdu.name)
    return named[1] if named else ""


def read(file: FitsFile, options: ReadOptions) -> list[Contents]:
    """Bad pixels have zero inverse variance. Most pixel flags are only warnings, so they are not used."""
    tables = [hdu for hdu in file.hdus if _instrument(hdu) and all(hdu.axes)]
    if not tables:
        raise InputError("It is an SDSS-V file whose tables are all empty.")
    parts = []
    for hdu in tables:
        contents = read_columns(
            hdu, options, extra=[] if "WAVELENGTH" in hdu.column_numbers else [_grid(hdu)]
        )
        contents.format, contents.evidence = "SDSS-V mwm", Evidence.FORMAT
        contents.unit = contents.unit or "Angstrom"
        describe(contents, hdu.header.over(file.header), options, AngleUnit.DEGREES)
        sdss_id = file.header.text("SDSS_ID")
        contents.state(instrument=_instrument(hdu), object=f"SDSS_ID {sdss_id}" if sdss_id else None)
        contents.follow_convention(
            f"SDSS-V's {_instrument(hdu)} spectra", Medium.VACUUM, Frame.REST, _POWERS[_instrument(hdu)]
        )
        parts.append(contents)
    parts[0].unused += other_extensions(file, tables)
    return parts


def _grid(hdu: Hdu) -> Array:
    """Visits have no column of wavelengths."""
    start, step, n_pixels = (hdu.header.number(keyword) for keyword in ("CRVAL", "CDELT", "NPIXELS"))
    if not (start and step and n_pixels):
        raise InputError(f"Its table {hdu.name} has neither wavelengths nor CRVAL, CDELT and NPIXELS.")
    check_limit(int(n_pixels), MAX_PIXELS, "pixels in a spectrum")
    return Array("wavelength", lambda: 10 ** (start + step * np.arange(n_pixels)))
