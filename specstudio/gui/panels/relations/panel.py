"""The Relations panel: it holds the search and the state of the vetting, which its tabs show."""

from dataclasses import replace
from functools import partial
from typing import Any

from specstudio.engine.ratios.looser_cuts import Suggestion, few_relations, looser_cuts
from specstudio.engine.ratios.number_text import titles
from specstudio.engine.ratios.search import RatioSearch
from specstudio.gui.panel import Panel
from specstudio.gui.panels.relations.accuracy_tab import AccuracyTab
from specstudio.gui.panels.relations.export_tab import ExportTab
from specstudio.gui.panels.relations.search_tab import Searched, SearchTab
from specstudio.gui.panels.relations.stability_tab import StabilityTab
from specstudio.gui.panels.relations.vet_tab import VetTab
from specstudio.gui.tab import Tab, Tabs
from specstudio.gui.widgets.empty import EmptyState
from specstudio.gui.workspace import Workspace
from specstudio.project.catalogue import CATALOGUE_SHELVES, catalogue
from specstudio.project.relations.advice import Advised, Advisor
from specstudio.project.relations.exporting import RELATION_SHELVES
from specstudio.project.relations.searching import (
    REQUESTS,
    SEARCH_SHELVES,
    SEARCHES,
    StoredSearch,
    run_search,
    search_of,
    searchable,
    set_request,
)
from specstudio.project.relations.validation import TESTED
from specstudio.project.relations.vetting import (
    Vetting,
    vetting_of,
    with_present_decisions,
    with_present_labels,
)


class RelationsPanel(Panel):
    watched = (*RELATION_SHELVES, TESTED)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.vetting: Vetting | None = None
        self.advisor: Advisor | None = None
        self._search: tuple[StoredSearch, RatioSearch] | None = None
        self._just_searched = False
        """Whoever asks for a search that finds nothing wants to know what would."""
        self._seen: dict[str, object] = {}
        self.search_tab, self.vet_tab = SearchTab(self.context), VetTab(self.context)
        self.accuracy_tab, self.stability_tab = AccuracyTab(self.context), StabilityTab(self.context)
        self.export_tab = ExportTab(self.context)
        self._list_tabs: dict[str, Tab[Advised]] = {
            "Vet": self.vet_tab,
            "Accuracy": self.accuracy_tab,
            "Stability": self.stability_tab,
            "Coverage and export": self.export_tab,
        }
        self.tabs: Tabs[Any] = Tabs({"Search": self.search_tab, **self._list_tabs})
        self.search_tab.search_wanted.connect(self.search)
        self.search_tab.vet_wanted.connect(self.vet)
        self.export_tab.vet_wanted.connect(self.vet)
        self.vet_tab.edited.connect(self._refresh_if_due)
        self.vet_tab.search_wanted.connect(lambda: self.search(stay=True))
        self.vet_tab.turned.connect(self._follow_vetting)
        self.vet_tab.finished.connect(lambda: self.tabs.setCurrentWidget(self.export_tab))
        self._no_spectra = EmptyState(
            "Which flux ratios measure Teff?",
            "This panel searches spectra of known Teff, or any other label, for pairs of narrow windows "
            "whose flux ratio follows it. You vet the relations and export them. It needs 20 spectra.",
            ("Open spectra…", lambda: workspace.files_wanted.emit(())),
            ("Cepheid demo", lambda: workspace.demo_wanted.emit("cepheids")),
        )
        self._no_labels = EmptyState(
            "The spectra need labels",
            "A search learns from a Teff for each spectrum. Join a table of labels in the Data panel, or "
            "work out the temperatures of Cepheids in the Phase panel.",
            ("Go to Data", lambda: workspace.panel_wanted.emit("Data")),
            ("Go to Phase", lambda: workspace.panel_wanted.emit("Phase")),
        )

    def _follow_vetting(self) -> None:
        self.stability_tab.vetted = self.vet_tab.current
        self.export_tab.queue_filter, self.export_tab.columns = (
            self.vet_tab.queue.filter.value(),
            self.vet_tab.view.columns,
        )

    def _changed(self, what: str, state: object) -> bool:
        changed, self._seen[what] = self._seen.get(what) != state, state
        return changed

    def refresh(self) -> None:
        project, target = self.project, self.project.setup(REQUESTS).settings.target
        if self._changed("search", (target, project.revision(SEARCHES))):
            self.cancel("load")

            def load(_: object) -> tuple[StoredSearch, RatioSearch] | None:
                stored = project.get(SEARCHES, target)
                return (stored, search_of(project, stored)) if stored else None

            if target in project.keys(SEARCHES):
                self.run(
                    "load",
                    f"Reading the {titles(target)} relations",
                    load,
                    self._take,
                    optional=False,
                    over=[self.tabs],
                )
            else:
                self._take(None)
        if not self.is_running("load"):
            self._show_vetting()
        elif self.vetting is None:
            self._show_page()

    def _take(self, search: tuple[StoredSearch, RatioSearch] | None) -> None:
        for job in ("hints", "gain", "folds", "stability"):
            self.cancel(job)
        self._search = search
        self._show_vetting()

    def _show_vetting(self) -> None:
        project, (stored, search) = self.project, self._search or (None, None)
        if self._changed("labels", (search, project.revision(*CATALOGUE_SHELVES))):
            self.advisor = (
                Advisor(search, with_present_labels(project, stored)) if stored and search else None
            )
        if self._changed("inputs", (search, project.revision(*SEARCH_SHELVES))) or self.vetting is None:
            staleness = stored.staleness(project) if stored else None
            self.messages.stale(staleness, ("Search again", self.search))
            self.vetting = vetting_of(project, stored, search) if stored else None
        else:
            self.vetting = with_present_decisions(project, self.vetting)
        self._explain_losses()
        self._show_page()
        self.search_tab.present(Searched(project.setup(REQUESTS), self.vetting))
        if self.vetting and self.advisor and len(self.vetting.listed):
            for tab in self._list_tabs.values():
                tab.present(Advised(self.vetting, self.advisor))

    def _show_page(self) -> None:
        table, has_list = catalogue(self.project), self.vetting is not None and len(self.vetting.listed) > 0
        if not has_list:
            self.tabs.setCurrentWidget(self.search_tab)
        for index in range(1, self.tabs.count()):
            self.tabs.setTabEnabled(index, has_list)
            self.tabs.setTabToolTip(index, "" if has_list else "Search first.")
        if self.project.keys(SEARCHES) or searchable(table):
            self.show_page(self.tabs)
        else:
            self.show_page(self._no_labels if len(table) else self._no_spectra)

    def _explain_losses(self) -> None:
        vetting = self.vetting
        if self._changed("cuts", vetting and (vetting.search, vetting.settings)):
            self.cancel("looser")
            self._show_shortage()
        if self._just_searched and vetting and vetting.survivors.empty_cut:
            self._find_looser_cuts()
        self._just_searched = False
        elsewhere = self.vetting.listed.n_accepted_elsewhere if self.vetting else 0
        if self._changed("elsewhere", elsewhere):
            text = (
                f"Accepted relations not in the list: {elsewhere:,}. They fail the present cuts, or share "
                "pixels with a better one that is accepted. Their decisions are kept."
            )
            self.messages.info("elsewhere", text if elsewhere else "")

    def _show_shortage(self, looser: Suggestion | None = None) -> None:
        """Too few relations, and what would give more. Finding that out may take another search."""
        survivors = self.vetting.survivors if self.vetting else None
        cause = survivors.empty_cut or few_relations(len(survivors.independent)) if survivors else ""
        self.search_tab.explain_shortage(f"{cause} {looser.text}" if looser else cause)
        if looser is None:
            find = [("Find looser cuts", self._find_looser_cuts)] * (not self.is_running("looser"))
            self.messages.warning("empty", cause, *find)
        else:
            use = [("Use these cuts", partial(self._loosen, looser))] if looser.changes else []
            self.messages.warning("empty", f"{cause} {looser.text}", *use)

    def _find_looser_cuts(self) -> None:
        if vetting := self.vetting:
            work = partial(looser_cuts, vetting.training, vetting.search, vetting.settings)
            found: list[Suggestion] = []
            self.run(
                "looser", "Trying looser cuts", work, found.append, ended=lambda: self._show_shortage(*found)
            )
            self._show_shortage()

    def _loosen(self, looser: Suggestion) -> None:
        request = self.project.setup(REQUESTS)
        request = replace(request, settings=replace(request.settings, **looser.changes))
        set_request(self.project, request)
        self._refresh_if_due()
        if self.vetting is None or not request.settings.follows_from(self.vetting.search.settings):
            self.search()

    def search(self, *, stay: bool = False) -> None:
        if not stay:
            self.tabs.setCurrentWidget(self.search_tab)
        project, request = self.project, self.project.setup(REQUESTS) if stay else self.search_tab.request()
        set_request(project, request)

        def done(_: object) -> None:
            self._just_searched = True
            self.refresh()

        over = [self.vet_tab.view if stay else self.search_tab.findings]
        self.run("search", "Searching for relations", partial(run_search, project, request), done, over=over)

    def vet(self, candidate: int | None = None) -> None:
        self.tabs.setCurrentWidget(self.vet_tab)
        if candidate is not None:
            self.vet_tab.go_to(candidate)
