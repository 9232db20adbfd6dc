"""The controls that choose which spectra a job works on."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from specstudio.engine.errors import InputError
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import column
from specstudio.gui.widgets.text import Text, tooltip
from specstudio.gui.workspace import Workspace
from specstudio.project.catalogue import CATALOGUE_SHELVES, SUBSETS, Selection, catalogue, select
from specstudio.project.where import unmatched_text


class SelectionBox(QWidget):
    """A named subset and a condition, with a count that follows the project."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self.subset = Choice(tip="Name subsets in the Data panel.")
        self.where = QLineEdit()
        self.where.setPlaceholderText("where, e.g. feh > -0.6")
        self.where.setToolTip(tooltip("Comparisons on labels joined by 'and': feh > -0.6 and logg < 3"))
        self.where.setClearButtonEnabled(True)
        self.count = Text(quiet=True)
        self.setLayout(column(self.subset, self.where, self.count, spacing=4))
        self.changed.connect(self._recount)
        self.subset.chosen.connect(self.changed)
        self.where.textEdited.connect(self.changed)
        workspace.edited.connect(self._follow)
        self._recount()

    def value(self) -> Selection:
        return Selection(self.subset.value(), self.where.text().strip())

    def set_value(self, selection: Selection) -> None:
        self._recount()
        self.subset.set_value(selection.subset)
        if selection.where != self.value().where:
            self.where.setText(selection.where)
        self._recount()

    def _follow(self, shelves: frozenset[str]) -> None:
        if any(shelf.name in shelves for shelf in CATALOGUE_SHELVES):
            self._recount()

    def _recount(self) -> None:
        self.subset.set_options(
            {"All spectra": None} | {f"Subset: {name}": name for name in self._project.keys(SUBSETS)}
        )
        try:
            chosen = len(select(self._project, self.value()))
        except InputError as error:
            self.count.setText(str(error))
        else:
            table = catalogue(self._project)
            unmatched = unmatched_text(table, self.value().where)
            self.count.setText(f"{chosen:,} of {len(table):,} spectra{unmatched and '. '}{unmatched}")
