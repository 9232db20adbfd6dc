from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.combine import (
    STEADY_PRICE,
    steadier_weights,
    weighted_median,
)
from specstudio.engine.ratios.covariance import (
    choose_shrinkage,
    leading_modes,
    second_moment,
    with_covariance,
)
from specstudio.engine.ratios.estimate import Estimator
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.table import DataTable


def plain_set(n, **fields):
    windows = 5000 + 10 * np.arange(n)[:, None] + np.array([0.0, 1])
    return RelationSet(
        windows, windows + 3, np.tile([0.0, 1], (n, 1)), Resolution(5000), Medium.AIR, **fields
    )


def combine(predictions, relations, method=None, best_n=20):
    return Estimator(relations, method, best_n).values(predictions)


def residuals_with_a_shared_cause(rng, n_spectra, loadings):
    cause = rng.standard_normal(n_spectra)
    return np.outer(cause, loadings) + rng.normal(0, 20, (n_spectra, len(loadings))), cause


@given(st.lists(st.tuples(st.floats(-1e3, 1e3), st.integers(1, 5)), min_size=1, max_size=12))
def test_the_weighted_median_is_the_median_of_repeated_values(pairs):
    values, counts = map(np.array, zip(*pairs, strict=True))
    assert weighted_median(values, counts / 7) == pytest.approx(np.median(np.repeat(values, counts)))


def test_medians_weigh_by_precision_and_skip_gaps():
    relations = plain_set(4, precision=np.array([50.0, 10, 40, 30]))
    predictions = np.array([[1, 2, 3, 4], [1, np.nan, 3, 4], [np.nan] * 4])
    assert combine(predictions, relations) == pytest.approx([2, 4, np.nan], nan_ok=True)
    assert combine(predictions, relations, "best", 2) == pytest.approx([3, 3.5, np.nan], nan_ok=True)
    with pytest.raises(InputError, match="no covariance"):
        combine(predictions, relations, "covariance")


@given(st.integers(0, 1000), st.floats(0.02, 1))
def test_covariance_weights_are_the_closed_form_on_what_is_covered(seed, shrinkage):
    rng = np.random.default_rng(seed)
    residuals = residuals_with_a_shared_cause(rng, 50, rng.uniform(0, 100, 8))[0]
    moment, covered = residuals.T @ residuals / 50, rng.random(8) < 0.7
    covered[0] = True
    shrunk = (1 - shrinkage) * moment + shrinkage * np.diag(np.diag(moment))
    weights = np.linalg.solve(shrunk[covered][:, covered], np.ones(covered.sum()))
    values = np.where(covered, 5000 + rng.normal(0, 10, 8), np.nan)
    relations = plain_set(8, covariance=second_moment(residuals), shrinkage=shrinkage)
    assert combine(values[None], relations)[0] == pytest.approx(weights @ values[covered] / weights.sum())


def test_weights_cancel_a_shared_error_and_survive_a_wild_relation():
    rng = np.random.default_rng(0)
    loadings = rng.uniform(-20, 200, 40)
    residuals, cause = residuals_with_a_shared_cause(rng, 400, loadings)
    residuals[rng.random(residuals.shape) < 0.1] = np.nan
    labels = DataTable({"teff": np.zeros(400), "feh": 0.2 * cause})
    relations = with_covariance(plain_set(40), residuals, labels, np.arange(400))
    assert np.linalg.eigvalsh(relations.covariance).min() > -1e-6
    assert relations.trends["feh"] == pytest.approx(loadings / 0.2, abs=25)
    assert len(relations.take(slice(5)).trends["feh"]) == 5

    unseen = 5000 + residuals_with_a_shared_cause(rng, 100, loadings)[0]
    assert combine(unseen, relations).std() < 0.2 * combine(unseen, relations, "median").std()
    spoilt = unseen.copy()
    spoilt[:, np.argmin(loadings)] += 1000
    spoilt[:, np.argmax(loadings)] -= 600
    assert np.std(combine(spoilt, relations) - combine(unseen, relations)) < 5


def test_shrinkage_is_large_where_there_is_nothing_to_learn():
    rng = np.random.default_rng(0)
    assert choose_shrinkage(rng.standard_normal((100, 60)), np.arange(100)) >= 0.6
    assert (
        choose_shrinkage(
            residuals_with_a_shared_cause(rng, 400, np.linspace(200, 900, 20))[0], np.arange(400)
        )
        < 0.1
    )


def test_ratios_far_out_of_range_are_not_used():
    relations = replace(plain_set(3), ratio_min=np.array([1, 1, np.nan]), ratio_max=np.array([2, 2, np.nan]))
    assert combine(np.array([[2.05, 2.2, 9]]), relations) == pytest.approx([(2.05 + 9) / 2])


def shared_errors(seed, n):
    patterns = np.random.default_rng(seed).normal([[50], [0], [0]], [[30], [40], [20]], (3, n))
    return patterns, patterns.T @ patterns + 15**2 * np.eye(n)


def test_the_leading_modes_hold_the_shared_error():
    patterns, covariance = shared_errors(0, 100)
    modes = leading_modes(covariance, 12)
    assert np.linalg.norm(modes @ modes.T - patterns.T @ patterns) < 0.02 * np.linalg.norm(covariance)


@given(st.integers(0, 1000), st.integers(1, 120), st.floats(0, 3000))
def test_steadying_never_adds_drift_or_exceeds_its_price(seed, n, noise):
    covariance, noise = shared_errors(seed, n)[1], np.random.default_rng(seed).uniform(0.2, 2, n) * noise**2
    noisy = covariance + np.diag(noise)
    clean, optimal = (w / w.sum() for w in (np.linalg.solve(c, np.ones(n)) for c in (covariance, noisy)))
    steady, modes = steadier_weights(covariance, noise), leading_modes(covariance, 12)
    assert steady.sum() == pytest.approx(1)
    assert steady @ noisy @ steady <= STEADY_PRICE**2 * optimal @ noisy @ optimal
    assert np.linalg.norm((steady - clean) @ modes) <= np.linalg.norm((optimal - clean) @ modes) + 1e-6


def test_steadying_removes_most_of_the_drift_with_noise():
    patterns, covariance = shared_errors(0, 100)
    optimal = np.linalg.solve(covariance + 300**2 * np.eye(100), np.ones(100))
    steady = steadier_weights(covariance, np.full(100, 300.0**2))
    assert np.linalg.norm(patterns @ steady) < 0.3 * np.linalg.norm(patterns @ optimal / optimal.sum())
