"""What sets a library of observed spectra apart: noise, and labels with errors of their own."""

from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.spectra.spectrum import SpectrumStack

FEWEST_STARS = 30
"""In fewer, noise cannot be told from what the labels do, and a trial would say little."""
SAMPLE = (200, 2000)
"""Stars and pixels that are looked at."""
LEAST_NOISE = 2e-4
"""Of the flux. No telescope does so well, and rounding in a file does far better."""
WEAK_PERCENTILE = 25
"""The weakest components may be due to gaps or to copies of a spectrum, and the strongest to the labels."""


def is_observed(stack: SpectrumStack, stars: Ints) -> bool:
    """Whether the spectra have noise. The singular values of computed ones fall without end, and noise of
    size s leaves a floor of about s sqrt(pixels) under them."""
    rows = np.unique(stars, return_index=True)[1]
    if len(rows) < FEWEST_STARS or stack.error is not None:
        return len(rows) >= FEWEST_STARS
    rows, stride = rows[:: len(rows) // SAMPLE[0] + 1], len(stack.wave) // SAMPLE[1] + 1
    left, middle, right = (
        stack.flux[rows, start : len(stack.wave) - 2 + start : stride] for start in range(3)
    )
    size = np.nanmean(np.abs(middle), axis=1, keepdims=True, dtype=float).clip(1e-300)
    bends = np.nan_to_num((2 * middle - left - right) / size / np.sqrt(6))
    power = np.linalg.eigvalsh(bends @ bends.T)[-min(bends.shape) :]
    return bool(np.percentile(power, WEAK_PERCENTILE) > LEAST_NOISE**2 * bends.shape[1])


def with_label_errors(stack: SpectrumStack, errors: Floats, model: SpectralModel) -> SpectrumStack:
    """The method of effective variance: a label's error e adds (e d flux / d label)^2 to the flux's.

    A star without an error in a label that others have one in gets their median.
    """
    if not errors.any():
        return stack
    usual = np.ma.median(np.ma.masked_equal(errors, 0), axis=0).filled(0)
    slopes = np.nan_to_num(model.gradients(model.centre))
    added = np.square(np.where(errors > 0, errors, usual), dtype=np.float32) @ np.square(
        slopes, dtype=np.float32
    )
    own = model.error.variance + np.float32(1e-30) if stack.error is None else np.square(stack.error)
    return replace(stack, error=np.sqrt(own + added))
