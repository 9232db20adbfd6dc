"""Format 1's relations, verdicts and temperatures, from projects whose raw files are gone."""

import pytest

from specstudio.io.tables import read_table
from specstudio.project.relations.exporting import vetted_set
from specstudio.project.relations.searching import CANDIDATES, SEARCHES
from specstudio.project.relations.vetting import vetting_of
from specstudio.project.store import Project
from specstudio.project.thermometer.measuring import MEASURED, export_results
from tests.stored_projects import old_project


@pytest.mark.parametrize("with_caches", [True, False])
def test_the_list_has_the_same_relations_verdicts_and_notes(tmp_path, with_caches):
    with Project.open(old_project(tmp_path)) as project, project.edit("Drop the caches") as edit:
        if not with_caches:
            edit.delete(CANDIDATES, "teff")
    with Project.open(tmp_path / "every-shelf.specstudio") as project:
        listed = vetting_of(project, project.get(SEARCHES, "teff")).listed
        relations = listed.relations
        assert len(relations) == 7 and not listed.second_look.any()
        assert relations.names()[:3] == ["4853.56/4862.32", "4851.15/4858.09", "4860.20/4865.34"]
        assert relations.precision[:3] == pytest.approx([47.87338049, 66.76221394, 67.66487502])
        assert relations.verdict[:5].tolist() == ["accepted", "accepted", "rejected", "accepted", "unvetted"]
        assert (relations.reason[2], relations.note[2]) == ("blend", 'Hβ wing; "look again", model-labelled')
        assert vetted_set(project, "teff").names() == [relations.names()[row] for row in (0, 1, 3)]
        assert project.get(MEASURED).staleness(project).changed == ("the settings",)


def test_current_results_stay_current_and_can_be_exported(tmp_path):
    with Project.open(old_project(tmp_path, "project")) as project:
        assert project.get(SEARCHES, "teff").staleness(project) is None
        assert export_results(project, tmp_path / "t.csv") == "106 rows."
    assert read_table(tmp_path / "t.csv")["teff"][:3] == pytest.approx(
        [5536.613414, 5671.591882, 5990.850807]
    )
