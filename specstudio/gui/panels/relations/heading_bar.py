"""The lines above the plots: which relation this is, its verdict and its numbers."""

from PySide6.QtWidgets import QWidget

from specstudio.engine.ratios.inspection import RelationDetail
from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.vetting import Shortlist
from specstudio.gui.panels.relations.queue_view import MARKS, VERDICT_COLOURS
from specstudio.gui.panels.relations.relation_figures import statistics
from specstudio.gui.theme import PAPER, Colour
from specstudio.gui.widgets.layout import STRETCH, column, row
from specstudio.gui.widgets.text import ElidedLabel, Text, tooltip

_NUMBERS = (
    "Precision is the standard deviation of the test residuals, and accuracy their mean. "
    "The training set has more of the rare, extreme stars, so the rms of both sets may be larger. "
    "Excursion is the range of the ratio. A red square at the edge of a plot is a point beyond it."
)


class HeadingBar(QWidget):
    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self.title, self.verdict = Text(bold=True, wrap=False), Text(bold=True, wrap=False)
        self.numbers = ElidedLabel()
        self.setLayout(column(row(self.title, self.verdict, STRETCH, *controls), self.numbers, spacing=3))

    def show_row(self, listed: Shortlist, row: int, inspection: RelationDetail) -> None:
        relation, again = listed.relations.one(row), bool(listed.second_look[row])
        verdict, (blue, red) = Verdict(relation.verdict[0]), relation.centres[0]
        self.title.setText(f"{blue:.2f} Å / {red:.2f} Å")
        self.verdict.setText(f"{MARKS[verdict]} {verdict.title()}{': look again' * again}".strip())
        self.verdict.setToolTip(tooltip("Its fit has changed since this verdict was given." * again))
        colour = PAPER.colour(Colour.ORANGE if again else VERDICT_COLOURS[verdict], 0.35)
        style = f"background: {colour.name(colour.NameFormat.HexArgb)}; border-radius: 3px; padding: 0 8px"
        if style != self.verdict.styleSheet():
            self.verdict.setStyleSheet(style)
        self.numbers.setText(statistics(inspection))
        self.numbers.setToolTip(tooltip(_NUMBERS))
