"""How a star's clock runs: the period that folds its observations, its slow wander, and the O-C diagram."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.cepheids.curves import CurveFit
from specstudio.engine.cepheids.ephemeris import SECONDS_A_YEAR, YEAR, Ephemeris, tent_basis
from specstudio.engine.errors import InputError

PERIOD_REACH = 0.004
"""How far from the given period, as a fraction, a better one is sought."""
SLOPE_STEP, BEND_STEP, MOST_SLOPES, MOST_BENDS = 0.04, 0.1, 1500, 12
"""Trial drifts, in cycles at the ends of the series, and their number on each side. `Wander` can finish
from half a step away."""
BENDS_FROM = 5 * YEAR
"""No Cepheid's period change bends a shorter series by a step."""
MOST_FOLDED = 300
"""Points of a series that the rough search uses. More do not move its peak."""
BEYOND_A_SINE = 0.02
"""A share of the variance that no sine explains, so that one lucky series does not rule the sum."""
USUAL_DRIFT, DRIFT_PRIOR = 0.2, 12.0
"""A heavy-tailed prior on the drift: its width in cycles, and its strength in units of chi-square."""
RIDGE = 0.01
"""Keeps a sine's amplitude finite where all points fall at one phase."""
WANDER_SIZES, WANDER_YEARS = (0.0, 0.003, 0.006, 0.012, 0.025, 0.05, 0.1, 0.2), 12.0
"""The rms wander in cycles among which the evidence chooses, and the time over which it changes."""
USUAL_BEND = 1e-3
"""Cycles per year squared: a period change of 60 s/yr at 17 d."""
LINEAR_WITHIN = 0.08
"""Cycles: a step is linear in the curves' slopes, which holds for this part of a cycle."""
JITTER_STEPS = 8


def folding_cycles(mjd: Floats, cycles: Floats, series: Sequence[tuple[np.ndarray, Floats]]) -> Floats:
    """`cycles` plus the parabola in time that best folds each series (its rows and values).

    This is the rough first step, which counts the cycles; `Wander` does the fine work. It minimises
    sum(n log(1 - power)) over the series, with the periodogram's power at each trial slope and bend.
    """
    time = (2 * mjd - mjd.min() - mjd.max()) / max(np.ptp(mjd), 1)
    reach = min(int(PERIOD_REACH * np.ptp(cycles) / 2 / SLOPE_STEP), MOST_SLOPES)
    slopes = SLOPE_STEP * np.arange(-reach, reach + 1)
    bends = BEND_STEP * np.arange(-MOST_BENDS, MOST_BENDS + 1) if np.ptp(mjd) > BENDS_FROM else np.zeros(1)
    cost = np.zeros((len(slopes), len(bends)))
    for rows, value in series:
        some = slice(None, None, 1 + len(rows) // MOST_FOLDED)
        t, y = time[rows][some], clipped(value)[some]
        along = np.exp(2j * np.pi * (cycles[rows][some] + slopes[:, None] * t))
        across = np.exp(2j * np.pi * bends * (t[:, None] ** 2 - 0.5))
        y = y - y.mean()
        z, z2, yz = np.divide([along @ across, along**2 @ across**2, (along * y) @ across], len(y))
        cost += len(y) * np.log(1 - lomb_scargle(z, z2, yz, y.var()) + BEYOND_A_SINE)
    # Among cycle counts that fold about equally well, the given period's wins.
    cost += DRIFT_PRIOR * np.log1p((slopes[:, None] ** 2 + bends**2) / USUAL_DRIFT**2)
    slope, bend = np.unravel_index(np.argmin(cost), cost.shape)
    return cycles + slopes[slope] * time + bends[bend] * (time**2 - 0.5)


def clipped(value: Floats) -> Floats:
    """Without the wildest few values, which would rule a sum of squares."""
    return np.clip(value, *np.percentile(value, [2, 98], method="nearest"))


def lomb_scargle(mean_z: np.ndarray, mean_z2: np.ndarray, mean_yz: np.ndarray, variance: float) -> Floats:
    """The floating-mean Lomb-Scargle power (Zechmeister & Kürster 2009) of values y of mean zero.

    That is the share of y's variance that a least-squares a + b cos(phi) + c sin(phi) explains. With
    z = exp(i phi), and <> the mean over points, it is

        2 (V |Y|^2 - Re(S conj(Y)^2)) / (V^2 - |S|^2) / var(y),
        Y = <y z>,  V = 1 - |<z>|^2,  S = <z^2> - <z>^2.

    It is written out, since library periodograms take no phases that bend with time.
    """
    v, s = 1 + RIDGE - np.abs(mean_z) ** 2, mean_z2 - mean_z**2
    explained = 2 * (v * np.abs(mean_yz) ** 2 - (s * mean_yz.conj() ** 2).real) / (v**2 - np.abs(s) ** 2)
    return np.minimum(explained / max(variance, 1e-12), 1)


class Wander:
    """A smooth correction to the cycle count, shared by all of a star's series.

    It is a parabola plus a Matérn-3/2 Gaussian process whose size maximises the evidence. The curves are
    marginalised, so series that never overlap in time are tied by nothing but that smoothness.
    """

    def __init__(self, mjd: Floats, period: float) -> None:
        knots, self._tents = tent_basis(mjd, YEAR)
        self._at_knots = np.zeros(len(knots))
        years = (knots - mjd.mean()) / YEAR
        apart = np.sqrt(3) * np.abs(years[:, None] - years) / WANDER_YEARS
        self._wander = (1 + apart) * np.exp(-apart)
        slope, bend = PERIOD_REACH * YEAR / period * years, USUAL_BEND * years**2
        self._parabola = np.outer(slope, slope) + np.outer(bend, bend)
        self._prior = np.zeros_like(self._parabola)

    @property
    def correction(self) -> Floats:
        return self._tents @ self._at_knots

    def step(self, fits: Sequence[tuple[np.ndarray, CurveFit]]) -> None:
        information, pull = self._normal_equations(fits, self._tents)
        priors = self._parabola + np.square(WANDER_SIZES)[:, None, None] * self._wander
        systems = np.eye(len(pull)) + priors @ information
        solutions = np.linalg.solve(systems, (priors @ pull)[..., None])[..., 0]
        evidence = solutions @ pull - np.linalg.slogdet(systems)[1]
        self._prior, change = priors[np.argmax(evidence)], solutions[np.argmax(evidence)] - self._at_knots
        self._at_knots += change / max(1, np.abs(self._tents @ change).max() / LINEAR_WITHIN)

    def leads(self, fits: Sequence[tuple[np.ndarray, CurveFit]], groups: Floats) -> tuple[Floats, Floats]:
        """The cycles by which each of groups[row, group] runs ahead of the rest, and their errors.

        The curves and the clock are free to follow, so a group that nothing ties to the rest has no lead.
        """
        information, pull = self._normal_equations(fits, np.hstack([self._tents, groups]))
        size = len(self._at_knots)
        clock = np.linalg.solve(np.eye(size) + self._prior @ information[:size, :size], self._prior)
        follows = information[size:, :size] @ clock
        own = np.maximum(np.diag(information[size:, size:] - follows @ information[:size, size:]), 1)
        return (pull[size:] - follows @ pull[:size]) / own, own**-0.5

    def _normal_equations(
        self, fits: Sequence[tuple[np.ndarray, CurveFit]], basis: Floats
    ) -> tuple[Floats, Floats]:
        """Of a correction basis[row, term] @ terms to the cycles, whose first terms are the knots."""
        size = basis.shape[1]
        information, pull = np.zeros((size, size)), np.zeros(size)
        for rows, fit in fits:
            response = basis[rows] * fit.slope()[:, None]
            weighted = response.T * fit.fitted_weight
            information += weighted @ response - (weighted @ fit.design) @ (fit.gain @ response)
            pull += weighted @ fit.residual
        return information, pull + information[:, : len(self._at_knots)] @ self._at_knots


@dataclass(frozen=True, eq=False)
class Timings:
    """The cycle count that each season of each series shows at its mean date."""

    quantity: Column
    mjd: Floats
    cycles: Floats
    error: Floats


@dataclass(frozen=True)
class EphemerisFit:
    ephemeris: Ephemeris
    e_period: float
    e_period_change: float
    rms: float
    """Weighted scatter of the O-C that remains, in days."""


def fit_ephemeris(timings: Timings, near: Ephemeris, with_change: bool) -> EphemerisFit:
    """The steady or steadily changing period that best fits the timings, with its epoch near the old one.

    Weighted least squares of cycles = a + b t + c t^2, with t in thousands of cycles for conditioning.
    """
    n_terms = 3 if with_change else 2
    if len(np.unique(np.round(timings.mjd / YEAR))) < n_terms:
        wanted = "A period change" if with_change else "A better period"
        raise InputError(f"{wanted} needs observations from at least {n_terms} different years.")
    time = (timings.mjd - near.epoch) / near.period
    ahead = timings.cycles - time
    design = np.vander(time / 1000, n_terms, increasing=True)
    # Cepheids jitter, so no season counts for more than its share of the scatter allows.
    jitter = 0.0
    for _ in range(JITTER_STEPS):
        weight = 1 / (timings.error**2 + jitter)
        covariance = np.linalg.inv((design.T * weight) @ design)
        solution = covariance @ (design.T * weight) @ ahead
        residual = ahead - design @ solution
        jitter = max(np.average(residual**2 - timings.error**2, weights=weight**2), 0)
    covariance *= max(1.0, float(weight @ residual**2) / max(len(time) - n_terms, 1))

    start, rate, bend = np.r_[solution, 0][:3] / [1, 1e3, 1e6] + [0, 1, 0]
    moved = (np.round(start) - start) / rate
    rate += 2 * bend * moved
    errors = np.r_[np.sqrt(np.diag(covariance)), 0]
    return EphemerisFit(
        Ephemeris(
            float(near.period / rate),
            float(near.epoch + moved * near.period),
            float(-2 * bend / rate**2 * SECONDS_A_YEAR) + 0.0,
        ),
        e_period=float(errors[1] / 1e3 * near.period),
        e_period_change=float(2 * errors[2] / 1e6 * SECONDS_A_YEAR),
        rms=float(np.sqrt(np.average(residual**2, weights=weight)) * near.period),
    )
