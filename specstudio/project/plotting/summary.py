"""A plot of columns in figures. Those of a difference are of unflagged spectra of unseen stars alone."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.table import DataTable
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
    headline, remarks, worst = f"{len(values):,} {points}", list[str](), np.empty(0, int)
    if spec.by and spec.scatter:
        headline += f": median {_amount(float(np.median(values)), unit)}"
    elif plot.is_difference:
        headline, remarks = _of_difference(table, plot, points, unit)
        worst = np.flatnonzero(sound)[np.argsort(-np.abs(values[sound]), kind="stable")]
    if plot.n_hidden:
        remarks.append(f"{plot.n_hidden:,} flagged {rows} are {'not averaged' if spec.by else 'hidden'}.")
    if plot.y is None and plot.off_scale.any():
        remarks.append(f"Off the scale: {plot.off_scale.sum():,}.")
    if plot.n_lacking:
        why = " above zero" if spec.x.log or spec.y.log else ""
        remarks.append(f"Not plotted: {plot.n_lacking:,} without a value{why}.")
    return Summary(headline, " ".join(filter(None, remarks)), worst)


def _of_difference(table: DataTable, plot: Plotted, points: str, unit: str) -> tuple[str, list[str]]:
    sound, seen, side = ~plot.flagged, plot.trained, plot.subject

    def figures(among: Bools) -> str:
        rms = _rms(miss := side.values[among])
        return f"bias {_amount(float(miss.mean()), unit, rms, '+')}, rms {_amount(rms, unit)}"

    kinds = [kind for kind in plot.spec.results(table) if kind in _TRAINED]
    known = [kind for kind in kinds if kind.column("trained") in table]
    training = " or ".join(_TRAINED[kind] for kind in known)
    remarks = [f"Stars that {_TRAINED[it]} may be among these." for it in kinds if it not in known]
    counted = next(it for it in (sound & ~seen, sound, ~seen, seen) if it.any())
    what = f"{counted.sum():,} {'flagged ' * (not sound.any())}{points}"
    if seen[counted].any():
        what += " of training stars"
        remarks.append(f"These figures flatter: all are of stars that {training}.")
    elif known and not remarks:
        what += " of unseen stars"
    left_out = []
    if (flattered := sound & seen & ~counted).any():
        rms = _amount(_rms(side.values[flattered]), unit)
        left_out.append(f"{flattered.sum():,} of stars that {training} (rms {rms})")
    if (doubtful := ~sound & ~counted).any():
        left_out.append(f"{doubtful.sum():,} flagged")
    if left_out:
        remarks.append(f"Not counted: {'; '.join(left_out)}.")
    headline = f"{what}: {figures(counted)}"
    if side.errors is not None and len(quoted := side.errors[counted & np.isfinite(side.errors)]):
        headline += f", quoted error {_amount(_rms(quoted), unit)}"
    if n := np.sum(counted & plot.outliers):
        headline += f". Without {n:,} outlier{'s' * int(n > 1)}: {figures(counted & ~plot.outliers)}"
    return headline, [*remarks, error_remark(table, plot.spec.subject)]
