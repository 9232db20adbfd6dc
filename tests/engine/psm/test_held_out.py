"""Errors are quoted from stars that the model has not seen, however often each star was observed."""

from functools import cache

import numpy as np
import pytest

from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.spectra.spectrum import SpectrumStack
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, library, table_of, toy_model

N_STARS, VISITS, PIXELS = 70, 4, np.s_[:200]
STAR = np.repeat(np.arange(N_STARS), VISITS)


def stars(count, seed):
    """Each differs from its labels in a way of its own, which a model can only learn by heart."""
    labels = draw_labels(count, seed)
    own = np.random.default_rng(seed).normal(0, 0.004, (count, len(WAVE)))
    return labels, (flux_of(labels) + own)[:, PIXELS]


@cache
def built(method, naming, shuffled=False):
    labels, flux = stars(N_STARS, 0)
    random = np.random.default_rng(1)
    labels = labels[STAR] + random.normal(0, [0.1, 1e-4, 1e-4], (len(STAR), 3))
    flux = flux[STAR] + random.normal(0, 5e-4, flux[STAR].shape)
    spellings = ["HD {}", "hd{}", "HD_{:06}", "HD  {}"] * N_STARS
    names = {
        "spelt": {"star": np.array([form.format(n + 1) for form, n in zip(spellings, STAR, strict=True)])},
        "placed": {"ra": 1.0 + STAR, "dec": 0.5 * STAR},
        "nameless": {},
    }[naming]
    order = random.permutation(len(STAR)) if shuffled else np.arange(len(STAR))
    stack, table = SpectrumStack(WAVE[PIXELS], flux, None, INFO), table_of(labels).with_columns(names)
    return build_model(
        stack.take(order), table.take(order), BuildSettings(method, order=4, folds=5, max_order=4)
    )


@pytest.mark.parametrize("method", ["auto", "paper"])
@pytest.mark.parametrize("naming", ["spelt", "placed", "nameless"])
def test_the_error_from_four_visits_of_each_star_is_that_on_new_stars(method, naming):
    build, (labels, flux) = built(method, naming), stars(500, 2)
    assert str(build.stars).startswith("280 spectra of 70 stars")
    assert build.model.error.mean_abs == pytest.approx(
        np.abs(build.model.predict(labels) - flux).mean(), rel=0.25
    )


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_neither_order_nor_names_change_a_model(method):
    first, second = built(method, "spelt").model, built(method, "nameless", shuffled=True).model
    assert np.array_equal(first.coefficients, second.coefficients)
    assert np.array_equal(first.error.modes, second.error.modes)
    assert np.array_equal(first.error.label_covariance, second.error.label_covariance)


def test_a_star_is_left_out_whole_in_closed_form():
    stack, labels = library(36)
    names = np.repeat(np.arange(20), [3] * 6 + [2] * 4 + [1] * 10).astype(str)
    build = build_model(stack, labels.with_columns({"star": names}), BuildSettings("paper"))
    design = np.prod(build.model.scaled(draw_labels(36))[:, None] ** build.model.exponents, axis=2)
    for row, residual in zip(build.rows, build.residuals, strict=True):
        others = names != names[row]
        plain = design[row] @ np.linalg.lstsq(design[others], stack.flux[others])[0]
        assert np.allclose(residual, plain - stack.flux[row], atol=2e-6)


def test_one_name_for_a_whole_grid_is_no_star():
    stack, labels = library(20)
    named = labels.with_columns({"object": np.full(20, "synthetic")})
    assert build_model(stack, named, BuildSettings("paper")).model.n_stars == 20


def test_training_stars_are_known_again_by_name_place_or_labels():
    labels = draw_labels(N_STARS)[:3] + np.array([60, 0.1, 0.05])
    spelt, placed = built("paper", "spelt").model, built("paper", "placed").model
    for model, columns in [
        (spelt, {"object": np.array(["HD1", "HD 999", "hd 3"])}),
        (placed, {"ra": np.array([1, 200, 3.0001]), "dec": np.array([0, 0, 1.0])}),
    ]:
        assert model.was_trained_on(table_of(labels).with_columns(columns)).tolist() == [True, False, True]
    assert toy_model().was_trained_on(table_of(draw_labels(5) + np.array([0.1, 0, 0]))).all()
