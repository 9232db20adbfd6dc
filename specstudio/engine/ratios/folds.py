"""The error on stars that no step has seen: nested cross-validation, with folds grouped by star.

The whole search is repeated without each fold's stars, and the thermometer then measures them.
"""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.folds import split_by_fold
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.calibration import (
    calibrated,
    errors_of,
    fit_of,
    labels_of,
    modelled_labels,
    rms,
)
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.joint_training import with_tested_errors
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search import fit_pairs, search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import MIN_SPECTRA, TrainingSet, labelled_rows

FOLDS = 5
"""Each search then sees four fifths of the stars, which overstates the error only a little."""
MOST_HELD_OUT = 600
"""Spectra scored in each fold. More would not make the error better known."""


@dataclass(frozen=True, eq=False)
class Fold:
    seen: Ints
    held_out: Ints
    pairs: Ints
    """The windows that a search of the rows `seen` ends with, as `fit_pairs` takes them."""

    def stand_ins(self, chosen: Ints, width: int) -> Ints:
        """For each chosen pair, this fold's own that overlaps it most or, if none does, the pair itself."""
        if not len(self.pairs):
            return chosen
        apart = np.abs(chosen[:, None, :2, None] - self.pairs[None, :, None, :2])
        overlap = np.maximum(width - apart, 0).sum(axis=(2, 3)) * (chosen[:, None, 2] == self.pairs[:, 2])
        return np.unique(
            np.where(overlap.any(axis=1)[:, None], self.pairs[overlap.argmax(axis=1)], chosen), axis=0
        )


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    rows: Ints
    errors: dict[str, Floats]
    """Measured minus label for each of `rows`, by way of combining the first label and by name for the joint
    fit's others. NaN where the set covers nothing."""
    pulls: Floats
    """[row, label]: the joint fit's errors over its formal ones."""
    misfits: Floats
    sizes: tuple[int, ...]
    """The number of relations in each fold."""
    least: dict[str, float]
    """For a set chosen by someone who saw every star: the rms of the unvetted list, which bounds its own."""

    @property
    def rms(self) -> dict[str, float]:
        """The errors to quote."""
        own = {method: rms(errors) for method, errors in self.errors.items()}
        return {
            name: max(error, self.least.get(name, 0)) for name, error in own.items() if np.isfinite(error)
        }

    def applied_to(self, relations: RelationSet, training: TrainingSet) -> RelationSet:
        """The calibrated set that was tested, with these as its errors."""
        assert relations.joint is not None
        names, quoted = relations.joint.labels, self.rms
        keys = (Combination.COVARIANCE, *names[1:])
        widening = [quoted.get(key, 1) / (rms(self.errors[key]) if key in quoted else 1) for key in keys]
        labels = labels_of(training, self.rows, names)
        joint = with_tested_errors(
            relations.joint, labels, self.pulls * widening, self.misfits, training.stars.take(self.rows).count
        )
        unreported = set(names) - set(joint.reported)
        return replace(
            relations, joint=joint, cross_validated={k: e for k, e in quoted.items() if k not in unreported}
        )

    def describe(self, training: TrainingSet) -> str:
        missed = np.isnan(self.errors[Combination.COVARIANCE]).sum()
        sentences = [
            f"Tested on {training.stars.take(self.rows)}, in {len(self.sizes)} folds.",
            "For each, the search, cuts and joint model were repeated on the other stars,",
            f"which gave {min(self.sizes)} to {max(self.sizes)} relations.",
            f"{missed:,} spectra cover none of the set, and would get no result." if missed else "",
            "The error includes that of the labels.",
            "Your vetting has seen every star, so it is never put below the unvetted list's."
            if self.least
            else "",
        ]
        return " ".join(filter(None, sentences))


def _splits(training: TrainingSet, settings: SearchSettings) -> list[tuple[Ints, Ints]]:
    rows = labelled_rows(training.rows, settings, training.chosen)
    splits = split_by_fold(training.stars.number[rows], FOLDS, settings.seed)
    return [(rows[seen], rows[held_out]) for seen, held_out in splits]


def _pairs(training: TrainingSet, settings: SearchSettings, relations: RelationSet) -> Ints:
    numbers = (relations.predicts[:, None] == np.array(settings.labels)).argmax(axis=1)
    return np.column_stack([training.pairs_of(relations), numbers])


def can_cross_validate(training: TrainingSet, settings: SearchSettings) -> bool:
    return all(len(seen) >= MIN_SPECTRA for seen, _ in _splits(training, settings))


def search_in_folds(
    training: TrainingSet, settings: SearchSettings, progress: Progress = SILENT
) -> tuple[Fold, ...]:
    if not can_cross_validate(training, settings):
        raise InputError(
            f"There are too few stars to hold some out: {MIN_SPECTRA} spectra of other stars must remain."
        )
    splits, folds = _splits(training, settings), []
    for number, (seen, held_out) in enumerate(splits):
        step = progress.part(number / len(splits), (number + 1) / len(splits))
        search = search_relations(training.choosing(seen), settings, step)
        by_star = held_out[np.argsort(training.stars.number[held_out], kind="stable")]
        pairs = _pairs(training, settings, search.candidates.take(apply_cuts(search).independent))
        folds.append(Fold(seen, by_star[:: -(-len(by_star) // MOST_HELD_OUT)], pairs))
    return tuple(folds)


@one_blas_thread()
def held_out_errors(
    training: TrainingSet,
    settings: SearchSettings,
    folds: tuple[Fold, ...],
    chosen: RelationSet,
    unvetted: HeldOutErrors | None = None,
    progress: Progress = SILENT,
) -> HeldOutErrors:
    """Of the search's own list or, given the `unvetted` errors of that, of a set chosen from it.

    Each fold measures with its own list, or with stand-ins for the chosen set. A spectrum that those cannot
    measure, though the user's set would, is measured with that set's windows, fitted without its star.
    """
    wanted, parts, sizes = _pairs(training, settings, chosen), [], []
    names = modelled_labels(chosen, training, labelled_rows(training.rows, settings, training.chosen))
    medians = (Combination.MEDIAN, Combination.BEST)

    def measured(fold: Fold, pairs: Ints, rows: Ints) -> Floats:
        """[row, (the joint fit's errors, its pulls, its misfit, the medians' errors)]"""
        if not (len(pairs) and len(rows)):
            return np.full((len(rows), 2 * len(names) + 1 + len(medians)), np.nan)
        relations = calibrated(
            fit_pairs(training.choosing(fold.seen), settings, pairs), training, fold.seen, names
        )
        fit = fit_of(relations, training, rows)
        errors = fit.labels - labels_of(training, rows, names)
        pulls = errors / np.sqrt(np.diagonal(fit.formal, axis1=1, axis2=2))
        return np.column_stack(
            [errors, pulls, fit.misfit, *(errors_of(relations, training, rows, m) for m in medians)]
        )

    for number, fold in enumerate(folds):
        progress.report(number / len(folds), "Testing on unseen stars")
        pairs = fold.pairs if unvetted is None else fold.stand_ins(wanted, settings.window_pixels)
        found = measured(fold, pairs, fold.held_out)
        missed = np.isnan(found[:, 0])
        found[missed] = measured(fold, wanted, fold.held_out[missed])
        parts.append(found)
        sizes.append(len(pairs) or len(wanted))
    joint, pulls, misfits, by_median = np.split(
        np.vstack(parts), np.cumsum([len(names), len(names), 1]), axis=1
    )
    keys = map(str, (Combination.COVARIANCE, *names[1:], *medians))
    return HeldOutErrors(
        np.concatenate([fold.held_out for fold in folds]),
        dict(zip(keys, np.hstack([joint, by_median]).T, strict=True)),
        pulls,
        misfits[:, 0],
        tuple(sizes),
        unvetted.rms if unvetted else {},
    )
