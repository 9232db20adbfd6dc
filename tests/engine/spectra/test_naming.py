from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.ratios.hints import window_contents
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.naming import NamedLines
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sightline import Drift, Sightline
from specstudio.engine.spectra.spectrum import Frame, Medium, SpectrumInfo
from specstudio.io.line_names import naming_list
from specstudio.io.spectra import open_spectra
from specstudio.project.home import new_unnamed_project
from specstudio.project.sightlines import observed_sightline

AT_REST = SpectrumInfo(medium=Medium.AIR, frame=Frame.REST, resolution=Resolution(power=60_000))
C = 299_792.458
SUN = {"teff": 5772, "logg": 4.44}


def features(sight, wave, flux=None):
    return NamedLines(naming_list(), sight, wave, flux).within(0, np.inf, 0, 10_000)


def places(sight, wave, flux=None):
    return {it.text.rstrip("+?"): (it.blue + it.red) / 2 for it in features(sight, wave, flux)}


def sure(sight, wave, flux=None):
    found = features(sight, wave, flux)
    return {it.text.rstrip("+") for it in found if it.blue == it.red and not it.text.endswith("?")}


@pytest.fixture
def observed(shared):
    def look(pattern, change=lambda spectrum: spectrum, **labels):
        spectrum = change(next(iter(open_spectra(min(shared.glob(pattern))))))
        with new_unnamed_project() as project:
            sight = observed_sightline(project, spectrum, labels)
        return sight, places(sight, spectrum.wave, spectrum.flux), spectrum

    return look


def deepest_near(spectrum, wave, reach):
    near = np.abs(spectrum.wave - wave) < reach
    return spectrum.wave[near][np.nanargmin(spectrum.flux[near])]


@pytest.mark.parametrize(
    ("wave", "solar"),
    [(6173.33, 68), (6149.25, 36), (6126.22, 22), (6141.71, 115), (5889.95, 752), (5183.6, 1584)],
)
def test_widths_are_near_those_of_the_sun(wave, solar):
    lines = naming_list()
    rows = slice(*lines.wave.searchsorted([wave - 0.02, wave + 0.02]))
    assert 1000 * lines.widths(5772, 4.44, 0, rows).max() == pytest.approx(solar, rel=0.3)


def test_the_name_of_a_blend_follows_the_star():
    wave = np.arange(6215, 6218, 0.02)
    sun, giant = (places(Sightline.of(AT_REST, it), wave) for it in ({}, {"teff": 4000, "logg": 1.5}))
    assert "Fe I 6215.1" in sun and "V I 6216.4" in giant
    hot = places(Sightline.of(AT_REST, {"teff": 20_000}), np.arange(5860, 5885, 0.02))
    assert "He I 5875.6" in hot and not any(name.startswith("Fe I ") for name in hot)


def test_names_that_depend_on_what_is_not_known_are_marked():
    wave = np.arange(6170, 6205, 0.02)
    dwarf, supergiant, either = (
        sure(Sightline.of(AT_REST, {"teff": 5800, "logg": logg}), wave) for logg in (4.5, 1.5, None)
    )
    assert "V I 6199.2" in dwarf and "Fe II 6199.2" in supergiant
    assert "Fe I 6173.3" in either and not any("6199.2" in name for name in either)
    assert not sure(Sightline.of(AT_REST, {"teff": 99_999}), wave)


def test_hot_stars_claim_neither_interstellar_lines_nor_metals_beyond_the_models():
    wave = np.arange(3900, 4500, 0.05)
    b_star, o_star = (sure(Sightline.of(AT_REST, {"teff": it, "logg": 4}), wave) for it in (20_000, 36_000))
    assert "Mg II 4481.1" in b_star and "Ca II 3933.7" not in b_star
    assert {name.split()[0] for name in o_star} == {"H", "He"}


def test_europium_is_singly_ionised():
    assert "Eu II 4129.7" in sure(
        Sightline.of(AT_REST, {"teff": 5800, "logg": 1.5}), np.arange(4125, 4135, 0.02)
    )


def test_each_kind_of_line_keeps_to_its_own_frame():
    info = replace(AT_REST, medium=Medium.VACUUM, frame=Frame.BARYCENTRIC, berv=20.0)
    found = places(Sightline.of(info, {"rv": -100.0}), np.arange(5880, 6330, 0.02))
    # NIST's vacuum wavelength of D2, and the middle of 6275-6320 Å in vacuum.
    assert found["Na I 5890.0"] == pytest.approx(5891.583 * (1 - 100 / C), abs=0.005)
    assert found["interstellar Na I D2"] == pytest.approx(5891.583, abs=0.01)
    assert found["telluric O₂ γ band"] == pytest.approx(6299.24 * (1 + 20 / C), abs=0.01)
    at_rest = Sightline.of(info, {"rv": -100.0}).at_rest(Medium.AIR)
    assert (at_rest.star, at_rest.earth, at_rest.clouds.velocity) == (0, Drift(120, 0), 100)


@pytest.mark.parametrize(("change", "word"), [({"medium": None}, "vacuum"), ({"frame": None}, "velocity")])
def test_nothing_of_the_star_is_named_on_a_guess(change, word):
    sight = Sightline.of(replace(AT_REST, **change))
    assert places(sight, np.arange(6160, 6180, 0.02)) == {} and word in sight.caption()


def test_only_dips_of_about_the_right_depth_are_named():
    wave, sight = np.arange(6170, 6180, 0.02), Sightline.of(AT_REST)
    noise = np.random.default_rng(0).normal(0, 0.003, len(wave))
    dips = {6173.334: 0.5, 6175.37: 0.025, 6177.24: 0.9}
    flux = 1 + noise - sum(depth * np.exp(-(((wave - at) / 0.07) ** 2)) for at, depth in dips.items())
    assert {"Ni I 6175.4", "Ni I 6176.8", "Ni I 6177.2"} < set(places(sight, wave))
    assert list(places(sight, wave, flux)) == ["Fe I 6173.3"]


def test_windows_are_described_in_words():
    def words(numerator, denominator, stars):
        windows = np.array([numerator]), np.array([denominator])
        relation = RelationSet(*windows, np.zeros((1, 2)), AT_REST.resolution, Medium.AIR)
        return window_contents(relation, naming_list(), stars)

    sun, cool = Sightline.of(AT_REST, SUN), Sightline.of(AT_REST, {"teff": 4000, "logg": 1.5})
    assert words((6173.2, 6173.5), (6172.0, 6172.3), {"": sun}) == (
        "Numerator: Fe I 6173.3. Denominator: no strong line."
    )
    assert words((4862.8, 4863.0), (5780.0, 5780.1), {"": sun}).startswith("Numerator: H I 4861.3 (wing).")
    either = Sightline.of(AT_REST, {"teff": 5800})
    assert words((6390.3, 6390.6), (6173.2, 6173.5), {"": either}) == (
        "Numerator: La II 6390.5?. Denominator: Fe I 6173.3."
    )
    both = words((6210.55, 6210.8), (6613.0, 6613.2), {"4000 K": cool, "5772 K": sun})
    assert "Sc I 6210.7 at 4000 K, no strong line at 5772 K" in both
    assert both.endswith("perhaps diffuse interstellar band 6614.")


def test_the_sun_and_the_air_in_front_of_it(observed):
    sight, found, spectrum = observed("formats/harps_s1d_sun*")
    assert sight.caption() == "Lines guessed without a Teff" and sight.stand_in.name == "the Sun"
    for name in ("Fe I 6173.3", "Ca I 6162.2", "Fe II 6149.2", "Ba II 6141.7", "Mg I 5183.6", "O₂ 6886.7"):
        assert found[name] == pytest.approx(deepest_near(spectrum, found[name], 0.3), abs=0.03), name
    assert found["O₂ 6886.7"] - 6886.74 > 0.4


@pytest.mark.parametrize(
    ("pattern", "kind", "present", "absent"),
    [
        ("gbs_harps_aldebaran*", "cool giant", ["V I 6199.2", "Sc I 6210.7", "V I 6216.4"], "Fe I 6216.4"),
        ("iraf_linear_mike_hd140283*", "metal-poor", ["Mg I 5172.7", "Sr II 4077.7"], "Ni I 6176.8"),
    ],
)
def test_stars_without_labels(observed, pattern, kind, present, absent):
    sight, found, _ = observed(f"formats/{pattern}")
    assert kind in sight.stand_in.name and set(present) <= set(found) and absent not in found


@pytest.mark.parametrize(
    "pattern", ["eso_p3*qso*", "aspcapstar*"], ids=["quasar", "M dwarf like no stand-in"]
)
def test_no_name_is_sure_where_the_list_does_not_fit(observed, pattern):
    sight, _, spectrum = observed(f"formats/{pattern}")
    assert not sure(sight, spectrum.wave, spectrum.flux)


def test_dips_that_match_by_chance_give_no_sure_names(observed):
    sight, _, spectrum = observed("formats/sophie*", teff=3450, logg=4.8)
    assert {"Ca I 6122.2", "Ti I 6126.2", "O₂ 6886.7"} < sure(sight, spectrum.wave, spectrum.flux)
    wrong = replace(sight, star=sight.star + 700, earth=Drift(700))
    assert not sure(wrong, spectrum.wave, spectrum.flux)


def test_the_air_places_the_clouds_before_a_fast_star_at_rest(observed):
    """HD 140283 approaches at 170 km/s."""
    sight, _, _ = observed("formats/iraf_linear_mike_hd140283*")
    assert abs(sight.clouds.velocity - 170) < sight.clouds.margin < 60


@pytest.mark.parametrize(
    ("pattern", "name", "within"),
    [
        ("cepheids/delta_cep_spectra/*", "Fe I 6546.2", 0.1),
        ("formats/lamost_mrs*", "Mg I 5183.6", 0.2),
        ("formats/apstar*", "Mg I 15765.8", 0.2),
        ("libraries/indous_fgk.fits", "Ca I 6439.1", 0.4),
    ],
)
def test_names_stand_on_their_lines_in_any_medium_and_frame(observed, pattern, name, within):
    _, found, spectrum = observed(pattern)
    assert found[name] == pytest.approx(deepest_near(spectrum, found[name], 2.5), abs=within)


def test_a_velocity_is_measured_where_no_template_reaches(observed):
    def moved(spectrum):
        info = replace(spectrum.info, medium=None, frame=None)
        return replace(spectrum, wave=spectrum.wave * (1 + 150 / C), info=info)

    sight, found, _ = observed("formats/apstar*", moved)
    assert found["Mg I 15765.8"] == pytest.approx(15770.15 * (1 + 150 / C), abs=0.1)
    assert "as if in air" in sight.caption()
