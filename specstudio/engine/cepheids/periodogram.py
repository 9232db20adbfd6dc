"""The periodogram of a star's velocities and magnitudes together.

Each series is cut into stretches of a few years, within which a Cepheid keeps step. The score at a
frequency is the sum over stretches of -(n - 3) log(1 - power), with the Lomb-Scargle power. That is twice
the log likelihood ratio of a sine in each stretch, so a difference of scores reads as one of chi-square.
The sums over points come from Fourier transforms of the points binned in time.
"""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cepheids.ephemeris import YEAR
from specstudio.engine.cepheids.timing import BEYOND_A_SINE, clipped, lomb_scargle
from specstudio.engine.table import DataTable

SHORTEST, LONGEST = 0.8, 200.0
"""Days: the periods of classical Cepheids, overtones included."""
LONGEST_STRETCH = 25_600.0
"""Days. A stretch is doubled, up to this, while the observations are too sparse for it."""
FULL_STRETCH, FULL_SHARE = 10, 0.7
"""They are dense enough once this share of them lies in stretches of so many points."""
SINE_TERMS = 3
BINS_A_CYCLE, OVERSAMPLING = 8, 4
"""Bins in time for the shortest period, and frequencies across a peak."""
MOST_PEAKS = 8
PEAK_TRIALS = np.linspace(-0.3, 0.3, 7)
"""Steps of the grid about each of those peaks, at which it is scored exactly."""
DECISIVE = 14.0
"""A lead in score that makes one peak a thousand times as likely as another."""
FALSE_ALARMS = 1e-3 / OVERSAMPLING
"""Noise in one stretch reaches a score z at one frequency with a chance of exp(-z / 2). This is the chance
allowed among all the independent frequencies, which leaves one star in a thousand on the finer grid."""
SAMPLING = {"daily": 1.0027379, "monthly": 1 / 29.5306, "yearly": 1 / YEAR}
"""Cycles a day at which observations recur: the sidereal day, the Moon and the seasons."""
NEAR = 0.03
"""A period that is off by up to this share counts as a rough value of another."""


@dataclass(frozen=True, eq=False)
class Periodogram:
    frequency: Floats
    """Cycles a day, evenly spaced."""
    score: Floats
    span: float
    """Days: the longest stretch. A peak is 1 / span wide."""
    peak_frequency: Floats
    peak_score: Floats
    """Of every peak, the highest first."""
    slow_score: float
    """The highest beyond the longest period. A slow change of level has aliases near a day."""

    @property
    def stands_out(self) -> bool:
        """Whether the highest peak is more than noise, or an alias of a slow change, would make it."""
        trials = self.span * self.frequency[-1]
        least = max(2 * np.log(trials / FALSE_ALARMS), self.slow_score + DECISIVE)
        return bool(self.peak_score.max(initial=0) >= least)

    @property
    def is_ambiguous(self) -> bool:
        """Whether there is a period, but an alias fits about as well."""
        return self.stands_out and self.lead < DECISIVE

    @property
    def lead(self) -> float:
        """Of the highest peak over the next."""
        return float(-np.diff(np.r_[self.peak_score, 0, 0][:2])[0])

    def width(self, period: float) -> float:
        """Of the peak at a period, in days."""
        return period**2 / self.span

    def candidates(self) -> DataTable:
        """The highest peaks: `period`, `score`, and how each is related to the first."""
        periods = 1 / self.peak_frequency[:MOST_PEAKS]
        kinds = ["best", *map(self.relation, periods[1:])][: len(periods)]
        columns = {"period": periods, "score": self.peak_score[:MOST_PEAKS], "relation": np.array(kinds, str)}
        return DataTable(columns, {"period": "d"})

    def relation(self, period: float) -> str:
        """What a period is of the best one, such as "a daily alias". Empty if it is unrelated."""
        best, own = self.peak_frequency[0], 1 / period
        for times, name in ((2, "twice"), (3, "three times"), (1 / 2, "half"), (1 / 3, "a third")):
            if abs(own * times / best - 1) < NEAR / SINE_TERMS:
                return f"{name} the period"
        for name, rate in SAMPLING.items():
            # The solar day's aliases lie one cycle a year from the sidereal day's.
            reach = 1 / self.span + (name == "daily") / YEAR
            if min(abs(abs(own - best) - rate), abs(own + best - rate)) < min(reach, rate / 2):
                return f"a {name} alias"
        return ""


def periodogram(series: list[tuple[Floats, Floats]], given: float | None, stretch: float) -> Periodogram:
    """From the dates and values of each quantity. The range is widened to hold a `given` period."""
    highest = 1 / min(SHORTEST, (1 - NEAR) * (given or SHORTEST / (1 - NEAR)))
    lowest = 1 / max(LONGEST, (1 + NEAR) * (given or 0))
    pieces = _stretches(series, stretch)
    span = max([1.0, *(float(np.ptp(mjd)) for mjd, _ in pieces)])
    step = 1 / (BINS_A_CYCLE * highest)
    length = 2 ** int(np.ceil(np.log2(OVERSAMPLING * max(span, LONGEST) / step)))
    waves = np.arange(1, length // BINS_A_CYCLE + 1)
    score = np.zeros(len(waves))
    for mjd, value in pieces:
        bins, y = np.round((mjd - mjd.min()) / step).astype(int), value - value.mean()
        ones, values = np.fft.rfft([np.bincount(bins, each, length) for each in (None, y)]) / len(y)
        score += _score(ones[waves], ones[2 * waves], values[waves], y)
    slow = max(0, int(lowest * length * step) - 1)
    slow_score, score, waves = float(score[:slow].max(initial=0)), score[slow:], waves[slow:]

    # Each peak's top is that of the parabola through its three highest points.
    before, here, after = score[:-2], score[1:-1], score[2:]
    tops = np.flatnonzero((here > before) & (here >= after))
    rise = (after - before)[tops] / 2
    nudge = rise / (2 * here - before - after)[tops]
    height = here[tops] + rise * nudge / 2
    unit, best = 1 / (length * step), np.argsort(-height)[:MOST_PEAKS]
    peak = (waves[tops + 1] + nudge) * unit
    peak[best], height[best] = _summits(pieces, peak[best, None] + PEAK_TRIALS * unit)
    order = np.argsort(-height)
    return Periodogram(waves * unit, score.astype(np.float32), span, peak[order], height[order], slow_score)


def _score(mean_z: np.ndarray, mean_z2: np.ndarray, mean_yz: np.ndarray, y: Floats) -> Floats:
    power = lomb_scargle(mean_z, mean_z2, mean_yz, y.var())
    return -(len(y) - SINE_TERMS) * np.log((1 - power + BEYOND_A_SINE) / (1 + BEYOND_A_SINE))


def _summits(pieces: list[tuple[Floats, Floats]], trials: Floats) -> tuple[Floats, Floats]:
    """The frequency and score of the best of each peak's trials[peak, trial].

    These use the dates as they are. Bins and the grid lower a sharp peak by enough to break a tie.
    """
    score = np.zeros(trials.shape)
    for mjd, value in pieces:
        z, y = np.exp(2j * np.pi * trials[..., None] * (mjd - mjd.min())), value - value.mean()
        score += _score(z.mean(axis=-1), (z**2).mean(axis=-1), z @ y / len(y), y)
    best = np.arange(len(trials)), score.argmax(axis=1)
    return trials[best], score[best]


def _stretches(series: list[tuple[Floats, Floats]], length: float) -> list[tuple[Floats, Floats]]:
    total = sum(len(mjd) for mjd, _ in series)
    while True:
        pieces = [
            (mjd[rows], value[rows])
            for mjd, value in ((mjd, clipped(value)) for mjd, value in series)
            for rows in _cut(mjd, length)
        ]
        full = sum(len(mjd) for mjd, _ in pieces if len(mjd) >= FULL_STRETCH)
        if full >= FULL_SHARE * total or length >= LONGEST_STRETCH:
            return [piece for piece in pieces if len(piece[0]) > SINE_TERMS + 1]
        length *= 2


def _cut(mjd: Floats, length: float) -> list[Ints]:
    """The rows of each stretch, which begins at the first date that the one before leaves."""
    order, cuts = np.argsort(mjd), [0]
    dates = mjd[order]
    while cuts[-1] < len(mjd):
        cuts.append(int(np.searchsorted(dates, dates[cuts[-1]] + length, "right")))
    return np.split(order, cuts[1:-1])
