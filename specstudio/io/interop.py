"""To and from the objects of astropy and specutils, with their units."""

from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.merge import merge_segments
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.quantities import parse_unit
from specstudio.io.source import reading
from specstudio.io.spectra.contents import Segment, held
from specstudio.io.spectra.file import SpectrumFile
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.pixels import find_orders, has_usable_errors, read_pixels
from specstudio.io.spectra.readers.text import from_columns
from specstudio.io.tables.declared import read_astropy

_OWN_UNITS = ("Angstrom", "km / s", "d", "K", "deg")
_CORRECTIONS = ("medium", "frame", "resolving_power", "fwhm", "ra", "dec")
_FACTS = tuple(field.name for field in fields(SpectrumInfo))


def from_astropy(table: Any) -> DataTable:
    """A Table or QTable, with canonical names. A Time becomes MJD, and masked cells become missing.

    Velocities, times, temperatures and angles are converted to km/s, days, K and degrees, and lengths
    under a millimetre to Angstrom. Logarithmic and other units stay as they are.
    """
    from astropy.units import Unit

    tidy = read_astropy(table).tidy()
    columns, units = dict(tidy.columns), dict(tidy.units)
    for name in set(tidy.numeric_names()) & set(units):
        unit = parse_unit(units[name])
        own = next((own for own in _OWN_UNITS if unit is not None and unit.is_equivalent(Unit(own))), None)
        is_distance = own == "Angstrom" and unit.to("mm") >= 1 and not name.startswith(("wave", "lambda"))
        is_small_angle = own == "deg" and name not in ("ra", "dec")
        if own and unit != own and not is_distance and not is_small_angle:
            columns[name], units[name] = unit.to(own, columns[name]), own
    return DataTable(columns, units, tidy.remarks)


def to_astropy(table: DataTable, meta: Mapping[str, Any] | None = None) -> Any:
    """A QTable, in which each column with a unit that astropy knows is a Quantity."""
    from astropy.table import QTable

    units = {name: parse_unit(table.units[name]) for name in table.numeric_names() if table.units.get(name)}
    columns = {
        name: values.copy() if units.get(name) is None else values * units[name]
        for name, values in table.columns.items()
    }
    return QTable(columns, meta=dict(meta or {}), copy=False)


def from_arrays(wave: Any, flux: Any, error: Any = None, **facts: Any) -> Spectrum | SpectrumStack:
    """One spectrum, or a stack if `flux` is [spectrum, pixel], cleaned up as a file's pixels are.

    `wave` is a spectral Quantity, or plain Angstrom. `facts` are fields of `SpectrumInfo`.
    """
    from astropy import units

    wave = wave.to_value(units.AA, units.spectral()) if hasattr(wave, "unit") else wave
    if hasattr(error, "to") and getattr(flux, "unit", None) is not None:
        error = error.to(flux.unit)
    wave, flux = _plain(wave).astype(float), _plain(flux)
    if wave.ndim != 1 or flux.ndim > 2 or flux.shape[-1:] != wave.shape:
        raise InputError(f"The flux has the shape {flux.shape}, but the wavelengths have {wave.shape}.")
    count, info = len(np.atleast_2d(flux)), _info(facts)
    segment = Segment(
        wave, held(flux), None if error is None else held(np.broadcast_to(_plain(error), flux.shape))
    )
    fluxes, errors = read_pixels(
        segment if has_usable_errors(segment, count) else replace(segment, error=None), 0, count
    )
    parts = [
        SpectrumStack(
            order.wave, fluxes[:, order.pixels], None if errors is None else errors[:, order.pixels], info
        )
        for order in find_orders(wave)
    ]
    if not parts or (flux.ndim == 2 and len(parts) > 1):
        raise InputError("The wavelengths must rise or fall, and there must be at least two.")
    if flux.ndim == 2:
        return parts[0]
    return parts[0].spectrum(0) if len(parts) == 1 else merge_segments([part.spectrum(0) for part in parts])


def as_spectrum(given: Any) -> Spectrum | SpectrumStack:
    """From our own spectrum, a specutils one, an astropy table, or a tuple of wave, flux and error."""
    if isinstance(given, Spectrum | SpectrumStack):
        return given
    if hasattr(given, "spectral_axis"):
        return from_specutils(given)
    if hasattr(given, "colnames"):
        options = ReadOptions(**{name: given.meta[name] for name in _CORRECTIONS if name in given.meta})
        with reading(Path("the table")):
            file = SpectrumFile(Path(), from_columns(read_astropy(given), options), options)
        return file[0] if len(file) == 1 else file.stack()
    if isinstance(given, tuple | list) and len(given) in (2, 3):
        return from_arrays(*given)
    raise InputError(
        f"A {type(given).__name__} is no spectrum. Give a file, a specutils Spectrum, "
        "or an astropy table with columns of wavelength and flux."
    )


def from_specutils(spectrum: Any, **facts: Any) -> Spectrum | SpectrumStack:
    """specutils knows no medium, frame or resolution: give them here, or in the spectrum's `meta`."""
    from astropy.nddata import StdDevUncertainty

    uncertainty = spectrum.uncertainty
    error = None if uncertainty is None else uncertainty.represent_as(StdDevUncertainty).quantity
    flux = spectrum.flux if spectrum.mask is None else np.where(spectrum.mask, np.nan, spectrum.flux)
    stored = {name: spectrum.meta[name] for name in (*_FACTS, *_CORRECTIONS) if name in spectrum.meta}
    return from_arrays(spectrum.spectral_axis, flux, error, **{**stored, **facts})


def to_specutils(spectrum: Spectrum | SpectrumStack) -> Any:
    """The flux has no unit, bad pixels are masked, and what is known about the spectrum is in `meta`."""
    from astropy import units
    from astropy.nddata import StdDevUncertainty

    try:
        import specutils
    except ImportError as error:
        raise InputError("This needs specutils 2. Install it with: pip install specutils") from error
    return specutils.Spectrum(
        spectral_axis=spectrum.wave * units.AA,
        flux=spectrum.flux * units.one,
        uncertainty=None if spectrum.error is None else StdDevUncertainty(spectrum.error),
        mask=np.isnan(spectrum.flux),
        meta={name: getattr(spectrum.info, name) for name in _FACTS},
        spectral_axis_index=spectrum.flux.ndim - 1,
    )


def _plain(values: Any) -> np.ndarray:
    """Without its unit, and with NaN where it is masked."""
    missing = getattr(values, "mask", False)
    return np.where(missing, np.nan, np.asarray(values)) if np.any(missing) else np.asarray(values)


def _info(facts: dict[str, Any]) -> SpectrumInfo:
    """Medium, frame and resolution may be given as in `ReadOptions`, and are checked as they are there."""
    corrections = {name: facts.pop(name) for name in _CORRECTIONS if name in facts}
    if unknown := set(facts) - set(_FACTS):
        raise InputError(f"A spectrum has no '{min(unknown)}'. It has: {', '.join(_FACTS)}.")
    options = ReadOptions(**corrections)
    checked = {name: getattr(options, name) for name in ("medium", "frame", "ra", "dec")}
    return SpectrumInfo(**{**facts, **checked, "resolution": options.resolution or facts.get("resolution")})
