"""The barycentric correction, from ERFA's built-in ephemeris: no tables and no network."""

from typing import NamedTuple

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Site, SpectrumInfo

MJD_ZERO = 2_400_000.5
MJD_RANGE = (15_020.0, 88_069.0)
"""1900 to 2100, where the ephemeris holds."""
TT_MINUS_UTC = 69.0 / 86_400
"""Days. A minute's error here is 0.4 m/s."""
KM_S_PER_AU_DAY = 149_597_870.7 / 86_400
SPIN_ERROR = 0.2
"""km/s: the rms of the Earth's rotation along the line of sight, which an unknown site leaves in."""


class Correction(NamedTuple):
    """What is still to be added to a measured velocity, in km/s."""

    velocity: float
    error: float = 0.0


def barycentric_correction(mjd: float, ra: float, dec: float, site: Site | None = None) -> float:
    """The observer's velocity towards the star in km/s, for a UTC date and ICRS degrees.

    That is (the Earth's barycentric velocity + the site's rotation) · (the unit vector to the star).
    """
    import erfa

    if not MJD_RANGE[0] <= mjd <= MJD_RANGE[1]:
        raise InputError(f"MJD {mjd:g} is not between the years 1900 and 2100. Check the spectrum's date.")
    if not -90 <= dec <= 90:
        raise InputError(f"A declination must be from -90 to 90 degrees, not {dec:g}.")
    velocity = erfa.epv00(MJD_ZERO, mjd + TT_MINUS_UTC)[1]["v"] * KM_S_PER_AU_DAY
    if site is not None:
        longitude, latitude = np.radians([site.longitude, site.latitude])
        spin = erfa.pvtob(longitude, latitude, site.height, 0, 0, 0, erfa.era00(MJD_ZERO, mjd))["v"]
        velocity = velocity + erfa.c2i00b(MJD_ZERO, mjd).T @ spin / 1000
    return float(velocity @ erfa.s2c(*np.radians([ra, dec])))


def remaining_correction(info: SpectrumInfo) -> Correction | None:
    """Zero if the wavelengths already have it, so it is never applied twice. None if it cannot be known."""
    if info.frame is None:
        return None
    if info.frame != Frame.TOPOCENTRIC:
        return Correction(0.0)
    if info.mjd is None or info.ra is None or info.dec is None or (info.site is None and info.berv):
        return None if info.berv is None else Correction(info.berv)
    velocity = barycentric_correction(info.mjd, info.ra, info.dec, info.site)
    return Correction(velocity, SPIN_ERROR if info.site is None else 0.0)


def add_velocities(first: float, second: float) -> float:
    """Two Doppler shifts in turn, each a factor 1 + v/c."""
    return first + second + first * second / SPEED_OF_LIGHT


def shift_from_barycentric(rv: float, info: SpectrumInfo) -> float:
    """The shift that a star of barycentric velocity `rv` shows in this spectrum's own frame."""
    if info.frame == Frame.REST:
        return 0.0
    correction = remaining_correction(info)
    if correction is None:
        raise InputError(
            "A barycentric velocity cannot be used without the spectrum's frame and, if that is "
            "topocentric, its date and coordinates. Give them, or let the velocity be measured."
        )
    return (rv - correction.velocity) / (1 + correction.velocity / SPEED_OF_LIGHT)
