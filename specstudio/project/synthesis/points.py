"""The points at which spectra are computed: a table with a `name` and a column for each label."""

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.psm.labels import chosen_labels
from specstudio.engine.psm.plan import MAX_POINTS
from specstudio.engine.table import DataTable, as_text
from specstudio.project.codec import fingerprint
from specstudio.project.psm.library import spelled_as_in


def points_from(table: DataTable, label_names: str = "") -> DataTable:
    if not 0 < len(table) <= MAX_POINTS:
        raise InputError(f"Give 1 to {MAX_POINTS:,} points, and not {len(table):,}.")
    labels = chosen_labels(table, spelled_as_in(table, label_names))
    kept = {name: table[name] for name in ("name",) if name in table}
    return named(DataTable(kept | {name: table.numbers(name) for name in labels}, table.units))


def named(points: DataTable) -> DataTable:
    """One that has no name is called after its labels, so that no two runs give a name to two points."""
    labels = points.without("name")
    names = as_text(points["name"]).tolist() if "name" in points else [""] * len(points)
    names = [name or f"point {point_key(labels.row(row))[:10]}" for row, name in enumerate(names)]
    return DataTable({"name": np.array(names), **labels.columns}, points.units)


def point_key(labels: dict[str, float]) -> str:
    return fingerprint([(name, repr(value + 0.0)) for name, value in sorted(labels.items())])
