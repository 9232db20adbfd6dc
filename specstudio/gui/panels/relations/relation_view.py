"""The plots of the relation that is being vetted."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QGridLayout, QMenu, QWidget

from specstudio.engine.arrays import Ints
from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.hints import Hint
from specstudio.engine.ratios.training import TrainingSet
from specstudio.engine.table import is_missing
from specstudio.gui.panels.relations.relation_figures import MOST_COLUMNS, RelationFigures, usual_columns
from specstudio.gui.panels.relations.showing import hide_y_axis, show_figure
from specstudio.gui.plots.plot import Plot
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.layout import menu_button
from specstudio.gui.widgets.text import ElidedLabel, menu_text, tooltip
from specstudio.gui.workspace import SharedSelection
from specstudio.project.catalogue import BOOKKEEPING
from specstudio.project.relations.advice import Advisor


class RelationView(QWidget):
    """`star`, `outsiders` and `columns_button` are its controls, which the tab places."""

    def __init__(self, selection: SharedSelection) -> None:
        super().__init__()
        self._selection = selection
        self._advisor: Advisor | None = None
        self.figures: RelationFigures | None = None
        self.columns: list[str] = []
        self._chosen_columns: list[str] | None = None
        self.image, self.spectra = Plot(), Plot(zoom_x_only=True)
        self.fit, self.ratio_residuals, *self.residuals = (
            Plot(selection=selection, zoom_x_only=place > 1, y_follows=False)
            for place in range(2 + MOST_COLUMNS)
        )
        # The last column of plots is read against the axis of the one beside it.
        for plot in self.residuals[2:]:
            hide_y_axis(plot)
        self.image.link_x(self.spectra)
        self.fit.link_x(self.ratio_residuals)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)
        for place, plot in enumerate(
            (self.image, self.spectra, self.fit, self.ratio_residuals, *self.residuals)
        ):
            self._grid.addWidget(plot, place % 2, place // 2)
        self.contents = ElidedLabel()
        self._grid.addWidget(self.contents, 2, 0, 1, -1)
        for place, share in enumerate((6, 7)):
            self._grid.setRowStretch(place, share)

        self.star = Choice(
            tip="Highlight one star in every plot. H takes the star of the selected point.", letters=11
        )
        self.star.setMaxVisibleItems(25)
        self.star.setStyleSheet("combobox-popup: 0")
        self.outsiders = QCheckBox("Unsearched spectra")
        self.outsiders.setToolTip(
            tooltip("Try the relation on the labelled spectra that were left out of the search.")
        )
        self.columns_menu = QMenu(self)
        self.columns_button = menu_button(
            "Residuals against", self.columns_menu, f"Choose up to {MOST_COLUMNS} columns."
        )
        self.star.chosen.connect(self._redraw)
        self.outsiders.clicked.connect(self._redraw)
        self.image.clicked.connect(self._select_row)
        selection.changed.connect(self._draw_spectra)

    def show_relation(self, advisor: Advisor, candidate: int) -> tuple[Hint, ...]:
        if advisor is not self._advisor:
            self._offer_choices(advisor)
        inspection, hints = advisor.inspect(candidate)
        same = self.figures is not None and self.figures.candidate == candidate
        figures = self.figures = RelationFigures(
            advisor.search,
            advisor.training,
            candidate,
            inspection,
            self.star.value(),
            self.outsiders.isChecked(),
        )
        show_figure(self.image, figures.image(), keep_zoom=same)
        self._draw_spectra(keep_zoom=same)
        self.contents.set_text(figures.contents())
        show_figure(self.fit, figures.fit(), keep_zoom=same)
        show_figure(self.ratio_residuals, figures.ratio_residuals(), keep_zoom=same)
        for plot, column in zip(self.residuals, self.columns, strict=False):
            show_figure(plot, figures.residuals(column))
        return hints

    def _redraw(self) -> None:
        if self._advisor is not None and self.figures is not None:
            self.show_relation(self._advisor, self.figures.candidate)

    def _selected_rows(self, training: TrainingSet) -> Ints:
        return np.flatnonzero(np.isin(training.rows["id"], self._selection.ids))

    def _draw_spectra(self, *, keep_zoom: bool = True) -> None:
        if self.figures is not None:
            selected = self._selected_rows(self.figures.training)
            show_figure(self.spectra, self.figures.spectra(selected), keep_zoom=keep_zoom)

    def _select_row(self, _: float, label: float) -> None:
        if self.figures is not None:
            region = self.figures.region
            self._selection.set(
                self.figures.training.rows["id"][region.rows[region.nearest(np.array([label]))]]
            )

    def highlight_selected_star(self) -> None:
        """Or, if it is highlighted already or nothing is selected, no star."""
        if self.figures is not None:
            training = self.figures.training
            star = next(iter(training.stars.number[self._selected_rows(training)].tolist()), None)
            self.star.set_value(None if star == self.star.value() else star)
            self._redraw()

    def _offer_choices(self, advisor: Advisor) -> None:
        training, target = advisor.training, advisor.search.candidates.target
        self._advisor, self.figures = advisor, None
        numbers, firsts = np.unique(training.stars.number, return_index=True)
        stars = dict(zip(training.stars.name[firsts].tolist(), numbers.tolist(), strict=True))
        name = self.star.currentText()
        self.star.set_options({"Highlight a star": None, **stars})
        self.star.set_value(stars.get(name))
        self.outsiders.setVisible(
            len(advisor.search.sample) < int(np.isfinite(training.rows.numbers(target)).sum())
        )

        table = training.rows.without(*BOOKKEEPING, "name").columns
        varying = [n for n, values in table.items() if len(np.unique(values[~is_missing(values)])) > 1]
        self.columns_menu.clear()
        for name in varying:
            action = self.columns_menu.addAction(
                menu_text(label_title(name)), partial(self.toggle_column, name)
            )
            action.setCheckable(True)
            action.setData(name)
        self._set_columns(
            usual_columns(training, advisor.search.settings.target)
            if self._chosen_columns is None
            else [name for name in self._chosen_columns if name in training.rows]
        )

    def toggle_column(self, name: str) -> None:
        """When all the places are taken, a new column takes the last."""
        others = [column for column in self.columns if column != name]
        self._chosen_columns = others if name in self.columns else [*others[: MOST_COLUMNS - 1], name]
        self._set_columns(self._chosen_columns)
        self._redraw()

    def _set_columns(self, columns: list[str]) -> None:
        self.columns = columns
        for action in self.columns_menu.actions():
            action.setChecked(action.data() in columns)
        for place, plot in enumerate(self.residuals):
            plot.setVisible(place < len(columns))
        for place, share in enumerate((10, 10, 9 * (len(columns) > 0), 7 * (len(columns) > 2))):
            self._grid.setColumnStretch(place, share)
