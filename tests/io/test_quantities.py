import numpy as np
import pytest
from astropy.coordinates import Angle
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.angles import sexagesimal_degrees
from specstudio.engine.errors import InputError
from specstudio.io.quantities import (
    angle_in_degrees,
    clock_hours,
    convert,
    in_utc,
    julian_as_mjd,
    unit_in_words,
)


@settings(max_examples=40)
@given(st.floats(-89, 89), st.sampled_from(["hourangle", "deg"]), st.sampled_from([":", " ", "fromunit"]))
def test_sexagesimal_angles_agree_with_astropy(degrees, unit, separator):
    text = Angle(degrees, "deg").to_string(unit, sep=separator, precision=4)
    assert sexagesimal_degrees(text, unit == "hourangle") == pytest.approx(degrees, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "unit", "is_ra", "degrees"),
    [
        ("−00:30:00", "", False, -0.5),
        ("70° 30′ 00″ W", "", False, -70.5),
        ("20:00:00", "deg", True, 300),
        ("20d30m", "", True, 20.5),
        ("300:30:00", "", True, 300.5),
        ("20.1", "hours", True, 301.5),
        ("20.1h", "", True, 301.5),
        ("3.14159265", "RAD", True, 180),
        ("12:75:00", "", True, None),
        ("unknown", "", True, None),
    ],
)
def test_angles(text, unit, is_ra, degrees):
    assert angle_in_degrees(text, unit, "RA", is_ra) == pytest.approx(degrees)


@pytest.mark.parametrize(
    ("comment", "to", "unit"),
    [
        ("[m/s] Barycentric correction", "km/s", "m/s"),
        ("Barycentric correction in m s-1", "km/s", "m s-1"),
        ("BERV (KM/S)", "km/s", "KM/S"),
        ("rms of a fit (2 terms)", "km/s", ""),
        ("Right ascension in decimal hours", "deg", "hours"),
        ("RA (J2000) pointing (deg)", "deg", "deg"),
        ("RA of a star's centre", "deg", ""),
        ("[furlong] Speed", "km/s", "furlong"),
    ],
)
def test_units_in_comments(comment, to, unit):
    assert unit_in_words(comment, to) == unit


def test_what_is_stated_and_not_understood_is_refused_by_name():
    for unit in ("furlongs", "mag"):
        with pytest.raises(InputError, match=f"BERV is in '{unit}'"):
            convert(1.0, unit, "km/s", "BERV")
    with pytest.raises(InputError, match="offset 245,"):
        julian_as_mjd(8780.25, "HJD-245", "HJD")
    with pytest.raises(InputError, match="'LST'"):
        in_utc(58000.0, "LST", "DATE-OBS")


def test_a_date_settles_a_short_julian_date():
    assert julian_as_mjd(10365.75, "HJD", "HJD", near=50365.0) == 50365.25
    assert julian_as_mjd(10365.75, "HJD", "HJD", near=60365.0) == 60365.25
    assert julian_as_mjd(60365.25, "HJD", "HJD", near=60365.252) == 60365.25
    with pytest.raises(InputError, match="no clear zero point"):
        julian_as_mjd(np.array([10365.75]), "HJD", "HJD")


def test_clocks_and_time_scales():
    clocks = ("19:30", "19h30m00s", "7:30 PM", "12:30 a.m.", "19:30:00 UT", "19.5")
    assert [clock_hours(text) for text in clocks] == [19.5, 19.5, 19.5, 0.5, 19.5, None]
    assert (58000 - in_utc(58000.0, "TAI", "")) * 86400 == pytest.approx(37, abs=1e-3)
