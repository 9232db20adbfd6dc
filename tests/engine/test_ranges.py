import astropy.units as u
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.ranges import SURVEYS, inside, parse_bounds, parse_intervals, wholly_inside


@pytest.mark.parametrize(
    "given",
    [
        "5100:5400",
        "5100-5400",
        "5400 – 5100 Å",
        "5100 to 5400AA",
        " 5100  5400;",
        "5.1e3:5400 A",
        [(5100, 5400)],
    ],
)
def test_every_spelling_of_a_range_is_the_same(given):
    assert parse_intervals(given) == ((5100, 5400),)


def test_lists_surveys_and_quantities():
    assert parse_intervals(["1-2, gaia rvs", "3:4"]) == ((1, 2), *SURVEYS["Gaia RVS"], (3, 4))
    assert np.allclose(parse_intervals([[510, 540] * u.nm]), [(5100, 5400)])
    assert parse_intervals("") == ()


@given(st.floats(-1e9, 1e9), st.floats(-1e9, 1e9), st.sampled_from([":", "-", " - ", " to ", " ", "–"]))
def test_signs_are_told_from_dashes(low, high, between):
    assert parse_bounds(f"{low!r}{between}{high!r}", "it") == (low, high)


def test_only_a_colon_leaves_an_end_open():
    assert (parse_bounds(":2.7", "it"), parse_bounds("-1:", "it")) == ((None, 2.7), (-1, None))
    for text in ("-2.7", "5100", "HR", "5100:", "510-540 nm"):
        with pytest.raises(InputError, match="LOW:HIGH"):
            parse_intervals(text)


def test_an_end_too_large_to_compute_with_is_refused():
    with pytest.raises(InputError, match="The end of teff must lie within"):
        parse_bounds("5200:1e308", "teff")


def test_what_lies_inside():
    intervals = ((1, 3), (2, 5), (7, 8))
    assert inside(np.arange(9.0), intervals).nonzero()[0].tolist() == [1, 2, 3, 4, 5, 7, 8]
    assert wholly_inside(np.array([[1.0, 2], [1, 4], [6, 8]]), intervals).tolist() == [True, False, False]
