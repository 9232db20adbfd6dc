"""What the public functions hand back: files and tables."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec

from specstudio.api.inputs import PathLike, paths_among
from specstudio.engine.table import DataTable
from specstudio.io.atomic import check_output
from specstudio.io.interop import to_astropy
from specstudio.io.spectra import find_spectrum_files
from specstudio.io.tables import table_format

if TYPE_CHECKING:
    from astropy.table import QTable

Arguments = ParamSpec("Arguments")


class Result(NamedTuple):
    table: DataTable
    meta: Mapping[str, Any]


def returns_table(function: Callable[Arguments, Result]) -> "Callable[Arguments, QTable]":
    """Callers get the result as an astropy table, with units and `meta`."""

    @wraps(function)
    def public(*arguments: Arguments.args, **options: Arguments.kwargs) -> "QTable":
        return to_astropy(*function(*arguments, **options))

    signature = inspect.signature(function).replace(return_annotation="astropy.table.QTable")
    public.__signature__ = signature  # type: ignore[attr-defined]
    return public


def plain(function: "Callable[Arguments, QTable]") -> Callable[Arguments, Result]:
    """A `returns_table` function without the conversion, for which a command would wait half a second."""
    return vars(function).get("plain") or inspect.unwrap(function)


def checked_output(output: PathLike | None, *inputs: Any) -> Path | None:
    """Fail before the work if the output cannot be written, or is among the inputs."""
    if output is None:
        return None
    path = Path(output)
    check_output(
        path, find_spectrum_files(p for given in inputs for p in paths_among(given)) if path.exists() else ()
    )
    return path


def table_output(output: PathLike | None, *inputs: Any) -> Path | None:
    """Likewise, and if its suffix is not that of a table."""
    if path := checked_output(output, *inputs):
        table_format(path)
    return path
