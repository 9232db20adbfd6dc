"""The `snr` column: each spectrum's measured signal-to-noise ratio."""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.snr import signal_to_noise, snr_range
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumStack
from specstudio.engine.table import DataTable, is_text
from specstudio.io.spectra import SpectrumFile
from specstudio.io.tables import find_column
from specstudio.project.catalogue import ENTRIES, entries
from specstudio.project.origins import stack_of, stacks_in
from specstudio.project.sources import open_source
from specstudio.project.store import Project
from specstudio.project.threads import map_in_threads
from specstudio.project.where import comparisons

SNR = "snr"


def asks_for_snr(condition: str) -> bool:
    return any(find_column([SNR], column) for column, *_ in comparisons(condition))


def snr_of(file: SpectrumFile) -> Floats:
    """A spectrum with a gap at the usual place is measured as a whole."""
    if len(file) == 1:
        snr = _of_one(file.excerpt(0, *snr_range(*file.wave_range, file.n_pixels)))
    else:
        snr = np.concatenate([signal_to_noise(_excerpt(stack)) for stack in stacks_in(file)])
    for row in np.flatnonzero(np.isnan(snr)).tolist():
        [snr[row]] = _of_one(file[row])
    return snr.round(1)


def _of_one(spectrum: Spectrum | None) -> Floats:
    return np.full(1, np.nan) if spectrum is None else signal_to_noise(stack_of(spectrum))


def _excerpt(stack: SpectrumStack) -> SpectrumStack:
    wave, error = stack.wave, stack.error
    inside = slice(*np.searchsorted(wave, snr_range(wave[0], wave[-1], len(wave))))
    return SpectrumStack(
        wave[inside], stack.flux[:, inside], None if error is None else error[:, inside], stack.info
    )


def with_snr(rows: DataTable, measured: Floats) -> DataTable:
    """A stack's own label `snr` stands wherever it has a value."""
    if SNR not in rows:
        return rows.with_columns({SNR: measured})
    own = rows[SNR]
    return rows if is_text(own) else rows.with_columns({SNR: np.where(np.isnan(own), measured, own)})


def measure_snr(project: Project, progress: Progress = SILENT) -> None:
    """For a project whose spectra were loaded without it. A file that is not found gets none."""
    rows = entries(project)
    keys, which = np.unique(rows["source"], return_inverse=True)
    found = map_in_threads(lambda key: snr_of(open_source(project, key)), keys.tolist(), progress)
    places = zip(which.tolist(), rows["source_row"].tolist(), strict=True)
    measured = [np.nan if isinstance(snr := found[file], InputError) else snr[row] for file, row in places]
    project.put("Measure S/N", ENTRIES, with_snr(rows, np.array(measured)))
