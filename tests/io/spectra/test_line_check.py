"""A simulated star, with or without telluric lines, under right, wrong and missing headers."""

from functools import cache

import numpy as np
import pytest

from specstudio.engine.spectra.known_lines import find_tellurics
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Frame, Medium, Spectrum, SpectrumInfo
from specstudio.engine.spectra.velocity import measure_velocity
from specstudio.io.spectra import Doubt, spectra_in_memory
from specstudio.io.templates import shipped_templates
from tests.io.spectra.samples import fits_bytes, image

OXYGEN = [6883.83, 6885.75, 6886.74, 6888.95, 6889.9, 6892.37, 6893.31, 6896.04, 6896.97, 6899.95, 6900.87]
OXYGEN += [6904.12, 6905.02, 6908.53, 6909.43, 6913.2, 6914.09]
BERV = 20.0


@cache
def observed(star, telluric, step=0.06):
    """Air wavelengths and flux, with the star's and the oxygen lines at these velocities."""
    wave = np.r_[np.arange(4950, 5450, step), np.arange(6860, 6940, step)]
    flux = np.random.default_rng(1).normal(1, 0.01, len(wave))
    if star is not None:
        template = shipped_templates()[1].spectrum
        flux *= np.interp(wave, template.wave * (1 + star / SPEED_OF_LIGHT), template.flux)
    for line in OXYGEN if telluric is not None else ():
        flux *= 1 - 0.6 * np.exp(-(((wave - line * (1 + telluric / SPEED_OF_LIGHT)) / 0.1) ** 2))
    return wave, flux


@pytest.fixture
def read(opened):
    def read_file(star, telluric, medium, cards=(), /, step=0.06, **corrections):
        wave, flux = observed(star, telluric, step)
        return opened(
            fits_bytes(flux, dict(cards), image(convert(wave, Medium.AIR, Medium(medium)), "WAVE")),
            **corrections,
        )

    return read_file


def facts(file):
    return file.info().medium, file.info().frame


def stating(medium, frame, berv=BERV):
    return {"AIRORVAC": medium, "SPECSYS": frame} | ({"BERV": berv} if berv else {})


@pytest.mark.parametrize("medium", ["air", "vacuum"])
def test_lines_give_what_they_show_and_no_more(read, medium):
    assert facts(read(0, None, medium)) == (medium, "rest")
    assert facts(read(-20, 0, medium)) == (medium, "topocentric")
    assert facts(read(83, 0, medium)) == (medium, "topocentric")
    assert facts(read(-20, 25, medium)) == (medium, None)
    assert facts(read(-20, BERV, medium, {"BERV": BERV})) == (medium, "barycentric")
    assert facts(read(-20, None, medium)) == (None, None)
    assert facts(read(None, None, medium)) == (None, None)
    assert facts(read(0, None, medium, step=0.5)) == (None, None)


def test_a_slow_star_in_the_wrong_medium_keeps_its_frame(read):
    assert facts(read(0, BERV, "air", stating("vacuum", "BARYCENT", berv=None))) == ("air", "barycentric")


@pytest.mark.parametrize(("medium", "other"), [("air", "vacuum"), ("vacuum", "air")])
@pytest.mark.parametrize(
    ("star", "telluric", "frame", "said"),
    [
        (-50, 0, "topocentric", "TOPOCENT"),
        (-50, 0, "topocentric", "BARYCENT"),
        (-50, 0, "topocentric", "SOURCE"),
        (-30, BERV, "barycentric", "BARYCENT"),
        (-30, BERV, "barycentric", "TOPOCENT"),
        (0, 50, "rest", "TOPOCENT"),
        (0, 50, "rest", "BARYCENT"),
        (0, None, "rest", "SOURCE"),
    ],
)
def test_the_lines_overrule_a_wrong_header_and_say_so(read, star, telluric, frame, said, medium, other):
    file = read(star, telluric, medium, stating(other, said))
    assert facts(file) == (medium, frame)
    assert (
        f"taken as {medium}, not {other}" in file.warnings["medium"]
        and "lines lie" in file.warnings["medium"]
    )
    assert facts(read(star, telluric, medium, stating(medium, said))) == (medium, frame)
    if frame != "rest":
        assert measure_velocity(file[0], shipped_templates()).rv == pytest.approx(-30, abs=0.5)


@pytest.mark.parametrize(
    ("star", "telluric", "medium", "said", "frame"),
    [
        (83, None, "air", "TOPOCENT", "topocentric"),
        (83, None, "air", "BARYCENT", "barycentric"),
        (-83, None, "vacuum", "BARYCENT", "barycentric"),
        (-83, 0, "vacuum", "TOPOCENT", "topocentric"),
        (0, None, "air", "TOPOCENT", "topocentric"),
        (0, BERV, "air", "BARYCENT", "barycentric"),
        (0, 83, "air", "SOURCE", "rest"),
        (-50, 2, "air", "TOPOCENT", "topocentric"),
        (83, None, "air", "", None),
    ],
)
def test_a_right_header_stands_however_the_star_moves(read, star, telluric, medium, said, frame):
    file = read(star, telluric, medium, stating(medium, said))
    assert facts(file) == (medium, frame)
    assert not file.doubts and not file.warnings and not any("lines lie" in note for note in file.assumptions)


def test_no_tellurics_are_found_in_a_forest_of_stellar_lines():
    star = shipped_templates()[0].spectrum
    for start in np.arange(3900, 5400, 7.0):
        moved = Spectrum(star.wave * (6870 / start), star.flux)
        assert find_tellurics(lambda *_, moved=moved: moved, (6800, 7000), 3.0) is None, start
    assert find_tellurics(
        lambda *_: Spectrum(*observed(-30, BERV)), (4950, 6940), 3.0
    ).velocity == pytest.approx(BERV, abs=0.2)


def test_the_users_word_stands(read):
    assert facts(read(-50, 0, "air", medium="vacuum", frame="barycentric")) == ("vacuum", "barycentric")
    assert facts(read(-30, BERV, "air", stating("vac", "SOURCE"), frame="topocentric")) == (
        "air",
        "topocentric",
    )
    info = SpectrumInfo(medium=Medium.VACUUM, frame=Frame.REST)
    assert facts(spectra_in_memory(Spectrum(*observed(0, None), info=info))) == ("vacuum", "rest")


@pytest.mark.parametrize(
    ("telluric", "cards"), [(BERV, stating("air", "TOPOCENT", None)), (2 * BERV, stating("air", "BARYCENT"))]
)
def test_a_shift_that_nothing_explains_withholds_the_velocity(read, telluric, cards):
    file = read(-30, telluric, "air", cards)
    assert (facts(file), list(file.doubts)) == (("air", None), [Doubt.FRAME])
    assert np.isnan(measure_velocity(file[0], shipped_templates()).rv)


@pytest.mark.parametrize(
    ("star", "medium", "taken", "flagged"),
    [
        (5, "vacuum", "vacuum", False),
        (5, "air", "air", True),
        (-55, "vacuum", "vacuum", True),
        (-83, "vacuum", "air", True),
    ],
)
def test_the_standards_default_of_vacuum_is_doubted_by_a_star_that_is_slower_in_air(
    opened, star, medium, taken, flagged
):
    """Without tellurics, the last case cannot be told from the second, so it must at least be flagged."""
    wave, flux = observed(star, None)
    grid = 5000 + 0.06 * np.arange(4000)
    cards = {"CTYPE1": "WAVE", "CRVAL1": 5000, "CDELT1": 0.06, "CRPIX1": 1, "SPECSYS": "BARYCENT"}
    content = fits_bytes(np.interp(grid, convert(wave, Medium.AIR, Medium(medium)), flux), cards)
    file = opened(content)
    assert (file.info().medium, Doubt.MEDIUM in file.doubts) == (taken, flagged)
    assert ("medium_in_doubt" in measure_velocity(file[0], shipped_templates()).flags) == flagged
    answered = measure_velocity(opened(content, medium=medium)[0], shipped_templates())
    assert (answered.rv, answered.flags) == (pytest.approx(star, abs=0.5), ())


def test_a_stack_is_corrected_only_where_its_stars_agree(opened):
    def medium_of(*stars):
        rows = np.array([observed(star, None)[1] for star in stars])
        return (
            opened(fits_bytes(rows, stating("vac", "SOURCE"), image(observed(0, None)[0], "WAVE")))
            .info()
            .medium
        )

    assert (medium_of(0, 0, 0), medium_of(0, 83, 83)) == ("air", "vacuum")
