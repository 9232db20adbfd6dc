"""The thresholds of a search. Each starts at the value of Lemasle et al. (2020)."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated, Any

from specstudio.engine.errors import InputError
from specstudio.engine.ranges import parse_intervals
from specstudio.engine.settings import About, Setting, Settings, described_settings

PAPER_PRECISION = 100.0
"""K"""
JOINT_RHO, JOINT_EXCURSION = 0.7, 0.05
"""They leave some 500 independent ratios in the optical spectra of FGK stars. More gain nothing."""


class SearchMethod(StrEnum):
    AUTO = "auto"
    PAPER = "paper"


@dataclass(frozen=True)
class SearchSettings(Settings):
    target: Annotated[
        str, About("Label", "What the relations predict: any numeric column, or several, as teff,logg,feh.")
    ] = "teff"
    method: Annotated[
        SearchMethod,
        About(
            "Method",
            "auto screens each ratio on its quadratic fit, keeps the fit monotonic and safe from a corrupt "
            "spectrum, and tests it over the whole range. paper follows Lemasle et al. (2020).",
        ),
    ] = SearchMethod.AUTO
    min_rho: Annotated[
        float,
        About("|ρ| above", "Keep ratios that correlate with the label better than this.", low=0, high=1),
    ] = 0.93
    min_excursion: Annotated[
        float,
        About("Excursion above", "Keep ratios whose largest and smallest values differ by more.", low=0),
    ] = 0.15
    max_precision: Annotated[
        float | None,
        About(
            "Precision below",
            "Keep relations whose test residuals scatter by less than this, in the label's unit. "
            "Unless set: 100 K for Teff, and a third of the standard deviation of any other label; "
            "with auto, twice the best relation's if that is more. Several labels have no limit.",
            low=0,
        ),
    ] = None
    min_precision_ratio: Annotated[
        float,
        About(
            "Precision/|accuracy| above",
            "Keep relations whose test scatter is at least this many times their mean test residual.",
            low=0,
        ),
    ] = 3.0
    teff_term: Annotated[
        bool,
        About(
            "Add a term in Teff", "For labels other than Teff: add a linear term in Teff to each relation."
        ),
    ] = False
    ranges: Annotated[
        str,
        About(
            "Ranges",
            "Search only here: ranges in Å such as 5100-5400, 6400-6700, or 4MOST, WEAVE or Gaia RVS.",
        ),
    ] = ""
    window_pixels: Annotated[
        int, About("Window", "Pixels averaged in each window.", "pixels", 1, 50, advanced=True)
    ] = 5
    max_separation: Annotated[
        int, About("Separation", "Greatest distance between the windows.", "pixels", 1, 200, advanced=True)
    ] = 30
    min_coverage: Annotated[
        float,
        About(
            "Coverage",
            "The least share of the spectra in which a ratio must be measurable.",
            low=0,
            high=1,
            advanced=True,
        ),
    ] = 0.1
    train_fraction: Annotated[
        float,
        About("Training share", "The share of the spectra that is fitted.", low=0.3, high=0.9, advanced=True),
    ] = 0.7
    max_clipped: Annotated[
        int,
        About(
            "Clip at most", "Outliers clipped from each of the two sets.", "spectra", 0, 100, advanced=True
        ),
    ] = 5
    clip_sigma: Annotated[
        float, About("Clip beyond", "How far out a spectrum must lie to be clipped.", "σ", 2, advanced=True)
    ] = 3.0
    seed: Annotated[
        int, About("Seed", "Fixes the random split into training and test sets.", "", 0, 10**9, advanced=True)
    ] = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_intervals(self.ranges)
        object.__setattr__(self, "target", ", ".join(self.labels))
        if self.teff_term and self.target == "teff":
            raise InputError("A term in Teff is for other labels: Teff cannot be predicted from itself.")

    @classmethod
    def usual(cls, target: str) -> "SearchSettings":
        """The paper's cuts or, for several labels, loose ones: a joint fit gains from every ratio."""
        settings = cls(target)
        return (
            settings
            if len(settings.labels) == 1
            else replace(settings, min_rho=JOINT_RHO, min_excursion=JOINT_EXCURSION)
        )

    @property
    def labels(self) -> tuple[str, ...]:
        """Those searched for. Teff comes first, since the others' relations have a term in it."""
        names = dict.fromkeys(filter(None, map(str.strip, self.target.split(",")))) or ["teff"]
        return tuple(sorted(names, key=lambda name: name != "teff"))

    def for_label(self, label: str) -> "SearchSettings":
        return replace(self, target=label, teff_term=label != "teff" and "teff" in self.fitted_labels)

    @property
    def fitted_labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.labels, *["teff"] * self.teff_term]))

    def described(self) -> list[tuple[Setting, Any]]:
        settings_class: type = type(self)
        return [(setting, getattr(self, setting.name)) for setting in described_settings(settings_class)]

    def follows_from(self, searched: "SearchSettings") -> bool:
        """Whether the candidates of that search hold all that this one would find."""
        same_but_for_cuts = searched == replace(
            self,
            min_rho=searched.min_rho,
            min_excursion=searched.min_excursion,
            max_precision=searched.max_precision,
            min_precision_ratio=searched.min_precision_ratio,
        )
        return (
            same_but_for_cuts
            and self.min_rho >= searched.min_rho
            and self.min_excursion >= searched.min_excursion
        )
