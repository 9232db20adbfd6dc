"""The reddening at which IRSB agrees with another thermometer (Lemasle et al. 2020, section 5.2)."""

from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.irsb import solve_irsb
from specstudio.engine.errors import InputError
from specstudio.engine.star_names import star_key
from specstudio.io.bolometric import bolometric_table
from specstudio.project.cepheids.phasing import phasing
from specstudio.project.cepheids.stars import SOURCE_TITLES, LabelSource, Star, solve
from specstudio.project.store import Project

TRIAL_CHANGE = 0.01
FEWEST_DRAWS = 20
"""The errors are not used here."""


@dataclass(frozen=True, eq=False)
class ReddeningChange:
    ebv: float
    """As adopted now."""
    ebv_change: float
    phase: Floats
    teff_shift: Floats
    """IRSB's Teff with the changed reddening, less that with the adopted one: the paper's Fig. 13."""


def reddening_for(star: Star, name: str, phase: Floats, offset: float) -> ReddeningChange:
    """The change of E(B-V) that moves an IRSB curve by `offset` on average at these phases.

    It takes two steps of the secant method, since the curves are nearly linear in E(B-V).
    """
    known, solution = star.settings, solve(star)
    if solution.irsb is None or solution.folded is None or known.ebv is None:
        raise InputError(f"{star.name} has no IRSB solution. {solution.irsb_problem}")
    folded, ebv, adopted = solution.folded, known.ebv, solution.irsb.curves
    settings = replace(star.irsb, bootstrap=FEWEST_DRAWS)

    def shifts(change: float, column: str) -> Floats:
        changed = solve_irsb(folded, ebv + change, known.feh or 0.0, bolometric_table(), settings)
        return changed.curves[column] - adopted[column]

    change = TRIAL_CHANGE
    for _ in range(2 if offset else 0):
        change *= offset / float(np.interp(phase, adopted["phase"], shifts(change, name), period=1).mean())
    change *= bool(offset)
    return ReddeningChange(ebv, change, adopted["phase"], shifts(change, "teff"))


def implied_reddening(project: Project, star: str, teff_offset: float) -> ReddeningChange:
    """The change of E(B-V) that moves the labels of a star's spectra by `teff_offset` K on average."""
    state = phasing(project, star_key(star))
    if (source := state.star.label_source) is not LabelSource.IRSB:
        raise InputError(f"The labels of {star} come from {SOURCE_TITLES[source]}, and not from IRSB.")
    labels = state.labels()
    phase = labels["phase"][np.isfinite(labels["teff"])]
    return reddening_for(state.star, "teff", phase if len(phase) else np.linspace(0, 1), teff_offset)
