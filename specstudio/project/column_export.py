"""Writing chosen spectra with all their columns, or their means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from specstudio import __version__
from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.stars import stated_names
from specstudio.engine.table import DataTable, is_text, needs_text
from specstudio.io.tables import write_results
from specstudio.project.catalogue import Selection, catalogue, positions, subset_of
from specstudio.project.column_names import (
    FILE_GROUP,
    LABELS_GROUP,
    column_groups,
    column_unit,
    filled,
    is_detail,
)
from specstudio.project.columns import project_columns
from specstudio.project.guide import notice_of
from specstudio.project.means import means_by
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.store import Project

_IDENTIFIER = re.compile(r"(.*_)?id")


@dataclass(frozen=True, eq=False)
class Export:
    table: DataTable
    meta: dict[str, Any]
    remark: str
    """What was left out for being out of date."""

    def write(self, path: Path) -> str:
        write_results(path, self.table, self.meta)
        return f"{len(self.table):,} rows. {self.remark}".strip()


def columns_to_export(
    project: Project,
    selection: Selection,
    mean_by: str = "",
    *,
    ids: Ints | None = None,
    more: Sequence[str] = (),
) -> Export:
    """From the project as it is now, so no result that is out of date can be among them.

    `ids` narrows the selection and gives the order. `more` are differences to average too.
    """
    columns = project_columns(project)
    table, keep = columns.table, columns.passing(project, selection)
    rows = np.flatnonzero(keep) if ids is None else positions(table["id"], ids)
    if not len(rows := rows[np.append(keep, False)[rows]]):
        raise InputError("There are no spectra to export. Load some, or loosen the selection.")
    table = table if mean_by else _with_stated_stars(project, table)
    if mean_by:
        table = _means(table, rows, mean_by, more)
    else:
        names = dict.fromkeys(["name", *(name for names in column_groups(table).values() for name in names)])
        units = {
            name: unit for name in names if (unit := column_unit(table, name)) and not is_text(table[name])
        }
        table = DataTable({name: table[name][rows] for name in names}, units)
    remark = " ".join(map(str, columns.left_out))
    title = f"Means by {mean_by} of labels and results" if mean_by else "Labels and results of the spectra"
    meta = {"title": title, **notice_of(project)}
    meta |= {"software": f"specstudio {__version__}", **changed_settings(selection)}
    if condition := subset_of(project, Selection(selection.subset)).condition:
        meta["subset_condition"] = condition
    return Export(table, meta | ({"left_out": remark} if remark else {}), remark)


def _means(table: DataTable, rows: Ints, by: str, more: Sequence[str]) -> DataTable:
    """Text and identifiers have no mean. A group has them where its spectra agree."""
    groups = column_groups(table)
    listed = [name for title, names in groups.items() if title != FILE_GROUP for name in names]
    listed = [name for name in listed if not (name.startswith("e_") or is_detail(name))]
    fixed = [it for it in listed if is_text(table[it]) or needs_text(table[it]) or _IDENTIFIER.fullmatch(it)]
    table = table.take(rows)
    means = means_by(table, by, [*(it for it in listed if it not in fixed), *more])
    if not len(means.table):
        raise InputError(f"None of these spectra has a value for {by}, so they have no means by it.")
    labels = [it for it in fixed if it in groups.get(LABELS_GROUP, ()) and it not in means.table]
    shared = DataTable({name: means.shared(table[name]) for name in labels})
    return means.table.with_columns({name: shared[name] for name in filled(shared, labels)})


def export_stem(selection: Selection, mean_by: str = "") -> str:
    """A name for the file, after the subset."""
    words = [selection.subset or "", f"means by {mean_by}" if mean_by else ""]
    return re.sub(r"\W+", "_", " ".join(words)).strip("_") or "columns"


def _with_stated_stars(project: Project, table: DataTable) -> DataTable:
    """A spectrum's own name is no star's. Joined again as one, it would keep a star's spectra apart."""
    stated = np.isin(table["star"], stated_names(catalogue(project)))
    return table.with_columns({"star": np.where(stated, table["star"], "")})


def columns_recipe(project: Project, selection: Selection, mean_by: str = "") -> Recipe:
    options = changed_settings(selection) | ({"mean_by": mean_by} if mean_by else {})
    return Recipe("columns", "export_columns", (project.path,), "columns.ecsv", options)
