"""Which star each spectrum is of, and what the user has decided about it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Ints
from specstudio.engine.star_names import find_star, star_key
from specstudio.engine.stars import stated_names
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import ENTRIES, LABELS, NO_IDS, merge_labels, positions
from specstudio.project.cepheids.stars import STARS
from specstudio.project.store import Project, Shelf

LAYER = "the Phase panel"
GIVEN_LABELS = ("teff", "logg", "phase", "logp", "feh", "ra", "dec", "e_teff")
NO_STAR = "-"
UNDECIDED: dict[str, Any] = {"match": "", "group": -1, "shift": np.nan, "excluded": False}
"""A star's key or NO_STAR, a group made by hand, the adopted shift, and whether it is left out."""

DECISIONS = Shelf("cepheid_decisions", DataTable)
_NO_DECISIONS = DataTable({"id": NO_IDS} | {name: np.array([value])[:0] for name, value in UNDECIDED.items()})


def stored_decisions(project: Project) -> DataTable:
    return project.get(DECISIONS) or _NO_DECISIONS


def decisions_for(decisions: DataTable, ids: Ints) -> DataTable:
    found = positions(decisions["id"], ids)
    return DataTable({name: np.append(decisions[name], value)[found] for name, value in UNDECIDED.items()})


def decided(decisions: DataTable, ids: Ints, **changes: object) -> DataTable:
    """`decisions` with new values, one for all or one each, for these spectra."""
    new = {name: np.broadcast_to(np.asarray(value), len(ids)) for name, value in changes.items()}
    rows = decisions_for(decisions, ids).with_columns({"id": ids, **new})
    return DataTable.concatenate([decisions.take(~np.isin(decisions["id"], ids)), rows])


def own_catalogue(project: Project) -> DataTable:
    """The catalogue without the labels made here, which must not feed back into themselves."""
    return project.derived(_without_own_labels, ENTRIES, LABELS)


def _without_own_labels(project: Project) -> DataTable:
    table = merge_labels(project, without=LAYER)
    blank = dict.fromkeys(("mjd", *GIVEN_LABELS), np.nan) | {"instrument": "", "object": ""}
    numeric = table.numeric_names()
    absent = [name for name in blank if name not in (table if blank[name] == "" else numeric)]
    return table.with_columns({name: np.full(len(table), blank[name]) for name in absent})


def match_stars(table: DataTable, decisions: DataTable, keys: Iterable[str]) -> Column:
    """Each spectrum's star key, or "". The user's choice wins, then its object, then its file's name."""
    known = set(keys)
    names, which = np.unique(stated_names(table), return_inverse=True)
    matches = np.array([find_star([name], known) or "" for name in names.tolist()], dtype=object)[which]
    # A file's name speaks only where the header names no star, or "RS Pup" could pass for its neighbour.
    for row in np.flatnonzero((matches == "") & (names[which] == "")) if known else ():
        matches[row] = find_star([str(table["name"][row]), str(table["file"][row])], known) or ""
    chosen = decisions_for(decisions, table["id"])["match"]
    matches = np.where(np.isin(chosen, list(known)), chosen, matches.astype(str))
    return np.where(chosen == NO_STAR, "", matches)


def matches(project: Project) -> Column:
    """The star key of each row of `own_catalogue`."""
    return project.derived(_matches, ENTRIES, LABELS, STARS, DECISIONS)


def _matches(project: Project) -> Column:
    return match_stars(own_catalogue(project), stored_decisions(project), project.keys(STARS))


def unknown_stars(project: Project) -> list[str]:
    """The objects of unmatched spectra, once each."""
    names = stated_names(own_catalogue(project))[matches(project) == ""]
    spelled = {star_key(name): name for name in dict.fromkeys(names.tolist())}
    return [name for key, name in spelled.items() if key and project.get(STARS, key) is None]
