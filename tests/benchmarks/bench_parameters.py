"""Teff, log g and [Fe/H] by flux ratios, on observed stars that the sets have not seen."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import specstudio
from specstudio.engine.flags import has_flag
from specstudio.engine.ratios.calibration import rms
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.measure import Thermometer
from specstudio.engine.scatter import SIGMA_PER_MAD
from specstudio.engine.stars import star_keys
from specstudio.engine.table import DataTable
from specstudio.io.spectra import open_spectra
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from specstudio.project.catalogue import positions

pytestmark = pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")

LABELS = ("teff", "logg", "feh")
SUNS = ("harps_s1d_sun_ganymede.fits", "gbs_harps_sun_norm.fits", "ascii_2col_uves_sun.txt")
BENCHMARK_STARS = {
    "gbs_harps_aldebaran.fits": (3927, 1.11, -0.37),
    "multispec_mike_red_hd122563.fits": (4587, 1.61, -2.64),
    "iraf_linear_mike_hd140283.fits": (np.nan, 3.58, -2.36),
}


def cells(values):
    return "{:.0f} K / {:.3f} / {:.3f}".format(*values)


def scatter(errors):
    return SIGMA_PER_MAD * np.median(np.abs(errors - np.median(errors, axis=0)), axis=0)


def labels(table):
    return np.column_stack([np.asarray(table[name], float) for name in LABELS])


def flagged(table):
    return has_flag(np.asarray(table["flags"]).astype(str), *RatioFlag.doubtful())


@pytest.fixture(scope="module")
def builder():
    return runpy.run_path(str(Path(__file__).parents[2] / "packaging/resources/relation_sets.py"))


def indo_us(shared):
    files = [open_spectra(shared / f"libraries/indous_{part}.fits") for part in ("fgk", "hot_and_cool")]
    return [spectrum for file in files for spectrum in file], DataTable.concatenate(
        [file.labels for file in files]
    )


def test_fgk_on_unseen_indo_us_stars(shared, report, builder):
    """Each fold's set, with errors from the other folds, measures the raw spectra that it has not seen."""
    (_, training, folds), (spectra, rows) = builder["build"]("fgk", shared), indo_us(shared)
    truth, found = labels(rows), {}
    for relations, unseen in folds:
        others = (builder["fgk_emphasis"](training.rows) == 1) & ~training.rows["jittered"]
        others[unseen] = False
        thermometer = Thermometer(
            builder["with_errors"](relations, training, folds, others), shipped_templates()
        )
        found |= {
            row: thermometer.measure(spectra[row])
            for row in unseen[unseen < len(truth)]
            if 4500 <= truth[row, 0] <= 7000
        }
    truth = truth[list(found)]
    errors = np.array([each.estimate.values for each in found.values()]) - truth
    pulls = errors / np.array([each.errors for each in found.values()])
    sound = np.array([all(flag.harmless for flag in each.flags) for each in found.values()])
    spread, sound_rms = scatter(errors), np.sqrt(np.mean(errors[sound] ** 2, axis=0))
    what = f"fgk, {len(found)} unseen Indo-US stars"
    report(f"{what}: scatter", cells(spread), "", "20 K / 0.04 / 0.02", (spread <= [20, 0.04, 0.02]).all())
    met = sound.mean() >= 0.95 and (sound_rms <= [50, 0.09, 0.05]).all()
    report(
        f"{what}: rms of the {sound.mean():.1%} without flags",
        cells(sound_rms),
        "",
        "95%; 50 K / 0.09 / 0.05",
        met,
    )
    for name, group in (
        ("all", sound),
        ("[Fe/H] < -0.6", sound & (truth[:, 2] < -0.6)),
        ("log g < 2", sound & (truth[:, 1] < 2)),
    ):
        robust, whole = (
            SIGMA_PER_MAD * np.median(np.abs(pulls[group]), axis=0),
            np.sqrt(np.mean(pulls[group] ** 2, axis=0)),
        )
        measured = f"{robust.round(2)}; rms {whole.round(2)}; scatter {cells(scatter(errors[group]))}"
        report(
            f"fgk: true over quoted error, {name} ({group.sum()})",
            measured,
            "",
            "within 25%",
            (np.abs(robust - 1) < 0.25).all(),
        )


def test_a_users_search_for_three_labels(shared, report):
    table = specstudio.search_relations(shared / "libraries/indous_fgk.fits", target="teff,logg,feh")
    errors = table.meta["cross_validated"]
    measured = cells([errors[key] for key in ("covariance", "logg", "feh")])
    report(
        f"Default search of 794 Indo-US stars for three labels, {len(table)} relations: rms",
        measured,
        f"weighted median {errors['median']:.0f} K",
    )


def test_miles(shared, report):
    path, (_, known) = shared / "libraries/miles_odd.fits", indo_us(shared)
    miles = open_spectra(path).labels
    own = specstudio.search_relations(path, where="teff > 4500 and teff < 7000")
    tables = {
        "fgk": specstudio.apply_relations("fgk", path),
        f"a set of {len(own)} from MILES": specstudio.apply_relations(own, path),
    }
    rows = positions(star_keys(known["name"]), star_keys(miles["name"]))
    errors = labels(tables["fgk"]) - labels(known)[rows]
    for coolest in (4000, 4500):
        both = errors[(rows >= 0) & (known["teff"][rows] >= coolest) & (known["teff"][rows] <= 7000)]
        spread, bias = scatter(both), np.median(both[:, 0])
        met = (spread <= [35, 0.07, 0.035]).all() and abs(bias) < 30
        report(
            f"fgk, {len(both)} MILES stars of {coolest}-7000 K: scatter",
            f"{cells(spread)}; bias {bias:.0f} K",
            "",
            "35 K / 0.07 / 0.035; 30 K",
            met,
        )
    outside, inside = (
        (miles["teff"] > 8000) | (miles["teff"] < 3700),
        (miles["teff"] > 4700) & (miles["teff"] < 6800),
    )
    inside &= (miles["feh"] > -2.3) & (miles["feh"] < 0.3)
    for name, table in tables.items():
        shares = flagged(table)[outside].mean(), flagged(table)[inside].mean()
        measured = f"{shares[0]:.1%} of {outside.sum()}; {shares[1]:.1%} of {inside.sum()}"
        report(
            f"MILES stars flagged by {name}: outside; well inside",
            measured,
            "",
            "95%; 8%",
            shares[0] >= 0.95 and shares[1] <= 0.08,
        )


def test_benchmark_stars(shared, report):
    for name, truth in (dict.fromkeys(SUNS, (5771, 4.44, 0)) | BENCHMARK_STARS).items():
        table = specstudio.apply_relations("fgk", shared / "formats" / name)
        miss, is_sun = labels(table)[0] - truth, name in SUNS
        met = (np.abs(miss) < [40, 0.1, 0.05]).all() if is_sun else None
        report(
            f"fgk less fundamental, {name}",
            f"{cells(miss)} {table['flags'][0]}",
            "",
            "40 K / 0.1 / 0.05" * is_sun,
            met,
        )


def test_cepheid_on_unseen_supergiants(shared, report, builder):
    _, training, folds = builder["build"]("cepheid", shared)
    rows, errors = training.rows, builder["held_out"](training, folds)[0] - labels(training.rows)
    luminous = builder["inside"](rows, builder["CEPHEID"].served)
    for name, group in (("supergiants", builder["supergiants"](rows)), ("stars of log g < 2.4", luminous)):
        found = [rms(column) for column in errors[group & ~rows["jittered"]].T]
        report(
            f"cepheid, {np.sum(group & ~rows['jittered'])} unseen Indo-US {name}: rms",
            cells(found),
            "",
            "70 K",
            found[0] <= 70,
        )


def test_delta_cep_against_irsb(shared, report, tmp_path):
    period, maximum = 5.36627863, 48304.736
    specstudio.solve_irsb(
        shared / "cepheids/series/delta_Cep.csv", period=period, ebv=0.072, output=tmp_path / "curves.csv"
    )
    curves, table = (
        read_table(tmp_path / "curves.csv"),
        specstudio.apply_relations("cepheid", shared / "cepheids/delta_cep_spectra"),
    )
    phase = (np.asarray(table["mjd"]) - maximum) / period % 1
    errors = np.asarray(table["teff"]) - np.interp(phase, curves["phase"], curves["teff"], period=1)
    measured = f"{errors.std():.0f} K about an offset of {errors.mean():+.0f} K"
    report(
        f"cepheid less IRSB, {len(table)} Hα spectra of delta Cep", measured, "", "55 K", errors.std() <= 55
    )
