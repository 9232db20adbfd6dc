"""Least squares for every pixel at once, with gaps, errors and an optional prior on each term."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.training_stars import rows_by_group

NO_OVERLAP = "No pixel is covered by enough of these spectra. Check that their wavelengths overlap."
BLOCK_VALUES = 500_000
"""Spectra times pixels solved at a time, few enough to stay in the processor's cache."""
MAX_STEPS = 300
"""Of conjugate gradients. Only a pixel that lacks most of its spectra comes near it."""
NOISY = 4
"""A value whose error is this many times its pixel's usual one is a gap when terms are chosen."""
PRECISION, ROUGH_PRECISION = 1e-3, 0.3
"""Weighted solutions stop at this fraction of the coefficients' statistical error. The rough one is only
there to measure the scatter."""

INDISPENSABLE = 1e-6
"""A star whose leverage is this close to 1 alone determines a term: single precision cannot hold it out."""

Odds = Sequence[tuple[Ints, Floats]]
"""rows[star, visit] and odds[star, visit, visit], for the stars with each number of visits."""


class Solution(NamedTuple):
    """`spread` is the square root of the coefficients' covariance. `residuals` are prediction minus flux of
    each spectrum while its star was held out, and `scales` their expected variance over the usual one."""

    exponents: Ints
    coefficients: Floats
    spread: Floats
    residuals: Floats
    scales: Floats


def spectrum_weights(flux: Floats, error: Floats | None) -> Floats:
    """1 / (its median variance + that of the median spectrum), 1 on average: none can dominate."""
    if error is None:
        return np.ones(len(flux))
    stride = max(flux.shape[1] // 200, 1)
    sample = np.ma.masked_invalid(error[:, ::stride] + 0 * flux[:, ::stride]).astype(float)
    variance = np.ma.median(sample, axis=1).filled(np.inf) ** 2
    typical = np.median(variance)
    if not 0 < typical < np.inf:
        return np.ones(len(flux))
    weights = 1 / (np.minimum(variance, 1e4 * typical) + typical)
    return weights / weights.mean()


def trusted_flux(flux: Floats, error: Floats | None, row_weights: Floats) -> Floats:
    """Flux in units of each pixel's usual error, and NaN where it is much noisier than usual.

    This is how errors enter the choice of terms, which cannot weigh every value on its own.
    """
    if error is None:
        return flux
    relative = np.where(
        np.isfinite(flux) & (error > 0), error * np.sqrt(row_weights, dtype="f4")[:, None], np.inf
    )
    sample = np.sort(relative[:: len(relative) // 100 + 1], axis=0)
    usual = sample[np.isfinite(sample).sum(axis=0) // 2, np.arange(sample.shape[1])]
    unit = np.maximum(usual, np.median(usual[usual < np.inf]))
    return np.where(relative < NOISY * usual, flux, np.nan) / unit


def posterior_spread(gram: Floats, prior: Floats) -> Floats:
    """S such that S @ S.T is the inverse of gram + diag(1 / prior)."""
    from scipy.linalg import lapack

    precision = gram.copy()
    diagonal = np.diag_indices_from(precision)
    precision[diagonal] = precision[diagonal] * (1 + 1e-12) + 1 / prior
    factor, _ = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)
    inverse: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return inverse.T


def plain_spread(weighted_design: Floats) -> Floats:
    """The same without a prior. QR keeps the precision that an exact model needs."""
    size = np.linalg.norm(weighted_design, axis=0)
    return np.linalg.inv(np.linalg.qr(weighted_design / size, mode="r")) / size[:, None]


class Regression:
    """One factorisation of the design matrix, `spread`, shared by many pixels.

    In the basis that it gives, the normal matrix of a pixel with ordinary weights is the identity. A pixel
    with gaps or errors of its own is close to that, so conjugate gradients finish it in a few matrix
    products, with no matrix of its own. `prior` is each term's variance in units of the residual's.
    """

    def __init__(
        self, design: Floats, row_weights: Floats, spread: Floats, prior: Floats | None = None
    ) -> None:
        self._spread, self._prior = spread, prior
        self._row_weights = row_weights.astype(np.float32)[:, None]
        basis = design @ spread
        self._basis = basis.astype(np.float32)
        self._projector = basis.T * row_weights
        self._freedom = float(max(1 - np.vecdot(self._projector.T, basis).mean(), 1 / len(design)))

    def held_out_odds(self, stars: Ints) -> Odds:
        """Leave-one-star-out in closed form, or nothing if some star cannot be spared.

        With H a star's block of the hat matrix and e its residuals, it would have had (1 - H)^-1 e, that is
        e + odds e, had it been left out. For one spectrum that is the PRESS residual e / (1 - h).
        """
        groups, odds = rows_by_group(stars), []
        for size in set(map(len, groups)):
            rows = np.array([group for group in groups if len(group) == size])
            weighted = self._projector.T[rows]
            rest = np.eye(size) - (weighted / self._row_weights[rows]) @ weighted.mT
            if np.linalg.eigvals(rest).real.min() < INDISPENSABLE:
                return []
            odds.append((rows, (np.linalg.inv(rest) - np.eye(size)).astype(np.float32)))
        return odds

    @cached_property
    def _penalty(self) -> Floats | None:
        if self._prior is None:
            return None
        root = (self._spread / np.sqrt(self._prior)[:, None]).astype(np.float32)
        return root.T @ root

    def solve(
        self,
        flux: Floats,
        error: Floats | None,
        min_count: int,
        progress: Progress = SILENT,
        left_out: tuple[Floats, Odds] | None = None,
    ) -> Floats:
        """coefficients[term, pixel], NaN at pixels with fewer than `min_count` values.

        `left_out` is an array to fill with each spectrum's held-out prediction minus flux, and its odds.
        """
        coefficients = np.empty((len(self._spread), flux.shape[1]))
        width = max(BLOCK_VALUES // len(flux), 64)
        for start in range(0, flux.shape[1], width):
            progress.report(start / flux.shape[1])
            block = np.s_[:, start : start + width]
            coefficients[block] = self._solve_block(
                flux[block],
                None if error is None else error[block],
                min_count,
                None if left_out is None else (left_out[0][block], left_out[1]),
            )
        return coefficients

    def _solve_block(
        self, flux: Floats, error: Floats | None, min_count: int, left_out: tuple[Floats, Odds] | None
    ) -> Floats:
        good = np.isfinite(flux) if error is None else np.isfinite(flux) & (error > 0) & (error < np.inf)
        complete = good.all()
        count = len(flux) if complete else good.sum(axis=0)
        mean = (flux if complete else np.where(good, flux, 0)).sum(axis=0) / np.maximum(count, 1)
        centred = flux - mean.astype(float)
        if not complete:
            good &= count >= min_count
            centred[~good] = 0
        solution = self._projector @ centred
        centred = centred.astype(np.float32)
        weights = None
        if error is not None:
            weights = self._weights(centred, np.where(good, error, np.inf).astype(np.float32), solution)
        elif not complete:
            weights = (good * np.float32(len(flux)) / np.maximum(count, 1)).astype(np.float32)
        if weights is not None:
            self._refine(solution, centred, weights, PRECISION)

        if left_out is not None:
            # Exact for ordinary weights; otherwise the spectrum's own weight corrects its leverage.
            miss = self._basis @ solution.astype(np.float32) - centred
            pull = miss if weights is None else miss * weights / self._row_weights
            for rows, odds in left_out[1]:
                miss[rows] += np.einsum("gij,gjp->gip", odds, pull[rows])
            left_out[0][:] = miss if complete else np.where(good, miss, np.nan)
        coefficients = self._spread @ solution
        coefficients[0] += mean
        coefficients[:, np.broadcast_to(count < min_count, mean.shape)] = np.nan
        return coefficients

    def _weights(self, centred: Floats, error: Floats, solution: Floats) -> Floats:
        """1 / (error^2 + scatter^2) with a scatter for each pixel, as in The Cannon, scaled to mean 1."""
        variance = np.square(np.minimum(error, 1e15))
        usable = error < np.inf
        typical = np.sort(variance[:: max(len(variance) // 64, 1)], axis=0)
        floor = typical[len(typical) // 4].clip(max=np.square(centred).mean(axis=0)) + np.float32(1e-30)
        weights = _mean_one(usable / (variance / floor + 1))
        self._refine(solution, centred, weights, ROUGH_PRECISION)
        residual = self._basis @ solution.astype(np.float32) - centred
        excess = (np.square(weights) * (np.square(residual) / self._freedom - variance)).sum(axis=0)
        scatter = np.maximum(excess / np.square(weights).sum(axis=0).clip(1e-30), 1e-3 * floor)
        return _mean_one(usable * (floor + scatter) / (variance + scatter))

    def _refine(self, solution: Floats, centred: Floats, weights: Floats, precision: float) -> None:
        """Conjugate gradients on each column of `solution`, in place."""
        basis, penalty = self._basis, self._penalty
        start = solution.astype(np.float32)
        residual = centred - basis @ start
        weighted = weights * residual
        misfit = _dot(weighted, residual)
        gradient = basis.T @ weighted
        if penalty is not None:
            gradient -= penalty @ start * weights.any(axis=0)
            misfit += _dot(start, penalty @ start)
        size = _dot(gradient, gradient)
        rounding = 1e-12 * _dot(start, start)
        columns, direction = np.arange(len(size)), gradient.copy()
        for _ in range(MAX_STEPS):
            going = size > np.maximum(precision**2 * misfit * len(start) / len(basis), rounding)
            if not going.any():
                return
            if not going.all():
                columns, size, misfit, rounding = (a[going] for a in (columns, size, misfit, rounding))
                weights, gradient, direction = (a.compress(going, 1) for a in (weights, gradient, direction))
            image = basis.T @ (weights * (basis @ direction))
            if penalty is not None:
                image += penalty @ direction
            length = size / np.maximum(_dot(direction, image), 1e-7 * size)
            solution[:, columns] += length * direction
            misfit = misfit - length * size
            gradient -= length * image
            size, previous = _dot(gradient, gradient), size
            direction = gradient + size / previous * direction


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)


def _mean_one(weights: Floats) -> Floats:
    return weights / weights.mean(axis=0).clip(1e-30)


def by_barred_terms(barred: Bools, exponents: Ints, pixels: Ints) -> list[tuple[Ints, Bools]]:
    """These pixels in groups, each with the terms that hold a label which barred[pixel, label] keeps out."""
    if not barred.any():
        return [(pixels, np.zeros(len(exponents), bool))]
    patterns, which = np.unique(barred[pixels], axis=0, return_inverse=True)
    return [(pixels[which.ravel() == index], exponents @ it > 0) for index, it in enumerate(patterns)]
