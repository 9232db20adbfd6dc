"""The first screen: the tasks, recent projects, work to recover, and the demos."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QScrollArea, QVBoxLayout, QWidget

from specstudio.demo import DEMOS
from specstudio.gui import dialogs
from specstudio.gui.tasks import TASKS, Task
from specstudio.gui.widgets.layout import STRETCH, Part, boxed, button, column, row
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import Text, heading, menu_text
from specstudio.io.shipped import resource
from specstudio.project.home import discard_unnamed, recent_projects, unnamed_projects

_MOST_UNNAMED, _MOST_PROJECTS = 3, 6
"""More would not fit a low screen. The File menu has all the recent ones."""
_CARD_HEIGHT, _COLUMN_WIDTH, _GREATEST_WIDTH = 84, 400, 1040
_CARD = """
QPushButton { border: 1px solid gray; border-radius: 8px; background: palette(base); }
QPushButton:hover { border: 2px solid #0b86cc; }
"""


def _enlarged(label: Text, factor: float) -> Text:
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * factor)
    label.setFont(font)
    return label


def _card(task: Task, begin: Callable[[], object]) -> QPushButton:
    card = button("", begin)
    card.setStyleSheet(_CARD)
    card.setAccessibleName(task.name)
    card.setMinimumHeight(_CARD_HEIGHT)
    labels = (
        _enlarged(Text(task.name, bold=True, wrap=False), 1.25),
        Text(task.promise, wrap=False),
        Text(" → ".join(task.steps), quiet=True, wrap=False),
    )
    for label in labels:
        label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    card.setLayout(parts := column(STRETCH, *labels, STRETCH, spacing=3))
    parts.setContentsMargins(14, 4, 8, 4)
    card.setMinimumWidth(parts.minimumSize().width())
    return card


class StartScreen(QScrollArea):
    task_wanted = Signal(str)

    def __init__(
        self,
        openers: Mapping[str, Callable[[], object]],
        open_demo: Callable[[str], object],
        open_project: Callable[[Path], object],
    ) -> None:
        """`openers` are buttons, by their texts."""
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.messages, self._open_project = Messages(), open_project
        icon, title = QLabel(), _enlarged(Text("specstudio", bold=True, wrap=False), 2.2)
        icon.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(QSize(56, 56)))
        motto = Text("Spectral models and flux-ratio thermometers for stars", quiet=True, wrap=False)
        masthead = row(icon, column(STRETCH, title, motto, STRETCH, spacing=0), STRETCH, spacing=14)
        self.targets = {
            name: _card(task, partial(self.task_wanted.emit, name)) for name, task in TASKS.items()
        }
        """By the name of the task, which also takes what is dropped on them."""
        tasks = column(
            heading("Click a task, or drop files on it"), *self.targets.values(), STRETCH, spacing=8
        )
        self._projects, self._holder = QWidget(), QVBoxLayout()
        others = boxed(
            column(
                heading("Open"),
                row(*(_button(*opener) for opener in openers.items())),
                heading("Try a demo"),
                *(_button(text, partial(open_demo, name)) for name, text in DEMOS.items()),
                self._holder,
                STRETCH,
            )
        )
        others.setFixedWidth(_COLUMN_WIDTH)
        body = boxed(column(masthead, row((tasks, 1), others, spacing=40), spacing=14))
        body.setMaximumWidth(_GREATEST_WIDTH)
        centred = row(STRETCH, (body, 100), STRETCH)
        self.setWidget(boxed(column(self.messages, STRETCH, centred, STRETCH, STRETCH, margin=6)))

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
        self._projects = boxed(column(*parts))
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


def _button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    widget = button(menu_text(text), action, tip)
    widget.setMinimumHeight(30)
    return widget
