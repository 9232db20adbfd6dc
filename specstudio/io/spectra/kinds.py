"""What an array of errors or a mask holds, tested against the flux where only a name or a place says so."""

from dataclasses import replace

import numpy as np

from specstudio.engine.spectra.error_check import scatter_excess
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.spectra.contents import Contents, Evidence, Segment, held
from specstudio.io.spectra.options import ErrorKind, MaskKind, ReadOptions
from specstudio.io.spectra.pixels import as_sigma, has_usable_errors

_TESTED_PIXELS = 2048
_AGREES, _CONTRADICTS, _UNRELATED = 2.5, 20.0, 1000.0
"""Factors between the errors and the scatter of the flux."""
_LOWEST_SNR, _BELIEVABLE_SNR = 2.0, 10.0
"""A continuum or a model would be about as large as the flux, and so is the variance of counts."""
_NEARLY_ALL = 0.95
_INCOMPLETE = 0.25
"""Where more of the good flux has errors of zero, they were never computed, and mark no bad pixels."""
_STACK_ROWS = 8
_ERROR, _MASK = 2, 3
"""Places in `Contents.used`."""


def settle_mask(contents: Contents, options: ReadOptions) -> None:
    masked = [segment for segment in contents.segments if segment.mask]
    if not masked or (contents.evidence is Evidence.FORMAT and not options.mask_kind):
        return
    kind = options.mask_kind or _mask_kind(masked, min(contents.count, _STACK_ROWS))
    if kind is None:
        contents.segments = [replace(segment, mask=None) for segment in contents.segments]
        contents.drop_role(_MASK)
        contents.warn("mask", "The mask is not used: it has several values, and few are zero.")
        return
    contents.segments = [replace(segment, mask_kind=kind) for segment in contents.segments]
    if not options.mask_kind:
        bad = "zero" if kind is MaskKind.ONE_GOOD else "not zero"
        contents.assumptions["mask"] = f"Pixels where the mask is {bad} are taken as bad."


def _mask_kind(segments: list[Segment], count: int) -> MaskKind | None:
    """The value at the pixels that have no flux marks the bad ones. Failing that, most pixels are good."""
    flux = np.concatenate([segment.flux(0, count).ravel() for segment in segments])
    mask = np.concatenate([segment.mask(0, count).ravel() for segment in segments if segment.mask])
    if len(mask) != len(flux):
        return MaskKind.ZERO_GOOD
    empty, is_set = ~np.isfinite(flux) | (flux == 0), mask != 0
    share = float(np.mean(is_set[~empty])) if not empty.all() else 0.0
    if share <= 0.5 or (share < _NEARLY_ALL and empty.any() and is_set[empty].all()):
        return MaskKind.ZERO_GOOD
    return MaskKind.ONE_GOOD if np.all(mask[is_set] == 1) else None


def settle_errors(contents: Contents, options: ReadOptions) -> bool:
    """Whether the file's errors are used."""
    segments, lack = contents.segments, "It has no errors"
    if options.error_kind:
        segments = [replace(segment, error_kind=options.error_kind) for segment in segments]
    usable = [segment for segment in segments if has_usable_errors(segment, contents.count)]
    if any(segment.error for segment in segments):
        lack = "Its errors are all zero or missing" if not usable else "Only some of its orders have errors"
    if not all(segment.error for segment in segments):
        usable = []
    if usable and not options.error_kind and contents.evidence is not Evidence.FORMAT:
        kind = _error_kind(usable[len(usable) // 2], contents, is_chosen=bool(options.error_column))
        if kind is None:
            usable, lack = [], "What might be its errors does not fit the scatter of the flux"
        elif kind is not usable[0].error_kind:
            segments = [replace(segment, error_kind=kind) for segment in segments]
            contents.warn("errors", f"Errors taken as {kind}: only that fits the scatter of the flux.")
    if not usable:
        segments = [replace(segment, error=None) for segment in segments]
        contents.drop_role(_ERROR)
        contents.assumptions["errors"] = f"{lack}, so the noise is estimated from the spectrum."
    elif len(segments) == contents.count == 1 and contents.evidence is not Evidence.FORMAT:
        segments = [_completed(segments[0], contents)]
    contents.segments = segments
    return bool(usable)


def _error_kind(segment: Segment, contents: Contents, is_chosen: bool) -> ErrorKind | None:
    """A name is believed unless the scatter clearly contradicts it and bears out another kind."""
    assert segment.error is not None
    # Not the very middle, where the chips of many spectrographs meet.
    start = max(0, len(segment.wave) - _TESTED_PIXELS) * 2 // 3
    flux, stored = (
        rows(0, 1, slice(start, start + _TESTED_PIXELS))[0] for rows in (segment.flux, segment.error)
    )
    has_name = contents.evidence is Evidence.NAME or is_chosen
    if (has_name and contents.count > 1) or flux.shape != stored.shape:
        return segment.error_kind  # A stack may be of models, which have no scatter.
    known = np.flatnonzero((stored > 0) & np.isfinite(stored + flux) & (flux != 0))
    if not len(known):
        return segment.error_kind if has_name else None
    is_signed = np.mean(stored < 0) > 1 - _NEARLY_ALL
    flux, stored = flux[known].astype(float), stored[known].astype(float)

    def is_small(kind: ErrorKind, snr: float = _LOWEST_SNR) -> bool:
        return bool(np.mean(snr * as_sigma(stored, kind, flux) < np.abs(flux)) > 0.5)

    has_name |= contents.evidence is Evidence.THIRD_COLUMN and is_small(segment.error_kind) and not is_signed
    if (own := scatter_excess(flux, as_sigma(stored, segment.error_kind, flux))) is None:
        return segment.error_kind if has_name else None
    # Smoothing may hide any amount of noise, so errors above the scatter are only suspect if they are huge.
    is_huge = own.most < 1 / _CONTRADICTS and not is_small(segment.error_kind, _BELIEVABLE_SNR)
    if has_name and own.least < _CONTRADICTS and not is_huge:
        return segment.error_kind
    # S/N is only taken from a name: a flat continuum would pass for it.
    fits = {
        kind: excess.miss
        for kind in ErrorKind
        if kind is not ErrorKind.SNR and is_small(kind) and not is_signed
        if (excess := scatter_excess(flux, as_sigma(stored, kind, flux))) and excess.miss < _AGREES
    }
    is_kept = has_name and (is_chosen or own.least < _UNRELATED)
    return min(fits, key=fits.__getitem__, default=segment.error_kind if is_kept else None)


def _completed(segment: Segment, contents: Contents) -> Segment:
    """With the noise estimated where errors were never computed, as where a model fills in for data."""
    if segment.error is None or segment.error_kind is not ErrorKind.SIGMA:
        return segment
    stored = segment.error(0, 1)
    if np.mean(stored == 0) < _INCOMPLETE or (flux := segment.flux(0, 1)).shape != stored.shape:
        return segment
    lacking = (stored == 0) & (flux != 0) & np.isfinite(flux)
    if lacking.mean() < _INCOMPLETE:
        return segment
    contents.assumptions["errors"] = (
        f"{lacking.sum():,} pixels have errors of zero. Their noise is estimated."
    )

    return replace(
        segment, error=held(np.where(lacking, estimate_noise(Spectrum(segment.wave, flux[0])), stored))
    )
