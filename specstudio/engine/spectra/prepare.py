"""Preparation for flux ratios: no cosmic rays, at rest, at one resolution, on one grid, in air."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.cosmics import remove_cosmic_rays
from specstudio.engine.spectra.holes import bridge_holes
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo
from specstudio.engine.spectra.windows import Windows

GRID_START, GRID_STEP, GRID_PIXELS = 3800.0, 2.7e-5, 13_333
PAPER_POWER = 5000.0
"""The grid and the resolving power of Lemasle et al. (2020): 3.2 pixels across the profile."""
MOST_PIXELS = 2_000_000
NEAR_PAPER_STEP, TABLE_POINTS = 0.8, 41
"""The paper's grid still samples a profile this much narrower; points enough for a smooth FWHM table."""


@dataclass(frozen=True)
class PrepareSettings(Settings):
    resolving_power: Annotated[
        float,
        About(
            "Resolving power",
            "Spectra are degraded to this. Where some are coarser, all are degraded to match those.",
            low=100,
            high=200_000,
        ),
    ] = PAPER_POWER
    fwhm: Annotated[
        float | None,
        About("FWHM", "A constant width, in place of the resolving power.", "Å", 0.01, 100, unset="not used"),
    ] = None
    remove_cosmic_rays: Annotated[
        bool, About("Remove cosmic rays", "Interpolate over spikes sharper than the instrumental profile.")
    ] = True
    mask_tellurics: Annotated[bool, About("Mask tellurics", "Turn the telluric bands into gaps.")] = False
    wave_min: Annotated[
        float, About("Grid starts at", "The first pixel, in air.", "Å", 900, 50_000, advanced=True)
    ] = GRID_START
    wave_max: Annotated[
        float, About("Grid ends at", "No pixel lies beyond this.", "Å", 900, 50_000, advanced=True)
    ] = 8704.9
    log_step: Annotated[
        float | None,
        About(
            "Grid step",
            "In log₁₀ of wavelength. Automatic is the paper's 2.7e-5, finer in proportion above R = 5000.",
            low=5e-7,
            high=1e-2,
            advanced=True,
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.wave_max <= self.wave_min:
            raise InputError("The grid must end at a longer wavelength than it starts.")


def paper_grid() -> Floats:
    return _grid(GRID_START, GRID_STEP, GRID_PIXELS)


def common_grid(resolution: Resolution, settings: PrepareSettings = PrepareSettings()) -> Floats:
    """The wavelengths of prepared spectra: the paper's, unless the settings or a finer profile need more."""
    step = settings.log_step
    if step is None:
        middle = np.sqrt([settings.wave_min * settings.wave_max])
        step = GRID_STEP * min(1.0, PAPER_POWER * float(resolution.fwhm_at(middle)[0] / middle[0]))
        step = GRID_STEP if step > NEAR_PAPER_STEP * GRID_STEP else step
    n_pixels = int(np.log10(settings.wave_max / settings.wave_min) / step + 1e-6) + 1
    if not 2 <= n_pixels <= MOST_PIXELS:
        raise InputError(f"The grid would have {n_pixels:,} pixels; it must have 2 to {MOST_PIXELS:,}.")
    return _grid(settings.wave_min, step, n_pixels)


@lru_cache(maxsize=4)
def _grid(start: float, step: float, n_pixels: int) -> Floats:
    grid = start * 10 ** (step * np.arange(n_pixels))
    grid.flags.writeable = False
    return grid


def common_resolution(
    infos: Iterable[SpectrumInfo], settings: PrepareSettings = PrepareSettings()
) -> Resolution:
    """The resolution asked for or, wherever some spectra are coarser, theirs. Unknown ones are ignored."""
    wanted = Resolution(fwhm=settings.fwhm) if settings.fwhm else Resolution(power=settings.resolving_power)
    choices = [wanted, *{info.resolution for info in infos if info.resolution is not None}]
    wave = np.geomspace(settings.wave_min, settings.wave_max, TABLE_POINTS)
    widths = np.array([choice.fwhm_at(wave) for choice in choices])
    widest = widths.max(axis=0)
    for choice, width in zip(choices, widths, strict=True):
        if np.all(width >= widest * (1 - 1e-9)):
            return choice
    return Resolution(table=tuple(zip(wave.round(2).tolist(), widest.round(5).tolist(), strict=True)))


def prepare_spectrum(
    spectrum: Spectrum,
    velocity: float,
    resolution: Resolution,
    settings: PrepareSettings = PrepareSettings(),
    *,
    measured: bool = False,
) -> Spectrum:
    """The spectrum on the common grid, in float32, not normalised.

    `velocity` is the shift to remove, in km/s in the spectrum's own frame. Say that it was `measured`
    from this spectrum (`RestShift.measured`), and the medium need not be known.
    """
    grid, windows = _grid_windows(resolution, settings)
    mapping = windows.resampler(spectrum, velocity, measured=measured)
    spectrum = bridge_holes(spectrum, resolution)
    if settings.remove_cosmic_rays:
        spectrum = remove_cosmic_rays(spectrum)
    flux = mapping.mean(spectrum.flux)
    error = (
        None if spectrum.error is None else np.where(np.isnan(flux), np.nan, mapping.error(spectrum.error))
    )
    info = replace(spectrum.info, medium=Medium.AIR, frame=Frame.REST, resolution=resolution)
    return Spectrum(grid, flux, error, info)


@lru_cache(maxsize=4)
def _grid_windows(resolution: Resolution, settings: PrepareSettings) -> tuple[Floats, Windows]:
    grid = common_grid(resolution, settings)
    half = np.sqrt(grid[1] / grid[0])
    return grid, Windows(grid / half, grid * half, resolution, Medium.AIR, settings.mask_tellurics)
