import shutil
import sys
from functools import cache

import pytest
from PySide6.QtCore import QEvent

from specstudio.demo import create_demo
from specstudio.engine.errors import InputError
from specstudio.gui.application import configure_process
from specstudio.gui.window import MainWindow
from specstudio.project.home import new_unnamed_project
from specstudio.project.store import Project
from tests.gui.driver import Driver
from tests.gui.walk_projects import walk_folders  # noqa: F401 - a fixture, made once for all who use it


@pytest.fixture(scope="session")
def _configured(qapp):
    return configure_process()


@cache
def _made_once(name):
    with create_demo(name) as project:
        return shutil.move(project.path, project.path.with_name(f"{name}.kept"))


def copy_of_demo(name, progress=None):
    """As `create_demo`, which runs only for the first test that asks. All copies share its raw files."""
    with new_unnamed_project() as project:
        path = project.path
    return Project.open(shutil.copy(_made_once(name), path))


@pytest.fixture
def app(qtbot, qapp, monkeypatch, _configured):
    """The real window at 1280x720, with a `Driver` to use it as a person would."""
    monkeypatch.setattr("specstudio.gui.window.create_demo", copy_of_demo)
    driver = Driver(MainWindow(), qtbot, monkeypatch)
    fail_test = sys.excepthook

    def show_or_fail(kind, error, traceback):
        driver.window.show_error(error) if isinstance(error, InputError) else fail_test(
            kind, error, traceback
        )

    monkeypatch.setattr(sys, "excepthook", show_or_fail)
    driver.show()
    yield driver
    driver.quit()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(autouse=True)
def _no_unexpected_errors(caplog):
    """The job runner shows a fault in the panel and logs it. In a test, that is a failure."""
    yield
    assert not [record.exc_text for record in caplog.get_records("call") if record.name == "specstudio"]
