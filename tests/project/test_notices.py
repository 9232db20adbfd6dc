"""What is passed over, counted as missing or left in doubt is said, and said once."""

import warnings

import numpy as np
import pytest
from astropy.io import fits

import specstudio
from specstudio.api.inputs import opened
from specstudio.engine.errors import InputError, SkippedInput
from specstudio.engine.table import DataTable
from specstudio.io.spectra import Doubt, ReadOptions, open_spectra, write_stack
from specstudio.project.catalogue import catalogue
from specstudio.project.corrections import answer, open_questions
from specstudio.project.loading import load_files
from specstudio.project.sources import input_paths
from specstudio.project.store import Project
from tests.small_spectra import WAVE, labelled_stack, line_flux, one_spectrum
from tests.test_roads import run


def pool(*arguments):
    with opened(*arguments):
        pass


def notes_of(call, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as notes:
        call(*arguments, **options)
    assert not any(note.category is SkippedInput for note in notes)
    return [str(note.message) for note in notes]


def with_bare_ra(path, depth, ra=20.5):
    one_spectrum(path, depth)
    with fits.open(path, "update") as hdus:
        hdus[0].header.update({"RA": ra, "DEC": 22.7})
    return path


ROADS = pytest.mark.parametrize("road", [run, pool, specstudio.read_spectra])


@ROADS
def test_a_folders_other_files_are_counted(tmp_path, road):
    one_spectrum(tmp_path / "a.fits")
    for name in ("log.pdf", "plot.png", ".hidden"):
        (tmp_path / name).write_text("x")
    assert notes_of(road, tmp_path) == [
        "Passed over 2 files that do not look like spectra: log.pdf and 1 more."
    ]


@ROADS
def test_a_doubt_is_put_once_for_all_files(tmp_path, road):
    for number in (1, 2, 3):
        with_bare_ra(tmp_path / f"{number}.fits", number / 10)
    [note] = notes_of(road, tmp_path)
    assert note.startswith("1.fits and 2 more:") and note.endswith("Give --ra-unit.")


def test_the_answer_goes_to_the_files_in_doubt_and_no_other(tmp_path):
    files = [with_bare_ra(tmp_path / f"{ra}.fits", ra / 400, ra) for ra in (2.5, 20.5, 300.5)]
    assert np.isnan(run_quietly(files)["ra"][:2]).all()
    assert run(files, ra_unit="hours")["ra"].tolist() == [37.5, 307.5, 300.5]
    with Project.create() as project:
        load_files(project, files)
        assert [*open_questions(project).values()] == [["2.5.fits", "20.5.fits"]]
        answer(project, Doubt.RA_UNIT, "hours")
        assert catalogue(project)["ra"].tolist() == [37.5, 307.5, 300.5] and not open_questions(project)


def run_quietly(*arguments):
    with warnings.catch_warnings(action="ignore"):
        return run(*arguments)


@pytest.mark.parametrize("road", [run, pool])
def test_codes_for_no_value_are_named_by_star(tmp_path, road):
    labels = {"name": np.array(["HD 1", "HD 2", "HD 3"]), "feh": np.array([0.1, 9999, -0.3])}
    stack = open_spectra(labelled_stack(tmp_path / "own.fits", 3)).stack()
    write_stack(tmp_path / "own.fits", stack, DataTable(labels))
    write_stack(tmp_path / "bare.fits", stack, DataTable({"name": labels["name"]}))
    for arguments in ([tmp_path / "own.fits"], [tmp_path / "bare.fits", labels]):
        [note] = notes_of(road, *arguments)
        assert "missing for HD 2" in note


def test_a_wavelength_file_is_no_spectrum_and_is_never_replaced(tmp_path):
    fits.writeto(tmp_path / "star.fits", line_flux(0.3))
    fits.writeto(wave := tmp_path / "wave.fits", WAVE)
    assert run(tmp_path, wave_file="wave.fits")["name"].tolist() == ["star"]
    with pytest.raises(InputError, match="is an input"):
        run(tmp_path / "star.fits", output=wave, wave_file="wave.fits")
    with opened(tmp_path, None, ReadOptions(wave_file="wave.fits")) as project:
        assert wave in input_paths(project)
