"""The points at which spectra are computed: a table with a `name` and a column for each label."""

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.labels import chosen_labels
from specstudio.engine.psm.plan import MAX_POINTS, PlanSettings
from specstudio.engine.synthesis.refining import RefineSettings
from specstudio.engine.table import DataTable
from specstudio.io.tables.names import column_names
from specstudio.project.psm.library import spelled_as_in
from specstudio.project.psm.planning import make_plan
from specstudio.project.psm.point_names import named


def chosen_points(
    table: DataTable | None, label_ranges: str, refining: RefineSettings, progress: Progress = SILENT
) -> DataTable:
    """From a catalogue, ranges or both: the points to compute or, with a target, to choose among."""
    if table is not None and len(table) <= refining.most_points and not label_ranges.strip():
        return points_from(table)
    in_rounds = refining.target_error is not None
    settings = PlanSettings(1 if in_rounds else refining.most_points)
    plan = make_plan(table, label_ranges, "", None, settings, progress)
    return points_from(plan.candidates.take(slice(MAX_POINTS)) if in_rounds else plan.points)


def points_from(table: DataTable, label_names: str = "") -> DataTable:
    if not 0 < len(table) <= MAX_POINTS:
        raise InputError(f"Give 1 to {MAX_POINTS:,} points, and not {len(table):,}.")
    table = table.renamed(dict(zip(table.columns, column_names(list(table.columns)), strict=True)))
    labels = chosen_labels(table, spelled_as_in(table, label_names))
    kept = {name: table[name] for name in ("name",) if name in table}
    return named(DataTable(kept | {name: table.numbers(name) for name in labels}, table.units))
