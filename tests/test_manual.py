"""The manual's commands and scripts run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import astropy.units as u
import pytest
from click.testing import CliRunner

import specstudio
from specstudio.cli.main import _COMMANDS, main
from specstudio.io.tables import read_table

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
EXAMPLES = {
    "star.fits": "formats/harps_s1d_sun_ganymede.fits",
    "giant.fits": "formats/apstar_r6_2M00005143.fits",
    "catalogue.csv": "tables/apogee_dr12_labels.csv",
    "training.fits": "models/apogee_train.fits",
    "test.fits": "models/apogee_test.fits",
    "library.fits": "libraries/indous_fgk.fits",
    "spectra": "cepheids/delta_cep_spectra",
    "delta_Cep.csv": "cepheids/series/delta_Cep.csv",
}


@pytest.fixture
def examples(shared, tmp_path, monkeypatch):
    for name, original in EXAMPLES.items():
        (tmp_path / name).symlink_to(shared / original)
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("block", blocks("commands.md", "sh"), ids=lambda block: block.split()[1])
def test_the_documented_commands_run(examples, block):
    for line in block.splitlines():
        words = shlex.split(line)[1:]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, (line, result.stderr)
        if "-o" in words and words[-1] != "model.fits":
            assert len(read_table(Path(words[-1]))) > 0


def test_every_command_and_public_name_is_documented():
    commands, api = ((DOCS / page).read_text("utf-8") for page in ("commands.md", "api.md"))
    assert [name for name in _COMMANDS if f"specstudio {name}" not in commands] == []
    assert [
        name for name in specstudio.__all__ if f"`{name}" not in api or not getattr(specstudio, name)
    ] == []


@pytest.mark.filterwarnings("ignore::specstudio.engine.errors.InputNote")
def test_the_documented_script_runs(examples, tmp_path):
    (tmp_path / "script.py").write_text(blocks("api.md", "python")[0], encoding="utf-8")
    found = runpy.run_path("script.py")
    for table in ("result", "same", "own"):
        assert abs(found[table]["teff"][0] - 5771 * u.K) < 50 * u.K
    assert found["own"]["name"][0] == "star"
    assert found["curves"].meta["distance_pc"] == pytest.approx(267, rel=0.06)
    assert 1 < found["labels"]["logg"][0] < 3.8


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.is_file(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
