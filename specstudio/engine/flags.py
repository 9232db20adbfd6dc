"""The one kind of flag: a word in a table's `flags` column, which knows what it means."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Self

import numpy as np

from specstudio.engine.arrays import Bools, Column


class Flag(StrEnum):
    """Each method lists its own in a subclass, as `POOR_FIT = "poor_fit", "What it means."`.

    A third item, True, marks a flag that informs but casts no doubt on the result.
    """

    meaning: str
    harmless: bool

    def __new__(cls, word: str, meaning: str = "", harmless: bool = False) -> Self:
        flag = str.__new__(cls, word)
        flag._value_, flag.meaning, flag.harmless = word, meaning, harmless
        return flag

    @classmethod
    def among(cls, text: str) -> tuple[Self, ...]:
        """Those of this method's flags that a cell holds."""
        words = text.split()
        return tuple(flag for flag in cls if flag in words)

    @classmethod
    def doubtful(cls) -> tuple[Self, ...]:
        return tuple(flag for flag in cls if not flag.harmless)


def flag_text(flags: Iterable[Flag]) -> str:
    """As a cell holds them."""
    return " ".join(dict.fromkeys(flags))


def has_flag(column: Column, *flags: Flag) -> Bools:
    """The rows of a `flags` column that hold any of these."""
    cells, which = np.unique(column, return_inverse=True)
    return np.array([not set(flags).isdisjoint(cell.split()) for cell in cells.tolist()], dtype=bool)[which]
