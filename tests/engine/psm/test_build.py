from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.labels import likely_labels
from specstudio.engine.psm.regression import Regression, posterior_spread
from specstudio.engine.psm.validate import error_profile, validate_model
from specstudio.engine.table import DataTable
from tests.engine.psm.toy import draw_labels, flux_of, library, toy_model

PAPER = BuildSettings(method="paper")
QUICK = BuildSettings(folds=3)
TEST = draw_labels(200, seed=9)


def mean_error(model):
    return np.nanmean(np.abs(model.predict(TEST) - flux_of(TEST)))


def design_of(model):
    return np.prod(model.scaled(draw_labels(len(model.training_labels)))[:, None] ** model.exponents, axis=2)


def test_as_many_spectra_as_terms_are_passed_through_exactly():
    stack, labels = library(10)
    model = build_model(stack, labels, PAPER).model
    assert np.abs(model.predict(draw_labels(10)) - stack.flux).max() < 1e-10
    assert model.error.mean_abs > 0


def test_paper_mode_is_least_squares_and_its_errors_are_leave_one_out():
    stack, labels = library(30)
    build = build_model(stack, labels, PAPER)
    design = design_of(build.model)
    assert np.allclose(build.model.coefficients, np.linalg.lstsq(design, stack.flux)[0], atol=1e-10)
    without = np.linalg.lstsq(design[1:], stack.flux[1:])[0]
    assert np.allclose(build.residuals[build.rows == 0], design[0] @ without - stack.flux[0], atol=1e-6)


def test_a_higher_order_in_chosen_labels_helps():
    raised = build_model(*library(80), replace(PAPER, raised_labels="TEFF, feh", raised_order=4)).model
    assert len(raised.exponents) == 19
    assert mean_error(raised) < mean_error(toy_model("paper"))


def test_gaps_are_left_out_pixel_by_pixel():
    stack, labels = library(60)
    stack.flux[np.random.default_rng(0).random(stack.flux.shape) < 0.2] = np.nan
    stack.flux[5:, 100] = stack.flux[:, 200] = np.nan
    model = build_model(stack, labels, PAPER).model
    assert np.flatnonzero(~model.covered).tolist() == [100, 200]
    for pixel in (21, 33, 500):
        seen = np.isfinite(stack.flux[:, pixel])
        plain = np.linalg.lstsq(design_of(model)[seen], stack.flux[seen, pixel])[0]
        assert np.allclose(model.coefficients[:, pixel], plain, atol=2e-6)


def test_a_prior_with_gaps_is_ridge_regression():
    random = np.random.default_rng(0)
    design, flux = np.c_[np.ones(20), random.normal(size=(20, 29))], random.normal(size=(20, 1))
    prior = np.r_[1e4, np.full(29, 3.0)]
    flux[:2] = np.nan
    found = Regression(design, np.ones(20), posterior_spread(design.T @ design, prior), prior).solve(
        flux, None, 1
    )
    weighted = design[2:].T * 20 / 18
    assert np.allclose(
        found, np.linalg.solve(weighted @ design[2:] + np.diag(1 / prior), weighted @ flux[2:]), atol=1e-3
    )


@pytest.mark.parametrize("settings", [replace(PAPER, order=3), QUICK])
def test_flux_errors_keep_noisy_pixels_from_spoiling_the_model(settings):
    stack, labels = library(150)
    random = np.random.default_rng(1)
    error = np.where(random.random(stack.flux.shape) < 0.1, 0.3, 0.002)
    observed = replace(stack, flux=stack.flux + error * random.normal(size=error.shape))
    weighted = mean_error(build_model(replace(observed, error=error), labels, settings).model)
    assert weighted < 1.5e-3
    assert weighted < mean_error(build_model(observed, labels, settings).model) / 4


def test_auto_beats_the_quadratic_and_knows_its_error():
    model = build_model(*library(150), BuildSettings()).model
    assert mean_error(model) < mean_error(toy_model("paper")) / 50
    assert 0.6 < model.error.mean_abs / mean_error(model) < 2


def test_auto_copes_with_gaps_flat_pixels_few_spectra_and_one_label():
    stack, labels = library(12)
    stack.flux[:, 300:310], stack.flux[:3, :100], stack.flux[:, -50:] = np.nan, np.nan, 1
    for names in ("", "teff"):
        model = build_model(stack, labels, replace(QUICK, label_names=names)).model
        assert model.covered.sum() == 790
        assert np.isfinite(model.error.label_covariance).all()


def test_spectra_on_different_flux_scales_are_flattened():
    stack, labels = library(40)
    counts = stack.flux * 10 ** np.random.default_rng(0).uniform(2, 4, (40, 1))
    stack = replace(stack, flux=counts, info=replace(stack.info, normalised=None))
    model = build_model(stack.take(slice(30)), labels.take(slice(30)), PAPER).model
    found = validate_model(model, stack.take(slice(30, None)), labels.take(slice(30, None)))
    assert model.flattened
    assert found.mean_abs_error < 0.002
    assert found.label_rms[0] < 30


@pytest.mark.parametrize(
    ("columns", "settings", "cause"),
    [
        (lambda t: {}, replace(PAPER, first=9), "needs at least 10, and has 9"),
        (
            lambda t: {"logg": np.where(np.arange(30) < 25, np.nan, t["logg"])},
            replace(PAPER, label_names="teff,logg"),
            "25 more lack a value of logg",
        ),
        (lambda t: {"logg": np.full(30, 2.5)}, QUICK, r"logg is constant \(2.5\)"),
        (lambda t: {"vt": (2 - 0.3 * t["logg"]).round(4)}, QUICK, "logg, vt are collinear"),
        (lambda t: {"logg": np.arange(30) % 2}, PAPER, "logg takes only 2 values"),
        (lambda t: {"vt": t["logg"] ** 2}, PAPER, "cannot tell the terms"),
        (lambda t: {}, replace(PAPER, label_names="teff, mass"), "no label 'mass'"),
    ],
)
def test_unusable_labels_are_named(columns, settings, cause):
    stack, labels = library(30)
    with pytest.raises(InputError, match=cause):
        build_model(stack, labels.with_columns(columns(labels)), settings)


def test_errors_and_identifiers_are_not_taken_for_labels():
    names = ["teff", "e_teff", "teff_err", "mg_h", "c12c13", "snr", "gap_fraction", "mjd", "source_id"]
    names += ["ra", "ra_icrs", "glon", "hjd", "bjd_tdb", "date_obs", "exptime", "airmass", "sig_teff"]
    assert likely_labels(DataTable(dict.fromkeys(names, np.ones(3)))) == ["teff", "mg_h", "c12c13"]


def test_validation_measures_flux_and_labels_and_notices_training_spectra():
    model, (stack, labels) = toy_model(), library(40, seed=3)
    found = validate_model(model, stack, labels)
    error = np.abs(model.predict(found.labels) - stack.flux)
    assert found.mean_abs_error == pytest.approx(error.mean(), rel=1e-3)
    assert found.median_abs_error == pytest.approx(np.median(error), rel=1e-2)
    assert np.all(found.label_rms < [0.5, 0.001, 0.001])
    assert np.allclose(error_profile(found.residuals).mean_by_pixel, error.mean(axis=0), atol=1e-7)
    assert not model.was_trained_on(labels).any()
    assert model.was_trained_on(library(5)[1]).all()
