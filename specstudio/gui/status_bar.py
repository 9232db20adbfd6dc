"""The running jobs, with their progress and a way to cancel each, and where the work is being stored."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QProgressBar, QStatusBar

from specstudio.gui.jobs import BLINK_MS, JobRunner
from specstudio.gui.widgets.layout import boxed, button, keeping_room, menu_button, row
from specstudio.gui.widgets.text import ElidedLabel, Text, menu_text, tooltip
from specstudio.project.guide import GUIDE
from specstudio.project.home import is_unnamed
from specstudio.project.store import Project

_STORED, _GONE, _NAME = "All edits are stored", "The project's file is gone", "Name this project…"


class StatusBar(QStatusBar):
    """Each part keeps its room while it has nothing to show, so that Cancel is always in the one place."""

    def __init__(self, jobs: JobRunner, name_project: Callable[[], object]) -> None:
        super().__init__()
        self._jobs = jobs
        self.activity = ElidedLabel()
        self.progress = keeping_room(QProgressBar(maximum=1000, textVisible=False))
        self.progress.setFixedSize(140, 12)
        self.cancel = keeping_room(
            button("Cancel", jobs.cancel_for_user, "Stop the job named on the left, and no other (Esc).")
        )
        self.job_menu = QMenu(self)
        self.job_menu.aboutToShow.connect(self._list_jobs)
        self.all_jobs = keeping_room(menu_button("99 jobs", self.job_menu, "See every job, or cancel one."))
        self.notice, self.place = Text(_GONE, bold=True, wrap=False), Text(_STORED, quiet=True, wrap=False)
        self.notice.setStyleSheet("background: rgba(230, 159, 0, 110); border-radius: 3px; padding: 1px 8px")
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.ensurePolished()
        self.name_project = button(_NAME, name_project, "Choose where the project is kept.")
        for widget in (self.all_jobs, self.notice, self.place, self.name_project):
            keeping_room(widget).setFixedWidth(widget.sizeHint().width())
        self.controls = self.cancel, self.all_jobs, self.name_project
        about_jobs = (self.activity, 1), self.progress, self.cancel, self.all_jobs
        self.addPermanentWidget(boxed(row(*about_jobs, self.notice, self.place, self.name_project)), 1)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(6, 0, 6, 0)
        self.setFixedHeight(self.cancel.sizeHint().height() + 4)
        self._delay = QTimer(self, singleShot=True, interval=BLINK_MS)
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
        running = self._jobs.in_order()
        self.progress.setVisible(bool(running))
        self.cancel.setVisible(any(job.optional for job in running))
        self.all_jobs.setVisible(len(running) > 1)
        self.all_jobs.setText(f"{len(running)} jobs")
        self.activity.set_text(running[0].status if running else "")
        if running:
            # A job that reports no fraction gets the bar that only shows that it is alive.
            self.progress.setMaximum(1000 if running[0].fraction else 0)
            # Otherwise setValue paints at once, and with it all else in the window that is due.
            self.progress.setUpdatesEnabled(False)
            self.progress.setValue(int(1000 * running[0].fraction))
            self.progress.setUpdatesEnabled(True)
        else:
            self.job_menu.hide()

    def _list_jobs(self) -> None:
        self.job_menu.clear()
        for job in self._jobs.in_order():
            name = menu_text(f"“{job.title}”")
            state = "waiting" if job.waits_for else f"{job.fraction:.0%}"
            text = f"Cancel {name}" if job.optional else f"{name} cannot be cancelled"
            action = self.job_menu.addAction(f"{text}\t{state}", partial(self._jobs.cancel_for_user, job))
            action.setEnabled(job.optional)
            if job.waits_for:
                self.job_menu.addAction(f"Start {name} now", partial(self._jobs.ask_for, job))

    def show_project(self, project: Project) -> None:
        guide, gone = project.get(GUIDE), not project.is_stored()
        self.notice.setText(_GONE if gone else guide.notice if guide else "")
        self.notice.setVisible(gone or guide is not None)
        self.place.setText("" if gone or project.is_empty() else _STORED)
        self.place.setToolTip(tooltip(str(project.path)))
        self.name_project.setText("Save it again…" if gone else _NAME)
        self.name_project.setVisible(gone or (is_unnamed(project.path) and not project.is_empty()))
