"""Each kind of result as a table with a row for each spectrum's `id`, under the result's own names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Column, Ints
from specstudio.engine.cepheids.rephasing import ShiftFlag
from specstudio.engine.errors import InputError
from specstudio.engine.psm.results import FitFlag
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.spectra.correlation import VelocityFlag
from specstudio.engine.spectra.rest import RestFlag
from specstudio.engine.stars import identify_stars
from specstudio.engine.table import DataTable
from specstudio.io.tables import canonical_name
from specstudio.project.catalogue import ENTRIES, LABELS, catalogue, positions, rows_for
from specstudio.project.cepheids.labels import CEPHEID_SHELVES
from specstudio.project.cepheids.phasing import phasing
from specstudio.project.cepheids.spectra import matches
from specstudio.project.column_names import CEPHEID, FIT, RATIO, SYNTHESIS, VELOCITY, ResultKind
from specstudio.project.column_snapshot import LeftOut
from specstudio.project.psm.fitting import FIT_BATCH, FIT_SETUP, FitBatch
from specstudio.project.psm.library import with_names
from specstudio.project.psm.models import MODEL_ENTRIES, MODELS, ON_VIEW, get_model
from specstudio.project.psm.visits import visits_in
from specstudio.project.relations.searching import SEARCHES
from specstudio.project.results import Staleness
from specstudio.project.store import Project, Shelf
from specstudio.project.synthesis.abundances import ABUNDANCES, Abundances
from specstudio.project.thermometer.measuring import MEASURED, THERMOMETER_SHELVES, Measured
from specstudio.project.velocities import VELOCITIES, velocities

RESULT_SHELVES: tuple[Shelf[Any], ...] = tuple(
    dict.fromkeys(
        (
            *THERMOMETER_SHELVES,
            *CEPHEID_SHELVES,
            FIT_BATCH,
            FIT_SETUP,
            MODEL_ENTRIES,
            MODELS,
            ON_VIEW,
            ABUNDANCES,
        )
    )
)
"""All that the results, or their being out of date, depend on."""
HARMLESS = frozenset(
    flag for kind in (FitFlag, RatioFlag, RestFlag, VelocityFlag, ShiftFlag) for flag in kind if flag.harmless
)
_CEPHEID_NAMES = {"phase_shift": "shift", "e_phase_shift": "e_shift"}
_CEPHEID_COLUMNS = ("phase", *_CEPHEID_NAMES, "season", "rv_offset", "teff_change", "flags")


@dataclass(frozen=True, eq=False)
class Found:
    kind: ResultKind
    table: DataTable
    """Its current rows. It has its columns even if there are none."""
    left_out: LeftOut | None = None


def found_results(project: Project) -> list[Found]:
    stored: list[tuple[ResultKind, Shelf[Any], Callable[[Project, Any], DataTable]]] = [
        (FIT, FIT_BATCH, fit_rows),
        (RATIO, MEASURED, ratio_rows),
        (SYNTHESIS, ABUNDANCES, _abundance_row),
    ]
    found = []
    for kind, shelf, rows_of in stored:
        if (result := project.get(shelf)) is None:
            continue
        if staleness := result.staleness(project):
            table = _abundance_row(project, result) if kind is SYNTHESIS else result.table
            found.append(Found(kind, table.take(slice(0)), LeftOut(kind, staleness, len(table))))
        else:
            found.append(Found(kind, rows_of(project, result)))
    if project.keys(VELOCITIES):
        found.append(_velocities(project))
    if len(phases := project.derived(_phases, *CEPHEID_SHELVES)):
        found.append(Found(CEPHEID, phases))
    return found


def fit_rows(project: Project, batch: FitBatch) -> DataTable:
    """A fit of a star's several spectra stands in the row of each."""
    table, group_by = batch.table, batch.setup.settings.group_by
    if group_by and batch.ids is not None and len(rows := rows_for(project, batch.ids)):
        groups, star = visits_in(rows, group_by)[0], np.empty(len(rows), int)
        star[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        fits = positions(np.append(star, -1)[positions(rows["id"], table["id"])], star)
        table = table.take(fits[fits >= 0]).with_columns({"id": rows["id"][fits >= 0]})
    try:
        seen = [_seen_by(project, name) for name in batch.setup.several]
    except InputError:
        return table
    return _with_trained(project, table, np.any(seen, axis=0)) if seen else table


def _seen_by(project: Project, name: str) -> Bools:
    """For each row of the catalogue."""
    entry = project.get(MODEL_ENTRIES, name)
    if entry and entry.origin and not entry.parent:
        return _of_same_stars(project, entry.origin.ids)
    model = get_model(project, name)
    return model.was_trained_on(with_names(catalogue(project), model.labels))


def ratio_rows(project: Project, measured: Measured) -> DataTable:
    """Only the project's own relations know which stars trained them."""
    search = project.get(SEARCHES, measured.setup.relation_set)
    if search is None or "id" not in search.labels:
        return measured.table
    return _with_trained(
        project, measured.table, _of_same_stars(project, search.labels["id"][search.searched])
    )


def _with_trained(project: Project, table: DataTable, seen: Bools) -> DataTable:
    return table.with_columns({"trained": yes_or_no(np.isin(table["id"], catalogue(project)["id"][seen]))})


def _of_same_stars(project: Project, ids: Ints) -> Bools:
    star = project.derived(_star_numbers, ENTRIES, LABELS)
    return np.isin(star, star[np.isin(catalogue(project)["id"], ids)])


def _star_numbers(project: Project) -> Ints:
    return identify_stars(catalogue(project)).number


def yes_or_no(answers: Bools) -> Column:
    return np.where(answers, "yes", "no")


def _abundance_row(project: Project, result: Abundances) -> DataTable:
    row, units = {"id": result.star, "flags": result.flags}, dict[str, str]()
    for own in map(result.table.row, range(len(result.table))):
        name = canonical_name(own["label"])
        cells = {name: own["value"], f"e_{name}": own["error"], f"upper_{name}": own["upper_limit"]}
        row |= cells
        units |= dict.fromkeys(cells, own["unit"])
    return DataTable.from_rows([row], units)


def _velocities(project: Project) -> Found:
    rows, stored = catalogue(project), project.setup(VELOCITIES)
    found = velocities(project, rows)
    columns = {name: found[name] for name in ("rv", "e_rv", "height", "template", "flags", "reason")}
    table = DataTable({"id": rows["id"], **columns}, {"rv": "km/s", "e_rv": "km/s"}).take(found["measured"])
    n_stale = int(np.isin(rows["id"], stored["id"]).sum()) - len(table)
    staleness = Staleness(("their files, dates or positions",))
    return Found(VELOCITY, table, LeftOut(VELOCITY, staleness, n_stale) if n_stale else None)


def _phases(project: Project) -> DataTable:
    """They are worked out from the stars as they are, and so are never out of date."""
    parts = []
    for key in sorted(set(matches(project).tolist()) - {""}):
        state = phasing(project, key)
        table = state.table()
        columns = {"id": state.rows["id"]} | {name: table[name] for name in _CEPHEID_COLUMNS}
        parts.append(DataTable(columns, table.units).take(np.isfinite(table["phase"])))
    return DataTable.concatenate(parts).renamed(_CEPHEID_NAMES)
