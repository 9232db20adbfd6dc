"""Fit spectra with one model or the best of several. The window, the command and scripts all start here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.continuum import flatten
from specstudio.engine.psm.fit_settings import BROADENING, VELOCITY, FitSettings, Nuisance, label_bounds
from specstudio.engine.psm.label_fit import LabelFitter
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.observation import (
    FEWEST_SPARE_PIXELS,
    observe,
    on_model_grid,
    too_few_pixels,
)
from specstudio.engine.psm.renderer import Renderer
from specstudio.engine.psm.results import FitFlag, StarFit, TrainingRegion
from specstudio.engine.psm.star_fit import StarProblem, Watch
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Spectrum, SpectrumStack

BATCH_VALUES = 500_000
"""Spectra times pixels that are iterated together."""


class Fitter:
    """A model made ready to fit with these settings. Impossible limits are refused at once."""

    def __init__(self, model: SpectralModel, settings: FitSettings) -> None:
        self.model, self.settings = model, settings
        label_bounds(model, settings)
        self._region = TrainingRegion(model)
        self._renderers: dict[Resolution | None, Renderer] = {}

    @cached_property
    def _label_fitter(self) -> LabelFitter:
        return LabelFitter(self.model, self.settings)

    def fit(self, spectrum: Spectrum, watch: Watch | None = None) -> StarFit:
        """One spectrum, with the curves to draw. `watch` gets the fit at every iteration."""
        seen = observe(spectrum, self.model, self.settings.masks)
        if (renderer := self._renderers.get(seen.coarser)) is None:
            renderer = Renderer(self.model, seen.coarser)
            self._renderers = {seen.coarser: renderer, **dict(list(self._renderers.items())[:2])}
        fit = StarProblem(self.model, self.settings, renderer, spectrum, seen).solve(self._region, watch)
        fit = replace(fit, flags=fit.flags + seen.flags)
        if VELOCITY in fit.names and spectrum.info.frame == Frame.TOPOCENTRIC:
            fit = replace(fit, notes=(*fit.notes, "velocity is topocentric"))
        return fit

    @one_blas_thread()
    def fit_as_in_batch(self, spectrum: Spectrum, watch: Watch | None = None) -> StarFit:
        """Like `fit`, but ending on the very numbers of `fit_all`, whose search for labels alone is wider."""
        fit = self.fit(spectrum, watch)
        if not self._goes_together(spectrum) or fit.curves is None:
            return fit
        [final] = self._fit_together([spectrum])
        if isinstance(final, InputError):
            raise final
        model = self.model.predict(final.values)[np.searchsorted(spectrum.wave, fit.curves.wave)]
        return replace(final, curves=replace(fit.curves, model=model))

    def _goes_together(self, spectrum: Spectrum) -> bool:
        return self.settings.nuisance == Nuisance.NONE and on_model_grid(spectrum, self.model)

    @one_blas_thread()
    def fit_all(self, spectra: Sequence[Spectrum], progress: Progress = SILENT) -> list[StarFit | InputError]:
        """A fit without curves for each spectrum, or the reason that there is none."""
        fits: dict[int, StarFit | InputError] = {}
        size = max(BATCH_VALUES // len(self.model.wave), 1)
        together: dict[bool, list[int]] = {True: [], False: []}
        for index, spectrum in enumerate(spectra):
            if self._goes_together(spectrum):
                together[spectrum.error is None].append(index)
                continue
            progress.report(len(fits) / len(spectra))
            try:
                fits[index] = replace(self.fit(spectrum), curves=None)
            except InputError as error:
                fits[index] = error
        for indices in together.values():
            for start in range(0, len(indices), size):
                progress.report(len(fits) / len(spectra))
                part = indices[start : start + size]
                fits.update(zip(part, self._fit_together([spectra[index] for index in part]), strict=True))
        return [fits[index] for index in range(len(spectra))]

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


def parameter_units(models: Sequence[SpectralModel], settings: FitSettings) -> dict[str, str]:
    """Every parameter that a fit reports, with its unit."""
    units = {name: unit for model in models for name, unit in zip(model.labels, model.units, strict=True)}
    return units | ({VELOCITY: "km/s", BROADENING: "km/s"} if settings.nuisance == Nuisance.ALL else {})


def fit_row(fit: StarFit) -> dict[str, Any]:
    """A fit as a row of the results table."""
    row: dict[str, Any] = {}
    for name, value, error in zip(fit.names, fit.values.tolist(), fit.errors.tolist(), strict=True):
        row[name], row[f"e_{name}"] = value, error
    at_bounds = (f"at a bound: {', '.join(fit.at_bounds)}",) if fit.at_bounds else ()
    return row | {
        "chi2_reduced": fit.chi2_reduced,
        "n_pixels": fit.n_pixels,
        "n_clipped": fit.n_clipped,
        "flags": flag_text(fit.flags),
        "notes": "; ".join(at_bounds + fit.notes),
    }
