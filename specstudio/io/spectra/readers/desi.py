"""DESI's coadd files: many targets, each in three overlapping arms."""

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Site
from specstudio.engine.table import DataTable
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.spectra.contents import Contents, Segment
from specstudio.io.spectra.options import ErrorKind, ReadOptions

_KITT_PEAK = Site(-111.5999, 31.9640, 2120)
_FWHM = 1.8
"""Angstrom: R = 2000 at 3600 Å, and 5500 at 9800 Å."""


def identify(file: FitsFile) -> bool:
    return file.named("FIBERMAP") is not None and bool(_grids(file))


def _grids(file: FitsFile) -> list[Hdu]:
    return [hdu for hdu in file.hdus if hdu.name.endswith("_WAVELENGTH") and hdu.shape]


def read(file: FitsFile, options: ReadOptions) -> Contents:
    targets = file.named("FIBERMAP")
    assert targets is not None
    ids = targets.column("TARGETID")
    contents = Contents("DESI coadd", [], "Angstrom", len(ids))
    for grid in _grids(file):
        check_limit(grid.shape[-1], MAX_PIXELS, "pixels in a spectrum")
        arm = grid.name.removesuffix("WAVELENGTH")
        flux, weights, mask = (file.named(arm + part) for part in ("FLUX", "IVAR", "MASK"))
        if flux is None:
            raise InputError(f"It has no {arm}FLUX extension.")
        errors, bad = (hdu.rows if hdu else None for hdu in (weights, mask))
        contents.segments.append(Segment(grid.row(), flux.rows, errors, ErrorKind.INVERSE_VARIANCE, bad))
    names = ids.astype(str)
    labels = {"name": names, "object": np.strings.add("TARGETID ", names), "mjd": _times(file, targets, ids)}
    for label, column in (("ra", "TARGET_RA"), ("dec", "TARGET_DEC")):
        if column in targets.column_numbers:
            labels[label] = targets.column(column).astype(float)
    if "OBJTYPE" in targets.column_numbers:
        labels["objtype"] = np.strings.strip(targets.column("OBJTYPE").astype(str))
        if others := np.count_nonzero(labels["objtype"] != "TGT"):
            contents.assumptions["fibres"] = (
                f"{others} fibres are on sky or unassigned. Targets have objtype TGT."
            )
    contents.labels = DataTable(labels)
    contents.state(instrument="DESI", site=_KITT_PEAK)
    contents.follow_convention("DESI", Medium.VACUUM, Frame.BARYCENTRIC, Resolution(fwhm=_FWHM))
    return contents


def _times(file: FitsFile, targets: Hdu, ids: Column) -> Floats:
    """Each target's mean time of mid-exposure, weighted by exposure time."""
    exposures = file.named("EXP_FIBERMAP") or targets
    if not {"MJD", "EXPTIME"} <= set(exposures.column_numbers):
        return np.full(len(ids), np.nan)
    seconds = exposures.column("EXPTIME").astype(float)
    middles = exposures.column("MJD") + seconds / 2 / 86_400
    if exposures is targets:
        return middles
    _, groups = np.unique(np.concatenate([ids, exposures.column("TARGETID")]), return_inverse=True)
    sums = [np.bincount(groups[len(ids) :], weights, len(groups)) for weights in (middles * seconds, seconds)]
    return (sums[0] / np.where(sums[1] > 0, sums[1], np.nan))[groups[: len(ids)]]
