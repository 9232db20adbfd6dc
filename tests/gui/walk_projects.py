"""The small files that answer the walk's dialogs, and the projects that it starts from. All are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from specstudio.demo import apogee, cepheids
from specstudio.demo.survey import simulate_survey
from specstudio.engine.psm.build import BuildSettings
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.spectra.prepare import PrepareSettings
from specstudio.engine.spectra.spectrum import Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.relations import write_relations
from specstudio.io.spectra import write_spectrum, write_stack
from specstudio.io.tables import write_table
from specstudio.project.catalogue import Selection, Subset, save_subset, select
from specstudio.project.cepheids.edits import accept_shifts
from specstudio.project.cepheids.stars import STARS
from specstudio.project.guide import GUIDE, Guide
from specstudio.project.loading import load_files
from specstudio.project.preparation import set_prepare_settings
from specstudio.project.psm import fitting, models
from specstudio.project.relations.exporting import vetted_set
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.store import PROJECT_SUFFIX, Project
from specstudio.project.thermometer.measuring import ThermometerSetup, measure
from tests.cli.test_grid import ferre
from tests.engine.psm import toy
from tests.engine.ratios.toy_library import toy_library
from tests.stored_projects import old_project


def empty(project, folder):
    pass


def pulsating(project, folder):
    """Three Cepheids, rephased, with relations and temperatures."""
    cepheids.load_survey(project, simulate_survey(n_spectra=36, n_stars=3, seed=5), folder)
    accept_shifts(project, project.keys(STARS))
    set_prepare_settings(project, PrepareSettings(wave_min=4800, wave_max=4980))
    _calibrate(project, SearchSettings(min_rho=0.8, max_precision=300))
    write_relations(folder / "relations.ecsv", vetted_set(project, "teff"))
    project.put("Add the hints", GUIDE, Guide("Simulated data", cepheids.HINTS))


def library(project, folder):
    """Two models, a test of one, and fits of eight stars."""
    stars = toy.draw_labels(8, seed=7, reach=0.8)
    flux = np.array([toy.noisy(toy.flux_of(star, velocity=30), i).flux for i, star in enumerate(stars)])
    observed = SpectrumStack(toy.WAVE, flux, np.full(flux.shape, 0.01), toy.INFO), toy.table_of(stars)
    for name, contents in {"training": toy.library(40), "observed": observed}.items():
        write_stack(folder / f"{name}.fits", *contents)
        load_files(project, [folder / f"{name}.fits"])
        save_subset(project, name, Subset(f"file == '{name}.fits'"))
    training, test = Selection("training"), Selection("observed")
    models.add_model(project, training, BuildSettings(method="paper", first=20))
    name, _ = models.add_model(project, training, BuildSettings(folds=3))
    models.run_test(project, name, test)
    models.save_model(project, name, folder / "model.fits")
    project.put("Choose the spectra", models.BUILD_SETUP, models.BuildSetup(training, BuildSettings(), test))
    project.put("Choose the stars", fitting.FIT_SETUP, setup := fitting.FitSetup(selection=test))
    _fit(project, setup)
    project.put("Add the hints", GUIDE, Guide("Simulated data", apogee.HINTS))


def odd(project, folder):
    """Spectra with gaps, labels that are hard to plot, and every kind of result."""
    made = toy_library(n_spectra=48, n_stars=16)
    row = np.arange(48)
    labels = {
        "source_id": 5_853_498_713_190_525_696 + row,
        "constant": np.full(48, 3.0),
        "missing": np.full(48, np.nan),
        "lone": np.where(row == 5, 1.0, np.nan),
        "vast": (-1.0) ** row * 10.0 ** (6 * row),
        "minute": 1e-300 * row,
        "e_teff": np.where(row % 3, 50.0, np.nan),
        "mjd": 58_000.0 + row // 4,
        "member": row % 2 == 0,
        "remark": np.resize(["", "<b>K0 III</b>", "=1+1", "α & β_1 {%s}", "it's"], 48),
    }
    write_stack(folder / "odd.fits", made.stack, made.rows.with_columns(labels))
    load_files(project, [folder / "odd.fits"])
    _calibrate(project, SearchSettings(max_precision=200))
    models.add_model(project, Selection(), BuildSettings(method="paper", label_names="teff,logg,feh"))
    project.put(
        "Choose the stars",
        fitting.FIT_SETUP,
        setup := fitting.FitSetup(selection=Selection(None, "mjd < 58001")),
    )
    _fit(project, setup)


STARTS = {start.__name__: start for start in (pulsating, library, odd, empty)}


def _calibrate(project, settings):
    run_search(project, Request(settings=settings))
    measure(project, ThermometerSetup("teff"))


def _fit(project, setup):
    rows, inputs = select(project, setup.selection), fitting.batch_inputs(project, setup)
    fits = fitting.fit_rows(project, rows, fitting.work_for(project, setup))
    fitting.store_batch(project, setup, inputs, rows, fits)


def _write_loose_files(folder):
    star = toy.noisy(toy.flux_of(toy.MIDDLE), 0)
    write_spectrum(folder / "star.fits", replace(star, info=replace(star.info, name="<i>α Cen</i> & B")))
    write_spectrum(folder / "no facts.fits", Spectrum(star.wave, star.flux, None, SpectrumInfo()))
    np.savetxt(folder / "two columns.txt", np.c_[star.wave / 10, star.flux])
    np.savetxt(folder / "dark.txt", np.c_[star.wave, 0 * star.flux], header="wavelength flux")
    (folder / "cut short.fits").write_bytes((folder / "star.fits").read_bytes()[:4000])
    names = np.array(["toy0001", "toy0002", "sim01_001", "sim02_003", "nobody"])
    write_table(folder / "labels.csv", DataTable({"name": names, "teff": np.linspace(4000, 6000, 5)}))
    write_table(folder / "points.csv", toy.table_of(toy.draw_labels(30)))
    texts = {
        "windows.csv": "label,start,end\nfeh,6005,6020\n",
        "foreign relations.csv": "lambda1,lambda2,a,b\n5006.2,5020.3,4000,1500\n5034.4,5048.5,7000,-900\n",
        "headings only.csv": "name,teff\n",
        "nothing.csv": "",
        "letter.txt": "Dear editor,\n\nPlease find our paper enclosed.\n",
        f"not a project{PROJECT_SUFFIX}": "No more than its name says.",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "grid").mkdir()
    ferre(folder / "grid")
    (folder / "empty folder").mkdir()
    old_project(folder)


def write_files(folder):
    """The loose files, and a project named after each of `STARTS` with its raw files."""
    _write_loose_files(folder)
    for name, fill in STARTS.items():
        with Project.create(folder / f"{name}{PROJECT_SUFFIX}") as project:
            fill(project, folder)


@pytest.fixture(scope="session")
def walk_folders(tmp_path_factory):
    """The files as they were made, and the folder of a walk. The projects look for theirs in the second."""
    root = tmp_path_factory.mktemp("walk")
    (files := root / "work" / "files").mkdir(parents=True)
    write_files(files)
    return files.rename(root / "originals"), root / "work"
