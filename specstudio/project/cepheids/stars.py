"""A project's Cepheids, and the curves that follow from what is known of each."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from weakref import WeakSet

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.comparison import curve_through
from specstudio.engine.cepheids.ephemeris import Ephemeris
from specstudio.engine.cepheids.folding import FEWEST_POINTS, FoldedStar, fitted_rows
from specstudio.engine.cepheids.irsb import needed_curves, solve_irsb
from specstudio.engine.cepheids.irsb_result import IrsbResult, IrsbSettings
from specstudio.engine.cepheids.period import PeriodRefused, fold_checked, search_period
from specstudio.engine.cepheids.periodogram import Periodogram
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.cepheids.timing import folding_cycles
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.bolometric import bolometric_table
from specstudio.io.velocity_template import velocity_template
from specstudio.project.store import Project, Shelf


class LabelSource(StrEnum):
    IRSB = "irsb"
    TABLE = "table"
    SPECTROSCOPIC = "spectroscopic"


SOURCE_TITLES = dict(zip(LabelSource, ("IRSB", "your table", "the spectroscopic temperatures"), strict=True))


@dataclass(frozen=True, eq=False)
class Star:
    name: str
    settings: StarSettings = StarSettings()
    irsb: IrsbSettings = IrsbSettings()
    series: DataTable | None = None
    """Of rv, V and K: quantity, mjd, value, error, source, perhaps system, and `left_out`."""
    teff_curve: DataTable | None = None
    """The user's own Teff against phase."""
    excluded: bool = False
    excluded_phases: tuple[tuple[float, float], ...] = ()
    evidence: DataTable | None = None
    """Temperatures (teff) and angular diameters (diam) from elsewhere, each with an mjd or a phase."""
    labels_from: LabelSource = LabelSource.TABLE
    """As chosen. See `label_source`."""

    def measured(self, quantity: str) -> DataTable:
        return self.evidence.take(self.evidence["quantity"] == quantity) if self.evidence else DataTable()

    def sources_on_offer(self) -> list[LabelSource]:
        offered = (True, self.teff_curve is not None, len(self.measured("teff")) >= FEWEST_POINTS)
        return [source for source, there in zip(LabelSource, offered, strict=True) if there]

    @property
    def label_source(self) -> LabelSource:
        return self.labels_from if self.labels_from in self.sources_on_offer() else LabelSource.IRSB


STARS = Shelf("cepheids", Star)
"""By `star_key`."""
REMEMBERED, PERIODOGRAMS = 600, 16
"""Solutions kept in memory, at some 100 kB each, and periodograms, at up to 4 MB."""
_solved: WeakSet[Star] = WeakSet()


@dataclass(frozen=True, eq=False)
class Solution:
    """As far as the star's data go. Where a part is None, its problem says what is lacking."""

    ephemeris: Ephemeris | None
    folded: FoldedStar | None
    irsb: IrsbResult | None
    curves: DataTable | None
    """What labels are read from: phase, teff and perhaps e_teff and logg."""
    folding_problem: str
    irsb_problem: str
    problem: str
    """Why there are no labels."""


def get_star(project: Project, key: str) -> Star:
    star = project.get(STARS, key)
    if star is None:
        raise InputError("That star is not in the project. Add it in the Phase panel.")
    return star


def _series(star: Star) -> DataTable:
    if star.series is None:
        raise InputError("Load velocities, V and K magnitudes, or a table of Teff against phase.")
    return star.series


@lru_cache(maxsize=PERIODOGRAMS)
def _search(series: DataTable, given: float | None) -> Periodogram:
    return search_period(series, series["left_out"], given)


def period_search(star: Star) -> Periodogram:
    return _search(_series(star), star.settings.period)


@lru_cache(maxsize=REMEMBERED)
def _fold(series: DataTable, known: StarSettings) -> FoldedStar:
    folded = fold_checked(series, series["left_out"], known, _search(series, known.period))
    return velocity_template().applied_to(folded) if known.velocity_template else folded


def fold(star: Star) -> FoldedStar:
    # Without what cannot change the curves, so that a new E(B-V) does not fit them again.
    return _fold(_series(star), replace(star.settings, ebv=None, e_ebv=0, feh=None, ra=None, dec=None))


def irsb(star: Star) -> IrsbResult:
    folded, known = fold(star), star.settings
    if known.ebv is None:
        # Nobody should look up a reddening for a star that it cannot help.
        needed_curves(folded)
        raise InputError("Give E(B-V).")
    return solve_irsb(folded, known.ebv, known.feh or 0.0, bolometric_table(), star.irsb, known.e_ebv)


def phases_of(points: DataTable, folded: FoldedStar | None, ephemeris: Ephemeris) -> Floats:
    """Of rows of evidence. A date outranks a phase, which counts from maximum light."""
    dated = folded.phase_at(points["mjd"]) if folded else ephemeris.phase(points["mjd"])
    zero = folded.curves["V"].phase_of_minimum() if folded and "V" in folded.curves else 0.0
    return np.where(np.isnan(dated), (points["phase"] + zero) % 1, dated)


def trial_phases(series: DataTable, period: float) -> Floats:
    """For a look at a peak of the periodogram: the phases at the nearby period that folds best."""
    mjd, value = series["mjd"], series["value"]
    cycles = (mjd - np.median(mjd)) / period
    rows = fitted_rows(series, ~series["left_out"])
    cycles = folding_cycles(mjd, cycles, [(each, value[each]) for each in rows.values()])
    # Zero is near maximum light, or failing V the least velocity, as on the fitted curves.
    own = rows.get("V", next(iter(rows.values())))
    peak = own[value[own] <= np.percentile(value[own], 10)]
    return (cycles - np.angle(np.exp(2j * np.pi * cycles[peak]).sum()) / (2 * np.pi)) % 1


def is_solved(star: Star) -> bool:
    return star in _solved


@lru_cache(maxsize=REMEMBERED)
def solve(star: Star) -> Solution:
    folded = result = ephemeris = None
    known, folding_problem, irsb_problem = star.settings, "", ""
    try:
        folded = fold(star)
        ephemeris, result = folded.ephemeris, irsb(star)
    except InputError as error:
        irsb_problem, folding_problem = str(error), "" if folded else str(error)
        if folded:
            ephemeris = folded.ephemeris
        elif known.period is not None and known.epoch is not None and not isinstance(error, PeriodRefused):
            ephemeris = Ephemeris(known.period, known.epoch, known.period_change)

    curves, problem = result.curves if result else None, irsb_problem
    if star.label_source is not LabelSource.IRSB:
        if ephemeris is None or (known.epoch is None and not (folded and "V" in folded.curves)):
            curves, problem = None, "Give the period and the epoch from which the temperatures' phases count."
            problem = folding_problem if star.series and known.epoch is not None else problem
        elif star.label_source is LabelSource.TABLE:
            curves, problem = star.teff_curve, ""
        else:
            points = star.measured("teff")
            curves, problem = curve_through(phases_of(points, folded, ephemeris), points), ""
    _solved.add(star)
    return Solution(ephemeris, folded, result, curves, folding_problem, irsb_problem, problem)
