"""How high a star stood, and in which night. Angles are in degrees, and dates are MJD in UTC."""

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.spectra.barycentric import MJD_RANGE, MJD_ZERO

SHORTEST_DAYTIME = 2 / 24
"""Days. Times of day that leave no longer pause than this come from all round the world."""


def altitude(
    ra: Floats | float,
    dec: Floats | float,
    mjd: Floats | float,
    longitude: Floats | float,
    latitude: Floats | float,
) -> Floats:
    """Geometric, and to 0.2 degrees in this century: the pole is taken where it was in 2000."""
    import erfa

    hour_angle = erfa.era00(MJD_ZERO, mjd) + np.radians(longitude - ra)
    return np.asarray(np.degrees(erfa.hd2ae(hour_angle, np.radians(dec), np.radians(latitude))[1]))


def airmass_at(height: Floats) -> Floats:
    """Kasten & Young (1989): 1 / (sin h + 0.50572 (h + 6.07995)^-1.6364). NaN below the horizon."""
    height = np.where(height > 0, height, np.nan)
    return np.maximum(1 / (np.sin(np.radians(height)) + 0.50572 * (height + 6.07995) ** -1.6364), 1.0)


def likely_longitude(mjd: Floats) -> float:
    """Where noon falls in the middle of the longest time of day without an observation.

    Noon at Greenwich would cut each night in Australia or Hawaii in two.
    """
    times = np.sort(mjd % 1)
    pauses = np.diff(times, append=times[0] + 1)
    if pauses[longest := pauses.argmax()] < SHORTEST_DAYTIME:
        return 0.0
    return float(360 * (0.5 - times[longest] - pauses[longest] / 2))


def nights(mjd: Floats, longitude: Floats) -> Column:
    """The date of the evening, as "2019-10-23". A night runs from noon to noon in local mean time."""
    evening = np.floor(mjd + ((longitude + 180) % 360 - 180) / 360 - 0.5)
    known = (evening >= MJD_RANGE[0]) & (evening <= MJD_RANGE[1])
    days, which = np.unique(np.where(known, evening, 0).astype(int), return_inverse=True)
    return np.where(known, (np.datetime64("1858-11-17") + days).astype("U10")[which], "")
