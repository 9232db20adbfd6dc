"""The noise near chosen pixels of a spectrum that comes without errors.

Differences of order k of white noise have the variance C(2k, k) sigma^2, and cancel whatever is smooth. So
sigma = 1.4826 median|difference| / sqrt(C(2k, k)).
"""

from functools import cache
from math import comb

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.spectra.sampling import pixel_size
from specstudio.engine.spectra.spectrum import Spectrum

SAMPLES = 48
"""Differences at each place. Their median is good to about a quarter."""
ORDER = 6
"""Differences this high cancel lines that are three pixels wide, and leave the noise."""
STRETCHES, FEWEST_STRETCHES = 96, 8
"""Pieces of the spectrum whose power spectra are taken."""
NARROWEST = 0.8
"""No line is taken to be narrower than this share of the stated profile."""
MOST_LEAK = 0.25
"""The most that the lines' power in one band may be of that in the band that it is held against."""
LAGS_ACROSS, LONGEST_LAG = 1.75, 8
"""Pixels are differenced about this many to a profile, where resampling no longer ties their noise."""


def noise_at(spectrum: Spectrum, pixels: Ints) -> Floats:
    """One sigma for a pixel near each of `pixels`. NaN where over half of the flux nearby is missing.

    Where neighbours share noise, it is the sigma of independent pixels whose mean would err as much.
    """
    across, lag = _pixels_across_profile(spectrum), noise_lag(spectrum)
    span = np.arange(SAMPLES + ORDER) * lag
    if len(spectrum.flux) <= span[-1]:
        return np.full(len(pixels), np.nan)
    first = np.clip(pixels - span[-1] // 2, 0, len(spectrum.flux) - 1 - span[-1])
    ranked = np.sort(np.abs(np.diff(spectrum.flux.take(first + span[:, None]), ORDER, axis=0).T), axis=1)
    count = np.isfinite(ranked).sum(axis=1)
    median = np.where(count > SAMPLES // 2, ranked[np.arange(len(pixels)), count // 2], np.nan)
    hidden = 1.0 if across is None else _hidden_by_resampling(spectrum.flux, across, lag)
    return median.astype(float) * (hidden * SIGMA_PER_MAD / np.sqrt(comb(2 * ORDER, ORDER)))


def noise_lag(spectrum: Spectrum) -> int:
    """How many pixels apart their noise is independent."""
    across = _pixels_across_profile(spectrum)
    # Detectors put about three pixels across the profile. More come from resampling, and share noise.
    return 2 if across is None else int(np.clip(across / LAGS_ACROSS, 1, LONGEST_LAG))


def _pixels_across_profile(spectrum: Spectrum) -> float | None:
    if spectrum.info.resolution is None:
        return None
    middle = spectrum.wave[[len(spectrum.wave) // 2]]
    return float((spectrum.info.resolution.fwhm_at(middle) / pixel_size(spectrum.wave, middle))[0])


def _hidden_by_resampling(flux: Floats, across: float, lag: int) -> float:
    """The noise in a mean over many pixels, over the noise that differences show.

    Resampling damps the high frequencies, which differences see, and spares the low ones, which a mean
    sees. Lines fade with frequency at least as fast as the profile does, so at each frequency the power
    beyond theirs is a lower limit to the noise. The highest of these limits is taken.
    """
    length = 16 * int(np.clip(np.ceil(across), 3, 32))
    taper, bands, frequency = _bands(length)
    whole = flux[: len(flux) // length * length].reshape(-1, length)
    stretches = whole[:: max(1, len(whole) // STRETCHES)].astype(float)
    stretches = stretches[np.ptp(stretches, axis=1) > 0]
    if len(stretches) < FEWEST_STRETCHES:
        return 1.0
    waves = np.fft.rfft((stretches - stretches.mean(axis=1, keepdims=True)) * taper)
    power = np.sort(bands @ (waves.real**2 + waves.imag**2).T, axis=1)[:, len(stretches) // 2]

    # Each band is held against the nearest one below it at which the lines are much stronger.
    fading = (np.pi * NARROWEST * across * frequency) ** 2 / (2 * np.log(2))
    below = np.searchsorted(fading, fading + np.log(MOST_LEAK)) - 1
    clear = below >= 0
    leak = np.exp(fading[below[clear]] - fading[clear])
    limits = (power[clear] - leak * power[below[clear]]) / (1 - leak)
    seen = np.average(power, weights=np.sin(np.pi * frequency * lag) ** (2 * ORDER))
    # The highest of several limits is high by chance, by about this much.
    chance = 1 + 1 / np.sqrt(len(stretches))
    return float(np.sqrt(max(1.0, limits.max(initial=0) / chance / seen)))


@cache
def _bands(length: int) -> tuple[Floats, Floats, Floats]:
    """A taper, the matrix that averages a power spectrum in threes, and each band's cycles per pixel."""
    centres = np.arange(3, length // 2)
    bands = (np.abs(np.arange(length // 2 + 1) - centres[:, None]) <= 1) / 3
    return np.hanning(length + 2)[1:-1], bands, centres / length
