import numpy as np
import pytest

from specstudio.engine.table import DataTable
from specstudio.project.where import rows_where, unmatched_text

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
