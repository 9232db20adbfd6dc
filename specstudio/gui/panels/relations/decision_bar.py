"""The buttons that decide, and the words that go with a decision."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.vetting import Reason
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import button, row
from specstudio.gui.widgets.text import tooltip


class DecisionBar(QWidget):
    decided = Signal(object)
    """A verdict."""
    back_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.accept = button(
            "Accept (A)", lambda: self.decided.emit(Verdict.ACCEPTED), "Accept and move on.", primary=True
        )
        self.reject = button(
            "Reject (R)",
            lambda: self.decided.emit(Verdict.REJECTED),
            "Reject and move on. 1 to 9 reject with that reason.",
        )
        self.skip = button(
            "Skip (S)", lambda: self.decided.emit(Verdict.SKIPPED), "Leave it for the end, and move on."
        )
        self.back = button(
            "Back (B)", self.back_wanted.emit, "The relation you saw before. ← and → step through the list."
        )
        self.accept.setMinimumWidth(self.accept.fontMetrics().horizontalAdvance(self.accept.text()) + 36)
        reasons = {f"{number}  {reason}": reason.value for number, reason in enumerate(Reason, 1)}
        self.reason = Choice({"Reason": "", **reasons}, "Why the relation is rejected.", letters=18)
        self.note = QLineEdit(placeholderText="Note (N)")
        self.note.setToolTip(tooltip("Kept with the relation, and exported. Enter returns to the keys."))
        self.setLayout(row(self.accept, self.reject, self.skip, self.back, self.reason, (self.note, 1)))

    def words(self) -> tuple[str, str]:
        return self.reason.value(), self.note.text().strip()

    def show_words(self, reason: str, note: str) -> None:
        self.reason.set_value(reason)
        if note != self.note.text().strip():
            self.note.setText(note)
            self.note.setCursorPosition(0)
