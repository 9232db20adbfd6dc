"""Quantities from cards: every unit and spelling gives one answer, and what is ambiguous is withheld."""

import math

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import FK5, LSRK, EarthLocation, SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.barycentric import remaining_correction
from specstudio.io.spectra import Doubt, open_spectra
from tests.io.spectra.samples import AXIS, FLUX, PIXEL, WAVE, fits_bytes, lines, table

# One exposure of 20 minutes from Tautenburg, whose middle is 2018-09-20 19:40 UTC.
MJD, RA, DEC = 58381 + 59 / 72, 300.18, 22.71
START, JD = MJD - 600 / 86400, MJD + 2400000.5
BERV = -16.80
"""By astropy's radial_velocity_correction."""
SITE = {"SITELONG": 11.7112, "SITELAT": 50.9801}
EARTH = EarthLocation.from_geodetic(11.7112, 50.9801, 341)
OF_DATE = SkyCoord(RA, DEC, unit="deg").transform_to(FK5(equinox="J2018.7"))
BARE = {"RA": RA / 15, "DEC": DEC}

EXPOSURES = [
    {"EXPTIME": 1200},
    {"EXPTIME": "1200.0"},
    {"EXP_TIME": (1200.0, "Total integration time (sec)")},
    {"EXPOSURE": (20, "[min] exposure")},
    {"ITIME": (1.2e6, "Integration time in milliseconds")},
    {"EXPTIME": "20 min"},
    {"EXPTIME": "00:20:00"},
]
TIMES = [
    {"MJD-OBS": START},
    {"MJD-OBS": (MJD, "MJD at mid-exposure")},
    {"MJD-OBS": START, "MJD-END": MJD + 600 / 86400},
    {"MJD-OBS": 58381, "DATE-OBS": "2018-09-20T19:30:00"},
    {"MJD-OBS": 58381.0, "UT": "19:30:00"} | {"UT-DATE": "2018-09-20"},
    {"MJD-OBS": START + 37 / 86400, "TIMESYS": "TAI"},
    {"DATE-OBS": "2018-09-20T19:31:09.184", "TIMESYS": "TT"},
    {"DATE-OBS": "2018-09-20 19:30:00"},
    {"DATE-OBS": "2018-09-20-19:30:00.000"},
    {"DATE-OBS": ("2018-09-20T19:50:00", "UTC at end of exposure")},
    {"DATE-OBS": "2018-09-20T00:00:00", "UT": "19:30:00"},
    {"DATE-OBS": "2018-09-20T00:00:00", "JD": JD - 600 / 86400},
    {"DATE-OBS": "2018-09-20", "UTC": 70200.0},
    {"DATE-OBS": "2018-09-20", "UTC": "19:30:00.00"},
    {"DATE-OBS": "2018-09-20", "UT": 19.5},
    {"DATE-OBS": "20/09/18", "TIME-OBS": "19:30:00"},
    {"UTDATE": "2018:09:20", "UTSTART": "19:30:00"},
    {"DATE-OBS": "2018-09-20", "JD-OBS": (JD, "Julian Date of midexposure")},
    {"DATE-BEG": "2018-09-20T19:30:00"},
    {"DATE-BEG": ("2018-09-20T21:30:00", "local time"), "DATE-MID": "2018-09-20T19:40:00"},
    {"JD-MID": (JD - 2400000, "JD - 2400000")},
    {"DATE-OBS": "2018-09-20", "UTC": (70200.0, "[s] since midnight")},
    {"DATE-OBS": ("2018-09-20T16:30:00", "start (UTC-3)")},
    {"MJD-OBS": (START, "JD UTC - 2,400,000.5")},
    {"HJD": JD},
    {"HJD": JD - 2450000, "DATE-OBS": "2018-09-20"},
]
POSITIONS = [
    {"RA": RA, "DEC": DEC},
    {"RA": "20:00:43.2", "DEC": "+22:42:36"},
    {"RA": "20h00m43.2s", "DEC": "22 42 36"},
    {"RA": (RA / 15, "[h]"), "DEC": DEC},
    {"RA": (RA / 15, "Right ascension in decimal hours"), "DEC": (DEC, "(deg)")},
    {"RA": (RA / 15, "20:00:43.2 telescope"), "DEC": DEC},
    {"RA": (math.radians(RA), "[rad]"), "DEC": (math.radians(DEC), "[rad]")},
    {"RA": (math.radians(RA), "in radians"), "DEC": math.radians(DEC)},
    BARE | {"LST": "20:25:20", "HA": "+00:24:37"},
    BARE | {"OBJCTRA": "20 00 43.2", "OBJCTDEC": "+22 42 36"},
    {"RA_TARG": RA, "DEC_TARG": DEC},
    {"RAJ2000": RA, "DEJ2000": DEC},
    BARE | {"RA_UNIT": "hours"},
    {"RA": (200043.2, "[hhmmss.s]"), "DEC": (224236.0, "[ddmmss.s]")},
    {"MEANRA": RA, "MEANDEC": DEC},
    {"ESO TEL TARG ALPHA": 200043.2, "ESO TEL TARG DELTA": 224236.0},
    {"RA": OF_DATE.ra.deg, "DEC": OF_DATE.dec.deg, "EPOCH": 2018.7},
    {"RA": OF_DATE.ra.deg, "DEC": OF_DATE.dec.deg, "EQUINOX": "J2018.7"},
    {"RA": RA, "DEC": DEC, "EQUINOX": 2000, "EPOCH": 2018.7},
]
SITES = [
    SITE,
    {"ESO TEL2 GEOLON": 11.7112, "ESO TEL2 GEOLAT": 50.9801},
    {"SITELONG": ("-11:42:40.3", "degrees west of zero"), "SITELAT": "+50:58:48"},
    {"LONGITUD": ("00:46:50.69", "east positive in hours"), "LATITUDE": "+50:58:48"},
    {f"OBSGEO-{axis}": value.to_value("m") for axis, value in zip("XYZ", EARTH.geocentric, strict=True)},
]
CORRECTIONS = [
    {},
    {"BERV": BERV},
    {"BERV": (BERV * 1000, "[m/s]")},
    {"BERV": f"{BERV * 1000} m/s"},
    {"BERV": (BERV / 299792.458, "barycentric redshift")},
    {"BARYCORR": BERV * 1000},
    {"BRVCORR": (BERV * 1000, "Barycentric correction (m/s)")},
    {"CARACAL BERV": (BERV, "[km/s]")},
]
AXES = [
    AXIS,
    {"CRVAL1": 500.0, "CD1_1": 0.05, "CRPIX1": 1, "CUNIT1": "NM"},
    {"CRVAL1": 0.501, "CDELT1": 5e-5, "CRPIX1": 21, "CUNIT1": "micron"},
    {"CRVAL1": 5e-4, "CDELT1": 5e-8, "CRPIX1": 1, "CUNIT1": "mm"},
    {"CRVAL1": 5e-7, "PC1_1": 5e-11, "CDELT1": 1.0, "CRPIX1": 1, "CUNIT1": "m", "CTYPE1": "AWAV"},
    {"CRVAL1": 5e-7, "PC1_1": 5e-11, "CRPIX1": 1, "CTYPE1": "AWAV"},
]
PARTS = (EXPOSURES, TIMES, POSITIONS, SITES, CORRECTIONS, AXES)


def assert_is_the_observation(path, cards):
    path.write_bytes(fits_bytes(FLUX, cards | {"SPECSYS": "TOPOCENT"}))
    file = open_spectra(path)
    info = file.info()
    np.testing.assert_allclose(file[0].wave, WAVE, rtol=1e-12)
    assert info.mjd == pytest.approx(MJD, abs=1e-7), cards
    assert (info.ra, info.dec) == pytest.approx((RA, DEC), abs=1e-4), cards
    assert (info.site.longitude, info.site.latitude) == pytest.approx((11.7112, 50.9801), abs=1e-3), cards
    assert remaining_correction(info).velocity == pytest.approx(BERV, abs=0.02), cards
    assert info.berv in (None, pytest.approx(BERV)) and not file.doubts, cards


def test_each_spelling_gives_the_same_observation(tmp_path):
    for index in range(max(map(len, PARTS))):
        cards = {key: value for part in PARTS for key, value in part[index % len(part)].items()}
        assert_is_the_observation(tmp_path / f"{index}.fits", cards)


@settings(max_examples=60)
@given(st.tuples(*map(st.sampled_from, PARTS)), st.randoms())
def test_any_mix_of_spellings_in_any_order_gives_the_same_observation(tmp_path_factory, parts, random):
    cards = [card for part in parts for card in part.items()]
    random.shuffle(cards)
    assert_is_the_observation(tmp_path_factory.mktemp("mix") / "a.fits", dict(cards))


def test_an_exposure_that_runs_past_midnight(opened):
    cards = {"UT-DATE": "2018-09-20", "UT-START": "23:55:00"}
    for other in ({"UT-END": "00:15:00"}, {"UT-MID": "00:05:00"}):
        assert opened(fits_bytes(FLUX, AXIS | cards | other)).info().mjd == pytest.approx(
            58382 + 5 / 1440, abs=1e-7
        )


def test_a_bare_ra_under_24_is_withheld_until_the_user_says(opened):
    content = fits_bytes(FLUX, AXIS | BARE)
    file = opened(content)
    assert (file.info().ra, file.info().dec, list(file.doubts)) == (None, None, [Doubt.RA_UNIT])
    assert "deg or hours" in file.doubts[Doubt.RA_UNIT]
    assert opened(content, ra_unit="hours").info().ra == pytest.approx(RA)
    assert opened(content, ra_unit="deg").info().ra == pytest.approx(RA / 15)
    assert not opened(content, ra=RA, dec=DEC).doubts


@pytest.mark.parametrize(
    ("cards", "ra"),
    [
        (BARE | {"MJD-AVG": MJD, "BERV": BERV}, RA),
        (BARE | {"MJD-AVG": MJD, "AIRMASS": 1.14} | SITE, RA),
        (BARE | {"MJD-AVG": MJD - 0.25, "LST": 14.4, "HA": -5.61}, RA),
        (BARE | {"INSTRUME": "HPF"}, RA),
        (BARE | {"ORIGIN": "ESO"}, RA / 15),
        ({"RA": (RA / 15, "01:20:02.9"), "DEC": DEC}, RA / 15),
        ({"RA": math.radians(RA), "DEC": math.radians(DEC), "MJD-AVG": MJD, "BERV": BERV}, RA),
        ({"RA": (RA / 15, "[deg]"), "DEC": DEC}, RA / 15),
    ],
)
def test_a_bare_ra_is_settled_by_the_file_before_the_users_general_answer(opened, cards, ra):
    for answer in (None, "deg", "hours"):
        assert opened(fits_bytes(FLUX, AXIS | cards), ra_unit=answer).info().ra == pytest.approx(ra)


def test_a_short_julian_date_is_withheld_until_the_user_says(opened):
    content = fits_bytes(FLUX, AXIS | {"HJD": JD - 2450000})
    assert (opened(content).info().mjd, list(opened(content).doubts)) == (None, [Doubt.JD_OFFSET])
    answered = opened(content, jd_offset=2450000)
    assert (answered.info().mjd, answered.doubts) == (pytest.approx(MJD, abs=1e-7), {})


@pytest.mark.parametrize(
    ("cards", "fact", "named"),
    [
        ({"RA": (300.0, "[grad]"), "DEC": DEC}, "ra", "grad"),
        ({"BERV": (3.0, "[knots]")}, "berv", "knots"),
        ({"BERV": -BERV, "MJD-AVG": MJD, "RA": RA, "DEC": DEC}, "berv", "+16.80 km/s, is not used"),
        ({"MJD-OBS": START, "EXPTIME": (3, "[ticks]")}, "mjd", "ticks"),
        ({"MJD-OBS": START, "TIMESYS": "MARS"}, "mjd", "MARS"),
        ({"SPECSYS": "GALACTOC"}, "frame", "GALACTOC"),
        ({"SPECSYS": "LSRK"}, "frame", "LSRK"),
        ({"FWHM": 1.2}, "resolution", "FWHM = 1.2 is not used"),
        ({"FWHM": (1.2, "[arcsec] seeing"), "AIRORVAC": "air"}, "resolution", "FWHM = 1.2 is not used"),
    ],
)
def test_what_is_stated_and_cannot_be_used_is_named(opened, cards, fact, named):
    file = opened(fits_bytes(FLUX, AXIS | cards))
    assert getattr(file.info(), fact) is None
    assert any(named in note for note in file.assumptions)


@pytest.mark.parametrize(
    "cards", [{"MJD-OBS": 58381}, {"DATE-OBS": "2018-09-20"}, {"DATE-OBS": "03/04/2018", "UT": 3.0}]
)
def test_a_night_or_an_ambiguous_date_is_no_time(opened, cards):
    assert opened(fits_bytes(FLUX, AXIS | cards | {"EXPTIME": 60})).info().mjd is None


@pytest.mark.parametrize(
    ("card", "width"),
    [((0.12, "[nm]"), 1.2), ((60.0, "[km/s]"), 1.0007), ((1.2, "spectral resolution"), 1.2)],
)
def test_a_spectral_fwhm_comes_with_its_unit(opened, card, width):
    resolution = opened(fits_bytes(FLUX, AXIS | {"FWHM": card, "TELESCOP": "any"})).info().resolution
    assert resolution.fwhm_at(np.array([5000.0])) == pytest.approx(width, abs=1e-4)


def test_the_local_standard_of_rest_is_left_as_astropy_would(opened):
    still = dict.fromkeys(("pm_ra_cosdec", "pm_dec"), 0 * units.mas / units.yr)
    star = SkyCoord(
        RA * units.deg,
        DEC * units.deg,
        distance=1 * units.pc,
        radial_velocity=0 * units.km / units.s,
        **still,
    )
    velocity = star.transform_to(LSRK()).radial_velocity.to_value("km/s")
    spectrum = opened(fits_bytes(FLUX, AXIS | {"SPECSYS": "LSRK", "RA": RA, "DEC": DEC}))[0]
    assert spectrum.info.frame == "barycentric"
    assert (WAVE / spectrum.wave - 1) * 299792.458 == pytest.approx(velocity, abs=0.01)


def test_long_strings_and_short_hierarch_cards_are_read(opened):
    name = "it's a star whose name goes on and on, " * 4
    file = opened(fits_bytes(FLUX, AXIS | {"NOTE": (name, "why"), "HIERARCH Teff": 5500, "ESO OBS ID": 7}))
    assert (file.card("note"), file.card("TEFF"), file.card("HIERARCH ESO OBS ID")) == (
        name.strip(),
        "5500",
        "7",
    )
    assert {"NOTE": name.strip(), "ESO OBS ID": "7", "Teff": "5500"}.items() <= file.cards().items()


@pytest.mark.parametrize(
    ("kind", "unit", "start", "step", "others"),
    [
        ("WAVE", "Angstrom", 5000, 0.5, {}),
        ("WAVE-LOG", "nm", 500, 0.05, {}),
        ("WAVE-LOG", "um", 3.7, 1e-4, {}),
        ("AWAV-LOG", "m", 5e-7, 5e-11, {}),
        ("WAVN", "cm-1", 6000, -0.5, {}),
        ("FREQ", "THz", 600, -0.05, {}),
        ("ENER", "eV", 2.4, 1e-4, {}),
        ("WAVE-F2W", "nm", 500, 0.5, {}),
        ("AWAV-GRA", "Angstrom", 5000, 2.0, {"PV1_0": 4.5e5, "PV1_1": 1, "PV1_2": 27.0, "PV1_3": 1.765}),
        ("VOPT", "km/s", 0, 5.0, {"RESTWAV": 6.5646e-7}),
    ],
)
def test_spectral_axes_follow_the_standard(opened, kind, unit, start, step, others):
    cards = {"CTYPE1": kind, "CUNIT1": unit, "CRVAL1": start, "CDELT1": step, "CRPIX1": 11.0} | others
    axis = WCS(fits.Header(cards))
    world = axis.wcs_pix2world(PIXEL, 0)[0] * axis.wcs.cunit[0]
    wave = world.to_value(
        "AA", units.doppler_optical(6564.6 * units.AA) if kind == "VOPT" else units.spectral()
    )
    # As it was typed, and as astropy writes it: in SI, with PC1_1.
    for written in (cards, dict(axis.to_header())):
        spectrum = opened(fits_bytes(FLUX, written))[0]
        np.testing.assert_allclose(spectrum.wave, np.sort(wave), rtol=1e-7)
        assert spectrum.info.medium == ("air" if kind.startswith("AWAV") else "vacuum")


def test_the_spectral_axis_may_be_the_third(opened):
    cards = {"CTYPE1": "RA---TAN", "CRVAL1": 30.0, "CDELT1": 1e-4, "CTYPE3": "AWAV", "CUNIT3": "nm"}
    file = opened(fits_bytes(FLUX[:, None, None], cards | {"CRVAL3": 500, "CD3_3": 0.05, "CRPIX3": 1}))
    np.testing.assert_allclose([file[0].wave, file[0].flux], [WAVE, FLUX])


def test_wavenumbers_and_logarithms_become_wavelengths(opened):
    for content, corrections in (
        (lines([1e8 / WAVE, FLUX], "wavenumber flux\n"), {}),
        (lines([1e8 / WAVE, FLUX], "wave (cm-1),flux\n", ","), {}),
        (lines([1e8 / WAVE, FLUX]), {"unit": "1/cm"}),
        (lines([np.log10(WAVE), FLUX]), {"unit": "log10"}),
        (fits_bytes(None, {}, table({"wave": np.log(WAVE), "flux": FLUX}, None, {"TUNIT1": "Angstrom"})), {}),
    ):
        spectrum = opened(content, **corrections)[0]
        np.testing.assert_allclose([spectrum.wave, spectrum.flux], [WAVE, FLUX])


@pytest.mark.parametrize(
    ("cards", "reason", "doubt"),
    [
        (AXIS | {"CUNIT1": "furlong"}, "in 'furlong'", Doubt.UNIT),
        ({"CRVAL1": 3.7, "CDELT1": 1e-5}, "do not show one", Doubt.UNIT),
        (
            {"CRVAL1": 3001.0, "CDELT1": 1.0, "WAT1_001": "wtype=linear label=Pixel"},
            "no wavelength scale",
            None,
        ),
        ({"CRVAL1": 3001.0, "CDELT1": 1.0, "LTV1": -3000}, "no wavelength scale", None),
        ({"CRVAL1": 10.0, "CDELT1": 2.0, "CTYPE1": "VRAD", "CUNIT1": "km/s"}, "VRAD", None),
    ],
)
def test_an_axis_that_gives_no_sure_wavelengths_is_refused(opened, cards, reason, doubt):
    with pytest.raises(InputError, match=reason) as refusal:
        opened(fits_bytes(FLUX, cards))
    assert refusal.value.doubt is doubt


def test_wavelengths_that_were_rounded_until_they_repeat_are_restored(opened):
    wave = 5000 + 0.04 * PIXEL
    file = opened(lines([wave.round(1), FLUX]))
    np.testing.assert_allclose([file[0].wave, file[0].flux], [wave, FLUX], atol=0.002)
    assert any("rounded" in note for note in file.assumptions)
