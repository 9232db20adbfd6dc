import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from specstudio.engine.cepheids.irsb_result import IrsbSettings
from specstudio.io.spectra import write_spectrum
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from specstudio.project.catalogue import catalogue
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.stars import get_star
from specstudio.project.guide import GUIDE, Guide
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.store import Project
from specstudio.project.thermometer.measuring import current_setup, measure
from specstudio.project.velocities import velocity_setup
from tests.cepheid_files import measured, survey_files  # noqa: F401 - fixtures
from tests.gui.places import places_of
from tests.gui.stopping import until_stopped
from tests.recipes import run_copied


@pytest.fixture
def panel(app, measured, tmp_path):  # noqa: F811
    app.window.open_project(Path(shutil.copy(measured, tmp_path)))
    app.settle()
    return app.panel("Phase")


def labels(app, name="teff"):
    table = catalogue(app.project)
    return table[name][table["object"] == "Sim 01"]


def test_spectra_and_tables_are_loaded_and_measured_by_mouse(app, survey_files):  # noqa: F811
    app.drop(*survey_files[0])
    panel = app.panel("Phase")
    app.will_pick(*survey_files[1])
    app.click("Load tables…", wait=False)
    assert app.computing(panel.empty).startswith("Loading tables")
    app.settle()
    assert "Loaded the tables of 3 stars" in panel.messages.text("load")
    app.tab("Rephasing")
    app.click("Measure")
    assert panel.star_list.table["status"].tolist() == ["to rephase", "orbit?", "to rephase"]


def test_real_spectra_of_delta_cep_get_velocities_and_labels(app, shared):
    app.drop(shared / "cepheids/delta_cep_spectra")
    panel = app.panel("Phase")
    app.drop(shared / "cepheids/series/delta_Cep.csv")
    assert "Give E(B-V)" in panel.messages.text("star")
    assert panel.form.fields["period"].placeholderText().startswith("5.3662")
    assert app.tab("Period").in_use.text().startswith("In use: 5.366261 d, refined from a peak")
    for name, value in {"period": 5.36627863, "epoch": 48304.736, "ebv": 0.075}.items():
        app.type(panel.form.fields[name], value)
    diameters = app.tab("Compare").plots["diameter"].layers
    assert diameters["Interferometry"].y.mean() == pytest.approx(diameters["curve"].y.mean(), rel=0.04)
    app.tab("Velocities")
    app.click("Measure all stars")
    assert "coordinates" in panel.velocities.notes.text("flags")
    app.type(panel.form.fields["ra"], 337.2928)
    app.type(panel.form.fields["dec"], 58.4152)
    app.click("Measure all stars")
    state = panel.state
    assert len(state.rows) == 36
    assert np.std(state.rows["rv"] - state.solution.folded.curves["rv"](state.before)) < 2
    app.tab("Rephasing")
    app.click("Accept shifts")
    teff = catalogue(app.project)["teff"]
    assert 5350 < teff.min() < 5550
    assert 6350 < teff.max() < 6500


def test_dragging_moves_a_season_or_one_spectrum_and_is_undone(app, panel):
    plot, before = panel.rephasing.plots.velocity, labels(app)
    dots = plot.layers["after"]
    index = int(np.argmin(np.abs(dots.x - 0.4)))
    x, y = dots.x[index], dots.y[index]
    app.drag_plot(plot, (x, y), (x + 0.1, y))
    season = panel.state.group == panel.state.group[index]
    assert panel.state.shift == pytest.approx(0.1 * season, abs=0.01)
    assert np.array_equal(labels(app) != before, season)
    app.keys("Ctrl+Z")
    assert np.array_equal(labels(app), before)
    app.choose(panel.rephasing.drag_moves, "one spectrum")
    app.drag_plot(plot, (x, y), (x - 0.1, y))
    assert np.flatnonzero(panel.state.shift).tolist() == [index]


def test_seasons_phases_and_stars_can_be_excluded(app, panel):
    page = panel.rephasing
    app.click_row(page.seasons, 0)
    app.click("Exclude")
    assert np.array_equal(np.isnan(labels(app)), panel.state.group == 1)
    app.click("Include")
    app.click("Draw")
    app.drag_plot(page.plots.change, (0.2, -10), (0.7, 10))
    assert np.array_equal(np.isnan(labels(app)), np.abs(labels(app, "phase") - 0.45) < 0.25)
    app.type(page.ranges, "early")
    assert "ranges of phase" in panel.messages.text("error")
    app.type(page.ranges, "")
    assert np.isfinite(labels(app)).all()
    app.click_row(panel.star_list, 1)
    assert "orbital motion" in page.notes.text("note")
    app.click("Exclude star")
    assert panel.star_list.table["status"][1] == "excluded"
    assert np.isnan(catalogue(app.project)["teff"]).sum() == 16


def test_accepting_shifts_makes_a_search_stale(app, panel):
    stored, _ = run_search(app.project, Request())
    assert stored.staleness(app.project) is None
    app.click("For all stars")
    assert "labels" in str(stored.staleness(app.project))


def test_points_are_left_out_and_the_period_refined(app, panel):
    page = app.tab("Curves")
    points = page.plots["K"].layers["used"]
    app.click_plot(page.plots["K"], points.x[5], points.y[5])
    assert len(page.plots["K"].layers["left out"].x) == 1
    app.drag_plot(
        page.plots["K"], (0.1, points.y.min()), (0.5, points.y.max()), Qt.KeyboardModifier.ShiftModifier
    )
    assert len(page.plots["K"].layers["left out"].x) > 5
    app.click("Restore points")
    assert "left out" not in page.plots["K"].layers
    period = panel.state.star.settings.period
    app.type(panel.form.fields["period"], period + 0.002)
    app.click("Use this period")
    assert get_star(app.project, "sim1").settings.period == pytest.approx(period, abs=2e-5)


def test_irsb_follows_its_settings(app, panel):
    page, before = app.tab("IRSB"), panel.state.solution.irsb
    app.type(panel.form.fields["ebv"], panel.state.star.settings.ebv + 0.05)
    assert page.labels["teff"].layers["curve"].y.mean() - before.curves["teff"].mean() == pytest.approx(
        190, abs=40
    )
    app.type(page.form.fields["p_factor"], before.p_factor * 0.9)
    assert f"Mean radius {0.9 * before.radius:.1f}" in page.result.text()


def test_matches_and_templates_can_be_changed(app, panel, tmp_path):
    page = app.tab("Velocities")
    assert page.peak.layers["peak"].x == pytest.approx(page.table.table["rv"][0])
    app.click_row(page.table, 0)
    app.choose(page.match_to, "Sim 03")
    app.click("Match selected to")
    assert panel.star_list.table["spectra"].tolist() == [15, 16, 17]
    write_spectrum(tmp_path / "mine.fits", shipped_templates()[1].spectrum)
    app.will_pick(tmp_path / "mine.fits")
    app.click("My own…")
    app.click("This star")
    assert set(page.table.table["template"]) == {"mine"}
    with Project.open(app.project.path, snapshot=True) as again:
        assert [template.name for template in velocity_setup(again).templates] == ["mine"]


def test_copied_recipes_reproduce_the_exports(app, panel, tmp_path):
    app.click("Accept shifts")
    for tab, export, column in (
        ("Rephasing", "Export labels…", "teff"),
        ("IRSB", "Export curves…", "teff"),
        ("Velocities", "Export…", "rv"),
    ):
        (folder := tmp_path / tab).mkdir()
        app.tab(tab)
        app.will_pick(folder / "window.ecsv")
        app.click(export)
        for output in run_copied(app, app.button("Copy as"), folder):
            assert read_table(output)[column] == pytest.approx(read_table(folder / "window.ecsv")[column])


def test_every_tab_copes_with_a_star_of_which_nothing_is_known(app, panel):
    app.tab("Period")
    page = app.tab("Stars")
    app.type(page.new_name, "<b>RS Pup")
    app.click("Add")
    for title in ("Period", "Curves", "IRSB", "Compare", "Sample", "Velocities", "Rephasing", "Stars"):
        app.tab(title)
    assert (panel.star_name.text(), panel.star_list.table["status"][0]) == ("<b>RS Pup", "needs data")
    assert panel.period.plots["V"].title.text() == "V"
    for _ in range(4):
        app.click("Remove star")
    app.click("List the stars of my spectra")
    assert panel.star_list.table["spectra"].tolist() == [16, 16, 16]


def test_picking_a_star_moves_no_control_and_the_list_shows_flags(app, panel):
    edits.add_stars(app.project, ["Unknown"])
    edits.change_star(app.project, "sim2", "Change", irsb=IrsbSettings(p_factor=0.8))
    for title in panel.tabs.pages:
        app.tab(title)
        app.click_row(panel.star_list, 1)
        places = places_of(app)
        app.click_row(panel.star_list, 3)
        assert places_of(app) == places, title
    app.type(panel.filter, "odd_radius")
    assert panel.star_list.table["star"].tolist() == ["Sim 02"]
    assert "odd_radius" in panel.star_list.model().index(0, 2).data()


def test_a_stopped_tab_shows_nothing_of_before_and_resumes(app, panel, monkeypatch):
    sample, period = app.tab("Sample"), app.tab("Period")
    with monkeypatch.context() as patch:
        patch.setattr("specstudio.gui.panels.phase.sample_tab.sample_table", until_stopped)
        app.type(panel.form.fields["ebv"], 0.9)
        panel.tabs.setCurrentWidget(sample)
        assert app.computing(sample.table).startswith("Solving the stars")
        app.window.jobs.cancel_for_user()
    assert not len(sample.table.table) and not sample.export_table.isEnabled()
    app.tab("Period")
    panel.choose("sim3")
    assert not len(period.peaks.table) and not period.use.isEnabled()
    app.settle()
    assert app.tab("Sample").table.table["ebv"][0] == 0.9


def test_the_exports_of_a_demo_say_that_they_are_simulated(app, panel, tmp_path):
    app.project.put("As in a demo", GUIDE, Guide("Simulated data", {}))
    for title, text in (("IRSB", "curves"), ("Sample", "table"), ("Rephasing", "labels")):
        app.tab(title)
        app.will_pick(path := tmp_path / f"{text}.ecsv")
        app.click(f"Export {text}…")
        assert "Simulated data" in path.read_text("utf-8")


def test_a_wrong_period_is_refused_and_the_right_one_picked_from_the_periodogram(app, panel):
    period = panel.state.star.settings.period
    app.type(panel.form.fields["period"], 2 * period)
    assert "twice the period" in panel.messages.text("star")
    app.click("Show periods")
    app.click_row(panel.period.peaks, 1)
    assert f"{panel.period.peaks.table['period'][1]:.4f}" in panel.period.plots["V"].title.text()
    app.click_row(panel.period.peaks, 0)
    light = panel.period.plots["V"].layers["points"]
    assert abs(light.x[np.argmin(light.y)] - 0.5) > 0.42  # Maximum light is at phase zero.
    app.click("Use this period")
    assert get_star(app.project, "sim1").settings.period == pytest.approx(period, abs=3e-5)


def test_the_sample_is_filtered_linked_and_exported(app, panel, tmp_path):
    page = app.tab("Sample")
    stars, plot = page.table.table, page.plots["Period-radius"].canvas
    app.click_plot(plot, stars["period"][2], stars["radius_rsun"][2])
    assert panel.star_name.text() == "Sim 03"
    app.type(panel.filter, "orbit")
    assert panel.star_list.table["star"].tolist() == ["Sim 02"]
    app.type(page.filter, "period > 5")
    app.will_pick(tmp_path / "window.ecsv")
    app.click("Export table…")
    for output in (tmp_path / "window.ecsv", *run_copied(app, app.button("Copy as"), tmp_path)):
        assert read_table(output)["distance_pc"] == pytest.approx(stars["distance_pc"][1:])


def test_the_thermometer_is_overlaid_and_a_table_gives_labels_only_when_chosen(app, panel, tmp_path):
    measure(app.project, current_setup(app.project))
    page, before = app.tab("Compare"), labels(app)
    assert len(page.plots["teff"].layers["Thermometer"].x) == 16
    (tmp_path / "mine.csv").write_text("phase,teff\n0,6000\n0.25,5500\n0.5,5000\n0.75,5500\n")
    app.will_pick(tmp_path / "mine.csv")
    app.click("Load for this star…")
    assert np.array_equal(labels(app), before) and "Your table less IRSB" in page.offsets.text()
    app.choose(page.source, "your table")
    assert labels(app).max() <= 6000 and "now come from your table" in panel.messages.text("labels")
    assert "your table" in app.tab("IRSB").warnings.text("source")


def test_a_large_star_is_solved_and_edited_in_jobs(app, panel, monkeypatch):
    monkeypatch.setattr("specstudio.project.cepheids.phasing.QUICK_SPECTRA", 0)
    app.click_row(panel.star_list, 2)
    app.type(panel.form.fields["feh"], 0.3)
    assert panel.form.fields["ra"].hasFocus()
    assert set(catalogue(app.project)["star"][catalogue(app.project)["feh"] == 0.3]) == {"Sim 03"}
    # Coordinates can be typed as catalogues give them.
    app.type(panel.form.fields["ra"], "22:29:10.3")
    app.type(panel.form.fields["dec"], "-00 30 36")
    settings = get_star(app.project, panel.key).settings
    assert (settings.ra, settings.dec) == pytest.approx((337.29292, -0.51), abs=1e-5)


@pytest.fixture
def held(monkeypatch):
    """Edits are not stored until this is set."""
    gate, store = threading.Event(), edits.store

    def wait_and_store(*arguments, **options):
        assert threading.current_thread() is not threading.main_thread()
        gate.wait(30)
        store(*arguments, **options)

    monkeypatch.setattr(edits, "store", wait_and_store)
    yield gate
    gate.set()


def test_hasty_edits_and_their_undo_take_effect_in_order(app, panel, held):
    app.tab("Curves")
    fields, first = panel.form.fields, panel.state.star.settings

    def enter(name, text):
        fields[name].selectAll()
        QTest.keyClicks(fields[name], text)
        QTest.keyClick(fields[name], Qt.Key.Key_Return)

    app.click("Use this period", wait=False)
    enter("ebv", "0.21")
    enter("ebv", "0.22")
    enter("ebv", "0.23")
    panel.star_list.setFocus()
    app.keys("Ctrl+Z", wait=False)
    fields["feh"].setFocus()
    fields["feh"].selectAll()
    QTest.keyClicks(fields["feh"], "-0.")
    held.set()
    app.settle()
    refined = replace(panel.state.star.settings, ebv=first.ebv)
    assert refined.period != first.period
    assert (fields["ebv"].text(), fields["feh"].text()) == ("0.22", "-0.")
    for expected in (replace(refined, ebv=0.21), refined, first):
        app.project.undo()
        assert get_star(app.project, panel.key).settings == expected
    assert app.project.undo_description is None


def test_an_edit_that_is_being_worked_out_survives_closing_the_project(app, panel, held):
    path, key = app.project.path, panel.key
    app.tab("Rephasing")
    app.click("Exclude this star", wait=False)
    threading.Timer(0.1, held.set).start()
    app.window.new_project()
    with Project.open(path) as project:
        assert get_star(project, key).excluded
