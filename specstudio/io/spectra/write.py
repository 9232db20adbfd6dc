"""Writing spectra as FITS files that read back with what was known about them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.atomic import whole_file
from specstudio.io.spectra.observation import SPECSYS
from specstudio.io.tables.raw import escape
from specstudio.io.tables.write import fits_extensions


def write_spectrum(path: Path | str, spectrum: Spectrum) -> None:
    write_stack(path, spectrum)


def write_stack(
    path: Path | str,
    spectra: Spectrum | SpectrumStack,
    labels: DataTable | None = None,
    *,
    cards: Mapping[str, str] | None = None,
) -> None:
    """`cards` are further ones of text, for the primary header."""
    from astropy.io import fits

    if labels is not None and len(labels) != len(spectra.flux):
        raise InputError(f"There are {len(spectra.flux):,} spectra, but labels for {len(labels):,}.")
    hdus = [
        fits.PrimaryHDU(_read_only(spectra.flux)),
        fits.ImageHDU(_read_only(np.asarray(spectra.wave, float)), name="WAVELENGTH"),
    ]
    hdus[0].header.update(_cards(spectra.info))
    hdus[0].header.update({keyword: escape(text) for keyword, text in (cards or {}).items()})
    hdus[1].header["BUNIT"] = "Angstrom"
    if spectra.error is not None:
        hdus.append(fits.ImageHDU(_read_only(spectra.error), name="ERROR"))
    if labels is not None:
        hdus += fits_extensions(labels, "LABELS")
    with whole_file(Path(path)) as scratch:
        fits.HDUList(hdus).writeto(scratch)


def _read_only(values: Floats) -> Floats:
    """astropy swaps a writable array's bytes in place while it writes, under any thread that reads it."""
    view = values.view()
    view.flags.writeable = False
    return view


def _cards(info: SpectrumInfo) -> dict[str, Any]:
    cards = {
        "OBJECT": escape(info.object)[:68] or None,
        "INSTRUME": escape(info.instrument)[:68] or None,
        "AIRORVAC": info.medium and {Medium.AIR: "air", Medium.VACUUM: "vac"}[info.medium],
        "SPECSYS": info.frame and SPECSYS[info.frame],
        "SPEC_RES": info.resolution and info.resolution.power,
        "FWHM": info.resolution and info.resolution.fwhm and (info.resolution.fwhm, "[Angstrom]"),
        "CONTNORM": info.normalised,
        "MJD-AVG": info.mjd,
        "RA": None if info.ra is None else (info.ra, "[deg]"),
        "DEC": info.dec,
        "OBSGEO-L": info.site and info.site.longitude,
        "OBSGEO-B": info.site and info.site.latitude,
        "OBSGEO-H": info.site and info.site.height,
        "BERV": info.berv and (info.berv, "[km/s]"),
    }
    return {keyword: value for keyword, value in cards.items() if value is not None}
