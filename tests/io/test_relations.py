from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.estimate import Estimator, Ratios
from specstudio.engine.spectra.spectrum import Medium
from specstudio.io.relations.foreign import ColumnMapping
from specstudio.io.relations.native import read_relations, shipped_relations, write_relations
from specstudio.io.tables import read_meta, read_table, write_table
from tests.stored_projects import STORED

NOTES = ["=cmd() Å", "50% of $x_1$ & more", *[""] * 28]
AT_5000 = ColumnMapping(set_resolution=5000, set_medium="air")


@pytest.fixture(scope="module")
def relations():
    some = shipped_relations().take(slice(30))
    return replace(some, note=np.array(NOTES), cross_validated={"covariance": 61.5}, medium=Medium.VACUUM)


def temperatures(relations):
    joint = relations.joint
    ratios = np.exp(joint.space.terms(joint.space.points[200:1000:200]) @ joint.coefficients.T)
    return Estimator(relations).fit(Ratios.exact(ratios)).labels


@pytest.mark.parametrize("suffix", [".ecsv", ".csv", ".fits", ".vot", ".mrt"])
def test_machine_formats_load_back(relations, tmp_path, suffix):
    write_relations(tmp_path / f"r{suffix}", relations)
    back = read_relations(tmp_path / f"r{suffix}")
    assert temperatures(back) == pytest.approx(temperatures(relations), abs=0.01)
    assert back.numerator == pytest.approx(relations.numerator, abs=1e-7)
    assert back.joint.scale_errors == pytest.approx(relations.joint.scale_errors)
    for name in (
        "precision",
        "accuracy",
        "rho",
        "excursion",
        "n_train",
        "n_test",
        "n_clipped",
        "verdict",
        "predicts",
        "note",
    ):
        assert getattr(back, name).tolist() == getattr(relations, name).tolist()
    for name in (
        "resolution",
        "medium",
        "unit",
        "label_ranges",
        "cross_validated",
        "provenance",
    ):
        assert getattr(back, name) == getattr(relations, name)


def test_a_format_1_table_gives_the_temperatures_that_it_gave():
    relations = read_relations(STORED / "1" / "relations.ecsv")
    ratios = np.linspace(relations.ratio_min, relations.ratio_max, 5)[1:-1]
    own = relations.predict(ratios)
    found = Estimator(relations).values(Ratios.exact(ratios))
    assert relations.joint.of_values
    assert (np.abs(found - np.median(own, axis=1)) <= np.ptp(own, axis=1)).all()


def test_a_term_in_teff_loads_back(relations, tmp_path):
    gravity = replace(
        relations, target="logg", unit="dex", teff_slope=np.full(30, 1e-3), teff_pivot=5500.0, joint=None
    )
    write_relations(tmp_path / "r.ecsv", gravity)
    ratios = relations.ratio_min
    assert read_relations(tmp_path / "r.ecsv").predict(ratios, 6000.0) == pytest.approx(
        gravity.predict(ratios, 6000.0)
    )


def edited(relations, folder, rows=slice(None), **changes):
    write_relations(folder / "r.ecsv", relations)
    write_table(
        folder / "e.ecsv", read_table(folder / "r.ecsv").take(rows), read_meta(folder / "r.ecsv") | changes
    )
    return folder / "e.ecsv"


def test_the_joint_model_follows_rows_that_are_sorted_or_deleted(relations, tmp_path):
    rows = np.array([20, 3, 11, 7, 29, 0])
    back = read_relations(edited(relations, tmp_path, rows))
    assert temperatures(back) == pytest.approx(temperatures(relations.take(rows)))
    assert back.cross_validated == {}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "newer version"),
        ({"rows": np.array([0, 0, 1])}, "added or renumbered"),
        ({"covariance": [[1.0]]}, "damaged"),
        ({"joint": {"labels": ["teff"]}}, "damaged"),
        ({"resolution": {}}, "resolution"),
    ],
)
def test_spoilt_tables_are_refused(relations, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_relations(edited(relations, tmp_path, **change))


def foreign(folder, text, mapping=AT_5000):
    (folder / "f.csv").write_text(text, encoding="utf-8")
    return read_relations(folder / "f.csv", mapping)


@pytest.mark.parametrize(
    ("text", "mapping"),
    [
        ("lambda_1,lambda_2,width,c0,c1,c2\n5000,5004,2,1,2,3\n", {}),
        ("Lambda_i (nm);Lambda_j (nm);W;a0;a1;a2\n500,0;500,4;0,2;1;2;3\n", {}),
        ("λ1,λ2,quadratic,slope,intercept\n5000,5004,3,2,1\n", {"width": "2 A"}),
        (
            "x,y,a,b,c\n5000,5004,3,2,1\n",
            {"numerator": "X", "denominator": "y", "coefficients": "c,b,a", "width": "119.9 km/s"},
        ),
        ("p,q,r,s,c0,c1,c2\n4999,5001,5003,5005,1,2,3\n", {"numerator": "p, q", "denominator": "r, s"}),
    ],
)
def test_foreign_tables(tmp_path, text, mapping):
    relations = foreign(tmp_path, text, replace(AT_5000, **mapping))
    assert np.r_[relations.numerator[0], relations.denominator[0]] == pytest.approx(
        [4999, 5001, 5003, 5005], abs=1e-3
    )
    assert relations.predict(np.array([2.0])) == pytest.approx([17])


@pytest.mark.parametrize(
    ("text", "mapping", "message"),
    [
        ("lambda_1,lambda_2,width,a,b,c\n5000,5004,2,3,2,1\n", AT_5000, "coefficients"),
        ("lambda_1,lambda_2,width,c0,c1\n5000,5004,2,1,2\nabout 5010,5014,2,1,2\n", AT_5000, "about 5010"),
        ("lambda_1,lambda_2,c0,c1\n5000,5004,1,2\n", AT_5000, "width"),
        ("lambda_1,lambda_2,width,c0,c1\n500,500.4,0.2,1,2\n", AT_5000, "another unit"),
        ("lambda_1,lambda_2,width,c0,c1\n5000,5004,2,1,2\n5010,,2,1,2\n", AT_5000, "Row 2"),
        ("lambda_1,lambda_2,width,c0,c1\n5000,5004,2,1,2\n", ColumnMapping(), "--set-resolution"),
        (
            "lambda_1,lambda_2,width,c0,c1\n5000,5004,2,1,2\n",
            ColumnMapping(set_resolution=5000),
            "--set-medium",
        ),
    ],
)
def test_what_a_foreign_table_leaves_open_is_asked_for(tmp_path, text, mapping, message):
    with pytest.raises(InputError, match=message):
        foreign(tmp_path, text, mapping)
