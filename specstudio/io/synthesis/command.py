"""Any other code: a command that is run once for each point, in a folder of its own."""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from specstudio.engine.errors import InputError
from specstudio.engine.ranges import Intervals
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumInfo
from specstudio.io.source import UnreadableFile, reading
from specstudio.io.spectra import ReadOptions, WaveUnit, open_spectra
from specstudio.io.synthesis.processes import GLANCE, Patience, last_words, start, stop

REQUEST, RESULT = "point.json", "spectrum.txt"
"""In the point's folder."""
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_GIVEN = "request", "output", "start", "end"
_SHELL = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", "&"}


def command_words(template: str) -> tuple[str, ...]:
    """Split as a shell would. Files that it names get their whole paths, since it runs elsewhere."""
    try:
        # A backslash separates folders on Windows.
        words = shlex.split(template.replace("\\", "\\\\") if os.sep == "\\" else template)
    except ValueError as error:
        raise InputError(f"The command cannot be read: {str(error).lower()}.") from None
    if sign := next((word for word in words if word in _SHELL), None):
        raise InputError(f"The command is not run by a shell, so '{sign}' cannot work. Put it in a script.")
    program = shutil.which(os.path.expanduser(words[0])) if words else None  # noqa: PTH111
    if program is None:
        raise InputError(
            f"The command's program, '{words[0] if words else ''}', is not found or cannot be run."
        )
    return str(Path(program).absolute()), *map(_whole_path, words[1:])


def _whole_path(word: str) -> str:
    with suppress(OSError, RuntimeError):
        if word not in (REQUEST, RESULT) and (path := Path(word).expanduser()).is_file():
            return str(path.absolute())
    return word


def files_among(words: Sequence[str]) -> list[Path]:
    return [Path(word) for word in words if os.path.isabs(word) and os.path.isfile(word)]  # noqa: PTH113, PTH117


def checksums(files: Sequence[Path]) -> tuple[str, ...]:
    """Each file's name and digest: a point is computed again when its script has changed."""
    digests = []
    for path in files:
        with reading(path), path.open("rb") as file:
            digests.append(f"{path.name} {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}")
    return tuple(digests)


@dataclass(frozen=True, eq=False)
class Command:
    words: tuple[str, ...]
    files: tuple[str, ...]
    version: str
    medium: Medium
    ranges: Intervals

    @property
    def info(self) -> SpectrumInfo:
        return SpectrumInfo(medium=self.medium)

    def identity(self) -> tuple[object, ...]:
        return self.words, self.files, self.version, self.medium

    def record(self) -> dict[str, str]:
        return {
            "SYNCODE": subprocess.list2cmdline(self.words),
            "SYNVERS": self.version,
            "SYNFILES": ", ".join(self.files),
        }

    def check(self, labels: Sequence[str]) -> None:
        known = [*labels, *_GIVEN]
        if unknown := [name for name in _PLACEHOLDER.findall(" ".join(self.words)) if name not in known]:
            raise InputError(f"The command has {{{unknown[0]}}}, which is not one of: {', '.join(known)}.")

    def seconds(self) -> tuple[float, float] | None:
        return None

    def spectrum(self, labels: Mapping[str, float], patience: Patience) -> Spectrum:
        with tempfile.TemporaryDirectory(prefix="specstudio-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            request = {"labels": dict(labels), "ranges": self.ranges, "medium": self.medium}
            (folder / REQUEST).write_text(json.dumps(request))
            given = folder / REQUEST, folder / RESULT, self.ranges[0][0], self.ranges[-1][1]
            values = {**labels, **dict(zip(_GIVEN, given, strict=True))}
            _run(
                [_PLACEHOLDER.sub(lambda it: str(values[it[1]]), word) for word in self.words],
                folder,
                patience,
            )
            options = ReadOptions("1", "2", "none", WaveUnit.ANGSTROM, self.medium)
            try:
                spectrum = open_spectra(folder / RESULT, options)[0]
            except UnreadableFile as error:
                raise InputError(f"What the command wrote is not a spectrum. {error.reason}") from error
            return replace(spectrum, info=self.info)

    def close(self) -> None:
        """Nothing outlives a point."""


def _run(words: Sequence[str], folder: Path, patience: Patience) -> None:
    def ended() -> bool:
        with suppress(subprocess.TimeoutExpired):
            process.wait(GLANCE)
        return process.returncode is not None

    with tempfile.TemporaryFile() as log:
        process = start(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            patience.wait(ended)
        finally:
            stop(process)
        if process.returncode:
            raise InputError(f"The command ended with status {process.returncode}.{last_words(log)}")
        if not (folder / RESULT).is_file():
            raise InputError(f"The command did not write {RESULT}.{last_words(log)}")
