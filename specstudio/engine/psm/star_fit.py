"""Fit one star: its labels and broadening, and each of its spectra's velocity and continuum, all at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.psm.exposure import Exposure, Rendering
from specstudio.engine.psm.fit_settings import FitSettings, default_bounds, label_bounds, nuisance_bounds
from specstudio.engine.psm.minimise import minimise
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.observation import Observation
from specstudio.engine.psm.weighting import ROUNDS, PixelErrors, Weighting, inliers

ONLY = np.zeros(1, int)
SPEED_PIXELS = 3
"""The unit of the velocity and the widths, in pixels: about a line's width, and so a large change."""
CONTINUUM_LIMIT = 1e3
TOLERANCE = 0.2
"""Of chi-square. The last step is taken too, so a fit ends within about a tenth of a sigma."""
STALE_STEPS, STALE_USES = (0.3, 0.7), 4
"""The Jacobian only steers, as the gradient is exact. It is renewed after so long a way, or so many uses. The
first step corrects every label; later ones follow the weakest, which hardly change the others' slopes."""
FIRST_SLACK = 0.03
"""The start's own error as a share of the flux, which must not make outliers of the lines."""
WEAK_MODE = 0.15
"""A mode of the model's error that is expected to add less than this to chi-square is left out."""
RANK_MARGIN = 1.5
"""A fit is made again if the star turns out to need this many times the components that its start did."""
SETTLED_WEIGHTS, SETTLED_OUTLIERS = 0.2, 0.05
"""No further round is made if the variance has changed by less than this share, and so have the outliers."""


@dataclass(frozen=True, eq=False)
class Weights:
    """What one round of a fit holds fixed. `errors` are the model's, at a scale of 1."""

    noise: Floats
    scale: Floats
    used: Bools
    errors: PixelErrors
    weighting: Weighting


def joined(parts: Sequence[Column]) -> Column:
    """The exposures' pixels, one after another."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


class Descent(NamedTuple):
    """`curvature` and `overlap` are those of `Weighting.curvature`, without any prior."""

    point: Floats
    weights: Weights
    curvature: Floats
    overlap: Floats
    excess: float
    """Chi-square over its expected value. A poor fit's errors are too small by this: it is divided out."""
    converged: bool


class StarProblem:
    """The parameters are those that the exposures share, and then each one's own."""

    def __init__(
        self, model: SpectralModel, settings: FitSettings, observations: Sequence[Observation]
    ) -> None:
        self.model, self.settings, n = model, settings, len(model.labels)
        self.speed = SPEED_PIXELS * observations[0].renderer.pixel_velocity
        self.exposures = [Exposure(model, settings, seen, self.speed) for seen in observations]
        self.flux = joined([it.flux for it in self.exposures])
        self.good = joined([seen.good for seen in observations])
        edges = np.cumsum([0] + [len(it.flux) for it in self.exposures])
        self.pixels = [slice(*edges[index : index + 2]) for index in range(len(observations))]
        edges = np.cumsum([n + 2] + [1 + len(it.basis) for it in self.exposures])
        self.columns = [np.r_[: n + 2, edges[index] : edges[index + 1]] for index in range(len(observations))]

        bounds = nuisance_bounds(model, settings)
        self.low, self.high = np.tile([[-CONTINUUM_LIMIT], [CONTINUUM_LIMIT]], edges[-1])
        self.low[:n], self.high[:n] = label_bounds(model, settings)
        self.low[n : n + 2], self.high[n : n + 2] = np.square(np.transpose(bounds[1:]) / self.speed)
        self.low[edges[:-1]], self.high[edges[:-1]] = np.array(bounds.velocity) / self.speed
        self._bending = np.r_[: n + 2, edges[:-1]]
        self.centre, self.precision = np.zeros((2, edges[-1]))
        if self.high[n] > self.low[n]:
            # Broadening can mimic a label such as macroturbulence. A prior as wide as the default bounds
            # settles what the data cannot, and does not move a label that they measure.
            least, most = model.scaled(np.array(default_bounds(model)))
            self.centre[:n] = (least + most) / 2
            self.precision[:n] = 12 / np.square(most - least) * (self.high > self.low)[:n]
        self.iterations = 0
        self._rendered: tuple[Floats, list[Rendering]] | None = None
        self._jacobian: Floats = np.empty(0)
        self._jacobian_at: Floats = np.full(edges[-1], np.inf)
        self._uses = 0

    def start(self) -> Floats:
        starts, weights = zip(*(exposure.start() for exposure in self.exposures), strict=True)
        point, n = np.empty(len(self.low)), len(self.model.labels)
        for columns, own in zip(self.columns, starts, strict=True):
            point[columns] = own
        shared = np.average([own[: n + 2] for own in starts], axis=0, weights=np.add(weights, 1e-30))
        point[: n + 2] = (
            *np.clip(shared[:n], *self.model.scaled(np.array(self.model.label_range))),
            *shared[n:],
        )
        return np.clip(point, self.low, self.high)

    def rendered(self, point: Floats) -> list[Rendering]:
        """Each exposure's model."""
        if self._rendered is None or not np.array_equal(point, self._rendered[0]):
            terms = self._terms(point)
            own = zip(self.exposures, self.columns, strict=True)
            self._rendered = point.copy(), [it.render(point[columns], terms) for it, columns in own]
        return self._rendered[1]

    def residual(self, point: Floats) -> Floats:
        return self.flux - joined([at.flux for at in self.rendered(point)])

    def weights_at(self, point: Floats, slack: float = 0.0, last: Weights | None = None) -> Weights:
        """The noise, the model's error and the outliers as they appear at `point`; `last` if that holds."""
        terms = self._terms(point)
        ranks = [it.renderer.rank(terms, it.weight) for it in self.exposures]
        if outgrown := any(
            rank > RANK_MARGIN * it.rank for it, rank in zip(self.exposures, ranks, strict=True)
        ):
            self._rendered, self._uses = None, STALE_USES
            for exposure, rank in zip(self.exposures, ranks, strict=True):
                exposure.rank = rank
        renderings = self.rendered(point)
        own = list(zip(self.exposures, renderings, strict=True))
        noise, scale = joined([it.noise_at(at) for it, at in own]), self.model.error.scale(terms[None])
        strength = scale * sum(it.renderer.mode_power * it.weight for it in self.exposures)
        total = joined([it.total_variance(at) for it, at in own])
        variance = noise + np.float32(scale[0]) * total
        used = inliers(self.residual(point)[None], variance + slack**2, self.good[None], self.settings.clip)[
            0
        ]
        if last is not None and not outgrown:
            before = last.noise + np.float32(last.scale[0]) * total
            # The modes count as one more pixel: their weight matters once they stand out from the noise.
            modal = (1 + strength.sum()) / (1 + strength.sum() * last.scale[0] / scale[0])
            change = max(abs(np.log(np.mean(variance / before))), abs(np.log(modal)) / 4)
            moved = np.count_nonzero(used != last.used)
            if change < SETTLED_WEIGHTS and moved <= SETTLED_OUTLIERS * np.count_nonzero(self.good & ~used):
                return last
        modes = joined([it.modes_at(at, strength > WEAK_MODE) for it, at in own])
        errors = PixelErrors(modes, joined([it.own_variance(at) for it, at in own]) * self._repeats(), total)
        weighting = Weighting(noise[None], used[None], errors, scale, self.settings.error_use(self.model))
        return Weights(noise, scale, used, errors, weighting)

    def _repeats(self) -> Floats:
        """How many exposures cover each pixel's wavelength. The model errs alike in all of them."""
        if len(self.exposures) == 1:
            return np.ones(1, np.float32)
        rest = joined([it.seen.rest for it in self.exposures])
        covers = [np.interp(rest, it.seen.rest, it.seen.good, left=0, right=0) for it in self.exposures]
        return np.sum(covers, axis=0, dtype=np.float32).clip(1)

    def jacobian(self, point: Floats) -> Floats:
        """[parameter, pixel], at `point` or at one that is near enough."""
        self._uses += 1
        stale = STALE_STEPS[self.iterations > 1]
        if self._uses > STALE_USES or np.abs(point - self._jacobian_at)[self._bending].max() > stale:
            slopes = self._term_slopes(point)
            parts = [
                it.jacobian(at, slopes) for it, at in zip(self.exposures, self.rendered(point), strict=True)
            ]
            self._jacobian, self._jacobian_at, self._uses = parts[0], point.copy(), 1
            if len(parts) > 1:
                self._jacobian = np.zeros((len(point), len(self.flux)), np.float32)
                for part, columns, pixels in zip(parts, self.columns, self.pixels, strict=True):
                    self._jacobian[columns, pixels] = part
        return self._jacobian

    def _terms(self, point: Floats) -> Floats:
        return self.model.monomials(point[None, : len(self.model.labels)].astype(np.float32))[0]

    def _term_slopes(self, point: Floats) -> Floats:
        return self.model.derivatives.dense(point[None, : len(self.model.labels)].astype(np.float32))[0]

    def descend(
        self,
        start: Floats,
        weights: Weights,
        low: Floats,
        high: Floats,
        watch: Callable[[Descent], None] | None = None,
    ) -> Descent:
        weighting, steering = weights.weighting, None
        latest = Descent(start, weights, np.empty(0), np.empty(0), 1.0, converged=False)

        def evaluate(points: Floats, _: Ints) -> tuple[Floats, Floats, Floats]:
            nonlocal latest, steering
            chi2, weighted = weighting.apply(self.residual(point := points[0].copy())[None], ONLY)
            curvature, overlap, excess = latest.curvature, latest.overlap, latest.excess
            if steering is None:
                excess = max(float((chi2 / weighting.expected_chi2())[0]), 1)
            jacobian = self.jacobian(point)
            if jacobian is not steering:
                steering, (curvature, overlap) = jacobian, weighting.curvature(jacobian[None], ONLY)
            gradient = jacobian @ weighted[0] if self._uses == 1 else self._gradient(point, weighted[0])
            latest = Descent(point, weights, curvature, overlap, excess, converged=False)
            offset, precision = points - self.centre, self.precision
            return (
                chi2 / excess + np.square(offset) @ precision,
                gradient / excess - precision * offset,
                curvature / excess + np.diag(precision),
            )

        def accepted() -> None:
            if watch:
                watch(latest)
            self.iterations += 1

        budget = max(self.settings.max_iterations - self.iterations, 0)
        best = minimise(evaluate, start[None], low, high, budget, TOLERANCE, accepted)
        latest = latest._replace(point=best.next_points[0], converged=bool(best.converged[0]))
        if latest.converged:
            accepted()
        return latest

    def _gradient(self, point: Floats, weighted: Floats) -> Floats:
        gradient, slopes = np.zeros(len(point)), self._term_slopes(point)
        for it, at, columns, pixels in zip(
            self.exposures, self.rendered(point), self.columns, self.pixels, strict=True
        ):
            gradient[columns] += it.gradient(at, weighted[pixels], slopes)
        return gradient

    def solve(self, watch: Callable[[Descent], None] | None = None) -> Descent:
        """Minimise, and again while the result implies other weights than it was made with."""
        point = self.start()
        weights = self.weights_at(point, FIRST_SLACK)
        for _ in range(ROUNDS):
            found = self.descend(point, weights, self.low, self.high, watch)
            if (weights := self.weights_at(point := found.point, last=weights)) is found.weights:
                break
        return found
