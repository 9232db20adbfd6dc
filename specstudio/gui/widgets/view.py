"""What a panel and each of its parts can do: read the project, run jobs, give messages and export."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from specstudio.engine.progress import Progress
from specstudio.gui import dialogs
from specstudio.gui.jobs import Callback, Job, ignore
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.veil import Veil
from specstudio.gui.workspace import Workspace
from specstudio.io.atomic import check_output

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Context:
    """All that a part of a panel is given of it. Those who share one share their messages and job names."""

    workspace: Workspace
    messages: Messages = field(default_factory=Messages)
    preparations: list[Callback] = field(default_factory=list)
    """What the panel's first showing will need, and can be done a frame before it."""


class View(QWidget):
    """An InputError raised by any click is shown in `messages`, under "error"."""

    shown = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context, self.messages = context, context.messages
        self.workspace, self.project = context.workspace, context.workspace.project

    def showEvent(self, event: QShowEvent) -> None:
        # Through a signal, because an exception that escapes an override can crash PySide.
        self.shown.emit()

    def run(
        self,
        name: str,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] = ignore,
        *,
        partial: Callable[[Any], object] = ignore,
        ended: Callable[[], object] = ignore,
        optional: bool = True,
        asked: bool = True,
        kept: str = "",
        is_edit: bool = False,
        over: Iterable[QWidget] = (),
    ) -> None:
        """Start a job in place of this panel's earlier one of that name. A failure shows under the name.

        The plots or tables in `over` say that they are being computed until it ends. `Job` has the rest.
        """
        if self.workspace.signalsBlocked():
            return  # The project has been closed, and this view is about to go.
        # An error stays until the user tries something else, and is not swept away by a redraw.
        self.messages.clear(name, *["error"] * (optional and asked))

        def failed(text: str) -> None:
            self.messages.error(name, text)

        job = Job(title, work, done, partial, failed, ended, optional, asked, kept, is_edit)
        self.workspace.jobs.start((self.context, name), job)
        for widget in over:
            Veil(widget, self.workspace.jobs, job)

    def is_running(self, name: str) -> bool:
        return (self.context, name) in self.workspace.jobs.running

    def cancel(self, name: str) -> None:
        self.workspace.jobs.cancel((self.context, name))

    def ask_output(self, title: str, stem: str, formats: dialogs.Formats) -> Path | None:
        from specstudio.project.sources import input_paths

        if path := dialogs.ask_save_path(self, title, stem, formats):
            check_output(path, input_paths(self.project) if path.exists() else ())
        return path

    def export(
        self, title: str, stem: str, formats: dialogs.Formats, write: Callable[[Path], str | None]
    ) -> None:
        """Ask for a file name, and `write`."""
        if path := self.ask_output(title, stem, formats):
            self.write(path, write)

    def write(self, path: Path, write: Callable[[Path], str | None]) -> None:
        """Write in a job, and say so, adding any remark that `write` returns."""

        def done(remark: str | None) -> None:
            self.messages.info("saved", f"Saved {path}. {remark or ''}".strip())

        self.run(f"export {path}", f"Writing {path.name}", lambda _: write(path), done)


def view_of(widget: QWidget) -> View:
    """The nearest view that holds a widget."""
    parent: QWidget | None = widget
    while parent is not None and not isinstance(parent, View):
        parent = parent.parentWidget()
    assert parent is not None
    return parent
