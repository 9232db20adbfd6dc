"""The velocity of the telluric oxygen lines, which needs neither a template nor the whole spectrum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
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
"""The P branches, in air. Where real spectra show more than one, they agree within 0.7 km/s."""
# fmt: on

VELOCITIES = np.arange(-171.0, 256.0, 1.5)
"""km/s: 150 on either side of both the air wavelength and the vacuum one, and `SIDE` more."""
SIDE = 14
"""Steps to either side at which the continuum is taken: 21 km/s, midway to the other line of a pair."""
COARSEST_PIXEL = 12.0
"""km/s. Coarser pixels do not part the pairs."""
FEWEST_LINES = 8
"""With fewer, stellar lines may lie under nearly all of them by chance."""
MAY_BE_HIDDEN = 0.2
"""The share of the lines that blends or bad pixels may spoil."""
LEAST_DEPTH, LEAST_CONTRAST, LEAD_OVER_RIVAL = 0.03, 1.5, 2.5
"""The common dip, by itself, over the median size of any dip, and over the common dip at any other velocity.

In 2500 spectra without tellurics, of synthetic supergiants and of real G to M stars moved under the band,
the contrast reached 1.3. In nine real spectra with the B band it was 2.4 or more.
"""
CORE_LEVEL = 0.5
"""The velocity is the centroid of what lies above this share of the dip."""


class Tellurics(NamedTuple):
    velocity: float
    """km/s from their wavelengths in air."""
    wave: float


def find_tellurics(
    excerpt: Callable[[float, float], Spectrum | None], span: tuple[float, float], pixel: float
) -> Tellurics | None:
    """From the first band that the spectrum covers. If that is not there, the others were taken out too."""
    for lines in (OXYGEN_B, OXYGEN_A, OXYGEN_GAMMA) if pixel < COARSEST_PIXEL else ():
        reach = VELOCITIES[[0, -1]] + np.array([-COARSEST_PIXEL, COARSEST_PIXEL])
        low, high = lines[[0, -1]] * (1 + reach / SPEED_OF_LIGHT)
        piece = excerpt(low, high) if span[0] < high and low < span[1] else None
        if piece is not None and len(dips := _dips(piece, lines)) >= FEWEST_LINES:
            velocity = _common_velocity(dips)
            return None if velocity is None else Tellurics(velocity, float(lines.mean()))
    return None


def _dips(spectrum: Spectrum, lines: Floats) -> Floats:
    """[line, velocity]: 1 - f(v) / mean(f(v - side), f(v + side)), for lines with no pixel missing."""
    places = lines[:, None] * (1 + VELOCITIES / SPEED_OF_LIGHT)
    flux = np.interp(places, spectrum.wave, spectrum.flux, left=np.nan, right=np.nan)
    sides = flux[:, : -2 * SIDE] + flux[:, 2 * SIDE :]
    dips = 1 - 2 * flux[:, SIDE:-SIDE] / np.where(sides > 0, sides, np.inf)
    return dips[np.isfinite(flux.sum(axis=1))]


def _common_velocity(dips: Floats) -> float | None:
    """Correlation with a line mask (Baranne et al. 1996), with a low quantile over the lines for their sum.

    A sum peaks wherever a few stellar lines fall under the mask. The quantile needs nearly all its lines.
    """
    velocities, common = VELOCITIES[SIDE:-SIDE], np.sort(dips, axis=0)[int(MAY_BE_HIDDEN * len(dips))]
    peak = int(np.argmax(common))
    near = np.abs(np.arange(len(common)) - peak) <= SIDE
    usual = np.partition(np.abs(dips).ravel(), dips.size // 2)[dips.size // 2]
    if common[peak] <= max(LEAST_DEPTH, LEAST_CONTRAST * usual, LEAD_OVER_RIVAL * common[~near].max()):
        return None
    core = np.maximum(common[near] - CORE_LEVEL * common[peak], 0)
    return float(core @ velocities[near] / core.sum())
