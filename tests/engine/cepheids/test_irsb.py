import numpy as np
import pytest

from specstudio.engine.cepheids import physics
from specstudio.engine.cepheids.curves import PHASE_GRID
from specstudio.engine.cepheids.folding import fold_star
from specstudio.engine.cepheids.irsb import solve_irsb
from specstudio.engine.cepheids.irsb_result import IrsbFlag, IrsbSettings
from specstudio.engine.cepheids.template import train_template
from specstudio.engine.errors import InputError
from specstudio.io.bolometric import bolometric_table
from specstudio.io.tables import read_table
from tests.cepheid_files import read_series


def solve(star, ebv, feh=0.0, **settings):
    return solve_irsb(star, ebv, feh, bolometric_table(), IrsbSettings(**settings))


def real_star(shared, name):
    periods = read_table(shared / "cepheids/periods.csv")
    period = periods["period_d"][periods["star"] == name].item()
    return fold_star(read_series(shared / f"cepheids/series/{name}.csv"), period)


def test_the_sun_has_its_temperature():
    teff = physics.effective_temperature(
        np.array([-26.76]), np.array([1919.3e3]), np.array([4.44]), 0, bolometric_table()
    )
    assert teff == pytest.approx(5772, abs=10)


def test_simulated_stars_come_back_within_their_errors(observed):
    pulls = []
    for truth, series in observed:
        result = solve(fold_star(series, truth.period, truth.epoch), truth.ebv, truth.feh)
        pulls.append((result.distance - truth.distance) / result.budget["distance"][0])
        assert IrsbFlag.HALF_DAY not in result.flags
        assert result.radius == pytest.approx(truth.radius, rel=0.07)
        assert np.abs(result.curves["teff"] - truth.curves["teff"][::2]).mean() < 20
        assert np.abs(result.curves["logg"] - truth.curves["logg"][::2]).mean() < 0.06
    assert 0.6 < np.sqrt(np.mean(np.square(pulls))) < 1.6


def test_the_p_factor_scales_the_distance_and_leaves_teff(observed):
    truth, series = observed[3]
    star = fold_star(series, truth.period)
    one, other = (solve(star, truth.ebv, p_factor=p) for p in (1.2, 1.5))
    assert other.distance / one.distance == pytest.approx(1.25)
    assert other.curves["teff"] == pytest.approx(one.curves["teff"], abs=12)  # Only log g tells.


def test_shock_phases_can_be_left_out(observed):
    truth, series = observed[3]
    star = fold_star(series, truth.period)
    result = solve(star, truth.ebv, shock_weight=0)
    assert result.point_phase[result.point_fitted].max() < 0.801
    assert not result.point_fitted.all()


def test_missing_or_reversed_series_are_refused(observed):
    truth, series = observed[3]
    with pytest.raises(InputError, match="K magnitudes, and there are 0"):
        solve(fold_star(series.take(series["quantity"] != "K"), truth.period), 0.1)
    flipped = series.with_columns({"value": np.where(series["quantity"] == "rv", -1, 1) * series["value"]})
    with pytest.raises(InputError, match="does not grow"):
        solve(fold_star(flipped, truth.period), 0.1)


def test_delta_cep_and_l_car_match_the_paper(shared):
    star = real_star(shared, "delta_Cep")
    adopted, lowered = solve(star, 0.075), solve(star, 0.069)
    assert adopted.distance == pytest.approx(267, rel=0.06)
    assert np.mean(adopted.curves["teff"] - lowered.curves["teff"]) == pytest.approx(23, abs=3)
    teff = solve(real_star(shared, "l_Car"), 0.146).curves["teff"]
    assert (teff.min(), teff.max()) == pytest.approx((4578, 5282), abs=100)


def test_k_magnitudes_from_another_decade_are_timed_by_the_fit(observed):
    misses = []
    for truth, series in observed[::2]:
        # Thirty years on, the star has slipped by 0.03 of a cycle, which no other series can show.
        later = (round(30 * 365 / truth.period) + 0.03) * truth.period * (series["quantity"] == "K")
        star = fold_star(series.with_columns({"mjd": series["mjd"] + later}), truth.period, truth.epoch)
        found = (solve(star, truth.ebv, truth.feh, max_shift=reach) for reach in (0.2, 0))
        misses.append([abs(np.log(each.distance / truth.distance)) for each in found])
    timed, untimed = np.median(misses, axis=0)
    assert timed < min(0.04, untimed / 2)


def test_series_out_of_step_are_refused(observed):
    truth, series = observed[2]
    for quantity, name in (("K", "K magnitudes"), ("rv", "velocities"), ("V", "V magnitudes")):
        moved = series.with_columns({"mjd": series["mjd"] + 0.5 * (series["quantity"] == quantity)})
        with pytest.raises(InputError, match=f"out of step.*{name}"):
            solve(fold_star(moved, truth.period), truth.ebv)


@pytest.mark.parametrize(
    ("quantity", "days", "name"), [("K", 0.5, "K mag"), ("V", -0.5, "V mag"), ("rv", 0.5, "vel")]
)
def test_half_a_day_in_a_long_period_is_flagged_and_counts_in_the_error(shared, quantity, days, name):
    star = real_star(shared, "TT_Aql")
    moved = star.series.with_columns({"mjd": star.series["mjd"] + days * star.rows(quantity)})
    sound, slipped = (solve(each, 0.435) for each in (star, fold_star(moved, star.ephemeris.period)))
    assert (sound.flags, sound.summary()["e_distance_dates"] < 0.01 * sound.distance) == ((), True)
    assert IrsbFlag.HALF_DAY in slipped.flags and f"those of the {name}" in " ".join(slipped.doubts())
    assert slipped.summary()["e_distance_dates"] == pytest.approx(
        abs(slipped.distance - sound.distance), abs=0.03 * sound.distance
    )


def test_a_source_that_is_half_a_day_off_the_others_is_named(observed):
    truth, series = next(pair for pair in observed if pair[0].period > 20)
    own = (series["quantity"] == "V") & (np.arange(len(series)) % 4 == 0)
    series = series.with_columns({"source": np.where(own, "new", series["source"])})
    for days, named in ((0, ""), (0.5, "new"), (-0.5, "new")):
        moved = series.with_columns({"mjd": series["mjd"] + days * own})
        assert fold_star(moved, truth.period).slipped_source == named


def test_a_template_fills_a_gap_and_leaves_a_full_curve_alone(observed):
    template = train_template([fold_star(series, truth.period) for truth, series in observed[8:23:2]])
    misses = []
    for truth, series in observed[9:22:4]:
        gap = (series["quantity"] == "rv") & (np.abs(truth.phase(series["mjd"]) - 0.8) < 0.17)
        whole, holed = (fold_star(series, truth.period, truth.epoch, left_out=out) for out in (None, gap))
        stars = holed, template.applied_to(holed), template.applied_to(whole)
        misses.append(
            [np.std(star.curves["rv"](PHASE_GRID) - whole.curves["rv"](PHASE_GRID)) for star in stars]
        )
    bare, filled, full = np.mean(misses, axis=0)
    assert (filled < bare / 2, full < 0.1) == (True, True)
