"""A star's published velocities and photometry, folded together onto one phase scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.cepheids.curves import CurveFit, PeriodicCurve
from specstudio.engine.cepheids.ephemeris import Ephemeris, seasons, wrapped
from specstudio.engine.cepheids.half_day import slipped_source
from specstudio.engine.cepheids.k_systems import stated_systems, to_saao
from specstudio.engine.cepheids.timing import EphemerisFit, Timings, Wander, fit_ephemeris, folding_cycles
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.table import DataTable

ZERO_POINTS = {"rv": 0.7, "V": 0.015, "K": 0.02}
"""The series that are used, and the usual difference between two sources of each, in km/s or mag."""
VELOCITY_DRIFT = 0.3
"""km/s: the usual slow change of a single star's mean velocity."""
LARGE_DRIFT = 0.3
"""Cycles. An ephemeris that slips by this much may put a spectrum on the wrong branch of the curve."""
FEWEST_POINTS, MOST_POINTS = 6, 200_000
STEPS, SETTLING_STEPS, RESHAPING_STEPS = 16, 2, (5, 8, 11)
"""The curves settle for two steps before the clock moves and after it stops, and for three after each
change of where they may bend."""
LEAST_BENDING = 0.05
"""The share of the allowance for bending that is spread evenly, so that no phase is held straight."""
FOLDED_SCATTER = 0.5
"""A series is folded if the curve takes away at least this share of its median deviation."""
FEWEST_TIMED, WORST_TIMING = 3, 0.03
"""A season is timed if it has so many points, and they fix its phase to this."""


class PeriodFlag(Flag):
    FOUND = "period_found", "The period was found from the observations.", True
    REFINED = (
        "period_refined",
        "The given period does not keep step with the observations, and was refined.",
        True,
    )
    AMBIGUOUS = "period_ambiguous", "Another period fits the observations about as well."


@dataclass(frozen=True, eq=False)
class FoldedStar:
    """Curves by quantity, and for each row of the series its phase, zero point, noise and use."""

    ephemeris: Ephemeris
    curves: dict[str, PeriodicCurve]
    timings: Timings
    series: DataTable
    cycles: Floats
    offset: Floats
    """What to take from a value to put it on the curve: its zero point and, for K, its system's."""
    sigma: Floats
    outlier: Bools
    used: Bools
    """Neither left out by the user nor an outlier."""
    velocity_drift: float
    """The rms slow change of the mean velocity in km/s, which an orbit makes large."""
    slipped_source: str
    """One whose dates seem half a day off those of the others, if any."""
    flags: tuple[PeriodFlag, ...] = ()

    @cached_property
    def phase(self) -> Floats:
        return self.cycles % 1

    def phase_at(self, mjd: Floats) -> Floats:
        """By the star's own clock, which beyond the observations runs at the rate of the ephemeris."""
        dates = self.series.numbers("mjd")
        order = np.argsort(dates)
        ahead = (self.cycles - self.ephemeris.cycles(dates))[order]
        return (self.ephemeris.cycles(mjd) + np.interp(mjd, dates[order], ahead)) % 1

    def steady(self) -> EphemerisFit:
        """The steady period that fits best: from the seasons' timings or, with too few, from each point's."""
        if isinstance(fit := self.ephemeris_fits[False], EphemerisFit):
            return fit
        say, lead = np.zeros((2, len(self.cycles)))
        mjd = self.series.numbers("mjd")
        for quantity, curve in self.curves.items():
            own = self.rows(quantity) & self.used
            slope = curve.derivative()(self.phase[own]) + 1e-30
            say[own] = (slope / self.sigma[own]) ** 2
            lead[own] = ((self.series["value"] - self.offset)[own] - curve(self.phase[own])) / slope
        time = mjd - np.average(mjd, weights=say + 1e-30)
        information = say @ time**2
        if not information > 1:
            raise InputError("These observations span too little time to give a period.")
        period = float(information / (say * time @ (self.cycles + lead)))
        return EphemerisFit(
            Ephemeris(period, self.ephemeris.epoch), period**2 / float(information) ** 0.5, 0.0, 0.0
        )

    def rows(self, quantity: str) -> Bools:
        return self.series["quantity"] == quantity

    def scatter(self, quantity: str) -> float:
        """The rms of the points that are used about their curve."""
        own = self.rows(quantity) & self.used
        return float(
            np.std((self.series["value"] - self.offset)[own] - self.curves[quantity](self.phase[own]))
        )

    @cached_property
    def ephemeris_fits(self) -> dict[bool, EphemerisFit | InputError]:
        """Without and with a change of period; or why the timings allow no such fit."""
        fits: dict[bool, EphemerisFit | InputError] = {}
        for with_change in (False, True):
            try:
                fits[with_change] = fit_ephemeris(self.timings, self.ephemeris, with_change)
            except InputError as error:
                fits[with_change] = error
        return fits

    def period_remark(self) -> str:
        """Empty if the period is as it was given, and keeps step with the observations."""
        if self.flags:
            return f"{self.flags[0].meaning} It is {self.ephemeris.period:.6f} d."
        timings = self.timings
        drift = np.ptp(self.ephemeris.cycles(timings.mjd) - timings.cycles) if len(timings.mjd) else 0
        if drift < LARGE_DRIFT:
            return ""
        return f"The published observations drift by {drift:.1f} cycles from this period. Refine it."

    def curve(self, quantity: str, purpose: str) -> PeriodicCurve:
        if quantity not in self.curves:
            name = "velocities (rv)" if quantity == "rv" else f"{quantity} magnitudes"
            count = np.count_nonzero(self.rows(quantity) & self.used)
            raise InputError(f"{purpose} needs at least {FEWEST_POINTS} {name}, and there are {count}.")
        return self.curves[quantity]


def fitted_rows(series: DataTable, used: Bools) -> dict[str, Ints]:
    """The rows of each quantity that has enough of them for a curve."""
    if len(series) > MOST_POINTS:
        raise InputError(f"A star may have {MOST_POINTS:,} observations, and this has {len(series):,}.")
    rows: dict[str, Ints] = {
        quantity: np.flatnonzero(series["quantity"] == quantity) for quantity in ZERO_POINTS
    }
    rows = {quantity: each for quantity, each in rows.items() if used[each].sum() >= FEWEST_POINTS}
    if not rows:
        raise InputError(f"A curve needs at least {FEWEST_POINTS} velocities, V or K magnitudes.")
    return rows


def fold_star(
    series: DataTable,
    period: float,
    epoch: float | None = None,
    period_change: float = 0.0,
    left_out: Bools | None = None,
    follow_wander: bool = True,
) -> FoldedStar:
    """Fit a curve to each of rv, V and K in `series` (quantity, mjd, value, error, source).

    With `follow_wander`, changes of period are fitted and taken out, so that the series line up. The
    phase scale is that of the ephemeris at the time of the velocities. Without an epoch, zero is maximum
    light, or failing V the least velocity.
    """
    used = np.ones(len(series), bool) if left_out is None else ~left_out
    rows = fitted_rows(series, used)
    mjd, value = series.numbers("mjd"), series.numbers("value")
    fits = {
        quantity: CurveFit(
            mjd[each],
            value[each],
            series["error"][each],
            series["source"][each],
            used[each],
            ZERO_POINTS[quantity],
            VELOCITY_DRIFT if quantity == "rv" else 0,
        )
        for quantity, each in rows.items()
    }
    anchor = next(each[used[each]] for each in rows.values())
    ephemeris = Ephemeris(period, float(np.median(mjd[anchor])) if epoch is None else epoch, period_change)
    cycles, slipped = _fit_together(series, ephemeris, fits, rows, follow_wander)
    _check_folding(fits, period)

    lead = np.angle(np.exp(2j * np.pi * (cycles - ephemeris.cycles(mjd))[anchor]).mean()) / (2 * np.pi)
    if epoch is None:
        zero = fits["V" if "V" in fits else next(iter(fits))].curve().phase_of_minimum()
        ephemeris = Ephemeris(period, ephemeris.epoch + float(wrapped(zero - lead)) * period, period_change)
        lead = zero
    cycles -= lead

    offset, sigma, outlier = np.zeros(len(value)), np.full(len(value), np.nan), np.zeros(len(value), bool)
    for quantity, fit in fits.items():
        each = rows[quantity]
        offset[each], sigma[each], outlier[each] = (
            value[each] - fit.value + fit.offsets(),
            fit.sigma,
            fit.outlier,
        )
    return FoldedStar(
        ephemeris=ephemeris,
        curves={quantity: fit.curve().advanced(lead) for quantity, fit in fits.items()},
        timings=_timings(mjd, cycles, fits, rows),
        series=series,
        cycles=cycles,
        offset=offset,
        sigma=sigma,
        outlier=outlier & used,
        used=used & ~outlier,
        velocity_drift=float(fits["rv"].drift().std()) if "rv" in fits else 0.0,
        slipped_source=slipped,
    )


def _fit_together(
    series: DataTable,
    ephemeris: Ephemeris,
    fits: dict[str, CurveFit],
    rows: dict[str, np.ndarray],
    wander: bool,
) -> tuple[Floats, str]:
    """Step the curves and the clock in turn. Returns each row's cycle count, and any slipped source."""
    mjd = series.numbers("mjd")
    cycles = ephemeris.cycles(mjd)
    pairs = [(rows[quantity], fit) for quantity, fit in fits.items()]
    clock = Wander(mjd, ephemeris.period)
    if wander:
        cycles = folding_cycles(mjd, cycles, [(each[fit.used], fit.value[fit.used]) for each, fit in pairs])
    for step in range(STEPS):
        if wander and SETTLING_STEPS <= step < STEPS - SETTLING_STEPS:
            clock.step(pairs)
        if step in RESHAPING_STEPS:
            # Light and velocity turn sharply at the same phases, so each tells the other where.
            allowance = LEAST_BENDING + (1 - LEAST_BENDING) * np.mean(
                [fit.bends() for fit in fits.values()], axis=0
            )
            for fit in fits.values():
                fit.allow_bends(allowance)
        for each, fit in pairs:
            fit.step((cycles + clock.correction)[each])
        if step == RESHAPING_STEPS[0] and {"V", "K"} <= fits.keys():
            # The conversion needs V-K, which is known well enough by now.
            k, (zero, slope) = fits["K"], to_saao(stated_systems(series.take(rows["K"])))
            k.value = (
                k.value + zero + slope * (fits["V"].curve()((cycles + clock.correction)[rows["K"]]) - k.value)
            )
    sources = np.unique(series["source"])
    leads = clock.leads(pairs, series["source"][:, None] == sources)
    return cycles + clock.correction, slipped_source(sources.tolist(), *leads, ephemeris.period)


def _check_folding(fits: dict[str, CurveFit], period: float) -> None:
    """Refuse a period at which the best-observed series is mostly scatter."""
    fit = max(fits.values(), key=lambda each: each.used.sum())
    level = (fit.value - fit.offsets())[fit.used]
    if not np.median(np.abs(fit.residual[fit.used])) < FOLDED_SCATTER * np.median(
        np.abs(level - np.median(level))
    ):
        raise InputError(
            f"A period of {period:g} d does not fold these observations into a curve. "
            "Check the period, and that the dates and values are in the right columns."
        )


def _timings(mjd: Floats, cycles: Floats, fits: dict[str, CurveFit], rows: dict[str, np.ndarray]) -> Timings:
    """Each season's least-squares shift along its curve: sum(w slope residual) / sum(w slope^2)."""
    parts = []
    for quantity, fit in fits.items():
        each, slope = rows[quantity], fit.slope()
        season = seasons(mjd[each])
        say = fit.weight * slope**2 + 1e-30
        information = np.bincount(season, say)
        date, count = (np.bincount(season, say * values[each]) / information for values in (mjd, cycles))
        count += np.bincount(season, fit.weight * slope * fit.residual) / information
        good = (np.bincount(season, fit.weight > 0) >= FEWEST_TIMED) & (information > WORST_TIMING**-2)
        parts.append((np.full(good.sum(), quantity), date[good], count[good], information[good] ** -0.5))
    return Timings(*(np.concatenate(column) for column in zip(*parts, strict=True)))
