"""The first screen: files, recent projects, work to recover, and the demos."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

from specstudio.demo import DEMOS
from specstudio.gui import dialogs
from specstudio.gui.widgets.layout import STRETCH, Part, boxed, button, column, row
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import Text, heading, menu_text
from specstudio.io.shipped import resource
from specstudio.project.home import discard_unnamed, recent_projects, unnamed_projects

_MOST_UNNAMED, _MOST_PROJECTS = 4, 8
"""More would not fit a low screen. The File menu has all the recent ones."""
_COLUMN_WIDTH, _TARGET_HEIGHT = 400, 80
_TARGETS = {
    "Thermometer": "Drop a spectrum here\nfor its Teff, log g and [Fe/H]",
    "Synthesis": "Drop a spectrum here\nfor its abundances",
}


class StartScreen(QWidget):
    def __init__(
        self,
        openers: Mapping[str, Callable[[], object]],
        open_demo: Callable[[str], object],
        open_project: Callable[[Path], object],
        ask_for_star: Callable[[str], object],
    ) -> None:
        """`openers` are the first buttons, by their texts. `ask_for_star` is given the name of a panel."""
        super().__init__()
        self.messages, self._open_project = Messages(), open_project
        icon, title = QLabel(), Text("specstudio", bold=True, wrap=False)
        icon.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(QSize(64, 64)))
        font = title.font()
        font.setPointSizeF(font.pointSizeF() * 2.2)
        title.setFont(font)
        motto = Text("Spectral models and flux-ratio thermometers for stars", quiet=True, wrap=False)
        begin = boxed(
            column(
                heading("Begin"),
                *(_button(*opener, primary=not place) for place, opener in enumerate(openers.items())),
                Text("Or drop files and folders on this window.", quiet=True),
                heading("Try a demo"),
                *(_button(text, partial(open_demo, name)) for name, text in DEMOS.items()),
                STRETCH,
            )
        )
        begin.setMinimumWidth(_COLUMN_WIDTH)
        self._projects, self._holder = QWidget(), QVBoxLayout()
        masthead = row(STRETCH, icon, column(STRETCH, title, motto, STRETCH, spacing=0), STRETCH, spacing=14)
        body = row(STRETCH, begin, self._holder, STRETCH, spacing=48)
        self.targets = {name: button(text, partial(ask_for_star, name)) for name, text in _TARGETS.items()}
        """By the panel that takes what is dropped on them."""
        for target in self.targets.values():
            target.setObjectName("target")
            target.setFixedSize(_COLUMN_WIDTH, _TARGET_HEIGHT)
        targets = row(STRETCH, *self.targets.values(), STRETCH, spacing=48)
        parts = masthead, body, targets
        self.setLayout(column(self.messages, STRETCH, *parts, STRETCH, STRETCH, spacing=28, margin=6))

    def list_projects(self, *, but: Path | None) -> None:
        """`but` is the open project, which needs no recovering."""
        parts: list[Part] = []
        if unnamed := [path for path in unnamed_projects() if path != but]:
            parts.append(heading("Work without a name yet"))
            parts += [self._recovery_row(path, but) for path in unnamed[:_MOST_UNNAMED]]
        parts.append(heading("Recent projects"))
        for path in recent_projects()[: _MOST_PROJECTS - len(unnamed[:_MOST_UNNAMED])]:
            parts.append(_button(path.stem, partial(self._open_project, path), str(path)))
        if not recent_projects():
            parts.append(Text("None yet. Every edit is stored as you make it.", quiet=True))
        self._projects.hide()
        self._projects.deleteLater()
        self._projects = boxed(column(*parts, STRETCH))
        self._projects.setFixedWidth(_COLUMN_WIDTH)
        self._holder.addWidget(self._projects)

    def _recovery_row(self, path: Path, but: Path | None) -> Part:
        begun = path.stem[:16].replace(".", ":")
        recover = _button(f"Recover the work begun {begun}", partial(self._open_project, path))
        return row((recover, 1), _button("Discard", partial(self._discard, path, but)))

    def _discard(self, path: Path, but: Path | None) -> None:
        question = "Discard this unnamed project for good? Its raw files are not touched."
        if dialogs.confirm(self, question, "Discard"):
            discard_unnamed(path)
            self.list_projects(but=but)


def _button(text: str, action: Callable[[], object], tip: str = "", *, primary: bool = False) -> QPushButton:
    widget = button(menu_text(text), action, tip, primary=primary)
    widget.setMinimumHeight(30)
    return widget
