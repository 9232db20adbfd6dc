import sqlite3
from contextlib import closing

import numpy as np
import pytest

from specstudio.engine.progress import SILENT
from specstudio.io.spectra import ReadOptions
from specstudio.project.catalogue import ENTRIES, Selection, catalogue, entries, select
from specstudio.project.loading import load_origins
from specstudio.project.relinking import reload_changed
from specstudio.project.sources import FAILURES
from specstudio.project.store import Project
from tests.project.test_identity import label_by_depth, marks, write_stars
from tests.stored_projects import old_project


def test_ids_labels_subsets_and_failures_come_over(tmp_path):
    with Project.open(old_project(tmp_path)) as project:
        rows = catalogue(project)
        assert (len(rows), *rows["id"][[0, -1]]) == (106, 15977858599623180, 150776756597877984)
        assert (rows["airmass"][0], *rows["teff"][[0, -1]]) == pytest.approx((1.1, 5619.3309, 4527.5591))
        assert select(project, Selection("Picked"))["id"].tolist() == rows["id"][:5].tolist()
        assert [failure.reason for failure in project.items(FAILURES).values()] == ["The file is empty."]


@pytest.mark.parametrize("names", [None, ["a", "b", "c"]])
def test_a_stack_loaded_in_format_1_may_be_rewritten(tmp_path, names):
    stack = write_stars(tmp_path / "stack.fits", [1, 2, 3], names)
    with Project.create(tmp_path / "p.specstudio") as project:
        load_origins(project, {stack: ReadOptions(ra=9, dec=9)}, SILENT, lasting=False)
        label_by_depth(project)
        with project.edit("As format 1 had it") as edit:
            edit.put(
                ENTRIES,
                entries(project).without("pointed", "snr").with_columns({"feh": np.array([0, 0.1, 9999])}),
            )
    with closing(sqlite3.connect(project.path)) as connection:
        connection.execute("PRAGMA user_version = 1")
    with Project.open(project.path) as project:
        assert entries(project)["pointed"].all() and (entries(project)["snr"] > 1000).all()
        np.testing.assert_array_equal(catalogue(project)["feh"], [0, 0.1, np.nan])
        write_stars(stack, [3, 2], names and ["c", "b"])
        reload_changed(project)
        assert marks(project) == {2: 2, 3: 3}
