"""Starting up, opening each panel and tab, panning and zooming, and a very long table."""

import compileall
import gc
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt

import specstudio
from specstudio.demo import DEMOS, create_demo
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.gui.plots import ColourScale, Curve, CurveBundle, Image, Overplot, Plot, PooledImage
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import select
from specstudio.project.cepheids.edits import accept_shifts
from specstudio.project.cepheids.labels import CEPHEID_SHELVES
from specstudio.project.cepheids.stars import STARS
from specstudio.project.psm import fitting
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.thermometer.measuring import ThermometerSetup, measure
from tests.benchmarks.harness import best_time, duration
from tests.benchmarks.heartbeat import Heartbeat
from tests.small_spectra import AT_REST

# Both leave as soon as the event loop has drawn the window and is free again.
LEAVE_WHEN_IDLE = """
import os
from PySide6.QtWidgets import QApplication
def leave():
    for _ in range(3):
        QApplication.processEvents()
    assert any(window.isVisible() for window in QApplication.topLevelWidgets())
    os._exit(0)
QApplication.exec = staticmethod(leave)
"""
BARE_WINDOW = """
import pyqtgraph as pg
app = QApplication([])
plot = pg.PlotWidget()
plot.resize(1280, 720)
plot.show()
app.exec()
"""
OUR_WINDOW = "from specstudio.cli.main import main\nmain([])"


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    """As an installed copy is, and as the libraries of the bare window are."""
    compileall.compile_dir(Path(specstudio.__file__).parent, quiet=1)


def python(*arguments):
    return best_time(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 7)


def test_start(report):
    bare, ours = (python("-c", LEAVE_WHEN_IDLE + window) for window in (BARE_WINDOW, OUR_WINDOW))
    baseline = f"bare PySide6 + pyqtgraph window, {duration(bare)}"
    report(
        "Window visible and usable",
        f"{duration(ours)}, {ours / bare:.2f}x",
        baseline,
        "1.3x",
        ours < 1.3 * bare,
    )
    for work, arguments in {
        "`specstudio --help`": ("-m", "specstudio", "--help"),
        "`import specstudio`": ("-c", "import specstudio"),
    }.items():
        seconds = python(*arguments)
        report(work, duration(seconds), f"bare Python, {duration(python('-c', ''))}", "0.2 s", seconds < 0.2)


def demo_with_results(name):
    with create_demo(name) as project:
        if name == "cepheids":
            accept_shifts(project, project.keys(STARS))
            run_search(project, Request())
            measure(project, ThermometerSetup("teff"))
        else:
            setup = fitting.fit_setup(project)
            rows, inputs = select(project, setup.selection), fitting.batch_inputs(project, setup)
            fits = fitting.fit_rows(project, rows, fitting.work_for(project, setup))
            fitting.store_batch(project, setup, inputs, rows, fits)
        return project.path


@pytest.mark.parametrize("demo", [None, *DEMOS])
def test_first_openings(report, demo):
    project = [str(demo_with_results(demo))] if demo else []
    command = [sys.executable, "-m", "tests.benchmarks.first_openings", *project]
    runs = [json.loads(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(3)]
    stalls = {name: np.median([run[name] for run in runs]) for name in runs[0]}
    print({name: round(1000 * stall) for name, stall in stalls.items()})
    worst = max(stalls, key=stalls.get)
    where = f"the {demo} demo with its results" if demo else "an empty project, straight after the start"
    work = f"Longest stall in first opening {len(stalls)} panels and tabs: {where}"
    report(work, f"{duration(stalls[worst])} ({worst})", "", "100 ms", stalls[worst] < 0.1)


def noisy(shape, level=0.05):
    values = np.random.default_rng(1).standard_normal(shape, dtype=np.float32) * np.float32(level)
    values[..., 1000:1100] = np.nan
    return values


def overplot(pixels):
    wave, values = np.linspace(3800, 6900, pixels), np.arange(200.0)
    curves = [
        (wave + 0.01 * i if pixels > 20_000 else wave, 1 + flux)
        for i, flux in enumerate(noisy((200, pixels)))
    ]
    return Overplot(CurveBundle(curves), values, scale=ColourScale.spanning("Teff", values))


LAYERS = {
    "a 313,000-pixel spectrum": lambda: Curve(np.linspace(3800, 6900, 313_000), 1 + noisy(313_000)),
    "200 overplotted spectra of 13,333 pixels": lambda: overplot(13_333),
    "200 overplotted spectra of 313,000 pixels, each on its own grid": lambda: overplot(313_000),
    "a 10,000 x 7214 error map": lambda: Image(
        PooledImage(noisy((10_000, 7214), 1e-3), np.linspace(3800, 6900, 7214)),
        scale=ColourScale("Error", -3e-3, 3e-3, "diverging"),
    ),
}


@pytest.mark.parametrize("what", LAYERS, ids=range(len(LAYERS)))
def test_pan_and_zoom(app, report, what):
    plot = Plot("Benchmark", "Wavelength (Å)", "Flux")
    app.panel("Data").show_page(plot)
    plot.draw({"layer": LAYERS[what]()})
    app.settle()
    frames = []
    for width in np.geomspace(3100, 3, 12):
        start = time.perf_counter()
        for centre in 5350 + width * np.linspace(-0.1, 0.1, 8):
            plot.figure.vb.setXRange(centre - width / 2, centre + width / 2, padding=0)
            plot.canvas.viewport().repaint()
        frames.append(8 / (time.perf_counter() - start))
    measured = f"{min(frames):.0f} frames/s at the slowest zoom, median {np.median(frames):.0f}"
    report(f"Pan and zoom {what}", measured, "", "30 frames/s", min(frames) >= 30)


def test_long_table(app, report, tmp_path):
    random, count = np.random.default_rng(2), 100_000
    labels = {
        name: random.normal(mean, mean / 9, count)
        for name, mean in {"teff": 5500, "logg": 3, "feh": 1}.items()
    }
    names = np.char.add("star ", random.permutation(count).astype(str))
    stack = SpectrumStack(np.linspace(5000, 5010, 200), np.ones((count, 200), np.float32), None, AT_REST)
    write_stack(tmp_path / "long.fits", stack, DataTable({"name": names, **labels}))
    data = app.panel("Data")
    steps = {
        "load": lambda: app.drop(tmp_path / "long.fits"),
        "sort by name": lambda: data.table.horizontalHeader().setSortIndicator(
            0, Qt.SortOrder.AscendingOrder
        ),
        "filter": lambda: app.type(data.filter.where, "teff>5400"),
        "find": lambda: app.type(data.find_name, "1"),
        "select all": lambda: app.click("Select all"),
        "plot labels": lambda: (app.type(data.find_name, ""), app.tab("Labels")),
        "select a box": lambda: app.drag_plot(
            data.label_view.scatter, (6500, 2.5), (5600, 3.5), Qt.KeyboardModifier.ShiftModifier
        ),
    }
    stalls = {}
    for name, step in steps.items():
        with Heartbeat() as beat:
            step()
            app.settle()
        stalls[name] = beat.longest
    print(stalls)
    worst = max(stalls, key=stalls.get)
    report(
        f"Longest stall with 100,000 rows: {', '.join(steps)}",
        f"{duration(stalls[worst])} ({worst})",
        "",
        "100 ms",
        stalls[worst] < 0.1,
    )


@pytest.mark.parametrize("star", ["the Cepheid demo", "observed delta Cep"])
def test_phase_edits(app, report, request, star):
    if "demo" in star:
        app.window.open_demo("cepheids")
        app.settle()
        panel = app.panel("Phase")
    else:
        folder = request.getfixturevalue("shared") / "cepheids"
        app.drop(folder / "delta_cep_spectra")
        panel = app.panel("Phase")
        app.drop(folder / "series/delta_Cep.csv")
        for name, value in {"ebv": 0.07, "ra": 337.2928, "dec": 58.4152}.items():
            app.type(panel.form.fields[name], value)
        app.tab("Velocities")
        app.click("Measure all stars")

    def leave_out():
        points = (plot := panel.curves.plots["V"]).layers["used"]
        app.click_plot(plot, points.x[5], points.y[5])

    def drag():
        dots = (plot := panel.rephasing.plots.velocity).layers["after"]
        index = np.argmin(np.abs(dots.x - 0.4))
        app.drag_plot(plot, (dots.x[index], dots.y[index]), (dots.x[index] + 0.1, dots.y[index]))

    steps = {
        "Use this period": ("Curves", lambda: app.click("Use this period")),
        "Use this change": ("Curves", lambda: app.click("Use this change")),
        "leave out a point": ("Curves", leave_out),
        "type E(B-V)": ("IRSB", lambda: app.type(panel.form.fields["ebv"], 0.08)),
        "drag a season": ("Rephasing", drag),
    }
    stalls = {}
    # As the application does once it has imported its panels.
    gc.freeze()
    request.addfinalizer(gc.unfreeze)
    for name, (tab, step) in steps.items():
        app.tab(tab)
        before = app.project.revision(*CEPHEID_SHELVES)
        for title, action in {name: step, f"undo {name}": app.window.commands["Undo"].trigger}.items():
            with Heartbeat() as beat:
                action()
                app.qtbot.waitUntil(lambda: not app.window.jobs.running)
                app.settle()
            stalls[title] = beat.longest
            assert before != (before := app.project.revision(*CEPHEID_SHELVES))
    print({name: round(1000 * stall) for name, stall in stalls.items()})
    worst = max(stalls, key=stalls.get)
    work = f"Longest stall in {len(steps)} edits in Phase and their undo: {star}"
    report(work, f"{duration(stalls[worst])} ({worst})", "", "100 ms", stalls[worst] < 0.1)
