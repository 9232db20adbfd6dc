from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.vetting import decision_on, runner_up, shortlist
from tests.engine.ratios.plain_search import pixels_of
from tests.engine.ratios.toy_library import toy_library

LIBRARY = toy_library()


@pytest.fixture(scope="module")
def search():
    return search_relations(LIBRARY, SearchSettings())


def decide(search, *choices):
    made = [decision_on(search, candidate, verdict) for candidate, verdict in choices]
    return {decision.key: decision for decision in made}


def pixels(search, candidate):
    return pixels_of(search, candidate)


def test_deciding_does_not_change_which_relations_are_listed(search):
    survivors = apply_cuts(search)
    best = survivors.independent
    decisions = decide(search, (best[0], Verdict.REJECTED), (best[2], Verdict.ACCEPTED))
    listed = shortlist(search, survivors, decisions)
    assert listed.candidates.tolist() == best.tolist()
    assert listed.relations.verdict[:3].tolist() == ["rejected", "unvetted", "accepted"]
    assert not listed.second_look.any()


def test_the_runner_up_is_the_best_candidate_that_the_rejected_relation_displaced(search):
    survivors = apply_cuts(search)
    first, *others = survivors.independent
    decisions = decide(search, (first, Verdict.REJECTED))
    offered = runner_up(search, survivors, shortlist(search, survivors, decisions), first)
    taken = set().union(*(pixels(search, other) for other in others))
    displaced = [
        candidate
        for candidate in survivors.passing[1:]
        if pixels(search, candidate) & pixels(search, first) and not pixels(search, candidate) & taken
    ]
    assert offered == displaced[0]
    promoted = shortlist(search, survivors, decisions | decide(search, (offered, Verdict.UNVETTED)))
    assert set(promoted.candidates) == {first, offered, *others}


@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from(Verdict)), max_size=25))
def test_relations_that_stand_never_share_a_pixel(search, choices):
    survivors = apply_cuts(search)
    decisions = decide(search, *((survivors.passing[place], verdict) for place, verdict in choices))
    listed = shortlist(search, survivors, decisions)
    standing = [pixels(search, c) for c in listed.candidates[listed.relations.verdict != "rejected"]]
    assert len(set().union(*standing)) == sum(map(len, standing))
    accepted = sum(decision.verdict == "accepted" for decision in decisions.values())
    assert listed.count(Verdict.ACCEPTED) + listed.n_accepted_elsewhere == accepted


def test_decisions_survive_a_repeated_search_and_a_changed_fit_is_marked(search):
    best = apply_cuts(search).independent
    decisions = decide(search, *((candidate, Verdict.ACCEPTED) for candidate in best))
    names = search.candidates.take(best).names()

    same = search_relations(LIBRARY, SearchSettings(min_rho=0.9))
    listed = shortlist(same, apply_cuts(same), decisions)
    assert listed.relations.take(listed.relations.verdict == "accepted").names() == names
    assert not listed.second_look.any()

    warmer = replace(LIBRARY, rows=LIBRARY.rows.with_columns({"teff": LIBRARY.rows["teff"] + 30}))
    moved = search_relations(warmer, SearchSettings())
    listed = shortlist(moved, apply_cuts(moved), decisions)
    assert listed.relations.take(listed.second_look).names() == names


def test_an_accepted_relation_keeps_its_place_against_a_better_newcomer(search):
    survivors = apply_cuts(search)
    best = survivors.passing[0]
    twin = next(c for c in survivors.passing[1:] if pixels(search, c) & pixels(search, best))
    listed = shortlist(search, survivors, decide(search, (twin, Verdict.ACCEPTED)))
    assert twin in listed.candidates
    assert best not in listed.candidates


def test_a_cut_hides_an_accepted_relation_and_says_so(search):
    worst = apply_cuts(search).independent[-1]
    tight = SearchSettings(max_precision=float(np.floor(search.candidates.precision[worst])))
    listed = shortlist(search, apply_cuts(search, tight), decide(search, (worst, Verdict.ACCEPTED)))
    assert (listed.count(Verdict.ACCEPTED), listed.n_accepted_elsewhere) == (0, 1)


def test_decisions_on_another_label_do_not_count(search):
    survivors = apply_cuts(search)
    other = replace(decision_on(search, survivors.independent[0], Verdict.ACCEPTED), target="logg")
    listed = shortlist(search, survivors, {other.key: other})
    assert (listed.count(Verdict.UNVETTED), listed.n_accepted_elsewhere) == (len(listed), 0)
