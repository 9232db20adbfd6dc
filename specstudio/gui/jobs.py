"""The one job runner: every long task runs in a worker thread and reports back on the GUI thread."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot

from specstudio.engine.errors import InputError
from specstudio.engine.progress import Cancelled, Progress

Callback = Callable[[], object]
BLINK_MS = 150
"""A job that is over sooner than this is not shown at all."""
TURN_MS = 1
"""A timer this long fires after the input and drawing that are due. One of 0 may fire before."""
_LONGEST_FRAME = 0.1
"""Seconds that a job waits for the window to be drawn."""
_REPORT_INTERVAL = 0.05
"""Seconds between two redraws of the progress bar."""
_EXIT_PATIENCE = 5.0
"""Seconds to wait for jobs to store their work before a project closes."""


def ignore(*_: object) -> None:
    """A callback for what nobody needs to hear."""


def in_turns(owner: QObject, step: Callback, *later: Callback) -> None:
    """Each in its own turn of the event loop, for steps that together would stall the window.

    They end once the owner is deleted, or silenced as the workspace of a closed project is.
    """
    if owner.signalsBlocked():
        return
    step()
    if later:
        timer = QTimer(owner, singleShot=True, interval=TURN_MS)
        timer.timeout.connect(timer.deleteLater)
        timer.timeout.connect(lambda: in_turns(owner, *later))
        timer.start()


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
    asked: bool = True
    """False for heavy work that no click asked for. It gives way to the user's jobs, and then begins anew."""
    kept: str = ""
    """A sentence on what a stop leaves behind, if the job stores as it goes."""
    is_edit: bool = False
    """Later edits, and whatever else the user starts later, wait for it, as if it had been made at once."""
    fraction: float = 0.0
    message: str = ""
    waits_for: str = ""
    """The title of the job to which this one is giving way."""
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def is_users(self) -> bool:
        return self.optional and self.asked

    @property
    def status(self) -> str:
        if self.waits_for:
            return f"{self.title}: waiting for “{self.waits_for}”"
        return self.title if self.message in ("", self.title) else f"{self.title}: {self.message}"


class _Reporter(Progress):
    def __init__(self, job: Job, post: Callable[[Callback], None], moved: Callback) -> None:
        self._job, self._post, self._moved = job, post, moved
        self._last_shown = 0.0

    def report(self, fraction: float, message: str = "") -> None:
        if self._job.cancelled.is_set() or self._job.waits_for:
            raise Cancelled
        self._job.fraction, self._job.message = fraction, message or self._job.message
        if time.monotonic() - self._last_shown > _REPORT_INTERVAL:
            self._last_shown = time.monotonic()
            self._post(self._moved)

    def partial(self, result: object) -> None:
        self.report(self._job.fraction)
        self._post(lambda: self._job.partial(result))


def _give_way(job: Job, progress: Progress) -> Any:
    """Unwound and begun anew, not paused: a paused job might hold a lock that the user's job needs."""
    while not job.cancelled.is_set():
        if job.waits_for:
            job.fraction = 0.0
            job.cancelled.wait(_REPORT_INTERVAL)
        else:
            with suppress(Cancelled):
                return job.work(progress)
    raise Cancelled


class JobRunner(QObject):
    changed = Signal()
    """A job started, moved on or ended."""
    starting = Signal(str)
    """With the job's title."""
    dropped = Signal(str, str)
    """The title of a job that was stopped and that the user would miss, and the sentences that say so."""
    _posted = Signal(object, object)
    _outran = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: dict[Hashable, Job] = {}
        self._threads: dict[Job, threading.Thread] = {}
        self._told_of: WeakSet[Job] = WeakSet()
        self._drawn, self._frame = threading.Event(), QTimer(self, singleShot=True, interval=TURN_MS)
        self._frame.timeout.connect(self._drawn.set)
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._outran.connect(self._tell_of_finish, Qt.ConnectionType.QueuedConnection)

    def in_order(self) -> list[Job]:
        """The user's jobs, then others that can be cancelled, then redraws; of each kind the newest first."""
        newest_first = reversed(self.running.values())
        return sorted(newest_first, key=lambda job: (not job.is_users, not job.optional))

    def start(self, key: Hashable, job: Job) -> None:
        """Run a job, in place of any earlier one with the same key."""
        self.starting.emit(job.title)
        self.cancel(key, "to start again" if self.title_of(key) == job.title else f"for “{job.title}”")
        self.running[key] = job
        self._settle_turns()
        waits = job.is_edit or job.optional
        ahead = [its for older, its in self._threads.items() if waits and older.is_edit]
        thread = threading.Thread(target=self._work, args=(key, job, ahead), name=job.title, daemon=True)
        self._threads = {older: its for older, its in self._threads.items() if its.is_alive()} | {job: thread}
        self._drawn.clear()
        self._frame.start()
        thread.start()

    @property
    def is_editing(self) -> bool:
        return any(job.is_edit for job in self.running.values())

    def title_of(self, key: Hashable) -> str:
        return self.running[key].title if key in self.running else ""

    def _settle_turns(self) -> None:
        ahead = next((job.title for job in self.in_order() if job.is_users), "")
        for job in self.running.values():
            job.waits_for = "" if job.asked else ahead
        self.changed.emit()

    def ask_for(self, job: Job) -> None:
        """Let a job that is giving way run now, as one of the user's."""
        job.asked = True
        self._settle_turns()

    def _work(self, key: Hashable, job: Job, ahead: list[threading.Thread]) -> None:
        def post(callback: Callback) -> None:
            if not job.cancelled.is_set():
                self._posted.emit(job, callback)

        # Drawing asks for the interpreter hundreds of times, and takes several times as long beside a job.
        self._drawn.wait(_LONGEST_FRAME)
        for edit in ahead:
            edit.join()
        try:
            progress = _Reporter(job, post, self.changed.emit)
            result = job.work(progress) if job.asked else _give_way(job, progress)
        except Exception as error:  # noqa: BLE001 - every failure must reach the panel
            if not job.cancelled.is_set():
                message = explain(error)
                post(lambda: self._finish(key, lambda: job.failed(message)))
        else:
            post(lambda: self._finish(key, lambda: job.done(result)))
            # The window may have gone by now.
            with suppress(RuntimeError):
                self._outran.emit(job)

    @Slot(object, object)
    def _deliver(self, job: Job, callback: Callback) -> None:
        if not job.cancelled.is_set():
            callback()

    @Slot(object)
    def _tell_of_finish(self, job: Job) -> None:
        if job in self._told_of and job.is_users:
            text = f"“{job.title}” finished before it could be stopped. What it stores or writes is kept."
            self.dropped.emit(job.title, text)

    def _finish(self, key: Hashable, outcome: Callback) -> None:
        job = self.running.pop(key)
        try:
            outcome()
        finally:
            job.ended()
            self._settle_turns()

    def _stop(self, key: Hashable, why: str, *, tell: bool) -> None:
        """Takes effect at once: nothing more is heard from the job, and it stops at its next report."""
        job = self.running[key]
        self._finish(key, job.cancelled.set)
        if tell:
            self._told_of.add(job)
            stopped = filter(None, (f"Stopped “{job.title}”", job.fraction and f"at {job.fraction:.0%}", why))
            kept = job.kept or "Its unfinished work was dropped; earlier results are kept."
            self.dropped.emit(job.title, f"{' '.join(map(str, stopped))}. {kept}")

    def cancel(self, key: Hashable, why: str = "") -> None:
        """If it is one of the user's jobs, they are told."""
        if key in self.running:
            self._stop(key, why, tell=self.running[key].is_users)

    def cancel_for_user(self, job: Job | None = None) -> None:
        """One job alone: by default the first `in_order`, which the status bar names."""
        job = job or next(iter(self.in_order()), None)
        for key in [key for key, other in self.running.items() if other is job and job.optional]:
            self._stop(key, "", tell=True)

    def stop_all(self, *, wait_for_all: bool = False) -> None:
        """Before a project closes. A job that ends may start one to store its work: that is waited for."""
        while self.running:
            self.cancel(next(iter(self.running)), "to close its project")
        # A job that outlasts its project stores nothing, so it must not be said to have finished.
        self._told_of.clear()
        self._drawn.set()
        deadline = time.monotonic() + _EXIT_PATIENCE
        for job, thread in self._threads.items():
            if wait_for_all or not job.optional:
                thread.join(max(0.0, deadline - time.monotonic()))
        # A job's functions hold its panel, and so the project.
        self._threads = {job: thread for job, thread in self._threads.items() if thread.is_alive()}
