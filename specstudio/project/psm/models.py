"""The project's models, and the errors measured for each."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.build import Build, BuildSettings, build_model
from specstudio.engine.psm.error_model import absolute_errors
from specstudio.engine.psm.fit_settings import (
    BROADENING,
    VELOCITY,
    FitSettings,
    default_bounds,
    nuisance_bounds,
)
from specstudio.engine.psm.labels import sparse_labels, split_names
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import TrainingRegion
from specstudio.engine.psm.validate import ErrorSet, validate_model
from specstudio.engine.spectra.library import Library
from specstudio.engine.table import DataTable, is_missing
from specstudio.io.models import model_from, model_record, read_model, write_model
from specstudio.project.catalogue import Selection, label_names, rows_for, select, spectra_fingerprint
from specstudio.project.codec import fingerprint, stored_as
from specstudio.project.psm.fit_options import typed_label_windows
from specstudio.project.psm.library import default_labels, gather, spelled_as_in, with_names
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.results import Inputs, StoredResult
from specstudio.project.store import Cache, Edit, Project, Shelf


@dataclass(frozen=True, eq=False)
class ModelOrigin(StoredResult):
    """Which spectra a model came from. Loading others later does not make it out of date."""

    title = "the model"
    selection: Selection
    ids: Ints
    labels: tuple[str, ...]

    def present_inputs(self, project: Project) -> Inputs:
        return inputs_of(rows_for(project, self.ids), self.labels)


class TestOrigin(ModelOrigin):
    title = "the test"


@dataclass(frozen=True, eq=False)
class ModelEntry:
    """What lists need to know of a model, without reading it. One loaded from a file has no origin."""

    labels: tuple[str, ...]
    units: tuple[str, ...]
    centre: tuple[float, ...]
    bounds: dict[str, tuple[float, float]]
    """The default ones of every parameter of a fit."""
    digest: str
    settings: BuildSettings | None = None
    origin: ModelOrigin | None = None
    tried: Ints | None = None
    """The spectra of the model's trial."""
    parent: str = ""
    """The model that this one is a calibration of. `origin` is then that of the reference stars."""

    @classmethod
    def of(cls, model: SpectralModel, digest: str) -> "ModelEntry":
        bounds = dict(
            zip(model.labels, map(tuple, np.transpose(default_bounds(model)).tolist()), strict=True)
        )
        bounds[VELOCITY], bounds[BROADENING] = nuisance_bounds(model, FitSettings())[:2]
        return cls(model.labels, model.units, tuple(model.centre.tolist()), bounds, digest)


@dataclass(frozen=True)
class BuildSetup:
    training: Selection = Selection()
    settings: BuildSettings = BuildSettings()
    test: Selection = Selection()
    references: Selection = Selection()


@dataclass(frozen=True)
class OnView:
    name: str = ""


ON_VIEW = Shelf("psm_on_view", OnView)
stored_as(SpectralModel, model_record, model_from)
BUILD_SETUP = Shelf("psm_build_setup", BuildSetup)
MODEL_ENTRIES = Shelf("psm_entries", ModelEntry)
MODELS = Shelf("psm_models", SpectralModel)
CROSS_VALIDATIONS = Cache("psm_cross_validations", ErrorSet)
TESTS = Cache("psm_tests", ErrorSet)
UNCALIBRATED = Cache("psm_uncalibrated", ErrorSet)
TEST_ORIGINS = Shelf("psm_test_origins", TestOrigin)
"""All but the first two are by the model's name."""
NAMED_STARS = 20
"""In a sentence. The model lists them all."""
_ALSO_READ = ("rv", "star")


def model_names(project: Project) -> list[str]:
    return sorted(project.keys(MODEL_ENTRIES), key=lambda name: (name.split()[0], len(name), name))


def model_on_view(project: Project) -> str:
    """The one that was last made or looked at, or else the first. Empty if there is none."""
    names, name = model_names(project), project.setup(ON_VIEW).name
    return name if name in names else next(iter(names), "")


def view_model(project: Project, name: str) -> None:
    if name and name != project.setup(ON_VIEW).name:
        with project.edit(f"Look at {name}", undoable=False) as edit:
            edit.put(ON_VIEW, OnView(name))


def get_model(project: Project, name: str) -> SpectralModel:
    if (model := project.get(MODELS, name)) is None:
        known = ", ".join(model_names(project)) or "none"
        raise InputError(f"The project has no model '{name}'. Its models: {known}.")
    return model


def save_model(project: Project, name: str, path: Path) -> None:
    if origin := model_origin(project, name):
        origin.for_export(project)
    write_model(path, get_model(project, name))


def model_origin(project: Project, name: str) -> ModelOrigin | None:
    entry = project.get(MODEL_ENTRIES, name)
    return entry.origin if entry else None


def build_from(
    project: Project, rows: DataTable, settings: BuildSettings, progress: Progress = SILENT
) -> tuple[Build, Library, str]:
    """Build without storing anything. Also gives the spectra, and what to say of them."""
    rows, chosen = rows.take(slice(settings.first)), settings.label_names
    names = spelled_as_in(rows, settings.label_names) or ",".join(default_labels(rows))
    if len(rows) and not names:
        raise InputError(
            "These spectra have no numeric labels. Add a table of labels, such as teff, logg and feh."
        )
    settings = replace(settings, label_names=names, raised_labels=spelled_as_in(rows, settings.raised_labels))
    library, shifted = gather(project, rows, None, progress.part(0, 0.1))
    build = build_model(library.stack, library.rows, settings, progress.part(0.1, 1))
    grouped = f"These are {build.stars}." if build.stars.count < len(build.rows) else ""
    sparse = [] if chosen else sparse_labels(DataTable({name: rows[name] for name in label_names(rows)}))
    lacking = f"Most spectra lack {', '.join(sparse)}, so the model does too." if sparse else ""
    return build, library, remark_on(library, build.tried, shifted, grouped, lacking, doubts_of(build.model))


def validate_on(
    project: Project, model: SpectralModel, rows: DataTable, progress: Progress = SILENT
) -> tuple[ErrorSet, Library, str]:
    """Likewise, validate."""
    rows = with_names(rows, model.labels)
    model.label_values(rows)
    library, shifted = gather(project, rows, model, progress.part(0, 0.1))
    found = validate_model(model, library.stack, library.rows, progress.part(0.1, 1))
    return found, library, remark_on(library, found.ids, shifted, _remark_on_extrapolation(model, found))


def _remark_on_extrapolation(model: SpectralModel, found: ErrorSet) -> str:
    """Only if the spectra beyond the model's reach make most of the mean error."""
    outside = TrainingRegion(model).excludes_exact(model.scaled(found.labels))
    if outside.all():
        return "All of the test spectra lie outside the training set, where the model extrapolates."
    if (
        not outside.any()
        or (rest := absolute_errors(found.residuals[~outside])[0]) > found.mean_abs_error / 2
    ):
        return ""
    return (
        f"The model extrapolates to {outside.sum():,} of the {len(outside):,} test spectra, which rule the "
        f"errors. Without them the mean |error| is {rest:.2e}."
    )


def remark_on(library: Library, used: Ints, *more: str) -> str:
    unlabelled = len(library.rows) - len(used)
    lacking = f"{unlabelled:,} spectra lack a label or have no flux, and were left out." if unlabelled else ""
    return " ".join(filter(None, (library.skipped_summary(), lacking, *more)))


def doubts_of(model: SpectralModel) -> str:
    names = (
        [] if model.trial is None else list(dict.fromkeys(model.trial.names[model.trial.left_out].tolist()))
    )
    listed = ", ".join(names[:NAMED_STARS]) + ", …" * (len(names) > NAMED_STARS)
    return f"{len(names):,} doubtful stars were left out: {listed}." if names else ""


def add_model(
    project: Project, selection: Selection, settings: BuildSettings, progress: Progress = SILENT
) -> tuple[str, str]:
    """Build and store a model. Returns its name, and a remark on any spectra left out."""
    return _store_build(project, None, selection, select(project, selection), settings, progress)


def rebuild_model(project: Project, name: str, progress: Progress = SILENT) -> tuple[str, str]:
    """Build a model again from what remains of its spectra, with their present labels."""
    entry = project.get(MODEL_ENTRIES, name)
    assert entry and entry.origin and entry.settings
    rows = rows_for(project, entry.origin.ids)
    return _store_build(project, name, entry.origin.selection, rows, entry.settings, progress)


def _store_build(
    project: Project,
    name: str | None,
    selection: Selection,
    rows: DataTable,
    settings: BuildSettings,
    progress: Progress,
) -> tuple[str, str]:
    rows = rows.take(slice(settings.first))
    build, library, remark = build_from(project, rows, settings, progress.part(0, 0.95))
    model, digest = build.model, fingerprint(build.model)
    name = name or name_for(project, f"{model.method.capitalize()} {len(build.rows)}", digest)
    origin = ModelOrigin(selection, rows["id"], model.labels, inputs=inputs_of(rows, model.labels))
    ids, error = library.rows["id"][build.rows], model.error
    errors = ErrorSet(
        ids, model.training_labels, build.flux, build.residuals, error.mean_abs, error.median_abs
    )
    tried = library.rows["id"][build.tried] if model.trial else None
    with project.edit(f"Build {name}") as edit:
        entry = replace(ModelEntry.of(model, digest), settings=settings, origin=origin, tried=tried)
        put_model(project, edit, name, model, entry, errors)
        edit.log(f"Build {name}", selection, settings)
        progress.report(1)
    return name, remark


def put_model(
    project: Project, edit: Edit, name: str, model: SpectralModel, entry: ModelEntry, errors: ErrorSet
) -> None:
    if not _is_stored(project, name, entry.digest):
        edit.delete(TESTS, name)
        edit.delete(TEST_ORIGINS, name)
    edit.put(MODEL_ENTRIES, entry, name)
    edit.put(MODELS, model, name)
    edit.put(CROSS_VALIDATIONS, errors, name)
    edit.put(ON_VIEW, OnView(name))


def load_model(project: Project, path: Path) -> str:
    model = read_model(path)
    digest = fingerprint(model)
    name = name_for(project, path.stem.strip() or "Model", digest)
    if not _is_stored(project, name, digest):
        with project.edit(f"Load {name}") as edit:
            edit.put(MODEL_ENTRIES, ModelEntry.of(model, digest), name)
            edit.put(MODELS, model, name)
            edit.log(f"Load the model {path.name}")
    view_model(project, name)
    return name


def remove_model(project: Project, name: str) -> None:
    with project.edit(f"Remove {name}") as edit:
        for shelf in (MODEL_ENTRIES, MODELS, CROSS_VALIDATIONS, UNCALIBRATED, TESTS, TEST_ORIGINS):
            edit.delete(shelf, name)


def run_test(project: Project, name: str, selection: Selection, progress: Progress = SILENT) -> str:
    """Test a model on the chosen spectra of stars that it was not built from. Returns a remark."""
    model = get_model(project, name)
    rows = unseen(model, select(project, selection))
    found, library, remark = validate_on(project, model, rows, progress.part(0, 0.95))
    errors = replace(found, ids=library.rows["id"][found.ids])
    origin = TestOrigin(selection, rows["id"], model.labels, inputs=inputs_of(rows, model.labels))
    with project.edit(f"Test {name}") as edit:
        edit.put(TESTS, errors, name)
        edit.put(TEST_ORIGINS, origin, name)
        edit.log(f"Test {name}", selection)
        progress.report(1)
        if project.get(MODELS, name) is not model:
            raise InputError(f"{name} was changed or removed during its test.")
    return remark


def unseen(model: SpectralModel, rows: DataTable) -> DataTable:
    """The rows of stars that the model was not built from."""
    new = ~model.was_trained_on(with_names(rows, model.labels)) if len(rows) else np.empty(0, bool)
    if not new.any():
        raise InputError(
            "There are no spectra here that the model was not built from. "
            "Load test spectra in the Data panel, or hold some back with a subset."
        )
    return rows.take(new)


def build_recipe(project: Project, name: str) -> Recipe:
    entry = project.get(MODEL_ENTRIES, name)
    if entry and entry.origin and entry.parent:
        options = {"model_name": entry.parent} | changed_settings(entry.origin.for_export(project).selection)
        return Recipe("psm calibrate", "calibrate_model", (project.path, project.path), "model.fits", options)
    if entry is None or entry.origin is None or entry.settings is None:
        raise InputError("Only a model built in this project can be copied as a script.")
    origin, ids = entry.origin, select(project, entry.origin.selection)["id"]
    if origin.staleness(project) or not np.array_equal(ids[: len(origin.ids)], origin.ids):
        raise InputError("The selection no longer gives this model's spectra. Build the model again first.")
    settings = replace(entry.settings, first=len(origin.ids) if len(ids) > len(origin.ids) else None)
    if split_names(settings.label_names) or list(entry.labels) != default_labels(
        rows_for(project, origin.ids)
    ):
        settings = replace(settings, label_names=",".join(entry.labels))
    options = changed_settings(origin.selection, settings)
    if settings.label_windows:
        options["label_window"] = typed_label_windows(settings.label_windows)
    return Recipe("psm build", "build_model", (project.path,), "model.fits", options)


def validation_recipe(project: Project, name: str) -> Recipe:
    if (origin := project.get(TEST_ORIGINS, name)) is None:
        raise InputError("Test the model first.")
    options = {"model_name": name, "unseen": True} | changed_settings(origin.selection)
    return Recipe("psm validate", "validate_model", (project.path, project.path), "recovery.ecsv", options)


def inputs_of(rows: DataTable, labels: tuple[str, ...]) -> Inputs:
    table = with_names(rows, labels)
    values = [table.numbers(name) for name in labels if name in table.numeric_names()]
    # A column that only other spectra fill is no change.
    more = [
        rows[name]
        for name in (*_ALSO_READ, *(f"e_{label}" for label in labels))
        if name in rows and not is_missing(rows[name]).all()
    ]
    return {
        "its spectra": spectra_fingerprint(rows),
        "their labels": fingerprint(values),
        "their stars, velocities or label errors": fingerprint([column.tolist() for column in more]),
    }


def _is_stored(project: Project, name: str, digest: str) -> bool:
    entry = project.get(MODEL_ENTRIES, name)
    return entry is not None and entry.digest == digest


def name_for(project: Project, wish: str, digest: str) -> str:
    """The first name that is free, or that this very model has already."""
    names = (wish if number == 1 else f"{wish} ({number})" for number in count(1))
    return next(n for n in names if project.get(MODEL_ENTRIES, n) is None or _is_stored(project, n, digest))
