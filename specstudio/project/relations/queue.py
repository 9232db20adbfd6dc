"""The order in which relations are vetted, and which comes next."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.ratios.hints import Hint
from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.vetting import Shortlist

Hints = Mapping[int, tuple[Hint, ...]]
"""By candidate, for those examined so far."""


class Show(StrEnum):
    ALL = "All"
    TO_DO = "To do"
    ACCEPTED = "Accepted"
    REJECTED = "Rejected"
    SKIPPED = "Skipped"
    SECOND_LOOK = "Second look"
    HINTED = "With hints"
    CLEAN = "Without hints"


class QueueOrder(StrEnum):
    PRECISION = "Most precise"
    WAVELENGTH = "Bluest"
    DOUBTFUL = "Most doubtful"
    CLEAN = "Least doubtful"
    RHO = "Highest |ρ|"
    EXCURSION = "Widest excursion"


def to_do(listed: Shortlist) -> Bools:
    return np.isin(listed.relations.verdict, [Verdict.UNVETTED, Verdict.SKIPPED]) | listed.second_look


def doubt(listed: Shortlist, hints: Hints) -> Floats:
    """The summed weight of each relation's hints; NaN until it has been examined."""
    found = (hints.get(candidate) for candidate in listed.candidates.tolist())
    return np.array([np.nan if each is None else sum(hint.weight for hint in each) for each in found], float)


def shown(listed: Shortlist, hints: Hints, show: Show) -> Bools:
    match show:
        case Show.ALL:
            return np.ones(len(listed), dtype=bool)
        case Show.TO_DO:
            return to_do(listed)
        case Show.SECOND_LOOK:
            return listed.second_look
        case Show.HINTED:
            return doubt(listed, hints) > 0
        case Show.CLEAN:
            return doubt(listed, hints) == 0
    return listed.relations.verdict == Verdict[show.name]


def queue_rows(listed: Shortlist, hints: Hints, show: Show, order: QueueOrder) -> Ints:
    relations = listed.relations
    keys = {
        QueueOrder.PRECISION: np.arange(len(listed)),
        QueueOrder.WAVELENGTH: relations.wavelength,
        QueueOrder.DOUBTFUL: -doubt(listed, hints),
        QueueOrder.CLEAN: doubt(listed, hints),
        QueueOrder.RHO: -np.abs(relations.rho),
        QueueOrder.EXCURSION: -relations.excursion,
    }
    rows = np.argsort(keys[order], kind="stable")
    return rows[shown(listed, hints, show)[rows]]


def next_row(listed: Shortlist, queue: Ints, row: int) -> int | None:
    """Where to go once `row` is decided: on to what is still to do, the skipped last.

    Someone who changes a verdict is going through decided relations, and gets simply the next.
    """
    place = int(next(iter(np.flatnonzero(queue == row)), -1))
    later, waiting = queue[place + 1 :], to_do(listed)
    others = np.r_[later, queue[: max(place, 0)]]
    skipped = listed.relations.verdict == Verdict.SKIPPED
    if not waiting[row] and len(later):
        return int(later[0])
    first_choice = waiting if skipped[row] else waiting & ~skipped
    return next(iter(np.r_[others[first_choice[others]], others[waiting[others]]].tolist()), None)
