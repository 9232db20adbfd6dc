"""Rows, columns, splitters and buttons, each in one call."""

from collections.abc import Callable
from typing import Literal, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from specstudio.gui.widgets.splitter import Splitter
from specstudio.gui.widgets.text import tooltip

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
STRETCH: Literal["stretch"] = "stretch"
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | Literal["stretch"]
"""A tuple gives a part its share of the spare room."""
SETTINGS_WIDTH = 268
_PRIMARY = """
QPushButton:enabled {
    background: #0072b2; color: white; border: 1px solid #005c91; border-radius: 3px; padding: 4px 12px;
}
QPushButton:enabled:hover, QPushButton:enabled:focus { background: #0b86cc; border-color: palette(text); }
"""


def _fill(box: Box, parts: tuple[Part, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if isinstance(item, QWidget):
            box.addWidget(item, share)
        elif isinstance(item, QLayout):
            box.addLayout(item, share)
        else:
            box.addStretch(1)
    return box


def row(*parts: Part, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, spacing, margin)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def keeping_room(widget: Widget) -> Widget:
    """For a control that comes and goes: hidden, it leaves a gap, so that its neighbours stay put."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)
    return widget


def split(*parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Widgets with their shares of the room, which the user can change."""
    return Splitter(parts, vertical=vertical)


def menu_button(text: str, menu: QMenu, tip: str = "") -> QPushButton:
    widget = button(text, lambda: None, tip)
    widget.setMenu(menu)
    return widget


def settings_column(*parts: Part) -> QScrollArea:
    """The narrow column at a panel's left, which scrolls when the window is short."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFixedWidth(SETTINGS_WIDTH)
    content = boxed(column(*parts, STRETCH, margin=2))
    # Without this, one long entry would push the column's right edge out of sight.
    content.setMinimumWidth(1)
    area.setWidget(content)
    return area


def button(text: str, action: Callable[[], object], tip: str = "", *, primary: bool = False) -> QPushButton:
    """`primary` marks the one button that moves the work on."""
    widget = QPushButton(text)
    widget.setToolTip(tooltip(tip))
    widget.setProperty("primary", primary)
    if primary:
        widget.setStyleSheet(_PRIMARY)
    # So that Enter presses it too.
    widget.setAutoDefault(True)
    widget.clicked.connect(lambda: action())
    return widget
