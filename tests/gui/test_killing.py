import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.io.spectra import write_stack
from specstudio.project.catalogue import Selection
from specstudio.project.loading import load_files
from specstudio.project.relations.searching import Request, run_search
from specstudio.project.store import Project
from tests.engine.ratios.toy_library import toy_library


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded Qt")
def test_kills_during_vetting_lose_nothing(tmp_path, kills=10):
    library, path = toy_library(), tmp_path / "work.specstudio"
    write_stack(tmp_path / "library.fits", library.stack, library.rows)
    with Project.create(path) as project:
        load_files(project, [tmp_path / "library.fits"])
        run_search(project, Request(Selection(), SearchSettings(min_rho=0.85, max_precision=400)))

    script = Path(__file__).with_name("killed_vetting.py")
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(
        [sys.executable, script, path, str(kills)], capture_output=True, env=environment, timeout=280
    )
    assert run.returncode == 0, run.stderr.decode()[-2000:]

    lives = json.loads(run.stdout)
    assert len(lives) == kills and all(life["killed"] and life["finished"] for life in lives)
    assert len({json.dumps(life["found"]) for life in lives}) > kills / 5
    for life in lives:
        changed = [
            key
            for key in life["found"] | life["finished"]
            if life["found"].get(key) != life["finished"].get(key)
        ]
        # The one edit that was under way may have been stored as well.
        assert len(changed) <= life["in_an_edit"] and life["finished"].keys() <= life["found"].keys()
