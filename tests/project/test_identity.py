"""Labels stay with their spectrum, whatever becomes of the files."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.spectra.spectrum import SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions, write_stack
from specstudio.project.catalogue import LABELS, catalogue, put_labels
from specstudio.project.joining import Join, join_labels, match_rows, propose_join, with_paths
from specstudio.project.loading import load_files, read_again, remove_spectra
from specstudio.project.relinking import reload_changed, save_as
from specstudio.project.sources import input_paths, spectra_of
from specstudio.project.store import Project
from tests.small_spectra import AT_REST, WAVE, line_flux, one_spectrum


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "p.specstudio") as project:
        yield project


def table(**columns):
    return DataTable({name: np.array(values) for name, values in columns.items()})


def write_stars(path, stars, names=None, scale=1.0):
    """Star n has a line of depth n / 10."""
    flux = np.array([scale * line_flux(star / 10) for star in stars])
    write_stack(path, SpectrumStack(WAVE, flux, None, AT_REST), names and table(name=names))
    return path


def label_by_depth(project):
    rows = catalogue(project)
    with project.edit("Label") as edit:
        put_labels(project, edit, "mine", table(id=rows["id"], mark=[float(n) for n in stars_in(project)]))


def stars_in(project):
    return [round(10 * (1 - it.flux.min() / it.flux.max())) for it in spectra_of(project, catalogue(project))]


def marks(project):
    return dict(zip(stars_in(project), np.nan_to_num(catalogue(project)["mark"]).tolist(), strict=True))


NAMINGS = {
    "none": lambda stars: None,
    "own": lambda stars: [f"HD {star}" for star in stars],
    "repeated": lambda stars: ["del Cep"] * len(stars),
    "by place": lambda stars: [f"row {place}" for place in range(len(stars))],
}


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 7), min_size=2, unique=True), st.sampled_from(list(NAMINGS)))
def test_rows_dropped_added_or_reordered_keep_their_labels(tmp_path_factory, stars, naming):
    path, first = tmp_path_factory.mktemp("stack") / "stack.fits", [1, 2, 3, 4]
    if naming == "by place":
        # Unless some name has moved, a new star under an old name looks just like a new reduction.
        stars = [4, *(star for star in stars if star != 4)]
    with Project.create() as project:
        load_files(project, [write_stars(path, first, NAMINGS[naming](first))])
        label_by_depth(project)
        write_stars(path, stars, NAMINGS[naming](stars))
        reload_changed(project)
        assert marks(project) == {star: star if star in first else 0 for star in stars}


def test_a_new_reduction_is_known_by_name_and_never_by_place(project, tmp_path):
    named, unnamed = tmp_path / "named.fits", tmp_path / "unnamed.fits"
    load_files(project, [write_stars(named, [1, 2], ["a", "b"]), write_stars(unnamed, [3, 4])])
    label_by_depth(project)
    write_stars(named, [2, 1], ["b", "a"], scale=2)
    write_stars(unnamed, [4, 3], scale=2)
    report = reload_changed(project)
    assert marks(project) == {1: 1, 2: 2, 3: 0, 4: 0}
    assert (report.n_spectra, report.n_gone) == (2, 2)


def test_removed_spectra_stay_out_and_returning_ones_get_their_labels_back(project, tmp_path):
    path = write_stars(tmp_path / "stack.fits", [1, 2, 3])
    load_files(project, [path])
    label_by_depth(project)
    remove_spectra(project, catalogue(project)["id"][1:2])
    write_stars(path, [2, 3, 5])
    reload_changed(project)
    read_again(project, {path: ReadOptions(medium="vacuum")})
    assert marks(project) == {3: 3, 5: 0}
    write_stars(path, [5, 3, 2, 1])
    reload_changed(project)
    assert marks(project) == {1: 1, 3: 3, 5: 0}


def test_a_backup_of_a_rewritten_stack_is_a_file_of_its_own(project, tmp_path):
    load_files(project, [path := write_stars(tmp_path / "stack.fits", [1, 2])])
    write_stars(path, [3, 4, 1])
    reload_changed(project)
    load_files(project, [write_stars(tmp_path / "backup.fits", [1, 2])])
    assert sorted(stars_in(project)) == [1, 1, 2, 3, 4]
    assert len(set(catalogue(project)["id"])) == 5


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["2020/s0.fits", "2020/s1.fits", "2019/s0.fits", "2019/s1.fits"], [2, 3, 0, 1]),
        (["./2019/s1.fits", "D:\\data\\2020\\s0.fits", "/old/2019/s0.fits"], [2, 0, 1, -1]),
        (["2020/s0.fits"], [-1, -1, 0, -1]),
        (["a/s0.fits", "a/s1.fits", "b/s0.fits", "b/s1.fits"], [-1, -1, -1, -1]),
        (["elsewhere/s1.fits"], [-1, 0, -1, 0]),
    ],
)
def test_files_of_one_name_are_told_apart_by_their_folders(project, tmp_path, paths, expected):
    for number, name in enumerate(["2019/s0.fits", "2019/s1.fits", "2020/s0.fits", "2020/s1.fits"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        load_files(project, [one_spectrum(tmp_path / name, 0.1 + number / 10)])
    spectra, labels = with_paths(project), table(file=paths, teff=np.arange(len(paths), dtype=float))
    assert spectra["file"].tolist() == ["2019/s0.fits", "2019/s1.fits", "2020/s0.fits", "2020/s1.fits"]
    assert match_rows(spectra, labels, propose_join(spectra, labels)).rows.tolist() == expected


def test_stars_join_in_any_spelling_but_the_models_of_a_grid_keep_their_signs():
    spectra = table(name=["delta_Cep", "HD000358", "lte05000-4.50-0.5", "lte05000-4.50+0.5", "m-0.5"])
    labels = table(star=["lte05000-4.50+0.5", "m0.5", "HD 358", "δ Cephei", "lte05000-4.50-0.5.fits"])
    assert match_rows(spectra, labels, Join("star")).rows.tolist() == [3, 2, 4, 0, -1]


def test_label_tables_of_one_name_are_both_kept_and_guarded(project, tmp_path):
    load_files(project, [one_spectrum(tmp_path / "a.fits", 0.2), one_spectrum(tmp_path / "b.fits", 0.4)])
    train, test = tmp_path / "train" / "labels.csv", tmp_path / "test" / "labels.csv"
    for path, name, teff in ((train, "a", 1.0), (test, "b", 2.0), (test, "b", 3.0)):
        join_labels(project, path, table(name=[name], teff=[teff]), Join("name"))
    assert catalogue(project)["teff"].tolist() == [1, 3]
    assert project.keys(LABELS) == ["labels.csv", "test/labels.csv"]
    assert {train, test} <= set(input_paths(project))


def test_saving_a_deleted_project_under_its_own_name_writes_it(project, tmp_path):
    load_files(project, [one_spectrum(tmp_path / "a.fits")])
    project.path.unlink()
    save_as(project, tmp_path / "p.specstudio")
    with Project.open(tmp_path / "p.specstudio", snapshot=True) as saved:
        assert catalogue(saved)["name"].tolist() == ["a"]
