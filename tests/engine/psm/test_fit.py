from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares

from specstudio.engine.errors import InputError
from specstudio.engine.psm.build import BuildSettings, build_model
from specstudio.engine.psm.fit import Fitter, best_of
from specstudio.engine.psm.fit_settings import FitSettings, Limit
from specstudio.engine.psm.information import cramer_rao, label_limits
from specstudio.engine.psm.results import FitFlag
from specstudio.engine.ranges import inside
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium, Spectrum, SpectrumStack
from tests.engine.psm.toy import HALF_RANGE, INFO, WAVE, draw_labels, flux_of, noisy, table_of, toy_model

STAR = np.array([4800, 2.9, -0.1])
ALONE = FitSettings(nuisance="none")
BOTH_PATHS = pytest.mark.parametrize("settings", [ALONE, FitSettings()], ids=["labels", "nuisance"])


def fit(spectrum, settings=FitSettings(), model=None):
    return Fitter(model or toy_model(), settings).fit_all([spectrum])[0]


def assert_recovers(found, truth=STAR):
    assert np.all(np.abs(found.values[: len(truth)] - truth) < 4 * found.errors[: len(truth)])
    assert np.all(found.errors[:3] < 0.1 * HALF_RANGE)


def test_paper_fits_reach_the_minimum_that_scipy_finds():
    model, stars = toy_model("paper"), draw_labels(5, seed=2, reach=0.8)
    random = np.random.default_rng(0)
    spectra = [
        noisy(flux_of(star), i, snr=random.uniform(30, 120, len(WAVE))) for i, star in enumerate(stars)
    ]
    fitter = Fitter(model, replace(ALONE, model_error="ignore"))
    for spectrum, star, found in zip(spectra, stars, fitter.fit_all(spectra), strict=True):
        plain = least_squares(
            lambda at, s=spectrum: (model.predict(at) - s.flux) / s.error, star, x_scale=HALF_RANGE
        )
        assert found.chi2_reduced * (len(WAVE) - 3) == pytest.approx(2 * plain.cost, abs=0.02)
        expected = np.sqrt(np.linalg.inv(plain.jac.T @ plain.jac).diagonal() * max(found.chi2_reduced, 1))
        assert np.allclose(found.errors, expected, rtol=0.03)
        assert np.allclose(fitter.fit(spectrum).values, found.values, atol=0.1 * found.errors)


@pytest.mark.parametrize(("method", "snr"), [("auto", 100), ("paper", 1000)])
def test_uncertainties_match_the_scatter_even_where_the_model_is_the_limit(method, snr):
    stars = draw_labels(200, seed=4, reach=0.95)
    fits = Fitter(toy_model(method), ALONE).fit_all([noisy(flux_of(s), i, snr) for i, s in enumerate(stars)])
    pulls = (np.array([found.values for found in fits]) - stars) / [found.errors for found in fits]
    assert np.allclose(pulls.std(axis=0), 1, atol=0.25)


def test_nuisance_errors_are_the_cramer_rao_bound_and_match_the_scatter():
    truth, tilt = np.r_[STAR, -43.0, 14.0], np.linspace(-1, 1, len(WAVE))

    def observed(at):
        return flux_of(at[:3], velocity=at[3], broadening=at[4])

    spectra = [noisy(observed(truth), seed, continuum=3e-14 * (1 + 0.2 * tilt)) for seed in range(80)]
    fits = Fitter(toy_model(), FitSettings(continuum_order=1)).fit_all(spectra)
    steps = np.diag([1, 1e-3, 1e-3, 1e-2, 1e-2])
    gradients = [(observed(truth + step) - observed(truth - step)) / (2 * step.sum()) for step in steps]
    gradients += [observed(truth) * chip * tilt**power for chip in (tilt < 0, tilt > 0) for power in (0, 1)]
    bound = cramer_rao(np.array(gradients), 0.01)[:5]
    assert np.allclose(np.mean([found.errors for found in fits], axis=0), bound, rtol=0.08)
    assert np.allclose(
        np.sqrt(np.mean([(found.values - truth) ** 2 for found in fits], axis=0)), bound, rtol=0.25
    )
    assert not any(found.flags for found in fits)


@pytest.mark.parametrize(
    ("resolution", "step"), [(Resolution(60_000), 0.03), (Resolution(9000), 0.2), (Resolution(fwhm=0.6), 0.2)]
)
def test_any_grid_medium_and_resolution(resolution, step):
    air = np.arange(5990, 6100, step)
    flux = flux_of(STAR, air, velocity=120, power=air / resolution.fwhm_at(air))
    info = replace(INFO, medium=Medium.VACUUM, resolution=resolution)
    found = fit(noisy(flux, 0, 200, convert(air, Medium.AIR, Medium.VACUUM), info, continuum=900))
    assert_recovers(found, np.r_[STAR, 120])
    assert found.values[4] < 6
    assert not found.flags


def test_a_model_on_a_linear_grid_with_a_gap():
    wave, stars = np.arange(6000, 6085, 0.07), draw_labels(60)
    flux = np.where((wave > 6010) & (wave < 6012), np.nan, flux_of(stars, wave))
    settings = BuildSettings(method="paper", order=4)
    model = build_model(SpectrumStack(wave, flux, None, INFO), table_of(stars), settings).model
    assert_recovers(fit(noisy(flux_of(STAR, velocity=20), 0, 300), model=model), np.r_[STAR, 20])


@BOTH_PATHS
def test_bad_pixels_do_not_drag_the_fit(settings):
    clean = noisy(flux_of(STAR), 1)
    flux, error = clean.flux.copy(), clean.error.copy()
    flux[10::40] += np.resize([1e5, 0.5, -0.4, 30], 20)
    flux[300:320], error[500:510], flux[500:510] = np.nan, 0, 7
    found, expected = fit(replace(clean, flux=flux, error=error), settings), fit(clean, settings)
    assert 17 <= found.n_clipped <= 20
    assert np.all(np.abs(found.values - expected.values) < expected.errors)
    assert not found.flags


@BOTH_PATHS
def test_noise_is_estimated_when_there_are_no_errors(settings):
    spectrum = noisy(flux_of(STAR), 2, snr=50)
    found = fit(replace(spectrum, error=None), settings)
    assert np.allclose(found.errors[:3], fit(spectrum, settings).errors[:3], rtol=0.15)


@BOTH_PATHS
def test_fixed_and_bounded_parameters(settings):
    limits = Limit("teff", 4800, 4800), Limit("logg", high=2.8)
    found = fit(noisy(flux_of(STAR), 3), replace(settings, limits=limits))
    assert found.values[:2] == pytest.approx([4800, 2.8])
    assert (found.errors[0], found.at_bounds) == (0, ("logg",))
    assert FitFlag.AT_BOUND in found.flags


@BOTH_PATHS
def test_masks_and_windows_choose_the_pixels(settings):
    spectrum = noisy(flux_of(STAR) * np.where(WAVE < 6015, 0.97, 1), 4)
    for chosen in ({"masks": ((6016, 5000),)}, {"windows": ((6016, 6030), (6020, 7000))}):
        found = fit(spectrum, replace(settings, **chosen))
        assert_recovers(found)
        assert np.sum(WAVE > 6016) - 12 <= found.n_pixels <= np.sum(WAVE > 6016)


@BOTH_PATHS
def test_flags(settings):
    assert FitFlag.OUTSIDE_TRAINING in fit(noisy(flux_of([5600, 2.5, -0.3]), 0), settings).flags
    assert FitFlag.POOR_FIT in fit(noisy(flux_of(STAR)[::-1], 0), settings).flags


def test_running_out_of_iterations_and_an_unknown_medium_are_flagged():
    spectrum = noisy(
        flux_of(STAR, WAVE[1:], broadening=25), 0, wave=WAVE[1:], info=replace(INFO, medium=None)
    )
    assert {FitFlag.NO_CONVERGENCE, FitFlag.MEDIUM_ASSUMED} <= set(
        fit(spectrum, FitSettings(max_iterations=1)).flags
    )


@BOTH_PATHS
def test_spectra_that_cannot_be_fitted_get_a_reason_and_useless_ones_a_flag(settings):
    fluxes = [np.nan * WAVE, flux_of(STAR), 0 * WAVE, -flux_of(STAR), 1e30 * flux_of(STAR)[::-1]]
    spectra = [Spectrum(WAVE * 2, flux_of(STAR)), *(Spectrum(WAVE, flux, 0.01 + 0 * WAVE) for flux in fluxes)]
    elsewhere, empty, good, *useless = Fitter(toy_model(), settings).fit_all(spectra)
    assert "too few to fit" in str(elsewhere)
    assert isinstance(empty, InputError)
    assert_recovers(good)
    assert all(found.flags for found in useless)


def test_every_iteration_is_shown():
    steps = []
    final = Fitter(toy_model(), FitSettings()).fit(
        noisy(flux_of(STAR, velocity=30, broadening=25), 0), steps.append
    )
    assert len(steps) == final.iterations >= 3
    assert steps[0].chi2_reduced > 3 * steps[-1].chi2_reduced
    assert np.array_equal(steps[-1].curves.model, final.curves.model)


def test_the_model_that_knows_the_star_is_chosen():
    stars = draw_labels(120)
    models = [
        build_model(
            SpectrumStack(WAVE, flux_of(part), None, INFO), table_of(part), BuildSettings("paper")
        ).model
        for part in (stars[stars[:, 2] < -0.3], stars[stars[:, 2] > -0.3])
    ]
    for expected, feh in enumerate((-0.7, 0.1)):
        spectrum = noisy(flux_of([5000, 2.5, feh]), 0)
        assert best_of([fit(spectrum, model=model) for model in models]) == expected
    assert best_of([InputError(), fit(spectrum)]) == 1


def test_bounds_scale_with_noise_and_loosen_in_windows():
    model = toy_model()
    assert np.allclose(label_limits(model, 50), 2 * label_limits(model, 100))
    assert np.all(label_limits(model, 100, inside(WAVE, ((6000, 6020),))) > label_limits(model, 100))
    assert np.allclose(
        label_limits(model, 100), fit(noisy(flux_of(model.centre), 0), ALONE).errors, rtol=0.15
    )
