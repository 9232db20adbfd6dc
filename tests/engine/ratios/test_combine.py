from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.combine import weighted_median
from specstudio.engine.ratios.estimate import Estimator, Ratios, Teff
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium
from specstudio.io.relations.joint import joint_from_covariance


def plain_set(n, **fields):
    """Each relation's value is its ratio."""
    windows = 5000 + 10 * np.arange(n)[:, None] + np.array([0.0, 1])
    return RelationSet(
        windows, windows + 3, np.tile([0.0, 1], (n, 1)), Resolution(5000), Medium.AIR, **fields
    )


def combine(predictions, relations, method=None, best_n=20):
    return Estimator(relations, method, best_n).values(Ratios.exact(predictions))


def with_old_weights(relations, covariance, shrinkage):
    old = {"target": "teff", "shrinkage": shrinkage, "tilt_range": (3000, 7000)}
    return replace(
        relations, joint=joint_from_covariance(covariance, old | {"label_ranges": {}, "cross_validated": {}})
    )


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


def test_ratios_far_out_of_range_are_not_used():
    relations = replace(plain_set(3), ratio_min=np.array([1, 1, np.nan]), ratio_max=np.array([2, 2, np.nan]))
    assert combine(np.array([[2.05, 2.2, 9]]), relations) == pytest.approx([(2.05 + 9) / 2])


def test_the_error_of_a_teff_goes_into_a_median_with_a_term_in_it():
    relations = plain_set(
        5, target="logg", precision=np.full(5, 0.3), teff_slope=np.full(5, 2e-3), teff_pivot=5000.0
    )
    estimate = Estimator(relations).estimate(Ratios.exact(np.full(5, 3.0)), Teff(5500.0, 200.0))
    assert (estimate.value, np.sqrt(estimate.systematic[0, 0])) == pytest.approx((4, np.hypot(0.3, 0.4)))


@given(st.integers(0, 1000), st.floats(0.1, 1))
def test_format_1s_covariance_gives_the_closed_form_on_what_is_covered(seed, shrinkage):
    rng = np.random.default_rng(seed)
    residuals = np.outer(rng.standard_normal(50), rng.uniform(0, 100, 8)) + rng.normal(0, 20, (50, 8))
    moment, covered = residuals.T @ residuals / 50, rng.random(8) < 0.7
    covered[0] = True
    shrunk = (1 - shrinkage) * moment + shrinkage * np.diag(np.diag(moment))
    weights = np.linalg.solve(shrunk[covered][:, covered], np.ones(covered.sum()))
    values = np.where(covered, 5000 + rng.normal(0, 5, 8), np.nan)
    found = combine(values[None], with_old_weights(plain_set(8), moment, shrinkage))[0]
    assert found == pytest.approx(weights @ values[covered] / weights.sum(), abs=0.1)
