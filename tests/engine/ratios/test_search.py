from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Cancelled, Progress
from specstudio.engine.ranges import parse_intervals
from specstudio.engine.ratios import screening
from specstudio.engine.ratios.looser_cuts import FEWEST, looser_cuts
from specstudio.engine.ratios.search import fit_pairs, search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet, draw_sample
from tests.engine.ratios.plain_search import pixels_of, plain_search
from tests.engine.ratios.toy_library import toy_library

WITH_TEFF = {
    "target": "logg",
    "teff_term": True,
    "min_rho": 0.8,
    "max_separation": 8,
    "min_precision_ratio": 1,
}


@pytest.fixture(scope="module")
def library():
    return toy_library()


def assert_matches_plain_search(training, settings):
    search = search_relations(training, settings)
    survivors, sample = apply_cuts(search), search.sample
    flux, limit = training.stack.flux[sample.rows], search.precision_limit(settings)
    funnel, fits, independent = plain_search(flux, sample.label, sample.n_train, settings, limit, sample.teff)
    pairs = list(zip(search.blue.tolist(), search.red.tolist(), strict=True))
    assert list(survivors.funnel.values()) == funnel
    assert [pairs[row] for row in survivors.independent] == independent
    rows = np.flatnonzero(np.isfinite(search.candidates.precision))
    for name in fits[pairs[rows[0]]] if len(rows) else ():
        expected = [fits[pairs[row]][name] for row in rows]
        assert getattr(search.candidates, name)[rows] == pytest.approx(expected, rel=1e-5, abs=1e-5)
    return search, funnel


@pytest.mark.parametrize(
    "settings",
    [
        SearchSettings(method="paper"),
        SearchSettings(max_separation=12),
        SearchSettings(**WITH_TEFF),
        SearchSettings(**WITH_TEFF, method="paper"),
    ],
    ids=["paper", "curved", "curved with Teff", "paper with Teff"],
)
def test_the_funnel_and_every_fit_match_the_plain_search(library, settings):
    search, funnel = assert_matches_plain_search(library, settings)
    assert funnel == sorted(funnel, reverse=True)
    assert funnel[0] > funnel[1]
    assert funnel[-1] > 0
    assert search.candidates.n_clipped.max() > 0


@given(
    seed=st.integers(0, 1000),
    n_spectra=st.integers(25, 70),
    width=st.integers(1, 7),
    reach=st.integers(1, 9),
    clipped=st.integers(0, 3),
)
def test_any_windows_and_gaps_match_the_plain_search(seed, n_spectra, width, reach, clipped):
    settings = SearchSettings(
        method="paper",
        window_pixels=width,
        max_separation=reach,
        max_clipped=clipped,
        clip_sigma=2,
        seed=seed,
    )
    assert_matches_plain_search(toy_library(n_spectra, 130, seed=seed), settings)


def test_summing_over_spectra_in_parts_changes_nothing(library, monkeypatch):
    whole = search_relations(library, SearchSettings())
    monkeypatch.setattr(screening, "SPECTRA_AT_ONCE", 50)
    assert search_relations(library, SearchSettings()).candidates.rho == pytest.approx(whole.candidates.rho)


def test_the_coefficients_reproduce_the_test_statistics(library):
    settings = SearchSettings(**WITH_TEFF, max_clipped=0)
    search = search_relations(library, settings)
    best, sample = apply_cuts(search).independent, search.sample
    relations = search.candidates.take(best)
    residuals = relations.predict(library.ratios(relations, sample.rows), sample.teff) - sample.label[:, None]
    assert np.nanmean(residuals[sample.n_train :], axis=0) == pytest.approx(relations.accuracy)
    assert np.nanstd(residuals[sample.n_train :], axis=0, ddof=1) == pytest.approx(relations.precision)
    assert relations.unit == "dex"


def test_the_default_finds_a_tight_curved_relation_that_pearson_loses():
    library = toy_library(n_pixels=60, gaps=False)
    depth = np.linspace(0, 0.6, len(library))
    flux = np.ones_like(library.stack.flux)
    flux[:, :5] -= depth[:, None]
    teff = 6500 - 5000 * (0.6 - depth) ** 2 + np.random.default_rng(0).normal(0, 10, len(depth))
    curved = TrainingSet(library.rows.with_columns({"teff": teff}), replace(library.stack, flux=flux))
    counts = {
        method: len(
            apply_cuts(search_relations(curved, SearchSettings(method=method, min_rho=0.99))).independent
        )
        for method in ("paper", "auto")
    }
    assert counts["paper"] == 0 < counts["auto"]


def test_tighter_cuts_give_what_a_new_search_gives(library):
    tight = SearchSettings(min_rho=0.96, min_excursion=0.3, max_precision=80, min_precision_ratio=5)
    loose = search_relations(library, SearchSettings(min_rho=0.8, min_excursion=0.05))
    assert apply_cuts(loose, tight).funnel == apply_cuts(search_relations(library, tight)).funnel
    with pytest.raises(InputError, match="new search"):
        apply_cuts(loose, SearchSettings(min_rho=0.7))


@pytest.mark.parametrize(
    "cut", [{"min_rho": 0.99999}, {"min_excursion": 90}, {"max_precision": 1}, {"min_precision_ratio": 1e9}]
)
def test_an_empty_cut_is_named_and_the_suggested_one_gives_a_set(library, cut):
    search = search_relations(library, SearchSettings(**cut))
    before = apply_cuts(search)
    assert next(step for step, count in before.funnel.items() if not count) in before.empty_cut
    looser = looser_cuts(library, search, search.settings)
    assert set(cut) <= set(looser.changes)
    count = len(apply_cuts(search_relations(library, replace(search.settings, **looser.changes))).independent)
    assert count >= FEWEST
    assert f"about {count} pass" in looser.text


def test_no_cuts_are_suggested_for_a_label_that_no_ratio_follows(library):
    noise = np.random.default_rng(0).normal(size=len(library.rows))
    library = replace(library, rows=library.rows.with_columns({"feh": noise}))
    search = search_relations(library, SearchSettings("feh"))
    looser = looser_cuts(library, search, search.settings)
    assert not looser.changes
    assert looser.text.startswith("No sensible cuts give a usable set: |ρ| above 0.7")


def test_a_sample_that_runs_into_hot_stars_is_to_be_narrowed_and_not_loosened(library):
    teff = np.r_[[30_000.0] * 12, library.rows["teff"][12:]]
    library = replace(library, rows=library.rows.with_columns({"teff": teff}))
    search = search_relations(library, SearchSettings())
    looser = looser_cuts(library, search, search.settings)
    assert not looser.changes and "to 30000 K" in looser.text


def test_independent_relations_share_no_pixel(library):
    search = search_relations(library, SearchSettings())
    pixels = [pixels_of(search, candidate) for candidate in apply_cuts(search).independent]
    assert len(pixels) > 3
    assert len(set().union(*pixels)) == sum(map(len, pixels))


def test_the_papers_training_set_covers_the_label_more_evenly():
    sample = draw_sample(toy_library(2000, 30, gaps=False), SearchSettings(method="paper"))
    assert sample.n_train == 1400
    assert sorted(sample.rows) == list(range(2000))
    assert np.mean(sample.label[:1400] > 6000) > 5 * np.mean(sample.label[1400:] > 6000)


@pytest.mark.parametrize(("method", "most"), [("auto", 8), ("paper", 4)])
def test_removing_a_spectrum_or_shuffling_them_barely_alters_the_split(library, method, most):
    def training_names(training):
        sample = draw_sample(training, SearchSettings(method=method))
        return set(training.rows["name"][sample.rows[: sample.n_train]])

    whole = training_names(library)
    assert training_names(replace(library, rows=library.rows.take(slice(None, None, -1)))) == whole
    assert len(training_names(library.choosing(np.arange(1, len(library)))) ^ whole) <= most


def test_spectra_without_the_label_are_left_out(library):
    teff = np.where(np.arange(len(library)) < 10, np.nan, library.rows["teff"])
    search = search_relations(
        replace(library, rows=library.rows.with_columns({"teff": teff})), SearchSettings()
    )
    same = search_relations(library.choosing(np.arange(10, len(library))), SearchSettings())
    assert apply_cuts(search).funnel == apply_cuts(same).funnel


def test_a_search_can_be_kept_to_a_range(library):
    found = search_relations(library, SearchSettings(ranges="5000-5025")).candidates
    everywhere = search_relations(library, SearchSettings()).candidates
    assert 0 < len(found) == np.sum(everywhere.extent[:, 1] <= 5025) < len(everywhere)


def test_ranges_are_read_as_people_type_them():
    assert parse_intervals("5100 – 5400 Å; 6700:6400, gaia rvs") == ((5100, 5400), (6400, 6700), (8450, 8720))
    assert parse_intervals("4most") == parse_intervals("4MOST-HR") != parse_intervals("weave")
    with pytest.raises(InputError, match="not a wavelength range"):
        parse_intervals("blue")


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        (SearchSettings(), 10, "at least 20 spectra"),
        (SearchSettings(target="star"), 120, "holds text"),
        (SearchSettings(target="mass"), 120, "no column 'mass'"),
        (SearchSettings(ranges="Gaia RVS"), 120, "no room"),
    ],
)
def test_what_cannot_be_searched_is_refused(library, settings, rows, message):
    with pytest.raises(InputError, match=message):
        search_relations(library.choosing(np.arange(rows)), settings)


def test_a_search_can_be_cancelled(library):
    class Cancelling(Progress):
        def report(self, fraction, message=""):
            raise Cancelled

    with pytest.raises(Cancelled):
        search_relations(library, SearchSettings(), Cancelling())


def test_by_default_no_relation_turns_over_and_a_corrupt_spectrum_bends_none():
    library = toy_library(gaps=False, noise=0.02)
    flux = library.stack.flux.copy()
    flux[np.argsort(library.rows["teff"])[60], ::45] *= 40
    corrupt = replace(library, stack=replace(library.stack, flux=flux))
    turning, bend, pair = {}, {}, np.array([[18, 45, 0]])
    for method in ("auto", "paper"):
        settings = SearchSettings(method=method, min_rho=0.3, max_separation=8, train_fraction=0.9)
        found = search_relations(corrupt, settings).candidates
        turning[method] = np.sum(found.slope(found.ratio_min) * found.slope(found.ratio_max) < -1e-3)
        clean, spoilt = (fit_pairs(each, settings, pair) for each in (library, corrupt))
        ratios = library.ratios(clean, np.arange(120))
        bend[method] = np.abs(spoilt.predict(ratios) - clean.predict(ratios)).max()
    assert turning["auto"] == 0 < turning["paper"]
    assert bend["auto"] < 10 < 50 < bend["paper"]


def test_by_default_the_test_stars_span_the_range_and_visits_stay_together():
    library = toy_library(100, 30, n_stars=100, gaps=False).take(np.repeat(np.arange(100), 3))
    sample = draw_sample(library, SearchSettings())
    train, test = np.split(sample.label, [sample.n_train])
    assert not set(train) & set(test)
    assert len(test) / 300 == pytest.approx(0.3, abs=0.04)
    assert np.percentile(test, [10, 50, 90]) == pytest.approx(np.percentile(train, [10, 50, 90]), abs=120)


def test_spectra_with_large_errors_in_their_labels_count_for_little():
    library = toy_library(200, 60, gaps=False)
    doubted = np.arange(200) % 3 == 0
    labels = {"teff": library.rows["teff"] + 250 * doubted, "e_teff": np.where(doubted, 300.0, 20)}
    biases = []
    for method in ("auto", "paper"):
        settings = SearchSettings(method=method, min_rho=0.8)
        found = search_relations(
            replace(library, rows=library.rows.with_columns(labels)), settings
        ).candidates
        biases.append(np.mean(found.predict(library.ratios(found, np.arange(200))).T - library.rows["teff"]))
    assert abs(biases[0]) < 15 < 60 < biases[1]


def test_several_labels_take_turns_and_share_no_pixel():
    library, settings = toy_library(gaps=False), SearchSettings.usual("logg,teff")
    search = search_relations(library, settings)
    best = apply_cuts(search).independent
    assert settings.target == "teff, logg"
    assert set(search.candidates.predicts[best[:4]]) == {"teff", "logg"}
    assert len(set.union(*(pixels_of(search, candidate) for candidate in best))) == 10 * len(best)
    gravity = search.candidates.one(next(row for row in best if search.candidates.predicts[row] == "logg"))
    found = gravity.predict(library.ratios(gravity, np.arange(120)), library.rows["teff"])[:, 0]
    assert gravity.unit == "dex" and np.std(found - library.rows["logg"]) < 0.15
