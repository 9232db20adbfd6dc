"""Put a spectrum on a model's pixels, or at its resolution."""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA, resampler
from specstudio.engine.spectra.resolution import Resolution, width_ratio
from specstudio.engine.spectra.sampling import between_gaps, pixel_edges
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum, SpectrumInfo


def onto_grid(spectrum: Spectrum, velocity: float, wave: Floats, info: SpectrumInfo) -> Spectrum:
    """The spectrum at rest, at the resolution and in the medium of `info`, on `wave`. Gaps stay gaps."""
    own, wanted, ratio = spectrum.info.resolution, info.resolution, relative_width(spectrum, wave, info)
    if ratio > 1:
        raise InputError(f"Its resolution is {own}, and the model's is {wanted}.")
    if ratio < 1 and own and wanted:
        spectrum = Spectrum(
            *degrade(spectrum.wave, spectrum.flux, spectrum.error, own, wanted, wave), spectrum.info
        )
    rest, medium = spectrum.wave, spectrum.info.medium
    if medium and info.medium:
        rest = convert(rest, medium, info.medium)
    elif medium != info.medium and not same_grid(rest, wave):
        raise InputError("Air or vacuum is known for only one of it and the model. Give the medium of both.")
    if velocity:
        rest = rest / (1 + velocity / SPEED_OF_LIGHT)
    if same_grid(rest, wave):
        return Spectrum(wave, spectrum.flux, spectrum.error, info)

    from scipy.interpolate import CubicSpline

    flux, good = np.full(len(wave), np.nan), np.isfinite(spectrum.flux)
    for span in between_gaps(rest):
        x, known = rest[span], good[span]
        if known.sum() > 3:
            slack = 1e-3 * (x[1] - x[0])
            within = (wave > x[0] - slack) & (wave < x[-1] + slack) & (np.interp(wave, x, known) > 0.999)
            flux[within] = CubicSpline(x[known], spectrum.flux[span][known])(wave[within])
    if np.isnan(flux).all():
        raise InputError(f"No good pixel of it lies within {wave[0]:.0f}–{wave[-1]:.0f} Å.")
    error = None if spectrum.error is None else np.interp(wave, rest[good], spectrum.error[good])
    return Spectrum(wave, flux, error, info)


def same_grid(first: Floats, second: Floats) -> bool:
    return first is second or (len(first) == len(second) and np.abs(first - second).max() < 1e-7 * first[0])


def relative_width(spectrum: Spectrum, grid: Floats, info: SpectrumInfo) -> float:
    """The spectrum's FWHM over that of a model on `grid`: 1 if they are the same, or either is unknown."""
    blue, red = max(grid[0], spectrum.wave[0]), min(grid[-1], spectrum.wave[-1])
    return width_ratio(spectrum.info.resolution, info.resolution, blue, red)


def usual_step(wave: Floats) -> float:
    """In the logarithm of the wavelength: the median of a sample."""
    stride = len(wave) // 100 + 1
    steps = np.sort(wave[1::stride] / wave[:-1:stride])
    return float(np.log(steps[len(steps) // 2]))


def degrade(
    wave: Floats, flux: Floats, error: Floats | None, own: Resolution, wanted: Resolution, grid: Floats
) -> tuple[Floats, Floats, Floats | None]:
    """Smooth, and bin to pixels like those of `grid` unless the spectrum's are already larger."""
    step = max(usual_step(grid), usual_step(wave))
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
