"""A plot of columns with the menus that change it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from specstudio.engine.table import DataTable
from specstudio.gui.column_plot.canvas import ColumnCanvas
from specstudio.gui.widgets.column_menu import (
    MenuButton,
    add_columns,
    add_entries,
    add_entry,
    add_submenu,
    lazy_menu,
)
from specstudio.gui.widgets.layout import button, column, menu_button, row, split
from specstudio.gui.widgets.text import Readout, Text, menu_text, tooltip
from specstudio.project.plotting import presets
from specstudio.project.plotting.spec import Along, PlotSpec, title_of
from specstudio.project.quantities import difference, terms

_NAMES = {"y": "y", "x": "x", "colour": "Colour"}
_NOTHING = {"y": "Count (a histogram of x)", "colour": "None"}
_HINT = "Click a point or Shift-drag a box to select."
_BIASED = "Do not quote these figures: the spectra were chosen by their residuals."
_MOST_STEPS = 2


class ColumnPlot(QWidget):
    changed = Signal()
    """`spec` or the table has."""
    chosen = Signal()
    """The user has changed `wish`."""

    def __init__(
        self,
        canvas: ColumnCanvas,
        default: Callable[[DataTable], PlotSpec] = presets.first_plot,
        *,
        beside: QWidget | None = None,
        compact: bool = False,
        title: str = "",
    ) -> None:
        """`default` and `title` hold until the user chooses. `compact` folds the controls into one menu."""
        super().__init__()
        self.canvas, self._default, self._title = canvas, default, title
        self.rows, self.table, self.spec = DataTable(), DataTable(), PlotSpec()
        self.wish: PlotSpec | None = None
        """What the user chose. It is kept, though not shown, while the table lacks its columns."""
        self.by_residual = False
        """Whether the rows were chosen by a result's difference from another column."""
        self._steps: list[PlotSpec] = []
        self.choosers = {
            role: MenuButton(partial(self._fill_axis, role), name) for role, name in _NAMES.items()
        }
        self.plots = menu_button(
            "Plots", lazy_menu(self, self._fill_presets), "The usual plots of this table."
        )
        self.options = menu_button(
            "Options", lazy_menu(self, self._fill_options), "Means, scatter, error bars and flagged results."
        )
        self.kiel = button("Kiel", self._show_kiel, "log g against Teff, both reversed.")
        self.remark = Readout(lines=2, quiet=True)
        self.steps = [_link(partial(self._take_step, place)) for place in range(_MOST_STEPS)]
        self.worst = _link(canvas.choose_worst)
        self.worst.setText("Select the worst")
        self.worst.setToolTip(tooltip("The largest unflagged difference. Click again for the next."))
        canvas.drawn.connect(self._show_summary)
        if compact:
            self.change = menu_button("Change", lazy_menu(self, self._fill_all), "Plot other columns here.")
            self.change.setFlat(True)
            self.change.setFixedHeight(self.fontMetrics().height() + 4)
            canvas.header.insertWidget(canvas.header.count() - 1, self.change)
            self.setLayout(column(canvas))
            return
        y, x, colour = ((Text(name, wrap=False), self.choosers[role]) for role, name in _NAMES.items())
        controls = row(
            self.plots, self.kiel, y[0], (y[1], 4), x[0], (x[1], 3), colour[0], (colour[1], 3), self.options
        )
        plots = split((canvas, 5), (beside, 3)) if beside else canvas
        footer = row((self.remark, 1), *self.steps, self.worst, spacing=2)
        self.setLayout(column(controls, (plots, 1), footer, spacing=2))

    def show_table(self, rows: DataTable, whole: DataTable | None = None) -> None:
        """They need `id` and `name`. If they are some of a `whole` table, that gives the columns on offer."""
        self.rows, self.table = rows, rows if whole is None else whole
        table = self.table
        self.spec = (self.wish and self.wish.within(table)) or self._default(table)
        for role, chooser in self.choosers.items():
            quantity = getattr(self.spec, role).quantity
            chooser.set_text(title_of(table, quantity) if quantity else _NOTHING.get(role, "").split(" (")[0])
        self.kiel.setEnabled(presets.nearest_kiel(table, self.spec) is not None)
        steps = presets.next_steps(table, self.spec)
        self._steps, texts = list(steps.values()), [*steps, *[""] * _MOST_STEPS]
        for link, text in zip(self.steps, texts, strict=False):
            link.setText(menu_text(text))
            link.setVisible(bool(text and link.parent()))
        self.canvas.show_columns(rows, self.spec, "" if self.wish else self._title)
        self.changed.emit()

    def choose(self, spec: PlotSpec | None) -> None:
        """None goes back to the default."""
        self.wish = spec
        self.show_table(self.rows, self.table)
        self.chosen.emit()

    def _change(self, **changes: Any) -> None:
        self.choose(replace(self.spec, **changes))

    def _take_step(self, place: int) -> None:
        self.choose(self._steps[place])

    def _show_kiel(self) -> None:
        self.choose(presets.nearest_kiel(self.table, self.spec))

    def _show_summary(self) -> None:
        drawing = self.canvas.drawing
        is_biased = drawing and drawing.plot.is_difference and self.by_residual
        remarks = [_BIASED * bool(is_biased), drawing.summary.remark] if drawing else []
        self.remark.setText(" ".join(remarks).strip() or _HINT * bool(drawing))
        self.worst.setVisible(bool(drawing and len(drawing.summary.worst) and self.worst.parent()))

    def _fill_all(self, menu: QMenu) -> None:
        for role, name in _NAMES.items():
            add_submenu(menu, f"{name}: {self.choosers[role].shown}", partial(self._fill_axis, role))
        self._fill_options(menu)
        menu.addSeparator()
        self._fill_presets(menu)

    def _fill_presets(self, menu: QMenu) -> None:
        found = presets.presets(self.table)
        add_entries(menu, {title: title for title in found}, lambda title: self.choose(found[title]))
        menu.addSeparator()
        if self.spec.y.quantity:
            histogram = partial(self._change, x=self.spec.y, y=Along())
            add_entry(menu, f"Histogram of {self.choosers['y'].shown}", histogram)
            add_entry(menu, "Swap x and y", partial(self._change, x=self.spec.y, y=self.spec.x))
        add_entry(menu, "Back to the first plot", partial(self.choose, None))

    def _fill_options(self, menu: QMenu) -> None:
        spec, groups = self.spec, [name for name in ("star", "night") if name in self.table]
        if groups:
            add_entry(menu, "Each spectrum", partial(self._change, by="", scatter=False), not spec.by)
        for by in groups:
            for scatter, word in ((False, "Mean"), (True, "Scatter")):
                change = partial(self._change, by=by, scatter=scatter)
                add_entry(menu, f"{word} by {by}", change, (spec.by, spec.scatter) == (by, scatter))
        menu.addSeparator()
        add_entry(menu, "Error bars", partial(self._change, error_bars=not spec.error_bars), spec.error_bars)
        add_entry(menu, "Flagged results", partial(self._change, flagged=not spec.flagged), spec.flagged)

    def _fill_axis(self, role: str, menu: QMenu) -> None:
        table, along = self.table, getattr(self.spec, role)
        first, *second = terms(table, along.quantity) if along.quantity else ("",)

        def put(new: Along) -> None:
            self._change(**{role: new})

        def fill_subtract(menu: QMenu) -> None:
            add_entry(menu, "Nothing", partial(put, Along(first)), not second)
            others = set(presets.can_subtract(table, first))
            add_columns(
                menu, table, lambda it: put(Along(difference(table, first, it))), "".join(second), others
            )

        if role in _NOTHING:
            add_entry(menu, _NOTHING[role], partial(put, Along()), not first)
        add_columns(menu, table, lambda name: put(presets.with_column(table, along, name)), first)
        menu.addSeparator()
        if first and presets.can_subtract(table, first):
            add_submenu(menu, "Subtract", fill_subtract)
        add_entry(menu, "Logarithmic", partial(put, replace(along, log=not along.log)), along.log)
        if first and role != "colour":
            add_entry(
                menu, "Reversed", partial(put, replace(along, reverse=not along.reverse)), along.reverse
            )


def _link(action: Callable[[], object]) -> QToolButton:
    """A small button for the line under the plot."""
    link = QToolButton()
    link.hide()
    link.clicked.connect(lambda: action())
    return link
