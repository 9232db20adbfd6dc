"""From a raw spectrum to its temperature, or whichever label a relation set predicts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.ratios.combine import BEST_N, Combination
from specstudio.engine.ratios.estimate import Estimate, Estimator, RatioFlag, median_noise
from specstudio.engine.ratios.noisy_ratios import WindowFluxes, window_edges
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.correlation import Template, find_peak
from specstudio.engine.spectra.cosmics import remove_cosmic_rays
from specstudio.engine.spectra.holes import bridge_holes
from specstudio.engine.spectra.local_noise import noise_at
from specstudio.engine.spectra.resample import Resampler
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.rest import RestShift, rest_shift
from specstudio.engine.spectra.sampling import BLOCKS
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum
from specstudio.engine.spectra.windows import Windows

SHARP = 0.4
"""A correlation peak narrower than this share of the set's FWHM shows that the spectrum's is negligible."""
PEAK_PER_PROFILE = 3.0
"""Such a peak holds the template's lines and the star's own width too, so the profile is a part of it."""


@dataclass(frozen=True)
class ThermometerSettings(Settings):
    combine: Annotated[
        Combination | None,
        About(
            "Combine by",
            "covariance: weights that cancel the errors which relations share; the default if the set has "
            "them. median: the paper's, weighted by 1/precision². best: the median of the best N.",
        ),
    ] = None
    best_n: Annotated[int, About("Best N", "How many relations 'best' takes.", low=1, high=100_000)] = BEST_N
    rv: Annotated[
        float | None,
        About(
            "Velocity",
            "The star's barycentric radial velocity, if it is known.",
            "km/s",
            -5000,
            5000,
            unset="measured",
        ),
    ] = None
    teff: Annotated[
        float | None,
        About(
            "Teff",
            "Only for relations with a term in Teff.",
            "K",
            1000,
            100_000,
            True,
            unset="its label",
        ),
    ] = None
    mask_tellurics: Annotated[
        bool, About("Mask tellurics", "Leave out relations in the telluric bands.", advanced=True)
    ] = True
    remove_cosmic_rays: Annotated[
        bool,
        About("Remove cosmic rays", "Interpolate over spikes sharper than the profile.", advanced=True),
    ] = True


@dataclass(frozen=True, eq=False)
class Measurement:
    estimate: Estimate
    statistical: float
    shift: float
    """km/s, in the spectrum's own frame."""
    rv: float
    """Barycentric; NaN if that cannot be known."""
    resolution: Resolution
    """The spectrum's own, as it was taken to be."""
    flags: tuple[Flag, ...]

    @property
    def error(self) -> float:
        return float(np.hypot(self.statistical, self.estimate.systematic))


@dataclass(frozen=True, eq=False)
class Thermometer:
    """A relation set, ready to measure any number of spectra."""

    relations: RelationSet
    templates: Sequence[Template]
    settings: ThermometerSettings = ThermometerSettings()

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator(self.relations, self.settings.combine, self.settings.best_n)

    @cached_property
    def _windows(self) -> Windows:
        blue, red = window_edges(self.relations)
        return Windows(
            blue, red, self.relations.resolution, self.relations.medium, self.settings.mask_tellurics
        )

    def measure(self, spectrum: Spectrum, teff: float | None = None) -> Measurement:
        """`teff` is the star's, for relations with a term in it."""
        self._check_overlap(spectrum)
        teff = self.settings.teff or teff
        if self.relations.needs_teff and (teff is None or np.isnan(teff)):
            raise InputError("These relations have a term in Teff. Give the star's Teff, or a teff label.")
        info, rest = spectrum.info, rest_shift(spectrum, self.templates, rv=self.settings.rv)
        resolution = info.resolution or self._resolution_from_lines(spectrum, rest)
        flags: list[Flag] = (
            [*rest.flags] if info.resolution else [RatioFlag.RESOLUTION_FROM_LINES, *rest.flags]
        )

        spectrum = bridge_holes(spectrum, self.relations.resolution)
        if self.settings.remove_cosmic_rays:
            spectrum = remove_cosmic_rays(spectrum)
        spectrum = replace(spectrum, info=replace(spectrum.info, resolution=resolution))
        mapping = self._windows.resampler(spectrum, rest.shift, measured=rest.measured)
        variance = _pixel_variance(spectrum, mapping)
        means = mapping.mean(spectrum.flux).reshape(2, -1).astype(float)
        errors = mapping.error_from_variance(variance).reshape(2, -1)
        estimate = self.estimator.estimate(WindowFluxes(means, errors, mapping.pair_correlation()), teff)

        if self.estimator.method == Combination.COVARIANCE:
            per_log_ratio = estimate.weights * self.relations.slope(estimate.ratios) * estimate.ratios
            pulls = np.divide(
                [per_log_ratio, -per_log_ratio], means, np.zeros_like(means), where=estimate.weights != 0
            )
            statistical = mapping.error_of_sum(pulls.ravel(), variance)
        else:
            statistical = median_noise(estimate)
        return Measurement(
            estimate, statistical, rest.shift, rest.rv(info), resolution, (*estimate.flags, *flags)
        )

    def _check_overlap(self, spectrum: Spectrum) -> None:
        blue, red = self._windows.blue.min(), self._windows.red.max()
        if spectrum.wave[-1] < blue or spectrum.wave[0] > red:
            raise InputError(
                f"The spectrum ({spectrum.wave[0]:.0f}–{spectrum.wave[-1]:.0f} Å) lies outside "
                f"the relations ({blue:.0f}–{red:.0f} Å)."
            )

    def _fwhm(self, spectrum: Spectrum) -> float:
        """The set's, in km/s, where it is least within this spectrum."""
        ends = np.clip(spectrum.wave[[0, -1]], self._windows.blue.min(), self._windows.red.max())
        wave = np.linspace(ends[0], ends[1], 9)
        return SPEED_OF_LIGHT * float(np.min(self.relations.resolution.fwhm_at(wave) / wave))

    def _resolution_from_lines(self, spectrum: Spectrum, rest: RestShift) -> Resolution:
        peak = rest.peak
        with suppress(InputError):
            peak = peak or find_peak(spectrum, self.templates)
        if peak is None or not peak.good_peak or peak.width > SHARP * self._fwhm(spectrum):
            raise InputError(
                f"The resolution of this spectrum is not known, and the set needs "
                f"{self.relations.resolution} or better. Give the spectrum's resolving power or FWHM."
            )
        return Resolution(power=PEAK_PER_PROFILE * SPEED_OF_LIGHT / peak.width)


def _pixel_variance(spectrum: Spectrum, mapping: Resampler) -> Floats:
    """From the spectrum's errors or, without any, from its scatter near the windows."""
    if spectrum.error is not None:
        return mapping.pixel_variance(spectrum.error)
    # A relation's two windows lie side by side, so every other one will do.
    places = np.sort(mapping.pixels[len(mapping.pixels) // 2])[::2]
    noise = noise_at(spectrum, (places + BLOCKS // 2 * (mapping.factor > 1)) * mapping.factor)
    known = noise > 0
    variance = np.zeros(mapping.pixels.max(initial=0) + 2 * BLOCKS)
    if known.any():
        variance[mapping.pixels] = np.interp(mapping.pixels[0], places[known], noise[known]) ** 2
    return variance
