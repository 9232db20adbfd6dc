"""A stored model and its errors, summed up for looking at."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from specstudio.engine import citations
from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.trial_table import trial_table
from specstudio.engine.psm.validate import ErrorProfile, error_profile
from specstudio.engine.table import DataTable
from specstudio.io.tables import write_results
from specstudio.project.psm.models import (
    CROSS_VALIDATIONS,
    MODEL_ENTRIES,
    TESTS,
    UNCALIBRATED,
    ErrorSet,
    get_model,
    model_origin,
)
from specstudio.project.store import Project


class ErrorSource(StrEnum):
    TEST = "test set"
    CROSS_VALIDATION = "cross-validation"
    UNCALIBRATED = "before calibration"


_CACHES = {
    ErrorSource.TEST: TESTS,
    ErrorSource.CROSS_VALIDATION: CROSS_VALIDATIONS,
    ErrorSource.UNCALIBRATED: UNCALIBRATED,
}
STACKS = 3
"""Residuals are stacked in so many bins of a label."""


@dataclass(frozen=True, eq=False)
class ErrorSummary:
    source: ErrorSource
    stored: ErrorSet
    profile: ErrorProfile
    mean_flux: Floats
    mean_prediction: Floats


@dataclass(frozen=True, eq=False)
class InspectedModel:
    name: str
    model: SpectralModel
    errors: ErrorSummary | None
    """None for a model that was loaded from a file and has not been tested."""
    test: ErrorSet | None


def error_sources(project: Project, name: str) -> list[ErrorSource]:
    return [source for source, shelf in _CACHES.items() if name in project.keys(shelf)]


def inspect(
    project: Project, name: str, wanted: ErrorSource | None, progress: Progress = SILENT
) -> InspectedModel:
    """With the errors from `wanted` if the model has them, and otherwise with those it has."""
    model, sources, test = get_model(project, name), error_sources(project, name), project.get(TESTS, name)
    if not sources:
        return InspectedModel(name, model, None, None)
    source = wanted if wanted is not None and wanted in sources else sources[0]
    stored = project.get(_CACHES[source], name)
    if stored is None:
        raise InputError(f"{name} has just been changed. Choose it again.")
    rows = np.s_[:: len(stored.flux) // 500 + 1]
    residuals = np.ma.masked_invalid(stored.residuals[rows])
    flux = np.ma.masked_array(stored.flux[rows], residuals.mask).mean(axis=0).filled(np.nan)
    profile = error_profile(stored.residuals, progress)
    return InspectedModel(
        name,
        model,
        ErrorSummary(source, stored, profile, flux, flux + residuals.mean(axis=0).filled(np.nan)),
        test,
    )


def error_limit(residuals: Floats, percentile: float) -> float:
    """A percentile of |residual|, from a hundred spectra unless it is the very largest."""
    sample = np.abs(residuals[:: 1 if percentile == 100 else len(residuals) // 100 + 1])
    return float(np.nanmax(sample) if percentile == 100 else np.nanpercentile(sample, percentile)) or 1.0


def errors_within(errors: ErrorSummary, labels: list[int], low: Floats, high: Floats) -> tuple[float, int]:
    """The mean error and the number of the spectra that have these labels between these values."""
    values = errors.stored.labels[:, labels]
    within = errors.profile.mean_by_spectrum[((values > low) & (values < high)).all(axis=1)]
    return float(np.nanmean(within)) if len(within) else np.nan, len(within)


def held_out_stars(project: Project, name: str) -> DataTable:
    """`trial_table`, with `id` where the spectra are the project's."""
    table, entry = trial_table(get_model(project, name)), project.get(MODEL_ENTRIES, name)
    return table if entry is None or entry.tried is None else table.with_columns({"id": entry.tried})


def stacked_residuals(
    project: Project, name: str, label: int
) -> dict[ErrorSource, list[tuple[float, Floats]]]:
    """For the stars in each third of a label's values: their mean label, and mean observed minus model."""
    stacks = {}
    for source in (ErrorSource.UNCALIBRATED, ErrorSource.CROSS_VALIDATION):
        if (found := project.get(_CACHES[source], name)) is not None:
            bins = np.array_split(np.argsort(found.labels[:, label]), min(STACKS, len(found.labels)))
            stacks[source] = [
                (
                    float(found.labels[rows, label].mean()),
                    -np.ma.masked_invalid(found.residuals[rows]).mean(axis=0).filled(np.nan),
                )
                for rows in bins
            ]
    return stacks


def export_stars(project: Project, name: str, path: Path) -> None:
    if origin := model_origin(project, name):
        origin.for_export(project)
    write_stars(path, get_model(project, name))


def write_stars(path: Path, model: SpectralModel) -> None:
    meta = {"title": "Labels of stars fitted while held out", "method": citations.PSM, "model": str(model)}
    write_results(path, trial_table(model), meta)
