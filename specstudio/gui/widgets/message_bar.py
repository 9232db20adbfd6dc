"""The one place for messages: a strip of fixed height above the panel, and a list that drops from it."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget
from shiboken6 import isValid

from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, keeping_room, row
from specstudio.gui.widgets.message_tile import SIGNS, TILE_LINES, Message, MessageTile
from specstudio.gui.widgets.text import Text

BAR_NAME = "messages"
_LEAST_TEXT_WIDTH = 200
"""Pixels. In two lines, about ten words: enough to tell what a message is about."""
_WRAPPING_SLACK = 60
"""Pixels. Lines break between words, so two of them hold less than twice their width."""
_LIST_WIDTH = 820
_GAP = 4


def _is_urgent(message: Message) -> bool:
    """An error, or a result that is out of date."""
    return message.level == "error" or (message.level == "warning" and message.dismiss is None)


def by_claim(messages: Sequence[Message]) -> list[Message]:
    """The newest error, what is out of date, other errors, the newest message, and the rest by gravity."""
    ranked = sorted(messages, key=lambda it: (list(SIGNS).index(it.level), -it.number))
    errors = [it for it in ranked if it.level == "error"]
    out_of_date = [it for it in ranked if _is_urgent(it) and it not in errors]
    newest = sorted(messages, key=lambda it: it.number)[-1:]
    # Two parts of a panel may report the one problem.
    first_with_text: dict[str, Message] = {}
    for message in (*errors[:1], *out_of_date, *errors, *newest, *ranked):
        first_with_text.setdefault(message.text, message)
    return list(first_with_text.values())


class MessageList(QFrame):
    """Every message whole. It closes at Esc or a click elsewhere."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        # The style's own outline cannot be seen on a dark window.
        self.setStyleSheet("MessageList { border: 1px solid gray; }")
        self.tiles: list[MessageTile] = []
        self._area = QScrollArea(widgetResizable=True)
        self._area.setFrameShape(QFrame.Shape.NoFrame)
        self._area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._foot = row(STRETCH, button("Copy all", self._copy), button("Close", self.hide))
        self.setLayout(column(self._area, self._foot, margin=6))

    def fill(self, messages: Sequence[Message]) -> None:
        self.tiles = [MessageTile(message, whole=True) for message in messages]
        for tile in self.tiles:
            tile.acting.connect(self.hide)
        # Not freed at once, since the click that led here may be on one of its buttons.
        if old := self._area.takeWidget():
            old.setParent(self)
            old.deleteLater()
        self._area.setWidget(content := boxed(column(*self.tiles, STRETCH, spacing=_GAP)))
        bar = self.parentWidget()
        assert bar is not None
        width = min(_LIST_WIDTH, bar.width())
        height = content.heightForWidth(width - 16) + self._foot.sizeHint().height() + 24
        self.resize(width, min(height, bar.window().height() * 2 // 3))
        self.move(bar.mapToGlobal(QPoint(bar.width() - width, bar.height())))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText("\n\n".join(tile.message.text for tile in self.tiles))


class MessageBar(QWidget):
    """Messages lie side by side, as many as can be read. The button at its end counts the others."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName(BAR_NAME)
        self.messages: list[Message] = []
        self.tiles: dict[Message, MessageTile] = {}
        self.list: MessageList | None = None
        self._sources: dict[QWidget, Sequence[Message]] = {}
        self._resting: list[Message] = []
        self.more = keeping_room(button("", self.show_list, "Read every message whole, or copy it (Ctrl+M)."))
        self.more.setFixedWidth(Text("✖ 9 ⚠ 9 ▾").sizeHint().width() + 16)
        self._strip = QWidget()
        self._strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._strip.setLayout(tiles := row(spacing=_GAP))
        self._row = tiles
        self.setLayout(parts := row((self._strip, 1), self.more, spacing=_GAP))
        parts.setContentsMargins(_GAP, 2, _GAP, 0)
        self.setFixedHeight(TILE_LINES * self.fontMetrics().lineSpacing() + 6)

    def take(self, source: QWidget, messages: Sequence[Message]) -> None:
        """All that a part of the window has to say now."""
        if list(messages) != self._sources.get(source, []):
            sources = {**self._sources, source: list(messages)}
            self._sources = {it: said for it, said in sources.items() if said and isValid(it)}
            self.messages = by_claim([message for said in self._sources.values() for message in said])
            self._arrange()
            if self.list and self.list.isVisible():
                self.show_list()

    def rest_on(self, message: Message) -> None:
        """What to show while there is no message. One with a button stays, so that the button does."""
        self._resting = [message]
        self._arrange()

    def show_list(self) -> None:
        self.list = self.list or MessageList(self)
        self.list.fill(self.messages)
        self.list.setVisible(bool(self.messages))

    def _tile(self, message: Message) -> MessageTile:
        if message not in self.tiles:
            self.tiles[message] = tile = MessageTile(message)
            tile.clicked.connect(self.show_list)
            self._row.addWidget(tile)
        return self.tiles[message]

    def _share_room(self) -> dict[Message, int]:
        """Pixels for the words of each that is shown: enough to tell it by, and then the rest by claim."""
        onward = [it for it in self._resting if it.remedies or not self.messages]
        room = self.width() - self.more.width() - 2 * _GAP - sum(map(self._bare_width, onward))
        needs = {
            it: self.fontMetrics().horizontalAdvance(it.text) // TILE_LINES + _WRAPPING_SLACK
            for it in (*self.messages, *onward)
        }
        shares: dict[Message, int] = {}
        for message in self.messages:
            least = min(needs[message], _LEAST_TEXT_WIDTH)
            if room < self._bare_width(message) + least and len(shares) >= 1 + _is_urgent(message):
                break
            shares[message] = least
            room -= self._bare_width(message) + least
        for message in shares:
            shares[message] += (more := max(0, min(room, needs[message] - shares[message])))
            room -= more
        for message in onward:
            shares[message] = room if room >= min(needs[message], _LEAST_TEXT_WIDTH) else 0
        return shares

    def _bare_width(self, message: Message) -> int:
        return self._tile(message).minimumSizeHint().width() + _GAP

    def _arrange(self) -> None:
        shares = self._share_room()
        for message in set(self.tiles) - set(shares):
            tile = self.tiles.pop(message)
            tile.hide()
            tile.deleteLater()
        for place, (message, share) in enumerate(shares.items()):
            self._row.removeWidget(tile := self.tiles[message])
            self._row.insertWidget(place, tile, self._bare_width(message) + share if share else 0)
            tile.show()
        self._count([it for it in self.messages if it not in shares])

    def _count(self, others: Sequence[Message]) -> None:
        counts = Counter(message.level for message in others)
        signs = [f"{sign} {counts[level]}" for level, sign in SIGNS.items() if counts[level]]
        self.more.setText(f"{' '.join(signs[:2]) or 'Read'} ▾")
        self.more.setVisible(bool(self.messages))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
