"""A panel's messages, each under a name, so that it can be replaced, cleared and tested."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from specstudio.gui.widgets.layout import button, column, row
from specstudio.gui.widgets.text import Text
from specstudio.project.results import Staleness

Remedy = tuple[str, Callable[[], object]]
"""The text of a button, and what it does."""

_SIGNS = {"info": "ℹ", "warning": "⚠", "error": "✖"}


class _Message(QFrame):
    def __init__(
        self, level: str, text: str, remedies: Sequence[Remedy], close: Callable[[], None] | None
    ) -> None:
        super().__init__()
        self.setProperty("level", level)
        self.content = level, text, [name for name, _ in remedies]
        self.remedies = dict(remedies)
        label = Text(text)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = {name: button(name, lambda name=name: self.remedies[name]()) for name, _ in remedies}  # type: ignore[misc]
        parts = row(Text(_SIGNS[level], wrap=False), (label, 1), *self.buttons.values(), margin=3)
        parts.setContentsMargins(8, 2, 3, 2)
        if close is not None:
            dismiss = QToolButton(autoRaise=True)
            dismiss.setText("×")
            dismiss.setToolTip("Dismiss")
            dismiss.clicked.connect(lambda: close())
            parts.addWidget(dismiss)
        self.setLayout(parts)


class Messages(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, _Message] = {}
        self._column = column(spacing=3)
        self.setLayout(self._column)
        self.hide()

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
        return self.shown[name].content[1] if name in self.shown else ""

    def clear(self, *names: str) -> None:
        for name in names:
            if message := self.shown.pop(name, None):
                message.hide()
                message.deleteLater()
        self.setVisible(bool(self.shown))

    def _show(
        self, name: str, level: str, text: str, remedies: Sequence[Remedy], closable: bool = True
    ) -> None:
        """Empty text clears the message."""
        if name in self.shown and self.shown[name].content == (level, text, [label for label, _ in remedies]):
            self.shown[name].remedies = dict(remedies)
            return
        self.clear(name)
        if text:
            self.shown[name] = _Message(
                level, text, remedies, partial(self.clear, name) if closable else None
            )
            self._column.addWidget(self.shown[name])
            self.show()
