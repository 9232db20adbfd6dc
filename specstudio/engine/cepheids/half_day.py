"""Dates that are half a day off, as when JD - 2400000 is taken for MJD.

The slip is exactly 0.5 d either way, so each way in which it could have happened is weighed against none.
"""

from collections.abc import Sequence

import numpy as np

from specstudio.engine.arrays import Floats

HALF_DAY = 0.5
SLIP_ODDS = 0.02
"""Beforehand, of one series or source being off in one direction: one star in ten has a slipped series."""
SOUND_SHIFT = 0.005
"""Cycles by which sound series, or sources, are out of step beyond their errors."""


def chances(chi_square: Floats) -> Floats:
    """Of each slip. The first chi-square is that of there being none."""
    odds = np.exp((chi_square.min() - chi_square) / 2) * np.r_[1, np.full(len(chi_square) - 1, SLIP_ODDS)]
    return odds[1:] / odds.sum()


def likeliest(chance: Floats, names: Sequence[str]) -> str:
    """Empty unless some slip is likelier than none."""
    return names[int(np.argmax(chance))] if chance.sum() > 1 / 2 else ""


def slipped_source(sources: Sequence[str], lead: Floats, error: Floats, period: float) -> str:
    """The source that is probably half a day off the others, if any, from the lead of each in cycles."""
    variance = error**2 + SOUND_SHIFT**2
    gain = lead**2 - (np.abs(lead) - HALF_DAY / period) ** 2
    # A source that nothing times says nothing, however many such there are.
    timed = variance < (HALF_DAY / period) ** 2
    return likeliest(chances(np.r_[0, -gain / variance]) * timed, sources)
