"""What holds for every panel and tab: nothing moves, nothing starts unasked, and all of it fits."""

import shutil

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from specstudio.gui.panels import PANELS
from specstudio.gui.plots import Plot
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.text import Text
from specstudio.project.catalogue import catalogue
from specstudio.project.store import Project
from tests.gui.tour import every_view

CONTROLS = QAbstractButton | QAbstractItemView | QComboBox | QLineEdit | QSlider | QTabBar | Plot
LONG = "A message that goes on. " * 40
OF_MODELS = ["Model", "Fit", "Synthesis"]
PANELS_OF = {"library": OF_MODELS, "pulsating": [name for name in PANELS if name not in OF_MODELS]}
"""By the project that gives them something to show."""


def on_view(window, kind):
    """The messages' own words and buttons come and go with them."""
    return [
        it for it in window.findChildren(kind) if it.isVisible() and not window.message_bar.isAncestorOf(it)
    ]


def places(window):
    controls = [
        it for it in on_view(window, QWidget) if isinstance(it, CONTROLS) and not isinstance(it, QHeaderView)
    ]
    return {widget: QRect(widget.mapTo(window, QPoint()), widget.size()) for widget in controls}


def name_of(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else widget.accessibleName()
    return f"{type(widget).__name__} '{text}'"


def moves(before, after):
    return [
        f"{name_of(it)} {before[it].getRect()} -> {after[it].getRect()}"
        for it in before
        if after.get(it, before[it]) != before[it]
    ]


def disturbances(window, ids):
    """Does one thing after another, and names each."""
    sources, texts = on_view(window, Messages), {label: label.text() for label in on_view(window, Text)}
    for messages in sources:
        messages.error("one", LONG, ("A remedy", lambda: None))
        messages.info("two", "A short one.")
    yield "messages came"
    for messages in sources:
        messages.clear("one", "two")
    yield "messages went"
    # Each view starts from the selection that the last one left.
    for chosen in (ids[:2], ids[-1:]):
        window.workspace.selection.set(chosen)
        yield f"{len(chosen)} were selected"
        for label in on_view(window, Text):
            if texts.get(label, text := label.text()) != text:
                # Another star may need more words than these do.
                label.setText(f"{text} {text}")
                yield f"the readout '{text}' grew"
                label.setText(text)


@pytest.mark.parametrize("start", PANELS_OF)
def test_nothing_moves_and_no_job_starts_as_the_users_own(app, tmp_path, walk_folders, start):
    window, faults, started = app.window, [], set()
    window.set_project(
        Project.open(shutil.copytree(walk_folders[0], tmp_path / "files") / f"{start}.specstudio")
    )
    window.jobs.changed.connect(
        lambda: started.update(it.title for it in window.jobs.in_order() if it.is_users)
    )
    # Painting would take most of the time, and moves nothing.
    window.setUpdatesEnabled(False)
    for name, open_view in every_view(app, PANELS_OF[start]):
        open_view()
        before = places(window)
        for event in disturbances(window, catalogue(app.project)["id"]):
            app.settle()
            if moved := moves(before, places(window)):
                faults.append(f"{name}: {len(moved)} moved when {event}, such as {moved[0]}")
        faults += [f"{name}: '{title}' started unasked" for title in started]
        faults += [f"{name}: the window grew to {window.size()}"] * (window.size().toTuple() != (1280, 720))
        started.clear()
    assert not faults, "\n".join(faults)
