import numpy as np
import pytest

from specstudio.io.tables import read_table
from specstudio.project.catalogue import Selection, select
from specstudio.project.psm.fitting import FIT_BATCH
from tests.fitted_project import add_stars, fit, outdate_fits


def test_results_are_shown_filtered_on_named_and_exported_only_while_current(app, tmp_path):
    data = app.panel("Data")
    add_stars(app.project, tmp_path)
    fit(app.project, Selection(where="star != 'HD 1'"), flags=["", "", "", "poor_fit", "", ""])
    app.settle()
    shown = list(data.table.table.without("id").columns)
    assert shown[:8] == ["name", "teff", "logg", "feh", "fit_teff", "fit_logg", "fit_feh", "fit_flags"]
    assert "e_fit_teff" not in shown
    app.choose(data.spectra.group, "Fit")
    assert "e_fit_teff_sys" in data.table.table and "teff" not in data.table.table

    app.type(data.filter.where, "fit_flagged == no and fit_teff - teff > 100")
    assert data.table.table["name"].tolist() == ["visit 4"]
    app.will_pick(tmp_path / "odd.csv")
    app.click("Export…")
    odd = read_table(tmp_path / "odd.csv")
    assert odd["fit_teff"] - odd["teff"] == pytest.approx([150], abs=30) and odd["night"][0] == "2017-09-03"
    app.click("From shown")
    assert data.filter.count.text().startswith("1 of 8 spectra. Chosen by residuals")
    assert "Fixed when named, from fit_flagged" in data.filter.count.text()

    outdate_fits(app.project)
    app.settle()
    assert data.table.table["name"].tolist() == ["visit 4"] and "fit_teff" not in data.table.table
    assert "after a change to the settings" in data.messages.text("left out")
    app.type(data.filter.where, "fit_teff > 0")
    assert "Out of date" in data.filter.count.text()
    app.will_pick(tmp_path / "unfiltered.csv")
    app.click("Export…")
    assert not (tmp_path / "unfiltered.csv").exists()

    box = app.panel("Fit").spectra
    app.type(box.where, "fit_teff > 0")
    assert "Name a subset by it" in box.count.text()
    app.type(box.where, "")
    app.choose(box.subset, "Subset: Untitled")
    app.click("Fit all")
    assert app.project.get(FIT_BATCH).table["name"].tolist() == ["visit 4"]
    assert np.isfinite(app.panel("Data").table.table["fit_teff"]).all()


def test_a_subset_of_what_is_shown_holds_only_the_names_found(app, tmp_path):
    data = app.panel("Data")
    add_stars(app.project, tmp_path)
    app.settle()
    app.type(data.find_name, "visit 3")
    app.click("From shown")
    assert select(app.project, data.filter.value())["name"].tolist() == ["visit 3"]
