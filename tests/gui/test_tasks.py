import pytest
from PySide6.QtCore import QPoint

from specstudio.engine.errors import InputError
from specstudio.gui.panels import PANELS
from specstudio.gui.tasks import TASKS
from specstudio.project.catalogue import catalogue
from specstudio.project.cepheids.stars import STARS
from specstudio.project.home import new_unnamed_project, remember_project
from tests.small_spectra import one_spectrum


def test_a_task_leads_through_its_panels_and_the_rail_numbers_them(app):
    window = app.window
    app.click(window.start.targets["Cepheids"])
    visited = [window.current_name()]
    while onward := [it for it in app.buttons() if it.text().startswith("Next: ")]:
        app.click(*onward)
        visited.append(window.current_name())
    assert visited == ["Data", "Phase", "Relations", "Thermometer"]
    assert [window.rail.mark_of(name) for name in (*visited, "Fit")] == ["1", "2", "3", "4", ""]
    app.click_rail("Spectral models")
    assert window.current_name() == "Model" and not window.rail.mark_of("Phase")


def test_messages_neither_move_nor_hide_the_way_to_the_next_step(app):
    app.click(app.window.start.targets["Cepheids"])
    place = app.button("Next: Phase").mapTo(app.window, QPoint())
    for number in range(5):
        app.window.messages.info(str(number), f"Message {number} goes on. " * 9)
        app.settle()
        assert app.button("Next: Phase").mapTo(app.window, QPoint()) == place


def test_every_task_runs_down_the_rail_and_every_panel_has_a_task():
    for task in TASKS.values():
        assert task.steps == [name for name in PANELS if name in task.advice]
    assert {name for task in TASKS.values() for name in task.steps} == set(PANELS)


@pytest.mark.parametrize(
    ("task", "panel"),
    [
        ("Parameters for my spectra", "Thermometer"),
        ("Abundances", "Synthesis"),
        ("Calibrate a thermometer", "Data"),
    ],
)
def test_a_spectrum_dropped_on_a_task_goes_to_its_first_panel(app, tmp_path, task, panel):
    app.drop(one_spectrum(tmp_path / "star.fits"), onto=app.window.start.targets[task])
    assert app.window.current_name() == panel and len(catalogue(app.project)) == 1


def test_spectra_for_a_model_are_shown_in_data_with_the_way_back(app, tmp_path):
    app.click(app.window.start.targets["Spectral models"])
    app.will_pick(one_spectrum(tmp_path / "star.fits"))
    app.click("Open spectra…")
    app.click("Next: Model")
    assert app.window.panel("Model").isVisible() and len(catalogue(app.project)) == 1


def test_cepheids_take_spectra_and_tables_in_one_drop(app, tmp_path):
    (folder := tmp_path / "series").mkdir()
    (folder / "stars.csv").write_text("star,period,ebv\neta Aql,7.1767,0.15\n")
    app.drop(one_spectrum(tmp_path / "star.fits"), folder, onto=app.window.start.targets["Cepheids"])
    assert len(catalogue(app.project)) == len(app.project.keys(STARS)) == 1
    assert app.window.current_name() == "Phase"


def test_the_keys_go_down_the_rail_past_the_names_of_tasks(app):
    app.window.rail.setFocus()
    app.keys("Down")
    assert app.window.current_name() == "Data"
    app.keys("Ctrl+0")
    assert app.window.start.isVisible()


def test_the_rail_flags_a_failure_in_a_panel_that_is_not_on_view(app):
    def refuse(_):
        raise InputError("No such star.")

    data = app.panel("Data")
    app.click_rail("Start")
    data.run("job", "Job", refuse)
    app.settle()
    assert app.window.rail.mark_of("Data") == "✖"
    app.panel("Data")
    assert not app.window.rail.mark_of("Data") and app.said() == ["No such star."]


def test_the_first_screen_and_the_rail_fit_a_low_screen_however_many_projects_there_are(app, tmp_path):
    for number in range(9):
        new_unnamed_project().close()
        (path := tmp_path / f"{'a long name ' * number}.specstudio").touch()
        remember_project(path)
    app.keys("Ctrl+0")
    for area in (app.window.start, app.window.rail):
        assert area.verticalScrollBar().maximum() == 0
    assert app.window.start.horizontalScrollBar().maximum() == 0
