"""The paper's method: least squares on a fixed set of terms (Rix et al. 2016, eq. 2 and section 3)."""

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import Progress
from specstudio.engine.psm.regression import Regression, Solution, plain_spread, spectrum_weights
from specstudio.engine.spectra.spectrum import SpectrumStack

EXACT_FOLDS = 20
"""For a model that can spare no star. Each fold leaves a twentieth of its terms undetermined."""


def build_paper(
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
