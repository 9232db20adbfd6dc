"""The spectra that are outliers in many relations, and leaving spectra out of them all."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.gui.widgets.layout import menu_button, row
from specstudio.gui.widgets.text import menu_text
from specstudio.gui.widgets.view import Context, View
from specstudio.project.catalogue import rows_for
from specstudio.project.relations.advice import MOST_OUTLIERS
from specstudio.project.relations.searching import left_out, toggle_left_out


class OutliersView(View):
    changed = Signal()
    """The relations must be fitted again."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill)
        self.button = menu_button(
            "Outliers", self.menu, "Spectra that many relations miss, and those left out."
        )
        self.button.setText(f"Outliers ({MOST_OUTLIERS})")
        self.button.setFixedWidth(self.button.sizeHint().width())
        self.setLayout(row(self.button))
        self.show_list({}, 0)

    def show_list(self, counts: dict[int, int], n_relations: int) -> None:
        self._counts, self._n_relations = counts, n_relations
        self.button.setText(f"Outliers ({len(counts)})" if counts else "Outliers")

    def _fill(self) -> None:
        self.menu.clear()
        self.menu.addAction("Leave out, or put back, the selected spectra (X)", self.toggle_selected)
        self.menu.addSeparator()
        ids = np.array([*dict.fromkeys([*self._counts, *left_out(self.project).tolist()])], np.int64)
        rows, out = rows_for(self.project, ids), set(left_out(self.project).tolist())
        for number, name in zip(rows["id"].tolist(), rows["name"].tolist(), strict=True):
            remark = (
                "left out"
                if number in out
                else f"outlier in {self._counts[number]:,} of {self._n_relations:,}"
            )
            choices = self.menu.addMenu(menu_text(f"{name}: {remark}"))
            choices.addAction("Show it", partial(self.workspace.selection.set, np.array([number])))
            choices.addAction(
                "Put it back" if number in out else "Leave it out", partial(self._toggle, np.array([number]))
            )

    def toggle_selected(self) -> None:
        if not len(self.workspace.selection.ids):
            raise InputError("Select a spectrum first, by a click on its point in any plot.")
        self._toggle(self.workspace.selection.ids)

    def _toggle(self, ids: Ints) -> None:
        toggle_left_out(self.project, ids)
        self.changed.emit()
