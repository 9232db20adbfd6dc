"""Which models a fit uses, and what else it is told of each star."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import column, row
from specstudio.gui.widgets.text import tooltip

SEVERAL = "Best of several"


class ModelChoice(QWidget):
    one_chosen = Signal(str)
    several_chosen = Signal(tuple)

    def __init__(self, load: QWidget) -> None:
        super().__init__()
        self.one = Choice(tip="The model on view in the Model panel. Of several, each star gets the best.")
        self.several = QListWidget()
        self._names: Sequence[str] = ()
        self.setLayout(column(row((self.one, 1), load), self.several, spacing=3))
        self.one.chosen.connect(self._take_choice)
        self.several.itemChanged.connect(self._take_ticks, Qt.ConnectionType.QueuedConnection)

    def show_models(self, names: Sequence[str], used: Sequence[str], *, several: bool) -> None:
        self._names = names
        self.one.set_options({name: name for name in names} | ({SEVERAL: ""} if len(names) > 1 else {}))
        self.one.set_value("" if several or not used else used[0])
        self.several.blockSignals(True)
        self.several.clear()
        for name in names:
            state = Qt.CheckState.Checked if name in used else Qt.CheckState.Unchecked
            QListWidgetItem(name, self.several).setCheckState(state)
        self.several.blockSignals(False)
        self.several.setFixedHeight(min(len(names), 4) * max(self.several.sizeHintForRow(0), 1) + 6)
        self.several.setVisible(several and len(names) > 1)

    def value(self) -> str:
        """Empty for the best of several."""
        return self.one.value() or ""

    def _take_choice(self) -> None:
        if name := self.value():
            self.one_chosen.emit(name)
        else:
            self.several_chosen.emit(tuple(self._names))

    def _take_ticks(self) -> None:
        items = map(self.several.item, range(self.several.count()))
        self.several_chosen.emit(tuple(it.text() for it in items if it.checkState() == Qt.CheckState.Checked))


class ConstraintFields(QWidget):
    typed = Signal(str, str)
    """What to fix, and the priors."""

    def __init__(self) -> None:
        super().__init__()
        self.fixed = QLineEdit(placeholderText="Fix to columns: logg=logg_seismic")
        self.fixed.setToolTip(tooltip("Each star's parameter is held at its own value in that column."))
        self.priors = QLineEdit(placeholderText="Priors: teff=teff_phot+-100")
        self.priors.setToolTip(
            tooltip("Gaussian. The value and the sigma are numbers or columns; a column's own is e_<column>.")
        )
        self.setLayout(column(self.fixed, self.priors, spacing=3))
        for field in (self.fixed, self.priors):
            field.editingFinished.connect(lambda: self.typed.emit(self.fixed.text(), self.priors.text()))

    def show_texts(self, fixed: Sequence[str], priors: Sequence[str]) -> None:
        self.fixed.setText(", ".join(fixed))
        self.priors.setText(", ".join(priors))
