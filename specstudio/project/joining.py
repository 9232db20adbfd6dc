"""Tying the rows of a label table to spectra."""

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.star_names import star_key
from specstudio.engine.table import DataTable, as_text, is_missing, is_text
from specstudio.io.spectra import SPECTRUM_SUFFIXES, open_spectra
from specstudio.io.tables import read_table
from specstudio.project.catalogue import (
    BOOKKEEPING,
    FILE_FACTS,
    LABELS,
    LabelLayer,
    catalogue,
    positions,
    put_labels,
)
from specstudio.project.sources import SOURCES
from specstudio.project.store import Project

ROW_ORDER = "row order"
_SAMPLE = 300
_IDENTITIES = ("name", "file", "object", "star")
_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, SPECTRUM_SUFFIXES))})(\.gz)?$")
_SLASH = re.compile(r"[/\\](?=.*\.)")
_SIGN = re.compile(r"\+|(?<![a-z])-(?=\d)|-(?=\d+\.\d)")
"""`star_key` drops most signs, but they tell the models of a grid apart: lte05000-4.50-0.5 is not …+0.5."""


class Duplicates(StrEnum):
    """What to do when rows with one key disagree."""

    SKIP = "leave unlabelled"
    FIRST = "use the first"
    LAST = "use the last"


@dataclass(frozen=True)
class Join:
    table_column: str
    """Or ROW_ORDER."""
    spectrum_column: str = "name"
    duplicates: Duplicates = Duplicates.SKIP

    def __str__(self) -> str:
        if self.table_column == ROW_ORDER:
            return "by row order"
        return f"by '{self.table_column}' = spectrum {self.spectrum_column}"


@dataclass(frozen=True, eq=False)
class Matches:
    rows: Ints
    """The table's row for each spectrum, or -1."""
    unmatched_rows: Ints
    duplicate_rows: Ints
    """Rows that share a spectrum's key with another row, and differ from it."""

    @property
    def n_matched(self) -> int:
        return int(np.count_nonzero(self.rows >= 0))


def _key(text: str) -> str:
    stem = _SUFFIX.sub("", _SLASH.split(text.strip().lower())[-1])
    return star_key(_SIGN.sub(lambda sign: "plus" if sign[0] == "+" else "minus", stem))


def _keys(column: Column) -> Column:
    texts, which = np.unique(as_text(column), return_inverse=True)
    return np.array([_key(text) for text in texts.tolist()], dtype=str)[which]


def _folders(column: Column) -> list[list[str]]:
    paths = as_text(column).tolist()
    return [[part for part in _SLASH.split(path.lower())[:-1] if part.strip(".")] for path in paths]


def _paired_keys(rows: Column, spectra: DataTable, column: str) -> tuple[Column, Column]:
    """The keys of a table's rows and of the spectra. Where a row gives a path, folders count from the end.

    A row and a spectrum that share more folders are paired first. If none share any, the paths are from
    another machine, and are ignored.
    """
    keys, folders = [_keys(rows), _keys(spectra[column])], _folders(rows)
    if not any(folders):
        return keys[0], keys[1]
    own = _folders(spectra[column])
    if "path" in spectra and column in ("name", "file"):
        own = [
            named if named and column == "name" else real
            for named, real in zip(own, _folders(spectra["path"]), strict=True)
        ]
    paired = [np.full(len(each), "") for each in keys]
    for depth in range(max(map(len, folders)), 0, -1):
        tails = [
            np.array(
                [
                    "/".join([*path[-depth:], key]) if len(path) >= depth and not done else ""
                    for path, key, done in zip(*side, strict=True)
                ],
                dtype=str,
            )
            for side in zip((folders, own), keys, paired, strict=True)
        ]
        paired = [
            np.where((tail != "") & np.isin(tail, other), tail, done)
            for tail, other, done in zip(tails, tails[::-1], paired, strict=True)
        ]
    if np.any(paired[0] != ""):
        keys[0] = np.where([bool(path) for path in folders], "", keys[0])
    return np.where(paired[0] != "", paired[0], keys[0]), np.where(paired[1] != "", paired[1], keys[1])


def with_paths(project: Project) -> DataTable:
    """The catalogue, and the `path` of each spectrum's file."""
    rows, sources = catalogue(project), project.items(SOURCES)
    paths = np.array([source.location.absolute for source in sources.values()], dtype=str)
    return rows.with_columns({"path": paths[positions(np.array(list(sources), dtype=str), rows["source"])]})


def key_columns(table: DataTable) -> list[str]:
    """The columns that could identify a spectrum: text and whole numbers."""
    usable = table.without(*BOOKKEEPING, *FILE_FACTS[1:], "path") if "source_row" in table else table
    return [name for name, column in usable.columns.items() if column.dtype.kind in "Uiu"]


def is_label_table(path: Path) -> bool:
    """For a file that was dropped with no word on what it is."""
    try:
        open_spectra(path)
    except InputError:
        with suppress(InputError):
            table = read_table(path)
            return "teff" in table or any(is_text(column) for column in table.columns.values())
    return False


def propose_join(spectra: DataTable, table: DataTable) -> Join | None:
    """The pair of columns that ties the most spectra to one row each, if any pair ties some."""
    sample = spectra.take(np.unique(np.linspace(0, len(spectra) - 1, min(len(spectra), _SAMPLE)).astype(int)))
    wanted = {name: _keys(sample[name]) for name in key_columns(spectra)}
    best, best_score = None, (0, 0, 0)
    for table_column in key_columns(table):
        keys, counts = np.unique(_keys(table[table_column]), return_counts=True)
        for spectrum_column, own in wanted.items():
            # Unrelated columns can share values, such as row numbers or spectral types.
            if spectrum_column not in _IDENTITIES and (spectrum_column != table_column or counts.max() > 1):
                continue
            found = positions(keys, own[own != ""])
            found = found[found >= 0]
            score = int(np.sum(counts[found] == 1)), len(set(found)), is_text(table[table_column])
            if len(found) and score > best_score:
                best, best_score = Join(table_column, spectrum_column), score
    return best


@dataclass(frozen=True, eq=False)
class Proposal:
    path: Path
    table: DataTable
    join: Join | None


def read_labels(project: Project, path: Path) -> Proposal:
    table = read_table(path)
    return Proposal(path, table, propose_join(with_paths(project), table))


def match_rows(spectra: DataTable, table: DataTable, join: Join) -> Matches:
    nothing, everything = np.empty(0, dtype=int), np.arange(len(table))
    if join.table_column == ROW_ORDER:
        if len(table) != len(spectra):
            raise InputError(
                f"Joining by row order needs a row for each spectrum, but the table has {len(table):,} "
                f"rows and there are {len(spectra):,} spectra."
            )
        return Matches(everything, nothing, nothing)
    keys, wanted = _paired_keys(table[join.table_column], spectra, join.spectrum_column)
    hides_folders = len(set(keys)) < len(
        set(zip(keys, map(tuple, _folders(table[join.table_column])), strict=True))
    )
    if np.array_equal(keys, wanted) and not np.any(keys == "") and not hides_folders:
        # The same names in the same order: repeated observations of a star pair off one to one.
        return Matches(everything, nothing, nothing)
    used = np.isin(keys, wanted[wanted != ""])
    first = positions(keys, keys)
    differs = np.zeros(len(table), dtype=bool)
    for column in table.without(join.table_column).columns.values():
        differs |= (column != column[first]) & ~(is_missing(column) & is_missing(column[first]))
    disputed = used & np.isin(first, first[differs])
    candidates = np.flatnonzero(used & ~disputed if join.duplicates == Duplicates.SKIP else used)
    candidates = candidates[::-1] if join.duplicates == Duplicates.LAST else candidates
    rows = np.append(candidates, -1)[positions(keys[candidates], wanted)]
    return Matches(rows, np.flatnonzero(~used), np.flatnonzero(disputed))


def matched_labels(spectra: DataTable, table: DataTable, join: Join) -> tuple[DataTable, Matches]:
    """The labels of the spectra that match a row, in the spectra's order."""
    matches = match_rows(spectra, table, join)
    if not matches.n_matched:
        raise InputError(f"No row of the label table matches a spectrum {join}.")
    labels = table.take(matches.rows[matches.rows >= 0])
    if join.table_column != "star":
        labels = labels.without(join.table_column)
    if "name" in labels and join.table_column != ROW_ORDER:
        # Joined by file, a table's names are the stars', and several spectra may share one.
        labels = labels.without("name").with_columns({} if "star" in labels else {"star": labels["name"]})
    return labels.renamed({"id": "table_id"}), matches


def join_labels(project: Project, source: Path | str, table: DataTable, join: Join) -> Matches:
    """Give the spectra a table's columns, as a layer that can be removed. `source` is its file, or a name.

    Only a table from the same file takes an earlier layer's place.
    """
    spectra, layers = with_paths(project), project.items(LABELS)
    labels, matches = matched_labels(spectra, table, join)
    name, path = (source, "") if isinstance(source, str) else _layer_for(source.resolve(), layers)
    with project.edit(f"Join labels from {name}") as edit:
        put_labels(
            project, edit, name, labels.with_columns({"id": spectra["id"][matches.rows >= 0]}), path=path
        )
        edit.log(f"Join labels from {name} {join}", join)
    return matches


def _layer_for(path: Path, layers: dict[str, LabelLayer]) -> tuple[str, str]:
    same = [name for name, layer in layers.items() if layer.path == str(path)]
    tails = ["/".join(path.parts[-depth:]) for depth in range(1, len(path.parts) + 1)]
    return next(name for name in (*same, *tails) if name in same or name not in layers), str(path)
