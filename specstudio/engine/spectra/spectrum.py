"""A spectrum, what is known about it, and many spectra on one grid."""

from dataclasses import dataclass
from enum import StrEnum

from specstudio.engine.arrays import Bools, Floats, Ints
from specstudio.engine.spectra.resolution import Resolution

SPEED_OF_LIGHT = 299_792.458
"""km/s"""


class Medium(StrEnum):
    AIR = "air"
    VACUUM = "vacuum"


class Frame(StrEnum):
    TOPOCENTRIC = "topocentric"
    HELIOCENTRIC = "heliocentric"
    BARYCENTRIC = "barycentric"
    REST = "rest"


@dataclass(frozen=True)
class Site:
    """Geodetic position: degrees east, degrees north, metres."""

    longitude: float
    latitude: float
    height: float = 0.0


@dataclass(frozen=True)
class SpectrumInfo:
    """What is known about a spectrum. None, or empty text, means that it is not known."""

    name: str = ""
    object: str = ""
    instrument: str = ""
    medium: Medium | None = None
    frame: Frame | None = None
    resolution: Resolution | None = None
    normalised: bool | None = None
    mjd: float | None = None
    """Mid-exposure, UTC."""
    ra: float | None = None
    dec: float | None = None
    site: Site | None = None
    berv: float | None = None
    """The barycentric correction that the file states, in km/s. `frame` says whether it is applied."""
    medium_in_doubt: bool = False
    """`medium` is only the likelier of the two, so a velocity may be 83 km/s off."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Flux against strictly rising wavelength in Angstrom. Bad pixels and gaps have NaN flux.

    The wavelengths may jump, as they do between chips. `error` is one sigma, and positive wherever
    the flux is finite. Spectra from one stack share the same `wave` array.
    """

    wave: Floats
    flux: Floats
    error: Floats | None = None
    info: SpectrumInfo = SpectrumInfo()


@dataclass(frozen=True, eq=False)
class SpectrumStack:
    """Spectra on one grid, as flux[spectrum, pixel]. `info` holds what is true of them all."""

    wave: Floats
    flux: Floats
    error: Floats | None = None
    info: SpectrumInfo = SpectrumInfo()

    def __len__(self) -> int:
        return len(self.flux)

    def take(self, rows: Ints | Bools | slice) -> "SpectrumStack":
        return SpectrumStack(
            self.wave, self.flux[rows], None if self.error is None else self.error[rows], self.info
        )

    def spectrum(self, row: int) -> Spectrum:
        return Spectrum(self.wave, self.flux[row], None if self.error is None else self.error[row], self.info)
