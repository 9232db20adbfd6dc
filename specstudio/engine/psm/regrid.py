"""Put a training or test spectrum on a model's pixels."""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.psm.observation import degrade, relative_width, same_grid
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.sampling import between_gaps
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Spectrum, SpectrumInfo


def onto_grid(spectrum: Spectrum, velocity: float, wave: Floats, info: SpectrumInfo) -> Spectrum:
    """The spectrum at rest, at the resolution and in the medium of `info`, on `wave`. Gaps stay gaps."""
    own, wanted, ratio = spectrum.info.resolution, info.resolution, relative_width(spectrum, wave, info)
    if ratio > 1:
        raise InputError(f"Its resolution is {own}, and the model's is {wanted}.")
    if ratio < 1 and own and wanted:
        spectrum = Spectrum(
            *degrade(spectrum.wave, spectrum.flux, spectrum.error, own, wanted, wave), spectrum.info
        )
    rest, medium = spectrum.wave, spectrum.info.medium
    if medium and info.medium:
        rest = convert(rest, medium, info.medium)
    elif medium != info.medium and not same_grid(rest, wave):
        raise InputError("Air or vacuum is known for only one of it and the model. Give the medium of both.")
    if velocity:
        rest = rest / (1 + velocity / SPEED_OF_LIGHT)
    if same_grid(rest, wave):
        return Spectrum(wave, spectrum.flux, spectrum.error, info)

    from scipy.interpolate import CubicSpline

    flux, good = np.full(len(wave), np.nan), np.isfinite(spectrum.flux)
    for span in between_gaps(rest):
        x, known = rest[span], good[span]
        if known.sum() > 3:
            slack = 1e-3 * (x[1] - x[0])
            within = (wave > x[0] - slack) & (wave < x[-1] + slack) & (np.interp(wave, x, known) > 0.999)
            flux[within] = CubicSpline(x[known], spectrum.flux[span][known])(wave[within])
    if np.isnan(flux).all():
        raise InputError(f"No good pixel of it lies within {wave[0]:.0f}–{wave[-1]:.0f} Å.")
    error = None if spectrum.error is None else np.interp(wave, rest[good], spectrum.error[good])
    return Spectrum(wave, flux, error, info)
