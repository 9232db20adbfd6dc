"""Reading spectra in a script or a notebook."""

from specstudio.api.inputs import Spectra, TableLike, opened
from specstudio.api.signatures import public
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.io.interop import to_specutils
from specstudio.io.spectra import ReadOptions
from specstudio.project.catalogue import catalogue
from specstudio.project.sources import spectra_of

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
    **settings
        Fields of `ReadOptions`: wave_column, flux_column, error_column, unit, medium, frame,
        resolving_power, fwhm (Angstrom), ra and dec (degrees).

    Returns
    -------
    list of Spectrum
        Each has `wave` (Angstrom, rising), `flux` (NaN at bad pixels), `error` (sigma or None) and `info`.
    """
    with opened(spectra, labels, read, progress) as project:
        return list(spectra_of(project, catalogue(project)))
