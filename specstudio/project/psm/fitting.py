"""Fitting one spectrum while it is watched, or many as a batch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine import citations
from specstudio.engine.errors import InputError
from specstudio.engine.flags import has_flag
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.fit import Fitter, best_of, fit_row, parameter_units
from specstudio.engine.psm.fit_settings import BROADENING, VELOCITY, FitSettings, Limit, Nuisance
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import FitFlag, StarFit
from specstudio.engine.psm.star_fit import Watch
from specstudio.engine.psm.validate import Agreement
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.tables import write_results
from specstudio.project.batch import Item, Row, failure, run_on_rows
from specstudio.project.catalogue import Selection, catalogue, positions, rows_for, spectra_fingerprint
from specstudio.project.codec import fingerprint, stored_fields
from specstudio.project.psm.fit_options import typed_options
from specstudio.project.psm.library import with_names
from specstudio.project.psm.models import MODEL_ENTRIES, get_model, model_names
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.results import Inputs, StoredResult
from specstudio.project.store import Project, Shelf


@dataclass(frozen=True, eq=False)
class FitWork:
    """Fits each spectrum with every model, and keeps the best."""

    models: dict[str, SpectralModel]
    settings: FitSettings

    @cached_property
    def _fitters(self) -> list[Fitter]:
        return [Fitter(model, self.settings) for model in self.models.values()]

    def __getstate__(self) -> dict[str, Any]:
        """Workers make their own fitters sooner than they could be sent them."""
        return {"models": self.models, "settings": self.settings}

    @property
    def chunk_size(self) -> int:
        """About a tenth of a second's work, so that a batch can be stopped at once."""
        return 64 if self.settings.nuisance == Nuisance.NONE else 4

    def __call__(self, items: Iterable[Item]) -> Iterator[Row]:
        spectra = [item.spectrum for item in items]
        for fits in zip(*(fitter.fit_all(spectra) for fitter in self._fitters), strict=True):
            fit = fits[best := best_of(fits)]
            chosen = {"model": list(self.models)[best]} if len(fits) > 1 else {}
            yield failure(fit) if isinstance(fit, InputError) else fit_row(fit) | chosen

    def fit_one(self, spectrum: Spectrum, watch: Watch | None = None) -> tuple[str, StarFit]:
        """The best model's name and its fit, with curves."""
        fits: list[StarFit | InputError] = []
        for fitter in self._fitters:
            try:
                fits.append(fitter.fit_as_in_batch(spectrum, watch))
            except InputError as error:
                fits.append(error)
        fit = fits[best := best_of(fits)]
        if isinstance(fit, InputError):
            raise fit
        return list(self.models)[best], fit

    def parameters(self) -> dict[str, str]:
        return parameter_units(list(self.models.values()), self.settings)

    def units(self) -> dict[str, str]:
        return {
            prefix + name: unit for name, unit in self.parameters().items() if unit for prefix in ("", "e_")
        }

    def blank_row(self) -> Row:
        numbers = {prefix + name: np.nan for name in self.parameters() for prefix in ("", "e_")}
        texts = ("flags", "notes", "model") if len(self.models) > 1 else ("flags", "notes")
        return numbers | {"chi2_reduced": np.nan, "n_pixels": 0, "n_clipped": 0} | dict.fromkeys(texts, "")

    def meta(self) -> dict[str, Any]:
        return {
            "method": citations.PSM,
            "models": {name: str(model) for name, model in self.models.items()},
            "settings": changed_settings(self.settings)
            | typed_options(self.settings, list(self.parameters())),
        }


@dataclass(frozen=True)
class FitSetup:
    model: str = ""
    """A model's name, or nothing for the best of all."""
    settings: FitSettings = FitSettings()
    selection: Selection = Selection()


@dataclass(frozen=True, eq=False)
class FitBatch(StoredResult):
    title = "the fits"
    setup: FitSetup
    table: DataTable
    """With the spectra's `id`."""
    n_asked: int

    def present_inputs(self, project: Project) -> Inputs:
        spectra = spectra_fingerprint(rows_for(project, self.table["id"]))
        return batch_inputs(project, fit_setup(project)) | {"the spectra": spectra}


@dataclass(frozen=True)
class Parameter:
    """Its unit, where a fit starts it, and its default bounds."""

    unit: str
    start: float
    low: float
    high: float


stored_fields(Limit, "name low high")
FIT_SETUP = Shelf("psm_fit_setup", FitSetup)
FIT_BATCH = Shelf("psm_fit_batch", FitBatch)


def fit_setup(project: Project) -> FitSetup:
    return project.setup(FIT_SETUP)


def models_of(project: Project, setup: FitSetup) -> list[str]:
    names = model_names(project)
    return [setup.model] if setup.model in names else names


def work_for(project: Project, setup: FitSetup) -> FitWork:
    return FitWork({name: get_model(project, name) for name in models_of(project, setup)}, setup.settings)


def fit_rows(project: Project, rows: DataTable, work: FitWork, progress: Progress = SILENT) -> DataTable:
    """The table that `psm fit` writes, and `id`. Each finished part of it goes to `progress.partial`."""
    progress.report(0, f"Fitting {len(rows):,} spectra")
    return run_on_rows(work, project, rows, progress, chunk_size=work.chunk_size)


def batch_inputs(project: Project, setup: FitSetup) -> Inputs:
    """Take these before a batch starts. The spectra's own are added by `store_batch`."""
    entries = [project.get(MODEL_ENTRIES, name) for name in models_of(project, setup)]
    return {
        "the model": fingerprint([entry.digest for entry in entries if entry]),
        "the settings": fingerprint(setup.settings),
    }


def store_batch(project: Project, setup: FitSetup, inputs: Inputs, rows: DataTable, table: DataTable) -> None:
    """`table` holds the fits of `rows` or, if the batch was stopped, of some of them."""
    order = np.argsort(table["id"])
    done = rows.take(np.isin(rows["id"], table["id"]))
    table = table.take(order[np.searchsorted(table["id"][order], done["id"])])
    with project.edit(f"Fit {len(table):,} spectra") as edit:
        edit.put(
            FIT_BATCH,
            FitBatch(setup, table, len(rows), inputs=inputs | {"the spectra": spectra_fingerprint(done)}),
        )
        edit.log(f"Fit {len(table):,} spectra", setup)


def exportable_batch(project: Project) -> FitBatch:
    if (batch := project.get(FIT_BATCH)) is None:
        raise InputError("Fit some spectra first.")
    return batch.for_export(project)


def export_batch(project: Project, path: Path) -> None:
    batch = exportable_batch(project)
    write_results(path, batch.table.without("id"), work_for(project, batch.setup).meta())


def batch_recipe(project: Project) -> Recipe:
    setup = exportable_batch(project).setup
    return fit_recipe(project, setup, setup.selection)


def against_known(project: Project, fits: DataTable, name: str) -> Agreement:
    """A fitted parameter beside what the project's labels say of it."""
    table = with_names(catalogue(project), [name])
    known = table.numbers(name) if name in table.numeric_names() else np.full(len(table), np.nan)
    known = np.append(known, np.nan)[positions(table["id"], fits["id"])]
    rows = np.isfinite(known + fits[name])
    flagged = has_flag(fits["flags"], *FitFlag.doubtful())
    return Agreement(fits["id"][rows], known[rows], fits[name][rows], fits[f"e_{name}"][rows], flagged[rows])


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
    return found


def fit_recipe(project: Project, setup: FitSetup, selection: Selection) -> Recipe:
    options = {"model_name": models_of(project, setup)} | changed_settings(selection, setup.settings)
    options |= typed_options(setup.settings, list(parameters_of(project, setup)))
    return Recipe("psm fit", "fit_spectra", (project.path, project.path), "fits.ecsv", options)
