import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table
from PySide6.QtCore import Qt

from specstudio.project.catalogue import catalogue
from specstudio.project.sources import spectra_of
from tests.io.spectra.expected import assert_matches, expected_rows, row_in_file
from tests.io.spectra.samples import AXIS, ERROR, FLUX, PIXEL, SAMPLES, WAVE, fits_bytes, lines
from tests.project.test_notices import with_bare_ra


@pytest.fixture
def preview(app, tmp_path):
    """Two good text files, two whose unit is in doubt, one cut short and one from HARPS."""
    files = {
        "a.txt": lines([WAVE, FLUX]),
        "b.txt": lines([WAVE, FLUX + 1]),
        "doubt1.dat": lines([WAVE * 0.3, PIXEL, FLUX, ERROR]),
        "doubt2.dat": lines([WAVE * 0.31, PIXEL, FLUX, ERROR]),
        "harps.fits": SAMPLES["HARPS s1d, EGGS"].content,
        "short.fits": SAMPLES["BeSS"].content[:3000],
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    app.drop(tmp_path)
    app.click("Show")
    return app.panel("Data").import_preview


def pick(app, preview, name, modifier=Qt.KeyboardModifier.NoModifier):
    app.click_row(preview.table, preview.table.table["file"].tolist().index(name), modifier)


def facts(app, column):
    rows = catalogue(app.project)
    return dict(zip(rows["name"].tolist(), rows[column].tolist(), strict=True))


def test_it_shows_what_was_understood_assumed_and_refused(app, preview):
    assert preview.count.text() == "6 files, 3 failed, 2 with something unknown"
    pick(app, preview, "harps.fits")
    assert preview.facts.understood["Frame"].text() == "barycentric"
    assert "convention of HARPS" in preview.facts.assumed.text()
    app.choose(preview.filter, "Failed")
    pick(app, preview, "short.fits")
    assert "cut short" in preview.facts.problem.text("file")
    app.click("Clear failed")
    assert len(preview.table.table) == 0 and not preview.apply.isEnabled()


def test_a_correction_is_previewed_applied_spread_and_undone(app, preview):
    pick(app, preview, "a.txt")
    app.choose(preview.corrections.form.fields["medium"], "vacuum")
    assert preview.facts.understood["Medium"].text() == "vacuum"
    assert facts(app, "medium") == {"a": "", "b": "", "harps": "air"}
    app.click("Apply to this file")
    assert facts(app, "medium") == {"a": "vacuum", "b": "", "harps": "air"}
    app.type(preview.corrections.form.fields["resolving_power"], 20000)
    app.click("Apply to all 2 like it")
    assert facts(app, "medium") == {"a": "vacuum", "b": "vacuum", "harps": "air"}
    assert facts(app, "resolving_power") == {"a": 20000, "b": 20000, "harps": 80000}
    app.keys("Ctrl+Z")
    assert facts(app, "medium")["b"] == "" and preview.facts.understood["Resolution"].text() == "unknown"
    app.click("Reset")
    app.click("Apply to this file")
    assert facts(app, "medium")["a"] == ""


def test_failed_files_load_once_their_columns_and_unit_are_chosen(app, preview):
    pick(app, preview, "doubt1.dat")
    assert "Choose the unit" in preview.facts.problem.text("file")
    app.choose(preview.corrections.form.fields["unit"], "nm")
    app.choose(preview.corrections.columns["flux_column"], "3")
    app.choose(preview.corrections.columns["error_column"], "4")
    app.click("Apply to all 2 like it")
    assert facts(app, "wave_min") == pytest.approx(
        {"a": 5e3, "b": 5e3, "harps": 5e3, "doubt1": 15e3, "doubt2": 15.5e3}
    )
    assert facts(app, "has_errors")["doubt2"]
    assert "1 failed" in preview.count.text()


def test_a_correction_that_does_not_fit_leaves_the_file_as_it_was(app, preview):
    pick(app, preview, "a.txt")
    app.choose(preview.corrections.columns["flux_column"], "2")
    pick(app, preview, "harps.fits", Qt.KeyboardModifier.ControlModifier)
    app.click("Apply to the 2 selected")
    assert "Left as it was" in "".join(preview.table.table["remark"])
    assert list(facts(app, "medium")) == ["a", "b", "harps"]


def test_coordinates_go_only_to_the_same_star(app, tmp_path):
    for number, star in enumerate(["l Car", "l Car", "X Cyg"]):
        (tmp_path / f"{number}.fits").write_bytes(fits_bytes(FLUX + number, AXIS | {"OBJECT": star}))
    app.drop(tmp_path)
    form = app.tab("How files are read").corrections.form
    app.click(form.more)
    app.type(form.fields["ra"], 146.3)
    app.click("Apply to all 3 like it")
    assert facts(app, "ra") == pytest.approx({"0": 146.3, "1": 146.3, "2": float("nan")}, nan_ok=True)


def test_every_real_file_is_understood_in_the_window(app, shared):
    app.drop(shared / "formats")
    shown = app.panel("Data").table.table
    for row in expected_rows(shared):
        found = shown.take(shown["file"] == row["file"].split("/")[-1]).row(row_in_file(row))
        assert_matches(
            {key: None if value == "" or value != value else value for key, value in found.items()}, row
        )
    assert app.tab("How files are read").table.table.row(0)["file"] == "expected.csv"


def test_one_question_is_asked_for_all_files_and_answered_by_a_click(app, tmp_path):
    app.drop(*(with_bare_ra(tmp_path / f"{ra}.fits", ra / 40, ra) for ra in (2.5, 20.5)))
    messages = app.panel("Data").messages
    assert list(messages.shown) == ["doubt ra_unit"] and "and 1 more" in messages.text("doubt ra_unit")
    app.click("Hours")
    assert facts(app, "ra") == {"2.5": 37.5, "20.5": 307.5} and not messages.shown
    app.keys("Ctrl+Z")
    app.click("Show")
    app.choose(app.panel("Data").import_preview.corrections.form.fields["ra_unit"], "deg")
    app.click("Apply to the 2 selected")
    assert facts(app, "ra") == {"2.5": 2.5, "20.5": 20.5} and not messages.text("doubt ra_unit")


def test_errors_mask_and_wavelength_file_are_chosen_by_mouse(app, tmp_path):
    good = np.arange(len(WAVE)) != 7
    columns = {"FLUX": FLUX, "P": np.full(len(WAVE), 0.04), "Q": good.astype(int), "SKY": FLUX}
    Table(columns).write(tmp_path / "star.fits")
    fits.writeto(tmp_path / "solution.fits", WAVE)
    app.drop(tmp_path / "star.fits")
    app.click("Show")
    preview = app.panel("Data").import_preview
    app.will_pick(tmp_path / "solution.fits")
    app.choose(preview.corrections.wave_file, "Choose…")
    app.choose(preview.corrections.columns["error_column"], "P")
    app.choose(preview.corrections.columns["mask_column"], "Q")
    app.click(preview.corrections.form.more)
    app.choose(preview.corrections.form.fields["error_kind"], "variance")
    app.choose(preview.corrections.form.fields["mask_kind"], "one_good")
    assert preview.facts.unused.text() == "SKY"
    app.click("Apply to this file")
    [spectrum] = spectra_of(app.project, catalogue(app.project))
    assert spectrum.wave == pytest.approx(WAVE) and spectrum.error[good] == pytest.approx(0.2)
    assert np.isfinite(spectrum.flux).tolist() == good.tolist()


def test_files_that_were_passed_over_are_counted_and_can_be_tried(app, tmp_path):
    (tmp_path / "raw").mkdir()
    for name, flux in (("a.txt", FLUX), ("b.norm", FLUX + 1)):
        (tmp_path / "raw" / name).write_bytes(lines([WAVE, flux]))
    app.drop(tmp_path / "raw")
    assert "Passed over 1 file" in app.panel("Data").messages.text("load")
    app.click("Try them")
    assert len(catalogue(app.project)) == 2
