"""The tables that the Phase panel and its commands write, and the recipes that reproduce them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from specstudio import __version__
from specstudio.engine import citations
from specstudio.engine.arrays import Ints
from specstudio.engine.cepheids.irsb_result import IrsbResult
from specstudio.engine.cepheids.rephasing import RephaseSettings
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, as_text
from specstudio.io.tables import write_results
from specstudio.project.catalogue import catalogue, rows_for
from specstudio.project.cepheids.evidence import comparisons
from specstudio.project.cepheids.stars import Star, fold, get_star, irsb
from specstudio.project.guide import notice_of
from specstudio.project.recipe import Recipe
from specstudio.project.store import Project
from specstudio.project.velocities import VelocitySetup, velocities, velocity_setup

DESCRIPTIONS = {
    "rv": "Barycentric velocity",
    "height": "Correlation coefficient at the peak",
    "phase": "Pulsation phase, with any shift added",
    "phase_shift": "Added to the phase from the period and epoch",
    "e_phase_shift": "Uncertainty of the shift proposed for the season",
    "rv_offset": "The season's velocities less the reference curve",
    "teff_change": "Change of Teff made by the phase shift",
    "e_teff_phase": "Uncertainty of Teff from that of the phase",
    "diameter": "Angular diameter",
    "e_teff": "Total uncertainty of Teff",
    "epoch": "MJD of phase zero",
    "period_change": "Seconds a year",
    "teff_source": "The curve that gave the label",
    "options": "Settings of the star that are not at their defaults",
    "left_out": "Observations that were left out of the curves, as quantity@mjd",
    "abs_k": "Mean absolute K magnitude, SAAO system",
    "log_luminosity": "Mean luminosity, in solar units",
}
MADE_BY: dict[str, Any] = {"software": f"specstudio {__version__}"}
SAMPLE_META = MADE_BY | {
    "title": "Periods, distances and radii of the Cepheids",
    "method": f"{citations.IRSB}; {citations.FLUX_RATIOS}",
}


def velocity_table(project: Project, ids: Ints) -> DataTable:
    rows = rows_for(project, ids)
    measured = velocities(project, rows)
    texts = {
        name: as_text(rows[name]) if name in rows else np.full(len(rows), "") for name in ("object", "star")
    }
    columns = {
        "id": rows["id"],
        "name": rows["name"],
        "mjd": rows["mjd"] if "mjd" in rows else np.full(len(rows), np.nan),
        **{name: measured[name] for name in ("rv", "e_rv", "height", "template")},
        "flags": np.where(measured["measured"], measured["flags"], "not measured"),
        "reason": measured["reason"],
        **texts,
    }
    return DataTable(columns, {"rv": "km/s", "e_rv": "km/s"})


def velocity_meta(setup: VelocitySetup) -> dict[str, Any]:
    return MADE_BY | {
        "title": "Radial velocities",
        "settings": asdict(setup.settings),
        "method": citations.FLUX_RATIOS,
    }


def write_velocities(path: Path, project: Project) -> None:
    table = velocity_table(project, catalogue(project)["id"]).without("id")
    if np.isnan(table["rv"]).all():
        raise InputError("No spectrum has a barycentric velocity yet. Measure them first.")
    write_results(path, table, velocity_meta(velocity_setup(project)) | notice_of(project), DESCRIPTIONS)


def curves_meta(star: Star, result: IrsbResult) -> dict[str, Any]:
    return SAMPLE_META | {
        "title": f"Surface-brightness curves of {star.name}",
        "star": star.name,
        **asdict(fold(star).ephemeris),
        **result.summary(),
        "k_systems": result.k_systems,
        "comparisons": [each.summary() for each in comparisons(star)],
        "settings": asdict(star.settings) | asdict(star.irsb),
    }


def write_curves(path: Path, star: Star, project: Project | None = None) -> None:
    result = irsb(star)
    meta = curves_meta(star, result) | notice_of(project)
    write_results(path, result.curves, meta, DESCRIPTIONS | {"phase": "Pulsation phase"})


def write_sample(path: Path, table: DataTable, project: Project | None = None) -> None:
    write_results(path, table.without("key"), SAMPLE_META | notice_of(project), DESCRIPTIONS)


def labels_meta(settings: RephaseSettings) -> dict[str, Any]:
    return MADE_BY | {
        "title": "Phases and labels of the spectra",
        "settings": asdict(settings),
        "method": citations.FLUX_RATIOS,
    }


def write_labels(
    path: Path, labels: DataTable, settings: RephaseSettings, project: Project | None = None
) -> None:
    write_results(path, labels, labels_meta(settings) | notice_of(project), DESCRIPTIONS)


def velocity_recipe(project: Project) -> Recipe:
    return Recipe("cepheid velocity", "measure_velocities", (project.path,), "velocities.ecsv")


def irsb_recipe(project: Project, key: str) -> Recipe:
    return Recipe(
        "cepheid irsb", "solve_irsb", (project.path,), "irsb.ecsv", {"star": get_star(project, key).name}
    )


def sample_recipe(project: Project, where: str) -> Recipe:
    return Recipe(
        "cepheid sample", "solve_cepheids", (project.path,), "sample.ecsv", {"where": where} if where else {}
    )


def rephase_recipe(project: Project) -> Recipe:
    return Recipe("cepheid rephase", "rephase", (project.path,), "labels.ecsv")
