"""Priors, several visits, rotation, each element's own windows, and what a row derives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.fit import Fitter, Target
from specstudio.engine.psm.fit_rows import fit_row
from specstudio.engine.psm.fit_settings import FitSettings, Prior
from specstudio.engine.psm.labels import likely_labels, sparse_labels
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, SpectrumStack
from specstudio.engine.table import DataTable
from tests.engine.psm.real import real_stars
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, noisy, table_of, toy_model

STAR = np.array([4800, 2.9, -0.1])
LINES = (6012.0, 6065.0)


def fit(star):
    return Fitter(toy_model(), FitSettings()).fit(star)


def with_sodium(labels, sodium, depths=(0.1, 0.1)):
    lines = sum(depth * np.exp(-(((WAVE - at) / 0.18) ** 2)) for at, depth in zip(LINES, depths, strict=True))
    return flux_of(labels) * np.exp(-np.multiply.outer(10.0**sodium, lines))


@cache
def sodium_model(method="paper", windows=()):
    labels, sodium = draw_labels(60), np.random.default_rng(1).uniform(-0.5, 0.5, 60)
    stack = SpectrumStack(WAVE, with_sodium(labels, sodium), None, INFO)
    settings = BuildSettings(method, order=3, folds=2, max_order=3, label_windows=windows)
    return build_model(stack, table_of(labels).with_columns({"na_h": sodium}), settings).model


@pytest.mark.parametrize(
    "spectrum", [noisy(flux_of(STAR), 0, 30), *real_stars([STAR])], ids=["noise", "physics"]
)
def test_a_prior_is_weighed_against_the_total_error(spectrum):
    free = fit(spectrum)
    value, sigma = free.values[1] + free.errors[1], free.errors[1]
    found = fit(Target([spectrum], [Prior("logg", value, sigma)]))
    assert found.values[1] == pytest.approx(free.values[1] + sigma / 2, abs=0.1 * sigma)
    assert found.errors[1] == pytest.approx(sigma / np.sqrt(2), rel=0.1)
    held = fit(Target([spectrum], [Prior("logg", 2.8)]))
    assert (held.values[1], held.errors[1]) == pytest.approx((2.8, 0))


def test_visits_share_labels_and_keep_their_own_velocities_and_continua():
    visits = [noisy(flux_of(STAR, velocity=v), n, continuum=10.0**n) for n, v in enumerate((-30, 5, 60, 61))]
    elsewhere = replace(visits[0], wave=2 * WAVE)
    found, one = fit(Target([*visits, elsewhere])), fit(visits[0])
    assert np.allclose(found.errors[:3], one.errors[:3] / 2, rtol=0.1)
    assert np.all(np.abs(found.values[:3] - STAR) < 3 * found.errors[:3]) and not found.flags
    velocities = (
        next(note for note in found.notes if note.startswith("velocities")).replace(",", "").split()[1:-1]
    )
    assert np.allclose(np.array(velocities, float), [-30, 5, 60, 61], atol=0.5)
    assert "1 of its spectra have too few pixels to fit" in found.notes


def test_rotation_is_told_from_gaussian_broadening():
    """The star's disc is summed strip by strip, with a limb darkening of 0.6."""
    x = np.linspace(-1, 1, 101)
    weights = 2 * 0.4 * np.sqrt(1 - x**2) + np.pi / 2 * 0.6 * (1 - x**2)
    flux = np.average([flux_of(STAR, velocity=25 * it, broadening=10) for it in x], axis=0, weights=weights)
    found = Fitter(toy_model(), FitSettings(rotation=True)).fit(noisy(flux, 0, 2000))
    assert found.names[3:] == ("rv", "broadening", "vsini")
    assert found.values[3:] == pytest.approx([0, 10, 25], abs=1) and found.errors[-1] < 0.5
    still = Fitter(toy_model(), FitSettings(rotation=True)).fit(noisy(flux_of(STAR), 0, 300))
    assert np.all(still.values[-2:] + still.errors[-2:] < 5)


def test_rest_masks_move_with_the_star():
    moving = noisy(flux_of(STAR, velocity=200), 0)
    curves = Fitter(toy_model(), FitSettings(rest_masks=((6010, 6014),))).fit(moving).curves
    assert np.allclose(
        curves.wave[~curves.used][[0, -1]], np.array([6010, 6014]) * (1 + 200 / SPEED_OF_LIGHT), atol=0.12
    )


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_an_element_changes_the_flux_only_in_its_windows(method):
    model = sodium_model(method, (("na_h", 6011.0, 6013.0), ("na_h", 6064.0, 6066.0)))
    slope = model.gradients(model.centre)[3]
    near = np.abs(WAVE[:, None] - LINES).min(axis=1) <= 1
    assert not slope[~near].any() and slope[near].min() < -0.1
    assert np.abs(model.predict([*STAR, 0.2]) - with_sodium(STAR, 0.2)).max() < 0.01


def test_an_element_is_measured_again_in_its_own_windows():
    blended = noisy(with_sodium(STAR, 0.0, (0.1, 0.14)), 0, 150)
    everywhere = Fitter(sodium_model(), FitSettings(clip=100)).fit(blended)
    own = Fitter(sodium_model(), FitSettings(clip=100, label_windows=(("na_h", 6011, 6013),))).fit(blended)
    assert everywhere.values[3] > 0.06 and abs(own.values[3]) < 0.04
    assert own.statistical_errors[3] == pytest.approx(np.sqrt(2) * everywhere.statistical_errors[3], rel=0.3)
    assert np.array_equal(own.values[:3], everywhere.values[:3])


def test_a_row_has_x_over_fe_and_an_upper_limit_for_an_undetected_element():
    fitter = Fitter(sodium_model(), FitSettings())
    clear, faint = (fitter.fit(noisy(with_sodium(STAR, -0.3), 1, snr)) for snr in (200, 20))
    row, difference = fit_row(clear), np.array([0, 0, -1, 1, 0, 0])
    assert (row["na_fe"], row["e_na_fe"] ** 2) == pytest.approx(
        (clear.values @ difference, difference @ clear.covariance @ difference)
    )
    assert row["e_teff"] == pytest.approx(np.hypot(row["e_teff_stat"], row["e_teff_sys"]))
    assert "upper_na_h" not in row
    assert fit_row(faint)["upper_na_h"] > -0.3 and "not detected: na_h" in fit_row(faint)["notes"]


def test_teff_is_kept_though_most_spectra_lack_it():
    some = np.where(np.arange(20) < 9, 1.0, np.nan)
    table = DataTable({"teff": some, "logg": np.ones(20), "ba_h": some})
    assert (likely_labels(table), sparse_labels(table)) == (["teff", "logg"], ["ba_h"])
