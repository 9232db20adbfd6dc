"""Running a search on the project's spectra, keeping it, and knowing when it is out of date."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search import RatioSearch, search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet, labelled_rows, sample_of
from specstudio.engine.ratios.vetting import Decision, listed_or_decided, shortlist
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.stars import USUAL_LABELS, identify_stars
from specstudio.engine.table import DataTable
from specstudio.io.relations.native import relation_record, relations_from_record
from specstudio.project.catalogue import (
    CATALOGUE_SHELVES,
    NO_IDS,
    Selection,
    Subset,
    catalogue,
    label_names,
    select,
    stellar_labels,
)
from specstudio.project.cepheids.labels import sync_labels
from specstudio.project.codec import fingerprint, stored_as, stored_fields
from specstudio.project.preparation import PREPARATION_SHELVES, preparation_inputs, prepare, resolution_for
from specstudio.project.results import Inputs, StoredResult
from specstudio.project.store import Cache, Edit, Project, Shelf


@dataclass(frozen=True)
class Request:
    """What the user asks for. Its cuts apply at once; the rest waits for the next search."""

    selection: Selection = Selection()
    settings: SearchSettings = SearchSettings()


@dataclass(frozen=True, eq=False)
class StoredSearch(StoredResult):
    """A search with the spectra on which its verdicts are given, which changed files could not give back."""

    title = "the search"
    request: Request
    date: str
    stack: SpectrumStack
    labels: DataTable
    searched: Ints
    """Rows of the stack, the training set first."""
    n_train: int
    funnel: dict[str, int]
    skipped: str = ""
    """What could not be prepared, if anything."""
    moved: str = ""
    """Which spectra were not at rest as their files said, if any."""

    @property
    def target(self) -> str:
        return self.request.settings.target

    @cached_property
    def training(self) -> TrainingSet:
        return TrainingSet(self.labels, self.stack, chosen=np.isin(np.arange(len(self.stack)), self.searched))

    def search_among(self, candidates: RelationSet, **counts: Any) -> RatioSearch:
        """The search, as far as these of its candidates tell it."""
        settings = self.request.settings
        blue, red = self.training.pairs_of(candidates).T
        sample = sample_of(self.labels, settings, self.searched, self.n_train)
        return RatioSearch(settings, sample, candidates, blue, red, **counts)

    def present_inputs(self, project: Project) -> Inputs:
        request = project.get(REQUESTS, self.target) or self.request
        if not request.settings.follows_from(self.request.settings):
            raise InputError("the settings have changed in a way that needs a new search.")
        present = search_inputs(project, rows_to_search(project, request), request.settings)
        # Other spectra have other labels and shifts too, which goes without saying.
        same = self.inputs.get("the spectra") in (None, present["the spectra"])
        return present if same else self.inputs | {"the spectra": present["the spectra"]}


stored_as(RelationSet, relation_record, relations_from_record)
stored_fields(Decision, "target centres verdict reason note precision ratios curve")
DECISIONS = Shelf("relation_decisions", Decision)
"""By `Decision.key`, which names the windows and not the search, so that decisions outlive it."""
REQUESTS = Shelf("relation_requests", Request)
"""The last for each label, and under no key the present one."""
SEARCHES = Shelf("relation_searches", StoredSearch)
"""By label, as are the next two."""
LISTS = Shelf("relation_lists", RelationSet)
"""The relations that were in the list, or had a decision, at the last search or decision."""
CANDIDATES = Cache("relation_candidates", RatioSearch)
LEFT_OUT = Shelf("relation_left_out", Subset)
"""Spectra that no relation is fitted to, for any label."""
SEARCH_SHELVES = (LEFT_OUT, *CATALOGUE_SHELVES, *PREPARATION_SHELVES, REQUESTS, SEARCHES)


def present_cuts(
    project: Project, searched: SearchSettings, wanted: SearchSettings | None = None
) -> SearchSettings:
    """Those settings with the project's cuts, or those of `wanted`, as far as no new search is needed."""
    if wanted is None:
        request = project.get(REQUESTS, searched.target)
        wanted = searched if request is None else request.settings
    return replace(
        searched,
        min_rho=max(wanted.min_rho, searched.min_rho),
        min_excursion=max(wanted.min_excursion, searched.min_excursion),
        max_precision=wanted.max_precision,
        min_precision_ratio=wanted.min_precision_ratio,
    )


def search_of(project: Project, stored: StoredSearch) -> RatioSearch:
    """With every candidate or, if that cache has been dropped, with the relations that were listed."""
    return (
        project.get(CANDIDATES, stored.target) or project.derived(_listed_searches, SEARCHES)[stored.target]
    )


def _listed_searches(project: Project) -> dict[str, RatioSearch]:
    lists = project.items(LISTS)
    return {label: stored.search_among(lists[label]) for label, stored in project.items(SEARCHES).items()}


def put_search(
    project: Project,
    edit: Edit,
    stored: StoredSearch,
    search: RatioSearch,
    cuts: SearchSettings | None = None,
) -> None:
    listed = shortlist(search, apply_cuts(search, cuts), project.items(DECISIONS))
    edit.put(SEARCHES, stored, stored.target)
    edit.put(CANDIDATES, search, stored.target)
    edit.put(LISTS, listed_or_decided(search, listed), stored.target)


def searchable(table: DataTable) -> list[str]:
    """The targets to offer: each label, and the usual ones together."""
    names = stellar_labels(table)
    usual = [name for name in USUAL_LABELS if name in names]
    return [", ".join(usual)] * (len(usual) > 1) + names


def left_out(project: Project) -> Ints:
    ids = project.setup(LEFT_OUT).ids
    return NO_IDS if ids is None else ids


def toggle_left_out(project: Project, ids: Ints) -> None:
    """Leave these spectra out of every relation or, if they all are, put them back."""
    before = left_out(project)
    back = np.isin(ids, before).all()
    after = np.setdiff1d(before, ids) if back else np.union1d(before, ids)
    project.put(f"{'Put back' if back else 'Leave out'} {len(ids):,} spectra", LEFT_OUT, Subset(ids=after))


def request_for_label(project: Project, target: str) -> Request:
    """A label brings back its own settings. A new one starts from the present ones, less those in a unit."""
    present = project.setup(REQUESTS)
    fresh, usual = (
        replace(present.settings, target=target, max_precision=None, teff_term=False),
        SearchSettings.usual(target),
    )
    if len(usual.labels + present.settings.labels) > 2:
        fresh = replace(fresh, min_rho=usual.min_rho, min_excursion=usual.min_excursion)
    return project.get(REQUESTS, target) or replace(present, settings=fresh)


def set_request(project: Project, request: Request) -> None:
    if request != project.setup(REQUESTS):
        with project.edit("Change the search settings") as edit:
            _put_request(edit, request)


def _put_request(edit: Edit, request: Request) -> None:
    for key in ("", request.settings.target):
        edit.put(REQUESTS, request, key)


def run_search(
    project: Project, request: Request, progress: Progress = SILENT, *, outsiders: bool = True
) -> tuple[StoredSearch, RatioSearch]:
    """With `outsiders`, spectra outside the selection are kept for comparison, where that costs little."""
    sync_labels(project)
    rows, everything = rows_to_search(project, request), catalogue(project)
    cheap = len(everything) <= 2 * len(rows) and resolution_for(project, everything) == resolution_for(
        project, rows
    )
    prepared = prepare(project, everything if outsiders and cheap else rows, progress.part(0, 0.5))
    training = TrainingSet(prepared.rows, prepared.stack, chosen=np.isin(prepared.rows["id"], rows["id"]))
    skipped, moved = (
        table.take(np.isin(table["id"], rows["id"])) for table in (prepared.skipped, prepared.moved)
    )
    prepared = replace(prepared, skipped=skipped, moved=moved)
    try:
        search = search_relations(training, request.settings, progress.part(0.5, 0.95))
    except InputError as error:
        raise InputError(f"{error} {prepared.skipped_summary()}".strip()) from error
    date = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    stored = StoredSearch(
        request,
        date,
        training.stack,
        training.rows,
        search.sample.rows,
        search.sample.n_train,
        apply_cuts(search).funnel,
        prepared.skipped_summary(),
        prepared.moved_summary(),
        inputs=search_inputs(project, rows, request.settings),
    )
    if project.path is not None:
        progress.report(0.95, "Storing the search")
        with project.edit("Search for relations") as edit:
            if not project.keys(REQUESTS):
                _put_request(edit, request)
            put_search(project, edit, stored, search)
            edit.log(
                f"Search {len(search.sample):,} spectra for relations", request.selection, request.settings
            )
    return stored, search


def rows_to_search(project: Project, request: Request) -> DataTable:
    rows = select(project, request.selection)
    rows = rows.take(~np.isin(rows["id"], left_out(project)))
    return rows.take(labelled_rows(rows, request.settings))


def search_inputs(project: Project, rows: DataTable, settings: SearchSettings) -> Inputs:
    used = {*settings.fitted_labels, *USUAL_LABELS, *(f"e_{name}" for name in settings.fitted_labels)}
    labels = {
        name: np.nan_to_num(rows.numbers(name), nan=np.inf) for name in sorted(used & set(label_names(rows)))
    }
    # Which rows share a star counts. How the stars are spelt or numbered does not.
    _, first, star = np.unique(identify_stars(rows).number, return_index=True, return_inverse=True)
    return {**preparation_inputs(project, rows), "their labels": fingerprint(labels, first[star])}
