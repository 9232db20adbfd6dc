from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.resolution import Resolution, width_ratio
from specstudio.engine.spectra.rest import RestFlag, library_shifts, rest_shift
from specstudio.engine.spectra.sampling import between_gaps
from specstudio.engine.spectra.spectrum import Frame, Medium
from tests.engine.spectra.test_velocity import TEMPLATES, star

SPEEDS = np.array([-40.0, 12, 75, 3, 28, -9, 51])
NO_LABELS = np.full(7, np.nan)
MEASURED = (RestFlag.VELOCITY_MEASURED,)


def infrared(spectrum):
    return replace(spectrum, wave=spectrum.wave * 3)


def library(speeds, **info):
    return [star(speed, row % 3, 0.01, row, **info) for row, speed in enumerate(speeds)]


def shifts_of(spectra, labels=NO_LABELS):
    return library_shifts(spectra.__getitem__, labels, TEMPLATES)


@pytest.mark.parametrize(
    ("speed", "info", "given", "shift", "flags"),
    [
        (20, {}, {"rv": 50}, 50, ()),
        (20, {"frame": Frame.TOPOCENTRIC, "berv": 10.0}, {"rv": 50}, 40, ()),
        (20, {"frame": None}, {"rv": 50}, 20, MEASURED),
        (20, {"medium": None}, {"rv": 50}, 20, MEASURED),
        (20, {"frame": Frame.TOPOCENTRIC}, {"rv": 50}, 20, MEASURED),
        (20, {"frame": None}, {}, 20, ()),
        (0.8, {"frame": None}, {}, 0.8, ()),
        (0.8, {"frame": Frame.REST}, {"rv_label": 50}, 0, ()),
        (172, {"frame": Frame.REST}, {}, 172, (RestFlag.NOT_AT_REST,)),
        (172, {"frame": Frame.REST}, {"rv": 0}, 0, ()),
        (83, {"frame": Frame.REST, "medium": None}, {}, 83, ()),
        (20, {}, {"rv_label": 21}, 21, ()),
        (20, {}, {"rv_label": 35}, 20, MEASURED),
    ],
)
def test_the_rule(speed, info, given, shift, flags):
    found = rest_shift(star(speed, **info), TEMPLATES, **given)
    assert (found.certain(), found.flags) == (pytest.approx(shift, abs=0.15), flags)


def test_a_claim_stands_where_the_lines_cannot_be_measured_and_nothing_else_does():
    assert rest_shift(infrared(star(30, frame=Frame.REST)), TEMPLATES).shift == 0
    assert rest_shift(infrared(star(30)), TEMPLATES, rv_label=30).shift == 30
    with pytest.raises(InputError, match="No template covers"):
        rest_shift(infrared(star(30, frame=None)), TEMPLATES, rv_label=30)
    noise = replace(star(0), flux=np.random.default_rng(0).normal(1, 0.1, 10_000))
    with pytest.raises(InputError, match="weak_peak"):
        rest_shift(noise, TEMPLATES).certain()


def test_a_moving_library_that_states_no_frame_is_measured():
    found = shifts_of(library(SPEEDS, frame=None), SPEEDS + 10)
    assert [each.certain() for each in found] == pytest.approx(SPEEDS, abs=0.2)


@pytest.mark.parametrize(
    "place", [lambda s: s, infrared, lambda s: replace(s, wave=convert(s.wave, Medium.AIR, Medium.VACUUM))]
)
def test_a_computed_library_is_left_exactly_as_it_is_but_for_a_spectrum_that_moves(place):
    found = shifts_of([place(each) for each in library([0] * 6 + [30], frame=None, medium=None)])
    assert [each.shift for each in found] == [0] * 6 + [pytest.approx(30, abs=0.5)]
    assert not any(each.flags for each in found)


def test_an_infrared_library_is_aligned_on_one_of_its_own():
    spectra = [infrared(each) for each in library(SPEEDS, frame=None)]
    alone = shifts_of(spectra)
    assert [each.shift for each in alone] == pytest.approx(SPEEDS - 12, abs=0.5)
    assert alone[0].flags == (RestFlag.RELATIVE_VELOCITY,)
    assert [each.shift for each in shifts_of(spectra, SPEEDS)] == pytest.approx(SPEEDS, abs=0.5)
    spectra[3] = infrared(star(0, frame=Frame.REST))
    assert [each.shift for each in shifts_of(spectra)] == pytest.approx(SPEEDS * (SPEEDS != 3), abs=0.5)


def test_resolutions_are_the_same_within_five_per_cent():
    ratios = [
        width_ratio(Resolution(fwhm=w), Resolution(power=5000), 4900, 5100) for w in (0.9, 0.96, 1.04, 1.1)
    ]
    assert ratios == pytest.approx([0.9, 1, 1, 1.1])


def test_two_dropped_pixels_are_a_gap_and_one_or_a_change_of_step_is_not():
    wave = np.r_[np.delete(np.arange(100.0), [20, 50, 51]), 100 + 4 * np.arange(30)]
    assert between_gaps(wave) == [slice(0, 49), slice(49, 127)]
