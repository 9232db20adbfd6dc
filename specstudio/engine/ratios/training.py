"""The labelled spectra that a search learns from, and their split into training and test sets."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import usual_unit
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search_settings import SearchMethod, SearchSettings
from specstudio.engine.spectra.library import Library
from specstudio.engine.spectra.sampling import pixel_edges
from specstudio.engine.stars import Stars, identify_stars
from specstudio.engine.table import DataTable

MIN_SPECTRA = 20
"""With fewer, a split leaves too few to fit three coefficients and to test them."""
DENSITY_BINS = 15
"""Of the label: the 130 K that this gives for Cepheids is about the bin of the paper's Fig. 3."""
FEWEST_IN_A_STEP = 6
"""On average, so that a step of the label has some stars for each set."""
_ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class TrainingSet(Library):
    """Prepared spectra, at rest and at one resolution."""

    chosen: Bools | None = field(default=None, kw_only=True)
    """The spectra to search, if not all. The relations can still be tried on the others."""

    def choosing(self, rows: Ints) -> "TrainingSet":
        part = replace(self, chosen=np.isin(np.arange(len(self)), rows))
        vars(part)["stars"] = self.stars
        return part

    def unit(self, label: str) -> str:
        return self.rows.units.get(label) or usual_unit(label)

    @cached_property
    def stars(self) -> Stars:
        return identify_stars(self.rows)

    @cached_property
    def instrument_numbers(self) -> Ints:
        if "instrument" not in self.rows:
            return np.zeros(len(self), dtype=int)
        return np.unique(self.rows["instrument"], return_inverse=True)[1]

    @cached_property
    def edges(self) -> Floats:
        return pixel_edges(self.stack.wave)

    def windows(self, width: int) -> Floats:
        """[first pixel, (blue edge, red edge)]"""
        return np.stack([self.edges[:-width], self.edges[width:]], axis=1)

    def pairs_of(self, relations: RelationSet) -> Ints:
        """[relation, (numerator, denominator)]: the first pixels of relations found on this grid."""
        return self.stack.wave.searchsorted(
            np.stack([relations.numerator, relations.denominator], axis=1)[..., 0]
        )

    def window_means(self, rows: Ints, first: int, count: int, width: int) -> Floats:
        """[window, spectrum]: mean flux of the `count` windows that start at pixel `first` and after.

        A window is NaN if it has a gap, runs off the grid or has no positive flux.
        """
        flux = np.empty((count + width - 1, len(rows)))
        part = self.stack.flux[rows, first : first + len(flux)]
        flux[: part.shape[1]], flux[part.shape[1] :] = part.T, np.nan
        return _means(sliding_window_view(flux, width, axis=0))

    def ratios(self, relations: RelationSet, rows: Ints) -> Floats:
        """[spectrum, relation]"""
        blue, red = self.pairs_of(relations).T
        width = np.searchsorted(self.stack.wave, relations.numerator[:, 1]) - blue
        return self.pair_ratios(rows, blue, red, int(width.max(initial=1))).T

    def pair_ratios(self, rows: Ints, blue: Ints, red: Ints, width: int) -> Floats:
        """[pair, spectrum] for pairs of windows given by their first pixels."""
        pixels = np.r_[blue, red][:, None] + np.arange(width)
        means = np.empty((len(pixels), len(rows)))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            means[:, part] = _means(self.stack.flux[rows[part, None, None], pixels].astype(float)).T
        return means[: len(blue)] / means[len(blue) :]


def _means(windows: Floats) -> Floats:
    means = np.einsum("abp->ab", windows)
    means /= windows.shape[-1]
    means[(means <= 0) | (means == np.inf)] = np.nan
    return means


@dataclass(frozen=True, eq=False)
class Sample:
    """The spectra that have the label, the training set first."""

    rows: Ints
    """Rows of the training set."""
    label: Floats
    teff: Floats | None
    """Only if the relations have a term in Teff."""
    teff_pivot: float
    n_train: int
    weights: Floats | None = None
    """From the label's errors, if it has any."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, kept: Bools) -> "Sample":
        teff = None if self.teff is None else self.teff[kept]
        weights = None if self.weights is None else self.weights[kept]
        n_train = int(kept[: self.n_train].sum())
        return Sample(self.rows[kept], self.label[kept], teff, self.teff_pivot, n_train, weights)

    @cached_property
    def centred(self) -> Floats:
        """[(1, Teff if it is a term, label), spectrum], the last two about the pivot and the mean."""
        teff = [] if self.teff is None else [self.teff - self.teff_pivot]
        return np.array([np.ones(len(self)), *teff, self.label - self.label.mean()])


def labelled_rows(labels: DataTable, settings: SearchSettings, chosen: Bools | None = None) -> Ints:
    needed = settings.fitted_labels
    rows = np.flatnonzero(np.all([np.isfinite(labels.numbers(name)) for name in needed], axis=0))
    rows = rows if chosen is None else rows[chosen[rows]]
    if len(rows) < MIN_SPECTRA:
        raise InputError(
            f"A search needs at least {MIN_SPECTRA} spectra with {' and '.join(needed)}, "
            f"and there are {len(rows)}. Add spectra or labels, or choose a wider subset."
        )
    for name in needed:
        if np.ptp(labels.numbers(name)[rows]) == 0:
            raise InputError(f"All the spectra have the same {name}, so no ratio can follow it.")
    return rows


def _uniform_by_name(names: list[object], seed: int) -> Floats:
    """A number in (0, 1] that goes with each name, so that removing a few spectra barely alters the split."""
    repeats: Counter[object] = Counter()
    lots = []
    for name in names:
        repeats[name] += 1
        lots.append(
            int.from_bytes(blake2b(f"{seed} {repeats[name]} {name}".encode(), digest_size=6).digest())
        )
    return (np.array(lots) + 1) / 2**48


def draw_sample(training: TrainingSet, settings: SearchSettings) -> Sample:
    """The split into training and test sets, for the first label."""
    labels, rows = training.rows, labelled_rows(training.rows, settings, training.chosen)
    label = labels.numbers(settings.labels[0])[rows]
    drawn = _uniform_by_name((labels["name"][rows] if "name" in labels else rows).tolist(), settings.seed)
    if settings.method is SearchMethod.PAPER:
        # Weights inverse to the label's density (section 3.2): the earliest of exponential waiting times
        # are a weighted draw without replacement.
        bins = np.minimum((label - label.min()) / np.ptp(label) * DENSITY_BINS, DENSITY_BINS - 1).astype(int)
        order = np.argsort(-np.log(drawn) * np.bincount(bins)[bins])
        return sample_of(labels, settings, rows[order], round(settings.train_fraction * len(rows)))
    tested = _spanning_test_set(label, training.stars.number[rows], drawn, settings)
    return sample_of(labels, settings, rows[np.argsort(tested, kind="stable")], int(np.sum(~tested)))


def _spanning_test_set(label: Floats, stars: Ints, drawn: Floats, settings: SearchSettings) -> Bools:
    """Stratified sampling: the same share of each step of the label, with a star's spectra there together."""
    count = np.clip(len(np.unique(label)) // FEWEST_IN_A_STEP, 1, DENSITY_BINS)
    # Steps of a round size stay where they are when a spectrum is left out.
    steps = ((label - np.median(label)) // 2 ** np.ceil(np.log2(np.ptp(label) / count))).astype(int)
    steps -= steps.min()
    keys, group = np.unique(np.column_stack([steps, stars]), axis=0, return_inverse=True)
    if len(keys) < MIN_SPECTRA:
        keys, group = steps[:, None], np.arange(len(label))
    lots = np.ones(len(keys))
    np.minimum.at(lots, group, drawn)
    # The least of n lots, made uniform again so that a star's number of spectra does not count.
    order = np.lexsort((1 - (1 - lots) ** np.bincount(group), keys[:, 0]))
    step = keys[order, 0]
    share = (np.arange(len(keys)) - np.searchsorted(step, step) + 0.5) / np.bincount(step)[step]
    return (share > settings.train_fraction)[np.argsort(order)][group]


def sample_of(labels: DataTable, settings: SearchSettings, rows: Ints, n_train: int) -> Sample:
    """For the first of the settings' labels."""
    settings = settings.for_label(settings.labels[0])
    teff = labels.numbers("teff")[rows] if settings.teff_term else None
    pivot = 0.0 if teff is None else float(np.round(teff.mean(), -1))
    weights = label_weights(labels, settings.target, rows) if settings.method is SearchMethod.AUTO else None
    return Sample(rows, labels.numbers(settings.target)[rows], teff, pivot, n_train, weights)


def label_weights(labels: DataTable, label: str, rows: Ints) -> Floats | None:
    """2 m² / (e² + m²) from a column of errors e, whose median m keeps a tiny one from ruling."""
    if f"e_{label}" not in labels.numeric_names():
        return None
    errors = labels.numbers(f"e_{label}")[rows]
    if not (known := (errors > 0) & np.isfinite(errors)).any():
        return None
    return 2 / (1 + np.where(known, errors / np.median(errors[known]), 1) ** 2)
