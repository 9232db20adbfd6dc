"""Giving a project's spectra the labels in their names and headers, as a layer."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable, is_missing
from specstudio.project.catalogue import check_any_chosen, entries, put_labels
from specstudio.project.own_labels import cards_of, labels_in, suggested_pattern
from specstudio.project.sources import open_source
from specstudio.project.store import Project
from specstudio.project.threads import map_in_threads


@dataclass(frozen=True)
class Offer:
    pattern: str
    cards: dict[str, str]
    """Of the first file."""


def offer_labels(project: Project) -> Offer:
    check_any_chosen(rows := entries(project))
    cards = {}
    with suppress(InputError):
        cards = {
            key: text for key, text in open_source(project, str(rows["source"][0])).cards().items() if text
        }
    return Offer(suggested_pattern(rows["name"].tolist()), cards)


def found_labels(project: Project, pattern: str, cards: str, progress: Progress = SILENT) -> DataTable:
    """`id`, `name` and the labels."""
    rows = entries(project)
    keys, which = np.unique(rows["source"], return_inverse=True)
    cells = {}
    if cards.strip():
        found = map_in_threads(
            lambda key: cards_of(open_source(project, key), cards), keys.tolist(), progress
        )
        values = DataTable.from_rows([{} if isinstance(own, InputError) else own for own in found])
        cells = {heading: column[which].tolist() for heading, column in values.columns.items()}
    labels = labels_in(rows["name"].tolist(), pattern, cells)
    return replace(labels, columns={"id": rows["id"], "name": rows["name"], **labels.columns})


def take_labels(project: Project, pattern: str, cards: str, progress: Progress = SILENT) -> int:
    """Returns how many spectra got any."""
    table = found_labels(project, pattern, cards, progress).without("name")
    count = int(np.sum(np.any([~is_missing(it) for it in table.without("id").columns.values()], axis=0)))
    if not count:
        raise InputError("No spectrum has these labels in its name or its header.")
    layer = ", ".join(filter(None, (pattern.strip(), cards.strip())))
    with project.edit(f"Take labels from {layer}") as edit:
        put_labels(project, edit, layer, table)
        edit.log(f"Take labels from names and headers: {layer}")
    return count
