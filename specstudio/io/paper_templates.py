"""The three cross-correlation templates that ship. Opening a file may need them, so they stand apart."""

from functools import cache

import numpy as np

from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo
from specstudio.io.shipped import resource

PAPER_RANGES = ((0.0, 5250.0), (5250.0, 6000.0), (6000.0, np.inf))
"""The stars that each template is for (Lemasle et al. 2020, Table 2)."""


@cache
def shipped_templates() -> tuple[Template, ...]:
    """Synthetic supergiants of 4800, 5800 and 6600 K, from 3800 to 8700 Å."""
    with np.load(resource("templates.npz")) as stored:
        flux, teffs = stored["flux"].astype(np.float32), stored["teff"].tolist()
        first, last = stored["wave_range"]
        wave = np.geomspace(first, last, flux.shape[1])
        resolution = Resolution(power=float(stored["resolving_power"]))
    info = SpectrumInfo(medium=Medium.AIR, frame=Frame.REST, resolution=resolution, normalised=True)
    return tuple(
        Template(f"{teff:.0f} K", Spectrum(wave, row, None, info), teff, meant_for)
        for row, teff, meant_for in zip(flux, teffs, PAPER_RANGES, strict=True)
    )
