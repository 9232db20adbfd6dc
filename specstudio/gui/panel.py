"""A page of the rail: a view with its own messages, which redraws when the project changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from PySide6.QtWidgets import QStackedWidget, QWidget
from shiboken6 import isValid

from specstudio.gui.widgets.layout import column
from specstudio.gui.widgets.view import Context, View
from specstudio.gui.workspace import Workspace
from specstudio.project.store import Shelf


class Panel(View):
    watched: ClassVar[Sequence[Shelf[Any]]] = ()
    """`refresh` is called when one of these changes, or once the panel is next shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(Context(workspace))
        self._pages = QStackedWidget()
        self.setLayout(column(self.messages, (self._pages, 1), spacing=0, margin=4))
        self._shown_revision: tuple[int, ...] | None = None
        workspace.edited.connect(self._refresh_if_due)
        self.shown.connect(self._refresh_if_due)

    def prepare(self) -> None:
        """Build the tabs that will be on view first."""
        while self.context.preparations:
            self.context.preparations.pop()()

    def refresh(self) -> None:
        """Show the project's present state. Undo and reopening rely on nothing else."""

    def accept_files(self, paths: Sequence[Path]) -> None:
        """Files were dropped on the panel."""
        self.workspace.files_wanted.emit(paths)

    def show_page(self, page: QWidget) -> None:
        """Fill the panel with its working view, or with an `EmptyState`."""
        if self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)

    def discard(self) -> None:
        """With the parts that were never shown. They have no parent, and their slots hold the project."""
        for holder in (self, *self.findChildren(View)):
            for part in vars(holder).values():
                if isinstance(part, QWidget) and isValid(part) and part.parent() is None:
                    part.deleteLater()
        self.deleteLater()

    def _refresh_if_due(self) -> None:
        revision = self.project.revision(*self.watched)
        if self.isVisible() and revision != self._shown_revision:
            self._shown_revision = revision
            self.refresh()
