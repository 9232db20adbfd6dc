"""Projects of simulated data as released versions wrote them, without their raw files. Never rewrite one.

In format 1, `project` has every result current. `every-shelf` is that project after more edits, which fill
the remaining shelves and leave the search, the fits and the temperatures out of date.

In format 2, `cepheids` and `models` fill every shelf between them, and every result is current. Their large
caches are empty, as a later release may find them.
"""

import gzip
import pkgutil
from importlib import import_module
from pathlib import Path

import specstudio.project
from specstudio.project.store import Shelf

STORED = Path(__file__).parent / "stored"


def old_project(folder, name="every-shelf", version=1):
    path = folder / f"{name}.specstudio"
    path.write_bytes(gzip.decompress((STORED / str(version) / f"{name}.specstudio.gz").read_bytes()))
    return path


def every_shelf():
    found = pkgutil.walk_packages(specstudio.project.__path__, "specstudio.project.")
    modules = [import_module(each.name) for each in found]
    return {it.name: it for module in modules for it in vars(module).values() if isinstance(it, Shelf)}
