"""The relations between a Cepheid's light, size and temperature (Lemasle et al. 2020, section 2.1)."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats

SOLAR_RADII_PER_KMS_DAY = 86_400 / 695_700
MAS_PARSEC_PER_SOLAR_RADIUS = 9.3009
"""Angular diameter in mas of one solar radius at one parsec."""
SOLAR_TEFF = 5772.0
SOLAR_MBOL = 4.74
SOLAR_GRAVITY = 27_420.0
"""K, mag and cm/s²: the IAU's nominal Sun of 2015."""
EXTINCTION_V, EXTINCTION_K = 3.23, 0.384
"""Magnitudes for each magnitude of E(B-V), as in Storm et al. (2011)."""
BRIGHTNESS_ZERO, BRIGHTNESS_SLOPE = 3.9530, -0.1336
"""F_V against (V-K)0, from Kervella et al. 2004."""
BRIGHTNESS_UNIT = 4.2207
"""F_V of a star with V0 = 0 and an angular diameter of 1 mas."""
P_FACTOR_ZERO, P_FACTOR_SLOPE = 1.550, -0.186
"""The projection factor against log P (Storm et al. 2011)."""
RADIUS_ZERO, RADIUS_SLOPE = 1.134, 0.686
"""log R against log P (Groenewegen 2007). Results are held against it, and it enters none."""
K_ZERO, K_SLOPE = -5.66, -3.33
"""Likewise M_K against log P - 1 (Storm et al. 2011)."""
LEAST_GRAVITY = 0.1
"""Of GM/R². Near free fall g passes through zero, where its logarithm would mean nothing."""
DAMPING, MOST_STEPS, SETTLED = 0.7, 50, 0.01
"""Of the iteration for Teff, which ends within 0.01 K. A full step overshoots in cool stars."""


@dataclass(frozen=True, eq=False)
class BolometricTable:
    """BC_V on a full grid, as correction[feh, logg, teff]. Beyond the grid its edge holds."""

    feh: Floats
    logg: Floats
    teff: Floats
    correction: Floats

    def at(self, teff: Floats, logg: Floats, feh: float) -> Floats:
        layer, up = _cell(self.feh, np.asarray(feh))
        plane = self.correction[layer] * (1 - up) + self.correction[layer + 1] * up
        (g, dg), (t, dt) = _cell(self.logg, logg), _cell(self.teff, teff)
        low = plane[g, t] * (1 - dt) + plane[g, t + 1] * dt
        high = plane[g + 1, t] * (1 - dt) + plane[g + 1, t + 1] * dt
        return low * (1 - dg) + high * dg


def _cell(axis: Floats, value: Floats) -> tuple[np.ndarray, Floats]:
    position = np.interp(value, axis, np.arange(len(axis)))
    index = np.minimum(position.astype(int), len(axis) - 2)
    return index, position - index


def projection_factor(period: float) -> float:
    return float(P_FACTOR_ZERO + P_FACTOR_SLOPE * np.log10(period))


def usual_radius(period: Floats | float) -> Floats:
    return 10**RADIUS_ZERO * np.power(period, RADIUS_SLOPE)


def usual_absolute_k(period: Floats) -> Floats:
    return K_ZERO + K_SLOPE * (np.log10(period) - 1)


def angular_diameter(v: Floats, k: Floats, ebv: Floats | float) -> Floats:
    """In mas, from observed V and K: F_V = 4.2207 - 0.1 V0 - 0.5 log(theta) = 3.9530 - 0.1336 (V-K)0."""
    v0, k0 = v - EXTINCTION_V * ebv, k - EXTINCTION_K * ebv
    brightness = BRIGHTNESS_ZERO + BRIGHTNESS_SLOPE * (v0 - k0)
    return np.exp(2 * np.log(10) * (BRIGHTNESS_UNIT - 0.1 * v0 - brightness))


def surface_gravity(mass: float, radius: Floats, acceleration: Floats | float) -> Floats:
    """log(GM/R² + d²R/dt²) in cgs, from solar units and an outward acceleration in km/s per day."""
    static = SOLAR_GRAVITY * mass / radius**2
    return np.log10(np.maximum(static + acceleration * 1e5 / 86_400, LEAST_GRAVITY * static))


def bolometric_magnitude(teff: Floats | float, diameter: Floats) -> Floats:
    """Apparent, from the Stefan-Boltzmann law and the angular diameter in mas. The distance cancels."""
    radius_at_10_pc = 10 * diameter / MAS_PARSEC_PER_SOLAR_RADIUS
    return SOLAR_MBOL - 5 * np.log10(radius_at_10_pc) - 10 * np.log10(teff / SOLAR_TEFF)


def effective_temperature(
    v0: Floats, diameter: Floats, logg: Floats, feh: float, table: BolometricTable
) -> Floats:
    """The Teff at which V0 plus its bolometric correction is the star's bolometric magnitude."""
    uncorrected = SOLAR_TEFF * 10 ** (0.1 * (bolometric_magnitude(SOLAR_TEFF, diameter) - v0))
    teff = uncorrected
    for _ in range(MOST_STEPS):
        change = uncorrected * 10 ** (-0.1 * table.at(teff, logg, feh)) - teff
        teff = teff + DAMPING * change
        if np.abs(change).max() < SETTLED:
            break
    return teff
