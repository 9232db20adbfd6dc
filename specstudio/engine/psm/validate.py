"""How well a model predicts spectra that it has not seen, and how well it recovers their labels."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.continuum import ONE_SCALE, flatten
from specstudio.engine.psm.error_model import absolute_errors
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings, Nuisance
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable

BLOCK = 128
_NO_FLUX = "These spectra have no flux at the model's wavelengths."


@dataclass(frozen=True, eq=False)
class ErrorSet:
    """Spectra that a model had not seen. `ids` are rows of the input, until a project puts its own there."""

    ids: Ints
    labels: Floats
    flux: Floats
    residuals: Floats
    """Prediction minus flux."""
    mean_abs_error: float
    median_abs_error: float
    recovered: Floats | None = None
    """In a test, the labels from a fit of each spectrum, NaN where it could not be fitted."""

    @property
    def label_rms(self) -> Floats:
        assert self.recovered is not None
        return np.sqrt((np.ma.masked_invalid(self.recovered - self.labels) ** 2).mean(axis=0).filled(np.nan))


@one_blas_thread()
def validate_model(
    model: SpectralModel, stack: SpectrumStack, labels: DataTable, progress: Progress = SILENT
) -> ErrorSet:
    """`stack` must be on the model's grid."""
    values = model.label_values(labels)
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    if not len(rows):
        raise InputError(f"No spectrum has all of the model's labels: {', '.join(model.labels)}.")
    rows = rows[[np.isfinite(stack.flux[row]).any() for row in rows]]
    if not len(rows):
        raise InputError(_NO_FLUX)
    if len(rows) < len(stack):
        values, stack = values[rows], stack.take(rows)
    flux = (flatten(stack) if model.flattened else stack).flux
    level = np.ma.median(np.ma.masked_invalid(flux[:: len(flux) // BLOCK + 1, ::16])) / model.level
    # Observed spectra get the fit that a user would make of them.
    observed = model.trial is not None or not 1 / ONE_SCALE < level < ONE_SCALE
    fitter = Fitter(model, FitSettings(nuisance=Nuisance.ALL if observed else Nuisance.NONE))
    if observed and not model.flattened:
        flux = _over_continuum(stack, fitter, progress.part(0, 0.5))
        progress = progress.part(0.5, 1)
    residuals = np.empty(flux.shape, np.float32)
    recovered = np.full(values.shape, np.nan)
    for start in range(0, len(rows), BLOCK):
        block = range(start, min(start + BLOCK, len(rows)))
        step = progress.part(start / len(rows), block.stop / len(rows))
        step.report(0, "Recovering labels")
        residuals[block] = model.predict(values[block]) - flux[block]
        for row, fit in zip(block, fitter.fit_all([stack.spectrum(row) for row in block], step), strict=True):
            if not isinstance(fit, InputError):
                recovered[row] = fit.values[: len(model.labels)]
    mean_abs, median_abs = absolute_errors(residuals)
    if np.isnan(mean_abs):
        raise InputError(_NO_FLUX)
    return ErrorSet(rows, values, flux, residuals, mean_abs, median_abs, recovered)


def _over_continuum(stack: SpectrumStack, fitter: Fitter, progress: Progress) -> Floats:
    """On the model's scale of flux, and NaN where a spectrum was not fitted."""
    flux = np.full(stack.flux.shape, np.nan, np.float32)
    for row in range(len(stack)):
        progress.report(row / len(stack), "Fitting continua")
        with suppress(InputError):
            if curves := fitter.fit(stack.spectrum(row)).curves:
                flux[row, np.searchsorted(stack.wave, curves.wave)] = (
                    curves.normalised().flux * fitter.model.level
                )
    return flux


@dataclass(frozen=True, eq=False)
class ErrorProfile:
    """The absolute error summed up both ways, as in the paper's Fig. 1. NaN where there are no values."""

    mean_by_pixel: Floats
    mean_by_spectrum: Floats
    median_by_spectrum: Floats


def error_profile(residuals: Floats, progress: Progress = SILENT) -> ErrorProfile:
    total, count = np.zeros((2, residuals.shape[1]))
    means, medians = np.empty((2, len(residuals)))
    for start in range(0, len(residuals), BLOCK):
        progress.report(start / len(residuals))
        block = slice(start, start + BLOCK)
        size = np.abs(residuals[block])
        known = np.isfinite(size)
        in_row = known.sum(axis=1)
        medians[block] = np.sort(size, axis=1)[np.arange(len(size)), in_row // 2]
        size[~known] = 0
        total += size.sum(axis=0)
        count += known.sum(axis=0)
        means[block] = size.sum(axis=1) / np.where(in_row, in_row, np.nan)
    return ErrorProfile(total / np.where(count, count, np.nan), means, medians)
