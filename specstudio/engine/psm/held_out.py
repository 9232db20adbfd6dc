"""Fit the stars of an observed library as if each were new, for the doubtful ones and the errors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import Progress
from specstudio.engine.psm.error_model import learn_error
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.psm.labels import numbers_or_nan
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.regression import Solution
from specstudio.engine.psm.results import StarFit
from specstudio.engine.psm.trial import Trial
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable

FOLDS = 5
"""For the covariance of the flux error, which a fifth fewer stars hardly change."""


def label_errors(table: DataTable, labels: Sequence[str]) -> Floats:
    """[row, label] from the columns e_<label>, and 0 where there is none."""
    errors = np.column_stack([numbers_or_nan(table, f"e_{name}") for name in labels])
    return np.where(errors > 0, errors, 0)


def held_out_fits(
    model: SpectralModel, found: Solution, noise: Floats | None, settings: FitSettings, progress: Progress
) -> list[StarFit | InputError]:
    """A fit for each training spectrum, by a model that has learnt nothing from its star.

    The spectrum is stood in for by the model's prediction less its held-out residual. It then differs from
    this model just as it did from the one that had not seen it. The covariance comes from other folds.
    """
    fits: dict[int, StarFit | InputError] = {}
    folds = split_by_fold(model.training_stars["number"], FOLDS)
    for index, (seen, held) in enumerate(folds):
        others = None if noise is None else noise[seen]
        error = learn_error(found.residuals[seen], found.scales[seen], found.spread, others)
        flux = model.predict(model.training_labels[held]) - found.residuals[held]
        stack = SpectrumStack(model.wave, flux, None if noise is None else noise[held], model.info)
        fitter = Fitter(replace(model, error=error, flattened=False), settings)
        step = progress.part(index / len(folds), (index + 1) / len(folds))
        fits.update(
            zip(held.tolist(), fitter.fit_all(list(map(stack.spectrum, range(len(held)))), step), strict=True)
        )
    return [fits[row] for row in range(len(fits))]


def trial_of(fits: Sequence[StarFit | InputError], names: Column, known: Floats, left_out: Bools) -> Trial:
    """From fits by models that had no trial of their own."""
    n = known.shape[1]
    fitted, statistical, formal = np.full((3, *known.shape), np.nan)
    misfit, broadening = np.full((2, len(known)), np.nan)
    for row, fit in enumerate(fits):
        if isinstance(fit, StarFit) and fit.quality is not None:
            fitted[row], statistical[row] = fit.values[:n], fit.statistical_errors[:n]
            formal[row], misfit[row], broadening[row] = fit.quality
    names = np.where(names == "", [f"spectrum {row + 1}" for row in range(len(names))], names)
    return Trial(names, known, fitted, statistical, formal, misfit, broadening, left_out)
