"""Taking labels from the spectra's names, and from their header cards."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem

from specstudio.engine.table import DataTable
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.layout import boxed, button, column, row, split
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text, heading
from specstudio.project.taking_labels import Offer, found_labels, take_labels

_KEYWORD = Qt.ItemDataRole.UserRole


class OwnLabelView(Tab[Offer]):
    closed = Signal()

    def build(self) -> None:
        self.pattern = QLineEdit(placeholderText="t{teff}_g{logg}", clearButtonEnabled=True)
        self.cards = QLineEdit(placeholderText="TEFF, feh=M_H", clearButtonEnabled=True)
        self.find_card = QLineEdit(placeholderText="Find a card", clearButtonEnabled=True)
        self.find_card.textChanged.connect(self._narrow)
        self.card_list = QListWidget()
        self.card_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.card_list.itemClicked.connect(self._add_card)
        self.summary, self.remarks, self.table = Text(bold=True), Text(), TableView()
        self.take = button("Take these labels", self._take, "As a layer that can be removed.", primary=True)
        for name, entry in {"Pattern of the names": self.pattern, "Header cards": self.cards}.items():
            entry.setAccessibleName(name)
            entry.editingFinished.connect(self.preview)
        controls = column(
            heading("From the names"),
            self.pattern,
            Text("Put each label in braces: {logg/10} reads 45 as 4.5. A * stands for anything.", quiet=True),
            heading("From header cards"),
            self.cards,
            Text("Click a card to add it. feh=M_H gives it another name.", quiet=True),
            self.find_card,
            (self.card_list, 1),
            spacing=4,
        )
        top = row((self.summary, 1), self.take, button("Cancel", self.closed.emit))
        result = column(top, self.remarks, (self.table, 1), spacing=4)
        self.setLayout(column(split((boxed(controls), 2), (boxed(result), 3)), margin=4))

    def redraw(self) -> None:
        self.pattern.setText(self.state.pattern)
        self.cards.clear()
        self.card_list.clear()
        for keyword, value in self.state.cards.items():
            QListWidgetItem(f"{keyword} = {value}", self.card_list).setData(_KEYWORD, keyword)
        self.preview()

    def _narrow(self, text: str) -> None:
        for item in map(self.card_list.item, range(self.card_list.count())):
            item.setHidden(text.lower() not in item.text().lower())

    def _add_card(self, item: QListWidgetItem) -> None:
        listed = [*filter(None, map(str.strip, self.cards.text().split(","))), item.data(_KEYWORD)]
        self.cards.setText(", ".join(dict.fromkeys(listed)))
        self.preview()

    def preview(self) -> None:
        project, pattern, cards = self.project, self.pattern.text(), self.cards.text()

        def done(table: DataTable) -> None:
            self.table.set_table(table)
            labels = ", ".join(table.without("id", "name").columns)
            self.summary.setText(f"Found {labels}." if labels else "Give a pattern, or choose cards.")
            self.remarks.setText(" ".join(table.remarks))
            self.remarks.setVisible(bool(table.remarks))

        self.run(
            "found labels",
            "Looking for labels",
            lambda progress: found_labels(project, pattern, cards, progress),
            done,
            optional=False,
            over=[self.table],
        )

    def _take(self) -> None:
        project, pattern, cards = self.project, self.pattern.text(), self.cards.text()

        def done(count: int) -> None:
            self.messages.info("join", f"{count:,} spectra got labels from their names and headers.")
            self.closed.emit()

        self.run(
            "own labels",
            "Taking labels",
            lambda progress: take_labels(project, pattern, cards, progress),
            done,
        )
