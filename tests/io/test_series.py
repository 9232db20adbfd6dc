import numpy as np
import pytest

from specstudio.engine.cepheids.series import merge_series
from specstudio.engine.errors import InputError
from specstudio.io.cepheid_tables import TableKind, as_stars, as_teff_curves, table_kind
from specstudio.io.series import series_and_remark
from specstudio.io.tables import read_table
from tests.cepheid_files import read_series

DAY = 51_544.5


def saved(folder, text, name="star.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("name", "text", "quantity"),
    [
        ("a.csv", "quantity,mjd,value,error\nrv,51544.5,4.5,0.1\nB-V,51544.5,1,0.1\n", "rv"),
        (
            "a.csv",
            "Band;HJD;Mag;Err\nKs;2451545,0;4,5;0,1\nV-R;2451545,0;1;0,1\nV;2451545,0;99,99;0,1\n",
            "K",
        ),
        ("a.csv", "Date,Vmag,e_Vmag\n2000-01-01T12:00,4.5,0.1\n", "V"),
        ("a.csv", "HJD-2450000,Vrad (m/s),error\n1545.0,4500,100\n", "rv"),
        ("a.csv", "HJD,RV,e_RV\n-2450000,km/s,m/s\n1545.0,4.5,100\n", "rv"),
        ("a.csv", "mjd,quantity,value,error,unit\n51544.5,rv,4500,100,m/s\n", "rv"),
        ("a.csv", "Year,Month,Day,Mid-exposure UT,rv,err\n2000,1,1,12:00,4.5,0.1\n", "rv"),
        ("a.csv", "mjd,v (km/s),v_err\n51544.5,4.5,0.1\n", "rv"),
        ("T_Vel_K.dat", "2451545.0 4.5 0.1\n", "K"),
    ],
)
def test_the_usual_layouts_give_the_same_observation(tmp_path, name, text, quantity):
    series = read_series(saved(tmp_path, text, name))
    assert series["quantity"].tolist() == [quantity]
    assert [series[column].item() for column in ("mjd", "value", "error")] == pytest.approx(
        [DAY, 4.5, 0.1], abs=1e-6
    )


def test_a_wide_table_may_give_k_as_a_colour(tmp_path):
    series = read_series(saved(tmp_path, "mjd,V,V-K,rv\n50000,7,2,\n50001,7.5,,-3\n"))
    found = sorted(zip(series["quantity"].tolist(), series["value"].tolist(), strict=True))
    assert found == [("K", 5), ("V", 7), ("V", 7.5), ("rv", -3)]


def test_an_unnamed_quantity_is_never_guessed(tmp_path):
    with pytest.raises(InputError, match="Nothing says what was measured"):
        read_series(saved(tmp_path, "mjd,value\n50000,7\n", "T_Vel.csv"))


def test_an_observation_that_two_compilations_repeat_counts_once(tmp_path):
    one = read_series(saved(tmp_path, "mjd,rv\n50000.1234,7\n50001,7\n", "one.csv"))
    other = read_series(saved(tmp_path, "mjd,rv\n50000.123,7\n50001,8\n", "other.csv"))
    assert merge_series([one, other])["source"].tolist() == ["one.csv", "one.csv", "other.csv"]


def test_a_list_of_stars_may_have_julian_dates_and_sexagesimal_coordinates(tmp_path):
    text = (
        "Name,Period (d),T0,E(B-V),[Fe/H],RA,Dec\ndel Cep,5.366,2448305.236,0.075,0.1,22:29:10.3,+58:24:55\n"
    )
    table = read_table(saved(tmp_path, text))
    assert table_kind(table) is TableKind.STARS
    expected = {"period": 5.366, "epoch": 48304.736, "ebv": 0.075, "feh": 0.1, "ra": 337.2929, "dec": 58.4153}
    assert as_stars(table).without("star").row(0) == pytest.approx(expected, abs=1e-4)


def test_a_teff_table_is_wrapped_and_sorted(tmp_path):
    table = read_table(saved(tmp_path, "Phase,T_eff\n0.5,5000\n0,6000\n0.25,5500\n-0.25,5200\n1,6100\n"))
    assert table_kind(table) is TableKind.TEFF_CURVES
    curve = as_teff_curves(table)[""]
    assert np.array_equal(curve["phase"], [0, 0.25, 0.5, 0.75])
    assert np.array_equal(curve["teff"], [6050, 5500, 5000, 5200])


def test_a_long_table_in_metres_a_second_with_rows_that_cannot_be_used(tmp_path):
    path = tmp_path / "star.csv"
    path.write_text("mjd,quantity,value (m/s)\n50000,rv,-15000\n,rv,2000\n50002,RVel,3000\n")
    series, remark = series_and_remark(read_table(path), path)
    assert series["value"].tolist() == [-15]
    assert "1 of RVel, 1 without a date" in remark


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("mjd,V,e_V,RV_knots,source\n50000,7,0.01,30,me\n", "the column rv_knots"),
        ("mjd,V,K,V-K,error\n50000,7,5,2,0.1\n", "the columns v_k, error"),
        ("mjd,v,K\n50000,-10.5,5\n50001,3.25,5\n50002,12,5\n", "the column v"),
        ("mjd,V,K\n50000,-99,5\n50001,7,5\n", None),
        ("mjd,band,mag,err,rv\n50000,V,7,0.01,30\n", "the column rv"),
        ("star,hjd,V,V-K,rv,e_rv\nX Cyg,2450000,7,2,30,1\n", None),
    ],
)
def test_every_column_that_is_not_read_is_named(tmp_path, text, unread):
    path = saved(tmp_path, text)
    remark = series_and_remark(read_table(path), path)[1]
    assert remark.endswith(f"Passed over: {unread}.") if unread else not remark


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mjd,v,V,e_v,e_V\n50000,8,7,0.2,0.1\n", [("V", 7, 0.1)]),
        ("mjd,v (km/s),V,e_v,e_V\n50000,8,7,0.2,0.1\n", [("V", 7, 0.1), ("rv", 8, 0.2)]),
        ("mjd,vmag,Vmag,e_Vmag\n50000,8,7,0.1\n", [("V", 7, 0.1)]),
        ("mjd,Mv,V,e_V\n50000,-3,7,0.1\n", [("V", 7, 0.1)]),
        ("mjd,Mv,RV,e_RV\n50000,-3,7,0.1\n", [("rv", 7, 0.1)]),
        ("mjd,VR,V,e_V\n50000,0.6,7,0.1\n", [("V", 7, 0.1)]),
        ("mjd,Vr,e_Vr\n50000,-17,0.1\n", [("rv", -17, 0.1)]),
        ("mjd,rv_m_s,rv_err_km_s\n50000,500,0.1\n", [("rv", 0.5, 0.1)]),
        ("mjd,band,mag,err (mmag)\n50000,v,8,200\n50000,V,7,100\n50000,VR,0.6,1\n", [("V", 7, 0.1)]),
        ("mjd,type,value (m/s),err\n50000,rv,500,100\n50000,V,7,0.1\n", [("V", 7, 0.1), ("rv", 0.5, 0.1)]),
        (
            "mjd,quantity,value,error\n50000,teff,5800,50\n50000,theta_LD,1.5,0.1\n",
            [("diam", 1.5, 0.1), ("teff", 5800, 50)],
        ),
    ],
)
def test_each_quantity_is_told_from_its_namesakes(tmp_path, text, expected):
    series = read_series(saved(tmp_path, text))
    assert sorted(zip(series["quantity"], series["value"], series["error"], strict=True)) == expected


def test_the_photometric_system_is_kept(tmp_path):
    text = "mjd,band,mag,system\n50000,K,2,SAAO\n50001,K,2,\n50002,Ks,2,\n"
    assert read_series(saved(tmp_path, text))["system"].tolist() == ["SAAO", "", "2MASS Ks"]
    assert read_series(saved(tmp_path, "mjd,K (2MASS)\n50000,2\n"))["system"].tolist() == ["2MASS Ks"]


def test_observed_temperatures_are_a_series_by_date_or_by_phase(tmp_path):
    for text in ("mjd,phase,teff_K,error_K\n,0.5,5800,50\n,,5900,50\n", "phase,Teff,e_Teff\n0.5,5800,50\n"):
        path = saved(tmp_path, text)
        assert table_kind(read_table(path)) is TableKind.SERIES
        series = read_series(path)
        assert [series[name].item() for name in ("phase", "value", "error")] == [0.5, 5800, 50]


@pytest.mark.parametrize(
    ("epoch", "value"), [("T0 (HJD-2.44e6)", 8305.5), ("T0-2440000", 8305.5), ("Epoch", 48305)]
)
def test_a_list_of_stars_with_offsets_logarithms_and_a_true_minus(tmp_path, epoch, value):
    text = f"Star,log P (h),{epoch},E(B−V),e_E(B-V) (mmag)\nX Cyg,2,{value},0.25,20\n"
    expected = {"star": "X Cyg", "logp": np.log10(100 / 24), "epoch": 48305, "ebv": 0.25, "e_ebv": 0.02}
    assert as_stars(read_table(saved(tmp_path, text))).row(0) == pytest.approx(expected)


def test_an_epoch_that_is_no_mjd_is_not_taken_for_one(tmp_path):
    assert np.isnan(as_stars(read_table(saved(tmp_path, "star,P,Epoch\nX Cyg,16,2000\n")))["epoch"]).all()
    with pytest.raises(InputError, match="no clear zero point"):
        as_stars(read_table(saved(tmp_path, "star,P,T0\nX Cyg,16,8305.2\n")))
