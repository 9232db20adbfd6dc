"""Each ratio as a polynomial in all the labels, with the covariance of what the polynomials miss.

    ln r_k = sum_j c_kj phi_j(x) + e_k,    Cov(e) = S (U U^T + D) S,    ln S_k = sum_j s_kj phi_j(x)

x is the labels, standardised, with 5040/Teff for Teff, and phi are its monomials (Rix et al. 2016). The
covariance is a factor model: patterns U that the ratios share and a diagonal D, scaled by the size S that
each ratio's residuals have for stars of that kind.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.terms import Derivatives, Monomials, all_terms

THETA_KELVIN = 5040.0
"""Line strengths follow the Boltzmann factor, so they are far smoother in 5040/Teff than in Teff."""
SIZE_ORDER, SIZE_REACH = 2, 2.5
"""ln S is a quadratic, held constant beyond this many standard deviations, where few stars fix it."""
PER_RATIO = ("coefficients", "log_size", "modes", "own")
PER_POINT = ("points", "error_factors", "scale_errors")


@dataclass(frozen=True, eq=False)
class JointModel:
    labels: tuple[str, ...]
    reported: tuple[str, ...]
    """Those that it measures. The others are fitted only so that they do not disturb these."""
    order: int
    coefficients: Floats
    """c[ratio, term]"""
    log_size: Floats
    """s[ratio, term]"""
    modes: Floats
    """U[ratio, pattern]"""
    own: Floats
    """D[ratio, 1]"""
    points: Floats
    """[point, label]: the training stars, or an even sample of them."""
    error_factors: Floats
    """[point, label]: the true error over the formal one, for stars near that point."""
    scale_errors: Floats
    """[point, label]: the error of the training labels' own scale there. Zero where it is not known."""
    misfit_limit: float
    """The reduced chi-square above which a star is unlike the training stars."""
    of_values: bool = False
    """Whether it describes each relation's value, and not the logarithm of its ratio."""

    def take(self, rows: Ints | Bools | slice) -> "JointModel":
        return replace(self, **{name: getattr(self, name)[rows] for name in PER_RATIO})

    def within(self, ranges: Mapping[str, tuple[float, float]]) -> Bools:
        """Which points lie in all of these ranges."""
        low, high = np.transpose([ranges.get(label, (-np.inf, np.inf)) for label in self.labels])
        return ((self.points >= low) & (self.points <= high)).all(axis=1)

    @cached_property
    def space(self) -> "LabelSpace":
        return LabelSpace(self.labels, self.points, self.order, linear=self.of_values)


class LabelSpace:
    """The coordinates x, and the monomials in them."""

    def __init__(self, labels: tuple[str, ...], points: Floats, order: int, *, linear: bool = False) -> None:
        self._inverted = (np.array(labels) == "teff") & (points.min(axis=0) > 0) & (not linear)
        unscaled = self._flip(points)
        self._centre, self._spread = unscaled.mean(axis=0), unscaled.std(axis=0)
        self.points = self.coordinates(points)
        self.exponents = all_terms(len(labels), order)
        self.terms, self.slopes = Monomials(self.exponents), Derivatives(self.exponents)
        self._size_terms = Monomials(all_terms(len(labels), SIZE_ORDER))

    def _flip(self, values: Floats) -> Floats:
        return np.divide(THETA_KELVIN, values, out=np.array(values, float), where=self._inverted)

    def coordinates(self, labels: Floats) -> Floats:
        return (self._flip(labels) - self._centre) / self._spread

    def labels(self, x: Floats) -> Floats:
        return self._flip(x * self._spread + self._centre)

    def label_per_x(self, labels: Floats) -> Floats:
        return self._spread * np.where(self._inverted, -(labels**2) / THETA_KELVIN, 1.0)

    def size_terms(self, x: Floats) -> Floats:
        return self._size_terms(np.clip(x, -SIZE_REACH, SIZE_REACH))

    def distances(self, x: Floats) -> Floats:
        """Squared, as [row of x, point]."""
        return (x**2).sum(axis=1)[:, None] - 2 * x @ self.points.T + (self.points**2).sum(axis=1)
