"""The line through angular diameter against radius, and the phase shifts that make it straightest.

Every function works on many draws at once, along the first axis.
"""

from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.curves import HARMONICS, turned

SHIFT_STEPS = 6
"""Gauss-Newton settles in three or four."""
PHASE_BLOCKS = 12
"""Of the bootstrap. The misfit is shared over about a twelfth of a cycle."""


class Draws(NamedTuple):
    """The inputs of each solution, along the first axis. The first is the data as they are."""

    light: Floats
    """Coefficients of V."""
    integral: Floats
    """Coefficients of the velocity's integral over phase."""
    weights: Floats
    shifts: Floats
    """[draw, (K, velocities)]"""

    def repeated(self, count: int) -> "Draws":
        """The data as they are, so many times."""
        return Draws(*(each[np.zeros(count, int)] for each in self))


def advanced(coefficients: Floats, shifts: Floats) -> Floats:
    turn = np.exp(2j * np.pi * shifts)[:, None]
    return turned(coefficients, np.cumprod(np.repeat(turn, len(HARMONICS), axis=1), axis=1))


def best_shifts(
    lights: Floats,
    integrals: Floats,
    basis: Floats,
    k: Floats,
    weights: Floats,
    expected: Floats,
    widths: Floats,
    reach: float,
) -> Floats:
    """Shifts[draw, (K, velocities)] against V that leave the least scatter about a line, by Gauss-Newton.

    Nothing but this fit can time K magnitudes that were taken years from the other series. `expected` and
    `widths` are the shifts' Gaussian prior.
    """
    shifts, nudge = expected.clip(-reach, reach), 1e-4
    nudged = turned(basis, np.exp(-2j * np.pi * HARMONICS * nudge))

    def centred(values: Floats) -> Floats:
        return (values - (weights * values).sum(axis=1, keepdims=True)) * np.sqrt(weights)

    for _ in range(SHIFT_STEPS):
        light, integral = advanced(lights, shifts[:, 0]), advanced(integrals, shifts.sum(axis=1))
        x, next_x = (centred(integral @ each.T) for each in (basis, nudged))
        y, next_y = (centred(physics.angular_diameter(light @ each.T, k, 0)) for each in (basis, nudged))
        terms = np.stack([y, (next_y - y) / nudge, (next_x - x) / nudge], axis=1)
        along = terms @ x[..., None] / ((x**2).sum(axis=1) + 1e-30)[:, None, None]
        terms -= along * x[:, None]
        # The residual about the line, and its derivatives by the two shifts.
        terms[:, 2] *= -along[:, 0]
        terms[:, 1] += terms[:, 2]
        products = terms @ terms.transpose(0, 2, 1)
        products *= (len(k) - 3) / (products[:, :1, :1] + 1e-30)
        gradient = products[:, 1:, 0] + (shifts - expected) / widths**2
        step = np.linalg.solve(products[:, 1:, 1:] + np.diag(widths**-2), gradient[..., None])[..., 0]
        shifts = np.clip(shifts - step, -reach, reach)
    return shifts


def bisector(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Slope, intercept and correlation coefficient of the bisector (Isobe et al. 1990).

    Both axes are scaled to equal scatter, so it is the geometric mean of the two regressions in any units.
    """
    mean_x, mean_y = (weights * x).sum(axis=1), (weights * y).sum(axis=1)
    x, y = x - mean_x[:, None], y - mean_y[:, None]
    xx, xy, yy = ((weights * a * b).sum(axis=1) + 1e-30 for a, b in ((x, x), (x, y), (y, y)))
    slope = np.sign(xy) * np.sqrt(yy / xx)
    return slope, mean_y - slope * mean_x, xy / np.sqrt(xx * yy)
