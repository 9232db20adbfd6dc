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
from specstudio.engine.table import DataTable, is_text
from specstudio.io.tables import write_results
from specstudio.project.catalogue import Selection, catalogue, positions
from specstudio.project.column_names import FILE_GROUP, column_groups, is_detail
from specstudio.project.columns import project_columns
from specstudio.project.guide import GUIDE
from specstudio.project.means import means_by
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.store import Project

_NOT_AVERAGED = re.compile(r"e_.*|ra|dec|(.*_)?id")
"""Errors come with their means, and a mean of right ascensions fails at 0 hours."""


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
    groups = column_groups(table)
    if mean_by:
        listed = (name for title, names in groups.items() if title != FILE_GROUP for name in names)
        numbers = [
            it for it in listed if not (is_text(table[it]) or is_detail(it) or _NOT_AVERAGED.fullmatch(it))
        ]
        table = means_by(table.take(rows), mean_by, [*numbers, *more]).table
        if not len(table):
            raise InputError(f"None of these spectra has a value for {mean_by}, so they have no means by it.")
    else:
        names = dict.fromkeys(["name", *(name for names in groups.values() for name in names)])
        table = DataTable({name: table[name][rows] for name in names}, table.units)
    remark = " ".join(map(str, columns.left_out))
    title = f"Means by {mean_by} of labels and results" if mean_by else "Labels and results of the spectra"
    guide = project.get(GUIDE)
    meta = {"title": title, **({"warning": guide.notice} if guide else {})}
    meta |= {"software": f"specstudio {__version__}", **changed_settings(selection)}
    return Export(table, meta | ({"left_out": remark} if remark else {}), remark)


def _with_stated_stars(project: Project, table: DataTable) -> DataTable:
    """A spectrum's own name is no star's. Joined again as one, it would keep a star's spectra apart."""
    stated = np.isin(table["star"], stated_names(catalogue(project)))
    return table.with_columns({"star": np.where(stated, table["star"], "")})


def columns_recipe(project: Project, selection: Selection, mean_by: str = "") -> Recipe:
    options = changed_settings(selection) | ({"mean_by": mean_by} if mean_by else {})
    return Recipe("columns", "export_columns", (project.path,), "columns.ecsv", options)
