"""How do my results compare, which stars stand out, and which do I keep?"""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.gui.column_plot import ColumnCanvas, ColumnPlot
from specstudio.gui.panel import Panel
from specstudio.gui.panels.data.spectrum_view import SpectrumView
from specstudio.gui.panels.explore.filter_box import FilterBox
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.column_menu import add_entries, lazy_menu
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.widgets.layout import boxed, button, row, settings_column, split
from specstudio.gui.widgets.messages import Remedy
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Readout, heading, tooltip
from specstudio.gui.workspace import Workspace
from specstudio.io.tables import TABLE_FORMATS
from specstudio.project.catalogue import Selection, Subset, catalogue, save_subset, unused_subset_name
from specstudio.project.column_export import columns_recipe, columns_to_export, export_stem
from specstudio.project.column_names import FIT, RATIO, RESULT_KINDS, ResultKind, results_in
from specstudio.project.columns import COLUMN_SHELVES, Columns
from specstudio.project.plotting.exploring import (
    EXPLORE_SETUP,
    ExploreSetup,
    Filtered,
    filtered,
    picked,
    remember,
    subset_title,
)
from specstudio.project.plotting.tables import listing
from specstudio.project.taking_labels import add_header_column, header_cards

_EXPORTS = {"Each spectrum": "", "Means by star": "star", "Means by night": "night"}
_LONGEST_CARD = 48


class ExplorePanel(Panel):
    watched = COLUMN_SHELVES

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._columns, self._presented = Columns(DataTable()), DataTable()
        self._cards: dict[str, str] = {}
        self.empty = EmptyState(
            "Nothing to explore yet",
            "Here any label, result or header card can be plotted against any other, filtered on and "
            "exported. Load spectra, and fit or measure them.",
            ("Open spectra…", lambda: workspace.files_wanted.emit([])),
            ("APOGEE demo", lambda: workspace.demo_wanted.emit("apogee")),
        )
        self.plot, self.table = ColumnPlot(ColumnCanvas(self)), TableView(workspace.selection)
        self.spectrum = SpectrumView(self.context)
        below = split((self.table, 1), (self.spectrum, 1))
        self._working = boxed(
            row(self._make_sidebar(), (split((self.plot, 3), (below, 2), vertical=True), 1))
        )
        setup = self.project.setup(EXPLORE_SETUP)
        self.plot.wish = setup.plot
        self.filter.set_value(setup.selection)
        self.filter.changed.connect(self._apply_filter)
        self.plot.changed.connect(self._list_columns)
        self.plot.chosen.connect(self._remember)
        workspace.selection.changed.connect(self._show_selected)
        self.shown.connect(self._show_selected)
        self.show_page(self._working)
        # In a turn of its own, while the columns are gathered.
        QTimer.singleShot(0, self, self.spectrum.ensure_built)

    def _make_sidebar(self) -> QWidget:
        self.filter, self.selected = FilterBox(self.context), Readout(lines=5)
        self.add_card = button("Add a header card…", self._offer_cards, "As a column, read from every file.")
        self.cards = lazy_menu(self.add_card, self._fill_cards)
        self.own_result = {
            kind: button(text, partial(self._go_to, kind), f"Show this spectrum in the {kind.panel} panel.")
            for kind, text in ((FIT, "Its fit"), (RATIO, "Its measurement"))
        }
        self.name = QLineEdit()
        self.name.setToolTip(tooltip("The name of the new subset. Type another if you like."))
        self.name.setAccessibleName("Name of the new subset")
        self.from_selected = button("From selected", self._save_selected, "The selected spectra.")
        from_shown = button("From shown", self._save_shown, "The spectra that pass the filter.")
        self.rows = Choice(_EXPORTS, "Means leave out flagged results.")
        self.recipe = RecipeButton(
            lambda: columns_recipe(self.project, self.filter.value(), self.rows.value())
        )
        export = button("Export…", self._export, "The spectra shown, with every column.", primary=True)
        return settings_column(
            heading("Filter"),
            self.filter,
            self.add_card,
            heading("Selected"),
            self.selected,
            row(*self.own_result.values()),
            heading("New subset"),
            self.name,
            row(from_shown, self.from_selected),
            heading("Export what is shown"),
            self.rows,
            row(export, self.recipe),
        )

    @property
    def _all(self) -> DataTable:
        return self._columns.table

    def refresh(self) -> None:
        self.show_page(self._working if len(catalogue(self.project)) else self.empty)
        self.filter.list_subsets()
        self._load()

    def _apply_filter(self) -> None:
        self._remember()
        self._load()

    def _remember(self) -> None:
        remember(self.project, ExploreSetup(self.plot.wish, self.filter.value()))

    def _load(self) -> None:
        project, selection = self.project, self.filter.value()
        self.run(
            "columns",
            "Gathering the columns",
            partial(filtered, project, selection),
            self._show,
            optional=False,
            over=[self.plot.canvas, self.table, *[self.spectrum] * (self.spectrum.previous is None)],
        )

    def _show(self, found: Filtered) -> None:
        if found.columns is not self._columns:
            self._columns = found.columns
            self._tell_of_results(found)
        self.filter.count.setText(found.count)
        # Most keys that are typed leave the rows as they were.
        if found.shown is not self.plot.rows or found.by_residual != self.plot.by_residual:
            self.plot.by_residual = found.by_residual
            self.plot.show_table(found.shown, self._all)
        # Selected spectra are drawn whatever the filter, and reading hundreds again is slow.
        rows = self._all if len(self.workspace.selection.ids) else found.shown
        if rows is not self._presented:
            self._presented = rows
            self.spectrum.present(rows)
        self.name.setPlaceholderText(
            unused_subset_name(self.project, subset_title(self._all, self.filter.value().where))
        )

    def _opening(self, panel: str) -> Remedy:
        return f"Open {panel}", lambda: self.workspace.panel_wanted.emit(panel)

    def _tell_of_results(self, found: Filtered) -> None:
        left_out = {each.kind: str(each) for each in found.columns.left_out}
        for kind in RESULT_KINDS.values():
            self.messages.warning(f"stale {kind.prefix}", left_out.get(kind, ""), self._opening(kind.panel))
        is_bare = len(self._all) and not (left_out or results_in(self._all))
        self.messages.info(
            "results",
            "No results yet. Fit or measure the spectra, and their results become columns here."
            if is_bare
            else "",
            self._opening(FIT.panel),
            self._opening(RATIO.panel),
        )

    def _list_columns(self) -> None:
        table, spec, whole = self.plot.rows, self.plot.spec, self._all
        self.filter.offer(whole, spec)
        self._show_selected()
        self.run(
            "listing",
            "Listing the columns",
            lambda _: listing(table, spec, whole),
            lambda it: self.table.set_table(it.table, headings=it.headings, formats=it.formats),
            optional=False,
            over=[self.table],
        )

    def _show_selected(self) -> None:
        if not (self.isVisible() and len(self._all.columns)):
            return
        text, kinds = picked(self._all, self.plot.rows, self.plot.spec, self.workspace.selection.ids)
        self.selected.setText(text or "Click a point or a row.")
        self.from_selected.setEnabled(bool(text))
        for kind, control in self.own_result.items():
            control.setEnabled(kind in kinds)

    def _go_to(self, kind: ResultKind) -> None:
        self.workspace.own_result_wanted.emit(kind.panel)

    def _offer_cards(self) -> None:
        def done(cards: dict[str, str]) -> None:
            self._cards = cards
            if cards:
                self.cards.popup(self.add_card.mapToGlobal(self.add_card.rect().bottomLeft()))
            else:
                self.messages.info("card", "These files have no header cards.")

        self.run("cards", "Reading a header", lambda _: header_cards(self.project), done)

    def _fill_cards(self, menu: QMenu) -> None:
        texts = {key: f"{key} = {value}"[:_LONGEST_CARD] for key, value in self._cards.items()}
        add_entries(menu, texts, self._add_card)

    def _add_card(self, keyword: str) -> None:
        def done(name: str) -> None:
            self.messages.info(
                "card",
                f"{keyword} is now the column {name}, under Header cards in the plot's and filter's menus.",
            )

        self.run(
            f"card {keyword}", f"Reading {keyword}", partial(add_header_column, self.project, keyword), done
        )

    def _save_shown(self) -> None:
        if not len(self.plot.rows):
            raise InputError("No spectrum passes the filter, so the subset would be empty.")
        subset = self._columns.subset(self.project, self.filter.value())
        self._save(subset, self.name.placeholderText())

    def _save_selected(self) -> None:
        self._save(Subset(ids=self.workspace.selection.ids), unused_subset_name(self.project, "Selected"))

    def _save(self, subset: Subset, offered: str) -> None:
        name = self.name.text().strip() or offered
        save_subset(self.project, name, subset)
        self.name.clear()
        self.filter.set_value(Selection(subset=name))
        self._remember()
        self.messages.info("saved", f"The subset '{name}' is shown here, and every panel offers it.")

    def _export(self) -> None:
        project, selection, by = self.project, self.filter.value(), self.rows.value()
        ids, subject = self.table.table["id"][self.table.order], self.plot.spec.subject
        more = [subject] if subject and subject not in self._all else []

        def write(path: Path) -> str:
            return columns_to_export(project, selection, by, ids=ids, more=more).write(path)

        self.export("Export the columns", export_stem(selection, by), TABLE_FORMATS, write)
