"""Nothing that is done in a dialog, or behind the window's back, loses work or a raw file."""

import subprocess
import sys

import pytest

from specstudio.gui.widgets.selection_box import SelectionBox
from specstudio.project.catalogue import catalogue
from specstudio.project.store import Project
from tests.small_spectra import labelled_stack


@pytest.fixture
def named(app, tmp_path):
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    app.will_pick(tmp_path / "work.specstudio")
    app.keys("Ctrl+S")
    return tmp_path / "work.specstudio"


def test_a_deleted_project_file_is_noticed_and_saved_again_under_its_name(app, named):
    status = app.window.status
    named.unlink()
    app.qtbot.waitUntil(status.notice.isVisible)
    assert not status.place.text()
    app.click("Save it again…")
    assert status.place.text() == "All edits are stored" and not status.notice.isVisible()
    app.keys("Ctrl+N")
    with Project.open(named) as project:
        assert len(catalogue(project)) == 10


def test_the_first_screen_offers_a_project_whose_file_was_deleted(app, named):
    named.unlink()
    app.restart()
    app.click(next(it for it in app.buttons() if it.text().startswith("Recover")))
    assert len(catalogue(app.project)) == 10


def test_picking_the_open_project_as_a_table_keeps_it_locked(app, named):
    app.click("Label table…")
    assert len(catalogue(app.project)) == 10
    script = "import sys, pathlib, specstudio.project.store as s; s.Project.open(pathlib.Path(sys.argv[1]))"
    other = subprocess.run([sys.executable, "-c", script, named], capture_output=True, text=True)
    assert "open in another window" in other.stderr


@pytest.mark.parametrize("link", ["table.fits", "copy.specstudio"])
def test_no_save_dialog_replaces_a_raw_file(app, named, tmp_path, link):
    raw = tmp_path / "stack.fits"
    before = raw.read_bytes()
    (tmp_path / link).symlink_to(raw)
    app.will_pick(tmp_path / link)
    app.click("Export…") if link == "table.fits" else app.keys("Ctrl+S")
    assert app.window.messages.text("error")
    assert raw.read_bytes() == before and (tmp_path / link).is_symlink()


def test_a_condition_that_names_nothing_says_so(app, named):
    box = SelectionBox(app.window.workspace)
    app.panel("Data").show_page(box)
    app.type(box.where, "name != star 33")
    assert box.count.text().startswith("10 of 10 spectra. No row has name 'star 33'.")
