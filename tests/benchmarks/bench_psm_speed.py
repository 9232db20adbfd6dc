"""Building and fitting beside The Cannon, on 19 labels and 7214 pixels, with one BLAS thread each.

Only the auto build uses more than one core, for its folds.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from specstudio.demo.apogee import observed
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.io.models import write_model
from specstudio.io.spectra import write_stack
from tests.benchmarks.harness import best_time, duration
from tests.benchmarks.psm_library import read_library, spectra_in, with_noise

PEER = "annieslasso==0.2.96", "numpy<2.3", "scipy", "astropy"
STARS, SURVEY = 300, 2000
SAME_CHI2 = 0.1


def cannon_python():
    """The Cannon needs an older NumPy, so it gets an environment of its own, made once."""
    folder = user_cache_path("specstudio") / "cannon"
    python, ready = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        if subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER], capture_output=True).returncode:
            pytest.skip("The Cannon could not be installed")
        ready.touch()
    return python


def run_cannon(folder, name="cannon_peer.py", **arrays):
    np.savez(folder / "in.npz", **arrays)
    script, threads = Path(__file__).with_name(name), {"OPENBLAS_NUM_THREADS": "1"}
    command = [cannon_python(), "-P", script, folder / "in.npz", folder / "out.npz"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | threads)
    return np.load(folder / "out.npz")


@threadpool_limits.wrap(1)
def test_beside_the_cannon(shared, tmp_path, report):
    training, labels = read_library(shared / "models" / "apogee_train.fits")
    test = read_library(shared / "models" / "apogee_test.fits")[0].take(slice(STARS))
    noisy, paper = with_noise(test), BuildSettings(method="paper")
    quadratic = build_model(training, labels, paper).model
    cannon = run_cannon(
        tmp_path,
        names=quadratic.labels,
        labels=quadratic.label_values(labels),
        training=training.flux,
        pixel_sample=np.arange(50, len(training.wave), 120),
        flux=noisy.flux,
        error=noisy.error,
    )

    def against_cannon(work, seconds, peer, factor):
        measured = f"{duration(seconds)}, {peer / seconds:,.0f}x faster"
        report(work, measured, f"The Cannon: {duration(float(peer))}", f"{factor}x", peer > factor * seconds)

    seconds = best_time(lambda: build_model(training, labels, paper))
    against_cannon(
        "Quadratic model from 1000 spectra, with its error", seconds, cannon["train_seconds"], 1000
    )

    def label_fits(model):
        return Fitter(model, FitSettings(nuisance="none")).fit_all(spectra_in(noisy))

    quadratic_seconds = best_time(lambda: label_fits(quadratic)) / STARS
    against_cannon(
        "Batch fit of 19 labels with covariance, per star", quadratic_seconds, cannon["fit_seconds"], 100
    )

    ours, theirs = (
        np.square((quadratic.predict(values) - noisy.flux) / noisy.error).sum(axis=1)
        for values in (np.array([fit.values for fit in label_fits(quadratic)]), cannon["fitted"])
    )
    share, better = np.mean(~(ours > theirs + SAME_CHI2)), np.mean(ours < theirs - SAME_CHI2)
    measured = f"{share:.1%} of {STARS} stars; better in {better:.1%}"
    report(f"Chi-square no worse than The Cannon's by {SAME_CHI2}", measured, target="99%", met=share >= 0.99)

    start = time.perf_counter()
    auto = build_model(training, labels, BuildSettings()).model
    seconds = time.perf_counter() - start
    report("Auto model from 1000 spectra, with 10 folds", duration(seconds), target="30 s", met=seconds < 30)
    seconds = best_time(lambda: label_fits(auto)) / STARS
    measured = f"{duration(seconds)}, {seconds / quadratic_seconds:.1f}x"
    baseline = f"quadratic: {duration(quadratic_seconds)}"
    report(
        "Batch fit with the auto model, per star", measured, baseline, "4x", seconds < 4 * quadratic_seconds
    )

    stars = spectra_in(observed(test.take(slice(30)), snr=100)[0])
    for name, model in (("quadratic", quadratic), ("auto", auto)):
        fitter = Fitter(model, FitSettings())
        seconds = best_time(lambda fitter=fitter: [fitter.fit(star) for star in stars]) / len(stars)
        against_cannon(
            f"One fit with velocity, continuum and broadening, {name}", seconds, cannon["fit_seconds"], 3
        )

    write_model(tmp_path / "auto.fits", auto)
    write_stack(tmp_path / "survey.fits", observed(test.take(np.arange(SURVEY) % STARS), snr=100)[0])
    command = [sys.executable, "-m", "specstudio", "psm", "fit", "auto.fits", "survey.fits", "-o", "fits.csv"]
    seconds = best_time(lambda: subprocess.run(command, cwd=tmp_path, check=True, capture_output=True), 2)
    against_cannon(
        f"psm fit of {SURVEY} stars by default, all cores, per star",
        seconds / SURVEY,
        cannon["fit_seconds"],
        40,
    )
