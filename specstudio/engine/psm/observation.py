"""Bring an observed spectrum to a model's medium and resolution, and find roughly how it is shifted."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.continuum import chips, flatten
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.renderer import Renderer
from specstudio.engine.psm.results import Flag
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA, resampler
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sampling import pixel_edges
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum, SpectrumInfo, SpectrumStack

SAME_RESOLUTION = 0.02
OTHER_SAMPLING = 3
FEWEST_SPARE_PIXELS = 10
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
    flags: tuple[Flag, ...]


def on_model_grid(spectrum: Spectrum, model: SpectralModel) -> bool:
    media = {spectrum.info.medium, model.info.medium} - {None}
    return (
        len(media) < 2
        and same_grid(spectrum.wave, model.wave)
        and width_ratio(spectrum, model.wave, model.info) == 1
    )


def same_grid(first: Floats, second: Floats) -> bool:
    return first is second or (len(first) == len(second) and np.abs(first - second).max() < 1e-7 * first[0])


def width_ratio(spectrum: Spectrum, grid: Floats, info: SpectrumInfo) -> float:
    """The spectrum's FWHM over that of a model on `grid`: 1 if they are alike, or either is unknown."""
    own, other = info.resolution, spectrum.info.resolution
    if own is None or other is None or own == other:
        return 1.0
    wave = np.linspace(max(grid[0], spectrum.wave[0]), min(grid[-1], spectrum.wave[-1]), 9)
    ratio = float(np.median(other.fwhm_at(wave) / own.fwhm_at(wave)))
    return 1.0 if abs(ratio - 1) < SAME_RESOLUTION else ratio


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

    notes, ratio = [], width_ratio(spectrum, model.wave, model.info)
    own, other = model.info.resolution, spectrum.info.resolution
    medium, target = spectrum.info.medium, model.info.medium
    flags = [] if (medium and target) or same_grid(spectrum.wave, model.wave) else [Flag.MEDIUM_ASSUMED]
    if own is None or other is None:
        notes.append("resolution taken to be the model's")
        if not 1 / OTHER_SAMPLING < _step(wave) / _step(model.wave) < OTHER_SAMPLING:
            flags.append(Flag.RESOLUTION_ASSUMED)
    elif ratio < 1:
        wave, flux, error = _degrade(wave, flux, error, other, own, model.wave)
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


def _degrade(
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


def rough_velocity(
    observation: Observation, renderer: Renderer, point: Floats, low: float, high: float
) -> float:
    """The velocity in km/s, to a pixel or better, at which the spectrum's lines best match the model's."""
    from scipy import fft

    step = renderer.pixel_velocity / SPEED_OF_LIGHT
    reach = int(max(abs(low), abs(high)) / renderer.pixel_velocity) + 2
    log_wave = observation.log_wave[observation.good]
    grid = np.arange(log_wave[0] - reach * step, log_wave[-1] + reach * step, step)
    seen = np.interp(grid, observation.log_wave, observation.good, left=0, right=0) > 0.99
    data = _lines(np.interp(grid, log_wave, observation.flux[observation.good]), seen)
    model = _lines(renderer.sampler(grid) @ renderer.flux(point), renderer.covers(grid))
    length = fft.next_fast_len(len(grid), real=True)
    lags = np.arange(-reach, reach + 1)
    match = fft.irfft(fft.rfft(data, length) * fft.rfft(model, length).conj(), length)[lags]
    allowed = (lags + 1) * renderer.pixel_velocity >= low
    allowed &= (lags - 1) * renderer.pixel_velocity <= high
    peak = int(np.clip(np.argmax(np.where(allowed, match, -np.inf)), 1, len(lags) - 2))
    left, top, right = match[peak - 1 : peak + 2]
    nudge = np.clip((right - left) / (2 * max(2 * top - left - right, 1e-30)), -1, 1)
    return float(np.clip(np.expm1((lags[peak] + nudge) * step) * SPEED_OF_LIGHT, low, high))


def _lines(flux: Floats, good: Bools) -> Floats:
    """Depth below the local mean, with emission spikes cut off."""
    from scipy.ndimage import uniform_filter1d

    size = np.median(np.abs(flux[good])) if good.any() else 1.0
    flux = np.where(good, flux / (size or 1.0), 0).clip(0, 10)
    level = uniform_filter1d(flux, 101) / np.maximum(uniform_filter1d(good.astype(float), 101), 1e-9)
    return np.where(good, np.clip(flux / np.maximum(level, 1e-9) - 1, -0.7, 0.2), 0)


def chip_spans(observation: Observation, fitted: Bools, model: SpectralModel, shift: float) -> list[slice]:
    """The fitted pixels, cut wherever the spectrum's grid or the model's jumps."""
    jumps = [observation.log_wave[span.start] for span in chips(observation.wave)]
    jumps += [np.log(model.wave[span.start]) + shift for span in chips(model.wave)]
    edges = np.unique([0, *np.searchsorted(observation.log_wave[fitted], jumps), fitted.sum()])
    return [slice(int(start), int(end)) for start, end in pairwise(edges)]
