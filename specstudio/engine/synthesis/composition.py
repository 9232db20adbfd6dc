"""What a point's labels mean to a synthesis code."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from specstudio.engine.errors import InputError
from specstudio.engine.psm.labels import element_of

SOLAR_SCALE = "Asplund, Grevesse, Sauval & Scott 2009"
_SOLAR = """
    H 12.00 He 10.93 Li 1.05 Be 1.38 B 2.70 C 8.43 N 7.83 O 8.69 F 4.56 Ne 7.93 Na 6.24 Mg 7.60 Al 6.45
    Si 7.51 P 5.41 S 7.12 Cl 5.50 Ar 6.40 K 5.03 Ca 6.34 Sc 3.15 Ti 4.95 V 3.93 Cr 5.64 Mn 5.43 Fe 7.50
    Co 4.99 Ni 6.22 Cu 4.19 Zn 4.56 Ga 3.04 Ge 3.65 As 2.30 Se 3.34 Br 2.54 Kr 3.25 Rb 2.52 Sr 2.87 Y 2.21
    Zr 2.58 Nb 1.46 Mo 1.88 Tc nan Ru 1.75 Rh 0.91 Pd 1.57 Ag 0.94 Cd 1.71 In 0.80 Sn 2.04 Sb 1.01 Te 2.18
    I 1.55 Xe 2.24 Cs 1.08 Ba 2.18 La 1.10 Ce 1.58 Pr 0.72 Nd 1.42 Pm nan Sm 0.96 Eu 0.52 Gd 1.07 Tb 0.30
    Dy 1.10 Ho 0.48 Er 0.92 Tm 0.10 Yb 0.84 Lu 0.10 Hf 0.85 Ta -0.12 W 0.85 Re 0.26 Os 1.40 Ir 1.38 Pt 1.62
    Au 0.92 Hg 1.17 Tl 0.90 Pb 1.75 Bi 0.65 Po nan At nan Rn nan Fr nan Ra nan Ac nan Th 0.02 Pa nan U -0.54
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


def metal_of(label: str) -> str | None:
    """ "Mg" for mg_fe and mg_h. Iron is the metallicity, and not one of these."""
    symbol = (element_of(label) or ("",))[0].title()
    return symbol if symbol in METALS and symbol != "Fe" else None


def check_names(labels: Iterable[str]) -> None:
    """Each label must change the spectrum, or a model would be trained on one that does nothing."""
    meanings: dict[str, str] = {}
    for name in labels:
        meaning = _PARAMETERS.get(name) or metal_of(name)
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
        if symbol := metal_of(name):
            over_h[symbol] = value + (0 if name.endswith("_h") else feh)
    for symbol, value in over_h.items():
        if abs(value) > _RICHEST:
            raise InputError(f"[{symbol}/H] would be {value:g}. Give abundances relative to the Sun's.")
    return Photosphere(**given, abundances={symbol: SOLAR[symbol] + over_h[symbol] for symbol in METALS})
