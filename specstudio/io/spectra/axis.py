"""Wavelengths from the linear and logarithmic axis keywords of FITS and IRAF."""

import re
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.io.fits import Header
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.spectra.units import spelled_unit

_LARGEST_LOG10, _LARGEST_LN = 5.0, 12.0
"""No spectrum starts beyond 10^5 or e^12 Å, and none below e^5 Å: so the base follows from CRVAL1."""


class _Scale(Enum):
    LINEAR = auto()
    LOG10 = auto()
    LN = auto()
    STANDARD_LOG = auto()
    """The FITS standard's, in which CRVAL1 is a wavelength and not its logarithm."""


def has_axis(header: Header) -> bool:
    start, step = header.number("CRVAL1", "W0"), header.number("CD1_1", "CDELT1", "WPC")
    in_pixels = header.text("CTYPE1").upper().startswith("PIX") and not header.text("CUNIT1")
    return bool(start and step) and not in_pixels and not (step == 1 and abs(start or 0) <= 1)


def is_logarithmic(header: Header) -> bool:
    return header.number("DC-FLAG") == 1 or "LOG" in header.text("CTYPE1").upper()


def axis_unit(header: Header) -> str:
    """The first mention of a unit, wherever the writer has put it."""
    iraf = re.search(r"units=(\S+)", header.text("WAT1_001"))
    places = [header.text("CUNIT1"), iraf[1] if iraf else "", header.text("CTYPE1"), header.text("WAT1_001")]
    return places[0] or next((text for text in places if spelled_unit(text)), places[1] or places[2])


def read_axis(header: Header, n_pixels: int, assumptions: dict[str, str]) -> Floats:
    """The wavelengths in the file's unit. What had to be assumed is added to `assumptions`.

    With w = CD1_1 (pixel - CRPIX1), they are CRVAL1 + w, or 10 or e to that power (IRAF), or
    CRVAL1 exp(w / CRVAL1) (Greisen et al. 2006, eq. 5).
    """
    check_limit(n_pixels, MAX_PIXELS, "pixels in a spectrum")
    kind = header.text("CTYPE1").upper()
    if not has_axis(header):
        raise InputError("It has no wavelength scale: no CRVAL1 and CDELT1, and no wavelength extension.")
    if re.fullmatch(r"\w{4}-(?!LOG)\w{3}|RA--.*", kind):
        raise InputError(
            f"Its axis is of type {kind}, which is not a linear or logarithmic wavelength scale."
        )
    start = header.number("CRVAL1", "W0") or 0.0
    step = header.number("CD1_1") or (header.number("CDELT1", "WPC") or 0.0) * (header.number("PC1_1") or 1)
    reference = header.number("CRPIX1")
    if reference is None:
        # IRAF leaves out a CRPIX1 of 0. Other writers that leave it out mean the first pixel.
        reference = 0 if "WAT0_001" in header and "W0" not in header else 1
        assumptions["axis"] = f"CRPIX1 is missing, and taken as {reference}. If not, all is one pixel off."
    if kind.endswith("-LOG") and (start > _LARGEST_LN or header.text("CUNIT1") in ("m", "um")):
        scale = _Scale.STANDARD_LOG
    elif is_logarithmic(header) and start <= _LARGEST_LN:
        scale = _Scale.LOG10 if start < _LARGEST_LOG10 else _Scale.LN
    else:
        scale = _Scale.LINEAR
    return _wavelengths(scale, start, step, reference, n_pixels)


@lru_cache(maxsize=2)
def _wavelengths(scale: _Scale, start: float, step: float, reference: float, n_pixels: int) -> Floats:
    """Files of one survey or one setting share their array, and with it whatever is cached for it."""
    wave = np.arange(n_pixels, dtype=float)
    if reference != 1:
        wave += 1 - reference
    wave *= step
    if scale is _Scale.STANDARD_LOG:
        return start * np.exp(wave / start)
    wave += start
    return wave if scale is _Scale.LINEAR else 10**wave if scale is _Scale.LOG10 else np.exp(wave)
