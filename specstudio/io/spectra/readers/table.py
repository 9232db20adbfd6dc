"""Spectra in the columns of FITS tables: a row for each pixel, or an array in each cell."""

import re
from collections.abc import Collection
from dataclasses import replace

from specstudio.io.fits import FitsFile, Hdu
from specstudio.io.spectra.arrays import Array, assemble, column_arrays
from specstudio.io.spectra.axis import has_axis
from specstudio.io.spectra.columns import may_be_flux, usual_roles
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.grouping import regroup
from specstudio.io.spectra.observation import describe
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers.text import recognise_gaia
from specstudio.io.spectra.readers.wave_file import WAVE_FILE, read_wave_file
from specstudio.io.tables.names import canonical_name
from specstudio.io.tables.raw import NOTES_NAME, RawTable


def identify(file: FitsFile) -> bool:
    """A primary image comes first, unless it has no wavelengths, as a finding chart has none."""
    is_spectrum = file.hdus[0].shape and (has_axis(file.header) or any(hdu.shape for hdu in file.hdus[1:]))
    return not is_spectrum and bool(spectrum_tables(file))


def spectrum_tables(file: FitsFile, options: ReadOptions = ReadOptions()) -> list[Hdu]:
    """Those with a wavelength and a flux, by the usual names or by those that the user has given."""

    def holds_spectrum(hdu: Hdu) -> bool:
        roles, names = usual_roles(list(hdu.column_numbers)), hdu.column_numbers
        has_wave = roles.wave is not None or options.wave_file or (options.wave_column or "").upper() in names
        return bool(has_wave) and (roles.flux is not None or (options.flux_column or "").upper() in names)

    return [
        hdu
        for hdu in file.hdus
        if hdu.is_table and all(hdu.axes) and hdu.name != "LABELS" and holds_spectrum(hdu)
    ]


def other_extensions(file: FitsFile, used: Collection[Hdu]) -> list[str]:
    """The names of those with data that are not among `used`."""
    return [
        hdu.name or f"extension {index}"
        for index, hdu in enumerate(file.hdus)
        if (hdu.shape or (hdu.is_table and all(hdu.axes)))
        and hdu not in used
        and hdu.name != NOTES_NAME.upper()
    ]


def read(file: FitsFile, options: ReadOptions) -> list[Contents]:
    tables = spectrum_tables(file, options)
    tables = (
        [hdu for hdu in tables if may_be_flux(canonical_name(hdu.name))]
        or tables
        or [next(hdu for hdu in file.hdus if hdu.is_table)]
    )
    extra = [read_wave_file(file.path, options.wave_file)] if options.wave_file else []
    parts = []
    for hdu in tables:
        contents = read_columns(
            hdu, replace(options, wave_column=WAVE_FILE) if extra else options, extra=extra
        )
        _add_labels(contents, hdu)
        header = hdu.header.over(file.header)
        describe(contents, header, options)
        contents.format = "iSpec FITS" if header.text("ORIGIN") == "iSpec" else "FITS table"
        recognise_gaia(contents)
        # PypeIt names each target's extension, with the order where there are several.
        parts.append((contents, re.sub(r"ORDER\d+", "", hdu.header.text("NAME"))))
    parts[0][0].unused += other_extensions(file, tables)
    return regroup(parts)


def read_columns(
    hdu: Hdu, options: ReadOptions, usual_flux: int | None = None, extra: Collection[Array] = ()
) -> Contents:
    """The pixels alone."""
    return assemble([*column_arrays(hdu), *extra], options, usual_flux)


def _add_labels(contents: Contents, hdu: Hdu) -> None:
    """Where each row is a spectrum, the columns with one value for it."""
    if hdu.axes[1] == 1 or hdu.axes[1] not in (contents.count, len(contents.segments)):
        return
    table = RawTable([], [], [])
    for name in [name for name in contents.unused if hdu.is_scalar(name)]:
        table.add(name, hdu.column(name), hdu.header.text(f"TUNIT{hdu.column_numbers[name]}"))
    if table.columns:
        contents.take_labels(table)
        contents.unused = [name for name in contents.unused if name not in table.headings]
