import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.table import DataTable
from specstudio.project.means import means_by
from specstudio.project.quantities import error_remark, errors

NAN = np.nan


def table_of(**columns):
    return DataTable({name: np.array(values) for name, values in columns.items()})


@given(st.lists(st.tuples(st.sampled_from(["a", "b", ""]), st.integers(-9, 9) | st.just(NAN)), min_size=1))
def test_means_agree_with_the_standard_library(rows):
    table = table_of(star=[star for star, _ in rows], x=[1e6 + x for _, x in rows])
    means = means_by(table, "star", ["x"])
    for group, found in enumerate(map(means.table.row, range(len(means.table)))):
        own = [1e6 + x for star, x in rows if star == found["star"] and x == x]
        assert np.array_equal(means.group == group, table["star"] == found["star"])
        scatter = statistics.stdev(own) if len(set(own)) > 1 else NAN
        expected = [len(own), statistics.mean(own or [NAN]), scatter, scatter / len(own or [0]) ** 0.5]
        assert [found[it] for it in ("n_x", "x", "scatter_x", "e_x")] == pytest.approx(expected, nan_ok=True)


def test_shared_errors_do_not_average_down():
    table = table_of(
        star=["a"] * 4,
        fit_teff=[4999.0, 5001, 4999, 5001],
        e_fit_teff=[50.0] * 4,
        e_fit_teff_sys=[40.0] * 4,
        teff=[4900.0] * 4,
        e_teff=[60.0] * 4,
    )
    found = means_by(table, "star", ["fit_teff", "teff", "fit_teff - teff"]).table.row(0)
    assert found["sem_fit_teff"] == pytest.approx(3**-0.5)
    assert found["e_fit_teff"] == pytest.approx(np.hypot(30 / 2, 40)) and found["e_teff"] == 60
    assert found["e_fit_teff - teff"] == pytest.approx((15**2 + 40**2 + 60**2) ** 0.5)


def test_a_star_that_is_repeated_in_a_night_counts_as_one_value():
    table = table_of(night=["1"] * 6, star=list("aabbcc"), x=[1.0, 1, 2, 2, 6, 6], e_x=[9.0] * 6)
    found = means_by(table, "night", ["x"]).table.row(0)
    assert (found["sem_x"], found["e_x"]) == pytest.approx((statistics.stdev([1, 2, 6]) / 3**0.5, 9 / 3**0.5))


def test_flagged_results_are_not_averaged():
    flagged = ["no", "yes", "yes"]
    table = table_of(star=list("aab"), fit_x=[1.0, 900, 900], x=[1.0, 3, 5], fit_flagged=flagged)
    found = means_by(table, "star", ["fit_x", "x", "x - fit_x"]).table
    np.testing.assert_equal([found[it] for it in ("fit_x", "x", "x - fit_x")], [[1, NAN], [2, 5], [0, NAN]])
    assert found["fit_flagged"].tolist() == ["no", "yes"]


def test_phases_and_right_ascensions_are_averaged_the_short_way_round():
    table = table_of(night=["1"] * 2, cepheid_phase=[0.98, 0.04], phase=[0.01, 0.02], ra=[359.0, 0.0])
    found = means_by(table, "night", ["cepheid_phase", "ra", "cepheid_phase - phase"]).table.row(0)
    assert (found["cepheid_phase"], found["sem_cepheid_phase"]) == pytest.approx((0.01, 0.03))
    assert (found["ra"], found["cepheid_phase - phase"]) == pytest.approx((359.5, -0.005))
    assert means_by(table_of(star=["a"] * 2, phase=[-3.0, 9]), "star", ["phase"]).table["phase"] == [3]


def test_the_error_of_a_difference_is_made_of_those_that_are_known():
    table = table_of(a=[1.0] * 3, e_a=[3, 3, NAN], b=[1.0] * 3, e_b=[4, -9999, NAN], c=[1.0] * 3)
    assert errors(table, "a - b") == pytest.approx([5, 3, NAN], nan_ok=True)
    assert error_remark(table, "c - a") == "The errors are those of a alone."


def test_large_whole_numbers_are_not_rounded_to_make_room_for_a_gap():
    gaia = 5853498713190525697
    assert DataTable.from_rows([{"id": gaia}, {}])["id"].tolist() == [str(gaia), ""]
    assert DataTable.concatenate([table_of(id=[gaia]), table_of(x=[1])])["id"].tolist() == [str(gaia), ""]
    assert DataTable.concatenate([table_of(id=[gaia])] * 2)["id"].tolist() == [gaia] * 2
