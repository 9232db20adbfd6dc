"""IRAF's extracted spectra: orders or apertures in bands, with every dispersion function of `specwcs`."""

import math
import re
from collections.abc import Iterator
from itertools import count, takewhile

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.io.fits import FitsFile
from specstudio.io.header import Header
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.spectra.arrays import find_wavelengths, image_array
from specstudio.io.spectra.axis import has_axis, is_logarithmic, read_axis, stated_unit
from specstudio.io.spectra.columns import chosen, numbered
from specstudio.io.spectra.contents import Contents, Segment, one_row
from specstudio.io.spectra.grouping import regroup
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers.table import other_extensions

_CARD_TEXT = 68
"""Characters in a WAT card. Its trailing spaces count, but writers drop them."""
_LINEAR, _LOG_LINEAR, _NONLINEAR = range(3)
_CHEBYSHEV, _LEGENDRE, _CUBIC_SPLINE, _LINEAR_SPLINE, _PIXEL_ARRAY, _SAMPLED = range(1, 7)


def identify(file: FitsFile) -> bool:
    """An array of wavelengths is a later solution than that of the cards, which pipelines leave behind."""
    shape = file.hdus[0].shape
    has_bands = len(shape) == 2 and bool(_band_name(file.header, 1)) and has_axis(file.header)
    if not (has_bands or (shape and is_multispec(file.header))):
        return False
    return find_wavelengths([image_array(hdu) for hdu in file.hdus if hdu.shape == shape]) is None


def _band_name(header: Header, band: int) -> str:
    """UVES_popler and SDSS name their rows in ARRAYn."""
    return header.text(f"BANDID{band + 1}", f"ARRAY{band + 1}")


def is_multispec(header: Header) -> bool:
    return "multispec" in header.text("WAT2_001", "WAT0_001").lower()


def read(file: FitsFile, options: ReadOptions) -> list[Contents]:
    image, header = file.hdus[0], file.header
    n_pixels, n_orders = [*image.axes, 1][:2] if is_multispec(header) else (image.shape[1], 1)
    check_limit(n_pixels * n_orders, MAX_PIXELS, "pixels in a spectrum")
    names, band, error = _band_roles(header, math.prod(image.axes) // n_pixels // n_orders, options)
    kind = "multispec" if is_multispec(header) else "log-linear" if is_logarithmic(header) else "linear"
    contents = Contents(f"IRAF {kind}", [], stated_unit(header))
    if len(names) > 1:
        contents.columns, contents.used = names, (None, band, error)
        contents.unused = [name for index, name in enumerate(names) if index not in contents.used]
    for order, wave in enumerate(_solutions(header, n_pixels, n_orders, contents)):
        errors = None if error is None else one_row(image, error * n_orders + order)
        contents.segments.append(Segment(wave, one_row(image, band * n_orders + order), errors))
    contents.unused += other_extensions(file, [image])
    describe(contents, header, options)
    return regroup([(contents, "")])


def _solutions(header: Header, n_pixels: int, n_orders: int, contents: Contents) -> Iterator[Floats]:
    if not is_multispec(header):
        yield read_axis(header, n_pixels, contents.assumptions)[0]
        return
    cards = takewhile(header.__contains__, (f"WAT2_{n:03d}" if n < 1000 else f"WAT2{n}" for n in count(1)))
    attributes = "".join(header.string(card).ljust(_CARD_TEXT) for card in cards)
    solutions = {int(line): text for line, text in re.findall(r'spec(\d+)\s*=\s*"([^"]*)"', attributes)}
    # The solutions belong to the original image, of which this may be a section.
    pixels = _physical(header, 1, np.arange(1.0, n_pixels + 1))
    for line in _physical(header, 2, np.arange(1.0, n_orders + 1)).round().astype(int):
        if line not in solutions:
            raise InputError(f"Its WAT2 cards have no wavelength solution for order {line}.")
        fields = list(map(float, solutions[line].upper().replace("INDEF", "0").replace("D", "E").split()))
        contents.shifted |= fields[6] != 0
        yield _wavelengths(fields, pixels)


def _band_roles(header: Header, n_bands: int, options: ReadOptions) -> tuple[list[str], int, int | None]:
    """The bands' names, and which hold the flux and its errors. The first band may be the sky."""
    check_limit(n_bands, 99, "bands")
    names = numbered([_band_name(header, band) for band in range(n_bands)])

    def first(pattern: str) -> int | None:
        return next((band for band, name in enumerate(names) if re.match(pattern, name.lower())), None)

    usual = first("(?:normali[sz]ed )?(?:object|spectrum|flux)") or 0
    flux = chosen(names, options.flux_column) if options.flux_column else usual
    error = first("(?:normali[sz]ed )?(?:sigma|noise|error)") if flux == usual else None
    if options.error_column:
        error = None if options.error_column.lower() == "none" else chosen(names, options.error_column)
    return names, flux, error


def _physical(header: Header, axis: int, logical: Floats) -> Floats:
    return (logical - (header.number(f"LTV{axis}") or 0)) / (header.number(f"LTM{axis}_{axis}") or 1)


def _wavelengths(fields: list[float], pixels: Floats) -> Floats:
    _aperture, _beam, kind, start, step, _length, redshift = fields[:7]
    if kind == _NONLINEAR:
        total, weights, rest = np.zeros(len(pixels)), 0.0, fields[9:]
        while rest:
            weight, offset = rest[:2]
            values, used = _function(rest[2:], pixels)
            total, weights, rest = total + weight * (offset + values), weights + weight, rest[2 + used :]
        return total / weights / (1 + redshift)
    if kind not in (_LINEAR, _LOG_LINEAR):
        raise InputError("Its orders have not been wavelength-calibrated.")
    wave = start + step * (pixels - 1)
    return (10**wave if kind == _LOG_LINEAR and start < 12 else wave) / (1 + redshift)


def _function(fields: list[float], pixels: Floats) -> tuple[Floats, int]:
    """A dispersion function's values, and how many fields it takes up."""
    kind, order = int(fields[0]), int(fields[1])
    if order < 1 or not _CHEBYSHEV <= kind <= _SAMPLED:
        raise InputError(
            f"Its WAT2 cards hold a dispersion function of unknown type {kind} or order {order}."
        )
    if kind == _PIXEL_ARRAY:
        return np.interp(
            pixels, np.arange(1, len(fields[2 : 2 + order]) + 1), fields[2 : 2 + order]
        ), 2 + order
    if kind == _SAMPLED:
        return np.interp(pixels, fields[3 : 3 + order : 2], fields[4 : 3 + order : 2]), 3 + order
    length = order + {_CUBIC_SPLINE: 3, _LINEAR_SPLINE: 1}.get(kind, 0)
    c = np.array(fields[4 : 4 + length])
    if len(c) < length:
        raise InputError("Its WAT2 cards are cut short.")
    x = (pixels - fields[2]) / (fields[3] - fields[2])
    if kind in (_CHEBYSHEV, _LEGENDRE):
        series = np.polynomial.Chebyshev if kind == _CHEBYSHEV else np.polynomial.Legendre
        return series(c)(2 * x - 1), 4 + length
    piece = np.clip((x * order).astype(int), 0, order - 1)
    b = x * order - piece
    a = 1 - b
    basis = (
        [a, b] if kind == _LINEAR_SPLINE else [a**3, 1 + 3 * a * (1 + a * b), 1 + 3 * b * (1 + a * b), b**3]
    )
    return np.sum([c[piece + k] * term for k, term in enumerate(basis)], axis=0), 4 + length
