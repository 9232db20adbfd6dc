"""What other Cepheids of the same period say of a velocity curve.

With phase counted from the faintest point of V's first harmonic, the first harmonics c of the velocity
curve are Gaussian about a linear function of ln(period) and of V's amplitude: c ~ N(B x, C). A fitted curve
with covariance S is updated as by one more observation, c += S (S + C)^-1 (B x - c). That leaves a
well-observed curve as it is, and steadies one that is noisy or has gaps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.curves import HARMONICS, PeriodicCurve
from specstudio.engine.cepheids.folding import FoldedStar

TERMS = np.r_[1:6, 1 + len(HARMONICS) : 6 + len(HARMONICS)]
"""Five harmonics. More predict held-out velocities no better."""
STAR_SCATTER = 0.5
"""km/s: how much a harmonic differs between stars, which limits any one star's weight."""
SHRINKAGE, WIDENING = 0.3, 1.3
"""C is drawn towards its diagonal and widened, since a few dozen stars fix it only roughly."""
UNLIKE = 30.0
"""A chi-square, of ten terms, that one star in a thousand exceeds. Such a star is of another kind."""


@dataclass(frozen=True, eq=False)
class VelocityTemplate:
    slopes: Floats
    """B, as [predictor, term]."""
    covariance: Floats
    periods: Floats
    """The shortest and the longest of the stars that it was made from."""

    def applied_to(self, star: FoldedStar) -> FoldedStar:
        """The star as it is, if the template does not hold for it."""
        if not (
            {"rv", "V"} <= star.curves.keys() and self.periods[0] <= star.ephemeris.period <= self.periods[1]
        ):
            return star
        zero, predictors, curve = _aligned(star)
        covariance = curve.spread.T @ curve.spread
        inverse = np.linalg.inv(covariance[np.ix_(TERMS, TERMS)] + self.covariance)
        miss, gain = predictors @ self.slopes - curve.coefficients[TERMS], covariance[:, TERMS] @ inverse
        if miss @ inverse @ miss > UNLIKE:
            return star
        updated = PeriodicCurve.with_covariance(
            curve.coefficients + gain @ miss, covariance - gain @ covariance[TERMS]
        )
        return replace(star, curves=star.curves | {"rv": updated.advanced(-zero)})


def train_template(stars: Sequence[FoldedStar]) -> VelocityTemplate:
    """By weighted least squares."""
    _, predictors, curves = zip(*map(_aligned, stars), strict=True)
    variance = np.array([np.square(curve.spread[:, TERMS]).sum(axis=0).mean() for curve in curves])
    weight = 1 / (STAR_SCATTER**2 + variance)
    root = np.sqrt(weight / weight.mean())[:, None]
    x, y = root * np.array(predictors), root * np.array([curve.coefficients[TERMS] for curve in curves])
    slopes = np.linalg.lstsq(x, y)[0]
    scatter = (y - x @ slopes).T @ (y - x @ slopes) / (len(x) - len(slopes))
    covariance = WIDENING * ((1 - SHRINKAGE) * scatter + SHRINKAGE * np.diag(np.diag(scatter)))
    periods = [star.ephemeris.period for star in stars]
    return VelocityTemplate(slopes, covariance, np.array([np.floor(min(periods)), np.ceil(max(periods))]))


def _aligned(star: FoldedStar) -> tuple[float, Floats, PeriodicCurve]:
    """The template's phase zero, the predictors, and the velocity curve counted from that zero."""
    first = star.curves["V"].first_harmonic
    zero = float(np.angle(first)) / (2 * np.pi)
    return zero, np.array([1, np.log(star.ephemeris.period), abs(first)]), star.curves["rv"].advanced(zero)
