"""Build a model from spectra with known labels, and measure its error on spectra held out."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.auto import build_auto
from specstudio.engine.psm.continuum import flatten, scales_differ
from specstudio.engine.psm.error_model import label_covariance, learn_error
from specstudio.engine.psm.fit_settings import BROADENING, VELOCITY
from specstudio.engine.psm.labels import check_labels, check_terms, chosen_labels, find_label, split_names
from specstudio.engine.psm.model import Method, SpectralModel
from specstudio.engine.psm.paper import build_paper
from specstudio.engine.psm.regression import NO_OVERLAP
from specstudio.engine.psm.relevance import TermLimits
from specstudio.engine.psm.training_stars import find_stars, star_table
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.spectrum import SpectrumInfo, SpectrumStack
from specstudio.engine.stars import Stars
from specstudio.engine.table import DataTable
from specstudio.engine.terms import MAX_TERMS, Monomials, all_terms, check_size, count_terms

MAX_LABELS = 100
TERMS_PER_QUADRATIC, USUAL_TERMS = 1.5, (500, 2000)
"""By default there is room for the whole quadratic and half as much again, within these limits."""
GRID_POINTS = 3
"""Points along each label of the smallest full grid that shows curvature."""


class Flatten(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


@dataclass(frozen=True)
class BuildSettings(Settings):
    method: Annotated[
        Method, About("Method", "auto lets the data choose the terms; paper is plain least squares.")
    ] = Method.AUTO
    label_names: Annotated[
        str, About("Labels", "Labels of the model, separated by commas. Empty: all that look like labels.")
    ] = ""
    order: Annotated[int, About("Order", "Paper method: 1 is linear, 2 quadratic.", low=1, high=12)] = 2
    raised_labels: Annotated[
        str, About("Higher order in", "Paper method: labels that get a higher order, separated by commas.")
    ] = ""
    raised_order: Annotated[
        int, About("Higher order", "Paper method: the order in those labels.", low=2, high=12)
    ] = 3
    first: Annotated[
        int | None, About("First spectra", "Use only so many spectra.", low=2, high=10**7, unset="all")
    ] = None
    max_order: Annotated[
        int, About("Highest order", "Auto method: the highest on offer.", low=1, high=12, advanced=True)
    ] = 7
    max_terms: Annotated[
        int | None,
        About(
            "Most terms",
            "Auto method: the most to keep. 500 unless there are many labels.",
            "",
            2,
            MAX_TERMS,
            True,
        ),
    ] = None
    folds: Annotated[
        int,
        About("Folds", "Auto method: times the build is repeated to find its error.", "", 2, 50, True),
    ] = 10
    flatten: Annotated[
        Flatten,
        About(
            "Flatten",
            "Divide spectra by a smooth pseudo-continuum. auto: if they are not on one flux scale.",
            advanced=True,
        ),
    ] = Flatten.AUTO


@dataclass(frozen=True, eq=False)
class Build:
    """A model, the rows of the input it was built from, their flux, and held-out prediction minus flux."""

    model: SpectralModel
    rows: Ints
    flux: Floats
    residuals: Floats
    stars: Stars


def models_needed(labels: list[str], settings: BuildSettings) -> int:
    """The fewest spectra from which a model with these labels can be built."""
    if settings.method == Method.AUTO:
        return len(labels) + 3
    raised = _raised(labels, settings)
    return count_terms(len(labels), settings.order, len(raised), settings.raised_order)


def full_grid_size(labels: list[str]) -> int:
    return int(GRID_POINTS ** len(labels))


@one_blas_thread()
def build_model(
    stack: SpectrumStack, labels: DataTable, settings: BuildSettings, progress: Progress = SILENT
) -> Build:
    """`labels` has a row for each spectrum. Spectra that lack a label, or have no flux, are left out."""
    names = chosen_labels(labels, settings.label_names)
    if len(names) > MAX_LABELS:
        raise InputError(f"A model can have {MAX_LABELS} labels, and these are {len(names)}. Choose fewer.")
    if reserved := {VELOCITY, BROADENING} & set(names):
        raise InputError(
            f"'{reserved.pop()}' is fitted beside the labels, so it cannot be one. Leave it out."
        )
    values = np.column_stack([labels.numbers(name) for name in names])[: settings.first]
    rows = _usable_rows(stack, values, names, settings)
    check_labels(values[rows], names)
    stars = find_stars(labels.take(rows), names)
    # In an order of their own, so that no sample or fold depends on the order in which they were given.
    order = np.lexsort([np.nansum(stack.flux[:, ::64], axis=1)[rows], *values[rows].T, stars.number])
    rows, stars = rows[order], stars.take(order)
    values = values[rows]
    if not np.array_equal(rows, np.arange(len(stack))):
        stack = stack.take(rows)
    flattened = settings.flatten == Flatten.ALWAYS or (
        settings.flatten == Flatten.AUTO and scales_differ(stack)
    )
    if flattened:
        stack = flatten(stack)

    centre, scale = np.median(values, axis=0), values.std(axis=0)
    points = (values - centre) / scale
    if settings.method == Method.PAPER:
        exponents = all_terms(len(names), settings.order, _raised(names, settings), settings.raised_order)
        design = Monomials(exponents)(points)
        check_terms(design, exponents, values, names)
        found = build_paper(design, exponents, stack, stars.number, progress)
    else:
        limits = TermLimits(settings.max_order, _max_terms(len(names), settings))
        found = build_auto(points, stack, stars.number, limits, settings.folds, progress.part(0, 0.95))
    if not np.isfinite(found.coefficients[0]).any():
        raise InputError(NO_OVERLAP)

    model = SpectralModel(
        labels=tuple(names),
        units=tuple(labels.units.get(name, "").replace("km s-1", "km/s") for name in names),
        centre=centre,
        scale=scale,
        exponents=found.exponents,
        coefficients=found.coefficients,
        wave=stack.wave,
        info=SpectrumInfo(
            medium=stack.info.medium, resolution=stack.info.resolution, normalised=stack.info.normalised
        ),
        method=settings.method,
        training_labels=values,
        training_stars=star_table(stars, labels.take(rows)),
        error=learn_error(found.residuals, found.scales, found.spread, stack.error),
        flattened=flattened,
    )
    if settings.method == Method.AUTO:
        floor = label_covariance(model, found.residuals, found.scales, stack.error, progress.part(0.95, 1))
        model = replace(model, error=replace(model.error, label_covariance=floor))
    return Build(model, rows, stack.flux, found.residuals, stars)


def _max_terms(n_labels: int, settings: BuildSettings) -> int:
    return settings.max_terms or int(np.clip(TERMS_PER_QUADRATIC * count_terms(n_labels, 2), *USUAL_TERMS))


def _raised(names: list[str], settings: BuildSettings) -> list[int]:
    return sorted({names.index(find_label(name, names)) for name in split_names(settings.raised_labels)})


def _usable_rows(stack: SpectrumStack, values: Floats, names: list[str], settings: BuildSettings) -> Ints:
    needed = models_needed(names, settings)
    check_size(
        needed if settings.method == Method.PAPER else _max_terms(len(names), settings), len(stack.wave)
    )
    known = np.isfinite(values)
    rows = np.flatnonzero(known.all(axis=1) & np.isfinite(stack.flux[: len(values)]).any(axis=1))
    if len(rows) >= needed:
        return rows
    message = (
        f"Too few spectra: this model of {len(names)} labels needs at least {needed}, and has {len(rows)}."
    )
    if lacking := [name for name, column in zip(names, known.T, strict=True) if not column.all()]:
        message += f" {len(values) - len(rows)} more lack a value of {', '.join(lacking)}."
    other = ", lower the order, or use the auto method" if settings.method == Method.PAPER else ""
    raise InputError(f"{message} Add spectra or use fewer labels{other}.")
