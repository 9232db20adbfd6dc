"""Models and fits at survey scale, on simulated spectra."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import psutil

from specstudio.demo.apogee import computed_giants
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.table import DataTable
from specstudio.io.models import write_model
from specstudio.io.spectra import write_stack
from specstudio.io.tables import read_table
from tests.benchmarks.harness import duration, peak_memory
from tests.benchmarks.heartbeat import Heartbeat
from tests.benchmarks.psm_library import spectra_in, with_noise
from tests.gui.driver import zoom_to


def survey(count):
    """A quadratic model, and noisy spectra made from it at labels like its training set's."""
    giants, labels, _ = computed_giants()
    model, random = build_model(giants, labels, BuildSettings("paper")).model, np.random.default_rng(0)
    stars = model.training_labels[random.integers(len(giants), size=count)]
    stars = stars + 0.05 * model.scale * random.normal(size=stars.shape)
    stack = with_noise(replace(giants, flux=model.predict(stars).astype(np.float32)))
    return model, stack, DataTable(dict(zip(model.labels, stars.T, strict=True)))


def test_forty_labels(report):
    random, giants = np.random.default_rng(0), computed_giants()[0]
    stars = random.uniform(-1, 1, (2700, 40))
    response = random.normal(0, 0.25, (40, 7214)) * (random.random((40, 7214)) < 0.1)
    stack = replace(giants, flux=(giants.flux[0] ** np.exp(stars @ response / 3)).astype(np.float32))
    labels = DataTable({f"x{index}": column for index, column in enumerate(stars.T)})
    start = time.perf_counter()
    model = build_model(stack, labels, BuildSettings("paper", first=2500)).model
    built = time.perf_counter()
    spectra = spectra_in(with_noise(stack.take(slice(2500, None))))
    fits = Fitter(model, FitSettings(nuisance="none")).fit_all(spectra)
    each = (time.perf_counter() - built) / len(fits)
    pull = np.std([(fit.values - star) / fit.errors for fit, star in zip(fits, stars[2500:], strict=True)])
    report(
        f"40-label quadratic ({len(model.exponents)} terms) from 2500 x 7214",
        f"build {duration(built - start)}, fit {duration(each)} a star, {peak_memory() / 1e9:.2f} GB",
        target="builds and fits",
        met=0.8 < pull < 1.2,
    )


def watched(*words):
    """Seconds, the peak memory of the command and its workers, and the cores they kept busy."""
    start, most, cpu = time.perf_counter(), 0, {}
    process = psutil.Popen([sys.executable, "-m", "specstudio", *map(str, words)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            most = max(most, sum(member.memory_info().rss for member in family))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(0.2)
    assert process.returncode == 0
    seconds = time.perf_counter() - start
    return seconds, most, sum(cpu.values()) / seconds


def test_100_000_fits(tmp_path, report):
    model, stack, _ = survey(5000)
    write_model(tmp_path / "model.fits", model)
    files = [tmp_path / f"part_{number}.fits" for number in range(20)]
    write_stack(files[0], stack)
    for file in files[1:]:
        os.link(files[0], file)
    output, fit = tmp_path / "fits.fits", ("psm", "fit", tmp_path / "model.fits", "--nuisance", "none")
    small, large = (watched(*fit, *files[:count], "-o", output) for count in (2, 20))
    assert len(read_table(output)) == 100_000
    for file in files:
        file.unlink()
    texts = [
        f"{duration(seconds)}, {memory / 1e9:.2f} GB, {cores:.1f} cores"
        for seconds, memory, cores in (large, small)
    ]
    met = large[0] < 11 * small[0] and large[1] < 1.5 * small[1] and large[2] > 1.6
    report(
        "psm fit of 100,000 spectra (5000, twenty times)",
        texts[0],
        f"10,000: {texts[1]}",
        "linear, flat, both cores",
        met,
    )


def test_large_error_map(app, tmp_path, report):
    _, stack, labels = survey(10_000)
    write_stack(tmp_path / "survey.fits", replace(stack, error=None), labels)
    del stack
    app.drop(tmp_path / "survey.fits")
    panel = app.panel("Model")
    app.choose(panel.controls.form.fields["method"], "paper")
    start = time.perf_counter()
    with Heartbeat() as beat:
        app.click("Build")
        built = time.perf_counter() - start
        app.choose(panel.errors.sign, "absolute")
        app.click_plot(panel.errors.map, 15500, 5000)
    (tmp_path / "survey.fits").unlink()
    measured = f"{duration(built)}, longest stall {duration(beat.longest)}"
    report(
        "Build, store and map a quadratic from 10,000 x 7214",
        measured,
        "",
        "stall under 100 ms",
        beat.longest < 0.1,
    )

    plot, frames = panel.errors.map, np.geomspace(1, 0.002, 60)
    start = time.perf_counter()
    for share in frames:
        zoom_to(plot, (15500 - 330 * share, 15500 + 1430 * share), (5000 - 5000 * share, 5000 + 5000 * share))
        for linked in (plot, panel.errors.spectrum, panel.errors.error):
            linked.canvas.viewport().repaint()
    rate = len(frames) / (time.perf_counter() - start)
    report(
        "Zoom the 10,000 x 7214 error map with its linked plots",
        f"{rate:.0f} frames/s",
        "",
        "30 frames/s",
        rate >= 30,
    )
