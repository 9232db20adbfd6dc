"""Accepting, dragging, regrouping and excluding: the decisions that give spectra their phases."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit

from specstudio.engine.arrays import Ints
from specstudio.engine.cepheids.ephemeris import format_phase_ranges, parse_phase_ranges, wrapped
from specstudio.engine.cepheids.rephasing import RephaseSettings, ShiftFlag
from specstudio.engine.errors import InputError
from specstudio.gui.panels.phase.rephasing_plots import RephasingPlots
from specstudio.gui.panels.phase.star_tab import StarTab
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import button, column, row, settings_column
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel, Text, tooltip
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.exports import rephase_recipe, write_labels
from specstudio.project.cepheids.labels import label_table, store
from specstudio.project.cepheids.phasing import Phasing
from specstudio.project.cepheids.stars import STARS

HEADINGS = {
    "mjd": "MJD",
    "count": "N",
    "proposed": "Shift",
    "e_shift": "±",
    "e_teff": "± K",
    "state": "State",
}
FORMATS = {"mjd": ".0f", "proposed": "+.3f", "e_shift": ".3f", "e_teff": ".0f"}


class RephasingTab(StarTab):
    def build(self) -> None:
        self._selection = self.workspace.selection
        self.plots = RephasingPlots(self._selection)
        for plot in self.plots.all:
            plot.point_dragged.connect(self._drag)
            plot.box_drawn.connect(self._exclude_box)
        self.seasons, self.notes = TableView(), Messages()
        self.seasons.setMinimumHeight(140)
        self.seasons.rows_selected.connect(self._select_seasons)
        self.accept = button(
            "Accept shifts", lambda: self._accept([self.state.key]), "Those of this star.", primary=True
        )
        self.accept_all = button(
            "For all stars", lambda: self._accept(self.project.keys(STARS)), "Shifts that you have set stay."
        )
        self.drag_moves = Choice(["a season", "one spectrum"], "What moves with a dot that you drag.")
        self.less_offsets = QCheckBox("Plot velocities less their fitted offsets")
        self.less_offsets.toggled.connect(lambda: self._plot(self.state, keep_zoom=True))
        self.exclude_star = QCheckBox("Exclude this star")
        self.exclude_star.clicked.connect(lambda out: self.change_star("Change the exclusion", excluded=out))
        self.ranges = QLineEdit()
        self.ranges.setPlaceholderText("e.g. 0.9-0.1")
        self.ranges.setAccessibleName("Excluded phases")
        self.ranges.editingFinished.connect(self._exclude_typed)
        self.draw_range = button("Draw", self._arm_drawing, "Then drag across the phases in any plot.")
        self.draw_range.setCheckable(True)
        self.form = SettingsForm(RephaseSettings())
        self.form.changed.connect(self._change_settings)
        export = button("Export labels…", self._export, "Every star's spectra, with phases and labels.")
        side = settings_column(
            row(self.accept, self.accept_all),
            (self.seasons, 100),
            self.notes,
            row(Text("Dragging moves"), self.drag_moves),
            self.less_offsets,
            self._selection_controls(),
            row(self.exclude_star),
            row(Text("Exclude phases", wrap=False), self.ranges, self.draw_range),
            self.form,
            row(export, RecipeButton(lambda: rephase_recipe(self.project))),
        )
        side.setFixedWidth(350)
        self.setLayout(column(row((self.plots, 1), side), margin=4))

    def _selection_controls(self) -> QGridLayout:
        self.selected = ElidedLabel(bold=True)
        self.typed_shift = QLineEdit()
        self.typed_shift.setPlaceholderText("shift")
        self.typed_shift.setToolTip(
            tooltip("Type a shift in phase for the selected spectra, and press Enter.")
        )
        self.typed_shift.returnPressed.connect(self._set_typed_shift)
        decide = self._decide
        self.buttons = {
            text: button(text, action, tip)
            for text, action, tip in (
                ("Accept", self._accept_selected, "Give them their season's proposed shift."),
                (
                    "Reset",
                    partial(decide, "Reset shifts", shift=np.nan, group=-1),
                    "No shift, and their own season.",
                ),
                (
                    "Group",
                    lambda: self.edit(edits.group_together, self._chosen()),
                    "Make one season of them.",
                ),
                ("Exclude", partial(decide, "Exclude spectra", excluded=True), "They get no Teff label."),
                ("Include", partial(decide, "Include spectra", excluded=False), "Take them back."),
            )
        }
        grid = QGridLayout()
        grid.setSpacing(4)
        grid.addWidget(self.selected, 0, 0, 1, 3)
        for place, control in enumerate([*self.buttons.values(), self.typed_shift]):
            grid.addWidget(control, 1 + place // 3, place % 3)
            grid.setColumnStretch(place % 3, 1)
        return grid

    def redraw(self) -> None:
        state = self.state
        self._plot(state, keep_zoom=self.same_star)
        self.seasons.set_table(state.seasons(), headings=HEADINGS, formats=FORMATS)
        for place, digits in enumerate((6, 4, 6, 5, 4)):
            self.seasons.setColumnWidth(place, self.fontMetrics().horizontalAdvance("0" * digits) + 10)
        self.form.set_value(state.settings)
        self.exclude_star.setChecked(state.star.excluded)
        self.ranges.setText(format_phase_ranges(state.star.excluded_phases))
        self.accept.setEnabled(bool(state.undecided().any()))
        self._show_notes(state)

    def _plot(self, state: Phasing, *, keep_zoom: bool) -> None:
        self.plots.draw(state, keep_zoom=keep_zoom, less_offsets=self.less_offsets.isChecked())

    def _show_notes(self, state: Phasing) -> None:
        kept = ~state.left_out(state.shift)
        self.notes.clear("note")
        to_velocities = ("Show", lambda: self.tab_wanted.emit("Velocities"))
        if not len(state.rows):
            self.notes.info("note", "No spectrum is matched to this star.", to_velocities)
        elif not state.rows["measured"].any():
            self.notes.info(
                "note",
                "Rephasing needs the velocities.",
                ("Measure", lambda: self.measure(self.project.keys(STARS))),
            )
        elif np.isnan(state.trusted_rv).all():
            self.notes.warning("note", "No velocity is usable. Are RA and Dec known?", to_velocities)
        elif not state.proposals:
            self.notes.info("note", "Proposals need dated spectra and published velocities.")
        elif (kept & state.flagged(ShiftFlag.ORBIT)).any():
            self.notes.warning(
                "note",
                ShiftFlag.ORBIT.meaning,
                ("Exclude star", self.exclude_star.click),
            )
        elif count := np.count_nonzero(kept & state.unfixed()):
            exclude = ("Exclude", lambda: self.edit(edits.exclude_unfixed, self.state.key))
            self.notes.warning("note", f"The data do not fix the phases of {count} spectra.", exclude)
        elif (offset := kept & state.flagged(ShiftFlag.OFFSET)).any():
            size = state.proposed("offset")[offset].mean()
            self.notes.info(
                "note", f"The fit allows for an offset of {size:+.1f} km/s: a zero point, or an orbit."
            )

    def _chosen(self) -> Ints:
        ids = self.state.rows["id"]
        return ids[np.isin(ids, self._selection.ids)]

    def follow_selection(self) -> None:
        chosen = np.isin(self.state.rows["id"], self._selection.ids)
        count = np.count_nonzero(chosen)
        self.selected.set_text(f"{count:,} selected" if count else "Select seasons or dots to change them")
        for control in (*self.buttons.values(), self.typed_shift):
            control.setEnabled(bool(count))
        if "group" in self.seasons.table:
            self.seasons.select_rows(
                np.flatnonzero(np.isin(self.seasons.table["group"], self.state.group[chosen])), scroll=False
            )

    def _select_seasons(self) -> None:
        groups = self.seasons.table["group"][self.seasons.selected_rows()]
        self._selection.set(self.state.rows["id"][np.isin(self.state.group, groups)])

    def _drag(self, _layer: str, index: int, distance: float, _rise: float, ended: bool) -> None:
        state = self.state
        moved = (
            state.group == state.group[index]
            if self.drag_moves.currentIndex() == 0
            else np.arange(len(state.rows)) == index
        )
        shift = np.where(moved, np.round(wrapped(state.shift + distance), 4), state.rows["shift"])
        if ended:
            self.edit(edits.decide, state.rows["id"][moved], "Drag spectra in phase", shift=shift[moved])
        else:
            self._plot(state.with_shifts(shift), keep_zoom=True)

    def _decide(self, description: str, **changes: object) -> None:
        self.edit(edits.decide, self._chosen(), description, **changes)

    def _accept_selected(self) -> None:
        self._decide(
            "Accept phase shifts",
            shift=self.state.proposed("shift")[np.isin(self.state.rows["id"], self._chosen())],
        )

    def _set_typed_shift(self) -> None:
        try:
            shift = float(self.typed_shift.text().replace(",", ".").replace("−", "-"))
        except ValueError:
            shift = np.nan
        if not abs(shift) <= 0.5:
            raise InputError("A shift is a part of a cycle, from -0.5 to 0.5.")
        self._decide("Set a phase shift", shift=shift)
        self.typed_shift.clear()

    def _accept(self, keys: list[str]) -> None:
        self.run(
            "accept",
            "Accepting shifts",
            lambda progress: edits.accept_shifts(self.project, keys, progress),
            is_edit=True,
        )

    def _arm_drawing(self) -> None:
        for plot in self.plots.all:
            plot.drawing_boxes = self.draw_range.isChecked()

    def _exclude_box(self, box: QRectF) -> None:
        if self.draw_range.isChecked():
            self.draw_range.click()
            drawn = (round(min(max(box.left(), 0), 1), 3), round(min(max(box.right(), 0), 1), 3))
            self.change_star("Exclude phases", excluded_phases=(*self.state.star.excluded_phases, drawn))

    def _exclude_typed(self) -> None:
        if (typed := parse_phase_ranges(self.ranges.text())) != self.state.star.excluded_phases:
            self.change_star("Exclude phases", excluded_phases=typed)

    def _change_settings(self) -> None:
        settings = self.form.last_valid
        self.run(
            "settings",
            "Proposing shifts",
            lambda progress: store(
                self.project, "Change the rephasing", settings=settings, progress=progress
            ),
            is_edit=True,
        )

    def _export(self) -> None:
        self.export(
            "Export labels",
            "labels",
            TABLE_FORMATS,
            lambda path: write_labels(path, label_table(self.project), self.form.last_valid, self.project),
        )
