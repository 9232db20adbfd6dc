"""From a spectrum's phase to its labels."""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.table import DataTable

UNCHECKED_PHASE = 0.05
"""The error of a phase that no velocity has checked: Lemasle et al. (2020) found a few hundredths."""
ANY_PHASE = 12**-0.5
"""That of a phase which could be anywhere in the cycle."""
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


def label_at(curves: DataTable | None, name: str, phase: Floats) -> Floats:
    """A column of a table against phase, interpolated round the cycle. NaN if there is no such column."""
    if curves is None or name not in curves:
        return np.full(np.shape(phase), np.nan)
    return np.interp(phase, curves["phase"], curves[name], period=1)


def teff_uncertainty(curves: DataTable | None, phase: Floats, e_phase: Floats) -> Floats:
    """What an uncertainty in phase does to Teff: the rms change, by Gauss-Hermite quadrature."""
    change = label_at(curves, "teff", phase[:, None] + e_phase[:, None] * _NODES)
    change -= label_at(curves, "teff", phase)[:, None]
    return np.sqrt(change**2 @ _WEIGHTS / _WEIGHTS.sum())
