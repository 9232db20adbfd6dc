import numpy as np
import pytest
from astropy.timeseries import LombScargle
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.cepheids.folding import PeriodFlag
from specstudio.engine.cepheids.period import fold_checked, search_period
from specstudio.engine.cepheids.periodogram import periodogram
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.cepheids.timing import clipped
from specstudio.engine.errors import InputError
from tests.engine.cepheids.test_curves import EPOCH, PERIOD, Ephemeris, dates, velocities


def fold(series, **known):
    nothing, known = np.zeros(len(series), bool), StarSettings(**known)
    return fold_checked(series, nothing, known, search_period(series, nothing, known.period))


def test_the_score_is_that_of_astropys_periodogram():
    series = velocities(np.round(dates(40), 1))
    found = periodogram([(series["mjd"], series["value"])], None, 1600)
    some = slice(20, None, 37)
    power = LombScargle(series["mjd"], clipped(series["value"])).power(found.frequency[some], method="slow")
    assert found.score[some] == pytest.approx(-37 * np.log((1.02 - power) / 1.02), rel=0.1, abs=0.05)


@settings(max_examples=8)
@given(st.floats(0.9, 120), st.sampled_from([400.0, 3000.0, 15_000.0]))
def test_any_period_is_found_within_its_error(period, span):
    star = fold(velocities(dates(70, span), Ephemeris(period, EPOCH)))
    assert abs(star.ephemeris.period - period) < 5 * star.steady().e_period < 0.01 * period
    assert star.flags == (PeriodFlag.FOUND,)


@pytest.mark.parametrize(
    ("period", "flags"), [(7.3001, ()), (7.305, (PeriodFlag.REFINED,)), (7.4, (PeriodFlag.REFINED,))]
)
def test_a_good_period_is_kept_and_a_rough_one_refined(period, flags):
    star = fold(velocities(dates(80, 3000)), period=period)
    assert star.flags == flags
    assert star.ephemeris.period == (pytest.approx(PERIOD, abs=5e-5) if flags else period)


def test_multiples_aliases_noise_and_ties_are_refused():
    series = velocities(dates(80, 3000))
    with pytest.raises(InputError, match="half the period"):
        fold(series, period=PERIOD / 2)
    with pytest.raises(InputError, match="keep step"):
        fold(series, period=7.4, follow_wander=False)
    with pytest.raises(InputError, match="No period stands out"):
        fold(velocities(dates(80), noise=300))
    nightly = velocities(np.round(dates(80)))
    with pytest.raises(InputError, match="equally well"):
        fold(nightly)
    assert fold(nightly, period=PERIOD).flags == ()


def test_a_slow_change_seen_at_night_is_no_period_of_a_day():
    mjd = np.round(dates(150, 6000)) + np.random.default_rng(0).normal(0.3, 0.05, 150)
    series = velocities(mjd, noise=0.3)
    drifting = series.with_columns({"value": (mjd - mjd.mean()) / 100 + series["value"] / 100})
    with pytest.raises(InputError, match="No period stands out"):
        fold(drifting)
