"""Batches: a row for each of any number of spectra, in flat memory, resumable, on any executor."""

from specstudio.project.batch.in_project import each_spectrum, run_on_rows
from specstudio.project.batch.work import Item, Row, Work, failure, failure_summary
from specstudio.project.batch.workers import BatchSettings

__all__ = [
    "BatchSettings",
    "Item",
    "Row",
    "Work",
    "each_spectrum",
    "failure",
    "failure_summary",
    "run_on_rows",
]
