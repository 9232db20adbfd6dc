import re
from dataclasses import replace

import numpy as np
import pytest

from specstudio.demo.cepheids import load_survey
from specstudio.demo.survey import simulate_survey
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.io.relations import write_relations
from specstudio.io.spectra import write_spectrum
from specstudio.io.tables import read_table
from specstudio.project.catalogue import Selection, catalogue
from specstudio.project.loading import remove_spectra
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.thermometer.measuring import MEASURED
from tests.gui.places import places_of
from tests.recipes import run_copied
from tests.thermometry import cepheid_relations

SURVEY = simulate_survey(3, 1, seed=7)


@pytest.fixture
def files(tmp_path):
    for row, spectrum in enumerate(SURVEY.spectra()):
        write_spectrum(tmp_path / f"{row}.fits", spectrum)
    write_relations(tmp_path / "r.ecsv", cepheid_relations())
    return tmp_path


@pytest.fixture
def panel(app, files):
    panel = app.panel("Thermometer")
    app.drop(files / "r.ecsv")
    app.drop(files / "0.fits", files / "1.fits")
    return panel


def test_nothing_moves_when_a_spectrum_or_a_set_is_picked(app, panel):
    before = places_of(app)
    app.click_row(panel.results.table, 1)
    assert places_of(app) == before
    app.choose(panel.sidebar.sets, "ATHOS, Teff (built in)")
    assert "R = 45,000" in panel.sidebar.caution.text()
    assert places_of(app) == before


def test_a_star_without_labels_gets_its_mean_and_no_reddening(app, panel):
    view, teff = app.tab("One star"), app.project.get(MEASURED).table["teff"]
    assert (
        view.summary.text() == f"Mean: {teff.mean():.0f} K, scatter {teff.std(ddof=1):.0f} K, in 2 spectra."
    )
    assert not view.reddening.isVisible()


def test_one_dropped_file_gives_a_temperature(app, shared):
    panel = app.panel("Thermometer")
    assert re.search(
        "Rms error on unseen stars.* That scale is good to", panel.sidebar.description.shown_text()
    )
    app.drop(shared / "formats" / "harps_s1d_sun_ganymede.fits")
    view, found = panel.results.spectrum, app.project.get(MEASURED).table.row(0)
    assert re.fullmatch(
        r"Teff = 57\d\d ± \d\d K +log g = 4\.\d\d ± 0\.\d\d +\[Fe/H\] = .*", view.headline.text()
    )
    ellipse = view.kiel.layers["ellipse"]
    assert (np.ptp(ellipse.x), np.ptp(ellipse.y)) == pytest.approx(
        (2 * found["e_teff"], 2 * found["e_logg"]), rel=0.01
    )
    assert len(view.kiel.layers["training"].x) > 800
    app.drop(
        shared / "formats" / "gbs_harps_aldebaran.fits", shared / "formats" / "apstar_r6_2M00005143.fits"
    )
    assert "cooler" in view.flags.text("flags") and view.headline.text().startswith("Doubtful")
    assert "lies outside" in panel.messages.text("failed")


def test_a_foreign_table_is_imported_through_its_mapping(app, shared):
    panel = app.panel("Thermometer")
    app.will_pick(shared / "relations" / "athos_2018_teff.csv")
    app.click("Import a table…")
    assert panel.importer.form.fields["coefficients"].text() == "intercept, slope"
    app.type(panel.importer.form.fields["set_resolution"], 45000)
    app.choose(panel.importer.form.fields["set_medium"], "vacuum")
    app.type(panel.importer.form.fields["set_fwhm"], 0.1)
    app.click("Import")
    assert "resolution" in panel.messages.text("error")
    app.type(panel.importer.form.fields["set_fwhm"], "none")
    app.choose(panel.importer.form.fields["set_medium"], "air")
    assert "Teff = 11058.7 − 7094.8 r" in panel.importer.outcome.text()
    app.click("Import")
    app.drop(shared / "formats" / "harps_s1d_sun_ganymede.fits")
    assert panel.results.spectrum.headline.text().startswith("Teff = 5757")
    app.click("Remove")
    assert "the relations" in panel.messages.text("stale")


def test_a_click_on_a_relation_shows_its_windows(app, panel):
    view, relations = panel.results.spectrum, cepheid_relations()
    used = view.values.layers["USED"]
    lone = int(np.argmax(used.y))
    app.click_plot(view.values, used.x[lone], used.y[lone])
    assert relations.wavelength[view.relation] == pytest.approx(used.x[lone])
    assert view.windows.layers["numerator"].ranges == pytest.approx(relations.numerator[view.relation])
    before = view.relation
    app.click(view.redder)
    app.click(view.bluer)
    assert view.relation == before


def test_results_go_stale_and_come_back(app, panel, files):
    first = app.project.get(MEASURED).table["teff"]
    assert first == pytest.approx(SURVEY.labels["teff"][:2], abs=100)
    app.choose(panel.sidebar.form.fields["combine"], "median")
    assert "the settings" in panel.messages.text("stale")
    app.will_pick(files / "stale.csv")
    app.click("Export…")
    assert not (files / "stale.csv").exists()
    app.keys("Ctrl+Z")
    assert not panel.messages.text("stale")

    app.drop(files / "2.fits")
    assert app.project.get(MEASURED).table["teff"][:2].tolist() == first.tolist()
    assert panel.results.table.selected_rows().tolist() == [2]
    remove_spectra(app.project, catalogue(app.project)["id"])
    app.settle()
    assert "the spectra" in panel.messages.text("stale")
    app.click_row(panel.results.table, 0)
    assert "removed" in panel.results.spectrum.values.layers["note"].text
    app.tab("One star")
    app.click("Measure again")
    assert "no spectra" in panel.messages.text("measure")


def test_results_survive_a_restart_and_are_exported_and_reproduced(app, panel, files):
    app.choose(panel.sidebar.form.fields["combine"], "best")
    app.type(panel.sidebar.form.fields["best_n"], 7)
    app.click("Measure")
    headline = panel.results.spectrum.headline.text()
    app.will_pick(files / "work.specstudio")
    app.click("Name this project…")
    app.restart()
    app.click("work")
    panel = app.panel("Thermometer")
    assert (panel.results.spectrum.headline.text(), panel.messages.text("stale")) == (headline, "")
    app.will_pick(files / "t.ecsv")
    app.click("Export…")
    exported = read_table(files / "t.ecsv")
    assert exported["n_relations"].tolist() == [7, 7]
    for output in run_copied(app, panel.sidebar.recipe, files):
        assert read_table(output)["teff"].tolist() == exported["teff"].tolist()


def test_a_star_over_its_cycle_with_the_projects_own_relations(app, tmp_path):
    load_survey(app.project, simulate_survey(60, 5, seed=1), tmp_path)
    run_search(app.project, Request(Selection(), SearchSettings(max_precision=200, ranges="5000-6000")))
    panel = app.panel("Thermometer")
    assert panel.sidebar.sets.value() == "teff"
    app.click("Measure")
    view = app.tab("One star")
    app.choose(view.stars, view.stars.itemText(1))
    points = view.residuals.drawing.plot.x
    assert len(points.values) > 5 and "trained on this star" in view.summary.text()
    assert np.all((points.values >= 0) & (points.values < 1))
    assert view.reddening.layers["shift"].y.mean() == pytest.approx(view.residuals.layers["mean"].y, rel=0.2)
    assert "E(B−V)" in view.reddening_text.text()

    # With a flag on every result there is no offset, which is no fault of the labels from IRSB.
    measured = app.project.get(MEASURED)
    flagged = measured.table.with_columns({"flags": np.full(len(measured.table), "emission")})
    app.project.put("Flag them", MEASURED, replace(measured, table=flagged))
    app.settle()
    said = view.reddening.layers["note"].text
    assert "without flags" in said and "IRSB" not in said

    app.panel("Relations")
    app.tab("Vet")
    app.click("Reject (R)")
    assert "the relations" in app.panel("Thermometer").messages.text("stale")
