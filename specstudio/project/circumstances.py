"""The `night` and the `airmass` of each spectrum, from what its file and its labels say."""

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.psm.labels import numbers_or_nan
from specstudio.engine.spectra.sky import airmass_at, altitude, likely_longitude, nights
from specstudio.engine.table import DataTable, is_text
from specstudio.io.spectra import SpectrumFile

STATED = ("site_longitude", "site_latitude", "stated_airmass")
"""What is kept of a file for this, if it says so."""


def stated_by(file: SpectrumFile) -> dict[str, float]:
    site = file.site
    facts = (site.longitude, site.latitude, file.airmass) if site else (None, None, file.airmass)
    return {name: fact for name, fact in zip(STATED, facts, strict=True) if fact is not None}


def with_circumstances(rows: DataTable) -> DataTable:
    """A label called `night` stands as it is, and one called `airmass` wherever it has a value."""
    found = {} if "night" in rows else {"night": _nights(rows)}
    if not ("airmass" in rows and is_text(rows["airmass"])):
        found["airmass"] = _airmass(rows)
    return rows.with_columns(found)


def _nights(rows: DataTable) -> Column:
    mjd, longitude = numbers_or_nan(rows, "mjd"), numbers_or_nan(rows, "site_longitude").copy()
    # A date with no time of day is taken as the evening's.
    longitude[mjd % 1 == 0] = 0.0
    mjd = np.where(mjd % 1 == 0, mjd + 0.5, mjd)
    unplaced = np.flatnonzero(np.isnan(longitude) & np.isfinite(mjd))
    instrument = rows["instrument"][unplaced] if "instrument" in rows else np.zeros(len(unplaced))
    for name in np.unique(instrument):
        own = unplaced[instrument == name]
        longitude[own] = likely_longitude(mjd[own])
    return nights(mjd, longitude)


def _airmass(rows: DataTable) -> Floats:
    given = numbers_or_nan(rows, "airmass")
    airmass = np.where(np.isnan(given), numbers_or_nan(rows, "stated_airmass"), given)
    needed = np.array([numbers_or_nan(rows, name) for name in ("ra", "dec", "mjd", *STATED[:2])])
    timed = needed[2] % 1 > 0
    if (todo := np.isnan(airmass) & np.isfinite(needed).all(axis=0) & timed).any():
        airmass[todo] = airmass_at(altitude(*needed[:, todo])).round(3)
    return airmass
