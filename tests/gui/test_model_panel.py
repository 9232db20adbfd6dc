import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

import specstudio
from specstudio.engine.psm.information import label_limits
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.io.models import read_model
from specstudio.io.spectra import write_stack
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue, select
from specstudio.project.codec import fingerprint
from specstudio.project.loading import remove_spectra
from specstudio.project.psm.models import get_model, model_names
from tests.engine.psm.real import real_stars
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, library, table_of
from tests.gui.driver import zoom_to
from tests.gui.stopping import until_stopped
from tests.recipes import run_copied


@pytest.fixture
def panel(app, tmp_path):
    """With a paper model of 60 spectra, and 20 more that it has not seen."""
    write_stack(tmp_path / "train.fits", *library(60))
    write_stack(tmp_path / "test.fits", *library(20, seed=1))
    app.drop(tmp_path / "train.fits")
    panel = app.panel("Model")
    app.choose(panel.controls.form.fields["method"], "paper")
    app.click("Build")
    app.drop(tmp_path / "test.fits")
    return app.panel("Model")


def test_build_test_compare_and_reopen(app, panel):
    assert "need at least 10 spectra" in panel.controls.needed.text()
    assert not panel.messages.text("stale")
    app.click("Test")
    assert panel.source.currentText() == "test set"
    truth = flux_of(draw_labels(20, seed=1))
    expected = get_model(app.project, "Paper 60").predict(draw_labels(20, seed=1)) - truth
    assert np.allclose(panel.errors.map.layers["map"].pooled.values, expected, atol=1e-6)

    app.choose(panel.controls.form.fields["method"], "auto")
    app.type(panel.controls.form.fields["first"], 60)
    app.click("Build")
    assert (panel.model.value(), panel.other.value()) == ("Auto 60", "Paper 60")
    curves = panel.errors.error.layers
    assert curves["Auto 60"].y.mean() < curves["Paper 60"].y.mean() / 5

    path = app.project.path
    app.restart()
    if app.project is None or app.project.path != path:
        app.drop(path)
    panel = app.panel("Model")
    assert model_names(app.project) == ["Auto 60", "Paper 60"]
    assert panel.errors.map.layers["map"].pooled.values.shape == (60, len(WAVE))
    assert panel.controls.settings().first == 60


def test_clicking_the_map_shows_that_spectrum_and_that_pixel(app, panel):
    errors, stars = panel.errors, draw_labels(60)
    app.choose(errors.sort, "log g")
    zoom_to(errors.map, (WAVE[15], WAVE[25]), (0, 10))
    app.click_plot(errors.map, WAVE[20], 5)
    row = np.argsort(stars[:, 1])[5]
    assert app.window.workspace.selection.ids.tolist() == [catalogue(app.project)["id"][row]]
    assert np.allclose(errors.spectrum.layers["exact"].y, flux_of(stars[row]), atol=1e-6)
    assert errors.spectrum.layers["names"].sight.teff == pytest.approx(stars[row, 0])
    app.choose(errors.against, "[Fe/H]")
    points = errors.pixel_flux.layers["exact"]
    stars = stars[np.argsort(stars[:, 0])]
    assert np.allclose([points.x, points.y], [stars[:, 2], flux_of(stars)[:, 20]], atol=1e-6)
    app.choose(errors.sign, "absolute")
    assert errors.map.layers["map"].pooled.values.min() >= 0


def test_a_hidden_map_follows_a_change_to_a_larger_model(app, panel):
    app.click("Build")
    app.choose(panel.model, "Paper 60")
    app.tab("Recovery")
    app.choose(panel.model, "Paper 80")
    app.window.workspace.selection.set(catalogue(app.project)["id"][-1:])
    errors = app.tab("Error map")
    row = errors.map.layers["map"].pooled.order[int(errors.map.layers["row"].y)]
    assert errors.state.errors.stored.ids[row] == catalogue(app.project)["id"][-1] and row >= 60
    assert errors.spectrum.title.text() == catalogue(app.project)["name"][-1]


def test_a_smaller_region_gives_a_better_model(app, panel):
    app.tab("Region")
    app.drag_plot(panel.region.plane, (4700, -0.6), (5400, 0.1), Qt.KeyboardModifier.ShiftModifier)
    app.click("Rebuild in this region")
    narrow = get_model(app.project, panel.model.value())
    assert narrow.training_labels[:, 0].min() > 4690
    assert narrow.error.mean_abs < get_model(app.project, "Paper 60").error.mean_abs


def test_recovery_gradients_and_sliders(app, panel, tmp_path):
    model = get_model(app.project, "Paper 60")
    app.click("Test")
    app.tab("Recovery")
    app.type(panel.recovery.form.fields["snr"], 50)
    (tmp_path / "windows.csv").write_text("start,end\n6005,6030\n")
    app.will_pick(tmp_path / "windows.csv")
    app.click("Load windows…")
    table = panel.recovery.table.table
    assert np.allclose(table["Bound, whole spectrum"], label_limits(model, 50))
    assert np.allclose(table["Bound, windows"], label_limits(model, 50, (WAVE > 6005) & (WAVE < 6030)))
    for copy in run_copied(app, panel.recovery.recipe, tmp_path):
        assert np.allclose(read_table(copy)["rms"], table["rms, Paper 60"], rtol=1e-3)

    app.tab("Gradients")
    app.click_plot(panel.gradients.where, 6020, 2)
    slope = (flux_of(model.centre + np.array([0, 0, 1e-3])) - flux_of(model.centre)) / 1e-3
    assert np.allclose(panel.gradients.gradient.layers["Paper 60"].y, slope, atol=0.05)

    app.tab("Sliders")
    QTest.keyClick(panel.sliders.sliders[0], Qt.Key.Key_End)
    hottest = np.r_[model.label_range[1][0], model.centre[1:]]
    assert np.allclose(panel.sliders.spectrum.layers["model"].y, model.predict(hottest))


def test_saved_copied_and_loaded_models_are_the_same(app, panel, tmp_path):
    expected = fingerprint(get_model(app.project, "Paper 60"))
    app.will_pick(tmp_path / "mine.fits")
    app.click("Save…")
    for path in (tmp_path / "mine.fits", *run_copied(app, panel.recipe, tmp_path)):
        assert fingerprint(read_model(path)) == expected
    app.click("Remove")
    assert not panel.save.isEnabled()
    app.drop(tmp_path / "mine.fits")
    assert "came from a file" in panel.errors.map.layers["note"].text
    app.click("Test")
    assert len(panel.errors.map.layers["map"].pooled.values) == 20
    for _ in range(3):
        app.keys("Ctrl+Z")
    assert panel.model.value() == "Paper 60"


def test_a_model_goes_stale_when_its_spectra_go(app, panel, tmp_path):
    remove_spectra(app.project, catalogue(app.project)["id"][:5])
    app.settle()
    assert "its spectra" in panel.messages.text("stale")
    app.will_pick(tmp_path / "old.fits")
    app.click("Save…")
    assert "up to date first" in panel.messages.text(f"export {tmp_path / 'old.fits'}")
    assert not (tmp_path / "old.fits").exists()
    app.click("Rebuild")
    assert not panel.messages.text("stale")
    assert len(get_model(app.project, panel.model.value()).training_labels) == 55


def test_only_stellar_labels_are_offered_and_recovery_claims_nothing_of_noise(app, tmp_path):
    stack, labels = library(30)
    names = "mjd", "ra", "e_teff", "airmass", "fit_teff", "bjd_tdb", "exptime", "glon"
    others = {name: np.linspace(1, 50, 30) for name in names}
    write_stack(tmp_path / "stars.fits", stack, labels.with_columns(others))
    app.drop(tmp_path / "stars.fits", onto=app.window.start.targets["Spectral models"])
    offered = app.window.panel("Model").controls.labels
    assert offered.isVisible()
    assert [offered.item(row).text() for row in range(offered.count())] == ["Teff", "log g", "[Fe/H]"]
    for step in ("Split", "Build", "Test"):
        app.click(step)
    assert app.tab("Recovery").plot.title.text().endswith("with the noise that they have")
    for path in run_copied(app, app.window.panel("Model").recipe, tmp_path):
        assert read_model(path).labels == ("teff", "logg", "feh")
    assert specstudio.build_model(tmp_path / "stars.fits").labels == ("teff", "logg", "feh")
    assert list(specstudio.plan_models(labels.with_columns(others), count=12).columns)[-3:] == [
        "teff",
        "logg",
        "feh",
    ]


def test_a_test_says_when_stars_beyond_the_model_rule_its_errors(app, panel, tmp_path):
    app.click("Test")
    assert not panel.messages.text("left out")
    usual = panel.errors.state.errors.stored.mean_abs_error
    stack, labels = library(1, seed=2)
    write_stack(tmp_path / "hot.fits", stack, labels.with_columns({"teff": np.array([20_000.0])}))
    app.drop(tmp_path / "hot.fits")
    app.click("Test")
    remark = panel.messages.text("left out")
    assert "of the 21 test spectra" in remark
    assert float(remark.split()[-1].rstrip(".")) == pytest.approx(usual, rel=0.3)
    for box in (panel.controls.training, panel.test_set):
        app.type(box.findChild(QLineEdit), "teff < 10000")
    app.type(panel.controls.form.fields["first"], 70)
    app.click("Build")
    app.click("Test")
    assert "rms, Paper 70, on its own 10 spectra" in app.tab("Recovery").table.table


def test_a_build_says_that_it_runs_and_a_stopped_one_changes_nothing(app, panel, monkeypatch):
    monkeypatch.setattr("specstudio.project.psm.models.build_model", until_stopped)
    app.click("Build", wait=False)
    assert app.computing(panel.errors).startswith("Building a model")
    app.window.jobs.cancel_for_user()
    assert "dropped; earlier results are kept" in app.said()[0] and not app.computing(panel.errors)
    assert model_names(app.project) == ["Paper 60"]


def test_labels_are_ticked_and_problems_are_named(app, panel):
    panel.controls.labels.item(1).setCheckState(Qt.CheckState.Unchecked)
    app.type(panel.controls.form.fields["first"], 5)
    app.click("Build")
    assert "2 labels needs at least 6, and has 5" in panel.messages.text("build")
    app.type(panel.test_set.where, "file == train.fits")
    app.click("Test")
    assert "no spectra here that the model was not built from" in panel.messages.text("test")


def test_planning_needs_no_spectra(app, tmp_path):
    panel = app.panel("Model")
    app.click("Plan models")
    app.click("Choose points")
    assert "needs a catalogue" in panel.messages.text("plan")
    app.type(panel.plan.ranges, "teff=4000:5000, logg=1:3")
    app.type(panel.plan.form.fields["count"], 12)
    app.click("Choose points")
    app.will_pick(tmp_path / "points.csv")
    app.click("Export…")
    points = panel.plan.plot.layers["points"].x
    assert len(points) == 12
    for path in (tmp_path / "points.csv", *run_copied(app, panel.plan.recipe, tmp_path)):
        assert np.allclose(read_table(path)["teff"], points)


def test_calibrating_shows_labels_and_residuals_before_and_after_and_fits_follow(app, panel, tmp_path):
    known = draw_labels(6, seed=2, reach=0.7)
    flux = np.array([star.flux for star in real_stars(known)])
    write_stack(tmp_path / "real.fits", SpectrumStack(WAVE, flux, None, INFO), table_of(known))
    app.drop(tmp_path / "real.fits")
    app.panel("Model")
    tab = app.tab("Observed stars")
    app.type(tab.references.where, "file == real.fits")
    app.click("Calibrate")
    assert (panel.model.value(), panel.other.value()) == ("Paper 60 calibrated", "Paper 60")
    before, after = (np.abs(tab.labels.layers[name].y).mean() for name in ("Before", "After"))
    assert after < before
    assert np.nanstd(tab.after.layers["stack 1"].y) < np.nanstd(tab.before.layers["stack 1"].y) / 2
    assert tab.after.mouse.viewRange()[1] == pytest.approx(tab.before.mouse.viewRange()[1], rel=0.2)
    assert panel.source.findText("before calibration") >= 0

    fit = app.panel("Fit")
    assert fit.model.value() == "Paper 60 calibrated"
    app.choose(fit.model.one, "Best of several")
    assert fit.model.several.isVisible()
    app.choose(fit.model.one, "Paper 60")
    assert app.panel("Model").model.value() == "Paper 60"
    app.click("Split")
    training, test = (
        select(app.project, box.value())["id"] for box in (panel.controls.training, panel.test_set)
    )
    assert len(test) in (17, 18) and len(np.union1d(training, test)) == len(training) + len(test) == 86
