"""The thermometer's accuracy, on observed stars and simulated Cepheids, and its speed on HARPS files."""

import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits

import specstudio
from specstudio.engine.folds import assign_folds
from specstudio.engine.ratios.calibration import rms
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.engine.spectra.prepare import common_resolution, prepare_spectrum
from specstudio.engine.spectra.velocity import measure_velocity
from specstudio.io.relations.foreign import ColumnMapping
from specstudio.io.relations.native import read_relations, shipped_relations
from specstudio.io.spectra import open_spectra, write_stack
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from tests.benchmarks.harness import best_time, duration
from tests.thermometry import cepheid_relations, noisy_copies, unseen_cepheids

pytestmark = pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")

GANYMEDE = "formats/harps_s1d_sun_ganymede.fits"
SUNS = (GANYMEDE, "formats/gbs_harps_sun_norm.fits", "formats/ascii_2col_uves_sun.txt")
OUTSIDERS = ("formats/gbs_harps_aldebaran.fits", "formats/multispec_mike_red_hd122563.fits")


def test_unseen_indo_us_stars(shared, report, tmp_path):
    """Five folds, drawn three times; each goes through `search_relations` and `apply_relations`."""
    library = open_spectra(shared / "libraries/indous_fgk.fits")
    stack, stars = library.stack(), np.flatnonzero(library.labels["feh"] > -0.6)
    errors, flagged, poor_flagged = [], [], []
    for seed in range(3):
        folds = assign_folds(stars, 5, seed)
        for fold in range(5):
            for name, rows in (("seen", stars[folds != fold]), ("unseen", stars[folds == fold])):
                write_stack(
                    tmp_path / f"{name}.fits",
                    replace(stack, flux=stack.flux[rows]),
                    library.labels.take(rows),
                )
            table = tmp_path / "relations.fits"
            specstudio.search_relations(
                tmp_path / "seen.fits", min_rho=0.9, max_precision=200, folds=False, output=table
            )
            found = specstudio.apply_relations(table, tmp_path / "unseen.fits")
            errors.append(
                [found[name].value - library.labels["teff"][rows] for name in ("teff", "teff_median")]
            )
            flagged += [flags not in ("", "not_at_rest") for flags in found["flags"]]
    errors, flagged = np.hstack(errors), np.array(flagged)
    default, median = map(rms, errors)
    report(
        f"Teff of {len(stars)} unseen Indo-US stars, rms",
        f"{default:.1f} K, {default / median:.3f}x; "
        f"{rms(errors[0, ~flagged]):.0f} K in the {1 - flagged.mean():.0%} without flags",
        f"weighted median, {median:.1f} K; {rms(errors[1, ~flagged]):.0f} K",
        "60 K; 0.5x",
        default <= min(60, median / 2) and np.isfinite(errors).all(),
    )
    thermometer, feh = Thermometer(shipped_relations(), shipped_templates()), library.labels["feh"]
    for low, high in ((-0.8, -0.6), (-1.0, -0.8), (-9, -1.0)):
        found = [
            thermometer.measure(library[row]).flags for row in np.flatnonzero((feh > low) & (feh <= high))
        ]
        poor_flagged.append(f"{sum(bool(set(flags) - {'not_at_rest'}) for flags in found)} of {len(found)}")
    report("Indo-US stars flagged at [Fe/H] -0.6 to -0.8, to -1.0, and below", ", ".join(poor_flagged))


def test_observed_stars(shared, report):
    suns = specstudio.apply_relations("fgk", [shared / name for name in SUNS])["teff"].value
    report(
        "The Sun from three spectra, built-in set",
        ", ".join(f"{teff:.0f}" for teff in suns) + " K",
        "5771 K",
        "within 50 K",
        np.abs(suns - 5771).max() < 50,
    )
    flags = specstudio.apply_relations("fgk", [shared / name for name in OUTSIDERS])["flags"].tolist()
    report(
        "Aldebaran; HD 122563",
        "; ".join(flags),
        "",
        "out of range",
        all("out_of_range" in each for each in flags),
    )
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
                [(r.estimate.value - teff, r.estimate.median - teff, r.statistical) for r in readings]
            )
        [spectrum], rng = noisy_copies(clean, 100, 1, seed), np.random.default_rng(seed)
        whole, hit = thermometer.measure(spectrum), spectrum.flux.copy()
        hit[rng.integers(len(hit), size=20)] += rng.uniform(0.5, 10, 20) * np.nanmean(hit)
        chip = np.abs(spectrum.wave - np.quantile(spectrum.wave, rng.uniform(0.2, 0.8))) < 300
        for flux in (hit, np.where(chip, np.nan, spectrum.flux)):
            spoilt = thermometer.measure(replace(spectrum, flux=flux))
            upsets.append(abs(spoilt.estimate.value - whole.estimate.value) / spoilt.error)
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
                f"File to Teff, 300 {instrument} files, velocity {velocity}, {cores}",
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
