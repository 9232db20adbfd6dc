"""Stars that are not quite what the toy model computes: each line's strength is wrong in its own way."""

import numpy as np

from tests.engine.psm.toy import HALF_RANGE, MIDDLE, WAVE, flux_of, noisy

_random = np.random.default_rng(11)
_FAULT, _TREND = (
    np.repeat(_random.normal(0, size, len(WAVE) // 12 + 1), 12)[: len(WAVE)] for size in (0.2, 0.06)
)


def real_flux(labels, seed):
    """The fault grows with Teff, and each star has a small one of its own."""
    own = np.repeat(np.random.default_rng(seed).normal(0, 0.02, len(WAVE) // 12 + 1), 12)[: len(WAVE)]
    warmth = (labels[0] - MIDDLE[0]) / HALF_RANGE[0]
    return 1 - (1 - flux_of(labels)) * (1 + _FAULT + warmth * _TREND + own)


def real_stars(labels, seed=0):
    return [
        noisy(real_flux(star, seed + row), seed + row, 300, continuum=50) for row, star in enumerate(labels)
    ]


def misses(fits, labels):
    """The rms of fitted minus true, and of the quoted errors."""
    values, errors = (np.array([getattr(fit, part)[:3] for fit in fits]) for part in ("values", "errors"))
    return np.sqrt(np.mean((values - labels) ** 2, axis=0)), np.sqrt(np.mean(errors**2, axis=0))
