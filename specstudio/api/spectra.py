"""Reading spectra in a script or a notebook."""

from specstudio.api.batches import Batch
from specstudio.api.inputs import Spectra, TableLike
from specstudio.api.signatures import public
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.interop import to_specutils
from specstudio.io.spectra import ReadOptions
from specstudio.project.batch.chunks import told_in
from specstudio.project.notices import note_all
from specstudio.project.threads import map_in_threads

__all__ = ["read_spectra", "to_specutils"]


@public
def read_spectra(
    spectra: Spectra, *, labels: TableLike | None = None, progress: Progress = SILENT, read: ReadOptions
) -> list[Spectrum]:
    """Read spectra of any known format into memory. A bad file among good ones gives a warning.

    Parameters
    ----------
    spectra
        Files, folders, stacks or a project; specutils spectra; or astropy tables of wavelength and flux.
    labels
        A table that may give the spectra's mjd, ra and dec.
    medium, frame, resolving_power, ...
        What the files do not say, or say wrongly.

    Returns
    -------
    list of Spectrum
        Each has `wave` (Angstrom, rising), `flux` (NaN at bad pixels), `error` (sigma or None) and `info`.
    """
    pieces = Batch(spectra, labels, read).pieces(progress.part(0, 0))
    found = map_in_threads(lambda piece: list(piece.read()), pieces, progress)
    entries = [entry for own in found if isinstance(own, list) for entry in own]
    note_all(told_in(entry.row for entry in entries))
    usable = [entry.item.spectrum for entry in entries if entry.item]
    for row in (entry.row for entry in entries if not entry.item):
        reason = f"Cannot read {row['file'] or row['name']}. {row['reason']}"
        if not usable:
            raise InputError(reason)
        note(reason, skipped=True)
    return usable
