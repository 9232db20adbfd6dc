"""Fit one spectrum: labels, velocity, broadening and a continuum on each chip, all at once."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.psm.continuum import continuum_basis
from specstudio.engine.psm.fit_settings import (
    BROADENING,
    VELOCITY,
    ErrorUse,
    FitSettings,
    Nuisance,
    default_bounds,
    label_bounds,
    nuisance_bounds,
)
from specstudio.engine.psm.minimise import TOLERANCE, Minimum, minimise
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.observation import (
    FEWEST_SPARE_PIXELS,
    Observation,
    chip_spans,
    rough_velocity,
    too_few_pixels,
)
from specstudio.engine.psm.renderer import Renderer
from specstudio.engine.psm.results import (
    ESTIMATED_NOISE,
    FitCurves,
    StarFit,
    TrainingRegion,
    fit_score,
    flags_of,
)
from specstudio.engine.psm.weighting import (
    ROUGH_NOISE,
    ROUNDS,
    PixelErrors,
    Weighting,
    inliers,
    residual_variance,
)
from specstudio.engine.ranges import inside
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum

Watch = Callable[[StarFit], None]
ONLY = np.zeros(1, int)
ROUGH_TOLERANCE = 100.0
CONTINUUM_LIMIT = 1e3
FAINTEST_CONTINUUM = 0.01
"""A continuum below this share of the typical flux explains nothing, whatever chi-square says."""


class StarProblem:
    """The parameters are the scaled labels, velocity, broadening squared, then the continuum's coefficients.

    The square of the broadening has a derivative at zero, where the broadening itself has none.
    """

    def __init__(
        self,
        model: SpectralModel,
        settings: FitSettings,
        renderer: Renderer,
        spectrum: Spectrum,
        seen: Observation,
    ) -> None:
        self._model, self._settings, self._renderer, self._notes = model, settings, renderer, seen.notes
        self._n = len(model.labels)
        self._velocity_unit = 3 * renderer.pixel_velocity
        self._units = np.r_[model.scale, self._velocity_unit, self._velocity_unit**2]
        low, high = label_bounds(model, settings)
        (slowest, fastest), widths = nuisance_bounds(model, settings)
        centre = np.clip(0, low, high)
        velocity = slowest
        if fastest > slowest and seen.good.sum() > FEWEST_SPARE_PIXELS:
            velocity = rough_velocity(seen, model, slowest, fastest)

        shift = np.log1p(velocity / SPEED_OF_LIGHT)
        fitted = renderer.covers(seen.log_wave - shift) & np.isfinite(seen.flux)
        good = seen.good[fitted]
        if settings.windows:
            good &= inside(np.exp(seen.log_wave[fitted] - shift), settings.windows)
        if good.sum() < self._n + FEWEST_SPARE_PIXELS:
            raise too_few_pixels(int(good.sum()), model, spectrum)
        self._wave, self._log_wave, self._good = seen.wave[fitted], seen.log_wave[fitted], good[None]

        self._basis = np.zeros((0, len(good)), np.float32)
        self._size = 1.0
        if settings.nuisance == Nuisance.ALL and settings.fit_continuum:
            spans = chip_spans(seen, fitted, model, shift)
            self._basis = continuum_basis(self._wave, spans, settings.continuum_order)
            self._size = float(np.median(np.abs(seen.flux[fitted][good]))) / model.level or 1.0
        # In units of the model's level, single precision serves fluxes of any size.
        self._unit = self._size * model.level
        self._flux = (seen.flux[fitted] / self._unit).clip(-1e6, 1e6).astype(np.float32)[None]
        self._noise = None
        if seen.error is not None:
            self._noise = np.square((seen.error[fitted] / self._unit).clip(1e-7, 1e9), dtype=np.float32)[None]

        limit = np.full(len(self._basis), CONTINUUM_LIMIT)
        self._low = np.r_[low, np.array([slowest, widths[0] ** 2]) / self._units[-2:], -limit]
        self._high = np.r_[high, np.array([fastest, widths[1] ** 2]) / self._units[-2:], limit]
        start = np.r_[centre, velocity / self._velocity_unit, 0, 0 * limit]
        self._start = np.clip(start, self._low, self._high)
        self._prior_centre, self._prior_precision = np.zeros((2, len(start)))
        if widths[1] > widths[0]:
            # Broadening can mimic a label such as macroturbulence. A prior as wide as the default bounds
            # settles what the data cannot, and does not move a label that they measure.
            least, most = model.scaled(np.array(default_bounds(model)))
            self._prior_centre[: self._n] = (least + most) / 2
            self._prior_precision[: self._n] = 12 / np.square(most - least) * (high > low)
        self._rendered: tuple[Floats, Floats] | None = None
        self._iterations = 0

    def solve(self, region: TrainingRegion, watch: Watch | None = None) -> StarFit:
        point = self._with_continuum(self._start)
        rough = np.full(1, ROUGH_NOISE**2, np.float32) if self._noise is None else self._noise
        used = inliers(
            self._flux - self._predict(point), rough + np.float32(0.1**2), self._good, self._settings.clip
        )
        nothing = np.zeros(self._flux.shape[1], np.float32)
        errors = PixelErrors(np.zeros((0, len(nothing)), np.float32), nothing, nothing)
        weighting = Weighting(rough + ROUGH_NOISE**2, used, errors, np.ones(1), ErrorUse.IGNORE)
        point = self._descend(point, weighting, used, ROUGH_TOLERANCE, watch).points[0]

        noise, scale, used = self._judge(point)
        precision = self._prior_precision
        for _ in range(ROUNDS):
            errors = self._pixel_errors(point, with_modes=True)
            weighting = Weighting(noise, used, errors, scale, self._settings.error_use(self._model))
            # A poor fit's errors are too small by this factor, and so is the prior's pull beside them.
            chi2 = weighting.apply(self._flux - self._predict(point), ONLY)[0]
            self._prior_precision = precision * max(float((chi2 / weighting.expected_chi2())[0]), 1)
            best = self._descend(point, weighting, used, TOLERANCE, watch)
            point, fitted_with = best.points[0], used
            new_noise, new_scale, used = self._judge(point)
            drift = max(
                abs(np.log(new_scale / scale)[0]) / 0.5, abs(np.log(new_noise[0, 0] / noise[0, 0])) / 0.1
            )
            if drift < 1 and np.sum(used != fitted_with) <= 0.05 * np.sum(self._good & ~used):
                break
            noise, scale = new_noise, new_scale
        return self._result(best, weighting, noise, fitted_with, region)

    def _velocity(self, point: Floats) -> float:
        return float(point[self._n] * self._velocity_unit)

    def _square_width(self, point: Floats) -> float:
        return float(point[self._n + 1] * self._velocity_unit**2)

    def _rest(self, point: Floats) -> Floats:
        return self._log_wave - np.log1p(self._velocity(point) / SPEED_OF_LIGHT)

    def _continuum(self, point: Floats) -> Floats:
        if not len(self._basis):
            return np.ones(1, np.float32)
        return point[self._n + 2 :].astype(np.float32) @ self._basis

    def _render(self, point: Floats) -> Floats:
        """[row, pixel]: the model over its level, then its derivatives by all but the continuum."""
        key = point[: self._n + 2]
        if self._rendered is None or not np.array_equal(key, self._rendered[0]):
            grid = self._renderer.with_derivatives(point[: self._n], self._square_width(point))
            factors = np.ones(self._n + 3)
            factors[-2:] = self._units[-2:] * [-1 / (SPEED_OF_LIGHT + self._velocity(point)), 1]
            rows = self._renderer.sampler(self._rest(point)) @ grid
            rows *= (factors / self._model.level).astype(np.float32)
            self._rendered = key.copy(), np.ascontiguousarray(rows.T)
        return self._rendered[1]

    def _predict(self, point: Floats) -> Floats:
        return self._render(point)[0] * self._continuum(point)

    def _with_continuum(self, point: Floats) -> Floats:
        """`point` with the continuum that fits best, spikes apart."""
        design, used = self._basis * self._render(point)[0], self._good
        for _ in range(2 if len(design) else 0):
            weighted = design * used
            normal = (weighted @ design.T).astype(float) + 1e-3 * np.eye(len(design))
            point = np.r_[point[: self._n + 2], np.linalg.solve(normal, weighted @ self._flux[0].clip(0, 10))]
            used = inliers(self._flux - self._predict(point), np.full(1, 0.03**2), self._good, 4)
        return point

    def _pixel_errors(self, point: Floats, with_modes: bool) -> PixelErrors:
        model, rest = self._model, self._rest(point)
        factor = self._continuum(point) / np.float32(model.level)
        variance, total = (
            np.interp(np.exp(rest), model.wave, values).astype(np.float32) * factor**2
            for values in (model.error.variance, model.error.pixel_variance)
        )
        modes = np.zeros((0, len(rest)), np.float32)
        if with_modes:
            sampled = self._renderer.sampler(rest) @ self._renderer.modes(self._square_width(point))
            modes = np.multiply(sampled.T, factor, order="C")
        return PixelErrors(modes, variance, total)

    def _judge(self, point: Floats) -> tuple[Floats, Floats, Bools]:
        """Noise variance, scale of the model's error and the pixels to use, at `point`."""
        residual = self._flux - self._predict(point)
        noise = self._noise
        if noise is None:
            # Photon noise follows the root of the continuum.
            shape = np.maximum(self._continuum(point), np.float32(1e-3))
            noise = residual_variance(residual / np.sqrt(shape), self._good, 1.0) * shape
        scale = self._model.error.scale(self._model.monomials(point[None, : self._n].astype(np.float32)))
        variance = noise + scale[0] * self._pixel_errors(point, with_modes=False).total
        return noise, scale, inliers(residual, variance, self._good, self._settings.clip)

    def _jacobian(self, point: Floats) -> Floats:
        rows = self._render(point)
        jacobian = np.empty((1, len(point), rows.shape[1]), np.float32)
        np.multiply(rows[1:], self._continuum(point), out=jacobian[0, : self._n + 2])
        np.multiply(self._basis, rows[0], out=jacobian[0, self._n + 2 :])
        return jacobian

    def _descend(
        self, start: Floats, weighting: Weighting, used: Bools, tolerance: float, watch: Watch | None
    ) -> Minimum:
        latest: tuple[Floats, float]

        def evaluate(points: Floats, _: Ints) -> tuple[Floats, Floats, Floats]:
            nonlocal latest
            chi2, weighted = weighting.apply(self._flux - self._predict(points[0]), ONLY)
            jacobian = self._jacobian(points[0])
            gradient = jacobian @ weighted[0]
            latest = points[0], float(chi2[0])
            offset, precision = points - self._prior_centre, self._prior_precision
            curvature = weighting.curvature(jacobian, ONLY)[0] + np.diag(precision)
            return chi2 + np.square(offset) @ precision, gradient - precision * offset, curvature

        def accepted() -> None:
            if watch:
                watch(self._snapshot(latest[0], None if tolerance == ROUGH_TOLERANCE else latest[1], used))
            self._iterations += 1

        budget = max(self._settings.max_iterations - self._iterations, 0)
        return minimise(evaluate, start[None], self._low, self._high, budget, tolerance, accepted)

    def _freedom(self, used: Bools) -> int:
        return max(int(used.sum() - np.sum(self._high > self._low)), 1)

    def _snapshot(self, point: Floats, chi2: float | None, used: Bools) -> StarFit:
        """Without a chi-square, as while the weights are still rough, it is the plain one."""
        values = np.r_[
            self._model.unscaled(point[: self._n]), self._velocity(point), np.sqrt(self._square_width(point))
        ]
        names = self._model.labels + (
            (VELOCITY, BROADENING) if self._settings.nuisance == Nuisance.ALL else ()
        )
        noise = self._judge(point)[0] if self._noise is None else self._noise
        flux, error, model = (
            np.broadcast_to(part, self._flux.shape)[0].astype(float) * self._unit
            for part in (self._flux, np.sqrt(noise), self._predict(point))
        )
        if chi2 is None:
            chi2 = float(np.square((flux - model) / error)[used[0]].sum())
        return StarFit(
            names,
            values[: len(names)],
            None,
            chi2 / self._freedom(used),
            self._iterations,
            int(used.sum()),
            int(self._good.sum() - used.sum()),
            notes=self._notes + ((ESTIMATED_NOISE,) if self._noise is None else ()),
            curves=FitCurves(self._wave, flux, error, model, used[0], (self._good & ~used)[0]),
        )

    def _result(
        self, best: Minimum, weighting: Weighting, noise: Floats, used: Bools, region: TrainingRegion
    ) -> StarFit:
        point, n = best.points[0], self._n
        chi2 = best.chi2 - np.square(point - self._prior_centre) @ self._prior_precision
        fit = self._snapshot(point, float(chi2[0]), used)
        misfit = chi2 / (weighting.expected_chi2() - used.sum() + self._freedom(used))
        overlap = weighting.curvature(self._jacobian(point), ONLY)[1]
        covariance = weighting.covariance(
            best.curvature, overlap, self._low, self._high, misfit, self._model.error.label_covariance
        )[0, : n + 2, : n + 2]
        outside = region.excludes(best.points[:, :n], covariance[None, :n, :n])[0]
        # The broadening's error is how far it rises when its square rises by one sigma.
        units, square = self._units.copy(), self._square_width(point)
        sigma = np.sqrt(covariance[-1, -1]) * units[-1]
        units[-1] /= max(np.sqrt(square + sigma) + np.sqrt(max(square - sigma, 0)), 1e-30)
        stopped = ((point <= self._low) | (point >= self._high)) & (self._high > self._low)
        stopped[n + 1] &= square > 0
        count, lit = len(fit.names), np.median(self._continuum(point)) > FAINTEST_CONTINUUM
        fair = ROUGH_NOISE**2 if self._noise is None else noise
        return replace(
            fit,
            covariance=(covariance * np.outer(units, units))[:count, :count],
            score=float(fit_score(self._flux - self._predict(point), fair, self._good)[0]),
            flags=flags_of(
                best.converged[0],
                stopped[:count].any(),
                outside,
                misfit[0] / self._settings.poor_fit if lit else np.inf,
                fit.n_clipped / self._good.sum(),
            ),
            at_bounds=tuple(fit.names[index] for index in np.flatnonzero(stopped[:count])),
        )
