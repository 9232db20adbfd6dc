import re
import threading

import numpy as np
import pytest
from astropy.table import Table
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from specstudio.engine.psm.build import BuildSettings, Method
from specstudio.engine.table import DataTable
from specstudio.gui.plots.export import figure_numbers
from specstudio.io.spectra import open_spectra, write_stack
from specstudio.io.tables import read_table
from specstudio.project.catalogue import Selection, catalogue, put_labels, select
from specstudio.project.loading import load_files
from specstudio.project.plotting.exploring import filtered
from specstudio.project.psm.fitting import FIT_BATCH
from specstudio.project.psm.models import add_model
from specstudio.project.result_columns import HARMLESS
from specstudio.project.thermometer.measuring import MEASURED
from tests.fitted_project import add_stars, fit, outdate_fits
from tests.gui.driver import pixel_at
from tests.gui.menus import entries, pick
from tests.gui.pictures import FOLDER, take_picture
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


def write_miles(shared, folder, rows):
    file = open_spectra(shared / "libraries" / "miles_odd.fits")
    rows = rows(file.labels)
    write_stack(folder / "miles.fits", file.stack().take(rows), file.labels.take(rows))
    return folder / "miles.fits", file.labels.take(rows)


def find_the_worst(app, known, found, n_seen=0):
    """Steps 2 and 3 of docs/walkthrough-explore.md. `found` is the result's own table."""
    panel = app.window.panel("Explore")
    miss, sound = found["teff"] - known["teff"], sound_in(found)
    app.click("Against S/N")
    drawn = figure_numbers(panel.plot.canvas.as_shown())
    expected = zip(known["name"], catalogue(app.project)["snr"], miss, strict=True)
    assert set(zip(drawn["name"], drawn["x"], drawn["y"], strict=True)) == {
        point for point in expected if np.isfinite(point[2])
    }
    rms = np.sqrt(np.nanmean(miss[n_seen:][sound[n_seen:]] ** 2))
    assert float(re.search(r"rms (\S+) K", panel.plot.canvas.title.text())[1]) == pytest.approx(rms, 0.005)
    app.click("Select the worst")
    worst = known["name"][np.nanargmax(abs(miss) * sound)]
    assert selected(app) == [worst] and panel.spectrum.plot.title.text().startswith(worst)
    return worst


def export_the_giants(app, known, found, group, path):
    """Steps 4 and 5."""
    panel = app.window.panel("Explore")
    pick(app, panel.filter.usual, f"Unflagged ({group})")
    pick(app, panel.filter.usual, "Giants (known log g < 3.5)")
    app.click("From shown")
    giants = sound_in(found) & (known["logg"] < 3.5)
    assert panel.filter.subset.value() == "unflagged giants" and giants.any()
    assert select(app.project, panel.filter.value())["name"].tolist() == known["name"][giants].tolist()
    app.will_pick(path)
    app.click("Export…")
    table = Table.read(path)
    assert table["name"].tolist() == known["name"][giants].tolist()
    return table, giants


def sound_in(found):
    return np.array([HARMLESS.issuperset(flags.split()) for flags in found["flags"]])


def test_miles_by_mouse_alone(app, shared, tmp_path):
    """docs/walkthrough-explore.md. Only its picture needs all the stars."""

    def some(labels):
        return (np.arange(len(labels)) % (1 if FOLDER else 20) == 0) | (labels["name"] == "HD216916")

    path, known = write_miles(shared, tmp_path, some)
    app.drop(path, onto=app.window.start.targets["Parameters for my spectra"])
    app.click("Next: Explore")
    found, panel = app.project.get(MEASURED).table, app.window.panel("Explore")
    assert find_the_worst(app, known, found) == "HD216916"
    assert "Known Teff: 22989 K" in panel.selected.text()
    take_picture(app, "explore")
    app.click("Its measurement")
    assert app.window.panel("Thermometer").results.spectrum.isVisible()
    app.panel("Explore")
    table, giants = export_the_giants(app, known, found, "Flux ratios", tmp_path / "giants.ecsv")
    assert np.array_equal(table["e_ratio_teff"], found["e_teff"][giants]) and table["teff"].unit == "K"
    assert table.meta["subset_condition"] == "ratio_flagged == no and logg < 3.5"
    assert "not shown" in panel.selected.text()


def test_miles_with_a_fitted_model(app, shared, tmp_path):
    def usual(labels):
        return np.flatnonzero((abs(labels["teff"] - 5400) < 1200) & (abs(labels["feh"]) < 1))[:N_MILES]

    path, known = write_miles(shared, tmp_path, usual)
    load_files(app.project, [path])
    build = BuildSettings(Method.PAPER, "teff,logg,feh", order=1, first=N_TRAINING)
    add_model(app.project, Selection(), build)
    app.panel("Fit")
    app.click("Fit all")
    assert "of unseen stars" in app.panel("Explore").plot.canvas.title.text()
    found = app.project.get(FIT_BATCH).table
    find_the_worst(app, known, found, N_TRAINING)
    table, giants = export_the_giants(app, known, found, "Fit", tmp_path / "giants.csv")
    assert np.allclose(table["fit_teff"], found["teff"][giants])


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
    assert panel.plot.remark.text().startswith("Do not quote")
    pick(app, panel.plot.options, "Mean by star")
    app.choose(panel.rows, "Means by star")
    app.will_pick(tmp_path / "means.ecsv")
    app.click("Export…")
    means = read_table(tmp_path / "means.ecsv")
    assert means["n_fit_teff"].tolist() == [1, 2, 2]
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


def test_the_spectrum_says_what_it_waits_for_on_first_opening(app, tmp_path, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(
        "specstudio.gui.panels.explore.panel.filtered", lambda *given: gate.wait(30) and filtered(*given)
    )
    add_stars(app.project, tmp_path)
    view = app.window.show_panel("Explore").spectrum
    app.qtbot.waitUntil(lambda: app.computing(view).startswith("Gathering the columns"))
    gate.set()
    app.settle()
    assert view.plot.layers and not app.computing(view)
