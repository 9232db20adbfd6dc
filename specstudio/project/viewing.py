"""Spectra and labels made ready to be looked at."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.project.preparation import PREPARED, PREPARED_INDEX, stored_rows
from specstudio.project.sources import map_spectra
from specstudio.project.store import Project

MOST_CURVES = 500
MOST_SAMPLES = 70_000_000
_STRETCHES, _FEWEST_IN_A_STRETCH = 100, 20


@dataclass(frozen=True, eq=False)
class Overview:
    rows: DataTable
    spectra: list[Spectrum]
    remark: str


def typical_flux(spectrum: Spectrum) -> float:
    """The median, or 1 where that is no scale."""
    sample = spectrum.flux[:: 1 + len(spectrum.flux) // 5000]
    finite = sample[np.isfinite(sample)]
    return (abs(float(np.median(finite))) if finite.size else 0.0) or 1.0


def _affordable(rows: DataTable) -> DataTable:
    count = min(MOST_CURVES, max(1, int(MOST_SAMPLES / np.mean(rows["n_pixels"]))), len(rows))
    return rows.take(np.linspace(0, len(rows) - 1, count).round().astype(int))


def overview(project: Project, rows: DataTable, *, prepared: bool, progress: Progress = SILENT) -> Overview:
    """These rows' spectra, or an even sample of them if they are too many to tell apart."""
    wanted = len(rows)
    if prepared:
        index, stack = project.get(PREPARED_INDEX), project.get(PREPARED)
        found = np.full(wanted, -1) if index is None else stored_rows(project, rows, index.resolution)
        if stack is None or found.max() < 0:
            raise InputError("These spectra are not prepared with the present settings. Press Prepare.")
        rows = _affordable(rows.with_columns({"stored_row": found}).take(found >= 0))
        spectra = [stack.spectrum(row) for row in rows["stored_row"]]
    else:
        rows = _affordable(rows)
        results = map_spectra(project, rows, lambda _, spectrum: spectrum, progress)
        spectra = [result for result in results if isinstance(result, Spectrum)]
        if not spectra and isinstance(results[0], InputError):
            raise results[0]
        rows = rows.take(np.array([isinstance(result, Spectrum) for result in results]))
    return Overview(rows, spectra, f"{len(rows):,} of {wanted:,}" if len(rows) < wanted else f"{wanted:,}")


def signal_range(spectrum: Spectrum) -> tuple[float, float] | None:
    """The fluxes that show the star, whatever the noise does at the ends of its range or of its orders.

    From the medians of stretches of it: down to zero, and up to the highest and the usual scatter above one.
    """
    flux = spectrum.flux[np.isfinite(spectrum.flux)]
    if (size := len(flux) // _STRETCHES) < _FEWEST_IN_A_STRETCH:
        return None
    level, top = np.percentile(flux[: size * _STRETCHES].reshape(_STRETCHES, size), [50, 98], axis=1)
    scatter = 2 * float(np.median(top - level))
    low, high = (
        max(flux.min(), min(0, level.min(), np.median(level) - scatter)),
        min(flux.max(), level.max() + scatter),
    )
    return (float(low - 0.04 * (high - low)), float(high + 0.08 * (high - low))) if high > low else None


def gaps(spectrum: Spectrum) -> Floats:
    """[gap, (start, end)] in Angstrom, for each run of pixels without flux."""
    edges = np.flatnonzero(np.diff(np.isnan(spectrum.flux), prepend=False, append=False)).reshape(-1, 2)
    return spectrum.wave[(edges - [1, 0]).clip(0, len(spectrum.wave) - 1)]
