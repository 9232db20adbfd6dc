import numpy as np
import pytest
from astropy.io import fits

from specstudio.engine.table import DataTable
from specstudio.io.spectra import open_spectra
from specstudio.io.tables import checked_labels, read_table


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("teff", 5777, [0, -1, 9999, 99999, 65535, np.inf, 1e7]),
        ("logg", -0.5, [9.99, -9.99, 99, 9999, 44]),
        ("feh", -7.1, [9999, -9.999, 99.9, 5]),
        ("mg_fe", 0.4, [9.99, 9999]),
        ("vturb", 0, [-1, 99.9, 9.99]),
        ("rv", -99.9, [9999, -999.9, 999999]),
        ("dec", -90, [99.9, 100]),
        ("age", 9.99, [999, 9999.99]),
    ],
)
def test_codes_and_impossible_labels_are_missing_and_their_stars_named(name, good, bad):
    stars = np.array([f"HD {number}" for number in range(len(bad) + 1)])
    table = checked_labels(DataTable({"name": stars, name: np.array([good, *bad], "f4").astype(float)}))
    np.testing.assert_allclose(table[name], [good] + [np.nan] * len(bad), rtol=1e-6)
    [remark] = table.remarks
    assert remark.endswith(f"missing for {', '.join(stars[1:])}.")
    assert checked_labels(table).remarks == table.remarks


def test_nines_that_may_be_real_stay():
    table = DataTable(
        {"wave": np.array([9998.0, 9999]), "id": np.array([1, 9999]), "snr": np.array([99.0, 30])}
    )
    checked = checked_labels(table)
    assert ([checked.row(0), checked.row(1)], checked.remarks) == ([table.row(0), table.row(1)], ())


def test_scaled_labels_stay_with_a_remark():
    table = checked_labels(DataTable({"teff": np.array([5.777, 4.2, 9999])}))
    np.testing.assert_array_equal(table["teff"], [5.777, 4.2, np.nan])
    assert "No value of Teff is possible" in table.remarks[0]


def test_limits_are_missing_and_named(tmp_path):
    text = "name,[Fe/H],Li,note\na,< -4.5,1.5,<b>\nb,-1.0,≤0.3,<3 nights\nc,-9999,>2,\n"
    (tmp_path / "t.csv").write_text(text, "utf-8")
    table = read_table(tmp_path / "t.csv")
    np.testing.assert_array_equal([table["feh"], table["li"]], [[np.nan, -1, np.nan], [1.5, np.nan, np.nan]])
    assert table["note"].tolist() == ["<b>", "<3 nights", ""]
    assert [remark.rpartition(" for ")[2] for remark in table.remarks] == ["a.", "b, c.", "c."]


def test_a_stack_has_its_labels_checked_too(tmp_path):
    labels = [fits.Column("NAME", "4A", array=["HD 1", "HD 2"]), fits.Column("FEH", "E", array=[0.5, 9999])]
    wave = fits.ImageHDU(np.linspace(5000, 5010, 20), name="WAVELENGTH")
    hdus = [fits.PrimaryHDU(np.ones((2, 20))), wave, fits.BinTableHDU.from_columns(labels, name="LABELS")]
    fits.HDUList(hdus).writeto(tmp_path / "stack.fits")
    found = open_spectra(tmp_path / "stack.fits").labels
    np.testing.assert_array_equal(found["feh"], [0.5, np.nan])
    assert found.remarks[0].endswith("missing for HD 2.")
