"""Independent measurements held against a curve: how far they lie from it, and in what way."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.curves import PHASE_GRID, CurveFit
from specstudio.engine.cepheids.folding import STEPS
from specstudio.engine.cepheids.labelling import label_at
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.table import DataTable

TRIAL_LAGS = np.arange(-30, 31) / 200
"""Cycles. Two definitions of maximum light, or two ephemerides, differ by less."""
FEWEST_FOR_SHAPE = 6
"""Twice the terms of a lag, a scale and an offset."""
TEFF_ZERO_POINT = 50.0
"""K: the usual difference between two authors' spectroscopic temperatures."""


@dataclass(frozen=True)
class Difference:
    """Measured less curve. `lag` and `scale` are NaN with too few points."""

    offset: float
    e_offset: float
    """From the scatter of the points alone."""
    lag: float
    """What to add to the points' phases for the best match."""
    scale: float
    """Their amplitude over the curve's, at that lag."""


def difference(curves: DataTable, name: str, phase: Floats, value: Floats, error: Floats) -> Difference:
    """A weighted mean. Each point's variance is its own plus the scatter's, so that none rules."""
    residual = value - label_at(curves, name, phase)
    scatter = SIGMA_PER_MAD * np.median(np.abs(residual - np.median(residual)))
    weight = 1 / (np.nan_to_num(error) ** 2 + scatter**2 + 1e-30)
    offset = float(np.average(residual, weights=weight))
    variance = np.average((residual - offset) ** 2, weights=weight) / (len(value) - 1 or np.nan)
    lag = scale = np.nan
    if len(value) >= FEWEST_FOR_SHAPE:
        trials = label_at(curves, name, phase + TRIAL_LAGS[:, None])
        x = trials - np.average(trials, axis=1, weights=weight)[:, None]
        overlap, power = x * value @ weight, x**2 @ weight + 1e-30
        best = np.argmax(overlap / np.sqrt(power))
        lag, scale = TRIAL_LAGS[best], overlap[best] / power[best]
    return Difference(offset, float(np.sqrt(variance)), float(lag), float(scale))


def curve_through(phase: Floats, points: DataTable) -> DataTable:
    """Teff against phase, through temperatures (value, error, source), smoothed like the other curves."""
    everything = np.ones(len(phase), bool)
    fit = CurveFit(phase, points["value"], points["error"], points["source"], everything, TEFF_ZERO_POINT)
    for _ in range(STEPS):
        fit.step(phase)
    curve = fit.curve()
    error = np.hypot(curve.error(PHASE_GRID), curve.e_mean)
    return DataTable({"phase": PHASE_GRID, "teff": curve(PHASE_GRID), "e_teff": error}, {"teff": "K"})
