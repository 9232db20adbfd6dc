import time

import numpy as np
import pytest
from astropy.io import fits

from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo
from specstudio.engine.table import DataTable
from specstudio.gui import dialogs
from specstudio.io.spectra import write_spectrum
from specstudio.io.synthesis.built_in import BuiltIn
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue
from specstudio.project.psm.models import model_names
from specstudio.project.sources import SOURCES
from specstudio.project.synthesis.abundances import ABUNDANCES
from specstudio.project.synthesis.codes import CodeSettings
from specstudio.project.synthesis.in_project import CODE_SETUP
from tests.cli.test_grid import ferre
from tests.recipes import run_copied
from tests.synthesis import calls, script


def any_labels(app, command, count):
    app.project.put(
        "As in a project from elsewhere", CODE_SETUP, CodeSettings(command=command, code_medium="air")
    )
    app.panel("Synthesis")
    tab = app.tab("Any labels")
    app.type(tab.wavelengths, "6000-6004")
    tab.label_ranges.setPlainText("teff=5000:6000\nfeh=-0.5:0")
    app.type(tab.refining.fields["target_error"], "")
    app.type(tab.refining.fields["most_points"], count)
    return tab


def test_a_stored_command_runs_once_agreed_to_and_a_stopped_run_resumes(app, tmp_path, monkeypatch):
    hold = tmp_path / "hold"
    waiting = (
        f"while os.path.exists({str(hold)!r}) and len(open({str(tmp_path / 'calls.txt')!r}).readlines()) > 4:"
    )
    tab = any_labels(app, script(tmp_path, f"{waiting} time.sleep(0.02)\nassert teff > 5250, 'too cool'"), 10)
    asked = []
    monkeypatch.setattr(dialogs, "confirm", lambda _, text, __: asked.append(text) or len(asked) > 1)
    app.click("Compute")
    assert "my code.py" in asked[0] and not calls(tmp_path)

    hold.touch()
    app.click("Compute", wait=False)
    assert tab.view.spectrum.layers["note"].text.startswith("Computing")
    app.qtbot.waitUntil(
        lambda: len(tab.view.outcomes) >= 3 and "Planned" in tab.view.points.layers, timeout=30_000
    )
    app.click("Stop")
    finished = [it.labels["teff"] for it in tab.view.outcomes if it.spectrum]
    time.sleep(0.3)
    hold.unlink()
    app.click("Compute")
    assert len(asked) == 2 and all(calls(tmp_path).count(teff) == 1 for teff in finished)
    failures = tab.view.failures.table
    assert len(failures) and all("too cool" in reason for reason in failures["reason"])
    assert len(catalogue(app.project)) == 10 - len(failures) and len(model_names(app.project)) == 1
    before = calls(tmp_path)
    app.click("Compute")
    assert len(calls(tmp_path)) == len(before) + len(failures) and len(catalogue(app.project)) == 10 - len(
        failures
    )


LINES = DataTable.from_rows(
    [
        {"wave": 6000.5 + n / 2, "species": species, "excitation": n % 5, "depth": 0.3}
        for n, species in enumerate(["Fe 1", "Fe 2", "Fe 1", "Ca 1", "Fe 1", "Ba 2", "Fe 1"] * 5)
    ]
)


def toy_flux(wave, labels, power=np.inf):
    """Gaussian lines, whose depths follow the labels."""
    element, ionised = (
        np.char.lower(np.char.partition(LINES["species"], " ")[:, 0]),
        LINES["species"] == "Fe 2",
    )
    strength = labels["feh"] + np.array([labels.get(f"{name}_fe", 0) for name in element])
    strength += (5 - LINES["excitation"]) * (5040 / labels["teff"] - 0.9) - 0.3 * ionised * (
        labels["logg"] - 4
    )
    area = 0.02 * (1 + 0.8 * strength + 0.2 * labels["vturb"] * (np.arange(len(LINES)) % 2))
    fwhm = np.hypot(0.1, 6000 / power)
    return 1 - np.exp(-4 * np.log(2) * ((wave[:, None] - LINES["wave"]) / fwhm) ** 2) @ area / fwhm


def test_a_dropped_spectrum_ends_in_its_abundances(app, tmp_path, monkeypatch):
    fine = np.arange(5995, 6025, 0.01)
    monkeypatch.setattr("specstudio.project.synthesis.codes.pysme_version", lambda: "stand-in")
    monkeypatch.setattr(BuiltIn, "spectrum", lambda _, labels, __: Spectrum(fine, toy_flux(fine, labels)))
    monkeypatch.setattr(BuiltIn, "line_depths", lambda *_: LINES)
    truth = {"teff": 5600, "logg": 4.2, "feh": -0.1, "vturb": 1.2, "ca_fe": 0.25}
    wave, info = fine[::4], SpectrumInfo(medium=Medium.AIR, frame=Frame.REST, resolution=Resolution(40_000))
    flux = 900 * toy_flux(wave, truth, 40_000) + np.random.default_rng(0).normal(size=len(wave))
    write_spectrum(tmp_path / "star.fits", Spectrum(wave, flux, np.ones(len(wave)), info))

    tab = app.panel("Synthesis").star
    app.drop(tmp_path / "star.fits")
    for name, text in {"teff": 5700, "logg": 4.4, "feh": 0, "wavelengths": "6000-6019"}.items():
        app.type(tab.form.fields[name], text)
    app.click("Make a model for this star")
    assert [tab.elements.item(n).text()[:2] for n in range(tab.elements.count())] == ["Ca", "Ba"]
    assert tab.controls.estimate.text().startswith("At most 58 spectra: about")
    app.click("Compute and fit")
    assert tab.table.isVisible() and tab.star.count() == 1
    app.will_pick(tmp_path / "abundances.csv")
    app.click("Export…")
    table = read_table(tmp_path / "abundances.csv")
    assert table["value"][:5] == pytest.approx(list(truth.values()), rel=0.005, abs=0.03)
    assert table["log_eps"][table["element"] == "Ca"] == pytest.approx([6.49], abs=0.02)

    assert tab.fit.layers["names"].sight.teff == pytest.approx(table["value"][0])
    for copy in run_copied(app, tab.recipe, tmp_path):
        assert read_table(copy)["ca_fe"] == pytest.approx(table["value"][4], abs=1e-3)

    app.click("Open in Fit")
    fit = app.window.panel("Fit")
    assert fit.star.isVisible() and fit.model.value() == app.project.get(ABUNDANCES).model
    app.type(fit.form.fields["continuum_order"], "1")
    panel = app.panel("Synthesis")
    app.click("Export…")
    assert any("Out of date" in it.content[1] for name, it in panel.messages.shown.items() if name != "stale")
    app.click("Fit again")
    assert not panel.messages.text("stale")


def test_a_grid_from_elsewhere_becomes_a_model(app, tmp_path):
    app.panel("Synthesis")
    tab = app.tab("Grid")
    app.will_pick(ferre(tmp_path)[0])
    app.click("Files…")
    assert len(tab.table.table) == 12
    app.type(tab.stack.fields["fwhm"], 0.3)
    app.type(tab.wavelengths, "6003-6007")
    app.click("Import and build")
    assert model_names(app.project) == ["Auto 12"] and catalogue(app.project)["n_pixels"][0] == 40
    assert_copies_give_the_stack(app, tab.recipe, tmp_path)


def test_a_run_is_copied_as_a_script_and_a_command(app, tmp_path, monkeypatch):
    fine = np.arange(5995, 6010, 0.01)
    monkeypatch.setattr("specstudio.project.synthesis.codes.pysme_version", lambda: "stand-in")
    monkeypatch.setattr(
        BuiltIn,
        "spectrum",
        lambda _, labels, __: Spectrum(fine, toy_flux(fine, {"vturb": 1} | labels)),
    )
    tab = any_labels(app, None, 10)
    tab.label_ranges.appendPlainText("logg=4:4.5")
    app.click("Compute")
    assert tab.view.spectrum.layers["names"].sight.teff == tab.view.outcomes[-1].labels["teff"]
    assert tab.view.spectrum.layers["names"].sight.star == 0
    assert_copies_give_the_stack(app, tab.controls.recipe, tmp_path)


def assert_copies_give_the_stack(app, recipe, folder):
    [source] = (it.location.absolute for it in app.project.items(SOURCES).values())
    for copy in run_copied(app, recipe, folder):
        assert np.array_equal(fits.getdata(copy), fits.getdata(source))
