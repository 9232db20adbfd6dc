"""Tying the rows of a label table to spectra."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.errors import InputError, note
from specstudio.engine.star_names import spectrum_key
from specstudio.engine.table import DataTable, as_text, is_missing, is_text
from specstudio.io.spectra import SPECTRUM_SUFFIXES, open_spectra
from specstudio.io.tables import read_table
from specstudio.project.catalogue import (
    BOOKKEEPING,
    FILE_FACTS,
    LABELS,
    OWN_SOURCE,
    catalogue,
    positions,
    put_labels,
)
from specstudio.project.identity import is_numbered
from specstudio.project.name_parts import Part, marked, parts_of, split_at, telling_parts
from specstudio.project.sources import SOURCES
from specstudio.project.store import Project

ROW_ORDER = "row order"
_SAMPLE, _PART_SAMPLE = 300, 30
"""Spectra on which pairs of columns are tried, and parts of names."""
_IDENTITIES = ("name", "file", "object", "star")
_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, SPECTRUM_SUFFIXES))})(\.gz)?$")
_SLASH = re.compile(r"[/\\](?=.*\.)")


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
    part: Part | None = None
    """Only this part of the spectrum's text counts."""

    def __str__(self) -> str:
        if self.table_column == ROW_ORDER:
            return "by row order"
        return f"by '{self.table_column}' = {'part of ' * bool(self.part)}spectrum {self.spectrum_column}"


@dataclass(frozen=True, eq=False)
class Matches:
    join: Join
    rows: Ints
    """The table's row for each spectrum, or -1."""
    unmatched_rows: Ints
    duplicate_rows: Ints
    """Rows that share a spectrum's key with another row, and differ from it."""

    @property
    def n_matched(self) -> int:
        return int(np.count_nonzero(self.rows >= 0))

    def shortfall(self) -> str:
        unmatched, count = len(self.rows) - self.n_matched, len(self.duplicate_rows)
        disputed = f" {count:,} rows repeat a key with other values." if count else ""
        return (
            f"{unmatched:,} of {len(self.rows):,} spectra got no labels {self.join}.{disputed}"
            if unmatched
            else ""
        )


def _key(text: str) -> str:
    stem = _SUFFIX.sub("", _SLASH.split(text.strip().lower())[-1])
    return spectrum_key(stem)


def _keys(column: Column) -> Column:
    texts, which = np.unique(as_text(column), return_inverse=True)
    return np.array([_key(text) for text in texts.tolist()], dtype=str)[which]


def _tails(path: str, key: str) -> list[str]:
    """The key under all of the path's folders, then under one fewer, and so on down to the last."""
    folders = [part for part in _SLASH.split(path.lower())[:-1] if part.strip(".")]
    return ["/".join([*folders[start:], key]) for start in range(len(folders))]


def _by_folder(paths: Column, keys: Column, spectrum_paths: Column, wanted: Column) -> tuple[Column, Column]:
    """The keys of a table's rows and of the spectra, each with the most folders that the other side has too.

    If no row shares a folder with its spectrum, the paths are from another machine, and are ignored.
    """
    listed, loaded = list(map(_tails, paths, keys)), list(map(_tails, spectrum_paths, wanted))
    shared = set(chain(*listed)) & set(chain(*loaded))

    def deepest(tails: list[str], otherwise: str) -> str:
        return next((tail for tail in tails if tail in shared), otherwise)

    keys = np.where([bool(tails and shared) for tails in listed], "", keys)
    return np.array(list(map(deepest, listed, keys))), np.array(list(map(deepest, loaded, wanted)))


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
            has_label = not {"teff", "logg", "feh", "id"}.isdisjoint(table.columns)
            return has_label or any(is_text(column) for column in table.columns.values())
    return False


def propose_join(spectra: DataTable, table: DataTable) -> Join | None:
    """The pair of columns that ties the most spectra to one row each, if any pair ties some."""
    sample = _sample(spectra, _SAMPLE)
    wanted = {name: _keys(sample[name]) for name in key_columns(spectra)}
    best, best_score = None, (0, 0, 0)
    for table_column in key_columns(table):
        keys, counts = np.unique(_keys(table[table_column]), return_counts=True)
        for spectrum_column, own in wanted.items():
            # Unrelated columns can share values, such as row numbers or spectral types.
            if spectrum_column not in _IDENTITIES and (
                spectrum_column.removeprefix("table_") != table_column or counts.max() > 1
            ):
                continue
            found = positions(keys, own[own != ""])
            found = found[found >= 0]
            score = int(np.sum(counts[found] == 1)), len(set(found)), is_text(table[table_column])
            if len(found) and score > best_score:
                best, best_score = Join(table_column, spectrum_column), score
    return best if 2 * max(best_score[:2]) >= len(sample) else _propose_part(spectra, table) or best


def _sample(spectra: DataTable, count: int) -> DataTable:
    return spectra.take(np.unique(np.linspace(0, len(spectra) - 1, min(len(spectra), count)).astype(int)))


def _propose_part(spectra: DataTable, table: DataTable) -> Join | None:
    """The part of the names that a column holds, if there is just one way to pair most of them."""
    names = _sample(spectra, _PART_SAMPLE)["name"].tolist()
    if "source_row" in spectra and is_numbered(spectra).any():
        return None
    parts = parts_of(names)
    pairings: dict[tuple[int, ...], Join] = {}
    for column in key_columns(table):
        keys = _keys(table[column]).tolist()
        counts = Counter(keys)
        rows = {key: row for row, key in enumerate(keys) if key and counts[key] == 1}
        for part, found in telling_parts(names, parts, column, lambda text: rows.get(_key(text), -1)).items():  # noqa: B023
            pairings.setdefault(found, Join(column, part=part))
    sizes = {found: sum(row >= 0 for row in found) for found in pairings}
    best = [found for found, size in sizes.items() if size == max(sizes.values())]
    if len(best) != 1:
        return None
    join = pairings[best[0]]
    # Files counted from 0 would all but fit rows counted from 1.
    counts_rows = not is_text(table[join.table_column]) and np.all(np.diff(table[join.table_column]) == 1)
    return None if counts_rows and match_rows(spectra, table, join).n_matched < len(spectra) else join


def part_choices(spectra: DataTable, column: str, chosen: Part | None = None) -> dict[str, Part]:
    """The ways to cut a column's texts, each shown on the first."""
    names = as_text(_sample(spectra, _PART_SAMPLE)[column]).tolist()
    parts = parts_of(names)
    differing = [part for part, texts in parts.items() if len(set(texts)) > 1 or not names[1:]]
    # Of the ways that cut the first text alike, the one that cuts the most others stands last, and is kept.
    filled = sorted(differing, key=lambda part: sum(map(bool, parts[part])))
    ways = {marked(names[0], part): part for part in [*filled, *filter(None, [chosen])]}
    return dict(sorted(ways.items(), key=lambda way: len(split_at(names[0], way[1])[1])))


def join_for(spectra: DataTable, table: DataTable) -> Join:
    """By the columns that match or, for one stack or list whose spectra are only numbered, by row order."""
    if join := propose_join(spectra, table):
        if join.part:
            note(f"The labels were joined {join}: {marked(str(spectra['name'][0]), join.part)}.")
        return join
    names = spectra["name"].tolist()
    are_counted = all(name.endswith((f"-{n}", f"_{n}")) for n, name in enumerate(names, 1)) or not names[1:]
    if not are_counted or len(table) != len(spectra) or len(set(spectra["path"].tolist())) > 1:
        raise InputError(
            f"No column of the label table matches the spectra's names or files, such as '{names[0]}'. "
            "Add a column that does, or say where it stands in the names: --name-labels 'm{id}V'."
        )
    note("The spectra have no names, so the labels were joined by row order.")
    return Join(ROW_ORDER)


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
        return Matches(join, everything, nothing, nothing)
    texts, own = as_text(table[join.table_column]), as_text(spectra[join.spectrum_column])
    if join.part:
        own = np.array([split_at(text, join.part)[1] for text in own.tolist()], dtype=str)
    keys, wanted = _keys(texts), _keys(own)
    if any(map(_SLASH.search, texts.tolist())):
        is_file = "path" in spectra and (join.spectrum_column == "file" or not any(map(_SLASH.search, own)))
        keys, wanted = _by_folder(texts, keys, spectra["path"] if is_file else own, wanted)
    elif np.array_equal(keys, wanted) and not np.any(keys == ""):
        # The same names in the same order: repeated observations of a star pair off one to one.
        return Matches(join, everything, nothing, nothing)
    used = np.isin(keys, wanted[wanted != ""])
    first = positions(keys, keys)
    differs = np.zeros(len(table), dtype=bool)
    for column in table.without(join.table_column).columns.values():
        differs |= (column != column[first]) & ~(is_missing(column) & is_missing(column[first]))
    disputed = used & np.isin(first, first[differs])
    candidates = np.flatnonzero(used & ~disputed if join.duplicates == Duplicates.SKIP else used)
    candidates = candidates[::-1] if join.duplicates == Duplicates.LAST else candidates
    rows = np.append(candidates, -1)[positions(keys[candidates], wanted)]
    return Matches(join, rows, np.flatnonzero(~used), np.flatnonzero(disputed))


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
    return labels.renamed({"id": "table_id"} | OWN_SOURCE), matches


def join_labels(project: Project, source: Path | str, table: DataTable, join: Join) -> Matches:
    """Give the spectra a table's columns, as a layer that can be removed. `source` is its file, or a name.

    Only a table from the same file takes an earlier layer's place.
    """
    spectra = with_paths(project)
    labels, matches = matched_labels(spectra, table, join)
    name, path = (source, "") if isinstance(source, str) else _layer_for(project, source.resolve())
    labels = labels.with_columns({"id": spectra["id"][matches.rows >= 0]})
    with project.edit(f"Join labels from {name}") as edit:
        put_labels(project, edit, name, labels, path=path)
        edit.log(f"Join labels from {name} {join}", join)
    return matches


def _layer_for(project: Project, path: Path) -> tuple[str, str]:
    layers = project.items(LABELS)
    same = [name for name, layer in layers.items() if layer.path == str(path)]
    tails = ["/".join(path.parts[-depth:]) for depth in range(1, len(path.parts) + 1)]
    return next(name for name in (*same, *tails) if name in same or name not in layers), str(path)
