"""Degrading and flux-conserving binning as one linear map, from a spectrum's pixels to any windows.

A pixel's weight in a window is the integral over the pixel of the window's box convolved with a Gaussian
of FWHM^2 = wanted^2 - own^2, over the window's width.
"""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.sampling import (
    BLOCKS,
    beside_gaps,
    coarse_noise_correlation,
    coarsen,
    coarsening_variance,
    pixel_edges,
    pixel_size,
)

FWHM_PER_SIGMA = 2.3548200450309493
REACH = 3.5
"""Where the Gaussian is cut, in sigmas, which loses 0.05% of it."""
COARSE_PIXEL = 0.8
"""In sigmas. Even an unresolved line then comes out right to within 1% of its degraded depth."""
MOST_WEIGHTS = 100_000_000
"""With their indices, 1.2 GB."""
CHUNK = 32_768
"""Weights worked out at a time, few enough to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Resampler:
    """The mean flux in each window, of the spectrum smoothed by a Gaussian. Build it with `resampler`.

    A window is NaN if its kernel touches a bad pixel, a jump or an end of the spectrum.
    """

    n_windows: int
    covered: Ints
    """The windows that lie within the spectrum. The arrays below have a column for each."""
    pixels: Ints
    """[tap, window]: which coarse pixel. Spare taps repeat the last one, with no weight."""
    weights: Floats
    factor: int
    bad_pixels: Ints
    noise_scale: Floats
    """Corrects each window's variance for the correlation between coarse pixels."""

    def mean(self, flux: Floats) -> Floats:
        taps = self._coarse(np.asarray(flux, np.float32)).take(self.pixels)
        return self._spread(np.einsum("tw,tw->w", taps, self.weights))

    def error(self, error: Floats) -> Floats:
        """The error of each mean, from those of independent pixels."""
        return self.error_from_variance(self.pixel_variance(error))

    def pixel_variance(self, error: Floats) -> Floats:
        """What the two methods below take. It is float64, as squared fluxes in cgs underflow float32."""
        return self._coarse(np.square(error, dtype=float))

    def error_from_variance(self, coarse: Floats) -> Floats:
        variance = np.einsum("tw,tw->w", coarse.take(self.pixels), self.weights**2)
        return self._spread(np.sqrt(variance * self.noise_scale))

    def error_of_sum(self, coefficients: Floats, coarse: Floats) -> float:
        """The error of sum(coefficients * means), counting the noise that nearby windows share."""
        pull = np.bincount(
            self.pixels.ravel(), (self.weights * coefficients[self.covered]).ravel(), len(coarse)
        )
        shared = np.convolve(pull, coarse_noise_correlation(self.factor), "same")[: len(pull)]
        return float(np.sqrt(max(0.0, float(np.nansum(pull * shared * coarse))) / self.factor))

    def pair_correlation(self) -> Floats:
        """The correlation of the noise in each window of the first half with its like in the second."""
        column = np.full(self.n_windows, -1)
        column[self.covered] = np.arange(len(self.covered))
        both = (column.reshape(2, -1) >= 0).all(axis=0)
        first, second = column.reshape(2, -1)[:, both]
        taps = np.arange(len(self.pixels))[:, None] + self.pixels[0, first] - self.pixels[0, second]
        aligned = self.weights[taps % len(taps), second] * ((taps >= 0) & (taps < len(taps)))
        norm = np.linalg.norm(self.weights, axis=0)
        correlation = np.zeros(self.n_windows // 2)
        correlation[both] = (self.weights[:, first] * aligned).sum(axis=0) / (norm[first] * norm[second])
        return correlation

    def _coarse(self, values: Floats) -> Floats:
        if len(self.bad_pixels):
            values = values.copy()
            values[self.bad_pixels] = np.nan
        return coarsen(values, self.factor)

    def _spread(self, values: Floats) -> Floats:
        every = np.full(self.n_windows, np.nan, np.float32)
        every[self.covered] = values
        return every


def resampler(wave: Floats, blue: Floats, red: Floats, fwhm: Floats) -> Resampler:
    """The map from pixels at `wave` to the windows from `blue` to `red`, with a kernel `fwhm` for each.

    A window whose `fwhm` is NaN is left out.
    """
    inside = np.flatnonzero((red > wave[0]) & (blue < wave[-1]) & np.isfinite(fwhm) & (len(wave) > 1))
    n_windows, blue, red, sigma = len(blue), blue[inside], red[inside], fwhm[inside] / FWHM_PER_SIGMA
    if not len(inside):
        nothing = np.empty((1, 0), int)
        return Resampler(n_windows, inside, nothing, nothing.astype(np.float32), 1, inside, np.empty(0))

    probes = np.linspace(blue.min(), blue.max(), 64)
    step = np.interp(blue, probes, pixel_size(wave, probes))
    factor = int(COARSE_PIXEL * np.min(sigma / step))
    factor = factor if 2 < factor < len(wave) / (2 * BLOCKS) else 1
    edges = pixel_edges(coarsen(wave, factor))

    # Coarsening, and taking each pixel as flat, have already done part of the smoothing.
    step *= factor
    left = np.sqrt(np.maximum(sigma**2 - (coarsening_variance(factor) + 1 / 12) * step**2, 0))

    slack = 1e-4 * step
    first = np.searchsorted(edges, blue - REACH * left + slack, "right") - 1
    last = np.searchsorted(edges, red + REACH * left - slack) - 1
    whole = (first >= 0) & (last < len(edges) - 1)
    pixels, weights = _weights(
        edges, first[whole], np.maximum(first, last)[whole], blue[whole], red[whole], left[whole]
    )
    box = (red - blue) ** 2 / 12
    scale = (
        np.sqrt((left**2 + step**2 / 12 + box) / (sigma**2 + box))[whole] / factor
        if factor > 1
        else np.ones(1)
    )
    return Resampler(n_windows, inside[whole], pixels, weights, factor, beside_gaps(wave), scale)


def _weights(
    edges: Floats, first: Ints, last: Ints, blue: Floats, red: Floats, sigma: Floats
) -> tuple[Ints, Floats]:
    """Each pixel's share of each window: a box, convolved with a Gaussian, integrated over the pixel."""
    taps = np.arange(np.max(last - first, initial=0) + 2)[:, None]
    if len(taps) * len(first) > MOST_WEIGHTS:
        raise InputError("The pixels of this spectrum differ too much in size for it to be rebinned.")
    pixels = np.empty((len(taps) - 1, len(first)), np.intp)
    weights = np.empty(pixels.shape, np.float32)
    widths = (red - blue).astype(np.float32)
    sigma = np.maximum(sigma, 1e-6 * widths).astype(np.float32)
    stride = max(1, CHUNK // len(taps))
    for start in range(0, len(first), stride):
        part = slice(start, start + stride)
        index = np.minimum(first[part] + taps, last[part] + 1)
        np.minimum(index[:-1], last[part], out=pixels[:, part])
        offset = (edges.take(index) - blue[part]).astype(np.float32)
        width, scale = widths[part], 1 / sigma[part]
        below = _ramp_rounding(offset * scale)
        below -= _ramp_rounding((offset - width) * scale)
        below *= sigma[part]
        below += np.minimum(np.maximum(offset, 0), width)
        np.divide(below[1:] - below[:-1], below[-1] - below[0], out=weights[:, part])
    return pixels, weights


def _ramp_rounding(x: Floats) -> Floats:
    """What a unit Gaussian adds to the ramp max(x, 0), which is phi(x) - |x| Phi(-|x|). Overwrites `x`.

    This fit has the exact value and slope at zero, and is some twenty times quicker than erf.
    """
    np.minimum(np.abs(x, out=x), 6, out=x)
    exponent = x * np.float32(-0.0251046)
    exponent -= 0.2879619
    exponent *= x
    exponent -= 1.2533141
    exponent *= x
    exponent -= 0.9189385
    return np.exp(exponent, out=exponent)
