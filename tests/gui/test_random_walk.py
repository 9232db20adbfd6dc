"""A short random walk over every panel, and proof that it notices each kind of fault."""

import threading

import pytest
from PySide6.QtCore import qWarning
from PySide6.QtWidgets import QWidget

from specstudio.gui.jobs import Job
from specstudio.gui.panels import PANELS
from specstudio.gui.plots import Plot
from specstudio.gui.plots.layers import Layer
from specstudio.gui.widgets.layout import button
from tests.gui.walk import Walk
from tests.gui.walk_projects import walk_folders  # noqa: F401 - a fixture


def test_a_short_walk_uses_every_panel_without_a_fault(app, walk_folders, monkeypatch):  # noqa: F811
    walk = Walk(app, *walk_folders, seed=0, leg=60, stay=6, longest_job=0.3).run(120, monkeypatch)
    assert not walk.faults, str(walk)
    assert {name.split(" > ")[0] for name in walk.tries} >= set(PANELS)


def divide(*_):
    return 1 / 0


def show_unpaintable(window, _):
    plot = Plot()
    plot.draw({"abstract": Layer()})
    plot.setParent(window)
    plot.show()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (divide, "ZeroDivisionError"),
        (show_unpaintable, "in paint_layers"),
        (lambda window, _: window.jobs.start("planted", Job("Dividing", divide)), "in _work"),
        (lambda *_: ((thread := threading.Thread(target=divide)).start(), thread.join()), "threading.py"),
        (lambda *_: qWarning("planted"), "Qt: planted"),
        (
            lambda window, end: window.jobs.start("planted", Job("Waiting", lambda _: end.wait())),
            "never ended",
        ),
    ],
    ids=["slot", "paint", "job", "thread", "warning", "endless"],
)
def test_a_new_button_is_found_and_its_fault_reported(app, tmp_path, monkeypatch, fault, words):
    (tmp_path / "none").mkdir()
    walk, end = (
        Walk(app, tmp_path / "none", tmp_path / "work", seed=1, leg=None, patience=0.5),
        threading.Event(),
    )
    for page in app.window.centralWidget().findChildren(QWidget):
        page.setEnabled(False)
    planted = button("Planted", lambda: (planted.hide(), fault(app.window, end)))
    app.window.statusBar().addPermanentWidget(planted)
    walk.run(4, monkeypatch, lambda: walk.faults and end.set())
    assert words in str(walk) and "Seed 1" in str(walk) and "button Planted" in str(walk)
