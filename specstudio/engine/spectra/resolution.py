"""The width of the instrumental profile."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError

SAME_WITHIN = 1.05
"""Stated resolutions are seldom good to better than 5%, so profiles within this factor count as one."""
PROBES = 9
"""Wavelengths at which two resolutions are compared. They vary slowly."""


@dataclass(frozen=True)
class Resolution:
    """A constant resolving power, a constant FWHM in Angstrom, or a table of (wavelength, FWHM)."""

    power: float | None = None
    fwhm: float | None = None
    table: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        given = [value for value in (self.power, self.fwhm, self.table or None) if value is not None]
        if len(given) != 1:
            raise InputError("Give the resolution in one way only: a resolving power, a FWHM or a table.")
        values = np.asarray(given[0])
        if not np.all(np.isfinite(values) & (values > 0)):
            raise InputError("A resolving power or FWHM must be a number above zero.")

    def fwhm_at(self, wave: Floats) -> Floats:
        """FWHM in Angstrom at each wavelength."""
        if self.power is not None:
            return wave / self.power
        if self.fwhm is not None:
            return np.full(np.shape(wave), self.fwhm)
        return np.interp(wave, *np.transpose(sorted(self.table)))

    def __str__(self) -> str:
        if self.power is not None:
            return f"R = {self.power:,.0f}"
        if self.fwhm is not None:
            return f"FWHM = {self.fwhm:.3g} Å"
        widths = [fwhm for _, fwhm in self.table]
        return f"FWHM = {min(widths):.3g}–{max(widths):.3g} Å"


def width_ratios(own: Resolution, other: Resolution, wave: Floats) -> Floats:
    """`own` FWHM over the `other` at each wavelength: above 1 where coarser, exactly 1 where the same."""
    ratios = own.fwhm_at(wave) / other.fwhm_at(wave)
    return np.where((ratios <= SAME_WITHIN) & (ratios >= 1 / SAME_WITHIN), 1.0, ratios)


def width_ratio(own: Resolution | None, other: Resolution | None, blue: float, red: float) -> float:
    """The median of `width_ratios` over a range: exactly 1 if the two are the same, or either is unknown."""
    if own is None or other is None or own == other:
        return 1.0
    return float(np.median(width_ratios(own, other, np.linspace(blue, red, PROBES))))
