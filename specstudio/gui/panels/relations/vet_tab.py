"""The Vet tab: one screen for each relation, and the way from one to the next."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QTabBar

from specstudio.engine.arrays import Ints
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.vetting import Decision, Reason, Shortlist
from specstudio.gui.panels.relations.advice_bar import AdviceBar
from specstudio.gui.panels.relations.decision_bar import DecisionBar
from specstudio.gui.panels.relations.heading_bar import HeadingBar
from specstudio.gui.panels.relations.outliers_view import OutliersView
from specstudio.gui.panels.relations.queue_view import QueueView
from specstudio.gui.panels.relations.relation_view import RelationView
from specstudio.gui.tab import Tab
from specstudio.gui.widgets.layout import button, column, row
from specstudio.gui.widgets.text import ElidedLabel
from specstudio.project.relations.advice import Advised
from specstudio.project.relations.queue import next_row, to_do
from specstudio.project.relations.vetting import annotate, decide, promote

KEYS = "← → step · 1 to 9 reject with a reason · H highlights the selected star · X leaves its spectrum out"
JOB_DELAY_MS = 120
"""The screen is drawn first. Whoever pages faster than this is not reading the gain."""


class VetTab(Tab[Advised]):
    edited, turned, finished, search_wanted = Signal(), Signal(), Signal(), Signal()

    current = -1
    """The candidate on the screen."""

    @property
    def _listed(self) -> Shortlist:
        return self.state.vetting.listed

    def build(self) -> None:
        self._offered: int | None = None
        self._just_rejected: int | None = None
        self._history: list[int] = []
        self._editing = False
        self._gain_for: tuple[object, ...] = ()
        self.queue, self.view, self.advice = QueueView(), RelationView(self.workspace.selection), AdviceBar()
        self.bar = DecisionBar()
        self.outliers = OutliersView(self.context)
        self.outliers.changed.connect(self.search_wanted)
        self.heading = HeadingBar(
            self.view.outsiders, self.view.star, self.outliers, self.view.columns_button
        )
        self.outcome = ElidedLabel()
        self.runner_up = button(
            "Try the runner-up (U)",
            self.take_runner_up,
            "Add the best relation that the rejected one had displaced.",
        )
        self.finish = button("Go to export", self.finished.emit)
        self._gain_timer, self._hint_timer = (
            QTimer(self, singleShot=True, interval=JOB_DELAY_MS) for _ in range(2)
        )

        self.outcome.setFixedHeight(self.runner_up.sizeHint().height())
        offer = row((self.outcome, 1), self.runner_up, self.finish)
        screen = column(self.heading, (self.view, 1), self.advice, self.bar, offer, spacing=3)
        self.setLayout(row(self.queue, (screen, 1), margin=4))

        self.queue.chosen.connect(self.go_to)
        self.queue.rearranged.connect(self._rearrange)
        self.queue.bulk_decided.connect(self._decide_many)
        self.view.columns_menu.triggered.connect(self.turned)
        self.advice.column_wanted.connect(self._plot_column)
        self._gain_timer.timeout.connect(self._measure_gain)
        self._hint_timer.timeout.connect(self._find_hints)
        bar = self.bar
        bar.decided.connect(self.decide)
        bar.back_wanted.connect(self.go_back)
        bar.reason.chosen.connect(self.save_words)
        bar.note.editingFinished.connect(self.save_words)
        bar.note.returnPressed.connect(self.take_focus)
        keys: dict[str, Callable[[], object]] = {
            "A": bar.accept.click,
            "R": bar.reject.click,
            "S": bar.skip.click,
            "B": bar.back.click,
            "N": bar.note.setFocus,
            "U": self.take_runner_up,
            "X": self.outliers.toggle_selected,
            "H": self.view.highlight_selected_star,
            **{
                str(n): partial(self.decide, Verdict.REJECTED, reason.value)
                for n, reason in enumerate(Reason, 1)
            },
        }
        # They work wherever the focus is, other than in a text field. Holding one down acts once.
        for letter, action in keys.items():
            QShortcut(QKeySequence(letter), self, action).setAutoRepeat(False)
        for key, step in ((Qt.Key.Key_Left, -1), (Qt.Key.Key_Right, 1)):
            shortcut = QShortcut(QKeySequence(key), self, lambda step=step: self.step(step))
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def enter(self) -> None:
        # The arrow keys must go on turning tabs for someone who came here by them.
        if QApplication.mouseButtons() or not isinstance(QApplication.focusWidget(), QTabBar):
            self.take_focus()

    def take_focus(self) -> None:
        self.queue.table.setFocus()

    def redraw(self) -> None:
        vetting, advisor = self.state
        listed, before = vetting.listed, self.previous
        self.queue.show_list(listed, advisor.known_hints)
        self.outliers.show_list(advisor.frequent_outliers(listed.candidates), len(listed))
        if before is None or before.vetting.search is not vetting.search:
            # Another search numbers its candidates differently.
            same = before.vetting.name(self.current) if before and self.current >= 0 else None
            self.current = dict(zip(listed.relations.names(), listed.candidates.tolist(), strict=True)).get(
                same or "", -1
            )
            self._history, self._just_rejected = [], None
        elif not self._editing:
            self._follow_undo(before.vetting.listed.decisions, listed.decisions)
        if listed.row_of(self.current) is None:
            rows = self.queue.rows
            self.current = int(listed.candidates[np.r_[rows[to_do(listed)[rows]], rows, 0][0]])
        self._show_current()
        if advisor.unexamined(listed.candidates):
            self._hint_timer.start()

    def _find_hints(self) -> None:
        advisor = self.state.advisor
        if not self.is_running("hints"):
            work = partial(advisor.examine, advisor.unexamined(self._listed.candidates))
            self.run("hints", "Looking for hints", work, lambda _: self.redraw(), asked=False)

    def _follow_undo(self, before: dict[int, Decision], now: dict[int, Decision]) -> None:
        """A decision that changed behind this tab's back was undone or redone: show which."""
        changed = [each for each in before | now if before.get(each) != now.get(each)]
        if len(changed) == 1 and self._listed.row_of(changed[0]) is not None:
            self.current = changed[0]

    def _show_current(self) -> None:
        listed, advisor = self._listed, self.state.advisor
        if (row := listed.row_of(self.current)) is None:
            return
        figures = self.view.figures
        turned = figures is None or (figures.training, figures.candidate) != (advisor.training, self.current)
        if turned:
            self.view.show_relation(advisor, self.current)
        relations = listed.relations
        assert self.view.figures is not None
        self.heading.show_row(listed, row, self.view.figures.inspection)
        self.advice.show_hints(advisor.known_hints[self.current], self.view.columns)
        if turned or not self.bar.note.hasFocus():
            self.bar.show_words(str(relations.reason[row]), str(relations.note[row]))
        self.queue.point_at(row)
        self.turned.emit()
        self._show_offer(
            listed, self.current if relations.verdict[row] == Verdict.REJECTED else self._just_rejected
        )
        wanted = (advisor, self.current, self._accepted().tobytes())
        if wanted != self._gain_for:
            self._gain_for = wanted
            self.cancel("gain")
            self.advice.show_gain(None)
            self._gain_timer.start()

    def _show_offer(self, listed: Shortlist, rejected: int | None) -> None:
        vetting, row = self.state.vetting, listed.row_of(rejected)
        self._offered, text = None, KEYS
        if rejected is not None and row is not None and listed.relations.verdict[row] == Verdict.REJECTED:
            self._offered = vetting.runner_up(rejected)
            text = f"Rejected {vetting.name(rejected)}. "
            if self._offered is None:
                text += "No runner-up is free to take its place."
            else:
                offered = vetting.search.candidates.one(self._offered)
                precision = amount(offered.precision[0], offered.unit)
                text += f"It had displaced {vetting.name(self._offered)}, precision {precision}."
        finished = not to_do(listed).any()
        if finished and self._offered is None:
            text = (
                f"All {len(listed):,} relations are vetted, and {listed.count(Verdict.ACCEPTED):,} accepted."
            )
        self.outcome.set_text(text)
        self.outcome.setEnabled(text != KEYS)
        self.runner_up.setVisible(self._offered is not None)
        self.finish.setVisible(finished)

    def _accepted(self) -> Ints:
        return self._listed.candidates[self._listed.relations.verdict == Verdict.ACCEPTED]

    def _measure_gain(self) -> None:
        advisor, candidate = self.state.advisor, self.current
        accepted, unit = self._accepted(), advisor.search.candidates.one(candidate).unit
        self.run(
            "gain",
            "Weighing the relation",
            lambda progress: advisor.gain(accepted, candidate, progress),
            lambda gain: self.advice.show_gain(gain, unit, accepted=candidate in accepted),
            asked=False,
        )

    def go_to(self, candidate: int) -> None:
        if candidate != self.current:
            self._history.append(self.current)
        self._turn_to(candidate)

    def _turn_to(self, candidate: int) -> None:
        self.take_focus()
        self.current, self._just_rejected = candidate, None
        self._show_current()

    def step(self, step: int) -> None:
        if len(candidates := self._listed.candidates[self.queue.rows]):
            place = next(iter(np.flatnonzero(candidates == self.current) + step), 0)
            self.go_to(int(candidates[np.clip(place, 0, len(candidates) - 1)]))

    def go_back(self) -> None:
        while self._history:
            if self._listed.row_of(candidate := self._history.pop()) is not None:
                self._turn_to(candidate)
                return
        self.step(-1)
        self._history.clear()

    def _rearrange(self) -> None:
        self.current = -1
        self.redraw()
        self.take_focus()

    def _plot_column(self, name: str) -> None:
        self.view.toggle_column(name)
        self._show_current()

    def decide(self, verdict: Verdict, reason: str | None = None) -> None:
        self.take_focus()
        vetting, candidate = self.state.vetting, self.current
        if (row := vetting.listed.row_of(candidate)) is None:
            return
        following = next_row(vetting.listed, self.queue.rows, row)
        chosen_reason, note = self.bar.words()
        # Skipping means "not now", which must not undo a verdict already given.
        if verdict is not Verdict.SKIPPED or vetting.listed.relations.verdict[row] == Verdict.UNVETTED:
            reason = "" if verdict is Verdict.ACCEPTED else reason or chosen_reason
            decide(self.project, vetting, [candidate], verdict, reason, note)
        if following is not None:
            self._history.append(candidate)
            self.current = int(vetting.listed.candidates[following])
        self._just_rejected = candidate
        self._edited()

    def _decide_many(self, candidates: Ints, verdict: Verdict) -> None:
        reason = self.bar.words()[0] if verdict is Verdict.REJECTED else ""
        decide(self.project, self.state.vetting, candidates, verdict, reason)
        self._edited()
        self.take_focus()

    def save_words(self) -> None:
        annotate(self.project, self.state.vetting, self.current, *self.bar.words())
        self._edited()

    def take_runner_up(self) -> None:
        self.take_focus()
        if self._offered is not None:
            promote(self.project, self.state.vetting, self._offered)
            self._history.append(self.current)
            self.current, self._just_rejected = self._offered, None
            self._edited()

    def _edited(self) -> None:
        """Catch up at once, so that a quick next key acts on what this one did."""
        self._editing, shown = True, self.state
        self.edited.emit()
        self._editing = False
        if self.state is shown:
            self._show_current()
