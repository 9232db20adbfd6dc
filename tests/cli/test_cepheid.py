import json
import warnings

import numpy as np
import pytest
from astropy.table import Table

import specstudio
from specstudio.engine.cepheids.ephemeris import wrapped
from specstudio.io.spectra import write_spectrum
from specstudio.io.tables import read_table
from tests.cepheid_files import SURVEY, survey_files, truth  # noqa: F401 - a fixture

STAR = SURVEY.stars[0]
KNOWN = ("--star", "sim_1", "--period", STAR.period, "--epoch", STAR.epoch, "--ebv", STAR.ebv)


def test_spectra_go_to_velocities_and_on_to_labels(cli, survey_files, tmp_path):  # noqa: F811
    (tmp_path / "broken.fits").write_text("no spectrum")
    result = cli(
        "cepheid", "velocity", *survey_files[0], tmp_path / "broken.fits", "-o", tmp_path / "rv.ecsv"
    )
    measured = read_table(tmp_path / "rv.ecsv")
    assert (result.exit_code, measured["file"][-1]) == (1, "broken.fits")
    assert (measured["flags"][-1], "no spectrum" in measured["reason"][-1]) == ("failed", True)
    assert measured["rv"][:-1] == pytest.approx(truth("rv", measured["name"][:-1]), abs=0.4)

    result = cli(
        "cepheid", "rephase", survey_files[1][1], tmp_path / "rv.ecsv", *KNOWN, "-o", tmp_path / "out.csv"
    )
    table = read_table(tmp_path / "out.csv")
    table = table.take(np.isfinite(table["mjd"]))
    assert result.exit_code == 0
    assert list(table.columns)[:6] == ["name", "mjd", "phase", "phase_shift", "e_phase_shift", "flags"]
    assert np.abs(wrapped(table["phase"] - truth("phase", table["name"]))).max() < 0.006
    assert table["teff"] == pytest.approx(truth("teff", table["name"]), abs=50)


def test_irsb_gives_the_same_by_command_and_from_an_astropy_table(cli, survey_files, tmp_path):  # noqa: F811
    summary = json.loads(
        cli("cepheid", "irsb", survey_files[1][1], *KNOWN, "--json", "-o", tmp_path / "c.fits").stdout
    )
    assert summary["distance_pc"] == pytest.approx(STAR.distance, rel=0.06)
    assert read_table(tmp_path / "c.fits")["teff"].mean() == pytest.approx(summary["teff_mean"])
    series = Table(SURVEY.series().columns)
    curves = specstudio.solve_irsb(series, star="Sim 01", period=STAR.period, epoch=STAR.epoch, ebv=STAR.ebv)
    assert curves.meta["distance_pc"] == pytest.approx(summary["distance_pc"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--period", 4, "--ebv", 0.1), "several stars"),
        (("--star", "RS Pup"), "no star called RS Pup"),
        (("--star", "Sim 01", "--ebv", 0.1), "Give the period"),
        (("--star", "Sim 01", "--period", STAR.period), "Give E(B-V)"),
        (("--star", "Sim 01", "--period", 7, "--ebv", 0.1), "does not fold"),
        (("--star", "Sim 01", "--period", -7), "Period must be"),
    ],
)
def test_bad_input_gets_one_clear_message(cli, survey_files, options, message):  # noqa: F811
    result = cli("cepheid", "irsb", survey_files[1][1], *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_topocentric_spectra_without_coordinates_are_refused(cli, shared, tmp_path):
    result = cli("cepheid", "velocity", shared / "formats/bess_lhires_delcep.fit", "-o", tmp_path / "rv.csv")
    assert result.exit_code == 2
    assert "--ra" in result.stderr
    assert not (tmp_path / "rv.csv").exists()


def test_a_bad_suffix_is_refused_before_the_spectra_are_read(cli, tmp_path):
    assert (
        "table format" in cli("cepheid", "velocity", tmp_path / "none.fits", "-o", tmp_path / "v.doc").stderr
    )


def test_rows_that_are_passed_over_are_named(cli, shared):
    series = shared / "cepheids/series/delta_Cep.csv"
    result = cli("cepheid", "irsb", series, "--period", 5.36627863, "--ebv", 0.075)
    count = np.count_nonzero(Table.read(series)["quantity"] == "B-V")
    assert (result.exit_code, f"{count} of B-V" in result.stderr) == (0, True)


def test_velocities_can_be_written_again_beside_the_spectra(cli, tmp_path):
    write_spectrum(tmp_path / "one.fits", SURVEY.spectrum(0))
    for _ in range(2):
        assert cli("cepheid", "velocity", tmp_path, "-o", tmp_path / "rv.csv").exit_code == 0
    assert read_table(tmp_path / "rv.csv")["rv"] == pytest.approx(SURVEY.labels["rv"][:1], abs=0.4)


def test_a_spectrum_given_twice_has_two_rows(tmp_path):
    write_spectrum(tmp_path / "one.fits", SURVEY.spectrum(0))
    write_spectrum(tmp_path / "copy.fits", SURVEY.spectrum(0))
    with warnings.catch_warnings(action="ignore"):
        assert len(specstudio.measure_velocities(tmp_path)) == 2
