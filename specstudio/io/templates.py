"""Cross-correlation templates: the paper's three, and the user's own."""

from functools import cache
from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo
from specstudio.io.shipped import resource
from specstudio.io.spectra import ReadOptions, open_spectra

PAPER_RANGES = ((0.0, 5250.0), (5250.0, 6000.0), (6000.0, np.inf))
"""The stars that each template is for (Lemasle et al. 2020, Table 2)."""
MOST_TEMPLATES = 100
"""Each is tried on every spectrum, so a whole library given by mistake would take hours."""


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


def read_templates(path: Path, options: ReadOptions = ReadOptions()) -> tuple[Template, ...]:
    """Every spectrum in a file. A stack's `teff` labels say which star each is for."""
    file = open_spectra(path, options)
    if len(file) > MOST_TEMPLATES:
        raise InputError(f"{path.name} holds {len(file):,} spectra; give {MOST_TEMPLATES} at most.")
    labels = file.labels
    teffs = labels.numbers("teff") if labels and "teff" in labels else np.full(len(file), np.nan)
    templates = []
    for spectrum, teff in zip(file, teffs.tolist(), strict=True):
        if spectrum.info.medium is None:
            raise InputError(f"{path.name} does not say whether it is in air or vacuum. Give its medium.")
        if spectrum.info.frame not in (None, Frame.REST):
            raise InputError(f"A template must be at rest, but {path.name} is {spectrum.info.frame}.")
        templates.append(
            Template(spectrum.info.name or path.stem, spectrum, None if np.isnan(teff) else teff)
        )
    return tuple(templates)
