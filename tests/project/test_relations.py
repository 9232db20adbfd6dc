from dataclasses import replace

import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.engine.ratios.calibration import errors_of
from specstudio.engine.ratios.relations import Verdict
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.table import DataTable
from specstudio.io.relations import read_relations
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import Selection, catalogue, put_labels
from specstudio.project.loading import load_files, remove_spectra
from specstudio.project.relations.exporting import (
    ExportSettings,
    export_set,
    kept_rows,
    relation_set,
    vetted_set,
)
from specstudio.project.relations.queue import next_row
from specstudio.project.relations.searching import CANDIDATES, SEARCHES, Request, run_search, set_request
from specstudio.project.relations.validation import errors_on_unseen_stars, known_errors
from specstudio.project.relations.vetting import annotate, decide, promote, vetting_of, with_present_labels
from specstudio.project.store import Project
from specstudio.project.thermometer.measuring import ThermometerSetup, export_results, measure
from tests.engine.ratios.toy_library import toy_library, write_toy_library

REQUEST = Request(Selection(where="feh > -0.2"), SearchSettings(max_precision=150, ranges="4990-5140"))


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "toy.specstudio") as project:
        load_files(project, [write_toy_library(tmp_path / "toy.fits")])
        run_search(project, REQUEST)
        yield project


def vetting(project):
    return vetting_of(project, project.get(SEARCHES, "teff"))


def all_rows(state):
    return np.arange(len(state.listed))


def give(project, rows, verdict):
    decide(project, vetting(project), vetting(project).listed.candidates[rows], verdict)


def relabel(project, **columns):
    with project.edit("Relabel") as edit:
        put_labels(project, edit, "test", DataTable({"id": catalogue(project)["id"], **columns}))


def test_search_decisions_and_error_survive_reopening_without_the_files(project, tmp_path):
    give(project, [0, 1], Verdict.ACCEPTED)
    annotate(
        project, vetting(project), int(vetting(project).listed.candidates[2]), "Outliers", "ask a referee"
    )
    before, rms = (
        vetting(project).listed.relations,
        errors_on_unseen_stars(project, vetting(project), np.arange(2)).rms,
    )
    (tmp_path / "toy.fits").unlink()
    with Project.open(project.path, snapshot=True) as reopened:
        after = vetting(reopened)
        assert after.listed.relations.names() == before.names()
        assert after.listed.relations.verdict[:3].tolist() == ["accepted", "accepted", "unvetted"]
        assert after.listed.relations.note[2] == "ask a referee"
        assert known_errors(reopened, after, np.arange(2)).rms == rms
        assert after.stored.staleness(reopened) is None


def test_spectra_outside_the_selection_change_nothing(project):
    kept = vetting(project)
    alone, search = run_search(project, REQUEST, outsiders=False)
    assert len(alone.training) < len(kept.training) == 120
    np.testing.assert_allclose(search.candidates.precision, kept.search.candidates.precision)


def test_unlabelled_targets_leave_the_search_and_the_temperatures_current(project, tmp_path):
    targets = toy_library(3, seed=4, gaps=False)
    names = {
        name: np.char.add("a much longer name of a target ", targets.rows["name"])
        for name in ("name", "star", "object")
    }
    write_stack(tmp_path / "targets.fits", targets.stack, DataTable(names))
    load_files(project, [tmp_path / "targets.fits"])
    assert vetting(project).stored.staleness(project) is None
    measure(project, ThermometerSetup("teff", Selection(where="file == targets.fits")))
    assert export_results(project, tmp_path / "t.csv") == "3 rows."


def test_the_list_and_its_verdicts_outlive_the_caches(project, tmp_path):
    give(project, [0, 2], Verdict.ACCEPTED)
    give(project, [1], Verdict.REJECTED)
    promote(project, vetting(project), vetting(project).runner_up(int(vetting(project).listed.candidates[1])))
    before = vetting(project)
    (tmp_path / "toy.fits").unlink()
    with project.edit("Drop the caches") as edit:
        edit.delete(CANDIDATES, "teff")
    after = vetting(project)
    assert len(after.search.candidates) < len(before.search.candidates)
    assert after.listed.relations.names() == before.listed.relations.names()
    assert after.listed.relations.verdict.tolist() == before.listed.relations.verdict.tolist()
    assert not after.listed.second_look.any()
    assert after.survivors.funnel == before.survivors.funnel
    assert len(vetted_set(project, "teff")) == 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda p: remove_spectra(p, catalogue(p)["id"][:9]), "change to the spectra."),
        (lambda p: remove_spectra(p, catalogue(p)["id"]), "Out of date"),
        (lambda p: relabel(p, teff=catalogue(p)["teff"] + 1), "their labels"),
        (lambda p: set_request(p, replace(REQUEST, selection=Selection())), "the spectra"),
        (
            lambda p: set_request(p, replace(REQUEST, settings=replace(REQUEST.settings, min_rho=0.8))),
            "new search",
        ),
    ],
)
def test_a_changed_input_marks_the_search_and_its_export_until_undone(project, change, words):
    found = project.get(SEARCHES, "teff")
    change(project)
    assert words in str(found.staleness(project))
    with pytest.raises(InputError, match=words):
        export_set(project, vetting(project), np.arange(2), project.path.with_suffix(".csv"))
    project.undo()
    assert found.staleness(project) is None


def test_a_late_cut_or_a_new_column_needs_no_new_search(project):
    before = vetting(project)
    errors_on_unseen_stars(project, before, all_rows(before))
    relabel(project, age=np.arange(120.0))
    limit = float(before.listed.relations.precision[3])
    set_request(project, replace(REQUEST, settings=replace(REQUEST.settings, max_precision=limit)))
    assert before.stored.staleness(project) is None
    assert len(vetting(project).listed) == 3
    assert with_present_labels(project, before.stored).rows["age"].tolist() == list(range(120))
    assert known_errors(project, vetting(project), np.arange(3)) is None


@pytest.mark.parametrize("suffix", [".ecsv", ".csv", ".fits", ".vot", ".mrt"])
def test_an_export_follows_the_vetting_and_predicts_the_same_when_loaded(project, tmp_path, suffix):
    give(project, [0, 2, 3], Verdict.ACCEPTED)
    give(project, [1], Verdict.REJECTED)
    state = vetting(project)
    rows = kept_rows(state, ExportSettings("accepted"))
    written = export_set(project, state, rows, tmp_path / f"r{suffix}")
    loaded = read_relations(tmp_path / f"r{suffix}")
    assert rows.tolist() == [0, 2, 3]
    assert f"Still unvetted: {len(state.listed) - 4} " in loaded.provenance["vetting"]
    assert (
        loaded.cross_validated["covariance"]
        >= errors_on_unseen_stars(project, state, all_rows(state)).rms["covariance"] - 1e-6
    )

    found = [errors_of(each, state.training, state.search.sample.rows) for each in (loaded, written)]
    np.testing.assert_allclose(*found, atol=0.01)
    assert len(loaded.joint.modes) == 3
    assert vetted_set(project, "teff").names() == loaded.names()


def test_an_empty_set_is_refused_with_the_number_unvetted(project):
    with pytest.raises(InputError, match="Still unvetted"):
        relation_set(project, vetting(project), kept_rows(vetting(project), ExportSettings("accepted")))


def test_the_queue_leads_on_to_what_is_left_and_to_the_skipped_last(project):
    give(project, [0], Verdict.SKIPPED)
    give(project, [2, 3], Verdict.ACCEPTED)
    listed, queue = vetting(project).listed, np.arange(5)
    assert [next_row(listed, queue, row) for row in range(5)] == [1, 4, 3, 4, 1]
    assert next_row(listed, np.arange(4), 1) == 0
    assert next_row(listed, np.array([1, 2]), 1) is None
