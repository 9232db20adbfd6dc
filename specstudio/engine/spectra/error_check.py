"""Whether some errors fit the scatter of a flux."""

from math import comb, sqrt
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.spectra.local_noise import ORDER

FEWEST_PIXELS = 8 * ORDER
"""For a median of differences between every second pixel to mean something."""


class Excess(NamedTuple):
    """The scatter over the errors, from high differences of the flux (as in `local_noise`).

    Sharp lines raise what every second pixel shows, and resampling lowers what neighbours show, each by up
    to about ten. So either may be the one that right errors agree with.
    """

    least: float
    most: float

    @property
    def miss(self) -> float:
        """The factor by which the errors differ from the nearer of the two."""
        return min(max(ratio, 1 / ratio) for ratio in self)


def scatter_excess(flux: Floats, sigma: Floats) -> Excess | None:
    """None for a flux that is too short to tell, or has no scatter. Both arrays must be finite."""
    if len(flux) < FEWEST_PIXELS:
        return None
    ratios = [
        np.median(np.abs(np.diff(flux[::lag], ORDER)) / sigma[::lag][ORDER // 2 : -ORDER // 2])
        for lag in (1, 2)
    ]
    least, most = sorted(float(ratio) * SIGMA_PER_MAD / sqrt(comb(2 * ORDER, ORDER)) for ratio in ratios)
    return Excess(least, most) if 0 < least <= most < np.inf else None
