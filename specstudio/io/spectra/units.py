"""The unit of a file's spectral axis, checked against its values."""

import re

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.io.quantities import parse_unit
from specstudio.io.spectra.options import Doubt, InDoubt, WaveUnit

ANGSTROMS_IN = {WaveUnit.ANGSTROM: 1.0, WaveUnit.NM: 10.0, WaveUnit.MICRON: 1e4, WaveUnit.METRE: 1e10}

_SPELLINGS = {
    WaveUnit.ANGSTROM: r"0\.1 ?nm|\bang\w*|ångstr\w*|^(?:a|aa|å)$|^(?:1e|10\*\*\(?|10\^)-10\)?[ .]?m$",
    WaveUnit.NM: r"\bnm\b|nanomet",
    WaveUnit.MICRON: r"\b[uµμ]m\b|micro[nm]",
    WaveUnit.METRE: r"^m$|^met(?:er|re)s?$",
}
"""Also inside other words, as in "WAVELENGTH [Ang]". These four need no astropy, which is slow to import."""
_NO_UNIT = ("", "none", "unknown", "n/a", "-", "air", "vac", "vacuum", "wavelength", "obs", "rest")
_CREDIBLE = (900.0, 55_000.0)
"""Angstrom: from the Lyman limit to the M band."""
_LONGEST_IN_AIR = 30_000.0
"""Angstrom. Nobody gives longer wavelengths in air."""
_LOGARITHMS = {WaveUnit.LOG10: 10.0, WaveUnit.LN: np.e}


def spelled_unit(text: str) -> WaveUnit | None:
    text = text.strip().lower()
    return next((unit for unit, pattern in _SPELLINGS.items() if re.search(pattern, text)), None)


def is_credible(low: float, high: float) -> bool:
    return low >= _CREDIBLE[0] and high <= _CREDIBLE[1]


def wavelength_unit(text: str, low: float, high: float, in_air: bool) -> tuple[WaveUnit, str]:
    """One of `ANGSTROMS_IN`, and what was assumed about it, if anything. `text` is the stated unit."""
    stated, evident = spelled_unit(text), evident_unit(low, high)
    values = f"{low:.6g} to {high:.6g}"
    if stated is None and text.strip().lower() not in _NO_UNIT:
        raise InDoubt(
            f"Its wavelengths are in '{text}', which is not understood. Choose the unit.", Doubt.UNIT
        )
    if stated is None:
        if evident is None:
            raise InDoubt(
                f"It states no wavelength unit, and values from {values} do not show one. "
                "Choose the unit, or another wavelength column.",
                Doubt.UNIT,
            )
        return evident, f"Unit taken as {evident}: none is stated, and the values run from {values}."
    size = ANGSTROMS_IN[stated]
    credible = is_credible(low * size, high * size) and not (in_air and low * size > _LONGEST_IN_AIR)
    if credible or evident is None or evident == stated:
        return stated, ""
    return evident, f"Unit taken as {evident}: the file says {stated}, but the values run from {values}."


def axis_unit(text: str, low: float, high: float, in_air: bool) -> tuple[str, str]:
    """As `wavelength_unit`, but it may also be a logarithm, or any spectral unit that astropy knows."""
    if text in _LOGARITHMS or (_is_spectral(text) and (spelled_unit(text) is None or "-1" in text)):
        return text, ""
    unit, note = wavelength_unit(text, low, high, in_air)
    size = ANGSTROMS_IN[unit]
    if unit is WaveUnit.ANGSTROM and high * size < _CREDIBLE[0] / 10:
        for name, base in _LOGARITHMS.items():
            if is_credible(base**low, base**high):
                return name, f"Values from {low:.6g} to {high:.6g} taken as {name} of the wavelength in Å."
    return unit, note


def _is_spectral(text: str) -> bool:
    if text.strip().lower() in _NO_UNIT or (spelled_unit(text) and "-1" not in text):
        return False
    from astropy import units

    return (unit := parse_unit(text)) is not None and bool(unit.is_equivalent(units.AA, units.spectral()))


def is_length(unit: str) -> bool:
    """False for wavenumbers, frequencies and energies, which belong to vacuum."""
    return unit in ANGSTROMS_IN or unit in _LOGARITHMS or bool(parse_unit(unit).is_equivalent("m"))


def in_angstrom(values: Floats, unit: str) -> Floats:
    """`unit` is as `axis_unit` or the user gives it. Zeros are padding."""
    if unit in ANGSTROMS_IN:
        return values if unit == WaveUnit.ANGSTROM else values * ANGSTROMS_IN[WaveUnit(unit)]
    values = np.where(values > 0, values, np.nan)
    if unit in _LOGARITHMS:
        return _LOGARITHMS[WaveUnit(unit)] ** values
    from astropy import units

    return np.asarray(parse_unit(unit).to(units.AA, values, units.spectral()))


def evident_unit(low: float, high: float) -> WaveUnit | None:
    """None where two readings are possible: 1500 may be Å or nm, and 3.7 may be µm or a logarithm."""
    if low >= 1000 and 2600 < high <= 26_000:
        return WaveUnit.ANGSTROM
    if 250 <= low < 1000 and high <= 2600:
        return WaveUnit.NM
    if low >= 0.25 and high <= 2.6:
        return WaveUnit.MICRON
    return WaveUnit.METRE if low >= 1e-7 and high <= 6e-6 else None
