"""Robust periodic curves whose smoothness the data choose.

A curve is a Fourier series under a prior that makes it a periodic smoothing spline, so it crosses a gap
in phase without ringing. The prior's strength, each source's noise and the size of the zero-point
differences all maximise the evidence (MacKay 1992). Student-t weights keep outliers from pulling.

With design matrix A, weights W and prior precision S / v, the coefficients are
(A'WA + S/v)^-1 A'Wy. Each block's variance v is then re-estimated as (its penalty + its usual value)
over (its number of well-determined parameters + 1), which is MacKay's fixed-point update.
"""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats
from specstudio.engine.cepheids.ephemeris import tent_basis

HARMONICS = np.arange(1, 21)
"""Enough for the steepest rise of a Cepheid, a twentieth of a cycle. The prior damps the rest."""
N_TERMS = 1 + 2 * len(HARMONICS)
PHASE_GRID = np.arange(200) / 200
BEND_WIDTH = 0.06
"""The stretch of phase over which the smoothness may change."""
OUTLIER_SIGMA = 4.5
"""Gaussian noise exceeds this once in 150,000 points."""
STUDENT_FREEDOM = 5.0
"""Heavy tails that cost under 10% of efficiency on Gaussian noise."""
STUDENT_NOISE = 0.78
"""The Student-weighted mean square of unit Gaussian noise, by which a noise estimate is corrected."""
DRIFT_SPACING = 150.0
"""Days between the knots of a slowly changing zero point, such as an orbit gives."""
FIRST_NOISE, FIRST_OUTLIER, LIKELY_NOISE, LEAST_NOISE, FREE_MEAN = 0.3, 6.0, 0.03, 1e-3, 100.0
"""In half-amplitudes of the curve: the noise and the outlier limit before any fit, both generous; the
noise of good data, which counts as one more point; a floor for exact data; the mean's wide prior."""
MOST_LEVERAGE = 0.99
"""Keeps the studentised residual finite where the curve passes through a lone point."""
OWN_NOISE_FROM, EXPECTED_WEIGHT = 3.0, 0.5
"""In degrees of freedom: where a source's own scatter counts as much as that expected of it, and what
the expected adds to its own."""


def fourier_basis(phase: Floats) -> Floats:
    """[..., term]: 1, then cos(2 pi k phase) and then sin(2 pi k phase) for each harmonic k."""
    turn = np.exp(2j * np.pi * np.asarray(phase))[..., None]
    waves = np.cumprod(np.broadcast_to(turn, (*turn.shape[:-1], len(HARMONICS))), axis=-1)
    return np.concatenate([np.ones(turn.shape), waves.real, waves.imag], axis=-1)


_BENDING = fourier_basis(PHASE_GRID)[:, 1:] * np.tile(HARMONICS, 2) ** 2
_BLUR = np.exp((np.cos(2 * np.pi * (PHASE_GRID[:, None] - PHASE_GRID)) - 1) / (2 * np.pi * BEND_WIDTH) ** 2)


def turned(coefficients: Floats, factor: np.ndarray) -> Floats:
    """Coefficients[..., term] with each harmonic's complex amplitude multiplied by `factor`."""
    cosines, sines = np.split(coefficients[..., 1:], 2, axis=-1)
    amplitude = (cosines - 1j * sines) * factor
    return np.concatenate([coefficients[..., :1], amplitude.real, -amplitude.imag], axis=-1)


@dataclass(frozen=True, eq=False)
class PeriodicCurve:
    """Coefficients of `fourier_basis`. Their covariance is `spread.T @ spread`."""

    coefficients: Floats
    spread: Floats

    @classmethod
    def with_covariance(cls, coefficients: Floats, covariance: Floats) -> "PeriodicCurve":
        strengths, directions = np.linalg.eigh(covariance)
        return cls(coefficients, (directions * np.sqrt(np.maximum(strengths, 0))).T)

    @property
    def e_mean(self) -> float:
        return float(np.linalg.norm(self.spread[:, 0]))

    @property
    def first_harmonic(self) -> complex:
        """Its size is that harmonic's amplitude, and its angle the phase of its maximum."""
        return complex(*self.coefficients[[1, 1 + len(HARMONICS)]])

    @property
    def mean(self) -> float:
        return float(self.coefficients[0])

    def __call__(self, phase: Floats) -> Floats:
        return fourier_basis(phase) @ self.coefficients

    def error(self, phase: Floats) -> Floats:
        """The uncertainty of the shape, leaving out that of the mean."""
        return np.linalg.norm(fourier_basis(phase)[..., 1:] @ self.spread[:, 1:].T, axis=-1)

    def derivative(self) -> "PeriodicCurve":
        return self._filtered(2j * np.pi * HARMONICS, keep_mean=False)

    def integral(self) -> "PeriodicCurve":
        """Of the curve less its mean, over phase, and itself of mean zero."""
        return self._filtered(1 / (2j * np.pi * HARMONICS), keep_mean=False)

    def advanced(self, shift: float) -> "PeriodicCurve":
        """The curve that has at each phase this one's value at phase + shift."""
        return self._filtered(np.exp(2j * np.pi * HARMONICS * shift), keep_mean=True)

    def delay_after(self, other: "PeriodicCurve") -> float:
        """How much later in phase this curve's first harmonic comes than the other's."""
        return float(np.angle(self.first_harmonic / other.first_harmonic)) / (2 * np.pi)

    def phase_of_minimum(self) -> float:
        fine = np.arange(2000) / 2000
        return float(fine[np.argmin(self(fine))])

    def draws(self, count: int, rng: np.random.Generator) -> Floats:
        """Coefficients[draw, term] of curves that the data allow."""
        return self.coefficients + rng.standard_normal((count, len(self.spread))) @ self.spread

    def _filtered(self, factor: np.ndarray, keep_mean: bool) -> "PeriodicCurve":
        keep = np.r_[keep_mean, np.ones(N_TERMS - 1)]
        return PeriodicCurve(turned(self.coefficients, factor) * keep, turned(self.spread, factor) * keep)


class CurveFit:
    """One quantity's fit, improved a step at a time, so that the phases may change between steps.

    `zero_point` is the usual difference between sources, and `drift` the usual slow change with time,
    both in the unit of the values. Rows that are not `used` get a zero point but have no say.
    """

    def __init__(
        self,
        mjd: Floats,
        value: Floats,
        error: Floats,
        source: Column,
        used: Bools,
        zero_point: float,
        drift: float = 0.0,
    ) -> None:
        self.value, self.used = value, used
        self._source = np.unique(source, return_inverse=True)[1]
        sources = np.eye(self._source.max() + 1)[self._source]
        tents = tent_basis(mjd, DRIFT_SPACING)[1] if drift else np.empty((len(mjd), 0))
        self._nuisance = np.hstack([sources, tents])
        self._block = np.repeat([0, 1, 2, 3], [1, N_TERMS - 1, sources.shape[1], tents.shape[1]])
        self._penalty = np.eye(len(self._block))
        self.allow_bends(np.ones(len(PHASE_GRID)))

        low, self._centre, high = np.percentile(value[used], [10, 50, 90])
        self._scale = max(float(high - low) / 2, LEAST_NOISE)
        self._usual = np.array([FREE_MEAN * self._scale, self._scale, zero_point, drift or 1]) ** 2
        self._variance = self._usual.copy()
        self._quoted, self._relative = _split_errors(error, self._source)
        self.sigma = FIRST_NOISE * self._scale * self._relative
        self.outlier = np.abs(value - self._centre) > FIRST_OUTLIER * self._scale
        self.weight = (used & ~self.outlier) / self.sigma**2

    def allow_bends(self, allowance: Floats) -> None:
        """Let the curve bend more where `allowance`, on PHASE_GRID and of mean 1, is larger."""
        self._penalty[1:N_TERMS, 1:N_TERMS] = 2 * (_BENDING.T / allowance) @ _BENDING / len(PHASE_GRID)

    def bends(self) -> Floats:
        """Where this curve bends: its squared curvature on PHASE_GRID, blurred, and of mean 1."""
        curvature = _BLUR @ (_BENDING @ self.solution[1:N_TERMS]) ** 2 + 1e-30
        return curvature / curvature.mean()

    def step(self, phase: Floats) -> None:
        self.design = np.hstack([fourier_basis(phase), self._nuisance])
        prior = self._penalty / self._variance[self._block]
        weighted = self.design.T * self.weight
        self.covariance = np.linalg.inv(weighted @ self.design + prior)
        self.gain = self.covariance @ weighted
        self.solution = self.gain @ (self.value - self._centre)
        self.residual = self.value - self._centre - self.design @ self.solution
        self.fitted_weight = self.weight

        # The usual size counts as one more measurement, which keeps a variance from collapsing.
        measured = np.bincount(self._block, 1 - (self.covariance * prior).sum(axis=1), 4)
        power = np.bincount(self._block, self.solution * (self._penalty @ self.solution), 4)
        self._variance[1:] = ((power + self._usual) / (measured + 1))[1:]
        self._reweight(np.minimum(np.einsum("ij,ji->i", self.design, self.gain), MOST_LEVERAGE))

    def _reweight(self, leverage: Floats) -> None:
        # A point is judged by its studentised residual, or one alone in a gap could never be an outlier.
        deviation = self.residual**2 / (1 - leverage) / self.sigma**2
        self.outlier = deviation > OUTLIER_SIGMA**2
        kept = self.used & ~self.outlier
        trust = kept * (STUDENT_FREEDOM + 1) / (STUDENT_FREEDOM + deviation)
        squares = np.bincount(self._source, trust * (self.residual / self._relative) ** 2)
        freedom = np.bincount(self._source, trust * (1 - leverage)) * STUDENT_NOISE
        pooled = (squares.sum() + (LIKELY_NOISE * self._scale) ** 2) / (freedom.sum() + 1)
        # A small source leans on its quoted error, or failing that on the other sources' scatter.
        expected = np.where(np.isnan(self._quoted), pooled, self._quoted**2)
        own = freedom / (freedom + OWN_NOISE_FROM)
        seen = (squares + EXPECTED_WEIGHT * expected) / (freedom + EXPECTED_WEIGHT)
        noise = np.sqrt(seen**own * expected ** (1 - own))
        self.sigma = np.maximum(noise[self._source] * self._relative, LEAST_NOISE * self._scale)
        self.weight = trust / self.sigma**2

    def slope(self) -> Floats:
        """Of the curve against phase, at each point."""
        rate = turned(self.solution[:N_TERMS], 2j * np.pi * HARMONICS)
        return self.design[:, 1:N_TERMS] @ rate[1:]

    def offsets(self) -> Floats:
        """Each point's zero point: its source's, and the slow change at its date."""
        return self._nuisance @ self.solution[N_TERMS:]

    def drift(self) -> Floats:
        return self.design[:, self._block == 3] @ self.solution[self._block == 3]

    def curve(self) -> PeriodicCurve:
        coefficients = self.solution[:N_TERMS].copy()
        coefficients[0] += self._centre
        return PeriodicCurve.with_covariance(coefficients, self.covariance[:N_TERMS, :N_TERMS])


def _split_errors(error: Floats, source: Column) -> tuple[Floats, Floats]:
    """Each source's usual quoted error (NaN if it has none), and each point's error relative to that."""
    usual, relative = np.full(source.max() + 1, np.nan), np.ones(len(error))
    quoted = np.isfinite(error) & (error > 0)
    for number in np.unique(source[quoted]):
        rows = quoted & (source == number)
        usual[number] = np.median(error[rows])
        # Half of the scatter is taken to be the star's own, so that no tiny error bar rules a fit.
        relative[rows] = np.sqrt(0.5 + 0.5 * (error[rows] / usual[number]) ** 2)
    return usual, relative
