"""Chips, continuum polynomials, and the pseudo-continuum of spectra whose flux scale means nothing."""

from itertools import pairwise

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.sampling import gaps, pixel_size
from specstudio.engine.spectra.spectrum import SpectrumStack

CHIP_GAP = 30
"""Over a gap of fewer pixels, such as a sky line that was cut out, one continuum runs on."""
PSEUDO_WIDTH = 0.01
"""The smoothing length of the pseudo-continuum, as a fraction of the wavelength."""
KNOT_REACH, BLOCK = 4, 64
"""The Gaussian is cut at so many knots, and so many spectra are smoothed at a time."""
USUAL_ORDER = 5
"""Of a chip's continuum: enough for a blaze."""
KNOT_SPACING = 0.01
"""In a chip wider than five of these shares of the wavelength, the continuum is a cubic spline. Flux
calibration leaves ripples that no one polynomial follows, and only hydrogen lines are as wide."""
PIXELS_PER_TERM = 20
"""In a short chip the order is lowered, so that the continuum leaves most of the pixels to the lines."""
ONE_SCALE = 1.5
"""Line blocking changes the median of normalised spectra by less than this factor."""


def chips(wave: Floats) -> list[slice]:
    """The stretches of a grid that have a continuum of their own."""
    before = gaps(wave)
    wide = (
        before[np.diff(wave)[before] > CHIP_GAP * pixel_size(wave, wave[before])] if len(before) else before
    )
    edges = [0, *(wide + 1), len(wave)]
    return [slice(int(start), int(end)) for start, end in pairwise(edges)]


def continuum_basis(wave: Floats, spans: list[slice], order: int | None) -> Floats:
    """[term, pixel], each zero outside its chip: Legendre polynomials, or B-splines for a wide one."""
    blocks = []
    for span in spans:
        part = wave[span]
        most = len(part) // PIXELS_PER_TERM
        width = np.log(part[-1] / part[0])
        pieces = min(int(width / KNOT_SPACING), most - 3) if order is None else 0
        if pieces > USUAL_ORDER:
            blocks.append(_splines(np.log(part / part[0]) * (pieces / width), pieces))
        else:
            position = ((part - part[0]) * (2 / max(part[-1] - part[0], 1e-9)) - 1).astype(np.float32)
            blocks.append(
                np.polynomial.legendre.legvander(
                    position, min(USUAL_ORDER if order is None else order, most)
                ).T
            )
    basis, row = np.zeros((sum(map(len, blocks)), len(wave)), np.float32), 0
    for span, block in zip(spans, blocks, strict=True):
        basis[row : row + len(block), span], row = block, row + len(block)
    return basis


def _splines(position: Floats, pieces: int) -> Floats:
    """Cubic B-splines on the knots 0, 1, ... `pieces`, but for those that lie wholly in a gap."""
    from scipy.interpolate import BSpline

    rows = BSpline.design_matrix(position.clip(0, pieces), np.arange(-3.0, pieces + 4), 3).astype("f4").T
    return rows.tocsr()[rows.sum(axis=1) > 0].toarray()


def scales_differ(stack: SpectrumStack) -> bool:
    """Whether the spectra differ in brightness too much to be on one flux scale."""
    if stack.info.normalised:
        return False
    sample = np.ma.masked_invalid(stack.flux[:, :: stack.flux.shape[1] // 100 + 1])
    faint, bright = np.percentile(np.ma.median(sample, axis=1).compressed(), [10, 90])
    return bool(bright > ONE_SCALE * faint or not 1e-3 < bright < 1e3)


def flatten(stack: SpectrumStack, width: float = 0) -> SpectrumStack:
    """Divide each spectrum by a smooth copy of itself, chip by chip, as The Cannon does for LAMOST.

    The copy is made by two passes of a Gaussian, to knots and back, whose sigma is half of `width`.
    """
    from scipy import sparse

    width = width or PSEUDO_WIDTH
    level = np.empty(stack.flux.shape, np.float32)
    for span in chips(stack.wave):
        position = np.log(stack.wave[span] / stack.wave[span.start]) / width * 2
        count = int(position[-1]) + 2
        spacing = max(position[-1], 1e-9) / (count - 1)
        knots = np.rint(position / spacing).astype(int)[:, None] + np.arange(-KNOT_REACH, KNOT_REACH + 1)
        shares = np.exp(-0.5 * np.square(position[:, None] - knots * spacing)) * (
            knots == knots.clip(0, count - 1)
        )
        starts = np.arange(0, knots.size + 1, knots.shape[1])
        kernel = sparse.csr_array(
            (shares.ravel(), knots.clip(0, count - 1).ravel(), starts), (len(knots), count)
        )
        for first in range(0, len(stack), BLOCK):
            block = np.s_[first : first + BLOCK, span]
            good = np.isfinite(stack.flux[block])
            weight = good @ kernel
            at_knots = np.where(good, stack.flux[block], 0) @ kernel / weight.clip(1e-30)
            level[block] = at_knots @ kernel.T / ((weight > 0) @ kernel.T).clip(1e-30)
    level[~(level > 0)] = np.nan
    error = None if stack.error is None else stack.error / level
    return SpectrumStack(stack.wave, stack.flux / level, error, stack.info)
