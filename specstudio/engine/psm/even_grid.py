"""A model's pixels on one even grid in log wavelength, where smoothing is a product of Fourier transforms."""

from dataclasses import replace
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.spectra.resample import FWHM_PER_SIGMA
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sampling import beside_gaps

PAD = 64
"""Pixels of reflection at each end of a chip, over which the widest usual broadening dies away."""
SPLINE_DEGREE = 5
"""A quintic follows a line that is three pixels wide to 1e-4 of its depth."""
FINE_STEPS = 5
"""The percentile of the model's steps that the grid takes, so that no part loses detail."""
SMOOTHING_LEVELS, SAME_WIDTH = 6, 0.02
"""A width that changes with wavelength, by more than this share of its square, is a blend of fixed ones."""
PIXELS_PER_PROFILE = 3
"""A degraded model keeps at least this many across its FWHM."""
KERNEL_REACH = 2
"""In sigmas: a pixel that is closer to a gap draws over 2% of its flux from there."""


class EvenGrid:
    """The chips lie end to end, each between its reflections."""

    def __init__(self, model: SpectralModel) -> None:
        from scipy import fft

        self._own, self._covered = np.log(model.wave), model.covered
        self._spans = [span for span in model.chips if model.covered[span].sum() > SPLINE_DEGREE]
        self.step = float(np.percentile(np.diff(self._own), FINE_STEPS))
        self._grids = [
            self._own[span][0] + self.step * np.arange(int(np.ptp(self._own[span]) / self.step + 1.01))
            for span in self._spans
        ]
        starts = np.cumsum([0] + [len(grid) + 2 * PAD for grid in self._grids])
        self.length = fft.next_fast_len(int(starts[-1]), real=True)
        self.log_wave = np.concatenate(self._grids)
        self.positions = np.concatenate(
            [start + PAD + np.arange(len(grid)) for start, grid in zip(starts, self._grids, strict=False)]
        )
        self.frequency = (2 * np.pi * fft.rfftfreq(self.length)).astype(np.float32)
        """Radians per pixel."""
        known = model.covered.copy()
        known[beside_gaps(model.wave)] = False
        self._known = np.zeros(self.length, bool)
        self._known[self.positions] = np.interp(self.log_wave, self._own, ~known) < 1e-3

    def clear_of_gaps(self, margin: int) -> Bools:
        from scipy import ndimage

        return ndimage.minimum_filter1d(self._known, 2 * margin + 1)

    def gaussian(self, variance: float) -> Floats:
        """The transform of a Gaussian whose variance is given in square pixels."""
        # Without the floor, the far tail would be denormal numbers, which are very slow.
        return np.exp(np.maximum(np.float32(-0.5 * variance) * np.square(self.frequency), -40))

    def transform(self, rows: Floats) -> Any:
        """Of rows[row, model's pixel], with each chip's ends and gaps filled so that nothing rings."""
        from scipy import fft

        parts = []
        for span, grid in zip(self._spans, self._grids, strict=True):
            covered, log_wave, part = self._covered[span], self._own[span], rows[:, span]
            if not covered.all():
                known = np.flatnonzero(covered)
                part = part[
                    :, known[np.searchsorted(known, np.arange(len(covered))).clip(max=len(known) - 1)]
                ]
            if len(grid) != len(log_wave) or np.abs(grid - log_wave).max() > 1e-3 * self.step:
                from scipy.interpolate import make_interp_spline

                part = make_interp_spline(log_wave, part, k=SPLINE_DEGREE, axis=1)(grid).astype(np.float32)
            parts.append(np.pad(part, ((0, 0), (PAD, PAD)), mode="reflect"))
        joined = np.hstack(parts)
        return fft.rfft(np.pad(joined, ((0, 0), (0, self.length - joined.shape[1])), mode="edge"))


def at_resolution(model: SpectralModel, coarser: Resolution) -> SpectralModel:
    """The model smoothed by a Gaussian of FWHM sqrt(coarser^2 - own^2), on no more pixels than that needs."""
    from scipy import fft

    assert model.info.resolution is not None
    grid = EvenGrid(model)
    wave = np.exp(grid.log_wave)
    wanted, own = (it.fwhm_at(wave) / (wave * grid.step) for it in (coarser, model.info.resolution))
    kept = np.s_[:: max(int(wanted.min() / PIXELS_PER_PROFILE), 1)]
    extra = (np.maximum(wanted**2 - own**2, 0) / FWHM_PER_SIGMA**2)[kept]
    wave, positions = wave[kept], grid.positions[kept]
    levels = np.linspace(np.sqrt(extra.min()), np.sqrt(extra.max()), SMOOTHING_LEVELS) ** 2
    if np.ptp(extra) <= SAME_WIDTH * extra.max():
        levels = extra.mean(keepdims=True)

    def smoothed(rows: Floats) -> Floats:
        transform, blend = grid.transform(rows), np.zeros((len(rows), len(wave)), np.float32)
        for level, share in zip(levels, np.eye(len(levels)), strict=True):
            at_level = fft.irfft(transform * grid.gaussian(level), grid.length)[:, positions]
            blend += at_level * np.interp(extra, levels, share).astype(np.float32)
        return blend

    coefficients = smoothed(model.compact)
    coefficients[:, ~grid.clear_of_gaps(int(KERNEL_REACH * np.sqrt(extra.max())))[positions]] = np.nan
    # Errors that are independent from one profile to the next average down, as the profile widens.
    variance = smoothed(model.error.variance[None])[0].clip(0) * (own / wanted)[kept].clip(max=1)
    error = replace(model.error, modes=smoothed(model.error.modes), variance=variance.astype(np.float32))
    info = replace(model.info, resolution=coarser)
    return replace(model, wave=wave, coefficients=coefficients, error=error, info=info)
