"""Whatever is done to a file, it gives sound spectra or a clear error, and quickly."""

import gzip
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.io import source
from specstudio.io.limits import MAX_PIXELS, MAX_SPECTRA
from specstudio.io.spectra import open_spectra
from specstudio.io.spectra.description import describe_file
from tests.io.damage import damaged
from tests.io.spectra.samples import AXIS, FLUX, SAMPLES, WAVE, fits_bytes, npz


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=20)
@given(seed=st.integers(0, 2**32))
def test_a_damaged_file_gives_a_spectrum_or_a_clear_error(tmp_path, name, seed):
    path = tmp_path / "damaged"
    path.write_bytes(damaged(SAMPLES[name].content, seed))
    started = time.process_time()
    try:
        file = open_spectra(path)
        spectrum = file[len(file) - 1]
    except InputError as error:
        assert str(error).startswith("Cannot read damaged. ")
    else:
        assert len(file.summary) == len(file) and describe_file(file)
        assert spectrum.wave.shape == spectrum.flux.shape and not np.isinf(spectrum.flux).any()
        assert np.isfinite(spectrum.wave).all() and np.all(np.diff(spectrum.wave) > 0)
        assert spectrum.error is None or np.all(spectrum.error[np.isfinite(spectrum.flux)] > 0)
    assert time.process_time() - started < 10


@pytest.mark.parametrize(
    ("shape", "what"), [((1, MAX_PIXELS + 1), "pixels"), ((MAX_SPECTRA + 1, 10), "spectra")]
)
def test_a_file_past_a_limit_is_refused_unread(tmp_path, shape, what):
    header = fits_bytes(np.ones((7, 9), "u1"), AXIS)[:2880]
    for old, new in zip((7, 9), shape, strict=True):
        header = header.replace(b"%20d" % old, b"%20d" % new)
    with (tmp_path / "big.fits").open("wb") as file:
        file.write(header)
        file.truncate(2880 + shape[0] * shape[1])
    with pytest.raises(InputError, match=f"{what}.*, and the limit is"):
        open_spectra(tmp_path / "big.fits")


def test_a_project_is_not_opened_as_an_input(tmp_path):
    (tmp_path / "p.specstudio").write_bytes(SAMPLES["BeSS"].content)
    with pytest.raises(InputError, match="It is a project"):
        open_spectra(tmp_path / "p.specstudio")


def test_unpacking_stops_at_the_limit(opened, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 10_000)
    for packed in (gzip.compress(bytes(20_000)), gzip.compress(bytes(6000)) * 2):
        with pytest.raises(InputError, match="unpacks to over 10,000 bytes"):
            opened(packed)
    with pytest.raises(InputError, match="the limit is 10,000"):
        opened(npz(wave=WAVE, flux=[FLUX] * 9))
