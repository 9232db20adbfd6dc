"""Learn how a model errs from the residuals of stars that it has not seen.

The covariance is that of factor analysis: the leading principal components of the residuals, and a diagonal.
"""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import Progress
from specstudio.engine.psm.fit_settings import ErrorUse
from specstudio.engine.psm.model import ModelError, SpectralModel
from specstudio.engine.psm.weighting import NOISE_FLOOR, PixelErrors, Weighting

MAX_MODES = 40
"""Label errors stop falling at about this many, while each costs time in every fit."""
SPECTRA_PER_MODE = 4
"""With fewer, a mode describes its own few spectra."""
MAX_ROWS = 1500
"""An even sample of this many residuals fixes the modes as well as all would."""
USELESS_NOISE = 5
"""A value whose noise is this many times the usual says nothing about the model."""
LEAST_OWN_SHARE = 0.01
"""Of a pixel's variance, what stays on the diagonal whatever the modes and the noise seem to explain."""
LABEL_FOLDS, LABEL_SAMPLE = 4, 64
"""Folds, and spectra from each, for the labels' covariance: 256 give an error to 4%."""
TAIL_PERCENTILE, LEAST_TAIL = 99, 4
"""The worst spectra that count, and two sigma for a library too small to have any."""
GROWTH_RANGE, FEWEST_FOR_GROWTH = (1, 3), 20
"""Errors grow at least as the terms' own uncertainty does, and a steeper fit is due to a few outliers."""


def learn_error(
    residuals: Floats, scales: Floats, spread: Floats, noise: Floats | None, own_share: float | None = None
) -> ModelError:
    """A few correlated modes and a diagonal, from residuals[spectrum, pixel].

    `scales` says how much larger than usual each spectrum's variance was expected to be. `noise` is the
    spectra's own error, which is no fault of the model and is taken out of the diagonal.
    With `own_share` even a few spectra each give a mode, and that share of all goes to the diagonal.
    """
    mean_abs, median_abs = absolute_errors(residuals)
    rows = np.s_[:: len(residuals) // MAX_ROWS + 1]
    growth = _growth(residuals[rows], scales[rows])
    shrink = (scales[rows] ** (-growth / 2)).astype(np.float32)[:, None]
    sample = residuals[rows] * shrink
    missing = np.isnan(sample)
    noise_variance: Floats | float = 0.0
    if noise is not None:
        own = np.square(np.minimum(noise[rows], 1e15) * shrink)
        missing |= ~(own < USELESS_NOISE**2 * np.ma.median(np.ma.masked_array(own, missing)[:, ::16]))
        own[missing] = 0
        noise_variance = own.sum(axis=0)
    count: Floats | int = len(sample)
    if missing.any():
        sample[missing] = 0
        count = np.maximum(len(sample) - missing.sum(axis=0), 1)

    n_modes = max(min(MAX_MODES, min(sample.shape) // (1 if own_share else SPECTRA_PER_MODE)), 1)
    modes = _leading_modes(sample, n_modes)
    power = np.einsum("ij,ij->i", sample, sample).astype(float)
    total = np.einsum("ij,ij->j", sample, sample)
    if own_share:
        modes *= np.sqrt(1 - own_share, dtype=np.float32)
    # Modes fit the spectra they came from better than they will fit new ones.
    rest = (total - np.square(modes).sum(axis=0)) / max(1 - n_modes / len(sample), 1 / 2) ** 2
    variance = np.maximum(rest - noise_variance, LEAST_OWN_SHARE * total) / count
    return ModelError(
        (modes / np.sqrt(count)).astype(np.float32),
        variance.astype(np.float32),
        spread.astype(np.float32),
        growth,
        float(scales.max() ** growth),
        mean_abs,
        median_abs,
        tail=float(max(np.percentile(power / max(power.mean(), 1e-60), TAIL_PERCENTILE), LEAST_TAIL)),
    )


def label_covariance(
    model: SpectralModel, residuals: Floats, scales: Floats, noise: Floats | None, progress: Progress
) -> Floats:
    """The scatter that held-out residuals cause in fitted labels, beyond what the modes can absorb.

    Each residual is weighed by modes learnt without it, and turned into labels by one Gauss-Newton step.
    """
    points, shifts = model.scaled(model.training_labels), []
    floor = np.float32(NOISE_FLOOR * model.level) ** 2
    for fold, (others, rows) in enumerate(split_by_fold(model.training_stars["number"], LABEL_FOLDS)):
        seen = others[:: len(others) // MAX_ROWS + 1]
        error = learn_error(
            residuals[seen], scales[seen], model.error.spread, None if noise is None else noise[seen]
        )
        pixel_errors = PixelErrors(error.modes, error.variance, error.pixel_variance)
        for row in rows[:: len(rows) // LABEL_SAMPLE + 1]:
            progress.report(fold / LABEL_FOLDS)
            one, first, scale = [row], np.zeros(1, int), scales[[row]] ** error.growth
            used = np.isfinite(residuals[one]) & model.covered
            variance = floor if noise is None else np.square(np.where(used, noise[one], 1).clip(max=1e15))
            weighting = Weighting(np.maximum(variance, floor), used, pixel_errors, scale, ErrorUse.WEIGHT)
            jacobian = model.derivatives.dense(points[one].astype(np.float32)) @ model.compact
            pull = jacobian[0] @ weighting.apply(np.where(used, residuals[one], 0), first)[1][0]
            curvature = weighting.curvature(jacobian, first)[0][0] + np.eye(points.shape[1])
            shifts.append(np.linalg.solve(curvature, pull) / np.sqrt(scales[row] ** model.error.growth))
    return np.transpose(shifts) @ np.array(shifts) / len(shifts)


def _growth(residuals: Floats, scales: Floats) -> float:
    """Errors grow faster towards the edges than the terms of the model alone would have it."""
    power = np.ma.masked_invalid(np.square(residuals[:, :: residuals.shape[1] // 300 + 1])).mean(axis=1)
    usable = power.filled(0) > 0
    if usable.sum() < FEWEST_FOR_GROWTH or np.ptp(scales[usable]) < 1e-3:
        return 1.0
    return float(np.clip(np.polyfit(np.log(scales[usable]), np.log(power.data[usable]), 1)[0], *GROWTH_RANGE))


def absolute_errors(residuals: Floats) -> tuple[float, float]:
    """Mean and median of |residual|, gaps apart. The median comes from an even sample of a large array."""
    total, count = 0.0, 0
    for start in range(0, len(residuals), 64):
        block = np.abs(residuals[start : start + 64])
        block = block if np.isfinite(block.sum()) else block[np.isfinite(block)]
        total, count = total + float(block.sum()), count + block.size
    if count == 0:
        return np.nan, np.nan
    stride = residuals.size // 300_000 + 1
    while np.gcd(stride, residuals.shape[1]) > 1:
        stride += 1
    return total / count, float(np.nanmedian(np.abs(residuals.ravel()[::stride])))


def _leading_modes(sample: Floats, count: int) -> Floats:
    """The leading right singular vectors times their singular values, by randomised projection (Halko,
    Martinsson & Tropp 2011)."""
    start = np.random.default_rng(0).standard_normal((min(count + 12, len(sample)), len(sample)), np.float32)
    size = max(float(np.abs(sample[:, ::16]).max()), 1e-15)
    left = np.linalg.qr(sample @ (start / size**2 @ sample).T)[0]
    projected = left.T @ sample
    rotation = np.linalg.eigh(projected.astype(float) @ projected.T)[1]
    return rotation[:, ::-1][:, :count].T.astype(np.float32) @ projected
