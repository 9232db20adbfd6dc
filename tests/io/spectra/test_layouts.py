"""Orders, arms, errors and masks wherever a file keeps them, and what is left unused."""

import bz2
import io
import lzma

import numpy as np
import pytest
from astropy.io import fits

from specstudio.engine.errors import InputError
from specstudio.io.spectra import open_spectra, search_paths
from specstudio.io.spectra.description import describe_file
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
    table,
)

HALVES = (slice(N // 2), slice(N // 2, N))


def axis_of(part):
    return AXIS | {"CRVAL1": WAVE[part][0]}


def columns(part, suffix=""):
    return {f"wave{suffix}": WAVE[part], f"flux{suffix}": FLUX[part], f"err{suffix}": ERROR[part]}


@pytest.mark.parametrize(
    "extensions",
    [
        [table(columns(part)) for part in HALVES],
        [table(columns(HALVES[0], "_b") | columns(HALVES[1], "_r"))],
        [
            image(x[part], name, axis_of(part))
            for part in HALVES
            for x, name in ((FLUX, "SCI"), (ERROR, "ERR"))
        ],
        [
            image(x[part], name, axis_of(part))
            for x, name in ((FLUX, "SCI"), (ERROR, "ERR"))
            for part in HALVES
        ],
        [image(x, name) for part in HALVES for name, x in columns(part).items()],
        [
            image(x[p], arm + end, axis_of(p))
            for arm, p in zip(("BLUE", "RED"), HALVES, strict=True)
            for x, end in ((FLUX, ""), (ERROR, "_ERR"))
        ],
        [table({name: values.reshape(1, 2, -1) for name, values in columns(slice(N)).items()})],
    ],
)
def test_orders_and_arms_in_several_places_all_come_in(opened, extensions):
    file = opened(fits_bytes(None, {}, *extensions))
    assert (len(file), file.n_pixels, file.n_segments, file.unused) == (1, N, 2, ())
    np.testing.assert_allclose([file[0].wave, file[0].flux, file[0].error], [WAVE, FLUX, ERROR])


@pytest.mark.parametrize(
    "content",
    [
        fits_bytes(None, {}, image(FLUX, "SCI", AXIS), image(2 * FLUX, "SCI", AXIS)),
        fits_bytes(
            None, {}, table({"wave": WAVE, "flux": FLUX}), table({"wave": WAVE + 1, "flux": 2 * FLUX})
        ),
        fits_bytes(None, {}, table({"wave": [WAVE, WAVE + 1], "flux": [FLUX, 2 * FLUX]})),
        multispec([FLUX, 2 * FLUX], ["1 1 0 5000 0.5 200 0 0 0", "2 2 0 5001 0.5 200 0 0 0"]),
        fits_bytes(
            None,
            {},
            table({"wave": WAVE, "flux": FLUX}, None, {"INSTRUME": "ONE"}),
            table({"wave": 3 * WAVE, "flux": 2 * FLUX}, None, {"INSTRUME": "OTHER"}),
        ),
    ],
    ids=["exposures", "tables", "rows", "fibres", "instruments"],
)
def test_other_exposures_stars_and_instruments_stay_apart(opened, content):
    file = opened(content)
    np.testing.assert_allclose([spectrum.flux for spectrum in file], [FLUX, 2 * FLUX])
    assert not file.has_errors and file.summary["n_pixels"].tolist() == [N, N]
    assert [name[-2:] for name in file.summary["name"]] == ["-1", "-2"]


def test_rows_of_a_table_keep_their_labels(opened):
    for waves in ([WAVE, WAVE], [WAVE, WAVE + 1]):
        stars = {"name": ["a", "b"], "teff": [5000, 6000], "wave": waves, "flux": [FLUX, 2 * FLUX]}
        file = opened(fits_bytes(None, {}, table(stars)))
        assert (file[1].info.name, file.labels["teff"].tolist()) == ("b", [5000, 6000])


def test_what_is_not_used_is_listed_and_never_taken_for_errors(opened):
    file = opened(
        fits_bytes(FLUX, AXIS, image(FLUX / 2, "FLUX_B", AXIS), image(FLUX / 5), table({"a": [1]}, "LOG"))
    )
    assert not file.has_errors and set(file.unused) == {"FLUX_B", "3", "LOG"}
    assert "FLUX_B" in describe_file(file)["Not used"]
    assert opened(SAMPLES["multispec, sky first"].content).unused == ("sky spectrum",)


def test_a_table_of_the_sky_or_a_model_is_no_second_spectrum(opened):
    file = opened(
        fits_bytes(None, {}, *(table(columns(slice(N)), name) for name in ("SKY", "STAR", "MODEL")))
    )
    assert (len(file), file.unused) == (1, ("SKY", "MODEL"))


def test_counts_by_pixel_become_flux_by_wavelength(opened):
    x = np.arange(100)
    wave, widths = np.array([[5000], [5040]]) + 0.5 * x - 0.001 * x**2, 0.5 - 0.002 * x
    flux = opened(fits_bytes(None, {}, image([widths] * 2, "SCIDATA"), image(wave, "WAVEDATA_VAC_BARY")))[
        0
    ].flux
    assert flux == pytest.approx(flux[50], rel=0.005)


def test_an_array_of_wavelengths_beats_the_solution_in_the_header(opened):
    stale = multispec(FLUX.reshape(2, -1), ["1 1 0 4999.9 0.5 100 0 0 0", "2 2 0 5049.9 0.5 100 0 0 0"])
    for name in ("WAVELENGTH", None):
        with fits.open(io.BytesIO(stale)) as hdus:
            file = opened(
                fits_bytes(hdus[0].data, dict(hdus[0].header), image(WAVE.reshape(2, -1) / 1e4, name))
            )
        np.testing.assert_allclose(file[0].wave, WAVE)


NOISY_WAVE = 5000 + 0.05 * np.arange(600)
SIGMA = np.full(600, 40.0)
NOISY = 4000 + SIGMA * np.random.default_rng(3).normal(size=600)
STORED = {
    "sigma": SIGMA,
    "variance": SIGMA**2,
    "ivar": SIGMA**-2,
    "relative": SIGMA / NOISY,
    "snr": NOISY / SIGMA,
}


def noisy_table(**others):
    return fits_bytes(None, {}, table({"wave": NOISY_WAVE, "flux": NOISY, **others}))


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("STATERROR", "sigma"),
        ("var", "variance"),
        ("FLUX_IVAR", "ivar"),
        ("rel_err", "relative"),
        ("SNR", "snr"),
    ]
    + [("ERR", kind) for kind in ("variance", "ivar", "relative")],
)
def test_the_kind_of_errors_follows_from_their_name_or_from_the_scatter(opened, name, kind):
    np.testing.assert_allclose(opened(noisy_table(**{name: STORED[kind]}))[0].error, SIGMA)


@pytest.mark.parametrize("kind", STORED)
def test_the_user_can_say_what_the_errors_are(opened, kind):
    np.testing.assert_allclose(
        opened(noisy_table(x=STORED[kind]), error_column="x", error_kind=kind)[0].error, SIGMA
    )
    if kind != "snr":
        np.testing.assert_allclose(opened(noisy_table(x=STORED[kind]), error_column="x")[0].error, SIGMA)
        np.testing.assert_allclose(opened(lines([NOISY_WAVE, NOISY, STORED[kind]]))[0].error, SIGMA)
    np.testing.assert_allclose(
        opened(noisy_table(err=STORED[kind]), error_kind="sigma")[0].error, STORED[kind]
    )


def test_named_errors_are_believed_where_lines_or_smoothing_explain_the_scatter(opened):
    smoothed = np.convolve(np.r_[NOISY, NOISY[:14]], np.hanning(15) / 7, "valid")
    lined = NOISY * (1 - 0.5 * np.sin(np.arange(600) * 0.6) ** 8) / 4000
    for flux, error in ((smoothed, SIGMA), (lined, SIGMA / 20_000)):
        np.testing.assert_allclose(opened(noisy_table(flux=flux, err=error))[0].error, error)


def test_a_normalised_flux_is_no_error_and_errors_never_computed_are_estimated(opened):
    assert opened(lines([NOISY_WAVE, NOISY * 1e3, NOISY / 4000])).unused == ("3",)
    spectrum = opened(noisy_table(err=np.where(np.arange(600) < 400, 0, SIGMA)))[0]
    assert np.isfinite(spectrum.flux).all() and spectrum.error == pytest.approx(SIGMA, rel=0.5)


BAD = np.isin(PIXEL, [7, 50, 51])


@pytest.mark.parametrize(
    ("name", "mask", "corrections", "bad"),
    [
        ("DQ", BAD * 4096, {}, BAD),
        ("mask", BAD, {}, BAD),
        ("mask", ~BAD, {}, BAD),
        ("mask", 1 - BAD, {}, BAD),
        ("mask", 1 - BAD, {"mask_kind": "zero_good"}, ~BAD),
        ("mask", BAD, {"mask_column": "none"}, BAD * False),
        ("use", 1 - BAD, {"mask_column": "use", "mask_kind": "one_good"}, BAD),
        ("quality", 1 + PIXEL % 3, {}, BAD * False),
    ],
)
def test_a_mask_may_mark_the_bad_pixels_or_the_good(opened, name, mask, corrections, bad):
    content = fits_bytes(None, {}, table({"wave": WAVE, "flux": FLUX, name: mask}))
    np.testing.assert_array_equal(np.isnan(opened(content, **corrections)[0].flux), bad)


@pytest.mark.parametrize(
    ("flux", "wave"),
    [
        (fits_bytes(FLUX, {}), fits_bytes(WAVE, {})),
        (fits_bytes(FLUX, AXIS | {"CRVAL1": 4000.0}), lines([WAVE / 10], "wave_nm\n")),
        (fits_bytes(FLUX.reshape(2, -1), {}), fits_bytes(WAVE.reshape(2, -1), {})),
        (
            fits_bytes(None, {}, table({"flux": FLUX})),
            fits_bytes(None, {}, table({"pixel": PIXEL, "wave": WAVE})),
        ),
        (lines([FLUX]), lines([WAVE])),
        (lines([PIXEL, FLUX]), lines([WAVE])),
    ],
    ids=["image", "wrong axis", "orders", "table", "text", "text with pixel numbers"],
)
def test_wavelengths_can_come_from_another_file(opened, tmp_path, flux, wave):
    (tmp_path / "grid").write_bytes(wave)
    spectrum = opened(flux, wave_file="grid")[0]
    np.testing.assert_allclose([spectrum.wave, spectrum.flux], [WAVE, FLUX])


def test_a_wavelength_file_that_does_not_fit_is_refused(opened, tmp_path):
    (tmp_path / "grid").write_bytes(fits_bytes(WAVE[1:], {}))
    for name, reason in (("grid", "shape"), ("gone", "wavelength file gone cannot be used")):
        with pytest.raises(InputError, match=reason):
            opened(fits_bytes(FLUX, {}), wave_file=name)


def fpacked():
    packed = fits.CompImageHDU(
        FLUX, fits.PrimaryHDU(FLUX).header + AXIS.items(), compression_type="GZIP_1", quantize_level=0
    )
    return fits_bytes(None, {}, packed, fits.CompImageHDU(ERROR.astype("i2"), name="ERR"))


def test_compressed_files_open(opened):
    plain = SAMPLES["ELODIE"].content
    for content in (fpacked(), bz2.compress(plain), lzma.compress(plain)):
        spectrum = opened(content)[0]
        np.testing.assert_allclose([spectrum.wave, spectrum.flux, spectrum.error], [WAVE, FLUX, ERROR])


def test_a_folder_yields_spectra_of_any_suffix_and_counts_the_rest(tmp_path):
    plain, votable = SAMPLES["ELODIE"].content, SAMPLES["VOTable"].content
    files = {
        "a.fits.fz": fpacked(),
        "b.nor": plain,
        "c.xml": votable,
        "d.own": plain,
        "e.xml": b"<a/>",
        "f.png": b"x",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    found, skipped = search_paths([tmp_path])
    assert [open_spectra(path).info().name for path in found] == ["a", "b", "c", "d.own"]
    assert [path.name for path in skipped] == ["e.xml", "f.png"]


@pytest.mark.parametrize(("unit", "stored"), [("mJy", 1000 * ERROR), ("%", 100 * ERROR / FLUX)])
def test_errors_with_a_unit_of_their_own(opened, unit, stored):
    extension = table({"wave": WAVE, "flux": FLUX, "err": stored})
    extension.columns["flux"].unit, extension.columns["err"].unit = "Jy", unit
    np.testing.assert_allclose(opened(fits_bytes(None, {}, extension))[0].error, ERROR, rtol=1e-5)
    text = lines([WAVE, FLUX, stored], f"wave,flux (Jy),err ({unit})\n", ",")
    np.testing.assert_allclose(opened(text)[0].error, ERROR, rtol=1e-5)


def test_a_column_of_good_pixels_is_a_mask(opened):
    good = np.arange(N) != 7
    spectrum = opened(fits_bytes(None, {}, table({"wave": WAVE, "flux": FLUX, "good": good * 1})))[0]
    assert np.array_equal(np.isfinite(spectrum.flux), good)
