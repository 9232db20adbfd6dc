"""The search: from labelled spectra to every candidate relation, fitted and tested."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.cores import one_blas_thread, usable_cores
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ranges import parse_intervals, wholly_inside
from specstudio.engine.ratios.fitting import fit_ratios
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.screening import screen
from specstudio.engine.ratios.search_settings import PAPER_PRECISION, SearchMethod, SearchSettings
from specstudio.engine.ratios.training import MIN_SPECTRA, Sample, TrainingSet, draw_sample, sample_of
from specstudio.engine.stars import USUAL_LABELS

TILE = 256
"""Blue windows searched at a time. Only a tile's flux is ever held in double precision."""
RATIOS_AT_ONCE = 150_000
"""Pairs times spectra fitted at a time, few enough to stay in the processor's cache."""
MAX_THREADS = 8
"""More would wait on memory."""
RHO_STEPS = 1000
"""Of the histogram that tells how many pairs a looser cut would pass."""
PRECISION_SHARE = 1 / 3
"""Of a label's standard deviation. The paper's 100 K is about this share of a Cepheid's swing in Teff."""
WORST_OVER_BEST = 2.0
"""The paper's relations run from 40 to 100 K. A mixed library has none so good, but needs as many."""


@dataclass(frozen=True, eq=False)
class RatioSearch:
    """All that a search found, before the cuts that can be moved afterwards."""

    settings: SearchSettings
    sample: Sample
    candidates: RelationSet
    blue: Ints
    """First pixel of each candidate's numerator."""
    red: Ints
    n_pairs: int = 0
    """Zero, like the counts below, if the candidates are only some of those that were found."""
    n_covered: int = 0
    rho_histogram: Ints = field(default_factory=lambda: np.zeros(RHO_STEPS, int))
    """Covered pairs in equal steps of |rho| from 0 to 1."""
    small_rho: Floats = field(default_factory=lambda: np.empty(0))
    """|rho| of the pairs that correlate well enough, but whose excursion is too small."""
    small_excursion: Floats = field(default_factory=lambda: np.empty(0))

    def precision_limit(self, settings: SearchSettings) -> float:
        """For the first label. The others have none."""
        if settings.max_precision is not None:
            return settings.max_precision
        spread, first = self.sample.label.std(), self.candidates.predicts == self.candidates.target
        if len(settings.labels) > 1:
            return float(f"{spread:.2g}")
        usual = PAPER_PRECISION if settings.target == "teff" else PRECISION_SHARE * spread
        best = np.fmin.reduce(self.candidates.precision[first], initial=spread)
        return float(
            f"{usual if settings.method is SearchMethod.PAPER else max(usual, WORST_OVER_BEST * best):.2g}"
        )


@dataclass(frozen=True, eq=False)
class _Tile:
    n_pairs: int
    rho_histogram: Ints
    correlated: dict[str, Column]
    """`blue`, `red`, `rho` and `excursion` of the pairs that pass the cut on rho."""
    fits: list[dict[str, Column]]


def search_relations(
    training: TrainingSet, settings: SearchSettings, progress: Progress = SILENT
) -> RatioSearch:
    """Sections 3.1 and 3.2 of Lemasle et al. (2020): screen all pairs of windows, and fit those that pass."""
    sample = draw_sample(training, settings)
    windows = training.windows(settings.window_pixels)
    wanted = wholly_inside(windows, parse_intervals(settings.ranges))
    if wanted.sum() < 2:
        raise InputError(
            f"There is no room for two windows in {settings.ranges or 'these spectra'}: "
            f"the spectra run from {training.edges[0]:.0f} to {training.edges[-1]:.0f} Å."
        )
    searched, count = [], len(settings.labels)
    for number, label in enumerate(settings.labels):
        own = sample_of(training.rows, settings.for_label(label), sample.rows, sample.n_train)
        found = _search_tiles(
            training, own, wanted, settings, progress.part(number / count, (number + 1) / count)
        )
        searched += [(label, tile) for tile in found]
    labels = np.repeat(
        [label for label, _ in searched], [len(tile.correlated["rho"]) for _, tile in searched]
    )
    tiles = [tile for _, tile in searched]

    pairs = _joined([tile.correlated for tile in tiles])
    fitted = pairs["excursion"] > settings.min_excursion
    columns = _joined([fit for tile in tiles for fit in tile.fits])
    blue, red = pairs["blue"][fitted], pairs["red"][fitted]
    columns |= {
        "rho": pairs["rho"][fitted],
        "excursion": pairs["excursion"][fitted],
        "predicts": labels[fitted],
    }
    candidates = _relations(training, sample, settings, blue, red, columns)
    histogram = np.sum([tile.rho_histogram for tile in tiles], axis=0)
    return RatioSearch(
        settings,
        sample,
        candidates,
        blue,
        red,
        n_pairs=sum(tile.n_pairs for tile in tiles),
        n_covered=int(histogram.sum()),
        rho_histogram=histogram,
        small_rho=np.abs(pairs["rho"][~fitted]),
        small_excursion=pairs["excursion"][~fitted],
    )


def _joined(parts: list[dict[str, Column]]) -> dict[str, Column]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def fit_pairs(training: TrainingSet, settings: SearchSettings, pairs: Ints) -> RelationSet:
    """The relations that a search would fit to these [pair, (blue, red, number of its label)], unscreened."""
    sample, parts = draw_sample(training, settings), []
    pairs = pairs[np.argsort(pairs[:, 2], kind="stable")]
    for number, label in enumerate(settings.labels):
        own = sample_of(training.rows, settings.for_label(label), sample.rows, sample.n_train)
        blue, red, _ = pairs[pairs[:, 2] == number].T
        ratios = training.pair_ratios(sample.rows, blue, red, settings.window_pixels)
        parts.append(fit_ratios(ratios, None, own, settings) | {"predicts": np.full(len(blue), label)})
    return _relations(training, sample, settings, pairs[:, 0], pairs[:, 1], _joined(parts))


def _relations(
    training: TrainingSet,
    sample: Sample,
    settings: SearchSettings,
    blue: Ints,
    red: Ints,
    columns: dict[str, Any],
) -> RelationSet:
    info, windows = training.stack.info, training.windows(settings.window_pixels)
    if info.resolution is None or info.medium is None:
        raise InputError("The spectra's resolution and medium must be known: prepare them before searching.")
    last = sample_of(training.rows, settings.for_label(settings.labels[-1]), sample.rows, sample.n_train)
    return RelationSet(
        numerator=windows[blue],
        denominator=windows[red],
        resolution=info.resolution,
        medium=info.medium,
        target=settings.labels[0],
        unit=training.unit(settings.labels[0]),
        teff_pivot=last.teff_pivot,
        label_ranges=_label_ranges(training, sample, settings.labels),
        **columns,
    )


def _search_tiles(
    training: TrainingSet, sample: Sample, wanted: Bools, settings: SearchSettings, progress: Progress
) -> list[_Tile]:
    starts = [first for first in range(0, len(wanted), TILE) if wanted[first : first + TILE].any()]
    wanted = np.pad(wanted, (0, TILE + settings.max_separation))
    stop = Event()
    with one_blas_thread(), ThreadPoolExecutor(min(usable_cores(), MAX_THREADS)) as pool:
        futures = [
            pool.submit(_search_tile, training, sample, wanted, settings, first, stop) for first in starts
        ]
        try:
            while waiting := wait(futures, timeout=0.1).not_done:
                progress.report(1 - len(waiting) / len(futures), "Searching flux ratios")
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    progress.report(1)
    return [future.result() for future in futures]


def _search_tile(
    training: TrainingSet, sample: Sample, wanted: Bools, settings: SearchSettings, first: int, stop: Event
) -> _Tile:
    reach = settings.max_separation
    needed = max(MIN_SPECTRA, settings.min_coverage * len(sample))
    has_flux = np.fmax.reduce(training.stack.flux[:, first : first + TILE + reach], axis=1)[sample.rows] > 0
    if has_flux.any():
        sample = sample.take(has_flux)
    means = training.window_means(sample.rows, first, TILE + reach, settings.window_pixels)
    screened = screen(means, sample.centred, reach, curved=settings.method is SearchMethod.AUTO)
    blue = np.arange(TILE)[:, None]
    exists = wanted[first + blue] & wanted[first + blue + np.arange(1, reach + 1)]
    covered = exists & (screened.count >= needed)
    correlated = covered & (np.abs(screened.rho) > settings.min_rho)
    if len(settings.labels) > 1:
        # Loose cuts pass most pairs, of which each window can keep but one in the end.
        strength = np.where(
            correlated & (np.arange(1, reach + 1) >= settings.window_pixels), np.abs(screened.rho), 0
        )
        correlated = (strength > 0) & (strength == strength.max(axis=1, keepdims=True))
    blue, red = np.nonzero(correlated)
    red = red + blue + 1
    centre, excursion = screened.mean_ratio[correlated], np.empty(len(blue))

    fits = []
    for part in np.array_split(np.arange(len(blue)), len(blue) * len(sample) // RATIOS_AT_ONCE + 1):
        if stop.is_set():
            break
        ratios = means[blue[part]]
        ratios /= means[red[part]]
        excursion[part] = np.fmax.reduce(ratios, axis=1) - np.fmin.reduce(ratios, axis=1)
        large = excursion[part] > settings.min_excursion
        fits.append(
            fit_ratios(ratios if large.all() else ratios[large], centre[part][large], sample, settings)
        )

    steps = np.minimum(np.abs(screened.rho[covered]) * RHO_STEPS, RHO_STEPS - 1).astype(int)
    pairs = {
        "blue": first + blue,
        "red": first + red,
        "rho": screened.rho[correlated],
        "excursion": excursion,
    }
    return _Tile(int(exists.sum()), np.bincount(steps, minlength=RHO_STEPS), pairs, fits)


def _label_ranges(
    training: TrainingSet, sample: Sample, labels: tuple[str, ...]
) -> dict[str, tuple[float, float]]:
    names = (name for name in training.rows.numeric_names() if name in (*labels, *USUAL_LABELS))
    known = {
        name: values[np.isfinite(values)]
        for name in names
        for values in [training.rows.numbers(name)[sample.rows]]
    }
    return {name: (float(values.min()), float(values.max())) for name, values in known.items() if len(values)}
