"""The look of the whole application."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from specstudio.gui.theme import Colour, Theme

_SHEET = """
QPushButton[primary="true"]:enabled {{
    background: #0072b2; color: white; border: 1px solid #005c91; border-radius: 3px; padding: 4px 12px;
}}
QPushButton[primary="true"]:hover, QPushButton[primary="true"]:focus {{
    background: #0b86cc; border-color: {ink};
}}
QFrame[level] {{ border-radius: 3px; }}
#dropdown {{ border: 1px solid {grey}; }}
QFrame[level="info"] {{ background: rgba(86, 180, 233, 50); }}
QFrame[level="warning"] {{ background: rgba(230, 159, 0, 64); }}
QFrame[level="error"] {{ background: rgba(213, 94, 0, 64); }}
#rail {{ background: {rail}; border: none; outline: none; }}
#rail::item {{ padding: 0 0 0 6px; border-left: 3px solid transparent; color: {ink}; }}
#rail::item:hover {{ background: rgba(128, 128, 128, 40); }}
#rail::item:selected {{ background: rgba(86, 180, 233, 60); border-left-color: #0b86cc; }}
#rail::item:selected:focus {{ background: rgba(86, 180, 233, 110); }}
QCheckBox::indicator:unchecked, QAbstractItemView::indicator:unchecked {{
    width: 12px; height: 12px; border: 1px solid {grey}; background: {base};
}}
#target {{ border: 1px solid {grey}; border-radius: 8px; background: {base}; }}
#target:hover {{ border: 2px solid #0b86cc; }}
#notice {{ background: rgba(230, 159, 0, 110); border-radius: 3px; padding: 1px 8px; }}
"""


def apply_style(dark: bool | None = None) -> None:
    """None follows the system."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    theme = Theme(application.styleHints().colorScheme() == Qt.ColorScheme.Dark if dark is None else dark)
    palette = theme.palette()
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(
        _SHEET.format(
            ink=palette.text().color().name(),
            grey=theme.colour(Colour.GREY).name(),
            base=theme.background.name(),
            rail=palette.window().color().darker(108).name(),
        )
    )
