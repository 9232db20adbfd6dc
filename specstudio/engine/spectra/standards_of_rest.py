"""The Sun's motion in the local standards of rest, in which spectra of interstellar lines are often given."""

import numpy as np

STANDARDS_OF_REST = {
    "LSRK": (20.0, 270.9595, 30.0047),
    "LSR": (20.0, 270.9595, 30.0047),
    "LSRD": (16.5529, 267.4944, 28.1178),
}
"""km/s, and the apex in ICRS degrees: kinematic (Gordon 1975) and dynamical (Delhaye 1965)."""


def solar_motion(standard: str, ra: float, dec: float) -> float:
    """km/s: what is added to a barycentric velocity to refer it to this standard."""
    import erfa

    speed, *apex = STANDARDS_OF_REST[standard]
    return speed * float(erfa.s2c(*np.radians(apex)) @ erfa.s2c(*np.radians([ra, dec])))
