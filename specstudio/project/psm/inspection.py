"""A stored model and its errors, summed up for looking at."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.validate import ErrorProfile, error_profile
from specstudio.project.psm.models import CROSS_VALIDATIONS, TESTS, ErrorSet, get_model
from specstudio.project.store import Project


class ErrorSource(StrEnum):
    TEST = "test set"
    CROSS_VALIDATION = "cross-validation"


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
    shelves = {ErrorSource.TEST: TESTS, ErrorSource.CROSS_VALIDATION: CROSS_VALIDATIONS}
    return [source for source, shelf in shelves.items() if name in project.keys(shelf)]


def inspect(
    project: Project, name: str, wanted: ErrorSource | None, progress: Progress = SILENT
) -> InspectedModel:
    """With the errors from `wanted` if the model has them, and otherwise with those it has."""
    model, sources, test = get_model(project, name), error_sources(project, name), project.get(TESTS, name)
    if not sources:
        return InspectedModel(name, model, None, None)
    source = wanted if wanted is not None and wanted in sources else sources[0]
    stored = test if source == ErrorSource.TEST else project.get(CROSS_VALIDATIONS, name)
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
