"""The table of loaded spectra with their labels, and the choice of some of them."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Bools, Column, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.settings import About, Settings
from specstudio.engine.table import DataTable, as_text, is_missing, is_text, needs_text
from specstudio.io.spectra import ReadOptions, SpectrumFile
from specstudio.project.circumstances import stated_by, with_circumstances
from specstudio.project.codec import fingerprint
from specstudio.project.column_names import BOOKKEEPING as BOOKKEEPING
from specstudio.project.column_names import FILE_FACTS as FILE_FACTS
from specstudio.project.column_names import filled, is_label, result_kind
from specstudio.project.own_labels import own_labels
from specstudio.project.quantities import UnknownColumn
from specstudio.project.store import Edit, Project, Shelf
from specstudio.project.where import rows_where


@dataclass(frozen=True, eq=False)
class LabelLayer:
    """Labels for some spectra, by `id`. Where layers disagree, the one of higher rank wins."""

    table: DataTable
    rank: int
    blanks: bool = False
    """Whether a missing value here hides the one below, too."""
    path: str = ""
    """The table's file, if it had one."""
    pattern: str = ""
    cards: str = ""
    """What they were taken from, if from names or headers."""


@dataclass(frozen=True, eq=False)
class Subset:
    """Spectra picked one by one, or a condition that follows the labels as they change."""

    where: str = ""
    ids: Ints | None = None
    chosen_by: str = ""
    """The condition on results that picked `ids`. It is only shown, and never tested again."""
    by_residual: bool = False
    """Whether that limited a result's difference from another column, as in fit_teff - teff < 100."""

    @property
    def condition(self) -> str:
        return " and ".join(filter(None, (self.chosen_by, self.where)))

    def __str__(self) -> str:
        """What a user who chooses it should know."""
        caution = "Chosen by residuals, so their rms is biased. " * self.by_residual
        return caution + (f"Fixed when named, from {self.chosen_by}" if self.chosen_by else self.where)


@dataclass(frozen=True)
class Selection(Settings):
    subset: Annotated[str | None, About("Subset", "A subset named in the Data panel.", unset="all")] = None
    where: Annotated[
        str, About("Where", "Comparisons on labels joined by 'and', such as: feh > -0.6 and logg < 3")
    ] = ""


ENTRIES = Shelf("entries", DataTable)
LABELS = Shelf("labels", LabelLayer)
SUBSETS = Shelf("subsets", Subset)
CATALOGUE_SHELVES = (ENTRIES, LABELS, SUBSETS)

OWN_SOURCE = {"source": "table_source"}
"""Tables often name the literature in `source`, which here ties a spectrum to its file."""
NO_IDS: Ints = np.empty(0, dtype=np.int64)
_NO_ENTRIES = DataTable(
    dict.fromkeys(("id", "source_row", "reading", "pointed"), NO_IDS)
    | {name: np.empty(0, dtype=str) for name in ("source", "name", "file")}
)


def entries(project: Project) -> DataTable:
    """What the files themselves say."""
    return project.get(ENTRIES) or _NO_ENTRIES


def catalogue(project: Project) -> DataTable:
    """A row for each spectrum: `id`, `name`, what its file says, and every label."""
    return project.derived(merge_labels, ENTRIES, LABELS)


def described(project: Project) -> DataTable:
    """The catalogue with `night` and `airmass`: all that the condition of a job may name."""
    return project.derived(_described, ENTRIES, LABELS)


def _described(project: Project) -> DataTable:
    return with_circumstances(catalogue(project))


def merge_labels(project: Project, without: str | None = None) -> DataTable:
    """The catalogue, worked out afresh, and perhaps without one layer of labels."""
    table = entries(project)
    layers = [layer for name, layer in project.items(LABELS).items() if name != without]
    for layer in sorted(layers, key=lambda layer: layer.rank):
        table = overlay(
            table, layer.table.without("id"), positions(table["id"], layer.table["id"]), blanks=layer.blanks
        )
    return table


def overlay(table: DataTable, labels: DataTable, rows: Ints, *, blanks: bool = False) -> DataTable:
    """`table` with row i of `labels` laid over its row `rows[i]`, unless that is -1."""
    merged: dict[str, Column] = {}
    for name, values in labels.without(*BOOKKEEPING, *FILE_FACTS).columns.items():
        given = (rows >= 0) & (blanks | ~is_missing(values))
        if name in ("ra", "dec") and "pointed" in table:
            given[given] = table["pointed"][rows[given]] == 0
        column = table[name] if name in table else np.full(len(table), "" if is_text(values) else np.nan)
        if needs_text(values) and given.sum() == len(table) == len(np.unique(rows[given])):
            column = np.zeros(len(table), values.dtype)
        elif needs_text(column, values) or is_text(column) or is_text(values):
            column, values = as_text(column), as_text(values)
        merged[name] = column.astype(np.result_type(column, values))
        merged[name][rows[given]] = values[given]
        if name in table and f"e_{name}" not in labels:
            merged |= _without_old_errors(table, name, merged[name])
    return DataTable({**table.columns, **merged}, {**table.units, **labels.units})


def _without_old_errors(table: DataTable, name: str, new: Column) -> dict[str, Column]:
    """One catalogue's error does not belong to another's value."""
    old, error = table[name], f"e_{name}"
    if error not in table or is_text(old) or is_text(new) or is_text(table[error]):
        return {}
    return {error: np.where(np.isfinite(old) & (new != old), np.nan, table[error])}


def file_rows(file: SpectrumFile, options: ReadOptions, name: str, part: slice = slice(None)) -> DataTable:
    """What a file says of each of its spectra, labels included."""
    numbers = np.arange(*part.indices(len(file)))
    facts = {"file": name, "pointed": (options.ra, options.dec) != (None, None)} | stated_by(file)
    own = {"source_row": numbers} | {fact: np.full(len(numbers), value) for fact, value in facts.items()}
    rows = DataTable(own | file.summary.take(part).columns, file.summary.units)
    for labels in filter(None, (file.labels, own_labels(file, options))):
        rows = overlay(rows, labels.take(part).renamed(OWN_SOURCE), np.arange(len(rows)))
    return rows


def positions(known: Column, wanted: Column) -> Ints:
    """Where each of `wanted` first stands in `known`, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    order = np.argsort(known, kind="stable")
    found = order[np.searchsorted(known[order], wanted).clip(max=len(known) - 1)]
    return np.where(known[found] == wanted, found, -1)


def rows_for(project: Project, ids: Ints) -> DataTable:
    """The catalogue's rows for these ids, in their order, less any that have been removed."""
    table = catalogue(project)
    rows = positions(table["id"], np.asarray(ids, dtype=np.int64))
    return table.take(rows[rows >= 0])


def spectra_fingerprint(rows: DataTable) -> str:
    """Changes when these spectra do: which they are, what their files hold, or how they are read."""
    return fingerprint(rows["id"], rows["reading"])


def label_names(table: DataTable) -> list[str]:
    """The numeric columns that do not describe the file: labels, their errors, dates and so on."""
    return filled(table, table.without(*BOOKKEEPING, *FILE_FACTS).numeric_names())


def stellar_labels(table: DataTable) -> list[str]:
    """The labels to offer for a model, a search or a comparison."""
    return [name for name in label_names(table) if is_label(name)]


def put_labels(
    project: Project, edit: Edit, layer: str, table: DataTable, *, blanks: bool = False, path: str = ""
) -> None:
    """Set a named layer of labels from a table with an `id` column. It wins over the earlier layers."""
    edit.put(LABELS, LabelLayer(table, top_rank(project, layer), blanks, path), layer)


def top_rank(project: Project, layer: str) -> int:
    return 1 + max((other.rank for name, other in project.items(LABELS).items() if name != layer), default=0)


def remove_labels(project: Project, layer: str) -> None:
    project.put(f"Remove the labels from {layer}", LABELS, None, layer)


def select(project: Project, selection: Selection) -> DataTable:
    table, keep = catalogue(project), passing(project, selection)
    return table if keep.all() else table.take(keep)


def passing(project: Project, selection: Selection) -> Bools:
    """The rows of the catalogue that a job is to work on."""
    return _rows_where(project, selection.where) & in_subset(
        project, selection.subset, catalogue(project)["id"]
    )


def in_subset(project: Project, name: str | None, ids: Ints) -> Bools:
    """Which of these spectra a subset holds. Without a name, all."""
    subset = Subset() if name is None else project.get(SUBSETS, name)
    if subset is None:
        raise InputError(f"There is no subset '{name}'. Name it in the Data panel first.")
    keep = np.ones(len(ids), bool) if subset.ids is None else np.isin(ids, subset.ids)
    if subset.where:
        known, held = catalogue(project)["id"], _rows_where(project, subset.where)
        keep &= held if ids is known else np.isin(ids, known[held])
    return keep


class ResultInCondition(InputError):
    """A job's own result could change which spectra it was to work on."""


def _rows_where(project: Project, condition: str) -> Bools:
    try:
        return rows_where(described(project) if condition else catalogue(project), condition)
    except UnknownColumn as error:
        if result_kind(error.name) is None:
            raise
        raise ResultInCondition(
            f"{error.name} is a result. Name a subset by it in Data or Explore, and choose that subset."
        ) from error


def check_any_chosen(rows: DataTable) -> None:
    if not len(rows):
        raise InputError("There are no spectra to work on. Load some, or loosen the selection.")


def subset_of(project: Project, selection: Selection) -> Subset:
    """A subset that holds what the selection does, and follows the labels as it would."""
    base = (project.get(SUBSETS, selection.subset) if selection.subset is not None else None) or Subset()
    return replace(base, where=" and ".join(filter(None, (base.where, selection.where))))


def save_subset(project: Project, name: str, subset: Subset) -> None:
    if not name.strip():
        raise InputError("Give the subset a name.")
    _rows_where(project, subset.where)
    project.put(f"Name subset {name}", SUBSETS, subset, name.strip())


def unused_subset_name(project: Project, wish: str = "Subset") -> str:
    taken = project.keys(SUBSETS)
    return next(it for n in count(1) if (it := wish if n == 1 else f"{wish} {n}") not in taken)


def remove_subset(project: Project, name: str) -> None:
    project.put(f"Remove subset {name}", SUBSETS, None, name)
