"""The list of panels at the window's left, under the names of the tasks that they serve."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem

from specstudio.gui.panels import PANELS
from specstudio.gui.tasks import TASKS
from specstudio.gui.theme import Colour, Theme
from specstudio.gui.widgets.message_tile import SIGNS
from specstudio.gui.widgets.text import tooltip

START = "Start"
_SHARED = ("Data", "Explore")
"""The panels that serve every task."""
_EVERY_TASK = "Every task"
_MARK = Qt.ItemDataRole.UserRole
_BADGE = 16
"""Pixels across."""
_HEADING_FLAGS = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
_SHEET = """
QListWidget { background: rgba(128, 128, 128, 36); border: none; outline: none; }
QListWidget::item { padding-left: 6px; border-left: 3px solid transparent; color: palette(text); }
QListWidget::item:hover { background: rgba(128, 128, 128, 40); }
QListWidget::item:selected { background: rgba(86, 180, 233, 60); border-left-color: #0b86cc; }
QListWidget::item:selected:focus { background: rgba(86, 180, 233, 110); }
"""


class _Painter(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        theme, box, mark = Theme.current(), option.rect, index.data(_MARK)
        painter.save()
        if index.data() in (START, *PANELS):
            super().paint(painter, option, index)
        else:
            painter.setFont(index.data(Qt.ItemDataRole.FontRole))
            painter.setPen(theme.colour(Colour.BLUE) if mark else theme.colour(Colour.INK, 0.65))
            painter.drawText(box.adjusted(6, 0, -2, -1), _HEADING_FLAGS, index.data())
            mark = ""
        if mark:
            badge = QRect(box.right() - _BADGE - 3, box.center().y() - _BADGE // 2 + 1, _BADGE, _BADGE)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(Colour.BLUE if mark.isdigit() else Colour.RED))
            painter.drawEllipse(badge)
            painter.setPen(theme.background)
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, mark)
        painter.restore()


class Rail(QListWidget):
    task_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet(_SHEET)
        self.setItemDelegate(_Painter(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(max(PANELS, key=len)) + _BADGE + 26)
        self.entries: dict[str, QListWidgetItem] = {}
        homes = {task.home: task for task in TASKS.values()}
        self._add_page(START, "Choose a task, a project or a demo.")
        for name, question in PANELS.items():
            if task := homes.get(name):
                self._add_heading(task.name, f"{' → '.join(task.steps)}\nClick to follow this task.")
            elif name in _SHARED:
                self._add_heading(_EVERY_TASK, "")
            self._add_page(name, question)

    def _add_page(self, name: str, question: str) -> None:
        key = [START, *PANELS].index(name)
        self.entries[name] = item = QListWidgetItem(name, self)
        item.setToolTip(tooltip(f"{question} (Ctrl+{key})"))
        item.setSizeHint(QSize(0, self.fontMetrics().height() + 14))

    def _add_heading(self, text: str, tip: str) -> None:
        self.entries[text] = item = QListWidgetItem(text, self)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        font.setBold(True)
        item.setFont(font)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        item.setToolTip(tooltip(tip))
        needed = QFontMetrics(font).boundingRect(QRect(0, 0, self.width() - 8, 0), _HEADING_FLAGS, text)
        item.setSizeHint(QSize(0, needed.height() + 12))

    def mark(self, task: str | None, failed: Sequence[str]) -> None:
        """Number the steps of the task in hand, and flag the panels that have an error to show."""
        marks = {name: str(number) for number, name in enumerate(TASKS[task].steps, 1)} if task else {}
        marks |= dict.fromkeys(failed, SIGNS["error"])
        for name, item in self.entries.items():
            item.setData(_MARK, name if name == task else marks.get(name, ""))

    def mark_of(self, name: str) -> str:
        return str(self.entries[name].data(_MARK))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        if item and item.text() in TASKS:
            self.task_wanted.emit(item.text())
        else:
            super().mousePressEvent(event)
