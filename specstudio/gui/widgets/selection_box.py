"""The controls that choose which spectra a job works on."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from specstudio.engine.errors import InputError
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import column
from specstudio.gui.widgets.text import Readout, tooltip
from specstudio.gui.workspace import Workspace
from specstudio.project.catalogue import CATALOGUE_SHELVES, SUBSETS, Selection, described, passing, subset_of
from specstudio.project.column_snapshot import Columns
from specstudio.project.where import unmatched_text

_TIP = "Comparisons on labels joined by 'and': feh > -0.6 and logg < 3"
_RESULT_TIP = f"{_TIP}\nResults too: fit_flagged == no, fit_flags has poor_fit, fit_teff - teff > 100"


class SelectionBox(QWidget):
    """A named subset and a condition, with a count that follows the project.

    A job's box takes conditions on labels. With `results`, it takes any on what `show_columns` was given.
    """

    changed = Signal()

    def __init__(self, workspace: Workspace, *, results: bool = False) -> None:
        super().__init__()
        self._project, self._takes_results = workspace.project, results
        self.columns = Columns(described(self._project))
        self.subset = Choice(tip="Name subsets in Data or Explore.")
        self.where = QLineEdit()
        self.where.setPlaceholderText("where, e.g. feh > -0.6")
        self.where.setToolTip(tooltip(_RESULT_TIP if results else _TIP))
        self.where.setClearButtonEnabled(True)
        self.count = Readout(lines=2, quiet=True)
        self.setLayout(column(self.subset, self.where, self.count, spacing=4))
        self.changed.connect(self._recount)
        self.subset.chosen.connect(self.changed)
        self.where.textEdited.connect(self.changed)
        workspace.edited.connect(self._follow)
        self._recount()

    def value(self) -> Selection:
        return Selection(self.subset.value(), self.where.text().strip())

    def set_value(self, selection: Selection) -> None:
        self._offer_subsets()
        self.subset.set_value(selection.subset)
        if selection.where != self.value().where:
            self.where.setText(selection.where)
        self._recount()

    def show_columns(self, columns: Columns) -> None:
        self.columns = columns
        self._recount()

    def _follow(self, shelves: frozenset[str]) -> None:
        if any(shelf.name in shelves for shelf in CATALOGUE_SHELVES):
            self._recount()

    def _offer_subsets(self) -> None:
        names = self._project.keys(SUBSETS)
        self.subset.set_options({"All spectra": None} | {f"Subset: {name}": name for name in names})

    def _recount(self) -> None:
        self._offer_subsets()
        project, selection = self._project, self.value()
        try:
            keep = (self.columns.passing if self._takes_results else passing)(project, selection)
        except InputError as error:
            self.count.setText(str(error))
            return
        table = self.columns.table if self._takes_results else described(project)
        subset = subset_of(project, selection)
        remarks = unmatched_text(table, selection.where), str(subset) if subset.chosen_by else ""
        count = f"{np.count_nonzero(keep):,} of {len(keep):,} spectra"
        self.count.setText(". ".join([count, *filter(None, [" ".join(remarks).strip()])]))
