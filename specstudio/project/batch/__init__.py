"""Batches: a row for each of any number of spectra, in flat memory, resumable, on any executor."""

from specstudio.project.batch.chunks import Piece
from specstudio.project.batch.run import BatchResult, pieces_of, run_batch, run_on_rows
from specstudio.project.batch.work import Item, Row, Work, failure, failure_summary
from specstudio.project.batch.workers import BatchSettings

__all__ = [
    "BatchResult",
    "BatchSettings",
    "Item",
    "Piece",
    "Row",
    "Work",
    "failure",
    "failure_summary",
    "pieces_of",
    "run_batch",
    "run_on_rows",
]
