"""The phase shift that puts each season of a star's spectra on its reference velocity curve.

A season's velocities are modelled as v_i = curve(phase_i + shift) + offset + noise, with Student-t noise.
The posterior of the shift is taken on a grid over the whole cycle, with the offset integrated out by
Laplace's approximation. Lemasle et al. (2020, section 2.4) fit no offset.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Column, Floats, Ints
from specstudio.engine.cepheids.curves import PeriodicCurve, fourier_basis
from specstudio.engine.cepheids.ephemeris import wrapped
from specstudio.engine.flags import Flag
from specstudio.engine.settings import About, Settings

SHIFTS = np.arange(-500, 500) / 1000
USUAL_SHIFT, ANY_SHIFT = 0.15, 0.05
"""The prior: a Gaussian of this width in cycles, on a floor of this height for an ephemeris long lost."""
LOG_PRIOR = np.log(np.exp(-0.5 * (SHIFTS / USUAL_SHIFT) ** 2) + ANY_SHIFT)
FREEDOM = 4.0
"""Of the Student-t distributions of velocity errors and offsets."""
SEASON_OFFSET = 0.4
"""km/s by which a single star's mean velocity may differ between seasons with one instrument."""
ORBIT_CHANGE, ORBIT_OFFSET, ORBIT_DRIFT = 3.0, 8.0, 1.5
"""km/s: between one instrument's seasons, between instruments, and rms within the reference velocities."""
LARGE_OFFSET = 3.0
"""km/s: more than the zero points of two spectrographs usually differ."""
CYCLE_JITTER = 0.002
"""No Cepheid repeats its phase more exactly than this from cycle to cycle."""
MOST_IN_GROUP = 400
"""More spectra would not beat that jitter."""
USUAL_JITTER, LEAST_JITTER, POOR_FIT = 0.02, 0.004, 0.12
"""As shares of the curve's range: the usual scatter about it, a floor, and a median miss that is no fit."""
WILD_SQUARE = 20.0
"""In median squared residuals, which is three sigma. Larger ones count as this much."""
JITTER_STEPS, OFFSET_STEPS = 4, 6


class ShiftFlag(Flag):
    UNCONSTRAINED = "unconstrained", "The data do not fix the shift, so it is left at zero."
    ORBIT = "orbital_motion", "The mean velocity changes: orbital motion is likely."
    OFFSET = "offset_or_orbit", "The season lies over 3 km/s from the curve. The shift allows for it.", True
    POOR_FIT = "poor_fit", "No shift puts the season on the curve, so it is left at zero."
    NO_VELOCITY = "no_velocity", "No spectrum of the season has a usable velocity."
    NO_DATE = "no_date", "The spectrum has no date, and so no phase."
    EXCLUDED = "excluded", "The spectrum, its phase or its star has been excluded."


@dataclass(frozen=True)
class RephaseSettings(Settings):
    season_gap: Annotated[
        float, About("Season gap", "A pause this long between spectra starts a new season.", "d", 0.1, 10_000)
    ] = 90.0
    max_error: Annotated[
        float,
        About(
            "Largest uncertainty",
            "A shift that is less certain than this is left at zero, and flagged.",
            low=0.001,
            high=0.5,
        ),
    ] = 0.03
    usual_offset: Annotated[
        float,
        About(
            "Usual velocity offset",
            "How far the spectra's velocity zero point may well be from the reference curve's. "
            "The offset is fitted with the shift, since one can mimic the other.",
            "km/s",
            0.01,
            100,
            advanced=True,
        ),
    ] = 2.5


@dataclass(frozen=True)
class Proposal:
    """`shift` is added to the ephemeris's phase. `offset` is the spectra's velocity less the curve's."""

    group: int
    shift: float
    e_shift: float
    offset: float
    e_offset: float
    flags: tuple[ShiftFlag, ...]


@dataclass(frozen=True, eq=False)
class _Season:
    """One group's velocities less the curve's, as difference[spectrum, shift], and their variances."""

    phase: Floats
    difference: Floats
    variance: Floats
    instrument: str


@dataclass(frozen=True, eq=False)
class _Solution:
    probability: Floats
    best: int
    offset: float
    e_offset: float
    residual: Floats
    weight: Floats
    offset_weight: float


def propose_shifts(
    curve: PeriodicCurve,
    phase: Floats,
    rv: Floats,
    e_rv: Floats,
    group: Ints,
    instrument: Column,
    settings: RephaseSettings,
    reference_drift: float = 0.0,
) -> dict[int, Proposal]:
    """A proposal for each group. Spectra whose `rv` is NaN have no say.

    The whole cycle is searched, so that a second solution widens the uncertainty. Seasons that fix both
    shift and offset teach the offset to those that cannot.
    """
    measured = np.isfinite(rv) & np.isfinite(phase)
    grid = np.arange(1000) / 1000
    level, blur = curve(grid), curve.error(grid)
    seasons = {}
    for number in np.unique(group[measured]):
        rows = np.flatnonzero(measured & (group == number))
        rows = rows[:: 1 + len(rows) // MOST_IN_GROUP]
        trial = (phase[rows, None] + SHIFTS) % 1
        seasons[int(number)] = _Season(
            phase[rows],
            rv[rows, None] - np.interp(trial, grid, level, period=1),
            np.nan_to_num(e_rv[rows, None]) ** 2 + blur[(trial * len(grid)).astype(int) % len(grid)] ** 2,
            str(instrument[rows[0]]),
        )

    amplitude = float(np.ptp(level))
    jitter = USUAL_JITTER * amplitude
    for _ in range(JITTER_STEPS):
        alone = {n: _solve(season, jitter, 0, settings.usual_offset) for n, season in seasons.items()}
        jitter = _jitter(list(seasons.values()), list(alone.values()), amplitude)
    orbit = reference_drift > ORBIT_DRIFT or _orbit_shows(seasons, alone)

    proposals = {}
    for number in map(int, np.unique(group)):
        if number not in seasons:
            proposals[number] = Proposal(number, 0, np.nan, np.nan, np.nan, (ShiftFlag.NO_VELOCITY,))
            continue
        season = seasons[number]
        others = [alone[n] for n in seasons if n != number and seasons[n].instrument == season.instrument]
        prior = (0, max(ORBIT_OFFSET, settings.usual_offset)) if orbit else _offset_prior(others, settings)
        proposal = _proposal(number, curve, season, _solve(season, jitter, *prior), amplitude, settings)
        if orbit or abs(proposal.offset) - 2 * proposal.e_offset > LARGE_OFFSET:
            proposal = replace(
                proposal, flags=(*proposal.flags, ShiftFlag.ORBIT if orbit else ShiftFlag.OFFSET)
            )
        proposals[number] = proposal
    return proposals


def _solve(season: _Season, jitter: float, usual: float, width: float) -> _Solution:
    """The probability of each shift, with the offset integrated out. Its prior acts as one more datum."""
    difference = np.vstack([season.difference, np.full(len(SHIFTS), usual)])
    variance = np.vstack([season.variance + jitter**2, np.full(len(SHIFTS), width**2)])
    offset = np.median(season.difference, axis=0)
    for _ in range(OFFSET_STEPS):
        weight = (FREEDOM + 1) / (FREEDOM * variance + (difference - offset) ** 2)
        offset = (weight * difference).sum(axis=0) / weight.sum(axis=0)
    misfit = (FREEDOM + 1) * np.log1p((difference - offset) ** 2 / variance / FREEDOM) + np.log(variance)
    log_probability = LOG_PRIOR - 0.5 * (misfit.sum(axis=0) + np.log(weight.sum(axis=0)))
    best = int(np.argmax(log_probability))
    probability = np.exp(log_probability - log_probability[best])
    probability /= probability.sum()
    e_offset = np.sqrt(probability @ ((offset - offset[best]) ** 2 + 1 / weight.sum(axis=0)))
    residual = season.difference[:, best] - offset[best]
    return _Solution(
        probability, best, float(offset[best]), float(e_offset), residual, weight[:-1, best], weight[-1, best]
    )


def _jitter(seasons: list[_Season], solutions: list[_Solution], amplitude: float) -> float:
    """The scatter about the curve that neither the quoted errors nor the curve's own explain.

    The usual jitter counts as two degrees of freedom, and each season loses two to its shift and offset.
    """
    excess, freedom = 2 * (USUAL_JITTER * amplitude) ** 2, 2.0
    for season, solution in zip(seasons, solutions, strict=True):
        if (count := len(season.phase)) > 2:
            squares = solution.residual**2 * count / (count - 2)
            typical = np.minimum(squares, WILD_SQUARE * np.median(squares)).mean()
            excess += (count - 2) * (typical - season.variance[:, solution.best].mean())
            freedom += count - 2
    return float(np.sqrt(max(excess / freedom, (LEAST_JITTER * amplitude) ** 2)))


def _offset_prior(others: list[_Solution], settings: RephaseSettings) -> tuple[float, float]:
    known = [each for each in others if each.e_offset < settings.usual_offset / 2]
    if not known:
        return 0.0, settings.usual_offset
    offsets = np.array([each.offset for each in known])
    between = max(SEASON_OFFSET**2, offsets.var())
    weight = 1 / (np.array([each.e_offset for each in known]) ** 2 + between)
    return float(np.average(offsets, weights=weight)), float(np.sqrt(1 / weight.sum() + between))


def _orbit_shows(seasons: dict[int, _Season], solutions: dict[int, _Solution]) -> bool:
    """Whether offsets are surely too large, or differ too much, for instruments alone to be the cause."""
    numbers = [number for number, season in seasons.items() if len(season.phase) >= 3]
    offset = np.array([solutions[number].offset for number in numbers])
    error = np.array([solutions[number].e_offset for number in numbers])
    instrument = np.array([seasons[number].instrument for number in numbers])
    allowed = np.where(instrument[:, None] == instrument, ORBIT_CHANGE, ORBIT_OFFSET)
    change = np.abs(offset[:, None] - offset) - 2 * np.hypot(error[:, None], error)
    return bool((change > allowed).any() or (np.abs(offset) - 2 * error > ORBIT_OFFSET).any())


def _proposal(
    group: int,
    curve: PeriodicCurve,
    season: _Season,
    solution: _Solution,
    amplitude: float,
    settings: RephaseSettings,
) -> Proposal:
    shift = float(SHIFTS[solution.best])
    from_curve = _shared_error(curve, season.phase + shift, solution)
    error = math.hypot(_width_about(shift, solution.probability), from_curve, CYCLE_JITTER)
    flags = []
    if np.median(np.abs(solution.residual)) > POOR_FIT * amplitude:
        flags.append(ShiftFlag.POOR_FIT)
    if error > settings.max_error:
        flags.append(ShiftFlag.UNCONSTRAINED)
    if flags:
        shift, error = 0.0, max(error, _width_about(0, solution.probability))
    return Proposal(group, shift, float(error), solution.offset, solution.e_offset, tuple(flags))


def _width_about(shift: float, probability: Floats) -> float:
    """One sigma, widened if need be so that two sigma hold 95%, as they may not with a second peak."""
    distance = np.abs(wrapped(SHIFTS - shift))
    order = np.argsort(distance)
    one, two = np.interp([0.683, 0.954], np.cumsum(probability[order]), distance[order] + 0.0005)
    return float(max(one, two / 2))


def _shared_error(curve: PeriodicCurve, phase: Floats, solution: _Solution) -> float:
    """What the curve's errors add to the shift's because neighbouring spectra share them."""
    design = np.column_stack([curve.derivative()(phase), np.ones(len(phase))])
    weighted = design.T * solution.weight
    response = np.linalg.solve(
        weighted @ design + np.diag([USUAL_SHIFT**-2, solution.offset_weight]), weighted
    )
    return float(np.linalg.norm(curve.spread[:, 1:] @ (response[0] @ fourier_basis(phase)[:, 1:])))
