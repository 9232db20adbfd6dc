"""The thermometer against ATHOS and on simulated Cepheids, and its speed on HARPS files."""

import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits

import specstudio
from specstudio.engine.ratios.calibration import rms
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.engine.spectra.prepare import common_resolution, prepare_spectrum
from specstudio.engine.spectra.velocity import measure_velocity
from specstudio.io.relations.foreign import ColumnMapping
from specstudio.io.relations.native import read_relations
from specstudio.io.spectra import open_spectra
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from tests.benchmarks.harness import best_time, duration
from tests.thermometry import cepheid_relations, noisy_copies, unseen_cepheids

pytestmark = pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")

GANYMEDE = "formats/harps_s1d_sun_ganymede.fits"


def test_athos(shared, report):
    path = shared / "relations/athos_2018_teff.csv"
    athos = Thermometer(
        read_relations(path, ColumnMapping(set_resolution=45_000, set_medium="air")), shipped_templates()
    )
    found = athos.measure(open_spectra(shared / GANYMEDE)[0]).estimate.predictions
    worst = np.abs(found - read_table(path)["teff_sun_ganymede"]).max()
    report("ATHOS's nine relations on Ganymede", f"within {worst:.1f} K", "ATHOS", "within 10 K", worst < 10)


def test_simulated_cepheids(report):
    relations, snrs, draws = cepheid_relations(1324), (25, 50, 100, 300, 1000), 60
    thermometer = Thermometer(relations, shipped_templates(), ThermometerSettings(rv=0.0))
    stars, found, upsets = list(unseen_cepheids(24)), [], []
    for seed, (clean, teff) in enumerate(stars):
        for snr in snrs:
            readings = [thermometer.measure(copy) for copy in noisy_copies(clean, snr, draws, seed)]
            found.append(
                [(r.estimate.value - teff, r.estimate.median - teff, r.statistical[0]) for r in readings]
            )
        [spectrum], rng = noisy_copies(clean, 100, 1, seed), np.random.default_rng(seed)
        whole, hit = thermometer.measure(spectrum), spectrum.flux.copy()
        hit[rng.integers(len(hit), size=20)] += rng.uniform(0.5, 10, 20) * np.nanmean(hit)
        chip = np.abs(spectrum.wave - np.quantile(spectrum.wave, rng.uniform(0.2, 0.8))) < 300
        for flux in (hit, np.where(chip, np.nan, spectrum.flux)):
            spoilt = thermometer.measure(replace(spectrum, flux=flux))
            upsets.append(abs(spoilt.estimate.value - whole.estimate.value) / spoilt.errors[0])
    default, median, quoted = np.reshape(found, (len(stars), len(snrs), draws, 3)).transpose(3, 1, 0, 2)

    what = f"{len(stars)} simulated Cepheid spectra, S/N {snrs[0]} to {snrs[-1]} per Å"
    drift = np.ptp(default.mean(axis=(1, 2)))
    report(f"{what}: shift of their mean Teff", f"{drift:.1f} K", "", "15 K", drift < 15)
    # Sixty draws leave some noise in each star's mean, which is taken out.
    moves = [
        np.sqrt(np.mean((e[0].mean(1) - e[-1].mean(1)) ** 2 - e[0].var(1) / draws)) for e in (default, median)
    ]
    report(
        f"{what}: rms shift of each one's",
        f"{moves[0]:.0f} K",
        f"weighted median, {moves[1]:.0f} K",
        "15 K",
        moves[0] < 15,
    )
    ours, papers = ([rms(errors) for errors in each] for each in (default, median))
    listed = [", ".join(f"{error:.0f}" for error in each) + " K" for each in (ours, papers)]
    report(
        f"{what}: rms error at {snrs}",
        listed[0],
        f"weighted median, {listed[1]}",
        "no worse",
        np.all(np.less_equal(ours, papers)),
    )
    ratios = np.sqrt(np.mean((default.std(axis=2, ddof=1) / quoted.mean(axis=2)) ** 2, axis=1))
    report(
        f"{what}: scatter over quoted statistical error",
        ", ".join(f"{ratio:.2f}" for ratio in ratios),
        "",
        "within 25%",
        np.abs(ratios - 1).max() < 0.25,
    )
    worst = np.reshape(upsets, (-1, 2)).max(axis=0)
    report(
        "Largest move by 20 cosmic rays; by 600 Å missing",
        "{:.2f}; {:.2f} of the error".format(*worst),
        "",
        "1",
        worst.max() < 1,
    )


def bare_read(paths):
    for path in paths:
        with fits.open(path, memmap=False) as file:
            file[0].header["CRVAL1"], file[0].data


@pytest.mark.parametrize(
    ("name", "instrument"), [(GANYMEDE, "HARPS"), ("formats/harpsn_s1d_gj436.fits", "HARPS-N")]
)
def test_harps_batch(shared, report, tmp_path, name, instrument):
    shutil.copy(shared / name, tmp_path / "0.fits")
    paths = [tmp_path / f"{number}.fits" for number in range(300)]
    for path in paths[1:]:
        os.link(paths[0], path)
    bare = best_time(lambda: bare_read(paths))
    for velocity, rv, target in (("known", 9.6, 1.2), ("measured", None, 2.4)):
        for cores, workers in (("one core", 1), ("all cores", None)):
            seconds = best_time(
                lambda rv=rv, n=workers: specstudio.apply_relations("fgk", paths, rv=rv, workers=n), 2
            )
            report(
                f"File to three labels, 300 {instrument} files, velocity {velocity}, {cores}",
                f"{duration(seconds / len(paths))}, {seconds / bare:.2f}x",
                f"bare astropy read, {duration(bare / len(paths))}",
                f"{target}x",
                seconds <= target * bare,
            )


def test_velocity_and_preparation(shared, report):
    harps, templates = open_spectra(shared / GANYMEDE)[0], shipped_templates()
    seconds = best_time(lambda: measure_velocity(harps, templates), 10)
    report("Velocity of a HARPS spectrum, once read", duration(seconds), "", "50 ms", seconds < 0.05)
    resolution = common_resolution([harps.info])
    seconds = best_time(lambda: prepare_spectrum(harps, time.perf_counter() % 1, resolution), 10)
    report("Preparing a HARPS spectrum, once read", duration(seconds))
    spectra = list(open_spectra(shared / "libraries/indous_fgk.fits"))
    resolution = common_resolution([spectra[0].info])
    seconds = best_time(lambda: [prepare_spectrum(each, 0.0, resolution) for each in spectra])
    report(f"Preparing {len(spectra)} spectra on one grid, once read", duration(seconds))
