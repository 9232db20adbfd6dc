"""The reddening at which IRSB agrees with another thermometer (Lemasle et al. 2020, section 5.2)."""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.labelling import label_at
from specstudio.engine.errors import InputError
from specstudio.engine.star_names import star_key
from specstudio.project.cepheids.phasing import phasing
from specstudio.project.cepheids.stars import irsb
from specstudio.project.store import Project


@dataclass(frozen=True, eq=False)
class ReddeningChange:
    ebv: float
    """As adopted now."""
    ebv_change: float
    phase: Floats
    teff_shift: Floats
    """IRSB's Teff with the changed reddening, less that with the adopted one: the paper's Fig. 13."""


def implied_reddening(project: Project, star: str, teff_offset: float) -> ReddeningChange:
    """The change of E(B-V) that moves the labels of a star's spectra by `teff_offset` K on average."""
    state = phasing(project, star_key(star))
    known, adopted = state.star.settings, state.solution.irsb
    if state.star.teff_curve is not None:
        raise InputError(f"The labels of {star} come from a table, and not from IRSB with an E(B-V).")
    if adopted is None or known.ebv is None:
        raise InputError(f"{star} has no IRSB solution. {state.solution.irsb_problem}")
    labels = state.labels()
    phase = labels["phase"][np.isfinite(labels["teff"])]
    phase = phase if len(phase) else adopted.curves["phase"]

    def shifts(change: float) -> Floats:
        changed = irsb(replace(state.star, settings=replace(known, ebv=known.ebv + change)))  # type: ignore[operator]
        return changed.curves["teff"] - adopted.curves["teff"]

    def mean_shift(change: float) -> float:
        return float(label_at(adopted.curves.with_columns({"shift": shifts(change)}), "shift", phase).mean())

    change = 0.01 * teff_offset / mean_shift(0.01)
    if abs(teff_offset) > 1:
        change *= teff_offset / mean_shift(change)
    return ReddeningChange(known.ebv, change, adopted.curves["phase"], shifts(change))
