"""A small simulated survey on disk, shared by the tests of the project, the commands and the panel."""

import pytest

from specstudio.demo.cepheids import write_survey
from specstudio.demo.survey import simulate_survey
from specstudio.io.series import series_and_remark
from specstudio.io.tables import read_table
from specstudio.project.cepheids.edits import measure_stars
from specstudio.project.cepheids.importing import import_tables
from specstudio.project.cepheids.stars import STARS
from specstudio.project.loading import load_files
from specstudio.project.store import Project

SURVEY = simulate_survey(n_spectra=48, n_stars=3, seed=5)


@pytest.fixture(scope="session")
def survey_files(tmp_path_factory):
    """(stacks of spectra, [list of stars, series]). Sim 02 is the binary."""
    return write_survey(SURVEY, tmp_path_factory.mktemp("survey"))


@pytest.fixture(scope="session")
def measured(survey_files, tmp_path_factory):
    """The path of a project of them with velocities, for tests to copy."""
    with Project.create(tmp_path_factory.mktemp("measured") / "survey.specstudio") as project:
        load_files(project, survey_files[0])
        import_tables(project, survey_files[1])
        measure_stars(project, project.keys(STARS))
        return project.path


def truth(name, names):
    rows = {each: row for row, each in enumerate(SURVEY.labels["name"])}
    return SURVEY.labels[name][[rows[each] for each in names]]


def read_series(path):
    return series_and_remark(read_table(path), path)[0]
