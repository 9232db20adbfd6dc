"""Names for the points at which spectra are computed."""

import numpy as np

from specstudio.engine.table import DataTable, as_text
from specstudio.project.codec import fingerprint


def named(points: DataTable) -> DataTable:
    """One that has no name is called after its labels, so that no two runs give a name to two points."""
    labels = points.without("name")
    names = as_text(points["name"]).tolist() if "name" in points else [""] * len(points)
    names = [name or f"point {point_key(labels.row(row))[:10]}" for row, name in enumerate(names)]
    return DataTable({"name": np.array(names), **labels.columns}, points.units)


def point_key(labels: dict[str, float]) -> str:
    return fingerprint([(name, repr(value + 0.0)) for name, value in sorted(labels.items())])
