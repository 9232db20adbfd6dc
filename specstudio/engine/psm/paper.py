"""The paper's method: least squares on a fixed set of terms (Rix et al. 2016, eq. 2 and section 3)."""

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import Progress
from specstudio.engine.psm.regression import (
    Regression,
    Solution,
    by_barred_terms,
    plain_spread,
    spectrum_weights,
)
from specstudio.engine.spectra.spectrum import SpectrumStack

EXACT_FOLDS = 20
"""For a model that can spare no star. Each fold leaves a twentieth of its terms undetermined."""


def build_paper(
    design: Floats, exponents: Ints, stack: SpectrumStack, stars: Ints, barred: Bools, progress: Progress
) -> Solution:
    """barred[pixel, label] keeps a label's terms out of a pixel."""
    whole = _least_squares(design, exponents, stack, stars, progress)
    for pixels, absent in by_barred_terms(barred, exponents, np.flatnonzero(barred.any(axis=1))):
        if len(pixels):
            error = None if stack.error is None else stack.error[:, pixels]
            some = SpectrumStack(stack.wave[pixels], stack.flux[:, pixels], error)
            part = _least_squares(design[:, ~absent], exponents[~absent], some, stars, progress.part(1, 1))
            whole.coefficients[:, pixels] = 0 * part.coefficients[0]
            whole.coefficients[np.ix_(~absent, pixels)], whole.residuals[:, pixels] = (
                part.coefficients,
                part.residuals,
            )
    return whole


def _least_squares(
    design: Floats, exponents: Ints, stack: SpectrumStack, stars: Ints, progress: Progress
) -> Solution:
    weights = spectrum_weights(stack.flux, stack.error)
    spread = plain_spread(design * np.sqrt(weights)[:, None])
    regression = Regression(design, weights, spread)
    residuals, scales = np.empty(stack.flux.shape, np.float32), np.ones(len(design))
    odds = regression.held_out_odds(stars)
    coefficients = regression.solve(stack.flux, stack.error, len(exponents), progress, (residuals, odds))
    for rows, blocks in odds:
        scales[rows] += np.einsum("gii->gi", blocks)
    if not odds:
        # Without some star the model is undetermined: take the solution with the smallest coefficients.
        for seen, held in split_by_fold(stars, EXACT_FOLDS):
            kept = design[held] @ np.linalg.pinv(design[seen]) @ design[seen]
            residuals[held] = kept @ coefficients - stack.flux[held]
    return Solution(exponents, coefficients, spread, residuals, scales)
