"""Spectra in the formats that astronomers have. docs/formats.md lists them."""

from specstudio.io.spectra.file import SpectrumFile, open_spectra, spectra_in_memory
from specstudio.io.spectra.finding import SPECTRUM_SUFFIXES, find_spectrum_files, search_paths
from specstudio.io.spectra.options import Doubt, ReadOptions, WaveUnit
from specstudio.io.spectra.readers import column_choices
from specstudio.io.spectra.write import write_spectrum, write_stack

__all__ = [
    "SPECTRUM_SUFFIXES",
    "Doubt",
    "ReadOptions",
    "SpectrumFile",
    "WaveUnit",
    "column_choices",
    "find_spectrum_files",
    "open_spectra",
    "search_paths",
    "spectra_in_memory",
    "write_spectrum",
    "write_stack",
]
