"""A project's columns as they were at one moment. Unlike `columns`, it imports none of the methods."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import Selection, Subset, in_subset, passing, subset_of
from specstudio.project.column_names import ResultKind, result_kind
from specstudio.project.quantities import UnknownColumn, terms
from specstudio.project.results import Staleness
from specstudio.project.store import Project
from specstudio.project.where import comparisons, rows_where


@dataclass(frozen=True)
class LeftOut:
    """A result, or a part of one, that is out of date."""

    kind: ResultKind
    staleness: Staleness
    n_spectra: int

    def __str__(self) -> str:
        count, them = (
            ("1 result is", "it") if self.n_spectra == 1 else (f"{self.n_spectra:,} results are", "them")
        )
        return (
            f"{self.kind.group}: {count} left out. {self.staleness} "
            f"Compute {them} again in the {self.kind.panel} panel."
        )


@dataclass(frozen=True, eq=False)
class Columns:
    """Its methods are quick enough for the window's own thread."""

    table: DataTable
    left_out: tuple[LeftOut, ...] = ()

    def passing(self, project: Project, selection: Selection) -> Bools:
        """The rows that a selection picks, whose condition may name results."""
        try:
            keep = rows_where(self.table, selection.where)
        except UnknownColumn as error:
            if (kind := result_kind(error.name)) is None or kind.column("flags") in self.table:
                raise
            reasons = [str(each) for each in self.left_out if each.kind is kind]
            absent = f"There is no {error.name} yet. The {kind.panel} panel computes it."
            raise InputError(reasons[0] if reasons else absent) from error
        return keep & in_subset(project, selection.subset, self.table["id"])

    def subset(self, project: Project, selection: Selection) -> Subset:
        """What `save_subset` is to keep of a selection.

        One that rests on a result holds its spectra as they are now. If it followed the result, a job on
        those spectra would change the very choice that it was given.
        """
        keep = self.passing(project, selection)
        named = [name for it in comparisons(selection.where) for name in terms(self.table, it.quantity)]
        with suppress(InputError):
            if not any(map(result_kind, named)) and np.array_equal(keep, passing(project, selection)):
                return subset_of(project, selection)
        within = f", among {selection.subset}" if selection.subset else ""
        by_residual = self.cuts_on_residual(project, selection)
        return Subset(ids=self.table["id"][keep], chosen_by=selection.where + within, by_residual=by_residual)

    def cuts_on_residual(self, project: Project, selection: Selection) -> bool:
        """Whether it, or its subset, limits the difference of a result from another column."""
        compared = (terms(self.table, it.quantity) for it in comparisons(selection.where))
        cuts = any(len(names) == 2 and any(map(result_kind, names)) for names in compared)
        return cuts or subset_of(project, selection).by_residual
