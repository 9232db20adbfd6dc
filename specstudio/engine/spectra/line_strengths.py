"""Rough equivalent widths of a list's lines in any star: enough to say which of them matter.

A weak line in LTE has log(W0/λ) = log gf - θχ + Γ, with θ = 5040 K/Teff (the weighting-function method).
Γ holds the abundance, the ionisation or molecular balance, and the continuous opacity, summed over the depth
of a model atmosphere. It is tabulated. A curve of growth then gives

    W = s sqrt(ln(1 + x²) + a x²/(1 + x)),  x = W0/s,

which is W0 for a weak line, flat for a saturated one, and rises as the root of W0 for a damped one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Floats, Ints
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT

PER_EV = 5039.8
"""K: θ times the temperature."""
SATURATION, SATURATION_TEFF = 1.5, 5800.0
"""s/λ in km/s, about the Doppler width, at this Teff. In hotter stars it grows as Teff."""
STARK_BROADENED = {"H 1": 7.0, "He 1": 2.5}
"""Times that, for lines with wide wings."""
DAMPING = 0.13
"""a. With it the Sun's Na D and Mg b lines have about their observed widths."""


@dataclass(frozen=True, eq=False)
class LineList:
    wave: Floats
    """In air, rising."""
    kind: Ints
    """Each line's place in `species`."""
    excitation: Floats
    loggf: Floats
    species: Column
    """"Fe 1" is neutral iron. A molecule has no number."""
    weak: Floats
    """Γ as [teff, logg, feh, species, excitation, wavelength], at the nodes below."""
    teffs: Floats
    loggs: Floats
    fehs: Floats
    excitations: Floats
    waves: Floats

    def widths(self, teff: float, logg: float, feh: float, rows: slice = slice(None)) -> Floats:
        """In Angstrom. A star beyond the nodes is taken to lie at their edge."""
        teff = float(np.clip(teff, self.teffs[0], self.teffs[-1]))
        table = self.weak
        # Ionisation and excitation go with 1/T.
        for nodes, value in ((-1 / self.teffs, -1 / teff), (self.loggs, logg), (self.fehs, feh)):
            low, share = _between(nodes, value)
            table = (1 - share) * table[low].astype(float) + share * table[low + 1].astype(float)
        wave, kind, excitation = self.wave[rows], self.kind[rows], self.excitation[rows]
        level, up = _between(self.excitations, excitation)
        colour, redward = _between(self.waves, wave)
        lower, upper = (
            (1 - redward) * table[kind, at, colour] + redward * table[kind, at, colour + 1]
            for at in (level, level + 1)
        )
        weak = 10 ** (self.loggf[rows] - PER_EV / teff * excitation + (1 - up) * lower + up * upper)
        wings = np.array([STARK_BROADENED.get(name, 1.0) for name in self.species.tolist()])
        scale = wings[kind] * (SATURATION * max(teff / SATURATION_TEFF, 1) / SPEED_OF_LIGHT)
        x = weak / scale
        return wave * scale * np.sqrt(np.log1p(x**2) + DAMPING * x**2 / (1 + x))


def _between(nodes: Floats, values: Any) -> tuple[Any, Any]:
    """The node below each value, and the share of the way to the next."""
    place = np.interp(values, nodes, np.arange(len(nodes)))
    low = np.minimum(place.astype(np.intp), len(nodes) - 2)
    return low, place - low
