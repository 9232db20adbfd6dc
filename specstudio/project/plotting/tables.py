"""The tables that the panels plot and list."""

import re
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Bools, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import positions
from specstudio.project.column_names import FIT, RATIO, ResultKind, column_groups
from specstudio.project.columns import with_result, without_results
from specstudio.project.plotting.spec import PlotSpec, label_of, plotted_columns
from specstudio.project.psm.fitting import FitBatch
from specstudio.project.quantities import result_formats, values
from specstudio.project.result_columns import fit_rows, ratio_rows, yes_or_no
from specstudio.project.store import Project
from specstudio.project.thermometer.measuring import Measured
from specstudio.project.thermometer.wording import labels_in

NUMBER = "Spectrum"
_OF_CEPHEIDS = {
    "period": ("Period", "d"),
    "distance_pc": ("Distance", "pc"),
    "radius_rsun": ("Radius", "R☉"),
    "teff_mean": ("Mean Teff", "K"),
    "teff_min": ("Lowest Teff", "K"),
    "teff_max": ("Highest Teff", "K"),
    "abs_k": ("Absolute K", "mag"),
    "log_luminosity": ("log L", "L☉"),
    "ebv": ("E(B−V)", "mag"),
    "p_factor": ("Projection factor", ""),
}


def _beside_labels(project: Project, kind: ResultKind, result: DataTable, ids: Ints) -> DataTable:
    table = without_results(project)
    rows = positions(table["id"], ids)
    return with_result(table.take(rows[rows >= 0]), kind, result)


def fit_columns(project: Project, batch: FitBatch) -> DataTable:
    """A row for each fit, current or not. A star whose spectra were fitted together counts once."""
    return _beside_labels(project, FIT, fit_rows(project, batch), batch.table["id"])


def ratio_columns(project: Project, measured: Measured) -> DataTable:
    """A row for each measurement, current or not."""
    return _beside_labels(project, RATIO, ratio_rows(project, measured), measured.table["id"])


def one_star_columns(project: Project, measured: Measured, rows: Bools) -> DataTable:
    """Some of the measurements, numbered. Their errors are those that differ between a star's spectra."""
    table = ratio_columns(project, replace(measured, table=measured.table.take(rows)))
    for label in labels_in(measured.table.columns):
        error = f"e_{RATIO.column(label)}"
        if own := [name for name in (f"{error}_repeat", f"{error}_stat") if name in table]:
            table = table.with_columns({error: table[own[0]]}).without(f"{error}_sys", f"e_{label}")
    return table.with_columns({NUMBER: np.arange(1, len(table) + 1)})


def cepheid_columns(sample: DataTable) -> DataTable:
    """A sample of Cepheids, with its `doubts`, under the titles of its columns. A star's `id` is its row."""
    sample = sample.renamed({"e_teff": "e_teff_mean"})
    flagged = yes_or_no(sample["doubts"] != "")
    columns, units = {"id": np.arange(len(sample)), "name": sample["star"], "flagged": flagged}, {}
    for name, (title, unit) in _OF_CEPHEIDS.items():
        for prefix in (it for it in ("", "e_") if it + name in sample):
            columns[prefix + title], units[prefix + title] = sample[prefix + name], unit
    return DataTable(columns, units)


@dataclass(frozen=True, eq=False)
class Listing:
    table: DataTable
    headings: dict[str, str]
    formats: dict[str, str]


def listing(table: DataTable, spec: PlotSpec, whole: DataTable) -> Listing:
    """Every column that holds anything in the `whole` table: the name, what is plotted, and then the rest."""
    shown = [it.quantity for it in (spec.y, spec.x, spec.colour) if it.quantity]
    differences = {}
    for name in [it for it in shown if it not in table]:
        try:
            differences[name] = values(table, name)
        except InputError:
            # The plot says why the two have no difference.
            shown.remove(name)
    rest = (name for names in column_groups(whole).values() for name in names)
    names = dict.fromkeys(["name", *shown, *plotted_columns(whole, spec), *rest])
    formats = result_formats(table, names)
    return Listing(
        table.with_columns(differences),
        {name: _in_two_lines(label_of(whole, name)) for name in names},
        formats,
    )


def _in_two_lines(heading: str) -> str:
    """Broken nearest its middle, since the table has little room. Even a short one takes both lines."""
    spaces = [space.start() for space in re.finditer("(?<!log) ", heading)]
    if not spaces:
        return f"\n{heading}"
    cut = min(spaces, key=lambda place: abs(2 * place - len(heading)))
    return f"{heading[:cut]}\n{heading[cut + 1 :]}"
