"""Grids with a file for each spectrum, whose labels are in its header or in its name. PHOENIX is one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumInfo
from specstudio.engine.table import DataTable
from specstudio.io.fits import FitsFile, Header
from specstudio.io.grids.grid import Grid, GridOptions
from specstudio.io.source import InputFile, reading
from specstudio.io.spectra import ReadOptions, find_spectrum_files, open_spectra
from specstudio.io.tables import canonical_name

_CARDS = {
    "teff": ("PHXTEFF", "TEFF", "T_EFF"),
    "logg": ("PHXLOGG", "LOGG", "LOG_G"),
    "feh": ("PHXM_H", "FEH", "FE_H", "M_H", "MH"),
    "alpha": ("PHXALPHA", "ALPHA", "ALPHA_FE", "AFE"),
    "vturb": ("VTURB", "VMIC", "VMICRO"),
}
_NUMBER = r"([-+pm]?\d+(?:[.p]\d+)?)"
"""In file names, p and m stand for the signs, and p for the point too."""
_NAMED = re.compile(
    rf"(?<![a-z])(teff|logg|feh|mh|alpha|vturb|vmic|[a-z]{{1,2}}_(?:fe|h))[_=]?{_NUMBER}", re.IGNORECASE
)
_FIELD = re.compile(r"\{([^{}/]+)(?:/([1-9]\d*))?\}")
_PHOENIX_WAVE = "WAVE_PHOENIX-ACES-AGSS-COND-2011.fits"


def _number(text: str) -> float:
    return float(re.sub("^m", "-", re.sub("^p", "+", text.lower())).replace("p", "."))


def labels_in_name(name: str, pattern: str | None) -> dict[str, float]:
    """Without a pattern, only labels that the name spells out, as in teff5750_logg4.5."""
    if pattern is None:
        return {canonical_name(label): _number(value) for label, value in _NAMED.findall(name)}
    parts = _FIELD.split(pattern)
    found = re.search(_NUMBER.join(re.escape(text).replace(r"\*", ".*?") for text in parts[::3]), name)
    fields = zip(parts[1::3], parts[2::3], found.groups(), strict=True) if found else ()
    return {canonical_name(label): _number(value) / int(divisor or 1) for label, divisor, value in fields}


def _header(path: Path) -> Header | None:
    with reading(path):
        source = InputFile(path)
        return FitsFile(source).header if source.is_fits else None


def _labels(path: Path, pattern: str | None) -> dict[str, float]:
    header = None if pattern else _header(path)
    stated = {name: header.number(*cards) for name, cards in _CARDS.items()} if header else {}
    return labels_in_name(path.name, pattern) | {name: it for name, it in stated.items() if it is not None}


def read_files(paths: Sequence[Path], options: GridOptions, progress: Progress) -> Grid:
    files, rows = [], []
    found = find_spectrum_files(paths)
    for done, file in enumerate(found):
        progress.report(done / len(found), "Reading labels")
        if labels := _labels(file, options.name_pattern):
            files.append(file)
            rows.append({"name": file.name, **labels})
    if not files:
        example = f", such as {found[0].name}," if found else ""
        raise InputError(
            f"None of the {len(found):,} files{example} has labels in its header or name. Say where they "
            "stand in the names, as in t{teff}_g{logg}."
        )
    phoenix_wave = cache(_phoenix_wave)

    def spectrum(path: Path) -> Spectrum:
        header = _header(path)
        if header is None or "PHXTEFF" not in header or "CRVAL1" in header:
            # A third column is another flux, not an error.
            return open_spectra(path, ReadOptions(error_column="none", medium=options.medium))[0]
        with reading(path):
            wave, flux = (
                phoenix_wave(path.resolve().parent),
                FitsFile(InputFile(path)).hdus[0].array().ravel(),
            )
            if len(wave) != len(flux):
                raise InputError(f"It has {len(flux):,} pixels, and {_PHOENIX_WAVE} has {len(wave):,}.")
            return Spectrum(wave, flux, None, SpectrumInfo(medium=Medium.VACUUM, normalised=False))

    def spectra(rows: Ints) -> Iterator[Spectrum]:
        return (spectrum(files[row]) for row in rows)

    others = len(found) - len(files) - sum(file.name == _PHOENIX_WAVE for file in found)
    passed_over = f" ({others:,} more have no labels)" if others else ""
    return Grid(f"{len(files):,} files{passed_over}", DataTable.from_rows(rows), spectra)


def _phoenix_wave(folder: Path) -> Floats:
    """The high-resolution spectra of Husser et al. (2013) share one file of vacuum wavelengths."""
    for place in (folder, *folder.parents[:2]):
        if (place / _PHOENIX_WAVE).is_file():
            return np.asarray(FitsFile(InputFile(place / _PHOENIX_WAVE)).hdus[0].array(), float).ravel()
    raise InputError(f"Its wavelengths are in {_PHOENIX_WAVE}. Put that in its folder, or in one above.")
