"""Finding the controls on view, by their Qt classes alone, and giving them lasting names."""

import re
from collections import Counter
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollBar,
    QSplitterHandle,
    QTabBar,
    QTextBrowser,
    QToolButton,
    QWidget,
)

from specstudio.gui.widgets.view import View

KINDS = {
    QAbstractButton: "button",
    QComboBox: "choice",
    QLineEdit: "field",
    QPlainTextEdit: "field",
    QAbstractSpinBox: "spinner",
    QAbstractSlider: "slider",
    QHeaderView: "header",
    QAbstractItemView: "rows",
    QGraphicsView: "plot",
    QSplitterHandle: "splitter",
    QTextBrowser: "page",
    QTabBar: "tab",
}
_CHILDREN = Qt.FindChildOption.FindDirectChildrenOnly
_FORBIDDEN = re.compile("dask|scheduler", re.IGNORECASE)


class Control(NamedTuple):
    name: str
    kind: str
    widget: object
    part: object = None
    """The place of a tab, or the action of a menu."""


def plain(text):
    """Without the counts, dates and names that change as the work goes on."""
    return re.sub(r"\d[\d,.:-]*", "#", re.split(r": |\t|\n|^/", text.replace("&", ""))[0])[:40]


def controls_in(top, place):
    """All that a person could use now, scrolling if need be."""
    found, counts = [], Counter()

    def visit(widget, path):
        kind = next((kind for cls, kind in KINDS.items() if isinstance(widget, cls)), None)
        if kind == "tab":
            found.extend(
                Control(f"{path} > tab {plain(widget.tabText(index)).split(' (')[0]}", kind, widget, index)
                for index in range(widget.count())
                if widget.isTabEnabled(index) and widget.isTabVisible(index)
            )
            return
        if kind and not isinstance(widget, QScrollBar):
            label = widget.text() if kind == "button" else "" if kind == "plot" else widget.accessibleName()
            if _FORBIDDEN.search(label):
                return
            if isinstance(widget, QPushButton | QToolButton) and widget.menu():
                # Its text is often what was last chosen.
                kind, label = "menu", ""
            name = f"{path} > {kind} {plain(label)}".strip()
            counts[name] += 1
            found.append(Control(name if label else f"{name} {counts[name]}", kind, widget))
        if isinstance(widget, View):
            path = f"{place} > {type(widget).__name__}"
        for shortcut in widget.findChildren(QShortcut, options=_CHILDREN):
            if shortcut.isEnabled():
                found.append(
                    Control(f"{path} > key {shortcut.key().toString()}", "shortcut", widget, shortcut.key())
                )
        for child in widget.findChildren(QWidget, options=_CHILDREN):
            if child.isVisible() and child.isEnabled() and not child.isWindow():
                visit(child, path)

    visit(top, place)
    return found


def entries_of(menu, place):
    return [
        Control(f"{place} > {plain(action.text())}", "entry", menu, action)
        for action in menu.actions()
        if action.isEnabled() and action.isVisible() and not action.isSeparator()
    ]
