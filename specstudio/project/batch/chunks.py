"""Cutting spectra into chunks, and what a worker does with one."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from itertools import starmap
from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.project.batch.work import DIGEST, NOTICES, Item, Row, Work, failure
from specstudio.project.catalogue import file_rows
from specstudio.project.notices import Notice, Told, by_topic, notices_of, notices_of_refusal
from specstudio.project.origins import InMemory, Origin, open_origin, stamp_of
from specstudio.project.quality import snr_of, with_snr
from specstudio.project.sources import first_id, labelled

CHUNK_SPECTRA, CHUNK_BYTES = 64, 64 << 20
"""Enough to make the cost of sending a chunk slight, and little enough to hold one for each core."""
LARGE_FILE_BYTES = 8 << 20
"""Larger files are opened to count their spectra. Opening each small one twice would cost too much."""
FEW_FILES = 8
"""Fewer are all opened, since they might make fewer chunks than there are cores."""
_DIGEST_PIXELS = 4096
"""So many, spread over a spectrum, tell a copy from another spectrum."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A spectrum that has been read, or why it could not be."""

    row: Row
    item: Item | None = None


@dataclass(frozen=True, eq=False)
class Piece:
    """Some spectra of one origin: its `rows` of a catalogue or, with none, those from `start` to `stop`."""

    origin: Origin
    options: ReadOptions
    file: str
    rows: DataTable | None = None
    problem: str = ""
    """Why the origin must not be read."""
    start: int = 0
    stop: int | None = None
    stamp: tuple[int, ...] = ()
    """Changes whenever the file does, so that rows from its earlier contents are not resumed."""

    def cut(self, start: int, stop: int) -> "Piece":
        if self.rows is None:
            return replace(self, start=start, stop=stop)
        return replace(self, rows=self.rows.take(slice(start, stop)))

    def listed(self, snr: bool) -> tuple[DataTable, tuple[Notice, ...]]:
        file = open_origin(self.origin, self.options)
        rows = file_rows(file, self.options, self.file)
        return with_snr(rows, snr_of(file)) if snr else rows, notices_of(file, self.options)

    def _row(self, labels: Row) -> Row:
        return {name: labels[name] for name in ("id", "name") if name in labels} | {"file": self.file}

    def read(self) -> Iterator[Entry]:
        try:
            if self.problem:
                raise InputError(self.problem)
            file = open_origin(self.origin, self.options)
        except InputError as error:
            rows = self.rows or DataTable.from_rows([{"name": Path(self.origin.name).stem}])
            outcome = failure(error) | _told(notices_of_refusal(error))
            yield from (Entry(self._row(rows.row(n)) | outcome) for n in range(len(rows)))
            return
        rows = self.rows or file_rows(file, self.options, self.file, slice(self.start, self.stop))
        # Whoever listed its rows has had its notices.
        told = {} if self.rows else _told(notices_of(file, self.options))
        for cells in zip(*(column.tolist() for column in rows.columns.values()), strict=True):
            labels = dict(zip(rows.columns, cells, strict=True))
            row, told = self._row(labels) | told, {}
            try:
                spectrum = labelled(file[labels["source_row"]], labels)
            except InputError as error:
                yield Entry(row | failure(error))
            else:
                yield Entry(row | {DIGEST: _digest(spectrum)}, Item(spectrum, labels))


@dataclass(frozen=True, eq=False)
class Chunk:
    """A task for the runner. Spectra in memory travel in it as entries; files are read by the worker."""

    parts: tuple[Piece | Entry, ...]

    def __str__(self) -> str:
        first = self.parts[0]
        name = first.file if isinstance(first, Piece) else first.row["name"]
        return name + (f" and the {len(self.parts) - 1:,} after it" if self.parts[1:] else "")

    def entries(self) -> Iterator[Entry]:
        for part in self.parts:
            yield from part.read() if isinstance(part, Piece) else [part]

    def __call__(self, work: Work) -> list[Row]:
        """A row for each spectrum, and for each file that cannot be read."""
        rows: list[Row] = []

        def items() -> Iterator[Item]:
            for entry in self.entries():
                rows.append(dict(entry.row))
                if entry.item is not None:
                    yield entry.item

        results = list(work(items()))
        for row, result in zip([row for row in rows if DIGEST in row], results, strict=True):
            row |= result
        return rows


def plan_chunks(pieces: Sequence[Piece], size: int) -> Iterator[tuple[Chunk, float]]:
    """Chunks of about `size` spectra, each with its share of the whole."""
    stamps = [stamp_of(piece.origin, piece.options) for piece in pieces]
    sizes = [max(_bytes(piece, stamp[0]), 1) for piece, stamp in zip(pieces, stamps, strict=True)]
    parts: list[Piece | Entry] = []
    total, n_held, bytes_held = sum(sizes), 0, 0.0
    for piece, stamp, n_bytes in zip(pieces, stamps, sizes, strict=True):
        count = _count(piece, n_bytes > LARGE_FILE_BYTES or len(pieces) < FEW_FILES)
        piece, step = replace(piece, stamp=stamp), max(1, min(size, CHUNK_BYTES * count // n_bytes))
        for start in range(0, count, step):
            n = min(step, count - start)
            if parts and (n_held + n > size or bytes_held + n_bytes * n / count > CHUNK_BYTES):
                yield Chunk(tuple(parts)), bytes_held / total
                parts, n_held, bytes_held = [], 0, 0.0
            part = piece.cut(start, start + n) if count > 1 else piece
            parts += part.read() if isinstance(part.origin, InMemory) else [part]
            n_held, bytes_held = n_held + n, bytes_held + n_bytes * n / count
    if parts:
        yield Chunk(tuple(parts)), bytes_held / total


def _told(notices: Sequence[Notice]) -> Row:
    return {NOTICES: list(map(astuple, notices))} if notices else {}


def told_in(rows: Iterable[Row]) -> Told:
    return by_topic(
        (row["file"] or row["name"], starmap(Notice, row[NOTICES])) for row in rows if NOTICES in row
    )


def _digest(spectrum: Spectrum) -> int:
    sample = spectrum.flux[:: 1 + len(spectrum.flux) // _DIGEST_PIXELS].astype(np.float32)
    place = np.array([spectrum.wave[0], spectrum.info.mjd or 0])
    return first_id(hashlib.sha256(sample.tobytes() + place.tobytes()).hexdigest())


def _bytes(piece: Piece, file_size: int) -> int:
    if piece.rows is not None:
        return int(piece.rows["n_pixels"].sum()) * np.dtype(np.float32).itemsize
    return piece.origin.spectra.flux.nbytes if isinstance(piece.origin, InMemory) else file_size


def _count(piece: Piece, worth_opening: bool) -> int:
    if piece.rows is not None:
        return len(piece.rows)
    if isinstance(piece.origin, InMemory):
        return len(np.atleast_2d(piece.origin.spectra.flux))
    with suppress(InputError):
        return len(open_origin(piece.origin, piece.options)) if worth_opening else 1
    return 1
