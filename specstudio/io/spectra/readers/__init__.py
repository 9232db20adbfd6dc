"""The registry of readers. Each module has `identify`, which looks at headers alone, and `read`.

A new family of formats is one more module, listed before the general ones that would also claim it.
"""

from contextlib import suppress
from pathlib import Path

from specstudio.engine.errors import InputError
from specstudio.io.fits import FitsFile
from specstudio.io.source import InputFile, reading
from specstudio.io.spectra.columns import numbered
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.readers import (
    apogee,
    desi,
    image,
    lamost,
    multispec,
    mwm,
    npz,
    phase3,
    sdss,
    table,
    text,
)
from specstudio.io.spectra.readers.plugins import read_with_plugin
from specstudio.io.tables.read import read_raw

_FITS_READERS = (apogee, desi, lamost, sdss, mwm, phase3, multispec, table, image)


def column_choices(path: Path) -> tuple[str, ...]:
    """What the user can choose from in a file that could not be read as it is. Empty if it is damaged."""
    with suppress(InputError), reading(path):
        source = InputFile(path)
        if not source.is_fits:
            return tuple(
                npz.read_arrays(source) if npz.identify(source) else numbered(read_raw(source).headings)
            )
        file = FitsFile(source)
        images = numbered([hdu.name for hdu in file.hdus if hdu.shape])
        return tuple(images or next((hdu.column_numbers for hdu in file.hdus if hdu.is_table), ()))
    return ()


def read_contents(source: InputFile, options: ReadOptions) -> list[Contents]:
    """One for each grid. Plug-ins are asked first, or the general readers would claim their files."""
    contents, faults = read_with_plugin(source.path)
    found = contents or _read_built_in(source, options)
    parts = found if isinstance(found, list) else [found]
    parts[0].assumptions |= {fault: fault for fault in faults}
    return parts


def _read_built_in(source: InputFile, options: ReadOptions) -> Contents | list[Contents]:
    if not source.is_fits:
        return (npz if npz.identify(source) else text).read(source, options)
    file = FitsFile(source)
    # Only the general readers can take their wavelengths from elsewhere.
    readers = _FITS_READERS[-2:] if options.wave_file else _FITS_READERS
    if reader := next((reader for reader in readers if reader.identify(file)), None):
        return reader.read(file, options)
    if any(hdu.is_table for hdu in file.hdus):
        return table.read(file, options)
    raise InputError("It is a FITS file with no data in it.")
