import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from astropy.time import Time

from specstudio.io.tables import read_table, times_as_mjd

RULE = "-" * 80


def mrt(*columns, rows):
    head = ["Byte-by-byte Description of file: t.dat", RULE, "Bytes Format Units Label Explanations", RULE]
    return "\n".join([*head, *columns, RULE, *rows, ""])


@pytest.mark.parametrize("extension", ["TABLE", "LABELS"])
@pytest.mark.parametrize("kind", ["unsigned", "scaled", "ascii"])
def test_a_null_is_the_value_as_stored(tmp_path, kind, extension):
    if kind == "ascii":
        column = fits.Column("TEFF", "I6", null="4444", array=[5000, 4444])
        hdu = fits.TableHDU.from_columns([column], name=extension)
    else:
        stored, card = {"unsigned": (-27768, ("TZERO1", 32768)), "scaled": (10000, ("TSCAL1", 0.5))}[kind]
        column = fits.Column("TEFF", "I", null=32767, array=[stored, 32767])
        hdu = fits.BinTableHDU.from_columns([column], name=extension)
    hdu.writeto(tmp_path / "t.fits")
    if kind != "ascii":
        fits.setval(tmp_path / "t.fits", card[0], value=card[1], ext=1)
    np.testing.assert_array_equal(read_table(tmp_path / "t.fits")["teff"], [5000, np.nan])


@pytest.mark.parametrize("suffix", ["fits", "ecsv"])
def test_masks_and_times_that_astropy_stores_in_columns_of_their_own(tmp_path, suffix):
    teff = MaskedColumn([5000.0, 6000], mask=[False, True])
    table = Table({"teff": teff, "obs": Time([58000.25, 58001.5], format="mjd").tai})
    table["teff"].info.serialize_method[suffix] = "data_mask"
    table.write(tmp_path / f"t.{suffix}")
    ours = read_table(tmp_path / f"t.{suffix}")
    assert list(ours.columns) == ["teff", "obs"]
    np.testing.assert_array_equal(ours["teff"], [5000, np.nan])
    np.testing.assert_allclose(times_as_mjd(ours, "obs"), [58000.25, 58001.5], atol=1e-9, rtol=0)


@pytest.mark.parametrize("extension", ["TABLE", "LABELS"])
def test_fits_columns_that_differ_in_case_both_arrive(tmp_path, extension):
    columns = [fits.Column(name, "D", array=[value]) for name, value in (("Vmag", 1.0), ("vmag", 2.0))]
    fits.BinTableHDU.from_columns(columns, name=extension).writeto(tmp_path / "t.fits")
    assert list(read_table(tmp_path / "t.fits").row(0).values()) == [1, 2]


def test_an_mrt_may_repeat_a_format_and_name_a_null_after_an_asterisk(tmp_path):
    columns = ("  1- 12 2F6.2 mag Mag  Two magnitudes", " 14- 17 I4    K   Teff *?=1111 Temperature")
    (tmp_path / "t.txt").write_text(mrt(*columns, rows=["  1.25 12.50 5000", "  2.00       1111"]))
    table = read_table(tmp_path / "t.txt")
    assert list(table.columns) == ["mag_1", "mag_2", "teff"]
    np.testing.assert_array_equal(list(table.columns.values()), [[1.25, 2], [12.5, np.nan], [5000, np.nan]])


def test_an_ecsv_of_the_gaia_archive_may_hold_nulls(tmp_path):
    Table({"x": [1.5, 7.0], "n": [7, 2]}).write(tmp_path / "t.ecsv")
    (tmp_path / "t.ecsv").write_text((tmp_path / "t.ecsv").read_text().replace("7.0", "null"))
    np.testing.assert_array_equal(read_table(tmp_path / "t.ecsv")["x"], [1.5, np.nan])
