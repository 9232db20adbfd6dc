import csv
from pathlib import Path

import numpy as np
import pytest
from astropy.table import MaskedColumn, Table
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.tables import read_meta, read_table, write_table
from tests.io.damage import damaged

MACHINE = {"ecsv": "ascii.ecsv", "csv": "ascii.csv", "fits": "fits", "vot": "votable", "mrt": "ascii.mrt"}
TABLE = DataTable(
    {
        "name": np.array(["=SUM(A1)", 'δ Cep, "x"', r"#50% a_b\n"]),
        "note": np.array(["", "", ""]),
        "c0": np.array([1 / 3, np.nan, -7094.79909231865e-20]),
        "centre": np.array([5000.25, 4860.279, 3.0]),
        "source_id": np.array([4268620287278693121, 2, -3]),
        "accepted": np.array([True, False, True]),
    },
    {"c0": "K", "centre": "Angstrom", "source_id": "no such unit"},
)
META = {"medium": "air", "nested": {"é": ["x|y\n", None, 1 / 3]}, "covariance": np.eye(30).tolist()}
AWKWARD = DataTable(
    {
        "name": np.array(["#a", 'δ Cep, "x"', "two\n\n# lines 😀", "null", "007", "=1"]),
        "note": np.array([""] * 6),
        "x": np.array([1 / 3, np.nan, np.inf, -0.0, 1e-300, 5]),
        "f4": np.arange(6, dtype="f4") / 4,
        "nn": np.full(6, np.nan),
        "id": np.array([4268620287278693121, 2, -3, 0, 0, 0]),
        "ok": np.arange(6) > 2,
        "neg": np.array([-1.5, 100.25, np.nan, 0, 0, 0]),
        "tiny": np.array([1e-200, -1e5, np.nan, 0, 3, 0]),
        "é": np.arange(6),
    },
    {"x": "km/s", "f4": "Å", "nn": "dex", "id": "no such", "neg": "K", "tiny": "mag/dex"},
)


def assert_same(ours, theirs):
    assert list(ours.columns) == list(theirs.columns)
    for name, values in ours.columns.items():
        assert values.dtype.kind == theirs[name].dtype.kind
        np.testing.assert_array_equal(values, theirs[name])


@pytest.mark.parametrize("suffix", MACHINE)
def test_a_long_table_reads_back_exactly(tmp_path, suffix):
    table = TABLE.take(np.arange(450) % 3)
    write_table(tmp_path / f"t.{suffix}", table, META)
    assert_same(read_table(tmp_path / f"t.{suffix}"), table)
    assert read_meta(tmp_path / f"t.{suffix}") == META


@pytest.mark.parametrize("suffix", MACHINE)
def test_tables_read_back_exactly_and_astropy_reads_them(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    write_table(path, TABLE, META, {"centre": "Middle of the window"})
    assert_same(read_table(path), TABLE)
    assert (read_table(path).units, read_meta(path)) == (TABLE.units, META)
    theirs = Table.read(path, format=MACHINE[suffix])
    assert (theirs["c0"][0], theirs["source_id"][0]) == (1 / 3, TABLE["source_id"][0])
    if suffix != "csv":
        assert (1 * theirs["centre"].unit).to_value("nm") == pytest.approx(0.1)
        assert b"Middle of the window" in path.read_bytes()


@pytest.mark.parametrize("suffix", MACHINE)
def test_an_awkward_table_reads_back_whether_this_release_wrote_it_or_the_first(tmp_path, suffix):
    meta = {"title": "é", "m": [1, None]}
    write_table(tmp_path / f"t.{suffix}", AWKWARD, meta, {"x": "Long, with 12 - 30 F5.2 km in it. " * 9})
    for path in (tmp_path / f"t.{suffix}", Path(__file__).parent / "format_1" / f"awkward.{suffix}"):
        assert_same(read_table(path), AWKWARD)
        assert (read_table(path).units, read_meta(path)) == (AWKWARD.units, meta)


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot", "mrt"])
def test_a_table_with_no_rows_keeps_its_columns(tmp_path, suffix):
    write_table(tmp_path / f"t.{suffix}", AWKWARD.take(slice(0)), META)
    assert_same(read_table(tmp_path / f"t.{suffix}"), AWKWARD.take(slice(0)))


@pytest.mark.parametrize("suffix", MACHINE)
@given(
    st.lists(
        st.tuples(
            st.floats().filter(lambda x: not -1e7 < x < -990),
            st.text(st.sampled_from("a1 ,;|\"'#=-\\\n\té☉<&"), max_size=8).map(str.strip),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_any_numbers_and_text_survive(tmp_path, suffix, rows):
    numbers, texts = zip(*rows, strict=True)
    table = DataTable({"note": np.array(texts), "n": np.arange(len(rows)), "x": np.array(numbers)})
    write_table(tmp_path / f"t.{suffix}", table, {"a": "b; c|d, e"})
    assert_same(read_table(tmp_path / f"t.{suffix}"), table)


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize("suffix", MACHINE)
@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_a_damaged_table_is_read_or_clearly_refused(tmp_path, suffix, seed):
    whole, path = tmp_path / f"whole.{suffix}", tmp_path / f"t.{suffix}"
    if not whole.exists():
        write_table(whole, TABLE, {"medium": "air"})
    path.write_bytes(damaged(whole.read_bytes(), seed))
    try:
        table = read_table(path)
    except InputError as error:
        assert str(error).startswith("Cannot read t.")
    else:
        assert all(values.shape == (len(table),) for values in table.columns.values())


def test_a_csv_runs_no_formula_and_survives_a_spreadsheet(tmp_path):
    write_table(tmp_path / "t.csv", TABLE, META)
    heading, *rows = csv.reader((tmp_path / "t.csv").read_text("utf-8").splitlines())
    assert rows[0][0] == "'=SUM(A1)"
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([map(str.upper, heading), rows[2], rows[1]])
    assert read_meta(tmp_path / "t.csv") == META
    assert_same(read_table(tmp_path / "t.csv"), TABLE.take([2, 1]))


@pytest.mark.parametrize("kind", ["ascii.ecsv", "fits", "votable", "ascii.ipac", "ascii.rdb", "ascii.latex"])
def test_astropy_tables_with_masks_and_placeholders(tmp_path, kind):
    path = tmp_path / f"t.{kind.split('.')[-1].replace('latex', 'tex')}"
    teff = MaskedColumn([5000, 1, -9999], mask=[False, True, False])
    Table({"Name": ["a b", "c", "d"], "TEFF": teff}).write(path, format=kind)
    assert_same(
        read_table(path),
        DataTable({"name": np.array(["a b", "c", "d"]), "teff": np.array([5e3, np.nan, np.nan])}),
    )


def test_newer_files_and_unknown_suffixes_are_refused(tmp_path):
    write_table(tmp_path / "t.mrt", TABLE, META)
    (tmp_path / "t.mrt").write_text((tmp_path / "t.mrt").read_text().replace('"version":1', '"version":2'))
    with pytest.raises(InputError, match="newer version"):
        read_table(tmp_path / "t.mrt")
    with pytest.raises(InputError, match=r"End it with one of \.ecsv"):
        write_table(tmp_path / "t.xlsx", TABLE)


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_real_tables_agree_with_astropy(shared):
    for path in (shared / "tables").iterdir():
        kind = (
            "ascii.no_header" if "stripped" in path.name else "ascii.mrt" if path.suffix == ".txt" else None
        )
        ours, theirs = read_table(path), Table.read(path, format=kind)
        assert len(ours) == len(theirs)
        for name in {"Teff", "TEFF", "teff", "col4", "Jmag"} & set(theirs.colnames):
            expected = np.ma.filled(theirs[name].astype(float), np.nan)
            np.testing.assert_allclose(ours[name.lower()], np.where(expected < -9000, np.nan, expected))
