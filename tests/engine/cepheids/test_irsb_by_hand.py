"""IRSB on a star worked out with literal numbers, which owes nothing to the package's constants."""

import numpy as np
import pytest

from specstudio.engine.cepheids.folding import fold_star
from specstudio.engine.cepheids.irsb import IrsbSettings, solve_irsb
from specstudio.engine.cepheids.physics import BolometricTable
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
