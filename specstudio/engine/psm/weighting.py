"""The weight of each pixel in a fit: its noise, the model's own error, and whether it is an outlier.

The covariance is C = D + s U^T U, with D diagonal and U the modes of the model's error. Woodbury's identity
gives C^-1 = W - W U^T (1 / s + U W U^T)^-1 U W, where W = 1 / D, so no matrix of pixels is formed.
"""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.psm.fit_settings import ErrorUse
from specstudio.engine.psm.misfit import Misfit, measure_misfit
from specstudio.engine.scatter import SIGMA_PER_CURVATURE, SIGMA_PER_MAD

NOISE_FLOOR = 1e-3
"""The least noise ascribed to a spectrum without errors, as a fraction of its flux."""
ROUGH_NOISE = 0.01
"""The noise ascribed to it until there are residuals to judge by."""
SAMPLE = 1000
"""Pixels enough for a median to 4%."""
ROUNDS = 4
"""Times that outliers, noise and model error are judged again at the latest labels."""


@dataclass(frozen=True, eq=False)
class PixelErrors:
    """A model's error on the pixels being fitted, at a scale of 1."""

    modes: Floats
    variance: Floats
    total: Floats


def typical(values: Floats, good: Bools) -> Floats:
    """Each row's median over an even sample of its good pixels."""
    stride = max(int(good.sum(axis=1).min()) // SAMPLE, 1)
    good = good[:, ::stride]
    ordered = np.sort(np.where(good, values[:, ::stride], np.inf), axis=1)
    middle = ordered[np.arange(len(ordered)), good.sum(axis=1) // 2]
    return np.where(np.isfinite(middle), middle, 0)


def residual_variance(residual: Floats, good: Bools, level: float) -> Floats:
    """The noise variance of each row, from how its residuals change over two pixels (DER_SNR, Stoehr et al.).

    The spectrum's own lines would pass for noise; in the residuals they are gone.
    """
    jumps = np.abs(2 * residual[:, 2:-2] - residual[:, :-4] - residual[:, 4:])
    noise = SIGMA_PER_CURVATURE * typical(jumps, good[:, 2:-2] & good[:, :-4] & good[:, 4:])
    return np.square(np.maximum(noise, NOISE_FLOOR * level)).astype(np.float32)[:, None]


def inliers(residual: Floats, variance: Floats, good: Bools, clip: float) -> Bools:
    """The good pixels within `clip` sigma, where sigma grows to the residuals' own scatter in a poor fit."""
    pull = np.square(residual) / variance
    scatter = np.maximum(SIGMA_PER_MAD**2 * typical(pull, good), 1)
    return good & (pull < (clip**2 * scatter).astype(np.float32)[:, None])


class Weighting:
    """The inverse covariance of each spectrum's pixels: a diagonal, less the modes of the model's error."""

    def __init__(self, noise: Floats, used: Bools, errors: PixelErrors, scale: Floats, use: ErrorUse) -> None:
        self._errors, self._scale, self._use = errors, scale, use
        self._noise, self._used = noise, used
        if use == ErrorUse.WEIGHT:
            noise = noise + scale.astype(np.float32)[:, None] * errors.variance
        self.weights = (used / noise).astype(np.float32, copy=False)
        self._inner = None
        if use == ErrorUse.WEIGHT and len(errors.modes):
            modes, rooted = errors.modes, np.empty_like(errors.modes)
            inner = np.array(
                [np.multiply(modes, np.sqrt(row), rooted) @ rooted.T for row in self.weights], float
            )
            ridge = 1 / scale[:, None] + 1e-6 * np.einsum("rii->ri", inner)
            self._inner = np.linalg.inv(inner + ridge[:, None] * np.eye(len(modes)))

    def apply(self, residual: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Chi-square, and the inverse covariance times the residual."""
        rest, amounts = self.less_modes(residual, rows)
        weighted = self.weights[rows] * rest
        return np.vecdot(weighted, rest) + np.square(amounts).sum(axis=1) / self._scale[rows], weighted

    def less_modes(self, residual: Floats, rows: Ints | slice) -> tuple[Floats, Floats]:
        """The residual without the likeliest amounts of the modes, and those."""
        if self._inner is None:
            return residual, np.zeros((len(residual), 0))
        modes = self._errors.modes
        amounts = (self._inner[rows] @ ((self.weights[rows] * residual) @ modes.T)[..., None])[..., 0]
        return residual - amounts.astype(np.float32) @ modes, amounts

    def misfit(self, residual: Floats, good: Bools, lines: Floats, block: int) -> Misfit:
        errors, (rest, amounts) = self._errors, self.less_modes(residual, slice(None))
        variance = self._noise + (errors.variance if self._use == ErrorUse.WEIGHT else errors.total)
        return measure_misfit(
            rest, variance, good, self._used, amounts, self._scale, errors.total, lines, block
        )

    def curvature(self, jacobian: Floats, rows: Ints, *, overwrite: bool = False) -> tuple[Floats, Floats]:
        """J C^-1 J.T, and J W modes.T for `covariance`, from jacobian[row, parameter, pixel]."""
        root, modes = np.sqrt(self.weights[rows, None]), self._errors.modes
        rooted = np.multiply(jacobian, root, out=jacobian if overwrite else None)
        curvature = (rooted @ rooted.mT).astype(float)
        # Single precision must not make a direction look free, or worse.
        curvature *= 1 + 2e-6 * np.eye(curvature.shape[1])
        if len(rows) == 1:
            overlap = (rooted @ (modes * root[0]).T).astype(float)
        else:
            rooted *= root
            overlap = rooted.reshape(-1, rooted.shape[2]) @ modes.T
            overlap = overlap.reshape(*rooted.shape[:2], len(modes)).astype(float)
        if self._inner is not None:
            curvature -= overlap @ self._inner[rows] @ overlap.mT
        return curvature, overlap

    def expected_chi2(self) -> Floats:
        """The chi-square of a good fit, which in a plain fit includes what the model's error adds."""
        count = np.count_nonzero(self.weights, axis=1)
        if self._use == ErrorUse.PROPAGATE:
            return count + self._scale * (self.weights @ self._errors.total)
        return count.astype(float)

    def covariance(
        self, curvature: Floats, overlap: Floats, low: Floats, high: Floats
    ) -> tuple[Floats, Floats]:
        """Of the parameters, with the model's error and from the noise alone.

        Fixed ones have none, and none is looser than its bounds allow.
        """
        free = np.flatnonzero(high > low)
        block = np.ix_(np.arange(len(curvature)), free, free)
        inverse = np.zeros(curvature.shape)
        inverse[block] = np.linalg.inv(curvature[block] + np.diag(1 / np.square(high - low)[free]))
        if self._use == ErrorUse.IGNORE:
            return inverse, inverse
        scale, shifts = self._scale[:, None, None], inverse @ overlap
        # The model errs in the lines, so its error also says which pixels tell of the labels.
        telling = self.weights * np.sqrt(self._errors.total)
        diagonal = (telling * self.weights) @ self._errors.variance / telling.sum(axis=1).clip(1e-30)
        diagonal = scale * diagonal[:, None, None]
        if self._use == ErrorUse.PROPAGATE:
            return inverse * (1 + diagonal) + scale * (shifts @ shifts.mT), inverse
        if self._inner is not None:
            shifts = shifts @ self._inner
        return inverse, (1 - diagonal).clip(0) * (inverse - shifts @ shifts.mT / scale)
