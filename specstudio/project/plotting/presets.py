"""The plots that a table invites, and the steps that usually follow one."""

from dataclasses import replace
from itertools import combinations

from specstudio.engine.table import DataTable, is_text
from specstudio.project.catalogue import label_names
from specstudio.project.column_names import (
    VELOCITY,
    ResultKind,
    column_unit,
    filled,
    is_label,
    result_kind,
    results_in,
)
from specstudio.project.plotting.spec import Along, PlotSpec, in_sentence, known_label, title_of
from specstudio.project.quantities import difference, terms


def numbers_among(table: DataTable, *names: str) -> list[str]:
    """Those of these columns that hold a number."""
    return filled(table, [name for name in names if name in table and not is_text(table[name])])


def measured(table: DataTable) -> list[str]:
    """The columns of results that have an error: what was measured, and not how."""
    return numbers_among(
        table, *(name for name in table.columns if result_kind(name) and f"e_{name}" in table)
    )


def kiel(table: DataTable, kind: ResultKind | None = None) -> PlotSpec | None:
    """Of a result, or of the known labels."""
    teff, logg, *metals = (kind.column(it) if kind else it for it in ("teff", "logg", "feh", "fe_h"))
    if len(numbers_among(table, teff, logg)) < 2:
        return None
    colour = Along(next(iter(numbers_among(table, *metals)), ""))
    return PlotSpec(Along(teff, reverse=True), Along(logg, reverse=True), colour, error_bars=False)


def nearest_kiel(table: DataTable, spec: PlotSpec) -> PlotSpec | None:
    """Of the result that is plotted, if it has both labels."""
    kinds = [*spec.results(table), None, *results_in(table)]
    return next(filter(None, (kiel(table, kind) for kind in kinds)), None)


def residuals(table: DataTable, name: str) -> PlotSpec | None:
    """A result less its known label, against that label."""
    label = known_label(table, name)
    return PlotSpec(Along(label), Along(difference(table, name, label))) if label else None


def presets(table: DataTable) -> dict[str, PlotSpec]:
    """By title, the most telling first."""
    results = measured(table)
    specs = [spec for name in results if (spec := residuals(table, name))]
    specs += [
        PlotSpec(Along(second), Along(difference(table, first, second)))
        for first, second in combinations(results, 2)
        if first.partition("_")[2] == second.partition("_")[2]
    ]
    found = {title_of(table, spec.subject): spec for spec in specs}
    for kind in (*results_in(table), None):
        if spec := kiel(table, kind):
            found[f"Kiel diagram, {kind.word.lower() if kind else 'known'}"] = spec
    if len(pair := numbers_among(table, "mjd", VELOCITY.column("rv"))) == 2:
        found["Velocity against date"] = PlotSpec(Along(pair[0]), Along(pair[1]))
    return found


def first_plot(table: DataTable) -> PlotSpec:
    """The first preset or, without any, the first two columns of numbers."""
    if found := presets(table):
        return next(iter(found.values()))
    labels = label_names(table)
    names = [*measured(table), *filter(is_label, labels), *numbers_among(table, "mjd", "snr"), *labels]
    x, y, *_ = *dict.fromkeys(names), "", ""
    return PlotSpec(Along(x), Along(y))


def labels_plot(table: DataTable) -> PlotSpec:
    return kiel(table) or first_plot(table)


def histogram_of(spec: PlotSpec, along: Along) -> PlotSpec:
    """Of one of a plot's axes."""
    scatter = spec.scatter and along.quantity == spec.subject
    return replace(spec, x=along, y=Along(), colour=Along(), scatter=scatter)


def companion_of(table: DataTable, spec: PlotSpec) -> PlotSpec:
    """The two terms of a difference against one another, or else a histogram of what is plotted."""
    if spec.y.quantity and not spec.scatter and len(both := terms(table, spec.y.quantity)) == 2:
        return replace(spec, x=Along(both[1]), y=Along(both[0]), colour=Along(), error_bars=False)
    return histogram_of(spec, spec.y if spec.y.quantity else spec.x)


def next_steps(table: DataTable, spec: PlotSpec) -> dict[str, PlotSpec]:
    """At most two, by the text of their buttons."""
    if not spec.subject:
        return {}
    first, *second = terms(table, spec.subject)
    if not second:
        if (step := residuals(table, first)) is None:
            return {}
        text = f"Subtract {in_sentence(title_of(table, step.x.quantity))}"
        if not spec.y.quantity:
            return {text: replace(spec, x=step.y)}
        return {text: replace(spec, y=step.y)}
    others = [name for name in numbers_among(table, "snr", second[0]) if name != spec.x.quantity]
    return {
        f"Against {in_sentence(title_of(table, name))}": replace(
            spec, x=Along(name), y=spec.y if spec.y.quantity else spec.x
        )
        for name in others
    }


def with_column(table: DataTable, along: Along, name: str) -> Along:
    """Another column on an axis. A result less its label stays one, so that labels can be stepped through."""
    first, *second = terms(table, along.quantity) if along.quantity else ("",)
    if (
        second
        and known_label(table, first) == second[0]
        and name != first
        and (new := residuals(table, name))
    ):
        return new.y
    return Along(name)


def can_subtract(table: DataTable, name: str) -> list[str]:
    """The other columns of numbers whose unit is the same, or is not known."""
    if is_text(table[name]):
        return []
    unit = column_unit(table, name)
    others = (other for other in table.numeric_names() if other != name)
    return [other for other in others if not unit or column_unit(table, other) in (unit, "")]
