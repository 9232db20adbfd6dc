"""The project's format is its own, and each released one comes over to it whole."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from enum import Enum

import numpy as np
import pytest

from specstudio.engine.settings import Settings
from specstudio.project.codec import classes_in, encode
from specstudio.project.columns import all_columns
from specstudio.project.store import Cache, Project
from tests.stored_projects import STORED, every_shelf, old_project

SHELVES = every_shelf()


def contents(path):
    with closing(sqlite3.connect(path)) as connection:
        [(version,)] = connection.execute("PRAGMA user_version")
        return version, connection.execute("SELECT shelf, key, value FROM records").fetchall()


@pytest.mark.parametrize("name", [name for name, shelf in SHELVES.items() if not isinstance(shelf, Cache)])
def test_no_class_of_the_engine_is_part_of_the_format(name):
    assert [
        kind
        for kind in classes_in(SHELVES[name].kind)
        if kind.__module__.startswith("specstudio.engine") and not issubclass(kind, Settings | Enum)
    ] == []


def test_every_record_of_a_migrated_project_can_be_read(tmp_path):
    path = old_project(tmp_path)
    assert len({shelf for shelf, *_ in contents(path)[1]}) == 31
    with Project.open(path) as project:
        assert project.undo_description is None and len(project.log()) > 5
    version, records = contents(path)
    with Project.open(path) as project:
        assert [(shelf, key) for shelf, key, _ in records if project.get(SHELVES[shelf], key) is None] == []
    assert version == 2


def holds(now, then):
    """A later release may add fields. A relation's spacing is worked out again from its windows."""
    if isinstance(then, dict):
        return all(
            name in now and holds(now[name], value) for name, value in then.items() if name != "spacing"
        )
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return json.dumps(now) == json.dumps(then)


@pytest.mark.parametrize("name", ["cepheids", "models"])
def test_nothing_of_format_2_is_lost(tmp_path, name):
    path = old_project(tmp_path, name, version=2)
    kept = [record for record in contents(path)[1] if not isinstance(SHELVES[record[0]], Cache)]
    means = json.loads((STORED / "2/expected.json").read_text())["means"][name]
    with Project.open(path) as project:
        for shelf, key, text in kept:
            assert holds(json.loads(encode(project.get(SHELVES[shelf], key))[0]), json.loads(text)), shelf
        assert {it: np.nanmean(all_columns(project)[it]) for it in means} == pytest.approx(means)


def test_a_command_reads_an_old_project_and_leaves_it_as_it_is(tmp_path):
    before = (path := old_project(tmp_path)).read_bytes()
    with Project.open(path, snapshot=True) as project:
        assert project.get(SHELVES["guide"]).notice == "Simulated data"
    assert path.read_bytes() == before


def test_a_crash_at_the_end_of_the_migration_loses_nothing(tmp_path):
    """The process dies with all of the new records written, some of them to the disk, and none committed."""
    script = """
import os, pathlib, sys
from specstudio.project import database, store
write = database.Database.write
def dying(self, records, log=()):
    self._connection.execute("PRAGMA cache_size = 1")
    write(self, records, iter(lambda: os._exit(9), None))
database.Database.write = dying
store.Project.open(pathlib.Path(sys.argv[1]))
"""
    before = contents(path := old_project(tmp_path))
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert contents(path) == before
    with Project.open(path) as project:
        assert project.get(SHELVES["rephase_settings"]).season_gap == 80
