"""Choose the label points at which to run a synthesis code."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.labels import check_labels, chosen_labels
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.settings import About, Settings
from specstudio.engine.table import DataTable
from specstudio.engine.terms import Monomials, all_terms, count_terms

MAX_POINTS = 20_000
CANDIDATES = 4000
"""Points to choose among. More cost time, and lower the error no further."""
FARTHEST = 0.98
"""The model is asked to be good for this share of a catalogue. The rest lie too far out to be worth it."""
PLAN_TERMS, FEW_TERMS, HIGHEST_ORDER = 1000, 130, 7
"""A plan is made for the quadratic if that has no more than PLAN_TERMS. With few labels the order rises while
the terms stay FEW_TERMS, half of a usual plan's points, and up to the auto method's own highest."""
PRIOR_SIZE, PRIOR_PER_DEGREE = 100, 0.3
"""A coefficient's expected size, in units of the model's error, and its fall with each degree."""


class Strategy(StrEnum):
    CONDITIONED = "conditioned"
    RANDOM = "random"


@dataclass(frozen=True)
class PlanSettings(Settings):
    count: Annotated[int, About("Points", "How many models to compute.", low=1, high=MAX_POINTS)] = 250
    strategy: Annotated[
        Strategy,
        About(
            "Choice", "conditioned: the points that lower the expected error most. random: as in the paper."
        ),
    ] = Strategy.CONDITIONED
    label_names: Annotated[
        str, About("Labels", "Labels to plan, separated by commas. Empty: all that look like labels.")
    ] = ""
    seed: Annotated[int, About("Seed", "Of the random choices.", low=0, high=2**31 - 1, advanced=True)] = 0


def catalogue_from_ranges(ranges: Mapping[str, tuple[float, float]], settings: PlanSettings) -> DataTable:
    """Points spread uniformly over a box, to choose from."""
    for name, (low, high) in ranges.items():
        if not -np.inf < low < high < np.inf:
            raise InputError(f"The range of {name} must rise, and it runs from {low:g} to {high:g}.")
    random, size = np.random.default_rng(settings.seed), max(CANDIDATES, 2 * settings.count)
    return DataTable({name: random.uniform(low, high, size) for name, (low, high) in ranges.items()})


@one_blas_thread()
def plan_points(
    catalogue: DataTable,
    settings: PlanSettings,
    model: SpectralModel | None = None,
    progress: Progress = SILENT,
) -> Ints:
    """Rows of the catalogue, the most useful first. With a model, those that add most to what it knows."""
    names = planned_labels(catalogue, settings, model)
    values = np.column_stack([catalogue.numbers(name) for name in names])
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    rows = np.sort(rows[np.unique(values[rows], axis=0, return_index=True)[1]])
    if model is not None:
        rows = rows[~model.was_trained_on(catalogue.take(rows))]
    if len(rows) < settings.count:
        raise InputError(
            f"The catalogue has {len(rows)} {'new' if model else 'distinct'} rows with all of "
            f"{', '.join(names)}, too few for {settings.count} points. Ask for fewer, or give ranges."
        )
    rows = np.random.default_rng(settings.seed).permutation(rows)
    if settings.strategy == Strategy.RANDOM:
        return rows[: settings.count]

    rows = rows[: max(CANDIDATES, 2 * settings.count)]
    if model is None:
        if len(rows) <= len(names):
            return rows[: settings.count]
        check_labels(values[rows], names)
        features = _prior_features(values[rows])
    else:
        features = model.monomials(model.scaled(values[rows])) @ model.error.spread
    size = np.vecdot(features, features)
    near = size <= np.quantile(size, FARTHEST)
    if near.sum() >= settings.count:
        rows, features = rows[near], features[near]
    return rows[_least_variance(features, settings.count, progress)]


def planned_labels(catalogue: DataTable, settings: PlanSettings, model: SpectralModel | None) -> list[str]:
    if model is None:
        return chosen_labels(catalogue, settings.label_names)
    model.label_values(catalogue)
    return list(model.labels)


def around_training(model: SpectralModel, settings: PlanSettings) -> DataTable:
    """Points like a model's training set, to choose the next ones from when there is no catalogue."""
    random, known = np.random.default_rng(settings.seed), model.training_labels
    first, second = known[random.integers(len(known), size=(2, max(CANDIDATES, 2 * settings.count)))]
    angle, mean = random.uniform(0, np.pi / 2, (len(first), 1)), known.mean(axis=0)
    mixed = np.clip(
        mean + np.cos(angle) * (first - mean) + np.sin(angle) * (second - mean), *model.label_range
    )
    return DataTable(
        dict(zip(model.labels, mixed.T, strict=True)), dict(zip(model.labels, model.units, strict=True))
    )


def _prior_features(values: Floats) -> Floats:
    """The terms of a low polynomial, each of which is unknown to far more than a model's error."""
    n_labels = values.shape[1]
    order = 2 if count_terms(n_labels, 2) <= PLAN_TERMS else 1
    while count_terms(n_labels, order + 1) <= FEW_TERMS and order < HIGHEST_ORDER:
        order += 1
    points = (values - np.median(values, axis=0)) / values.std(axis=0)
    exponents = all_terms(n_labels, order)
    return Monomials(exponents)(points) * PRIOR_SIZE * PRIOR_PER_DEGREE ** exponents.sum(axis=1)


def _least_variance(features: Floats, count: int, progress: Progress) -> Ints:
    """Pick, one at a time, the row whose spectrum most lowers the mean variance of prediction over all rows.

    This is a sequential I-optimal design, for coefficients with unit prior variance and a unit error.
    With C their covariance and M the mean of x x^T over the rows, adding x lowers that mean, tr(M C), by
    x^T C M C x / (1 + x^T C x).
    """
    moment = features.T @ features / len(features)
    covariance = np.eye(features.shape[1])
    variance, benefit = np.vecdot(features, features), np.vecdot(features @ moment, features)
    chosen: list[int] = []
    for _ in range(count):
        progress.report(len(chosen) / count, "Choosing points")
        score = benefit / (1 + variance)
        score[chosen] = -np.inf
        chosen.append(int(score.argmax()))
        change = covariance @ features[chosen[-1]] / np.sqrt(1 + variance[chosen[-1]])
        weighted = moment @ change
        along, across = features @ change, features @ (covariance @ weighted)
        variance -= along**2
        benefit += along * (along * (change @ weighted) - 2 * across)
        covariance -= np.outer(change, change)
    return np.array(chosen)
