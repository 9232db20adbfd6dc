import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner

from specstudio.cli.main import main
from specstudio.engine.spectra.velocity import measure_velocity
from specstudio.io.source import InputFile
from specstudio.io.spectra import ReadOptions, open_spectra
from specstudio.io.spectra.readers import read_contents
from specstudio.io.templates import shipped_templates
from tests.io.spectra.expected import assert_matches, expected_rows, row_in_file
from tests.io.spectra.samples import AXIS, FLUX, SAMPLES, fits_bytes


def info(*arguments):
    return CliRunner().invoke(main, ["info", *map(str, arguments)], catch_exceptions=False)


def test_every_real_file_is_understood(shared):
    rows = expected_rows(shared)
    result = info(*(shared / "formats" / row["file"] for row in rows), "--json")
    assert result.exit_code == 0
    found = json.loads(result.stdout)
    for row in rows:
        assert_matches([f for f in found if f["file"].endswith(row["file"])][row_in_file(row)], row)


def test_the_stored_pixels_of_every_real_file_are_the_right_ones(shared):
    for row in expected_rows(shared):
        [contents] = read_contents(InputFile(shared / "formats" / row["file"]), ReadOptions())
        segments = contents.segments
        flux = np.concatenate([segment.flux(row_in_file(row), 1)[0] for segment in segments])
        counts = (len(segments), np.sum(~np.isfinite(flux)), np.sum(flux == 0))
        assert counts == tuple(int(row[key]) for key in ("n_segments", "n_nonfinite_flux", "n_zero_flux")), (
            row
        )
        assert np.nanmedian(flux) == pytest.approx(float(row["median_flux"]), rel=1e-5, abs=0), row
        ends = float(row["wave_last_A"]) / float(row["wave_first_A"])
        first, last = segments[0].wave[0], segments[-1].wave[-1]
        assert (10 ** (last - first) if contents.unit == "log10" else last / first) == pytest.approx(
            ends, rel=1e-7
        ), row


def test_other_peoples_files_are_understood(shared):
    """A blank in the table is a fact that its author did not establish."""
    with (shared / "cases" / "expected.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["n_pixels"]]
    found = json.loads(info(*(shared / "cases" / row["file"] for row in rows), "--json").stdout)
    for row in rows:
        own = [spectrum for spectrum in found if spectrum["file"].endswith(row["file"])]
        if not row["wave_min_A"]:
            assert "no wavelength scale" in own[0]["error"]
            continue
        assert sum(spectrum["n_pixels"] for spectrum in own) == int(row["n_pixels"]), row
        ends = (float(row["wave_min_A"]), float(row["wave_max_A"]))
        assert (own[0]["wave_min"], own[-1]["wave_max"]) == pytest.approx(ends, rel=1e-7), row
        assert all(own[0][fact] == row[fact] for fact in ("medium", "frame") if row[fact]), row
        assert not row["mjd_mid_utc"] or own[0]["mjd"] == pytest.approx(
            float(row["mjd_mid_utc"]), abs=2e-6
        ), row


@pytest.mark.parametrize(("name", "rv", "within"), [("tls_hd189733", -1.9, 1), ("xsl_dr2_X0360_uvb", 0, 3)])
def test_real_stars_with_misleading_headers_get_their_velocities(shared, name, rv, within):
    [spectrum] = open_spectra(shared / "cases" / "real" / f"{name}.fits")
    assert measure_velocity(spectrum, shipped_templates()).rv == pytest.approx(rv, abs=within)


def test_doubts_and_skipped_files_are_told(tmp_path):
    (tmp_path / "a.fits").write_bytes(fits_bytes(FLUX, AXIS | {"RA": 20.0, "DEC": 5.0}))
    (tmp_path / "notes.pdf").write_bytes(b"%PDF")
    result = info(tmp_path)
    assert "Give --ra-unit." in result.stdout and "notes.pdf" in result.stderr
    [row] = json.loads(info(tmp_path, "--ra-unit", "hours", "--json").stdout)
    assert (row["ra"], row["doubts"]) == (300, [])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.txt").write_bytes(SAMPLES["two columns"].content)
    (tmp_path / "b.fits").write_bytes(SAMPLES["BeSS"].content[:3000])
    (tmp_path / "c.fits").write_bytes(SAMPLES["stack"].content)
    return tmp_path


def test_a_bad_file_gets_a_row_and_does_not_stop_the_folder(folder):
    result = info(folder, "--json")
    rows = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [row["format"] for row in rows] == ["text", None, "FITS stack", "FITS stack"]
    assert "cut short" in rows[1]["error"]
    assert (rows[0]["medium"], rows[0]["mjd"], rows[0]["resolving_power"]) == (None, None, None)


def test_a_bad_file_alone_is_bad_input(folder):
    result = info(folder / "b.fits")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Cannot read b.fits. The file is cut short" in result.stderr


def test_corrections_replace_what_was_assumed(folder):
    assert "Unit taken as angstrom" in info(folder / "a.txt").stdout
    text = info(folder / "a.txt", "--unit", "nm", "--medium", "vacuum", "--resolution", "2e4").stdout
    assert all(part in text for part in ("50000.00 to 50995.00 Å", "vacuum", "R = 20,000"))
    assert "Unit taken" not in text
