"""Flux in a FITS image: one spectrum, a stack of them, or orders with their wavelengths beside them."""

from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.fits import FitsFile, Hdu, Header
from specstudio.io.limits import MAX_PIXELS, MAX_SPECTRA, check_limit
from specstudio.io.spectra.axis import axis_unit, has_axis, is_logarithmic, read_axis
from specstudio.io.spectra.columns import Roles, find_roles, medium_of_column, numbered
from specstudio.io.spectra.contents import Contents, Segment
from specstudio.io.spectra.instruments import apply_conventions, find_instrument
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers import text
from specstudio.io.tables.declared import read_fits
from specstudio.io.tables.raw import NOTES_NAME, RawTable

_MOST_STACKED_COLUMNS = 4
"""Wavelength, flux, error and mask. An image with more rows and no axis is something else."""


def identify(file: FitsFile) -> bool:
    return any(hdu.shape for hdu in file.hdus)


def read(file: FitsFile, options: ReadOptions) -> Contents:
    images = [hdu for hdu in file.hdus if hdu.shape and hdu.name != NOTES_NAME.upper()]
    if not images:
        raise InputError("It is a table without a wavelength and a flux column.")
    names = [hdu.name for hdu in images]
    usual = find_roles(names, ReadOptions())
    default = 0 if usual.wave != 0 and (usual.flux is None or images[0] is file.hdus[0]) else usual.flux or 0
    roles = find_roles(names, options, default)
    flux = images[roles.flux or 0]
    check_limit(flux.shape[-1], MAX_PIXELS, "pixels in a spectrum")
    header = flux.header if has_axis(flux.header) or not has_axis(file.header) else file.header
    if (
        roles.wave is None
        and not has_axis(header)
        and len(flux.shape) == 2
        and min(flux.shape) <= _MOST_STACKED_COLUMNS
    ):
        contents = _stacked_columns(flux, options)
    else:
        contents = _extensions(file, images, roles, header)
        if len(names) > 1:
            contents.columns, contents.used = numbered(names), roles.used
    for source in dict.fromkeys([file.header, flux.header]):
        describe(contents, source)
    _add_conventions(contents, file, header, is_usual_flux=roles.flux == default)
    return contents


def _extensions(file: FitsFile, images: list[Hdu], roles: Roles, header: Header) -> Contents:
    flux, grid, error, mask = (
        None if n is None else images[n] for n in (roles.flux, roles.wave, roles.error, roles.mask)
    )
    assert flux is not None
    if len(flux.shape) > 2:
        raise InputError(f"Its data have the shape {flux.shape}, but spectra have one or two axes.")
    count = flux.shape[0] if len(flux.shape) == 2 else 1
    check_limit(count, MAX_SPECTRA, "spectra")
    if error is not None and error.shape != flux.shape:
        raise InputError(
            f"Its extension {error.name} has the shape {error.shape}, but the flux has {flux.shape}."
        )
    mask = mask if mask is not None and mask.shape == flux.shape else None
    labels = file.named("LABELS")
    contents = Contents(_format(file, header, count > 1 or labels is not None), [], axis_unit(header), count)
    if grid is None:
        wave = read_axis(header, flux.shape[-1], contents.assumptions)
    elif grid.shape not in (flux.shape, flux.shape[-1:]) or (labels and len(grid.shape) > 1):
        raise InputError(
            f"Its {grid.name} extension has the shape {grid.shape}, not one value for each pixel."
        )
    else:
        wave, contents.unit = grid.row(), grid.header.text("BUNIT", "CUNIT1") or contents.unit
        contents.state(medium=medium_of_column([hdu.name for hdu in images], images.index(grid)))
    whole = Segment(
        wave, flux.rows, error.rows if error else None, roles.error_kind, mask.rows if mask else None
    )
    contents.segments = [whole]
    if grid is not None and len(grid.shape) > 1:
        check_limit(count * len(wave), MAX_PIXELS, "pixels in a spectrum")
        contents.format, contents.count = "FITS echelle orders", 1
        contents.segments = [whole.row(n, grid.row(n)) for n in range(count)]
    if labels:
        contents.take_labels(read_fits(file, labels))
    return contents


def _stacked_columns(image: Hdu, options: ReadOptions) -> Contents:
    """Wavelength, flux and perhaps errors as the rows, or the columns, of one image."""
    check_limit(max(image.shape), MAX_PIXELS, "pixels in a spectrum")
    values = image.rows(0, image.shape[0])
    columns = list(np.asarray(values if image.shape[0] < image.shape[1] else values.T, float))
    contents = text.from_columns(
        RawTable([""] * len(columns), columns, [axis_unit(image.header)] * len(columns)), options
    )
    return replace(contents, format="FITS image of columns")


def _format(file: FitsFile, header: Header, is_stack: bool) -> str:
    instrument = find_instrument(file.header)
    if is_stack:
        return "FITS stack"
    if instrument and ("DRS BERV" in header or instrument.name == "ELODIE"):
        return f"{instrument.name} s1d"
    if instrument and "PRO CATG" in file.header:
        return f"{instrument.name} pipeline image"
    if instrument and instrument.name in ("GALAH", "HERMES"):
        return instrument.name
    if header.text("ORIGIN") == "iSpec":
        return "iSpec FITS"
    if any(keyword in header for keyword in ("BSS_INST", "BSS_VHEL", "BSS_SITE")):
        return "BeSS"
    if "WAT0_001" in header or "DC-FLAG" in header:
        return "IRAF log-linear" if is_logarithmic(header) else "IRAF linear"
    return "FITS image"


def _add_conventions(contents: Contents, file: FitsFile, header: Header, is_usual_flux: bool) -> None:
    if (
        contents.format == "GALAH"
        and not is_usual_flux
        and header.number("CRVAL1") != file.header.number("CRVAL1")
    ):
        contents.assume("GALAH's normalised spectrum has a grid of its own, at rest", frame=Frame.REST)
    apply_conventions(contents, file.header)
    if contents.format == "BeSS":
        contents.follow_convention("BeSS", Medium.AIR, None)
    if header.text("CTYPE1") in ("WAVE", "WAVE-LOG"):
        contents.assume("that is what CTYPE1 = WAVE means in the FITS standard", medium=Medium.VACUUM)
