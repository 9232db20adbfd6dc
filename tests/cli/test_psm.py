import json
import subprocess
import sys
from dataclasses import replace
from functools import partial

import astropy.units as u
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

import specstudio
from specstudio.engine.progress import Cancelled, Progress
from specstudio.engine.spectra.spectrum import Frame, Spectrum, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.models import read_model, write_model
from specstudio.io.spectra import write_spectrum, write_stack
from specstudio.io.tables import read_table, write_table
from tests.engine.psm.real import real_stars
from tests.engine.psm.toy import INFO, WAVE, draw_labels, flux_of, library, noisy, table_of, toy_model

STAR = [4800, 2.9, -0.1]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stack("train.fits", *library(60))
    write_stack("test.fits", *library(20, seed=1, reach=0.9))
    write_spectrum("star.fits", noisy(flux_of(STAR, velocity=25, broadening=10), 0, continuum=500))
    write_model(tmp_path / "model.fits", toy_model())
    return tmp_path


def test_build_validate_fit(cli, folder):
    assert cli("psm", "build", "train.fits", "--first", 50, "--folds", 3, "-o", "m.fits").exit_code == 0
    assert len(read_model(folder / "m.fits").training_labels) == 50
    found = json.loads(cli("psm", "validate", "m.fits", "test.fits", "--json").stdout)
    assert found["median_abs_error"] < found["mean_abs_error"] < 1e-4
    assert found["label_rms"]["teff"] < 1
    assert cli("psm", "fit", "m.fits", "test.fits", "--nuisance", "none", "-o", "f.csv").exit_code == 0
    table = read_table("f.csv")
    assert list(table.columns)[:3] == ["name", "teff", "e_teff"]
    assert np.allclose(table["teff"], draw_labels(20, 1, 0.9)[:, 0], atol=2)


def test_fit_options_and_a_bad_file(cli, folder):
    (folder / "bad.fits").write_text("nothing")
    (folder / "windows.txt").write_text("start end\n6005 6030\n6052 6080\n")
    options = (
        "--fix",
        "[Fe/H]=-0.1",
        "--bound",
        "logg=:2.7",
        "--mask",
        "6010:6012",
        "--window-file",
        "windows.txt",
    )
    result = cli("psm", "fit", "model.fits", "star.fits", "bad.fits", *options, "-o", "f.ecsv")
    assert result.exit_code == 1
    table = read_table("f.ecsv")
    star = table.row(int(np.flatnonzero(table["file"] == "star.fits")[0]))
    assert (star["feh"], star["e_feh"], star["logg"]) == pytest.approx((-0.1, 0, 2.7))
    assert star["rv"] == pytest.approx(25, abs=0.5)
    assert 580 < star["n_pixels"] < 610
    assert sorted(table["flags"]) == ["at_bound", "failed"]


def test_a_calibration_that_does_harm_says_so(cli, folder):
    """The model is right, so a few reference stars teach it only their noise."""
    stars = draw_labels(6, seed=2, reach=0.7)
    flux = np.array([noisy(flux_of(star), seed).flux for seed, star in enumerate(stars)])
    write_stack("known.fits", SpectrumStack(WAVE, flux, None, INFO), table_of(stars))
    assert "made most labels" in cli("psm", "calibrate", "model.fits", "known.fits", "-o", "c.fits").stderr


def test_calibrate_on_a_table_of_some_labels(cli, folder):
    known = draw_labels(6, seed=2, reach=0.7)
    names = np.array([f"ref{number}" for number in range(6)])
    for name, star in zip(names, real_stars(known), strict=True):
        write_spectrum(f"{name}.fits", star)
    write_table("known.csv", DataTable({"name": names, "Teff": known[:, 0], "[Fe/H]": known[:, 2]}))
    files = [f"{name}.fits" for name in names]
    result = cli(
        "psm",
        "calibrate",
        "model.fits",
        *files,
        "--labels",
        "known.csv",
        "--star-table",
        "s.csv",
        "-o",
        "c.fits",
    )
    assert "calibrated on 6" in result.stdout and "Rms error of held-out stars: Teff" in result.stdout
    assert "made most labels" not in result.stderr
    stars = read_table("s.csv")
    before, after = (
        np.abs(stars[name] - stars["known_teff"]).mean() for name in ("uncalibrated_teff", "teff")
    )
    assert after < before and "known_logg" not in stars and read_model(folder / "c.fits").is_calibrated
    new = draw_labels(3, seed=8, reach=0.5)
    write_stack(
        "new.fits",
        SpectrumStack(WAVE, np.array([it.flux for it in real_stars(new, 9)]), None, INFO),
        table_of(new),
    )
    plain, calibrated = (specstudio.validate_model(name, "new.fits") for name in ("model.fits", "c.fits"))
    assert calibrated["mean_abs_error"] < plain["mean_abs_error"] < 0.02


def test_joined_visits_resume_unless_a_file_has_changed(folder):
    class StopAtOnce(Progress):
        def report(self, fraction, message=""):
            if 0.1 < fraction < 1:
                raise Cancelled

    def write(seed):
        stack, labels = library(4, seed=seed, reach=0.7)
        write_stack("visits.fits", stack, labels.with_columns({"pair": np.array([1, 2, 1, 2])}))

    fit = partial(specstudio.fit_spectra, "model.fits", "visits.fits", group_by="pair", workers=1)
    write(seed=1)
    with pytest.raises(Cancelled):
        fit(output="f.csv", progress=StopAtOnce())
    with pytest.warns(UserWarning, match="Resumed: 1 "):
        resumed = fit(output="f.csv")
    assert np.array_equal(resumed["teff"], fit()["teff"]) and "(digest)" not in resumed.colnames
    with pytest.raises(Cancelled):
        fit(output="f.csv", progress=StopAtOnce())
    write(seed=2)
    assert fit(output="f.csv")["teff"][0] != resumed["teff"][0]


def test_a_survey_fit_takes_columns_joins_visits_and_saves_spectra(cli, folder):
    stars = draw_labels(2, seed=3, reach=0.7)[[0, 1, 0]]
    flux = [noisy(flux_of(star, velocity=20 * row), row).flux for row, star in enumerate(stars)]
    own = {
        "star": np.array(["HD 1", "HD 2", "hd1"]),
        "teff": stars[:, 0],
        "seis": stars[:, 1] * np.array([1, np.nan, 1]),
    }
    write_stack("visits.fits", SpectrumStack(WAVE, np.array(flux), None, INFO), DataTable(own))
    (folder / "masks.txt").write_text("6010 6020\n")
    (folder / "lines.txt").write_text("element start end\nFe 6055 6080\nBa 6001 6002\n")
    options = "--fix logg=seis --prior teff=teff+-3 --mask-file masks.txt --label-window-file lines.txt"
    cli(
        "psm",
        "fit",
        "model.fits",
        "visits.fits",
        *options.split(),
        "--group-by",
        "star",
        "--save-fits",
        "out",
        "-o",
        "f.csv",
    )
    table = read_table("f.csv")
    assert (table["name"].tolist(), table["n_spectra"].tolist()) == (["HD 1", "HD 2"], [2, 1])
    assert (table["logg"][0], table["e_logg"][0]) == pytest.approx((stars[0, 1], 0))
    assert "logg left free" in table["notes"][1] and np.all(table["e_teff"] < 3)
    assert table["known_teff"] == pytest.approx(stars[:2, 0]) and table["seis"][0] == pytest.approx(
        stars[0, 1]
    )
    with fits.open(folder / "out" / table["fit_file"][1]) as hdus:
        pixels = hdus["SPECTRUM"].data
        assert np.std(pixels["RESIDUAL"]) == pytest.approx(0.01, rel=0.1)
        assert pixels["USED"].sum() == table["n_pixels"][1] < len(pixels) - 110
        assert hdus["COVARIANCE"].data[2, 2] == pytest.approx(table["e_feh"][1] ** 2, rel=1e-3)


def test_each_star_gets_the_better_model(cli, folder):
    for name, where in (("poor", "feh < -0.3"), ("rich", "feh > -0.3")):
        cli("psm", "build", "train.fits", "--method", "paper", "--where", where, "-o", f"{name}.fits")
    cli("psm", "fit", "poor.fits", "test.fits", "--also-model", "rich.fits", "-o", "f.csv")
    feh, table = draw_labels(20, 1, 0.9)[:, 2], read_table("f.csv")
    clear = np.abs(feh + 0.3) > 0.15
    assert table["model"][clear].tolist() == np.where(feh < -0.3, "poor", "rich")[clear].tolist()


def test_plan_from_a_catalogue_from_ranges_and_for_a_model(cli, folder):
    write_table("stars.csv", table_of(draw_labels(200)))
    cli("psm", "plan", "--labels", "stars.csv", "-n", 30, "--where", "feh < 0", "-o", "a.csv")
    points = read_table("a.csv")
    assert len(points) == 30
    assert points["feh"].max() < 0
    assert np.isin(points["teff"], read_table("stars.csv")["teff"]).all()
    cli("psm", "plan", "--ranges", "teff=4000:4100, logg=1:2", "-n", 8, "-o", "b.csv")
    assert 50 < np.ptp(read_table("b.csv")["teff"]) < 100
    cli("psm", "plan", "--model", "model.fits", "-n", 5, "-o", "c.csv")
    assert not toy_model().was_trained_on(read_table("c.csv")).any()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("build train.fits --method paper --first 5 -o m.fits", "needs at least 10"),
        ("build train.fits -o m.csv", "must end in .fits"),
        ("build train.fits -o train.fits", "never overwritten"),
        ("build star.fits -o m.fits", "no numeric labels"),
        ("validate train.fits test.fits", "not a model"),
        ("validate model.fits star.fits", "labels that the table lacks"),
        ("fit model.fits star.fits --fix mass=1 -o f.csv", "no parameter 'mass'"),
        ("fit model.fits star.fits --fix teff= -o f.csv", "must be a number"),
        ("fit model.fits star.fits --bound teff=5000:4000 -o f.csv", "lower one first"),
        ("fit model.fits star.fits --fix teff=1e9 -o f.csv", "far outside"),
        ("fit model.fits star.fits --prior teff=4800 -o f.csv", "VALUE+-SIGMA"),
        ("fit model.fits star.fits --group-by plate -o f.csv", "no column 'plate'"),
        ("fit model.fits . --save-fits fits -o f.csv", "among the spectra"),
        ("calibrate model.fits star.fits -o m.fits", "No reference star has any"),
        ("calibrate model.fits test.fits -o model.fits", "never overwritten"),
        ("fit model.fits star.fits --mask 6000 -o f.csv", "LOW:HIGH"),
        ("fit model.fits star.fits -o model.fits", "never overwritten"),
        ("fit model.fits missing.fits -o f.csv", "no such file"),
        ("fit model.fits test.fits --where teff>9000 -o f.csv", "No spectrum passes"),
        ("fit model.fits test.fits --where tef>5000 -o f.csv", "no column 'tef'"),
        ("fit model.fits test.fits --where teff -o f.csv", "Cannot read the condition"),
        ("plan -o p.csv", "needs a catalogue"),
    ],
)
def test_bad_input_exits_with_its_cause(cli, folder, words, cause):
    result = cli("psm", *words.split())
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not list(folder.glob("f.csv*"))


def test_labels_keep_the_names_that_they_were_given(cli, folder):
    names = ["Teff", "LOG_G", "fe_h"]
    stars = Table(draw_labels(60), names=names)
    with fits.open("train.fits") as hdus:
        hdus["LABELS"] = fits.BinTableHDU(stars, name="LABELS")
        hdus.writeto("own.fits")
    cli("psm", "build", "own.fits", "--method", "paper", "-o", "m.fits")
    assert (
        list(json.loads(cli("psm", "validate", "m.fits", "test.fits", "--json").stdout)["label_rms"]) == names
    )
    cli("psm", "fit", "m.fits", "star.fits", "--fix", "feh=-0.1", "-o", "f.csv")
    assert (Table.read("f.csv")["fe_h"][0], "e_Teff" in Table.read("f.csv").colnames) == (
        pytest.approx(-0.1),
        True,
    )
    assert "feh" not in specstudio.fit_spectra(["m.fits", "model.fits"], "star.fits").colnames
    stars.write("stars.csv")
    cli("psm", "plan", "--labels", "stars.csv", "-n", 12, "-o", "p.csv")
    assert Table.read("p.csv").colnames == specstudio.plan_models(stars, count=12).colnames == names


def test_results_cite_the_method_except_in_a_plain_csv(cli, folder):
    for name in ("f.csv", "f.ecsv"):
        cli("psm", "fit", "model.fits", "star.fits", "-o", name)
    assert Table.read("f.csv").colnames == Table.read("f.ecsv").colnames
    assert (
        Table.read("f.ecsv").meta["method"]
        == specstudio.fit_spectra("model.fits", "star.fits").meta["method"]
    )


def test_a_condition_on_files_streams_resumes_and_keeps_a_bad_file(cli, folder):
    class Interrupt(Progress):
        def report(self, fraction, message=""):
            if fraction > 0.5:
                raise KeyboardInterrupt

    (folder / "bad.fits").write_text("nothing")
    files = ["test.fits", "bad.fits"]
    with pytest.raises(KeyboardInterrupt):
        specstudio.fit_spectra("model.fits", files, where="feh < -0.2", output="f.csv", progress=Interrupt())
    result = cli("psm", "fit", "model.fits", *files, "--where", "feh < -0.2", "-o", "f.csv")
    assert (result.exit_code, "Resumed" in result.stderr) == (1, True)
    feh, table = draw_labels(20, 1, 0.9)[:, 2], read_table("f.csv")
    assert table["feh"][:-1] == pytest.approx(feh[feh < -0.2], abs=0.02)
    assert (table["file"][-1], table["flags"][-1]) == ("bad.fits", "failed")


def test_a_test_spectrum_without_flux_is_not_counted(cli, folder):
    stack, labels = library(20, seed=1, reach=0.9)
    stack.flux[3] = np.nan
    write_stack("holed.fits", stack, labels)
    result = cli("psm", "validate", "model.fits", "holed.fits", "--json")
    assert (json.loads(result.stdout)["n_spectra"], "left out" in result.stderr) == (19, True)


def test_a_fit_to_a_csv_does_not_wait_for_astropy(folder):
    words = ["-X", "importtime", "-m", "specstudio", "psm", "fit", "model.fits", "star.fits", "-o", "f.csv"]
    run = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    assert "numpy" in run.stderr
    assert "astropy" not in run.stderr


def test_an_observed_library_on_its_own_grids_and_velocities(folder):
    stars, random = draw_labels(40), np.random.default_rng(0)
    velocities = random.uniform(-60, 60, len(stars))
    (folder / "observed").mkdir()
    for index, (star, velocity) in enumerate(zip(stars, velocities, strict=True)):
        wave = np.arange(5995 + random.random(), 6090, 0.07)
        info = replace(INFO, frame=Frame.BARYCENTRIC, normalised=False)
        spectrum = noisy(flux_of(star, wave, velocity), index, 300, wave, info, 10 ** random.uniform(2, 4))
        write_spectrum(folder / "observed" / f"s{index}.fits", spectrum)
    names = {"file": np.array([f"s{index}.fits" for index in range(len(stars))]), "rv": velocities}
    model = specstudio.build_model("observed", labels=table_of(stars).with_columns(names), folds=3)
    assert model.labels == ("teff", "logg", "feh")
    [fit] = specstudio.fit_spectra(model, "star.fits")
    assert abs(fit["teff"].value - STAR[0]) < min(4 * fit["e_teff"].value, 60)


@pytest.mark.parametrize("labelled", [False, True], ids=["measured", "rv label"])
@pytest.mark.parametrize("medium", [INFO.medium, None])
def test_moving_spectra_that_state_no_frame_are_brought_to_rest(folder, labelled, medium):
    """No shipped template has these lines, so the library is measured against itself."""
    stars, velocities = draw_labels(40, seed=3), np.random.default_rng(0).uniform(-40, 40, 40)
    velocities += 15 if labelled else -np.median(velocities)
    flux = np.array([flux_of(star, velocity=rv) for star, rv in zip(stars, velocities, strict=True)])
    table = table_of(stars).with_columns({"rv": velocities} if labelled else {})
    write_stack(
        "moving.fits", SpectrumStack(WAVE, flux, None, replace(INFO, frame=None, medium=medium)), table
    )
    with pytest.warns(UserWarning, match="shifted to rest"):
        model = specstudio.build_model("moving.fits", method="paper", order=3)
    assert np.nanmean(np.abs(model.predict(stars) - flux_of(stars))) < 1e-3
    with pytest.warns(UserWarning, match="shifted to rest"):
        assert specstudio.validate_model(toy_model(), "moving.fits")["label_rms"]["teff"] < 5


def test_a_computed_infrared_grid_that_states_no_frame_is_left_as_it_is(folder):
    stack, labels = library(10)
    write_stack("h.fits", replace(stack, wave=2.6 * WAVE, info=replace(INFO, frame=None)), labels)
    model = specstudio.build_model("h.fits", method="paper")
    assert np.abs(model.predict(draw_labels(10)) - stack.flux).max() < 1e-6


def test_visits_are_counted_as_stars_and_are_not_unseen(cli, folder):
    stack, labels = library(20)
    rows = np.tile(np.arange(20), 3)
    write_stack(
        "visits.fits",
        replace(stack, flux=stack.flux[rows] + 1e-5 * np.arange(60)[:, None]),
        labels.take(rows),
    )
    result = cli("psm", "build", "visits.fits", "--method", "paper", "-o", "m.fits")
    assert "60 spectra of 20 stars, matched by repeated labels" in result.stderr
    assert (
        specstudio.validate_model(specstudio.read_model("m.fits"), "train.fits", unseen=True)["n_spectra"]
        == 40
    )


def test_the_api_takes_spectra_in_memory_and_python_values():
    spectrum = Spectrum(WAVE, flux_of(STAR), None, INFO)
    [fit] = specstudio.fit_spectra(
        toy_model(), spectrum, fix={"rv": 0}, bound={"teff": (None, 5000)}, mask=[(6000, 6005)]
    )
    assert (fit["teff"].to_value("K"), fit["rv"].to_value("km/s")) == pytest.approx((4800, 0), abs=1)
    assert len(specstudio.plan_models(ranges={"teff": (4000, 5000)}, count=4)) == 4


def test_the_paper_method_on_the_apogee_library(cli, shared, tmp_path):
    train, model = shared / "models" / "apogee_train.fits", tmp_path / "m.fits"
    cli("psm", "build", train, "--method", "paper", "--first", 210, "-o", model)
    exact = cli("psm", "validate", model, train, "--where", "source_row < 20", "--json")
    assert json.loads(exact.stdout)["mean_abs_error"] < 1e-9
    assert "flatter" in exact.stderr

    cli("psm", "build", train, "--method", "paper", "-o", model)
    found = json.loads(cli("psm", "validate", model, shared / "models" / "apogee_test.fits", "--json").stdout)
    assert found["mean_abs_error"] == pytest.approx(1.3e-3, rel=0.05)
    files = [
        shared / "formats" / name for name in ("apstar_r6_2M00005143.fits", "aspcapstar_r6_2M03122509.fits")
    ]
    giant, dwarf = specstudio.fit_spectra(model, files)
    assert np.all(
        np.abs([giant["teff"].value - 4870, giant["logg"] - 3.0, giant["fe_h"] + 0.15]) < [60, 0.1, 0.06]
    )
    assert giant["flags"] == "uncalibrated"
    assert "poor_fit" in dwarf["flags"]


def test_the_api_takes_quantities_and_plain_columns_and_names_what_it_cannot_take():
    spectrum, model = Spectrum(WAVE, flux_of(STAR), None, INFO), toy_model()
    plain = specstudio.fit_spectra(model, spectrum, fix={"rv": 0.5}, mask=[(6000, 6005)], where=None)
    given = specstudio.fit_spectra(model, spectrum, fix={"rv": 500 * u.m / u.s}, mask=[[600, 600.5] * u.nm])
    assert (given["n_pixels"][0], given["teff"][0].value) == pytest.approx(
        (plain["n_pixels"][0], plain["teff"][0].value), abs=1.5
    )
    assert given["rv"][0].to_value("km/s") == pytest.approx(0.5)
    columns = table_of(draw_labels(50)).columns
    for labels in (columns, Table(columns).as_array()):
        assert np.isin(specstudio.plan_models(labels, count=10)["logg"], columns["logg"]).all()
    for call, cause in [
        (lambda: specstudio.plan_models([1, 2]), "no table"),
        (lambda: specstudio.fit_spectra(None, spectrum), "no model"),
        (lambda: specstudio.fit_spectra(model, spectrum, fix={"rv": 1 * u.K}), "must be in km/s"),
        (lambda: model.predict([4800, 2]), "teff, logg, feh"),
    ]:
        with pytest.raises(specstudio.InputError, match=cause):
            call()
