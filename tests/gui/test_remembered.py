import threading

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QSplitter

from specstudio.gui import dialogs
from specstudio.gui.style import apply_style
from specstudio.gui.theme import Theme
from tests.gui.driver import LEFT
from tests.small_spectra import labelled_stack


def is_on_screen(window):
    return window.screen().availableGeometry().contains(window.geometry())


def test_size_and_maximised_state_come_back(app):
    app.window.setGeometry(6, 100, 785, 500)
    app.settle()
    app.restart(None)
    assert app.window.size().toTuple() == (785, 500) and not app.window.isMaximized()
    app.window.showMaximized()
    app.settle()
    app.restart(None)
    assert app.window.isMaximized()


def test_a_window_that_was_larger_than_the_screen_or_off_it_comes_back_on_it(app):
    app.window.setGeometry(5000, 3000, 3000, 2000)
    app.settle()
    assert not is_on_screen(app.window)
    app.restart(None)
    assert is_on_screen(app.window)


def test_a_damaged_file_of_settings_is_passed_over(app, private_home, tmp_path):
    app.quit()
    text = "[General]\ngeometry=wide\ncolours=a,b\nfolder=/gone\n[splitters]\nMainWindow.DataPanel.0=0 x\n"
    (private_home / "window.ini").write_text(text)
    app.open(None)
    assert is_on_screen(app.window) and app.window.commands["Colours follow the system"].isChecked()
    app.drop(labelled_stack(tmp_path / "stack.fits"))
    assert min(table_splitter(app).sizes()) > 100


def table_splitter(app):
    splitter = app.window.panel("Data").tabs.parent()
    assert isinstance(splitter, QSplitter)
    return splitter


def test_dividers_colours_and_the_last_folder_come_back(app, tmp_path, monkeypatch):
    app.will_pick(stack := labelled_stack(tmp_path / "stack.fits"))
    app.click("Open spectra…")
    usual, handle = table_splitter(app).sizes(), table_splitter(app).handle(1)
    QTest.mousePress(handle, LEFT, pos=QPoint(50, 1))
    QTest.mouseMove(handle, QPoint(50, -80))
    QTest.mouseRelease(handle, LEFT)
    dragged = table_splitter(app).sizes()
    assert dragged[0] < usual[0] - 50
    app.window.commands["Dark colours"].trigger()
    app.quit()
    apply_style(False)

    app.open()
    assert Theme.current().dark and app.window.commands["Dark colours"].isChecked()
    app.window.set_dark(None)
    app.drop(stack)
    assert abs(table_splitter(app).sizes()[0] - dragged[0]) <= 1
    app.window.commands["Reset the dividers"].trigger()
    assert table_splitter(app).sizes() == usual
    offered = []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (offered.append(given[2]), ""))
    app.click("Export…")
    assert offered == [str(tmp_path / "spectra")]


def test_quitting_asks_before_it_stops_the_users_job(app, monkeypatch):
    asked, go_on = [], threading.Event()
    monkeypatch.setattr(dialogs, "confirm", lambda _, loss, verb: asked.append(loss))
    app.panel("Data").run("export", "Writing report.pdf", lambda _: go_on.wait(10))
    app.keys("Ctrl+Q", wait=False)
    assert (
        asked == ["Quitting stops “Writing report.pdf”."]
        and app.window.isVisible()
        and app.window.jobs.running
    )
    go_on.set()
