import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.project.quantities import difference
from specstudio.project.where import Comparison, comparisons, condition_of, rows_where, unmatched_text

TABLE = DataTable(
    {
        "star": np.array(["delta_Cep", "δ Cephei", "", "l Car"]),
        "object": np.array(["", "", "V* del Cep", "HD 84810"]),
        "instrument": np.array(["HARPS", "UVES", "UVES", "UVES"]),
    }
)


@pytest.mark.parametrize("name", ["del Cep", "'del Cep'", "“del Cep”", "‘DELTA CEP’", "„delta cep“"])
def test_a_star_is_excluded_in_any_spelling_and_any_quotes(name):
    assert rows_where(TABLE, f"star != {name}").tolist() == [False, False, False, True]
    assert rows_where(TABLE, f"Star = {name} and instrument = uves").tolist() == [False, True, True, False]
    assert not unmatched_text(TABLE, f"star != {name}")


def test_a_text_that_no_row_holds_is_named():
    assert unmatched_text(TABLE, "star != l Cra") == "No row has star 'l Cra'. Did you mean 'l Car'?"


def test_a_sign_tells_the_models_of_a_grid_apart():
    table = DataTable({"name": np.array(["lte05000-4.50-0.5", "lte05000-4.50+0.5", "HD_1234"])})
    assert rows_where(table, "name = LTE05000-4.50-0.5").tolist() == [True, False, False]
    assert rows_where(table, "name != hd 1234").tolist() == [True, True, False]


def test_mirror_images_across_the_equator_are_two_stars():
    names = ["BD+20 1", "BD-20 1", "2M00005143+5615568", "2M00005143-5615568", "HE0107_5240", "α² Cen"]
    table = DataTable({"object": np.array(names)})
    for row, name in enumerate([*names[:4], "HE 0107-5240", "α2 Cen"]):
        for column in ("star", "object"):
            assert np.flatnonzero(rows_where(table, f"{column} == {name}")).tolist() == [row]


def test_a_name_with_a_minus_comes_before_a_difference():
    table = DataTable({name: np.array([value]) for name, value in {"b": 9.0, "v": 2.0, "b_v": 0.6}.items()})
    assert rows_where(table, "B-V == 0.6 and B - V < 1 and b - B-V == 8.4 and v-b > -8")
    assert rows_where(table, f"{difference(table, 'b', 'v')} == 7")
    with pytest.raises(InputError, match="no column 'k'"):
        rows_where(table, "v - k > 1")
    with pytest.raises(InputError, match="so they have no difference"):
        rows_where(DataTable(table.columns, {"b": "K", "v": "km/s"}), "v - b > 1")


@given(st.lists(st.text("ab d'\"<=-+.1n", max_size=8), min_size=1, max_size=3))
def test_a_condition_is_taken_apart_as_it_was_composed(texts):
    parts = [Comparison("fit_flags", "has", "poor_fit"), *(Comparison("a - b", "!=", it) for it in texts)]
    parts.append(Comparison("star", "==", "this and that"))
    assert comparisons(condition_of(parts)) == parts


def test_a_single_precision_label_equals_the_number_that_it_was_written_as():
    table = DataTable({"feh": np.array([-0.6, -0.61, 0.1], "f4").astype(float)})
    assert rows_where(table, "feh >= -0.6 and feh <= 0.1").tolist() == [True, False, True]
    assert rows_where(table, "feh < -0.6").tolist() == [False, True, False]
