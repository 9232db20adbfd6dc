"""Readers from other packages: the manual's example, and broken ones, as installed distributions."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from specstudio.engine.errors import InputError, InputNote
from specstudio.io.spectra import find_spectrum_files, open_spectra
from specstudio.io.spectra.readers.plugins import installed_readers
from tests.io.spectra.samples import FLUX, SAMPLES, WAVE

MANUAL = (Path(__file__).parents[3] / "docs" / "formats.md").read_text(encoding="utf-8")
PROJECT = tomllib.loads(re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])["project"]
EXAMPLE = re.search(r"`coude_reader.py`:\s*```\w+\n(.*?)```", MANUAL, re.S)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out the manual's distribution as pip does, with this code in its module."""

    def lay_out(code):
        record = tmp_path / "site" / "specstudio_coude-1.0.dist-info"
        record.mkdir(parents=True)
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: 1.0\n")
        [(group, entries)] = PROJECT["entry-points"].items()
        [(name, module)] = entries.items()
        (record / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
        (record.parent / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(record.parent)
        installed_readers.cache_clear()

    yield lay_out
    installed_readers.cache_clear()
    sys.modules.pop("coude_reader", None)


@pytest.fixture
def night(tmp_path):
    (folder := tmp_path / "night").mkdir()
    stored = {"star": "del Cep", "mjd": 58000.5, "nm": (WAVE / 10).tolist(), "counts": FLUX.tolist()}
    (folder / "a.COUDE").write_text(json.dumps(stored))
    (folder / "b.coude").write_bytes(SAMPLES["BeSS"].content)
    return folder


def test_the_manuals_example_reads_its_own_files_and_leaves_others(install, night):
    assert find_spectrum_files([night]) == [night / "b.coude"]
    install(EXAMPLE)
    own, other = map(open_spectra, find_spectrum_files([night]))
    assert (own.format, other.format) == ("coude", "BeSS")
    np.testing.assert_allclose([own[0].wave, own[0].flux], [WAVE, FLUX])
    assert (own.info().object, own.info().medium, own.info().mjd) == ("del Cep", "air", 58000.5)


@pytest.mark.parametrize("fault", ["import no_such_module", "del SUFFIXES", "identify = None"])
def test_a_broken_plugin_is_reported_and_other_files_still_open(install, night, fault):
    install(f"{EXAMPLE}\n{fault}")
    with pytest.warns(InputNote, match="'coude' is broken"):
        file = open_spectra(night / "b.coude")
    assert file.format == "BeSS"
    assert any("'coude' is broken" in note for note in file.assumptions)


def test_a_plugin_that_fails_on_its_file_is_named(install, night):
    install(EXAMPLE)
    (night / "a.COUDE").write_text("{")
    with pytest.raises(InputError, match=r"Cannot read a\.COUDE\. The plug-in reader 'coude' failed"):
        open_spectra(night / "a.COUDE")


def test_plugins_are_not_looked_for_at_the_start():
    code = "import specstudio.cli.info; from specstudio.io.spectra.readers import plugins"
    code += "; print(plugins.installed_readers.cache_info().misses)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"
