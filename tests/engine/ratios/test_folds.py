from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.calibration import calibrated, errors_of, gain_of_last, rms
from specstudio.engine.ratios.folds import held_out_errors, search_in_folds
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.engine.ratios.search import search_relations
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from tests.engine.ratios.toy_library import toy_library
from tests.thermometry import trained

SETTINGS = SearchSettings(max_precision=150)
LIBRARY = toy_library(200, n_stars=100)
RELATIONS = trained(LIBRARY, SETTINGS)


@pytest.fixture(scope="module")
def folds():
    return search_in_folds(LIBRARY, SETTINGS)


@pytest.fixture(scope="module")
def unvetted(folds):
    return held_out_errors(LIBRARY, SETTINGS, folds, RELATIONS)


def test_no_step_of_a_fold_sees_its_held_out_stars(folds, unvetted):
    first = folds[0]
    assert not set(LIBRARY.rows["star"][first.held_out]) & set(LIBRARY.rows["star"][first.seen])
    assert sorted(unvetted.rows) == list(range(len(LIBRARY)))
    teff = LIBRARY.rows["teff"].copy()
    teff[first.held_out] += 500
    relabelled = replace(LIBRARY, rows=LIBRARY.rows.with_columns({"teff": teff}))
    again = held_out_errors(relabelled, SETTINGS, folds[:1], RELATIONS).errors["median"]
    assert again == pytest.approx(unvetted.errors["median"][: len(again)] - 500)


@pytest.mark.parametrize("naming", ["one spelling", "four spellings", "none"])
def test_four_visits_of_each_star_quote_the_error_on_new_stars(naming):
    """Each star has lines and a label error of its own, which a leak between folds would learn."""
    rng, stars = np.random.default_rng(1), toy_library(460, n_stars=460, gaps=False, noise=0.02)
    stars = replace(
        stars, rows=stars.rows.with_columns({"teff": stars.rows["teff"] + rng.normal(0, 40, 460)})
    )
    which = rng.permutation(np.repeat(np.arange(100), 4))
    visits = stars.take(which)
    flux = visits.stack.flux * (1 + 0.001 * rng.standard_normal(visits.stack.flux.shape))
    spellings = ["HD {}", "HD{}", "hd_{}", "Hd  {}"][: 1 if naming == "one spelling" else 4]
    names = np.array([rng.choice(spellings).format(1000 + star) for star in which])
    rows = visits.rows.with_columns({"name": np.arange(400).astype(str), "star": names})
    visits = replace(
        visits, rows=rows.without("star" * (naming == "none")), stack=replace(visits.stack, flux=flux)
    )
    settings = SearchSettings(max_precision=250, min_rho=0.9)
    relations = trained(visits, settings)
    quoted = held_out_errors(visits, settings, search_in_folds(visits, settings), relations)
    assert "400 spectra of 100 stars" in quoted.describe(visits)
    for method in ("covariance", "median"):
        true = rms(errors_of(relations, stars, np.arange(100, 460), method))
        assert quoted.rms[method] == pytest.approx(true, rel=0.25)


@pytest.mark.parametrize("method", ["covariance", "median", "best"])
def test_the_folds_measure_as_the_thermometer_does(method):
    library = toy_library(12, seed=0, gaps=False, noise=0.0)
    thermometer = Thermometer(RELATIONS, (), ThermometerSettings(method, rv=0.0, remove_cosmic_rays=False))
    spectra = (library.stack.spectrum(row) for row in range(12))
    direct = [thermometer.measure(replace(each, error=1e-6 * each.flux)).estimate.value for each in spectra]
    in_folds = errors_of(RELATIONS, library, np.arange(12), method) + library.rows["teff"]
    assert in_folds == pytest.approx(direct, abs=0.5)


def test_spectra_that_a_folds_own_relations_miss_still_count(folds, unvetted):
    emptied = (replace(folds[0], pairs=folds[0].pairs[:0]), *folds[1:])
    errors = held_out_errors(LIBRARY, SETTINGS, emptied, RELATIONS)
    assert np.isfinite(errors.errors["covariance"]).all()
    assert errors.rms["covariance"] == pytest.approx(unvetted.rms["covariance"], rel=0.2)


def test_a_part_of_the_set_has_its_own_error_and_never_less_than_the_whole(folds, unvetted):
    whole = unvetted.rms["covariance"]
    one, most = (
        held_out_errors(LIBRARY, SETTINGS, folds, RELATIONS.take(rows), unvetted).rms["covariance"]
        for rows in (slice(-1, None), slice(-1))
    )
    assert whole <= most < one / 1.5


def test_one_star_cannot_be_cross_validated():
    with pytest.raises(InputError, match="too few stars"):
        search_in_folds(toy_library(n_stars=1), SETTINGS)


def test_a_new_line_gains_and_a_twin_of_an_accepted_relation_does_not():
    library, rows = toy_library(150, n_stars=150, gaps=False), np.arange(150)
    search = search_relations(library, SETTINGS)
    best, *others = apply_cuts(search).independent

    def gain(*candidates):
        return gain_of_last(search.candidates.take(np.array(candidates)), library, rows)

    alone, one = gain(best), calibrated(search.candidates.take(np.array([best])), library, rows)
    assert np.isnan(alone.without)
    assert alone.with_it == pytest.approx(rms(errors_of(one, library, rows)), rel=0.2)
    twin = np.flatnonzero((search.blue == search.blue[best]) & (np.abs(search.red - search.red[best]) == 1))[
        0
    ]
    gains = [gain(best, other) for other in (twin, *others[:3])]
    assert gains[0].without == pytest.approx(alone.with_it, rel=0.1)
    assert gains[0].with_it > 0.93 * alone.with_it
    assert min(each.with_it for each in gains) < 0.85 * alone.with_it
