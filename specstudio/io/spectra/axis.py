"""Wavelengths from the axis keywords of FITS (Greisen et al. 2006) and of IRAF."""

import re
import warnings
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.io.header import Header
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.spectra.units import ANGSTROMS_IN, evident_unit, is_credible, spelled_unit

_LARGEST_LOG10, _LARGEST_LN = 5.0, 12.0
"""No spectrum starts beyond 10^5 or e^12 Å, and none below e^5 Å: so the base follows from CRVAL1."""
_HEADERS_AT_HAND = 4
"""Opening a file asks the same of its header many times."""
_DEFAULT_UNITS = {"FREQ": "Hz", "ENER": "J", "WAVN": "1/m"}
"""The standard's. Its metres for WAVE and AWAV are so often ignored that the values must show them."""
_NOT_LINEAR = re.compile(r"(?:WAVE|AWAV|FREQ|ENER|WAVN)-(?!LOG)\w{3}|(?:VRAD|VOPT|VELO|ZOPT|BETA)(?:-\w{3})?")
_SKY = re.compile(r"(?:RA--|DEC-|GL..|EL..)-\w{3}")


class _Scale(Enum):
    LINEAR = auto()
    LOG10 = auto()
    LN = auto()
    STANDARD_LOG = auto()
    """The FITS standard's, in which CRVAL1 is a wavelength and not its logarithm."""


@lru_cache(maxsize=_HEADERS_AT_HAND)
def _number(header: Header) -> int:
    """Which axis is the spectral one: the first, unless that has a single pixel and another is described."""
    longer = (n for n in range(1, 5) if header.number(f"NAXIS{n}") != 1)
    return next((n for n in longer if n == 1 or f"CRVAL{n}" in header), 1)


@lru_cache(maxsize=_HEADERS_AT_HAND)
def axis_type(header: Header) -> str:
    return header.text(f"CTYPE{_number(header)}").upper()


def _start_and_step(header: Header) -> tuple[float | None, float | None]:
    n = _number(header)
    scale = header.number(f"PC{n}_{n}")
    step = header.number(f"CDELT{n}", "WPC") or (scale and 1)
    return header.number(f"CRVAL{n}", "W0"), header.number(f"CD{n}_{n}") or (step and step * (scale or 1))


@lru_cache(maxsize=_HEADERS_AT_HAND)
def has_axis(header: Header) -> bool:
    """False too for an axis that merely counts pixels, as that of a trimmed image does."""
    start, step = _start_and_step(header)
    if not step or not (start or _NOT_LINEAR.fullmatch(axis_type(header))):
        return False
    unit = stated_unit(header).lower()
    labelled = axis_type(header).startswith("PIX") or "label=pixel" in header.text("WAT1_001").lower()
    counted = step == 1 and (abs(start or 0) <= 1 or start == 1 - (header.number("LTV1") or 0))
    return not (
        unit.startswith("pix") or (labelled and not unit) or (counted and start is not None and start != 0)
    )


def is_logarithmic(header: Header) -> bool:
    return header.number("DC-FLAG") == 1 or "LOG" in axis_type(header)


@lru_cache(maxsize=_HEADERS_AT_HAND)
def stated_unit(header: Header) -> str:
    """The first mention of a unit, wherever the writer has put it."""
    kind, attributes = axis_type(header), header.text("WAT1_001")
    iraf = re.search(r"units=(\S+)", attributes)
    declared = header.text(f"CUNIT{_number(header)}") or (iraf[1] if iraf else "")
    return declared or spelled_unit(kind) or spelled_unit(attributes) or _DEFAULT_UNITS.get(kind[:4], "")


def read_axis(header: Header, n_pixels: int, assumptions: dict[str, str]) -> tuple[Floats, str]:
    """The values and their unit. What had to be assumed is added to `assumptions`.

    With w = CD1_1 (pixel - CRPIX1), they are CRVAL1 + w, or 10 or e to that power (IRAF), or
    CRVAL1 exp(w / CRVAL1) (the standard's -LOG). The standard's other axes are left to WCSLIB.
    """
    check_limit(n_pixels, MAX_PIXELS, "pixels in a spectrum")
    kind, unit = axis_type(header), stated_unit(header)
    start, step = _start_and_step(header)
    if _SKY.fullmatch(kind) or kind.endswith("-TAB"):
        raise InputError(f"Its axis is of type {kind}, which gives no wavelengths by itself.")
    if _NOT_LINEAR.fullmatch(kind):
        return _through_wcslib(header, n_pixels), "m"
    if start is None or step is None:
        raise InputError("It has no wavelength scale: no CRVAL1 and CDELT1, and no wavelength extension.")
    reference = header.number(f"CRPIX{_number(header)}")
    if reference is None:
        # IRAF leaves out a CRPIX1 of 0. Other writers that leave it out mean the first pixel.
        reference = 0 if "WAT0_001" in header and "W0" not in header else 1
        assumptions["axis"] = f"CRPIX1 is missing, and taken as {reference}. If not, all is one pixel off."
    if kind.endswith("-LOG") and (start > _LARGEST_LN or _is_wavelength(start, unit)):
        scale = _Scale.STANDARD_LOG
    elif is_logarithmic(header) and start <= _LARGEST_LN:
        scale = _Scale.LOG10 if start < _LARGEST_LOG10 else _Scale.LN
        unit = "" if "log" in unit.lower() and not spelled_unit(unit) else unit
    else:
        scale = _Scale.LINEAR
    return _wavelengths(scale, start, step, reference, n_pixels), unit


def _is_wavelength(value: float, unit: str) -> bool:
    """And so not the logarithm of one, which many put under the standard's name."""
    known = spelled_unit(unit) if unit else evident_unit(value, value)
    return known is not None and is_credible(value * ANGSTROMS_IN[known], value * ANGSTROMS_IN[known])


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


def _through_wcslib(header: Header, n_pixels: int) -> Floats:
    """In metres: grisms, axes that are linear in another quantity, and velocities about a rest wavelength."""
    from astropy.io import fits
    from astropy.wcs import WCS

    kind = axis_type(header)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            axis = WCS(fits.Header.fromstring(header.raw), naxis=[_number(header)]).wcs
            if not kind.startswith(("WAVE", "AWAV")):
                axis.sptr("WAVE-???")
            return np.asarray(axis.p2s(np.arange(1.0, n_pixels + 1)[:, None], 1)["world"][:, 0])
    except ValueError as error:
        reason = str(error).strip().splitlines()[-1]
        raise InputError(f"Its axis of type {kind} cannot be turned into wavelengths: {reason}") from error
