import os
import re
import subprocess
import sys
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

from specstudio.api.batches import Batch
from specstudio.api.outputs import table_output
from specstudio.demo.cepheids import write_survey
from specstudio.demo.survey import simulate_survey
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Cancelled, Progress
from specstudio.engine.spectra.prepare import PrepareSettings
from specstudio.engine.spectra.spectrum import Frame, Medium, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions, write_stack
from specstudio.project.batch import BatchSettings, sharing
from specstudio.project.batch.journal import journal_path, open_journal
from specstudio.project.catalogue import Selection, catalogue
from specstudio.project.codec import fingerprint
from specstudio.project.loading import load_files
from specstudio.project.preparation import prepare, set_prepare_settings
from specstudio.project.sources import FAILURES
from specstudio.project.store import Project
from tests.project.batch.work import MeanFlux

COUNT = 40


def write_numbered(path, offset=0):
    flux = np.repeat(np.arange(1.0, COUNT + 1)[:, None] + offset, 50, axis=1)
    flux[7] = -1
    stack = SpectrumStack(
        np.linspace(5000, 5010, 50), flux, None, SpectrumInfo(medium=Medium.AIR, frame=Frame.REST)
    )
    write_stack(
        path,
        stack,
        DataTable({"name": np.array([f"s{n}" for n in range(COUNT)]), "number": np.arange(COUNT)}),
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    write_numbered(tmp_path / "in" / "a.fits")
    (tmp_path / "in" / "b.fits").write_text("not a spectrum")
    return tmp_path / "in"


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(sharing, "START_SECONDS", 0)


class StopAt(Progress):
    def __init__(self, fraction):
        self.fraction = fraction

    def report(self, fraction, message=""):
        if fraction > self.fraction:
            raise Cancelled


def batch(
    folder, name="out.ecsv", work=MeanFlux(), settings=BatchSettings(), processes=False, progress=SILENT
):
    output = table_output(folder.parent / name, folder)
    with warnings.catch_warnings(record=True, action="always") as notes:
        table, _ = Batch(folder, None, ReadOptions(), Selection(), settings, processes).run(
            work, {}, output, progress, 4
        )
    resumed = [int(found[1]) for note in notes if (found := re.match(r"Resumed: (\d+)", str(note.message)))]
    return SimpleNamespace(table=table, n_resumed=sum(resumed))


def test_every_spectrum_and_bad_file_gets_a_row_in_order(folder):
    result = batch(folder)
    table = result.table
    assert table["name"].tolist() == [*(f"s{n}" for n in range(COUNT)), "b"]
    assert np.delete(table["mean"], [7, COUNT]) == pytest.approx(np.delete(np.arange(1, COUNT + 1), 7) / 3)
    assert (np.count_nonzero(table["reason"]), table["reason"][7], table["flags"][COUNT]) == (
        2,
        "It is dark.",
        "failed",
    )
    assert sorted(path.name for path in folder.parent.iterdir()) == ["in", "out.ecsv"]


def test_an_interrupted_run_resumes_to_the_same_file(folder, eager):
    batch(folder, "whole.ecsv")
    with pytest.raises(Cancelled):
        batch(folder, progress=StopAt(0.5))
    assert not (folder.parent / "out.ecsv").exists()
    assert 16 <= batch(folder).n_resumed < COUNT
    assert (folder.parent / "out.ecsv").read_bytes() == (folder.parent / "whole.ecsv").read_bytes()


def test_other_settings_or_inputs_are_never_mixed_in(folder):
    with pytest.raises(Cancelled):
        batch(folder, progress=StopAt(0.5))
    scaled = batch(folder, work=MeanFlux(scale=3))
    assert (scaled.n_resumed, scaled.table["mean"][0]) == (0, 1)

    with pytest.raises(Cancelled):
        batch(folder, progress=StopAt(0.5))
    write_numbered(folder / "a.fits", offset=2)
    os.utime(folder / "a.fits", ns=(0, 10**18))
    changed = batch(folder)
    assert (changed.n_resumed, changed.table["mean"][0]) == (0, 1)


def test_outputs_that_would_do_harm_are_refused(folder):
    with pytest.raises(InputError, match="is an input"):
        batch(folder, "in/a.fits")
    with pytest.raises(InputError, match="table format"):
        batch(folder, "out.doc")
    with open_journal(folder.parent / "out.ecsv"), pytest.raises(InputError, match="Another run"):
        batch(folder)
    journal_path(folder.parent / "out.ecsv").write_text("my notes " * 100)
    with pytest.raises(InputError, match="Delete it"):
        batch(folder)


def test_an_earlier_table_among_the_spectra_is_replaced(folder):
    assert len(batch(folder, "in/out.csv").table) == len(batch(folder, "in/out.csv").table)


def test_a_lost_process_leaves_a_run_that_resumes(folder, eager):
    (trap := folder.parent / "trap").touch()
    options = {"work": MeanFlux(trap=str(trap)), "settings": BatchSettings(workers=2), "processes": True}
    with pytest.raises(InputError, match="again to resume"):
        batch(folder, **options)
    assert batch(folder, **options).n_resumed >= 4
    batch(folder, "local.ecsv")
    assert (folder.parent / "out.ecsv").read_bytes() == (folder.parent / "local.ecsv").read_bytes()


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_table(folder):
    distributed = pytest.importorskip("distributed")
    (trap := folder.parent / "trap").touch()
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        settings = BatchSettings(scheduler=cluster.scheduler_address)
        batch(folder, work=MeanFlux(pause=0.01, trap=str(trap)), settings=settings)
    assert not trap.exists(), "no worker was killed"
    batch(folder, "local.ecsv")
    assert (folder.parent / "out.ecsv").read_bytes() == (folder.parent / "local.ecsv").read_bytes()


def test_a_chunk_that_kills_every_worker_is_named_and_the_rest_is_kept(folder):
    distributed, dask = pytest.importorskip("distributed"), pytest.importorskip("dask")
    (trap := folder.parent / "trap").touch()
    work = MeanFlux(trap=str(trap))
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
        ) as cluster,
        pytest.raises(InputError, match=r"Every worker that was given a\.fits.* died.*resume"),
    ):
        batch(folder, work=work, settings=BatchSettings(scheduler=cluster.scheduler_address))
    assert batch(folder, work=work).n_resumed >= COUNT - 12


def test_an_address_that_is_none_is_refused(folder):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="No Dask scheduler"):
        batch(folder, settings=BatchSettings(scheduler="nonsense://"))


def test_a_script_needs_no_guard_and_its_folder_shadows_nothing(folder):
    (folder.parent / "pickle.py").write_text("raise SystemExit('shadowed')")
    (script := folder / "script.py").write_text(
        "import os, pathlib\n"
        "from specstudio.engine.progress import SILENT\n"
        "from specstudio.project.batch import sharing\n"
        "sharing.START_SECONDS = 0\n"
        "print('started')\n"
        "ids = sharing.map_on_workers(lambda _: os.getpid(), range(40), SILENT, 2)\n"
        "print(len(ids), bool(set(ids) - {os.getpid()}))\n"
    )
    run = subprocess.run([sys.executable, script], cwd=folder.parent, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("started\n40 True\n", "")


def test_processes_load_and_prepare_as_threads_do(tmp_path, monkeypatch):
    write_survey(simulate_survey(n_spectra=16, n_stars=2, seed=3), tmp_path)
    (tmp_path / "bare.txt").write_text("".join(f"{50 + n / 100} 1\n" for n in range(200)))
    outcomes = []
    for seconds in (0, np.inf):
        monkeypatch.setattr(sharing, "START_SECONDS", seconds)
        monkeypatch.setattr(sharing, "usable_cores", lambda: 2)
        with Project.create(tmp_path / f"{seconds}.specstudio") as project:
            set_prepare_settings(project, PrepareSettings(wave_min=4700, wave_max=4900))
            report = load_files(project, [*sorted(tmp_path.rglob("*.fits")), tmp_path / "bare.txt"])
            flux = prepare(project, rows := catalogue(project)).stack.flux
            outcomes.append(fingerprint(str(report), rows, flux, project.items(FAILURES)))
            assert len(flux) == 16 and any(notice.is_doubt for notice in report.told)
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("seconds", "share", "count", "worth"),
    [(0.5, 0.01, 32, False), (1.1, 0.01, 2, True), (1.1, 0.2, 2, False), (1.3, 0.2, 32, True)],
)
def test_processes_start_only_where_they_pay(seconds, share, count, worth):
    (tally := sharing.Tally(SILENT)).advance(share, seconds)
    assert tally.worth_processes(count) == worth
