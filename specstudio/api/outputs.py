"""What the public functions hand back: files and tables."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from specstudio.api.inputs import PathLike, paths_among, project_among
from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.io.atomic import check_output
from specstudio.io.spectra import find_spectrum_files, open_spectra
from specstudio.io.tables import read_table, table_format
from specstudio.project.sources import input_paths
from specstudio.project.store import Project


class Result(NamedTuple):
    table: DataTable
    meta: Mapping[str, Any]


def checked_output(output: PathLike | None, *inputs: object) -> Path | None:
    """Fail before the work if the output cannot be written, or is an input or a raw file of one.

    Only the result of an earlier run may be replaced in a folder of spectra.
    """
    if output is None:
        return None
    path, named = Path(output), [path for given in inputs for path in paths_among(given)]
    check_output(path, named)
    if path.exists():
        for saved in filter(project_among, named):
            with Project.open(saved, snapshot=True) as project:
                check_output(path, input_paths(project))
        if (folders := [given for given in named if given.is_dir()]) and not _is_result(path):
            check_output(path, find_spectrum_files(folders))
    return path


def _is_result(path: Path) -> bool:
    from specstudio.io.models import read_model
    from specstudio.io.relations import read_relations

    for read in (read_model, read_relations):
        with suppress(InputError):
            read(path)
            return True
    with suppress(InputError):
        # A stack may carry a table of results as its labels.
        if len(open_spectra(path).labels or ()):
            return False
    with suppress(InputError):
        return {"file", "reason", "flags"} <= read_table(path).columns.keys()
    return False


def table_output(output: PathLike | None, *inputs: object) -> Path | None:
    """Likewise, and if its suffix is not that of a table."""
    if path := checked_output(output, *inputs):
        table_format(path)
    return path
