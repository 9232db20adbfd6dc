"""From pixels as they are stored to rising wavelengths, sigmas, and NaN at bad pixels."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.io.spectra.contents import ErrorKind, Segment

_SHORTEST_ORDER = 50
"""Pixels. Where the wavelength jumps back sooner, rows are merely out of order."""


@dataclass(frozen=True, eq=False)
class Order:
    """A run of a segment's pixels, in rising wavelength."""

    wave: Floats
    pixels: slice | Ints


def find_orders(wave: Floats) -> list[Order]:
    """Usually one. More where orders were written one after another, so that the wavelength jumps back."""
    if len(wave) > 1 and wave[0] > 0 and np.isfinite(wave[-1]) and np.all(wave[1:] > wave[:-1]):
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


def read_pixels(segment: Segment, first: int, count: int) -> tuple[Floats, Floats | None]:
    """Flux and sigma as [spectrum, stored pixel], both NaN at bad pixels."""
    flux = segment.flux(first, count)
    if flux.shape != (count, len(segment.wave)):
        raise InputError(f"It has {len(segment.wave):,} wavelengths, but {flux.shape[-1]:,} fluxes.")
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
        bad |= _matching(segment.mask(first, count), flux) != 0
    error = None
    if segment.error is not None:
        error = _sigma(_matching(segment.error(first, count), flux), segment.error_kind, flux)
        bad |= ~((error > 0) & (error < np.inf)) | np.isnan(flux)
        error[bad] = np.nan
    flux[bad] = np.nan
    return flux, error


def _matching(values: Floats, flux: Floats) -> Floats:
    if values.shape != flux.shape:
        raise InputError("Its errors or its mask do not have the shape of its flux.")
    return values


def _sigma(stored: Floats, kind: ErrorKind, flux: Floats) -> Floats:
    with np.errstate(all="ignore"):
        match kind:
            case ErrorKind.VARIANCE:
                return np.sqrt(stored)
            case ErrorKind.INVERSE_VARIANCE:
                return 1 / np.sqrt(stored)
            case ErrorKind.RELATIVE:
                return stored * np.abs(flux)
    return stored
