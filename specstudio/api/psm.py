"""Plan, build, validate, calibrate and fit polynomial spectral models."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.api.batches import Batch
from specstudio.api.inputs import (
    PathLike,
    Spectra,
    TableLike,
    as_table,
    chosen,
    listed,
    opened,
    paths_among,
    project_among,
    spellings_in,
)
from specstudio.api.model_inputs import ModelLike, named_models, one_model
from specstudio.api.outputs import Result, checked_output, table_output
from specstudio.api.signatures import public
from specstudio.engine import citations
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.build import BuildSettings
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.psm.labels import split_names
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.plan import PlanSettings
from specstudio.engine.ranges import parse_intervals
from specstudio.engine.table import DataTable
from specstudio.io.models import check_model_path, write_model
from specstudio.io.spectra import ReadOptions
from specstudio.io.tables import write_results
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import Selection
from specstudio.project.psm import models
from specstudio.project.psm.calibrating import calibrate_on
from specstudio.project.psm.fit_options import Named, label_windows, read_windows, with_typed
from specstudio.project.psm.fit_work import FitWork
from specstudio.project.psm.fitting import fit_setup, models_of
from specstudio.project.psm.inspection import write_stars
from specstudio.project.psm.library import default_labels, spelled_as_in
from specstudio.project.psm.planning import make_plan, plan_meta, write_plan
from specstudio.project.psm.visits import plan_visits
from specstudio.project.sources import open_source

Wavelengths = Iterable[str | Sequence[float]]
"""Pairs in Angstrom, or text such as "5100-5400"."""


@public
def plan_models(
    labels: TableLike | None = None,
    *,
    count: int = PlanSettings.count,
    ranges: Named = (),
    where: str = "",
    model: ModelLike | None = None,
    model_name: str | None = None,
    output: PathLike | None = None,
    progress: Progress = SILENT,
    plan_settings: PlanSettings,
) -> Result:
    """Choose the label points at which to run a synthesis code.

    Parameters
    ----------
    labels, where
        A catalogue to choose from, and a condition that narrows it.
    ranges
        Such as {"teff": (4000, 5500)}. With a catalogue, they add labels to it, or replace its own.
    model, model_name
        A model, its file, or a project and a name in it. The points are then those that add most to it.
    output
        Where to write the table as well. The suffix picks the format.
    **settings
        `count`, `strategy` ("conditioned" or "random"), `label_names` and `seed`.

    Returns
    -------
    astropy.table.QTable
        A row for each point, the most useful first.
    """
    path, plan_settings = table_output(output, labels, model), replace(plan_settings, count=count)
    known = None if model is None else one_model(model, model_name)
    plan = make_plan(
        None if labels is None else as_table(labels), ranges, where, known, plan_settings, progress
    )
    plan = replace(plan, spellings=spellings_in(labels))
    if path is not None:
        write_plan(path, plan, plan_settings)
    return Result(plan.as_written(), plan_meta(plan_settings))


@public
def read_model(path: PathLike, *, model_name: str | None = None) -> SpectralModel:
    """Read a model from its FITS file, or from a project. `model_name` picks one of a project's."""
    return one_model(path, model_name)


@public
def build_model(
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    label_window: Iterable[str] = (),
    label_window_file: PathLike | None = None,
    output: PathLike | None = None,
    star_table: PathLike | None = None,
    progress: Progress = SILENT,
    build_settings: BuildSettings,
    selection: Selection,
    read: ReadOptions,
) -> SpectralModel:
    """Build a polynomial spectral model from labelled spectra (Rix et al. 2016).

    Parameters
    ----------
    spectra
        Files, folders, stacks, spectra in memory or a project.
    labels
        A table to join to the spectra, unless they carry their labels.
    output
        A FITS file to write the model to as well.
    label_window, label_window_file
        Like "mg_h=15740:15770"; or a table of label, start and end. The label changes the flux only there.
    star_table
        For observed spectra, where to write each star's labels as fitted while it was held out.
    **settings
        `method` ("auto" or "paper"), `label_names`, `first`, `order`, `where`, and the other options of
        `specstudio psm build`.

    Returns
    -------
    SpectralModel
        `model.predict(values)`, in the order of `model.labels`, gives flux at `model.wave`, in Angstrom.
    """
    if path := checked_output(output, spectra, labels, label_window_file):
        check_model_path(path)
    stars_path = table_output(star_table, spectra, labels, label_window_file)
    with opened(spectra, labels, read, progress.part(0, 0.05), output=path) as project:
        rows = chosen(project, selection)
        names = split_names(spelled_as_in(rows, build_settings.label_names)) or default_labels(rows)
        windows = label_windows(names, label_window, Path(label_window_file) if label_window_file else None)
        build_settings = replace(build_settings, label_windows=windows)
        build, library, remark = models.build_from(project, rows, build_settings, progress.part(0.05, 1))
        spellings = (
            {} if project_among(spectra) else open_source(project, str(library.rows["source"][0])).spellings
        )
    if labels is not None:
        spellings = spellings | spellings_in(labels)
    model = replace(build.model, labels=tuple(spellings.get(name, name) for name in build.model.labels))
    note(remark, skipped=bool(library.skipped))
    return _written(model, path, stars_path)


@public
def calibrate_model(
    model: ModelLike,
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    model_name: str | None = None,
    mask: Wavelengths = (),
    window: Wavelengths = (),
    output: PathLike | None = None,
    star_table: PathLike | None = None,
    progress: Progress = SILENT,
    selection: Selection,
    read: ReadOptions,
) -> SpectralModel:
    """Calibrate a model on observed stars, from one to thousands, of which some or all labels are known.

    Parameters
    ----------
    model, model_name
        A model, its file, or a project and the name of one of its models.
    spectra, labels
        The reference stars, as for `build_model`.
    mask, window
        Observed wavelengths to leave out, and the only rest wavelengths to keep, in Angstrom.
    output
        A FITS file to write the calibrated model to as well.
    star_table
        Where to write each star's known labels, and those fitted before and after, while it was held out.

    Returns
    -------
    SpectralModel
        At the reference spectra's resolution, if that is coarser, and over their wavelengths.
    """
    if path := checked_output(output, model, spectra, labels):
        check_model_path(path)
    stars_path, plain = table_output(star_table, model, spectra, labels), one_model(model, model_name)
    settings = FitSettings(masks=parse_intervals(mask, "a mask"), windows=parse_intervals(window, "a window"))
    with opened(spectra, labels, read, progress.part(0, 0.05), output=path) as project:
        found, remark = calibrate_on(
            project, plain, chosen(project, selection), settings, progress.part(0.05, 1)
        )
    note(remark)
    return _written(found.model, path, stars_path)


def _written(model: SpectralModel, path: Path | None, stars_path: Path | None) -> SpectralModel:
    if path is not None:
        write_model(path, model)
    if stars_path is not None and model.trial is None:
        note(f"{stars_path.name} is not written: only observed stars, 30 or more, are fitted while held out.")
    elif stars_path is not None:
        write_stars(stars_path, model)
    return model


@public
def validate_model(
    model: ModelLike,
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    model_name: str | None = None,
    unseen: bool = False,
    output: PathLike | None = None,
    progress: Progress = SILENT,
    selection: Selection,
    read: ReadOptions,
) -> dict[str, Any]:
    """Measure a model's flux error on labelled spectra, and how well it recovers their labels.

    Parameters
    ----------
    model, model_name
        A model, its file, or a project and the name of one of its models.
    spectra
        Files, folders, stacks, spectra in memory or a project.
    labels
        A table to join to the spectra, unless they carry their labels.
    unseen
        Leave out the spectra of stars that the model was built from.
    output
        Where to write a table of each label's rms. The suffix picks the format.
    **settings
        `where`, and the other options of `specstudio psm validate`.

    Returns
    -------
    dict
        `mean_abs_error`, `median_abs_error`, `label_rms` by label, the model's own
        `estimated_mean_abs_error`, and `n_spectra`.
    """
    path, tested = table_output(output, model, spectra, labels), one_model(model, model_name)
    with opened(spectra, labels, read, progress.part(0, 0.05), output=path) as project:
        rows = chosen(project, selection)
        found, library, remark = models.validate_on(
            project, tested, models.unseen(tested, rows) if unseen else rows, progress.part(0.05, 1)
        )
    note(remark, skipped=bool(library.skipped))
    if trained_on := tested.was_trained_on(library.rows.take(found.ids)).sum():
        note(f"The model was built from the stars of {trained_on:,} of these spectra, so they flatter it.")
    summary = {
        "mean_abs_error": found.mean_abs_error,
        "median_abs_error": found.median_abs_error,
        "estimated_mean_abs_error": tested.error.mean_abs,
        "n_spectra": len(found.ids),
    }
    if path is not None:
        columns = {"label": np.array(tested.labels), "rms": found.label_rms, "unit": np.array(tested.units)}
        write_results(
            path, DataTable(columns), {"title": "Recovery of labels", "method": citations.PSM, **summary}
        )
    return summary | {"label_rms": dict(zip(tested.labels, found.label_rms.tolist(), strict=True))}


@public
def fit_spectra(
    model: ModelLike | Sequence[ModelLike],
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    model_name: Iterable[str] | str = (),
    fix: Named = (),
    bound: Named = (),
    prior: Named = (),
    mask: Wavelengths = (),
    window: Wavelengths = (),
    window_file: PathLike | None = None,
    rest_mask: Wavelengths = (),
    mask_file: PathLike | None = None,
    label_window: Iterable[str] = (),
    label_window_file: PathLike | None = None,
    save_fits: PathLike | None = None,
    output: PathLike | None = None,
    processes: bool = True,
    progress: Progress = SILENT,
    fit_settings: FitSettings,
    sharing: BatchSettings,
    selection: Selection,
    read: ReadOptions,
) -> Result:
    """Fit the labels of spectra.

    Parameters
    ----------
    model, model_name
        Models, their files, or a project and names in it: by default, those of its Fit panel. Each star
        gets the one that fits it best.
    spectra
        Files, folders, stacks, spectra in memory or a project. Files are streamed, and with `output` an
        interrupted run resumes.
    labels
        A table to join to the spectra.
    fix, bound
        Like {"teff": 4800} and {"logg": (1, 3)}. Both also take `rv` and `broadening` (FWHM), in km/s.
        A fixed value may be the name of a column, for each star's own.
    prior
        Gaussian priors, like {"teff": (4800, 100)} or {"logg": "logg_seismic"}. The value and the sigma may
        each name a column, and a column's sigma is by default e_<column>.
    mask
        Pairs of observed wavelengths to leave out, in Angstrom.
    window, window_file
        Pairs of rest wavelengths to keep, in Angstrom; or a table of them.
    rest_mask, mask_file
        Likewise, rest wavelengths to leave out.
    label_window, label_window_file
        Like "mg_h=15740:15770"; or a table of label, start and end. Each is fitted again in its own windows.
    save_fits
        A folder for a FITS file of each star's best-fit spectrum, residuals and covariance.
    output
        Where to write the table as well. The suffix picks the format.
    processes
        False keeps even a large batch in this process, on threads.
    **settings
        `nuisance` ("all" or "none"), `where`, and the other options of `specstudio psm fit`.

    Returns
    -------
    astropy.table.QTable
        A row for each spectrum: `name`, each label, its total error `e_<label>` and the parts of that,
        `chi2_reduced`, `flags`, `file`, a failure's `reason`, and the star's own columns.
    """
    given, names = listed(model), [model_name] if isinstance(model_name, str) else list(model_name)
    path = table_output(output, given, spectra, labels, window_file, mask_file, label_window_file)
    found = named_models(given, names, lambda project: models_of(project, fit_setup(project)))
    parameters = FitWork(found, fit_settings).parameters()
    fit_settings = replace(
        with_typed(fit_settings, parameters, fix, bound, prior),
        masks=parse_intervals(mask, "a mask"),
        windows=parse_intervals(window, "a window")
        + (read_windows(Path(window_file)) if window_file else ()),
        rest_masks=parse_intervals(rest_mask, "a mask")
        + (read_windows(Path(mask_file)) if mask_file else ()),
        label_windows=label_windows(
            list(parameters), label_window, Path(label_window_file) if label_window_file else None
        ),
    )
    work = FitWork(found, fit_settings, True, _folder_for_fits(save_fits, spectra))

    progress.report(0, "Fitting spectra")
    batch = Batch(spectra, labels, read, selection, sharing, processes)
    if not fit_settings.group_by:
        return batch.run(work, work.meta(), path, progress, 4 * work.chunk_size)
    # A project sets aside copies, which would count as further visits and shrink the errors.
    with opened(spectra, labels, read, progress.part(0, 0.05), output=path) as project:
        stars = plan_visits(project, chosen(project, selection), fit_settings.group_by)
        return batch.run_planned(work, stars, work.meta(), path, progress.part(0.05, 1))


def _folder_for_fits(given: PathLike | None, spectra: Spectra) -> str:
    if given is None:
        return ""
    folder = Path(given).resolve()
    if any(folder.is_relative_to(path.resolve()) for path in paths_among(spectra)):
        raise InputError(f"{given} lies among the spectra, where a rerun would fit the fits. Choose another.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {given}: {error.strerror}.") from error
    return str(folder)
