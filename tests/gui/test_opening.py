"""Panels, tabs and projects open in steps, and the user may act between any two of them."""

import gc
import subprocess
import sys
import threading
import time
import weakref

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from specstudio.gui import window as window_module
from specstudio.gui.jobs import TURN_MS
from specstudio.gui.panels import PANELS
from specstudio.project.catalogue import catalogue
from specstudio.project.store import Project
from tests.gui.driver import LEFT
from tests.small_spectra import labelled_stack


def wait_for_workers():
    """Without turning the event loop, so that the window has not heard their results."""
    for thread in threading.enumerate():
        if thread.name.startswith("Opening"):
            thread.join(30)


def test_the_last_of_several_quick_turns_decides_the_panel(app):
    for keys in ("Ctrl+2", "Ctrl+1", "Ctrl+3", "Ctrl+1"):
        app.keys(keys, wait=False)
    app.settle()
    assert [name for name, panel in app.window.panels.items() if panel.isVisible()] == ["Data"]
    assert app.window.current_name() == "Data"


def test_the_last_of_two_quick_clicks_decides_the_tab(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    tabs = app.window.panel("Data").tabs
    for index in (1, 0):
        QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(index).center())
    app.settle()
    assert tabs.currentIndex() == 0


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_panel_that_was_opening_leaves_the_next_project_alone(app, tmp_path, turns):
    app.window.open_paths([labelled_stack(tmp_path / "stack.fits")])
    wait_for_workers()
    for _ in range(turns):
        time.sleep(2 * TURN_MS / 1000)
        QApplication.processEvents()
    app.window.new_project()
    app.settle()
    assert app.window.start.isVisible() and not app.window.panels and app.project.is_empty()


def test_a_project_whose_opening_was_cancelled_is_not_left_locked(app, tmp_path, monkeypatch):
    Project.create(path := tmp_path / "mine.specstudio").close()
    held, read = [], window_module._read_project
    monkeypatch.setattr(window_module, "_read_project", lambda path: held.append(read(path)) or held[-1])
    app.window.open_project(path)
    wait_for_workers()
    app.window.jobs.cancel_for_user()
    Project.open(path).close()


def test_a_double_click_opens_a_project_once(app, tmp_path):
    Project.create(path := tmp_path / "mine.specstudio").close()
    for _ in range(2):
        app.window.open_project(path)
        wait_for_workers()
    app.settle()
    assert app.project.path == path and not app.said()


def test_spectra_dropped_with_the_open_project_are_added(app, tmp_path):
    app.drop(app.project.path, labelled_stack(tmp_path / "stack.fits"))
    assert len(catalogue(app.project)) == 10


@pytest.mark.parametrize("loaded", [False, True])
def test_a_closed_project_leaves_no_widget_to_hold_its_memory(app, tmp_path, loaded):
    def loose_widgets():
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        return {widget for widget in QApplication.topLevelWidgets() if not widget.parent()}

    before = loose_widgets()
    if loaded:
        app.drop(labelled_stack(tmp_path / "stack.fits"))
    for name in PANELS:
        app.click_rail(name)
    project = weakref.ref(app.project)
    app.keys("Ctrl+N")
    assert loose_widgets() <= before and project() is None


def test_the_first_screen_needs_no_slow_library():
    code = "import sys, specstudio.gui.application; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "specstudio.gui.window" in loaded and not {"pyqtgraph", "scipy", "astropy"} & set(loaded.split())
