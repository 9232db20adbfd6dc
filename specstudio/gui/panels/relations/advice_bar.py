"""The strip under the plots: the hints, and what the relation does to the set's error."""

import html
import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from specstudio.engine.ratios.calibration import Gain
from specstudio.engine.ratios.hints import Hint
from specstudio.engine.ratios.number_text import amount
from specstudio.gui.widgets.layout import column, row
from specstudio.gui.widgets.text import ElidedLabel, tooltip

_GAIN_WIDTH = 290


class AdviceBar(QWidget):
    column_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.hints = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.hints.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.hints.setTextInteractionFlags(Qt.TextInteractionFlag.LinksAccessibleByMouse)
        self.gain, self.gain_detail = ElidedLabel(bold=True), ElidedLabel(quiet=True)
        for label in (self.gain, self.gain_detail):
            label.setFixedWidth(_GAIN_WIDTH)
            label.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setLayout(row((self.hints, 1), column(self.gain, self.gain_detail, spacing=0)))
        # The plots above must not jump as the words change.
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.hints.linkActivated.connect(self.column_wanted)

    def show_hints(self, hints: tuple[Hint, ...], plotted: list[str]) -> None:
        """A hint about a column that is not plotted is a link that plots it."""
        texts = []
        for hint in hints:
            text = html.escape(hint.text).replace(" ", "&nbsp;")
            texts.append(
                f'<a href="{hint.column}">{text}</a>' if hint.column and hint.column not in plotted else text
            )
        self.hints.setText(
            " &nbsp; ".join(f"⚠&nbsp;{text}" for text in texts)
            or "No hints: the automatic checks found nothing."
        )
        self.hints.setToolTip(
            tooltip("\n".join([*(hint.text for hint in hints), "Hints never decide: you do."]))
        )

    def show_gain(self, gain: Gain | None, unit: str = "", *, accepted: bool = False) -> None:
        headline, detail = "Set error: …", ""
        if gain is not None and math.isnan(gain.without):
            headline, detail = f"Set error: {amount(gain.with_it, unit)}", "with this relation alone"
        elif gain is not None:
            change = amount(gain.with_it - gain.without, unit, "+")
            headline = f"Set error: {amount(gain.without, unit)} → {amount(gain.with_it, unit)}"
            detail = f"{change} {'from having it' if accepted else 'if accepted'}"
            if gain.more_spectra >= 0.005:
                detail += f", {gain.more_spectra:.0%} more spectra"
        self.gain.set_text(headline)
        self.gain_detail.set_text(detail)
        self.gain.setToolTip(
            tooltip(
                "The rms error of the accepted relations combined, without and with this one. The weights "
                "are learnt on other stars, but the search saw them all. Quote the Accuracy tab's error."
            )
        )
