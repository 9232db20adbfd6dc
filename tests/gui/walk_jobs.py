"""Pacing the window's jobs, so that what the walk does while they run is the same each time."""

import sys
import threading
import time
import traceback

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from specstudio.gui.jobs import JobRunner

_GLANCE = 0.004
_QUIET_TURNS = 3
_LONGEST_DELAY_MS = 500
"""A timer up to this long only puts off an answer to the last action, and is waited for."""


class Pacer:
    def __init__(self, monkeypatch, longest_job, patience):
        """Jobs are cancelled after `longest_job` CPU seconds, and must end within `patience` seconds."""
        self.hold = None
        """Where new jobs wait: "before" their work, "after" it with the result in hand, or nowhere."""
        self.capped = 0
        self._longest_job, self._patience = longest_job, patience
        self._busy, self._held = {}, set()
        start = JobRunner.start

        def paced_start(runner, key, job, *others, **options):
            job.work = self._paced(job, job.work, self.hold)
            return start(runner, key, job, *others, **options)

        monkeypatch.setattr(JobRunner, "start", paced_start)

    def _paced(self, job, work, hold):
        def wait(place):
            if hold == place:
                self._held.add(job)
                while self._holds(job) and not job.cancelled.wait(_GLANCE):
                    pass
                self._held.discard(job)

        def paced(progress):
            self._busy[job] = threading.get_ident()
            try:
                wait("before")
                result = work(progress)
                wait("after")
                return result
            finally:
                del self._busy[job]

        return paced

    def _holds(self, job):
        return self.hold is not None and job in self._held and not job.cancelled.is_set()

    def _working(self, running):
        """A job that gives way to a held one, or waits for a held edit, is as good as held."""
        due = [job for job in running.values() if not job.waits_for]
        if any(job.is_edit and self._holds(job) for job in list(self._held)):
            due = [job for job in due if not (job.is_edit or job.optional)]
        return {job for job in (*due, *list(self._busy)) if not self._holds(job)}

    def settle(self, window):
        """Until all is drawn and every job has ended or is held. Raises TimeoutError if one never ends."""
        deadline, cap = time.monotonic() + self._patience, time.process_time() + self._longest_job
        running, quiet = window.jobs.running, 0
        while quiet < _QUIET_TURNS:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            working = self._working(running)
            quiet = 0 if working else quiet + 1
            if quiet == _QUIET_TURNS and not self._held and any(map(_is_due, window.findChildren(QTimer))):
                quiet = 0
            if time.monotonic() > deadline:
                raise TimeoutError(f"a job never ended:\n{''.join(map(self._whereabouts, working))}")
            if time.process_time() > cap:
                for key in [key for key, job in running.items() if job.optional and job in working]:
                    self.capped += 1
                    window.jobs.cancel(key)
            if not quiet:
                time.sleep(_GLANCE)

    def _whereabouts(self, job):
        frame = sys._current_frames().get(self._busy.get(job))
        return f"{job.title}\n{''.join(traceback.format_stack(frame)) if frame else ''}"


def _is_due(timer):
    return timer.isActive() and timer.isSingleShot() and timer.interval() <= _LONGEST_DELAY_MS
