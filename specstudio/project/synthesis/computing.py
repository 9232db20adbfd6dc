"""Computing a stack of spectra on the batch runner, with no point computed twice.

A finished point goes at once into a journal beside the output. The journal, the output and any earlier
stacks of the same code, data, wavelengths and resolution are all looked in before a point is computed.
"""

import base64
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from specstudio import __version__
from specstudio.engine.arrays import Floats
from specstudio.engine.cores import usable_cores
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.spectrum import Frame, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.synthesis.coverage import Coverage, check_sense
from specstudio.engine.synthesis.refining import Computed
from specstudio.engine.table import DataTable
from specstudio.io.fits import FitsFile
from specstudio.io.source import InputFile, reading
from specstudio.io.spectra import open_spectra, write_stack
from specstudio.io.synthesis.processes import Patience
from specstudio.project.batch import BatchSettings, Row
from specstudio.project.batch.journal import Journal, open_journal
from specstudio.project.batch.runner import run_tasks
from specstudio.project.codec import fingerprint
from specstudio.project.psm.point_names import point_key
from specstudio.project.synthesis.codes import Code

_IDENTITY = "SYNID"


@dataclass(frozen=True, eq=False)
class Synthesis:
    """All that decides a point's spectrum, but for its labels. It is sent to the workers."""

    code: Code
    coverage: Coverage

    @cached_property
    def identity(self) -> str:
        return fingerprint(__version__, self.code.identity(), self.coverage)

    def flux(self, labels: dict[str, float], patience: Patience) -> Floats:
        if missing := [name for name, value in labels.items() if not math.isfinite(value)]:
            raise InputError(f"It has no value of {', '.join(missing)}.")
        flux = self.coverage.degraded(self.code.spectrum(labels, patience))
        check_sense(self.coverage.wave, flux)
        return flux

    @cached_property
    def info(self) -> SpectrumInfo:
        return replace(self.code.info, frame=Frame.REST, resolution=self.coverage.resolution)

    def seconds(self, count: int, batch: BatchSettings, each: float | None = None) -> float | None:
        """For so many points on this machine. `each` is a point's time, if one has been measured."""
        start, usual = self.code.seconds() or (0.0, None)
        if (each := each or usual) is None:
            return None
        return start + each * math.ceil(count / min(batch.workers or usable_cores(), usable_cores()))


@dataclass(frozen=True, eq=False)
class _Task:
    key: str
    labels: dict[str, float]
    patience: Patience = field(repr=False)

    def __call__(self, work: Synthesis) -> list[Row]:
        start = time.monotonic()
        try:
            flux = work.flux(self.labels, self.patience)
        except InputError as error:
            return [{"key": self.key, "reason": str(error)}]
        return [
            {
                "key": self.key,
                "flux": base64.b64encode(flux.astype("<f4").tobytes()).decode(),
                "seconds": time.monotonic() - start,
            }
        ]


class Outcome(NamedTuple):
    """What became of a point. Each goes to `progress.partial` as soon as it is known."""

    name: str
    labels: dict[str, float]
    spectrum: Spectrum | None
    reason: str = ""
    seconds: float | None = None
    """None if it did not have to be computed."""


class Computer:
    def __init__(
        self,
        synthesis: Synthesis,
        labels: list[str],
        journal: Journal,
        batch: BatchSettings,
        time_limit: float,
    ) -> None:
        self.synthesis, self.labels = synthesis, labels
        self._journal, self._batch, self._time_limit = journal, batch, time_limit
        self._stored: dict[str, Floats] = {}
        self._outcomes: dict[str, Outcome] = {}

    @property
    def n_computed(self) -> int:
        return sum(outcome.seconds is not None for outcome in self._outcomes.values())

    def _keyed(self, points: DataTable) -> list[tuple[str, Outcome]]:
        """Each point's key, and an outcome that is still to be filled in."""
        values = DataTable({name: points.numbers(name) for name in self.labels})
        rows = zip(points["name"].tolist(), map(values.row, range(len(points))), strict=True)
        return [
            (f"{self.synthesis.identity} {point_key(row)}", Outcome(name, row, None)) for name, row in rows
        ]

    def look_in(self, path: Path) -> None:
        """Take the points of a stack that this very synthesis made. Any other file is passed over."""
        with suppress(InputError), reading(path):
            header = FitsFile(InputFile(path)).header
            if header.text(_IDENTITY) == self._stamp() and (points := (file := open_spectra(path)).labels):
                self._stored |= zip((key for key, _ in self._keyed(points)), file.stack().flux, strict=True)

    def _stamp(self) -> str:
        return fingerprint(self.synthesis.identity, sorted(self.labels))

    def compute(self, points: DataTable, progress: Progress = SILENT) -> Computed:
        wanted = {}
        for key, point in self._keyed(points):
            if key in self._outcomes:
                continue
            if key in self._stored or key in self._journal.earlier:
                flux = self._stored[key] if key in self._stored else _flux_of(self._journal[key][0])
                self._note(key, point, flux, progress)
            else:
                wanted[key] = point
        self._run(wanted, progress)
        return self._gathered(points)

    def _note(self, key: str, outcome: Outcome, flux: Floats | None, progress: Progress) -> None:
        if flux is not None:
            spectrum = Spectrum(self.synthesis.coverage.wave, flux, None, self.synthesis.info)
            outcome = outcome._replace(spectrum=spectrum)
        self._outcomes[key] = outcome
        progress.partial(outcome)

    def _run(self, wanted: dict[str, Outcome], progress: Progress) -> None:
        start, before = time.monotonic(), len(self._outcomes)

        def check() -> None:
            done = len(self._outcomes) - before
            left = (
                f", about {duration((time.monotonic() - start) * (len(wanted) / done - 1))} left"
                if done
                else ""
            )
            progress.report(done / len(wanted), f"{done:,} of {len(wanted):,} spectra{left}")

        def finished(rows: list[Row]) -> None:
            key, row, flux = rows[0]["key"], rows[0], None
            if "flux" in row:
                self._journal[key], flux = rows, _flux_of(row)
            outcome = wanted[key]._replace(reason=row.get("reason", ""), seconds=row.get("seconds"))
            self._note(key, outcome, flux, progress)

        patience = Patience(self._time_limit) if self._batch.scheduler else Patience(self._time_limit, check)
        tasks = [(_Task(key, point.labels, patience), 1 / len(wanted)) for key, point in wanted.items()]
        if tasks:
            # Each task only waits for a program of its own, so threads are enough.
            with run_tasks(
                self.synthesis, tasks, None, self._batch, progress, processes=False, finished=finished
            ):
                pass

    def _gathered(self, points: DataTable) -> Computed:
        spectra = [self._outcomes[key].spectrum for key, _ in self._keyed(points)]
        if not (flux := [spectrum.flux for spectrum in spectra if spectrum]):
            failed = self.failures(points).row(0)
            raise InputError(f"No point gave a spectrum. {failed['name']}: {failed['reason']}")
        stack = SpectrumStack(self.synthesis.coverage.wave, np.array(flux), None, self.synthesis.info)
        return Computed(points.take(np.array([it is not None for it in spectra])), stack)

    def failures(self, points: DataTable) -> DataTable:
        """Those of these points that gave no spectrum, with the `reason`."""
        reasons = np.array([self._outcomes[key].reason for key, _ in self._keyed(points)])
        return points.with_columns({"reason": reasons}).take(reasons != "")

    def write(self, path: Path, computed: Computed) -> None:
        record = {
            "CREATOR": f"specstudio {__version__}",
            _IDENTITY: self._stamp(),
            **self.synthesis.code.record(),
        }
        write_stack(path, computed.stack, computed.points, cards=record)


def _flux_of(row: Row) -> Floats:
    return np.frombuffer(base64.b64decode(row["flux"]), "<f4")


@contextmanager
def computing(
    synthesis: Synthesis,
    labels: list[str],
    output: Path | None,
    batch: BatchSettings,
    time_limit: float,
    earlier: Iterable[Path] = (),
) -> Iterator[Computer]:
    """Write the output inside the block: when it succeeds, the journal goes."""
    synthesis.code.check(labels)
    with open_journal(output) as journal, closing(synthesis.code):
        computer = Computer(synthesis, labels, journal, batch, time_limit)
        for path in {*earlier, *filter(None, [output])}:
            computer.look_in(path)
        yield computer


def duration(seconds: float) -> str:
    """To the precision of an estimate."""
    if seconds < 90:
        return f"{max(5 * round(seconds / 5), 5)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
