"""Cross-correlation templates: the paper's three, and the user's own."""

from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.correlation import Template
from specstudio.engine.spectra.spectrum import Frame
from specstudio.io.paper_templates import shipped_templates as shipped_templates
from specstudio.io.spectra import ReadOptions, open_spectra

MOST_TEMPLATES = 100
"""Each is tried on every spectrum, so a whole library given by mistake would take hours."""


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
