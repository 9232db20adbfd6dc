"""Going through a button's menu and its submenus by mouse."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def entries(menu):
    return [action.text() for action in menu.actions() if action.text() and not action.isSeparator()]


def _path_to(menu, text):
    """The texts to click, through whichever submenus lead to this entry."""
    menu.aboutToShow.emit()
    if text in entries(menu):
        return [text]
    for action in menu.actions():
        if action.menu() and action.text() != "Subtract" and (rest := _path_to(action.menu(), text)):
            return [action.text(), *rest]
    return []


def pick(app, button, *texts):
    """Click the button and then each entry, opening the groups in which they stand."""
    app.click(button)
    menu = QApplication.activePopupWidget()
    for text in texts:
        path = _path_to(menu, text)
        assert path, f"'{text}' is not in {entries(menu)}"
        for step in path:
            action = next(it for it in menu.actions() if it.text() == step and not it.isSeparator())
            submenu, spot = action.menu(), menu.actionGeometry(action).center()
            QTest.mouseMove(menu, spot)
            QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=spot)
            if submenu:
                app.qtbot.waitUntil(submenu.isVisible)
                menu = submenu
    app.settle()
