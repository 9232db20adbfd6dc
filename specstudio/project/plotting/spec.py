"""What a plot of columns shows, and how that is put in words."""

from dataclasses import dataclass, replace

from specstudio.engine.label_text import with_unit
from specstudio.engine.table import DataTable, is_text
from specstudio.io.tables import find_column
from specstudio.project.column_names import ResultKind, column_title, filled, result_kind, results_in
from specstudio.project.quantities import UnknownColumn, quantity_title, quantity_unit, terms


@dataclass(frozen=True)
class Along:
    """What an axis, or the colour, stands for."""

    quantity: str = ""
    """A column, a difference such as "fit_teff - teff", or nothing."""
    log: bool = False
    reverse: bool = False


@dataclass(frozen=True)
class PlotSpec:
    """Projects store it."""

    x: Along = Along()
    y: Along = Along()
    """Without a quantity, the plot is a histogram of x."""
    colour: Along = Along()
    by: str = ""
    """A column such as `star` or `night`: a point then stands for all spectra that share its value."""
    scatter: bool = False
    """With `by`, plot the standard deviation and not the mean."""
    error_bars: bool = True
    flagged: bool = True
    """Whether flagged results are shown."""

    @property
    def subject(self) -> str:
        """The quantity that the plot is about."""
        return self.y.quantity or self.x.quantity

    def results(self, table: DataTable) -> list[ResultKind]:
        """Those that place the points."""
        names = [name for it in (self.y, self.x) if it.quantity for name in terms(table, it.quantity)]
        return list(dict.fromkeys(filter(None, map(result_kind, names))))

    def within(self, table: DataTable) -> "PlotSpec | None":
        """Without a colour or grouping that the table lacks. None if it lacks an axis."""

        def holds(quantity: str) -> bool:
            try:
                return bool(quantity and terms(table, quantity))
            except UnknownColumn:
                return False

        if not (holds(self.x.quantity) and holds(self.subject)):
            return None
        colour = self.colour if holds(self.colour.quantity) else Along()
        by = self.by if holds(self.by) else ""
        return replace(self, colour=colour, by=by, scatter=self.scatter and bool(by))


def known_label(table: DataTable, name: str) -> str | None:
    """The label that a result's column measures, if any spectrum has it: `teff` for `fit_teff`."""
    if (kind := result_kind(name)) is None or f"e_{name}" not in table:
        return None
    label = find_column(table.columns, name.removeprefix(f"{kind.prefix}_"))
    return label if label and not is_text(table[label]) and filled(table, [label]) else None


def plotted_columns(table: DataTable, spec: PlotSpec) -> list[str]:
    """The columns that place a point, and the flags of their results."""
    names = [name for it in (spec.y, spec.x) if it.quantity for name in terms(table, it.quantity)]
    flags = [name for kind in spec.results(table) if (name := kind.column("flags")) in table]
    return list(dict.fromkeys([*names, *flags]))


def title_of(table: DataTable, quantity: str) -> str:
    """As `quantity_title`, but a label that a result also measures is called known."""
    first, *second = terms(table, quantity)
    if second and (kind := result_kind(first)) and known_label(table, first) == second[0]:
        return f"{kind.word} − known {column_title(table, second[0])}"
    if not second and any(known_label(table, kind.column(first)) for kind in results_in(table)):
        return f"Known {column_title(table, first)}"
    return quantity_title(table, quantity)


def in_sentence(title: str) -> str:
    return title.replace("Known", "known", 1)


def label_of(table: DataTable, quantity: str) -> str:
    return with_unit(title_of(table, quantity), quantity_unit(table, quantity))
