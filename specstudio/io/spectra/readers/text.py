"""Columns of text, ECSV or VOTable: plain spectra, iSpec's, Libre-ESpRIT's, and Gaia RVS."""

import re
from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Frame, Medium
from specstudio.engine.table import DataTable, as_text, is_text
from specstudio.io.source import InputFile
from specstudio.io.spectra.arrays import Array, errors_beside, runs_one_way
from specstudio.io.spectra.columns import (
    Roles,
    facts_in_name,
    find_roles,
    listed,
    numbered,
    unit_of_column,
)
from specstudio.io.spectra.contents import Contents, Evidence, Segment, held
from specstudio.io.spectra.options import ErrorKind, ReadOptions
from specstudio.io.spectra.readers.wave_file import read_wave_file
from specstudio.io.tables.cells import is_missing_cell, is_number
from specstudio.io.tables.names import canonical_name, is_usual_name
from specstudio.io.tables.raw import RawTable
from specstudio.io.tables.read import read_raw
from specstudio.io.tables.text import read_text, text_lines

_GAIA_GRID = (2401, 846.0, 870.0)
"""Pixels, and the first and last wavelength in nm."""
_MOST_UNKNOWN_COLUMNS = 5
"""A table with more columns, and no heading of a spectrum, is a catalogue."""
_IDENTIFIERS = ("source_id", "name", "star", "object")
_LIBRE_ESPRIT = re.compile(rb"\*\*\*Reduced spectrum of '([^'\n]*)")
_ESPRIT_COLUMNS = {
    3: "wave_nm flux error",
    6: "wave_nm flux stokes null_1 null_2 error",
    7: "wave_nm flux star_and_sky sky error star_and_sky_error sky_error",
}


def read(source: InputFile, options: ReadOptions) -> Contents:
    # Libre-ESpRIT follows its title with a line of counts, which is no row.
    title = _LIBRE_ESPRIT.match(source.start)
    table = read_text(text_lines(source.text())[2:]) if title else read_raw(source)
    if options.wave_file:
        wave = read_wave_file(source.path, options.wave_file)
        if wave.shape != (1, n_rows := len(table.columns[0])):
            raise InputError(
                f"Its wavelength file has {wave.shape[0] * wave.shape[1]:,} values, for {n_rows:,} rows."
            )
        table.add("wave_file", wave.rows(0, 1)[0], wave.unit)
        flux = "1" if len(table.columns) == 2 else options.flux_column
        options = replace(
            options, wave_column="wave_file", flux_column=flux or (None if any(table.headings[:-1]) else "2")
        )
    if not title or len(table.columns) not in _ESPRIT_COLUMNS:
        return from_columns(table, options)
    table.headings = _ESPRIT_COLUMNS[len(table.columns)].split()
    contents = from_columns(table, options)
    contents.format = "Libre-ESpRIT"
    contents.state(object=title[1].decode("latin-1").strip())
    contents.follow_convention("ESPaDOnS and NARVAL", Medium.AIR, Frame.HELIOCENTRIC, 65_000)
    return contents


def from_columns(table: RawTable, options: ReadOptions) -> Contents:
    headings, names = table.headings, [canonical_name(heading) for heading in table.headings]
    if not table.columns or len(table.columns[0]) < 2:
        raise InputError("It holds no spectrum: there are fewer than two rows of numbers.")
    roles, note, evidence = _roles(table, options)
    assert roles.wave is not None and roles.flux is not None
    tidy = table.tidy()
    columns = list(tidy.columns.values())
    wave, flux, error = (None if n is None else _numbers(table, columns, n) for n in roles.used[:3])
    assert wave is not None and flux is not None
    units = [tidy.units.get(name, "") for name in tidy.columns]
    unit = unit_of_column(headings[roles.wave], units[roles.wave])
    contents = Contents(
        "text",
        [],
        unit,
        columns=numbered(headings),
        used=roles.used,
        unused=[name for index, name in enumerate(numbered(headings)) if index not in roles.used],
        evidence=evidence,
        assumptions={"columns": note} if note else {},
    )
    if names[:3] == ["waveobs", "flux", "err"]:
        contents.format, contents.unit = "iSpec text", unit or "nm"
    contents.labels = _one_row_each(tidy, wave)
    contents.count = 1 if contents.labels is None else len(contents.labels)
    mask = None if roles.mask is None or is_text(columns[roles.mask]) else np.nan_to_num(columns[roles.mask])

    def array(position: int, values: Column) -> Array:
        return Array(headings[position], values.reshape(contents.count, -1).view, units[position])

    fluxes, errors, kind = array(roles.flux, flux), None, ErrorKind.SIGMA
    if roles.error is not None and error is not None:
        errors, kind = errors_beside(array(roles.error, error), fluxes)
    bad = None if mask is None else held(mask.reshape(contents.count, -1))
    contents.segments = [Segment(wave[: len(wave) // contents.count], fluxes.rows, errors, kind, bad)]
    contents.state(**facts_in_name(headings, roles.wave))
    recognise_gaia(contents)
    return contents


def recognise_gaia(contents: Contents) -> None:
    """Gaia's archive serves RVS spectra in several containers, always on one grid."""
    wave = contents.segments[0].wave
    if len(wave) != _GAIA_GRID[0] or not np.allclose(wave[[0, -1]], _GAIA_GRID[1:], rtol=1e-6):
        return
    if "flux_error" not in map(canonical_name, contents.columns):
        return
    contents.format, contents.unit, contents.evidence = "Gaia RVS", "nm", Evidence.FORMAT
    contents.state(instrument="Gaia RVS", normalised=True)
    if contents.labels is not None and "source_id" in contents.labels:
        objects = np.strings.add("Gaia DR3 ", as_text(contents.labels["source_id"]))
        contents.labels = contents.labels.with_columns({"object": objects})
    contents.follow_convention("Gaia's mean RVS spectra", Medium.VACUUM, Frame.REST, 11_500)


def _roles(table: RawTable, options: ReadOptions) -> tuple[Roles, str, Evidence]:
    """By name where the columns have known names, and otherwise by position."""
    roles = find_roles(table.headings, options)
    if roles.wave is not None and roles.flux is not None:
        return roles, "", Evidence.NAME
    wave = roles.wave or 0
    others = [n for n in range(len(table.columns)) if n not in (wave, roles.error)]
    flux = roles.flux if roles.flux is not None else next((n for n in others if n > wave), None)
    guessed = [n for n, known in ((wave, roles.wave), (flux, roles.flux)) if known is None]
    is_catalogue = any(table.headings) and len(table.columns) > _MOST_UNKNOWN_COLUMNS
    if (
        flux is None
        or flux == wave
        or is_catalogue
        or any(is_usual_name(table.headings[n or 0]) for n in guessed)
    ):
        raise _no_spectrum(table)
    if roles.wave is None and not (
        is_text(table.columns[wave]) or runs_one_way(Array("", table.columns[wave].copy))
    ):
        raise _no_spectrum(table)
    note = f"Columns taken by position: wavelength is {wave + 1} and flux is {flux + 1}."
    third = min({0, 1, 2} - {wave, flux})
    if (
        options.error_column
        or any(table.headings)
        or len(table.columns) != 3
        or is_text(table.columns[third])
    ):
        return Roles(wave, flux, roles.error, roles.mask), note, Evidence.NAME
    return Roles(wave, flux, third, roles.mask), note, Evidence.THIRD_COLUMN


def _no_spectrum(table: RawTable) -> InputError:
    return InputError(
        f"It has no columns that look like wavelength and flux. It has: {listed(table.headings)}."
    )


def _numbers(table: RawTable, columns: list[Column], position: int) -> Column:
    values = columns[position]
    if not is_text(values):
        return values.astype(float)
    word = next(
        (cell for cell in values.tolist() if not is_number(cell) and not is_missing_cell(cell)), values[0]
    )
    raise InputError(
        f"Its column {numbered(table.headings)[position]} holds '{word[:40]}', which is not a number."
    )


def _one_row_each(table: DataTable, wave: Column) -> DataTable | None:
    """Labels for each spectrum, if a column names the spectrum to which each row belongs."""
    key = next((name for name in _IDENTIFIERS if name in table), None)
    if key is None:
        return None
    ids = as_text(table[key])
    starts = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]])
    length = len(ids) // len(starts)
    if length < 2:
        raise InputError(f"It looks like a table with a row for each {key}, not like a spectrum.")
    if not np.array_equal(starts * len(starts), np.arange(len(starts)) * len(ids)) or not np.array_equal(
        wave, np.tile(wave[:length], len(starts)), equal_nan=True
    ):
        raise InputError(
            f"It holds several spectra (see '{key}') on different wavelengths. Save each in its own file."
        )
    labels = {name: table[name][starts] for name in (key, "mjd", "ra", "dec") if name in table}
    return DataTable({"name": ids[starts], **labels} if len(starts) > 1 else labels)
