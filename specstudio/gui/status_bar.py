"""The running job, with its progress and a Cancel button, and where the work is being stored."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from specstudio.gui.jobs import JobRunner
from specstudio.gui.widgets.layout import button
from specstudio.gui.widgets.text import ElidedLabel, Text, tooltip
from specstudio.project.guide import GUIDE
from specstudio.project.home import is_unnamed
from specstudio.project.store import Project

_FLICKER_MS = 150


class StatusBar(QStatusBar):
    def __init__(self, jobs: JobRunner, name_project: Callable[[], object]) -> None:
        super().__init__()
        self._jobs = jobs
        self.activity = ElidedLabel()
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedSize(180, 12)
        self.cancel = button("Cancel", jobs.cancel_optional, "Stop what is running (Esc).")
        self.notice, self.place = Text(bold=True, wrap=False), Text(quiet=True, wrap=False)
        self.notice.setObjectName("notice")
        self.name_project = button("", name_project, "Choose where the project is kept.")
        self.addWidget(self.activity, 1)
        for widget in (self.progress, self.cancel, self.notice, self.place, self.name_project):
            self.addPermanentWidget(widget)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(0, 0, 6, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        # A job that is over in a blink is not shown at all.
        self._delay = QTimer(self, singleShot=True, interval=_FLICKER_MS)
        self._delay.timeout.connect(self._show_jobs)
        jobs.changed.connect(self._jobs_changed)
        self._show_jobs()

    def _jobs_changed(self) -> None:
        if self.progress.isVisible() or not self._jobs.running:
            self._delay.stop()
            self._show_jobs()
        elif not self._delay.isActive():
            self._delay.start()

    def _show_jobs(self) -> None:
        running = list(self._jobs.running.values())
        self.progress.setVisible(bool(running))
        self.cancel.setVisible(any(job.optional for job in running))
        text = ""
        if running:
            job = running[0]
            text = job.title if job.message in ("", job.title) else f"{job.title}: {job.message}"
            text += f" (and {len(running) - 1} more)" if len(running) > 1 else ""
            self.progress.setValue(int(1000 * job.fraction))
        self.activity.set_text(text)

    def show_project(self, project: Project) -> None:
        guide, gone = project.get(GUIDE), not project.is_stored()
        self.notice.setText("The project's file is gone" if gone else guide.notice if guide else "")
        self.notice.setVisible(gone or guide is not None)
        self.place.setText("" if gone or project.is_empty() else "All edits are stored")
        self.place.setToolTip(tooltip(str(project.path)))
        self.name_project.setText("Save it again…" if gone else "Name this project…")
        self.name_project.setVisible(gone or (is_unnamed(project.path) and not project.is_empty()))
