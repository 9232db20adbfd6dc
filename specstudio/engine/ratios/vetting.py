"""Decisions on relations, and the list to vet that follows from the cuts and the decisions together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Bools, Ints
from specstudio.engine.ratios.relations import RelationSet, Verdict
from specstudio.engine.ratios.search import RatioSearch
from specstudio.engine.ratios.selection import Survivors, independent_of, overlapping

CHANGED_FIT = 0.01
"""A fit has changed if its curve, or its precision, has moved by this share of its precision."""
SAME_CENTRE = 1e-4
"""Angstrom: far below any pixel, and far above the rounding in a table."""


class Reason(StrEnum):
    """Offered for a rejection."""

    TREND = "Trend with another label"
    CURVATURE = "Leftover curvature"
    STARS = "Offsets between stars"
    INSTRUMENTS = "Offsets between instruments"
    COVERAGE = "Thin coverage"
    CONTAMINATED = "Telluric or interstellar line"
    OUTLIERS = "Outliers"
    NO_GAIN = "Adds nothing to the set"
    OTHER = "Other"


@dataclass(frozen=True)
class Decision:
    """What was decided about a pair of windows, and the fit that was on the screen at the time.

    One with the verdict UNVETTED holds a note, or keeps a promoted runner-up in the list.
    """

    target: str
    centres: tuple[float, float]
    verdict: Verdict
    reason: str
    note: str
    precision: float
    ratios: tuple[float, ...]
    curve: tuple[float, ...]
    """The label that the fit gave at each of `ratios`."""

    @property
    def key(self) -> str:
        return f"{self.target} {self.centres[0]:.3f}/{self.centres[1]:.3f}"


def decision_on(
    search: RatioSearch, candidate: int, verdict: Verdict, reason: str = "", note: str = ""
) -> Decision:
    found = search.candidates
    ratios = np.linspace(found.ratio_min[candidate], found.ratio_max[candidate], 3)
    return Decision(
        str(found.predicts[candidate]),
        (float(found.numerator[candidate].mean()), float(found.denominator[candidate].mean())),
        verdict,
        reason,
        note,
        float(found.precision[candidate]),
        tuple(ratios.tolist()),
        tuple(np.polyval(found.coefficients[candidate, ::-1], ratios).tolist()),
    )


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The relations to vet, the most precise first. No two that are not rejected share a pixel."""

    candidates: Ints
    relations: RelationSet
    """With their verdicts, reasons and notes."""
    second_look: Bools
    """Accepted or rejected on a fit that has changed since."""
    decisions: dict[int, Decision]
    """By candidate."""
    n_accepted_elsewhere: int
    """Accepted relations that this search and these cuts do not hold. Their decisions are kept."""

    def __len__(self) -> int:
        return len(self.candidates)

    def count(self, *verdicts: Verdict) -> int:
        return int(np.isin(self.relations.verdict, verdicts).sum())

    def row_of(self, candidate: int | None) -> int | None:
        return next(iter(np.flatnonzero(self.candidates == candidate).tolist()), None)


def shortlist(search: RatioSearch, survivors: Survivors, decisions: Mapping[str, Decision]) -> Shortlist:
    """Rank as `apply_cuts` does, but relations with a decision keep their place against newcomers.

    A rejected one goes on holding its pixels, so that its near twins come up only when asked for.
    """
    decided = _match(search, decisions)
    ranked = survivors.passing[np.isin(survivors.passing, list(decided))]
    verdicts = np.array([decided[candidate].verdict.value for candidate in ranked.tolist()], dtype=str)
    accepted, rejected = verdicts == Verdict.ACCEPTED, verdicts == Verdict.REJECTED
    kept = np.r_[
        independent_of(search, np.r_[ranked[accepted], ranked[~accepted & ~rejected]]), ranked[rejected]
    ]
    free = survivors.passing[~overlapping(search, survivors.passing, kept)]
    candidates = survivors.passing[np.isin(survivors.passing, np.r_[kept, independent_of(search, free)])]

    made = [decided.get(candidate) for candidate in candidates.tolist()]
    relations = replace(
        search.candidates.take(candidates),
        verdict=np.array([(d.verdict if d else Verdict.UNVETTED).value for d in made], dtype=str),
        reason=np.array([d.reason if d else "" for d in made], dtype=str),
        note=np.array([d.note if d else "" for d in made], dtype=str),
    )
    n_accepted = sum(
        d.verdict is Verdict.ACCEPTED and d.target in search.settings.labels for d in decisions.values()
    )
    return Shortlist(
        candidates,
        relations,
        second_look=np.array(
            [d is not None and _changed(d, relations, row) for row, d in enumerate(made)], bool
        ),
        decisions=decided,
        n_accepted_elsewhere=n_accepted - int(np.sum(relations.verdict == Verdict.ACCEPTED)),
    )


def listed_or_decided(search: RatioSearch, listed: Shortlist, *more: int) -> RelationSet:
    """All that `shortlist` needs of the candidates to give this list again."""
    return search.candidates.take(np.union1d(listed.candidates, np.array([*listed.decisions, *more], int)))


def runner_up(search: RatioSearch, survivors: Survivors, listed: Shortlist, rejected: int) -> int | None:
    """The best candidate that only rejected relations, this one among them, keep out of the list."""
    standing = listed.candidates[listed.relations.verdict != Verdict.REJECTED]
    rivals = survivors.passing[overlapping(search, survivors.passing, [rejected])]
    rivals = rivals[~overlapping(search, rivals, standing) & ~np.isin(rivals, listed.candidates)]
    return int(rivals[0]) if len(rivals) else None


def _match(search: RatioSearch, made: Mapping[str, Decision]) -> dict[int, Decision]:
    """Find each decision's windows among the candidates."""
    matched: dict[int, Decision] = {}
    found = search.candidates
    if not (
        decisions := [decision for decision in made.values() if decision.target in search.settings.labels]
    ):
        return matched
    blue, red = ((edges[:, 0] + edges[:, 1]) / 2 for edges in (found.numerator, found.denominator))
    wanted = np.array([decision.centres[0] for decision in decisions])
    order = np.argsort(blue, kind="stable")
    starts, ends = np.searchsorted(blue[order], [wanted - SAME_CENTRE, wanted + SAME_CENTRE]).tolist()
    for decision, start, end in zip(decisions, starts, ends, strict=True):
        near = order[start:end]
        same = (np.abs(red[near] - decision.centres[1]) < SAME_CENTRE) & (
            found.predicts[near] == decision.target
        )
        matched |= dict.fromkeys(near[same].tolist(), decision)
    return matched


def _changed(decision: Decision, relations: RelationSet, row: int) -> bool:
    if decision.verdict not in (Verdict.ACCEPTED, Verdict.REJECTED):
        return False
    constant, slope, curvature = relations.coefficients[row].tolist()
    moves = [
        constant + (slope + curvature * r) * r - was
        for r, was in zip(decision.ratios, decision.curve, strict=True)
    ]
    return (
        max(map(abs, [*moves, relations.precision[row] - decision.precision]))
        > CHANGED_FIT * decision.precision
    )
