"""Bring an observed spectrum to a model's medium and resolution, and find roughly how it is shifted."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.continuum import chips, flatten
from specstudio.engine.psm.fit_settings import MAX_VELOCITY
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import FitFlag
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.spectra.correlation import VelocitySettings, find_peak
from specstudio.engine.spectra.lines import running_mean
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA, resampler
from specstudio.engine.spectra.resolution import Resolution, width_ratio
from specstudio.engine.spectra.sampling import pixel_edges
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumInfo, SpectrumStack

OTHER_SAMPLING = 3
"""Pixels this many times larger or smaller than the model's betray another resolution."""
FEWEST_SPARE_PIXELS = 10
"""Beyond one for each label, so that residuals can say something of the noise."""
SPIKE_HEIGHT, SPIKE_PIXELS = 1.2, 128
"""Flux this far above its mean over so many pixels is cut off, or a sky line would draw the correlation."""
REACH = 0.01
"""Pixels further than this fraction of the wavelength from the model's range are dropped at once."""


@dataclass(frozen=True, eq=False)
class Observation:
    """`wave` is as the spectrum has it, and `log_wave` in the model's medium."""

    wave: Floats
    log_wave: Floats
    flux: Floats
    error: Floats | None
    good: Bools
    coarser: Resolution | None
    """The spectrum's resolution, if the model must be degraded to it."""
    notes: tuple[str, ...]
    flags: tuple[FitFlag, ...]


def on_model_grid(spectrum: Spectrum, model: SpectralModel) -> bool:
    media = {spectrum.info.medium, model.info.medium} - {None}
    return (
        len(media) < 2
        and same_grid(spectrum.wave, model.wave)
        and relative_width(spectrum, model.wave, model.info) == 1
    )


def same_grid(first: Floats, second: Floats) -> bool:
    return first is second or (len(first) == len(second) and np.abs(first - second).max() < 1e-7 * first[0])


def relative_width(spectrum: Spectrum, grid: Floats, info: SpectrumInfo) -> float:
    """The spectrum's FWHM over that of a model on `grid`: 1 if they are the same, or either is unknown."""
    blue, red = max(grid[0], spectrum.wave[0]), min(grid[-1], spectrum.wave[-1])
    return width_ratio(spectrum.info.resolution, info.resolution, blue, red)


def too_few_pixels(count: int, model: SpectralModel, spectrum: Spectrum) -> InputError:
    return InputError(
        f"The spectrum ({spectrum.wave[0]:.0f}–{spectrum.wave[-1]:.0f} Å) has {count or 'no'} good, unmasked "
        f"pixels within the model ({model.wave[0]:.0f}–{model.wave[-1]:.0f} Å): too few to fit."
    )


def observe(spectrum: Spectrum, model: SpectralModel, masks: Intervals) -> Observation:
    near = slice(*np.searchsorted(spectrum.wave, [model.wave[0] * (1 - REACH), model.wave[-1] * (1 + REACH)]))
    wave, flux = spectrum.wave[near], np.asarray(spectrum.flux[near], float)
    error = None if spectrum.error is None else np.asarray(spectrum.error[near], float)
    if error is not None:
        flux = np.where((error > 0) & (error < np.inf), flux, np.nan)
    if (count := int(np.isfinite(flux).sum())) < len(model.labels) + FEWEST_SPARE_PIXELS:
        raise too_few_pixels(count, model, spectrum)

    notes, ratio = [], relative_width(spectrum, model.wave, model.info)
    own, other = model.info.resolution, spectrum.info.resolution
    medium, target = spectrum.info.medium, model.info.medium
    flags = [] if (medium and target) or same_grid(spectrum.wave, model.wave) else [FitFlag.MEDIUM_ASSUMED]
    if own is None or other is None:
        notes.append("resolution taken to be the model's")
        if not 1 / OTHER_SAMPLING < _step(wave) / _step(model.wave) < OTHER_SAMPLING:
            flags.append(FitFlag.RESOLUTION_ASSUMED)
    elif ratio < 1:
        wave, flux, error = degrade(wave, flux, error, other, own, model.wave)
        notes.append(f"spectrum degraded to {own}")
    elif ratio > 1:
        notes.append(f"model degraded to {other}")
    if model.flattened:
        flat = flatten(SpectrumStack(wave, flux[None], None if error is None else error[None])).spectrum(0)
        flux, error = flat.flux, flat.error
    log_wave = np.log(convert(wave, medium, target) if medium and target else wave)
    good = np.isfinite(flux) & ~inside(wave, masks)
    return Observation(
        wave, log_wave, flux, error, good, other if ratio > 1 else None, tuple(notes), tuple(flags)
    )


def _step(wave: Floats) -> float:
    return float(np.median(np.diff(np.log(wave))))


def degrade(
    wave: Floats, flux: Floats, error: Floats | None, own: Resolution, wanted: Resolution, grid: Floats
) -> tuple[Floats, Floats, Floats | None]:
    """Smooth, and bin to pixels like those of `grid` unless the spectrum's are already larger."""
    step = max(_step(grid), _step(wave))
    binned = np.exp(np.arange(np.log(wave[0]), np.log(wave[-1]), step))
    edges = pixel_edges(binned)
    box = (FWHM_PER_SIGMA * step * binned) ** 2 / 12
    kernel = np.sqrt(np.maximum(wanted.fwhm_at(binned) ** 2 - own.fwhm_at(binned) ** 2 - box, 0))
    size = np.nanmedian(np.abs(flux)) or 1.0
    smooth = resampler(wave, edges[:-1], edges[1:], kernel).mean(flux / size) * float(size)
    if error is None:
        return binned, smooth, None
    # Smoothing shares noise between pixels and removes none, so each keeps the error of its own bin.
    variance = np.interp(binned, wave, np.where(np.isfinite(flux), error, np.inf) ** 2)
    return binned, smooth, np.sqrt(variance * np.interp(binned, wave, np.gradient(wave)) / (step * binned))


def rough_velocity(seen: Observation, model: SpectralModel, low: float, high: float) -> float:
    """The velocity in km/s, between these bounds, at which the lines best match the model's median star."""
    flux = np.where(seen.good, seen.flux / (np.median(np.abs(seen.flux[seen.good])) or 1), 0).clip(0, 10)
    total, share = running_mean(np.array([flux, seen.good], np.float32), SPIKE_PIXELS)
    flux = np.where(seen.good, np.minimum(flux, SPIKE_HEIGHT * total / share.clip(1e-9)), np.nan)
    info = SpectrumInfo(medium=model.info.medium, resolution=seen.coarser or model.info.resolution)
    settings = VelocitySettings(max(-low, high, MAX_VELOCITY), mask_tellurics=False, mask_balmer=False)
    try:
        peak = find_peak(Spectrum(np.exp(seen.log_wave), flux, None, info), [model.template], settings)
    except InputError:
        return float(np.clip(0, low, high))
    return peak.best_within(low, high)


def chip_spans(observation: Observation, fitted: Bools, model: SpectralModel, shift: float) -> list[slice]:
    """The fitted pixels, cut wherever the spectrum's grid or the model's jumps."""
    jumps = [observation.log_wave[span.start] for span in chips(observation.wave)]
    jumps += [np.log(model.wave[span.start]) + shift for span in chips(model.wave)]
    edges = np.unique([0, *np.searchsorted(observation.log_wave[fitted], jumps), fitted.sum()])
    return [slice(int(start), int(end)) for start, end in pairwise(edges)]
