"""The built-in code: PySME, in one-dimensional, plane-parallel LTE."""

import json
import os
import platform
import select
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ranges import Intervals, inside
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumInfo
from specstudio.engine.synthesis.atmospheres import AtmosphereGrid
from specstudio.engine.synthesis.composition import SOLAR_SCALE, check_names, photosphere
from specstudio.engine.synthesis.lines import lines_for
from specstudio.engine.table import DataTable
from specstudio.io.synthesis.processes import GLANCE, Patience, last_words, start, stop

OTHER_PYTHON = "SPECSTUDIO_PYSME"
"""The environment variable that names a Python with PySME, where it is not in this one."""
_PACKAGE = "pysme-astro"
_WHEELS = ("linux", "x86_64"), ("darwin", "arm64")
START_SECONDS, POINT_SECONDS, LINE_SECONDS = 3.0, 0.3, 3e-4
"""To import PySME, to solve an atmosphere's ionisation, and for each line, as measured for the Sun."""


def pysme_version() -> str:
    """Raises InputError, which says how to get it, if it is not installed."""
    with suppress(metadata.PackageNotFoundError, OSError, subprocess.SubprocessError):
        return _version_in(other) if (other := os.environ.get(OTHER_PYTHON)) else metadata.version(_PACKAGE)
    if other:
        raise InputError(f"{OTHER_PYTHON} names {other}, which is not a Python that has PySME.")
    if (sys.platform, platform.machine()) in _WHEELS:
        raise InputError(
            'The built-in code is not installed. In the folder of specstudio, run: pip install ".[synthesis]"'
        )
    raise InputError(
        "The built-in code, PySME, has no package for this kind of computer. Run specstudio on Linux (on "
        "Windows, in WSL) or on an Apple-silicon Mac, or give a command that runs another code."
    )


@cache
def _version_in(python: str) -> str:
    script = f"import importlib.metadata as m; print(m.version('{_PACKAGE}'))"
    return subprocess.run([python, "-c", script], capture_output=True, text=True, check=True).stdout.strip()


class _Worker:
    """One PySME process. It is kept from point to point, since importing PySME takes as long as a point."""

    def __init__(self, home: Path) -> None:
        script = Path(__file__).with_name("pysme_worker.py")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        arguments = [os.environ.get(OTHER_PYTHON) or sys.executable, str(script), str(home)]
        self._process = start(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        self.close = weakref.finalize(self, stop, self._process)
        weakref.finalize(self, self._log.close)

    def ask(self, request: Mapping[str, Any], patience: Patience) -> dict[str, Floats]:
        asking, answers = self._process.stdin, self._process.stdout
        assert asking is not None and answers is not None
        with tempfile.TemporaryDirectory(prefix="specstudio-") as folder:
            np.savez(Path(folder, "request.npz"), **request)
            with suppress(BrokenPipeError):
                print(json.dumps(folder), file=asking, flush=True)
            patience.wait(lambda: select.select([answers], [], [], GLANCE)[0])
            if (answer := answers.readline()) != "\n":
                raise InputError(
                    f"PySME failed: {answer.strip()}" if answer else f"PySME ended.{last_words(self._log)}"
                )
            with np.load(Path(folder, "result.npz")) as result:
                return dict(result)


@dataclass(frozen=True, eq=False)
class BuiltIn:
    version: str
    lines: DataTable
    """Only those that `ranges` need."""
    line_list_name: str
    atmospheres: AtmosphereGrid
    ranges: Intervals
    vturb: float
    """For points that have no such label."""
    home: Path

    info = SpectrumInfo(medium=Medium.AIR, normalised=True)

    def identity(self) -> tuple[object, ...]:
        return (
            self.version,
            SOLAR_SCALE,
            self.lines,
            self.atmospheres.axes,
            self.atmospheres.models,
            self.vturb,
        )

    def record(self) -> dict[str, str]:
        return {
            "SYNCODE": "PySME, 1D plane-parallel LTE",
            "SYNVERS": self.version,
            "SYNLINES": self.line_list_name,
            "SYNATMOS": self.atmospheres.name,
            "SYNSOLAR": SOLAR_SCALE,
            "SYNVTURB": f"{self.vturb:g} km/s, unless it is a label",
        }

    def check(self, labels: Sequence[str]) -> None:
        check_names(labels)

    def seconds(self) -> tuple[float, float] | None:
        return START_SECONDS, POINT_SECONDS + LINE_SECONDS * len(self.lines)

    def spectrum(self, labels: Mapping[str, float], patience: Patience) -> Spectrum:
        result = self._ask(labels, self.lines, self.ranges, patience, with_depths=False)
        return Spectrum(result["wave"], result["flux"], None, self.info)

    def line_depths(self, labels: Mapping[str, float], patience: Patience) -> DataTable:
        """The lines of each range, with the `depth` that each would have alone, and with no broadening."""
        parts = []
        # One at a time: SME knows the continuum only of the range that it computed last.
        for ends in self.ranges:
            lines = lines_for(self.lines, (ends,))
            depths = self._ask(labels, lines, (ends,), patience, with_depths=True)["depths"]
            parts.append(lines.with_columns({"depth": depths}).take(inside(lines["wave"], (ends,))))
        return DataTable.concatenate(parts)

    @cached_property
    def _idle(self) -> list[_Worker]:
        return []

    def _ask(
        self,
        labels: Mapping[str, float],
        lines: DataTable,
        ranges: Intervals,
        patience: Patience,
        *,
        with_depths: bool,
    ) -> dict[str, Floats]:
        star = photosphere(labels, self.vturb)
        atmosphere = self.atmospheres.at((star.teff, star.logg, star.feh))
        request = {"star": json.dumps(asdict(star)), "atmosphere": atmosphere, "ranges": ranges}
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker(self.home)
        try:
            result = worker.ask({**request, **lines.columns, "with_depths": with_depths}, patience)
        except BaseException:
            worker.close()
            raise
        self._idle.append(worker)
        return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
