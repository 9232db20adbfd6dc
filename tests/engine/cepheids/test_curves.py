from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.cepheids.curves import PHASE_GRID
from specstudio.engine.cepheids.ephemeris import Ephemeris, in_phase_range, seasons, wrapped
from specstudio.engine.cepheids.folding import fold_star
from specstudio.engine.cepheids.irsb import solve_irsb
from specstudio.engine.cepheids.irsb_result import IrsbSettings
from specstudio.engine.cepheids.timing import fit_ephemeris
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.bolometric import bolometric_table

PERIOD, EPOCH = 7.3, 50_000.0


def shape(phase):
    angle = 2 * np.pi * phase
    return -20 * np.arctan2(0.55 * np.sin(angle), 1 - 0.55 * np.cos(angle))


def velocities(mjd, truth=Ephemeris(PERIOD, EPOCH), noise=0.3, source="a", add=0.0):
    value = shape(truth.phase(mjd)) + add + np.random.default_rng(1).normal(0, noise, len(mjd))
    columns = {"quantity": "rv", "error": np.nan, "source": source}
    return DataTable({"mjd": mjd, "value": value} | {n: np.full(len(mjd), c) for n, c in columns.items()})


def dates(count, span=300.0, seed=0):
    return EPOCH + np.random.default_rng(seed).uniform(-span / 2, span / 2, count)


def misfit(star):
    return star.curves["rv"](PHASE_GRID) - shape(PHASE_GRID)


def test_the_curve_ignores_outliers_and_knows_its_error():
    wild = np.where(np.arange(80) < 5, 15.0, 0)
    star = fold_star(velocities(dates(80), add=wild), PERIOD, EPOCH)
    assert star.outlier.tolist() == (wild > 0).tolist()
    assert misfit(star).std() < 0.2
    assert 0.5 < np.std(misfit(star) / star.curves["rv"].error(PHASE_GRID)) < 1.5
    assert np.median(star.sigma) == pytest.approx(0.3, rel=0.25)


def test_a_gap_is_crossed_without_ringing():
    mjd = dates(60)
    mjd = mjd[~in_phase_range(Ephemeris(PERIOD, EPOCH).phase(mjd), 0.3, 0.65)]
    curve = fold_star(velocities(mjd), PERIOD, EPOCH).curves["rv"]
    inside = np.linspace(0.3, 0.65, 50)
    assert (np.diff(curve(inside)) > 0).all()
    assert np.abs(curve(inside) - shape(inside)).max() < 1


def test_sources_get_their_own_zero_point_and_noise():
    series = DataTable.concatenate(
        [velocities(dates(50), noise=0.2), velocities(dates(50, seed=2), noise=2, source="b", add=3)]
    )
    star = fold_star(series, PERIOD, EPOCH)
    assert star.offset[50:].mean() - star.offset[:50].mean() == pytest.approx(3, abs=0.6)
    assert star.sigma[-1] / star.sigma[0] > 5
    assert misfit(star).std() < 0.2


def test_a_point_left_out_has_no_say():
    series = velocities(dates(30))
    nudged = series.with_columns({"value": series["value"] + (np.arange(30) == 3)})
    one, other = (fold_star(each, PERIOD, EPOCH, left_out=np.arange(30) == 3) for each in (series, nudged))
    assert one.curves["rv"].coefficients == pytest.approx(other.curves["rv"].coefficients)
    assert not one.used[3]


def test_derivative_integral_and_shift_match_finite_differences():
    curve = fold_star(velocities(dates(60)), PERIOD, EPOCH).curves["rv"]
    after, before = PHASE_GRID + 1e-6, PHASE_GRID - 1e-6
    assert curve.derivative()(PHASE_GRID) == pytest.approx((curve(after) - curve(before)) / 2e-6, abs=1e-4)
    rise = curve.integral()(after) - curve.integral()(before)
    assert rise / 2e-6 == pytest.approx(curve(PHASE_GRID) - curve.mean, abs=1e-4)
    assert curve.advanced(0.2)(PHASE_GRID) == pytest.approx(curve(PHASE_GRID + 0.2))


@pytest.mark.parametrize("given_period", [PERIOD, 7.31, 7.285])
def test_the_period_and_its_change_are_recovered(given_period):
    truth = Ephemeris(PERIOD, EPOCH, period_change=20.0)
    star = fold_star(velocities(dates(400, span=12_000), truth), given_period)
    fit = fit_ephemeris(star.timings, star.ephemeris, with_change=True)
    period_then = PERIOD + 20 / 86_400 * (fit.ephemeris.epoch - EPOCH) / 365.25
    assert abs(fit.ephemeris.period - period_then) < 4 * fit.e_period < 1e-4
    assert fit.ephemeris.period_change == pytest.approx(20, abs=0.3)
    assert np.abs(fit.ephemeris.lag(star.timings.mjd, star.timings.cycles)).max() < 0.15
    assert fit_ephemeris(star.timings, star.ephemeris, with_change=False).rms > 10 * fit.rms


def test_what_cannot_be_fitted_is_refused():
    with pytest.raises(InputError, match="does not fold"):
        fold_star(velocities(dates(80)), 5.1)
    with pytest.raises(InputError, match="at least 6"):
        fold_star(velocities(dates(4)), PERIOD)
    star = fold_star(velocities(dates(40, span=60)), PERIOD)
    with pytest.raises(InputError, match="different years"):
        fit_ephemeris(star.timings, star.ephemeris, with_change=False)


def test_without_an_epoch_phase_zero_is_maximum_light(observed):
    truth, series = observed[5]
    star = fold_star(series, truth.period)
    assert np.abs(wrapped(star.phase - truth.phase(series["mjd"]))).max() < 0.015
    assert np.abs(wrapped(star.phase - star.ephemeris.phase(series["mjd"]))).max() < 0.005


@given(st.lists(st.floats(50_000, 53_000), max_size=60))
def test_seasons_run_in_order_and_are_never_too_long(mjd):
    mjd = np.array(mjd)
    numbers = seasons(mjd)
    assert (np.diff(numbers[np.argsort(mjd)]) >= 0).all()
    for number in set(numbers):
        run = np.sort(mjd[numbers == number])
        assert np.ptp(run) <= 300
        assert (np.diff(run) <= 90).all()


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["rv", "V", "K"]), st.integers(0, 40), st.sampled_from([0, 1, 1.5, 7, -300])
        ),
        min_size=20,
        max_size=60,
    ),
    st.sampled_from([0.0, 0.37, PERIOD, 900.0]),
)
def test_any_series_gives_finite_curves_or_a_clear_error(rows, spacing):
    series = DataTable.from_rows(
        [
            {"quantity": q, "mjd": EPOCH + spacing * t, "value": float(v), "error": 0.0, "source": ""}
            for q, t, v in rows
        ]
    )
    with suppress(InputError):
        star = fold_star(series, PERIOD)
        assert all(np.isfinite(curve(PHASE_GRID)).all() for curve in star.curves.values())
        assert np.isfinite(solve_irsb(star, 0.1, 0, bolometric_table(), IrsbSettings()).curves["teff"]).all()
