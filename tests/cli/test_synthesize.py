import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from astropy.io import fits

from specstudio.api.psm import build_model, plan_models
from specstudio.api.synthesis import synthesize_spectra
from specstudio.engine.errors import SkippedInput
from specstudio.engine.table import DataTable
from specstudio.io.spectra import open_spectra
from tests.synthesis import calls, needs_pysme, script

RANGE = "--range", "6000:6005", "--resolution", "20000"


@pytest.fixture
def synthesize(tmp_path, cli):
    """Runs the command on points with these Teff."""

    def arguments(teffs, command, output="stack.fits"):
        (tmp_path / "points.csv").write_text("Teff,log g\n" + "".join(f"{teff},4.4\n" for teff in teffs))
        code = ["--command", command, "--code-medium", "air"] if command else []
        return [
            "psm",
            "synthesize",
            str(tmp_path / "points.csv"),
            *RANGE,
            *code,
            "-o",
            str(tmp_path / output),
        ]

    def call(teffs, command, *more, output="stack.fits"):
        return cli(*arguments(teffs, command, output), *more)

    call.arguments = arguments
    return call


def test_the_example_gives_a_stack_that_records_its_code(synthesize, tmp_path):
    assert synthesize([5000, 6000], script(tmp_path), "--code-version", "v7 ‘β’").exit_code == 0
    file = open_spectra(tmp_path / "stack.fits")
    stack, header = file.stack(), fits.getheader(tmp_path / "stack.fits")
    assert file.labels["teff"].tolist() == [5000, 6000] and len(set(file.labels["name"])) == 2
    assert (stack.info.medium, stack.info.frame, stack.info.resolution.power) == ("air", "rest", 20_000)
    assert "my code.py" in header["SYNCODE"] and header["SYNVERS"].startswith("v7") and header["SYNFILES"]
    # The equivalent width of the toy's line at 6002 Angstrom, by its own formula.
    offset = np.linspace(-0.5, 0.5, 1001)
    opacity = 0.5 * 10 ** (3 * (5040 / 5000 - 0.87)) * np.exp(-(offset**2) / (0.02**2 * 3.25))
    near = np.abs(stack.wave - 6002) < 0.5
    assert np.trapezoid(1 - stack.flux[0, near], stack.wave[near]) == pytest.approx(
        np.trapezoid(opacity / (1 + opacity), offset), rel=0.01
    )


def test_no_point_is_computed_twice_unless_the_code_changes(synthesize, tmp_path):
    command = script(tmp_path)
    synthesize([5000, 5100, 5000], command)
    assert "2 of them from an earlier run" in synthesize([5100, 5200, 5000], command).output
    assert calls(tmp_path) == [5000, 5100, 5200]
    synthesize([5000], script(tmp_path, "# mended"))
    assert calls(tmp_path) == [5000, 5000, 5100, 5200]


FAULTS = {
    5001: ("sys.exit('no convergence')", "status 1. It said: no convergence"),
    5002: ("time.sleep(60)", "stopped after 1.5 s"),
    5003: ("sys.exit(0)", "did not write spectrum.txt"),
    5004: ("write(lambda w: 1.0)", "flat"),
    5005: ("write(lambda w: 'nan' if w > 6003 else w % 1)", "no flux at"),
    5006: ("write(lambda w: -1 - w % 1)", "negative"),
    5007: ("open('spectrum.txt', 'w').write('Segmentation fault'); sys.exit(0)", "not a spectrum"),
}
WRITE = """def write(flux):
    waves = [5990 + n / 50 for n in range(1200)]
    open('spectrum.txt', 'w').write(''.join(f'{w} {flux(w)}\\n' for w in waves))
    sys.exit(0)
"""


def test_points_that_fail_hang_or_give_nonsense_are_listed_and_the_rest_go_on(tmp_path):
    command = script(tmp_path, WRITE + "".join(f"if teff == {n}: {it}\n" for n, (it, _) in FAULTS.items()))
    points = DataTable({"teff": np.array([5000, *FAULTS, np.nan])})
    with pytest.warns(SkippedInput):
        table = synthesize_spectra(
            points,
            ranges="6000-6005",
            resolving_power=20_000,
            output=tmp_path / "stack.fits",
            command=command,
            code_medium="air",
            time_limit=1.5,
        )
    for reason, expected in zip(
        table["reason"][1:], [*(it for _, it in FAULTS.values()), "no value"], strict=True
    ):
        assert expected in reason
    assert open_spectra(tmp_path / "stack.fits").labels["teff"].tolist() == [5000]


def test_labels_are_arguments_and_no_shell_sees_them(synthesize, tmp_path):
    command = script(tmp_path, "assert sys.argv[1:] == [f'T={teff}', '$HOME;ls', '5998.6'], sys.argv")
    assert synthesize([5000], command + " T={teff} '$HOME;ls' {start}").exit_code == 0
    for addition, problem in {" > out": "not run by a shell", " {mass}": "{mass}, which is not"}.items():
        result = synthesize([5000], command + addition)
        assert result.exit_code == 2 and problem in result.output
    assert "air or vacuum" in synthesize([5000], "", "--command", command).output


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_to_the_same_stack(synthesize, tmp_path, how):
    hold, teffs = tmp_path / "hold", [5000, 5100, 5200, 5300]
    command = script(tmp_path, f"while teff > 5150 and os.path.exists({str(hold)!r}): time.sleep(0.05)")
    hold.touch()
    arguments = [sys.executable, "-m", "specstudio", *synthesize.arguments(teffs, command), "--workers", "2"]
    with psutil.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        while len(calls(tmp_path)) < 4:
            assert process.poll() is None
            time.sleep(0.05)
        children = process.children()
        os.kill(process.pid, how)
        process.wait(30)
    assert how == signal.SIGKILL or not any(child.is_running() for child in children)
    hold.unlink()
    assert not (tmp_path / "stack.fits").exists()
    synthesize(teffs, command)
    assert calls(tmp_path) == [5000, 5100, 5200, 5200, 5300, 5300]
    synthesize(teffs, command, output="whole.fits")
    assert (tmp_path / "stack.fits").read_bytes() == (tmp_path / "whole.fits").read_bytes()
    assert not list(tmp_path.glob("*.partial"))


def test_a_dask_cluster_gives_the_same_stack(synthesize, tmp_path):
    distributed = pytest.importorskip("distributed")
    command = script(tmp_path)
    synthesize([5000, 5100], command, output="here.fits")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert synthesize([5000, 5100], command, "--scheduler", cluster.scheduler_address).exit_code == 0
    assert (tmp_path / "stack.fits").read_bytes() == (tmp_path / "here.fits").read_bytes()


def test_refining_stops_at_its_target_and_knows_its_error(tmp_path):
    def points(count, seed):
        random = np.random.default_rng(seed)
        return DataTable({"teff": random.uniform(4800, 6500, count), "feh": random.uniform(-1, 0.3, count)})

    options = {
        "ranges": "6000-6006",
        "resolving_power": 20_000,
        "command": script(tmp_path),
        "code_medium": "air",
    }
    table = synthesize_spectra(points(500, 1), output=tmp_path / "stack.fits", target_error=1e-4, **options)
    spectra, errors, _ = np.transpose(table.meta["rounds"])
    assert len(errors) > 1 and errors[-1] < 1e-4 < errors[0] and spectra[-1] == len(calls(tmp_path)) < 40
    fresh = synthesize_spectra(points(20, 2), output=tmp_path / "fresh.fits", **options)
    model = build_model(tmp_path / "stack.fits", where="use == train")
    true = (
        model.predict(np.c_[fresh["teff"], fresh["feh"]]) - open_spectra(tmp_path / "fresh.fits").stack().flux
    )
    assert np.abs(true).mean() == pytest.approx(errors[-1], rel=0.4)


def test_without_pysme_the_command_says_what_to_do(synthesize, monkeypatch):
    monkeypatch.delenv("SPECSTUDIO_PYSME", raising=False)
    monkeypatch.setattr("specstudio.io.synthesis.built_in._PACKAGE", "not-installed")
    for machine, advice in {"x86_64": 'pip install ".[synthesis]"', "riscv": "no package"}.items():
        monkeypatch.setattr("sys.platform", "linux")
        monkeypatch.setattr("platform.machine", lambda machine=machine: machine)
        result = synthesize([5000], "")
        assert result.exit_code == 2 and advice in result.output


@needs_pysme
def test_the_built_in_code_gives_the_suns_lines(tmp_path, cli, monkeypatch):
    """Fe I 6151 has 50 mA in the Sun. The weak Na I 6154 must grow with sodium, but less than twofold."""
    rows = (
        "sun,5772,4.44,0,1,0,0",
        "rich,5772,4.44,0,1,0.3,0",
        "turning,5772,4.44,0,1,0,8",
        "hot,9000,4,0,1,0,0",
    )
    (tmp_path / "points.csv").write_text("name,Teff,logg,[Fe/H],vmic,[Na/Fe],vsini\n" + "\n".join(rows))
    options = "--range", "6150:6156", "6564:6565", "--resolution", "100000", "--workers", "1"
    monkeypatch.chdir(tmp_path)
    result = cli("psm", "synthesize", tmp_path / "points.csv", *options, "-o", tmp_path / "stack.fits")
    assert result.exit_code == 1 and "hot. Teff is 9000" in result.output
    stack = open_spectra(tmp_path / "stack.fits").stack()

    def width(line):
        near = np.abs(stack.wave - line) < 0.3
        return 1000 * np.trapezoid(1 - stack.flux[:, near], stack.wave[near])

    assert width(6151.617) == pytest.approx([50] * 3, rel=0.12)
    assert 1.3 < width(6154.225)[1] / width(6154.225)[0] < 2
    assert stack.flux[2].min() > stack.flux[0].min() and 0.6 < stack.flux[0, -1] < 0.9
    assert fits.getheader(tmp_path / "stack.fits")["SYNLINES"].startswith("Gaia-ESO")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["points.csv", "stack.fits"]


def test_a_plan_mixes_a_catalogue_with_ranges_and_names_its_points(tmp_path):
    stars = DataTable(
        {"teff": np.linspace(4000, 5000, 9), "logg": np.linspace(1, 3, 9) ** 2, "feh": np.zeros(9)}
    )
    points = plan_models(stars, ranges="[Fe/H]=-1:0, mg_fe=0:0.4", where="teff < 4900", count=20)
    assert points.colnames == ["name", "teff", "logg", "[Fe/H]", "mg_fe"] and len(set(points["name"])) == 20
    assert set(zip(points["teff"], points["logg"], strict=True)) <= set(
        zip(stars["teff"][:8], stars["logg"], strict=False)
    )
    assert np.ptp(points["[Fe/H]"]) > 0.5
