"""The built-in code: its speed, the refining of a model, and real stars."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import psutil
from scipy.optimize import least_squares

from specstudio.api.psm import build_model, calibrate_model, fit_spectra, plan_models
from specstudio.api.synthesis import synthesize_spectra
from specstudio.engine.cores import usable_cores
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.synthesis.composition import photosphere
from specstudio.io.spectra import open_spectra, write_stack
from specstudio.io.synthesis import pysme_worker
from specstudio.io.synthesis.built_in import OTHER_PYTHON
from specstudio.io.synthesis.processes import Patience
from specstudio.project.synthesis.abundances import ABUNDANCES
from specstudio.project.synthesis.codes import CodeSettings
from specstudio.project.synthesis.in_project import SynthesisSetup, synthesis_for
from specstudio.project.where import rows_where
from tests.benchmarks.harness import best_time, duration
from tests.gui.pictures import take_picture
from tests.synthesis import needs_pysme

pytestmark = needs_pysme
DWARFS = SynthesisSetup(wavelengths="6100-6250")
OPTIONS = {"ranges": DWARFS.wavelengths, "resolving_power": 20_000}


def cpu_seconds():
    return sum(psutil.Process().cpu_times()[:4])


def random_points(count, seed):
    return plan_models(ranges=DWARFS.label_ranges, count=count, strategy="random", seed=seed)


def plain_pysme(folder, synthesis, points):
    """Its CPU seconds for these points, and its spectra."""
    code = synthesis.code
    for number in range(len(points)):
        star = photosphere(points.without("name").row(number), 1.5)
        np.savez(
            folder / f"request{number:03}.npz",
            star=json.dumps(asdict(star)),
            atmosphere=code.atmospheres.at((star.teff, star.logg, star.feh)),
            ranges=code.ranges,
            grid=synthesis.coverage.wave,
            power=synthesis.coverage.resolution.power,
            **code.lines.columns,
        )
    script = Path(__file__).with_name("plain_pysme.py")
    words = [os.environ.get(OTHER_PYTHON, sys.executable), script, pysme_worker.__file__, folder]
    printed = subprocess.run(
        words, env=os.environ | {"HOME": str(code.home)}, capture_output=True, check=True
    )
    return float(printed.stdout.split()[-1]), np.array([np.load(it) for it in sorted(folder.glob("*.npy"))])


def test_refining_and_speed(report, tmp_path):
    start, cpu = time.perf_counter(), cpu_seconds()
    fresh_points = random_points(30, 1)
    synthesize_spectra(fresh_points, output=tmp_path / "fresh.fits", **OPTIONS)
    wall, cpu = time.perf_counter() - start, cpu_seconds() - cpu
    fresh, synthesis = open_spectra(tmp_path / "fresh.fits"), synthesis_for(DWARFS, CodeSettings())
    own, flux = plain_pysme(tmp_path, synthesis, fresh.labels)
    ratio, difference = wall / (own / usable_cores()), np.abs(flux - fresh.stack().flux).mean()
    report(
        "Synthesis: 30 spectra of 150 Å",
        f"{duration(wall)} on {usable_cores()} cores, {ratio:.2f}x; {duration(cpu)} of CPU, {cpu / own:.2f}x",
        f"PySME alone: {duration(own)} of CPU, whose flux differs by {difference:.0e}",
        "1.15x",
        ratio <= 1.15,
    )

    cpu = cpu_seconds()
    table = synthesize_spectra(
        random_points(2000, 0), output=tmp_path / "stack.fits", target_error=5e-4, **OPTIONS
    )
    model = build_model(tmp_path / "stack.fits", where="use == train")
    making, (count, estimate, _) = cpu_seconds() - cpu, table.meta["rounds"][-1]
    true = np.abs(model.predict(model.label_values(fresh.labels)) - fresh.stack().flux).mean()
    report(
        "Refining: four labels, 150 Å, R = 20,000",
        f"{true:.1e} on 30 fresh spectra, from {count}; estimated {estimate:.1e}",
        target="5e-4 from 60, estimated within 30%",
        met=true <= 5e-4 and count <= 60 and abs(estimate / true - 1) <= 0.3,
    )

    noise = np.full(len(model.wave), 0.01)
    flux = fresh[0].flux + noise * np.random.default_rng(0).normal(size=len(noise))
    star, fitter = Spectrum(model.wave, flux, noise, fresh[0].info), Fitter(model, FitSettings())
    quick, calls = best_time(lambda: list(fitter.fit_all([star])), 10), []

    def residuals(point):
        calls.append(point)
        labels = dict(zip(model.labels, model.unscaled(point - 10).tolist(), strict=True))
        return (synthesis.flux(labels, Patience(900)) - flux) / noise

    cpu = cpu_seconds()
    with closing(synthesis.code):
        # Steps of a tenth of each label's spread, and an end when chi-square falls by under 1.
        least_squares(residuals, np.full(4, 10.0), diff_step=0.01, ftol=1 / len(flux), method="lm")
    direct = cpu_seconds() - cpu
    report(
        "One star, by its model",
        f"{duration(quick)}, {direct / quick:,.0f}x; paid for itself at {making / direct:.1f} stars",
        f"Direct synthesis, labels only: {duration(direct)} for {len(calls)} spectra",
        "1000x",
        direct / quick >= 1000,
    )


def test_dwarfs_calibrated_on_twelve_stars(shared, report, tmp_path):
    ranges = "teff=4900:6700, logg=3.6:4.9, feh=-1.1:0.5, vturb=0.4:2.2, alpha=-0.1:0.4"
    points = plan_models(ranges=ranges, count=44)
    synthesize_spectra(points, ranges="4820-5450", fwhm=1.35, output=tmp_path / "dwarfs.fits")
    judge_on_dwarfs(build_model(tmp_path / "dwarfs.fits"), shared, report, tmp_path)


def judge_on_dwarfs(model, shared, report, folder):
    library = open_spectra(shared / "libraries" / "indous_fgk.fits")
    known, stack, names = library.labels, library.stack(), ("teff", "logg", "feh")
    dwarfs = rows_where(
        known, "teff > 5000 and teff < 6600 and logg > 3.7 and logg < 4.8 and feh > -1 and feh < 0.45"
    )
    draws = []
    for seed in range(10):
        rows = np.random.default_rng(seed).permutation(np.arange(len(known))[dwarfs])
        for name, some in {"reference.fits": rows[:12], "others.fits": rows[12:112]}.items():
            write_stack(folder / name, stack.take(some), known.take(some))
        fits = fit_spectra(calibrate_model(model, folder / "reference.fits"), folder / "others.fits")
        draws.append([np.nanmean((np.array(fits[it]) - known[it][rows[12:112]]) ** 2) ** 0.5 for it in names])
    rms, within = np.median(draws, axis=0), np.all(np.array(draws) <= [80, 0.15, 0.07], axis=1)
    report(
        "100 Indo-US dwarfs, by a computed model calibrated on 12 others",
        "{:.0f} K / {:.3f} / {:.3f}".format(*rms)
        + f" rms, the median of 10 draws; {within.sum()} meet the target",
        "The worst: {:.0f} K / {:.3f} / {:.3f}".format(*np.max(draws, axis=0)),
        "80 K / 0.15 / 0.07",
        np.all(rms <= [80, 0.15, 0.07]),
    )


def test_the_sun_by_mouse(app, shared, report):
    """It follows the walk-through, and renews its pictures."""
    start, cpu = time.perf_counter(), cpu_seconds()
    app.drop(shared / "formats" / "harps_s1d_sun_ganymede.fits", onto=app.window.start.targets["Abundances"])
    app.click("Make a model for this star")
    app.click("Compute and fit", wait=False)
    app.settle(3600)
    wall, cpu = time.perf_counter() - start, cpu_seconds() - cpu
    take_picture(app, "abundances")
    app.tab("Run")
    take_picture(app, "synthesis-run")
    result = app.project.get(ABUNDANCES)
    report(
        "The Sun's abundances, by mouse",
        f"{duration(wall)}; {duration(cpu)} of CPU",
        "",
        "5 min",
        wall <= 300,
    )
    for row in map(result.table.row, range(len(result.table))):
        value, error = (row["x_h"], row["e_x_h"]) if row["element"] else (row["value"], row["error"])
        true, limit = {"Teff": (5772, 100), "log g": (4.44, 0.15)}.get(row["label"], (0, 0.12))
        if row["element"] or true:
            name = f"[{row['element']}/H]" if row["element"] else row["label"]
            met = abs(value - true) <= min(limit, 2 * error)
            report(
                f"The Sun, {result.flags}: {name}",
                f"{value:.4g} ± {error:.3g}",
                str(true),
                f"{limit}, 2σ",
                met,
            )
