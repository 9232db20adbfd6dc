import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from specstudio.engine.psm.build import BuildSettings, Method
from specstudio.engine.table import DataTable
from specstudio.gui.plots.export import figure_numbers
from specstudio.io.spectra import open_spectra, write_stack
from specstudio.io.tables import read_table
from specstudio.project.catalogue import Selection, catalogue, put_labels, select
from specstudio.project.psm.fitting import FIT_BATCH
from specstudio.project.psm.models import add_model
from specstudio.project.thermometer.measuring import MEASURED
from tests.fitted_project import add_stars, fit, outdate_fits
from tests.gui.driver import pixel_at
from tests.gui.menus import entries, pick
from tests.recipes import run_copied

N_MILES, N_TRAINING = 24, 16


def selected(app):
    table = catalogue(app.project)
    return table["name"][np.isin(table["id"], app.window.workspace.selection.ids)].tolist()


@pytest.fixture
def panel(app, tmp_path):
    panel = app.panel("Explore")
    assert panel.empty.isVisible()
    add_stars(app.project, tmp_path)
    fit(app.project, flags=["", "poor_fit", *[""] * 6])
    app.settle()
    return panel


def test_miles_by_mouse_alone(app, shared, tmp_path):
    file = open_spectra(shared / "libraries" / "miles_odd.fits")
    stack, labels = file.stack(), file.labels
    rows = np.flatnonzero((abs(labels["teff"] - 5400) < 1200) & (abs(labels["feh"]) < 1))[:N_MILES]
    known = labels.take(rows)
    write_stack(tmp_path / "miles.fits", stack.take(rows), known)
    app.panel("Thermometer")
    app.drop(tmp_path / "miles.fits")
    build = BuildSettings(Method.PAPER, "teff,logg,feh", order=1, first=N_TRAINING)
    add_model(app.project, Selection(), build)
    app.panel("Fit")
    app.click("Fit all")
    assert "of unseen stars" in app.window.panel("Fit").batch.plot.canvas.title.text()
    panel = app.panel("Explore")
    results = [("Fitted", "Fit", FIT_BATCH, N_TRAINING), ("Flux-ratio", "Flux ratios", MEASURED, 0)]
    for word, group, shelf, n_seen in results:
        found = app.project.get(shelf).table
        miss, sound = found["teff"] - known["teff"], found["flags"] == ""
        app.choose(panel.filter.subset, "All spectra")
        pick(app, panel.plot.plots, f"{word} − known Teff")
        app.click("Against S/N")
        drawn = figure_numbers(panel.plot.canvas.as_shown())
        order = np.argsort(drawn["name"])[np.argsort(np.argsort(known["name"]))]
        assert np.allclose([drawn["x"][order], drawn["y"][order]], [catalogue(app.project)["snr"], miss])
        rms = np.sqrt(np.mean(miss[n_seen:][sound[n_seen:]] ** 2))
        assert f"rms {rms:.3g} K" in panel.plot.canvas.title.text()

        app.click("Select the worst")
        worst = known["name"][np.argmax(abs(miss) * sound)]
        assert selected(app) == [worst] and panel.spectrum.plot.title.text().startswith(worst)

        pick(app, panel.filter.usual, f"Unflagged ({group})")
        pick(app, panel.filter.usual, "Giants (log g < 3.5)")
        app.click("From shown")
        giants = known["name"][sound & (known["logg"] < 3.5)].tolist()
        assert panel.filter.subset.value().startswith("unflagged giants") and giants
        assert select(app.project, panel.filter.value())["name"].tolist() == giants
        app.will_pick(tmp_path / "giants.csv")
        app.click("Export…")
        assert read_table(tmp_path / "giants.csv")["name"].tolist() == giants
    app.click("Its measurement")
    assert app.window.panel("Thermometer").results.spectrum.isVisible()


def test_points_means_and_bars_are_linked_to_the_spectra(app, panel):
    plot, canvas = panel.plot, panel.plot.canvas
    assert canvas.layers["key flagged"].name == "flagged (1)"
    x, y = canvas.layers["flagged"].x[0], canvas.layers["flagged"].y[0]
    app.qtbot.wait(15)
    QTest.mouseMove(app.window.windowHandle(), canvas.canvas.mapTo(app.window, pixel_at(canvas, x, y)))

    pick(app, plot.options, "Mean by star")
    means = canvas.layers["points"]
    app.click_plot(canvas, means.x[2], means.y[2])
    assert means.y[2] == pytest.approx(150, abs=20) and selected(app) == ["visit 4", "visit 5"]
    app.click_row(panel.table, 7)
    assert canvas.figure.highlight[0].x.tolist() == [means.x[3]]

    pick(app, plot.options, "Each spectrum")
    pick(app, plot.plots, "Histogram of Fitted − known Teff")
    app.drag_plot(
        canvas, (100, 0.5), (canvas.layers["all"].edges[-1] + 2, 2), Qt.KeyboardModifier.ShiftModifier
    )
    app.click("From selected")
    assert panel.table.table["name"].tolist() == ["visit 4", "visit 5"]
    app.click("Kiel")
    assert (canvas.figure.content.y.label, canvas.figure.content.x.inverted) == ("Fitted log g (dex)", True)
    app.click_row(panel.table, 0)
    app.click("Its fit")
    assert app.window.panel("Fit").star.isVisible()


def test_a_filter_is_built_by_mouse_exported_and_remembered(app, panel, tmp_path):
    pick(app, panel.filter.quantity, "Fitted − known Teff (K)")
    app.choose(panel.filter.sign, "<")
    limit = next(it for it in map(panel.filter.limit.itemText, range(30)) if 40 < float(it) < 130)
    app.choose(panel.filter.limit, limit)
    app.click("Add")
    assert panel.filter.where.toPlainText() == f"fit_teff - teff < {limit}"
    assert panel.filter.count.text() == "6 of 8 spectra."
    pick(app, panel.plot.options, "Mean by star")
    app.choose(panel.rows, "Means by star")
    app.will_pick(tmp_path / "means.ecsv")
    app.click("Export…")
    means = read_table(tmp_path / "means.ecsv")
    assert means["n_spectra"].tolist() == [1, 2, 2]
    assert means["fit_teff"] - means["teff"] == pytest.approx(panel.plot.canvas.layers["points"].y)
    for copy in run_copied(app, panel.recipe, tmp_path):
        assert read_table(copy)["fit_teff"] == pytest.approx(means["fit_teff"])

    spec = panel.plot.spec
    app.will_pick(tmp_path / "work.specstudio")
    app.click("Name this project…")
    app.restart()
    app.click("work")
    panel = app.panel("Explore")
    assert (panel.plot.spec, len(panel.table.table)) == (spec, 6)
    outdate_fits(app.project)
    app.settle()
    assert "Out of date" in panel.messages.text("stale fit") and "fit_teff" not in panel.table.table
    app.click("Open Fit")
    assert app.window.current_name() == "Fit"


def test_any_column_can_be_plotted_among_hundreds(app, tmp_path):
    add_stars(app.project, tmp_path)
    odd = {
        "source_id": 4295806720038848000 + np.arange(8),
        "constant": np.zeros(8),
        "lone": [1.0] + [np.nan] * 7,
    }
    columns = {"id": catalogue(app.project)["id"], **odd, **{f"z{n:03}": np.ones(8) for n in range(200)}}
    with app.project.edit("Add labels") as edit:
        put_labels(app.project, edit, "odd", DataTable({name: np.array(it) for name, it in columns.items()}))
    app.panel("Data")
    view = app.tab("Labels")
    for name, n_points in {"source_id": 8, "lone": 1, "name": 8, "constant": 8, "z199": 8}.items():
        pick(app, view.plot.choosers["x"], name)
        app.window.grab()
        assert (
            len(view.scatter.layers["points"].x) == view.histograms[0].layers["all"].heights.sum() == n_points
        )
    assert len(entries(view.plot.choosers["x"].menu())) < 10
    pick(app, view.plot.choosers["x"], "Subtract", "lone")
    pick(app, view.plot.choosers["x"], "Logarithmic")
    assert view.scatter.layers["note"].text.startswith("No row has z199 − lone above zero")
