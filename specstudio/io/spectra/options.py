"""The user's corrections to what a file says, or fails to say."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from specstudio.engine.errors import InputError
from specstudio.engine.flags import Flag
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium

_FILE = "from the file"


class WaveUnit(StrEnum):
    ANGSTROM = "angstrom"
    NM = "nm"
    MICRON = "micron"
    METRE = "m"
    WAVENUMBER = "1/cm"
    LOG10 = "log10"
    LN = "ln"


class ErrorKind(StrEnum):
    SIGMA = "sigma"
    VARIANCE = "variance"
    INVERSE_VARIANCE = "ivar"
    RELATIVE = "relative"
    SNR = "snr"


class MaskKind(StrEnum):
    ZERO_GOOD = "zero_good"
    ONE_GOOD = "one_good"


class AngleUnit(StrEnum):
    DEGREES = "deg"
    HOURS = "hours"
    RADIANS = "rad"


class Doubt(Flag):
    """What a file leaves open. Each is called after the field of `ReadOptions` that settles it."""

    UNIT = "unit", "What is the unit of the wavelengths?"
    RA_UNIT = "ra_unit", "Is the right ascension in degrees, hours or radians?"
    JD_OFFSET = "jd_offset", "What was taken off the Julian date?"
    MEDIUM = "medium", "Are the wavelengths in air or in vacuum?"
    FRAME = "frame", "Which frame are the wavelengths in?"


class InDoubt(InputError):
    """A file cannot be read until the user has answered this."""

    def __init__(self, message: str, doubt: Doubt | None = None) -> None:
        super().__init__(message)
        self.doubt = doubt


@dataclass(frozen=True)
class ReadOptions(Settings):
    """Whatever is None is taken from the file."""

    wave_column: Annotated[
        str | None, About("Wavelength column", "Its name, or its number counted from 1.", unset=_FILE)
    ] = None
    flux_column: Annotated[
        str | None, About("Flux column", "The name or number of the column, extension or band.", unset=_FILE)
    ] = None
    error_column: Annotated[
        str | None, About("Error column", "Its name or number, or 'none' to ignore the errors.", unset=_FILE)
    ] = None
    unit: Annotated[
        WaveUnit | None,
        About("Wavelength unit", "The unit of the stored wavelengths. Logarithms are of Å.", unset=_FILE),
    ] = None
    medium: Annotated[
        Medium | None, About("Medium", "Air and vacuum wavelengths differ by 83 km/s.", unset=_FILE)
    ] = None
    frame: Annotated[
        Frame | None, About("Frame", "The frame that the wavelengths are already in.", unset=_FILE)
    ] = None
    resolving_power: Annotated[
        float | None,
        About("Resolving power", "The spectra's own wavelength over FWHM.", low=1, high=1e7, unset=_FILE),
    ] = None
    fwhm: Annotated[
        float | None,
        About(
            "FWHM", "The spectra's own resolution, where it is a constant width.", "Å", 1e-4, 1e3, unset=_FILE
        ),
    ] = None
    ra: Annotated[
        float | None,
        About("Right ascension", "ICRS, for the barycentric correction.", "deg", 0, 360, True, _FILE),
    ] = None
    dec: Annotated[
        float | None,
        About("Declination", "ICRS, for the barycentric correction.", "deg", -90, 90, True, _FILE),
    ] = None
    error_kind: Annotated[
        ErrorKind | None,
        About(
            "Errors are",
            "Sigma, variance, inverse variance, sigma over flux, or S/N.",
            advanced=True,
            unset=_FILE,
        ),
    ] = None
    mask_column: Annotated[
        str | None,
        About("Mask column", "Its name or number, or 'none' to ignore the mask.", advanced=True, unset=_FILE),
    ] = None
    mask_kind: Annotated[
        MaskKind | None,
        About(
            "Mask values",
            "Whether good pixels are those with zero, or the others.",
            advanced=True,
            unset=_FILE,
        ),
    ] = None
    wave_file: Annotated[
        str | None,
        About(
            "Wavelength file",
            "A file with a wavelength for each pixel. A relative path is sought beside the spectrum first.",
            advanced=True,
            unset="none",
        ),
    ] = None
    ra_unit: Annotated[
        AngleUnit | None,
        About(
            "Unit of a bare RA", "For headers in which nothing else settles it.", advanced=True, unset=_FILE
        ),
    ] = None
    jd_offset: Annotated[
        float | None,
        About(
            "Julian date offset",
            "What a short Julian date lacks, if its header does not show it.",
            "d",
            2.3e6,
            2.5e6,
            True,
            _FILE,
        ),
    ] = None
    name_labels: Annotated[
        str | None,
        About(
            "Labels in the name",
            "A pattern such as t{teff}_g{logg}, where * stands for anything.",
            advanced=True,
            unset="none",
        ),
    ] = None
    header_labels: Annotated[
        str | None,
        About(
            "Labels in the header",
            "Cards such as TEFF, or feh=M_H, with commas between.",
            advanced=True,
            unset="none",
        ),
    ] = None

    @property
    def resolution(self) -> Resolution | None:
        return Resolution(self.resolving_power, self.fwhm) if self.resolving_power or self.fwhm else None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.resolving_power is not None and self.fwhm is not None:
            raise InputError("Give the spectra's resolving power or their FWHM, not both.")
