"""Line lists: the shipped one, VALD's extracts, and the Gaia-ESO list as VizieR and iSpec have it."""

import csv
import io
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.synthesis.lines import LINE_COLUMNS
from specstudio.engine.table import DataTable
from specstudio.io.shipped import resource
from specstudio.io.source import InputFile, reading

SHIPPED_LINES = "Gaia-ESO, atoms only (Heiter et al. 2021)"
_PER_EV = 8065.544
"""Wavenumbers in 1/cm."""
_HIGHEST_ION = 3
"""SME has partition functions this far for every metal. Higher stages need hotter stars than it is for."""
_VALD_HEADING = re.compile(r"WL_(air|vac)\((A|nm|cm\^-1)\).*?(?:Excit|E_low)\((eV|cm\^-1)\).*")
_VALD_ROW = re.compile(r"^'(\w+ \d+)', *([-\d., ]+)", re.MULTILINE)
_ISPEC = "wave_A", "element", "lower_state_eV", "loggf", "rad", "stark", "waals", "spectrum_synthe_isotope"
_VIZIER = "lambda", "Element", "Elow", "loggf", "Rad-damp", "Sta-damp", "Vdw-damp", "Isotope"
_ISOTOPES = {
    "Li": {6: 0.0759, 7: 0.9241},
    "Cu": {63: 0.6915, 65: 0.3085},
    "Ba": {130: 0.0011, 132: 0.0010, 134: 0.0242, 135: 0.0659, 136: 0.0785, 137: 0.1123, 138: 0.7170},
    "Nd": {142: 0.2715, 143: 0.1217, 144: 0.2380, 145: 0.0829, 146: 0.1719, 148: 0.0576, 150: 0.0564},
    "Sm": {144: 0.0307, 147: 0.1499, 148: 0.1124, 149: 0.1382, 150: 0.0738, 152: 0.2675, 154: 0.2275},
    "Eu": {151: 0.4781, 153: 0.5219},
    "V": {50: 0.0025, 51: 0.9975},
    "La": {138: 0.0009, 139: 0.9991},
    **{symbol: {mass: 1.0} for symbol, mass in {"Sc": 45, "Mn": 55, "Co": 59, "Nb": 93, "Pr": 141}.items()},
}
"""Natural shares (IUPAC) of the isotopes that the Gaia-ESO list has. Its gf values do not include them."""


@cache
def shipped_lines() -> DataTable:
    with np.load(resource("lines.npz")) as stored:
        unknown = np.zeros(len(stored["wave"]))
        return DataTable({name: stored.get(name, unknown) for name in LINE_COLUMNS})


def read_lines(path: Path) -> DataTable:
    with reading(path):
        source = InputFile(path)
        columns = _vizier(source) if source.is_fits else _text(source.text())
        lines = DataTable(
            {
                name: np.array(column, dtype=str if name == "species" else float)
                for name, column in zip(LINE_COLUMNS, columns, strict=True)
            }
        )
        return lines.take(np.char.rpartition(lines["species"], " ")[:, 2].astype(int) <= _HIGHEST_ION)


def _text(text: str) -> list[Any]:
    if heading := _VALD_HEADING.search(text):
        return _vald(text, heading)
    reader = csv.DictReader(io.StringIO(text), delimiter="\t")
    if not set(_ISPEC) <= set(reader.fieldnames or ()):
        raise InputError(
            "It is neither an extract from VALD, nor the Gaia-ESO list from VizieR (FITS) or iSpec."
        )
    return _with_isotopes(*zip(*([row[name] for name in _ISPEC] for row in reader), strict=True))


def _vald(text: str, heading: re.Match[str]) -> list[Any]:
    """Any extract, long or short. Its heading says which, and gives the units."""
    if "NOT scaled by the solar isotopic" in text:
        raise InputError(
            "Each isotope's line would count as the whole element's. Ask VALD for isotopic scaling."
        )
    medium, wave_unit, energy_unit = heading.groups()
    # The places of the wavelength, the excitation, log gf and the three dampings among a row's numbers.
    long, stellar = "E_up" in heading[0], "Vmic" in heading[0]
    places = (0, 2, 1, 9, 10, 11) if long else (0, 1, 3, 4, 5, 6) if stellar else (0, 1, 2, 3, 4, 5)
    rows = [(species, numbers.split(",")) for species, numbers in _VALD_ROW.findall(text)]
    if not rows:
        raise InputError("It has VALD's heading, but no lines.")
    wave, energy, *rest = np.array([[numbers[at] for at in places] for _, numbers in rows], dtype=float).T
    wave = 1e8 / wave if wave_unit == "cm^-1" else wave * (10 if wave_unit == "nm" else 1)
    wave = convert(wave, Medium.AIR if medium == "air" else Medium.VACUUM, Medium.AIR)
    return [wave, [species for species, _ in rows], energy / (1 if energy_unit == "eV" else _PER_EV), *rest]


def _vizier(source: InputFile) -> list[Any]:
    from astropy.io import fits

    table = fits.getdata(io.BytesIO(source.whole()), 1)
    if missing := [name for name in (*_VIZIER, "Ion") if name not in table.names]:
        raise InputError(f"It is not VizieR's table of Gaia-ESO lines: it lacks {', '.join(missing)}.")
    wave, elements, *rest = (table[name] for name in _VIZIER)
    species = [f"{element.strip()} {ion}" for element, ion in zip(elements, table["Ion"], strict=True)]
    return _with_isotopes(wave, species, *rest)


def _with_isotopes(wave: Any, species: Any, excitation: Any, loggf: Any, *rest: Any) -> list[Any]:
    """The last column holds mass numbers, or 0 for a line of the whole element."""
    shares = []
    for name, mass in zip(species, np.array(rest[-1], dtype=float).tolist(), strict=True):
        if (share := _ISOTOPES.get(name.split()[0], {}).get(int(mass)) if mass > 0 else 1.0) is None:
            raise InputError(
                f"It has lines of {name} for the isotope {mass:g}, whose share is not known here."
            )
        shares.append(share)
    return [wave, species, excitation, np.array(loggf, dtype=float) + np.log10(shares), *rest[:-1]]
