"""The velocity of a short list of well-known lines, which needs neither a template nor the whole spectrum."""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum

# fmt: off
STRONG_STELLAR_LINES = np.array([
    4045.812, 4063.594, 4071.738, 4226.728, 4271.760, 4383.545, 4404.750, 4415.122, 4861.333, 4891.492,
    4920.503, 5172.684, 5183.604, 5232.940, 5269.537, 5328.039, 5371.489, 5397.128, 5405.775, 5429.696,
    5446.917, 5528.405, 5615.644, 6102.723, 6122.217, 6162.173, 6191.558, 6393.601, 6400.001, 6439.075,
    6494.980, 6562.797, 6677.987, 8498.023, 8542.091, 8662.141, 8688.626, 8806.756,
])
"""Of H, Mg, Ca and Fe in FGK stars, in air."""
OXYGEN_B_LINES = np.array([
    6883.83, 6885.75, 6886.74, 6888.95, 6889.90, 6892.37, 6893.31, 6896.04, 6896.97, 6899.95, 6900.87,
    6904.12, 6905.02, 6908.53, 6909.43,
])
"""The P branch of the telluric B band, in air."""
# fmt: on

VELOCITIES = np.arange(-150.0, 235.0, 1.5)
"""km/s: 150 on either side of both the air wavelength and the vacuum one."""
COARSEST_PIXEL = 6.0
"""km/s. Coarser pixels cannot place a line to 1 km/s."""
FEWEST_LINES = 8
"""With fewer, blends and chance lines survive the median."""
LEAST_CONTRAST, LEAD_OVER_RIVAL = 6.0, 1.25
"""The common line must stand this many sigma high, and this many times higher than any other."""
WINGS, CORE = 60.0, 25.0
"""km/s from the peak: where the profile of a strong line has ended, and where its centre is sought."""
CORE_LEVEL = 0.7
"""The centroid is of what lies above this share of the height, which blends hardly reach."""


def line_velocity(spectrum: Spectrum, lines: Floats) -> float | None:
    """km/s from the listed wavelengths, or None unless the lines stand out clearly.

    This is correlation with a line mask (Baranne et al. 1996), made robust: each line's surroundings are
    put on one velocity scale and scaled from 0 to 1, and their median keeps only what they all share.
    """
    wave = spectrum.wave
    first, last = np.searchsorted(wave, lines * (1 + VELOCITIES[[0, -1], None] / SPEED_OF_LIGHT))
    covered = (first > 0) & (last < len(wave)) & (last - first > np.ptp(VELOCITIES) / COARSEST_PIXEL)
    if covered.sum() < FEWEST_LINES:
        return None
    near = np.concatenate([np.arange(a - 1, b + 1) for a, b in np.c_[first, last][covered]])
    near = near[near > np.r_[-1, np.maximum.accumulate(near[:-1])]]
    flux = np.interp(
        lines[covered, None] * (1 + VELOCITIES / SPEED_OF_LIGHT), wave[near], spectrum.flux[near]
    )
    top, bottom = flux.max(axis=1, keepdims=True), flux.min(axis=1, keepdims=True)
    whole = (top > bottom)[:, 0]
    if whole.sum() < FEWEST_LINES:
        return None
    profile = np.median((top - flux)[whole] / (top - bottom)[whole], axis=0)
    distance = np.abs(VELOCITIES - VELOCITIES[np.argmax(profile)])
    profile -= np.median(profile[distance > WINGS])
    height, elsewhere = profile.max(), profile[distance > WINGS]
    scatter = SIGMA_PER_MAD * np.median(np.abs(elsewhere))
    if height <= max(LEAST_CONTRAST * scatter, LEAD_OVER_RIVAL * elsewhere.max()):
        return None
    core = np.where(distance < CORE, np.maximum(profile - CORE_LEVEL * height, 0), 0)
    return float(core @ VELOCITIES / core.sum())
