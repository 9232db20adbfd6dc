"""Flux in FITS images: one spectrum, a stack, orders or arms in extensions, or the planes of a cube."""

import math
from collections import Counter
from dataclasses import replace
from itertools import count, takewhile

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.header import Header
from specstudio.io.limits import MAX_PIXELS, check_limit
from specstudio.io.spectra.arrays import Array, assemble, find_wavelengths, image_array, runs_one_way
from specstudio.io.spectra.axis import axis_type, has_axis, is_logarithmic, stated_unit
from specstudio.io.spectra.columns import find_roles, may_be_flux, usual_roles
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.grouping import regroup
from specstudio.io.spectra.instruments import find_instrument
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers.multispec import is_multispec
from specstudio.io.spectra.readers.table import other_extensions
from specstudio.io.spectra.readers.wave_file import WAVE_FILE, read_wave_file
from specstudio.io.tables.declared import read_fits
from specstudio.io.tables.names import canonical_name
from specstudio.io.tables.raw import NOTES_NAME

_MOST_PLANES = 28
"""Wavelength, flux, errors and their like. The polarimetry of ESPaDOnS has 24, and its sky mode 28."""


def identify(file: FitsFile) -> bool:
    return any(hdu.shape for hdu in file.hdus)


def read(file: FitsFile, options: ReadOptions) -> list[Contents]:
    images = [hdu for hdu in file.hdus if hdu.shape and hdu.name != NOTES_NAME.upper()]
    if not images:
        raise InputError("It is a table without a wavelength and a flux column.")
    labels, parts = file.named("LABELS"), list[tuple[Contents, str]]()
    sets = _sets(images)
    # Columns are counted through the whole file, so a choice of the user's is one spectrum.
    for hdus in [images] if options.flux_column else sets:
        try:
            contents, flux = _read_set(file, hdus, options)
        except _NoWavelengths:
            if not parts:
                raise
            parts[0][0].unused += [hdu.name for hdu in hdus]
            continue
        if labels:
            contents.take_labels(read_fits(file, labels))
        _describe(contents, file, flux, options)
        parts.append((contents, ""))
    parts[0][0].unused += other_extensions(file, [*images, *([labels] if labels else [])])
    return regroup(parts)


class _NoWavelengths(InputError):
    pass


def _sets(images: list[Hdu]) -> list[list[Hdu]]:
    """Where names repeat, as in SCI, ERR, SCI, ERR, the second of each belong together."""
    seen, sets = Counter[str](), list[list[Hdu]]()
    for hdu in images:
        if seen[hdu.name] == len(sets):
            sets.append([])
        sets[seen[hdu.name]].append(hdu)
        seen[hdu.name] += bool(hdu.name)
    # Repeats that share one array of wavelengths.
    shared = [hdu for hdu in images if seen[hdu.name] == 1 and usual_roles([hdu.name]).wave == 0]
    return [sets[0], *(hdus + shared for hdus in sets[1:])]


def _read_set(file: FitsFile, hdus: list[Hdu], options: ReadOptions) -> tuple[Contents, Hdu]:
    """With the extension that holds the flux."""
    arrays = [image_array(hdu, file.header) for hdu in hdus]
    if len(known := _known_names(file.header)) == len(arrays) and not any(array.name for array in arrays):
        arrays = [replace(array, name=name) for array, name in zip(arrays, known, strict=True)]
    if options.wave_file:
        arrays.append(read_wave_file(file.path, options.wave_file))
        options = replace(options, wave_column=WAVE_FILE)
    wave = find_wavelengths(arrays)
    usual = _usual_flux(arrays, wave, is_primary=hdus[0] is file.hdus[0])
    flux = (
        hdus[min(find_roles([array.name for array in arrays], options, usual).flux or 0, len(hdus) - 1)]
        if len(hdus) > 1
        else hdus[0]
    )
    header, kind = flux.header.over(file.header), ""
    if wave is None and not options.wave_column and "CAL TH DEG LL" in header and len(flux.shape) == 2:
        if runs_one_way(arrays[0]):
            raise InputError("It holds a wavelength solution, not a spectrum.")
        arrays, wave, kind = [*arrays, _from_polynomials(header, flux.shape)], len(arrays), "e2ds"
    elif (
        wave is None
        and not (has_axis(flux.header) or has_axis(file.header))
        and (len(hdus) == 1 or not options.wave_column)
    ):
        arrays, kind = _planes(flux, header), "image of columns" if len(flux.shape) == 2 else "cube"
        wave = find_wavelengths(arrays)
        usual = _usual_flux(arrays, wave, is_primary=False)
    elif len(flux.shape) > 2:
        raise InputError(f"Its data have the shape {flux.shape}, but spectra have one or two axes.")
    if wave is not None and not arrays[wave].name and not options.wave_column:
        options = replace(options, wave_column=str(wave + 1))
    contents = assemble(arrays, options, usual)
    contents.format = kind
    if contents.used[0] is not None:
        contents.unit = contents.unit or ("" if is_multispec(header) else stated_unit(header))
        if has_axis(header) or is_multispec(header):
            contents.assumptions["solution"] = (
                "The wavelengths are those of the array, not of the header's solution."
            )
    if kind in ("cube", "image of columns"):
        contents.unused += [hdu.name or "an unnamed extension" for hdu in hdus if hdu is not flux]
    if flux.name == "SCIDATA" and len(contents.segments) > 1:
        _per_wavelength(contents)
    if len(arrays) == 1:
        contents.columns = ()
    return contents, flux


def _per_wavelength(contents: Contents) -> None:
    """S2D files count by pixel, and pixels narrow by a third along an order, which would tilt flux ratios."""
    waves = np.array([segment.wave for segment in contents.segments])
    widths = np.abs(np.gradient(np.where(waves > 0, waves, np.nan), axis=1))
    widths /= np.median(widths[widths > 0])
    contents.segments = [replace(s, widths=own) for s, own in zip(contents.segments, widths, strict=True)]
    contents.assumptions["flux"] = "The counts are divided by the widths of their pixels."


def _usual_flux(arrays: list[Array], wave: int | None, is_primary: bool) -> int:
    """The primary image, or else the one named as a flux, or else the first that could be one."""
    names = [array.name for array in arrays]
    named = usual_roles(names).flux
    possible = (n for n, name in enumerate(names) if n != wave and may_be_flux(canonical_name(name)))
    return 0 if is_primary and wave != 0 else next(possible, 0) if named is None else named


def _known_names(header: Header) -> list[str]:
    instrument = find_instrument(header)
    return list(instrument.arrays) if instrument else []


def _planes(image: Hdu, header: Header) -> list[Array]:
    """Wavelengths, flux and more along a short axis: the one whose first plane runs one way."""
    short = sorted(
        (n, axis) for axis, n in enumerate(image.shape) if n <= _MOST_PLANES and len(image.shape) in (2, 3)
    )
    if short:
        check_limit(math.prod(image.shape) // short[0][0], MAX_PIXELS, "pixels in a spectrum")
        values = image.rows(0, math.prod(image.shape[:-1])).reshape(image.shape)
    named = takewhile(bool, (header.text(f"COL{number}") for number in count(1)))
    names = [name.replace("ErrorBar", "error") for name in named] or _known_names(header)
    for size, axis in short:
        planes = [plane.copy for plane in np.moveaxis(values, axis, 0)]
        arrays = [Array(*plane) for plane in zip([*names, *[""] * size], planes, strict=False)]
        if runs_one_way(arrays[0]):
            return arrays
    raise _NoWavelengths(
        "It has no wavelength scale: no CRVAL1 and CDELT1 in a unit of wavelength, and no array of them. "
        "If they are in another file, give that as the wavelength file."
    )


def _from_polynomials(header: Header, shape: tuple[int, ...]) -> Array:
    """The Geneva pipeline's orders: the sum of LL[order (degree + 1) + i] x^i, with x counted from 0."""
    n_terms = int(header.number("CAL TH DEG LL") or 0) + 1
    check_limit(shape[0] * n_terms, len(header.raw), "coefficients of its wavelength solution")
    check_limit(math.prod(shape), MAX_PIXELS, "pixels in a spectrum")
    terms = [header.number(f"CAL TH COEFF LL{number}") for number in range(shape[0] * n_terms)]
    if None in terms or n_terms < 2:
        raise InputError(
            "Its header lacks coefficients of the wavelength solution. Give the wavelength file."
        )

    def wavelengths() -> Column:
        return np.polynomial.polynomial.polyval(np.arange(shape[1]), np.array(terms).reshape(shape[0], -1).T)

    return Array("wave", wavelengths, "Angstrom")


def _describe(contents: Contents, file: FitsFile, flux: Hdu, options: ReadOptions) -> None:
    header = flux.header.over(file.header)
    contents.format = _format(contents, header)
    if contents.format == "GALAH" and flux.header.number("CRVAL1") not in (
        None,
        file.header.number("CRVAL1"),
    ):
        contents.assume("GALAH's normalised spectrum has a grid of its own, at rest", frame=Frame.REST)
    describe(contents, header, options)
    if contents.format == "BeSS":
        contents.follow_convention("BeSS", Medium.AIR, None)
    kind = axis_type(flux.header if has_axis(flux.header) else file.header)
    if contents.info.medium is None and kind[:5] in ("WAVE", "WAVE-", "VOPT", "VRAD", "VELO", "ZOPT"):
        contents.assume(
            f"that is what an axis of type {kind} means in the FITS standard", medium=Medium.VACUUM
        )
        contents.vacuum_by_default = True


def _format(contents: Contents, header: Header) -> str:
    instrument = find_instrument(header)
    if contents.count > 1 or contents.labels is not None:
        return "FITS stack"
    if contents.format or len(contents.segments) > 1:
        return f"{instrument.name if instrument else 'FITS'} {contents.format or 'echelle orders'}"
    if instrument and ("DRS BERV" in header or instrument.name == "ELODIE"):
        return f"{instrument.name} s1d"
    if instrument and "PRO CATG" in header:
        return f"{instrument.name} pipeline image"
    if instrument and instrument.name in ("GALAH", "HERMES"):
        return instrument.name
    if header.text("ORIGIN") == "iSpec":
        return "iSpec FITS"
    if any(keyword in header for keyword in ("BSS_INST", "BSS_VHEL", "BSS_SITE")):
        return "BeSS"
    if "WAT0_001" in header or "DC-FLAG" in header:
        return "IRAF log-linear" if is_logarithmic(header) else "IRAF linear"
    return "FITS image"
