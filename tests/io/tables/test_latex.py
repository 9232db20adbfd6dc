import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.psm.fit_rows import column_units
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.table import DataTable
from specstudio.engine.tex_text import tex_text
from specstudio.io.relations.native import shipped_relations, write_relations
from specstudio.io.tables import read_table, write_table
from specstudio.io.tables.latex import printed_columns
from specstudio.io.tables.latex.widths import breakable
from specstudio.project.thermometer.rows import ThermometerWork
from tests.io.tables.test_round_trip import AWKWARD, TABLE
from tests.latex import compile_tables, number, printed_parts

ELEMENTS = ("c", "n", "o", "na", "mg", "al", "si", "s", "k", "ca", "ti", "v", "mn", "fe", "ni")
PARAMETERS = {
    "teff": "K",
    "logg": "dex",
    "vturb": "km/s",
    "vmacro": "km/s",
    "rv": "km/s",
    "broadening": "km/s",
}
TEXTS = [
    "[Fe/H] first",
    "* 61 Cyg",
    "δ Cep, 5000 Å, −3 ± 1 µm², Eötvös, Ångström, Łoś, 星",
    r"\input{x} 50% $a_b^c$ & #1 ~ {",
    '"a" -- <b> | !` \t\x00\n\nend',
    "/a_long/path" * 20,
    "word " * 300,
]
SIGNS = [chr(code) for code in (*range(32, 384), *range(0x391, 0x3CA), *range(0x2010, 0x2034))]


def filled(units, rows=12):
    """Numbers of the sizes that such results have."""
    random, columns = np.random.default_rng(0), {"name": np.array([f"HD {n}" for n in range(rows)])}
    for name, unit in units.items():
        size = {"K": 5000, "pc": 2000}.get(unit, -1) * (0.02 if name.startswith("e_") else 1)
        columns[name] = random.uniform(0.5, 1.5, rows) * (abs(size) if name.startswith("e_") else size)
    return DataTable(columns | {"flags": np.array(["too_hot not_at_rest"] + [""] * (rows - 1))}, units)


def fits():
    return filled(column_units(PARAMETERS | {f"{symbol}_h": "dex" for symbol in ELEMENTS}))


def written(folder, table, meta=None, name="t"):
    write_table(folder / f"{name}.tex", table, meta)
    return folder / f"{name}.tex"


def cells(**columns):
    table = DataTable({name: np.array(values) for name, values in columns.items()})
    return {column.name: column.cells for column in printed_columns(table)}


def test_every_kind_of_table_fits_the_page(tmp_path):
    work = ThermometerWork(shipped_relations(), ThermometerSettings())
    budget = [f"e_distance_{term}" for term in ("data", "ebv", "p_factor", "relation", "sources", "dates")]
    sample = {"period": "d", "e_period": "d", "radius_rsun": "solRad", "ebv": "mag", "log_luminosity": ""}
    tables = {
        "fits": fits(),
        "temperatures": filled(dict.fromkeys(list(work.blank_row())[:-1], "") | work.units(), 70),
        "sample": filled(sample | dict.fromkeys(["distance_pc", "e_distance_pc", *budget], "pc")),
        "texts": DataTable({text[:90]: np.array(TEXTS) for text in TEXTS}, {TEXTS[0]: TEXTS[3]}),
        # One sign to a column, to find any that is wider than it is taken to be.
        "signs": DataTable({str(n): np.array([sign * 9]) for n, sign in enumerate(SIGNS)}),
        "plain": TABLE,
        "awkward": AWKWARD,
        "no_rows": AWKWARD.take(slice(0)),
        "nothing": DataTable(),
    }
    meta = {"title": TEXTS[3], "warning": TEXTS[5], "method": TEXTS[2], "a\n\\x": "b\n\\y"}
    paths = [written(tmp_path, table, meta, name) for name, table in tables.items()]
    some = shipped_relations().take(slice(70))
    write_relations(tmp_path / "fgk.tex", replace(some, note=np.array(TEXTS + [""] * 63)))
    write_relations(tmp_path / "athos.tex", shipped_relations("athos2018"))
    complaints, labels = compile_tables([*paths, tmp_path / "fgk.tex", tmp_path / "athos.tex"])
    assert complaints == []
    names = [*tables, "fgk", "fgk-logg", "fgk-feh", "athos"]
    assert labels == {f"tab:{name.replace('_', '-')}": str(n) for n, name in enumerate(names, 1)}


@pytest.mark.parametrize("options", ["twocolumn", "12pt"])
def test_tables_fit_other_layouts_and_the_check_can_fail(tmp_path, options):
    wide = DataTable(dict(list(fits().columns.items())[:30]))
    paths = [written(tmp_path, wide, name="wide"), written(tmp_path, TABLE)]
    text = paths[1].read_text()
    (tmp_path / "spoilt.tex").write_text(text.replace("yes", "yes" * 30))
    complaints, _ = compile_tables(
        [*paths, tmp_path / "spoilt.tex"], rf"\documentclass[a4paper,{options}]{{article}}"
    )
    assert [complaint[:8] for complaint in complaints] == ["Overfull"]


def test_a_wide_table_loses_no_number_and_names_its_rows_in_each_part(tmp_path):
    table = fits()
    assert len(table.columns) > 120
    parts = printed_parts(written(tmp_path, table))
    assert all([row[0] for row in rows] == table["name"].tolist() for _, rows in parts)
    assert parts[0][1][0].pop() == r"too\_hot not\_at\_rest"
    printed = [number(cell) for _, rows in parts for cell in rows[0][1:]]
    results_first = sorted(table.numeric_names(), key=lambda name: name.endswith(("_stat", "_sys")))
    assert printed == pytest.approx([table[name][0] for name in results_first], rel=0.05)
    headings = [cell for head, _ in parts for line in head for cell in line]
    assert not any(r"\_" in heading for heading in headings)
    assert parts[0][0][0][:4] == ["Name", r"$T_\mathrm{eff}$", r"$\sigma$", r"$\log g$"]
    assert parts[0][0][1][:3] == ["", "(K)", "(K)"]
    assert not any(head[-2][1] == r"$\sigma$" for head, _ in parts)


def test_whatever_is_left_out_is_named(tmp_path):
    more = {"file": np.full(12, "a.fits"), "mjd": np.full(12, np.nan), "name": np.full(12, "twin")}
    path = written(tmp_path, fits().with_columns(more | {"flags": np.full(12, "emission")}))
    assert all(row[-1] == "emission" for row in printed_parts(path)[0][1])
    assert "In every row: File is a.fits. Empty in every row, and left out: MJD." in path.read_text()
    assert all(rows[-1][0] == "$12$" for _, rows in printed_parts(path))


def test_digits_suit_the_errors():
    assert cells(
        teff=[5777.26, 4312.7], logg=[4.43812, -0.0004], e_teff=[61.4, 104.2], e_logg=[0.031, 0.12]
    ) == {
        "teff": ["$5777$", "$4313$"],
        "e_teff": ["$61$", "$104$"],
        "logg": ["$4.438$", "$0.000$"],
        "e_logg": ["$0.031$", "$0.120$"],
    }
    # Abundances have a row for each label.
    assert cells(value=[5777.26, 4.43812, -0.25], error=[61.4, 0.031, 0.04])["value"] == [
        r"$5777\phantom{.000}$",
        "$4.438$",
        "$-0.250$",
    ]


def test_numbers_without_errors_keep_what_matters():
    found = cells(
        feh=np.float32([0.07, -1.5, np.nan]),
        mjd=58000 + np.array([1, 2, 3000]) / 7,
        x=5000 + np.arange(3) / 70,
        flux=np.array([1, -2, 4]) * 1e-17 / 3,
        source_id=[4268620287278693121, 2, -3],
    )
    assert found["feh"] == ["$0.07$", "$-1.50$", r"\ldots"]
    assert found["mjd"][0] == "$58000.14286$"
    assert found["x"][1] == "$5000.014$"
    assert found["flux"][1] == r"$-6.67\times10^{-18}$"
    assert found["source_id"][0] == "$4268620287278693121$"


@given(st.lists(st.tuples(st.floats(-1e6, 1e6), st.floats(1e-6, 1e4)), min_size=1, max_size=8))
def test_rounding_is_within_the_error_and_points_line_up(pairs):
    values, errors = np.transpose(pairs)
    found = cells(v=values, e_v=errors)
    assert (np.abs(list(map(number, found["v"])) - values) <= errors / 2).all()
    assert min(map(number, found["e_v"])) > 0
    assert len({len(re.sub(r"[^\d]", "", cell.partition(".")[2])) for cell in found["v"]}) == 1


def test_a_long_name_breaks_at_its_own_joints():
    assert breakable(tex_text("xshooter_merge1d_uvb_gaia21ccu"), 110).endswith(r"uvb\_\allowbreak{}gaia21ccu")


def test_text_stays_text():
    assert tex_text("[a] 50% a_b −3 Å δ é") == r"{[}a] 50\% a\_b $-$3 \AA{} $\delta$ \'{e}"
    assert tex_text("* \\x -- 星") == r"{*} $\backslash$x -{}- {[}\textsc{u}+661F]"


@pytest.mark.parametrize("name", ["fgk", "cepheid", "athos2018"])
def test_printed_coefficients_give_each_label_to_a_hundredth_of_its_precision(tmp_path, name):
    relations = replace(shipped_relations(name), medium=Medium.VACUUM)
    write_relations(tmp_path / "r.tex", relations)
    text, seen = (tmp_path / "r.tex").read_text(), []
    assert "at rest, in vacuum" in text
    pivot = float(next(iter(re.findall(r"eff\} - ([\d.]+)", text)), 0))
    for head, rows in printed_parts(tmp_path / "r.tex"):
        for row in rows:
            found = dict(zip(head[0], map(number, row), strict=True))
            one = relations.one(int(found["No."]) - 1)
            seen.append(found["No."])
            ratio = np.nan_to_num(np.linspace(one.ratio_min, one.ratio_max, 5), nan=0.9)
            label = sum(found.get(f"$c_{{{n}}}$", 0) * ratio**n for n in range(3))
            label += found.get("$c_T$", 0) * (6900 - pivot) / 1000
            assert np.abs(label - one.predict(ratio, 6900.0)).max() < 0.01 * one.precision[0]
            edges = found[r"$\lambda_2$"] + found["$w_2$"] * np.array([-0.5, 0.5])
            assert np.abs(edges - one.denominator[0]).max() < 0.001
    assert sorted(seen) == list(range(1, len(relations) + 1))


def test_a_typeset_table_is_not_taken_for_data(tmp_path):
    with pytest.raises(InputError, match="typeset for print"):
        read_table(written(tmp_path, TABLE))
