"""From dates to phases, and from dates to observing seasons."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.ranges import parse_range

YEAR = 365.25
SECONDS_A_YEAR = 86_400 * YEAR


@dataclass(frozen=True)
class Ephemeris:
    """The period in days at `epoch`, the MJD of phase zero, and its change in seconds a year."""

    period: float
    epoch: float
    period_change: float = 0.0

    def cycles(self, mjd: Floats) -> Floats:
        """E - (dP/dt) E^2 / 2, with E = (t - epoch) / P."""
        steady = (mjd - self.epoch) / self.period
        return steady - 0.5 * self.period_change / SECONDS_A_YEAR * steady**2

    def phase(self, mjd: Floats) -> Floats:
        return self.cycles(mjd) % 1

    def lag(self, mjd: Floats, cycles: Floats) -> Floats:
        """O-C in days: how much later than this ephemeris says the star reached these cycle counts."""
        behind = self.cycles(mjd) - cycles
        return (behind - np.round(np.median(behind))) * self.period


def wrapped(phase: Floats) -> Floats:
    """A difference in phase, brought between -0.5 and 0.5."""
    return (phase + 0.5) % 1 - 0.5


def in_phase_range(phase: Floats, start: float, end: float) -> np.ndarray:
    """A range may pass through phase zero, as 0.9 to 0.1 does."""
    return (phase - start) % 1 < (end - start if end >= start else end - start + 1)


def parse_phase_ranges(text: str) -> tuple[tuple[float, float], ...]:
    """From text such as "0.9-0.1; 0.4-0.5"."""
    parts = filter(str.strip, re.split(r";|,\s|(?<=\.\d),|(?<=\.\d\d),", text))
    ranges = tuple(parse_range(part.replace(",", "."), "ranges of phase") for part in parts)
    if not all(0 <= end <= 1 for pair in ranges for end in pair):
        raise InputError("Give ranges of phase between 0 and 1, such as 0.9-0.1; 0.4-0.5.")
    return ranges


def format_phase_ranges(ranges: tuple[tuple[float, float], ...]) -> str:
    return "; ".join(f"{start:g}-{end:g}" for start, end in ranges)


def seasons(mjd: Floats, gap: float = 90.0, longest: float = 300.0) -> Ints:
    """Number dates by season, from 0. A season ends at a gap, and a long run is cut at its widest gaps.

    The defaults suit the yearly rhythm: a star is behind the Sun for at least three months.
    """
    order = np.argsort(mjd)
    dates = mjd[order]
    starts = np.diff(dates, prepend=dates[:1]) > gap
    edges = [0, *np.flatnonzero(starts), len(dates)]
    runs = list(pairwise(edges)) if len(dates) else []
    while runs:
        first, end = runs.pop()
        run = dates[first:end]
        if run[-1] - run[0] > longest:
            # Favour the middle, so that evenly spread dates are halved and not peeled one by one.
            middle = (run[1:] + run[:-1]) / 2
            cut = first + 1 + int(np.argmax(np.diff(run) * (middle - run[0]) * (run[-1] - middle)))
            starts[cut] = True
            runs += [(first, cut), (cut, end)]
    numbers = np.empty(len(mjd), int)
    numbers[order] = np.cumsum(starts)
    return numbers


def tent_basis(mjd: Floats, spacing: float, most: int = 120) -> tuple[Floats, Floats]:
    """Knots near the dates, and the weights[date, knot] that interpolate linearly between them."""
    while True:
        position = (mjd - mjd.min()) / spacing
        below = position.astype(int)
        knots = np.union1d(below, below + 1)
        if len(knots) <= most:
            return mjd.min() + knots * spacing, np.maximum(1 - np.abs(position[:, None] - knots), 0)
        spacing *= 1.5
