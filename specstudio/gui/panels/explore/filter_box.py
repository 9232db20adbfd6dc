"""A subset and a condition, which can be built by mouse alone."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QMenu, QPlainTextEdit

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.column_menu import MenuButton, add_columns, add_entry, lazy_menu
from specstudio.gui.widgets.layout import button, column, menu_button, row
from specstudio.gui.widgets.text import Readout, tooltip
from specstudio.gui.widgets.view import Context, View
from specstudio.project.catalogue import SUBSETS, Selection
from specstudio.project.plotting.exploring import (
    offered_values,
    usual_filters,
)
from specstudio.project.plotting.spec import PlotSpec, label_of
from specstudio.project.where import Comparison, comparisons, condition_of, signs_for

_CONDITION_LINES = 2


class FilterBox(View):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._table, self._spec, self._quantity = DataTable(), PlotSpec(), ""
        self.subset = Choice(tip="All spectra, or a subset that has been named.")
        self.usual = menu_button(
            "Keep only",
            lazy_menu(self, self._fill_usual),
            "Unflagged results, unseen stars, giants or dwarfs.",
        )
        self.remove = menu_button(
            "Remove", lazy_menu(self, self._fill_remove), "Take a comparison out again."
        )
        self.quantity = MenuButton(self._fill_quantities, "Column to filter by")
        self.quantity.set_text("Compare a column…")
        self.sign, self.limit = Choice(tip="How the column is compared.", letters=3), Choice()
        self.limit.setEditable(True)
        self.limit.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.limit.setToolTip(tooltip("Pick a value, or type one."))
        self.add = button("Add", self._add_comparison, "Keep only the spectra that pass this too.")
        self.where = QPlainTextEdit(placeholderText="The condition, such as: fit_teff - teff > 200")
        self.where.setAccessibleName("Condition")
        self.where.setTabChangesFocus(True)
        self.where.setFixedHeight(_CONDITION_LINES * self.fontMetrics().lineSpacing() + 12)
        self.count = Readout(lines=3, quiet=True)
        for signal in (self.subset.chosen, self.where.textChanged):
            signal.connect(self.changed)
        comparison = row(self.sign, (self.limit, 1), self.add, spacing=4)
        parts = self.subset, row(self.usual, self.remove), self.quantity, comparison, self.where, self.count
        self.setLayout(column(*parts, spacing=4))
        self._enable_comparison(False)

    def value(self) -> Selection:
        return Selection(self.subset.value(), " ".join(self.where.toPlainText().splitlines()).strip())

    def set_value(self, selection: Selection) -> None:
        self.list_subsets()
        self.subset.set_value(selection.subset)
        with QSignalBlocker(self.where):
            self.where.setPlainText(selection.where)

    def list_subsets(self) -> None:
        names = self.project.keys(SUBSETS)
        self.subset.set_options({"All spectra": None} | {f"Subset: {name}": name for name in names})

    def offer(self, table: DataTable, spec: PlotSpec) -> None:
        """Its columns, and any difference that is plotted."""
        self._table, self._spec = table, spec

    def _parts(self) -> list[Comparison]:
        try:
            return comparisons(self.value().where)
        except InputError:
            return []

    def _narrow(self, more: Comparison) -> None:
        self.where.setPlainText(condition_of(dict.fromkeys([*comparisons(self.value().where), more])))

    def _widen(self, part: Comparison) -> None:
        self.where.setPlainText(condition_of(it for it in self._parts() if it != part))

    def _fill_usual(self, menu: QMenu) -> None:
        for usual in usual_filters(self._table):
            [part] = comparisons(usual.condition)
            held = part in self._parts()
            toggle = partial(self._widen if held else self._narrow, part)
            add_entry(menu, str(usual), toggle, held, usual.condition)
        if menu.isEmpty():
            menu.addAction("This needs a result, or log g").setEnabled(False)

    def _fill_remove(self, menu: QMenu) -> None:
        for part in self._parts():
            add_entry(menu, str(part), partial(self._widen, part))
        add_entry(menu, "The whole condition", self.where.clear)

    def _fill_quantities(self, menu: QMenu) -> None:
        for along in (self._spec.y, self._spec.x, self._spec.colour):
            if along.quantity and along.quantity not in self._table:
                add_entry(menu, label_of(self._table, along.quantity), partial(self._compare, along.quantity))
        add_columns(menu, self._table, self._compare, self._quantity)

    def _compare(self, quantity: str) -> None:
        table = self._table

        def done(found: tuple[tuple[str, ...], list[str]]) -> None:
            signs, offered = found
            self._quantity = quantity
            self.quantity.set_text(label_of(table, quantity))
            self.sign.set_options(signs)
            self.limit.set_options(offered)
            self.limit.setCurrentIndex(len(offered) // 2 if "<" in signs else 0)
            self._enable_comparison(True)

        self.run(
            "values",
            "Listing the values",
            lambda _: (signs_for(table, quantity), offered_values(table, quantity)),
            done,
            optional=False,
        )

    def _enable_comparison(self, enabled: bool) -> None:
        for control in (self.sign, self.limit, self.add):
            control.setEnabled(enabled)

    def _add_comparison(self) -> None:
        if not (text := self.limit.currentText().strip()):
            raise InputError("Pick or type a value to compare with.")
        self._narrow(Comparison(self._quantity, self.sign.value(), text))
