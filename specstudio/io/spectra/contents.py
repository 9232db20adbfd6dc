"""What a reader hands over: pixels as they are stored, and what is known about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Protocol

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, SpectrumInfo
from specstudio.engine.table import DataTable
from specstudio.io.fits import Hdu
from specstudio.io.header import Header
from specstudio.io.spectra.options import Doubt, ErrorKind, MaskKind
from specstudio.io.tables.names import column_spellings
from specstudio.io.tables.raw import RawTable


class Rows(Protocol):
    def __call__(self, first: int, count: int, pixels: slice = slice(None), /) -> Column:
        """Read [spectrum, pixel]. The caller may change the result."""


class Evidence(Enum):
    """How it is known what the errors and the mask hold. The weaker, the more they are tested."""

    FORMAT = auto()
    NAME = auto()
    THIRD_COLUMN = auto()
    """It follows the wavelength and the flux, and there is nothing else."""
    NONE = auto()


@dataclass(frozen=True, eq=False)
class Segment:
    """One order, arm or chip of all the spectra in a file."""

    wave: Floats
    flux: Rows
    error: Rows | None = None
    error_kind: ErrorKind = ErrorKind.SIGMA
    mask: Rows | None = None
    mask_kind: MaskKind = MaskKind.ZERO_GOOD
    widths: Floats | None = None
    """Of the pixels, in any one unit, where the flux is counted by pixel and not by wavelength."""

    def row(self, index: int, wave: Floats) -> "Segment":
        """One of its rows alone, on wavelengths of its own."""
        error, mask = (rows and _only(rows, index) for rows in (self.error, self.mask))
        return replace(self, wave=wave, flux=_only(self.flux, index), error=error, mask=mask)


@dataclass
class Contents:
    """Spectra that share their wavelengths. A file may hold several such."""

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
    """Which of `columns` hold the wavelength, the flux, the errors and the mask."""
    unused: list[str] = field(default_factory=list)
    evidence: Evidence = Evidence.FORMAT
    header: Header | None = None
    assumptions: dict[str, str] = field(default_factory=dict)
    """By topic, so that a correction by the user can withdraw one."""
    warnings: set[str] = field(default_factory=set)
    """The topics on which the file is not taken at its word, which a command must say aloud."""
    doubts: dict[str, tuple[Doubt, str]] = field(default_factory=dict)
    """By the fact that is in doubt."""
    given: set[str] = field(default_factory=set)
    """The facts that are the user's word, which nothing overrules."""
    shifted: bool = False
    """Whether the wavelengths were Doppler-shifted after the pipeline, by who knows what."""
    standard_of_rest: str = ""
    """A SPECSYS that is none of our frames."""
    vacuum_by_default: bool = False
    """Whether the medium comes from a standard's plain word for wavelength, which is often put on air."""

    def take_labels(self, table: RawTable) -> None:
        self.labels, self.spellings = table.tidy(), column_spellings(table.headings)
        self.assumptions |= {remark: remark for remark in self.labels.remarks}

    def state(self, **facts: Any) -> None:
        """Record facts that are certain. None leaves a fact as it was."""
        if facts := {name: value for name, value in facts.items() if value is not None}:
            self.info = SpectrumInfo(**(vars(self.info) | facts))
        for name in facts:
            self.assumptions.pop(name, None)
            self.doubts.pop(name, None)
            self.warnings.discard(name)

    def assume(self, reason: str, **facts: Any) -> None:
        """Fill in those of these facts that are still unknown, and tell the user why."""
        facts = {
            fact: value
            for fact, value in facts.items()
            if value is not None and getattr(self.info, fact) is None
        }
        self.state(**facts)
        self.assumptions |= {
            fact: f"{fact.capitalize()} taken as {value}: {reason}." for fact, value in facts.items()
        }

    def warn(self, topic: str, message: str) -> None:
        self.assumptions[topic] = message
        self.warnings.add(topic)

    def withhold(self, fact: str, message: str, doubt: Doubt | None = None) -> None:
        """Leave a fact unknown, and say why. With `doubt`, the user is asked."""
        self.info = replace(self.info, **dict[str, Any]({fact: None}))
        self.assumptions[fact] = message
        if doubt:
            self.doubts[fact] = doubt, message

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

    def drop_role(self, place: int) -> None:
        """The column at this place in `used` has turned out to be of no use."""
        if self.columns and (index := [*self.used, None, None, None, None][place]) is not None:
            self.unused.append(self.columns[index])
            self.used = [None if other == index else other for other in self.used]

    def copy(self, **changes: Any) -> "Contents":
        own = {
            name: getattr(self, name).copy()
            for name in ("unused", "assumptions", "warnings", "doubts", "given")
        }
        return replace(self, **(own | changes))


def one_row(hdu: Hdu, row: int) -> Rows:
    return _only(hdu.rows, row)


def _only(rows: Rows, index: int) -> Rows:
    return lambda _first, _count, pixels=slice(None): rows(index, 1, pixels)


def held(values: Column) -> Rows:
    """Rows of an array that is in memory."""
    rows = np.atleast_2d(values)
    if rows.dtype.kind not in "biuf":
        raise InputError("A column that should hold numbers holds text.")
    kind = np.promote_types(rows.dtype, "f4")
    return lambda first, count, pixels=slice(None): rows[first : first + count, pixels].astype(kind)
