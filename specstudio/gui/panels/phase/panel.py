"""The list of stars, the current star's parameters, and the tabs that work on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QAbstractItemView

from specstudio.engine.cepheids.folding import PeriodFlag
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.errors import InputError
from specstudio.gui import dialogs
from specstudio.gui.panel import Panel
from specstudio.gui.panels.phase.compare_tab import CompareTab
from specstudio.gui.panels.phase.curves_tab import CurvesTab
from specstudio.gui.panels.phase.irsb_tab import IrsbTab
from specstudio.gui.panels.phase.period_tab import PeriodTab
from specstudio.gui.panels.phase.rephasing_tab import RephasingTab
from specstudio.gui.panels.phase.sample_tab import SampleTab
from specstudio.gui.panels.phase.star_tab import StarFilter
from specstudio.gui.panels.phase.stars_tab import StarsTab
from specstudio.gui.panels.phase.velocities_tab import VelocitiesTab
from specstudio.gui.tab import Tabs
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import boxed, button, column, row
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.gui.workspace import Workspace
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.importing import ImportReport, import_tables
from specstudio.project.cepheids.labels import CEPHEID_SHELVES, Stage, star_table, sync_labels
from specstudio.project.cepheids.phasing import Phasing, is_quick, solved_phasing
from specstudio.project.cepheids.spectra import matches, own_catalogue, unknown_stars
from specstudio.project.cepheids.stars import STARS, get_star
from specstudio.project.thermometer.measuring import MEASURED
from specstudio.project.velocities import VELOCITY_SETUP

LIST_WIDTH = 236
_LISTED = {"star": "Star", "status": "Status", "flags": "Flags"}


class PhasePanel(Panel):
    watched = (*CEPHEID_SHELVES, VELOCITY_SETUP, MEASURED)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.key = ""
        self.state: Phasing | None = None
        self._edits = count()
        """Each edit's job has a name of its own, so that the next does not take its place."""
        self._unstored = 0
        """While edits are being worked out, the controls are ahead of the project and are not redrawn."""
        self._synced: tuple[int, ...] | None = None
        self.empty = EmptyState(
            "Give Cepheid spectra their Teff",
            "Load each star's published velocities and V and K magnitudes, as one table or as separate "
            "files, or a ready table of Teff against phase. The periods are found from them. "
            "A list of stars with E(B-V) saves typing.",
            ("Load tables…", self.ask_for_tables),
            ("List the stars of my spectra", self.add_observed_stars),
            ("Cepheid demo", lambda: workspace.demo_wanted.emit("cepheids")),
        )
        self.star_list = TableView()
        self.star_list.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.star_list.rows_selected.connect(self._choose_from_list)
        self.filter = StarFilter("Filter the stars")
        self.filter.textChanged.connect(self._list_stars)
        self.star_name = ElidedLabel(bold=True)
        self.form = SettingsForm(StarSettings())
        self.form.changed.connect(self._change_parameters)
        tip = "Lists of stars, velocities, V and K magnitudes, temperatures or diameters. Or drop them here."
        self.load_button = button("Load tables…", self.ask_for_tables, tip)
        left = boxed(column(self.load_button, self.filter, (self.star_list, 1), self.star_name, self.form))
        left.setFixedWidth(LIST_WIDTH)

        context = self.context
        self.stars, self.curves, self.irsb = StarsTab(context), CurvesTab(context), IrsbTab(context)
        self.velocities, self.rephasing = VelocitiesTab(context), RephasingTab(context)
        self.period, self.compare, self.sample = PeriodTab(context), CompareTab(context), SampleTab(context)
        pages = {
            "Stars": self.stars,
            "Period": self.period,
            "Curves": self.curves,
            "IRSB": self.irsb,
            "Compare": self.compare,
            "Sample": self.sample,
            "Velocities": self.velocities,
            "Rephasing": self.rephasing,
        }
        self.tabs = Tabs[Phasing](pages)
        for tab in pages.values():
            tab.edit_wanted.connect(self.perform)
            tab.star_wanted.connect(self.choose)
            tab.tab_wanted.connect(self._turn_to)
            tab.tables_wanted.connect(self.ask_for_tables)
        self.stars.observed_wanted.connect(self.add_observed_stars)
        self._turn_to("Rephasing" if Stage.TO_REPHASE in star_table(self.project)["status"] else "Curves")
        self._working = boxed(row(left, (self.tabs, 1), spacing=8))
        workspace.edited.connect(self._catch_up)
        workspace.selection.changed.connect(self._follow_selection)

    def refresh(self) -> None:
        if self._unstored:
            return
        self._catch_up()
        stars = star_table(self.project)
        self.show_page(self._working if len(stars) else self.empty)
        if not len(stars):
            self.key, self.state = "", None
            self.messages.clear("star", "period")
            return
        self._list_stars()
        self.choose(
            self.key if self.key in stars["key"] else str(stars["key"][np.argmax(stars["spectra"] > 0)])
        )

    def _list_stars(self) -> None:
        stars = self.filter.applied_to(star_table(self.project))
        self.star_list.set_table(stars, headings=_LISTED)
        for place, longest in enumerate(("V340 Nor", Stage.NEEDS_REDDENING)):
            self.star_list.setColumnWidth(place, self.fontMetrics().horizontalAdvance(longest) + 10)
        self.star_list.setColumnWidth(2, 1)
        self.star_list.select_rows(np.flatnonzero(stars["key"] == self.key))

    def _turn_to(self, title: str) -> None:
        self.tabs.setCurrentWidget(self.tabs.pages[title])

    def _choose_from_list(self) -> None:
        if len(rows := self.star_list.selected_rows()):
            self.choose(str(self.star_list.table["key"][rows[0]]))

    def choose(self, key: str) -> None:
        self.key = key
        self.star_list.select_rows(np.flatnonzero(self.star_list.table["key"] == key))
        self.cancel("solve")
        # The first star waits for a job, so that the page and its tab are not built between the same frames.
        if self.state and is_quick(self.project, key):
            self._take(solved_phasing(self.project, key))
        else:
            # Until the job ends, the controls would show one star and edit another.
            self._allow_edits(self.state is not None and key == self.state.key)
            self.run(
                "solve",
                "Fitting curves",
                lambda _: solved_phasing(self.project, key),
                self._take,
                optional=False,
                over=[self.tabs],
            )

    def _allow_edits(self, allowed: bool) -> None:
        for widget in (
            self.form,
            self.period,
            self.curves,
            self.irsb,
            self.compare,
            self.velocities,
            self.rephasing,
        ):
            widget.setEnabled(allowed)

    def _take(self, state: Phasing) -> None:
        self._allow_edits(True)
        if self._unstored and self.state and state.key == self.state.key:
            return
        self.state = state
        self.star_name.set_text(state.star.name)
        self.form.set_value(state.star.settings)
        problem = state.solution.problem
        folded = state.solution.folded
        to_period = (
            [] if folded or not state.star.series else [("Show periods", lambda: self._turn_to("Period"))]
        )
        self.messages.warning(
            "star", problem and f"{state.star.name} has no Teff labels yet. {problem}", *to_period
        )
        found = folded is not None and PeriodFlag.FOUND in folded.flags
        self.form.fields["period"].setPlaceholderText(
            f"{folded.ephemeris.period:.6f}" if folded and found else "from data"
        )
        to_curves = ("Show O-C", lambda: self._turn_to("Curves"))
        self.messages.warning("period", folded.period_remark() if folded and not found else "", to_curves)
        self.tabs.present(state)

    def perform(self, edit: Callable[[], object]) -> None:
        """In a job, since any edit may solve a star again."""

        def work(_: object) -> str:
            try:
                edit()
            except InputError as error:
                return str(error)
            return ""

        def ended() -> None:
            self._unstored -= 1
            self.refresh()

        def tell(refusal: str) -> None:
            if refusal:
                self.messages.error("error", refusal)

        self.messages.clear("error")
        self._unstored += 1
        name = f"edit {next(self._edits)}"
        self.run(
            name, "Updating labels", work, tell, ended=ended, optional=False, is_edit=True, over=[self.tabs]
        )

    def _catch_up(self) -> None:
        """Labels follow spectra that are loaded or measured elsewhere, even while this panel is hidden."""
        revision = self.project.revision(*CEPHEID_SHELVES)
        if revision != self._synced and not self._unstored and self.project.keys(STARS):
            self._synced = revision
            self.run(
                "sync",
                "Updating labels",
                lambda progress: sync_labels(self.project, progress),
                optional=False,
                over=[self.empty],
            )

    def _change_parameters(self) -> None:
        # The one parameter alone, as the form may not show yet what an earlier edit does to the others.
        project, key, change = self.project, self.key, self.form.last_change
        self.perform(
            lambda: edits.set_star_settings(project, key, replace(get_star(project, key).settings, **change))
        )

    def _follow_selection(self) -> None:
        if self.state is None:
            return
        chosen = np.isin(own_catalogue(self.project)["id"], self.workspace.selection.ids)
        keys = np.unique(matches(self.project)[chosen])
        if len(keys) == 1 and keys[0] not in ("", self.key) and self.isVisible():
            self.choose(str(keys[0]))

    def add_observed_stars(self) -> None:
        if names := unknown_stars(self.project):
            self.run("add", "Adding stars", lambda _: edits.add_stars(self.project, names), is_edit=True)
        else:
            load = ("Load spectra…", lambda: self.workspace.files_wanted.emit([]))
            self.messages.info("add", "No loaded spectrum names a star that is not listed yet.", load)

    def ask_for_tables(self, into: str | None = None) -> None:
        if paths := dialogs.ask_files(self, "Load Cepheid tables"):
            self.load(paths, into)

    def accept_files(self, paths: Sequence[Path]) -> None:
        self.load(paths)

    def load(self, paths: Sequence[Path], into: str | None = None) -> None:
        self.run(
            f"load {paths[0]}",
            "Loading tables",
            lambda progress: import_tables(self.project, paths, into, progress),
            self._loaded,
            over=[self.tabs, self.empty],
        )

    def _loaded(self, report: ImportReport) -> None:
        if failed := list(report.problems):
            more = f" {len(failed) - 1} more could not be read." if failed[1:] else ""
            as_spectra = ("Load as spectra", lambda: self._load_as_spectra(failed))
            self.messages.error("load", report.problems[failed[0]] + more, as_spectra)
        else:
            many = f"Loaded the tables of {len(report.stars):,} stars. " if report.stars[1:] else ""
            self.messages.info("load", f"{many}{report.remark()}".strip())
        if len(report.stars) == 1:
            self.key = report.stars[0]
            self.refresh()

    def _load_as_spectra(self, paths: Sequence[Path]) -> None:
        self.messages.clear("load")
        self.workspace.files_wanted.emit(paths)
