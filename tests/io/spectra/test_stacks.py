import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Site, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.spectra import find_spectrum_files, open_spectra, write_spectrum, write_stack
from tests.io.spectra.samples import ERROR, FLUX, SAMPLES, WAVE, npz

INFO = SpectrumInfo(
    "s", "l Car", "own", Medium.VACUUM, Frame.HELIOCENTRIC, None, True, 58000.125, 10.5, -3.25
)


@pytest.mark.parametrize("resolution", [Resolution(5e3), Resolution(fwhm=1.5), None])
def test_a_spectrum_reads_back_with_all_that_was_known(tmp_path, resolution):
    info = replace(INFO, resolution=resolution, site=Site(-70.5, -29.25, 2400), berv=3.5)
    write_spectrum(tmp_path / "s.fits", Spectrum(WAVE, FLUX, ERROR, info))
    [spectrum] = open_spectra(tmp_path / "s.fits")
    assert spectrum.info == info
    np.testing.assert_array_equal([spectrum.wave, spectrum.flux, spectrum.error], [WAVE, FLUX, ERROR])


@pytest.mark.parametrize("count", [1, 3])
def test_a_stack_reads_back_with_its_labels(tmp_path, count):
    flux = FLUX * np.arange(1, count + 1)[:, None]
    columns = {
        "name": np.array(["δ Cep", "b", ""]),
        "mjd": np.array([58001.5, np.nan, 2.0]),
        "teff": np.arange(3.0),
    }
    write_stack(
        tmp_path / "s.fits",
        SpectrumStack(WAVE, flux, flux / 50, INFO),
        DataTable(columns, {"teff": "K"}).take(slice(count)),
    )
    file = open_spectra(tmp_path / "s.fits")
    assert [(s.info.name, s.info.mjd) for s in file] == [
        ("δ Cep", 58001.5),
        ("b", INFO.mjd),
        ("s-3", 2),
    ][:count]
    assert file.summary["mjd"].tolist() == [s.info.mjd for s in file]
    assert file.labels.units == {"teff": "K"}
    assert file[0].wave is file[-1].wave
    for rows in (slice(None), slice(1, None), slice(None, None, -2)):
        np.testing.assert_array_equal(
            [file.stack(rows).flux, file.stack(rows).error], [flux[rows], flux[rows] / 50]
        )


def test_arms_are_merged_in_a_stack_too(opened):
    np.testing.assert_allclose(opened(SAMPLES["DESI"].content).stack().flux, [FLUX, FLUX])


def test_labels_in_an_archive(opened):
    labels = opened(
        npz(wave=WAVE, flux=[FLUX] * 2, labels=[[5e3, 1], [6e3, 2]], label_names=["Teff", "log g"])
    ).labels
    assert labels.row(1) == {"teff": 6000, "logg": 2}


def test_a_large_stack_is_read_by_rows_from_many_threads(tmp_path):
    flux = np.arange(1, 20_001, dtype="f4")[:, None] + np.zeros(len(WAVE), "f4")
    write_stack(tmp_path / "s.fits", SpectrumStack(WAVE, flux))
    tracemalloc.start()
    file = open_spectra(tmp_path / "s.fits")
    with ThreadPoolExecutor(4) as pool:
        levels = list(pool.map(lambda row: file[row].flux[7], range(0, 20_000, 100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert levels == list(range(1, 20_001, 100))
    assert peak < flux.nbytes / 4


def test_a_file_that_changes_under_its_reader_is_not_misread(tmp_path):
    write_stack(tmp_path / "s.fits", SpectrumStack(WAVE, np.array([FLUX] * 2)))
    file = open_spectra(tmp_path / "s.fits")
    write_stack(tmp_path / "s.fits", SpectrumStack(WAVE, np.array([FLUX] * 9)))
    with pytest.raises(InputError, match="changed since it was opened"):
        file[1]


def test_folders_give_their_likely_spectra_once(tmp_path):
    for name in ("b.FITS", "a.fits.gz", "notes.pdf", "._b.fits", "night/c.txt", ".git/d.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_spectrum_files([tmp_path, tmp_path / "night" / ".." / "b.FITS", tmp_path / "notes.pdf"])
    assert [path.name for path in found] == ["a.fits.gz", "b.FITS", "c.txt", "notes.pdf"]
