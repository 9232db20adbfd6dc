from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.demo.survey import simulate_survey
from specstudio.engine.errors import InputError
from specstudio.engine.spectra.barycentric import barycentric_correction, shift_from_barycentric
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, Site, Spectrum, SpectrumInfo
from specstudio.engine.spectra.velocity import measure_velocity
from specstudio.io.spectra import ReadOptions, open_spectra, write_spectrum
from specstudio.io.tables import read_table
from specstudio.io.templates import read_templates, shipped_templates

TEMPLATES = shipped_templates()
LA_SILLA = Site(-70.7375, -29.2575, 2400)


def star(velocity, template=1, noise=0.0, seed=0, pixels=slice(15_000, 25_000), **info):
    """A template, moving, under a blaze."""
    rest = TEMPLATES[template].spectrum
    wave = rest.wave[pixels] * (1 + velocity / SPEED_OF_LIGHT)
    blaze = 3e-14 * (1.2 + np.sin(wave / 9))
    flux = blaze * (rest.flux[pixels] + np.random.default_rng(seed).normal(0, noise, len(wave)))
    return Spectrum(wave, flux, None, replace(rest.info, **{"frame": Frame.BARYCENTRIC, **info}))


@given(st.floats(-550, 550), st.integers(0, 2))
def test_any_shift_comes_back_to_a_thirtieth_of_a_pixel(velocity, template):
    found = measure_velocity(star(velocity, template), TEMPLATES)
    assert found.rv == pytest.approx(velocity, abs=0.15)
    assert (found.template, found.flags) == (TEMPLATES[template].name, ())
    assert found.lags[np.argmax(found.correlation)] == pytest.approx(velocity, abs=2.6)


@pytest.mark.parametrize(("teff", "name"), [(5240, "4800 K"), (5260, "5800 K"), (6010, "6600 K")])
def test_teff_picks_the_papers_template(teff, name):
    assert measure_velocity(star(0), TEMPLATES, teff=teff).template == name


def test_errors_match_the_scatter():
    found = [measure_velocity(star(12.3, noise=0.2, seed=seed), TEMPLATES) for seed in range(100)]
    assert np.std([(each.rv - 12.3) / each.error for each in found]) == pytest.approx(1, abs=0.25)


def test_raw_simulated_cepheids():
    survey = simulate_survey(40, 8, seed=3)
    errors = [measure_velocity(each, TEMPLATES).rv for each in survey.spectra()] - survey.labels["rv"]
    assert np.abs(errors).max() < 0.5


def test_bad_peaks_are_flagged():
    noise = replace(star(0), flux=np.random.default_rng(0).normal(1, 0.1, 10_000))
    assert "weak_peak" in measure_velocity(noise, TEMPLATES).flags
    single = star(0)
    double = measure_velocity(replace(single, flux=single.flux + np.roll(single.flux, 20)), TEMPLATES)
    assert "rival_peak" in double.flags
    assert not measure_velocity(star(900), TEMPLATES).good_peak


def test_tellurics_do_not_draw_the_peak():
    red = star(60, pixels=slice(40_500, 43_500), frame=Frame.TOPOCENTRIC)
    band = (red.wave > 7594) & (red.wave < 7698)
    flux = np.where(band, red.flux * np.roll(TEMPLATES[1].spectrum.flux[40_500:43_500], -1) ** 8, red.flux)
    assert measure_velocity(replace(red, flux=flux), TEMPLATES).shift == pytest.approx(60, abs=0.2)


@pytest.mark.parametrize(
    ("mjd", "ra", "dec"), [(54203.4, 255.0, -22.0), (58779.83, 337.29, 58.42), (44500.1, 5, -70)]
)
def test_the_barycentric_correction_is_astropys(mjd, ra, dec):
    from astropy.coordinates import EarthLocation, SkyCoord
    from astropy.time import Time
    from astropy.utils import iers

    site = EarthLocation.from_geodetic(LA_SILLA.longitude, LA_SILLA.latitude, LA_SILLA.height)
    with iers.conf.set_temp("auto_download", False):
        expected = SkyCoord(ra, dec, unit="deg").radial_velocity_correction(
            obstime=Time(mjd, format="mjd"), location=site
        )
    assert barycentric_correction(mjd, ra, dec, LA_SILLA) == pytest.approx(
        expected.to_value("km/s"), abs=0.01
    )


def test_the_correction_is_applied_exactly_once():
    place = {"mjd": 54203.4, "ra": 255.0, "dec": -22.0, "site": LA_SILLA}
    berv = barycentric_correction(**place)
    topocentric = star(-berv + 10, frame=Frame.TOPOCENTRIC, **place)
    for spectrum in (
        topocentric,
        star(10, berv=berv, **place),
        star(10 - berv, frame=Frame.TOPOCENTRIC, berv=berv),
    ):
        assert measure_velocity(spectrum, TEMPLATES).rv == pytest.approx(10, abs=0.15)
    assert shift_from_barycentric(10, topocentric.info) == pytest.approx(10 - berv, abs=0.01)


@pytest.mark.parametrize(
    ("info", "flag"),
    [
        ({"frame": None}, "frame_unknown"),
        ({"frame": Frame.TOPOCENTRIC}, "no_barycentric_correction"),
        ({"medium": None}, "medium_unknown"),
    ],
)
def test_what_is_not_known_gives_a_shift_but_no_velocity(info, flag):
    found = measure_velocity(star(20, **info), TEMPLATES)
    assert np.isnan(found.rv)
    assert found.shift == pytest.approx(20, abs=0.15)
    assert found.flags == (flag,)


def test_vacuum_wavelengths():
    moving = star(20, medium=Medium.VACUUM)
    moving = replace(moving, wave=convert(moving.wave, Medium.AIR, Medium.VACUUM))
    assert measure_velocity(moving, TEMPLATES).rv == pytest.approx(20, abs=0.15)


@pytest.mark.parametrize(
    "spectrum",
    [
        Spectrum(np.linspace(15_000, 16_000, 4000), np.ones(4000), None, SpectrumInfo()),
        replace(star(0), flux=np.full(10_000, np.nan)),
        replace(star(0), flux=-star(0).flux),
        star(0, pixels=slice(5)),
        Spectrum(np.linspace(5000, 5000.01, 100), np.ones(100), None, SpectrumInfo()),
    ],
)
def test_unusable_spectra_are_refused(spectrum):
    with pytest.raises(InputError):
        measure_velocity(spectrum, TEMPLATES)


def test_the_users_own_template(tmp_path):
    write_spectrum(tmp_path / "own.fits", star(0, frame=Frame.REST))
    assert measure_velocity(star(-33), read_templates(tmp_path / "own.fits")).rv == pytest.approx(
        -33, abs=0.15
    )
    write_spectrum(tmp_path / "moving.fits", star(10))
    with pytest.raises(InputError, match="at rest"):
        read_templates(tmp_path / "moving.fits")


def test_gj_436_from_three_spectrographs(shared):
    """ELODIE's wavelengths are topocentric, the others' barycentric."""
    for name in ("elodie", "harpsn", "sophie"):
        spectrum = open_spectra(shared / "formats" / f"{name}_s1d_gj436.fits")[0]
        assert measure_velocity(spectrum, TEMPLATES).rv == pytest.approx(9.6, abs=0.5)


def test_delta_cep_follows_the_1980_curve(shared):
    def harmonics(mjd):
        angle = 2 * np.pi * np.outer(np.asarray(mjd) / 5.36627863, np.arange(7))
        return np.hstack([np.cos(angle), np.sin(angle[:, 1:])])

    series = read_table(shared / "cepheids" / "series" / "delta_Cep.csv")
    series = series.take(series["quantity"] == "rv")
    curve = np.linalg.lstsq(harmonics(series["mjd"]), series["value"])[0]
    files = sorted((shared / "cepheids" / "delta_cep_spectra").iterdir())
    spectra = [open_spectra(file, ReadOptions(ra=337.2928, dec=58.4152))[0] for file in files]
    found = [measure_velocity(spectrum, TEMPLATES) for spectrum in spectra]
    assert len(found) == 36
    assert not any(each.flags for each in found)
    assert np.std([each.rv for each in found] - harmonics([each.info.mjd for each in spectra]) @ curve) < 2
