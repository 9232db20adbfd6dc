"""A menu bar, made from data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

Command = tuple[str, str, Callable[[], object]]
"""Text, keys separated by spaces, and the action."""
Submenu = tuple[str, Callable[[QMenu], None]]
"""Text, and what fills it each time it opens."""
Menus = Mapping[str, Sequence[Command | Submenu | None]]
"""Entries by the menu's title. None is a separator."""


def build_menus(bar: QMenuBar, menus: Menus) -> dict[str, QAction]:
    """Returns the actions by their plain text."""
    actions = {}
    for title, entries in menus.items():
        menu = bar.addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif len(entry) == 2:
                submenu = menu.addMenu(entry[0])
                submenu.aboutToShow.connect(partial(_refill, submenu, entry[1]))
            else:
                text, keys, command = entry
                actions[text.replace("&", "")] = action = menu.addAction(text)
                action.setShortcuts([QKeySequence(key) for key in keys.split()])
                action.triggered.connect(lambda _=False, command=command: command())
    return actions


def _refill(menu: QMenu, fill: Callable[[QMenu], None]) -> None:
    menu.clear()
    fill(menu)
    if menu.isEmpty():
        menu.addAction("None").setEnabled(False)
