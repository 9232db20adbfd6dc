"""LAMOST's low-resolution spectra, as an image or (in later releases) a table, and medium-resolution ones."""

from dataclasses import replace

import numpy as np

from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.quantities import date_as_mjd
from specstudio.io.spectra.axis import read_axis
from specstudio.io.spectra.contents import Contents, Evidence, Segment, one_row
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import AngleUnit, ErrorKind, ReadOptions
from specstudio.io.spectra.readers.table import other_extensions, read_columns, spectrum_tables

_FLUX, _INVERSE_VARIANCE, _AND_MASK = 0, 1, 3
"""Rows of the image."""


def identify(file: FitsFile) -> bool:
    is_lamost = file.header.text("TELESCOP").upper() == "LAMOST" and not file.named("LABELS")
    return is_lamost and (file.hdus[0].shape[:-1] == (5,) or bool(spectrum_tables(file)))


def read(file: FitsFile, options: ReadOptions) -> Contents:
    arms = _arms(file)
    if tables := arms or spectrum_tables(file)[:1]:
        parts = [read_columns(table, options) for table in tables]
        contents = replace(parts[0], segments=[segment for part in parts for segment in part.segments])
        contents.unused += other_extensions(file, tables)
    else:
        contents = _image(file.hdus[0])
    contents.evidence = Evidence.FORMAT
    contents.format = "LAMOST medium-resolution" if arms else "LAMOST low-resolution"
    contents.unit = contents.unit or "Angstrom"
    describe(contents, file.header, options, AngleUnit.DEGREES)
    # DATE-OBS is the middle of the exposure, not its start.
    contents.info = replace(contents.info, instrument="LAMOST", mjd=date_as_mjd(file.header.text("DATE-OBS")))
    contents.assumptions.pop("mjd", None)
    if arms and (file.header.number("NEXP_B") or 1) > 1:
        contents.assumptions["mjd"] = "The time is that of the first of the combined exposures."
    frame = None if "HELIO" in file.header else Frame.HELIOCENTRIC
    contents.follow_convention("LAMOST", Medium.VACUUM, frame, 7500 if arms else 1800)
    return contents


def _arms(file: FitsFile) -> list[Hdu]:
    """Each arm's combined spectrum, or its first exposure where there is none."""
    arms = []
    for arm in "BR":
        tables = [hdu for hdu in file.hdus if hdu.is_table and hdu.axes[1] > 0]
        named = [hdu for hdu in tables if hdu.name == f"COADD_{arm}"]
        arms += (named or [hdu for hdu in tables if hdu.name.startswith(f"{arm}-")])[:1]
    return arms


def _image(image: Hdu) -> Contents:
    """The third row is the wavelength in some releases only, so the header's scale is used."""
    check_limit(image.shape[1], MAX_PIXELS, "pixels in a spectrum")
    start, step = image.header.number("COEFF0"), image.header.number("COEFF1")
    if start and step:
        wave = 10 ** (start + step * np.arange(image.shape[1]))
    else:
        wave, _ = read_axis(image.header, image.shape[1], {})
    flux, weights, mask = (one_row(image, row) for row in (_FLUX, _INVERSE_VARIANCE, _AND_MASK))
    return Contents("", [Segment(wave, flux, weights, ErrorKind.INVERSE_VARIANCE, mask)])
