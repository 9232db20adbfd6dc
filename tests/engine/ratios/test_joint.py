"""The joint model, on ratios drawn from known polynomials with a known covariance."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from specstudio.engine.ratios.joint_fit import JointFitter
from specstudio.engine.ratios.joint_training import learn_joint_model, with_tested_errors

NAMES, N_RATIOS = ("teff", "logg", "feh"), 60
_rng = np.random.default_rng(0)
LINEAR, CROSSED, PATTERNS = (
    _rng.normal(0, 0.05, (3, N_RATIOS)),
    _rng.normal(0, 0.01, (3, N_RATIOS)),
    _rng.normal(0, 0.01, (2, N_RATIOS)),
)


def truth(labels):
    x = np.column_stack([(5040 / labels[:, 0] - 0.93) / 0.1, labels[:, 1] - 3, labels[:, 2] / 0.4])
    return x @ LINEAR + (x * np.roll(x, 1, axis=1)) @ CROSSED


def stars(count, seed):
    rng = np.random.default_rng(seed)
    labels = rng.uniform([4500, 1, -1], [6500, 5, 0.4], (count, 3))
    return labels, truth(labels) + rng.normal(size=(count, 2)) @ PATTERNS + rng.normal(
        0, 0.003, (count, N_RATIOS)
    )


def learn(labels, y):
    return learn_joint_model(y, labels, NAMES, np.arange(len(y)), np.ones(len(y)))


def sigmas(fit):
    return np.sqrt(np.diagonal(fit.formal, axis1=1, axis2=2))


MODEL = learn(*stars(300, 1))
FITTER = JointFitter(MODEL, {})
LABELS, RATIOS = stars(200, 2)
FIT = FITTER.fit(RATIOS)


def test_it_finds_the_order_and_comes_near_the_bound_of_the_true_model():
    point, steps = np.array([[5400.0, 3, -0.3]]), np.diag([1, 1e-3, 1e-3])
    slopes = (truth(point + steps) - truth(point)) / np.diagonal(steps)[:, None]
    covariance = PATTERNS.T @ PATTERNS + 0.003**2 * np.eye(N_RATIOS)
    bound = np.sqrt(np.diagonal(np.linalg.inv(slopes @ np.linalg.solve(covariance, slopes.T))))
    assert MODEL.order == 2
    assert (FIT.labels - LABELS).std(axis=0) == pytest.approx(bound, rel=0.35)


def test_the_fit_is_the_minimum_of_chi_square_with_the_whole_covariance():
    space, y, noise = (
        MODEL.space,
        truth(LABELS[:1]) + PATTERNS[0] + 0.002 * np.sin(np.arange(N_RATIOS)),
        0.004**2,
    )
    y[0, ::7] = np.nan
    found, kept = space.coordinates(FITTER.fit(y, noise).labels), np.isfinite(y[0])
    size = np.exp(space.size_terms(found) @ MODEL.log_size.T)[0]
    covariance = (MODEL.modes @ MODEL.modes.T + np.diagflat(MODEL.own)) * np.outer(
        size, size
    ) + noise * np.eye(N_RATIOS)
    inverse = np.linalg.inv(covariance[kept][:, kept])

    def chi_square(x):
        residuals = (y - space.terms(x[None]) @ MODEL.coefficients.T)[0, kept]
        return residuals @ inverse @ residuals

    assert found[0] == pytest.approx(minimize(chi_square, found[0] + 0.2).x, abs=2e-3)


def test_gaps_corrupt_spectra_and_wrong_labels_in_training_do_little_harm():
    labels, y = stars(300, 1)
    y[:100, :20], y[100:103] = np.nan, 0.5
    labels[103:106, 0] += 900
    errors = JointFitter(learn(labels, y), {}).fit(RATIOS).labels - LABELS
    assert (errors.std(axis=0) < 2 * (FIT.labels - LABELS).std(axis=0)).all()


def test_wild_ratios_are_distrusted_and_nothing_measured_gives_nothing():
    spoilt = RATIOS[:40].copy()
    spoilt[:, [3, 30]] += 0.15
    spoilt[0] = np.nan
    fit = FITTER.fit(spoilt)
    assert np.isnan(fit.labels[0]).all() and (fit.trust[1:, [3, 30]] < 0.1).all()
    assert (np.abs(fit.labels - FIT.labels[:40])[1:].mean(axis=0) < sigmas(FIT).mean(axis=0)).all()


def test_errors_follow_the_coverage_and_the_gain_carries_the_noise():
    half = FITTER.fit(np.where(np.arange(N_RATIOS) < 15, RATIOS, np.nan))
    assert (np.median(sigmas(half) / sigmas(FIT), axis=0) > 1.5).all()
    noisy = FITTER.fit(RATIOS[0] + np.random.default_rng(0).normal(0, 0.03, (200, N_RATIOS)), 0.03**2)
    assert noisy.labels.std(axis=0) == pytest.approx(
        0.03 * np.linalg.norm(noisy.gain, axis=2).mean(axis=0), rel=0.2
    )


def test_a_known_label_is_held_as_firmly_as_its_error_says():
    known = np.full((2, 1, 3), np.nan)
    known[:, 0, 0] = FIT.labels[0, 0] + 20, sigmas(FIT)[0, 0] / np.sqrt(max(FIT.misfit[0], 0.5))
    assert FITTER.fit(RATIOS[:1], known=known).labels[0, 0] - FIT.labels[0, 0] == pytest.approx(10, abs=3)


def test_tested_errors_are_larger_where_held_out_stars_err_more():
    pulls = np.random.default_rng(0).normal(size=(200, 3)) * np.where(LABELS[:, 2:] < -0.3, 3, 1)
    pulls[0] = 500
    tested = with_tested_errors(replace(MODEL), LABELS, pulls, FIT.misfit, 200)
    poor, rich = (tested.error_factors[side * (MODEL.points[:, 2] + 0.3) > 0.45].mean() for side in (-1, 1))
    assert (poor, rich) == pytest.approx((3, 1), rel=0.3)
