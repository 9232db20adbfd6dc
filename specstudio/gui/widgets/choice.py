"""A drop-down list that keeps its choice when its entries change."""

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox

from specstudio.gui.widgets.text import tooltip


class Choice(QComboBox):
    chosen = Signal()
    """The choice was changed, other than by `set_options` or `set_value`."""

    def __init__(
        self, options: Mapping[str, Any] | Iterable[str] = (), tip: str = "", *, letters: int = 8
    ) -> None:
        super().__init__()
        self._options: dict[str, Any] = {}
        self.setToolTip(tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.set_options(options)
        self.currentIndexChanged.connect(self.chosen)

    def set_options(self, options: Mapping[str, Any] | Iterable[str], *preferred: Any) -> None:
        """Texts, or values by their texts. The old choice stays, or else the first of `preferred`."""
        new = dict(options) if isinstance(options, Mapping) else {text: text for text in options}
        if list(new.items()) == list(self._options.items()):
            return
        wishes = [self.value(), *preferred] if self._options else preferred
        self._options = new
        with QSignalBlocker(self):
            self.clear()
            self.addItems(list(new))
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
        for wish in reversed(wishes):
            self.set_value(wish)

    def value(self) -> Any:
        return self._options.get(self.currentText())

    def set_value(self, value: Any) -> None:
        """Does nothing if the value is not on offer."""
        if value in (values := list(self._options.values())):
            with QSignalBlocker(self):
                self.setCurrentIndex(values.index(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling down the settings column must not change a setting."""
        event.ignore()
