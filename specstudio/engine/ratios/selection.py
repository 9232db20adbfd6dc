"""From candidates to independent relations: the late cuts, the ranking, and the funnel that counts them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.search import RHO_STEPS, RatioSearch
from specstudio.engine.ratios.search_settings import SearchSettings

_RANKED_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Survivors:
    passing: Ints
    """The candidates that pass every cut, the most precise first."""
    independent: Ints
    """Those of them that share no pixel with a better one."""
    funnel: dict[str, int]
    """What each step leaves."""
    empty_cut: str
    """Which cut left nothing, if any did."""


def apply_cuts(search: RatioSearch, settings: SearchSettings | None = None) -> Survivors:
    """The paper's section 3.3. `settings` may differ from the search's own as far as `follows_from` says."""
    settings = settings or search.settings
    if not settings.follows_from(search.settings):
        raise InputError("These settings need a new search.")
    found, limit = search.candidates, search.precision_limit(settings)
    correlated = np.abs(found.rho) > settings.min_rho
    small = search.small_rho > settings.min_rho
    large = correlated & (found.excursion > settings.min_excursion)
    precise = large & (found.precision < np.where(found.predicts == found.target, limit, np.inf))
    accurate = precise & (found.precision > settings.min_precision_ratio * np.abs(found.accuracy))
    passing = np.flatnonzero(accurate)
    passing = passing[np.argsort(found.precision[passing], kind="stable")]
    # Precisions of different labels cannot be compared, so the labels take turns.
    turns = np.sum(
        [np.cumsum(own := found.predicts[passing] == label) * own for label in settings.labels], axis=0
    )
    passing = passing[np.argsort(turns, kind="stable")]
    independent = independent_of(search, passing)
    funnel = {
        "Pairs of windows": search.n_pairs,
        "In enough spectra": search.n_covered,
        (by_rho := f"|ρ| > {settings.min_rho:g}"): int(correlated.sum() + small.sum()),
        (by_excursion := f"Excursion > {settings.min_excursion:g}"): int(large.sum()),
        (by_precision := f"Precision < {limit:g} {found.unit}".strip()): int(precise.sum()),
        (by_accuracy := f"Precision/|accuracy| > {settings.min_precision_ratio:g}"): len(passing),
        "Independent": len(independent),
    }

    empty = ""
    if search.n_pairs and not search.n_covered:
        empty = "No pair of windows has flux in enough of the spectra. Lower the coverage."
    elif not funnel[by_rho]:
        empty = _emptied(by_rho, np.r_[np.flatnonzero(search.rho_histogram) / RHO_STEPS, np.abs(found.rho)])
    elif not large.any():
        empty = _emptied(by_excursion, np.r_[found.excursion[correlated], search.small_excursion[small]])
    elif not precise.any():
        empty = _emptied(by_precision, found.precision[large], min)
    elif not accurate.any():
        ratios = found.precision[precise] / np.maximum(np.abs(found.accuracy[precise]), 1e-300)
        empty = _emptied(by_accuracy, ratios)
    return Survivors(passing, independent, funnel, empty)


def _emptied(cut: str, values: Floats, best: Callable[[Floats], float] = max) -> str:
    if not len(values := values[np.isfinite(values)]):
        return "No candidate has flux in enough test spectra. Add spectra, or lower the training share."
    return f"Nothing passes the cut “{cut}”: the best is {best(values):.3g}."


def overlapping(search: RatioSearch, candidates: Ints, others: Ints | list[int]) -> Bools:
    """Which candidates share a pixel with any of `others`."""
    hit, width = _pixel_mask(search), search.settings.window_pixels
    firsts = np.r_[search.blue[others], search.red[others]]
    hit[np.maximum(firsts[:, None] + np.arange(1 - width, width), 0)] = True
    return hit[search.blue[candidates]] | hit[search.red[candidates]]


def independent_of(search: RatioSearch, ranked: Ints) -> Ints:
    """Go down the ranking, and drop each candidate that shares a pixel with one already kept."""
    width = search.settings.window_pixels
    blocked = _pixel_mask(search)
    kept = []
    for start in range(0, len(ranked), _RANKED_AT_ONCE):
        part = ranked[start : start + _RANKED_AT_ONCE]
        part = part[~(blocked[search.blue[part]] | blocked[search.red[part]])]
        for candidate, blue, red in np.c_[part, search.blue[part], search.red[part]].tolist():
            if not (blocked[blue] or blocked[red]):
                kept.append(candidate)
                for first in (blue, red):
                    blocked[max(first - width + 1, 0) : first + width] = True
    return np.array(kept, dtype=int)


def _pixel_mask(search: RatioSearch) -> Bools:
    return np.zeros(search.red.max(initial=0) + search.settings.window_pixels, dtype=bool)
