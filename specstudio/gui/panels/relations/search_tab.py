"""The Search tab: the settings, and what each cut leaves."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget

from specstudio.engine.arrays import Ints
from specstudio.engine.label_text import usual_unit, with_unit
from specstudio.engine.ratios.number_text import number_format, precision_cells, titles
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.table import DataTable
from specstudio.gui.panels.relations.search_figures import cuts_figure, funnel_figure, split_figure
from specstudio.gui.panels.relations.showing import hide_y_axis, show_figure
from specstudio.gui.plots.plot import Plot
from specstudio.gui.plots.points import Points
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import boxed, button, column, row, settings_column, split
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Text, heading
from specstudio.project.catalogue import catalogue
from specstudio.project.relations.searching import Request, request_for_label, searchable, set_request
from specstudio.project.relations.vetting import Vetting, vetting_of


class Searched(NamedTuple):
    request: Request
    vetting: Vetting | None


class SearchTab(Tab[Searched]):
    search_wanted = Signal()
    vet_wanted = Signal(object)
    """A candidate, or None for the next to do."""
    _shortage = ""

    def build(self) -> None:
        self.selection = SelectionBox(self.workspace)
        self.remarks = Messages()
        self.target = Choice(
            tip="What the relations predict. For several labels, ratios are chosen for each in turn."
        )
        self.form = SettingsForm(SearchSettings(), without=["target"])
        self.form.fields["ranges"].setPlaceholderText("all")
        self.target.setAccessibleName("Label")
        self.search_button = button(
            "Search", self.search_wanted.emit, "Prepare the spectra, if need be, and search.", primary=True
        )
        self.vet_button = button(
            "Vet these relations", lambda: self.vet_wanted.emit(None), "Or double-click one in the list."
        )
        self.funnel, self.split, self.cuts = (
            Plot("Funnel"),
            Plot("Training and test sets"),
            Plot("Precision and accuracy"),
        )
        hide_y_axis(self.funnel)
        self.cuts.header.insertWidget(
            1, Text("Drag the round handles to move the cuts", quiet=True, wrap=False)
        )
        self.table, self.why_empty, self._list = TableView(), Text(), QStackedWidget()
        self.why_empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.why_empty.setMargin(12)
        self._list.addWidget(self.table)
        self._list.addWidget(self.why_empty)
        self._stored: Request | None = None
        self._dragged_from = 0.0, 0.0

        controls = settings_column(
            heading("Spectra"),
            self.selection,
            self.remarks,
            heading("Relations"),
            row(Text("Label"), self.target),
            self.form,
        )
        found = split((self.funnel, 4), (boxed(column((self._list, 1), self.vet_button)), 6), vertical=True)
        plots = split((self.cuts, 3), (self.split, 2), vertical=True)
        self._results = split((found, 3), (plots, 5))
        self._no_results = EmptyState(
            "No search yet",
            "Choose the spectra and the label, then press Search. The thresholds start at those of Lemasle "
            "et al. (2020), and the cuts on precision and accuracy can be moved afterwards.",
        )
        settings = column((controls, 1), self.search_button)
        self.findings = boxed(row((self._results, 1), (self._no_results, 1)))
        self.setLayout(row(settings, (self.findings, 1), margin=4))

        self.target.chosen.connect(self._choose_label)
        self.form.changed.connect(self._store)
        self.selection.subset.chosen.connect(self._store)
        self.selection.where.editingFinished.connect(self._store)
        self.cuts.marker_dragged.connect(self._drag_precision)
        self.cuts.point_dragged.connect(self._drag_wedge)
        self.cuts.point_clicked.connect(self._point_at)
        self.table.rows_selected.connect(self._mark_selected)
        self.table.activated.connect(lambda index: self._vet(int(self.table.order[index.row()])))

    def request(self) -> Request:
        return Request(self.selection.value(), self.form.value())

    def explain_shortage(self, text: str) -> None:
        """It stands in place of an empty list, since the message bar has room only for its first words."""
        self._shortage = text
        if self.is_built:
            self.why_empty.setText(text)

    def _store(self) -> None:
        set_request(self.project, Request(self.selection.value(), self.form.last_valid))

    def _choose_label(self) -> None:
        set_request(self.project, request_for_label(self.project, self.target.value()))

    def redraw(self) -> None:
        self._show_request(self.state.request)
        vetting = self.state.vetting
        self.remarks.warning("skipped", vetting.stored.skipped if vetting else "")
        self.remarks.info("moved", vetting.stored.moved if vetting else "")
        self._results.setVisible(vetting is not None)
        self._no_results.setVisible(vetting is None)
        if vetting is not None:
            self._show_cuts(vetting)
            show_figure(self.split, split_figure(vetting))

    def _show_request(self, request: Request) -> None:
        target, table, vetting = request.settings.target, catalogue(self.project), self.state.vetting
        self.target.set_options({titles(name): name for name in dict.fromkeys([target, *searchable(table)])})
        self.target.set_value(target)
        if request != self._stored:
            # Only then, so that an edit elsewhere does not wipe what is being typed.
            self._stored = request
            self.selection.set_value(request.selection)
            self.form.set_value(request.settings)
        self.form.show_field("teff_term", "teff" not in request.settings.labels)
        usual = None
        if vetting is not None:
            usual = vetting.search.precision_limit(replace(vetting.settings, max_precision=None))
        unit = table.units.get(first := request.settings.labels[0]) or usual_unit(first)
        self.form.set_unit("max_precision", unit)
        self.form.fields["max_precision"].setPlaceholderText("automatic" if usual is None else f"{usual:g}")

    def _show_cuts(self, vetting: Vetting, *, dragging: bool = False) -> None:
        content = cuts_figure(vetting)
        if dragging:
            # The axes must hold still under the mouse, and the cloud has not changed.
            shown = self.cuts.figure.content
            layers = {**content.layers, "candidates": shown.layers["candidates"]}
            content = replace(shown, layers=layers)
        show_figure(self.cuts, content, keep_zoom=True)
        show_figure(self.funnel, funnel_figure(vetting))
        relations = vetting.listed.relations
        cells, heading = precision_cells(relations)
        columns = {
            "wavelength": relations.wavelength,
            "precision": cells,
            "rho": relations.rho,
            "verdict": relations.verdict,
        }
        headings = {
            "wavelength": "λ (Å)",
            "precision": with_unit("Precision", heading),
            "rho": "ρ",
            "verdict": "Verdict",
        }
        formats = {"wavelength": ".1f", "precision": number_format(relations.unit), "rho": "+.3f"}
        self.table.set_table(DataTable(columns), headings=headings, formats=formats)
        self.why_empty.setText(self._shortage)
        self._list.setCurrentWidget(self.table if len(relations) else self.why_empty)
        self.vet_button.setEnabled(len(relations) > 0)
        self.vet_button.setText(f"Vet these {len(relations):,} relations" if len(relations) > 1 else "Vet")

    def _drag_precision(self, _: str, precision: float, ended: bool) -> None:
        self._move_cut(replace(self.form.last_valid, max_precision=float(f"{max(precision, 0):.3g}")), ended)

    def _drag_wedge(self, key: str, index: int, dx: float, dy: float, ended: bool) -> None:
        handles = self.cuts.layers[key]
        assert isinstance(handles, Points)
        if not any(self._dragged_from):
            self._dragged_from = float(handles.x[index]), float(handles.y[index])
        precision, accuracy = np.abs(np.add(self._dragged_from, (dx, dy)))
        if ended:
            self._dragged_from = 0.0, 0.0
        ratio = round(float(precision / max(accuracy, precision / 100, 1e-30)), 1)
        self._move_cut(replace(self.form.last_valid, min_precision_ratio=ratio), ended)

    def _move_cut(self, settings: SearchSettings, ended: bool) -> None:
        self.form.set_value(settings)
        if vetting := self.state.vetting:
            self._show_cuts(vetting_of(self.project, vetting.stored, vetting.search, settings), dragging=True)
        if ended:
            self._store()

    def _plotted_rows(self) -> Ints:
        """The cuts' plot has the relations for the first label."""
        assert self.state.vetting is not None
        relations = self.state.vetting.listed.relations
        return np.flatnonzero(relations.predicts == relations.target)

    def _point_at(self, key: str, index: int) -> None:
        if key == "listed":
            self.table.select_rows(self._plotted_rows()[[index]])
            self._mark_selected()

    def _mark_selected(self) -> None:
        listed, rows = (
            self.cuts.layers.get("listed"),
            np.isin(self._plotted_rows(), self.table.selected_rows()),
        )
        if isinstance(listed, Points):
            self.cuts.put(
                "selected",
                replace(listed, x=listed.x[rows], y=listed.y[rows], name="", symbol="dot", size=11),
            )

    def _vet(self, row: int) -> None:
        if vetting := self.state.vetting:
            self.vet_wanted.emit(int(vetting.listed.candidates[row]))
