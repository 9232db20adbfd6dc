"""Measuring a project's spectra, and keeping the result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.estimate import Estimator
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.table import DataTable
from specstudio.io.relations.native import BUILT_IN, WIDE_SET, shipped_relations
from specstudio.io.tables import write_results
from specstudio.project.batch import run_on_rows
from specstudio.project.catalogue import NO_IDS, Selection, positions, select
from specstudio.project.codec import fingerprint
from specstudio.project.guide import notice_of
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.relations.exporting import RELATION_SHELVES
from specstudio.project.relations.searching import SEARCHES
from specstudio.project.results import Inputs, StoredResult
from specstudio.project.store import Project, Shelf
from specstudio.project.thermometer.rows import ThermometerWork
from specstudio.project.thermometer.sets import (
    IMPORTED,
    load_set,
    set_fingerprint,
    sets_on_offer,
)
from specstudio.project.velocities import velocity_setup


@dataclass(frozen=True)
class ThermometerSetup:
    relation_set: str = ""
    selection: Selection = Selection()
    settings: ThermometerSettings = ThermometerSettings()


@dataclass(frozen=True, eq=False)
class Measured(StoredResult):
    title = "the measurement"
    setup: ThermometerSetup
    relations: RelationSet
    table: DataTable
    """As a batch writes it, with each spectrum's `id`."""
    stamps: Ints
    """For each row, a digest of what its result took from the catalogue."""

    def made_from(self, project: Project) -> Iterable[StoredResult]:
        search = project.get(SEARCHES, self.setup.relation_set)
        return [search] if search and current_setup(project).relation_set == self.setup.relation_set else []

    def present_inputs(self, project: Project) -> Inputs:
        setup = current_setup(project)
        return inputs_of(project, setup, _stamps(select(project, setup.selection), self.relations))

    def work(self, project: Project) -> ThermometerWork:
        return ThermometerWork(self.relations, self.setup.settings, velocity_setup(project).templates)


SETUP = Shelf("thermometer_setup", ThermometerSetup)
MEASURED = Shelf("thermometer_result", Measured)
THERMOMETER_SHELVES = (*RELATION_SHELVES, IMPORTED, SETUP, MEASURED)


def current_setup(project: Project) -> ThermometerSetup:
    """Until a set is chosen, or if the chosen one has gone, the likeliest stands in."""
    setup, keys = project.setup(SETUP), list(sets_on_offer(project).values())
    return setup if setup.relation_set in keys else replace(setup, relation_set=keys[0])


def add_set(project: Project, name: str, relations: RelationSet) -> None:
    """Keep an imported set, and choose it. A combination that only the last set allowed is given up."""
    setup = current_setup(project)
    with project.edit(f"Import {name}") as edit:
        edit.put(IMPORTED, relations, name)
        edit.put(SETUP, replace(setup, relation_set=name, settings=replace(setup.settings, combine=None)))


def measure(project: Project, setup: ThermometerSetup, progress: Progress = SILENT) -> Measured:
    """Measure the chosen spectra and store the result. Any that were measured just so are kept."""
    rows, earlier = select(project, setup.selection), project.get(MEASURED)
    now = inputs_of(project, setup, NO_IDS)
    if earlier is not None and any(
        earlier.inputs[name] != now[name] for name in ("the relations", "the settings")
    ):
        earlier = None
    relations = earlier.relations if earlier else load_set(project, setup.relation_set, progress.part(0, 0.2))
    work = ThermometerWork(relations, setup.settings, velocity_setup(project).templates)
    stamps = _stamps(rows, relations)

    parts, todo = [], np.ones(len(rows), bool)
    if earlier is not None and len(rows):
        # A failure may have been a missing file, so it is always tried again.
        known = positions(np.where(earlier.table["reason"] == "", earlier.stamps, 0), stamps)
        todo = known < 0
        parts.append(earlier.table.take(known[~todo]))
    if todo.any() or not parts:
        progress.report(0.2, "Measuring spectra")
        parts.append(run_on_rows(work, project, rows.take(todo), progress.part(0.2, 1)))
    table = DataTable.concatenate(parts)
    table = table.take(positions(table["id"], rows["id"])).with_columns({"name": rows["name"]})

    measured = Measured(setup, relations, table, stamps, inputs=now | {"the spectra": fingerprint(stamps)})
    with project.edit("Measure with the thermometer") as edit:
        edit.put(SETUP, setup)
        edit.put(MEASURED, measured)
        edit.log(f"Measure {len(rows):,} spectra with the relation set {setup.relation_set}", setup)
        progress.report(1)
    return measured


def inputs_of(
    project: Project, setup: ThermometerSetup, stamps: Ints, relations: RelationSet | None = None
) -> Inputs:
    return {
        "the relations": set_fingerprint(project, setup.relation_set, relations),
        "the settings": fingerprint(setup.settings, velocity_setup(project).templates),
        "the spectra": fingerprint(stamps),
    }


def parameters_of(
    project: Project, rows: DataTable, name: str = WIDE_SET, progress: Progress = SILENT
) -> DataTable:
    """The table that a built-in set gives for these rows of the catalogue, with `id`. Nothing is stored."""
    work = ThermometerWork(shipped_relations(name), ThermometerSettings(), velocity_setup(project).templates)
    return run_on_rows(work, project, rows, progress)


def current_temperatures(project: Project) -> DataTable:
    """`id`, `teff` and `e_teff`. It has no rows if Teff has not been measured, or is out of date."""
    measured, names = project.get(MEASURED), ("id", "teff", "e_teff")
    if measured is None or "teff" not in measured.table or measured.staleness(project):
        return DataTable(dict.fromkeys(names, NO_IDS))
    return DataTable({name: measured.table[name] for name in names}, measured.table.units)


def _stamps(rows: DataTable, relations: RelationSet) -> Ints:
    if not len(rows):
        return np.empty(0, np.int64)
    stamps: Ints = np.bitwise_xor(rows["id"], rows["reading"])
    teff = ["teff", *{"e_teff"} & set(rows.numeric_names())] * Estimator(relations).wants_teff
    for name in ("mjd", "ra", "dec", *teff):
        values = rows.numbers(name) if name in rows.numeric_names() else np.full(len(rows), np.nan)
        stamps = stamps * 1_000_003 + np.nan_to_num(values, nan=-1e9).view(np.int64)
    return stamps


def export_results(project: Project, path: Path) -> str:
    """Write the table. One that is out of date is refused."""
    measured = _measured(project)
    meta = measured.work(project).meta() | notice_of(project)
    write_results(path, measured.table.without("id"), meta)
    return f"{len(measured.table):,} rows."


def apply_recipe(project: Project) -> Recipe:
    setup = _measured(project).setup
    options = changed_settings(setup.selection, setup.settings)
    relations: Path | str | None = setup.relation_set
    if setup.relation_set not in BUILT_IN:
        relations, options = project.path, {"relation_set": setup.relation_set, **options}
    return Recipe(
        "relations apply", "apply_relations", (relations, project.path), "temperatures.ecsv", options
    )


def _measured(project: Project) -> Measured:
    measured = project.get(MEASURED)
    if measured is None:
        raise InputError("Nothing has been measured yet. Press Measure first.")
    return measured.for_export(project)
