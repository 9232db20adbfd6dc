"""A splitter that opens as the user last left it."""

import re
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from specstudio.gui import remembered

SPLITTERS = "splitters"
_FINENESS = 10_000
"""Sizes this large are scaled down to the room, whatever the widgets' least sizes."""


def _owners(widget: QObject) -> Iterator[QObject]:
    """The widgets of our own classes that hold this one, the nearest first."""
    parent = widget.parent()
    while parent is not None:
        if type(parent).__module__.startswith("specstudio") and not isinstance(parent, Splitter):
            yield parent
        parent = parent.parent()


class Splitter(QSplitter):
    def __init__(self, parts: Sequence[tuple[QWidget, int]], *, vertical: bool) -> None:
        super().__init__(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
        self.setChildrenCollapsible(False)
        for widget, _ in parts:
            self.addWidget(widget)
        self._usual, self._key, self._moved = [share for _, share in parts], "", False
        self.splitterMoved.connect(self._note_move)
        self.reset()

    def reset(self) -> None:
        self._moved = False
        self._share(self._usual)

    def _share(self, shares: Sequence[int]) -> None:
        self.setSizes([_FINENESS * len(shares) * share // sum(shares) for share in shares])

    def _note_move(self) -> None:
        self._moved = True

    def _name(self) -> str:
        """By the classes that hold it, and its place among the splitters of the nearest."""
        owners = list(_owners(self))
        siblings = [it for it in owners[0].findChildren(Splitter) if next(_owners(it)) is owners[0]]
        path = ".".join(type(owner).__name__ for owner in reversed(owners))
        return f"{SPLITTERS}/{path}.{siblings.index(self)}"

    def showEvent(self, event: QShowEvent) -> None:
        if not self._key and any(_owners(self)):
            self._key = self._name()
            shares = str(remembered.recall(self._key)).split()
            if len(shares) == self.count() and all(re.fullmatch("[1-9][0-9]{0,4}", it) for it in shares):
                self._share([int(share) for share in shares])

    def hideEvent(self, event: QHideEvent) -> None:
        """Not at each step of a drag, which would write the file as often."""
        if self._moved and self._key:
            self._moved, sizes = False, self.sizes()
            # A hidden part has no size, and must not come back as a sliver.
            shares = [size or sum(sizes) // len(sizes) for size in sizes]
            remembered.keep(self._key, " ".join(map(str, shares)))
