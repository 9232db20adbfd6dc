import gzip
import shutil

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.spectra.prepare import PrepareSettings
from specstudio.engine.spectra.spectrum import Medium, SpectrumInfo
from specstudio.io.spectra import ReadOptions
from specstudio.project.catalogue import catalogue
from specstudio.project.loading import load_files, read_again, remove_spectra
from specstudio.project.preparation import preparation_inputs, prepare, set_prepare_settings
from specstudio.project.relinking import lost_files, relink, reload_changed, save_as
from specstudio.project.sources import FAILURES, Whereabouts, read_spectrum
from specstudio.project.store import Project
from tests.small_spectra import labelled_stack, one_spectrum


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "survey" / "raw"
    folder.mkdir(parents=True)
    one_spectrum(folder / "a.fits", 0.2)
    one_spectrum(folder / "b.fits", 0.4)
    return folder


@pytest.fixture
def project(folder):
    with Project.create(folder.parent / "work.specstudio") as project:
        load_files(project, [folder])
        yield project


def depth(project, row):
    return round(1 - float(read_spectrum(project, catalogue(project)["id"][row]).flux.min()), 3)


def test_a_bad_file_is_listed_and_copies_count_once(project, folder):
    (folder / "broken.fits").write_bytes((folder / "a.fits").read_bytes()[:4000])
    (folder / "copy.fits.gz").write_bytes(gzip.compress((folder / "a.fits").read_bytes()))
    labelled_stack(folder / "stack.fits", 3)
    report = load_files(project, [folder])
    assert (report.n_spectra, [path.name for path in report.repeated]) == (
        3,
        ["a.fits", "b.fits", "copy.fits.gz"],
    )
    assert "cut short" in project.get(FAILURES, str(folder / "broken.fits")).reason
    np.testing.assert_array_equal(catalogue(project)["teff"], [np.nan, np.nan, 5000, 5100, 5200])
    project.undo()
    assert len(catalogue(project)) == 2 and not project.keys(FAILURES)


def test_reading_again_keeps_places_and_removals_and_makes_results_stale(project, folder):
    load_files(project, [labelled_stack(folder / "stack.fits", 3)])
    remove_spectra(project, catalogue(project)["id"][3:4])
    before = catalogue(project)
    inputs = preparation_inputs(project, before)
    vacuum = ReadOptions(medium=Medium.VACUUM)
    read_again(project, {folder / "a.fits": vacuum, folder / "stack.fits": vacuum})
    after = catalogue(project)
    np.testing.assert_array_equal(after["id"], before["id"])
    assert after["medium"].tolist() == ["vacuum", "air", "vacuum", "vacuum"]
    assert preparation_inputs(project, after)["the spectra"] != inputs["the spectra"]


def test_loading_a_stack_again_brings_back_removed_spectra(project, folder):
    load_files(project, [stack := labelled_stack(folder / "stack.fits", 3)])
    remove_spectra(project, catalogue(project)["id"][3:4])
    assert load_files(project, [stack]).n_spectra == 1
    assert sorted(catalogue(project)["name"]) == ["a", "b", "star 0", "star 1", "star 2"]


def test_a_project_moves_with_its_data_or_without(project, folder, tmp_path):
    project.close()
    shutil.copy(project.path, tmp_path / "alone.specstudio")
    with Project.open(tmp_path / "alone.specstudio") as alone:
        assert depth(alone, 1) == 0.4
    folder.parent.rename(tmp_path / "moved")
    with Project.open(tmp_path / "moved" / "work.specstudio") as moved:
        assert depth(moved, 1) == 0.4


def test_saving_as_rewrites_relative_paths(folder, tmp_path):
    with Project.create(tmp_path / "first.specstudio") as project:
        load_files(project, [folder])
        save_as(project, folder / "second.specstudio")
    folder.rename(tmp_path / "moved")
    with Project.open(tmp_path / "moved" / "second.specstudio") as moved:
        assert depth(moved, 0) == 0.2


def test_moved_files_keep_their_results_and_are_found_by_content(project, folder, tmp_path):
    prepared = prepare(project, catalogue(project)).stack.flux
    elsewhere = folder.rename(tmp_path / "elsewhere")
    (elsewhere / "a.fits").rename(elsewhere / "renamed.fits")
    assert len(lost_files(project)[Whereabouts.MISSING]) == 2
    with pytest.raises(InputError, match="Relink"):
        depth(project, 0)
    np.testing.assert_array_equal(prepare(project, catalogue(project)).stack.flux, prepared)
    assert relink(project, elsewhere) == 2
    assert depth(project, 0) == 0.2


def test_a_changed_file_is_not_read_until_it_is_reloaded(project, folder):
    old = prepare(project, catalogue(project)).stack.flux
    one_spectrum(folder / "a.fits", 0.7)
    with pytest.raises(InputError, match="has changed"):
        depth(project, 0)
    reload_changed(project)
    assert (len(catalogue(project)), depth(project, 0)) == (2, 0.7)
    new = prepare(project, catalogue(project)).stack.flux
    assert np.nanmin(new[0]) < np.nanmin(old[0]) - 0.2
    np.testing.assert_array_equal(new[1], old[1])


def test_preparation_follows_its_settings_and_names_what_it_skips(project, folder):
    load_files(project, [one_spectrum(folder / "c.fits", 0.3, SpectrumInfo(medium="air", frame="rest"))])
    sharp = prepare(project, catalogue(project))
    assert sharp.rows["name"].tolist() == ["a", "b"] and "resolution" in sharp.skipped_summary()
    set_prepare_settings(project, PrepareSettings(resolving_power=2000))
    blurred = prepare(project, catalogue(project))
    # A Gaussian line keeps its area, so its depth falls as its width grows.
    added = np.sqrt((5050 / 2000) ** 2 - (5050 / 20_000) ** 2) / 2.3548
    assert 1 - np.nanmin(blurred.stack.flux[1]) == pytest.approx(0.4 * 0.5 / np.hypot(0.5, added), rel=0.02)
