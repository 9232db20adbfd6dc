"""A plot of columns in figures. Those of a difference are of unflagged spectra of unseen stars alone."""

import re
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import positions
from specstudio.project.column_names import FIT, RATIO
from specstudio.project.plotting.points import Plotted
from specstudio.project.quantities import error_remark, quantity_unit

_TRAINED = {FIT: "the model was trained or calibrated on", RATIO: "the relations were trained on"}


@dataclass(frozen=True, eq=False)
class Summary:
    headline: str
    remark: str
    """What the headline leaves out."""
    worst: Ints
    """Of a difference: the unflagged points, the farthest from zero first."""


def _amount(value: float, unit: str, like: float | None = None, sign: str = "") -> str:
    """To three digits of `like`, or of itself."""
    size = abs(value if like is None else like) or abs(value)
    digits = f".{max(0, 2 - int(np.floor(np.log10(size))))}f" if 1e-4 <= size < 1e6 else ".3g"
    return f"{value:{sign}z{digits}} {unit}".replace("-", "−").strip()


def _rms(values: Floats) -> float:
    return float(np.hypot.reduce(np.abs(values)) / np.sqrt(len(values)))


def summarise(table: DataTable, plot: Plotted, rows: str = "spectra") -> Summary:
    """`rows` is what the table's rows are."""
    spec, side = plot.spec, plot.subject
    points = f"{'scatters' if spec.scatter else 'means'} by {spec.by}" if spec.by else rows
    unit, values, sound = quantity_unit(table, spec.subject), side.values, ~plot.flagged
    headline, remarks, worst = _counted(len(values), points), list[str](), np.empty(0, int)
    if spec.by and spec.scatter:
        headline += f": median {_amount(float(np.median(values)), unit)}"
    elif plot.is_difference:
        once = ~_repeats(table, plot)
        headline, remarks = _of_difference(table, plot, once, points, unit)
        worst = np.flatnonzero(sound & once)
        worst = worst[np.argsort(-np.abs(values[worst]), kind="stable")]
    if plot.n_hidden:
        remarks.append(f"{plot.n_hidden:,} flagged {rows} are {'not averaged' if spec.by else 'hidden'}.")
    if plot.y is None and plot.off_scale.any():
        remarks.append(f"Off the scale: {plot.off_scale.sum():,}.")
    if plot.n_lacking:
        why = " above zero" if spec.x.log or spec.y.log else ""
        remarks.append(f"Not plotted: {plot.n_lacking:,} without a value{why}.")
    return Summary(headline, " ".join(filter(None, remarks)), worst)


def _repeats(table: DataTable, plot: Plotted) -> Bools:
    """One fit of a star's several spectra stands in the row of each, and must count once."""
    values, repeats = plot.subject.values, np.zeros(len(plot.names), bool)
    if not plot.spec.by and "star" in table and len(np.unique(values)) < len(values):
        keys = values, plot.flagged, table["star"][positions(table["id"], plot.ids)]
        order = np.lexsort(keys)
        repeats[order[1:]] = np.all([key[order[1:]] == key[order[:-1]] for key in keys], axis=0)
    return repeats


def _counted(count: int, plural: str) -> str:
    singular = {"spectra": "spectrum"}.get(plural) or re.sub(r"s\b", "", plural, count=1)
    return f"{count:,} {singular if count == 1 else plural}"


def _of_difference(
    table: DataTable, plot: Plotted, once: Bools, points: str, unit: str
) -> tuple[str, list[str]]:
    sound, seen, side = ~plot.flagged & once, plot.trained & once, plot.subject

    def figures(among: Bools) -> str:
        rms = _rms(miss := side.values[among])
        return f"bias {_amount(float(miss.mean()), unit, rms, '+')}, rms {_amount(rms, unit)}"

    kinds = [kind for kind in plot.spec.results(table) if kind in _TRAINED]
    known = [kind for kind in kinds if kind.column("trained") in table]
    training = " or ".join(_TRAINED[kind] for kind in known)
    remarks = [f"Stars that {_TRAINED[it]} may be among these." for it in kinds if it not in known]
    counted = next(it for it in (sound & ~seen, sound, once & ~seen, seen) if it.any())
    what = _counted(int(counted.sum()), points).replace(" ", " " if sound.any() else " flagged ", 1)
    if seen[counted].any():
        what += " of training stars"
        remarks.append(f"These figures flatter: all are of stars that {training}.")
    elif known and not remarks:
        what += " of unseen stars"
    left_out = []
    if (flattered := sound & seen & ~counted).any():
        rms = _amount(_rms(side.values[flattered]), unit)
        left_out.append(f"{flattered.sum():,} of stars that {training} (rms {rms})")
    if (doubtful := plot.flagged & once & ~counted).any():
        left_out.append(f"{doubtful.sum():,} flagged")
    if not once.all():
        left_out.append(f"{np.sum(~once):,} that only repeat their star's value")
    if left_out:
        remarks.append(f"Not counted: {'; '.join(left_out)}.")
    headline = f"{what}: {figures(counted)}"
    if side.errors is not None and len(quoted := side.errors[counted & np.isfinite(side.errors)]):
        headline += f", quoted error {_amount(_rms(quoted), unit)}"
    if n := np.sum(counted & plot.outliers):
        headline += f". Without {n:,} outlier{'s' * int(n > 1)}: {figures(counted & ~plot.outliers)}"
    return headline, [*remarks, error_remark(table, plot.spec.subject)]
