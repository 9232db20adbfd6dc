"""Bring an observed spectrum to a model's medium and resolution, and find which of its pixels to fit."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.continuum import chips, flatten
from specstudio.engine.psm.fit_settings import MAX_VELOCITY, FitSettings, nuisance_bounds
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.regrid import degrade, relative_width, same_grid, usual_step
from specstudio.engine.psm.renderer import Renderer, renderer_for
from specstudio.engine.psm.results import FitFlag
from specstudio.engine.ranges import inside
from specstudio.engine.spectra.correlation import VelocitySettings, find_peak
from specstudio.engine.spectra.lines import running_mean
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum, SpectrumInfo, SpectrumStack

OTHER_SAMPLING = 3
"""Pixels this many times larger or smaller than the model's betray another resolution."""
FEWEST_SPARE_PIXELS = 10
"""Beyond one for each label, so that residuals can say something of the noise."""
SPIKE_HEIGHT, SPIKE_PIXELS = 1.2, 128
"""Flux this far above its mean over so many pixels is cut off, or a sky line would draw the correlation."""
QUICK_PIXELS, CLEAR_PEAK = 1000, 0.6
"""So many pixels are correlated first. A peak of this height there is the star's, and the rest are spared."""
REACH = 0.01
"""Pixels further than this fraction of the wavelength from the model's range are dropped at once."""


@dataclass(frozen=True, eq=False)
class Observation:
    """The pixels that the model covers. `wave` is as the spectrum has it."""

    wave: Floats
    rest: Floats
    """The logarithm of the wavelength in the model's medium, with `velocity` taken out."""
    flux: Floats
    error: Floats | None
    good: Bools
    size: float
    """A typical flux."""
    velocity: float
    """A first guess, in km/s."""
    chips: list[slice]
    renderer: Renderer
    notes: tuple[str, ...]
    flags: tuple[FitFlag, ...]


def on_model_grid(spectrum: Spectrum, model: SpectralModel) -> bool:
    media = {spectrum.info.medium, model.info.medium} - {None}
    return (
        len(media) < 2
        and same_grid(spectrum.wave, model.wave)
        and relative_width(spectrum, model.wave, model.info) == 1
    )


def too_few_pixels(count: int, model: SpectralModel, spectrum: Spectrum) -> InputError:
    return InputError(
        f"The spectrum ({spectrum.wave[0]:.0f}–{spectrum.wave[-1]:.0f} Å) has {count or 'no'} good, unmasked "
        f"pixels within the model ({model.wave[0]:.0f}–{model.wave[-1]:.0f} Å): too few to fit."
    )


def observe(spectrum: Spectrum, model: SpectralModel, settings: FitSettings) -> Observation:
    def check(good: Bools) -> None:
        if (count := np.count_nonzero(good)) < len(model.labels) + FEWEST_SPARE_PIXELS:
            raise too_few_pixels(int(count), model, spectrum)

    near = slice(*np.searchsorted(spectrum.wave, [model.wave[0] * (1 - REACH), model.wave[-1] * (1 + REACH)]))
    wave, flux = spectrum.wave[near], np.asarray(spectrum.flux[near], float)
    error = None if spectrum.error is None else np.asarray(spectrum.error[near], float)
    if error is not None:
        flux = np.where((error > 0) & (error < np.inf), flux, np.nan)
    check(np.isfinite(flux))

    notes, ratio = [], relative_width(spectrum, model.wave, model.info)
    own, other = model.info.resolution, spectrum.info.resolution
    medium, target = spectrum.info.medium, model.info.medium
    flags = [] if (medium and target) or same_grid(spectrum.wave, model.wave) else [FitFlag.MEDIUM_ASSUMED]
    if own is None or other is None:
        notes.append("resolution taken to be the model's")
        if not 1 / OTHER_SAMPLING < usual_step(wave) / usual_step(model.wave) < OTHER_SAMPLING:
            flags.append(FitFlag.RESOLUTION_ASSUMED)
    elif ratio < 1:
        # Smoothing hides the noise from any later estimate.
        error = estimate_noise(Spectrum(wave, flux, None, spectrum.info)) if error is None else error
        wave, flux, error = degrade(wave, flux, error, other, own, model.wave)
        notes.append(f"spectrum degraded to {own}")
    elif ratio > 1:
        notes.append(f"model degraded to {other}")
    renderer = renderer_for(model, other if ratio > 1 else None)
    converted = convert(wave, medium, target) if medium and target else wave
    good = np.isfinite(flux) & ~inside(wave, settings.masks)
    check(good)

    velocity, fastest = nuisance_bounds(model, settings).velocity
    if fastest > velocity:
        info = SpectrumInfo(medium=target, resolution=other if ratio > 1 else own)
        lines = Spectrum(converted, np.where(good, flux, np.nan), None, info)
        velocity = _rough_velocity(lines, model, velocity, fastest)
    rest = converted / (1 + velocity / SPEED_OF_LIGHT)
    # What lies beyond the windows is cut off, so that it has no say in the pseudo-continuum or the continuum.
    ends = (
        np.searchsorted(rest, [np.min(settings.windows), np.max(settings.windows)])
        if settings.windows
        else None
    )
    part = slice(None) if ends is None else slice(*ends)
    good &= settings.allows(rest)
    check(good[part])
    stack = SpectrumStack(wave[part], flux[None, part], None if error is None else error[None, part])
    seen, rest = (flatten(stack) if model.flattened else stack).spectrum(0), rest[part]
    log_rest = np.log(rest)
    kept = renderer.covers(log_rest) & np.isfinite(seen.flux)
    good, flux = good[part][kept], seen.flux[kept]
    check(good)
    jumps = [rest[span.start] for span in chips(seen.wave)] + [model.wave[it.start] for it in model.chips]
    edges = np.unique([0, *np.searchsorted(rest[kept], jumps), len(good)])
    return Observation(
        seen.wave[kept],
        log_rest[kept],
        flux,
        None if seen.error is None else seen.error[kept],
        good,
        _typical_size(flux[good]),
        velocity,
        [slice(*ends) for ends in pairwise(edges.tolist())],
        renderer,
        tuple(notes),
        tuple(flags),
    )


def _typical_size(flux: Floats) -> float:
    sizes = np.sort(np.abs(flux[:: len(flux) // 500 + 1]))
    return float(sizes[len(sizes) // 2]) or 1.0


def _rough_velocity(spectrum: Spectrum, model: SpectralModel, low: float, high: float) -> float:
    """The velocity in km/s, between these bounds, at which the lines best match the model's median star."""
    settings = VelocitySettings(max(-low, high, MAX_VELOCITY), mask_tellurics=False, mask_balmer=False)
    known = np.flatnonzero(np.isfinite(spectrum.flux))
    middle = known[max(len(known) - QUICK_PIXELS, 0) // 2 :][:QUICK_PIXELS]
    velocity = float(np.clip(0, low, high))
    for part in (slice(middle[0], middle[-1] + 1), slice(None)):
        good = np.isfinite(flux := spectrum.flux[part])
        flux = np.where(good, flux / _typical_size(flux[good]), 0).clip(0, 10)
        total, share = running_mean(np.array([flux, good], np.float32), SPIKE_PIXELS)
        flux = np.where(good, np.minimum(flux, SPIKE_HEIGHT * total / share.clip(1e-9)), np.nan)
        try:
            peak = find_peak(
                replace(spectrum, wave=spectrum.wave[part], flux=flux), [model.template], settings
            )
        except InputError:
            continue
        velocity = peak.best_within(low, high)
        if peak.good_peak and peak.height > CLEAR_PEAK:
            break
    return velocity
