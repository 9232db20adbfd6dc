"""How far a fit's residuals are from noise, on the scale of a line.

A line that the model gets wrong moves neighbouring pixels together, and noise does not. So the weighted
residuals are summed in blocks: for pure noise, (sum of w r)^2 / (sum of w) is 1 on average.
"""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats

BLOCK = 8
"""Pixels of the model: two or three line widths."""
BLOCK_CAP = 400
"""No block counts for more than 20 sigma, so that one emission line or flaw does not condemn a spectrum."""
LARGEST_SCALE = 10
"""Of the model's error. Beyond it the model extrapolates, which excuses no residuals."""
MODE_WEIGHT = 2
"""In a good fit the modes' share is about half the blocks', and either may betray a star of another kind."""
SPURIOUS_SIGMAS, SPURIOUS_SHARE = 5, 0.3
"""An excess within so many of its sampling errors, or this share of the noise, may be the noise's own doing:
resampling correlates it, and its level is seldom known better."""


@dataclass(frozen=True, eq=False)
class Misfit:
    """Each is a mean square for each spectrum, in units of the variance of its pixels."""

    blocks: Floats
    pixels: Floats
    modes: Floats
    """Of the amounts of the model's modes of error (Hotelling's T^2 over their number)."""
    model: Floats
    """What the model's own error could add to `blocks`."""
    lines: Floats
    """What `blocks` would be if the star had no lines."""
    n_blocks: Floats

    @property
    def total(self) -> Floats:
        return self.blocks + MODE_WEIGHT * self.modes

    def unexplained(self, tail: float) -> Floats:
        """What `blocks` has beyond noise; or 0 if `tail` times the model's error, or chance, may do that."""
        noise = np.maximum(self.pixels, 1)
        chance = noise * np.maximum(SPURIOUS_SIGMAS * np.sqrt(2 / self.n_blocks), SPURIOUS_SHARE)
        return np.where(self.blocks > noise + chance + tail * self.model, self.blocks - 1, 0)


def measure_misfit(
    rest: Floats,
    variance: Floats,
    good: Bools,
    used: Bools,
    amounts: Floats,
    scale: Floats,
    model: Floats,
    depth: Floats,
    block: int,
) -> Misfit:
    """`rest` is the residuals less the modes, `scale` times `model` the variance of the model's error, and
    `depth` the model's flux about its continuum. Outliers count in the blocks if they are not alone."""
    lone = ~used
    lone[:, 1:] &= used[:, :-1]
    lone[:, :-1] &= used[:, 1:]
    weights = ((good & ~lone) / variance).astype(np.float32, copy=False)
    weighted, end = weights * rest, rest.shape[1] // block * block
    ones = np.ones(block, np.float32)
    sums, totals = (it[:, :end].reshape(len(rest), -1, block) @ ones for it in (weighted, weights))
    n_blocks, n_used = np.maximum((totals > 0).sum(axis=1), 1), used.sum(axis=1)
    total = weights.sum(axis=1)
    spread = np.vecdot(weights, np.square(depth)) - np.square(np.vecdot(weights, depth)) / total
    return Misfit(
        np.minimum(np.square(sums) / totals.clip(1e-30), BLOCK_CAP).sum(axis=1) / n_blocks,
        np.vecdot(weighted * used, rest) / n_used,
        np.square(amounts).sum(axis=1) / max(amounts.shape[1], 1),
        scale.clip(max=LARGEST_SCALE) * np.vecdot(weights, model) / n_blocks,
        spread / n_blocks,
        n_blocks,
    )
