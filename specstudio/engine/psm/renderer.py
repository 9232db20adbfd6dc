"""The model as an instrument would see it: broadened, shifted, and sampled at any wavelengths.

The polynomial's terms are rotated into principal components, of which a fit uses only as many as its noise
can tell. Those are kept as Fourier transforms on an even grid in log wavelength. Broadening and a shift are
then products, and so are their derivatives. Quintic B-splines take the result to the observed pixels.
"""

from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.psm.even_grid import EvenGrid, at_resolution
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT

EDGE = 3
"""Pixels this close to a gap in the model are not used, since they depend on what lies beyond."""
UNSEEN_CHI2 = 0.5
"""Components are left out while they add no more than this to chi-square, over all pixels together."""
START_COMPONENTS = 14
"""The components from which a fit's start is found. They fix the strong labels, which bend the model."""
SAMPLE = 1000
"""Training stars from which the components are taken."""
OFF_SAMPLE = 1e-3
"""The share of each term's variance that is taken to be its own, as for a star unlike those."""
LIMB_DARKENING = 0.6
"""Linear, the value that is usual for cool stars in the visible."""
KEPT_RENDERERS = 3
"""For each model: one for each arm of a spectrograph."""
_SPLINE = np.array(
    [
        [1, 26, 66, 26, 1, 0],
        [-5, -50, 0, 50, 5, 0],
        [10, 20, -60, 20, 10, 0],
        [-10, 20, 0, -20, 10, 0],
        [5, -20, 30, -20, 5, 0],
        [-1, 5, -10, 10, -5, 1],
    ],
    np.float32,
) / np.float32(120)
"""[power of the position within a pixel, tap] of the quintic B-spline."""


def renderer_for(model: SpectralModel, coarser: Resolution | None) -> "Renderer":
    """At the model's own resolution unless `coarser` is given. It takes ten fits' time, so it is kept."""
    if (renderer := model.prepared.get(coarser)) is None:
        renderer = Renderer(model if coarser is None else at_resolution(model, coarser))
        for old in list(model.prepared)[: 1 - KEPT_RENDERERS]:
            model.prepared.pop(old, None)
        model.prepared[coarser] = renderer
    return renderer


class Renderer:
    """Flux is in units of the model's level. A transform is that of the spline's coefficients."""

    def __init__(self, model: SpectralModel) -> None:
        self._grid = grid = EvenGrid(model)
        self.pixel_velocity = grid.step * SPEED_OF_LIGHT
        self.usual_step = model.pixel_velocity / SPEED_OF_LIGHT
        self._valid = grid.clear_of_gaps(EDGE)
        unspline = 120 / (66 + 52 * np.cos(grid.frequency) + 2 * np.cos(2 * grid.frequency)) / model.level
        points = model.scaled(model.training_labels[:: len(model.training_labels) // SAMPLE + 1])
        terms = model.monomials(points)
        self.to_amounts, to_components, self._power = _principal(terms, model.compact / model.level)
        self._components = (grid.transform(to_components @ model.compact) * unspline).view(np.float32)
        self._modes = grid.transform(model.error.modes) * unspline
        self.mode_power = np.square(model.error.modes / model.level).sum(axis=1)
        self._variances = np.zeros((2, grid.length), np.float32)
        for row, values in zip(
            self._variances, (model.error.variance, model.error.pixel_variance), strict=True
        ):
            row[grid.positions] = np.interp(np.exp(grid.log_wave), model.wave, values / model.level**2)
        self._parseval = np.full(len(grid.frequency), 2 / grid.length, np.float32)
        self._parseval[[0] if grid.length % 2 else [0, -1]] /= 2

        leading = self._components[: START_COMPONENTS + 1].view(np.complex64)
        slopes = self.kernels(0, 0, None)[1:] * leading[0]
        self.start_rows = np.ascontiguousarray(self.on_grid(np.vstack([leading, slopes])))
        """[grid, column]: the mean star, its leading components, and its slopes as `kernels` has them."""
        self.to_labels = np.linalg.lstsq(terms @ self.to_amounts[:, : len(leading)], points)[0]
        """Scaled labels from the amounts of those, by linear regression over the training stars."""

    def covers(self, log_wave: Floats) -> Bools:
        """Which of these rest wavelengths the model can be trusted at."""
        position = np.interp(log_wave, self._grid.log_wave, self._grid.positions, left=0, right=0)
        return self._valid[np.rint(position).astype(int)]

    def sampler(self, log_wave: Floats) -> tuple[Any, Floats]:
        """The sparse matrix that takes the grid to these rest wavelengths; and there, the diagonal part of
        the model's error variance and the whole of it."""
        from scipy import sparse

        position = np.interp(log_wave, self._grid.log_wave, self._grid.positions)
        cell = position.astype(np.int32)
        powers = np.ones((6, len(cell)), np.float32)
        powers[1] = position - cell
        for power in range(2, 6):
            np.multiply(powers[power - 1], powers[1], out=powers[power])
        weights, columns = powers.T @ _SPLINE, np.empty((len(cell), 6), np.int32)
        for tap in range(6):
            columns[:, tap] = cell + (tap - 2)
        starts = np.arange(0, weights.size + 1, 6, dtype=np.int32)
        matrix = sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(cell), self._grid.length))
        left, right = self._variances.take(cell, 1), self._variances.take(cell + 1, 1)
        return matrix, left + powers[1] * (right - left)

    def rank(self, terms: Floats, weight: float) -> int:
        """How many components a star with these terms needs, if its pixels have this weight.

        No amount counts as far below the usual, since a fit starts too near the mean star.
        """
        rest = np.cumsum((np.maximum(np.square(terms @ self.to_amounts), 0.5) * self._power)[::-1])[::-1]
        return min(max(int(np.count_nonzero(weight * rest > UNSEEN_CHI2)), 2 * START_COMPONENTS), len(rest))

    def transform(self, terms: Floats, rank: int) -> Any:
        """Of the flux, from terms[..., term]; or of its derivatives, from theirs."""
        return (terms @ self.to_amounts[:, :rank] @ self._components[:rank]).view(np.complex64)

    def modes(self, chosen: Bools) -> Any:
        return self._modes[chosen]

    def kernels(self, shift: float, square_width: float, square_rotation: float | None) -> Any:
        """[row, frequency]: what shifts and broadens a transform, then its derivative by each argument.

        All are in km/s. The width is a Gaussian's FWHM, and the rotation is v sin i.
        """
        frequency, pixel = self._grid.frequency, self.pixel_velocity
        per_square = (FWHM_PER_SIGMA * pixel) ** -2
        size, phase = self._grid.gaussian(square_width * per_square), frequency * np.float32(-shift / pixel)
        rows = np.empty((3 if square_rotation is None else 4, len(frequency)), np.complex64)
        rows[0].real, rows[0].imag = size * np.cos(phase), size * np.sin(phase)
        if square_rotation is not None:
            step = 1e-3 * (square_rotation + pixel**2)
            here, beyond = (_rotation(frequency * np.sqrt(square_rotation + it) / pixel) for it in (0, step))
            rows[3] = rows[0] * (beyond - here) / step
            rows[0] *= here
        rows[1] = rows[0] * (frequency * np.complex64(-1j / pixel))
        rows[2] = rows[0] * (np.square(frequency) * np.float32(-0.5 * per_square))
        return rows

    def on_grid(self, transforms: Any) -> Floats:
        """[grid, row], as the sampler takes it."""
        from scipy import fft

        return fft.irfft(transforms.T, self._grid.length, axis=0)

    def slopes(self, pull: Floats, flux: Any, kernels: Any, rank: int) -> tuple[Floats, Floats]:
        """The derivatives of pull @ on_grid(flux * kernels[0]) by each term, and by each of the kernels'
        arguments. By Parseval's theorem that takes one transform, where the Jacobian takes one for each."""
        from scipy import fft

        adjoint = fft.rfft(pull) * self._parseval
        by_amount = self._components[:rank] @ (adjoint * kernels[0].conj()).view(np.float32)
        by_argument = kernels[1:].view(np.float32) @ (adjoint * flux.conj()).view(np.float32)
        return self.to_amounts[:, :rank] @ by_amount, by_argument


def _principal(terms: Floats, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """A and B with terms @ A @ B @ coefficients = terms @ coefficients, and the square of each component.

    The first component is the mean star, with an amount of 1. The others' amounts have unit variance.
    """
    mean, varying = terms.mean(axis=0), coefficients[1:].astype(float)
    centred = (terms - mean)[:, 1:]
    covariance = centred.T @ centred / len(terms)
    root = np.linalg.cholesky(covariance + np.diag(OFF_SAMPLE * covariance.diagonal() + 1e-12))
    power, rotation = np.linalg.eigh(root.T @ (varying @ varying.T) @ root)
    rotation = rotation[:, ::-1]
    amounts, components = np.zeros((2, len(mean), len(mean)))
    amounts[1:, 1:], components[1:, 1:] = np.linalg.solve(root.T, rotation), (root @ rotation).T
    amounts[0], components[0] = -mean @ amounts, mean
    amounts[0, 0] = 1
    return amounts.astype(np.float32), components.astype(np.float32), np.r_[np.inf, power[::-1].clip(0)]


def _rotation(x: Floats) -> Floats:
    """The transform of the profile of a rigid rotator with linear limb darkening e, at x = frequency v sin i:

    [(1 - e) 2 J1(x) / x + 2 e (sin x - x cos x) / x^3] / (1 - e / 3).
    """
    from scipy.special import j1

    x = np.maximum(x, 1e-3, dtype=float)
    disc, limb = 2 * j1(x) / x, 2 * (np.sin(x) - x * np.cos(x)) / x**3
    return ((1 - LIMB_DARKENING) * disc + LIMB_DARKENING * limb) / (1 - LIMB_DARKENING / 3)
