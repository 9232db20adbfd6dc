import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.flags import Flag, flag_text, has_flag
from specstudio.engine.folds import assign_folds, split_by_fold
from specstudio.engine.stars import Evidence, identify_stars
from specstudio.engine.table import DataTable

TRUTH = np.repeat(np.arange(40), 4)
FILES = np.array([f"spec{n}" for n in range(len(TRUTH))])
SPELLINGS = ("HD {}", "hd{}", "HD_{:06d}", "HD-{}")


def visits(seed=0, jitter=0.0):
    rng = np.random.default_rng(seed)
    return {
        name: (rng.normal(mean, spread, 40)[TRUTH] + jitter * spread * rng.normal(size=len(TRUTH)))
        for name, mean, spread in (("teff", 5500, 500), ("logg", 3, 1), ("feh", 0, 0.3))
    }


def pointings(jitter=1e-4):
    rng = np.random.default_rng(1)
    return {
        "ra": (rng.uniform(0, 360, 40)[TRUTH] + rng.normal(0, jitter, len(TRUTH))) % 360,
        "dec": rng.uniform(-80, 80, 40)[TRUTH] + rng.normal(0, jitter, len(TRUTH)),
    }


def same_partition(found, truth):
    return len(set(zip(found, truth, strict=True))) == len(set(found)) == len(set(truth))


SPELT = np.array([SPELLINGS[n % 4].format(100 + star) for n, star in enumerate(TRUTH)])
ALIASES = np.array([f"{('HD', 'HIP')[n % 2]} {star}" for n, star in enumerate(TRUTH)])
CASES = {
    "star, spelt four ways": ({"star": SPELT, **visits(jitter=0.2)}, Evidence.NAME),
    "object": ({"object": SPELT, **visits(jitter=0.2)}, Evidence.NAME),
    "name": ({"name": SPELT, **visits(jitter=0.2)}, Evidence.NAME),
    "position": ({**pointings(), **visits(jitter=0.2)}, Evidence.POSITION),
    "an object that is no star": ({"object": np.full(160, "SCIENCE"), **pointings()}, Evidence.POSITION),
    "two catalogues' names": ({"star": ALIASES, **pointings()}, Evidence.POSITION),
    "two catalogues' names, no position": ({"star": ALIASES, **visits()}, Evidence.LABELS),
    "one label": ({"teff": visits()["teff"]}, Evidence.LABELS),
    "labels that differ by 1 K": (visits(jitter=0.002), Evidence.LABELS),
    "a field's position": ({"star": SPELT, "ra": np.full(160, 9.0), "dec": np.full(160, 3.0)}, Evidence.NAME),
    "a position of zero": ({"ra": np.zeros(160), "dec": np.zeros(160), **visits()}, Evidence.LABELS),
    "Cepheids": ({"logp": TRUTH / 30, **visits(jitter=0.5)}, Evidence.PERIOD),
}


@pytest.mark.parametrize(("columns", "evidence"), CASES.values(), ids=CASES)
def test_visits_are_of_one_star(columns, evidence):
    stars = identify_stars(DataTable({"name": FILES} | columns))
    assert same_partition(stars.number, TRUTH) and same_partition(stars.name, TRUTH)
    assert evidence in stars.evidence
    assert str(stars).startswith("160 spectra of 40 stars, matched by")


def test_named_stars_stay_apart_though_a_rounded_label_repeats():
    table = DataTable({"star": SPELT, "teff": np.round(visits()["teff"], -3)})
    assert same_partition(identify_stars(table).number, TRUTH)


def test_many_distinct_stars_are_not_joined():
    rng = np.random.default_rng(0)
    metals = rng.normal(0, 0.3, 5000)
    labels = {f"x{n}_h": metals + rng.normal(0, 0.05, 5000) for n in range(15)}
    stars = identify_stars(DataTable({"teff": rng.normal(4800, 200, 5000), **labels}), list(labels))
    assert str(stars) == "5,000 spectra of 5,000 stars"


def test_stars_without_labels_are_not_one_star():
    teff = np.array([np.nan, np.nan, 5000, 5000, 6000])
    assert same_partition(identify_stars(DataTable({"teff": teff})).number, [0, 1, 2, 2, 3])


@given(st.integers(0, 1000), st.integers(2, 12))
def test_folds_keep_stars_whole_whatever_the_order_and_the_names(seed, n_folds):
    labels = DataTable(visits(seed))
    order = np.random.default_rng(seed).permutation(len(TRUTH))
    folds = assign_folds(identify_stars(labels.with_columns({"star": SPELT})).number, n_folds)
    again = assign_folds(identify_stars(labels.take(order).with_columns({"name": FILES})).number, n_folds)
    assert np.array_equal(again, folds[order])
    assert np.all(folds.reshape(40, 4) == folds[::4, None])
    assert np.ptp(np.bincount(folds, minlength=n_folds)) <= 4


def test_few_stars_are_a_fold_each():
    held = [rows.tolist() for _, rows in split_by_fold(np.array([7, 3, 7, 9]), 5)]
    assert sorted(held) == [[0, 2], [1], [3]]


class Trouble(Flag):
    FIT = "fit", "It does not fit."
    POOR_FIT = "poor_fit", "It fits poorly.", True


def test_flags_are_matched_as_whole_words():
    column = np.array([flag_text([Trouble.POOR_FIT]), "", flag_text(Trouble), "other"])
    assert has_flag(column, *Trouble.doubtful()).tolist() == [False, False, True, False]
    assert [flag.meaning for flag in Trouble.among(column[0])] == ["It fits poorly."]
