"""Cuts that give a usable set, where the user's leave few relations or none. They are tried, not guessed."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.search import RHO_STEPS, RatioSearch, search_relations
from specstudio.engine.ratios.search_settings import JOINT_EXCURSION, JOINT_RHO, SearchSettings
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet

ENOUGH = 16
"""Relations: Lemasle et al. (2020, section 4.1) find that so many suffice."""
FEWEST, PLENTY = 10, 50
"""With fewer, a gap or a cosmic ray in two of them shows in the result. More are not worth looser cuts."""
_BALMER_PEAK, _FAR_BEYOND = 9500.0, 1.5
"""K: hydrogen's lines are strongest there, so their ratios turn back in stars that are much hotter."""
_MOST_PAIRS = 15_000
"""That a trial fits, which keeps it as quick as an ordinary search."""
_RHO_LADDER = np.arange(0.95, JOINT_RHO - 0.01, -0.05).round(2).tolist()
"""Down to where a ratio explains half of the label's variance."""
_CUTS = {
    "min_excursion": "excursion above",
    "min_precision_ratio": "precision/|accuracy| above",
    "max_precision": "precision below",
    "min_rho": "|ρ| above",
}


@dataclass(frozen=True)
class Suggestion:
    text: str
    changes: dict[str, Any] = field(default_factory=dict)
    """Of the settings. Empty if no cuts would do."""


def few_relations(count: int) -> str:
    """What to say of a list that is short, but not empty."""
    are = "relation passes" if count == 1 else "relations pass"
    return f"Only {count} {are} the cuts, which is few for a set." if 0 < count < FEWEST else ""


def looser_cuts(
    training: TrainingSet, search: RatioSearch, settings: SearchSettings, progress: Progress = SILENT
) -> Suggestion:
    """Loosen every cut, searching again if need be; then tighten each while half the relations stay."""

    def count(cuts: SearchSettings) -> int:
        return len(apply_cuts(search, cuts).independent)

    if advice := _narrower_sample(search):
        return Suggestion(advice)
    before, loose = count(settings), _late_cuts_loosened(search, settings)
    if count(loose) < ENOUGH:
        loose = replace(
            loose,
            min_rho=min(settings.min_rho, _lowest_rho(search)),
            min_excursion=min(settings.min_excursion, JOINT_EXCURSION),
        )
        if not loose.follows_from(search.settings):
            search = search_relations(training, loose, progress)
        limit = _late_cuts_loosened(search, settings).max_precision
        loose = replace(loose, max_precision=limit)
    if (most := count(loose)) < max(FEWEST, before + 1):
        return Suggestion(
            f"No sensible cuts give a usable set: {_described(search, loose, [*_CUTS])} leave {most}. "
            + _advice(settings)
        )
    wanted = min(most, max(before + 1, int(np.clip(most // 2, ENOUGH, PLENTY))))
    for name in _CUTS:
        ladder = [rho for rho in _RHO_LADDER if loose.min_rho < rho < settings.min_rho and name == "min_rho"]
        tighter = (replace(loose, **{name: value}) for value in (getattr(settings, name), *ladder))
        loose = next((cuts for cuts in tighter if count(cuts) >= wanted), loose)
    changes = {
        name: getattr(loose, name) for name in _CUTS if getattr(loose, name) != getattr(settings, name)
    }
    found = search.candidates.take(apply_cuts(search, loose).independent)
    precisions = found.precision[found.predicts == found.target]
    typical = (
        f", typically good to {amount(np.median(precisions), found.unit, rough=True)} each"
        if len(precisions)
        else ""
    )
    text = f"With {_described(search, loose, [*changes])}, about {len(found):,} pass{typical}."
    return Suggestion(text, changes)


def _narrower_sample(search: RatioSearch) -> str:
    """Where the stars are at fault, looser cuts would only let useless relations through."""
    teff = search.sample.label
    if search.settings.labels[0] != "teff" or not teff.min() < _BALMER_PEAK < teff.max() / _FAR_BEYOND:
        return ""
    return (
        f"These stars span {teff.min():.0f} to {teff.max():.0f} K, and no ratio follows Teff that far. "
        f"Keep to one side of {_BALMER_PEAK:.0f} K, with a condition such as teff > 4000 and teff < 7000."
    )


def _late_cuts_loosened(search: RatioSearch, settings: SearchSettings) -> SearchSettings:
    """Those that need no new search, as far as their defaults."""
    usual, limit = search.precision_limit(replace(settings, max_precision=None)), settings.max_precision
    return replace(
        settings,
        max_precision=None if limit is None else max(limit, usual),
        min_precision_ratio=min(settings.min_precision_ratio, SearchSettings().min_precision_ratio),
    )


def _lowest_rho(search: RatioSearch) -> float:
    affordable = [
        rho for rho in _RHO_LADDER if search.rho_histogram[round(rho * RHO_STEPS) :].sum() <= _MOST_PAIRS
    ]
    return float(min(affordable, default=SearchSettings().min_rho))


def _described(search: RatioSearch, cuts: SearchSettings, names: list[str]) -> str:
    values = {name: f"{getattr(cuts, name) or 0:g}" for name in names}
    values["max_precision"] = f"{search.precision_limit(cuts):g} {search.candidates.unit}".strip()
    return ", ".join(f"{_CUTS[name]} {values[name]}" for name in reversed(names))


def _advice(settings: SearchSettings) -> str:
    if "teff" in settings.fitted_labels:
        return "Search a wider range of wavelengths, or spectra whose labels vary more."
    return "Teff moves every ratio: add a term in Teff, or search stars within a narrow range of it."
