"""Turning numbers into colours."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray

from specstudio.engine.arrays import Ints
from specstudio.gui.plots.viewport import drawable

Ramp = Literal["sequential", "diverging", "heat"]
# Viridis goes without its ends, which would vanish on a dark or a white background.
_COLOUR_MAPS = {
    "sequential": ("viridis", 0.16, 0.94),
    "diverging": ("CET-D1", 0, 1),
    "heat": ("inferno", 0, 1),
}
SHADES = 128
MISSING = SHADES
"""The shade of NaN."""


@dataclass(frozen=True)
class ColourScale:
    label: str
    low: float
    high: float
    ramp: Ramp = "sequential"

    @classmethod
    def spanning(cls, label: str, values: Any, ramp: Ramp = "sequential") -> "ColourScale":
        finite = np.asarray(values, dtype=float)
        finite = finite[np.isfinite(finite)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        return cls(label, *drawable(low, high, log=False), ramp)

    @np.errstate(over="ignore")
    def shades(self, values: Any) -> Ints:
        """Indices into `colours`."""
        along = (np.asarray(values, dtype=float) - self.low) * (SHADES / ((self.high - self.low) or 1.0))
        return np.where(np.isnan(along), MISSING, np.clip(along, 0, SHADES - 1)).astype(np.intp)

    @property
    def colours(self) -> NDArray[np.uint32]:
        """0xAARRGGBB for each shade."""
        return ramp_colours(self.ramp)


@cache
def ramp_colours(ramp: Ramp) -> NDArray[np.uint32]:
    name, start, stop = _COLOUR_MAPS[ramp]
    red, green, blue = (
        pg.colormap.get(name).getLookupTable(start, stop, SHADES, alpha=False).astype(np.uint32).T
    )
    return np.append(0xFF000000 | red << 16 | green << 8 | blue, np.uint32(0xFF8A9099))
