"""One star's fit as a FITS file: the spectrum, the best model, the residuals and the covariance."""

from pathlib import Path

import numpy as np

from specstudio.engine.flags import flag_text
from specstudio.engine.psm.results import StarFit
from specstudio.io.atomic import whole_file


def write_fit(path: Path, fit: StarFit) -> None:
    from astropy.io import fits
    from astropy.table import Table

    curves = fit.curves
    assert curves is not None
    pixels = {
        "WAVELENGTH": curves.wave,
        "REST_WAVELENGTH": curves.rest_wave,
        "FLUX": curves.flux,
        "ERROR": curves.noise,
        "MODEL": curves.model,
        "CONTINUUM": curves.continuum,
        "RESIDUAL": curves.flux - curves.model,
        "PULL": curves.pull,
        "USED": curves.used,
    }
    names = np.char.encode(fit.names, "ascii", "backslashreplace")
    parameters = {
        "NAME": names,
        "VALUE": fit.values,
        "ERROR": fit.errors,
        "ERROR_STAT": fit.statistical_errors,
    }
    units = dict.fromkeys(("WAVELENGTH", "REST_WAVELENGTH"), "Angstrom")
    hdus = [
        fits.PrimaryHDU(header=fits.Header({"CHI2RED": fit.chi2_reduced, "FLAGS": flag_text(fit.flags)})),
        fits.BinTableHDU(Table(pixels, units=units), name="SPECTRUM"),
        fits.BinTableHDU(Table(parameters), name="PARAMETERS"),
        fits.ImageHDU(np.array(fit.covariance), name="COVARIANCE"),
    ]
    with whole_file(path) as scratch:
        fits.HDUList(hdus).writeto(scratch)
