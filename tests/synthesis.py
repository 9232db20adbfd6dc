"""Stand-ins for a synthesis code, and the mark for tests of the real one."""

import shlex
import sys

import pytest

from specstudio.io.shipped import resource
from specstudio.project.synthesis.codes import CodeSettings, missing_code

needs_pysme = pytest.mark.skipif(bool(missing_code(CodeSettings())), reason="PySME is not installed")
EXAMPLE = resource("example_code.py")


def script(folder, before=""):
    """The example as a command, after some lines of Python. It notes each point's Teff in calls.txt."""
    path = folder / "my code.py"
    path.write_text(
        "import json, os, sys, time\n"
        "teff = json.load(open('point.json'))['labels']['teff']\n"
        f"print(teff, file=open({str(folder / 'calls.txt')!r}, 'a'), flush=True)\n"
        f"{before}\n{EXAMPLE.read_text()}"
    )
    return shlex.join([sys.executable, "-S", str(path)])


def calls(folder):
    path = folder / "calls.txt"
    return sorted(map(float, path.read_text().split())) if path.exists() else []
