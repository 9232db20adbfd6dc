"""One star's parameters and abundances, from a model that was made for it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specstudio.engine import citations
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.psm.results import FitCurves
from specstudio.engine.spectra.sightline import Sightline
from specstudio.engine.synthesis.abundances import abundance_table
from specstudio.engine.synthesis.composition import SOLAR_SCALE
from specstudio.engine.table import DataTable
from specstudio.io.tables import write_results
from specstudio.project.catalogue import Selection, rows_for, spectra_fingerprint
from specstudio.project.guide import notice_of
from specstudio.project.psm import fitting
from specstudio.project.psm.models import ON_VIEW, OnView, get_model
from specstudio.project.psm.one_star import fit_one_star
from specstudio.project.recipe import Recipe
from specstudio.project.results import Inputs, StoredResult
from specstudio.project.store import Cache, Project, Shelf


@dataclass(frozen=True, eq=False)
class Abundances(StoredResult):
    title = "the abundances"
    star: int
    name: str
    model: str
    table: DataTable
    flags: str

    def setup(self, project: Project) -> fitting.FitSetup:
        """As the Fit panel has it, but for this star and model."""
        return replace(
            project.setup(fitting.FIT_SETUP),
            model=self.model,
            several=(),
            selection=Selection(where=f"id == {self.star}"),
        )

    def present_inputs(self, project: Project) -> Inputs:
        get_model(project, self.model)
        spectrum = spectra_fingerprint(rows_for(project, np.array([self.star])))
        return fitting.batch_inputs(project, self.setup(project)) | {"the spectrum": spectrum}


@dataclass(frozen=True, eq=False)
class DrawnFit:
    curves: FitCurves
    sight: Sightline


ABUNDANCES = Shelf("synthesis_abundances", Abundances)
CURVES = Cache("synthesis_curves", DrawnFit)


def measure_abundances(project: Project, star: int, model: str) -> None:
    """Fit the star, keep its table, and set the Fit panel to show that very fit."""
    row = rows_for(project, np.array([star]))
    if not len(row):
        raise InputError("The star's spectrum has been removed from the project.")
    result = Abundances(star, str(row["name"][0]), model, DataTable(), "")
    result = replace(result, inputs=result.present_inputs(project))
    setup = result.setup(project)
    found = fit_one_star(project, fitting.work_for(project, setup), setup, row)
    fit = found.fit
    assert fit.curves is not None
    table = abundance_table(fit)
    with project.edit(f"Measure the abundances of {result.name}") as edit:
        edit.put(fitting.FIT_SETUP, replace(setup, model=""))
        edit.put(ON_VIEW, OnView(model))
        edit.put(ABUNDANCES, replace(result, table=table, flags=flag_text(fit.flags)))
        edit.put(CURVES, DrawnFit(fit.curves, found.sight))
        edit.log(f"Measure the abundances of {result.name}", setup)


def _exportable(project: Project) -> Abundances:
    if (result := project.get(ABUNDANCES)) is None:
        raise InputError("Measure a star first.")
    return result.for_export(project)


def abundances_recipe(project: Project) -> Recipe:
    """It repeats the fit, and gives the Fit panel's columns."""
    setup = _exportable(project).setup(project)
    return fitting.fit_recipe(project, setup, setup.selection)


def export_abundances(project: Project, path: Path) -> None:
    result = _exportable(project)
    meta = {
        "title": f"Abundances of {result.name}",
        "star": result.name,
        "flags": result.flags,
        "method": citations.PSM,
        "solar_scale": SOLAR_SCALE,
    } | notice_of(project)
    write_results(path, result.table, meta | {"model": str(get_model(project, result.model))})
