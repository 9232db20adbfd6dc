import ctypes
import pkgutil
import re
from importlib import import_module

import pytest
from PySide6.QtCore import QAbstractItemModel, QPoint, QUrl
from PySide6.QtTest import QTest

from specstudio import gui
from specstudio.engine.errors import InputError
from specstudio.gui.panels import PANELS
from specstudio.gui.system_libraries import check_system
from specstudio.gui.widgets.empty import EmptyState
from specstudio.project.catalogue import catalogue
from specstudio.project.home import unnamed_projects
from specstudio.project.store import Project
from tests.small_spectra import labelled_stack


def recovery_buttons(app):
    return [button for button in app.buttons() if button.text().startswith("Recover")]


def test_unnamed_work_is_offered_again_and_empty_projects_are_not(app, tmp_path):
    app.restart()
    assert not recovery_buttons(app)
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    app.restart()
    app.click(*recovery_buttons(app))
    assert len(catalogue(app.project)) == 10
    app.will_pick(tmp_path / "named")
    app.keys("Ctrl+S")
    assert app.window.windowTitle().startswith("named") and not unnamed_projects()


def test_a_project_that_cannot_be_opened_leaves_the_present_one_alone(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    with Project.create(tmp_path / "busy.specstudio"):
        app.drop(tmp_path / "busy.specstudio")
    assert "open in another window" in app.window.messages.text("error")
    assert len(catalogue(app.project)) == 10


def test_the_log_lists_what_was_run_with_its_settings(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    app.click("Prepare")
    app.keys("Ctrl+L")
    text = app.window.help.browser.toPlainText()
    assert "Prepare 10 spectra" in text and "resolving_power = 5000" in text


@pytest.mark.parametrize("name", PANELS)
def test_every_panel_opens_empty_with_a_way_forward_and_a_manual_page(app, name):
    panel = app.panel(name)
    assert any(state.isVisible() and state.buttons for state in panel.findChildren(EmptyState))
    assert app.window.size().toTuple() == (1280, 720)
    app.keys("F1")
    assert name in app.window.help.browser.toPlainText().splitlines()[0]


def test_a_missing_system_library_is_named_with_its_package(monkeypatch):
    def load(name):
        if name == "libxcb-icccm.so.4":
            raise OSError

    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    with pytest.raises(InputError, match=r"apt install libxcb-icccm4$"):
        check_system()


def test_a_link_in_the_manual_leads_to_its_heading(app):
    app.keys("F1")
    browser = app.window.help.browser
    browser.anchorClicked.emit(QUrl("panel-phase.md#tabs"))
    app.settle()
    assert browser.cursorForPosition(QPoint(20, 8)).block().text() == "Tabs"


def test_no_class_hides_a_method_of_qt_by_accident():
    """Qt and pyqtgraph would call it, and an exception there crashes PySide. Camel case is meant."""
    for module in pkgutil.walk_packages(gui.__path__, f"{gui.__name__}."):
        for kind in vars(import_module(module.name)).values():
            if isinstance(kind, type) and kind.__module__ == module.name:
                bases = [it for it in kind.__mro__ if it.__module__.startswith(("PySide6", "pyqtgraph"))]
                own = {name for name in vars(kind) if re.fullmatch("[a-z]+", name)}
                meant = {"data", "flags"} if issubclass(kind, QAbstractItemModel) else {"paint"}
                assert not {name for name in own for base in bases if hasattr(base, name)} - meant, kind


def test_a_field_that_is_being_typed_in_starts_no_job_once_its_project_is_closed(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    view = app.panel("Data").own_label_view
    app.click("Labels from names or headers…")
    view.cards.setFocus()
    QTest.keyClicks(view.cards, "AIRMASS")
    app.window.set_project(Project.create())
    view.preview()
    assert not view.is_running("found labels")
    app.settle()
