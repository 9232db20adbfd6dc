"""A plan of label points, from a catalogue, from ranges, or from what a model lacks."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from specstudio.engine import citations
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.labels import likely_labels
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.plan import (
    PlanSettings,
    around_training,
    catalogue_from_ranges,
    plan_points,
    planned_labels,
)
from specstudio.engine.table import DataTable, is_text
from specstudio.io.tables import find_column, read_spellings, read_table, write_results
from specstudio.project.psm.fit_options import Named, parse_ranges
from specstudio.project.psm.library import spelled_as_in, with_names
from specstudio.project.psm.models import get_model
from specstudio.project.psm.point_names import named
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.store import Project, Shelf
from specstudio.project.where import rows_where


@dataclass(frozen=True)
class PlanSetup:
    catalogue: str = ""
    """The path of a table."""
    ranges: str = ""
    where: str = ""
    model: str = ""
    settings: PlanSettings = PlanSettings()


@dataclass(frozen=True, eq=False)
class Plan:
    points: DataTable
    candidates: DataTable
    """The labels of all that the points were chosen from."""
    spellings: dict[str, str] = field(default_factory=dict)
    """How the catalogue writes the columns' names."""

    def as_written(self) -> DataTable:
        """The points under the catalogue's own headings, which a synthesis script may expect."""
        return self.points.renamed(self.spellings)


PLAN_SETUP = Shelf("psm_plan_setup", PlanSetup)


def make_plan(
    catalogue: DataTable | None,
    ranges: Named,
    where: str,
    model: SpectralModel | None,
    settings: PlanSettings,
    progress: Progress = SILENT,
) -> Plan:
    box = parse_ranges(ranges)
    mixed = catalogue is not None and bool(box)
    if catalogue is None and box:
        catalogue = catalogue_from_ranges(box, settings)
    elif catalogue is None and model is not None:
        catalogue = around_training(model, settings)
    elif catalogue is None:
        raise InputError("A plan needs a catalogue of labels, ranges such as teff=4000:5500, or a model.")
    catalogue = with_names(catalogue.take(rows_where(catalogue, where)), model.labels if model else ())
    if mixed:
        catalogue = _with_ranges(catalogue, box, settings)
    names = (
        ",".join(catalogue.columns)
        if mixed
        else spelled_as_in(catalogue, settings.label_names) or ",".join(box)
    )
    settings = replace(settings, label_names=names)
    rows, labels = (
        plan_points(catalogue, settings, model, progress),
        planned_labels(catalogue, settings, model),
    )
    texts = [name for name, column in catalogue.columns.items() if is_text(column)]
    identifier = ["name"] if "name" in texts else texts[:1]
    kept = DataTable({name: catalogue[name] for name in identifier + labels}, catalogue.units)
    return Plan(named(kept.take(rows)) if mixed else kept.take(rows), kept.without(*identifier))


def _with_ranges(
    catalogue: DataTable, box: dict[str, tuple[float, float]], settings: PlanSettings
) -> DataTable:
    """The catalogue's labels, drawn again and again, beside those of the ranges, which replace namesakes."""
    if not len(catalogue):
        raise InputError("No row of the catalogue passes the condition.")
    drawn = catalogue_from_ranges(box, settings)
    replaced = [find_column(catalogue.columns, name) for name in box]
    wished = spelled_as_in(catalogue, settings.label_names).split(",")
    own = [name for name in wished if name in catalogue] or likely_labels(catalogue)
    rows = np.random.default_rng(settings.seed + 1).integers(len(catalogue), size=len(drawn))
    kept = {name: catalogue[name][rows] for name in own if name not in replaced}
    return DataTable(kept | drawn.columns, catalogue.units)


def plan_for(project: Project, setup: PlanSetup, progress: Progress = SILENT) -> Plan:
    catalogue = read_table(Path(setup.catalogue)) if setup.catalogue else None
    model = get_model(project, setup.model) if setup.model else None
    plan = make_plan(catalogue, setup.ranges, setup.where, model, setup.settings, progress)
    return replace(plan, spellings=read_spellings(Path(setup.catalogue))) if setup.catalogue else plan


def plan_meta(settings: PlanSettings) -> dict[str, object]:
    return {
        "title": "Planned label points",
        "method": citations.PSM,
        "strategy": str(settings.strategy),
        "seed": settings.seed,
    }


def write_plan(path: Path, plan: Plan, settings: PlanSettings) -> None:
    write_results(path, plan.as_written(), plan_meta(settings))


def plan_recipe(project: Project, setup: PlanSetup) -> Recipe:
    model = {"model": str(project.path), "model_name": setup.model} if setup.model else {}
    given = {"labels": setup.catalogue, "ranges": setup.ranges, "where": setup.where} | model
    options = {name: value for name, value in given.items() if value} | changed_settings(setup.settings)
    return Recipe("psm plan", "plan_models", (), "points.csv", options)
