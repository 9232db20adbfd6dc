"""Labels and their values as text, with the digits that each unit deserves."""

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.relations import RelationSet


def number_format(unit: str, *, rough: bool = False) -> str:
    """`rough` is for a result. Comparing relations takes one digit more."""
    return {"K": f".{1 - rough}f", "dex": f".{3 - rough}f"}.get(unit, ".4g")


def amount(value: float, unit: str, sign: str = "", *, rough: bool = False) -> str:
    return f"{value:{sign}{number_format(unit, rough=rough)}} {unit}".replace("-", "−").strip()


def titles(target: str) -> str:
    """ "teff, feh" as "Teff, [Fe/H]"."""
    return ", ".join(map(label_title, target.split(", ")))


def precision_cells(relations: RelationSet) -> tuple[Column, str]:
    """A table's column of precisions, and its unit. For several labels, each cell names its own."""
    if (relations.predicts == relations.target).all():
        return relations.precision, relations.unit
    cells = (
        f"{label_title(label)} {precision:{number_format(relations.unit_of(label), rough=True)}}"
        for label, precision in zip(relations.predicts.tolist(), relations.precision, strict=True)
    )
    return np.array([*cells]), ""
