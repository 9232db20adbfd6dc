"""Find the right valley of chi-square for many spectra, without touching their pixels at every step.

Chi-square is quadratic in the polynomial's terms. Its slope in them is computed exactly, with each
spectrum's own weights; its curvature is taken from one small matrix that all spectra share.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.psm.minimise import Minimum, minimise
from specstudio.engine.psm.model import SpectralModel

MAX_RANK = 128
"""Eigenvectors of that matrix. The rest hardly change the curvature, and the slope not at all."""
ANCHORS = 128
"""Training stars that are tried as starts."""
MAX_ITERATIONS, TOLERANCE = 25, 0.05
"""Looser than the exact fit that follows, which needs only the right valley."""
WEAK, RESTARTS = 0.12, 2
"""A label this uncertain, in units of its spread in training, may have a second minimum. The two weakest are
started again from each end of their range."""
DISTINCT, RIVAL = 0.4, 20.0
"""Another valley is looked at closely if it is so far away, and its chi-square is within so much."""


@dataclass(frozen=True, eq=False)
class _Expansion:
    """The exact chi-square and its slope at these terms, and each spectrum's mean weight."""

    terms: Floats
    chi2: Floats
    slope: Floats
    level: Floats


class ValleySearch:
    def __init__(self, model: SpectralModel, pixels: Bools, low: Floats, high: Floats) -> None:
        self._model, self._pixels, self._low, self._high = model, pixels, low, high
        training = model.scaled(model.training_labels)
        self._ends = np.clip([training.min(axis=0), training.max(axis=0)], low, high)
        self._anchors = np.clip(np.vstack([0 * low, training[:: len(training) // ANCHORS + 1]]), low, high)
        self._anchor_terms = self._terms(self._anchors)
        size = np.sqrt(np.square(self._terms(training[:: len(training) // 2000 + 1])).mean(axis=0))[
            :, None
        ] + np.float32(1e-20)
        varying = model.compact * size * pixels
        varying[0] = 0
        values, vectors = np.linalg.eigh((varying @ varying.T).astype(float))
        self._factor = ((vectors * np.sqrt(values.clip(0)))[:, -MAX_RANK:] / size).astype(np.float32)
        self._arranged = model.derivatives.arrange(self._factor)

    def run(self, offset: Floats, weights: Floats) -> Floats:
        """Scaled labels near each spectrum's best fit, from its flux less the model's constant term."""
        rows: Ints = np.arange(len(offset))
        centre = self._expand(offset, weights, np.tile(self._anchors[0], (len(rows), 1)))
        change = self._anchor_terms - self._anchor_terms[0]
        chi2 = (
            centre.level[:, None] * np.square(change @ self._factor).sum(axis=1) - 2 * centre.slope @ change.T
        )
        rough = self._descend(centre, rows, self._anchors[chi2.argmin(axis=1)], 3).points
        rough = self._descend(self._expand(offset, weights, rough), rows, rough, 1).points
        near = self._expand(offset, weights, rough)
        best = self._descend(near, rows, rough, TOLERANCE)

        points, lowest = best.points.copy(), best.chi2.copy()
        for rows, start in self._restarts(best):
            other = self._descend(near, rows, start, 4 * TOLERANCE)
            # A few pixels decide between two valleys, so their own weights must: expand again there.
            rival = (np.abs(other.points - points[rows]).max(axis=1) > DISTINCT) & (
                other.chi2 < lowest[rows] + RIVAL
            )
            if rival.any():
                rows, start = rows[rival], other.points[rival]
                there = self._expand(offset[rows], weights[rows], start)
                other = self._descend(there, np.arange(len(rows)), start, TOLERANCE)
                better = other.chi2 < lowest[rows]
                points[rows[better]], lowest[rows[better]] = other.points[better], other.chi2[better]
        return points

    def _terms(self, points: Floats) -> Floats:
        return self._model.monomials(points.astype(np.float32))

    def _expand(self, offset: Floats, weights: Floats, origin: Floats) -> _Expansion:
        terms = self._terms(origin)
        residual = residual_of(self._model, offset, terms)
        weighted = weights * residual
        level = weights.sum(axis=1) / np.float32(self._pixels.sum())
        return _Expansion(
            terms, np.vecdot(weighted, residual).astype(float), weighted @ self._model.compact.T, level
        )

    def _descend(self, around: _Expansion, rows: Ints, start: Floats, tolerance: float) -> Minimum:
        derivatives = self._model.derivatives

        def evaluate(points: Floats, some: Ints) -> tuple[Floats, Floats, Floats]:
            points, some = points.astype(np.float32), rows[some]
            change, slope, level = (
                self._terms(points) - around.terms[some],
                around.slope[some],
                around.level[some],
            )
            pull = slope - level[:, None] * (change @ self._factor) @ self._factor.T
            jacobian = derivatives.jacobian(points, self._arranged)
            curvature = level[:, None, None] * (jacobian @ jacobian.mT)
            curvature *= 1 + 2e-6 * np.eye(points.shape[1], dtype=np.float32)
            return (
                around.chi2[some] - np.vecdot(change, slope + pull),
                derivatives.of_sum(points, pull),
                curvature,
            )

        return minimise(evaluate, start, self._low, self._high, MAX_ITERATIONS, tolerance)

    def _restarts(self, best: Minimum) -> Iterator[tuple[Ints, Floats]]:
        """Rows and new starts for them, each with one weak label at an end of its range."""
        free = self._high > self._low
        variance = np.einsum("rii->ri", np.linalg.inv(best.curvature + np.diag(np.where(free, 0.1, 1e12))))
        every = np.arange(len(variance))
        for weakest in np.argsort(-variance, axis=1).T[:RESTARTS]:
            for end in self._ends[:, weakest]:
                far = np.abs(best.points[every, weakest] - end) > 2 * DISTINCT
                rows = np.flatnonzero(far & (variance[every, weakest] > WEAK**2))
                if len(rows):
                    start = best.points[rows]
                    start[np.arange(len(rows)), weakest[rows]] = end[rows]
                    yield rows, start


def residual_of(model: SpectralModel, offset: Floats, terms: Floats) -> Floats:
    """Data minus model, from flux less the model's constant term, which keeps single precision ample."""
    change = terms[:, 1:] @ model.compact[1:]
    return np.subtract(offset, change, out=change)
