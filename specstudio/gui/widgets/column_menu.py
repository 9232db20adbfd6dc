"""Menus that are filled as they open, and the choice among a table's columns in one."""

from collections.abc import Callable, Container
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from specstudio.engine.label_text import with_unit
from specstudio.engine.table import DataTable
from specstudio.gui.widgets.text import menu_text, tooltip
from specstudio.project.column_names import column_groups, column_title, column_unit, is_detail

Fill = Callable[[QMenu], object]
_MOST_ENTRIES = 22
"""So that a menu fits a screen of 720 pixels."""
_ARROW_ROOM = 28


def lazy_menu(parent: QWidget, fill: Fill, title: str = "") -> QMenu:
    menu = QMenu(menu_text(title), parent)
    menu.setToolTipsVisible(True)

    def refill() -> None:
        menu.clear()
        for old in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
            old.deleteLater()
        fill(menu)

    menu.aboutToShow.connect(refill)
    return menu


def add_submenu(menu: QMenu, title: str, fill: Fill) -> None:
    menu.addMenu(lazy_menu(menu, fill, title))


def add_entry(
    menu: QMenu, text: str, action: Callable[[], object], checked: bool | None = None, tip: str = ""
) -> None:
    entry = menu.addAction(menu_text(text))
    entry.setCheckable(checked is not None)
    entry.setChecked(bool(checked))
    entry.setToolTip(tooltip(tip))
    entry.triggered.connect(lambda: action())


def add_entries(
    menu: QMenu, texts: dict[str, str], choose: Callable[[str], object], current: str = ""
) -> None:
    """An entry for each key. Too many for one menu are sorted into submenus, as in an encyclopaedia."""
    if len(texts) <= _MOST_ENTRIES:
        for key, text in texts.items():
            add_entry(menu, text, partial(choose, key), key == current or None, key)
        return
    keys = sorted(texts, key=lambda key: texts[key].casefold())
    size = max(_MOST_ENTRIES, -(-len(keys) // _MOST_ENTRIES))
    for part in (keys[start : start + size] for start in range(0, len(keys), size)):
        fill = partial(add_entries, texts={key: texts[key] for key in part}, choose=choose, current=current)
        add_submenu(menu, f"{texts[part[0]][:24]} … {texts[part[-1]][:24]}", fill)


def add_columns(
    menu: QMenu,
    table: DataTable,
    choose: Callable[[str], object],
    current: str = "",
    among: Container[str] | None = None,
) -> None:
    """By their titles and in their groups, which become submenus if there are many columns."""

    def add_group(menu: QMenu, names: list[str]) -> None:
        texts = {name: with_unit(column_title(table, name), column_unit(table, name)) for name in names}
        minor = {name: texts[name] for name in names if name.startswith("e_") or is_detail(name)}
        if len(texts) <= _MOST_ENTRIES // 2 or len(minor) == len(texts):
            minor = {}
        add_entries(menu, {name: text for name, text in texts.items() if name not in minor}, choose, current)
        if minor:
            add_submenu(menu, "Errors and details", lambda more: add_entries(more, minor, choose, current))

    groups = {
        title: offered
        for title, names in column_groups(table).items()
        if (offered := [name for name in names if among is None or name in among])
    }
    is_short = len(groups) == 1 or sum(len(names) + 1 for names in groups.values()) <= _MOST_ENTRIES
    for title, names in groups.items():
        if is_short:
            menu.addSection(title if len(groups) > 1 else "")
            add_group(menu, names)
        else:
            add_submenu(menu, title, partial(add_group, names=names))


class MenuButton(QPushButton):
    """Shows what is chosen in its menu, and shortens that text where room is short."""

    _resized = Signal()

    def __init__(self, fill: Fill, name: str) -> None:
        super().__init__()
        self.shown = ""
        self.setAccessibleName(name)
        self.setMenu(lazy_menu(self, fill))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(2 * _ARROW_ROOM)
        self._resized.connect(self._elide)

    def set_text(self, text: str) -> None:
        self.shown = text
        self.setToolTip(tooltip(f"{self.accessibleName()}: {text}"))
        self._elide()

    def _elide(self) -> None:
        room = self.width() - _ARROW_ROOM
        self.setText(menu_text(self.fontMetrics().elidedText(self.shown, Qt.TextElideMode.ElideMiddle, room)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resized.emit()
