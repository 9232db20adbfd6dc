from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table

import specstudio
from specstudio.demo.survey import simulate_survey
from specstudio.engine.ratios.outsiders import is_wide
from specstudio.io.relations import write_relations
from specstudio.io.relations.native import shipped_relations
from specstudio.io.spectra import write_spectrum
from specstudio.io.tables import read_table
from tests.stored_projects import STORED
from tests.thermometry import cepheid_relations

SURVEY = simulate_survey(6, 2, seed=7)


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "spectra").mkdir()
    for row, spectrum in enumerate(SURVEY.spectra()):
        write_spectrum(tmp_path / "spectra" / f"{row}.fits", spectrum)
    write_relations(tmp_path / "r.ecsv", cepheid_relations())
    return tmp_path / "r.ecsv", tmp_path / "spectra"


def test_files_to_a_table(cli, inputs, tmp_path):
    result = cli("relations", "apply", *inputs, "-o", tmp_path / "t.csv")
    table = read_table(tmp_path / "t.csv")
    assert result.exit_code == 0
    assert {"name", "teff", "e_teff", "teff_median", "n_relations", "flags"} <= set(table.columns)
    assert table["teff"] == pytest.approx(SURVEY.labels["teff"], abs=100)
    assert table["rv"] == pytest.approx(SURVEY.labels["rv"], abs=0.5)
    assert table["e_teff"] == pytest.approx(np.hypot(table["e_teff_stat"], table["e_teff_sys"]))


def test_a_bad_file_gets_a_row_and_exit_1(cli, inputs, tmp_path):
    (inputs[1] / "empty.fits").touch()
    result = cli("relations", "apply", *inputs, "-o", tmp_path / "t.fits")
    assert result.exit_code == 1
    assert read_table(tmp_path / "t.fits")["reason"].tolist() == [""] * 6 + ["The file is empty."]


def test_bad_input_exits_2(cli, inputs, tmp_path):
    relations, spectra = inputs
    for words, message in [
        ((tmp_path / "none.ecsv", spectra, "-o", tmp_path / "t.csv"), "no such file"),
        ((relations, spectra, "-o", relations), "is an input"),
        ((relations, spectra, "--set-resolution", 9000, "-o", tmp_path / "t.csv"), "are known"),
        ((relations, spectra, "--subset", "cool", "-o", tmp_path / "t.csv"), "project"),
        ((relations, spectra, "--where", "teff > 0", "-o", tmp_path / "t.csv"), "no column 'teff'"),
    ]:
        result = cli("relations", "apply", *words)
        assert (result.exit_code, message in result.stderr) == (2, True)


def test_every_set_but_the_wide_one_gets_a_second_opinion(shared):
    """The old table's provenance is made that of the built-in set, as an earlier release's was."""
    old = replace(
        specstudio.read_relations(STORED / "1/relations.ecsv"), provenance=shipped_relations().provenance
    )
    assert [is_wide(each) for each in (shipped_relations(), shipped_relations("cepheid"), old)] == [
        True,
        False,
        False,
    ]
    assert "too_cool" in specstudio.apply_relations(old, shared / "formats/harpsn_s1d_gj436.fits")["flags"][0]


def test_rejected_relations_are_left_out(inputs):
    table = Table.read(inputs[0])
    table["verdict"][10:] = "rejected"
    assert specstudio.apply_relations(table, inputs[1])["n_relations"].max() <= 10


def test_the_api_takes_spectra_in_memory_and_gives_quantities(inputs):
    from_files = specstudio.apply_relations(*inputs)
    in_memory = specstudio.apply_relations(cepheid_relations(), list(SURVEY.spectra()))
    assert in_memory["teff"].to_value("K") == pytest.approx(from_files["teff"].to_value("K"), abs=0.01)


def test_the_built_in_athos_set_gives_what_its_table_gives(cli, shared, tmp_path):
    sun = shared / "formats/harps_s1d_sun_ganymede.fits", "--rv", 0, "-o", tmp_path / "t.csv"
    table = shared / "relations/athos_2018_teff.csv", "--set-resolution", 45_000, "--set-medium", "air"
    for relations in (["athos2018"], table):
        assert cli("relations", "apply", *relations, *sun).exit_code == 0
        assert read_table(tmp_path / "t.csv")["teff"] == pytest.approx([5757], abs=1)
