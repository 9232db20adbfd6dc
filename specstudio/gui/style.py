"""The look of the whole application.

It has no style sheet, which would slow the making of every widget. The few that need one have their own.
"""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QLabel

from specstudio.gui.theme import Colour, Theme

_TICKED = ("QCheckBox", "QListWidget", "QTableWidget")


def apply_style(dark: bool | None = None) -> None:
    """None follows the system."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    theme = Theme(application.styleHints().colorScheme() == Qt.ColorScheme.Dark if dark is None else dark)
    # Setting it again would restyle every widget again.
    if application.style().name() != "fusion":
        application.setStyle("Fusion")
    application.setPalette(palette := theme.palette())
    if theme.dark:
        # Fusion outlines a tick box in a darker shade of the window, which on a dark one cannot be seen.
        palette.setColor(QPalette.ColorRole.Window, theme.colour(Colour.GREY))
    for kind in _TICKED:
        application.setPalette(palette, kind)  # type: ignore[arg-type]  # The stub asks for bytes.
    for widget in application.allWidgets():
        # A sheet keeps the colours that it was set under.
        if sheet := widget.styleSheet():
            widget.setStyleSheet(sheet)
        # So does a link.
        if isinstance(widget, QLabel) and widget.textFormat() == Qt.TextFormat.RichText:
            text = widget.text()
            widget.clear()
            widget.setText(text)
