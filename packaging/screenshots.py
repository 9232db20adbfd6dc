"""Take all of the manual's pictures again, by following its walk-throughs.

    python packaging/screenshots.py [WORD]

WORD picks walk-throughs by name, as pytest's -k does. Those on observed stars need the test data, and that of
the abundances needs PySME too and takes a few minutes. Pictures that could not be taken are named, and kept.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
TESTS = [
    "tests/gui/test_walkthroughs.py",
    "tests/gui/test_explore_panel.py::test_miles_by_mouse_alone",
    "tests/benchmarks/bench_synthesis.py::test_the_sun_by_mouse",
]


def main(word: str = "") -> int:
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pytest", "-q", "-rs", "-k", word, *TESTS]
        run = subprocess.run(command, cwd=ROOT, env=os.environ | {"SPECSTUDIO_SCREENSHOTS": folder})
        taken = {picture.name: picture.read_bytes() for picture in Path(folder).iterdir()}
    for name, picture in taken.items():
        (IMAGES / name).write_bytes(picture)
    if old := sorted(picture.name for picture in IMAGES.iterdir() if picture.name not in taken):
        print("Not renewed:", ", ".join(old))
    return run.returncode or bool(old and not word)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
