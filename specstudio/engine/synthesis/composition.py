"""What a point's labels mean to a synthesis code."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from specstudio.engine.errors import InputError

SOLAR_SCALE = "Grevesse, Asplund & Sauval 2007"
_SOLAR = """
    H 12.00 He 10.93 Li 1.05 Be 1.38 B 2.70 C 8.39 N 7.78 O 8.66 F 4.56 Ne 7.84 Na 6.17 Mg 7.53 Al 6.37
    Si 7.51 P 5.36 S 7.14 Cl 5.50 Ar 6.18 K 5.08 Ca 6.31 Sc 3.17 Ti 4.90 V 4.00 Cr 5.64 Mn 5.39 Fe 7.45
    Co 4.92 Ni 6.23 Cu 4.21 Zn 4.60 Ga 2.88 Ge 3.58 As 2.29 Se 3.33 Br 2.56 Kr 3.25 Rb 2.60 Sr 2.92 Y 2.21
    Zr 2.58 Nb 1.42 Mo 1.92 Tc nan Ru 1.84 Rh 1.12 Pd 1.66 Ag 0.94 Cd 1.77 In 1.60 Sn 2.00 Sb 1.00 Te 2.19
    I 1.51 Xe 2.24 Cs 1.07 Ba 2.17 La 1.13 Ce 1.70 Pr 0.58 Nd 1.45 Pm nan Sm 1.00 Eu 0.52 Gd 1.11 Tb 0.28
    Dy 1.14 Ho 0.51 Er 0.93 Tm 0.00 Yb 1.08 Lu 0.06 Hf 0.88 Ta -0.17 W 1.11 Re 0.23 Os 1.25 Ir 1.38 Pt 1.64
    Au 1.01 Hg 1.13 Tl 0.90 Pb 2.00 Bi 0.65 Po nan At nan Rn nan Fr nan Ra nan Ac nan Th 0.06 Pa nan U -0.52
"""
SOLAR = {symbol: float(value) for symbol, value in re.findall(r"(\w+) (\S+)", _SOLAR)}
"""log N(X)/N(H) + 12, in order of atomic number."""
METALS = tuple(symbol for symbol, value in SOLAR.items() if value < SOLAR["He"])
ALPHA_ELEMENTS = ("O", "Ne", "Mg", "Si", "S", "Ar", "Ca", "Ti")

_PARAMETERS = {
    **{name: name for name in ("teff", "logg", "vturb", "vsini", "vmacro")},
    **dict.fromkeys(("feh", "fe_h", "mh", "m_h"), "feh"),
    **dict.fromkeys(("alpha", "alpha_fe", "alpha_m", "a_fe"), "alpha"),
}
_ABUNDANCE = re.compile(r"([a-z]{1,2})_(h|fe|m)")
_LIMITS = {"vturb": (0, 20), "vsini": (0, 500), "vmacro": (0, 100)}
"""km/s. A larger number is in other units."""
_RICHEST = 5.0
"""dex from the Sun. More is an absolute abundance, or a mark for a missing value."""


@dataclass(frozen=True)
class Photosphere:
    teff: float
    logg: float
    feh: float
    vturb: float
    vsini: float
    vmacro: float
    abundances: dict[str, float]
    """Of each metal, on the scale of `SOLAR`."""


def element_of(label: str) -> str | None:
    """ "Mg" for mg_fe and mg_h. Iron is the metallicity, and not one of these."""
    found = _ABUNDANCE.fullmatch(label)
    symbol = found[1].title() if found else None
    return symbol if symbol in METALS and symbol != "Fe" else None


def check_names(labels: Iterable[str]) -> None:
    """Each label must change the spectrum, or a model would be trained on one that does nothing."""
    meanings: dict[str, str] = {}
    for name in labels:
        meaning = _PARAMETERS.get(name) or element_of(name)
        if meaning is None:
            raise InputError(
                f"The built-in code cannot vary '{name}'. It knows teff, logg, feh, alpha, vturb, vsini, "
                "vmacro, and elements such as mg_fe or mg_h. Name the labels to use, or remove the column."
            )
        if meanings.setdefault(meaning, name) != name:
            raise InputError(f"{meanings[meaning]} and {name} set the same thing. Leave one of them out.")
    if missing := [name for name in ("teff", "logg") if name not in meanings]:
        raise InputError(f"The points need {' and '.join(missing)}. A fixed value will do.")


def photosphere(labels: Mapping[str, float], vturb: float) -> Photosphere:
    """A metal follows [Fe/H], an alpha element [alpha/Fe] too, and its own label overrides both."""
    given = {"feh": 0.0, "alpha": 0.0, "vturb": vturb, "vsini": 0.0, "vmacro": 0.0}
    given |= {_PARAMETERS[name]: value for name, value in labels.items() if name in _PARAMETERS}
    for name, (low, high) in _LIMITS.items():
        if not low <= given[name] <= high:
            raise InputError(f"{name} is {given[name]:g}, and must be from {low} to {high} km/s.")
    alpha, feh = given.pop("alpha"), given["feh"]
    over_h = {symbol: feh + alpha * (symbol in ALPHA_ELEMENTS) for symbol in METALS}
    for name, value in labels.items():
        if symbol := element_of(name):
            over_h[symbol] = value + (0 if name.endswith("_h") else feh)
    for symbol, value in over_h.items():
        if abs(value) > _RICHEST:
            raise InputError(f"[{symbol}/H] would be {value:g}. Give abundances relative to the Sun's.")
    return Photosphere(**given, abundances={symbol: SOLAR[symbol] + over_h[symbol] for symbol in METALS})
