"""The labels that a joint model fits to measured ratios: generalised least squares, by Gauss-Newton.

    chi2 = (y - f(x))^T (Cov(e) + N)^-1 (y - f(x)) + a weak prior,

with N the spectrum's own noise. The inverse is applied by the Woodbury identity, and ratios that the others
contradict lose weight from one round to the next (iteratively reweighted least squares).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.ratios.joint_model import JointModel

ROUNDS = 3
"""Each sets the covariance for the labels so far, and the weights for the residuals."""
MOST_STEPS, LONGEST_STEP, CLOSE_ENOUGH = 6, 0.5, 0.02
"""Of each round; in standard deviations of the labels; and in chi-square, which is a seventh of an error."""
OUTLYING = 4.0
"""A ratio whose squared residual is over this many times the usual (2 sigma) counts as if it were just so."""
MEDIAN_SQUARE = 0.455
"""Of a normal deviate."""
BEYOND_POINTS = 0.4
"""Standard deviations that a fit may go beyond the training stars: enough to show an outsider."""
PRIOR_FREEDOM, LEAST_VARIETY = 3.0, 0.01
"""Each label's prior is Student's t about the training stars within the set's ranges, of at least this
variance. It decides what the ratios cannot, and its wide tails leave a rare star where its ratios put it."""
LEAST_MISFIT = 0.5
"""The variances grow with the misfit. One below this more likely comes of an overstated noise. A model of
values states one error for all stars, which nothing lowers."""
CONTRAST_SIGMAS = 3.0
"""Added to the contrast, so that noise alone does not make lines seem weak."""
MOST_FEEDBACK = 0.6
"""With more of the weight in outlying ratios, the fit is not to be trusted anyway."""
MOST_STARTS = 250
"""Training stars tried as the first guess."""
SPECTRA_AT_ONCE = 32
"""Their patterns then stay in the processor's cache."""


class JointFit(NamedTuple):
    """Each array has a row for each spectrum."""

    labels: Floats
    formal: Floats
    """[label, label]: their covariance without the noise, from the model's own, grown with the misfit."""
    gain: Floats
    """[label, ratio]: d label / d y."""
    shares: Floats
    """[ratio]: how much of a change in the first label each one tells. They sum to one, less the prior's."""
    misfit: Floats
    """Reduced chi-square."""
    contrast: Floats
    """The most that the depth of its lines can be, as a share of the model's: the slope of y on f(x)."""
    trust: Floats
    """[ratio]: the share of its weight that each has kept."""
    nearest: Ints
    """Which of the model's points."""


class JointFitter:
    def __init__(self, model: JointModel, ranges: Mapping[str, tuple[float, float]]) -> None:
        self.model, space = model, model.space
        points = space.points
        self._low, self._high = points.min(axis=0) - BEYOND_POINTS, points.max(axis=0) + BEYOND_POINTS
        self._starts = points[:: -(-len(points) // MOST_STARTS)]
        self._at_starts = model.coefficients @ space.terms(self._starts).T
        self._squares = self._at_starts**2
        self._arranged = space.slopes.arrange(model.coefficients.T)
        served = model.within(ranges)
        typical = points[served] if served.sum() > 1 else points
        self._typical, self._variety = typical.mean(axis=0), np.maximum(typical.var(axis=0), LEAST_VARIETY)

    def fit(self, y: Floats, noise: Floats | float = 0.0, known: Floats | None = None) -> JointFit:
        """y[spectrum, ratio] is NaN where not measured, and `noise` is its variance.

        `known` is [(value, error), spectrum, label] for labels known from elsewhere, and NaN for the rest.
        """
        if len(y) > SPECTRA_AT_ONCE:
            noise, parts = (
                np.broadcast_to(noise, y.shape),
                np.array_split(np.arange(len(y)), len(y) // SPECTRA_AT_ONCE + 1),
            )
            fits = [
                self.fit(y[rows], noise[rows], None if known is None else known[:, rows]) for rows in parts
            ]
            return JointFit(*map(np.concatenate, zip(*fits, strict=True)))
        model, space = self.model, self.model.space
        measured = np.isfinite(y + noise)
        y, noise, count = np.where(measured, y, 0), np.where(measured, noise, 0), measured.sum(axis=1)
        held, firmness = np.zeros((2, len(y), len(model.labels)))
        if known is not None:
            held = np.nan_to_num(space.coordinates(known[0]))
            firmness = np.nan_to_num((space.label_per_x(known[0]) / known[1]) ** 2)

        weight = measured / (np.exp(2 * model.log_size[:, 0]) + noise)
        x = self._starts[np.argmin(weight @ self._squares - 2 * (weight * y) @ self._at_starts, axis=1)]
        trust, misfit = measured * 1.0, np.ones(len(y))
        for _ in range(ROUNDS):
            size = np.exp(space.size_terms(x) @ model.log_size.T)
            variance = model.own[:, 0] * size**2 + noise
            weight = trust / variance
            scaled = model.modes * (np.sqrt(weight) * size)[:, :, None]
            inner = np.linalg.inv(scaled.mT @ scaled + np.eye(scaled.shape[2]))
            prior = (PRIOR_FREEDOM + 1) / (PRIOR_FREEDOM * self._variety + (x - self._typical) ** 2)
            # Ratios that fit badly count for less against the prior.
            prior *= np.maximum(misfit, 1)[:, None]

            def shared(
                rows: Floats, weight: Floats = weight, size: Floats = size, inner: Floats = inner
            ) -> Floats:
                """The part of rows[spectrum, any, ratio] that the shared patterns explain."""
                return (rows * (weight * size)[:, None]) @ model.modes @ inner @ model.modes.T * size[:, None]

            moving = np.ones((len(y), 1))
            for _ in range(MOST_STEPS):
                residuals, slopes = (
                    y - space.terms(x) @ model.coefficients.T,
                    space.slopes.jacobian(x, self._arranged),
                )
                pulls = (slopes - shared(slopes)) * weight[:, None]
                curvature = pulls @ slopes.mT + (prior + firmness)[:, :, None] * np.eye(x.shape[1])
                force = (
                    np.vecdot(pulls, residuals[:, None]) + prior * (self._typical - x) + firmness * (held - x)
                )
                step = np.linalg.solve(curvature, force[..., None])[..., 0] * moving
                step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
                before, x = x, np.clip(x + step, self._low, self._high)
                moving = np.abs(np.vecdot(x - before, force))[:, None] > CLOSE_ENOUGH
                if not moving.any():
                    break
            residuals = y - space.terms(x) @ model.coefficients.T
            own = residuals - shared(residuals[:, None])[:, 0]
            squares = np.where(measured, own**2 / variance, np.inf)
            usual = np.sort(squares, axis=1)[np.arange(len(y)), count // 2] / MEDIAN_SQUARE
            trust = OUTLYING / np.maximum(squares / np.clip(usual, 1, 1e30)[:, None], OUTLYING)
            misfit = np.vecdot(residuals * weight, own) / np.maximum(count, 1)

        pull = (y - residuals) * measured / (size**2 + noise)
        power = np.maximum(np.vecdot(pull, y - residuals), 1e-30)
        contrast = np.vecdot(pull, y) / power + CONTRAST_SIGMAS / np.sqrt(power)
        labels, covariance = space.labels(x), np.linalg.inv(curvature)
        gain, per_x = covariance @ pulls, space.label_per_x(labels)
        formal = covariance - (gain * noise[:, None]) @ gain.mT
        formal *= (
            per_x[:, :, None]
            * per_x[:, None]
            * np.maximum(misfit, max(LEAST_MISFIT, model.of_values))[:, None, None]
        )
        # An outlying ratio pulls less the farther it goes, which adds to the others' sway in each round.
        shares = gain * slopes
        feedback = np.clip(2 * np.vecdot(shares, (trust < 1)[:, None]), 0, MOST_FEEDBACK)
        gain *= (per_x * (1 - feedback**ROUNDS) / (1 - feedback))[:, :, None]
        nearest = space.distances(x).argmin(axis=1)
        labels[count == 0] = np.nan
        return JointFit(
            labels,
            formal,
            gain,
            shares[:, 0],
            misfit,
            contrast,
            trust,
            nearest,
        )
