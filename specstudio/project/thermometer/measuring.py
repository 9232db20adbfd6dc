"""Measuring a project's spectra, and keeping the result."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.table import DataTable
from specstudio.io.relations import BUILT_IN
from specstudio.io.tables import write_results
from specstudio.project.batch import run_on_rows
from specstudio.project.catalogue import Selection, positions, select
from specstudio.project.codec import fingerprint
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.relations.exporting import RELATION_SHELVES
from specstudio.project.staleness import Inputs, stale_reason
from specstudio.project.store import Project, Shelf
from specstudio.project.thermometer.rows import Measuring
from specstudio.project.thermometer.sets import (
    IMPORTED,
    load_set,
    search_is_stale,
    set_fingerprint,
    sets_on_offer,
)
from specstudio.project.velocities import velocity_setup

STALE_SEARCH = "Out of date: so is the search that found these relations."


@dataclass(frozen=True)
class Setup:
    relation_set: str = ""
    selection: Selection = Selection()
    settings: ThermometerSettings = ThermometerSettings()


@dataclass(frozen=True, eq=False)
class Measured:
    setup: Setup
    work: Measuring
    table: DataTable
    """As a batch writes it, with each spectrum's `id`."""
    stamps: Ints
    """For each row, a digest of what its result took from the catalogue."""
    inputs: Inputs


SETUP = Shelf("thermometer_setup", Setup)
MEASURED = Shelf("thermometer_result", Measured)
THERMOMETER_SHELVES = (*RELATION_SHELVES, IMPORTED, SETUP, MEASURED)


def current_setup(project: Project) -> Setup:
    """Until a set is chosen, or if the chosen one has gone, the likeliest stands in."""
    setup, keys = project.get(SETUP) or Setup(), list(sets_on_offer(project).values())
    return setup if setup.relation_set in keys else replace(setup, relation_set=keys[0])


def set_setup(project: Project, setup: Setup) -> None:
    with project.edit("Change the thermometer") as edit:
        edit.put(SETUP, setup)


def add_set(project: Project, name: str, relations: RelationSet) -> None:
    """Keep an imported set, and choose it. A combination that only the last set allowed is given up."""
    setup = current_setup(project)
    with project.edit(f"Import {name}") as edit:
        edit.put(IMPORTED, relations, name)
        edit.put(SETUP, replace(setup, relation_set=name, settings=replace(setup.settings, combine=None)))


def remove_set(project: Project, name: str) -> None:
    with project.edit(f"Remove {name}") as edit:
        edit.delete(IMPORTED, name)


def label_teff(rows: DataTable, index: int) -> float | None:
    return float(rows["teff"][index]) if "teff" in rows.numeric_names() else None


def measure(project: Project, setup: Setup, progress: Progress = SILENT) -> Measured:
    """Measure the chosen spectra and store the result. Any that were measured just so are kept."""
    rows, earlier = select(project, setup.selection), project.get(MEASURED)
    inputs = _method_inputs(project, setup)
    if earlier is not None and any(earlier.inputs[name] != value for name, value in inputs.items()):
        earlier = None
    if earlier is None:
        relations = load_set(project, setup.relation_set, progress.part(0, 0.2))
        work = Measuring(relations, setup.settings, velocity_setup(project).templates)
    else:
        work = earlier.work
    stamps = _stamps(rows, work.relations)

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

    measured = Measured(setup, work, table, stamps, inputs | {"the spectra": fingerprint(stamps)})
    with project.edit("Measure with the thermometer") as edit:
        edit.put(SETUP, setup)
        edit.put(MEASURED, measured)
        edit.log(f"Measure {len(rows):,} spectra with the relation set {setup.relation_set}", setup)
        progress.report(1)
    return measured


def why_stale(project: Project, measured: Measured) -> str | None:
    setup = current_setup(project)
    try:
        stamps = _stamps(select(project, setup.selection), measured.work.relations)
    except InputError as error:
        return f"Out of date: {error}"
    reason = stale_reason(
        measured.inputs, _method_inputs(project, setup) | {"the spectra": fingerprint(stamps)}
    )
    return reason or (STALE_SEARCH if search_is_stale(project, setup.relation_set) else None)


def _method_inputs(project: Project, setup: Setup) -> Inputs:
    return {
        "the relations": set_fingerprint(project, setup.relation_set),
        "the settings": fingerprint(setup.settings, velocity_setup(project).templates),
    }


def _stamps(rows: DataTable, relations: RelationSet) -> Ints:
    if not len(rows):
        return np.empty(0, np.int64)
    stamps: Ints = np.bitwise_xor(rows["id"], rows["reading"])
    for name in ("mjd", "ra", "dec", *["teff"] * relations.needs_teff):
        values = rows.numbers(name) if name in rows.numeric_names() else np.full(len(rows), np.nan)
        stamps = stamps * 1_000_003 + np.nan_to_num(values, nan=-1e9).view(np.int64)
    return stamps


def export_results(project: Project, path: Path) -> str:
    """Write the table. One that is out of date is refused."""
    measured = _measured(project)
    if reason := why_stale(project, measured):
        raise InputError(f"{reason} Bring it up to date before exporting.")
    write_results(path, measured.table.without("id"), measured.work.meta())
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
    return measured
