"""Spectra on one grid, with a row of labels for each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from specstudio.engine.arrays import Bools, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable


@dataclass(frozen=True, eq=False)
class Library:
    rows: DataTable
    stack: SpectrumStack
    skipped: DataTable = field(default_factory=DataTable)
    """`id`, `name` and `reason` of the spectra that were asked for and could not be used."""

    def __len__(self) -> int:
        return len(self.stack)

    def take(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, rows=self.rows.take(rows), stack=self.stack.take(rows))

    def skipped_summary(self) -> str:
        """How many were skipped, and the commonest reason. Empty if none was."""
        if not len(self.skipped):
            return ""
        [(reason, _)] = Counter(self.skipped["reason"].tolist()).most_common(1)
        name, count = self.skipped["name"][self.skipped["reason"] == reason][0], len(self.skipped)
        return f"{count:,} of {count + len(self):,} spectra cannot be used, such as {name}. {reason}"

    def without_failed(self, outcomes: Sequence[object]) -> Self:
        """Skip each row whose outcome is an error, as `map_spectra` gives them. Raises if none is left."""
        failed = np.array([isinstance(outcome, InputError) for outcome in outcomes])
        if not failed.any():
            return self
        reasons = np.array([str(outcome) for outcome in outcomes if isinstance(outcome, InputError)])
        skipped = DataTable({name: self.rows[name][failed] for name in ("id", "name")} | {"reason": reasons})
        rest = replace(self.take(~failed), skipped=DataTable.concatenate([self.skipped, skipped]))
        if not len(rest):
            raise InputError(rest.skipped_summary())
        return rest
