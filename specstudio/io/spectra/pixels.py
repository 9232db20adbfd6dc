"""From pixels as they are stored to rising wavelengths, sigmas, and NaN at bad pixels."""

from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.io.spectra.contents import Rows, Segment
from specstudio.io.spectra.options import ErrorKind, MaskKind

_SHORTEST_ORDER = 50
"""Pixels. Where the wavelength jumps back sooner, rows are merely out of order."""
_ROUNDED = 0.1
"""Where more of the wavelengths repeat, they were rounded."""
_SMOOTH_DEGREES, _ROUNDING_SLACK = (1, 3), 0.6
"""Rounding moves a value by half its last digit at most. The rest is for the error of the fit."""
_RISING: WeakValueDictionary[int, Floats] = WeakValueDictionary()
"""Read-only wavelengths that have been checked. Files of one setting share theirs."""


@dataclass(frozen=True, eq=False)
class Order:
    """A run of a segment's pixels, in rising wavelength."""

    wave: Floats
    pixels: slice | Ints


def find_orders(wave: Floats) -> list[Order]:
    """Usually one. More where orders were written one after another, so that the wavelength jumps back."""
    if _RISING.get(id(wave)) is wave or (
        len(wave) > 1 and wave[0] > 0 and np.isfinite(wave[-1]) and np.all(wave[1:] > wave[:-1])
    ):
        if not wave.flags.writeable:
            _RISING[id(wave)] = wave
        return [Order(wave, slice(None))]
    pixels = np.flatnonzero(np.isfinite(wave) & (wave > 0))
    if 2 * np.count_nonzero(np.diff(wave[pixels]) < 0) > len(pixels):
        pixels = pixels[::-1]
    jumps = np.flatnonzero(np.diff(wave[pixels]) < 0) + 1
    in_orders = np.diff(jumps, prepend=0, append=len(pixels)).min() >= _SHORTEST_ORDER
    orders = []
    for run in np.split(pixels, jumps) if in_orders else [pixels]:
        distinct, first = np.unique(wave[run], return_index=True)
        if len(distinct) > 1:
            orders.append(Order(distinct, run[first]))
    return orders


def has_usable_errors(segment: Segment, count: int) -> bool:
    """Some pipelines fill the error column with zeros or NaN."""
    if segment.error is None:
        return False
    if count > 1 and segment.error_kind is ErrorKind.INVERSE_VARIANCE:
        return True
    errors = segment.error(0, min(count, 8))
    positive = errors > 0
    return bool(positive.any() and np.any(positive & (errors < np.inf)))


def unrounded(wave: Floats) -> Floats | None:
    """A smooth scale for wavelengths that were printed with too few digits, if one rounds to them."""
    steps = np.diff(wave)
    if not np.mean(steps == 0) > _ROUNDED or not (np.all(steps >= 0) or np.all(steps <= 0)):
        return None
    pixels, quantum = np.arange(len(wave)), np.abs(steps[steps != 0]).min()
    for degree in _SMOOTH_DEGREES:
        smooth = np.polynomial.Polynomial.fit(pixels, wave, degree)(pixels)
        if np.abs(smooth - wave).max() < _ROUNDING_SLACK * quantum:
            return np.asarray(smooth)
    return None


def read_pixels(
    segment: Segment, first: int, count: int, pixels: slice | Ints = slice(None)
) -> tuple[Floats, Floats | None]:
    """Flux and sigma as [spectrum, stored pixel], both NaN at bad pixels."""

    def read(rows: Rows, what: str) -> Floats:
        run = pixels if isinstance(pixels, slice) else slice(None)
        values = rows(first, count, run)
        if values.shape != (count, len(segment.wave[run])):
            raise InputError(f"It has {len(segment.wave):,} wavelengths, but {values.shape[-1]:,} {what}.")
        return values if isinstance(pixels, slice) else values[:, pixels]

    flux = read(segment.flux, "fluxes")
    bad = np.isinf(flux)
    zero = flux == 0
    if zero.any():
        # Pipelines fill gaps with zeros. A single zero may be a measurement.
        run = zero[:, 1:] & zero[:, :-1]
        bad[:, 1:] |= run
        bad[:, :-1] |= run
        bad[:, 0] |= zero[:, 0]
        bad[:, -1] |= zero[:, -1]
    if segment.mask is not None:
        bad |= (read(segment.mask, "mask values") == 0) == (segment.mask_kind is MaskKind.ONE_GOOD)
    error = None
    if segment.error is not None:
        error = as_sigma(read(segment.error, "errors"), segment.error_kind, flux)
        bad |= ~((error > 0) & (error < np.inf)) | np.isnan(flux)
        error[bad] = np.nan
    flux[bad] = np.nan
    if segment.widths is not None:
        return flux / segment.widths[pixels], None if error is None else error / segment.widths[pixels]
    return flux, error


def as_sigma(stored: Floats, kind: ErrorKind, flux: Floats) -> Floats:
    with np.errstate(all="ignore"):
        match kind:
            case ErrorKind.VARIANCE:
                return np.sqrt(stored)
            case ErrorKind.INVERSE_VARIANCE:
                return 1 / np.sqrt(stored)
            case ErrorKind.RELATIVE:
                return stored * np.abs(flux)
            case ErrorKind.SNR:
                return np.abs(flux) / stored
    return stored
