import numpy as np
import pytest

from specstudio.project.catalogue import catalogue
from specstudio.project.cepheids.labels import STATUSES, label_table, star_table, sync_labels
from specstudio.project.cepheids.spectra import stored_decisions
from specstudio.project.cepheids.stars import get_star
from specstudio.project.preparation import PREPARED, prepare, prepare_settings
from specstudio.project.store import Project
from specstudio.project.velocities import velocities, velocity_setup
from tests.stored_projects import old_project


@pytest.fixture
def project(tmp_path):
    with Project.open(old_project(tmp_path)) as project:
        yield project


def test_stars_shifts_velocities_and_settings_come_over(project):
    star, setup = get_star(project, "sim1"), velocity_setup(project)
    assert (star.name, star.settings.period, star.settings.ebv) == ("Sim 01", 3.869541, 0.072)
    assert len(star.series) == 270
    assert stored_decisions(project)["shift"][:18:6] == pytest.approx([0.013, 0.019, -0.075])
    assert (setup.settings.max_velocity, setup.templates[0].name, setup.templates[0].teff) == (
        400,
        "mine",
        5500,
    )
    assert prepare_settings(project).wave_min == 4840
    measured = velocities(project, catalogue(project))
    assert (measured["measured"].sum(), measured["rv"][0]) == (72, pytest.approx(-0.694308))


def test_prepared_spectra_serve_without_the_raw_files(project):
    rows = catalogue(project)
    rows = rows.take(velocities(project, rows)["measured"])
    np.testing.assert_array_equal(prepare(project, rows).stack.flux, project.get(PREPARED).flux)


def test_the_list_of_stars_comes_back_once_its_cache_is_dropped(project):
    before = star_table(project)["status"].tolist()
    with project.edit("Drop") as edit:
        edit.delete(STATUSES)
    sync_labels(project)
    assert star_table(project)["status"].tolist() == before
    assert len(label_table(project)) == 72
