"""Labels that show text as it is. Qt would otherwise read a star called "<b>" as markup."""

import html
from bisect import bisect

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


class Readout(Text):
    """Text that changes, in a fixed number of lines, so that nothing round it moves.

    What does not fit ends in "…", and the tooltip then has all of it.
    """

    def __init__(self, text: str = "", *, lines: int, bold: bool = False, quiet: bool = False) -> None:
        super().__init__(text, bold=bold, quiet=quiet, wrap=False)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 1)

    def shown_text(self) -> str:
        text, box = self.text(), self.contentsRect()

        def overflows(words: str) -> bool:
            needed = self.fontMetrics().boundingRect(box, Qt.TextFlag.TextWordWrap, words)
            return needed.height() > box.height() or needed.width() > box.width()

        if not overflows(text):
            return text
        too_many = bisect(range(len(text)), False, key=lambda count: overflows(f"{text[:count]}…"))
        return f"{text[: max(0, too_many - 1)]}…"

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.shown_text()
        self.setToolTip("" if shown == self.text() else tooltip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment() | Qt.TextFlag.TextWordWrap, shown)
