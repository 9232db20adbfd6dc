import threading
import time

from specstudio.engine.errors import InputError
from specstudio.gui.plots import Plot


def endless(started, stopped):
    def work(progress):
        try:
            while True:
                progress.report(0.5, "working")
                started.set()
                time.sleep(0.002)
        finally:
            stopped.set()

    return work


def test_work_runs_in_a_thread_and_reports_on_the_gui_thread(app):
    heard = []

    def work(progress):
        progress.partial("half")
        return threading.current_thread()

    def listen(value):
        heard.append((value, threading.current_thread() is threading.main_thread()))

    app.panel("Data").run("job", "Job", work, listen, partial=listen)
    app.settle()
    assert heard[0] == ("half", True)
    assert heard[1][0] is not threading.main_thread() and heard[1][1]


def test_the_cancel_button_stops_a_job(app, qtbot):
    started, stopped, results = threading.Event(), threading.Event(), []
    app.panel("Data").run("job", "Job", endless(started, stopped), results.append)
    qtbot.waitUntil(lambda: app.window.status.activity.text() == "Job: working")
    app.click(app.window.status.cancel)
    assert stopped.wait(10) and not results and not app.window.status.cancel.isVisible()


def test_a_new_job_replaces_the_one_of_its_name(app):
    panel, started, stopped, results = app.panel("Data"), threading.Event(), threading.Event(), []
    panel.run("job", "Old", endless(started, stopped), results.append)
    panel.run("job", "New", lambda _: "new", results.append)
    app.settle()
    assert stopped.wait(10) and results == ["new"]


def test_failures_are_shown_in_the_panel(app, caplog):
    def refuse(_):
        raise InputError("<b>No</b> such star.")

    panel = app.panel("Data")
    panel.run("refused", "Job", refuse)
    panel.run("faulty", "Job", lambda _: 1 / 0)
    app.settle()
    assert panel.messages.text("refused") == "<b>No</b> such star."
    assert "ZeroDivisionError" in panel.messages.text("faulty") and "Traceback" in caplog.text
    caplog.clear()


def test_quitting_or_switching_project_ends_a_job(app):
    for leave in (app.window.new_project, app.restart):
        started, stopped = threading.Event(), threading.Event()
        app.panel("Data").run("job", "Job", endless(started, stopped))
        assert started.wait(10)
        leave()
        assert stopped.wait(10) and not app.window.jobs.running


def test_escape_spares_a_job_that_only_brings_the_window_up_to_date(app):
    go_on, results = threading.Event(), []
    app.panel("Data").run("job", "Job", lambda _: go_on.wait(10), results.append, optional=False)
    app.keys("Esc", wait=False)
    go_on.set()
    app.settle()
    assert results == [True]


def start_endless(view, name, title, **options):
    started, stopped = threading.Event(), threading.Event()
    view.run(name, title, endless(started, stopped), **options)
    assert started.wait(10)
    return stopped


def test_cancel_stops_only_the_job_that_is_named_and_says_what_is_kept(app, qtbot):
    panel, status = app.panel("Data"), app.window.status
    start_endless(panel, "export", "Writing report.pdf")
    start_endless(panel, "search", "Searching")
    start_endless(panel, "fit", "Fitting", kept="Finished fits are kept.")
    qtbot.waitUntil(lambda: status.all_jobs.isVisible() and status.activity.text() == "Fitting: working")
    app.click(status.cancel, wait=False)
    assert app.said() == ["Stopped “Fitting” at 50%. Finished fits are kept."]
    assert panel.is_running("export") and panel.is_running("search")
    app.pick(status.job_menu, "Cancel “Writing report.pdf”", wait=False)
    assert "Stopped “Writing report.pdf” at 50%. Its unfinished work was dropped" in app.said()[0]
    assert panel.is_running("search") and not panel.is_running("export")


def test_a_job_that_is_replaced_or_loses_its_project_is_reported_and_a_redraw_is_not(app):
    panel = app.panel("Data")
    start_endless(panel, "draw", "Drawing", optional=False)
    start_endless(panel, "draw", "Drawing", optional=False)
    assert not app.said()
    start_endless(panel, "build", "Building")
    start_endless(panel, "build", "Calibrating")
    assert app.said()[0].startswith("Stopped “Building” at 50% for “Calibrating”.")
    app.keys("Ctrl+N")
    assert app.said()[0].startswith("Stopped “Calibrating” at 50% to close its project.")
    assert not any("Drawing" in text for text in app.said())


def test_a_job_that_finishes_in_spite_of_cancel_is_not_said_to_be_dropped(app, qtbot, tmp_path):
    go_on, path = threading.Event(), tmp_path / "table.csv"
    app.panel("Data").write(path, lambda path: go_on.wait(10) and path.touch())
    app.keys("Esc")
    go_on.set()
    qtbot.waitUntil(lambda: "finished before it could be stopped" in app.said()[0])
    assert path.exists() and len(app.said()) == 1


def test_unasked_work_gives_way_to_the_users_job_and_its_plot_says_so(app, qtbot):
    panel, plot = app.panel("Data"), Plot()
    panel.show_page(plot)
    unwound = start_endless(panel, "folds", "Measuring", asked=False, over=[plot])
    assert app.computing(plot) == "Measuring: working… 50%"
    start_endless(panel, "export", "Writing")
    assert unwound.wait(10) and app.computing(plot).startswith("Measuring: waiting for “Writing”")
    app.keys("Esc", wait=False)
    qtbot.waitUntil(lambda: app.computing(plot) == "Measuring: working… 50%")
    app.keys("Esc")
    assert not app.computing(plot) and "Stopped “Measuring”" in app.said()[0]


def test_waiting_work_can_be_started_at_once(app, qtbot):
    panel, results = app.panel("Data"), []
    start_endless(panel, "long", "Computing")
    panel.run("sum", "Adding", lambda _: 2, results.append, asked=False)
    qtbot.wait(20)
    assert not results
    app.pick(app.window.status.job_menu, "Start “Adding” now", wait=False)
    qtbot.waitUntil(lambda: results == [2])
    assert panel.is_running("long")
