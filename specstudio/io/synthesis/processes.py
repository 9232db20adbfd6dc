"""Other programs as child processes, which may hang, crash or be cancelled."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Cancelled

GLANCE = 0.1
"""Seconds between two looks at whether the user has cancelled."""
_LAST_BYTES = 300
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""Each core has a point of its own already."""


def go_on() -> None:
    """For a wait that nobody can cancel."""


@dataclass(eq=False)
class Patience:
    """How long each point of a run may take. When Ctrl+C interrupts one wait, the others end too."""

    seconds: float
    check: Callable[[], None] = go_on
    """Raises to cancel."""
    interrupted: bool = False

    def wait(self, ready: Callable[[], object]) -> None:
        """`ready` should itself wait for up to `GLANCE`."""
        deadline = time.monotonic() + self.seconds
        try:
            while not ready():
                self.check()
                if self.interrupted:
                    raise Cancelled
                if time.monotonic() > deadline:
                    raise InputError(
                        f"It was stopped after {self.seconds:g} s. Raise the time limit if it needs more."
                    )
        except KeyboardInterrupt:
            self.interrupted = True
            raise


def start(arguments: Sequence[str], **options: Any) -> "subprocess.Popen[str]":
    """Never through a shell. In a process group of its own, so that `stop` reaches what it starts."""
    try:
        environment = _ONE_THREAD | dict(os.environ)
        return subprocess.Popen(arguments, start_new_session=True, env=environment, text=True, **options)
    except OSError as error:
        raise InputError(f"Cannot run {arguments[0]}: {error.strerror}.") from error


def stop(process: "subprocess.Popen[str]") -> None:
    with suppress(OSError), process:
        if hasattr(os, "killpg") and process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def last_words(log: IO[bytes]) -> str:
    """The end of what a program printed, to follow a sentence."""
    log.seek(max(log.seek(0, os.SEEK_END) - _LAST_BYTES, 0))
    words = " ".join(" ".join(log.read().decode(errors="replace").strip().splitlines()[-2:]).split())
    return f" It said: {words}" if words else ""
