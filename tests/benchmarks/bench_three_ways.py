"""Each main job through the API, the command line and the window, on fresh simulated files of two sizes."""

import gc
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import specstudio
from specstudio.demo.apogee import computed_giants, observed
from specstudio.demo.cepheids import write_survey
from specstudio.demo.survey import simulate_survey
from specstudio.engine.spectra.prepare import paper_grid
from specstudio.engine.table import DataTable
from specstudio.io.spectra import write_stack
from specstudio.project.synthesis.codes import CodeSettings
from specstudio.project.synthesis.in_project import CODE_SETUP
from tests.benchmarks.bench_columns import fill
from tests.benchmarks.bench_project import write_harps_files
from tests.benchmarks.harness import best_time, duration
from tests.benchmarks.heartbeat import Heartbeat
from tests.synthesis import script

pytestmark = pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")
SCALES = {"small": 1, "tenfold": 10}
MOST_SLOWER = 1.15


@pytest.fixture(params=SCALES)
def scale(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return SCALES[request.param]


@pytest.fixture
def three_ways(report, app, scale):
    def compare(work, api, command, load, click):
        """The command's time includes starting Python. The window's is from the click to the drawn result."""
        words = [sys.executable, "-m", "specstudio", *map(str, command)]
        by_command = best_time(lambda: subprocess.run(words, check=True, capture_output=True), 1)
        # As the application does once it has imported its panels.
        gc.freeze()
        with Heartbeat() as beat:
            loading, in_window = best_time(load, 1), best_time(click, 1)
        assert not app.window.messages.text("error")
        by_api = best_time(api, 1)
        report(
            work,
            f"API {by_api / by_command:.2f}x, window {in_window / by_command:.2f}x, after loading for "
            f"{loading / by_command:.2f}x; longest stall {duration(beat.longest)}",
            f"the command, {duration(by_command)}",
            *([f"{MOST_SLOWER}x", max(by_api, in_window) < MOST_SLOWER * by_command] if scale > 1 else []),
        )

    return compare


def parameters(three_ways, app, work, paths):
    three_ways(
        work,
        lambda: specstudio.apply_relations("fgk", paths),
        ["relations", "apply", "fgk", *paths, "-o", "teff.fits"],
        lambda: (app.drop(*paths), app.panel("Thermometer")),
        lambda: app.click("Measure"),
    )


def test_parameters_of_stacks(scale, three_ways, app, tmp_path):
    stacks, _ = write_survey(simulate_survey(n_spectra=480 * scale, seed=11), tmp_path)
    parameters(three_ways, app, f"Three labels by `fgk` for {480 * scale:,} spectra in stacks", stacks)


def test_parameters_of_files(scale, three_ways, app, tmp_path):
    (folder := tmp_path / "raw").mkdir()
    write_harps_files(folder, 130 * scale)
    parameters(three_ways, app, f"Three labels by `fgk` for {130 * scale:,} HARPS-size files", [folder])


def test_search(scale, three_ways, app, tmp_path):
    survey = simulate_survey(n_spectra=330 * scale, seed=11)
    write_stack(path := tmp_path / "survey.fits", survey.prepared(paper_grid(), snr=300), survey.labels)
    three_ways(
        f"Prepare and search {330 * scale:,} spectra",
        lambda: specstudio.search_relations(path, folds=False, output="api.fits"),
        ["relations", "search", path, "--no-folds", "-o", "relations.fits"],
        lambda: (app.drop(path), app.panel("Relations")),
        lambda: app.click("Search"),
    )


def write_giants(path, count, *, as_observed):
    """Spectra of a quadratic model, at labels between those of the demo's giants."""
    giants, labels, _ = computed_giants()
    source = specstudio.build_model(giants, labels=labels, method="paper")
    values = np.column_stack([labels[name] for name in source.labels])
    drawn = np.mean(values[np.random.default_rng(11).integers(len(values), size=(2, count))], axis=0)
    stack = replace(giants, flux=source.predict(drawn).astype(np.float32))
    known = DataTable(dict(zip(source.labels, drawn.T, strict=True)))
    write_stack(path, observed(stack, snr=100)[0] if as_observed else stack, known)


def write_model(path):
    giants, labels, _ = computed_giants()
    specstudio.build_model(giants, labels=labels, method="paper", output=path)


def test_build(scale, three_ways, app, tmp_path):
    write_giants(path := tmp_path / "grid.fits", 250 * scale, as_observed=False)
    three_ways(
        f"Build an auto model from {250 * scale:,} spectra of a quadratic",
        lambda: specstudio.build_model(path),
        ["psm", "build", path, "-o", "model.fits"],
        lambda: (app.drop(path), app.panel("Model")),
        lambda: app.click("Build"),
    )


def test_fit(scale, three_ways, app, tmp_path):
    write_model(model := tmp_path / "model.fits")
    write_giants(path := tmp_path / "stars.fits", 200 * scale, as_observed=True)
    three_ways(
        f"Fit {200 * scale:,} stars with velocity, continuum and broadening",
        lambda: specstudio.fit_spectra(model, path),
        ["psm", "fit", model, path, "-o", "labels.fits"],
        lambda: (app.drop(path), app.panel("Fit"), app.drop(model)),
        lambda: app.click("Fit all"),
    )


def test_calibrate(scale, three_ways, app, tmp_path):
    write_model(model := tmp_path / "model.fits")
    write_giants(path := tmp_path / "stars.fits", 20 * scale, as_observed=True)
    three_ways(
        f"Calibrate a model on {20 * scale:,} stars",
        lambda: specstudio.calibrate_model(model, path),
        ["psm", "calibrate", model, path, "-o", "calibrated.fits"],
        lambda: (app.drop(path), app.panel("Model"), app.drop(model), app.tab("Observed stars")),
        lambda: app.click("Calibrate"),
    )


def test_velocities(scale, three_ways, app, tmp_path):
    stacks, tables = write_survey(simulate_survey(n_spectra=480 * scale, seed=11), tmp_path)
    three_ways(
        f"Velocities of {480 * scale:,} spectra (in the window, also the rephasing of 24 stars)",
        lambda: specstudio.measure_velocities(stacks),
        ["cepheid", "velocity", *stacks, "-o", "rv.fits"],
        lambda: (app.drop(*stacks), app.panel("Phase"), app.drop(*tables), app.tab("Velocities")),
        lambda: app.click("Measure all stars"),
    )


def test_cepheids(scale, three_ways, app, tmp_path):
    _, tables = write_survey(simulate_survey(n_spectra=1, n_stars=12 * scale, seed=11), tmp_path)
    three_ways(
        f"Periods checked, distances and radii of {12 * scale:,} Cepheids",
        lambda: specstudio.solve_cepheids(tables),
        ["cepheid", "sample", *tables, "-o", "sample.fits"],
        lambda: app.panel("Phase"),
        lambda: (app.drop(*tables), app.tab("Sample")),
    )


@pytest.mark.parametrize("suffix", ["fits", "csv"])
def test_export(scale, three_ways, app, tmp_path, suffix):
    fill(app.project, tmp_path, 10_000 * scale)
    app.will_pick(tmp_path / f"window.{suffix}")
    three_ways(
        f"Export the columns of {10_000 * scale:,} spectra with fits, as {suffix.upper()}",
        lambda: specstudio.export_columns(app.project.path, output=f"api.{suffix}"),
        ["columns", app.project.path, "-o", f"command.{suffix}"],
        lambda: app.panel("Explore"),
        lambda: app.click("Export…"),
    )


def test_synthesis(scale, three_ways, app, tmp_path):
    command, count, random = script(tmp_path), 20 * scale, np.random.default_rng(11)
    rows = zip(random.uniform(5000, 6000, count), random.uniform(-0.5, 0, count), strict=True)
    (points := tmp_path / "points.csv").write_text("teff,feh\n" + "".join(f"{t},{z}\n" for t, z in rows))
    options = ["--range", "6000:6100", "--resolution", 20_000, "--command", command, "--code-medium", "air"]

    def set_up():
        app.project.put("Choose the code", CODE_SETUP, CodeSettings(command=command, code_medium="air"))
        app.will_pick(points)
        app.panel("Synthesis")
        tab = app.tab("Any labels")
        app.type(tab.wavelengths, "6000-6100")
        tab.label_ranges.setPlainText("teff=5000:6000\nfeh=-0.5:0")
        app.type(tab.refining.fields["target_error"], "")
        app.type(tab.refining.fields["most_points"], count)

    three_ways(
        f"{count:,} spectra by the toy example code (in the window, also a plan and a model)",
        lambda: specstudio.synthesize_spectra(
            points,
            ranges="6000-6100",
            resolving_power=20_000,
            command=command,
            code_medium="air",
            output="a.fits",
        ),
        ["psm", "synthesize", points, *options, "-o", "stack.fits"],
        set_up,
        lambda: app.click("Compute"),
    )
