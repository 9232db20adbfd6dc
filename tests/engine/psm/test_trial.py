import numpy as np
import pytest

from specstudio.engine.psm.trial import Trial

FITTED = np.linspace(4000, 8000, 400)[:, None]
ASKED = np.array([[4500.0], [7000.0]])


def trial(far_off, misfit=1.0):
    """Stars with errors of 100 K, but for some whose known Teff is 3000 K higher."""
    known = FITTED + np.random.default_rng(0).normal(0, 100, FITTED.shape)
    known[far_off] += 3000
    misfits, errors = np.ones(400), np.full(FITTED.shape, 70.0)
    misfits[far_off] = misfit
    return Trial(np.arange(400), known, FITTED, errors, errors, misfits, np.zeros(400), np.zeros(400, bool))


@pytest.mark.parametrize(
    ("stars", "confusable"),
    [
        (trial(slice(285, 315, 5)), [False, True]),
        (trial(slice(285, 300, 5)), [False, False]),
        (trial(slice(0, 400, 8)), [False, False]),
        (trial(slice(285, 315, 5), misfit=20), [False, False]),
    ],
    ids=["six together", "too few", "wrong labels everywhere", "flagged as poor anyway"],
)
def test_only_a_cluster_of_stars_that_fit_well_and_lie_far_off_is_confusable(stars, confusable):
    assert stars.is_confusable(ASKED).tolist() == confusable
