"""The signal-to-noise ratio per pixel.

With errors it is the median of flux over error. Without, it is the median flux over a noise from differences
between pixels, as in DER_SNR (Stoehr et al. 2008), but of the order and spacing that `local_noise` uses.
"""

from math import comb

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.spectra.local_noise import ORDER, SAMPLES, noise_lag
from specstudio.engine.spectra.spectrum import SpectrumStack

REFERENCE_WAVE = 5500.0
"""Angstrom: the V band, at which observers quote S/N."""
EDGE = 0.1
"""The share of a spectrum at each end that is too faint to speak for it."""
PIXELS = 4096
"""The median of their differences is good to about 5%."""
HIGHEST = 1e6
"""That of a spectrum without noise."""


def snr_range(low: float, high: float, n_pixels: int) -> tuple[float, float]:
    """Where to measure a spectrum that runs from `low` to `high`: at 5500 Å, or else in its middle."""
    ratio = high / low
    is_covered = low * ratio**EDGE < REFERENCE_WAVE < high / ratio**EDGE
    centre, reach = REFERENCE_WAVE if is_covered else low * ratio**0.5, ratio ** min(PIXELS / n_pixels / 2, 1)
    return centre / reach, centre * reach


def signal_to_noise(stack: SpectrumStack) -> Floats:
    """For each spectrum. NaN if it has too few good pixels."""
    if len(stack.wave) <= SAMPLES + ORDER:
        return np.full(len(stack), np.nan)
    with np.errstate(all="ignore"):
        if stack.error is not None:
            return np.minimum(_medians(stack.flux / stack.error), HIGHEST)
        flux = stack.flux[:, :: noise_lag(stack.spectrum(0))]
        noise = _medians(np.abs(np.diff(flux, ORDER))) * SIGMA_PER_MAD / np.sqrt(comb(2 * ORDER, ORDER))
        return np.minimum(_medians(flux) / noise, HIGHEST)


def _medians(values: Floats) -> Floats:
    ranked = np.sort(values, axis=1)  # NaN sorts last.
    counts = np.count_nonzero(ranked == ranked, axis=1)
    return np.where(counts >= SAMPLES, ranked[np.arange(len(ranked)), counts // 2], np.nan).astype(float)
