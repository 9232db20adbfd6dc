"""The noise all along a spectrum that comes without errors."""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.scatter import SIGMA_PER_CURVATURE
from specstudio.engine.spectra.local_noise import SAMPLES, noise_at
from specstudio.engine.spectra.spectrum import Spectrum

_MAX_BLOCKS = 100
_PLACES_IN_BLOCK = 5
"""Blocks enough to follow echelle orders, each the median of places enough to outvote two lines."""
_FLOOR = 1e-6
"""Of the typical flux, so that a spectrum without noise still has errors above zero."""


def estimate_noise(spectrum: Spectrum) -> Floats:
    """One sigma at each pixel, finite and above zero. It follows the blaze, but not single lines."""
    n_pixels = len(spectrum.flux)
    n_blocks = int(np.clip(n_pixels // (SAMPLES * _PLACES_IN_BLOCK), 1, _MAX_BLOCKS))
    places = np.linspace(0, n_pixels - 1, n_blocks * _PLACES_IN_BLOCK).astype(int)
    ranked = np.sort(noise_at(spectrum, places).reshape(n_blocks, -1), axis=1)  # NaN sorts last.
    counts = np.isfinite(ranked).sum(axis=1)
    blocks = np.flatnonzero(counts)
    if not len(blocks):
        return np.full(n_pixels, _from_scattered_pixels(spectrum.flux[np.isfinite(spectrum.flux)]))
    levels = np.maximum(ranked[blocks, counts[blocks] // 2], _floor(spectrum.flux[places]))
    centres = places.reshape(n_blocks, -1)[blocks].mean(axis=1)
    return np.interp(np.arange(n_pixels, dtype=float), centres, levels)


def _from_scattered_pixels(flux: Floats) -> float:
    """For a spectrum too short, or too full of gaps, for local estimates."""
    differences = np.abs(np.diff(flux, 2))
    return max(SIGMA_PER_CURVATURE * float(np.median(differences)) if len(differences) else 0, _floor(flux))


def _floor(flux: Floats) -> float:
    sizes = np.abs(flux[np.isfinite(flux)])
    return _FLOOR * ((float(sizes.mean()) if len(sizes) else 0) or 1)
