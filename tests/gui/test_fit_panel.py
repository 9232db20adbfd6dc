import time

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.gui.panels.fit.parameters import DIFFERENCE, FIXED, HIGH, KNOWN, VALUE
from specstudio.gui.panels.fit.star_tab import TRAINED_ON, UNSEEN
from specstudio.io.models import write_model
from specstudio.io.spectra import write_spectrum, write_stack
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue
from specstudio.project.psm import fitting
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, library, noisy, table_of, toy_model
from tests.gui.driver import zoom_to
from tests.gui.places import places_of
from tests.gui.stopping import until_stopped
from tests.recipes import run_copied

STARS = draw_labels(12, seed=7, reach=0.8)


@pytest.fixture
def panel(app, tmp_path):
    flux = [
        noisy(flux_of(star, velocity=30, broadening=10), i, continuum=80).flux for i, star in enumerate(STARS)
    ]
    stack = SpectrumStack(WAVE, np.array(flux), np.full((len(STARS), len(WAVE)), 0.8), INFO)
    write_stack(tmp_path / "stars.fits", stack, table_of(STARS))
    write_model(tmp_path / "model.fits", toy_model())
    panel = app.panel("Fit")
    assert panel.no_model.isVisible()
    app.will_pick(tmp_path / "model.fits")
    app.click("Load a model…")
    assert panel.no_spectra.isVisible()
    app.drop(tmp_path / "stars.fits")
    return app.panel("Fit")


def type_in_cell(app, table, name, place, text):
    table.setFocus()
    table.setCurrentItem(table.cell(name, place))
    QTest.keyClick(table, Qt.Key.Key_F2)
    editor = table.focusWidget()
    editor.selectAll()
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    app.settle()


def test_the_fit_follows_the_selection_and_can_be_watched_and_stopped(app, panel, tmp_path):
    app.click_row(panel.stars, 3)
    fit = panel.star.fit
    assert np.all(np.abs(fit.values - [*STARS[3], 30, 10]) < 4 * fit.errors)
    assert len(panel.star.history) == fit.iterations
    assert np.allclose(panel.star.correlation.layers["matrix"].pooled.values.diagonal(), 1)
    for copy in run_copied(app, panel.recipe, tmp_path):
        assert read_table(copy)["teff"] == pytest.approx([fit.values[0]])

    app.click(panel.fit, wait=False)
    app.qtbot.waitUntil(lambda: panel.star.fit.covariance is None)
    assert panel.star.history[0] > fit.chi2_reduced
    app.click("Stop")
    assert "Stopped" in panel.star.flags.text("flags")


def test_fixing_bounding_and_masking_refit_and_are_undone(app, panel):
    table, whole = panel.star.parameters, panel.star.fit
    type_in_cell(app, table, "rv", VALUE, "29")
    assert table.cell("rv", FIXED).checkState() == Qt.CheckState.Checked
    app.click("Bounds")
    type_in_cell(app, table, "teff", HIGH, str(round(STARS[0, 0] - 80)))
    assert panel.star.fit.values[[0, 3]] == pytest.approx([round(STARS[0, 0] - 80), 29])
    assert "At a bound: Teff" in panel.star.flags.text("flags")
    type_in_cell(app, table, "logg", HIGH, "high")
    assert "must be a number" in panel.messages.text("error")

    app.click("Draw masks")
    app.drag_plot(panel.star.spectrum, (6010, 70), (6020, 75))
    assert whole.n_pixels - panel.star.fit.n_pixels == pytest.approx(119, abs=8)
    app.click_plot(panel.star.spectrum, 6015, 60)
    assert panel.star.fit.n_pixels > whole.n_pixels - 4
    for _ in range(4):
        app.keys("Ctrl+Z")
    assert np.array_equal(panel.star.fit.values, whole.values)


@pytest.mark.parametrize(
    ("use", "sigma"), [("weight", "noise and model error"), ("propagate", "noise alone")]
)
def test_chi_square_and_the_residuals_have_one_sigma_and_name_it(app, panel, use, sigma):
    app.click(panel.form.more)
    app.choose(panel.form.fields["model_error"], use)
    for nuisance in ("all", "none"):
        app.choose(panel.form.fields["nuisance"], nuisance)
        star = panel.star
        drawn = np.nanmean(star.residuals.layers["residuals"].y ** 2)
        assert drawn == pytest.approx(star.fit.chi2_reduced, rel=0.05)
        assert f"χ² {star.fit.chi2_reduced:.2f} (σ: {sigma})" in star.status.text()
        assert sigma in star.residuals.title.text()


def test_known_labels_stand_beside_the_fit_and_training_stars_are_named(app, panel, tmp_path):
    star = panel.star
    assert star.parameters.cell("teff", DIFFERENCE).text() == f"{star.fit.values[0] - STARS[0, 0]:+z.0f}"
    assert star.training.text() == UNSEEN
    sight = star.spectrum.layers["names"].sight
    assert (sight.teff, sight.star) == (star.fit.values[0], pytest.approx(30, abs=0.5))
    places = places_of(app)
    write_stack(tmp_path / "training.fits", *library(2))
    app.drop(tmp_path / "training.fits")
    assert star.training.text() == TRAINED_ON
    write_spectrum(tmp_path / "unlabelled.fits", noisy(flux_of([9000, 2.5, 0]), 0))
    app.drop(tmp_path / "unlabelled.fits")
    assert star.flags.text("flags") and places_of(app) == places
    assert star.training.text() == star.parameters.cell("teff", KNOWN).text() == ""


def test_known_labels_priors_and_the_normalised_view(app, panel):
    star = panel.star
    assert star.parameters.cell("teff", KNOWN).text() == f"{STARS[0, 0]:.0f}"
    app.click(star.normalised)
    assert np.nanmax(star.spectrum.layers["model"].y) == pytest.approx(1, abs=0.02)
    pull = star.residuals.layers["residuals"].y
    assert np.nanmean(pull**2) == pytest.approx(star.fit.chi2_reduced, rel=0.05)
    app.type(panel.constraints.priors, "teff=teff+-2")
    app.type(panel.constraints.fixed, "logg=logg")
    assert star.fit.values[:2] == pytest.approx(STARS[0, :2], rel=1e-3) and star.fit.errors[0] < 2


def test_a_batch_fills_the_table_plots_exports_and_goes_stale(app, panel, tmp_path):
    type_in_cell(app, panel.star.parameters, "broadening", VALUE, "10")
    app.click("Fit all")
    table = panel.batch.table.table
    assert np.all(np.abs(table["teff"] - STARS[:, 0]) < 4 * table["e_teff"])
    points = panel.batch.companion.layers["points"]
    assert np.allclose([points.x, points.y], [STARS[:, 0], table["teff"]])
    app.will_pick(tmp_path / "fits.ecsv")
    app.click("Export…")
    for path in (tmp_path / "fits.ecsv", *run_copied(app, panel.batch.recipe, tmp_path)):
        assert np.allclose(read_table(path)["teff"], table["teff"], atol=0.01)

    app.click_plot(panel.batch.companion, STARS[5, 0], table["teff"][5])
    assert app.window.workspace.selection.ids.tolist() == [catalogue(app.project)["id"][5]]
    app.type(panel.form.fields["continuum_order"], 1)
    assert "the settings" in panel.messages.text("stale")
    app.click("Export…")
    assert "up to date first" in panel.messages.text(f"export {tmp_path / 'fits.ecsv'}")
    app.click("Fit again")
    assert not panel.messages.text("stale")


def test_one_star_and_the_batch_agree_on_labels_alone(app, panel):
    app.choose(panel.form.fields["nuisance"], "none")
    app.click_row(panel.stars, 2)
    fit = panel.star.fit
    app.click("Fit all")
    assert "poor_fit" in fit.flags
    assert panel.batch.table.table["teff"][2] == pytest.approx(fit.values[0], abs=0.1 * fit.errors[0])


def test_a_stopped_batch_keeps_what_it_has_done(app, panel, monkeypatch):
    def first_part_then_wait(project, rows, work, progress):
        fitting.fit_rows(project, rows.take(slice(4)), work, progress)
        while True:
            progress.report(0.5)

    monkeypatch.setattr("specstudio.gui.panels.fit.batch_tab.fit_rows", first_part_then_wait)
    app.click("Fit all", wait=False)
    app.qtbot.waitUntil(lambda: len(panel.batch.table.table) == 4)
    app.click("Stop")
    assert "Stopped after 4 of 12" in panel.batch.summary.text()
    assert any("finished are kept, in place of the earlier table" in text for text in app.said())


def test_slow_fits_say_so_and_leave_no_other_star_on_view(app, panel, monkeypatch):
    def never_converges(project, work, setup, row, watch):
        while True:
            watch(fit)
            time.sleep(0.005)

    fit = panel.star.fit
    monkeypatch.setattr("specstudio.gui.panels.fit.panel.fit_one_star", never_converges)
    app.window.workspace.selection.set(panel.stars.table["id"][3:4])
    app.qtbot.waitUntil(lambda: app.computing(panel.star).startswith("Fitting"))
    app.click("Stop")
    assert panel.star.fit is None and "stopped" in panel.star.spectrum.layers["note"].text
    monkeypatch.setattr("specstudio.gui.panels.fit.batch_tab.fit_rows", until_stopped)
    app.click("Fit all", wait=False)
    assert panel.batch.plot.canvas.layers["note"].text == "Fitting 12 spectra…"
    app.click("Stop")


def test_the_flux_follows_a_zoom(app, panel):
    plot = panel.star.spectrum
    data, whole = plot.layers["data"], plot.as_shown().y_range
    flattest = np.nanargmin(np.ptp(np.lib.stride_tricks.sliding_window_view(data.y, 12), axis=1))
    zoom_to(plot, data.x[[flattest, flattest + 11]], whole)
    app.settle()
    (low, high), part = plot.as_shown().y_range, data.y[flattest : flattest + 12]
    assert low < part.min() < part.max() < high and high - low < np.ptp(whole) / 2


def test_windows_that_leave_nothing_say_so(app, panel, tmp_path):
    (tmp_path / "windows.txt").write_text("5000 5010\n5020 5030\n")
    app.will_pick(tmp_path / "windows.txt")
    app.click("Load windows…")
    assert "too few to fit" in panel.messages.text("fit")
    assert panel.star.fit is None
    app.click("Clear 2 windows")
    assert panel.star.fit is not None


def test_the_demo_opens_with_two_tested_models_and_a_fitted_star(app):
    app.window.open_demo("apogee")
    app.settle()
    model = app.panel("Model")
    auto, paper = (shown.test.mean_abs_error for shown in model.errors.state.models)
    assert auto < 6e-4 < 2e-3 < paper
    fit, rows = app.panel("Fit").star.fit, catalogue(app.project)
    known = rows.row(int(np.flatnonzero(rows["name"] == "observed_0001")[0]))
    assert np.all(np.abs(fit.values - [known[name] for name in fit.names]) < 4 * fit.errors)


def test_a_spectrum_dropped_on_the_panel_is_fitted_there(app, panel, tmp_path):
    flux = noisy(flux_of(STARS[0], velocity=-40), 1, continuum=80).flux
    write_stack(tmp_path / "new.fits", SpectrumStack(WAVE, flux[None], None, INFO), None)
    app.drop(tmp_path / "new.fits")
    fit = panel.star.fit
    assert panel.isVisible() and fit.values[fit.names.index("rv")] == pytest.approx(-40, abs=2)


def test_switching_project_during_a_batch_keeps_what_is_done(app, panel, monkeypatch):
    def fit_and_wait(project, rows, work, progress):
        fitting.fit_rows(project, rows.take(slice(3)), work, progress)
        while True:
            progress.report(0.5)
            time.sleep(0.01)

    monkeypatch.setattr("specstudio.gui.panels.fit.batch_tab.fit_rows", fit_and_wait)
    path = app.project.path
    app.click("Fit all", wait=False)
    app.qtbot.waitUntil(lambda: len(panel.batch.table.table) == 3)
    app.keys("Ctrl+N")
    app.drop(path)
    assert len(app.project.get(fitting.FIT_BATCH).table) == 3
