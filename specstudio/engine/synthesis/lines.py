"""Line lists, with hydrogen's lines from theory.

A list is a table with `wave` (air, Angstrom), `species` ("Fe 1" is neutral), `excitation` (eV), `loggf`, and
the damping as VALD gives it: `radiative`, `stark` and `waals`, each 0 where it is not known.
"""

from fractions import Fraction
from math import comb, log10

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.table import DataTable

LINE_COLUMNS = "wave", "species", "excitation", "loggf", "radiative", "stark", "waals"
WINGS, HYDROGEN_WINGS = 15.0, 150.0
"""Angstrom. Lines this far outside a range still reach into it."""
WIDEST_HOLE, OVERHANG = 50.0, 5.0
"""Angstrom. A list does not cover a stretch this long without one line, nor reach further past its ends."""
RYDBERG, IONISATION = 109_678.77, 13.5984
"""Hydrogen's ionisation energy, in 1/cm and in eV."""
HIGHEST_LEVEL = 30
"""Above it the lines merge with the continuum, even in a supergiant."""


def lines_for(lines: DataTable, ranges: Intervals) -> DataTable:
    """The lines that shape these ranges, in order. A list's own lines of hydrogen are replaced."""
    lines = lines.take(lines["species"] != "H 1")
    known = np.sort(lines["wave"])
    for blue, red in ranges:
        if not len(known) or (
            not known[0] - OVERHANG <= blue < red <= known[-1] + OVERHANG
            or np.diff(np.r_[blue, known.clip(blue, red), red]).max() > WIDEST_HOLE
        ):
            span = f"{known[0]:.0f}–{known[-1]:.0f} Å" if len(known) else "nothing"
            raise InputError(
                f"The line list does not cover all of {blue:g}–{red:g} Å: it spans {span}. "
                "Choose other wavelengths, or give a list that does."
            )
    parts = [
        part.take(inside(part["wave"], tuple((blue - reach, red + reach) for blue, red in ranges)))
        for part, reach in ((lines, WINGS), (hydrogen_lines(), HYDROGEN_WINGS))
    ]
    both = DataTable.concatenate(parts)
    return both.take(np.argsort(both["wave"], kind="stable"))


def hydrogen_lines() -> DataTable:
    """The Balmer, Paschen and Brackett series. SME reads the two levels from the last two columns."""
    levels = [(n, m) for n in (2, 3, 4) for m in range(n + 1, HIGHEST_LEVEL + 1)]
    lower, upper = np.array(levels, dtype=float).T
    columns = (
        convert(1e8 / (RYDBERG * (lower**-2 - upper**-2)), Medium.VACUUM, Medium.AIR),
        np.full(len(levels), "H 1"),
        IONISATION * (1 - lower**-2),
        np.array([log10(_hydrogen_gf(*pair)) for pair in levels]),
        np.zeros(len(levels)),
        lower,
        upper,
    )
    return DataTable(dict(zip(LINE_COLUMNS, columns, strict=True)))


def _hydrogen_gf(n: int, m: int) -> Fraction:
    """Exact, summed over the fine structure (Menzel & Pekeris 1935). F is the hypergeometric function:

    gf = (64/3) ((m-n)/(m+n))^(2m+2n) |F(1-m, -n; 1; x)^2 - F(1-n, -m; 1; x)^2|
         / (n^2 m^2 (n^-2 - m^-2)^3 (m-n))
    """
    x = Fraction(-4 * n * m, (m - n) ** 2)
    first, second = (
        sum(comb(a - 1, k) * comb(b, k) * x**k for k in range(n + 1)) for a, b in ((m, n), (n, m))
    )
    energy = Fraction(1, n**2) - Fraction(1, m**2)
    overlap = Fraction(m - n, m + n) ** (2 * (m + n)) * abs(Fraction(first**2 - second**2))
    return Fraction(64, 3) * overlap / ((n * m) ** 2 * energy**3 * (m - n))
