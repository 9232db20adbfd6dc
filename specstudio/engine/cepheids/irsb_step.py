"""Whether the three series of an IRSB fit keep step: by any lag, and by half a day in particular."""

from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.folding import FoldedStar
from specstudio.engine.cepheids.half_day import HALF_DAY, SOUND_SHIFT, chances, likeliest
from specstudio.engine.cepheids.irsb_line import PHASE_BLOCKS, Draws, advanced, best_shifts, bisector
from specstudio.engine.errors import InputError

MOVES = {"K magnitudes": (1, 0), "velocities": (0, 1), "V magnitudes": (-1, 1)}
"""What moving each series does to the shifts of K and of the velocities against V."""
TRIAL_SHIFTS = np.arange(-50, 50) / 100
STEP_DOUBTED, STEP_REFUSED = 4.0, 12.0
"""Gains in chi-square from moving one series against the others. 46 of 48 real stars stay under 3."""
LEAST_LAG, LEAST_REFUSED_LAG = 0.025, 0.055
"""Cycles. Smaller lags are within what shocks and a changing period do to sound data."""
LEAST_SCATTER = 0.001
"""Of the diameter: no photometry gives less, and exact data must not make a gain infinite."""
CURED = 0.98
"""The dates are surely at fault only if the move leaves a correlation as high as sound data have."""
USUAL_LAG, LAG_SCATTER = 0.045, 0.013
"""Cycles by which the velocity's first harmonic follows that of V, measured on 48 classical Cepheids."""
LAG_FREEDOM = 8
"""Student-t tails for that, since overtone pulsators and odd stars lie further off."""


class SeriesSlips(NamedTuple):
    """For each series, half a day one way and then the other."""

    shifts: Floats
    """[slip, (K, velocities)]: the shifts that IRSB would then find."""
    chance: Floats
    series: str
    """The one that has probably slipped, if any."""


def series_slips(star: FoldedStar, drawn: Draws, basis: Floats, k: Floats, widths: Floats) -> SeriesSlips:
    """Fit again with each series' dates moved by half a day, and weigh those fits against the first.

    The chi-square of each is that of the line, of the shifts' priors, and of the velocities' lag behind V.
    """
    moves = [(0, 0), *(np.multiply(move, sign) for move in MOVES.values() for sign in (1, -1))]
    expected = np.array(moves) * HALF_DAY / star.ephemeris.period
    lights, integrals, weights, _ = drawn.repeated(len(moves))
    loose = np.hypot(widths, [SOUND_SHIFT, 0])
    tested, adopted = (
        best_shifts(lights, integrals, basis, k, weights, expected, each, np.inf) for each in (loose, widths)
    )
    lag = star.curves["rv"].delay_after(star.curves["V"]) - expected[:, 1]
    chance = chances(
        (len(k) - 3) * np.log(_scatter_at(tested, drawn, basis, k)[0])
        + (((tested - expected) / loose) ** 2).sum(axis=1)
        + (LAG_FREEDOM + 1) * np.log1p(((lag - USUAL_LAG) / LAG_SCATTER) ** 2 / LAG_FREEDOM)
    )
    return SeriesSlips(
        adopted[1:], chance, likeliest(chance, [f"the {name}" for name in np.repeat([*MOVES], 2)])
    )


def check_step(drawn: Draws, basis: Floats, k: Floats, period: float, may_refuse: bool) -> bool:
    """Whether one series seems to be out of step with the other two. Refuses if it surely is.

    Each series in turn is moved through the whole cycle. The gain in chi-square over the fitted shifts is
    n ln(variance about the line) before less after, with n at most the independent blocks of phase.
    """
    both = np.vstack([drawn.shifts[0], *(np.outer(TRIAL_SHIFTS, move) for move in MOVES.values())])
    scatter, correlation = _scatter_at(both, drawn, basis, k)
    misfit = min(len(k) - 3, PHASE_BLOCKS) * np.log(scatter)
    best = int(np.argmin(misfit[1:]))
    which, lag = list(MOVES)[best // len(TRIAL_SHIFTS)], abs(TRIAL_SHIFTS[best % len(TRIAL_SHIFTS)])
    gain = misfit[0] - misfit[1 + best]
    if may_refuse and gain > STEP_REFUSED and lag >= LEAST_REFUSED_LAG and correlation[1 + best] > CURED:
        raise InputError(
            f"The series are out of step: the fit is far better with the {which} moved by {lag:.2f} of a "
            f"cycle ({lag * period:.2g} d). Check that each table's dates are MJD or JD as it says, which "
            "differ by half a day."
        )
    return bool(gain > STEP_DOUBTED and lag >= LEAST_LAG)


def _scatter_at(both: Floats, drawn: Draws, basis: Floats, k: Floats) -> tuple[Floats, Floats]:
    """The variance of the diameters about the line, and their correlation, at each pair of shifts."""
    lights, integrals = drawn.repeated(len(both))[:2]
    diameters = physics.angular_diameter(advanced(lights, both[:, 0]) @ basis.T, k, 0)
    radii = -advanced(integrals, both.sum(axis=1)) @ basis.T
    correlation = bisector(radii, diameters, drawn.weights[:1])[2]
    variance = (diameters - diameters @ drawn.weights[0, :, None]) ** 2 @ drawn.weights[0]
    return variance * (1 - correlation.clip(0) ** 2) + (LEAST_SCATTER * diameters.mean()) ** 2, correlation
