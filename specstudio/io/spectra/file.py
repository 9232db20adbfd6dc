"""Opening a file of spectra, whatever its format."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.merge import merge_segments
from specstudio.engine.spectra.spectrum import Site, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.limits import MAX_SPECTRA, check_limit
from specstudio.io.source import InputFile, reading
from specstudio.io.spectra.block import Block
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.finding import spectrum_name
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.positions import stated_airmass
from specstudio.io.spectra.readers import read_contents
from specstudio.io.spectra.readers.memory import from_spectra

_PIXELS_AT_ONCE = 1 << 20
"""Of a stack: enough to be quick, and few enough to need little memory."""


def open_spectra(path: Path | str, options: ReadOptions | None = None) -> "SpectrumFile":
    """Identify a file and read what describes it. The flux is read when it is asked for.

    Raises `UnreadableFile`, an `InputError`, with the reason.
    """
    path, options = Path(path), options or ReadOptions()
    with reading(path), np.errstate(all="ignore"):
        return SpectrumFile(path, read_contents(InputFile(path), options), options)


def spectra_in_memory(
    given: Spectrum | SpectrumStack, options: ReadOptions | None = None, name: str = "spectrum"
) -> "SpectrumFile":
    """As if they were a file's, under the same rules. `name` is for those that have none."""
    name = given.info.name or name
    with reading(Path(name)), np.errstate(all="ignore"):
        contents = from_spectra(given, "memory")
        contents.given = {fact for fact in ("medium", "frame") if getattr(contents.info, fact)}
        return SpectrumFile(Path(name), contents, options or ReadOptions(), name)


class SpectrumFile:
    """The spectra in one file. It holds no open handle, and threads may share it."""

    def __init__(
        self, path: Path, contents: Contents | list[Contents], options: ReadOptions, name: str = ""
    ) -> None:
        parts = contents if isinstance(contents, list) else [contents]
        self.path, self._starts = path, np.cumsum([0, *(part.count for part in parts)])
        check_limit(len(self), MAX_SPECTRA, "spectra")
        names = np.array([name or spectrum_name(path)])
        if len(self) > 1:
            names = np.strings.add(
                f"{names[0]}-", np.arange(1, len(self) + 1).astype(f"U{len(str(len(self)))}")
            )
        self._blocks = [
            Block(part, options, names[start : start + part.count])
            for part, start in zip(parts, self._starts, strict=False)
        ]
        first = parts[0]
        self.format, self.spellings, self.columns = first.format, first.spellings, tuple(first.columns)
        """`columns` are what `ReadOptions` may name."""
        labels = [part.labels for part in parts if part.labels is not None]
        self.labels = (
            None if len(labels) < len(parts) else DataTable.concatenate(labels) if labels[1:] else labels[0]
        )
        used = zip(("wavelength", "flux", "error", "mask"), first.used, strict=False)
        self.used_columns = {
            role: self.columns[index] for role, index in used if index is not None and self.columns
        }
        self.unused = tuple(dict.fromkeys(name for part in parts for name in part.unused))
        """The extensions, columns and bands from which nothing was taken."""
        self.assumptions = tuple(dict.fromkeys(note for part in parts for note in part.assumptions.values()))
        self.warnings = {topic: part.assumptions[topic] for part in parts for topic in sorted(part.warnings)}
        """By topic, the assumptions in which the file is not taken at its word."""
        self.doubts = dict(doubt for part in parts for doubt in part.doubts.values())
        """What only the user can settle, each with its cause."""
        self.n_pixels = sum(block.n_pixels for block in self._blocks)
        """As stored, over all orders, arms and grids."""
        self.n_segments, self.n_grids = max(block.n_segments for block in self._blocks), len(parts)
        lows, highs = zip(*(block.wave_range for block in self._blocks), strict=True)
        self.wave_range: tuple[float, float] = (min(lows), max(highs))
        self.unit, self.has_errors = self._blocks[0].unit, all(block.has_errors for block in self._blocks)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _locate(self, row: int) -> tuple[Block, int]:
        row = range(len(self))[row]
        index = int(np.searchsorted(self._starts, row, "right")) - 1 if self.n_grids > 1 else 0
        return self._blocks[index], row - int(self._starts[index])

    def __iter__(self) -> Iterator[Spectrum]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Spectrum:
        block, row = self._locate(row)
        with reading(self.path), np.errstate(all="ignore"):
            parts = block.orders(row)
            return parts[0] if len(parts) == 1 else merge_segments(parts)

    def excerpt(self, row: int, low: float, high: float) -> Spectrum | None:
        """One spectrum from `low` to `high` Å, at a fraction of the cost. None if it has no pixels there."""
        block, row = self._locate(row)
        with reading(self.path), np.errstate(all="ignore"):
            return block.excerpt(row, low, high)

    def stack(self, rows: slice = slice(None)) -> SpectrumStack:
        """Many spectra at once. They must share their wavelengths."""
        indices = range(len(self))[rows]
        (block, offset), (last, _) = (self._locate(indices[end] if indices else 0) for end in (0, -1))
        if block is not last:
            raise InputError(f"The spectra of {self.path.name} do not share their wavelengths.")
        first = self[indices[0] if indices else 0]
        flux = np.empty((len(indices), len(first.wave)), first.flux.dtype)
        error = None if first.error is None else np.empty_like(flux)
        at_once = block.n_segments == 1 and indices.step == 1
        step = max(1, _PIXELS_AT_ONCE // block.n_pixels) if at_once else 1
        for start in range(0, len(indices), step):
            some = slice(start, start + step)
            if at_once:
                with reading(self.path):
                    [(_, flux[some], errors)] = block.read(offset + start, len(indices[some]))
            else:
                spectrum = self[indices[start]]
                flux[some], errors = spectrum.flux, spectrum.error
            if error is not None:
                error[some] = errors
        return SpectrumStack(first.wave, flux, error, block.contents.info)

    def info(self, row: int = 0) -> SpectrumInfo:
        """What is known about one spectrum, without reading it."""
        block, row = self._locate(row)
        return block.info(row)

    @property
    def site(self) -> Site | None:
        return self._blocks[0].contents.info.site

    @property
    def airmass(self) -> float | None:
        """As the header states it. That says nothing of spectra that have dates of their own."""
        header = self._blocks[0].contents.header
        is_dated = len(self) > 1 and self.labels is not None and "mjd" in self.labels
        return stated_airmass(header) if header and not is_dated else None

    def card(self, keyword: str) -> str:
        """A FITS card of the flux's header or the primary one, as text. Empty if there is none."""
        header = self._blocks[0].contents.header
        return header.text(keyword.upper().removeprefix("HIERARCH").strip()) if header else ""

    def cards(self) -> dict[str, str]:
        header = self._blocks[0].contents.header
        return {keyword: self.card(keyword) for keyword in header.keywords()} if header else {}

    @cached_property
    def summary(self) -> DataTable:
        """A row for each spectrum. A resolution that varies is given in the middle of the range."""
        tables = [_summary(block) for block in self._blocks]
        return DataTable.concatenate(tables) if tables[1:] else tables[0]


def _summary(block: Block) -> DataTable:
    info, middle = block.contents.info, np.array([sum(block.wave_range) / 2])
    power = info.resolution and (
        info.resolution.power or float(np.round(middle / info.resolution.fwhm_at(middle))[0])
    )
    shared = {
        "name": "",
        "object": info.object,
        "format": block.contents.format,
        "instrument": info.instrument,
        "n_pixels": block.n_pixels,
        "wave_min": block.wave_range[0],
        "wave_max": block.wave_range[1],
        "medium": str(info.medium or ""),
        "frame": str(info.frame or ""),
        "mjd": info.mjd,
        "resolving_power": power,
        "has_errors": block.has_errors,
        "ra": info.ra,
        "dec": info.dec,
    }
    count = block.contents.count
    columns = {name: np.full(count, np.nan if value is None else value) for name, value in shared.items()}
    return DataTable(
        {**columns, **block.per_spectrum},
        {"wave_min": "Angstrom", "wave_max": "Angstrom", "ra": "deg", "dec": "deg"},
    )
