"""What a batch asks of its work, and how the answers become a table."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.source import UnreadableFile

DIGEST = "(digest)"
"""In the row of each spectrum that reached the work. Copies have the same."""
NOTICES = "(notices)"
"""In the first row of each piece of a file that has any: the fields of each."""

Row = dict[str, Any]
"""Plain numbers and text, by column name."""
Task = Callable[[Any], list[Row]]
"""A frozen dataclass that is called on the work. Its fields and the work's decide its rows."""


class Item(NamedTuple):
    spectrum: Spectrum
    labels: Row
    """Its row of the catalogue: what its file says, and its labels."""


class Work(Protocol):
    """A frozen dataclass whose fields hold all that decides the results. It is sent to the workers."""

    def __call__(self, items: Iterable[Item]) -> Iterable[Row]:
        """A row for each item, in order; `failure(error)` for one that cannot be done."""

    def blank_row(self) -> Row:
        """Every column in order, `flags` among them, with the value that a failed spectrum gets."""

    def units(self) -> dict[str, str]: ...


def failure(error: InputError) -> Row:
    return {"flags": "failed", "reason": error.reason if isinstance(error, UnreadableFile) else str(error)}


def table_of_results(work: Work, rows: Sequence[Row]) -> DataTable:
    blank = {"name": "", **work.blank_row(), "file": "", "reason": "", DIGEST: 0}
    return DataTable.from_rows([blank | row | {NOTICES: 0} for row in rows], work.units()).without(NOTICES)


def failure_summary(table: DataTable) -> str:
    """How many rows of a batch's table failed, and why the first did. Empty if none did."""
    failed = table.take(table["reason"] != "")
    if not len(failed):
        return ""
    return (
        f"No result for {len(failed):,} of {len(table):,} spectra. {failed['name'][0]}: {failed['reason'][0]}"
    )
