"""Fit spectra with one model or the best of several. The window, the command and scripts all start here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.continuum import flatten
from specstudio.engine.psm.fit_settings import (
    VELOCITY,
    FitSettings,
    Nuisance,
    Prior,
    label_bounds,
)
from specstudio.engine.psm.label_fit import LabelFitter
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.observation import (
    FEWEST_SPARE_PIXELS,
    on_model_grid,
    too_few_pixels,
)
from specstudio.engine.psm.results import FitFlag, StarFit
from specstudio.engine.psm.star_result import Watch, fit_star
from specstudio.engine.psm.verdict import Judge
from specstudio.engine.spectra.spectrum import Frame, Spectrum, SpectrumStack

BATCH_VALUES = 500_000
"""Spectra times pixels that are iterated together."""


class Target(NamedTuple):
    """One star: its visits or arms, and what else is known of it."""

    spectra: Sequence[Spectrum]
    priors: Sequence[Prior] = ()

    @classmethod
    def of(cls, star: "Spectrum | Target") -> "Target":
        return star if isinstance(star, Target) else cls([star])


class Fitter:
    """A model made ready to fit with these settings. Impossible limits are refused at once."""

    def __init__(self, model: SpectralModel, settings: FitSettings) -> None:
        self.model, self.settings = model, settings
        label_bounds(model, settings)
        self._judge = Judge(model, settings)

    @cached_property
    def _label_fitter(self) -> LabelFitter:
        return LabelFitter(self.model, self.settings, self._judge)

    def fit(self, star: Spectrum | Target, watch: Watch | None = None, *, curves: bool = True) -> StarFit:
        """One star, with the curves to draw. `watch` gets the fit at every iteration."""
        spectra, priors = Target.of(star)
        fit = fit_star(self.model, self.settings, self._judge, spectra, priors, watch, curves=curves)
        if VELOCITY in fit.names and spectra[0].info.frame == Frame.TOPOCENTRIC:
            fit = replace(fit, notes=(*fit.notes, "velocity is topocentric"))
        return fit

    @one_blas_thread()
    def fit_as_in_batch(self, star: Spectrum | Target, watch: Watch | None = None) -> StarFit:
        """Like `fit`, but ending on the very numbers of `fit_all`, whose search for labels alone is wider."""
        fit = self.fit(star, watch)
        if (spectrum := self._for_batch(star)) is None:
            return fit
        [final] = self._fit_together([spectrum])
        if isinstance(final, InputError):
            raise final
        # Drawn at those very labels, so that the residuals are the ones that its chi-square counts.
        held = [Prior(name, value, 0) for name, value in zip(final.names, final.values.tolist(), strict=True)]
        return replace(final, curves=self.fit(Target([spectrum], held)).curves)

    def _for_batch(self, star: Spectrum | Target) -> Spectrum | None:
        """Its spectrum, if it can be iterated together with others."""
        spectra, priors = Target.of(star)
        plain = self.settings.nuisance == Nuisance.NONE and not (priors or self.settings.label_windows)
        return spectra[0] if plain and len(spectra) == 1 and on_model_grid(spectra[0], self.model) else None

    @one_blas_thread()
    def fit_all(
        self, stars: Sequence[Spectrum | Target], progress: Progress = SILENT
    ) -> list[StarFit | InputError]:
        """A fit without curves for each spectrum, or the reason that there is none."""
        fits: dict[int, StarFit | InputError] = {}
        size = max(BATCH_VALUES // len(self.model.wave), 1)
        together: dict[bool, list[tuple[int, Spectrum]]] = {True: [], False: []}
        for index, star in enumerate(stars):
            if (spectrum := self._for_batch(star)) is not None:
                together[spectrum.error is None].append((index, spectrum))
                continue
            progress.report(len(fits) / len(stars))
            try:
                fits[index] = self.fit(star, curves=False)
            except InputError as error:
                fits[index] = error
        for indices in together.values():
            for start in range(0, len(indices), size):
                progress.report(len(fits) / len(stars))
                part = dict(indices[start : start + size])
                fits.update(zip(part, self._fit_together(list(part.values())), strict=True))
        return [fits[index] for index in range(len(stars))]

    def _fit_together(self, spectra: list[Spectrum]) -> list[StarFit | InputError]:
        errors = [spectrum.error for spectrum in spectra if spectrum.error is not None]
        flux = np.array([spectrum.flux for spectrum in spectra])
        stack = SpectrumStack(self.model.wave, flux, np.array(errors) if errors else None)
        if self.model.flattened:
            stack = flatten(stack)
        good = self._label_fitter.usable(stack.flux, stack.error)
        counts = good.sum(axis=1)
        enough = counts >= len(self.model.labels) + FEWEST_SPARE_PIXELS
        error = None if stack.error is None else stack.error[enough]
        fits = iter(self._label_fitter.fit(stack.flux[enough], error, good[enough]) if enough.any() else ())
        return [
            next(fits) if fitted else too_few_pixels(int(count), self.model, spectrum)
            for spectrum, count, fitted in zip(spectra, counts, enough, strict=True)
        ]


def best_of(fits: Sequence[StarFit | InputError]) -> int:
    """Which of several models' fits to one star to believe: a good one, inside its model's training region
    if there is such a one, and then the one closest to the data."""

    def rank(fit: StarFit | InputError) -> tuple[bool, bool, bool, float]:
        if isinstance(fit, InputError):
            return True, True, True, np.inf
        return False, FitFlag.POOR_FIT in fit.flags, FitFlag.OUTSIDE_TRAINING in fit.flags, fit.score

    return min(range(len(fits)), key=lambda index: rank(fits[index]))
