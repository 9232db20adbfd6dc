import json
import shutil
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table

import specstudio
from specstudio.engine.cepheids.ephemeris import wrapped
from specstudio.engine.spectra.spectrum import Frame
from specstudio.io.spectra import write_spectrum
from specstudio.io.tables import read_table, write_table
from specstudio.project.guide import GUIDE, Guide
from specstudio.project.store import Project
from tests.cepheid_files import SURVEY, measured, read_series, survey_files, truth  # noqa: F401 - fixtures

STAR = SURVEY.stars[0]
KNOWN = ("--star", "sim_1", "--period", STAR.period, "--epoch", STAR.epoch, "--ebv", STAR.ebv)


def test_spectra_go_to_velocities_and_on_to_labels(cli, survey_files, tmp_path):  # noqa: F811
    (tmp_path / "broken.fits").write_text("no spectrum")
    result = cli(
        "cepheid", "velocity", *survey_files[0], tmp_path / "broken.fits", "-o", tmp_path / "rv.ecsv"
    )
    found = read_table(tmp_path / "rv.ecsv")
    assert (result.exit_code, found["file"][-1]) == (1, "broken.fits")
    assert (found["flags"][-1], "no spectrum" in found["reason"][-1]) == ("failed", True)
    assert found["rv"][:-1] == pytest.approx(truth("rv", found["name"][:-1]), abs=0.4)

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
        (("--star", "Sim 01", "--period", 2 * STAR.period, "--ebv", 0.1), "twice the period"),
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


def test_delta_cep_is_held_against_its_diameters_and_temperatures(cli, shared):
    series = shared / "cepheids/series/delta_Cep.csv"
    result = cli("cepheid", "irsb", series, "--ebv", 0.075, "--json")
    count = np.count_nonzero(Table.read(series)["quantity"] == "B-V")
    assert (f"{count} of B-V" in result.stderr, "from CIT to SAAO" in result.stderr) == (True, True)
    teff, diameter = json.loads(result.stdout)["comparisons"]
    assert (teff["n"], 80 < teff["offset"] < 170, 0.09 < teff["ebv"] < 0.12) == (18, True, True)
    assert abs(diameter["offset"]) < 0.05


@pytest.mark.parametrize(
    ("period", "days_off", "cause"),
    [
        (5.34, 0, ""),
        (5.4, 0, ""),
        (10.73255726, 0, "twice the period"),
        (1.229, 0, "daily alias"),
        (5.36627863, 0.5, "K magnitudes moved"),
        (5.36627863, -0.5, "K magnitudes moved"),
    ],
)
def test_delta_cep_with_a_wrong_period_or_dates_is_right_or_refused(shared, period, days_off, cause):
    series = read_series(shared / "cepheids/series/delta_Cep.csv")
    series = series.with_columns({"mjd": series["mjd"] + days_off * (series["quantity"] == "K")})
    refusal = pytest.raises(specstudio.InputError, match=cause) if cause else nullcontext()
    with refusal, warnings.catch_warnings(action="ignore"):
        found = specstudio.solve_irsb(series, period=period, ebv=0.075)
        assert found.meta["distance_pc"] == pytest.approx(261, rel=0.05)


def test_the_period_is_found(cli, survey_files):  # noqa: F811
    found = json.loads(cli("cepheid", "period", survey_files[1][1], "--star", "Sim 01", "--json").stdout)
    assert abs(found["period"] - STAR.period) < 4 * found["e_period"] < 1e-4
    assert abs(wrapped(STAR.phase(found["epoch"]))) < 0.015


def test_the_error_of_an_ambiguous_period_reaches_its_rival():
    nights = 50_000 + np.random.default_rng(0).choice(300, 60, replace=False)
    with pytest.warns(UserWarning, match="Another period"):
        meta = specstudio.find_period(Table({"mjd": nights, "V": 7 + np.sin(nights / 1.1) / 2})).meta
    assert (meta["flags"], meta["e_period"] > 5) == ("period_ambiguous", True)


def test_a_folder_of_stars_gives_one_table_and_can_be_solved_again(cli, tmp_path):
    write_table(tmp_path / "series.csv", SURVEY.series())
    (tmp_path / "stars.csv").write_text(f"star,E(B-V)\nSim_01,{STAR.ebv}\nRS Pup,0.4\n")
    for _ in range(2):
        assert cli("cepheid", "sample", tmp_path, "-o", tmp_path / "all.csv").exit_code == 0
    table = read_table(tmp_path / "all.csv")
    assert table["period"] == pytest.approx([star.period for star in SURVEY.stars], rel=1e-4)
    assert table["radius_rsun"] == pytest.approx([star.radius for star in SURVEY.stars], rel=0.08)
    assert table["distance_pc"][0] == pytest.approx(STAR.distance, rel=0.06)
    assert (np.isnan(table["distance_pc"][1:]).all(), table["reason"][1]) == (True, "Give E(B-V).")
    assert cli("cepheid", "sample", tmp_path, "-o", tmp_path / "series.csv").exit_code == 2


def test_velocities_can_be_written_again_beside_the_spectra(cli, tmp_path):
    write_spectrum(tmp_path / "one.fits", SURVEY.spectrum(0))
    for _ in range(2):
        assert cli("cepheid", "velocity", tmp_path, "-o", tmp_path / "rv.csv").exit_code == 0
    assert read_table(tmp_path / "rv.csv")["rv"] == pytest.approx(SURVEY.labels["rv"][:1], abs=0.4)


@pytest.mark.parametrize(
    "command",
    [
        "cepheid period",
        "cepheid irsb",
        "cepheid sample",
        "cepheid velocity",
        "cepheid rephase",
        "relations apply fgk",
    ],
)
def test_a_table_from_a_demo_says_that_it_is_simulated(cli, measured, tmp_path, command):  # noqa: F811
    with Project.open(Path(shutil.copy(measured, tmp_path))) as project:
        project.put("As in a demo", GUIDE, Guide("Simulated data", {}))
    star = ["--star", "Sim 01"] * command.endswith(("period", "irsb"))
    cli(*command.split(), project.path, *star, "-o", tmp_path / "out.tex")
    assert "Simulated data" in (tmp_path / "out.tex").read_text("utf-8").partition(r"\caption")[2]


def test_a_spectrum_given_twice_has_two_rows(tmp_path):
    write_spectrum(tmp_path / "one.fits", SURVEY.spectrum(0))
    write_spectrum(tmp_path / "copy.fits", SURVEY.spectrum(0))
    with warnings.catch_warnings(action="ignore"):
        assert len(specstudio.measure_velocities(tmp_path)) == 2


def test_a_missing_date_is_named_as_such():
    spectrum = SURVEY.spectrum(0)
    undated = replace(spectrum, info=replace(spectrum.info, frame=Frame.TOPOCENTRIC, mjd=None))
    with pytest.raises(specstudio.InputError, match="mjd column"):
        specstudio.measure_velocities(undated)
