"""Opening a file of spectra, whatever its format."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.merge import merge_segments
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable, as_text, is_missing, is_text
from specstudio.io.limits import MAX_PIXELS, MAX_SPECTRA, check_limit
from specstudio.io.source import InputFile, reading
from specstudio.io.spectra.contents import Contents
from specstudio.io.spectra.finding import SPECTRUM_SUFFIXES
from specstudio.io.spectra.line_check import settle_from_lines
from specstudio.io.spectra.options import ReadOptions
from specstudio.io.spectra.pixels import find_orders, has_usable_errors, read_pixels
from specstudio.io.spectra.readers import read_contents
from specstudio.io.spectra.readers.memory import from_spectra
from specstudio.io.spectra.units import ANGSTROMS_IN, wavelength_unit

_BLOCK_PIXELS = 1 << 20
"""Of a stack, read at once: enough to be quick, and few enough to need little memory."""
_SHORTEST, _LONGEST = 10.0, 1e7
"""Angstrom. Anything beyond is a wrong unit or a damaged file."""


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
        return SpectrumFile(Path(name), from_spectra(given, "memory"), options or ReadOptions(), name)


class SpectrumFile:
    """The spectra in one file. It holds no open handle, and threads may share it."""

    def __init__(self, path: Path, contents: Contents, options: ReadOptions, name: str = "") -> None:
        self.path, self._contents = path, contents
        self.format, self.labels, self.spellings = contents.format, contents.labels, contents.spellings
        self.columns = tuple(contents.columns)
        """What `ReadOptions` may name as a column."""
        used = zip(("wavelength", "flux", "error"), contents.used, strict=False)
        self.used_columns = {role: self.columns[index] for role, index in used if index is not None}
        self.n_pixels = sum(len(segment.wave) for segment in contents.segments)
        """As stored, over all orders or arms."""
        check_limit(self.n_pixels, MAX_PIXELS, "pixels in a spectrum")
        check_limit(contents.count, MAX_SPECTRA, "spectra")
        if self.labels is not None and len(self.labels) != contents.count:
            raise InputError(f"It has {contents.count:,} spectra, but labels for {len(self.labels):,}.")
        self._settle_wavelengths(options)
        self._settle_errors()
        self._settle_facts(options, name or _stem(path))
        self.assumptions = tuple(contents.assumptions.values())

    def __len__(self) -> int:
        return self._contents.count

    def __iter__(self) -> Iterator[Spectrum]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, row: int) -> Spectrum:
        row = range(len(self))[row]
        with reading(self.path), np.errstate(all="ignore"):
            info = self.info(row)
            parts = [
                Spectrum(wave, flux[0], None if error is None else error[0], info)
                for wave, flux, error in self._read(row, 1)
            ]
            return parts[0] if len(parts) == 1 else merge_segments(parts)

    def stack(self, rows: slice = slice(None)) -> SpectrumStack:
        """Many spectra at once. All spectra of one file share their wavelengths."""
        indices = range(len(self))[rows]
        first = self[0]
        flux = np.empty((len(indices), len(first.wave)), first.flux.dtype)
        error = None if first.error is None else np.empty_like(flux)
        in_blocks = self.n_segments == 1 and indices.step == 1
        step = max(1, _BLOCK_PIXELS // self.n_pixels) if in_blocks else 1
        for start in range(0, len(indices), step):
            block = slice(start, start + step)
            if in_blocks:
                with reading(self.path):
                    [(_, flux[block], errors)] = self._read(indices[start], len(indices[block]))
            else:
                spectrum = self[indices[start]]
                flux[block], errors = spectrum.flux, spectrum.error
            if error is not None:
                error[block] = errors
        return SpectrumStack(first.wave, flux, error, self._contents.info)

    def info(self, row: int = 0) -> SpectrumInfo:
        """What is known about one spectrum, without reading it."""
        own = {fact: values[row].item() for fact, values in self._per_spectrum.items()}
        return replace(self._contents.info, **{fact: value for fact, value in own.items() if value == value})

    @cached_property
    def summary(self) -> DataTable:
        """A row for each spectrum. A resolution that varies is given in the middle of the range."""
        info = self._contents.info
        middle = np.array([sum(self.wave_range) / 2])
        power = info.resolution and (
            info.resolution.power or float(np.round(middle / info.resolution.fwhm_at(middle))[0])
        )
        shared = {
            "name": "",
            "object": info.object,
            "format": self.format,
            "instrument": info.instrument,
            "n_pixels": self.n_pixels,
            "wave_min": self.wave_range[0],
            "wave_max": self.wave_range[1],
            "medium": str(info.medium or ""),
            "frame": str(info.frame or ""),
            "mjd": info.mjd,
            "resolving_power": power,
            "has_errors": self.has_errors,
            "ra": info.ra,
            "dec": info.dec,
        }
        columns = {
            name: np.full(len(self), np.nan if value is None else value) for name, value in shared.items()
        }
        return DataTable(
            {**columns, **self._per_spectrum},
            {"wave_min": "Angstrom", "wave_max": "Angstrom", "ra": "deg", "dec": "deg"},
        )

    def _read(self, first: int, count: int) -> list[tuple[Floats, Floats, Floats | None]]:
        parts = []
        for segment, orders in zip(self._contents.segments, self._orders, strict=True):
            flux, error = read_pixels(segment, first, count)
            parts += [
                (o.wave, flux[:, o.pixels], None if error is None else error[:, o.pixels]) for o in orders
            ]
        return parts

    def _settle_wavelengths(self, options: ReadOptions) -> None:
        contents = self._contents
        self._orders = [find_orders(np.asarray(segment.wave, float)) for segment in contents.segments]
        waves = [order.wave for orders in self._orders for order in orders]
        if not waves:
            raise InputError("It holds no spectrum: there are fewer than two different wavelengths.")
        low, high = float(min(wave[0] for wave in waves)), float(max(wave[-1] for wave in waves))
        self.unit = options.unit
        if self.unit is None:
            self.unit, note = wavelength_unit(contents.unit, low, high, contents.info.medium == Medium.AIR)
            contents.assumptions |= {"unit": note} if note else {}
        size = ANGSTROMS_IN[self.unit]
        if low * size < _SHORTEST or high * size > _LONGEST:
            raise InputError(
                f"Its wavelengths would run from {low * size:.6g} to {high * size:.6g} Å. "
                "Choose another unit or wavelength column."
            )
        if size != 1:
            self._orders = [[replace(o, wave=o.wave * size) for o in orders] for orders in self._orders]
        for order in (order for orders in self._orders for order in orders):
            order.wave.flags.writeable = False
        self.wave_range = (low * size, high * size)
        self.n_segments = len(waves)
        if dropped := self.n_pixels - sum(map(len, waves)):
            contents.assumptions["repeats"] = (
                f"{dropped:,} pixels with a repeated or missing wavelength are left out."
            )
        if self.n_segments > 1:
            contents.assumptions["merge"] = (
                f"{self.n_segments} orders or arms are merged by S/N, without any shared blaze."
            )

    def _settle_errors(self) -> None:
        contents = self._contents
        self.has_errors = any(has_usable_errors(segment, contents.count) for segment in contents.segments)
        if not self.has_errors:
            stored = any(segment.error for segment in contents.segments)
            contents.segments = [replace(segment, error=None) for segment in contents.segments]
            lack = "Its errors are all zero or missing" if stored else "It has no errors"
            contents.assumptions["errors"] = f"{lack}, so the noise is estimated from the spectrum."

    def _settle_facts(self, options: ReadOptions, stem: str) -> None:
        contents = self._contents
        if contents.shifted:
            contents.info = replace(contents.info, frame=None)
            contents.assumptions["frame"] = "Frame left unknown: the spectrum was shifted with IRAF's dopcor."
        contents.state(
            medium=options.medium,
            frame=options.frame,
            resolution=options.resolution,
            ra=options.ra,
            dec=options.dec,
        )
        self._per_spectrum = _per_spectrum(stem, contents, options)
        # In a stack, the first star's velocity says nothing about the others'.
        if len(self) == 1 and None in (contents.info.medium, contents.info.frame):
            settle_from_lines(contents, self[0])


def _stem(path: Path) -> str:
    stem = path.name.removesuffix(".gz").removesuffix(".GZ")
    return Path(stem).stem if stem.lower().endswith(SPECTRUM_SUFFIXES) else stem


def _per_spectrum(stem: str, contents: Contents, options: ReadOptions) -> dict[str, Column]:
    labels = contents.labels or DataTable()
    facts: dict[str, Any] = {
        "name": as_text(labels["name"]) if "name" in labels else np.full(contents.count, "")
    }
    if (unnamed := is_missing(facts["name"])).any():
        numbers = np.strings.add("-", np.arange(1, contents.count + 1).astype(f"U{len(str(contents.count))}"))
        facts["name"] = np.where(
            unnamed, np.strings.add(stem, numbers) if contents.count > 1 else stem, facts["name"]
        )
    for name in ("star", "object"):
        if name in labels:
            facts["object"] = as_text(labels[name])
    for name in ("mjd", "ra", "dec"):
        if name in labels and not is_text(labels[name]) and getattr(options, name, None) is None:
            shared = getattr(contents.info, name)
            facts[name] = np.nan_to_num(labels.numbers(name), nan=np.nan if shared is None else shared)
    return facts
