import numpy as np
import pytest
from astropy.coordinates import Angle
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.angles import sexagesimal_degrees
from specstudio.engine.errors import InputError
from specstudio.io.quantities import (
    angle_in_degrees,
    convert,
    julian_as_mjd,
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


def test_what_is_stated_and_not_understood_is_refused_by_name():
    for unit in ("furlongs", "mag"):
        with pytest.raises(InputError, match=f"BERV is in '{unit}'"):
            convert(1.0, unit, "km/s", "BERV")
    with pytest.raises(InputError, match="offset 245,"):
        julian_as_mjd(8780.25, "HJD-245", "HJD")
    with pytest.raises(InputError, match="no clear zero point"):
        julian_as_mjd(np.array([10365.75]), "HJD", "HJD")
