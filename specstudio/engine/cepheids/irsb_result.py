"""What IRSB is told, and what it gives."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.cepheids.budget import TERM_TITLES, Term
from specstudio.engine.flags import Flag, flag_text
from specstudio.engine.settings import About, Settings
from specstudio.engine.table import DataTable


class IrsbFlag(Flag):
    OUT_OF_STEP = (
        "out_of_step",
        "The diameters would follow the radius better if a series were moved in time. Check the dates.",
    )
    HALF_DAY = (
        "half_day_off",
        "Some dates seem half a day off, as when JD − 2400000 is taken for MJD.",
    )
    POOR_LINE = "diameter_misfit", "The diameters from V and K do not follow the radius from the velocities."
    ODD_RADIUS = (
        "odd_radius",
        "The radius is over 30% from that of a fundamental-mode classical Cepheid of this period.",
    )
    GRAVITY_FLOOR = (
        "logg_floor",
        "The atmosphere is near free fall at some phases, where log g is only a limit.",
    )
    PHASE_GAP = "phase_gap", "The velocity or V curve crosses a gap of over a quarter of a cycle."
    UNCERTAIN = "uncertain_distance", "The data leave the distance uncertain by more than 15%."
    SHIFT_AT_LIMIT = "shift_at_limit", "A phase shift between the series is at its limit."
    OFF_TABLE = "teff_off_table", "Teff leaves the table of bolometric corrections. Check E(B-V)."


@dataclass(frozen=True)
class IrsbSettings(Settings):
    p_factor: Annotated[
        float | None,
        About(
            "p-factor",
            "Pulsation velocity over observed velocity. Automatic is 1.550 − 0.186 log P. "
            "It scales distance and radius, and barely moves Teff.",
            low=0.8,
            high=2,
        ),
    ] = None
    e_p_factor: Annotated[
        float | None,
        About("Error of p", "Automatic is that of the p-factor law, 0.04 to 0.07.", "", 0, 1, advanced=True),
    ] = None
    mass: Annotated[float, About("Mass", "Sets log g.", "M☉", 0.1, 30)] = 6.0
    shock_weight: Annotated[
        float,
        About(
            "Weight of shock phases",
            "Shocks disturb the atmosphere before maximum light. 0 leaves those phases out of the fit, "
            "as Storm et al. do, and 1 treats them like the rest.",
            low=0,
            high=1,
            advanced=True,
        ),
    ] = 0.5
    shock_from: Annotated[
        float,
        About("Shock phases from", "They run from this phase to maximum light.", "", 0.5, 1, advanced=True),
    ] = 0.8
    max_shift: Annotated[
        float,
        About(
            "Largest phase shift",
            "How far the velocities, and the K magnitudes, may be moved against V. Zero allows no shift.",
            low=0,
            high=0.2,
            advanced=True,
        ),
    ] = 0.08
    bootstrap: Annotated[
        int, About("Bootstrap draws", "Resamplings behind each uncertainty.", "", 20, 10_000, advanced=True)
    ] = 300


@dataclass(frozen=True, eq=False)
class IrsbResult:
    """Distance in pc and mean radius in solar radii.

    `curves` has phase, and radius, diameter, teff and logg with their total errors. The `point_` arrays
    have an entry for each K observation.
    """

    distance: float
    radius: float
    budget: DataTable
    """A row for each `term`, with its share of the errors of `distance`, `radius` and the mean `teff`."""
    phase_shift: float
    e_phase_shift: float
    p_factor: float
    absolute_k: float
    """From the mean of the K curve."""
    curves: DataTable
    point_phase: Floats
    """With the K magnitudes' own shift."""
    point_diameter: Floats
    point_radius_change: Floats
    """Radius less its mean, from the velocities."""
    point_fitted: Bools
    point_shocked: Bools
    flags: tuple[IrsbFlag, ...]
    k_systems: str
    """Which K magnitudes were converted, and what was assumed of the others."""
    slipped: str
    """The series or source whose dates seem half a day off, if any."""

    def doubts(self) -> list[str]:
        """A sentence or two for each flag."""
        advice = f" Check first those of {self.slipped}."
        return [flag.meaning + advice * (flag is IrsbFlag.HALF_DAY) for flag in self.flags]

    def error(self, name: str) -> float:
        """The total for a column of the budget."""
        return float(np.linalg.norm(self.budget[name]))

    def summary(self) -> dict[str, Any]:
        teff = self.curves["teff"]
        terms = {
            f"e_{name}_{term}": float(share)
            for name in ("distance", "radius", "teff")
            for term, share in zip(self.budget["term"], self.budget[name], strict=True)
        }
        return {
            "distance_pc": self.distance,
            "e_distance_pc": self.error("distance"),
            "radius_rsun": self.radius,
            "e_radius_rsun": self.error("radius"),
            "teff_min": float(teff.min()),
            "teff_max": float(teff.max()),
            "teff_mean": float(teff.mean()),
            "e_teff": self.error("teff"),
            "p_factor": self.p_factor,
            "phase_shift": self.phase_shift,
            "e_phase_shift": self.e_phase_shift,
            "flags": flag_text(self.flags),
            **terms,
        }


def describe_irsb(summary: dict[str, Any]) -> str:
    return (
        "Distance {distance_pc:,.0f} ± {e_distance_pc:,.0f} pc\n"
        "Mean radius {radius_rsun:.1f} ± {e_radius_rsun:.1f} R☉\n"
        "Teff {teff_min:.0f}–{teff_max:.0f} K, mean {teff_mean:.0f} ± {e_teff:.0f} K\n"
        "p-factor {p_factor:.3f}, shift {phase_shift:+.3f} ± {e_phase_shift:.3f}"
    ).format(**summary)


def budget_table(summary: dict[str, Any]) -> DataTable:
    """For reading: each `term` and the total, in per cent of `distance` and `radius`, and in K of `teff`."""
    sizes = {"distance": summary["distance_pc"] / 100, "radius": summary["radius_rsun"] / 100, "teff": 1}
    shares = {name: [summary[f"e_{name}_{term}"] / size for term in Term] for name, size in sizes.items()}
    columns = {name: np.r_[each, np.linalg.norm(each)] for name, each in shares.items()}
    return DataTable({"term": np.array([*TERM_TITLES.values(), "Total"])} | columns)
