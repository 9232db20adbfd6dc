"""Errors and flags on observed stars, with default settings. Triples are Teff / log g / [Fe/H]."""

from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.calibration import calibrate
from specstudio.engine.psm.continuum import flatten
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.psm.results import FitFlag
from tests.benchmarks.bench_psm_speed import run_cannon
from tests.benchmarks.psm_library import read_library, spectra_in

NAMES = ("teff", "logg", "feh")
CANNON_PIXELS = np.s_[:, ::3]
"""The Cannon trains pixel by pixel. Both libraries have about three pixels across a line."""


def rms(values):
    return np.sqrt(np.nanmean(np.square(values), axis=0))


def triple(values):
    return "{:.0f} K / {:.3f} / {:.3f}".format(*values)


def known(labels):
    return np.column_stack([labels.numbers(name) for name in NAMES])


def fitted(model, stack, labels, settings=FitSettings()):
    """Each star's fit, its miss, its quoted error, and whether it has a flag."""
    fits = Fitter(model, settings).fit_all(spectra_in(stack))
    values, errors = (np.array([getattr(fit, part)[:3] for fit in fits]) for part in ("values", "errors"))
    return fits, values - known(labels), errors, np.array([bool(fit.flags) for fit in fits])


def library(shared, name):
    return read_library(shared / "libraries" / f"{name}.fits")


def take(pair, rows):
    return pair[0].take(rows), pair[1].take(rows)


def test_supergiants(shared, report):
    model = build_model(*read_library(shared / "models" / "supergiants.fits"), BuildSettings()).model
    indous = library(shared, "indous_fgk")
    stars = take(indous, (known(indous[1]) * np.array([1, 1, -1]) < [6750, 2.4, 0.5]).all(axis=1))
    fits, miss, errors, _ = fitted(model, *stars)
    ratio = rms(miss) / rms(errors)
    quoted = f"quoted {triple(rms(errors))}"
    report(
        "47 supergiants, uncalibrated: rms",
        triple(rms(miss)),
        quoted,
        "within 2x",
        np.all(np.abs(np.log2(ratio)) < 1),
    )

    window = (4900, 6800)
    part = slice(*np.searchsorted(stars[0].wave, window))
    windowed, in_window, errors, _ = fitted(model, *stars, FitSettings(windows=(window,)))
    cropped, as_cropped, *_ = fitted(
        model, replace(stars[0], wave=stars[0].wave[part], flux=stars[0].flux[:, part]), stars[1]
    )
    same = sum(one.flags == other.flags for one, other in zip(windowed, cropped, strict=True))
    apart = np.abs((in_window - as_cropped) / errors).max()
    report(
        "In 4900-6800 A, against cropped",
        f"{same} of 47 with the same flags; at most {apart:.2f} sigma apart",
        "",
        "alike",
        same >= 45,
    )
    stuck = np.mean([FitFlag.NO_CONVERGENCE in fit.flags for fit in fits + windowed])
    report("Not converged", f"{stuck:.1%}", "", "under 5%", stuck < 0.05)

    halves, random = [], np.random.default_rng(0)
    for order in (random.permutation(len(miss)) for _ in range(3)):
        for seen, held in ((order[::2], order[1::2]), (order[1::2], order[::2])):
            stack, labels = take(stars, seen)
            _, miss_, errors, _ = fitted(calibrate(model, stack.spectrum, labels).model, *take(stars, held))
            halves.append([rms(miss_), rms(errors)])
    found, quoted = rms(np.array(halves))
    met = np.all(found <= [80, 0.18, 0.07]) and np.all(np.abs(found / quoted - 1) < 0.4)
    best, worst = np.min(halves, axis=0)[0], np.max(halves, axis=0)[0]
    spread = f"quoted {triple(quoted)}; halves from {triple(best)} to {triple(worst)}"
    report(
        "Calibrated on half, the other half, six ways: rms",
        triple(found),
        spread,
        "80 K / 0.18 / 0.07, within 40%",
        met,
    )


def fifths(stars, outsiders=None):
    """The misses, errors and flags of each star while its fifth is held out; and the outsiders' flags."""
    fold, parts, caught = np.arange(len(stars[0])) % 5, [], []
    for index in range(5):
        model = build_model(*take(stars, fold != index), BuildSettings()).model
        parts.append(fitted(model, *take(stars, fold == index))[1:])
        caught += [fitted(model, *outsiders)[3].mean()] if outsiders else []
    return parts, caught


def miles(shared):
    stars = library(shared, "miles_odd")
    labels = np.where(np.abs(known(stars[1])) < [9e4, 10, 10], known(stars[1]), np.nan)
    inside = (labels[:, 0] >= 4200) & (labels[:, 0] <= 7000) & np.isfinite(labels).all(axis=1)
    return take(stars, inside), take(stars, (labels[:, 0] > 8000) | (labels[:, 0] < 3700))


def test_miles(shared, report):
    parts, caught = fifths(*miles(shared))
    miss, errors, flagged = map(np.concatenate, zip(*parts, strict=True))
    measured = f"{np.mean(caught):.1%} ({min(caught):.1%} to {max(caught):.1%})"
    report("MILES, above 8000 K or below 3700 K: flagged", measured, "", "95%", np.mean(caught) >= 0.95)
    report(
        "MILES, held out within 4200-7000 K: flagged",
        f"{flagged.mean():.1%}",
        "",
        "8%",
        flagged.mean() <= 0.08,
    )
    beside = f"quoted {triple(rms(errors[~flagged]))}; first fifth, all stars {triple(rms(parts[0][0]))}"
    report("MILES, unflagged: rms", triple(rms(miss[~flagged])), beside)


def test_miles_of_every_type(shared, report):
    stars = library(shared, "miles_odd")
    parts, _ = fifths(take(stars, (np.abs(known(stars[1])) < [9e4, 10, 10]).all(axis=1)))
    miss, errors, flagged = map(np.concatenate, zip(*parts, strict=True))
    far_off = (np.abs(miss) > 5 * errors).any(axis=1) & ~flagged
    report(
        f"MILES, {len(miss)} stars of every type, held out",
        f"{flagged.mean():.1%} flagged; {far_off.sum()} others are over 5 sigma off, "
        f"{np.sum(far_off & (np.abs(miss[:, 0]) > 2000))} of them by over 2000 K",
    )


def test_indo_us(shared, report):
    parts, _ = fifths(library(shared, "indous_fgk"))
    miss, errors, flagged = map(np.concatenate, zip(*parts, strict=True))
    each = ", ".join(f"{1 - part[2].mean():.1%}" for part in parts)
    report(
        "Indo-US, held out: unflagged",
        f"{1 - flagged.mean():.1%}",
        f"each fifth: {each}",
        "95%",
        flagged.mean() <= 0.05,
    )
    found, quoted = rms(miss[~flagged]), rms(errors[~flagged])
    met = np.all(found <= [40, 0.07, 0.045]) and np.all(np.abs(found / quoted - 1) < 0.25)
    beside = (
        f"quoted {triple(quoted)}; each fifth: {', '.join(triple(rms(part[0][~part[2]])) for part in parts)}"
    )
    report("Indo-US, unflagged: rms", triple(found), beside, "40 K / 0.07 / 0.045, within 25%", met)
    report("Indo-US, all stars: rms", triple(rms(miss)), f"first fifth {triple(rms(parts[0][0]))}")


@pytest.mark.parametrize("name", ["Indo-US", "MILES"])
def test_the_cannon(shared, tmp_path, report, name):
    stack, labels = miles(shared)[0] if name == "MILES" else library(shared, "indous_fgk")
    flux, held = flatten(stack).flux[CANNON_PIXELS], np.arange(len(stack)) % 5 == 0
    found = run_cannon(
        tmp_path,
        "cannon_observed.py",
        names=NAMES,
        labels=known(labels)[~held],
        training=flux[~held],
        flux=flux[held],
    )
    report(
        f"The Cannon's quadratic on {name}, first fifth, all stars: rms",
        triple(rms(found["fitted"] - known(labels)[held])),
    )
