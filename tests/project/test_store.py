import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.settings import Settings
from specstudio.engine.spectra.spectrum import Medium
from specstudio.project.codec import fingerprint
from specstudio.project.results import StoredResult
from specstudio.project.store import Cache, Project, Shelf


@dataclass(frozen=True, eq=False)
class Note:
    text: str = ""
    values: Floats | None = None
    medium: Medium | None = None


NOTES = Shelf("notes", Note)


def put(project, key, note):
    with project.edit(f"Put {key}") as edit:
        edit.put(NOTES, note, key)


def texts(project):
    return {key: note.text for key, note in project.items(NOTES).items()}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "work.specstudio"
    with Project.create(path) as project:
        put(project, "a", Note("kept", np.arange(1000.0)))
    return path


def test_records_come_back_exactly(path):
    big = np.random.default_rng(0).random((700, 2000), dtype=np.float32)
    big[3, 4] = np.nan
    awkward = 'Robert"); DROP TABLE records; -- δ {"$array": "00"}'
    with Project.open(path) as project:
        put(project, awkward, Note(awkward, big, Medium.AIR))
    with Project.open(path) as project:
        note = project.get(NOTES, awkward)
    assert (note.text, note.medium, note.values.dtype) == (awkward, Medium.AIR, np.float32)
    np.testing.assert_array_equal(note.values, big)


@given(st.lists(st.sampled_from(["undo", "redo", "a", "b", "-a"]), max_size=20))
def test_undo_and_redo_match_a_list_of_states(actions):
    states, now = [{}], 0
    with Project.create() as project:
        for step, action in enumerate(actions):
            if action == "undo":
                project.undo()
                now = max(now - 1, 0)
            elif action == "redo":
                project.redo()
                now = min(now + 1, len(states) - 1)
            elif action == "-a":
                with project.edit("Delete") as edit:
                    edit.delete(NOTES, "a")
                if "a" in states[now]:
                    states, now = (
                        [*states[: now + 1], {k: v for k, v in states[now].items() if k != "a"}],
                        now + 1,
                    )
            else:
                put(project, action, Note(str(step), np.full(3, step)))
                states, now = [*states[: now + 1], states[now] | {action: str(step)}], now + 1
            assert texts(project) == states[now]


def test_an_edit_that_fails_midway_changes_nothing(path):
    with Project.open(path) as project:
        with pytest.raises(KeyError), project.edit("Half") as edit:
            edit.put(NOTES, Note("lost"), "a")
            raise KeyError
        assert texts(project) == {"a": "kept"}


def test_a_second_window_is_refused_but_a_snapshot_is_not(path):
    with Project.open(path) as project:
        put(project, "b", Note("new"))
        with pytest.raises(InputError, match="open in another window"):
            Project.open(path)
        with Project.open(path, snapshot=True) as copy:
            put(copy, "c", Note("scratch"))
            assert texts(copy) == {"a": "kept", "b": "new", "c": "scratch"}
        put(project, "d", Note("later"))
    with Project.open(path) as project:
        assert list(texts(project)) == ["a", "b", "d"]


def test_saving_over_an_open_project_is_refused(path):
    with Project.open(path), Project.create() as other, pytest.raises(InputError, match="another window"):
        other.continue_in(path)


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: b"notes\n" * 500, lambda data: b""]
)
def test_a_damaged_project_is_named_and_left_alone(path, damage):
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        Project.open(path)
    assert path.read_bytes() == damaged


def test_a_flipped_bit_in_an_array_is_not_passed_on(path):
    data = path.read_bytes()
    path.write_bytes(data.replace(np.float64(123).tobytes(), np.float64(321).tobytes()))
    with Project.open(path) as project, pytest.raises(InputError, match="damaged"):
        project.get(NOTES, "a")


def test_a_newer_project_is_refused_and_left_alone(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer specstudio"):
        Project.open(path)
    assert path.read_bytes() == before


def test_a_full_disk_loses_only_the_edit_that_did_not_fit(path):
    with Project.open(path) as project:
        project._database._connection.execute("PRAGMA max_page_count = 40")
        with pytest.raises(InputError, match="disk is full"):
            put(project, "b", Note("big", np.arange(100_000.0)))
        assert texts(project) == {"a": "kept"}
        put(project, "c", Note("small"))
    with Project.open(path) as project:
        assert texts(project) == {"a": "kept", "c": "small"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_read_only_folder_is_named_on_opening(path):
    # Root may write anywhere, so the child gives that up.
    script = """
import os, sys, tempfile
from pathlib import Path
from specstudio.project.store import Project
data = Path(sys.argv[1]).read_bytes()
if os.geteuid() == 0:
    os.setuid(65534)
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "work.specstudio").write_bytes(data)
    os.chmod(folder, 0o555)
    Project.open(Path(folder, "work.specstudio"))
"""
    result = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "InputError: work.specstudio" in result.stderr and "read-only" in result.stderr.splitlines()[-1]


def test_arrays_that_nothing_uses_go_on_closing(path):
    with Project.open(path) as project:
        put(project, "a", Note("other", np.ones(5)))
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT count(*) FROM arrays").fetchone() == (1,)


@dataclass(frozen=True, eq=False)
class Summary(StoredResult):
    key: str
    earlier: StoredResult | None = None

    def present_inputs(self, project):
        return {"the note": fingerprint(project.get(NOTES, self.key))}

    def made_from(self, project):
        return filter(None, [self.earlier])


def test_a_result_is_stale_after_a_change_to_its_own_inputs_only(path):
    with Project.open(path) as project:
        put(project, "b", Note("other"))
        result = Summary("a", inputs=Summary("a").present_inputs(project))
        later = Summary("b", result, inputs=Summary("b").present_inputs(project))
        put(project, "c", Note("unrelated"))
        assert later.for_export(project) is later
        put(project, "a", Note("changed"))
        assert result.staleness(project).changed == ("the note",)
        assert later.staleness(project).upstream is result
        with pytest.raises(InputError, match="change to the note"):
            result.for_export(project)
        project.undo()
        assert later.staleness(project) is None


def opens_elsewhere(path):
    script = "import sys, pathlib, specstudio.project.store as s; s.Project.open(pathlib.Path(sys.argv[1]))"
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True).returncode == 0


def test_a_look_at_the_open_file_lets_no_other_process_in(path):
    with Project.open(path):
        path.read_bytes()
        assert not opens_elsewhere(path)
    assert opens_elsewhere(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted there")
def test_a_deleted_project_can_be_saved_under_its_own_name(path):
    with Project.open(path) as project:
        path.unlink()
        assert not project.is_stored()
        with pytest.raises(InputError, match="moved or deleted"):
            put(project, "b", Note("refused"))
        project.continue_in(path)
        assert project.is_stored()
        put(project, "c", Note("later"))
        with pytest.raises(InputError, match="another window"):
            Project.open(path)
    with Project.open(path) as project:
        assert texts(project) == {"a": "kept", "c": "later"}
        assert project.get(NOTES, "a").values[-1] == 999


def test_a_cache_reads_as_empty_once_its_class_or_method_changes(path):
    @dataclass(frozen=True)
    class Other:
        text: int = 0

    with Project.open(path) as project, project.edit("Compute") as edit:
        edit.put(Cache("work", Note), Note("computed"))
    with Project.open(path) as project:
        for changed in (Cache("work", Other), Cache("work", Note, revision=1)):
            assert project.get(changed) is None and project.keys(changed) == []
        assert project.get(Cache("work", Note)).text == "computed"


def test_a_new_setting_changes_no_fingerprint():
    before = make_dataclass("Cuts", [("low", float, 1.0)], bases=(Settings,), frozen=True)
    after = make_dataclass("Cuts", [("new", int, 5), ("low", float, 1.0)], bases=(Settings,), frozen=True)
    assert fingerprint(before(low=2.0)) == fingerprint(after(low=2.0)) != fingerprint(after(4, 2.0))
