"""What the Explore panel remembers, and the filters that it offers."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable, is_missing, is_text
from specstudio.project.catalogue import Selection, subset_of
from specstudio.project.column_names import ResultKind, column_unit, results_in
from specstudio.project.columns import Columns, project_columns
from specstudio.project.listing import in_turn
from specstudio.project.plotting.presets import numbers_among
from specstudio.project.plotting.spec import PlotSpec, in_sentence, plotted_columns, title_of
from specstudio.project.quantities import quoted_error, values
from specstudio.project.store import Project, Shelf
from specstudio.project.where import choices_for, comparisons, unmatched_text

GIANT_LOGG = "3.5"
"""The usual parting of giants from dwarfs and subgiants."""
_MOST_NUMBERS, _MOST_TEXTS = 24, 1000
_LONGEST_NAME = 40


@dataclass(frozen=True)
class ExploreSetup:
    plot: PlotSpec | None = None
    selection: Selection = Selection()


EXPLORE_SETUP = Shelf("explore_setup", ExploreSetup)


def remember(project: Project, setup: ExploreSetup) -> None:
    """Looking is no decision, so it takes no step of undo."""
    if setup != project.setup(EXPLORE_SETUP):
        with project.edit("Explore", undoable=False) as edit:
            edit.put(EXPLORE_SETUP, setup)


@dataclass(frozen=True, eq=False)
class Filtered:
    columns: Columns
    shown: DataTable
    count: str
    """How many pass, or what is wrong with the filter."""
    by_residual: bool = False


def filtered(project: Project, selection: Selection, progress: Progress = SILENT) -> Filtered:
    """A filter that cannot be read passes all, so that a half-typed one does not blank the plot."""
    columns = project_columns(project)
    with in_turn(progress):
        return _filtered(project, columns, selection)


def _filtered(project: Project, columns: Columns, selection: Selection) -> Filtered:
    table = columns.table
    try:
        keep = columns.passing(project, selection)
    except InputError as error:
        return Filtered(columns, table, f"Not filtered. {error}")
    remarks = unmatched_text(table, selection.where), str(subset_of(project, Selection(selection.subset)))
    count = " ".join(filter(None, [f"{keep.sum():,} of {len(table):,} spectra.", *remarks]))
    shown = table if keep.all() else table.take(keep)
    return Filtered(columns, shown, count, columns.cuts_on_residual(project, selection))


@dataclass(frozen=True)
class UsualFilter:
    word: str
    """As in the name of a subset."""
    source: str
    condition: str

    def __str__(self) -> str:
        return f"{self.word.capitalize()} ({self.source})"


def usual_filters(table: DataTable) -> list[UsualFilter]:
    kinds = results_in(table)
    found = [UsualFilter("unflagged", kind.group, kind.unflagged) for kind in kinds]
    found += [
        UsualFilter("unseen", f"{kind.group}: not trained on", f"{kind.column('trained')} == no")
        for kind in kinds
        if kind.column("trained") in table
    ]
    gravities = numbers_among(table, "logg", *(kind.column("logg") for kind in kinds))
    return found + [
        UsualFilter(word, f"{in_sentence(title_of(table, name))} {limit}", f"{name} {limit}")
        for word, limit in (("giants", f"< {GIANT_LOGG}"), ("dwarfs", f">= {GIANT_LOGG}"))
        for name in gravities
    ]


def subset_title(table: DataTable, condition: str) -> str:
    """Such as "unflagged giants"."""
    try:
        parts = list(map(str, comparisons(condition)))
    except InputError:
        parts = []
    usual = {it.condition: it.word for it in usual_filters(table)}
    words = [word for part, word in usual.items() if part in parts] + [it for it in parts if it not in usual]
    title = " ".join(dict.fromkeys(words))
    return title if 0 < len(title) <= _LONGEST_NAME else "Untitled"


def offered_values(table: DataTable, quantity: str) -> list[str]:
    """Its texts, or round numbers that span most of it."""
    if texts := choices_for(table, quantity):
        return texts[:_MOST_TEXTS]
    column = values(table, quantity)
    if is_text(column) or not len(known := column[np.isfinite(column)]):
        return []
    if known.dtype.kind != "f" and len(whole := np.unique(known)) <= _MOST_NUMBERS:
        return [str(int(value)) for value in whole]
    # Each step is rounded as coarsely as its neighbours allow, so a long tail does not starve the bulk.
    marks = np.quantile(known.astype(float), np.linspace(0.01, 0.99, _MOST_NUMBERS))
    gaps = np.fmax(np.gradient(marks), 1e-9 * np.abs(marks)).clip(1e-300)
    decade = 10 ** np.floor(np.log10(gaps))
    steps = decade * np.where(gaps / decade >= 3, 5, 1)
    return list(dict.fromkeys(f"{value:z.12g}" for value in np.unique(np.round(marks / steps) * steps)))


def picked(table: DataTable, shown: DataTable, spec: PlotSpec, ids: Ints) -> tuple[str, list[ResultKind]]:
    """The number of the selected spectra or, of just one, its plotted values and the results that it has."""
    rows = np.flatnonzero(np.isin(table["id"], ids))
    if len(rows) != 1:
        return f"{len(rows):,} spectra" if len(rows) else "", []
    row = table.take(rows)
    kinds = [kind for kind in results_in(row) if row[kind.column("flagged")][0]]
    lines = [str(row["name"][0]) + ("" if row["id"][0] in shown["id"] else " (not shown)")]
    for name in plotted_columns(table, spec):
        if not is_missing(row[name])[0]:
            lines.append(f"{title_of(table, name)}: {_with_error(row, name)}")
    return "\n".join(lines), kinds


def _with_error(row: DataTable, name: str) -> str:
    """To two digits of the error."""
    value, error, unit = row[name][0].item(), quoted_error(row, name)[0], column_unit(row, name)
    if isinstance(value, float) and 0 < error < np.inf:
        digits = max(0, 1 - int(np.floor(np.log10(error))))
        return f"{value:z.{digits}f} ± {error:.{digits}f} {unit}".strip()
    style = "" if not isinstance(value, float) else ".5f" if name == "mjd" else ".6g"
    return f"{value:{style}} {unit}".strip()
