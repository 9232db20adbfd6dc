"""The points at which spectra are computed: a table with a `name` and a column for each label."""

from specstudio.engine.errors import InputError
from specstudio.engine.psm.labels import chosen_labels
from specstudio.engine.psm.plan import MAX_POINTS
from specstudio.engine.table import DataTable
from specstudio.io.tables.names import column_names
from specstudio.project.psm.library import spelled_as_in
from specstudio.project.psm.point_names import named


def points_from(table: DataTable, label_names: str = "") -> DataTable:
    if not 0 < len(table) <= MAX_POINTS:
        raise InputError(f"Give 1 to {MAX_POINTS:,} points, and not {len(table):,}.")
    table = table.renamed(dict(zip(table.columns, column_names(list(table.columns)), strict=True)))
    labels = chosen_labels(table, spelled_as_in(table, label_names))
    kept = {name: table[name] for name in ("name",) if name in table}
    return named(DataTable(kept | {name: table.numbers(name) for name in labels}, table.units))
