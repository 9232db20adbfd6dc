"""Compute the most useful points, a few at a time, until the model is good enough.

The error is measured on check points: random ones that no model is built from and no plan sees.
Cross-validation would overstate it, because planned points lie at the edges, and each is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.continuum import flatten
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.plan import MAX_POINTS, PlanSettings, plan_points
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable

FIRST_PER_LABEL = 4
"""Points in the first round: enough for each label's slope and curvature."""
GROWTH, LEAST_STEP = 0.2, 4
"""A round adds this share of the points so far, which bounds the waste past the target."""
USE = "use"
TRAIN, CHECK = "train", "check"
"""The column that says what a point was for, and its values."""


@dataclass(frozen=True)
class RefineSettings(Settings):
    target_error: Annotated[
        float | None,
        About(
            "Target error",
            "Compute only as many of the points as a model needs for this mean absolute error of the flux, "
            "as a share of the continuum.",
            low=1e-6,
            high=0.1,
            unset="compute all",
        ),
    ] = None
    most_points: Annotated[
        int, About("Most spectra", "Stop here even if the target is not met.", low=10, high=MAX_POINTS)
    ] = 200
    check_points: Annotated[
        int,
        About("Check spectra", "Random points on which the error is measured.", "", 3, 1000, advanced=True),
    ] = 12


class Computed(NamedTuple):
    """The points that gave a spectrum, and their spectra."""

    points: DataTable
    stack: SpectrumStack


class Round(NamedTuple):
    spectra: int
    """Check points included."""
    error: float
    uncertainty: float
    """The standard error of `error`, from its scatter between the check points."""


@dataclass(frozen=True, eq=False)
class Refined:
    points: DataTable
    """All that were tried, with `USE`."""
    rounds: list[Round]
    met: bool


def build_settings(labels: list[str]) -> BuildSettings:
    return BuildSettings(label_names=",".join(labels))


def refine(
    pool: DataTable,
    labels: list[str],
    compute: Callable[[DataTable, Progress], Computed],
    settings: RefineSettings,
    progress: Progress = SILENT,
) -> Refined:
    """`compute` is asked for all points so far each time. Each `Round` goes to `progress.partial`."""
    assert settings.target_error is not None
    n_check, most = settings.check_points, min(settings.most_points, len(pool))
    count = FIRST_PER_LABEL * len(labels)
    if most < n_check + count:
        raise InputError(
            f"Refining a model of {len(labels)} labels starts with {n_check + count} spectra, "
            f"and only {most} points are on offer or allowed."
        )
    pool = pool.take(np.random.default_rng(0).permutation(len(pool)))
    checks, pool = pool.take(slice(n_check)), pool.take(slice(n_check, None))
    tried = plan_points(pool, PlanSettings(count=count, label_names=",".join(labels)))
    check = compute(checks, progress.part(0, n_check / most))
    rounds: list[Round] = []
    if len(check.points) < 2:
        raise InputError("The check points gave no spectra, so the error cannot be measured.")
    while True:
        done = rounds[-1].spectra if rounds else n_check
        train = compute(pool.take(tried), progress.part(done / most, (n_check + len(tried)) / most))
        share = (n_check + len(tried)) / most
        # The folds give only the model's own idea of its error, which is not needed here.
        quick = replace(build_settings(labels), folds=2)
        model = build_model(train.stack, train.points, quick, progress.part(share, share)).model
        rounds.append(last := Round(n_check + len(tried), *error_on(model, check)))
        progress.partial(last)
        met = last.error + last.uncertainty <= settings.target_error
        if met or last.spectra == most:
            uses = np.repeat([CHECK, TRAIN], [n_check, len(tried)])
            return Refined(
                DataTable.concatenate([checks, pool.take(tried)]).with_columns({USE: uses}), rounds, met
            )
        step = min(max(int(GROWTH * len(tried)), LEAST_STEP), most - last.spectra)
        rest = np.setdiff1d(np.arange(len(pool)), tried)
        tried = np.r_[tried, rest[plan_points(pool.take(rest), PlanSettings(count=step), model)]]


def error_on(model: SpectralModel, check: Computed) -> tuple[float, float]:
    """The mean absolute error in units of the continuum, and its standard error."""
    stack = flatten(check.stack) if model.flattened else check.stack
    errors = np.abs(model.predict(model.label_values(check.points)) - stack.flux).mean(axis=1)
    errors /= 1 if stack.info.normalised else model.level
    return float(errors.mean()), float(errors.std(ddof=1) / np.sqrt(len(errors)))
