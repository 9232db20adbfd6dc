"""One message, and how it looks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Literal

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolButton, QWidget

from specstudio.gui.theme import Colour, Theme
from specstudio.gui.widgets.layout import button, row
from specstudio.gui.widgets.text import Readout, Text, menu_text

Level = Literal["error", "warning", "info", "quiet"]
SIGNS: dict[Level, str] = {"error": "✖", "warning": "⚠", "info": "ℹ", "quiet": ""}
"""The gravest first."""
TILE_LINES = 2
_TINTS = {"error": Colour.RED, "warning": Colour.ORANGE, "info": Colour.BLUE}


@dataclass(eq=False)
class Message:
    level: Level
    text: str
    remedies: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    dismiss: Callable[[], object] | None = None
    """None for one that stays for as long as it is true."""
    number: int = field(default_factory=count().__next__)
    """Higher for a newer one."""

    @property
    def content(self) -> tuple[Level, str, list[str]]:
        return self.level, self.text, list(self.remedies)


class MessageTile(QWidget):
    clicked = Signal()
    acting = Signal()
    """A remedy is about to be applied."""

    def __init__(self, message: Message, *, whole: bool = False) -> None:
        """Cut to the lines of the bar, unless it is to be `whole`."""
        super().__init__()
        self.message = message
        quiet = message.level == "quiet"
        self.label = (Text if whole else partial(Readout, lines=TILE_LINES))(message.text, quiet=quiet)
        self.label.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        if whole:
            self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self.label.setMinimumWidth(1)
        self.buttons = [button(menu_text(name), partial(self._apply, name)) for name in message.remedies]
        sign = [] if quiet else [Text(SIGNS[message.level], wrap=False)]
        parts = row(*sign, (self.label, 1), *self.buttons, spacing=4)
        parts.setContentsMargins(2 if quiet else 6, 4 * whole, 3, 4 * whole)
        if dismiss := message.dismiss:
            cross = QToolButton(autoRaise=True)
            cross.setText("×")
            cross.setToolTip("Dismiss")
            cross.clicked.connect(lambda: dismiss())
            parts.addWidget(cross)
        self.setLayout(parts)

    def _apply(self, name: str) -> None:
        self.acting.emit()
        self.message.remedies[name]()

    def paintEvent(self, event: QPaintEvent) -> None:
        if tint := _TINTS.get(self.message.level):
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(Theme.current().colour(tint, 0.14 if tint is Colour.BLUE else 0.25))
                painter.drawRoundedRect(self.rect(), 3, 3)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
