"""The button that copies the script or command behind a result."""

from collections.abc import Callable

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QPushButton

from specstudio.gui.widgets.text import tooltip
from specstudio.gui.widgets.view import view_of
from specstudio.project.home import is_unnamed
from specstudio.project.recipe import Recipe


class RecipeButton(QPushButton):
    def __init__(self, recipe: Callable[[], Recipe]) -> None:
        """`recipe` raises InputError if there is no result to reproduce."""
        super().__init__("Copy as")
        self.setToolTip(tooltip("Copy a script or a command that reproduces this result."))
        menu = QMenu(self)
        self.as_python = menu.addAction("Copy as Python", lambda: self._copy(recipe().as_python(), "script"))
        self.as_command = menu.addAction(
            "Copy as command", lambda: self._copy(recipe().as_command(), "command")
        )
        self.setMenu(menu)
        self.setAutoDefault(True)

    def _copy(self, text: str, what: str) -> None:
        QGuiApplication.clipboard().setText(text)
        view = view_of(self)
        caveat = " It names this project's file, so copy it again once you have named the project."
        view.messages.info("saved", f"Copied the {what}.{caveat if is_unnamed(view.project.path) else ''}")
