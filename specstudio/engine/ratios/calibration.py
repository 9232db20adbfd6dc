"""Chosen relations as a set that a thermometer can use, and what one more relation would gain."""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.estimate import LABEL_TEFF_ERROR, Estimator, Ratios, Teff
from specstudio.engine.ratios.joint_fit import JointFit
from specstudio.engine.ratios.joint_training import learn_joint_model
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.training import TrainingSet, label_weights
from specstudio.engine.stars import USUAL_LABELS

MOSTLY_KNOWN, FEWEST_VALUES = 0.8, 5
"""A label that was not searched for is modelled too if this share of the spectra have it, with this many
different values. Those that lack it are then left out of the joint model."""
MEASURED_WITHIN, SPECTRA_TRIED = 0.4, 40
"""Such a label is also given as a result if its formal error, in this many training spectra, is under this
share of its standard deviation."""
MOST_SPECTRA = 4000
"""For the joint model. More would cost time and gain nothing."""
GAIN_FOLDS, GAIN_SPECTRA = 3, 900
"""Enough to tell a gain of a few per cent, and few enough to follow the vetting."""


def modelled_labels(relations: RelationSet, training: TrainingSet, rows: Ints) -> tuple[str, ...]:
    """The target, the relations' other labels, and those of Teff, log g and [Fe/H] that the spectra have."""
    names = dict.fromkeys([relations.target, *relations.predicts.tolist(), *["teff"] * relations.needs_teff])
    known = np.ones(len(rows), bool)
    for name in (name for name in USUAL_LABELS if name in training.rows.numeric_names()):
        values = training.rows.numbers(name)[rows]
        with_it = known & np.isfinite(values)
        if with_it.mean() >= MOSTLY_KNOWN and len(np.unique(values[with_it])) >= FEWEST_VALUES:
            names[name], known = None, with_it
    rank = {relations.target: -1} | {
        name: USUAL_LABELS.index(name) for name in USUAL_LABELS if name != relations.target
    }
    return tuple(sorted(names, key=lambda name: rank.get(name, len(rank))))


@one_blas_thread()
def calibrated(
    relations: RelationSet,
    training: TrainingSet,
    rows: Ints,
    names: tuple[str, ...] = (),
    emphasis: Floats | None = None,
) -> RelationSet:
    """The relations with a joint model of their ratios in these rows, in `names` or the `modelled_labels`.

    `emphasis` weighs each spectrum of the training set, in place of the errors of its label.
    """
    if not len(relations):
        return relations
    names = names or modelled_labels(relations, training, rows)
    rows = rows[np.isfinite(labels_of(training, rows, names)).all(axis=1)]
    rows = rows[np.argsort(training.stars.number[rows], kind="stable")][:: -(-len(rows) // MOST_SPECTRA)]
    labels, weights = labels_of(training, rows, names), label_weights(training.rows, relations.target, rows)
    y = np.log(training.ratios(relations, rows))
    if emphasis is not None or weights is None:
        weights = np.ones(len(rows)) if emphasis is None else emphasis[rows]
    model = learn_joint_model(y, labels, names, training.stars.number[rows], weights)
    relations = replace(relations, joint=model)

    fit = fit_of(relations, training, rows[:: -(-len(rows) // SPECTRA_TRIED)])
    errors = np.sqrt(np.median(np.diagonal(fit.formal, axis1=1, axis2=2), axis=0))
    measured = dict(zip(names, errors < MEASURED_WITHIN * labels.std(axis=0), strict=True))
    measured["teff"] = measured.get("teff", False) and not Estimator(relations).wants_teff
    reported = tuple(
        name for name in names if name == relations.target or name in relations.predicts or measured[name]
    )
    return replace(relations, joint=replace(model, reported=reported))


def labels_of(training: TrainingSet, rows: Ints, names: tuple[str, ...]) -> Floats:
    return np.column_stack([training.rows.numbers(name)[rows] for name in names])


def fit_of(relations: RelationSet, training: TrainingSet, rows: Ints) -> JointFit:
    return Estimator(relations).fit(*_inputs(relations, training, rows))


def errors_of(
    relations: RelationSet, training: TrainingSet, rows: Ints, method: Combination | None = None
) -> Floats:
    """What the thermometer gives for the target in these rows, less their labels."""
    values = Estimator(relations, method).values(*_inputs(relations, training, rows))
    return values - training.rows.numbers(relations.target)[rows]


def _inputs(relations: RelationSet, training: TrainingSet, rows: Ints) -> tuple[Ratios, Teff | None]:
    ratios, table = Ratios.exact(training.ratios(relations, rows)), training.rows
    if not relations.needs_teff:
        return ratios, None
    errors = table.numbers("e_teff")[rows] if "e_teff" in table.numeric_names() else np.zeros(len(rows))
    return ratios, Teff(table.numbers("teff")[rows], np.where(errors > 0, errors, LABEL_TEFF_ERROR))


@dataclass(frozen=True)
class Gain:
    """The rms error of the relation's label, in the spectra that the set covers without the relation."""

    without: float
    """NaN if the relation would be the first."""
    with_it: float
    more_spectra: float
    """The share of the spectra that only this relation covers."""


@one_blas_thread()
def gain_of_last(
    relations: RelationSet, training: TrainingSet, rows: Ints, progress: Progress = SILENT
) -> Gain:
    """The model is learnt on other stars than those scored. The search saw all: it is not to be quoted."""
    rows, errors = np.random.default_rng(0).permutation(rows)[:GAIN_SPECTRA], []
    names, label = modelled_labels(relations, training, rows), str(relations.predicts[-1])
    for fold, (seen, held_out) in enumerate(split_by_fold(training.stars.number[rows], GAIN_FOLDS)):
        progress.report(fold / GAIN_FOLDS)
        learnt, scored = rows[seen] if len(seen) else rows, rows[held_out]
        values = [
            fit_of(calibrated(each, training, learnt, names), training, scored).labels[:, names.index(label)]
            if len(each)
            else np.full(len(scored), np.nan)
            for each in (relations.take(slice(-1)), relations)
        ]
        errors.append(np.array(values) - training.rows.numbers(label)[scored])
    before, after = np.hstack(errors)
    common = np.isfinite(before) if len(relations) > 1 else np.isfinite(after)
    return Gain(rms(before), rms(after[common]), float(np.mean(np.isfinite(after) & ~common)))


def rms(errors: Floats) -> float:
    """Of the errors that are known; NaN if none is."""
    known = errors[np.isfinite(errors)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else np.nan
