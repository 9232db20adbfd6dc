"""A seeded random walk through the window, which finds its controls by itself.

A seed gives the same actions each time, but for the order in which threads end and for jobs that are
cancelled for being long. To replay a fault, give the seed and the count that it prints:

    SPECSTUDIO_WALK_SEEDS=7 SPECSTUDIO_WALK_ACTIONS=412 pytest tests/benchmarks/bench_long_use.py
"""

import re
import shutil
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from random import Random

import pyqtgraph as pg
from PySide6.QtCore import Qt, QThread, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu
from shiboken6 import isValid

from specstudio.gui import dialogs
from specstudio.gui.plots.layers import Note
from specstudio.gui.rail import START
from specstudio.project.home import new_unnamed_project
from specstudio.project.store import PROJECT_SUFFIX, Project
from tests.gui.tour import every_view
from tests.gui.walk_controls import Control, controls_in, entries_of
from tests.gui.walk_fence import fenced, watching
from tests.gui.walk_gestures import PLOT_GESTURES, Hand
from tests.gui.walk_jobs import Pacer
from tests.gui.walk_projects import STARTS

_SHARES = {
    "_use_control": 66,
    "_turn_tab": 7,
    "_use_menu_bar": 4,
    "_undo": 5,
    "_redo": 2,
    "_turn_panel": 3,
    "_drop": 2,
    "_pass_focus": 1,
    "_resize": 1,
    "_disturb_file": 0.3,
    "_reopen": 0.3,
}
_APPEAL = {"menu": 4, "plot": 3, "rows": 3, "choice": 2, "splitter": 0.3, "header": 0.5}
"""Some kinds of control can be used in many ways, and others in one."""
_NOVELTY = 5
"""The weight of an untried control. It must stand out among the dozens of a sidebar that have been tried."""
_SIZES = ((1280, 720), (1280, 720), (1920, 1080), (1024, 600), (700, 900), (200, 200))
_DEMO_STARTS = {"cepheids": "pulsating", "apogee": "library"}
_LAST_ACTIONS = 25
_FROZEN_SECONDS = 150


def _uppermost():
    return QApplication.activePopupWidget() or QApplication.activeModalWidget()


def _has_data(plot):
    return any(not isinstance(layer, Note) for layer in plot.layers.values())


class Walk:
    def __init__(self, app, originals, folder, seed, *, leg=250, stay=20, longest_job=1.0, patience=60):
        """It works in `folder`, and changes project every `leg` actions and panel at least every `stay`."""
        self.app, self.seed, self.step = app, seed, 0
        self.seen, self.tries, self.faults, self.trail = set(), Counter(), {}, []
        self.used_with_data = set()
        """The plots that were used while they showed more than a note."""
        self._tries_by_start = defaultdict(Counter)
        self._tried = self._tries_by_start[None]
        """Of the controls seen since starts like this one: what was tried without results is tried again."""
        self.seconds = []
        """The CPU time of each action, with its jobs."""
        self._originals, self._folder, self._leg, self._stay = originals, folder, leg, stay
        self._files, self._limits = folder / "files", (longest_job, patience)
        self._random = Random()
        self._hand = Hand(app, self._random, self._say)
        self._menu_place, self._typed = "", False

    @property
    def window(self):
        return self.app.window

    def run(self, actions, monkeypatch, after_each=lambda: None):
        return self._perform([self._act] * actions, monkeypatch, after_each)

    def sweep(self, monkeypatch):
        """What chance would take too long to reach: each gesture in each plot of each tab of each start."""
        return self._perform(self._sweeping(), monkeypatch, lambda: None)

    def _sweeping(self):
        for start in STARTS:
            yield partial(self._begin_leg, start)
            for _, open_view in every_view(self.app):
                yield open_view
                for plot in [it for it in self._on_view() if it.kind == "plot"]:
                    yield from (partial(self._use_plot, plot, gesture) for gesture in PLOT_GESTURES)

    def _use_plot(self, plot, gesture):
        self.seen.add(plot.name)
        # An earlier gesture may have turned the tab.
        if plot.widget.isVisible():
            self._hand.use_plot(self._take(plot), gesture)

    def _perform(self, actions, monkeypatch, after_each):
        with self._prepared(monkeypatch):
            for self.step, action in enumerate(actions, 1):
                # A stream for each action, so that one which goes otherwise need not change the rest.
                self._random.seed(f"{self.seed} {self.step}")
                self.trail.append(f"{self.step}:")
                start = time.process_time()
                self._attempt(action)
                self.seconds.append(time.process_time() - start)
                after_each()
            self.trail.append("end:")
            self._attempt(self._leave)
        return self

    def __str__(self):
        return "\n".join([f"Seed {self.seed}: {len(self.faults)} faults.", *self.faults.values()])

    @contextmanager
    def _prepared(self, monkeypatch):
        shutil.rmtree(self._folder, ignore_errors=True)
        (self._folder / "out").mkdir(parents=True)
        with ExitStack() as stack:
            patch = stack.enter_context(monkeypatch.context())
            stack.enter_context(fenced(self._folder, patch))
            stack.enter_context(watching(self._note, lambda error: self.window.show_error(error), patch))
            # What is left if the process crashes.
            self._log = stack.enter_context((self._folder / "actions.log").open("w", encoding="utf-8"))
            self.pacer = Pacer(patch, *self._limits)
            self._answer_dialogs(patch)
            patch.setitem(pg.CONFIG_OPTIONS, "mouseRateLimit", 0)
            patch.setattr("specstudio.gui.window.create_demo", self._small_demo)
            blocked = QTimer(interval=50)
            blocked.timeout.connect(lambda: QThread.currentThread().loopLevel() and self._answer_popups())
            blocked.start()
            stack.callback(blocked.stop)
            yield

    def _say(self, words):
        self.trail[-1] += f" {words};"
        print(self.step, words, file=self._log, flush=True)

    def _note(self, kind, details):
        if kind not in self.faults:
            last = "\n".join(self.trail[-_LAST_ACTIONS:])
            self.faults[kind] = f"\n== {kind}, seed {self.seed}, action {self.step}\n{last}\n{details}"
            # At once, since a crash may follow.
            print(self.faults[kind], flush=True)

    def _attempt(self, action):
        signal.alarm(_FROZEN_SECONDS)
        for part in (action, self._answer_popups, self._settle):
            try:
                part()
            except Exception:  # noqa: BLE001 - PySide hands one from an override to whoever sent the event
                sys.excepthook(*sys.exc_info())

    def _settle(self):
        self.pacer.settle(self.window)

    def _finish_jobs(self):
        self.pacer.hold = None
        self._settle()

    def _act(self):
        random, window = self._random, self.window
        if self._leg and (self.step - 1) % self._leg == 0:
            return self._begin_leg(list(STARTS)[(self.seed + self.step // self._leg) % len(STARTS)])
        if not window.isVisible():
            return self._reopen()
        held = bool(window.jobs.running)
        if not held:
            self.pacer.hold = random.choice(("before", "after")) if random.random() < 0.25 else None
        elif random.random() < 0.3:
            self._say("let the jobs end")
            self._finish_jobs()
        elif random.random() < 0.2:
            self._say("cancel")
            return self.app.keys("Esc", wait=False)
        if self.pacer.hold and held:
            self._say(f"with jobs held {self.pacer.hold} their work")
        if other := next((it for it in self._other_windows() if it.isVisible()), None):
            self._hand.use(self._pick(controls_in(other, type(other).__name__)))
            return random.random() < 0.4 and other.close()
        window.activateWindow()
        if self.step % self._stay == 0:
            return self._turn_panel()
        return getattr(self, random.choices(list(_SHARES), list(_SHARES.values()))[0])()

    def _other_windows(self):
        kinds = Qt.WindowType.Dialog, Qt.WindowType.Window, Qt.WindowType.Tool
        return [it for it in QApplication.topLevelWidgets() if it.parent() and it.windowType() in kinds]

    def _pick(self, controls):
        """The less a control has been tried, the likelier it is."""
        self.seen.update(control.name for control in controls)
        self._tried.update({it.name: 0 for it in controls if it.kind != "entry"})
        weights = [
            (1 + uses / _APPEAL.get(it.kind, 1)) ** -3 if (uses := self._count(it)) else _NOVELTY
            for it in controls
        ]
        return self._take(self._random.choices(controls, weights)[0])

    def _count(self, control):
        """Some menus list every column, and are too long to be gone through for each start."""
        return (self.tries if control.kind == "entry" else self._tried)[control.name]

    def _take(self, control):
        self.tries[control.name] += 1
        if control.kind != "entry":
            self._tried[control.name] += 1
        if control.kind == "plot" and _has_data(control.widget.parentWidget()):
            self.used_with_data.add(control.name)
        self._menu_place = control.name
        self._say(control.name)
        return control

    def _on_view(self):
        window = self.window
        # Not by the rail, which is ahead of the page while a panel opens.
        page = next((name for name, panel in window.panels.items() if panel.isVisible()), START)
        found = controls_in(window.centralWidget(), page) + controls_in(window.statusBar(), "Status")
        return [it for it in found if it.widget is not window.rail]

    def _use_control(self):
        controls, random = [it for it in self._on_view() if it.kind != "tab"], self._random
        spoiled = [it for it in controls if it.name in self._hand.spoiled]
        primary = [it for it in controls if it.widget.property("primary")]
        # A setting matters once the job is run with it.
        if primary and random.random() < (0.4 if self._typed else 0.04):
            control = self._take(random.choice(primary))
        elif spoiled and random.random() < 0.3:
            control = self._take(random.choice(spoiled))
        elif controls and all(map(self._count, controls)) and random.random() < 0.4 and self._other_tabs():
            return self._turn_tab()
        elif controls:
            control = self._pick(controls)
        else:
            return self._turn_panel()
        self._typed = control.kind in ("field", "choice")
        return self._hand.use(control)

    def _other_tabs(self):
        return [it for it in self._on_view() if it.kind == "tab" and it.part != it.widget.currentIndex()]

    def _turn_tab(self):
        tabs = self._other_tabs()
        untried = not all(self._count(it) for it in self._on_view() if it.kind != "tab")
        stays = not tabs or (untried and self._random.random() < 0.6)
        self._use_control() if stays else self._hand.use(self._pick(tabs))

    def _turn_panel(self):
        """To the one that has had the fewest uses for its number of controls."""
        rail, sizes, spent = self.window.rail, Counter(), Counter()
        for name, uses in self._tried.items():
            sizes[page := name.split(" > ")[0]] += 1
            spent[page] += uses
        items = [rail.item(row) for row in range(rail.count())]
        items = [
            it for it in items if it.flags() & Qt.ItemFlag.ItemIsSelectable and it is not rail.currentItem()
        ]
        self._random.shuffle(items)
        item = min(
            items, key=lambda it: (spent[it.text()] / (1 + sizes[it.text()]), not self._is_new(it.text()))
        )
        self._pick([Control(f"Rail > {item.text()}", "rail", rail)])
        rail.scrollToItem(item)
        self._hand.click(rail.viewport(), rail.visualItemRect(item).center())

    def _is_new(self, page):
        return not any(name.startswith(f"{page} > ") for name in self.tries)

    def _use_menu_bar(self):
        bar = self.window.menuBar()
        menus = [it for it in entries_of(bar, "Menu") for _ in it.part.menu().actions()]
        self._hand.click(bar, bar.actionGeometry(self._take(self._random.choice(menus)).part).center())

    def _answer_popups(self):
        """Use whatever has opened over the window, and close it."""
        while popup := _uppermost():
            if not isinstance(popup, QMenu):
                if controls := controls_in(popup, type(popup).__name__):
                    self._hand.use(self._pick(controls))
            elif entries := entries_of(popup, self._menu_place):
                popup.setActiveAction(action := self._pick(entries).part)
                if _uppermost() is popup:
                    QTest.keyClick(popup, Qt.Key.Key_Return)
                if isValid(action) and action.menu() and _uppermost() is not popup:
                    continue
            while popup := _uppermost():
                popup.close()

    def _press(self, keys, times):
        self._say(f"{keys} x{times}")
        for _ in range(times):
            self.app.keys(keys, wait=False)
            QApplication.processEvents()

    def _undo(self):
        self.window.rail.setFocus()
        self._press("Ctrl+Z", self._random.choice((1, 1, 1, 2, 4)))

    def _redo(self):
        self.window.rail.setFocus()
        self._press("Ctrl+Y", self._random.choice((1, 2, 4)))

    def _pass_focus(self):
        self._press(self._random.choice(("Tab", "Shift+Tab", "Ctrl+Tab")), self._random.randint(1, 6))

    def _resize(self):
        self._say(f"resize to {(size := self._random.choice(_SIZES))}")
        self.window.resize(*size)

    def _drop(self):
        self._say("drop")
        self.app.drop(*self._inputs("", self._random.choice((1, 1, 2))), wait=False)

    def _disturb_file(self):
        """Move one of the raw files away, or write another's contents into it."""
        path, other = self._random.choices(sorted(self._files.glob("*.fits")), k=2)
        if self._random.random() < 0.5:
            self._say(f"move {path.name} away")
            path.replace(self._folder / "out" / path.name)
        else:
            self._say(f"write {other.name} over {path.name}")
            path.write_bytes(other.read_bytes())

    def _reopen(self):
        self._say("quit and reopen")
        self.pacer.hold, path = None, self.window.project.path
        self.app.restart()
        if path.exists():
            self.app.drop(path, wait=False)

    def _leave(self):
        self.pacer.hold = None
        for other in self._other_windows():
            other.close()
        if not self.window.isVisible():
            self.app.restart()
        self.window.new_project()
        self._settle()

    def _begin_leg(self, name):
        """Open a starting project, among fresh files."""
        self._leave()
        shutil.rmtree(self._files, ignore_errors=True)
        shutil.copytree(self._originals, self._files)
        self._say(f"open {name}")
        self._hand.spoiled.clear()
        self._tried = self._tries_by_start[name]
        self.window.resize(*_SIZES[0])
        self.app.drop(self._files / f"{name}{PROJECT_SUFFIX}", wait=False)

    def _small_demo(self, name, _progress=None):
        with new_unnamed_project() as project:
            path = project.path
        start = _DEMO_STARTS.get(name, "odd")
        return Project.open(shutil.copy(self._originals / f"{start}{PROJECT_SUFFIX}", path))

    def _inputs(self, wanted, number):
        """Mostly files whose names or suffixes are in `wanted`, the words of a dialog; else any."""
        paths = sorted([*self._files.iterdir(), *(self._folder / "out").iterdir()])
        paths = [path for path in paths if not path.name.startswith(".")]
        fitting = [it for it in paths if any(word[:5] in wanted for word in re.findall("[a-z]{4,}", it.stem))]
        fitting += [it for it in paths if it.suffix and f"*{it.suffix}" in wanted] if not fitting else []
        if not (fitting and self._random.random() < 0.6):
            fitting = [it for it in paths if it.suffix != PROJECT_SUFFIX or self._random.random() < 0.2]
        chosen = self._random.choices(fitting, k=number)
        self._say(", ".join(path.name for path in chosen))
        return chosen

    def _answer_dialogs(self, patch):
        random, numbers = self._random, count()

        def files(_parent, title, _folder="", filters=""):
            paths = self._inputs(f"{title} {filters}".lower(), random.choice((0, 1, 1, 1, 1, 1, 3)))
            return [str(path) for path in paths if path.is_file()], ""

        def folder(*_):
            self._say(name := random.choice(("files/grid", "files/grid", "files/empty folder", "out", "")))
            return name and str(self._folder / name)

        def output(_parent, _title, _stem, filters):
            kind = random.choice(filters.split(";;"))
            name = random.choice(
                [f"out/{next(numbers)}"] * 8 + ["out/é & #.x", "files/odd.fits", "gone/1", ""]
            )
            self._say(f"{name} as {kind}")
            return name and str(self._folder / name), kind

        patch.setattr(QFileDialog, "getOpenFileNames", files)
        patch.setattr(QFileDialog, "getOpenFileName", lambda *asked: ("".join(files(*asked)[0][:1]), ""))
        patch.setattr(QFileDialog, "getExistingDirectory", folder)
        patch.setattr(QFileDialog, "getSaveFileName", output)
        patch.setattr(dialogs, "confirm", lambda *_: random.random() < 0.8)
