"""Cosmic rays: spikes that are sharper than the instrumental profile allows.

A pixel's curvature is 2 f[i] - f[i-1] - f[i+1]. For a Gaussian line n pixels wide at half maximum it is
at most 2 (1 - 0.5^(4/n^2)) times the line's height, and a spike has more.
"""

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.scatter import SIGMA_PER_CURVATURE
from specstudio.engine.spectra.holes import patched
from specstudio.engine.spectra.sampling import pixel_size
from specstudio.engine.spectra.spectrum import Spectrum

BLOCK = 128
"""Pixels over which the usual curvature is averaged."""
SUSPECT_CURVATURE = 5.0
"""Times the mean size: four sigma of noise. Only such pixels are looked at closely."""
REACH = 12
"""Pixels on each side with which a suspect is compared."""
SIGMAS = 5.0
"""Noise gets this far once in three million pixels."""
MARGIN, SHARPEST = 1.25, 1.8
"""Real profiles are up to a quarter more pointed than a Gaussian; but a hot pixel's 2 must exceed any."""
CRITICAL_SAMPLING = 2.5
"""Pixels across the profile where the resolution is not known. Few, so that only the sharpest spikes go."""


def remove_cosmic_rays(spectrum: Spectrum) -> Spectrum:
    """Interpolate over cosmic rays. A spectrum that has none is returned as it is."""
    return patched(spectrum, find_cosmic_rays(spectrum))


def find_cosmic_rays(spectrum: Spectrum) -> Ints:
    """The pixels that are hit, in order."""
    flux = spectrum.flux
    suspects = _suspects(flux) if len(flux) > 2 * REACH else np.empty(0, int)
    if not len(suspects):
        return suspects
    around = flux[suspects[:, None] + np.arange(-REACH, REACH + 1)]
    ranked = np.sort(around, axis=1)
    # Of 25 pixels, the fifth from each end is one sigma out.
    low, middle, high = ranked[:, 4], ranked[:, REACH], ranked[:, -5]
    curvature = 2 * around[:, 1:-1] - around[:, :-2] - around[:, 2:]
    noise = SIGMA_PER_CURVATURE * np.sort(np.abs(curvature), axis=1)[:, REACH - 1]

    peak, bend, sharpest = around[:, REACH], curvature[:, REACH - 1], _sharpest_line(spectrum, suspects)
    # Continuum between two lines can be sharp too, but it does not tower over its surroundings.
    towers = (peak > high + np.maximum(SIGMAS * noise, high - low)) & (bend > sharpest * (peak - middle))
    raised = around[towers, REACH - 2 : REACH + 3] > (high + 2 * noise)[towers, None]
    # A hit inside a line need not tower, but it curves more than lines of that depth can.
    kinked = bend > MARGIN * sharpest * (ranked[:, -3] - ranked[:, 0]) + SIGMAS * np.sqrt(6) * noise
    return np.union1d((suspects[towers, None] + np.arange(-2, 3))[raised], suspects[kinked])


def _suspects(flux: Floats) -> Ints:
    """Pixels that curve far more than is usual near them. Only this step touches the whole spectrum."""
    n = len(flux) - 2
    curvature = np.zeros(-(-n // BLOCK) * BLOCK, np.float32)
    slope = flux[1:] - flux[:-1]
    np.subtract(slope[:-1], slope[1:], out=curvature[:n])
    blocks = curvature.reshape(-1, BLOCK)
    # Curvature sums to nearly zero, so twice its positive part is its size; fmax also drops NaN.
    np.fmax(blocks, 0, out=blocks)
    usual = blocks @ np.full(BLOCK, 2 * SUSPECT_CURVATURE / BLOCK, np.float32)
    suspects = np.flatnonzero(blocks > usual[:, None]) + 1
    return suspects[(suspects >= REACH) & (suspects < len(flux) - REACH)]


def _sharpest_line(spectrum: Spectrum, pixels: Ints) -> Floats:
    """Curvature over height that no real line reaches. One hot pixel has 2, and two together have 1."""
    wave, resolution = spectrum.wave[pixels], spectrum.info.resolution
    across = np.full(len(pixels), CRITICAL_SAMPLING)
    if resolution is not None:
        across = resolution.fwhm_at(wave) / pixel_size(spectrum.wave, wave)
    gaussian = 2 * (1 - 0.5 ** (4 / across**2))
    return np.minimum(MARGIN * gaussian, SHARPEST)
