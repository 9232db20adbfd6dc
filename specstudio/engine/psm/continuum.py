"""Chips, continuum polynomials, and the pseudo-continuum of spectra whose flux scale means nothing."""

from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.sampling import gaps, pixel_size
from specstudio.engine.spectra.spectrum import SpectrumStack

CHIP_GAP = 30
"""Over a gap of fewer pixels, such as a sky line that was cut out, one continuum runs on."""
PSEUDO_WIDTH = 0.01
"""The smoothing length of the pseudo-continuum, as a fraction of the wavelength."""
LEAST_ORDER, ORDER_SPAN, MOST_ORDER = 5, 0.05, 24
"""A continuum follows a blaze, and has one more term for each 5% in wavelength: too few to fit a line."""
PIXELS_PER_TERM = 20
"""In a short chip the order is lowered, so that the continuum leaves most of the pixels to the lines."""
ONE_SCALE = 1.5
"""Line blocking changes the median of normalised spectra by less than this factor."""


def chips(wave: Floats) -> list[slice]:
    """The stretches of a grid that have a continuum of their own."""
    before = gaps(wave)
    wide = (
        before[np.diff(wave)[before] > CHIP_GAP * pixel_size(wave, wave[before])] if len(before) else before
    )
    edges = [0, *(wide + 1), len(wave)]
    return [slice(int(start), int(end)) for start, end in pairwise(edges)]


def continuum_basis(wave: Floats, spans: list[slice], order: int | None) -> Floats:
    """Legendre polynomials [term, pixel], each zero outside its chip. Wider chips get more by default."""
    rows = []
    for span in spans:
        part = wave[span]
        degree = (
            min(LEAST_ORDER + int(np.log(part[-1] / part[0]) / ORDER_SPAN), MOST_ORDER)
            if order is None
            else order
        )
        degree = min(degree, len(part) // PIXELS_PER_TERM)
        block = np.zeros((degree + 1, len(wave)), np.float32)
        position = 2 * (part - part[0]) / max(part[-1] - part[0], 1e-9) - 1
        block[:, span] = np.polynomial.legendre.legvander(position, degree).T
        rows.append(block)
    return np.vstack(rows)


def scales_differ(stack: SpectrumStack) -> bool:
    """Whether the spectra differ in brightness too much to be on one flux scale."""
    if stack.info.normalised:
        return False
    sample = np.ma.masked_invalid(stack.flux[:, :: stack.flux.shape[1] // 100 + 1])
    faint, bright = np.percentile(np.ma.median(sample, axis=1).compressed(), [10, 90])
    return bool(bright > ONE_SCALE * faint or not 1e-3 < bright < 1e3)


def flatten(stack: SpectrumStack) -> SpectrumStack:
    """Divide each spectrum by a smooth copy of itself, chip by chip, as The Cannon does for LAMOST."""
    log_wave = np.log(stack.wave)
    level = np.empty(stack.flux.shape, np.float32)
    for span in chips(stack.wave):
        position = log_wave[span]
        knots = np.linspace(position[0], position[-1], int(np.ptp(position) / PSEUDO_WIDTH * 2) + 2)
        kernel = np.exp(-0.5 * np.square((position[:, None] - knots) / PSEUDO_WIDTH * 2))
        kernel = np.where(kernel > 1e-12, kernel, 0)
        good = np.isfinite(stack.flux[:, span])
        weight = good @ kernel
        at_knots = np.where(good, stack.flux[:, span], 0) @ kernel / weight.clip(1e-30)
        level[:, span] = at_knots @ kernel.T / ((weight > 0) @ kernel.T).clip(1e-30)
    level[~(level > 0)] = np.nan
    error = None if stack.error is None else stack.error / level
    return SpectrumStack(stack.wave, stack.flux / level, error, stack.info)
