"""The velocity of the telluric oxygen lines, which needs neither a template nor the whole spectrum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum

# fmt: off
OXYGEN_B = np.array([
    6883.83, 6885.75, 6886.74, 6888.95, 6889.90, 6892.37, 6893.31, 6896.04, 6896.97, 6899.95, 6900.87,
    6904.12, 6905.02, 6908.53, 6909.43,
])
OXYGEN_A = np.array([
    7654.09, 7655.18, 7659.37, 7660.45, 7664.87, 7665.94, 7670.60, 7671.67, 7676.57, 7677.62, 7682.76,
    7683.80, 7689.18, 7690.22, 7695.84, 7696.87,
])
OXYGEN_GAMMA = np.array([
    6287.75, 6289.40, 6290.22, 6292.16, 6292.96, 6295.18, 6295.96, 6298.46, 6299.23, 6302.00, 6302.76,
    6305.81, 6306.57, 6309.89, 6310.64,
])
"""The P branches, in air. On real spectra from five sites the three agree within 0.5 km/s."""
# fmt: on

VELOCITIES = np.arange(-150.0, 235.0, 1.5)
"""km/s: 150 on either side of both the air wavelength and the vacuum one."""
COARSEST_PIXEL = 12.0
"""km/s. Coarser pixels do not part the pairs of lines, which lie 40 km/s apart."""
FEWEST_LINES = 8
"""With fewer, blends and chance lines survive the median."""
LEAST_CONTRAST, LEAD_OVER_RIVAL = 6.0, 1.25
"""The common line must stand this many sigma high, and this many times higher than any other."""
WINGS, CORE = 60.0, 25.0
"""km/s from the peak: where the profile of a strong line has ended, and where its centre is sought."""
CORE_LEVEL = 0.7
"""The centroid is of what lies above this share of the height, which blends hardly reach."""


class Tellurics(NamedTuple):
    velocity: float
    """km/s from their wavelengths in air."""
    wave: float
    is_strong: bool
    """False for the γ band, which the lines of a cool star can pull aside."""


def find_tellurics(
    excerpt: Callable[[float, float], Spectrum | None], span: tuple[float, float], pixel: float
) -> Tellurics | None:
    """From the first band that the spectrum covers. If that is not there, the others were taken out too."""
    for lines in (OXYGEN_B, OXYGEN_A, OXYGEN_GAMMA) if pixel < COARSEST_PIXEL else ():
        low, high = lines[[0, -1]] * (1 + 1.1 * VELOCITIES[[0, -1]] / SPEED_OF_LIGHT)
        piece = excerpt(low, high) if span[0] < high and low < span[1] else None
        if (
            piece is not None
            and np.isfinite(piece.flux).sum() * pixel > SPEED_OF_LIGHT * (high / low - 1) / 2
        ):
            velocity = line_velocity(piece, lines)
            return (
                None
                if velocity is None
                else Tellurics(velocity, float(lines.mean()), lines is not OXYGEN_GAMMA)
            )
    return None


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
    flux = np.interp(lines[covered, None] * (1 + VELOCITIES / SPEED_OF_LIGHT), wave, spectrum.flux)
    top, bottom = flux.max(axis=1, keepdims=True), flux.min(axis=1, keepdims=True)
    whole = (top > bottom)[:, 0]
    if whole.sum() < FEWEST_LINES:
        return None
    profile = _median((top - flux)[whole] / (top - bottom)[whole])
    distance = np.abs(VELOCITIES - VELOCITIES[np.argmax(profile)])
    profile -= _median(profile[distance > WINGS])
    height, elsewhere = profile.max(), profile[distance > WINGS]
    scatter = SIGMA_PER_MAD * _median(np.abs(elsewhere))
    if height <= max(LEAST_CONTRAST * scatter, LEAD_OVER_RIVAL * elsewhere.max()):
        return None
    core = np.where(distance < CORE, np.maximum(profile - CORE_LEVEL * height, 0), 0)
    return float(core @ VELOCITIES / core.sum())


def _median(values: Floats) -> Floats:
    """Along the first axis, in a fifth of the time that NumPy's takes on so few values."""
    ranked = np.sort(values, axis=0)
    return (ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2
