"""IRSB on a star worked out with literal numbers, which owes nothing to the package's constants."""

import numpy as np
import pytest

from specstudio.engine.cepheids.folding import fold_star
from specstudio.engine.cepheids.irsb import solve_irsb
from specstudio.engine.cepheids.irsb_result import IrsbSettings
from specstudio.engine.cepheids.k_systems import system_named
from specstudio.engine.cepheids.physics import BolometricTable
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable

FLAT_CORRECTION = BolometricTable(
    np.array([-1.0, 1]), np.array([-1.0, 5]), np.array([3000.0, 9000]), np.full((2, 2, 2), -0.1)
)


def worked_star():
    """P = 10 d, d = 500 pc, R = 70 solar radii, E(B-V) = 0.5, and velocity -20 + 15 sin(2 pi phase) km/s.

    p = 1.550 - 0.186 = 1.364, so the radius swings by 1.364 * 15 km/s * 864,000 s / 2 pi / 695,700 km
    = 4.04405 solar radii, and theta = 9.3009 R / 500. With (V-K)0 = 1.7 - 0.3 cos(2 pi phase):
    V0 = 10 (4.2207 - 3.9530 + 0.1336 (V-K)0) - 5 log(theta), A_V = 1.615 and A_K = 0.192.
    """
    phase = np.arange(120) / 120
    theta = 0.0186018 * (70 + 4.04405 * np.cos(2 * np.pi * phase))
    colour = 1.7 - 0.3 * np.cos(2 * np.pi * phase)
    v0 = 2.677 + 1.336 * colour - 5 * np.log10(theta)
    values = {"rv": -20 + 15 * np.sin(2 * np.pi * phase), "V": v0 + 1.615, "K": v0 - colour + 0.192}
    return DataTable.from_rows(
        [
            {"quantity": quantity, "mjd": 50_000 + 10 * at, "value": value, "error": np.nan, "source": ""}
            for quantity, each in values.items()
            for at, value in zip(phase, each, strict=True)
        ]
    )


def test_every_physical_constant():
    """At phase 0, R = 74.04405, theta = 1.377353 mas and V0 = 3.852175, so M_V = -4.642675 at 500 pc.

    M_bol = -4.742675, L = 10^(0.4 (4.74 + 4.742675)) = 6209.7, and Teff = 5772 (L / R^2)^(1/4) = 5954.5 K.
    GM/R^2 = 27,420 * 6 / 74.04405^2 = 30.008 and d2R/dt2 = -1.364 * 15e5 * 2 pi / 864,000 = -14.879 cm/s^2.
    """
    star = fold_star(worked_star(), 10.0, 50_000.0)
    result = solve_irsb(star, 0.5, 0, FLAT_CORRECTION, IrsbSettings())
    assert result.p_factor == pytest.approx(1.364, abs=1e-9)
    assert (result.distance, result.radius) == pytest.approx((500, 70), rel=2e-4)
    first = result.curves.row(0)
    assert first["diameter"] == pytest.approx(1.377353, rel=5e-5)
    assert first["teff"] == pytest.approx(5954.5, abs=0.3)
    assert first["logg"] == pytest.approx(np.log10(30.008 - 14.879), abs=5e-4)


def solved(series, e_ebv=0.0, **settings):
    return solve_irsb(
        fold_star(series, 10.0, 50_000.0), 0.5, 0, FLAT_CORRECTION, IrsbSettings(**settings), e_ebv
    )


def changed(quantity, column, change):
    series = worked_star()
    return series.with_columns(
        {column: np.where(series["quantity"] == quantity, change(series), series[column])}
    )


def test_the_budget():
    """Per unit of E(B-V), log theta gains 0.2 * 3.23 - 0.2672 * 2.846, and log Teff 0.1336 * 2.846."""
    result = solved(worked_star(), e_ebv=0.03, e_p_factor=0.0682)
    terms = {row["term"]: row for row in map(result.budget.row, range(5))}
    teff = result.curves["teff"].mean()
    assert terms["ebv"]["distance"] == pytest.approx(500 * (10 ** (0.03 * 0.11445) - 1), rel=0.01)
    assert terms["ebv"]["teff"] == pytest.approx(teff * 0.03 * 0.38023 * np.log(10), rel=0.01)
    assert [terms["p_factor"][name] for name in ("distance", "radius", "teff")] == pytest.approx(
        [25, 3.5, 0], abs=0.01
    )
    assert terms["relation"]["teff"] == pytest.approx(teff * 0.002 * np.log(10), rel=0.02)
    assert terms["sources"]["radius"] == pytest.approx(0.02 * 70, rel=0.01)
    assert result.summary()["e_distance_pc"] ** 2 == pytest.approx(
        sum(t["distance"] ** 2 for t in terms.values())
    )


def test_bircam_magnitudes_meet_2mass_as_field_stars_do():
    """Mean Ks - K in four bins of J-K, with its error, of 213 stars in Table 2 of Monson & Pierce (2011)."""
    colour, offset = np.array([0.22, 0.65, 0.98, 1.54]), np.array([-0.042, -0.031, -0.034, -0.037])
    system = system_named("BIRCAM")
    assert np.all(np.abs(system.zero + system.slope * colour - offset) < 2 * np.array([13, 7, 5, 5]) / 1000)


def test_2mass_magnitudes_give_what_saao_ones_do():
    """Ks = K - 0.024 + 0.017 (J-K), with J-K a quarter of V-K."""
    v, k = (worked_star()["value"][rows] for rows in (slice(120, 240), slice(240, None)))
    ks = changed("K", "value", lambda _: np.tile(k - 0.024 + 0.017 * (v - k) / 4, 3))
    saao, unnamed, named = (
        solved(worked_star()),
        solved(ks),
        solved(ks.with_columns({"system": np.full(360, "2MASS")})),
    )
    assert named.curves["teff"] == pytest.approx(saao.curves["teff"], abs=0.5)
    assert named.distance == pytest.approx(500, rel=1e-3)
    assert np.mean(saao.curves["teff"] - unnamed.curves["teff"]) > 15
    assert ("from 2MASS" in named.k_systems, "taken to be SAAO" in unnamed.k_systems) == (True, True)


@pytest.mark.parametrize(
    ("factor", "outcome"), [(1, ()), (1.4, ("odd_radius", "logg_floor")), (1000, "km/s"), (0.001, "km/s")]
)
def test_a_radius_that_does_not_fit_the_period_is_flagged_or_refused(factor, outcome):
    series = changed("rv", "value", lambda series: factor * series["value"])
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            solved(series)
    else:
        assert solved(series).flags == outcome


def test_diameters_that_do_not_follow_the_radius_are_flagged():
    series = changed(
        "K", "value", lambda series: series["value"] + 0.09 * np.sin(series["mjd"] * 0.6 * np.pi)
    )
    assert "diameter_misfit" in solved(series).flags
