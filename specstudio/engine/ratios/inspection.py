"""One relation in detail: what every spectrum makes of it, and the spectral region it lies in."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.ratios.fitting import fit_ratios
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search import RatioSearch
from specstudio.engine.ratios.training import TrainingSet, sample_of

CONTINUUM_QUANTILE = 0.99
"""As in the paper's Fig. 4."""
IMAGE_ROWS, MOST_SPECTRA = 80, 1500
"""About as many rows as the plot can show, and enough spectra to average some twenty in each."""
OUTLYING = 3.0
"""In rms. Clipping stops after a few spectra, and others may lie as far out."""
MARGIN_WINDOWS = 4
"""Shown on each side of a relation: enough for the neighbouring lines."""
MEDIAN_OF, MOST_MEDIANS = 15, 10
"""A median of fewer points jumps about, and more medians would hide the trend in their noise."""


class Role(IntEnum):
    UNMEASURED = 0
    TRAIN = 1
    TEST = 2
    CLIPPED = 3
    OUTSIDE = 4
    """Labelled, but not in the subset that was searched."""


@dataclass(frozen=True, eq=False)
class RelationDetail:
    """The arrays have a value for each spectrum of the training set."""

    relation: RelationSet
    role: Ints
    ratio: Floats
    label: Floats
    """Less the term in Teff, if there is one, so that it should lie on the curve."""
    residual: Floats
    """Prediction minus label."""

    @property
    def used(self) -> Bools:
        return (self.role == Role.TRAIN) | (self.role == Role.TEST)

    @property
    def rms(self) -> float:
        """The test set holds mostly the commonest stars, so this can well exceed the precision."""
        return float(np.sqrt(np.mean(self.residual[self.used] ** 2)))

    @property
    def outlying(self) -> Bools:
        return (self.role == Role.CLIPPED) | (self.used & (np.abs(self.residual) > OUTLYING * self.rms))

    def curve(self, points: int = 60) -> tuple[Floats, Floats]:
        ratio = np.linspace(self.relation.ratio_min[0], self.relation.ratio_max[0], points)
        return ratio, np.polyval(self.relation.coefficients[0, ::-1], ratio)


def inspect(search: RatioSearch, training: TrainingSet, candidate: int) -> RelationDetail:
    relation = search.candidates.one(candidate)
    sample = sample_of(
        training.rows, search.settings.for_label(relation.target), search.sample.rows, search.sample.n_train
    )
    ratio = training.ratios(relation, np.arange(len(training)))[:, 0]
    # The search keeps no list of clipped spectra; repeating this one fit finds them again.
    unclipped = ratio[None, sample.rows]
    fit_ratios(unclipped, None, sample, search.settings)

    label = training.rows.numbers(relation.target)
    if sample.teff is not None:
        label = label - relation.teff_slope * (training.rows.numbers("teff") - relation.teff_pivot)
    residual = np.polyval(relation.coefficients[0, ::-1], ratio) - label
    role = np.full(len(training), Role.OUTSIDE)
    role[sample.rows] = np.where(np.arange(len(sample)) < sample.n_train, Role.TRAIN, Role.TEST)
    role[sample.rows[np.isnan(unclipped[0])]] = Role.CLIPPED
    role[np.isnan(residual)] = Role.UNMEASURED
    return RelationDetail(relation, role, ratio, label, residual)


@dataclass(frozen=True, eq=False)
class Region:
    """The surroundings of a relation in the spectra that were fitted or tested."""

    pixels: slice
    rows: Ints
    """By rising label; at most `MOST_SPECTRA`, with the first and the last."""
    label: Floats
    flux: Floats

    def nearest(self, label: Floats) -> Ints:
        """The places in `rows` of the spectra closest to these labels."""
        return np.searchsorted((self.label[1:] + self.label[:-1]) / 2, label)

    def image(self) -> tuple[Floats, Floats]:
        """Even steps in the label, and the mean spectrum in each, or the nearest where there is none."""
        edges = np.linspace(self.label[0], self.label[-1], IMAGE_ROWS + 1)
        levels = (edges[1:] + edges[:-1]) / 2
        members = np.searchsorted(edges[1:-1], self.label) == np.arange(IMAGE_ROWS)[:, None]
        members[np.arange(IMAGE_ROWS), self.nearest(levels)] = True
        weights = members.astype(self.flux.dtype)
        counts = weights @ np.isfinite(self.flux)
        return levels, weights @ np.nan_to_num(self.flux) / np.where(counts > 0, counts, np.nan)


def region_of(
    search: RatioSearch, training: TrainingSet, candidate: int, inspection: RelationDetail
) -> Region:
    width = search.settings.window_pixels
    middle = (search.blue[candidate] + search.red[candidate] + width) // 2
    reach = search.settings.max_separation // 2 + MARGIN_WINDOWS * width
    pixels = slice(max(int(middle - reach), 0), min(int(middle + reach), len(training.stack.wave)))
    label = training.rows.numbers(inspection.relation.target)
    rows = np.flatnonzero(inspection.used)
    rows = rows[np.argsort(label[rows], kind="stable")]
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_SPECTRA)).round().astype(int)]
    return Region(pixels, rows, label[rows], pseudo_normalised(training.stack.flux[rows, pixels]))


def running_median(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The medians of x and y in equally full bins of x."""
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    n_bins = min(len(known) // MEDIAN_OF, MOST_MEDIANS)
    if n_bins < 2:
        return np.empty(0), np.empty(0)
    size = len(known) // n_bins
    starts = np.linspace(0, len(known) - size, n_bins).astype(int)
    bins = known[np.argsort(x[known])][starts[:, None] + np.arange(size)]
    return np.median(x[bins], axis=1), np.median(y[bins], axis=1)


def pseudo_normalised(flux: Floats) -> Floats:
    """Each row over its 99th percentile, as in the figures of Lemasle et al. (2020)."""
    ordered = np.sort(flux, axis=1)
    place = np.maximum(np.isfinite(flux).sum(axis=1) - 1, 0) * CONTINUUM_QUANTILE
    row, below = np.arange(len(flux)), place.astype(int)
    low, high = ordered[row, below], ordered[row, np.ceil(place).astype(int)]
    level = low + (high - low) * (place - below)
    return flux / np.where(level > 0, level, np.nan)[:, None]
