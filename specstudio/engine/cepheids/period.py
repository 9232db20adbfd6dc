"""Finding a star's period, and holding a given one to the observations."""

from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Bools
from specstudio.engine.cepheids.folding import FoldedStar, PeriodFlag, fitted_rows, fold_star
from specstudio.engine.cepheids.periodogram import DECISIVE, NEAR, Periodogram, periodogram
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable

STRETCHES = (1600.0, 6400.0, 25_600.0)
"""Days. Short ones forgive a changing period. Longer ones are tried while two aliases tie."""
ON_PEAK = 0.15
"""In widths of a peak. From further away, the cycles could be miscounted."""
IN_STEP, SURE_SIGMAS = 3e-5, 5.0
"""A given period is kept unless it is surely off by this many cycles a day: 0.01 of a cycle in a season."""


class PeriodRefused(InputError):
    """The observations contradict the given period."""


def search_period(series: DataTable, left_out: Bools, given: float | None = None) -> Periodogram:
    rows = [each[~left_out[each]] for each in fitted_rows(series, ~left_out).values()]
    points = [(series.numbers("mjd")[each], series.numbers("value")[each]) for each in rows]
    for stretch in STRETCHES:
        search = periodogram(points, given, stretch)
        if search.lead >= DECISIVE or search.span >= max(np.ptp(mjd) for mjd, _ in points):
            break
    return search


def fold_checked(series: DataTable, left_out: Bools, known: StarSettings, search: Periodogram) -> FoldedStar:
    """Fold at the given period if the observations bear it out, and otherwise at their own.

    A rough period is refined. An alias, a multiple or an unrelated one is refused, with the likely one.
    """

    def fold(period: float, change: float = 0.0) -> FoldedStar:
        return fold_star(series, period, known.epoch, change, left_out, known.follow_wander)

    given = known.period
    if given is None:
        return replace(fold(fold(_clear_best(search)).steady().ephemeris.period), flags=(PeriodFlag.FOUND,))
    if not known.check_period or not search.stands_out:
        return fold(given, known.period_change)
    peak = _peak_near(search, given)
    # With a change of period, that at the epoch need not be the observations' mean.
    trusted = abs(1 / peak - 1 / given) * search.span < ON_PEAK or bool(known.period_change)
    if not (trusted or known.follow_wander):
        raise PeriodRefused(
            f"A period of {given:g} d does not keep step with the observations, which give {peak:.5g} d."
        )
    folded = fold(given if trusted else peak, known.period_change)
    if known.period_change or not known.follow_wander:
        return folded
    fit = folded.steady()
    if trusted and abs(fit.ephemeris.period - given) < max(IN_STEP * given**2, SURE_SIGMAS * fit.e_period):
        return folded
    return replace(fold(fit.ephemeris.period), flags=(PeriodFlag.REFINED,))


def _clear_best(search: Periodogram) -> float:
    if not search.stands_out:
        raise InputError("No period stands out in these observations. Give the period.")
    if search.is_ambiguous:
        one, other = 1 / search.peak_frequency[:2]
        raise InputError(f"Periods of {one:.5g} and {other:.5g} d fit about equally well. Give the period.")
    return float(1 / search.peak_frequency[0])


def _peak_near(search: Periodogram, given: float) -> float:
    """The nearest of the peaks that could be the true one, if the given period is a rough value of it."""
    likely = search.peak_frequency[search.peak_score > search.peak_score[0] - DECISIVE]
    nearest = likely[np.argmin(np.abs(likely - 1 / given))]
    if abs(nearest - 1 / given) < max(NEAR / given, 0.5 / search.span):
        return float(1 / nearest)
    relation = search.relation(given)
    raise PeriodRefused(
        f"A period of {given:g} d does not fold these observations, which give "
        f"{1 / search.peak_frequency[0]:.5g} d{f': it is {relation}' if relation else ''}. "
        "Leave the period out to have it found."
    )
