"""The model as an instrument would see it: broadened, shifted, and sampled at any wavelengths.

The coefficients are kept as Fourier transforms on an even grid in log wavelength. Broadening is then a
product, and so are the derivatives by velocity and width. Quintic B-splines take it to the observed pixels.
"""

from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.psm.continuum import chips
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sampling import beside_gaps
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT

PAD = 64
"""Pixels of reflection at each end of a chip, over which the widest usual broadening dies away."""
EDGE = 3
"""Pixels this close to a gap in the model are not used, since they depend on what lies beyond."""
SMOOTHING_LEVELS = 6
"""Fixed widths that are blended to give one that changes with wavelength."""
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


class Renderer:
    """A model at one resolution, which is its own unless `coarser` is given."""

    def __init__(self, model: SpectralModel, coarser: Resolution | None = None) -> None:
        from scipy import fft, ndimage

        self._model = model
        log_wave = np.log(model.wave)
        self._spans = [span for span in chips(model.wave) if model.covered[span].sum() > 5]
        step = float(np.percentile(np.diff(log_wave), 5))
        self.pixel_velocity = step * SPEED_OF_LIGHT
        self._grids = [
            log_wave[span][0] + step * np.arange(int(np.ptp(log_wave[span]) / step + 1.01))
            for span in self._spans
        ]
        starts = np.cumsum([0] + [len(grid) + 2 * PAD for grid in self._grids])
        self._length = fft.next_fast_len(int(starts[-1]), real=True)
        self._log_wave = np.concatenate(self._grids)
        self._positions = np.concatenate(
            [start + PAD + np.arange(len(grid)) for start, grid in zip(starts, self._grids, strict=False)]
        )
        self._frequency = (2 * np.pi * fft.rfftfreq(self._length)).astype(np.float32)
        self._unspline = 120 / (66 + 52 * np.cos(self._frequency) + 2 * np.cos(2 * self._frequency))

        extra = self._extra_variance(coarser)
        covered = np.zeros(self._length, bool)
        known = model.covered.copy()
        known[beside_gaps(model.wave)] = False
        covered[self._positions] = np.interp(self._log_wave, log_wave, known) > 0.999
        self._valid = ndimage.minimum_filter1d(covered, 2 * (EDGE + int(2 * np.sqrt(extra.max()))) + 1)
        self._coefficients = self._transform(model.compact, extra)
        self._modes = self._transform(model.error.modes, extra)

    def covers(self, log_wave: Floats) -> Bools:
        """Which of these rest wavelengths the model can be trusted at."""
        position = np.interp(log_wave, self._log_wave, self._positions, left=0, right=0)
        return self._valid[np.rint(position).astype(int)]

    def sampler(self, log_wave: Floats) -> Any:
        """The sparse matrix that takes what the methods below return to these rest wavelengths."""
        from scipy import sparse

        position = np.interp(log_wave, self._log_wave, self._positions)
        cell = position.astype(np.int32)
        powers = np.ones((6, len(cell)), np.float32)
        powers[1] = position - cell
        for power in range(2, 6):
            np.multiply(powers[power - 1], powers[1], out=powers[power])
        weights = powers.T @ _SPLINE
        columns = cell[:, None] + np.arange(-2, 4, dtype=np.int32)
        starts = np.arange(0, weights.size + 1, 6, dtype=np.int32)
        return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (len(cell), self._length))

    def with_derivatives(self, point: Floats, square_width: float) -> Floats:
        """[grid, column]: flux, then its derivatives by each scaled label, log wavelength and `square_width`.

        `square_width` is the square of the extra broadening's FWHM, in km/s.
        """
        at = point.astype(np.float32)[None]
        terms = np.vstack([self._model.monomials(at), self._model.derivatives.dense(at)[0]])
        rows = np.empty((len(terms) + 2, len(self._frequency)), np.complex64)
        np.matmul(terms, self._coefficients.view(np.float32), out=rows[:-2].view(np.float32))
        rows[-2] = rows[0] * self._frequency * (1j * SPEED_OF_LIGHT / self.pixel_velocity)
        rows[-1] = rows[0] * self._damping()
        return self._on_grid(rows, square_width)

    def modes(self, square_width: float) -> Floats:
        return self._on_grid(self._modes.copy(), square_width)

    def _damping(self) -> Floats:
        return np.square(self._frequency) * np.float32(-0.5 / (FWHM_PER_SIGMA * self.pixel_velocity) ** 2)

    def _on_grid(self, rows: Any, square_width: float) -> Floats:
        from scipy import fft

        rows *= self._unspline * np.exp(np.maximum(np.float32(square_width) * self._damping(), -40))
        return fft.irfft(rows, self._length).T

    def _extra_variance(self, coarser: Resolution | None) -> Floats:
        """In square pixels at each grid point, of the Gaussian that takes the model to `coarser`."""
        own = self._model.info.resolution
        if coarser is None or own is None:
            return np.zeros(self._length)
        wave = np.exp(np.interp(np.arange(self._length), self._positions, self._log_wave))
        pixel = wave * self.pixel_velocity / SPEED_OF_LIGHT * FWHM_PER_SIGMA
        return np.maximum(coarser.fwhm_at(wave) ** 2 - own.fwhm_at(wave) ** 2, 0) / pixel**2

    def _transform(self, rows: Floats, extra: Floats) -> Any:
        from scipy import fft

        transform = fft.rfft(self._regrid(rows))

        def smoothed(variance: float) -> Any:
            return transform * np.exp(np.maximum(-0.5 * variance * self._frequency**2, -40), dtype=np.float32)

        if np.ptp(extra) <= 0.02 * extra.max():
            return smoothed(float(extra.mean()))
        # A width that changes with wavelength is a blend of a few fixed ones.
        levels = np.linspace(np.sqrt(extra.min()), np.sqrt(extra.max()), SMOOTHING_LEVELS) ** 2
        blend = sum(
            fft.irfft(smoothed(level), self._length) * np.interp(extra, levels, share).astype(np.float32)
            for level, share in zip(levels, np.eye(len(levels)), strict=True)
        )
        return fft.rfft(blend)

    def _regrid(self, rows: Floats) -> Floats:
        """`rows` on the even grid, with each chip's ends and gaps filled so that nothing rings."""
        parts = []
        for span, grid in zip(self._spans, self._grids, strict=True):
            covered, log_wave = self._model.covered[span], np.log(self._model.wave[span])
            known = np.flatnonzero(covered)
            part = rows[:, span][
                :, known[np.searchsorted(known, np.arange(len(covered))).clip(max=len(known) - 1)]
            ]
            if len(grid) != len(log_wave) or np.abs(grid - log_wave).max() > 1e-3 * (grid[1] - grid[0]):
                from scipy.interpolate import make_interp_spline

                part = make_interp_spline(log_wave, part, k=5, axis=1)(grid).astype(np.float32)
            parts.append(np.pad(part, ((0, 0), (PAD, PAD)), mode="reflect"))
        joined = np.hstack(parts)
        return np.pad(joined, ((0, 0), (0, self._length - joined.shape[1])), mode="edge")
