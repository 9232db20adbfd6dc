"""A spectrum reduced to its lines, on the logarithmic grid on which spectra are cross-correlated."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.sampling import BLOCKS, beside_gaps, coarsen, pixel_size
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum

FINEST_STEP = 5.0
"""km/s: half the width of the narrowest stellar lines."""
CONTINUUM_PIXELS = 32
"""Several line widths, and far less than an echelle order."""
LEAST_PRESENT, DEEPEST = 0.6, 10.0
"""A local mean needs this share of its pixels, and a depth beyond this is a fault in the data."""


@dataclass(frozen=True, eq=False)
class Lines:
    """Flux over its local mean, less one. Pixel i lies at ln(air wavelength) = (start + i) * step / c."""

    start: int
    step: float
    depth: Floats
    """Zero where there are no data."""
    present: Floats
    """One where there are data, zero elsewhere."""

    def pixels(self, blue: float, red: float) -> slice:
        low, high = np.log([blue, red]) * SPEED_OF_LIGHT / self.step - self.start
        return slice(max(0, int(low)), max(0, int(high) + 1))


def correlation_step(spectrum: Spectrum) -> float:
    """The grid step that suits this spectrum: the finest, doubled while the profile spans six or more."""
    middle = spectrum.wave[[len(spectrum.wave) // 2]]
    width = 2 * pixel_size(spectrum.wave, middle)
    if spectrum.info.resolution is not None:
        width = np.maximum(width, spectrum.info.resolution.fwhm_at(middle))
    across = float(width[0] / middle[0]) * SPEED_OF_LIGHT / FINEST_STEP
    return FINEST_STEP * 2 ** int(np.log2(max(1.0, across / 3)))


def extract_lines(spectrum: Spectrum, step: float) -> Lines:
    """Take out the continuum and the blaze. A spectrum of unknown medium is taken as it stands."""
    wave, flux = spectrum.wave, np.asarray(spectrum.flux, np.float32)
    if len(bad := beside_gaps(wave)):
        flux = flux.copy()
        flux[bad] = np.nan
    middle = wave[[len(wave) // 2]]
    factor = int((middle * step / SPEED_OF_LIGHT / pixel_size(wave, middle))[0])
    factor = factor if 1 < factor < len(wave) / (2 * BLOCKS) else 1
    wave = convert(coarsen(wave, factor), spectrum.info.medium or Medium.AIR, Medium.AIR)
    position = np.log(wave) * (SPEED_OF_LIGHT / step)
    start = int(np.ceil(position[0]))
    flux = np.interp(np.arange(start, position[-1]), position, coarsen(flux, factor)).astype(np.float32)

    present = np.isfinite(flux)
    flux[~present] = 0
    share, level = running_mean(np.stack([present.astype(np.float32), flux]), CONTINUUM_PIXELS)
    present &= (share > LEAST_PRESENT) & (level > 0)
    depth = np.divide(flux * share, level, out=np.ones_like(flux), where=present)
    depth -= 1
    return Lines(start, step, np.clip(depth, -DEEPEST, DEEPEST, out=depth), present.astype(np.float32))


def running_mean(values: Floats, width: int) -> Floats:
    """A triangular mean along the last axis, `width` (a power of two) at half height, zero past the ends."""
    total = np.zeros((*values.shape[:-1], values.shape[-1] + 2 * (width - 1)), values.dtype)
    total[..., width - 1 : 1 - width] = values
    for lag in 2 * [2**power for power in range(width.bit_length() - 1)]:
        total = total[..., lag:] + total[..., :-lag]
    total *= 1 / width**2
    return total
