"""Giving a project's spectra the labels in their names and headers, as a layer."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import CARD_PREFIX
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable, is_missing
from specstudio.io.tables import canonical_name
from specstudio.project.catalogue import LABELS, LabelLayer, check_any_chosen, entries, top_rank
from specstudio.project.own_labels import cards_of, labels_in, suggested_pattern
from specstudio.project.sources import open_source
from specstudio.project.store import Project
from specstudio.project.threads import map_in_threads

_SAMPLED_FILES = 8


@dataclass(frozen=True)
class Offer:
    pattern: str
    cards: dict[str, str]
    """As `header_cards` gives them."""


def offer_labels(project: Project) -> Offer:
    check_any_chosen(rows := entries(project))
    return Offer(suggested_pattern(rows["name"].tolist()), header_cards(project))


def header_cards(project: Project) -> dict[str, str]:
    """The keywords to offer, each with a value that it has, from a few files spread over the project."""
    keys, cards = list(dict.fromkeys(entries(project)["source"].tolist())), dict[str, str]()
    for key in keys[:: -(-len(keys) // _SAMPLED_FILES) or 1]:
        with suppress(InputError):
            for keyword, text in open_source(project, key).cards().items():
                if text:
                    cards.setdefault(keyword, text)
    return cards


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
        edit.put(LABELS, LabelLayer(table, top_rank(project, layer), pattern=pattern, cards=cards), layer)
        edit.log(f"Take labels from names and headers: {layer}")
    return count


def take_cards_again(project: Project, progress: Progress = SILENT) -> None:
    """After files have changed, or labels from their headers would keep the old values."""
    with project.edit("Read header cards again") as edit:
        for name, layer in project.items(LABELS).items():
            if layer.cards.strip():
                table = found_labels(project, layer.pattern, layer.cards, progress).without("name")
                edit.put(LABELS, replace(layer, table=table), name)


def add_header_column(project: Project, keyword: str, progress: Progress = SILENT) -> str:
    """Read a card from every file. Returns the column's name, which for TEFF is `header_teff`."""
    name = canonical_name(CARD_PREFIX + re.sub(r"\W+", "_", keyword))
    take_labels(project, "", f"{name}={keyword}", progress)
    return name
