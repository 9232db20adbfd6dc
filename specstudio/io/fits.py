"""Random access to the images and table columns of a FITS file. Unusual columns are left to astropy."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column
from specstudio.engine.errors import InputError
from specstudio.io.header import CARD, Header
from specstudio.io.limits import MAX_HEADER_BYTES, MAX_PIXELS, MAX_UNPACKED_BYTES, check_limit
from specstudio.io.source import InputFile

_BLOCK = 2880
_HEADER_STEP = 16 * _BLOCK
_END = int.from_bytes(b"END     ", "little")
_MAX_HDUS = 2000
_CHUNK_PIXELS = 1 << 16
"""Few enough to be converted while they are in the processor's cache."""
_DTYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}
_COLUMN_DTYPES = {"A": "S", "L": "u1", "B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_COLUMN_BYTES = dict(zip("XLABIJEKDCPMQ", (1 / 8, 1, 1, 1, 2, 4, 4, 8, 8, 8, 8, 16, 16), strict=True))
_COLUMN_FORM = re.compile(r"(\d*)([XLABIJEKDCPMQ])")


class Hdu:
    """One header and the place of its data. `shape` is in NumPy's order, without axes of length one."""

    def __init__(self, source: InputFile, header: Header, data_start: int) -> None:
        self._source, self.header, self._start = source, header, data_start
        self.name = header.text("EXTNAME").upper()
        self.name = "" if self.name in ("PRIMARY", "COMPRESSED_IMAGE") else self.name
        self.is_table = header.text("XTENSION") in ("BINTABLE", "TABLE")
        n_axes, bitpix = self._count("NAXIS"), header.number("BITPIX")
        if bitpix not in _DTYPES or n_axes > 999:
            raise InputError("Its FITS header is damaged: BITPIX or NAXIS is impossible.")
        self._dtype = np.dtype(_DTYPES[int(bitpix)])
        self.axes = [self._count(f"NAXIS{axis + 1}") for axis in range(n_axes)]
        size = math.prod(self.axes) if self.axes else 0
        self.shape = tuple(n for n in reversed(self.axes) if n > 1) if size and not self.is_table else ()
        self._bytes = size * self._dtype.itemsize + max(0, int(header.number("PCOUNT") or 0))
        if data_start + self._bytes > source.size:
            raise InputError("The file is cut short. Download or copy it again.")
        self.end = data_start + self._bytes + -self._bytes % _BLOCK

    def rows(self, first: int = 0, count: int = 1, pixels: slice = slice(None)) -> Column:
        """Rows of the image as [row, pixel], scaled and in native byte order. Higher axes count as rows."""
        row_bytes = self.shape[-1] * self._dtype.itemsize
        if (first + count) * row_bytes > self._bytes:
            raise InputError(
                f"Extension {self.name or 0} has fewer rows than its header or the flux implies."
            )
        # Of a single row, only the pixels that are wanted are read.
        part = range(self.shape[-1])[pixels if count == 1 else slice(None)]
        values = np.empty(count * len(part), np.promote_types(self._dtype, np.float32))
        scale, zero, blank = self._scaling
        for chunk, stored in self._fill(
            values, first * row_bytes + part.start * self._dtype.itemsize, self._dtype
        ):
            if (scale, zero) != (1, 0):
                chunk *= scale
                chunk += zero
            if blank is not None and self._dtype.kind != "f":
                chunk[stored == blank] = np.nan
        return values.reshape(count, -1)[:, slice(None) if count == 1 else pixels]

    def _fill(self, values: Column, offset: int, dtype: np.dtype[Any]) -> Iterator[tuple[Column, Column]]:
        """Read into an array, yielding each part of it beside the same part as it is stored."""
        with self._source.opened_at(self._start + offset, len(values) * dtype.itemsize) as file:
            for start in range(0, len(values), _CHUNK_PIXELS):
                chunk = values[start : start + _CHUNK_PIXELS]
                chunk[:] = stored = np.frombuffer(file.read(len(chunk) * dtype.itemsize), dtype)
                yield chunk, stored

    def array(self) -> Column:
        """The whole image as it is stored, with every axis, in native byte order."""
        values = np.empty(self.axes[::-1], self._dtype.newbyteorder("="))
        for _ in self._fill(values.reshape(-1), 0, self._dtype):
            pass
        return values

    def row(self, index: int = 0) -> Column:
        return self.rows(index)[0]

    @cached_property
    def column_numbers(self) -> dict[str, int]:
        """A table's upper-case column names, each with the number in its TTYPEn."""
        return {self.header.text(f"TTYPE{n}").upper(): n for n in range(1, self._n_columns + 1)}

    def is_scalar(self, name: str) -> bool:
        """Whether a column has one value, or one text, in each row."""
        _, count, code = self._fields.get(self.column_numbers[name], (0, 0, ""))
        return code == "A" or (count == 1 and code not in "PQ")

    def column(self, name: str) -> Column:
        return self.column_at(self.column_numbers[name])

    def column_at(self, number: int) -> Column:
        """A table's column, as [row] or [row, element]. Plain ones are read without astropy."""
        offset, count, code = self._fields.get(number, (0, 0, ""))
        scaled = f"TSCAL{number}" in self.header or f"TZERO{number}" in self.header
        special = scaled or "," in self.header.text(f"TDIM{number}")
        if code not in _COLUMN_DTYPES or special or not count or not self.axes[1]:
            return np.asarray(self.as_astropy.data.field(number - 1))
        dtype = np.dtype(f"S{count}" if code == "A" else _COLUMN_DTYPES[code])
        count = 1 if code == "A" else count
        row_bytes, n_rows = self.axes
        check_limit(count, MAX_PIXELS, "values in one cell")
        if offset + count * dtype.itemsize > row_bytes:
            raise InputError("Its table is damaged: the columns are wider than the rows.")
        if n_rows == 1:
            values = np.empty((1, count), dtype.newbyteorder("="))
            for _ in self._fill(values[0], offset, dtype):
                pass
        else:
            values = np.ndarray(
                (n_rows, count), dtype, self._table_bytes, offset, (row_bytes, dtype.itemsize)
            )
        values = values == ord("T") if code == "L" else values
        return values[:, 0] if count == 1 else values

    @cached_property
    def _fields(self) -> dict[int, tuple[int, int, str]]:
        """The offset, repeat count and type code of each column of a binary table."""
        fields, offset = {}, 0
        is_binary = self.header.text("XTENSION") == "BINTABLE"
        for number in range(1, self._n_columns + 1 if is_binary else 0):
            form = _COLUMN_FORM.match(self.header.text(f"TFORM{number}"))
            if form is None:
                raise InputError(f"Its table is damaged: TFORM{number} is missing or impossible.")
            count, code = int(form[1] or 1), form[2]
            fields[number] = offset, count, code
            offset += math.ceil(count * _COLUMN_BYTES[code])
        return fields

    @cached_property
    def _n_columns(self) -> int:
        return min(int(self.header.number("TFIELDS") or 0), 999) if self.is_table else 0

    @cached_property
    def _table_bytes(self) -> bytes:
        check_limit(self._bytes, MAX_UNPACKED_BYTES, "bytes in a table")
        return self._source.read(self._start, self._bytes)

    @cached_property
    def as_astropy(self) -> Any:
        """The extension as astropy's table HDU."""
        from astropy.io import fits

        kind = fits.BinTableHDU if self.header.text("XTENSION") == "BINTABLE" else fits.TableHDU
        data = self._table_bytes
        return kind.fromstring(self.header.raw + data + bytes(-len(data) % _BLOCK), uint=True)

    @cached_property
    def _scaling(self) -> tuple[float, float, float | None]:
        number = self.header.number
        return number("BSCALE") or 1, number("BZERO") or 0, number("BLANK")

    def _count(self, keyword: str) -> int:
        value = self.header.number(keyword)
        if value is None or value < 0 or value % 1:
            raise InputError(f"Its FITS header is damaged: {keyword} is missing or impossible.")
        return int(value)


class FitsFile:
    def __init__(self, source: InputFile) -> None:
        self.hdus = list(_hdus(source))
        if any(hdu.is_table and hdu.header.flag("ZIMAGE") for hdu in self.hdus):
            source.hold(_without_tiles(source, self.hdus))
            self.hdus = list(_hdus(source))
        self.path = source.path
        self.header = self.hdus[0].header

    def named(self, *names: str) -> Hdu | None:
        """The extension with the first of these names that the file has."""
        return next((hdu for name in names for hdu in self.hdus if hdu.name == name), None)


def _without_tiles(source: InputFile, hdus: list[Hdu]) -> bytes:
    """The file as it was before fpack compressed its images."""
    from astropy.io import fits

    sizes = (math.prod(hdu.header.number(f"ZNAXIS{axis}") or 1 for axis in range(1, 7)) for hdu in hdus)
    check_limit(int(8 * sum(sizes)), MAX_UNPACKED_BYTES, "bytes when unpacked")
    unpacked = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), fits.open(io.BytesIO(source.whole())) as file:
        plain = [
            fits.ImageHDU(hdu.data, hdu.header) if isinstance(hdu, fits.CompImageHDU) else hdu for hdu in file
        ]
        if not hdus[0].shape and "ZSIMPLE" in hdus[1].header:
            plain[:2] = [fits.PrimaryHDU(plain[1].data, plain[1].header)]
        fits.HDUList(plain).writeto(unpacked, output_verify="ignore")
    return unpacked.getvalue()


def _hdus(source: InputFile) -> Iterator[Hdu]:
    start = 0
    for _ in range(_MAX_HDUS):
        raw = _header_bytes(source, start)
        hdu = Hdu(source, Header(raw), start + len(raw))
        yield hdu
        start = hdu.end
        if start + 8 > source.size or source.read(start, 8) != b"XTENSION":
            return
    raise InputError(f"It holds over {_MAX_HDUS} extensions, which is the limit.")


def _header_bytes(source: InputFile, start: int) -> bytes:
    available = (source.size - start) // _BLOCK * _BLOCK
    parts = []
    with source.opened_at(start, available) as file:
        for _ in range(0, min(available, MAX_HEADER_BYTES), _HEADER_STEP):
            part = file.read(min(_HEADER_STEP, start + available - file.tell()))
            ends = np.flatnonzero(np.frombuffer(part, "<u8")[:: CARD // 8] == _END)
            parts.append(part[: (int(ends[0]) * CARD // _BLOCK + 1) * _BLOCK] if len(ends) else part)
            if len(ends):
                return b"".join(parts)
    raise InputError("Its FITS header has no end: the file is cut short or damaged.")
