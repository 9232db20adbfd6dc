"""Each fault is planted in a relation that is otherwise clean."""

from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.ratios.hints import hints_for
from specstudio.engine.ratios.inspection import Role, inspect, pseudo_normalised, region_of
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.vetting import Reason
from tests.engine.ratios.toy_library import toy_library

N = 300
RNG = np.random.default_rng(1)
DEPTH, PHASE, NOISE = RNG.uniform(0, 0.5, N), RNG.random(N), RNG.normal(0, 20, N)
INSTRUMENT = RNG.choice(["HARPS", "UVES"], N)
BASE = toy_library(N, 40, gaps=False)


def planted(fault=0.0, start=5000.0, missing=slice(0), chosen=None):
    flux = np.ones_like(BASE.stack.flux)
    flux[:, 10:15] -= DEPTH[:, None]
    flux[missing] = np.nan
    columns = {"teff": 6500 - 4000 * DEPTH + NOISE - fault, "phase": PHASE, "instrument": INSTRUMENT}
    stack = replace(BASE.stack, flux=flux, wave=BASE.stack.wave * start / 5000)
    training = replace(BASE, stack=stack, rows=BASE.rows.with_columns(columns), chosen=chosen)
    search = search_relations(training, SearchSettings(min_rho=0.8))
    candidate = int(np.flatnonzero((search.blue == 10) & (search.red == 20))[0])
    return search, training, candidate


def hints(**faults):
    search, training, candidate = planted(**faults)
    return hints_for(inspect(search, training, candidate), training)


def test_a_clean_relation_has_no_hints():
    assert hints() == ()


@pytest.mark.parametrize(
    ("faults", "reason", "words"),
    [
        ({"fault": 50 * BASE.rows["logg"]}, Reason.TREND, "log g: +4"),
        ({"fault": 40 * np.sin(2 * np.pi * PHASE)}, Reason.TREND, "phase: ±"),
        ({"fault": 40 * np.sin(25 * DEPTH)}, Reason.CURVATURE, "K rms"),
        ({"fault": RNG.normal(0, 60, 30)[np.arange(N) % 30]}, Reason.STARS, "K rms"),
        ({"fault": 60 * (INSTRUMENT == "UVES")}, Reason.INSTRUMENTS, "29 K rms"),
        ({"missing": slice(60, None)}, Reason.COVERAGE, "60 of 300"),
        ({"missing": DEPTH > 0.25}, Reason.COVERAGE, "only 5"),
        ({"start": 6865}, Reason.CONTAMINATED, "B band"),
    ],
)
def test_a_planted_fault_is_named_and_nothing_else(faults, reason, words):
    found = hints(**faults)
    assert {hint.reason for hint in found} == {reason}
    assert words in found[0].text


def test_inspection_finds_the_clipped_spectra_and_those_outside_the_subset():
    fault = np.where(np.arange(N) == 7, 500.0, 0)
    search, training, candidate = planted(fault, missing=slice(20, 25), chosen=np.arange(N) < 280)
    seen = inspect(search, training, candidate)
    relation = seen.relation
    assert seen.role[7] == Role.CLIPPED
    assert seen.residual[7] == pytest.approx(500, abs=60)
    counts = [5, relation.n_train[0], relation.n_test[0], relation.n_clipped[0], 20]
    assert np.bincount(seen.role).tolist() == counts
    assert seen.residual[seen.role == Role.TEST].std(ddof=1) == pytest.approx(relation.precision[0])
    region = region_of(search, training, candidate, seen)
    assert np.all(np.diff(region.label) >= 0)
    assert region.flux[0].min() < 0.55 < 0.95 < region.flux[-1].min()


def test_spectra_are_scaled_by_their_99th_percentile():
    flux = np.random.default_rng(0).uniform(1, 2, (3, 70))
    flux[1, :30] = np.nan
    expected = flux / np.nanpercentile(flux, 99, axis=1, keepdims=True)
    np.testing.assert_allclose(pseudo_normalised(flux), expected)
