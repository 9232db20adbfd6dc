"""The manual's commands and scripts run, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import astropy.units as u
import pytest
from click.testing import CliRunner
from PySide6.QtGui import QImageReader

import specstudio
from specstudio.cli.main import _COMMANDS, main
from specstudio.gui.manual_browser import heading_anchor
from specstudio.io.tables import read_table

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("*.md"))]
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


def links(page):
    """Each link's and picture's address, and whether it is a picture. Code holds none."""
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    pictures = re.findall(r"!\[[^]]*\]\(([^)]*)\)", prose)
    return [(address, address in pictures) for address in re.findall(r"\]\(([^)]*)\)", prose)]


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    return [heading_anchor(text) for text in re.findall(r"^#+ (.*)", prose, re.MULTILINE)]


def dead_links(page):
    """The app is installed with docs/ alone, so a page of the manual must not link out of its folder."""

    def is_dead(address, is_picture):
        name, _, anchor = address.partition("#")
        target = (page.parent / (name or page.name)).resolve()
        if not target.is_file() or (anchor and anchor not in anchors(target)):
            return True
        if is_picture:
            return target.parent.name != "images" or QImageReader(str(target)).size().isEmpty()
        return page.parent.name == "docs" and (target.parent != page.parent or target.suffix != ".md")

    return [it[0] for it in links(page) if not it[0].startswith("https://") and is_dead(*it)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    assert dead_links(page) == []


def test_dead_links_are_found(tmp_path):
    page = tmp_path / "docs" / "page.md"
    (page.parent / "images").mkdir(parents=True)
    (page.parent / "images" / "empty.png").touch()
    (tmp_path / "README.md").touch()
    dead = ["gone.md", "#gone", "page.md#comment", "../README.md"]
    pictures = ["images/gone.png", "images/empty.png"]
    page.write_text(
        "# Noise and S/N\n```sh\n# comment\n```\n[a](#noise-and-sn) [b](page.md) `[c](code.md)`"
        + "".join(f"[[Fe/H]]({it})" for it in dead)
        + "".join(f"![a]({it})" for it in pictures)
    )
    assert dead_links(page) == dead + pictures


def test_the_contents_list_every_page():
    listed = {address.partition("#")[0] for address, _ in links(DOCS / "index.md")}
    assert {page.name for page in DOCS.glob("*.md")} - listed == {"index.md"}


def test_every_picture_is_shown_and_can_be_taken_again():
    shown = {Path(address).stem for page in PAGES for address, is_picture in links(page) if is_picture}
    tests = runpy.run_path(ROOT / "packaging/screenshots.py")["TESTS"]
    code = "".join((ROOT / test.partition("::")[0]).read_text("utf-8") for test in tests)
    taken = set(re.findall(r'take_picture\(app, "([\w-]+)', code))
    assert shown == {picture.stem for picture in (DOCS / "images").iterdir()} == taken


def test_the_readme_quotes_the_validation_page():
    figures = re.findall(r"[\d.]+ K / [\d.]+ / [\d.]+", (ROOT / "README.md").read_text("utf-8"))
    validation = (DOCS / "validation.md").read_text("utf-8")
    assert figures and [figure for figure in figures if validation.count(figure) != 1] == []


@pytest.mark.parametrize(
    "page", [*sorted(DOCS.glob("method-*.md")), DOCS / "synthesis.md"], ids=lambda it: it.name
)
def test_equations_are_numbered_in_order(page):
    numbers = re.findall(r"^    .*  \((\d+)\)$", page.read_text("utf-8"), re.MULTILINE)
    assert numbers and list(map(int, numbers)) == list(range(1, len(numbers) + 1))
