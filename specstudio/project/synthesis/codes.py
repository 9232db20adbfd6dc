"""Which synthesis code to run, and with what data."""

import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ranges import Intervals
from specstudio.engine.settings import About, Settings
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.synthesis.lines import lines_for
from specstudio.engine.table import DataTable
from specstudio.io.shipped import resource
from specstudio.io.synthesis.atmospheres import read_atmospheres, shipped_atmospheres
from specstudio.io.synthesis.built_in import BuiltIn, pysme_version
from specstudio.io.synthesis.command import Command, checksums, command_words, files_among
from specstudio.io.synthesis.line_lists import SHIPPED_LINES, read_lines, shipped_lines
from specstudio.project.codec import fingerprint
from specstudio.project.home import home_folder

Code = BuiltIn | Command


@dataclass(frozen=True)
class CodeSettings(Settings):
    line_list: Annotated[
        str | None,
        About(
            "Line list",
            "For the built-in code: a VALD extract, or the Gaia-ESO list.",
            unset="Gaia-ESO, atoms",
        ),
    ] = None
    atmospheres: Annotated[
        str | None,
        About("Atmospheres", "For the built-in code: a folder of MARCS or ATLAS models.", unset="ATLAS9"),
    ] = None
    vturb: Annotated[
        float,
        About("Microturbulence", "For the built-in code, where it is not a label.", "km/s", 0, 20),
    ] = 1.5
    command: Annotated[
        str | None,
        About(
            "Command",
            "Runs another code for one point, in a folder that holds point.json. It writes wavelength and "
            "flux to spectrum.txt. {teff} and the like stand for the labels, and {start} and {end} for the "
            "wavelengths.",
            unset="the built-in code",
        ),
    ] = None
    code_medium: Annotated[
        Medium | None,
        About(
            "Its wavelengths", "Whether the command takes and gives them in air or vacuum.", unset="not given"
        ),
    ] = None
    code_version: Annotated[
        str,
        About(
            "Its version", "Of the command's code and data, for the record. A change computes points afresh."
        ),
    ] = ""
    time_limit: Annotated[
        float,
        About("Time limit", "A point that takes longer counts as failed.", "s", 0.1, 1e6),
    ] = 900.0

    def files(self) -> list[Path]:
        """What no output may replace."""
        words = command_words(self.command) if self.command else ()
        return [*map(Path, filter(None, (self.line_list, self.atmospheres))), *files_among(words)]


def line_list(settings: CodeSettings) -> DataTable:
    return read_lines(Path(settings.line_list)) if settings.line_list else shipped_lines()


def make_code(settings: CodeSettings, ranges: Intervals, progress: Progress = SILENT) -> Code:
    if not settings.command:
        return built_in(settings, ranges, progress)
    if settings.code_medium is None:
        raise InputError(
            "Say whether the command's wavelengths are in air or vacuum, which differ by 83 km/s."
        )
    words = command_words(settings.command)
    return Command(words, checksums(files_among(words)), settings.code_version, settings.code_medium, ranges)


def built_in(settings: CodeSettings, ranges: Intervals, progress: Progress = SILENT) -> BuiltIn:
    own_lines, own_atmospheres = settings.line_list, settings.atmospheres
    return BuiltIn(
        pysme_version(),
        lines_for(line_list(settings), ranges),
        checksums([Path(own_lines)])[0] if own_lines else SHIPPED_LINES,
        read_atmospheres(Path(own_atmospheres), progress) if own_atmospheres else shipped_atmospheres(),
        ranges,
        settings.vturb,
        home_folder("pysme"),
    )


def missing_code(settings: CodeSettings) -> str:
    """What to do about it, if these settings need the built-in code and it is not there."""
    try:
        settings.command or pysme_version()
    except InputError as error:
        return str(error)
    return ""


def with_example(settings: CodeSettings) -> CodeSettings:
    command = shlex.join(
        ["python3" if hasattr(sys, "frozen") else sys.executable, str(resource("example_code.py"))]
    )
    return replace(settings, command=command, code_medium=Medium.AIR, code_version="toy example, of no star")


def command_as_run(settings: CodeSettings) -> str:
    return shlex.join(command_words(settings.command or ""))


def _agreement(command: str) -> Path:
    """In the user's own folder, since a project may come from anyone."""
    return home_folder("agreed") / fingerprint(command_words(command))


def needs_agreement(settings: CodeSettings) -> bool:
    return settings.command is not None and not _agreement(settings.command).exists()


def agree_to(settings: CodeSettings) -> None:
    assert settings.command is not None
    _agreement(settings.command).write_text(settings.command, "utf-8")
