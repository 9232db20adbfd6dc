"""The body of the window: the rail, the bar of messages, and the page on view."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from specstudio.gui.jobs import Callback, Job, JobRunner, in_turns
from specstudio.gui.panel import Panel
from specstudio.gui.panels import PANELS, panel_module
from specstudio.gui.rail import START, Rail
from specstudio.gui.start_screen import StartScreen
from specstudio.gui.tasks import TASKS
from specstudio.gui.widgets.layout import column, row
from specstudio.gui.widgets.message_bar import MessageBar
from specstudio.gui.widgets.message_tile import Message
from specstudio.gui.widgets.messages import Messages, Remedy
from specstudio.gui.workspace import Workspace
from specstudio.project.guide import GUIDE

_IMPORTING = threading.Lock()
"""Two threads that enter the same packages by different modules can each find the other's half made."""


@cache
def panel_class(name: str) -> Callable[[Workspace], Panel]:
    """Cached, so that the window does not wait for the lock while other panels are imported."""
    with _IMPORTING:
        panel: type[Panel] = getattr(import_module(panel_module(name)), f"{name}Panel")
        from specstudio.io.line_names import naming_list

        # Or else the first plot of a spectrum would read it while it is painted.
        naming_list()
    return panel


class Pages(QWidget):
    workspace: Workspace

    def __init__(self, start: StartScreen, jobs: JobRunner) -> None:
        super().__init__()
        self.start, self._jobs = start, jobs
        self.panels: dict[str, Panel] = {}
        self.task: str | None = None
        """The one that the user is being led through."""
        self.rail, self.message_bar, self.stack = Rail(), MessageBar(), QStackedWidget()
        self.job_messages = Messages()
        """On view on every page, since a job can be stopped from any."""
        self.stack.addWidget(start)
        page = column(self.message_bar, self.job_messages, (self.stack, 1), spacing=0)
        self.setLayout(row(self.rail, (page, 1), spacing=0))
        self.rail.currentTextChanged.connect(self.turn_to)
        self.rail.task_wanted.connect(self.begin_task, Qt.ConnectionType.QueuedConnection)
        start.task_wanted.connect(self.begin_task)
        jobs.starting.connect(self.job_messages.clear)
        jobs.dropped.connect(self.job_messages.info)

    def enter(self, workspace: Workspace) -> None:
        """Show the first screen, and let go of the last project's panels."""
        self.workspace, self.task = workspace, None
        workspace.panel_wanted.connect(self.turn_to)
        workspace.own_result_wanted.connect(self.show_own_result)
        workspace.readings_wanted.connect(self.show_readings)
        self.show_panel(START)
        for panel in self.panels.values():
            panel.discard()
        self.panels = {}
        self._mark_rail()

    def current_name(self) -> str:
        return self.rail.currentItem().text()

    @property
    def messages(self) -> Messages:
        """Those of the page on view."""
        page = self.stack.currentWidget()
        return page.messages if isinstance(page, Panel) else self.start.messages

    def show_failure(self, text: str) -> None:
        self.messages.error("error", text)

    def panel(self, name: str) -> Any:
        """The panel, made on first use."""
        if name not in self.panels:
            self.panels[name] = panel = panel_class(name)(self.workspace)
            self.stack.addWidget(panel)
            panel.messages.changed.connect(self._mark_rail)
            if (guide := self.workspace.project.get(GUIDE)) and name in guide.hints:
                panel.messages.info("hint", guide.hints[name], *self._next_step(name, list(guide.hints)))
        return self.panels[name]

    def show_panel(self, name: str) -> Any:
        self._point_at(name)
        if name == START:
            self.start.list_projects(but=self.workspace.project.path)
        self.message_bar.rest_on(self._guidance(name))
        self.stack.setCurrentWidget(page := self.start if name == START else self.panel(name))
        return page

    def turn_to(self, name: str, *then: Callback) -> None:
        """As `show_panel`, but one that is new is imported in a job, and made and shown between frames.

        `then` follows, even if the user has moved on, but not once the project is closed.
        """
        self._point_at(name)

        def show() -> None:
            # The user may have moved on meanwhile.
            if self.current_name() == name:
                self.show_panel(name)

        def make(_: object) -> None:
            in_turns(
                self.workspace, partial(self.panel, name), lambda: self.panel(name).prepare(), show, *then
            )

        if name == START or name in self.panels:
            in_turns(self.workspace, show, *then)
        else:
            title = f"Opening {name}"
            job = Job(title, lambda _: panel_class(name), make, failed=self.show_failure, optional=False)
            self._jobs.start(job, job)

    def show_own_result(self, name: str) -> None:
        self.turn_to(name, partial(self.workspace.spectrum_wanted.emit, name))

    def show_readings(self) -> None:
        self.turn_to("Data", lambda: self.panel("Data").show_readings())

    def begin_task(self, name: str) -> None:
        self.task = name
        self._mark_rail()
        self.turn_to(TASKS[name].steps[0])

    def _point_at(self, name: str) -> None:
        with QSignalBlocker(self.rail):
            self.rail.setCurrentItem(self.rail.entries[name])

    def _mark_rail(self) -> None:
        """A job may fail in a panel that the user has left."""
        failed = [
            name
            for name, panel in self.panels.items()
            if not panel.isVisible() and any(it.level == "error" for it in panel.messages.shown.values())
        ]
        self.rail.mark(self.task, failed)

    def _next_step(self, name: str, steps: Sequence[str]) -> list[Remedy]:
        return [(f"Next: {it}", partial(self.turn_to, it)) for it in steps[steps.index(name) + 1 :][:1]]

    def _guidance(self, name: str) -> Message:
        steps = TASKS[self.task].steps if self.task else []
        if self.task is None or name not in steps:
            # Opening spectra leads to Data, even from a task that has no step there.
            back = self._next_step(name, [name, *steps]) if name == "Data" else []
            return Message("quiet", PANELS.get(name, ""), dict(back))
        place = f", step {steps.index(name) + 1} of {len(steps)}" if steps[1:] else ""
        text = f"{self.task}{place}. {TASKS[self.task].advice[name]}"
        return Message("quiet", text, dict(self._next_step(name, steps)))
