"""Labels that show text as it is. Qt would otherwise read a star called "<b>" as markup."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy


def tooltip(text: str) -> str:
    return f"<p>{html.escape(text)}</p>".replace("\n", "<br>") if text else ""


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


class Text(QLabel):
    def __init__(self, text: str = "", *, bold: bool = False, quiet: bool = False, wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        if bold:
            font = self.font()
            font.setBold(True)
            self.setFont(font)
        if quiet:
            self.setForegroundRole(QPalette.ColorRole.PlaceholderText)


def heading(text: str) -> Text:
    """Above a group of settings."""
    label = Text(text, bold=True)
    label.setContentsMargins(0, 6, 0, 0)
    return label


class ElidedLabel(Text):
    """One line that gives way when room is short, and shows all of itself as a tooltip."""

    def __init__(self, text: str = "", *, bold: bool = False, quiet: bool = False) -> None:
        super().__init__(bold=bold, quiet=quiet, wrap=False)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.set_text(text)

    def set_text(self, text: str) -> None:
        self.setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment(), shown)
