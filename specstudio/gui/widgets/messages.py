"""The messages of a panel or a part of one, each under a name, so that it can be replaced and cleared."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from specstudio.gui.widgets.message_bar import BAR_NAME, MessageBar
from specstudio.gui.widgets.message_tile import Level, Message
from specstudio.project.results import Staleness

Remedy = tuple[str, Callable[[], object]]
"""The text of a button, and what it does."""


class Messages(QWidget):
    """It has no height. While the part that holds it is on view, the window's bar shows its messages."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Message] = {}
        self._bar: MessageBar | None = None
        self.setFixedHeight(0)
        self.changed.connect(self._post)

    def info(self, name: str, text: str, *remedies: Remedy) -> None:
        self._show(name, "info", text, remedies)

    def warning(self, name: str, text: str, *remedies: Remedy) -> None:
        self._show(name, "warning", text, remedies)

    def error(self, name: str, text: str, *remedies: Remedy) -> None:
        self._show(name, "error", text, remedies)

    def stale(self, reason: Staleness | str | None, recompute: Remedy) -> None:
        """Show a result's `staleness`, or with None that it is current. It cannot be dismissed."""
        self._show("stale", "warning", str(reason or ""), (recompute,), closable=False)

    def text(self, name: str) -> str:
        return self.shown[name].text if name in self.shown else ""

    def clear(self, *names: str) -> None:
        if [self.shown.pop(name) for name in set(names) & set(self.shown)]:
            self.changed.emit()

    def _show(
        self, name: str, level: Level, text: str, remedies: Sequence[Remedy], closable: bool = True
    ) -> None:
        """Empty text clears the message."""
        message = Message(level, text, dict(remedies), partial(self.clear, name) if closable else None)
        if not text:
            self.clear(name)
        elif name in self.shown and self.shown[name].content == message.content:
            self.shown[name].remedies = message.remedies
        else:
            self.shown[name] = message
            self.changed.emit()

    def _post(self) -> None:
        said = list(self.shown.values()) if self.isVisible() else []
        if said and self._bar is None:
            self._bar = self.window().findChild(MessageBar, BAR_NAME)
        if self._bar is not None:
            self._bar.take(self, said)

    def showEvent(self, event: QShowEvent) -> None:
        self.changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        self.changed.emit()
