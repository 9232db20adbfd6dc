"""Spectra that are in memory already: a caller's own, or those that a plug-in has read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.io.spectra.contents import Contents, Segment, held
from specstudio.io.spectra.options import ReadOptions


def from_spectra(given: Spectrum | SpectrumStack | Sequence[Spectrum], format: str) -> Contents:
    """A sequence holds the orders of one spectrum, and the first of them describes it."""
    parts = given if isinstance(given, Sequence) else [given]
    segments = [
        Segment(_own(part.wave), held(part.flux), None if part.error is None else held(part.error))
        for part in parts
    ]
    info = parts[0].info
    said = ReadOptions(medium=info.medium, frame=info.frame)  # It takes words too, and checks them.
    info = replace(info, medium=said.medium, frame=said.frame)
    return Contents(format, segments, "Angstrom", len(np.atleast_2d(parts[0].flux)), info)


def _own(wave: Floats) -> Floats:
    """It will be made read-only. One that is so already keeps its identity, by which windows are cached."""
    return wave if isinstance(wave, np.ndarray) and not wave.flags.writeable else np.array(wave)
