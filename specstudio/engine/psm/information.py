"""What a spectrum can tell about each label: Cramer-Rao bounds, and where the information lies."""

import numpy as np

from specstudio.engine.arrays import Bools, Floats
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.psm.model import SpectralModel

STARS = 24
"""Enough for a median bound to a few percent."""
STRONGEST_SHARE = 0.05
"""Of the pixels, for stand-in windows."""


def cramer_rao(gradients: Floats, noise: Floats | float) -> Floats:
    """The least possible error of each parameter, all being free, from gradients[parameter, pixel].

    It is the root of the diagonal of (J W J^T)^-1, the inverse of Fisher's information (Rix et al., Fig. 2).
    """
    whitened = np.nan_to_num(gradients / noise).astype(float)
    size = np.linalg.norm(whitened, axis=1)
    unit = whitened / np.where(size, size, 1)[:, None]
    variance = np.linalg.inv(unit @ unit.T + 1e-12 * np.eye(len(unit))).diagonal()
    return np.sqrt(variance) / np.where(size, size, np.nan)


@one_blas_thread()
def label_limits(model: SpectralModel, snr: float, pixels: Bools | None = None) -> Floats:
    """The median bound over stars like the training set's, at this S/N per pixel, using only `pixels`."""
    pixels = model.covered if pixels is None else pixels & model.covered
    stars = model.training_labels[:: len(model.training_labels) // STARS + 1]
    return np.median(
        [cramer_rao(model.gradients(star)[:, pixels], model.level / snr) for star in stars], axis=0
    )


def information(model: SpectralModel, labels: Floats) -> Floats:
    """The share [label, pixel] of each label's information that each pixel holds, for even noise."""
    power = np.square(np.nan_to_num(model.gradients(labels)), dtype=float)
    return power / power.sum(axis=1, keepdims=True).clip(1e-300)


class InformationMap:
    """Where each label's information lies at the median star, and how thinly it is spread."""

    def __init__(self, model: SpectralModel) -> None:
        share = information(model, model.centre)
        self.strength = np.sqrt(share / share.max(axis=1, keepdims=True).clip(1e-300))
        """[label, pixel]: |gradient| over its peak."""
        self._held = np.cumsum(-np.sort(-share[:, model.covered], axis=1), axis=1)
        counts = np.unique(np.geomspace(1, self._held.shape[1], 120).round().astype(int))
        self.pixel_shares, self.held = counts / self._held.shape[1], self._held[:, counts - 1]
        """The share [label, n] of the information in each share of the pixels, most telling first."""

    def pixels_holding(self, label: int, share: float) -> int:
        return min(int(np.searchsorted(self._held[label], share)) + 1, self._held.shape[1])


def strongest_pixels(model: SpectralModel) -> Bools:
    """Stand-in windows: a twentieth of the pixels, shared evenly between the labels' most telling ones."""
    each = max(int(STRONGEST_SHARE * model.covered.sum() / len(model.labels)), 1)
    chosen = np.zeros(len(model.wave), bool)
    chosen[np.argsort(-information(model, model.centre), axis=1)[:, :each]] = True
    return chosen


def informative_share(model: SpectralModel) -> Floats:
    """For each label, the share of the pixels that tell of it: the participation ratio of its information."""
    return 1 / (np.square(information(model, model.centre)).sum(axis=1) * model.covered.sum()).clip(1)
