"""Fitting one spectrum while it is watched, or many as a batch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.fit_settings import (
    BROADENING,
    ROTATION,
    VELOCITY,
    Constraint,
    FitSettings,
    Limit,
    Nuisance,
)
from specstudio.engine.psm.labels import numbers_or_nan
from specstudio.engine.table import DataTable
from specstudio.io.tables import write_results
from specstudio.project.batch import Item, run_on_rows
from specstudio.project.catalogue import (
    Selection,
    positions,
    rows_for,
    select,
    spectra_fingerprint,
)
from specstudio.project.codec import fingerprint, stored_fields
from specstudio.project.guide import notice_of
from specstudio.project.psm.fit_options import columns_read, typed_options
from specstudio.project.psm.fit_work import FitWork
from specstudio.project.psm.library import with_names
from specstudio.project.psm.models import MODEL_ENTRIES, get_model, model_names, model_on_view
from specstudio.project.psm.visits import fit_visits, visits_in
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.results import Inputs, StoredResult
from specstudio.project.sources import spectra_of
from specstudio.project.store import Project, Shelf


@dataclass(frozen=True)
class FitSetup:
    model: str = ""
    """A model's name, or nothing for the one on view."""
    settings: FitSettings = FitSettings()
    selection: Selection = Selection()
    several: tuple[str, ...] = ()
    """If any, each star gets the best of these models."""


@dataclass(frozen=True, eq=False)
class FitBatch(StoredResult):
    title = "the fits"
    setup: FitSetup
    table: DataTable
    """With the spectra's `id`."""
    n_asked: int
    ids: Ints | None = None
    """Of all the spectra, where a row is a star's several."""

    def present_inputs(self, project: Project) -> Inputs:
        rows = rows_for(project, self.table["id"] if self.ids is None else self.ids)
        return batch_inputs(project, fit_setup(project)) | spectra_inputs(rows, self.setup.settings)


@dataclass(frozen=True)
class Parameter:
    """Its unit, where a fit starts it, and its default bounds."""

    unit: str
    start: float
    low: float
    high: float


stored_fields(Limit, "name low high")
stored_fields(Constraint, "name value sigma")
FIT_SETUP = Shelf("psm_fit_setup", FitSetup)
FIT_BATCH = Shelf("psm_fit_batch", FitBatch)


def fit_setup(project: Project) -> FitSetup:
    return project.setup(FIT_SETUP)


def models_of(project: Project, setup: FitSetup) -> list[str]:
    names = model_names(project)
    chosen = [name for name in names if name in (setup.several or [setup.model])]
    return chosen or list(filter(None, [model_on_view(project)]))


def with_models(project: Project, setup: FitSetup) -> FitSetup:
    """Naming its models, whichever is on view later."""
    return replace(setup, several=tuple(models_of(project, setup)))


def work_for(project: Project, setup: FitSetup) -> FitWork:
    return FitWork({name: get_model(project, name) for name in models_of(project, setup)}, setup.settings)


def fit_rows(project: Project, rows: DataTable, work: FitWork, progress: Progress = SILENT) -> DataTable:
    """The table that `psm fit` writes, and `id`. Each finished part of it goes to `progress.partial`."""
    progress.report(0, f"Fitting {len(rows):,} spectra")
    if work.settings.group_by:
        return fit_visits(work, project, rows, progress)
    return run_on_rows(work, project, rows, progress, chunk_size=work.chunk_size)


def batch_inputs(project: Project, setup: FitSetup) -> Inputs:
    """Take these before a batch starts. The spectra's own are added by `store_batch`."""
    entries = [project.get(MODEL_ENTRIES, name) for name in models_of(project, setup)]
    return {
        "the model": fingerprint([entry.digest for entry in entries if entry]),
        "the settings": fingerprint(setup.settings),
    }


def spectra_inputs(rows: DataTable, settings: FitSettings) -> Inputs:
    names = columns_read(settings.constraints) + [settings.group_by] * bool(settings.group_by)
    table = with_names(rows, names)
    read = [table[name].tolist() for name in names if name in table]
    return {"the spectra": spectra_fingerprint(rows)} | ({"their labels": fingerprint(read)} if names else {})


def visits_of(project: Project, setup: FitSetup, row: DataTable) -> DataTable:
    """A row of the catalogue, and any others that are to be fitted with it."""
    rows = select(project, setup.selection) if setup.settings.group_by and len(row) else row
    groups = visits_in(rows, setup.settings.group_by)[0] if rows is not row else []
    return next((rows.take(group) for group in groups if row["id"][0] in rows["id"][group]), row)


def items_of(project: Project, rows: DataTable) -> list[Item]:
    return [Item(spectrum, rows.row(index)) for index, spectrum in enumerate(spectra_of(project, rows))]


def store_batch(project: Project, setup: FitSetup, inputs: Inputs, rows: DataTable, table: DataTable) -> None:
    """`table` holds the fits of `rows` or, if the batch was stopped, of some of them."""
    table, grouped = table.take(np.argsort(positions(rows["id"], table["id"]))), setup.settings.group_by
    done = rows if grouped else rows.take(np.isin(rows["id"], table["id"]))
    asked = len(visits_in(rows, grouped)[0]) if grouped else len(rows)
    inputs = inputs | spectra_inputs(done, setup.settings)
    setup = with_models(project, setup)
    with project.edit(f"Fit {len(table):,} spectra") as edit:
        edit.put(FIT_BATCH, FitBatch(setup, table, asked, done["id"], inputs=inputs))
        edit.log(f"Fit {len(table):,} spectra", setup)


def exportable_batch(project: Project) -> FitBatch:
    if (batch := project.get(FIT_BATCH)) is None:
        raise InputError("Fit some spectra first.")
    return batch.for_export(project)


def export_batch(project: Project, path: Path) -> None:
    batch = exportable_batch(project)
    work, rows = work_for(project, batch.setup), rows_for(project, batch.table["id"])
    own = DataTable.from_rows([work.carried(rows.row(index)) for index in range(len(rows))])
    units = rows.units | work.units()
    table = DataTable(batch.table.without("id").columns | own.columns, units)
    write_results(path, table, work.meta() | notice_of(project))


def export_fitted_spectra(project: Project, folder: Path, progress: Progress = SILENT) -> None:
    """The batch is fitted again, since its curves are not kept."""
    batch = exportable_batch(project)
    rows = rows_for(project, batch.table["id"] if batch.ids is None else batch.ids)
    fit_rows(project, rows, replace(work_for(project, batch.setup), save_to=str(folder)), progress)


def batch_recipe(project: Project) -> Recipe:
    setup = exportable_batch(project).setup
    return fit_recipe(project, setup, setup.selection)


def parameters_of(project: Project, setup: FitSetup) -> dict[str, Parameter]:
    """The parameters of a fit, found without reading its models."""
    entries = [entry for name in models_of(project, setup) if (entry := project.get(MODEL_ENTRIES, name))]
    found = {
        name: Parameter(unit, start, *entry.bounds[name])
        for entry in entries
        for name, unit, start in zip(entry.labels, entry.units, entry.centre, strict=True)
    }
    if entries and setup.settings.nuisance == Nuisance.ALL:
        found |= {name: Parameter("km/s", 0.0, *entries[0].bounds[name]) for name in (VELOCITY, BROADENING)}
        if setup.settings.rotation:
            found.setdefault(ROTATION, Parameter("km/s", 0.0, 0.0, 2 * found[BROADENING].high))
    return found


def fit_recipe(project: Project, setup: FitSetup, selection: Selection) -> Recipe:
    options = {"model_name": models_of(project, setup)} | changed_settings(selection, setup.settings)
    options |= typed_options(setup.settings, list(parameters_of(project, setup)))
    return Recipe("psm fit", "fit_spectra", (project.path, project.path), "fits.ecsv", options)


def star_recipe(project: Project, setup: FitSetup, row: DataTable) -> Recipe:
    if len(visits_of(project, setup, row)) > 1:
        return fit_recipe(project, setup, setup.selection)
    return fit_recipe(project, setup, Selection(where=f"id == {row['id'][0]}"))


def known_labels(row: DataTable, names: Iterable[str]) -> dict[str, float]:
    table = with_names(row, names := list(names))
    values = {name: float(numbers_or_nan(table, name)[0]) for name in names if len(row)}
    return {name: value for name, value in values.items() if np.isfinite(value)}
