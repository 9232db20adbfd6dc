"""One spectrum's part in a fit: the model at its pixels, times its continuum.

Its parameters are the scaled labels, the squares of the broadening and of v sin i, its velocity, and the
coefficients of its continuum. The squares have derivatives at zero, where the widths themselves have none.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.psm.continuum import continuum_basis
from specstudio.engine.psm.fit_settings import ROTATION, FitSettings, Nuisance, nuisance_names
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.observation import Observation
from specstudio.engine.psm.regrid import usual_step
from specstudio.engine.psm.weighting import (
    NOISE_FLOOR,
    ROUGH_NOISE,
    inliers,
    residual_variance,
    typical,
)
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT

START_SCATTER, START_CLIP = 0.03, 4
"""How far the mean star is from any other, as a share of the flux, and in how many of that a spike lies."""
BRIGHTEST = 10
"""Flux is cut off at this many times the median for the first continuum, which has no model to clip by."""
DIMMEST = 1e-3
"""Noise is not taken to fall any further where the continuum is below this share of its median."""


@dataclass(frozen=True, eq=False)
class Rendering:
    """`lines` is the model without its continuum, and `transform` that before its `kernels`."""

    point: Floats
    transform: Any
    kernels: Any
    lines: Floats
    continuum: Floats

    @property
    def flux(self) -> Floats:
        return self.lines * self.continuum


class Exposure:
    """Flux is in `unit`, near 1, so that single precision serves fluxes of any size."""

    def __init__(self, model: SpectralModel, settings: FitSettings, seen: Observation, speed: float) -> None:
        """`speed` is the unit of the velocity and of the widths, in km/s."""
        self._model, self.seen, self.renderer, self._speed = model, seen, seen.renderer, speed
        self._n, self._rotates = len(model.labels), ROTATION in nuisance_names(model, settings)
        self._sampler, self._variances = self.renderer.sampler(seen.rest)
        self.oversampling = max(self.renderer.usual_step / usual_step(seen.wave), 1)
        """Pixels to one of the model's, all of which share its error."""
        self._adjoint = self._sampler.T
        self.basis, self.unit = np.zeros((0, len(seen.wave)), np.float32), model.level
        if settings.nuisance == Nuisance.ALL and settings.fit_continuum:
            self.basis = continuum_basis(seen.wave, seen.chips, settings.continuum_order)
            self.unit = seen.size
        self.flux = (seen.flux / self.unit).clip(-1e6, 1e6).astype(np.float32)
        self.noise = None
        if seen.error is not None:
            self.noise = np.square((seen.error / self.unit).clip(1e-7, 1e9), dtype=np.float32)
        self.weight = NOISE_FLOOR**-2
        """Of a typical pixel, relative to the continuum; or the most that it can be."""
        if self.noise is not None:
            self.weight = float(1 / typical(self.noise[None], seen.good[None])[0])
        self.rank = 0

    def start(self) -> tuple[Floats, float]:
        """Parameters near the best, and the spectrum's weight, from a linear fit of the leading components.

        Their amounts have a unit Gaussian prior, so a noisy or short spectrum starts near the mean star.
        """
        rows, good = np.ascontiguousarray((self._sampler @ self.renderer.start_rows).T), self.seen.good
        shapes, amounts = self.basis * rows[0], np.zeros(len(self.basis))
        continuum, weighted = np.ones(1, np.float32), shapes * good
        if len(shapes):
            normal = (weighted @ shapes.T).astype(float) + 1e-3 * np.eye(len(shapes))
            amounts = np.linalg.solve(normal, weighted @ self.flux.clip(0, BRIGHTEST))
            continuum = amounts.astype(np.float32) @ self.basis
        residual = self.flux - continuum * rows[0]
        noise = np.zeros(1, np.float32) if self.noise is None else self.noise
        used = inliers(residual[None], noise + np.float32(START_SCATTER**2), good[None], START_CLIP)[0]
        root = used / np.sqrt(noise + np.float32(ROUGH_NOISE**2))
        design = np.empty((len(rows) - 1 + len(shapes), len(root)), np.float32)
        np.multiply(rows[1:], continuum * root, out=design[: len(rows) - 1])
        np.multiply(shapes, root, out=design[len(rows) - 1 :])
        precision = np.r_[np.ones(len(rows) - 3), self._speed**-2, self._speed**-4, np.ones(len(shapes))]
        found = np.linalg.solve(design @ design.T + np.diag(precision), design @ (residual * root))
        *leading, shift, square = found[: len(rows) - 1]
        labels = np.r_[1, leading] @ self.renderer.to_labels
        velocity = (self.seen.velocity + np.clip(shift, -self._speed, self._speed)) / self._speed
        point = np.r_[labels, square / self._speed**2, 0, velocity, amounts + found[len(rows) - 1 :]]
        return point, float(root @ root)

    def render(self, point: Floats, terms: Floats) -> Rendering:
        width, rotation, velocity = point[self._n : self._n + 3] * self._speed ** np.array([2, 2, 1])
        shift = SPEED_OF_LIGHT * np.log((SPEED_OF_LIGHT + velocity) / (SPEED_OF_LIGHT + self.seen.velocity))
        kernels = self.renderer.kernels(shift, width, rotation if self._rotates else None)
        transform = self.renderer.transform(terms, self.rank)
        lines = self._sampler @ self.renderer.on_grid(transform * kernels[0])
        amounts = point[self._n + 3 :].astype(np.float32)
        continuum = amounts @ self.basis if len(amounts) else np.ones(len(lines), np.float32)
        return Rendering(point, transform, kernels, lines, continuum)

    def rest_wave(self, at: Rendering) -> Floats:
        velocity = at.point[self._n + 2] * self._speed
        return np.exp(self.seen.rest) * ((SPEED_OF_LIGHT + self.seen.velocity) / (SPEED_OF_LIGHT + velocity))

    def gradient(self, at: Rendering, weighted: Floats, term_slopes: Floats) -> Floats:
        """jacobian @ weighted, without the Jacobian. `term_slopes` is [label, term]."""
        pull = self._adjoint @ (weighted * at.continuum)
        by_term, (shift, *widths) = self.renderer.slopes(pull, at.transform, at.kernels, self.rank)
        own = [widths[0] * self._speed**2, widths[-1] * self._speed**2 * self._rotates, shift * self._speed]
        return np.concatenate([term_slopes @ by_term, own, self.basis @ (weighted * at.lines)])

    def jacobian(self, at: Rendering, term_slopes: Floats) -> Floats:
        """[parameter, pixel]"""
        n = self._n
        transforms = np.empty((n + 3, at.kernels.shape[1]), np.complex64)
        np.multiply(self.renderer.transform(term_slopes, self.rank), at.kernels[0], out=transforms[:n])
        transforms[n + 1] = 0
        transforms[n : n + len(at.kernels) - 2] = at.kernels[2:] * (at.transform * np.float32(self._speed**2))
        transforms[n + 2] = at.kernels[1] * (at.transform * np.float32(self._speed))
        jacobian = np.empty((n + 3 + len(self.basis), len(self.flux)), np.float32)
        jacobian[: n + 3] = (self._sampler @ self.renderer.on_grid(transforms)).T
        jacobian[: n + 3] *= at.continuum
        np.multiply(self.basis, at.lines, out=jacobian[n + 3 :])
        return jacobian

    def noise_at(self, at: Rendering) -> Floats:
        """The noise variance: as given, or else from the residuals."""
        if self.noise is not None:
            return self.noise
        # Photon noise follows the root of the continuum.
        shape = np.maximum(at.continuum, np.float32(DIMMEST))
        residual = (self.flux - at.flux) / np.sqrt(shape)
        return residual_variance(residual[None], self.seen.good[None], 1.0)[0] * shape

    def own_variance(self, at: Rendering) -> Floats:
        """The diagonal part of the model's error."""
        return self._variances[0] * np.square(at.continuum) * np.float32(self.oversampling)

    def total_variance(self, at: Rendering) -> Floats:
        return self._variances[1] * np.square(at.continuum)

    def modes_at(self, at: Rendering, chosen: Bools) -> Floats:
        if not chosen.any():
            return np.zeros((0, len(self.flux)), np.float32)
        sampled = self._sampler @ self.renderer.on_grid(self.renderer.modes(chosen) * at.kernels[0])
        return np.multiply(sampled.T, at.continuum, order="C")
