"""The wavelengths and resolution of a stack, and bringing a computed spectrum to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ranges import Intervals
from specstudio.engine.spectra.resample import resampler
from specstudio.engine.spectra.resolution import Resolution, width_ratio, width_ratios
from specstudio.engine.spectra.sampling import pixel_size
from specstudio.engine.spectra.spectrum import Spectrum

PIXELS_PER_FWHM = 3
"""Enough for a fit to shift the model by interpolation."""
MOST_PIXELS = 2_000_000
FEWEST_PIXELS = 10
"""In a range. Fewer hold neither a line nor a continuum."""
MARGIN_FWHM, LEAST_MARGIN = 3, 0.5
"""How far past a range's ends a spectrum is computed: for the instrumental profile, plus some Angstrom."""
_NARROW = 0.1
"""Of a pixel: the window that stands for a sample at one wavelength."""
_COARSEST = 0.55
"""Of the FWHM: the widest pixel that samples the profile, with a little slack."""
_SHORTEST, _LONGEST = 900.0, 1e6
"""Angstrom. Stellar photospheres are not computed beyond, so other numbers are in other units."""


def merged(ranges: Intervals, closer_than: float = 0.0) -> Intervals:
    joined: list[tuple[float, float]] = []
    for blue, red in sorted(ranges):
        if joined and blue <= joined[-1][1] + closer_than:
            blue, red = joined[-1][0], max(red, joined.pop()[1])
        joined.append((blue, red))
    return tuple(joined)


@dataclass(frozen=True)
class Coverage:
    ranges: Intervals
    resolution: Resolution

    def __post_init__(self) -> None:
        if not self.ranges:
            raise InputError("Give the wavelengths to compute, such as 6100:6200.")
        for blue, red in self.ranges:
            if blue < _SHORTEST or red > _LONGEST:
                raise InputError(
                    f"Give wavelengths in Å: {blue:g}–{red:g} Å is outside what can be computed."
                )
        object.__setattr__(self, "ranges", merged(self.ranges, self._widest_fwhm()))
        counts = [self._pixel_numbers(*ends)[1][-1] for ends in self.ranges]
        if min(counts) < FEWEST_PIXELS:
            raise InputError(f"A range is under {FEWEST_PIXELS} pixels wide at {self.resolution}. Widen it.")
        if sum(counts) > MOST_PIXELS:
            raise InputError(f"That is {sum(counts):,.0f} pixels, and the limit is {MOST_PIXELS:,}.")

    def _widest_fwhm(self) -> float:
        return float(self.resolution.fwhm_at(np.ravel(self.ranges)).max())

    def _pixel_numbers(self, blue: float, red: float) -> tuple[Floats, Floats]:
        """Some wavelengths, and how many pixels each lies from the blue end."""
        probes = np.linspace(blue, red, 10_001)
        density = PIXELS_PER_FWHM / self.resolution.fwhm_at((probes[1:] + probes[:-1]) / 2)
        return probes, np.r_[0, np.cumsum(density * np.diff(probes))]

    @cached_property
    def wave(self) -> Floats:
        numbered = (self._pixel_numbers(*ends) for ends in self.ranges)
        return np.concatenate([np.interp(np.arange(pixels[-1]), pixels, wave) for wave, pixels in numbered])

    @property
    def padded(self) -> Intervals:
        """What must be computed."""
        margin = MARGIN_FWHM * self._widest_fwhm() + LEAST_MARGIN
        return merged(tuple((round(blue - margin, 2), round(red + margin, 2)) for blue, red in self.ranges))

    def degraded(self, spectrum: Spectrum) -> Floats:
        """Its flux at `wave`, NaN where it has none. One of no stated resolution counts as unbroadened."""
        wave, own = self.wave, spectrum.info.resolution
        wanted = self.resolution.fwhm_at(wave)
        if width_ratio(own, self.resolution, wave[0], wave[-1]) > 1:
            raise InputError(f"The spectrum ({own}) is coarser than the {self.resolution} that is asked for.")
        if np.median(pixel_size(spectrum.wave, wave[::100]) / wanted[::100]) > _COARSEST:
            raise InputError(
                f"The spectrum's pixels are too wide for {self.resolution}. It needs two in a FWHM."
            )
        kernel = (
            wanted * np.sqrt(np.maximum(1 - width_ratios(own, self.resolution, wave) ** 2, 0))
            if own
            else wanted
        )
        # Without a kernel, only a window as wide as a pixel interpolates between the spectrum's pixels.
        half = np.where(kernel > 0, _NARROW, 1) * wanted / PIXELS_PER_FWHM / 2
        return resampler(spectrum.wave, wave - half, wave + half, kernel).mean(spectrum.flux)

    def __str__(self) -> str:
        return f"{', '.join(f'{blue:g}–{red:g}' for blue, red in self.ranges)} Å at {self.resolution}"


def check_sense(wave: Floats, flux: Floats) -> None:
    """Synthesis codes often fail without a word, and leave a spectrum such as these."""
    if (bad := ~np.isfinite(flux)).any():
        raise InputError(
            f"The spectrum has no flux at {bad.sum():,} pixels, the first at {wave[bad][0]:.2f} Å."
        )
    if flux.min() < 0 or flux.max() == 0:
        raise InputError("The spectrum's flux is negative or zero.")
    if np.ptp(flux) < np.finfo(np.float32).resolution * flux.max():
        raise InputError("The spectrum is flat: it has no lines.")
