"""The manual's two walk-throughs, step by step. packaging/screenshots.py keeps the pictures they take."""

import os
from pathlib import Path

import numpy as np
import pytest

from specstudio.io.models import read_model
from specstudio.io.relations import read_relations
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue


@pytest.fixture
def picture(app):
    def take(name):
        assert app.window.size().toTuple() == (1280, 720)
        assert not app.window.messages.text("error")
        if folder := os.environ.get("SPECSTUDIO_SCREENSHOTS"):
            app.window.messages.clear("hint", "saved")
            app.screenshot(Path(folder, f"{name}.png"))

    return take


def test_cepheid_spectra_to_a_relation_table(app, picture, tmp_path):
    app.click("Cepheids: from simulated spectra to a relation table")
    data = app.panel("Data")
    app.tab("Labels")
    app.click_row(data.table, 2)
    picture("data")

    phase = app.panel("Phase")
    assert "simulated" in phase.messages.text("hint")
    stars = phase.star_list.table
    assert (len(stars), stars["star"][stars["status"] == "orbit?"].tolist()) == (24, ["Sim 13"])
    assert phase.rephasing.isVisible()
    app.tab("IRSB")
    picture("irsb")
    app.tab("Rephasing")
    app.click("For all stars")
    app.click_row(phase.star_list, phase.star_list.table["status"].tolist().index("orbit?"))
    app.click("Exclude this star")
    app.click_row(phase.star_list, 15)
    picture("rephasing")
    assert np.isfinite(catalogue(app.project)["teff"]).sum() == 432 - 18

    relations = app.panel("Relations")
    app.click("Search")
    picture("search")
    assert len(relations.vetting.listed) > 100
    app.click(relations.search_tab.vet_button)
    for key in "AAAA1AAAAAAAA":
        app.keys(key)
    picture("vetting")
    app.tab("Coverage and export")
    app.will_pick(tmp_path / "relations.ecsv")
    app.click("Export the table…")
    assert len(read_relations(tmp_path / "relations.ecsv")) == 12

    app.panel("Thermometer")
    app.click("Measure")
    picture("thermometer")
    app.will_pick(tmp_path / "teff.csv")
    app.click("Export…")
    assert (
        np.nanmedian(np.abs(read_table(tmp_path / "teff.csv")["teff"] - catalogue(app.project)["teff"])) < 60
    )


def test_computed_spectra_to_a_fitted_star(app, picture, tmp_path):
    app.click("APOGEE: from simulated spectra to a fitted star")
    app.panel("Model")
    picture("error-map")
    app.tab("Recovery")
    picture("recovery")
    app.will_pick(tmp_path / "model.fits")
    app.click("Save…")
    assert len(read_model(tmp_path / "model.fits").labels) == 19

    app.panel("Fit")
    app.click("Fit")
    picture("fit")
    app.click("Fit all")
    picture("fit-all")
    app.will_pick(tmp_path / "fits.ecsv")
    app.click("Export…")
    fitted, known = read_table(tmp_path / "fits.ecsv"), catalogue(app.project)
    assert np.std(fitted["teff"] - known["teff"][np.isin(known["name"], fitted["name"])]) < 20
