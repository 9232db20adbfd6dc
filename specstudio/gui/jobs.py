"""The one job runner: every long task runs in a worker thread and reports back on the GUI thread."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal, Slot

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Cancelled, Progress

Callback = Callable[[], object]
_REPORT_INTERVAL = 0.05
"""Seconds between two redraws of the progress bar."""
_EXIT_PATIENCE = 5.0
"""Seconds to wait for jobs to store their work before a project closes."""


def ignore(*_: object) -> None:
    """A callback for what nobody needs to hear."""


def explain(error: BaseException) -> str:
    """The message for the user. An error that is not theirs to fix is logged with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Try it on fewer spectra."
    logging.getLogger("specstudio").error("Unexpected error", exc_info=error)
    return f"Unexpected error ({type(error).__name__}: {error}). See Help > Error log."


@dataclass(eq=False)
class Job:
    """`work` runs in a thread and touches no widget. The callbacks run on the GUI thread."""

    title: str
    work: Callable[[Progress], Any]
    done: Callable[[Any], object] = ignore
    partial: Callable[[Any], object] = ignore
    failed: Callable[[str], object] = ignore
    ended: Callback = ignore
    """Called last, whether the job finished, failed or was cancelled."""
    optional: bool = True
    """Whether the user may cancel it. Not so for one that only brings the window up to date."""
    fraction: float = 0.0
    message: str = ""
    cancelled: threading.Event = field(default_factory=threading.Event)


class _Reporter(Progress):
    def __init__(self, job: Job, post: Callable[[Callback], None], moved: Callback) -> None:
        self._job, self._post, self._moved = job, post, moved
        self._last_shown = 0.0

    def report(self, fraction: float, message: str = "") -> None:
        if self._job.cancelled.is_set():
            raise Cancelled
        self._job.fraction, self._job.message = fraction, message or self._job.message
        if time.monotonic() - self._last_shown > _REPORT_INTERVAL:
            self._last_shown = time.monotonic()
            self._post(self._moved)

    def partial(self, result: object) -> None:
        self.report(self._job.fraction)
        self._post(lambda: self._job.partial(result))


class JobRunner(QObject):
    changed = Signal()
    """A job started, moved on or ended."""
    _posted = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: dict[Hashable, Job] = {}
        self._threads: dict[Job, threading.Thread] = {}
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, key: Hashable, job: Job) -> None:
        """Run a job, in place of any earlier one with the same key."""
        self.cancel(key)
        self.running[key] = job
        thread = threading.Thread(target=self._work, args=(key, job), name=job.title, daemon=True)
        self._threads = {older: its for older, its in self._threads.items() if its.is_alive()} | {job: thread}
        thread.start()
        self.changed.emit()

    def _work(self, key: Hashable, job: Job) -> None:
        def post(callback: Callback) -> None:
            if not job.cancelled.is_set():
                self._posted.emit(job, callback)

        try:
            result = job.work(_Reporter(job, post, self.changed.emit))
        except Exception as error:  # noqa: BLE001 - every failure must reach the panel
            if not job.cancelled.is_set():
                message = explain(error)
                post(lambda: self._finish(key, lambda: job.failed(message)))
        else:
            post(lambda: self._finish(key, lambda: job.done(result)))

    @Slot(object, object)
    def _deliver(self, job: Job, callback: Callback) -> None:
        if not job.cancelled.is_set():
            callback()

    def _finish(self, key: Hashable, outcome: Callback) -> None:
        job = self.running.pop(key)
        try:
            outcome()
        finally:
            job.ended()
            self.changed.emit()

    def cancel(self, key: Hashable) -> None:
        """Takes effect at once: nothing more is heard from the job, and it stops at its next report."""
        if key in self.running:
            self._finish(key, self.running[key].cancelled.set)

    def cancel_optional(self) -> None:
        for key in [key for key, job in self.running.items() if job.optional]:
            self.cancel(key)

    def stop_all(self, *, wait_for_all: bool = False) -> None:
        """Before a project closes. A job that ends may start one to store its work: that is waited for."""
        while self.running:
            self.cancel(next(iter(self.running)))
        deadline = time.monotonic() + _EXIT_PATIENCE
        for job, thread in self._threads.items():
            if wait_for_all or not job.optional:
                thread.join(max(0.0, deadline - time.monotonic()))
