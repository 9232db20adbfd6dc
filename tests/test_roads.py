"""Files, projects and spectra in memory take one road, under the same rules."""

import shutil
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pytest
from click.testing import CliRunner

import specstudio
from specstudio.api.batches import Batch
from specstudio.api.inputs import opened
from specstudio.api.outputs import checked_output, table_output
from specstudio.cli.main import main
from specstudio.engine.errors import InputError, InputNote
from specstudio.engine.progress import SILENT, Cancelled, Progress
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions, open_spectra, write_stack
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import Selection, catalogue
from specstudio.project.loading import load_files
from specstudio.project.store import Project
from tests.small_spectra import labelled_stack, one_spectrum

ROADS = ("files", "project", "memory")
LABELS = {"name": ["c", "a", "b"], "teff": [6000.0, 4000, 5000], "ra": [30.0, 10, 20], "dec": [3.0, 1, 2]}


@dataclass(frozen=True)
class Echo:
    def __call__(self, items):
        for spectrum, labels in items:
            yield {"depth": 1 - spectrum.flux.min(), "teff": labels.get("teff"), "ra": spectrum.info.ra}

    def blank_row(self):
        return {"depth": np.nan, "teff": np.nan, "ra": np.nan, "flags": ""}

    def units(self):
        return {}


@pytest.fixture
def roads(tmp_path):
    (folder := tmp_path / "raw").mkdir()
    for name, depth in zip("abc", (0.1, 0.2, 0.3), strict=True):
        one_spectrum(folder / f"{name}.fits", depth)
    with Project.create(tmp_path / "p.specstudio") as project:
        load_files(project, [folder])
    return {"files": folder, "project": project.path, "memory": specstudio.read_spectra(folder)}


def run(spectra, labels=None, output=None, progress=SILENT, where="", **read):
    batch = Batch(spectra, labels, ReadOptions(**read), Selection(where=where), BatchSettings(workers=1))
    return batch.run(Echo(), {}, table_output(output, spectra, labels), progress, chunk_size=1).table


@pytest.mark.parametrize("road", ROADS)
def test_labels_and_conditions(roads, road):
    table = run(roads[road], LABELS, where="teff > 4500")
    assert [table[name].tolist() for name in ("name", "teff", "ra")] == [["b", "c"], [5000, 6000], [20, 30]]
    assert table["depth"] == pytest.approx([0.2, 0.3])
    with pytest.warns(InputNote, match="No row has name 'd'"):
        assert len(run(roads[road], where="name != d")) == 3


@pytest.mark.parametrize("road", ROADS)
def test_an_interrupted_run_resumes(roads, road, tmp_path):
    class Stop(Progress):
        def report(self, fraction, message=""):
            if fraction > 0.5:
                raise Cancelled

    with pytest.raises(Cancelled):
        run(roads[road], LABELS, tmp_path / "out.csv", Stop())
    with pytest.warns(InputNote, match="Resumed: 2 spectra"):
        assert run(roads[road], LABELS, tmp_path / "out.csv")["teff"].tolist() == [4000, 5000, 6000]
    with pytest.raises(Cancelled):
        run(roads[road], LABELS, tmp_path / "out.csv", Stop())
    assert run(roads[road], LABELS | {"teff": [3e3, 7e3, 8e3]}, tmp_path / "out.csv")["teff"].tolist() == [
        7e3,
        8e3,
        3e3,
    ]


def test_a_copy_gets_its_row_in_a_batch_and_counts_once_in_a_library(roads):
    shutil.copy(roads["files"] / "a.fits", roads["files"] / "d.fits")
    first = roads["memory"][0]
    for given in (roads["files"], [*roads["memory"], replace(first, info=replace(first.info, name="d"))]):
        with pytest.warns(InputNote, match="d is a copy of a"):
            assert run(given)["name"].tolist() == list("abcd")
        with pytest.warns(InputNote, match="counts once"), opened(given) as project:
            assert catalogue(project)["name"].tolist() == list("abc")


@pytest.mark.parametrize("road", ["files", "memory"])
def test_a_position_given_in_the_call_wins_over_a_table(roads, road):
    assert run(roads[road], LABELS, ra=99, dec=9)["ra"].tolist() == [99] * 3
    with opened(roads[road], LABELS, ReadOptions(ra=99, dec=9)) as project:
        assert catalogue(project)["dec"].tolist() == [9] * 3


def test_a_position_given_in_the_call_wins_over_a_stacks_own(tmp_path):
    stack = open_spectra(labelled_stack(tmp_path / "s.fits", 2)).stack()
    write_stack(tmp_path / "s.fits", stack, DataTable({"ra": np.ones(2), "dec": np.ones(2)}))
    assert run(tmp_path / "s.fits", ra=99, dec=9)["ra"].tolist() == [99, 99]


def test_nameless_spectra_in_memory_take_labels_in_order(roads):
    arrays = [(spectrum.wave, spectrum.flux) for spectrum in roads["memory"]]
    with pytest.warns(InputNote, match="row order"):
        assert run(arrays, {"teff": [4e3, 5e3, 6e3]})["teff"].tolist() == [4e3, 5e3, 6e3]
    with pytest.raises(InputError, match="No column"):
        run(roads["files"], {"teff": [4e3, 5e3, 6e3]})


@pytest.mark.parametrize("road", ["files", "project"])
def test_no_output_replaces_a_raw_file(roads, road):
    with pytest.raises(InputError, match="is an input"):
        checked_output(roads["files"] / "b.fits", roads[road])


@pytest.mark.parametrize("suffix", [".csv", ".fits", ".ecsv"])
def test_an_earlier_result_and_the_label_table_may_lie_among_the_spectra(roads, suffix):
    (labels := roads["files"] / "labels.csv").write_text("name,teff\na,4000\nb,5000\nc,6000\n")
    with warnings.catch_warnings(action="error"):
        for _ in range(2):
            assert len(run(roads["files"], labels, roads["files"] / f"out{suffix}")) == 3
    with pytest.raises(InputError, match="is an input"):
        run(roads["files"], None, labels)


def test_a_command_leaves_the_raw_files_of_its_project_alone(roads):
    raw = roads["files"] / "a.fits"
    before = raw.read_bytes()
    for command in (
        ["psm", "build"],
        ["cepheid", "velocity"],
        ["relations", "search"],
        ["relations", "apply", "fgk"],
    ):
        result = CliRunner().invoke(main, [*command, str(roads["project"]), "-o", str(raw)])
        assert (result.exit_code, "is an input" in result.stderr) == (2, True)
    assert raw.read_bytes() == before


def test_velocities_and_temperatures_give_the_same_rows(shared, tmp_path):
    for name in ("a", "b"):
        shutil.copy(shared / "formats/harps_s1d_sun_ganymede.fits", tmp_path / f"{name}.fits")
    with pytest.warns(InputNote):
        tables = [specstudio.apply_relations("fgk", tmp_path, labels={"name": ["a", "b"], "mass": [1.0, 1]})]
        tables += [specstudio.measure_velocities(tmp_path, output=tmp_path / "rv.csv") for _ in range(2)]
    assert [table["name"].tolist() for table in tables] == [["a", "b"]] * 3
