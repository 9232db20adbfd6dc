"""Calibrate a model on observed stars whose labels are known.

At each reference star's labels, observed minus model is fitted at every pixel by a constant and ridge-damped
terms in the labels, and that is added to the model. What is left while a star is held out gives the
covariance of the flux error. All of it is repeated in folds, to see how far off held-out stars' labels are.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.error_model import absolute_errors, learn_error
from specstudio.engine.psm.even_grid import at_resolution
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings, Limit, default_bounds
from specstudio.engine.psm.held_out import label_errors, trial_of
from specstudio.engine.psm.labels import numbers_or_nan
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.regression import Regression, posterior_spread
from specstudio.engine.psm.regrid import onto_grid, relative_width
from specstudio.engine.psm.results import StarFit
from specstudio.engine.psm.trial import Trial
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumInfo
from specstudio.engine.stars import identify_stars
from specstudio.engine.table import DataTable

FOLDS = 10
"""Each lacks a tenth of the stars, so the quoted error runs a little high."""
PRIORS = (1e4, 10.0, 0.05)
"""The variance of the correction's constant, linear and quadratic terms, in that of what they leave. The
constant is free. A slope needs a few stars, and a curvature some dozens."""
LEAST_COVERAGE = 0.25
"""A pixel that a smaller share of the reference stars cover is left out of the calibrated model."""
LARGEST_RESIDUAL = 0.5
"""Of the flux. More is a cosmic ray or a sky line, and no fault of the model."""
OWN_SHARE = 0.3
"""Of the residuals' covariance, what is shrunk to its diagonal, as few stars cannot show all ways to err."""
STARS_OF_PRIOR, CARRY_OVER = 2, 0.5
"""Before any star is held out, a pixel is expected to err by this share of its correction, plus as much of a
typical pixel's. That belief counts as so many stars."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Arrays are [spectrum, pixel] at rest, for `rows` of the input. Residuals are model minus observed."""

    model: SpectralModel
    rows: Ints
    labels: Floats
    """The known ones, and the others as fitted."""
    flux: Floats
    before: Floats
    after: Floats
    """While the star was held out. NaN if there is only one."""
    skipped: dict[int, str]
    """Why each of the other rows was not used."""


@one_blas_thread()
def calibrate(
    model: SpectralModel,
    read: Callable[[int], Spectrum],
    table: DataTable,
    settings: FitSettings = FitSettings(),
    progress: Progress = SILENT,
) -> Calibration:
    """`read(i)` gives the spectrum of row i of `table`, which has some or all of the model's labels."""
    known = np.column_stack([numbers_or_nan(table, name) for name in model.labels])
    if not np.isfinite(known).any():
        raise InputError(f"No reference star has any of the model's labels: {', '.join(model.labels)}.")
    stars = identify_stars(table, [name for name in model.labels if name in table])
    order = np.argsort(stars.number, kind="stable")
    model = _at_common_resolution(model, read, order)

    found: dict[int, tuple[StarFit, Floats, Floats, Floats]] = {}
    skipped: dict[int, str] = {}
    fitter = Fitter(model, settings)
    for done, row in enumerate(order.tolist()):
        progress.report(0.5 * done / len(order), "Fitting the reference stars")
        try:
            measured = _residual(model, settings, spectrum := read(row), known[row])
            found[row] = replace(fitter.fit(spectrum), curves=None), *measured
        except InputError as reason:
            skipped[row] = str(reason)
    if not found:
        raise InputError(f"No reference star can be used. {table['name'][order[0]]}: {skipped[order[0]]}")
    rows, (before, *arrays) = np.array(list(found)), zip(*found.values(), strict=True)
    labels, residuals, noise = map(np.array, arrays)
    number, after = stars.number[rows], np.full(residuals.shape, np.nan, np.float32)

    def learn(some: Ints) -> SpectralModel:
        return _corrected(model, labels[some], residuals[some], noise[some], number[some])

    def hold_out(left_out: Bools, step: Progress) -> Trial:
        fits: dict[int, StarFit | InputError] = {}
        for seen, held in split_by_fold(number, FOLDS):
            if not len(seen := seen[~left_out[seen]]):
                continue
            without = Fitter(learn(seen), settings)
            after[held] = without.model.predict(labels[held]) - model.predict(labels[held]) - residuals[held]
            for index in held.tolist():
                step.report(len(fits) / len(rows), "Fitting each while it is held out")
                [fits[index]] = without.fit_all([read(int(rows[index]))])
        nothing = InputError("There is no other star.")
        return trial_of(
            [fits.get(index, nothing) for index in range(len(rows))], stars.name[rows], known[rows], left_out
        )

    trial = hold_out(np.zeros(len(rows), bool), progress.part(0.5, 0.75))
    # A poor fit is no reason to drop a reference star: the unusual ones are those that teach most.
    if trial.is_telling and (doubtful := trial.mislabelled(label_errors(table, model.labels)[rows])).any():
        trial = hold_out(doubtful, progress.part(0.75, 1))
    calibrated = learn(np.flatnonzero(~trial.left_out))
    trial = replace(trial, uncalibrated=np.array([fit.values[: len(model.labels)] for fit in before]))
    mean_abs, median_abs = absolute_errors(after[~trial.left_out])
    error = replace(calibrated.error, mean_abs=mean_abs, median_abs=median_abs)
    flux = (model.predict(labels) + residuals).astype(np.float32)
    return Calibration(
        replace(calibrated, trial=trial, error=error), rows, labels, flux, -residuals, after, skipped
    )


def _at_common_resolution(model: SpectralModel, read: Callable[[int], Spectrum], rows: Ints) -> SpectralModel:
    """A correction cannot be sharper than the spectra that it comes from: the median one of a sample."""
    widths = []
    for row in rows[:: len(rows) // FOLDS + 1].tolist():
        with suppress(InputError):
            widths.append((relative_width(it := read(row), model.wave, model.info), it.info.resolution))
    ratio, resolution = sorted(widths, key=lambda pair: pair[0])[len(widths) // 2] if widths else (1, None)
    return at_resolution(model, resolution) if ratio > 1 and resolution else model


def _residual(
    model: SpectralModel, settings: FitSettings, spectrum: Spectrum, known: Floats
) -> tuple[Floats, Floats, Floats]:
    """The star's labels, and on the model's pixels observed minus model and its noise.

    The known labels are held, and the others fitted with the velocity, the broadening and the continuum.
    """
    if not np.isfinite(known).any():
        raise InputError("None of its labels is known.")
    limits = []
    for name, value, low, high in zip(model.labels, known, *default_bounds(model), strict=True):
        if value < low or value > high:
            raise InputError(f"Its {name} lies beyond the model's range, {low:.4g} to {high:.4g}.")
        limits += [Limit(name, value, value)] if np.isfinite(value) else []
    fit = Fitter(model, replace(settings, limits=(*settings.limits, *limits))).fit(spectrum)
    curves = fit.curves
    assert curves is not None
    level = model.level / np.where(curves.continuum > 0, curves.continuum, np.nan)
    residual = (curves.flux - curves.model) * level
    residual[~(curves.used | curves.clipped) | (np.abs(residual) > LARGEST_RESIDUAL * model.level)] = np.nan
    at_rest = onto_grid(
        Spectrum(curves.rest_wave, residual, curves.noise * level), 0, model.wave, SpectrumInfo()
    )
    assert at_rest.error is not None
    flux = np.where(model.covered, at_rest.flux, np.nan)
    return fit.values[: len(known)], flux.astype(np.float32), at_rest.error.astype(np.float32)


def _corrected(
    model: SpectralModel, labels: Floats, residuals: Floats, noise: Floats, stars: Ints
) -> SpectralModel:
    degrees = model.exponents.sum(axis=1)
    terms = np.flatnonzero(degrees < len(PRIORS))
    design, prior = model.monomials(model.scaled(labels))[:, terms], np.take(PRIORS, degrees[terms])
    regression = Regression(design, np.ones(len(design)), posterior_spread(design.T @ design, prior), prior)
    count, left_out = len(np.unique(stars)), np.zeros(residuals.shape, np.float32)
    odds = regression.held_out_odds(stars) if count > 1 else []
    needed = max(int(LEAST_COVERAGE * len(design)), 1)
    correction = regression.solve(residuals, None, needed, SILENT, (left_out, odds))
    coefficients = np.where(np.isfinite(correction[0]), model.coefficients, np.nan)
    coefficients[terms] += correction
    if not np.isfinite(coefficients[0]).any():
        raise InputError("The reference stars have too few wavelengths in common.")

    typical = np.square(np.nan_to_num(design.mean(axis=0) @ correction))
    belief = CARRY_OVER**2 * (typical + typical[typical > 0].mean())
    error = learn_error(left_out, np.ones(len(design)), model.error.spread, noise, OWN_SHARE)
    share = (count - 1) / (count - 1 + STARS_OF_PRIOR)
    variance = share * error.variance + (1 - share) * belief + model.error.pixel_variance
    error = replace(
        error,
        modes=error.modes * np.float32(np.sqrt(share)),
        variance=variance.astype(np.float32),
        growth=0.0,
        max_scale=1.0,
    )
    return replace(model, coefficients=coefficients, error=error, trial=None, is_calibrated=True)
