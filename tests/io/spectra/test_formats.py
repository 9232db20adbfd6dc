import numpy as np
import pytest
from scipy.interpolate import BSpline

from specstudio.engine.errors import InputError
from specstudio.io.spectra import ReadOptions, open_spectra
from tests.io.spectra.samples import (
    AXIS,
    ERROR,
    FLUX,
    PIXEL,
    SAMPLES,
    WAVE,
    N,
    fits_bytes,
    image,
    lines,
    multispec,
    npz,
    table,
)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_read_without_a_hint(opened, name):
    sample = SAMPLES[name]
    file = opened(sample.content)
    summary, spectrum = file.summary.row(0), file[0]
    for key, value in sample.facts.items():
        assert summary[key] == pytest.approx(value, abs=1e-6, nan_ok=True), key
    np.testing.assert_allclose(spectrum.wave, sample.wave, rtol=1e-10)
    np.testing.assert_allclose(spectrum.flux, sample.flux, rtol=1e-6)
    assert spectrum.flux.dtype.isnative
    assert summary["has_errors"] == (sample.error is not None) == (spectrum.error is not None)
    if sample.error is not None:
        np.testing.assert_allclose(spectrum.error, sample.error, rtol=1e-6)


X = np.linspace(-1, 1, N)
SPLINE = [800.0, 820, 830, 860, 870]


@pytest.mark.parametrize(
    ("solution", "wave"),
    [
        ("0 5000 0.5 200 0.001 0 0", WAVE / 1.001),
        ("1 3.7 1.0D-4 200 0 0 0", 10 ** (3.7 + 1e-4 * PIXEL)),
        ("2 0 0 200 0 0 0 1. 0. 1 3 1 200 5000 50 2", 5000 + 50 * X + 2 * (2 * X**2 - 1)),
        ("2 0 0 200 0 0 0 1. 0. 2 3 1 200 5000 50 2", 5000 + 50 * X + (3 * X**2 - 1)),
        (
            "2 0 0 200 0 0 0 1. 0. 3 2 1 200 800 820 830 860 870",
            6 * BSpline(np.arange(-3, 6), SPLINE, 3)(X + 1),
        ),
        ("2 0 0 200 0 0 0 1. 0. 4 2 1 200 5000 5040 5100", np.interp(X, [-1, 0, 1], [5000, 5040, 5100])),
        ("2 0 0 200 0 0 0 1. 0. 5 200 " + " ".join(map(str, WAVE)), WAVE),
        ("2 0 0 200 0 0 0 1. 0. 6 4 0 1 5000 200 5099.5", WAVE),
        ("2 0 0 200 0 0 0 0.25 4. 1 2 1 200 5000 50 0.75 0. 1 2 1 200 5000 50", 5001 + 50 * X),
    ],
    ids=["linear", "log", "Chebyshev", "Legendre", "cubic", "spline", "array", "sampled", "two functions"],
)
def test_multispec_dispersion_functions(opened, solution, wave):
    np.testing.assert_allclose(opened(multispec([FLUX], [f"1 1 {solution}"]))[0].wave, wave, rtol=1e-12)


def test_a_section_of_a_multispec_image_keeps_its_wavelengths(opened):
    solutions = ["1 1 0 4000 0.5 300 0 0 0", "2 2 0 4990 0.5 300 0 0 0"]
    np.testing.assert_allclose(opened(multispec([FLUX], solutions, LTV1=-20, LTV2=-1))[0].wave, WAVE)


def test_conventions_are_listed_and_a_correction_withdraws_them(opened):
    content = SAMPLES["HARPS-N s1d"].content
    assert [note.split()[0] for note in opened(content).assumptions[:3]] == ["Medium", "Frame", "Resolution"]
    file = opened(content, medium="vacuum", frame="rest", fwhm=0.5, ra=1, dec=2)
    info = file[0].info
    assert (info.medium, info.frame, info.resolution.fwhm, info.ra, info.dec) == ("vacuum", "rest", 0.5, 1, 2)
    assert not any("taken as" in note for note in file.assumptions if not note.startswith("Unit"))


def test_another_flux_column_brings_its_own_errors_and_another_wavelength_its_medium(opened):
    spectrum = opened(SAMPLES["phase 3 ESPRESSO"].content, flux_column="flux_el", wave_column="6")[0]
    np.testing.assert_allclose(
        [spectrum.wave, spectrum.flux, spectrum.error], [WAVE - 1.4, FLUX * 3, ERROR * 3]
    )
    assert spectrum.info.medium == "air"


def test_galahs_normalised_spectrum_has_its_own_grid_and_frame(shared):
    spectrum = open_spectra(shared / "formats/galah_blue_170407005201267.fits", ReadOptions(flux_column="5"))[
        0
    ]
    assert (spectrum.wave[0], spectrum.info.frame) == (pytest.approx(4715.7242), "rest")
    assert np.nanmedian(spectrum.flux) == pytest.approx(1, abs=0.1)
    assert np.nanmedian(spectrum.error) < 0.2


def test_columns_and_unit_can_be_corrected(opened):
    content = lines([PIXEL, FLUX, WAVE * 0.3, ERROR])
    with pytest.raises(InputError, match="Choose the unit"):
        opened(content, wave_column="3", flux_column="2")
    spectrum = opened(content, wave_column="3", flux_column="2", error_column="4", unit="nm")[0]
    np.testing.assert_allclose([spectrum.wave, spectrum.flux, spectrum.error], [WAVE * 3, FLUX, ERROR])
    assert opened(SAMPLES["ELODIE"].content, error_column="none")[0].error is None
    with pytest.raises(InputError, match=r"no column .sky.\. It has: 1, NOISE"):
        opened(SAMPLES["ELODIE"].content, flux_column="sky")


def test_a_unit_that_the_values_contradict_is_overruled_aloud(opened):
    file = opened(fits_bytes(FLUX, AXIS | {"CUNIT1": "NM", "CTYPE1": "AWAV"}))
    assert file.wave_range[0] == 5000
    assert "the file says nm" in file.assumptions[0]


def test_gaps_and_unusable_errors_become_nan(opened):
    flux, error = FLUX.copy(), ERROR.copy()
    flux[10:14], flux[20], flux[30], error[40], error[41] = 0, 0, np.inf, 0, -1
    spectrum = opened(fits_bytes(flux, AXIS, image(error, "ERR")))[0]
    assert np.flatnonzero(np.isnan(spectrum.flux)).tolist() == [10, 11, 12, 13, 30, 40, 41]


def test_orders_written_one_after_another_are_merged_and_stray_rows_sorted(opened):
    rows = np.r_[0:120, 100:N]
    file = opened(lines([WAVE[rows], FLUX[rows]]))
    assert (file.n_pixels, file.n_segments) == (220, 2)
    np.testing.assert_allclose([file[0].wave, file[0].flux], [WAVE, FLUX])
    rows = np.r_[1, 0, 2:N, 50]
    np.testing.assert_allclose(opened(lines([WAVE[rows], FLUX[rows]]))[0].flux, FLUX)


@pytest.mark.parametrize(
    ("cards", "mjd"),
    [
        ({"MJD-OBS": 58000.0, "MJD-END": 58000.1, "EXPTIME": 60, "NCOMBINE": 2}, 58000.05),
        ({"MJD-OBS": 58000.1, "EXPTIME": 60, "NCOMBINE": 2}, None),
        ({"MJD-OBS": 58000.25, "EXPTIME": 864, "ESO PRO DATANCOM": 2, "ESO QC BJD": 2458000.76}, 58000.255),
        ({"DATE-OBS": "2017-09-04", "UT": "06:00:00", "EXPTIME": 864}, 58000.255),
        ({"DATE-OBS": "2017-09-04", "MJD": 58000, "EXPTIME": 864}, None),
    ],
)
def test_the_time_is_mid_exposure_or_unknown(opened, cards, mjd):
    assert opened(fits_bytes(FLUX, AXIS | cards)).info().mjd == pytest.approx(mjd, abs=1e-6)


def test_old_coordinates_are_precessed(opened):
    # delta Cep, which is at 337.2928, +58.4152 in J2000.
    info = opened(fits_bytes(FLUX, AXIS | {"RA": "22:27:18.5", "DEC": "+58:09:32", "EQUINOX": 1950})).info()
    assert (info.ra, info.dec) == pytest.approx((337.2928, 58.4152), abs=0.002)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"\x89PNG\xff\x81", "neither FITS nor text"),
        (fits_bytes(FLUX, {}), "no wavelength scale"),
        (fits_bytes(FLUX, {"CRVAL1": 1.0, "CDELT1": 1.0}), "no wavelength scale"),
        (fits_bytes(FLUX, AXIS | {"CTYPE1": "FREQ", "CUNIT1": "MHz"}), "would run from 5.8"),
        (fits_bytes(np.ones((9, 9)), AXIS | {"CTYPE1": "RA---TAN"}), "RA---TAN"),
        (fits_bytes(FLUX, AXIS)[:3500], "cut short"),
        (fits_bytes(None, {}), "no data"),
        (fits_bytes(None, {}, table({"teff": [1.0, 2.0]})), "without a wavelength and a flux column"),
        (fits_bytes(np.ones((9, N)), AXIS, table({"teff": [1.0]}, "LABELS")), "9 spectra, but labels for 1"),
        (b"teff,logg\n4000,1.5\n5000,2.5\n6000,3.5\n", "no columns that look like"),
        (b"mjd,rv\n15000.5,1.5\n15001.5,2.5\n", "no columns that look like"),
        (npz(wave=WAVE, flux=np.array([{}], object)), "Python objects"),
        (npz(wave=WAVE, flux=np.ones((N, 3))), r"must be \[spectrum, pixel\]"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_spectrum_is_refused_with_the_reason(opened, content, reason):
    with pytest.raises(InputError, match=f"Cannot read file0.*{reason}"):
        opened(content)
