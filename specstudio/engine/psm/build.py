"""Build a model from spectra with known labels, and measure its error on spectra held out."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, NamedTuple

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.auto import build_auto
from specstudio.engine.psm.continuum import flatten, scales_differ
from specstudio.engine.psm.error_model import label_covariance, learn_error
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import (
    BROADENING,
    VELOCITY,
    FitSettings,
    LabelWindows,
    Nuisance,
    windows_by_label,
)
from specstudio.engine.psm.held_out import held_out_fits, label_errors, trial_of
from specstudio.engine.psm.labels import check_labels, check_terms, chosen_labels, find_label, split_names
from specstudio.engine.psm.model import Method, SpectralModel
from specstudio.engine.psm.observed_library import is_observed, with_label_errors
from specstudio.engine.psm.paper import build_paper
from specstudio.engine.psm.regression import NO_OVERLAP, Solution
from specstudio.engine.psm.relevance import TermLimits
from specstudio.engine.psm.training_stars import find_stars, star_table
from specstudio.engine.psm.trial import DOUBTFUL_MISFIT
from specstudio.engine.ranges import inside
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.spectrum import SpectrumInfo, SpectrumStack
from specstudio.engine.stars import Stars
from specstudio.engine.table import DataTable
from specstudio.engine.terms import MAX_TERMS, Monomials, all_terms, check_size, count_terms

MAX_LABELS = 100
TERMS_PER_QUADRATIC, USUAL_TERMS = 1.5, (500, 2000)
"""By default there is room for the whole quadratic and half as much again, within these limits."""
QUICK_FOLDS = 4
"""Enough to tell a doubtful star."""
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
            "Divide spectra by a smooth pseudo-continuum. "
            "auto: if observed or of unlike brightness, and not normalised.",
            advanced=True,
        ),
    ] = Flatten.AUTO
    drop_doubtful: Annotated[
        bool,
        About(
            "Leave out doubtful",
            "Auto method: observed stars whose spectra and labels disagree.",
            advanced=True,
        ),
    ] = True
    label_windows: LabelWindows = ()
    """A label that has any may change the flux only within them."""


@dataclass(frozen=True, eq=False)
class Build:
    """A model, the rows of the input it was built from, their flux, and held-out prediction minus flux."""

    model: SpectralModel
    rows: Ints
    flux: Floats
    residuals: Floats
    stars: Stars
    tried: Ints
    """Of the model's trial, if it has one: `rows`, and those of the doubtful stars."""


class _Training(NamedTuple):
    stack: SpectrumStack
    table: DataTable
    stars: Stars
    names: list[str]


_Learnt = tuple[SpectralModel, Solution, Ints]
"""With the rows that it was built from, followed by the doubtful ones."""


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
    if not np.array_equal(rows, np.arange(len(stack))):
        stack = stack.take(rows)
    observed = is_observed(stack, stars.number)
    flattened = settings.flatten == Flatten.ALWAYS or (
        settings.flatten == Flatten.AUTO
        and (scales_differ(stack) or (observed and not stack.info.normalised))
    )
    training = _Training(flatten(stack) if flattened else stack, labels.take(rows), stars, names)
    model, found, tried = (_from_observed if observed else _from_computed)(training, settings, progress)
    kept = tried[: len(found.residuals)]
    flux = training.stack.flux if len(kept) == len(rows) else training.stack.flux[kept]
    return Build(replace(model, flattened=flattened), rows[kept], flux, found.residuals, stars, rows[tried])


def _from_computed(training: _Training, settings: BuildSettings, progress: Progress) -> _Learnt:
    model, found = _learn(training, settings, progress.part(0, 0.95))
    if settings.method == Method.AUTO:
        floor = label_covariance(
            model, found.residuals, found.scales, training.stack.error, progress.part(0.95, 1)
        )
        model = replace(model, error=replace(model.error, label_covariance=floor))
    return model, found, np.arange(len(training.stack))


def _from_observed(training: _Training, settings: BuildSettings, progress: Progress) -> _Learnt:
    """Quick models first find the doubtful stars, and what the labels' errors do to the flux."""
    doubtful, weighted = np.zeros(len(training.stack), bool), training.stack
    if settings.method == Method.AUTO:
        quick, errors = replace(settings, folds=QUICK_FOLDS), label_errors(training.table, training.names)
        # A wrong label drags its neighbours' fits along, so the suspects are tried again without it.
        for turn in range(2):
            step = progress.part(0.1 * turn, 0.1 * (turn + 1))
            first, _, order = _tried(training, doubtful, weighted, quick, FitSettings(Nuisance.NONE), step)
            assert first.trial is not None
            suspects = first.trial.mislabelled(errors[order]) | (
                first.trial.relative_misfit > DOUBTFUL_MISFIT
            )
            doubtful[order] = suspects & settings.drop_doubtful & (doubtful[order] | (turn == 0))
            doubtful &= np.count_nonzero(~doubtful) >= models_needed(training.names, settings)
            if not doubtful.any():
                break
        weighted = with_label_errors(training.stack, errors, first)
    return _tried(training, doubtful, weighted, settings, FitSettings(), progress.part(0.2, 1))


def _tried(
    training: _Training,
    doubtful: Bools,
    weighted: SpectrumStack,
    settings: BuildSettings,
    fitting: FitSettings,
    progress: Progress,
) -> _Learnt:
    """A model of the stars that are not doubtful, with a trial of all."""
    kept, dropped = np.flatnonzero(~doubtful), np.flatnonzero(doubtful)
    sound = _Training(
        training.stack.take(kept), training.table.take(kept), training.stars.take(kept), training.names
    )
    model, found = _learn(sound, settings, progress.part(0, 0.3), weighted.take(kept))
    progress.report(0.3, "Fitting each star while it is held out")
    fits = held_out_fits(model, found, sound.stack.error, fitting, progress.part(0.3, 1))
    fits += Fitter(model, fitting).fit_all([training.stack.spectrum(row) for row in dropped.tolist()])
    order = np.r_[kept, dropped]
    trial = trial_of(
        fits, training.stars.name[order], model.label_values(training.table)[order], doubtful[order]
    )
    return replace(model, trial=trial), found, order


def _learn(
    training: _Training, settings: BuildSettings, progress: Progress, weighted: SpectrumStack | None = None
) -> tuple[SpectralModel, Solution]:
    """`weighted` is the spectra with other errors, to weigh them by."""
    stack, table, stars, names = training
    values, weighted = np.column_stack([table.numbers(name) for name in names]), weighted or stack
    centre, scale = np.median(values, axis=0), values.std(axis=0)
    points, barred = (values - centre) / scale, _barred(stack.wave, names, settings.label_windows)
    if settings.method == Method.PAPER:
        exponents = all_terms(len(names), settings.order, _raised(names, settings), settings.raised_order)
        design = Monomials(exponents)(points)
        check_terms(design, exponents, values, names)
        found = build_paper(design, exponents, weighted, stars.number, barred, progress)
    else:
        limits = TermLimits(settings.max_order, _max_terms(len(names), settings))
        found = build_auto(points, weighted, stars.number, barred, limits, settings.folds, progress)
    if not np.isfinite(found.coefficients[0]).any():
        raise InputError(NO_OVERLAP)
    info = stack.info
    model = SpectralModel(
        labels=tuple(names),
        units=tuple(table.units.get(name, "").replace("km s-1", "km/s") for name in names),
        centre=centre,
        scale=scale,
        exponents=found.exponents,
        coefficients=found.coefficients,
        wave=stack.wave,
        info=SpectrumInfo(medium=info.medium, resolution=info.resolution, normalised=info.normalised),
        method=settings.method,
        training_labels=values,
        training_stars=star_table(stars, table),
        error=learn_error(found.residuals, found.scales, found.spread, stack.error),
    )
    return model, found


def _barred(wave: Floats, names: list[str], windows: LabelWindows) -> Bools:
    """[pixel, label]: where a label may not change the flux."""
    barred = np.zeros((len(wave), len(names)), bool)
    for name, intervals in windows_by_label(windows).items():
        label = names.index(find_label(name, names))
        barred[:, label] = ~inside(wave, intervals)
        if barred[:, label].all():
            raise InputError(f"No window of {name} lies within {wave[0]:.0f}–{wave[-1]:.0f} Å.")
    return barred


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
