"""A row for each parameter: its fitted value, and whether it is free, bounded or fixed."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from specstudio.engine.label_text import label_title, usual_unit, with_unit
from specstudio.engine.psm.fit_rows import upper_limits
from specstudio.engine.psm.fit_settings import FitSettings, Limit
from specstudio.engine.psm.results import StarFit
from specstudio.engine.ranges import parse_number
from specstudio.gui.widgets.text import tooltip
from specstudio.project.psm.fitting import Parameter

NAME, VALUE, ERROR, KNOWN, DIFFERENCE, FIXED, LOW, HIGH = range(8)
_TIPS = {
    ERROR: "The total error, one sigma. A cell's tooltip gives its parts.",
    KNOWN: "What the project's labels say of this star.",
    DIFFERENCE: "Fitted minus known.",
    FIXED: "Tick to hold a parameter at its present value, or type a value in its Value cell.",
    LOW: "Type a lower bound. Empty is the default, shown as the cell's tooltip.",
    HIGH: "Type an upper bound.",
}


def with_error(value: float, error: float) -> tuple[str, str]:
    """Both to the error's second digit."""
    if not 0 < error < np.inf:
        return f"{value:.5g}", ""
    decimals = int(np.clip(1 - np.floor(np.log10(error)), 0, 8))
    return f"{value:.{decimals}f}", f"{error:.{decimals}f}"


class ParameterTable(QTableWidget):
    limit_changed = Signal(object)

    def __init__(self) -> None:
        super().__init__(0, 8)
        self._parameters: Mapping[str, Parameter] = {}
        self._settings = FitSettings()
        self._known: Mapping[str, float] = {}
        self._fit: StarFit | None = None
        self.setHorizontalHeaderLabels(["", "Value", "±", "Known", "Diff.", "Fix", "Min", "Max"])
        for place, tip in _TIPS.items():
            if header := self.horizontalHeaderItem(place):
                header.setToolTip(tooltip(tip))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.horizontalHeader().setMinimumSectionSize(20)
        self.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for place, sample in {
            VALUE: "-00.0000",
            ERROR: "0.0000",
            KNOWN: "-0.000",
            DIFFERENCE: "+00000",
            FIXED: "Fix",
            LOW: "0000",
            HIGH: "0000",
        }.items():
            self.setColumnWidth(place, self.fontMetrics().horizontalAdvance(sample) + 10)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(self.editTriggers() | self.EditTrigger.SelectedClicked)
        self.itemChanged.connect(self._take_edit)

    def cell(self, name: str, place: int) -> QTableWidgetItem:
        item = self.item(list(self._parameters).index(name), place)
        assert item is not None
        return item

    def show_columns(self, *, known: bool, bounds: bool) -> None:
        """It is as wide as they need, which leaves the rest to the spectrum."""
        for place, shown in {KNOWN: known, DIFFERENCE: known, LOW: bounds, HIGH: bounds}.items():
            self.setColumnHidden(place, not shown)
        numbers = sum(map(self.columnWidth, range(VALUE, self.columnCount())))
        names = self.fontMetrics().horizontalAdvance("broadening (km/s)") + 12
        self.setFixedWidth(names + numbers + self.verticalScrollBar().sizeHint().width())

    def set_parameters(self, parameters: Mapping[str, Parameter], settings: FitSettings) -> None:
        self._settings = settings
        if parameters != self._parameters:
            self._parameters = parameters
            self.blockSignals(True)
            self.setRowCount(len(parameters))
            for line in range(len(parameters)):
                for place in range(self.columnCount()):
                    self.setItem(line, place, _new_item(place))
            self.blockSignals(False)
        self._fill()

    def show_fit(self, fit: StarFit | None, known: Mapping[str, float] | None = None) -> None:
        self._fit, self._known = fit, known or {}
        self._fill()

    def _fill(self) -> None:
        fit = self._fit
        found = dict(zip(fit.names, zip(fit.values, fit.errors, strict=True), strict=True)) if fit else {}
        limits, parts = upper_limits(fit) if fit else {}, {}
        if fit is not None:
            for name, noise, rest in zip(
                fit.names, fit.statistical_errors, fit.systematic_errors, strict=True
            ):
                parts[name] = f"Statistical {noise:.2g}, systematic {rest:.2g}"
        self.blockSignals(True)
        for name, parameter in self._parameters.items():
            limit, unit = self._settings.limit(name), parameter.unit or usual_unit(name)
            value, error = with_error(*found[name]) if name in found else ("", "")
            if name in limits:
                error, parts[name] = (
                    f"<{limits[name]:.2f}",
                    f"Not detected: an upper limit. The error is {error}.",
                )
            texts = {
                NAME: (
                    with_unit(label_title(name), "" if unit == "dex" else unit),
                    f"{name} ({unit})" if unit else name,
                ),
                VALUE: (f"{limit.low:g}" if limit.is_fixed else value, unit),
                ERROR: (error, parts.get(name, "")),
            }
            texts |= self._against_known(name, unit, None if name in limits else found.get(name))
            for place, given, default in (
                (LOW, limit.low, parameter.low),
                (HIGH, limit.high, parameter.high),
            ):
                texts[place] = (
                    "" if given is None or limit.is_fixed else f"{given:g}",
                    f"Default: {default:.4g}",
                )
            for place, (text, tip) in texts.items():
                self.cell(name, place).setText(text)
                self.cell(name, place).setToolTip(tooltip(tip))
            self.cell(name, FIXED).setCheckState(
                Qt.CheckState.Checked if limit.is_fixed else Qt.CheckState.Unchecked
            )
        self.blockSignals(False)

    def _against_known(
        self, name: str, unit: str, found: tuple[float, float] | None
    ) -> dict[int, tuple[str, str]]:
        """Each cell's text and tooltip, from the fitted value and its error."""
        known, digits = self._known.get(name), 0 if unit == "K" else 3
        cells = {KNOWN: ("" if known is None else f"{known:.{digits}f}", unit), DIFFERENCE: ("", "")}
        if known is not None and found is not None:
            difference, error = found[0] - known, found[1]
            tip = f"{abs(difference) / error:.1f} times the fit's error" if error > 0 else ""
            cells[DIFFERENCE] = f"{difference:+z.{digits}f}", tip
        return cells

    def _take_edit(self, item: QTableWidgetItem) -> None:
        name = list(self._parameters)[item.row()]
        try:
            if item.column() in (LOW, HIGH):
                limit = Limit(
                    name, *(parse_number(self.cell(name, end).text(), "A bound") for end in (LOW, HIGH))
                )
            elif item.column() == FIXED and item.checkState() == Qt.CheckState.Unchecked:
                limit = Limit(name)
            else:
                value = parse_number(self.cell(name, VALUE).text(), "A fixed value")
                if value is None and item.column() == FIXED:
                    value = self._parameters[name].start
                limit = Limit(name, value, value)
        finally:
            self._fill()
        self.limit_changed.emit(limit)


def _new_item(place: int) -> QTableWidgetItem:
    item, flags = QTableWidgetItem(), Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
    if place == FIXED:
        flags |= Qt.ItemFlag.ItemIsUserCheckable
    elif place in (VALUE, LOW, HIGH):
        flags |= Qt.ItemFlag.ItemIsEditable
    item.setFlags(flags)
    if place != NAME:
        item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item
