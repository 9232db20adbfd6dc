"""What a reader hands over: pixels as they are stored, and what is known about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, SpectrumInfo
from specstudio.engine.table import DataTable
from specstudio.io.fits import Hdu
from specstudio.io.tables.names import column_spellings
from specstudio.io.tables.raw import RawTable

Rows = Callable[[int, int], Column]
"""Reads [spectrum, pixel], given the first spectrum and how many. The caller may change the result."""


class ErrorKind(Enum):
    SIGMA = auto()
    VARIANCE = auto()
    INVERSE_VARIANCE = auto()
    RELATIVE = auto()


@dataclass(frozen=True, eq=False)
class Segment:
    """One order, arm or chip of all the spectra in a file."""

    wave: Floats
    flux: Rows
    error: Rows | None = None
    error_kind: ErrorKind = ErrorKind.SIGMA
    mask: Rows | None = None
    """Not zero at bad pixels."""

    def row(self, index: int, wave: Floats) -> "Segment":
        """One of its rows alone, on wavelengths of its own."""
        error, mask = (rows and _only(rows, index) for rows in (self.error, self.mask))
        return replace(self, wave=wave, flux=_only(self.flux, index), error=error, mask=mask)


@dataclass
class Contents:
    format: str
    segments: list[Segment]
    unit: str = ""
    """Of the wavelengths, as the file spells it."""
    count: int = 1
    info: SpectrumInfo = field(default_factory=SpectrumInfo)
    labels: DataTable | None = None
    """A row for each spectrum. Its name, object, star, mjd, ra and dec go into that spectrum's info."""
    spellings: dict[str, str] = field(default_factory=dict)
    """How the file writes the labels' names."""
    columns: Sequence[str] = ()
    used: Sequence[int | None] = ()
    """Which of `columns` hold the wavelength, the flux and the errors."""
    assumptions: dict[str, str] = field(default_factory=dict)
    """By topic, so that a correction by the user can withdraw one."""
    shifted: bool = False
    """Whether the wavelengths were Doppler-shifted after the pipeline, by who knows what."""

    def take_labels(self, table: RawTable) -> None:
        self.labels, self.spellings = table.tidy(), column_spellings(table.headings)

    def state(self, **facts: Any) -> None:
        """Record facts that are certain. None leaves a fact as it was."""
        facts = {name: value for name, value in facts.items() if value is not None}
        self.info = replace(self.info, **facts)
        for name in facts:
            self.assumptions.pop(name, None)

    def assume(self, reason: str, **facts: Any) -> None:
        """Fill in those of these facts that are still unknown, and tell the user why."""
        for fact, value in facts.items():
            if value is not None and getattr(self.info, fact) is None:
                self.state(**{fact: value})
                self.assumptions[fact] = f"{fact.capitalize()} taken as {value}: {reason}."

    def follow_convention(
        self,
        whose: str,
        medium: Medium | None,
        frame: Frame | None,
        nominal: Resolution | float | None = None,
    ) -> None:
        """Assume what a pipeline is known to write. A plain number is a resolving power."""
        self.assume(f"the convention of {whose}", medium=medium, frame=frame)
        if nominal:
            resolution = nominal if isinstance(nominal, Resolution) else Resolution(float(nominal))
            self.assume(f"nominal for {whose}", resolution=resolution)


def one_row(hdu: Hdu, row: int) -> Rows:
    return _only(hdu.rows, row)


def _only(rows: Rows, index: int) -> Rows:
    return lambda _first, _count: rows(index, 1)


def held(values: Column) -> Rows:
    """Rows of an array that is in memory."""
    rows = np.atleast_2d(values)
    if rows.dtype.kind not in "biuf":
        raise InputError("A column that should hold the flux or its errors holds text.")
    return lambda first, count: rows[first : first + count].astype(np.promote_types(rows.dtype, "f4"))
