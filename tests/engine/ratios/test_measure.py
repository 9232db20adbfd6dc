from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.estimate import Teff, Use
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.measure import Thermometer, ThermometerSettings
from specstudio.engine.ratios.stability import noise_stability, slope_stability
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.prepare import prepare_spectrum
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium
from specstudio.io.relations.foreign import ColumnMapping
from specstudio.io.relations.native import read_relations, shipped_relations
from specstudio.io.spectra import open_spectra
from specstudio.io.tables import read_table
from specstudio.io.templates import shipped_templates
from tests.thermometry import cepheid_relations, noisy_copies, unseen_cepheids


def thermometer(relations=None, **settings):
    return Thermometer(relations or cepheid_relations(), shipped_templates(), ThermometerSettings(**settings))


def restated(spectrum, **info):
    return replace(spectrum, info=replace(spectrum.info, **info))


@pytest.fixture(scope="module")
def star():
    clean = next(unseen_cepheids(1, "Sim-Fibre"))[0]
    return next(noisy_copies(clean, 300, 1))


def test_raw_spectra_give_the_ratios_that_training_sees(star):
    relations = cepheid_relations()
    prepared = prepare_spectrum(star, 0.0, relations.resolution)
    means = [
        [prepared.flux[(prepared.wave > blue) & (prepared.wave < red)].mean() for blue, red in windows]
        for windows in (relations.numerator, relations.denominator)
    ]
    expected, found = np.divide(*means), thermometer(rv=0.0).measure(star).estimate.ratios.values
    both = np.isfinite(expected + found)
    assert both.sum() > 50
    assert found[both] == pytest.approx(expected[both], abs=3e-4)


def test_velocity_medium_and_continuum_do_not_matter(star):
    expected = thermometer(mask_tellurics=False).measure(star).estimate.value
    moved = replace(star, wave=convert(star.wave, Medium.AIR, Medium.VACUUM) * (1 + 270 / SPEED_OF_LIGHT))
    moved = replace(moved, flux=moved.flux * 1e-15, error=moved.error * 1e-15)
    known = restated(moved, medium=Medium.VACUUM, frame=Frame.BARYCENTRIC)
    unknown = restated(moved, medium=None, frame=None)
    # One velocity absorbs all but 1 km/s of the difference between air and vacuum.
    for spectrum, rv, tolerance in [(known, None, 2), (known, 270.0, 1), (unknown, None, 8)]:
        found = thermometer(rv=rv, mask_tellurics=False).measure(spectrum)
        assert found.estimate.value == pytest.approx(expected, abs=tolerance)
    misplaced = thermometer(mask_tellurics=False).measure(restated(moved, medium=Medium.VACUUM))
    assert misplaced.flags == ("not_at_rest",)
    assert misplaced.estimate.value == pytest.approx(expected, abs=4)


def test_a_coarser_spectrum_is_refused(star):
    with pytest.raises(InputError, match="coarser"):
        thermometer().measure(restated(star, resolution=Resolution(3000)))


@pytest.mark.parametrize("info", [{"medium": None}, {"frame": None}, {"frame": Frame.REST}])
def test_a_given_velocity_that_the_file_leaves_in_doubt_is_measured(star, info):
    moving = restated(replace(star, wave=star.wave * (1 + 60 / SPEED_OF_LIGHT)), frame=Frame.BARYCENTRIC)
    reading = thermometer(rv=35.0).measure(restated(moving, **info))
    assert reading.shift == pytest.approx(60, abs=0.5)
    assert "velocity_measured" in reading.flags


@pytest.mark.parametrize("method", ["covariance", "median", "best"])
@pytest.mark.parametrize("snr", [25, 1000])
def test_statistical_errors_match_the_scatter(method, snr):
    measuring, pulls = thermometer(rv=0.0, combine=method), []
    for seed, (clean, _) in enumerate(unseen_cepheids(4)):
        readings = [measuring.measure(copy) for copy in noisy_copies(clean, snr, 30, seed)]
        pulls.append(
            np.std([r.estimate.value for r in readings], ddof=1)
            / np.mean([r.statistical[0] for r in readings])
        )
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.25)


def test_noise_does_not_bias_the_mean_and_the_default_beats_the_median():
    measuring, errors = thermometer(rv=0.0), {25: [], 1000: []}
    for seed, (clean, teff) in enumerate(unseen_cepheids(12)):
        for snr, count in ((25, 16), (1000, 2)):
            found = [measuring.measure(copy).estimate for copy in noisy_copies(clean, snr, count, seed)]
            errors[snr] += [(each.value - teff, each.median - teff) for each in found]
    assert abs(np.mean(errors[25], axis=0)[0] - np.mean(errors[1000], axis=0)[0]) < 15
    for pairs in errors.values():
        default, median = np.sqrt(np.mean(np.square(pairs), axis=0))
        assert default < median


def test_an_unknown_resolution_passes_only_if_the_lines_are_sharp(star):
    sharp = thermometer().measure(restated(star, resolution=None))
    assert sharp.flags == ("resolution_from_lines",)
    assert sharp.estimate.value == pytest.approx(
        thermometer().measure(star).estimate.value, abs=sharp.errors[0] / 3
    )
    broad = prepare_spectrum(star, 0.0, Resolution(10_000))
    with pytest.raises(InputError, match="resolution of this spectrum is not known"):
        thermometer().measure(restated(broad, resolution=None))


def test_without_errors_the_noise_is_estimated(star):
    noisy = next(noisy_copies(star, 60, 1))
    given, estimated = (thermometer(rv=0.0).measure(each) for each in (noisy, replace(noisy, error=None)))
    assert estimated.statistical == pytest.approx(given.statistical, rel=0.25)


def test_cosmic_rays_and_a_missing_chip_stay_within_the_error(star):
    measuring = thermometer()
    whole = measuring.measure(star)
    heaviest = cepheid_relations().centres[np.argsort(-whole.estimate.weights)[:6], 0]
    flux = star.flux.copy()
    for pixel in np.searchsorted(star.wave, heaviest):
        flux[pixel : pixel + 2] += 2 * flux[pixel - 50 : pixel + 50].max()
    hit = measuring.measure(replace(star, flux=flux))
    assert abs(hit.estimate.value - whole.estimate.value) < hit.statistical[0] < 2 * whole.statistical[0]
    part = measuring.measure(replace(star, flux=np.where(star.wave > 5300, np.nan, star.flux)))
    assert abs(part.estimate.value - whole.estimate.value) < part.errors[0]
    assert np.sum(part.estimate.use == Use.NOT_COVERED) > np.sum(whole.estimate.use == Use.NOT_COVERED)


def test_few_relations_are_flagged_and_none_refused(star):
    best = np.argsort(-thermometer().measure(star).estimate.weights)[:3]
    assert "few_relations" in thermometer(cepheid_relations().take(best)).measure(star).flags
    with pytest.raises(InputError, match="no usable flux"):
        thermometer(rv=0.0).measure(replace(star, flux=star.flux * np.nan))
    with pytest.raises(InputError, match="lies outside"):
        thermometer().measure(replace(star, wave=star.wave + 10_000))


def test_gravity_uses_the_teff_given_with_its_error_or_else_measures_one(star):
    relations = cepheid_relations().take(slice(40))
    gravity = replace(relations, target="logg", unit="dex", predicts=None, joint=None, label_ranges={})
    gravity = replace(gravity, teff_slope=np.full(40, 10.0), teff_pivot=5000.0)
    with pytest.raises(InputError, match="term in Teff"):
        thermometer(gravity).measure(star)
    measuring = replace(thermometer(gravity), wide_set=shipped_relations())
    cool, warm = (measuring.measure(star, teff) for teff in (Teff(5000, 1), Teff(6000, 100)))
    assert warm.estimate.value - cool.estimate.value == pytest.approx(10_000, abs=1)
    assert warm.estimate.systematic - cool.estimate.systematic == pytest.approx(1000**2, rel=0.01)
    found, teff = measuring.measure(star), thermometer(shipped_relations()).measure(star).estimate.value
    assert "teff_measured" in found.flags
    assert found.estimate.value - cool.estimate.value == pytest.approx(10 * (teff - 5000), abs=20)


def test_emission_and_broad_lines_are_named_and_widen_the_errors(star):
    measuring = thermometer(shipped_relations("cepheid"))
    emitting = star.flux * (1 + 6 * np.exp(-0.5 * ((star.wave - 6562.8) / 1.5) ** 2))
    rotating = restated(prepare_spectrum(star, 0.0, Resolution(1500)), resolution=star.info.resolution)
    plain, odd = (
        measuring.measure(star),
        [measuring.measure(s) for s in (replace(star, flux=emitting), rotating)],
    )
    assert "emission" in odd[0].flags and "broad_lines" in odd[1].flags
    assert not {"emission", "broad_lines"} & set(plain.flags)
    assert odd[0].systematic[0] > plain.systematic[0]


def test_a_spectrum_without_lines_is_not_a_confident_star(star):
    found = thermometer(shipped_relations(), rv=0.0).measure(
        replace(star, flux=np.ones_like(star.flux), error=None)
    )
    assert "weak_lines" in found.flags and found.errors[0] > 300


def test_stability_agrees_with_noisy_raw_spectra():
    relations, clean = cepheid_relations(), next(unseen_cepheids(1, "Sim-Fibre"))[0]
    prepared = prepare_spectrum(clean, 0.0, relations.resolution)
    simulated = noise_stability(relations, prepared, snrs=(100.0, 1000.0), draws=120)
    measuring = thermometer(rv=0.0)
    direct = np.array([measuring.measure(copy).estimate.predictions for copy in noisy_copies(clean, 100, 60)])
    assert np.nanmedian(simulated.relation_scatter[0] / direct.std(axis=0)) == pytest.approx(1, abs=0.15)
    assert np.nanmedian(np.divide(*simulated.relation_scatter)) == pytest.approx(10, rel=0.02)

    sloped = slope_stability(relations, prepared, slopes=(0.0, 1e-3))
    expected = 1e-3 * np.subtract(*relations.centres.T)
    assert np.nanmax(np.abs(sloped.ratios[1] / sloped.ratios[0] - 1 - expected)) < 2e-4


@pytest.mark.parametrize(
    "name", ["harps_s1d_sun_ganymede.fits", "gbs_harps_sun_norm.fits", "ascii_2col_uves_sun.txt"]
)
def test_the_shipped_set_gives_the_sun(shared, name):
    reading = thermometer(shipped_relations()).measure(open_spectra(shared / "formats" / name)[0])
    assert (np.abs(reading.estimate.values - [5771, 4.44, 0]) < [40, 0.1, 0.05]).all()
    assert set(reading.flags) <= {"resolution_from_lines"}


@pytest.mark.parametrize(
    ("name", "flag", "word"),
    [
        ("gbs_harps_aldebaran.fits", "too_cool", "cooler"),
        ("harpsn_s1d_gj436.fits", "too_cool", "cooler"),
        ("multispec_tres_iqaur.fits", "too_hot", "hotter"),
        ("iraf_linear_mike_hd140283.fits", "metal_poor", "metal-poor"),
    ],
)
def test_a_users_set_knows_an_outsider_through_the_wide_one(shared, name, flag, word):
    measuring = replace(thermometer(), wide_set=shipped_relations())
    found = measuring.measure(open_spectra(shared / "formats" / name)[0])
    assert flag in found.flags and found.errors[0] > 200
    assert word in RatioFlag(flag).meaning


def test_athos_relations_give_what_athos_gives(shared):
    path = shared / "relations" / "athos_2018_teff.csv"
    relations = read_relations(path, ColumnMapping(set_resolution=45_000, set_medium="air"))
    reading = thermometer(relations).measure(
        open_spectra(shared / "formats" / "harps_s1d_sun_ganymede.fits")[0]
    )
    assert reading.estimate.predictions == pytest.approx(read_table(path)["teff_sun_ganymede"], abs=1)
