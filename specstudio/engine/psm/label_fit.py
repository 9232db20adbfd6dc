"""Fit the labels alone, for many spectra on the model's own grid at once."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.psm.fit_settings import ErrorUse, FitSettings, label_bounds
from specstudio.engine.psm.minimise import minimise
from specstudio.engine.psm.misfit import BLOCK
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import ESTIMATED_NOISE, StarFit, fit_score
from specstudio.engine.psm.valleys import ValleySearch, residual_of
from specstudio.engine.psm.verdict import Judge, Minima
from specstudio.engine.psm.weighting import (
    ROUGH_NOISE,
    ROUNDS,
    PixelErrors,
    Weighting,
    inliers,
    residual_variance,
)
from specstudio.engine.ranges import inside

JACOBIAN_VALUES = 1_200_000
"""Made at a time, few enough to stay in the processor's cache."""
SETTLED_SCALE, SETTLED_NOISE = 0.4, 0.1
"""Changes in the logarithms of the two variances that move no label by a tenth of its error."""
STALE_CURVATURE = 0.2
"""The curvature is computed again once a scaled label has moved this far."""


@dataclass(frozen=True, eq=False)
class _Batch:
    """Flux less the model's constant term, its noise variance if known, and the pixels worth fitting."""

    offset: Floats
    noise: Floats | None
    good: Bools


class LabelFitter:
    def __init__(self, model: SpectralModel, settings: FitSettings, judge: Judge) -> None:
        self._model, self._settings, self._verdicts = model, settings, judge
        self._low, self._high = label_bounds(model, settings)
        self.pixels = model.covered & ~inside(model.wave, settings.masks) & settings.allows(model.wave)
        error = model.error
        self._errors = PixelErrors(error.modes, error.variance, error.pixel_variance)
        self._search = ValleySearch(model, self.pixels, self._low, self._high)
        self._arranged = model.derivatives.arrange(model.compact)
        self._level = model.level
        sample = model.scaled(model.training_labels[:: len(model.training_labels) // 200 + 1])
        self._swing = np.abs(model.monomials(sample.astype(np.float32))[:, 1:] @ model.compact[1:]).max(
            axis=0
        )

    def usable(self, flux: Floats, error: Floats | None) -> Bools:
        good = np.isfinite(flux) & self.pixels
        return good if error is None else good & (error > 1e-9 * self._level) & (error < 1e9 * self._level)

    def fit(self, flux: Floats, error: Floats | None, good: Bools) -> list[StarFit]:
        """A fit for each row of `flux`, on its `good` pixels, of which it must have enough."""
        limit = np.float32(1e6 * self._level)
        offset = np.where(good, flux - self._model.compact[0], 0).clip(-limit, limit).astype(np.float32)
        noise = None if error is None else np.square(np.where(good, error, 1), dtype=np.float32)
        batch = _Batch(offset, noise, good)

        # No star of the training set strays this far from the middle one, so the search leaves it out.
        rough = np.full(1, (ROUGH_NOISE * self._level) ** 2, np.float32) if noise is None else noise
        plausible = inliers(offset, rough + np.square(self._swing / 3), good, self._settings.clip)
        if self._settings.error_use(self._model) == ErrorUse.WEIGHT:
            rough = rough + self._errors.total
        weights = (plausible / rough).astype(np.float32, copy=False)
        points = self._search.run(offset, weights)

        fits: dict[int, StarFit] = {}
        rows, iterations = np.arange(len(flux)), np.zeros(len(flux), int)
        for _ in range(ROUNDS):
            points[rows], found, settled = self._round(batch, rows, points[rows], iterations)
            fits.update(zip(rows.tolist(), found, strict=True))
            rows = rows[~settled]
            if not len(rows):
                break
        return [fits[row] for row in range(len(flux))]

    def _residual(self, offset: Floats, points: Floats) -> Floats:
        return residual_of(self._model, offset, self._model.monomials(points.astype(np.float32)))

    def _judge(self, batch: _Batch, rows: Ints, points: Floats) -> tuple[Floats, Floats, Floats, Bools]:
        """Residual, noise variance, scale of the model's error and the pixels to use, at `points`."""
        residual, good = self._residual(batch.offset[rows], points), batch.good[rows]
        noise = residual_variance(residual, good, self._level) if batch.noise is None else batch.noise[rows]
        scale = self._model.error.scale(self._model.monomials(points.astype(np.float32)))
        used = inliers(residual, noise + scale[:, None] * self._errors.total, good, self._settings.clip)
        return residual, noise, scale, used

    def _round(
        self, batch: _Batch, rows: Ints, start: Floats, iterations: Ints
    ) -> tuple[Floats, list[StarFit], Bools]:
        """Minimise with the weights that `start` implies, and say whether those weights still hold."""
        model, settings, low, high = self._model, self._settings, self._low, self._high
        _, noise, scale, used = self._judge(batch, rows, start)
        weighting = Weighting(noise, used, self._errors, scale, settings.error_use(model))
        offset = batch.offset[rows]
        n_labels = len(model.labels)
        curvature = np.empty((len(rows), n_labels, n_labels))
        overlap = np.empty((len(rows), n_labels, len(self._errors.modes)))
        computed_at = np.full(start.shape, np.inf)
        group = max(JACOBIAN_VALUES // (n_labels * len(model.wave)), 1)
        space = np.empty((min(group, len(rows)), n_labels, len(model.wave)), np.float32)

        def refresh(points: Floats, some: Ints) -> None:
            stale = np.flatnonzero(np.abs(points - computed_at[some]).max(axis=1) > STALE_CURVATURE)
            for first in range(0, len(stale), group):
                at, part = points[stale[first : first + group]], some[stale[first : first + group]]
                jacobian = model.derivatives.jacobian(at, self._arranged, space[: len(at)])
                curvature[part], overlap[part] = weighting.curvature(jacobian, part, overwrite=True)
                computed_at[part] = at

        def evaluate(points: Floats, some: Ints) -> tuple[Floats, Floats, Floats]:
            chi2, weighted = weighting.apply(self._residual(offset[some], points), some)
            refresh(points, some)
            return chi2, model.derivatives.of_sum(points, weighted @ model.compact.T), curvature[some]

        best = minimise(evaluate, start, low, high, settings.max_iterations)
        refresh(best.points, np.arange(len(rows)))
        iterations[rows] += best.iterations
        residual, new_noise, new_scale, new_used = self._judge(batch, rows, best.points)
        settled = (new_used == used).all(axis=1) & (np.abs(np.log(new_scale / scale)) < SETTLED_SCALE)
        settled &= np.abs(np.log(new_noise[:, 0] / noise[:, 0])) < SETTLED_NOISE

        n_used, n_good = used.sum(axis=1), batch.good[rows].sum(axis=1)
        freedom = np.maximum(n_used - np.sum(high > low), 1)
        stopped = ((best.points <= low) | (best.points >= high)) & (high > low)
        lines = offset - residual + model.compact[0]
        found = Minima(
            best.points,
            *weighting.covariance(curvature, overlap, low, high),
            free=high > low,
            chi2_ratio=best.chi2 / (weighting.expected_chi2() - n_used + freedom),
            scale=scale,
            misfit=weighting.misfit(residual, batch.good[rows], lines, BLOCK),
            clipped=1 - n_used / n_good,
            broadening=np.zeros(len(rows)),
            converged=best.converged,
            at_bound=stopped.sum(axis=1) > 0,
        )
        verdicts, values = self._verdicts(found), model.unscaled(best.points)
        fair = (ROUGH_NOISE * self._level) ** 2 if batch.noise is None else noise
        scores, units = fit_score(residual, fair, batch.good[rows]), np.outer(model.scale, model.scale)
        fits = [
            StarFit(
                model.labels,
                values[row],
                (verdicts.statistical[row] + verdicts.systematic[row]) * units,
                float(best.chi2[row] / freedom[row]),
                int(iterations[rows[row]]),
                int(n_used[row]),
                int(n_good[row] - n_used[row]),
                float(scores[row]),
                verdicts.flags[row],
                tuple(model.labels[label] for label in np.flatnonzero(stopped[row])),
                (ESTIMATED_NOISE,) if batch.noise is None else (),
                statistical=(verdicts.statistical[row] * units).diagonal(),
                quality=verdicts.qualities[row],
            )
            for row in range(len(rows))
        ]
        return best.points, fits, settled
