"""What the Explore panel remembers, and the filters that it offers."""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable, is_text
from specstudio.project.catalogue import Selection
from specstudio.project.column_names import ResultKind, column_title, results_in
from specstudio.project.columns import Columns, project_columns
from specstudio.project.plotting.presets import numbers_among
from specstudio.project.plotting.spec import PlotSpec
from specstudio.project.quantities import values
from specstudio.project.store import Project, Shelf
from specstudio.project.where import Comparison, choices_for, comparisons, condition_of, unmatched_text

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


def filtered(project: Project, selection: Selection) -> Filtered:
    """A filter that cannot be read passes all, so that a half-typed one does not blank the plot."""
    columns = project_columns(project)
    table = columns.table
    try:
        keep = columns.passing(project, selection)
    except InputError as error:
        return Filtered(columns, table, f"Not filtered. {error}")
    count = f"{keep.sum():,} of {len(table):,} spectra. {unmatched_text(table, selection.where)}".strip()
    return Filtered(columns, table if keep.all() else table.take(keep), count)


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
        UsualFilter(word, f"{column_title(table, name)} {sign} {GIANT_LOGG}", f"{name} {sign} {GIANT_LOGG}")
        for word, sign in (("giants", "<"), ("dwarfs", ">="))
        for name in gravities
    ]


def with_comparison(condition: str, more: str | Comparison) -> str:
    return condition_of(dict.fromkeys([*comparisons(condition), *comparisons(str(more))]))


def without_comparison(condition: str, part: Comparison) -> str:
    return condition_of(it for it in comparisons(condition) if it != part)


def subset_title(table: DataTable, condition: str) -> str:
    """Such as "unflagged giants"."""
    try:
        parts = list(map(str, comparisons(condition)))
    except InputError:
        parts = []
    usual = {it.condition: it.word for it in usual_filters(table)}
    words = [word for part, word in usual.items() if part in parts] + [it for it in parts if it not in usual]
    title = " ".join(dict.fromkeys(words))
    return title if 0 < len(title) <= _LONGEST_NAME else "Subset"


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


def as_averaged(table: DataTable, selection: Selection, spec: PlotSpec) -> Selection:
    """Without the flagged results of the plot, which its means leave out too."""
    where = selection.where
    for kind in spec.results(table):
        if kind in results_in(table):
            where = with_comparison(where, kind.unflagged)
    return replace(selection, where=where)


def picked(table: DataTable, ids: Ints) -> tuple[str, list[ResultKind]]:
    """The name or number of the selected spectra and, if there is just one, the results that it has."""
    rows = np.flatnonzero(np.isin(table["id"], ids))
    if len(rows) != 1:
        return f"{len(rows):,} spectra" if len(rows) else "", []
    return str(table["name"][rows[0]]), [it for it in results_in(table) if table[it.column("flags")][rows[0]]]
