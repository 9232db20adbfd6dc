"""The error on unseen stars of a set from the project's search, kept for as long as it is true of it."""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.folds import Fold, HeldOutErrors, held_out_errors, search_in_folds
from specstudio.project.codec import fingerprint
from specstudio.project.relations.vetting import Vetting
from specstudio.project.store import Cache, Project


@dataclass(frozen=True, eq=False)
class TestedSearch:
    made_for: str
    folds: tuple[Fold, ...]
    errors: dict[str, HeldOutErrors]
    """Of the unvetted list under no key, and of the set last chosen from it under its `_key`."""


TESTED = Cache("relation_folds", TestedSearch)
"""By label."""


def _made_for(vetting: Vetting) -> str:
    return fingerprint(vetting.stored.inputs, vetting.training.rows["id"], vetting.settings)


def _key(vetting: Vetting, rows: Ints) -> str:
    candidates = vetting.listed.candidates[rows]
    whole = np.array_equal(candidates, vetting.survivors.independent)
    return "" if whole else fingerprint(vetting.search.blue[candidates], vetting.search.red[candidates])


def _tested(project: Project, vetting: Vetting) -> TestedSearch | None:
    tested = project.get(TESTED, vetting.settings.target)
    return tested if tested and tested.made_for == _made_for(vetting) else None


def known_errors(project: Project, vetting: Vetting, rows: Ints) -> HeldOutErrors | None:
    tested = _tested(project, vetting)
    return tested.errors.get(_key(vetting, rows)) if tested else None


def errors_on_unseen_stars(
    project: Project, vetting: Vetting, rows: Ints, progress: Progress = SILENT
) -> HeldOutErrors:
    """Of these rows of the list."""
    if known := known_errors(project, vetting, rows):
        return known
    training, settings, key = vetting.training, vetting.settings, _key(vetting, rows)
    if (tested := _tested(project, vetting)) is None:
        folds = search_in_folds(training, settings, progress.part(0, 0.6))
        unvetted = vetting.search.candidates.take(vetting.survivors.independent)
        errors = held_out_errors(training, settings, folds, unvetted, None, progress.part(0.6, 0.8))
        tested = TestedSearch(_made_for(vetting), folds, {"": errors})
    if key:
        chosen, whole = vetting.listed.relations.take(rows), tested.errors[""]
        errors = held_out_errors(training, settings, tested.folds, chosen, whole, progress.part(0.8, 1))
        tested = replace(tested, errors={"": whole, key: errors})
    with project.edit("Measure the error on unseen stars", undoable=False) as edit:
        edit.put(TESTED, tested, settings.target)
        edit.log(f"Test {len(rows):,} relations in {len(tested.folds)} folds by star", settings)
    return tested.errors[key]
