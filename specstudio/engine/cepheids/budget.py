"""The terms of an IRSB error budget, and the size of each that does not come from the star's own data."""

from enum import StrEnum

import numpy as np

P_FACTOR_ERROR, P_SLOPE_ERROR, P_PIVOT = 0.04, 0.06, 0.75
"""Of the p-factor law of Storm et al. (2011): its zero point, its slope, and the log P of the stars with
parallaxes that fix the zero point."""
BRIGHTNESS_ERROR, BRIGHTNESS_SLOPE_ERROR, USUAL_COLOUR = 0.002, 0.002, 1.8
"""Of F_V at a Cepheid's usual (V-K)0, and of its slope. These are some three times the errors of Kervella
et al. (2004), since published relations differ by more than their errors."""
AMPLITUDE_SCATTER = 0.02
"""Of one source's velocity amplitude. Measured on 25 pairs of precise sources of one star."""


class Term(StrEnum):
    DATA = "data"
    REDDENING = "ebv"
    P_FACTOR = "p_factor"
    RELATION = "relation"
    SOURCES = "sources"
    DATES = "dates"


TERM_TITLES = dict(zip(Term, ("Data", "E(B-V)", "p-factor", "Relation", "Sources", "Dates"), strict=True))


def p_factor_error(period: float) -> float:
    return float(np.hypot(P_FACTOR_ERROR, P_SLOPE_ERROR * (np.log10(period) - P_PIVOT)))
