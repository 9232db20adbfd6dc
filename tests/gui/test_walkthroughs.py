"""The manual's walk-throughs, step by step. packaging/screenshots.py keeps the pictures that they take.

That of the abundances takes minutes, and is in tests/benchmarks/bench_synthesis.py.
"""

import numpy as np

from specstudio.io.models import read_model
from specstudio.io.relations import read_relations
from specstudio.io.tables import read_table
from specstudio.project.catalogue import catalogue
from tests.gui.driver import zoom_to
from tests.gui.pictures import take_picture
from tests.test_manual import DOCS


def page(name):
    return " ".join((DOCS / f"walkthrough-{name}.md").read_text("utf-8").split())


def test_parameters_for_my_spectra(app, shared, tmp_path):
    take_picture(app, "start")
    task = app.window.start.targets["Parameters for my spectra"]
    app.drop(shared / "formats/harps_s1d_sun_ganymede.fits", onto=task)
    take_picture(app, "parameters")

    data = app.panel("Data")
    app.click_row(data.table, 0)
    zoom_to(data.spectrum_view.plot, (5882, 5902), (0, 1.4))
    take_picture(app, "named-lines")
    named = {flag.feature.text for flag in data.spectrum_view.plot.figure.names.placed()}
    assert {"Na I 5890.0", "Na I 5895.9"} <= named

    app.panel("Thermometer")
    app.will_pick(tmp_path / "parameters.csv")
    app.click("Export…")
    sun = read_table(tmp_path / "parameters.csv").row(0)
    assert "{teff:.0f} ± {e_teff:.0f} K".format(**sun) in page("parameters")
    assert sun["e_teff_repeat"] < sun["e_teff"] / 2 < sun["e_teff_scale"]


def test_a_cepheid_from_its_files(app, shared, tmp_path):
    files = shared / "cepheids/series/delta_Cep.csv", shared / "cepheids/delta_cep_spectra"
    app.drop(*files, onto=app.window.start.targets["Cepheids"])
    phase = app.window.panel("Phase")
    for name, value in {"ebv": 0.072, "ra": 337.2928, "dec": 58.4152}.items():
        app.type(phase.form.fields[name], value)
    app.tab("IRSB")
    take_picture(app, "irsb")
    app.tab("Sample")
    app.will_pick(tmp_path / "sample.csv")
    app.click("Export table…")
    star = read_table(tmp_path / "sample.csv").row(0)
    assert "{distance_pc:.0f} ± {e_distance_pc:.0f} pc".format(**star) in page("cepheids")

    app.tab("Velocities")
    app.click("Measure all stars")
    app.tab("Rephasing")
    app.click("For all stars")
    app.will_pick(tmp_path / "labels.csv")
    app.click("Export labels…")
    labels = read_table(tmp_path / "labels.csv")
    assert len(labels) == 36 and np.all(labels["e_teff"] > labels["e_teff_phase"])
    assert np.all((labels["teff"] >= star["teff_min"] - 1) & (labels["teff"] <= star["teff_max"] + 1))


def test_rephasing_and_calibrating_a_thermometer(app, tmp_path):
    app.click("Cepheids: from simulated spectra to a relation table")
    data = app.panel("Data")
    app.tab("Labels")
    app.click_row(data.table, 2)
    take_picture(app, "data")

    phase = app.panel("Phase")
    assert "simulated" in phase.messages.text("hint")
    stars = phase.star_list.table
    assert (len(stars), stars["star"][stars["status"] == "orbit?"].tolist()) == (24, ["Sim 13"])
    assert phase.rephasing.isVisible()
    app.click("For all stars")
    app.click_row(phase.star_list, phase.star_list.table["status"].tolist().index("orbit?"))
    app.click("Exclude this star")
    app.click_row(phase.star_list, 15)
    take_picture(app, "rephasing")
    assert np.isfinite(catalogue(app.project)["teff"]).sum() == 432 - 18

    relations = app.panel("Relations")
    app.click("Search")
    take_picture(app, "search")
    assert len(relations.vetting.listed) > 100
    app.click(relations.search_tab.vet_button)
    for key in "AAAA1AAAAAAAA":
        app.keys(key)
    take_picture(app, "vetting")
    app.tab("Coverage and export")
    app.will_pick(tmp_path / "relations.ecsv")
    app.click("Export the table…")
    assert len(read_relations(tmp_path / "relations.ecsv")) == 12

    app.panel("Thermometer")
    app.click("Measure")
    take_picture(app, "thermometer")
    app.will_pick(tmp_path / "teff.csv")
    app.click("Export…")
    assert (
        np.nanmedian(np.abs(read_table(tmp_path / "teff.csv")["teff"] - catalogue(app.project)["teff"])) < 60
    )


def test_building_and_fitting_a_model(app, tmp_path):
    app.click("APOGEE: from simulated spectra to a fitted star")
    app.panel("Model")
    take_picture(app, "error-map")
    app.tab("Recovery")
    take_picture(app, "recovery")
    app.will_pick(tmp_path / "model.fits")
    app.click("Save…")
    assert len(read_model(tmp_path / "model.fits").labels) == 19

    app.panel("Fit")
    app.click("Fit")
    take_picture(app, "fit")
    app.click("Fit all")
    take_picture(app, "fit-all")
    app.will_pick(tmp_path / "fits.ecsv")
    app.click("Export…")
    fitted, known = read_table(tmp_path / "fits.ecsv"), catalogue(app.project)
    assert np.std(fitted["teff"] - known["teff"][np.isin(known["name"], fitted["name"])]) < 20
