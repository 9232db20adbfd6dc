"""Chosen relations as a set that a thermometer can use, and what one more relation would gain."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.combine import Combination, overshoot
from specstudio.engine.ratios.covariance import FOLDS, with_covariance
from specstudio.engine.ratios.estimate import Estimator
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.training import TrainingSet

GAIN_TRAINING_SPECTRA, GAIN_SPECTRA_PER_FOLD = 2000, 60
"""Enough to tell a gain of a few per cent, and few enough to follow the vetting."""


def calibrated(
    relations: RelationSet, training: TrainingSet, rows: Ints, shrinkage: float | None = None
) -> RelationSet:
    """The relations with the covariance of their residuals in these rows."""
    if not len(relations):
        return relations
    ratios = training.ratios(relations, rows)
    predictions = relations.predict(ratios, _teff(relations, training, rows))
    usable = np.where(overshoot(relations, ratios) < 1, predictions, np.nan)
    return with_covariance(
        relations, usable, training.rows.take(rows), training.stars.number[rows], shrinkage
    )


def errors_of(
    relations: RelationSet, training: TrainingSet, rows: Ints, method: Combination | None = None
) -> Floats:
    """What the thermometer gives for these rows, less their labels."""
    values = Estimator(relations, method).values(
        training.ratios(relations, rows), _teff(relations, training, rows)
    )
    return values - training.rows.numbers(relations.target)[rows]


def _teff(relations: RelationSet, training: TrainingSet, rows: Ints) -> Floats | None:
    return training.rows.numbers("teff")[rows] if relations.needs_teff else None


@dataclass(frozen=True)
class Gain:
    """The rms error of the combined label, in the spectra that the set covers without the relation."""

    without: float
    """NaN if the relation would be the first."""
    with_it: float
    more_spectra: float
    """The share of the spectra that only this relation covers."""


def gain_of_last(
    relations: RelationSet,
    training: TrainingSet,
    rows: Ints,
    shrinkage: float | None,
    progress: Progress = SILENT,
) -> Gain:
    """Weights are learnt on other stars than those scored. The fits are not, so this is no error to quote."""
    rows, errors = np.random.default_rng(0).permutation(rows)[:GAIN_TRAINING_SPECTRA], []
    for fold, (seen, held_out) in enumerate(split_by_fold(training.stars.number[rows], FOLDS)):
        progress.report(fold / FOLDS)
        weighted = calibrated(relations, training, rows[seen] if len(seen) else rows, shrinkage)
        scored = rows[held_out[:GAIN_SPECTRA_PER_FOLD]]
        errors.append([errors_of(each, training, scored) for each in (weighted.take(slice(-1)), weighted)])
    before, after = np.hstack(errors)
    common = np.isfinite(before) if len(relations) > 1 else np.isfinite(after)
    return Gain(rms(before), rms(after[common]), float(np.mean(np.isfinite(after) & ~common)))


def rms(errors: Floats) -> float:
    """Of the errors that are known; NaN if none is."""
    known = errors[np.isfinite(errors)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else np.nan
