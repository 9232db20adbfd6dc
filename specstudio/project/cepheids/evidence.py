"""Temperatures and diameters from elsewhere, held against a star's IRSB curves. None of it changes them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.comparison import Difference, difference
from specstudio.engine.cepheids.labelling import label_at
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import positions
from specstudio.project.cepheids.phasing import Phasing
from specstudio.project.cepheids.reddening import reddening_for
from specstudio.project.cepheids.stars import Star, phases_of, solve

UNIFORM_DISC = " Uniform-disc diameters are some 2% below limb-darkened ones such as IRSB's."
FARTHEST_REDDENING = 1.0
"""An offset that needs a larger change of E(B-V) has some other cause."""


@dataclass(frozen=True, eq=False)
class Comparison:
    title: str
    curve: str
    """teff or diameter."""
    phase: Floats
    value: Floats
    error: Floats
    difference: Difference | None
    """None without an IRSB solution."""
    e_curve: float
    """The total error of IRSB's curve at those phases, which the offset's own error leaves out."""
    ebv: float
    """The E(B-V) that would remove the offset. NaN if there is none."""

    def summary(self) -> dict[str, float | str]:
        found = vars(self.difference) if self.difference else {}
        what = {"evidence": self.title, "curve": self.curve, "n": len(self.value)}
        return {**what, **found, "e_irsb": self.e_curve, "ebv": self.ebv}


def describe_comparison(summary: dict[str, float | str]) -> str:
    if "offset" not in summary:
        return "{evidence}: {n:,} points, and no IRSB curve to hold them against.".format(**summary)
    digits, unit = (0, "K") if summary["curve"] == "teff" else (3, "mas")
    parts = {
        "offset": "{evidence} less IRSB: {offset:+.{digits}f}",
        "e_offset": "± {e_offset:.{digits}f}",
        "n": "{unit}, from {n:,} points.",
        "e_irsb": "IRSB's own error is {e_irsb:.{digits}f} {unit}.",
        "ebv": "E(B-V) = {ebv:.3f} would remove the offset.",
        "lag": "The best match is with {lag:+.3f} added to their phases, at {scale:.2f} times the amplitude.",
    }
    known = " ".join(text for name, text in parts.items() if np.isfinite(summary[name]))
    return known.format(**summary, digits=digits, unit=unit) + UNIFORM_DISC * (unit == "mas")


def comparisons(star: Star) -> list[Comparison]:
    """With the star's spectroscopic temperatures, its own table of Teff, and its diameters."""
    solution, found = solve(star), []
    kinds = {"teff": ("Spectroscopic Teff", "teff"), "diam": ("Interferometry", "diameter")}
    for quantity, (title, curve) in kinds.items():
        if len(points := star.measured(quantity)) and solution.ephemeris:
            phase = phases_of(points, solution.folded, solution.ephemeris)
            found.append(_compared(star, title, curve, phase, points["value"], points["error"]))
    if own := star.teff_curve:
        found.append(
            _compared(star, "Your table", "teff", own["phase"], own["teff"], np.full(len(own), np.nan))
        )
    return found


def with_thermometer(state: Phasing, temperatures: DataTable) -> list[Comparison]:
    """Those, and one with the thermometer's results (id, teff, e_teff) for the star's spectra."""
    rows = positions(temperatures["id"], state.rows["id"])
    phase, teff, error = (
        state.labels()["phase"],
        *(np.append(temperatures[name], np.nan)[rows] for name in ("teff", "e_teff")),
    )
    kept = np.isfinite(phase + teff) & ~state.left_out(state.shift)
    own = (
        [_compared(state.star, "Thermometer", "teff", phase[kept], teff[kept], error[kept])]
        if kept.any()
        else []
    )
    return comparisons(state.star) + own


def _compared(star: Star, title: str, curve: str, phase: Floats, value: Floats, error: Floats) -> Comparison:
    found, e_curve, ebv = None, np.nan, np.nan
    if result := solve(star).irsb:
        found = difference(result.curves, curve, phase, value, error)
        e_curve = float(label_at(result.curves, f"e_{curve}", phase).mean())
        with suppress(InputError), np.errstate(all="ignore"):
            change = reddening_for(star, curve, phase, found.offset)
            ebv = change.ebv + change.ebv_change if abs(change.ebv_change) < FARTHEST_REDDENING else np.nan
    return Comparison(title, curve, phase, value, error, found, e_curve, ebv)
