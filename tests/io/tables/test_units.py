"""One observation, in every unit and spelling, gives one answer."""

import csv
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from astropy.time import Time
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from specstudio.engine.errors import InputError
from specstudio.io.cepheid_tables import as_stars
from specstudio.io.series import as_velocities, series_and_remark
from specstudio.io.tables import read_table, times_as_mjd
from tests.io.tables.test_declared import mrt


def as_series(table, path):
    return series_and_remark(table, path)[0]


def same(value):
    return value


def times(factor):
    return lambda value: value * factor


def sexagesimal(form, per_unit=1):
    def write(value):
        whole, rest = divmod(round(abs(value) / per_unit * 3600, 5), 3600)
        return "-" * (value < 0) + form.format(int(whole), int(rest // 60), rest % 60)

    return write


def date(form):
    return lambda mjd: Time(mjd, format="mjd").datetime.strftime(form)


def plus(days):
    return lambda mjd: mjd + days


KM_S = ["km/s", "km s-1", "km s^-1", "km.s-1", "KM/SEC", "km s⁻¹", "km s$^{-1}$", "kms-1", "km/s, helio"]
M_S = ["m/s", "m s^-1", "m/sec", "m.s**-1", "M/S", "ms-1", "m s^(-1)", "metres per second"]
VELOCITIES = {**dict.fromkeys(KM_S, same), **dict.fromkeys(M_S, times(1e3)), "cm/s": times(1e5)}
UNITS = {
    "RV": VELOCITIES,
    "e_RV": VELOCITIES,
    "V": {"mag": same, "Johnson": same, "mmag": times(1e3)},
    "e_V": {"mag": same, "magnitudes": same, "mmag": times(1e3), "millimag": times(1e3)},
    "Teff": {
        **dict.fromkeys(["K", "kelvin", "°K", "spec", "GES"], same),
        "kK": times(1e-3),
        "°C": lambda kelvin: kelvin - 273.15,
        "log K": np.log10,
        "dex(K)": np.log10,
    },
    "logg": {
        **dict.fromkeys(["dex", "cgs", "cm/s2", "cm s^-2", "log(cm.s**-2)", "cm/s/s"], same),
        **dict.fromkeys(["m/s2", "SI"], lambda logg: logg - 2),
    },
    "P": {
        **dict.fromkeys(["d", "days", "DAY"], same),
        **dict.fromkeys(["h", "hours"], times(24)),
        "min": times(1440),
        "s": times(86400),
        "yr": times(1 / 365.25),
        "log d": np.log10,
    },
    "RA": {
        **dict.fromkeys(["deg", "degrees", "°", "deg, J2000"], same),
        **dict.fromkeys(["h", "hours", "hourangle"], times(1 / 15)),
        "rad": np.radians,
        "h:m:s": sexagesimal("{:02}:{:02}:{:08.5f}", 15),
        "J2000": sexagesimal("{} {} {:.5f}", 15),
        "hms": sexagesimal("{}h{}m{:.5f}s", 15),
    },
    "Dec": {
        "deg": same,
        "radians": np.radians,
        "d:m:s": sexagesimal("{:02}:{:02}:{:08.5f}"),
        "dms": sexagesimal("{}°{}′{:.5f}″"),
    },
}
TIMES = {
    **{(heading,): [same] for heading in ("MJD", "MJD (d)", "JD-2,400,000.5", "HJD − 2400000.5", "HMJD")},
    **{(heading,): [plus(2_400_000.5)] for heading in ("JD", "BJD_TDB", "Time", "Julian Date", "mjd")},
    **{(heading,): [plus(0.5)] for heading in ("HJD", "rjd", "HJD-2.4e6", "JD (2400000+)", "JD-2 400 000")},
    **{
        (heading,): [plus(-49_999.5)]
        for heading in ("HJD-2450000", "HJD-2.45e6", "HJD (-2,450,000)", "Time (BJD-2450000)", "JD_2450000")
    },
    ("MJD-50000",): [plus(-50_000)],
    ("BTJD",): [plus(-56_999.5)],
    ("HJD", "Date"): [plus(-39_999.5), date("%Y-%m-%d")],
    ("DATE-OBS",): [date("%Y-%m-%dT%H:%M:%S.%f")],
    ("Date", "UT"): [date("%d %b %Y"), date("%H:%M:%S.%f")],
    ("UT date", "UT_mid"): [date("%Y/%m/%d"), date("%Hh%Mm%S.%fs")],
    ("Date", "Time"): [date("%d.%m.%Y"), date("%I:%M:%S.%f %p")],
    ("Date", "UT (h)"): [date("%Y%m%d"), lambda mjd: mjd % 1 * 24],
    ("Date", "UTC (s)"): [date("%Y-%m-%d"), lambda mjd: mjd % 1 * 86400],
}
OBSERVATIONS = st.fixed_dictionaries(
    {
        "mjd": st.floats(57_001, 60_000),
        "RV": st.floats(-90, 90),
        "e_RV": st.floats(0.01, 0.9),
        "V": st.floats(3, 9),
        "e_V": st.floats(0.001, 0.09),
        "Teff": st.floats(4000, 7000),
        "logg": st.floats(0.1, 4.9),
        "P": st.floats(1.1, 4),
        "RA": st.floats(0.01, 359),
        "Dec": st.floats(-89, 89),
    }
)
EXAMPLE = {
    "mjd": 58779.8281,
    "RV": -17.25,
    "e_RV": 0.3,
    "V": 3.95,
    "e_V": 0.012,
    "Teff": 5912.0,
    "logg": 1.85,
    "P": 5.366,
    "RA": 337.2929,
    "Dec": -0.4153,
}


def save(path: Path, headings, rows):
    if path.suffix == ".xlsx":
        book = Workbook()
        for row in [headings, *rows]:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", encoding={".csv": "utf-8", ".txt": "utf-16"}[path.suffix], newline="") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows([headings, *rows])
    return path


def assert_one_answer(path, truth, time, units, form="{} ({})"):
    headings = ["star", *time, *(form.format(name, unit) for name, unit in units.items())]
    row = ["X Cyg", *(write(truth["mjd"]) for write in TIMES[time])]
    row += [UNITS[name][unit](truth[name]) for name, unit in units.items()]
    table = read_table(save(path, headings, [row]))
    series, star = as_series(table, path), as_stars(table).row(0)
    rv, v = (series.row(series["quantity"].tolist().index(quantity)) for quantity in ("rv", "V"))
    found = {"mjd": rv["mjd"], "RV": rv["value"], "e_RV": rv["error"], "V": v["value"], "e_V": v["error"]}
    found |= {"Teff": table["teff"][0], "logg": table["logg"][0]}
    found |= {"P": star["period"], "RA": star["ra"], "Dec": star["dec"]}
    assert found == pytest.approx(truth, abs=1e-6, rel=0), headings


def test_each_unit_and_each_way_to_write_a_time(tmp_path):
    for number, time in enumerate(TIMES):
        units = {name: list(known)[number % len(known)] for name, known in UNITS.items()}
        assert_one_answer(tmp_path / "t.csv", EXAMPLE, time, units)
    assert len(TIMES) >= max(map(len, UNITS.values()))


@settings(max_examples=60)
@given(
    OBSERVATIONS,
    st.sampled_from(list(TIMES)),
    st.fixed_dictionaries({name: st.sampled_from(list(known)) for name, known in UNITS.items()}),
    st.sampled_from(["{} ({})", "{}({})", "{} [{}]"]),
    st.sampled_from([".csv", ".txt", ".xlsx"]),
)
def test_any_observation_in_any_mix_of_them(tmp_path, truth, time, units, form, suffix):
    assert_one_answer(tmp_path / f"t{suffix}", truth, time, units, form)


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot"])
def test_declared_units(tmp_path, suffix):
    units = {"RV": "m/s", "Period": "h", "RA": "rad", "Dec": "deg", "vmic": "m/s"}
    row = {"RV": -17250.0, "e_RV": 300.0, "Period": 36.0, "RA": np.pi, "Dec": 3.0, "vmic": 1500.0}
    Table([row], units=units).write(tmp_path / f"t.{suffix}", format="votable" if suffix == "vot" else None)
    expected = {"rv": -17.25, "e_rv": 0.3, "period": 1.5, "ra": 180, "dec": 3, "vturb": 1.5}
    assert read_table(tmp_path / f"t.{suffix}").row(0) == pytest.approx(expected)


def test_a_journal_table_with_logarithms_an_offset_limits_and_a_position_in_parts(tmp_path):
    columns = (
        "  1-  7 F7.2 d       HJD    Heliocentric Julian date, minus 2,450,000",
        "  9- 13 I5   ---     RV     Radial velocity, in m/s, from 3 years of data",
        " 15- 19 F5.3 [K]     Teff   Temperature",
        " 21- 24 F4.2 [K]   e_Teff   Its error",
        " 26- 28 F3.1 [cm/s2] logg   Gravity",
        " 30- 30 A1   ---   l_[Fe/H] Limit",
        " 32- 35 F4.1 [Sun]   [Fe/H] Metallicity",
        " 37- 38 I2   h       RAh    Hours",
        " 40- 41 I2   min     RAm    Minutes",
        " 43- 43 A1   ---     DE-    Sign",
        " 44- 45 I2   deg     DEd    Degrees",
        " 47- 48 I2   arcmin  DEm    Minutes",
    )
    (tmp_path / "t.txt").write_text(mrt(*columns, rows=["8780.25   500 4.000 0.01 1.5 < -4.0 01 30 -00 30"]))
    table = read_table(tmp_path / "t.txt")
    expected = {"rv": 0.5, "teff": 1e4, "e_teff": 230.26, "logg": 1.5, "feh": np.nan, "ra": 22.5, "dec": -0.5}
    assert {name: table[name][0] for name in expected} == pytest.approx(expected, abs=0.01, nan_ok=True)
    assert as_velocities(table)["mjd"].tolist() == [58779.75]


def test_square_brackets_are_a_logarithm_only_where_the_values_can_be_one(tmp_path):
    for teff in (10_000.0, 4.0):
        assert read_table(save(tmp_path / "t.csv", ["name", "Teff [K]"], [["a", teff]]))["teff"] == [1e4]


@pytest.mark.parametrize(
    ("heading", "named"),
    [
        ("RV (furlongs)", "furlongs"),
        ("RV (mag)", "mag"),
        ("RV (LSR)", "LSR"),
        ("e_Teff (%)", "%"),
        ("Period (cycles)", "cycles"),
        ("RA (B1950)", "B1950"),
        ("[Fe/H] (ppm)", "ppm"),
        ("MJD (ticks)", "ticks"),
        ("HJD-245", "245"),
    ],
)
def test_what_is_stated_and_not_understood_is_refused_by_name(tmp_path, heading, named):
    with pytest.raises(InputError, match=f"{named}.*not understood"):
        times_as_mjd(read_table(save(tmp_path / "t.csv", ["Teff", heading], [[5000, 2.5], [6000, 3.5]])))


def test_a_bare_ra_under_24_is_settled_by_the_sky_or_withheld(tmp_path):
    sky = [[f"s{n}", 2.0 * n, 8.0 * n - 40] for n in range(12)]
    table = read_table(save(tmp_path / "t.csv", ["star", "RA", "Dec"], sky))
    assert (table["ra"][1], "taken as hours" in table.remarks[0]) == (pytest.approx(30), True)
    table = read_table(save(tmp_path / "t.csv", ["star", "RA", "Dec"], sky[1:3]))
    assert list(as_stars(table).columns) == ["star"]
    assert "RA (h) or RA (deg)" in table.remarks[0]
    assert read_table(save(tmp_path / "t.csv", ["star", "RAdeg", "Dec"], sky[1:3]))["ra"].tolist() == [2, 4]


def test_bare_velocities_of_thousands_are_settled_by_their_errors_or_refused(tmp_path):
    rows = [[58000.5, -17250, 300], [58001.5, 2100, 300]]
    for error in ("e_RV (m/s)", "error (m/s)"):
        path = save(tmp_path / "t.csv", ["mjd", "RV", error], rows)
        assert as_series(read_table(path), path)["value"].tolist() == [-17.25, 2.1]
    for headings, more in ((["mjd", "RV", "e_RV"], []), (["mjd", "value", "error", "quantity"], ["rv"])):
        path = save(tmp_path / "t.csv", headings, [row + more for row in rows])
        assert "rv" not in read_table(path)
        with pytest.raises(InputError, match=r"-17250 are too fast for km/s.*\(m/s\)"):
            as_series(read_table(path), path)


def test_the_made_tables(shared):
    made = shared / "cases" / "made"
    for row in csv.DictReader((shared / "cases" / "expected.csv").read_text("utf-8").splitlines()):
        if row["evidence"].startswith("made table"):
            series = as_series(read_table(path := shared / "cases" / row["file"]), path)
            assert series["mjd"][0] == float(row["mjd_mid_utc"])
            assert series["error"][0] in (0.3, 0.1, 0.01) or path.suffix == ".tsv"
    with pytest.raises(InputError, match="m/s"):
        as_series(read_table(made / "cepheid_velocities_in_m_s.csv"), made)


@pytest.mark.parametrize(
    "text",
    [
        "star,RAh,Dec\na,20.51,-0.5",
        "star,ra_hours,Dec\na,20.51,-0.5",
        "star,RA_h,RA_m,RA_s,Dec_d,Dec_m,Dec_s\na,20,30,36,-0,30,0",
        "star,RAh,RAm,RAs,DEd,DEm\na,20,30,36,-00,30",
    ],
)
def test_a_position_in_hours_or_in_fields(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    stars = as_stars(read_table(tmp_path / "t.csv"))
    assert (stars["ra"][0], stars["dec"][0]) == pytest.approx((307.65, -0.5))


@pytest.mark.parametrize("headings", ["RV in m/s,σRV (m/s)", "RV (m/s),σ"])
def test_a_unit_in_words_and_a_greek_error(tmp_path, headings):
    (tmp_path / "t.csv").write_text(f"MJD,{headings}\n58000.5,-120,300", encoding="utf-8")
    series = as_series(read_table(tmp_path / "t.csv"), tmp_path / "t.csv")
    assert (series["value"][0], series["error"][0]) == pytest.approx((-0.12, 0.3))


def test_a_masked_unsigned_integer_as_astropy_writes_it(tmp_path):
    Table({"Teff": np.ma.array([5000, 6000], "u2", mask=[False, True])}).write(tmp_path / "t.fits")
    np.testing.assert_array_equal(read_table(tmp_path / "t.fits")["teff"], [5000, np.nan])
