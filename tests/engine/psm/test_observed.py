"""Errors and flags on stars that a model's physics does not match, before and after calibration."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.calibration import calibrate
from specstudio.engine.psm.fit import Fitter
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.psm.results import FitFlag
from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.io.models import read_model, write_model
from specstudio.project.codec import fingerprint
from tests.engine.psm.real import misses, real_flux, real_stars
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, noisy, table_of, toy_model

NEW, KNOWN = draw_labels(20, seed=21, reach=0.6), draw_labels(20, seed=22, reach=0.75)
STARS = real_stars(NEW, seed=500)


def fits_by(model, spectra=STARS, **settings):
    return Fitter(model, FitSettings(**settings)).fit_all(spectra)


@cache
def observed_build():
    labels = draw_labels(70, seed=23)
    flux = np.array([star.flux for star in real_stars(labels)])
    labels[5, 0] += 900 * np.sign(5000 - labels[5, 0])
    table = table_of(labels).with_columns({"name": np.array([f"HD {n}" for n in range(70)])})
    return build_model(
        SpectrumStack(WAVE, flux, None, replace(INFO, normalised=None)),
        table,
        BuildSettings(folds=4, max_order=3),
    )


def test_a_mismatch_is_marked_and_counted_but_wrong_error_bars_are_not():
    fits = fits_by(toy_model())
    rms, quoted = misses(fits, NEW)
    assert all(FitFlag.UNCALIBRATED in fit.flags and FitFlag.POOR_FIT not in fit.flags for fit in fits)
    assert np.all(rms < 2 * quoted) and np.all(rms > 3 * fits[0].statistical_errors[:3])
    simulated = noisy(flux_of(NEW[0]), 0)
    honest, boastful = fits_by(toy_model(), [simulated, replace(simulated, error=simulated.error / 2)])
    assert not honest.flags and not boastful.flags
    assert np.allclose(boastful.errors[:3], honest.errors[:3], rtol=0.1)
    assert np.all(honest.systematic_errors[:3] < 0.2 * honest.errors[:3])


def test_calibration_removes_the_bias_and_quotes_the_error_of_new_stars(tmp_path):
    known = KNOWN.copy()
    known[:4, 1], known[4, 0] = np.nan, 9000
    found = calibrate(toy_model(), real_stars(KNOWN).__getitem__, table_of(known))
    assert list(found.skipped) == [4] and "teff lies beyond" in found.skipped[4]
    write_model(tmp_path / "m.fits", found.model)
    model = read_model(tmp_path / "m.fits")
    assert fingerprint(model) == fingerprint(found.model)
    fits = fits_by(model)
    rms, quoted = misses(fits, NEW)
    assert np.all(rms < misses(fits_by(toy_model()), NEW)[0] / 2)
    assert np.all(np.abs(np.log(rms / quoted)) < np.log(2))
    assert np.all(model.trial.rms() < model.trial.rms(before=True))
    assert sum(bool(fit.flags) for fit in fits) <= 2


def test_one_reference_star_helps_but_claims_no_measured_error():
    sun = np.array([[5000, 2.5, -0.3]])
    model = calibrate(toy_model(), real_stars(sun).__getitem__, table_of(sun)).model
    fits = fits_by(model, STARS[:8])
    assert np.all(misses(fits, NEW[:8])[0] < misses(fits_by(toy_model(), STARS[:8]), NEW[:8])[0])
    assert all(FitFlag.UNCALIBRATED in fit.flags and fit.errors[0] > 100 for fit in fits)
    with pytest.raises(InputError, match="No reference star has any"):
        calibrate(toy_model(), real_stars(sun).__getitem__, table_of(sun * np.nan))


def test_a_mislabelled_training_star_is_named_and_sets_nobodys_error():
    model = observed_build().model
    assert model.flattened and model.trial.names[model.trial.left_out].tolist() == ["HD 5"]
    fits = fits_by(model)
    rms, quoted = misses(fits, NEW)
    assert np.all(np.abs(np.log(rms / quoted)) < np.log(2)) and quoted[0] < 40
    assert not any(fit.flags for fit in fits)


def test_stars_of_another_kind_are_flagged_by_how_held_out_ones_fit():
    flux = real_flux(NEW[0], 0)
    odd = noisy(flux * (1 - 0.08 * np.exp(-(((WAVE - 6020) / 0.6) ** 2))), 0, 300)
    broad = noisy(np.convolve(flux - 1, np.ones(9) / 9, "same") + 1, 0, 300)
    first, second = fits_by(observed_build().model, [odd, broad])
    assert FitFlag.POOR_FIT in first.flags and first.chi2_reduced < 5
    assert {FitFlag.OUTSIDE_TRAINING, FitFlag.POOR_FIT} & set(second.flags)


@pytest.mark.parametrize("kind", ["computed", "observed"])
def test_a_fit_in_a_window_is_that_of_the_cropped_spectrum(kind):
    model, star = (
        (toy_model(), noisy(flux_of(NEW[0]), 0)) if kind == "computed" else (observed_build().model, STARS[0])
    )
    part = slice(430, 700)
    [windowed] = fits_by(model, [star], windows=((WAVE[430] - 0.04, WAVE[699] + 0.04),))
    [cropped] = fits_by(model, [replace(star, wave=WAVE[part], flux=star.flux[part], error=star.error[part])])
    assert windowed.flags == cropped.flags == ()
    assert np.all(np.abs(windowed.values - cropped.values)[:3] < 0.2 * cropped.errors[:3])


def test_stars_with_large_label_errors_count_for_less():
    labels = draw_labels(60, seed=24)
    stack = SpectrumStack(
        WAVE[:200],
        np.array([noisy(flux_of(it), n, 3000).flux[:200] for n, it in enumerate(labels)]),
        None,
        INFO,
    )
    errors = np.where(np.arange(60) % 2, 150.0, 5.0)
    labels[:, 0] += errors * np.random.default_rng(0).normal(size=60)
    settings = BuildSettings(folds=2, max_order=3, drop_doubtful=False)
    weighted, plain = (
        np.abs(build_model(stack, table, settings).model.predict(NEW) - flux_of(NEW)[:, :200]).mean()
        for table in (table_of(labels).with_columns({"e_teff": errors}), table_of(labels))
    )
    assert weighted < plain / 1.5
