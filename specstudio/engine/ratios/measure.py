"""From a raw spectrum to its temperature, or whichever label a relation set predicts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.ratios.combine import BEST_N, Combination
from specstudio.engine.ratios.estimate import Estimate, Estimator, Ratios, Teff
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.outsiders import (
    H_ALPHA_PROBE,
    LEAST_DOUBT,
    has_broad_lines,
    has_emission,
    range_flags,
)
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.correlation import Peak, Template, find_peak
from specstudio.engine.spectra.cosmics import remove_cosmic_rays
from specstudio.engine.spectra.holes import bridge_holes
from specstudio.engine.spectra.local_noise import noise_at
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resample import Resampler
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.rest import RestFlag, RestShift, rest_shift
from specstudio.engine.spectra.sampling import BLOCKS
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum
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
            "covariance: all labels fitted together, with the ratios' covariance; the default if the set "
            "has one. median: the paper's, weighted by 1/precision². best: the median of the best N.",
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
            unset="label, or measured",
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
    """The arrays have a value for each of the estimate's labels."""

    estimate: Estimate
    statistical: Floats
    systematic: Floats
    """With the error of the label's scale, and widened for an outsider."""
    correlation: Floats
    """[label, label], of the total errors."""
    shift: float
    """km/s, in the spectrum's own frame."""
    rv: float
    """Barycentric; NaN if that cannot be known."""
    resolution: Resolution
    """The spectrum's own, as it was taken to be."""
    flags: tuple[Flag, ...]

    @property
    def errors(self) -> Floats:
        return np.hypot(self.statistical, self.systematic)


class _WindowFluxes(NamedTuple):
    mapping: Resampler
    variance: Floats
    """Of the pixels, as the mapping takes it."""
    means: Floats
    ratios: Ratios
    emission: bool


@dataclass(frozen=True, eq=False)
class Thermometer:
    """A relation set, ready to measure any number of spectra."""

    relations: RelationSet
    templates: Sequence[Template]
    settings: ThermometerSettings = ThermometerSettings()
    wide_set: RelationSet | None = None
    """One trained on stars of every type, which knows an outsider and gives a Teff that is needed."""

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator(self.relations, self.settings.combine, self.settings.best_n)

    @cached_property
    def _windows(self) -> Windows:
        """The set's, with the probe of Hα as a last pair."""
        relations, probe = self.relations, convert(H_ALPHA_PROBE, Medium.AIR, self.relations.medium)
        blue, red = np.vstack([relations.numerator, probe[:1], relations.denominator, probe[1:]]).T
        return Windows(blue, red, relations.resolution, relations.medium, self.settings.mask_tellurics)

    @cached_property
    def _wide(self) -> "Thermometer | None":
        settings = ThermometerSettings(mask_tellurics=self.settings.mask_tellurics)
        return None if self.wide_set is None else Thermometer(self.wide_set, self.templates, settings)

    def measure(self, spectrum: Spectrum, teff: Teff | None = None) -> Measurement:
        """`teff` is the star's, for relations with a term in it."""
        self._check_overlap(spectrum)
        info, rest = spectrum.info, rest_shift(spectrum, self.templates, rv=self.settings.rv)
        resolution = info.resolution or self._resolution_from_lines(spectrum, rest)
        clean = bridge_holes(spectrum, self.relations.resolution)
        if self.settings.remove_cosmic_rays:
            clean = remove_cosmic_rays(clean)
        clean = replace(clean, info=replace(info, resolution=resolution))
        found, wide = self._read(clean, rest), self._second_opinion(clean, rest)
        notes = [RatioFlag.RESOLUTION_FROM_LINES] * (info.resolution is None)

        teff = (
            (Teff(self.settings.teff) if self.settings.teff else teff) if self.estimator.wants_teff else None
        )
        if self.estimator.wants_teff and teff is None:
            if wide is None:
                raise InputError(
                    "These relations have a term in Teff. Give the star's Teff, or a teff label."
                )
            teff = Teff(wide.value, np.hypot(wide.fitted["teff"][1], wide.scale_errors[0]))
            notes.append(RatioFlag.TEFF_MEASURED)
        estimate = self.estimator.estimate(found.ratios, teff)

        odd, excess = range_flags(self.relations, estimate, wide)
        odd += [RatioFlag.EMISSION] * found.emission
        odd += [flag for flag in estimate.flags if flag != RatioFlag.FEW_RELATIONS]
        peak = self._peak(spectrum, rest) if odd else rest.peak
        # The peak of a hot star is broad with its hydrogen lines.
        if RatioFlag.TOO_HOT not in odd and has_broad_lines(peak, resolution, suspected=bool(odd)):
            odd.insert(0, RatioFlag.BROAD_LINES)
        systematic, added = estimate.systematic, estimate.scale_errors
        if odd or RestFlag.POOR_VELOCITY in rest.flags:
            systematic, added = LEAST_DOUBT**2 * systematic, np.hypot(added, excess)
        systematic = systematic + np.diag(added**2)
        statistical = self._statistical(estimate, found)
        total = systematic + statistical
        errors = np.sqrt(np.diagonal(total))
        return Measurement(
            estimate,
            np.sqrt(np.diagonal(statistical)),
            np.sqrt(np.diagonal(systematic)),
            total / np.maximum(np.outer(errors, errors), 1e-300),
            rest.shift,
            rest.rv(info),
            resolution,
            tuple(dict.fromkeys([*odd, *estimate.flags, *notes, *rest.flags])),
        )

    def _read(self, spectrum: Spectrum, rest: RestShift) -> _WindowFluxes:
        mapping = self._windows.resampler(spectrum, rest.shift, measured=rest.measured)
        variance = _pixel_variance(spectrum, mapping)
        means = mapping.mean(spectrum.flux).reshape(2, -1).astype(float)
        ratios = Ratios.of(
            means, mapping.error_from_variance(variance).reshape(2, -1), mapping.pair_correlation()
        )
        emission = has_emission(float(ratios.values[-1]), float(ratios.errors[-1]))
        return _WindowFluxes(mapping, variance, means, Ratios(*(each[:-1] for each in ratios)), emission)

    def _second_opinion(self, spectrum: Spectrum, rest: RestShift) -> Estimate | None:
        """None where the wavelengths or the resolution do not allow one."""
        if self._wide is not None:
            with suppress(InputError):
                estimate = self._wide.estimator.estimate(self._wide._read(spectrum, rest).ratios)
                return None if RatioFlag.FEW_RELATIONS in estimate.flags else estimate
        return None

    def _statistical(self, estimate: Estimate, found: _WindowFluxes) -> Floats:
        """[label, label]. Neighbouring windows share noise, so the errors are carried from the pixels."""
        gain = estimate.gain
        if self.estimator.method != Combination.COVARIANCE:
            return np.full((1, 1), estimate.median_noise() ** 2)
        per_flux = np.zeros((len(gain), *found.means.shape))
        per_flux[..., :-1] = np.nan_to_num(
            np.stack([gain, -gain], axis=1) / np.where(found.means > 0, found.means, np.nan)[:, :-1]
        )
        errors = np.array([found.mapping.error_of_sum(each.ravel(), found.variance) for each in per_flux])
        pulls = gain * np.nan_to_num(estimate.ratios.errors / estimate.ratios.values)
        pulls *= (errors / np.maximum(np.linalg.norm(pulls, axis=1), 1e-300))[:, None]
        return pulls @ pulls.T

    def _peak(self, spectrum: Spectrum, rest: RestShift) -> Peak | None:
        with suppress(InputError):
            return rest.peak or find_peak(spectrum, self.templates)
        return None

    @cached_property
    def _ends(self) -> tuple[float, float]:
        return self.relations.extent.min(), self.relations.extent.max()

    def _check_overlap(self, spectrum: Spectrum) -> None:
        blue, red = self._ends
        if spectrum.wave[-1] < blue or spectrum.wave[0] > red:
            raise InputError(
                f"The spectrum ({spectrum.wave[0]:.0f}–{spectrum.wave[-1]:.0f} Å) lies outside "
                f"the relations ({blue:.0f}–{red:.0f} Å)."
            )

    def _fwhm(self, spectrum: Spectrum) -> float:
        """The set's, in km/s, where it is least within this spectrum."""
        ends = np.clip(spectrum.wave[[0, -1]], *self._ends)
        wave = np.linspace(ends[0], ends[1], 9)
        return SPEED_OF_LIGHT * float(np.min(self.relations.resolution.fwhm_at(wave) / wave))

    def _resolution_from_lines(self, spectrum: Spectrum, rest: RestShift) -> Resolution:
        peak = self._peak(spectrum, rest)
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
    # A relation's two windows lie side by side, and noise changes slowly, so one window in four will do.
    places = np.sort(mapping.pixels[len(mapping.pixels) // 2])[::4]
    noise = noise_at(spectrum, (places + BLOCKS // 2 * (mapping.factor > 1)) * mapping.factor)
    known = noise > 0
    variance = np.zeros(mapping.pixels.max(initial=0) + 2 * BLOCKS)
    if known.any():
        variance[mapping.pixels] = np.interp(mapping.pixels[0], places[known], noise[known]) ** 2
    return variance
