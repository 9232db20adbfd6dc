"""The mapping between data and the pixels of a plot."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.gui.theme import Theme

# Qt's painter works in fixed point, and misdraws lines that run much farther off the screen.
_FAR = 1e6
_EXPORT_FINENESS = 3
FARTHEST = {False: 1e100, True: 100.0}
"""The end of a linear and of a logarithmic axis. Qt multiplies two scales, which must not overflow."""


@dataclass(frozen=True)
class Scale:
    """One axis. `start` and `end` are what stands at pixel 0 and at `pixels`, as logarithms if `log`."""

    start: float
    end: float
    pixels: float
    log: bool = False

    @np.errstate(over="ignore")
    def to_pixels(self, values: Any) -> Floats:
        along = (axis_values(values, self.log) - self.start) * (self.pixels / (self.end - self.start))
        return np.clip(along, -_FAR, _FAR)

    @np.errstate(over="ignore")
    def to_data(self, pixels: Any) -> Floats:
        along = self.start + np.asarray(pixels) * ((self.end - self.start) / self.pixels)
        return 10**along if self.log else along

    def edges(self) -> Floats:
        """The data values at the borders of the pixels."""
        return self.to_data(np.arange(max(1, int(np.ceil(self.pixels))) + 1))


def axis_values(values: Any, log: bool) -> Floats:
    values = np.asarray(values, dtype=float)
    return np.log10(np.where(values > 0, values, np.nan)) if log else values


def narrowest(centre: float, log: bool) -> float:
    """The least span of an axis in which floating point still tells its pixels apart."""
    return 1e-9 if log else max(abs(centre) * 1e-11, 1 / FARTHEST[log])


def drawable(low: float, high: float, log: bool) -> tuple[float, float]:
    """The nearest range that an axis can show. A single value gets a margin."""
    low, high = np.clip([low, high], -FARTHEST[log], FARTHEST[log]).tolist()
    if high - low >= narrowest(low, log):
        return low, high
    margin = max(abs(low) * 0.05, narrowest(low, log)) if low else 0.5
    return low - margin, high + margin


@dataclass(frozen=True)
class Viewport:
    x: Scale
    y: Scale
    theme: Theme
    pixel_ratio: float = 1.0
    for_export: bool = False
    """Draw true lines and shapes, and finer images."""
    legend_height: float = 0.0

    def for_pixels(self) -> "Viewport":
        """The same view in the whole pixels of an image that is to fill it."""
        fine = _EXPORT_FINENESS if self.for_export else 1
        x, y = (replace(scale, pixels=max(round(scale.pixels * fine), 1)) for scale in (self.x, self.y))
        return replace(self, x=x, y=y)
