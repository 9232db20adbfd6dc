import os
import subprocess
import sys

import pytest

from specstudio.cli.main import _COMMANDS
from specstudio.engine.table import DataTable
from specstudio.io.spectra import write_stack
from specstudio.io.tables import read_table, write_table
from tests.engine.ratios.toy_library import toy_library

LOOSE = ("--min-rho", "0.85", "--max-precision", "400")


def test_help_and_import_load_nothing_heavy():
    script = (
        "import sys, specstudio.cli.main as m; m.main(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "click" in loaded and not {"numpy", "PySide6", "astropy"} & set(loaded)


@pytest.mark.parametrize("command", _COMMANDS)
def test_every_command_has_help(cli, command):
    assert cli(*command.split(), "--help").stdout.startswith(f"Usage: specstudio {command}")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["relatoins"], "neither a command nor a file"),
        (["relations", "search", "absent.fits", "-o", "r.ecsv"], "no such file"),
        (["relations", "search", "absent.fits", "-o", "nowhere/r.ecsv"], "does not exist"),
        (["relations", "search", "absent.fits", "--min-rho", "7", "-o", "r.ecsv"], "from 0"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, words, cause):
    result = cli(*words)
    assert result.exit_code == 2 and cause in result.stderr and len(result.stderr.splitlines()) == 1


def test_a_search_goes_on_past_a_bad_file_and_says_how_it_joined(cli, tmp_path):
    library = toy_library()
    (tmp_path / "raw").mkdir()
    write_stack(tmp_path / "raw" / "stack.fits", library.stack, None)
    (tmp_path / "raw" / "empty.fits").touch()
    write_table(tmp_path / "labels.csv", DataTable({"teff": library.rows["teff"]}))
    result = cli(
        "relations",
        "search",
        tmp_path / "raw",
        "--labels",
        tmp_path / "labels.csv",
        *LOOSE,
        "-o",
        tmp_path / "r.ecsv",
    )
    assert result.exit_code == 1 and "empty.fits" in result.stderr and "by row order" in result.stderr
    assert len(read_table(tmp_path / "r.ecsv")) > 0


def test_labels_whose_names_match_nothing_are_not_joined_by_order(cli, tmp_path):
    library = toy_library()
    write_stack(tmp_path / "stack.fits", library.stack, library.rows.without("star"))
    write_table(
        tmp_path / "labels.csv", DataTable({"name": library.rows["star"], "teff": library.rows["teff"]})
    )
    result = cli(
        "relations",
        "search",
        tmp_path / "stack.fits",
        "--labels",
        tmp_path / "labels.csv",
        "-o",
        tmp_path / "r.ecsv",
    )
    assert result.exit_code == 2 and "No column of the label table matches" in result.stderr


def test_an_interruption_is_not_taken_for_a_finished_batch(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("specstudio.cli.info.open_spectra", interrupt)
    assert cli("info", "star.fits").exit_code == 130


def test_output_in_an_encoding_without_greek_letters():
    words = [sys.executable, "-m", "specstudio", "relations", "search", "--help"]
    run = subprocess.run(words, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (run.returncode, rb"\u03c1" in run.stdout) == (0, True)
