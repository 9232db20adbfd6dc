"""Windows at rest and at a set resolution, and where they fall in an observed spectrum."""

from dataclasses import dataclass, field

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resample import Resampler, resampler
from specstudio.engine.spectra.resolution import Resolution, width_ratios
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum
from specstudio.engine.spectra.tellurics import frame_margin, touches

FASTEST = 0.1 * SPEED_OF_LIGHT
"""No star moves so fast: a larger number is in other units."""


@dataclass(eq=False)
class Windows:
    """The pixels of a common grid, or the windows of a relation set."""

    blue: Floats
    red: Floats
    resolution: Resolution
    medium: Medium
    mask_tellurics: bool = False
    _last: tuple[Floats, tuple[object, ...], Resampler] | None = field(default=None, init=False, repr=False)

    def resampler(self, spectrum: Spectrum, velocity: float, *, measured: bool = False) -> Resampler:
        """The map from this spectrum to the windows. The spectra of a stack at rest all share one.

        Windows where the spectrum is too coarse are left out; if that is most of them, it is refused.
        """
        info, last = spectrum.info, self._last
        key = (velocity, measured, info.medium, info.frame, info.resolution)
        if last is None or last[0] is not spectrum.wave or last[1] != key:
            last = self._last = (spectrum.wave, key, self._build(spectrum, velocity, measured))
        return last[2]

    def _build(self, spectrum: Spectrum, velocity: float, measured: bool) -> Resampler:
        info, wave = spectrum.info, spectrum.wave
        if info.resolution is None:
            raise InputError(
                "The resolution of this spectrum is not known. Give its resolving power or FWHM."
            )
        if info.medium is None and not measured:
            raise InputError(
                "It is not known whether these wavelengths are in air or vacuum, which differ by 83 km/s. "
                "Give the medium, or let the velocity be measured."
            )
        if not abs(velocity) < FASTEST:
            raise InputError(f"A velocity of {velocity:g} km/s cannot be removed. Is it in km/s?")
        stretch = 1 + velocity / SPEED_OF_LIGHT
        blue, red = (
            convert(edge, self.medium, info.medium or Medium.AIR) * stretch for edge in (self.blue, self.red)
        )
        wanted, own = self.resolution.fwhm_at(self.blue) * stretch, info.resolution.fwhm_at(blue)
        usable = width_ratios(info.resolution, self.resolution, blue) <= 1
        inside = (blue > wave[0]) & (red < wave[-1])
        if np.count_nonzero(inside & ~usable) > np.count_nonzero(inside & usable):
            raise InputError(
                f"This spectrum ({info.resolution}) is coarser than the {self.resolution} that is needed."
            )
        if self.mask_tellurics:
            in_air = (convert(edge, info.medium or Medium.AIR, Medium.AIR) for edge in (blue, red))
            usable &= ~touches(next(in_air) - wanted, next(in_air) + wanted, margin=frame_margin(info.frame))
        return resampler(
            wave, blue, red, np.where(usable, np.sqrt(np.maximum(wanted**2 - own**2, 0)), np.nan)
        )
