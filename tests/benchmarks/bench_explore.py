"""The Explore panel with a survey's results."""

import gc
import time

import numpy as np
from PySide6.QtCore import Qt

from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.models import write_model
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import catalogue
from specstudio.project.loading import load_files
from specstudio.project.psm import fitting
from specstudio.project.psm.models import load_model
from tests.benchmarks.harness import duration
from tests.benchmarks.heartbeat import Heartbeat
from tests.engine.psm.toy import toy_model
from tests.gui.menus import pick
from tests.small_spectra import AT_REST

COUNT, N_OTHER_COLUMNS = 100_000, 180


def add_survey(project, folder):
    """Simulated labels and fits, four spectra to a star."""
    random = np.random.default_rng(2)
    means = {"teff": 5500, "logg": 3, "feh": 1, "snr": 100} | {f"c{n}": 1 for n in range(N_OTHER_COLUMNS)}
    labels = {name: random.normal(mean, mean / 9, COUNT) for name, mean in means.items()}
    names = {
        "name": "visit " + np.arange(COUNT).astype(str),
        "star": "HD " + (np.arange(COUNT) // 4).astype(str),
    }
    stack = SpectrumStack(np.linspace(5000, 5010, 20), np.ones((COUNT, 20), np.float32), None, AT_REST)
    write_stack(folder / "survey.fits", stack, DataTable(names | labels))
    write_model(folder / "model.fits", toy_model())
    load_files(project, [folder / "survey.fits"])
    load_model(project, folder / "model.fits")
    rows, setup = catalogue(project), fitting.fit_setup(project)
    fits = {
        "id": rows["id"],
        "name": rows["name"],
        "flags": np.where(random.random(COUNT) < 0.1, "poor_fit", ""),
    }
    for name, error in {"teff": 80.0, "logg": 0.1, "feh": 0.05}.items():
        wrong = error * np.where(fits["flags"] == "", 1, 20)
        fits |= {name: random.normal(labels[name], wrong), f"e_{name}": np.full(COUNT, error)}
    fitting.store_batch(project, setup, fitting.batch_inputs(project, setup), rows, DataTable(fits))


def test_a_survey(app, report, tmp_path):
    # As the application does once it has imported its panels.
    gc.freeze()
    add_survey(app.project, tmp_path)
    app.panel("Data")
    with Heartbeat() as beat:
        panel = app.panel("Explore")
    plot, stalls = panel.plot, {"open": beat.longest}
    steps = {
        "next step": lambda: app.click("Against S/N"),
        "worst": lambda: app.click("Select the worst"),
        "box": lambda: app.drag_plot(plot.canvas, (80, -200), (120, 200), Qt.KeyboardModifier.ShiftModifier),
        "colour by text": lambda: pick(app, plot.choosers["colour"], "star"),
        "means": lambda: pick(app, plot.options, "Mean by star"),
        "Kiel": lambda: app.click("Kiel"),
        "histogram": lambda: pick(app, plot.plots, "Histogram of Fitted log g"),
        "filter": lambda: pick(app, panel.filter.usual, "Unflagged (Fit)"),
        "subset": lambda: app.click("From shown"),
        "type a condition": lambda: app.type(panel.filter.where, "fit_teff-teff<100"),
        "sort": lambda: panel.table.sortByColumn(0, Qt.SortOrder.AscendingOrder),
    }
    for name, step in steps.items():
        with Heartbeat() as beat:
            step()
        stalls[name] = beat.longest
    print({name: duration(seconds) for name, seconds in stalls.items()})
    worst = max(stalls, key=stalls.get)
    work = f"Longest stall in Explore, 100,000 rows of 200 columns: {', '.join(stalls)}"
    report(work, f"{duration(stalls[worst])} ({worst})", "", "100 ms", stalls[worst] < 0.1)

    app.choose(panel.filter.subset, "All spectra")
    app.click_row(panel.table, 0)
    pick(app, plot.plots, "Fitted − known Teff")
    frames = []
    for width in np.geomspace(5000, 5, 8):
        start = time.perf_counter()
        for centre in 5500 + width * np.linspace(-0.1, 0.1, 4):
            plot.canvas.mouse.setXRange(centre - width / 2, centre + width / 2, padding=0)
            plot.canvas.canvas.viewport().repaint()
        frames.append(4 / (time.perf_counter() - start))
    measured = f"{min(frames):.0f} frames/s at the slowest zoom, median {np.median(frames):.0f}"
    report("Pan and zoom 100,000 results", measured, "", "30 frames/s", min(frames) >= 30)
