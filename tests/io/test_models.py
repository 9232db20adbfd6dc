from dataclasses import replace

import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SpectrumInfo
from specstudio.io.models import read_model, write_model
from specstudio.project.codec import fingerprint
from tests.engine.psm.toy import toy_model


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.fits"
    write_model(path, toy_model("paper"))
    return path


@pytest.mark.parametrize("method", ["paper", "auto"])
def test_models_load_back_exactly(tmp_path, method):
    info = SpectrumInfo(resolution=Resolution(table=((6000.0, 0.3), (6100.0, 0.4))))
    for model in (toy_model(method), replace(toy_model(method), labels=("T'", 'α "x"', "feh"), info=info)):
        write_model(tmp_path / "m.fits", model)
        assert fingerprint(read_model(tmp_path / "m.fits")) == fingerprint(model)


def test_the_file_can_be_used_by_its_header_alone(saved):
    star = np.array([4700, 2.0, 0.0])
    with fits.open(saved, checksum=True) as hdus:
        hdus.verify("exception")
        z = (star - hdus["LABELS"].data["CENTRE"]) / hdus["LABELS"].data["SCALE"]
        flux = np.prod(z ** hdus["EXPONENTS"].data, axis=1) @ hdus["COEFFICIENTS"].data
    assert np.allclose(flux, toy_model("paper").predict(star))


def test_newer_and_foreign_files_are_refused(saved, tmp_path):
    with fits.open(saved) as hdus:
        hdus[0].header["PSMVERS"] = 3
        hdus.writeto(tmp_path / "new.fits")
    fits.writeto(tmp_path / "image.fits", np.ones(5))
    for name, cause in (("new", "newer specstudio"), ("image", "not a model"), ("absent", "no such file")):
        with pytest.raises(InputError, match=cause):
            read_model(tmp_path / f"{name}.fits")


@given(st.floats(0, 0.97))
def test_a_file_cut_short_gets_a_clear_error(saved, share):
    data, cut = saved.read_bytes(), saved.with_name("cut.fits")
    cut.write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match="Cannot read cut"):
        read_model(cut)
