"""Labels that spectra carry in their names or in their header cards."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions, SpectrumFile
from specstudio.io.tables import canonical_name
from specstudio.io.tables.cells import parse_column
from specstudio.io.tables.raw import RawTable
from specstudio.project.origins import counted

_FIELD = re.compile(r"\{([^{}/]+)(?:/([1-9]\d*))?\}")
_NUMBER = r"[-+mp]?\d+(?:[.p]\d+)?"
"""Grids write m0p5 for -0.5."""
_TEXT_FIELDS = ("star", "object", "name", "id")
_MOST_WILDCARDS = 4
"""Each multiplies the ways in which a name can fail to match."""
_PREFIXES = {"t": "teff", "lte": "teff", "g": "logg", "m": "feh", "z": "feh", "xi": "vturb"}


def own_labels(file: SpectrumFile, options: ReadOptions) -> DataTable:
    """Those that the options ask for, in a row for each spectrum."""
    pattern, cards = options.name_labels or "", options.header_labels or ""
    return _of_file(file, pattern, cards) if pattern or cards else DataTable()


@lru_cache(maxsize=8)
def _of_file(file: SpectrumFile, pattern: str, cards: str) -> DataTable:
    cells = {heading: [text] * len(file) for heading, text in cards_of(file, cards).items()}
    return labels_in(file.summary["name"].tolist(), pattern, cells)


def cards_of(file: SpectrumFile, cards: str) -> dict[str, str]:
    """The text of cards listed as "TEFF, feh=M_H", by the label that each gives."""
    items = (item.rpartition("=") for item in cards.split(",") if item.strip())
    return {(label or keyword).strip(): file.card(keyword.strip()) for label, _, keyword in items}


def labels_in(names: Sequence[str], pattern: str, cards: Mapping[str, Sequence[str]]) -> DataTable:
    """A row for each name, from a pattern that may match anywhere in it, and from the text of its cards."""
    columns, remarks = _in_names(names, pattern) if pattern.strip() else ({}, [])
    for heading, cells in cards.items():
        columns[heading] = parse_column(heading, cells, {"."})
        if lacking := [name for name, cell in zip(names, cells, strict=True) if not cell]:
            remarks.append(f"There is no card for {heading} in {counted(lacking)}.")
    # Under the rules of any label table, whose remarks need the names.
    headings = ["star" if canonical_name(heading) == "name" else heading for heading in columns]
    raw = RawTable(["name", *headings], [np.array(names), *columns.values()], [""] * (len(columns) + 1))
    table = raw.tidy()
    return replace(table.without("name").renamed({"id": "table_id"}), remarks=(*remarks, *table.remarks))


def _in_names(names: Sequence[str], pattern: str) -> tuple[dict[str, Column], list[str]]:
    fields, expression = _compiled(pattern)
    found = [expression.search(name) for name in names]
    columns = {}
    for group, (heading, divisor) in enumerate(fields, 1):
        cells = [match[group] if match else "" for match in found]
        is_text = canonical_name(heading) in _TEXT_FIELDS
        columns[heading] = (
            np.array(cells) if is_text else np.array(list(map(_number, cells))) / int(divisor or 1)
        )
    unfit = [name for name, match in zip(names, found, strict=True) if not match]
    return columns, [f"The pattern does not fit {counted(unfit)}."] if unfit else []


def _compiled(pattern: str) -> tuple[list[tuple[str, str]], re.Pattern[str]]:
    fields, between = _FIELD.findall(pattern), _FIELD.split(pattern.strip("* "))[::3]
    if not fields or set("{}") & set("".join(between)):
        raise InputError(
            f"Cannot use the pattern '{pattern}'. Put each label in braces: t{{teff}}_g{{logg}}."
        )
    groups = [
        "(.+?)" if canonical_name(heading) in _TEXT_FIELDS else f"({_NUMBER})(?!\\d)" for heading, _ in fields
    ]
    texts = [".*?".join(map(re.escape, text.split("*"))) for text in between]
    if "".join(between).count("*") + groups.count("(.+?)") > _MOST_WILDCARDS:
        raise InputError(f"A pattern may have {_MOST_WILDCARDS} wildcards and text labels in all.")
    groups[-1] += "$" if groups[-1] == "(.+?)" and not texts[-1] else ""
    return fields, re.compile("".join(map("".join, zip(texts, [*groups, ""], strict=True))), re.IGNORECASE)


def _number(cell: str) -> float:
    return float(cell.lower().lstrip("p").replace("m", "-").replace("p", ".") or "nan")


def suggested_pattern(names: Sequence[str]) -> str:
    """The first name, with a field for each number that differs among the names, if any does."""
    split = [re.split(r"((?:(?<!\d)-|\+)?\d+(?:\.\d+)?)", name) for name in names]
    alike, pattern, used = [it for it in split if len(it) == len(split[0])], split[0][0], set[str]()
    for place in range(1, len(split[0]), 2):
        number, word = split[0][place], re.split(r"[\W_]", split[0][place - 1].rstrip("_=").lower())[-1]
        if len({it[place] for it in alike}) > 1:
            label = _PREFIXES.get(word) or (canonical_name(word) if word[1:] else "")
            label = label if label and label not in used else f"label{len(used) + 1}"
            number = f"{{{label}}}"
            used.add(label)
        pattern += number + split[0][place + 1]
    return pattern if used else ""
