"""One run, by any road: all of some points, or as many of them as a target error needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ranges import parse_intervals
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.synthesis.coverage import Coverage
from specstudio.engine.synthesis.refining import Computed, RefineSettings, Round, refine
from specstudio.engine.table import DataTable
from specstudio.project.batch import BatchSettings
from specstudio.project.synthesis.computing import Synthesis, computing


@dataclass(frozen=True)
class StackSettings(Settings):
    resolving_power: Annotated[
        float | None, About("Resolving power", "Wavelength over FWHM.", low=100, high=1e6, unset="not given")
    ] = None
    fwhm: Annotated[
        float | None,
        About("FWHM", "In place of a resolving power: a constant width.", "Å", 1e-3, 100, unset="not given"),
    ] = None

    def coverage(self, ranges: Iterable[Any] | str) -> Coverage:
        if (self.resolving_power is None) == (self.fwhm is None):
            raise InputError("Give the resolution of the spectra: either a resolving power or a FWHM.")
        return Coverage(parse_intervals(ranges), Resolution(self.resolving_power, self.fwhm))


@dataclass(frozen=True, eq=False)
class Run:
    computed: Computed
    failures: DataTable
    n_new: int
    """How many spectra were not at hand already."""
    rounds: list[Round]
    met: bool
    """Whether the target was, if there was one."""

    def __str__(self) -> str:
        count, old = len(self.computed.points), len(self.computed.points) - self.n_new
        text = f"{count:,} spectra" + (f", {old:,} of them from an earlier run." if old > 0 else ".")
        if self.rounds:
            last = self.rounds[-1]
            text += f" Their model errs by {last.error:.1e} ± {last.uncertainty:.0e} on the check points"
            text += (
                "." if self.met else ", which misses the target. Allow more spectra, or narrow the labels."
            )
        return text


def run_synthesis(
    synthesis: Synthesis,
    points: DataTable,
    output: Path | None,
    refining: RefineSettings,
    batch: BatchSettings,
    time_limit: float,
    progress: Progress = SILENT,
    earlier: Iterable[Path] = (),
) -> Run:
    labels, met = points.numeric_names(), True
    rounds: list[Round] = []
    with computing(synthesis, labels, output, batch, time_limit, earlier) as computer:
        if refining.target_error is not None:
            refined = refine(points, labels, computer.compute, refining, progress)
            points, rounds, met = refined.points, refined.rounds, refined.met
        computed = computer.compute(points, progress)
        if output is not None:
            computer.write(output, computed)
        return Run(computed, computer.failures(points), computer.n_computed, rounds, met)
