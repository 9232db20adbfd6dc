import numpy as np
import pytest
from astropy.io import fits

from specstudio.io.fits import FitsFile
from specstudio.io.source import InputFile


def test_cards_are_read_as_astropy_reads_them(tmp_path):
    header = fits.Header(
        [("OBJECT", "it's a/b", "a / comment"), ("BIG", 1.5e-30), ("FLAG", False), ("EMPTY", None)]
    )
    header["COMMENT"] = "HIERARCH ESO DRS BERV = 1"
    header["HIERARCH TNG DRS BERVMX"], header["HIERARCH TNG DRS BERV"] = 30.0, -4.5
    fits.PrimaryHDU(header=header).writeto(tmp_path / "a.fits")
    ours = FitsFile(InputFile(tmp_path / "a.fits")).header
    assert (ours.text("ABSENT", "EMPTY", "OBJECT"), ours.comment("OBJECT")) == ("it's a/b", "a / comment")
    assert (ours.number("OBJECT", "BIG"), ours.flag("FLAG"), ours.number("DRS BERV")) == (
        1.5e-30,
        False,
        -4.5,
    )
    assert "RS BERV" not in ours


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "i8", "f4", "f8", "scaled"])
def test_images_are_read_as_astropy_reads_them(tmp_path, dtype):
    hdu = fits.PrimaryHDU(
        np.random.default_rng(0).uniform(1, 200, (3, 40_000)).astype(dtype.replace("scaled", "f8"))
    )
    if dtype == "scaled":
        hdu.scale("int16", bscale=0.01, bzero=100)
        hdu.header["BLANK"] = int(hdu.data[1, 5])
    hdu.writeto(tmp_path / "a.fits")
    rows = FitsFile(InputFile(tmp_path / "a.fits")).hdus[0].rows(1, 2)
    np.testing.assert_allclose(rows, fits.getdata(tmp_path / "a.fits")[1:], rtol=1e-5)


@pytest.mark.parametrize("n_rows", [1, 3])
def test_columns_are_read_as_astropy_reads_them(tmp_path, n_rows):
    columns = [
        fits.Column("bits", "11X", array=np.ones((n_rows, 11), bool)),
        fits.Column("flag", "L", array=[True] * n_rows),
        fits.Column(
            "ragged", "PE()", array=np.array([np.ones(n + 1) for n in range(n_rows)] + [None], object)[:-1]
        ),
        fits.Column("unsigned", "K", bzero=2**63, array=np.full(n_rows, 2**63 + 5, "u8")),
        fits.Column("cells", "4D", array=np.arange(4.0 * n_rows).reshape(-1, 4)),
        fits.Column("short", "I", array=-np.arange(n_rows)),
    ]
    fits.BinTableHDU.from_columns(columns).writeto(tmp_path / "a.fits")
    hdu, theirs = FitsFile(InputFile(tmp_path / "a.fits")).hdus[1], fits.getdata(tmp_path / "a.fits")
    for name in theirs.names:
        np.testing.assert_array_equal(hdu.column(name.upper())[-1], theirs[name][-1])
