"""APOGEE's combined (apStar), normalised (aspcapStar) and single-visit (apVisit) spectra."""

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.spectra.spectrum import Frame, Medium, Site
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.spectra.axis import has_axis, read_axis
from specstudio.io.spectra.contents import Contents, Rows, Segment, one_row
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import AngleUnit, ReadOptions

_GRID_PIXELS, _GRID_START = 8575, 4.179
"""The survey's one grid, which starts at this log10 of the wavelength."""
_BAD_BITS = 0b100_0000_1111_1111
"""BADPIX to NOSKY, and NOT_ENOUGH_PSF. The others warn of persistence, sky and telluric lines."""
_GAP_ERROR = 1000
"""Times the median error. The pipeline marks pixels without data by a huge error."""
_SITES = {"apo": Site(-105.8203, 32.7803, 2788), "lco": Site(-70.6924, -29.0146, 2380)}


def identify(file: FitsFile) -> bool:
    return not file.hdus[0].shape and len(file.hdus) > 2 and (_is_combined(file) or _is_visit(file))


def _is_combined(file: FitsFile) -> bool:
    start = file.hdus[1].header.number("CRVAL1") or file.header.number("CRVAL1") or 0
    on_grid = file.hdus[1].shape[-1:] == (_GRID_PIXELS,) and abs(start - _GRID_START) < 1e-5
    return on_grid and file.hdus[2].shape == file.hdus[1].shape and not file.named("LABELS")


def _is_visit(file: FitsFile) -> bool:
    shapes = {hdu.shape for hdu in file.hdus[1:5]}
    has_wavelengths = len(file.hdus) > 4 and file.hdus[4].header.text("BUNIT").startswith("Wavelength")
    return has_wavelengths and len(shapes) == 1 and file.hdus[1].shape[:1] == (3,)


def read(file: FitsFile, options: ReadOptions) -> Contents:
    flux, error = file.hdus[1:3]
    if _is_visit(file):
        mask, wave = file.hdus[3:5]
        chips = [
            Segment(wave.row(n), one_row(flux, n), _errors(error, n), mask=_bad(mask, n)) for n in range(3)
        ]
        contents, frame = Contents("APOGEE apVisit", chips, "Angstrom"), Frame.TOPOCENTRIC
    else:
        grid, _ = read_axis(flux.header if has_axis(flux.header) else file.header, _GRID_PIXELS, {})
        # The third extension is the mask in apStar, and the best fit in aspcapStar.
        is_star = any(hdu.shape and (hdu.header.number("BITPIX") or 0) > 0 for hdu in file.hdus[3:4])
        # With several visits, the mask's second row has the faults that they all share.
        bad = _bad(file.hdus[3], len(flux.shape) - 1) if is_star else None
        segment = Segment(grid, one_row(flux, 0), _errors(error, 0), mask=bad)
        contents = Contents("APOGEE apStar" if is_star else "APOGEE aspcapStar", [segment], "Angstrom")
        contents.state(normalised=not is_star)
        contents.unused = (
            [f"{flux.shape[0] - 2} single visits"] if len(flux.shape) > 1 and flux.shape[0] > 2 else []
        )
        frame = Frame.REST
    describe(contents, file.header, options, AngleUnit.DEGREES)
    contents.state(instrument="APOGEE", site=_SITES.get(file.header.text("TELESCOP")[:3]))
    contents.follow_convention(contents.format, Medium.VACUUM, frame, 22_500)
    return contents


def _bad(mask: Hdu, row: int) -> Rows:
    return lambda _first, _count, pixels=slice(None): mask.rows(row, 1, pixels).astype(np.int64) & _BAD_BITS


def _errors(hdu: Hdu, row: int) -> Rows:
    def read_errors(_first: int, _count: int, pixels: slice = slice(None)) -> Column:
        errors = hdu.rows(row)
        if (positive := errors[errors > 0]).size:
            errors[errors > _GAP_ERROR * np.median(positive)] = np.nan
        return errors[:, pixels]

    return read_errors
