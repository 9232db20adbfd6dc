"""Spectra from a list of arrays, be they FITS extensions, columns of a table or planes of a cube."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.io.fits import Hdu
from specstudio.io.header import Header
from specstudio.io.limits import MAX_PIXELS, MAX_SPECTRA, check_limit
from specstudio.io.quantities import unit_ratio
from specstudio.io.spectra.axis import has_axis, read_axis
from specstudio.io.spectra.columns import (
    Roles,
    error_kind_of,
    facts_in_name,
    find_roles,
    listed,
    may_be_flux,
    numbered,
    own_roles,
    positions_by_name,
    unit_of_column,
    usual_roles,
)
from specstudio.io.spectra.contents import Contents, Evidence, Rows, Segment, held
from specstudio.io.spectra.grouping import repeats, span
from specstudio.io.spectra.options import ErrorKind, ReadOptions
from specstudio.io.spectra.units import evident_unit

_ONE_WAY = 0.8
"""The share of steps in one direction that marks wavelengths, which may jump back. Noise gives a half."""


@dataclass(frozen=True, eq=False)
class Array:
    """Values as [row, pixel]: an image, or a function that reads them, since most are never wanted."""

    name: str
    source: Hdu | Callable[[], Column]
    unit: str = ""
    axis: Header | None = None
    """The header that gives it wavelengths, if one does."""

    @cached_property
    def _values(self) -> Column:
        assert not isinstance(self.source, Hdu)
        values = np.atleast_2d(self.source())
        return values.reshape(-1, values.shape[-1])

    @property
    def shape(self) -> tuple[int, ...]:
        return (1, *self.source.shape)[-2:] if isinstance(self.source, Hdu) else self._values.shape

    @property
    def rows(self) -> Rows:
        check_limit(self.shape[1], MAX_PIXELS, "pixels in a spectrum")
        return self.source.rows if isinstance(self.source, Hdu) else held(self._values)

    @property
    def holds_numbers(self) -> bool:
        return isinstance(self.source, Hdu) or self._values.dtype.kind in "biuf"


def image_array(hdu: Hdu, inherited: Header | None = None) -> Array:
    axis = next((header for header in (hdu.header, inherited) if header and has_axis(header)), None)
    return Array(hdu.name, hdu, hdu.header.text("BUNIT"), axis)


def column_arrays(table: Hdu) -> list[Array]:
    def reader(number: int) -> Callable[[], Column]:
        return lambda: _padded(table.column_at(number))

    return [
        Array(name, reader(number), table.header.text(f"TUNIT{number}"))
        for name, number in table.column_numbers.items()
    ]


def _padded(cells: Column) -> Column:
    """Cells of several lengths as one array."""
    if cells.dtype != object:
        return cells
    longest = max(map(len, cells))
    check_limit(longest * len(cells), MAX_PIXELS, "values in a column")
    return np.array(
        [np.pad(np.asarray(c, float), (0, longest - len(c)), constant_values=np.nan) for c in cells]
    )


def runs_one_way(array: Array) -> bool:
    """Whether its first, middle and last rows could be wavelengths."""
    rows = (array.rows(row, 1)[0] for row in {0, array.shape[0] // 2, array.shape[0] - 1})
    steps = [np.diff(known) for row in rows if len(known := row[row > 0]) > 2]
    return bool(steps) and all(
        max(np.sum(step > 0), np.sum(step < 0)) > _ONE_WAY * np.count_nonzero(step) for step in steps
    )


def find_wavelengths(arrays: Sequence[Array]) -> int | None:
    """By name, or else the first array without a name that runs as wavelengths do, over likely values."""
    if (named := usual_roles([array.name for array in arrays]).wave) is not None:
        return named
    for index, array in enumerate(arrays if len(arrays) > 1 else ()):
        is_candidate = not array.name and array.axis is None and runs_one_way(array)
        if is_candidate and (index == 0 or evident_unit(*span(array.rows(array.shape[0] // 2, 1)))):
            return index
    return None


def assemble(arrays: Sequence[Array], options: ReadOptions, usual_flux: int | None = None) -> Contents:
    """The pixels alone. Rows are a stack if they share their wavelengths, and orders if not.

    Further fluxes with wavelengths of their own are further orders or arms. All else is listed as unused.
    """
    names = [array.name for array in arrays]
    roles = find_roles(names, options, usual_flux)
    contents = Contents("", [], columns=numbered(names), evidence=Evidence.NAME)
    if roles.flux is None or (roles.wave is None and arrays[roles.flux].axis is None):
        raise InputError(f"It is a table without a wavelength and a flux column. It has: {listed(names)}.")
    if roles.error is None and not options.error_column:
        roles = _with_unnamed_errors(arrays, roles, contents)
    contents.segments, contents.count, contents.unit = _segments(arrays, roles, contents)
    contents.used, used = roles.used, set(roles.used)
    if roles.wave is not None:
        contents.state(**facts_in_name(names, roles.wave))
    if not options.flux_column and not options.wave_column and len(used - {None}) < len(arrays):
        used |= _add_other_arms(contents, arrays, roles, options)
    contents.unused = [name for index, name in enumerate(contents.columns) if index not in used]
    return contents


def _with_unnamed_errors(arrays: Sequence[Array], roles: Roles, contents: Contents) -> Roles:
    """The next array like the flux, if it has no name. The scatter of the flux will show what it holds."""
    assert roles.flux is not None
    flux = arrays[roles.flux]
    for index, array in enumerate(arrays):
        if index > roles.flux and index not in roles.used and not array.name and array.shape == flux.shape:
            is_third = len(arrays) == 3 and roles.used[:2] == (0, 1)
            contents.evidence = Evidence.THIRD_COLUMN if is_third else Evidence.NONE
            return replace(roles, error=index) if _shares_axis(array, flux) else roles
    return roles


def _shares_axis(array: Array, flux: Array) -> bool:
    if array.axis is None or flux.axis is None:
        return True
    return repeats(*(span(read_axis(axis, flux.shape[1], {})[0]) for axis in (array.axis, flux.axis)))


def _segments(arrays: Sequence[Array], roles: Roles, contents: Contents) -> tuple[list[Segment], int, str]:
    """With the number of spectra, and the unit of the wavelengths."""
    grid, flux, error, mask = (None if index is None else arrays[index] for index in roles.used)
    assert flux is not None
    n_rows, n_pixels = flux.shape
    check_limit(n_rows, MAX_SPECTRA, "spectra")
    if error is not None and error.shape != flux.shape:
        raise InputError(f"Its {error.name} has the shape {error.shape}, but the flux has {flux.shape}.")
    if grid is None:
        assert flux.axis is not None
        wave, unit = read_axis(flux.axis, n_pixels, contents.assumptions)
        waves: Sequence[Floats] | Floats = [wave]
    elif grid.shape not in (flux.shape, (1, n_pixels)):
        raise InputError(f"Its wavelengths have the shape {grid.shape}, but the flux has {flux.shape}.")
    else:
        # Writers copy the flux's header, and its BUNIT with it.
        waves, unit = (
            _distinct_rows(grid),
            unit_of_column(grid.name, "" if grid.unit == flux.unit else grid.unit),
        )
    errors, kind = errors_beside(error, flux) if error else (None, ErrorKind.SIGMA)
    whole = Segment(
        waves[0],
        flux.rows,
        errors,
        kind,
        mask.rows if mask and mask.holds_numbers and mask.shape == flux.shape else None,
    )
    if len(waves) == 1:
        return [whole], n_rows, unit
    return [whole.row(*order) for order in enumerate(waves)], 1, unit


def errors_beside(error: Array, flux: Array) -> tuple[Rows, ErrorKind]:
    """Errors with a unit of their own, as mJy beside Jy or a percentage, are brought to that of the flux."""
    own, usual = error.unit, flux.unit
    read, kind, factor = error.rows, error_kind_of(error.name), 1.0
    if own != usual and own.lower() in ("%", "percent"):
        kind, factor = ErrorKind.RELATIVE, 0.01
    elif own and usual and own != usual and kind is ErrorKind.SIGMA:
        factor = unit_ratio(own, usual) or 1.0
    return (read if factor == 1 else lambda *part: read(*part) * factor), kind


def _distinct_rows(grid: Array) -> Floats:
    """One row if all are the same."""
    if not grid.holds_numbers:
        raise InputError(f"Its column {grid.name} does not hold wavelengths.")
    read, first = grid.rows, grid.rows(0, 1)
    if all(np.array_equal(first, read(row, 1), equal_nan=True) for row in range(1, grid.shape[0])):
        return first.astype(float)
    check_limit(grid.shape[0] * grid.shape[1], MAX_PIXELS, "pixels in a spectrum")
    return read(0, grid.shape[0]).astype(float)


def _add_other_arms(
    contents: Contents, arrays: Sequence[Array], main: Roles, options: ReadOptions
) -> set[int | None]:
    """Returns what it used. A flux over wavelengths that are covered already is another extraction of the
    same light, or another fibre, and is left out, unless it differs by its number alone, as slices do.
    """
    positions, used = positions_by_name([array.name for array in arrays]), set[int | None]()
    names = {index: name for name, index in positions.items()}
    taken = [(re.sub(r"\d", "", names.get(main.flux or 0, "")), span(*(s.wave for s in contents.segments)))]
    for index, array in enumerate(arrays):
        name = names.get(index, "")
        if index in main.used or index in used or not may_be_flux(name):
            continue
        roles = replace(own_roles(positions, name), flux=index)
        if roles.wave == main.wave and (roles.wave is not None or array.axis is None):
            continue
        if roles.wave is None and (array.axis is None or array.axis is arrays[main.flux or 0].axis):
            continue
        if roles.wave is not None and arrays[roles.wave].shape[1] != array.shape[1]:
            continue
        roles = replace(roles, error=None) if options.error_column else roles
        segments, count, unit = _segments(arrays, roles, contents)
        kind, ends = re.sub(r"\d", "", name), span(*(segment.wave for segment in segments))
        is_slice = roles.wave is not None and any(kind == other for other, _ in taken)
        if (count, unit) == (contents.count, contents.unit) and (
            is_slice or not any(repeats(ends, other) for _, other in taken)
        ):
            contents.segments += segments
            taken.append((kind, ends))
            used.update(roles.used)
    return used
