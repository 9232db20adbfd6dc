from datetime import datetime, time

import numpy as np
import pytest
from openpyxl import Workbook

from specstudio.engine.errors import InputError
from specstudio.io.tables import canonical_name, find_column, read_table, times_as_mjd

CLEAN = "name,teff,logg,feh\nHD 1,5777,4.44,-0.25\nHD 22,4286,,0.5\nl Car,4900,1.3,0.1\n"
COMMAS = "name;teff;logg;feh\nHD 1;5777;4,44;-0,25\nHD 22;4286;;0,5\nl Car;4900;1,3;0,1\n"
ALIGNED = """\
name    Teff (K)  log g  [Fe/H]
------  --------  -----  ------
HD 1        5777   4.44   -0.25
HD 22       4286            0.5
l Car       4900    1.3     0.1
"""
SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark and Windows lines": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": COMMAS,
    "title over decimal commas": "Stars, of spring, 2019\n" + COMMAS,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": COMMAS.replace(";", "\t"),
    "quoted decimal commas": '"' + COMMAS.replace(";", '","').replace("\n", '"\n"')[:-1],
    "Markdown": "|" + CLEAN.replace(",", " | ").replace("\n", "|\n|")[:-1].replace("\n", "\n|---|---|\n", 1),
    "quotes": 'name teff logg feh\n"HD 1" 5777 4.44 -0.25\n"HD 22" 4286 nan 0.5\n"l Car" 4900 1.3 0.1',
    "aligned": ALIGNED,
    "packed": "name  teff logg   feh\nHD 1  5777 4.44 -0.25\nHD 22 4286        0.5\nl Car 4900  1.3   0.1\n",
    "title": "My stars, spring 2019\n\n" + CLEAN,
    "export details": "sep=,\nExported,2024-01-05,,\nRows,3,,\n,,,\n" + CLEAN,
    "group names": ",Atmosphere,,Chemistry\n" + CLEAN,
    "commented heading": "# From the paper\n# " + CLEAN,
    "units row": CLEAN.replace("feh\n", "feh\n,K,cgs,dex\n"),
    "row of dashes": CLEAN.replace("feh\n", "feh\n,-,-,-\n"),
    "empty rows": CLEAN.replace("0.5\n", "0.5\n\n  \n,,,\n") + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "note and total": CLEAN + "Total,14963,5.74,0.35\nFrom the 2019 run.\n",
    "usual names": CLEAN.replace("name,teff,logg,feh", "NAME , T_eff,log(g),FE_H"),
    "placeholder": CLEAN.replace(",,", ",-9999.99,"),
    "spreadsheet error": CLEAN.replace(",,", ",#N/A,"),
    "typographic": CLEAN.replace("-0", "−0").replace("5777", "5\u00a0777").replace("4.44", "0.444D1"),
    "RDB with dashes": CLEAN.replace("feh\n", "feh\n----,----,----,---\n").replace(",", "\t"),
    "RDB with types": CLEAN.replace("feh\n", "feh\n8S,N,N,N\n").replace(",", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "a limit": CLEAN.replace(",,", ",<6.0,"),
    "thousands": CLEAN.replace("5777", '"5,777"').replace("4286", '"4,286"').replace("4900", '"4,900"'),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "table.txt").write_bytes(text.encode())
        return read_table(tmp_path / "table.txt")

    return read_text


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_is_the_same_however_it_was_saved(read, form):
    table = read(SAME_TABLE[form])
    assert list(table.columns) == ["name", "teff", "logg", "feh"]
    assert table["name"].tolist() == ["HD 1", "HD 22", "l Car"]
    numbers = [table[name] for name in ("teff", "logg", "feh")]
    np.testing.assert_array_equal(numbers, [[5777, 4286, 4900], [4.44, np.nan, 1.3], [-0.25, 0.5, 0.1]])


def test_units_are_kept(read):
    assert read(ALIGNED).units == {"teff": "K"}
    assert read(SAME_TABLE["units row"]).units == {"teff": "K", "logg": "cgs", "feh": "dex"}


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("name\nHD 1\nHD 2\n", {"name": ["HD 1", "HD 2"]}),
        (
            "file,star\na 1.fits,l Car\nb 2.fits,X Cyg\n",
            {"file": ["a 1.fits", "b 2.fits"], "star": ["l Car", "X Cyg"]},
        ),
        ("x,flags\n1.5,a;b|c\n2,d;e|f\n3,g;h|i\n", {"x": [1.5, 2, 3], "flags": ["a;b|c", "d;e|f", "g;h|i"]}),
        ("1,5;2,5\n3,5;4,5\n", {"col1": [1.5, 3.5], "col2": [2.5, 4.5]}),
        ("file;note\na;x, y\nb;z, w\n", {"file": ["a", "b"], "note": ["x, y", "z, w"]}),
        ("teff\n5000\n6000\n", {"teff": [5000, 6000]}),
        ("star,teff\nHD 1,5000\n", {"star": ["HD 1"], "teff": [5000]}),
        ("a 1 2.5\nb 3 4.5\n", {"col1": ["a", "b"], "col2": [1, 3], "col3": [2.5, 4.5]}),
        ("x\t\ty\n1\t\t\t2\n30000\t4\n5\t\t6\n", {"x": [1, 30000, 5], "y": [2, 4, 6]}),
        ("The flux of our star\n1 2.5\n3 4.5\n", {"col1": [1, 3], "col2": [2.5, 4.5]}),
        ("B,b,V\n1,2,3\n", {"b": [1], "b_2": [2], "v": [3]}),
        ("id,x\n4268620287278693121,1\n5,2\n", {"id": [4268620287278693121, 5], "x": [1, 2]}),
        ("id,x\n4268620287278693121,1\n,2\n", {"id": ["4268620287278693121", ""], "x": [1, 2]}),
        ("id,x\n007,1\n1_2,2\n", {"id": ["007", "1_2"], "x": [1, 2]}),
        ("id,x\n0012,1\n13,2\n", {"id": ["0012", "13"], "x": [1, 2]}),
        (
            'note,x\n"a\n\n# b; c",1\n5" slit,2\nz,3\n',
            {"note": ["a\n\n# b; c", '5" slit', "z"], "x": [1, 2, 3]},
        ),
        ("day;x\n23.10.2019;1,5\n", {"day": ["23.10.2019"], "x": [1.5]}),
        ("name,teff\nFae\u0308,1\n", {"name": ["Faë"], "teff": [1]}),
    ],
)
def test_unusual_tables(read, text, columns):
    assert {name: values.tolist() for name, values in read(text).columns.items()} == columns


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("name;teff\na;5,777\nb;4,286\n", "'5,777' could have a decimal mark or a thousands separator"),
        (
            COMMAS.replace("5777", "5.777").replace("4286", "4.286").replace("4900", "4.900"),
            "'5.777' could have",
        ),
        (CLEAN.replace("5777", "about 5777"), "'teff' holds 'about 5777'"),
        (CLEAN.replace("4286,,", "4286,"), "Line 3 has 3 cells, but the table has 4"),
        (CLEAN.replace("1.3", "1,3"), "Line 4 has 5 cells"),
        ("name teff logg\nHD1 5777 4.4\nHD222222 4.4\nH 4000 1.5\n", "Line 3 has 2 cells"),
        ("# nothing\n", "no table"),
        ("PK\x03\x04", "Save the table as CSV"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("teff", ["Teff", "T_eff", "TEFF (K)", "Teff[K]", "teff_K", "T eff"]),
        ("feh", ["[Fe/H]", "FE_H", "__Fe_H_", "[Fe/H] (dex)", "FeH"]),
        ("e_feh", ["e_[Fe/H]", "FE_H_ERR", "e__Fe_H_", "sigma_feh"]),
        ("logg", ["log(g)", "log g", "LOGG", "log_g [cgs]"]),
        ("mg_h", ["[Mg/H]", "MG_H"]),
    ],
)
def test_usual_names(name, spellings):
    assert {canonical_name(spelling) for spelling in spellings} == {name}


def test_one_huge_cell_cannot_fill_the_memory(read):
    with pytest.raises(InputError, match="bytes in one column, and the limit is"):
        read("name,x\n" + "a,1\n" * 5000 + "a" * 100_000 + ",1\n")


def test_iron_keeps_its_name_among_other_abundances(read):
    table = read("FE_H,MG_H\n0.1,0.2\n")
    assert (list(table.columns), find_column(table.columns, "[Fe/H]")) == (["fe_h", "mg_h"], "fe_h")


@pytest.mark.parametrize("last", ["", "Total,1.5,2.5,3,x\n", "late,,n/a,7,\n"])
def test_a_long_table_reads_as_a_short_one_does(read, last):
    rows = [f'{n}.10,{n}.5,-9999.0,{2**60 + n},"a, {n}"\n' for n in range(600)]
    long, short = (
        read("name,x,teff,id,note\n" + "".join(part) + "# end\n" + last) for part in (rows, rows[-3:])
    )
    assert len(long) == len(short) + 597
    for name, values in short.columns.items():
        np.testing.assert_array_equal(long[name][597:], values)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Boötis", "µ Cep", "é", "“ß” – ±1°", "Å"])
def test_the_usual_encodings(tmp_path, encoding, name):
    (tmp_path / "t.csv").write_text("name;E(B–V)\n" + "HD 1;0,5\n" * 700 + f"{name};1,5\n", encoding)
    assert read_table(tmp_path / "t.csv").row(700) == {"name": name, "e_b_v": 1.5}


def test_a_workbook_is_read_from_its_largest_sheet(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Stars")
    rows = [["My stars, 2019"], [], [None, "ID", "Date", "UT", "Teff"], [None, None, None, None, "K"]]
    rows += [
        [None, "0272", datetime(2019, 10, 23), time(18), 5777.5],
        [None, "13", datetime(2019, 10, 24), time(6), "#N/A"],
    ]
    for row in rows:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert (table["id"].tolist(), times_as_mjd(table).tolist()) == (["0272", "13"], [58779.75, 58780.25])
    np.testing.assert_array_equal(table["teff"], [5777.5, np.nan])
    assert table.remarks == ("Only the largest sheet, 'Stars', is read, and not Sheet.",)
