"""The state of the vetting, and the edits that change it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.search import RatioSearch
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import Survivors, apply_cuts
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.ratios.vetting import (
    Decision,
    Shortlist,
    decision_on,
    listed_or_decided,
    runner_up,
    shortlist,
)
from specstudio.project.catalogue import catalogue, overlay, positions
from specstudio.project.relations.searching import DECISIONS, LISTS, StoredSearch, present_cuts, search_of
from specstudio.project.store import Project


@dataclass(frozen=True, eq=False)
class Vetting:
    stored: StoredSearch
    search: RatioSearch
    settings: SearchSettings
    """The search's own, with the present cuts."""
    survivors: Survivors
    listed: Shortlist

    @property
    def training(self) -> TrainingSet:
        return self.stored.training

    def runner_up(self, rejected: int) -> int | None:
        return runner_up(self.search, self.survivors, self.listed, rejected)

    def name(self, candidate: int) -> str:
        return self.search.candidates.take(np.array([candidate])).names()[0]


def vetting_of(
    project: Project,
    stored: StoredSearch,
    search: RatioSearch | None = None,
    cuts: SearchSettings | None = None,
) -> Vetting:
    search = search or search_of(project, stored)
    settings = present_cuts(project, search.settings, cuts)
    survivors = apply_cuts(search, settings)
    if not search.n_pairs:
        survivors = replace(survivors, funnel=stored.funnel)
    return Vetting(
        stored, search, settings, survivors, shortlist(search, survivors, project.items(DECISIONS))
    )


def with_present_decisions(project: Project, vetting: Vetting) -> Vetting:
    return replace(vetting, listed=shortlist(vetting.search, vetting.survivors, project.items(DECISIONS)))


def with_present_labels(project: Project, stored: StoredSearch) -> TrainingSet:
    """The searched spectra with the columns added since. The labels that were fitted stay as they were."""
    training, fitted = stored.training, stored.request.settings.fitted_labels
    table = catalogue(project)
    rows = positions(training.rows["id"], table["id"])
    return replace(training, rows=overlay(training.rows, table.without(*fitted), rows))


def decide(
    project: Project,
    vetting: Vetting,
    candidates: Iterable[int],
    verdict: Verdict,
    reason: str = "",
    note: str | None = None,
) -> None:
    """One step of undo, however many relations. Without a `note`, each keeps the one it has."""
    chosen = [int(candidate) for candidate in candidates]
    what = f"relation {vetting.name(chosen[0])}" if len(chosen) == 1 else f"{len(chosen):,} relations"
    notes = {candidate: decision.note for candidate, decision in vetting.listed.decisions.items()}
    made = {
        candidate: decision_on(
            vetting.search, candidate, verdict, reason, notes.get(candidate, "") if note is None else note
        )
        for candidate in chosen
    }
    _store(project, vetting, f"{verdict.verb} {what}", made)


def annotate(project: Project, vetting: Vetting, candidate: int, reason: str, note: str) -> None:
    """Change the words alone: the verdict stands, and so does any call for a second look."""
    before = vetting.listed.decisions.get(candidate) or decision_on(
        vetting.search, candidate, Verdict.UNVETTED
    )
    if (reason, note) != (before.reason, before.note):
        made = {candidate: replace(before, reason=reason, note=note)}
        _store(project, vetting, f"Annotate relation {vetting.name(candidate)}", made)


def promote(project: Project, vetting: Vetting, candidate: int) -> None:
    """Add a runner-up to the list, unvetted."""
    made = {candidate: decision_on(vetting.search, candidate, Verdict.UNVETTED)}
    _store(project, vetting, f"Add runner-up {vetting.name(candidate)}", made)


def _store(project: Project, vetting: Vetting, description: str, made: dict[int, Decision]) -> None:
    """With the relations themselves, if the list has gained some, so that no verdict rests on a cache."""
    relations, kept = (
        listed_or_decided(vetting.search, vetting.listed, *made),
        project.get(LISTS, vetting.stored.target),
    )
    with project.edit(description) as edit:
        for decision in made.values():
            edit.put(DECISIONS, decision, decision.key)
        if kept is None or not set(relations.names()) <= set(kept.names()):
            edit.put(LISTS, relations, vetting.stored.target)
