"""The auto method: chosen terms, shrunk coefficients, and folds in which all of it is repeated.

At each pixel it is Bayesian linear regression, c = (X^T W X + diag(1 / prior))^-1 X^T W f, with X the terms
at the training labels and W the weights of the spectra. `relevance` chooses the terms and their priors.
"""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.cores import one_blas_thread, usable_cores
from specstudio.engine.errors import InputError
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import Progress
from specstudio.engine.psm.regression import (
    NO_OVERLAP,
    Regression,
    Solution,
    by_barred_terms,
    posterior_spread,
    spectrum_weights,
    trusted_flux,
)
from specstudio.engine.psm.relevance import (
    LOG_PRIOR_RANGE,
    TermLimits,
    adapt_prior,
    choose_terms,
    pixel_groups,
)
from specstudio.engine.psm.training_stars import averaged_visits
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.terms import Monomials

MAX_THREADS = 4
"""Each fold at work holds a copy of its spectra."""
LEAST_COVERAGE = 0.1
"""A pixel that a smaller share of the spectra cover would be modelled for one kind of star only."""


class _Share(Progress):
    """One of several steps that run side by side."""

    def __init__(self, whole: Progress, shares: Floats, index: int) -> None:
        self._whole, self._shares, self._index = whole, shares, index

    def report(self, fraction: float, message: str = "") -> None:
        self._shares[self._index] = fraction
        self._whole.report(float(self._shares.mean()))


def build_auto(
    points: Floats,
    stack: SpectrumStack,
    stars: Ints,
    barred: Bools,
    limits: TermLimits,
    n_folds: int,
    progress: Progress,
) -> Solution:
    folds = split_by_fold(stars, n_folds)
    residuals, scales = np.empty(stack.flux.shape, np.float32), np.empty(len(points))
    shares = np.zeros(len(folds) + 1)

    def learn(rows: Ints | slice, share: int) -> tuple[Ints, Floats, Floats]:
        seen = averaged_visits(points[rows], stack.take(rows), stars[rows])
        return _shrunk(*seen, barred, limits, _Share(progress, shares, share))

    def hold_out(fold: int) -> None:
        seen, held = folds[fold]
        exponents, coefficients, spread = learn(seen, fold)
        design = Monomials(exponents)(points[held])
        residuals[held] = design.astype(np.float32) @ coefficients - stack.flux[held]
        scales[held] = 1 + np.square(design @ spread).sum(axis=1)

    progress.report(0, f"Choosing terms, and measuring the error in {len(folds)} folds")
    import_module("scipy.linalg")  # Its BLAS must be loaded for the limit to reach it.
    with one_blas_thread(), ThreadPoolExecutor(min(usable_cores(), MAX_THREADS)) as pool:
        whole = pool.submit(learn, slice(None), -1)
        list(pool.map(hold_out, range(len(folds))))
        return Solution(*whole.result(), residuals, scales)


def _shrunk(
    points: Floats, stack: SpectrumStack, barred: Bools, limits: TermLimits, progress: Progress
) -> tuple[Ints, Floats, Floats]:
    """The chosen terms, their coefficients, and the square root of the coefficients' covariance."""
    n_spectra, n_labels = points.shape
    weights = spectrum_weights(stack.flux, stack.error)
    min_count = min(max(n_labels + 2, int(LEAST_COVERAGE * n_spectra)), n_spectra)
    count = (np.isfinite(stack.flux) & (stack.error is None or stack.error < np.inf)).sum(axis=0)
    if count.max() < min_count:
        raise InputError(NO_OVERLAP)
    trusted = trusted_flux(stack.flux, stack.error, weights)
    exponents, prior = choose_terms(points, trusted, weights, limits, progress.part(0, 0.5))
    design = Monomials(exponents)(points)
    weighted = design * np.sqrt(weights)[:, None]
    gram = weighted.T @ weighted
    spread = posterior_spread(gram, prior)

    coefficients = np.full((len(exponents), len(stack.wave)), np.nan, np.float32)

    def solve(pixels: Ints, adapt: bool, step: Progress) -> None:
        own = (
            adapt_prior(weighted, gram, exponents, prior, trusted.take(pixels, 1), weights)
            if adapt
            else prior
        )
        for some, absent in by_barred_terms(barred, exponents, pixels):
            flux, error = stack.flux.take(some, 1), None if stack.error is None else stack.error.take(some, 1)
            narrowed = np.where(absent, np.exp(LOG_PRIOR_RANGE[0]), own)
            regression = Regression(design, weights, posterior_spread(gram, narrowed), narrowed)
            coefficients[:, some] = regression.solve(flux, error, min_count, step) * ~absent[:, None]

    # Gaps would blur the evidence of a small group, so pixels with gaps keep the shared prior.
    whole = np.isfinite(trusted).all(axis=0)
    complete = np.flatnonzero(whole)
    solve(np.flatnonzero((count >= min_count) & ~whole), False, progress.part(0.5, 0.6))
    to_slopes = (spread[1 : n_labels + 1] @ spread.T @ design.T * weights).astype(np.float32)
    groups = (
        pixel_groups(((to_slopes - to_slopes.mean(axis=1, keepdims=True)) @ stack.flux)[:, complete])
        if len(complete)
        else []
    )
    for index, group in enumerate(groups):
        solve(
            complete[group], True, progress.part(0.6, 1).part(index / len(groups), (index + 1) / len(groups))
        )
    return exponents, coefficients, spread
