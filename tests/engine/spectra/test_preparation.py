from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.cosmics import find_cosmic_rays, remove_cosmic_rays
from specstudio.engine.spectra.local_noise import noise_at
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.prepare import (
    PrepareSettings,
    common_grid,
    common_resolution,
    prepare_spectrum,
)
from specstudio.engine.spectra.resample import resampler
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sampling import pixel_edges
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, Spectrum, SpectrumInfo
from specstudio.engine.spectra.tellurics import contaminants
from specstudio.io.templates import shipped_templates

PAPER = Resolution(power=5000)
CENTRES = np.random.default_rng(0).uniform(5005, 5095, 60)


def lines(wave, resolution, stretch=1.0):
    """Lines of 30 mÅ with the profile of `resolution`, averaged over each pixel."""
    edges, sigma = pixel_edges(wave)[:, None], resolution.fwhm_at(CENTRES * stretch) / 2.35482
    absorbed = 0.03 * stretch * ndtr((edges - CENTRES * stretch) / sigma).sum(axis=1)
    return 1 - np.diff(absorbed) / np.diff(edges[:, 0])


def spectrum_of(wave, flux, error=None, power=100_000):
    info = SpectrumInfo(medium=Medium.AIR, frame=Frame.TOPOCENTRIC, resolution=Resolution(power=power))
    return Spectrum(wave, flux, error, info)


def test_air_and_vacuum_match_the_published_lines():
    vacuum, air = np.array([3934.777, 5891.583, 8544.438]), np.array([3933.663, 5889.951, 8542.091])
    assert convert(vacuum, Medium.VACUUM, Medium.AIR) == pytest.approx(air, abs=2e-3)
    back = convert(convert(air, Medium.AIR, Medium.VACUUM), Medium.VACUUM, Medium.AIR)
    assert back == pytest.approx(air, abs=1e-6)


def test_the_default_grid_is_the_papers():
    grid = common_grid(PAPER)
    assert np.log10(grid) == pytest.approx(np.log10(3800) + 2.7e-5 * np.arange(13_333), abs=1e-12)
    assert len(common_grid(Resolution(power=20_000))) == pytest.approx(4 * 13_333, abs=4)


@pytest.mark.parametrize(
    "target", [PAPER, Resolution(fwhm=1.35), Resolution(table=((4900, 0.8), (5200, 2.0)))], ids=str
)
@pytest.mark.parametrize(("step", "power"), [(0.01, 100_000), (0.08, 20_000), (0.2, 8000)])
def test_degrading_gives_the_closed_form(target, step, power):
    wave = np.arange(4990, 5115, step)
    raw = spectrum_of(wave, lines(wave, Resolution(power=power), 1 + 90 / SPEED_OF_LIGHT), power=power)
    prepared = prepare_spectrum(raw, 90.0, target, PrepareSettings(remove_cosmic_rays=False))
    inside = (prepared.wave > 5000) & (prepared.wave < 5100)
    expected = lines(prepared.wave, target)[inside]
    assert np.ptp(expected) > 0.05
    assert prepared.flux[inside] == pytest.approx(expected, abs=4e-4 if step < 0.1 else 1.5e-3)


@given(st.integers(0, 1000), st.floats(0.3, 7))
def test_binning_conserves_flux_on_any_grid(seed, width):
    rng = np.random.default_rng(seed)
    wave, flux = 5000 + np.cumsum(rng.uniform(0.7, 1.3, 200)), rng.uniform(0, 5, 200)
    edges, bins = pixel_edges(wave), np.arange(5010, 5150, width)
    expected = np.diff(np.interp(bins, edges, np.r_[0, np.cumsum(flux * np.diff(edges))])) / width
    binned = resampler(wave, bins[:-1], bins[1:], np.zeros(len(bins) - 1)).mean(flux)
    assert binned == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("step", "power"), [(0.01, 100_000), (0.15, 12_000), (0.4, 5000)])
def test_errors_match_the_scatter_even_in_cgs_units(step, power):
    wave = np.arange(4000, 6000, step)
    error = np.full(len(wave), 1e-26)
    flux = 1e-24 + error * np.random.default_rng(1).standard_normal(len(wave))
    prepared = prepare_spectrum(spectrum_of(wave, flux, error, power), 0.0, PAPER)
    assert np.nanstd((prepared.flux.astype(float) - 1e-24) / prepared.error) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("as_jump", [False, True])
@pytest.mark.parametrize("step", [0.01, 0.2])
def test_a_gap_blanks_the_kernels_that_it_cuts_and_no_others(as_jump, step):
    wave = np.arange(4990, 5110, step)
    gap = (wave > 5040) & (wave < 5050)
    flux = np.where(gap, np.nan, 1.0)
    kept = ~gap if as_jump else slice(None)
    prepared = prepare_spectrum(spectrum_of(wave[kept], flux[kept]), 0.0, PAPER)
    distance = np.abs(prepared.wave - 5045)
    assert np.isnan(prepared.flux[distance < 6]).all()
    assert prepared.flux[(distance > 8.5) & (distance < 50)] == pytest.approx(1, abs=1e-5)


def test_scattered_bad_pixels_do_not_blank_the_spectrum():
    wave = np.arange(4990, 5110, 0.01)
    whole = lines(wave, Resolution(power=100_000))
    holed = np.where(np.random.default_rng(0).random(len(wave)) < 0.01, np.nan, whole)
    expected, found = (prepare_spectrum(spectrum_of(wave, flux), 0.0, PAPER).flux for flux in (whole, holed))
    assert found == pytest.approx(expected, abs=2e-3, nan_ok=True)


def test_a_vacuum_spectrum_comes_out_in_air():
    wave = np.arange(4990, 5110, 0.01)
    in_air = spectrum_of(wave, lines(wave, Resolution(power=100_000)))
    in_vacuum = Spectrum(
        convert(wave, Medium.AIR, Medium.VACUUM),
        in_air.flux,
        None,
        replace(in_air.info, medium=Medium.VACUUM),
    )
    expected, found = (prepare_spectrum(each, 0.0, PAPER).flux for each in (in_air, in_vacuum))
    assert np.nanmax(np.abs(found - expected)) < 1e-4


def test_what_is_not_known_is_not_guessed():
    wave = np.arange(4990, 5110, 0.1)
    raw = spectrum_of(wave, np.ones(len(wave)), power=20_000)
    for change, message in [
        ({"resolution": None}, "resolution"),
        ({"resolution": Resolution(power=2000)}, "coarser"),
        ({"medium": None}, "air or vacuum"),
    ]:
        with pytest.raises(InputError, match=message):
            prepare_spectrum(replace(raw, info=replace(raw.info, **change)), 0.0, PAPER)
    unknown_medium = replace(raw, info=replace(raw.info, medium=None))
    assert np.isfinite(prepare_spectrum(unknown_medium, 0.0, PAPER, measured=True).flux).any()


def test_the_common_resolution_is_the_coarsest_at_each_wavelength():
    def common(*resolutions):
        return common_resolution(SpectrumInfo(resolution=each) for each in resolutions)

    assert common(Resolution(power=115_000), None) == PAPER
    assert common(Resolution(power=115_000), Resolution(power=1800)) == Resolution(power=1800)
    assert common(Resolution(fwhm=1.35)).fwhm_at(np.array([4000.0, 8000])) == pytest.approx(
        [1.35, 1.6], abs=1e-4
    )


def test_tellurics_are_masked_where_they_were_observed():
    wave = np.arange(7500, 7800, 0.05)
    raw = spectrum_of(wave, np.ones(len(wave)))
    prepared = prepare_spectrum(raw, 400.0, PAPER, PrepareSettings(mask_tellurics=True))
    masked = prepared.wave[np.isnan(prepared.flux) & (np.abs(prepared.wave - 7640) < 100)]
    assert masked[[0, -1]] * (1 + 400 / SPEED_OF_LIGHT) == pytest.approx([7592, 7700], abs=2.5)
    assert contaminants(5889, 5891) == ["weak telluric H₂O", "interstellar Na I D2"]
    assert contaminants(5000, 5002) == []


@pytest.mark.parametrize("template", shipped_templates(), ids=lambda template: template.name)
def test_cosmic_rays_go_and_lines_stay(template):
    rng = np.random.default_rng(0)
    clean = template.spectrum
    assert len(find_cosmic_rays(clean)) == 0
    noisy = replace(clean, flux=clean.flux + rng.normal(0, 0.02, len(clean.flux)))
    assert len(find_cosmic_rays(noisy)) <= 5
    hit = rng.choice(np.flatnonzero(np.isfinite(clean.flux))[50:-50:400], 40, replace=False)
    flux = noisy.flux.copy()
    flux[hit] += rng.uniform(1.5, 30, 40)
    flux[hit[:20] + 1] += 1.5
    assert np.nanmax(remove_cosmic_rays(replace(clean, flux=flux)).flux - noisy.flux) < 0.5


def test_a_resolved_emission_line_is_no_cosmic_ray():
    wave = np.arange(5000, 5020, 0.01)
    flux = 1 + 5 * np.exp(-0.5 * ((wave - 5010) / (5010 / 100_000 / 2.355)) ** 2)
    assert len(find_cosmic_rays(spectrum_of(wave, flux))) == 0


def test_noise_is_told_from_lines():
    clean = shipped_templates()[1].spectrum
    noisy = replace(clean, flux=clean.flux + np.random.default_rng(0).normal(0, 0.01, len(clean.flux)))
    assert np.median(noise_at(noisy, np.arange(15_000, 40_000, 100))) == pytest.approx(0.01, rel=0.1)
