"""What the columns of results are called, how they are titled, and the groups in which they are listed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from specstudio.engine.label_text import CARD_PREFIX, RESULT_WORDS, is_derived, label_title, usual_unit
from specstudio.engine.psm.labels import is_circumstance
from specstudio.engine.table import DataTable, is_missing
from specstudio.project.circumstances import STATED

BOOKKEEPING = ("id", "source", "source_row", "reading", "pointed", *STATED)
"""Columns that tie a row to its file. `reading` changes with the file's contents and with how it is read.
`pointed` says that the user gave its position, which no label table then changes."""
FILE_FACTS = (
    *("file", "format", "n_pixels", "wave_min", "wave_max"),
    *("medium", "frame", "resolving_power", "has_errors"),
)
"""Columns that say how a file was read. No label table can overwrite them."""
LABELS_GROUP, OBSERVATION_GROUP, CARDS_GROUP, FILE_GROUP = "Labels", "Observation", "Header cards", "File"
_OBSERVATION = ("name", "star", "object", "instrument", "snr", "airmass", "night", "mjd", "ra", "dec")
_DETAIL = re.compile(
    r"e_.*_(stat|sys|scale|repeat)|[a-z]+_((upper|corr|n)_.*|.*_median|notes|reason|template)"
)
_TITLES = {"chi2_reduced": "reduced χ²", "rv": "velocity", "height": "peak height"}
_ERROR_PARTS = {"stat": "Statistical", "sys": "Systematic", "scale": "Scale", "repeat": "Repeat"}


@dataclass(frozen=True)
class ResultKind:
    """Its X is the column `prefix_X`, and the error of that `e_prefix_X`."""

    prefix: str
    group: str
    panel: str
    """Where it is computed."""

    @property
    def word(self) -> str:
        return RESULT_WORDS[self.prefix]

    def column(self, name: str) -> str:
        return f"e_{self.prefix}_{name[2:]}" if name.startswith("e_") else f"{self.prefix}_{name}"

    @property
    def unflagged(self) -> str:
        """The condition for spectra that have this result, with no flag that casts doubt on it."""
        return f"{self.prefix}_flagged == no"


FIT = ResultKind("fit", "Fit", "Fit")
RATIO = ResultKind("ratio", "Flux ratios", "Thermometer")
VELOCITY = ResultKind("velocity", "Velocities", "Phase")
CEPHEID = ResultKind("cepheid", "Cepheid phases", "Phase")
SYNTHESIS = ResultKind("synthesis", "Abundances", "Synthesis")
RESULT_KINDS = {kind.prefix: kind for kind in (FIT, RATIO, VELOCITY, CEPHEID, SYNTHESIS)}


def result_kind(name: str) -> ResultKind | None:
    """The result that a column of this name would be part of."""
    prefix, _, rest = name.removeprefix("e_").partition("_")
    return RESULT_KINDS.get(prefix) if rest else None


def label_of(name: str) -> str:
    """ "teff" for `teff`, `fit_teff` and their errors."""
    name = name.removeprefix("e_")
    return name.partition("_")[2] if result_kind(name) else name


def results_in(table: DataTable) -> list[ResultKind]:
    return [kind for kind in RESULT_KINDS.values() if kind.column("flagged") in table]


def is_label(name: str) -> bool:
    """Whether it may describe the star itself: no error, date, position, identifier, card or result."""
    listed = name in (*BOOKKEEPING, *FILE_FACTS, *_OBSERVATION)
    return not (listed or is_circumstance(name) or is_derived(name))


def is_detail(name: str) -> bool:
    """Whether it is a part of a result that few need, such as the statistical part of an error."""
    return result_kind(name) is not None and bool(_DETAIL.fullmatch(name))


def column_title(table: DataTable, name: str) -> str:
    """ "fit_teff" as "Fitted Teff", and "e_feh" as "Error of [Fe/H]". It has no unit."""
    if name.startswith("e_"):
        stem, _, part = name[2:].rpartition("_")
        if part in _ERROR_PARTS and stem:
            return f"{_ERROR_PARTS[part]} error of {_in_sentence(table, stem)}"
        return f"Error of {_in_sentence(table, name[2:])}"
    if name.startswith(CARD_PREFIX):
        return f"Card {name.removeprefix(CARD_PREFIX).upper()}"
    if (kind := result_kind(name)) is None:
        return label_title(name)
    own = name.removeprefix(f"{kind.prefix}_")
    if own in ("flags", "flagged", "trained", "reason", "notes"):
        return f"{own.capitalize()} ({kind.group})"
    if own.startswith("upper_"):
        return f"Upper limit of {kind.word.lower()} {label_title(own.removeprefix('upper_'))}"
    return f"{kind.word} {_TITLES.get(own) or label_title(own)}"


def _in_sentence(table: DataTable, name: str) -> str:
    title = column_title(table, name)
    return title[0].lower() + title[1:] if result_kind(name) else title


def column_unit(table: DataTable, name: str) -> str:
    return table.units.get(name) or usual_unit(label_of(name))


def column_groups(table: DataTable) -> dict[str, list[str]]:
    """The columns that hold anything, by the title of their group: labels, each result, and the rest."""
    results = results_in(table)
    titles = LABELS_GROUP, *(kind.group for kind in results), OBSERVATION_GROUP, CARDS_GROUP, FILE_GROUP
    groups: dict[str, list[str]] = {title: [] for title in titles}
    for name in sorted(filled(table, table.without(*BOOKKEEPING).columns), key=is_detail):
        if (kind := result_kind(name)) and kind in results:
            groups[kind.group].append(name)
        elif name in _OBSERVATION or name in FILE_FACTS:
            groups[FILE_GROUP if name in FILE_FACTS else OBSERVATION_GROUP].append(name)
        else:
            groups[CARDS_GROUP if name.startswith(CARD_PREFIX) else LABELS_GROUP].append(name)
    groups[OBSERVATION_GROUP].sort(key=_OBSERVATION.index)
    return {title: names for title, names in groups.items() if names}


def filled(table: DataTable, names: Iterable[str]) -> list[str]:
    """Those of these columns that hold a value. Most show it in their first row."""
    return [
        name for name in names if not (is_missing(table[name][:1]).all() and is_missing(table[name]).all())
    ]
