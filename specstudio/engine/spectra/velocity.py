"""Barycentric radial velocities: the correlation peak, and the correction that the file still lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from specstudio.engine.spectra.barycentric import add_velocities, remaining_correction
from specstudio.engine.spectra.correlation import Peak, Template, VelocityFlag, VelocitySettings, find_peak
from specstudio.engine.spectra.spectrum import Frame, Spectrum


@dataclass(frozen=True, eq=False)
class Velocity(Peak):
    """`error` includes that of the barycentric correction."""

    rv: float
    """Barycentric, in km/s. NaN, with a flag that says why, if the medium or the correction is not known."""
    correction: float
    """The barycentric correction that was added: zero if the file had it already, NaN if not known."""


def measure_velocity(
    spectrum: Spectrum,
    templates: Sequence[Template],
    settings: VelocitySettings = VelocitySettings(),
    teff: float | None = None,
) -> Velocity:
    """Correlate with the template meant for `teff` or, without one, with the template that fits best."""
    peak, info = find_peak(spectrum, templates, settings, teff), spectrum.info
    correction = remaining_correction(info)
    berv, berv_error = correction or (np.nan, 0.0)
    found = {
        VelocityFlag.MEDIUM_UNKNOWN: info.medium is None,
        VelocityFlag.MEDIUM_IN_DOUBT: info.medium_in_doubt,
        VelocityFlag.FRAME_UNKNOWN: info.frame is None,
        VelocityFlag.NO_BARYCENTRIC_CORRECTION: info.frame is not None and correction is None,
        VelocityFlag.ALREADY_AT_REST: info.frame == Frame.REST,
    }
    flags = (*peak.flags, *(flag for flag, raised in found.items() if raised))
    peak = replace(peak, error=float(np.hypot(peak.error, berv_error)), flags=flags)
    rv = np.nan if info.medium is None else add_velocities(peak.shift, berv)
    return Velocity(**vars(peak), rv=rv, correction=berv)
