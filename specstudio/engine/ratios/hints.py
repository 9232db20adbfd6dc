"""What is in a relation's windows, and what may be wrong with it. Hints never decide."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.inspection import RelationDetail, Role
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.ratios.vetting import Reason
from specstudio.engine.spectra.line_strengths import LineList
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.naming import lines_in_window
from specstudio.engine.spectra.sightline import Sightline
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.spectra.tellurics import contaminants

TREND_LABELS = ("teff", "logg", "feh", "logp", "vturb", "phase")
SIGNIFICANCE = 3.5
"""In sigma. With some ten tests on each of 200 relations, about one hint comes by chance."""
LEAST_SHARE, LEAST_STAR_SHARE = 0.1, 0.5
"""Of the residual variance. Errors in the labels offset stars in every relation, so stars must do more."""
THIN_SPECTRA, THIN_RANGE = 0.3, 0.7
"""Shares of the spectra and of the label's range. A relation with less may rest on one instrument."""
CONTAMINANT_WEIGHT = 0.5
"""A line's harm cannot be measured from the residuals, so it ranks in the middle."""
RATIO_BINS = 10
"""Enough to show a cubic or a step, with several spectra in each."""


@dataclass(frozen=True)
class Hint:
    reason: Reason
    text: str
    weight: float
    """From 0 to 1: the share of the residual variance that is explained, or of the coverage missing."""
    column: str = ""
    """The column against which the residuals show it."""


def hints_for(inspection: RelationDetail, training: TrainingSet) -> tuple[Hint, ...]:
    """The weightiest first."""
    found = [
        *_trends(inspection, training),
        *_curvature(inspection),
        *_offsets(inspection, training),
        *_coverage(inspection, training),
    ]
    windows = inspection.relation.numerator[0], inspection.relation.denominator[0]
    if lines := dict.fromkeys(line for window in windows for line in contaminants(*window)):
        found.append(
            Hint(Reason.CONTAMINATED, f"A window may hold {' and '.join(lines)}", CONTAMINANT_WEIGHT)
        )
    return tuple(sorted(found, key=lambda hint: -hint.weight))


def window_contents(relation: RelationSet, lines: LineList, stars: Mapping[str, Sightline]) -> str:
    """In words, for one relation. Where the stars differ in their chief line, each is named by its key."""
    sentences = []
    for name, (blue, red) in (("Numerator", relation.numerator[0]), ("Denominator", relation.denominator[0])):
        found = {key: lines_in_window(lines, sight, blue, red) for key, sight in stars.items()}
        words = {key: " and ".join(names) or "no strong line" for key, names in found.items()}
        text = max(words.values(), key=len)
        if len({tuple(names[:1]) for names in found.values()}) > 1:
            text = ", ".join(f"{held} at {key}" for key, held in words.items())
        air = convert(np.array([blue, red]), relation.medium, Medium.AIR).tolist()
        foreign = " or ".join(contaminants(*air))
        sentences.append(f"{name}: {text}{f'; perhaps {foreign}' * bool(foreign)}.")
    return " ".join(sentences)


def _trends(inspection: RelationDetail, training: TrainingSet) -> Iterator[Hint]:
    relation, numeric = inspection.relation, training.rows.numeric_names()
    # Residuals always lean on the label itself, and on Teff once that is fitted.
    fitted = (relation.target, "teff") if relation.needs_teff else (relation.target,)
    for name in (name for name in TREND_LABELS if name in numeric and name not in fitted):
        values = training.rows.numbers(name)
        rows = inspection.used & np.isfinite(values)
        x, residual = values[rows], inspection.residual[rows]
        periodic = name == "phase"
        terms = [wave(2 * np.pi * k * x) for k in (1, 2) for wave in (np.sin, np.cos)] if periodic else [x]
        share, solution, trend = _explained(
            residual, terms, _independent_values(x, training.stars.number[rows])
        )
        if share > LEAST_SHARE:
            size = (
                f"±{_amount(float(np.ptp(trend)) / 2, relation.unit)}"
                if periodic
                else f"{_amount(solution[0], relation.unit, '+')} per {training.unit(name) or 'unit'}"
            )
            yield Hint(Reason.TREND, f"Trend with {label_title(name)}: {size}", share, name)


def _independent_values(x: Floats, stars: Ints) -> int:
    """A label that is the same in all of a star's spectra has been sampled only once for each star."""
    of_star = np.zeros(stars.max(initial=0) + 1)
    of_star[stars] = x
    return len(np.unique(stars)) if np.array_equal(of_star[stars], x) else len(x)


def _curvature(inspection: RelationDetail) -> Iterator[Hint]:
    ratio, residual = inspection.ratio[inspection.used], inspection.residual[inspection.used]
    bins = np.searchsorted(np.quantile(ratio, np.arange(1, RATIO_BINS) / RATIO_BINS), ratio)
    share = _between_groups(residual, bins)
    if share > LEAST_SHARE:
        size = _amount(np.sqrt(share * residual.var()), inspection.relation.unit)
        yield Hint(Reason.CURVATURE, f"{Reason.CURVATURE}: {size} rms", share)


def _between_groups(residual: Floats, groups: Ints) -> float:
    """One-way analysis of variance: the share that lies between the groups, or 0 if chance might give it."""
    counts = np.bincount(groups)
    n_groups = int(np.count_nonzero(counts))
    if not 1 < n_groups <= len(groups) / 2:
        return 0.0
    means = (np.bincount(groups, residual) / np.maximum(counts, 1))[groups]
    return _significant(means.var(), residual.var(), n_groups - 1, len(groups))


def _explained(residual: Floats, terms: list[Floats], n_independent: int) -> tuple[float, Floats, Floats]:
    """The share of the variance that the terms explain, or 0 if chance might; their weights; their sum."""
    if n_independent <= len(terms) + 2:
        return 0.0, np.zeros(len(terms)), residual
    design = np.array(terms) - np.mean(terms, axis=1, keepdims=True)
    solution = np.linalg.lstsq(design @ design.T, design @ residual)[0]
    trend = solution @ design
    return _significant(trend.var(), residual.var(), len(terms), n_independent), solution, trend


def _significant(explained: float, total: float, n_terms: int, count: int) -> float:
    """The F test of a linear model: its adjusted R², or 0 if it falls short of `SIGNIFICANCE`."""
    if not 0 < explained <= total:
        return 0.0
    freedom = count - n_terms - 1
    f_ratio = explained / n_terms / max((total - explained) / freedom, 1e-12 * total)
    # Paulson's approximation turns the F ratio into a normal deviate.
    a, b, root = 2 / (9 * n_terms), 2 / (9 * freedom), f_ratio ** (1 / 3)
    sigma = ((1 - b) * root - (1 - a)) / np.sqrt(b * root**2 + a)
    return float(1 - (1 - explained / total) * (count - 1) / freedom) if sigma > SIGNIFICANCE else 0.0


def _offsets(inspection: RelationDetail, training: TrainingSet) -> Iterator[Hint]:
    residual, unit = inspection.residual[inspection.used], inspection.relation.unit
    groupings = (
        (Reason.STARS, "star", training.stars.number, LEAST_STAR_SHARE),
        (Reason.INSTRUMENTS, "instrument", training.instrument_numbers, LEAST_SHARE),
    )
    for reason, column, numbers, least in groupings:
        share = _between_groups(residual, numbers[inspection.used])
        if share > least:
            yield Hint(
                reason, f"{reason}: {_amount(np.sqrt(share * residual.var()), unit)} rms", share, column
            )


def _coverage(inspection: RelationDetail, training: TrainingSet) -> Iterator[Hint]:
    label = training.rows.numbers(inspection.relation.target)
    searched: Bools = np.isfinite(label) if training.chosen is None else np.isfinite(label) & training.chosen
    count, total = np.sum(inspection.used | (inspection.role == Role.CLIPPED)), searched.sum()
    covered = label[inspection.used]
    share_of_range = np.ptp(covered) / np.ptp(label[searched])
    if count < THIN_SPECTRA * total:
        yield Hint(
            Reason.COVERAGE, f"Thin coverage: {count:,} of {total:,} spectra", float(1 - count / total)
        )
    elif share_of_range < THIN_RANGE:
        text = f"Thin coverage: only {covered.min():.4g} to {covered.max():.4g} {inspection.relation.unit}"
        yield Hint(Reason.COVERAGE, text.strip(), float(1 - share_of_range))


def _amount(value: float, unit: str, sign: str = "") -> str:
    return f"{float(f'{value:.2g}'):{sign}g} {unit}".replace("-", "−").strip()
