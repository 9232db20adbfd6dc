"""What a batch of fits does with each star: fit it with every model, and keep the best as a row."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine import citations
from specstudio.engine.errors import InputError
from specstudio.engine.psm.fit import Fitter, Target, best_of
from specstudio.engine.psm.fit_rows import column_units, fit_row, parameter_units
from specstudio.engine.psm.fit_settings import FitSettings, Nuisance
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import StarFit
from specstudio.engine.psm.star_result import Watch
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.fitted_spectra import write_fit
from specstudio.project.batch import Item, Row, failure
from specstudio.project.catalogue import BOOKKEEPING, FILE_FACTS
from specstudio.project.codec import fingerprint
from specstudio.project.psm.fit_options import priors_from, typed_options
from specstudio.project.recipe import changed_settings

Star = Sequence[Item]
"""Its visits or arms. The first one's labels are the star's."""


@dataclass(frozen=True, eq=False)
class FitWork:
    models: dict[str, SpectralModel]
    settings: FitSettings
    carries: bool = False
    """Whether rows carry the stars' own columns."""
    save_to: str = ""
    """A folder for each star's best-fit spectrum, residuals and covariance."""

    @cached_property
    def _fitters(self) -> list[Fitter]:
        return [Fitter(model, self.settings) for model in self.models.values()]

    def __getstate__(self) -> dict[str, Any]:
        """Workers make their own fitters sooner than they could be sent them."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def chunk_size(self) -> int:
        """About a tenth of a second's work, so that a batch can be stopped at once."""
        return 64 if self.settings.nuisance == Nuisance.NONE else 8

    def __call__(self, items: Iterable[Item]) -> Iterator[Row]:
        return self.rows([[item] for item in items])

    def rows(self, stars: Sequence[Star]) -> Iterator[Row]:
        if self.settings.constraints or self.save_to:
            results: Iterable[tuple[str, StarFit | InputError]] = map(self._attempt, stars)
        else:
            targets = [Target([item.spectrum for item in star]) for star in stars]
            results = map(
                self._best, zip(*(fitter.fit_all(targets) for fitter in self._fitters), strict=True)
            )
        for star, (model, fit) in zip(stars, results, strict=True):
            row = self.carried(star[0].labels) if self.carries else {}
            if isinstance(fit, InputError):
                yield row | failure(fit)
                continue
            more = {"model": model, "n_spectra": len(star), "fit_file": self._saved(star[0].labels, fit)}
            yield row | fit_row(fit) | {name: more[name] for name in self._optional()}

    def fit_one(self, star: Spectrum | Star, watch: Watch | None = None) -> tuple[str, StarFit]:
        """The best model's name and its fit, with curves."""
        model, fit = self._attempt([Item(star, {})] if isinstance(star, Spectrum) else star, watch)
        if isinstance(fit, InputError):
            raise fit
        return model, fit

    def _attempt(self, star: Star, watch: Watch | None = None) -> tuple[str, StarFit | InputError]:
        fits: list[StarFit | InputError] = []
        for fitter in self._fitters:
            try:
                priors, notes = priors_from(self.settings.constraints, star[0].labels)
                fit = fitter.fit_as_in_batch(Target([item.spectrum for item in star], priors), watch)
                fits.append(replace(fit, notes=(*fit.notes, *notes)))
            except InputError as error:
                fits.append(error)
        return self._best(fits)

    def _best(self, fits: Sequence[StarFit | InputError]) -> tuple[str, StarFit | InputError]:
        return list(self.models)[best := best_of(fits)], fits[best]

    def _saved(self, labels: Row, fit: StarFit) -> str:
        if not self.save_to:
            return ""
        # The digest keeps apart spectra of one name, and a fit from any file that is not one.
        digest = fingerprint(labels["file"], labels["source_row"])[:8]
        name = re.sub(r"[^\w.+-]+", "_", str(labels["name"]))[:80].lstrip(".")
        write_fit(path := Path(self.save_to, f"{name}_fit_{digest}.fits"), fit)
        return path.name

    def carried(self, labels: Row) -> Row:
        """A star's own columns that have a value. One named like a result, such as teff, is known_teff."""
        return {
            f"known_{name}" if name.lower() in self._taken else name: value
            for name, value in labels.items()
            if name not in ("name", *BOOKKEEPING, *FILE_FACTS) and value == value and value != ""
        }

    @cached_property
    def _taken(self) -> set[str]:
        return {name.lower() for name in (*self.blank_row(), "reason")}

    def _optional(self) -> Row:
        blanks = {"model": "", "n_spectra": 0, "fit_file": ""}
        wanted = len(self.models) > 1, self.settings.group_by, self.save_to
        return {
            name: blank for (name, blank), is_wanted in zip(blanks.items(), wanted, strict=True) if is_wanted
        }

    def parameters(self) -> dict[str, str]:
        return parameter_units(list(self.models.values()), self.settings)

    def units(self) -> dict[str, str]:
        units = column_units(self.parameters()).items()
        return {prefix + name: unit for name, unit in units if unit for prefix in ("", "known_")}

    def blank_row(self) -> Row:
        numbers = dict.fromkeys([*column_units(self.parameters()), "chi2_reduced"], np.nan)
        return numbers | {"n_pixels": 0, "n_clipped": 0, "flags": "", "notes": ""} | self._optional()

    def meta(self) -> dict[str, Any]:
        return {
            "title": "Labels fitted with a polynomial spectral model",
            "method": citations.PSM,
            "models": {name: str(model) for name, model in self.models.items()},
            "settings": changed_settings(self.settings)
            | typed_options(self.settings, list(self.parameters())),
        }
