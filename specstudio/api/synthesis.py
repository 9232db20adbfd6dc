"""Compute spectra with a synthesis code, and bring in grids that were computed elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from specstudio.api.inputs import PathLike, TableLike, as_table, paths_among
from specstudio.api.outputs import Result, checked_output
from specstudio.api.psm import Wavelengths
from specstudio.api.signatures import public
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.synthesis.refining import RefineSettings
from specstudio.engine.table import DataTable
from specstudio.io.grids import GridOptions
from specstudio.io.spectra import write_stack
from specstudio.project.batch import BatchSettings
from specstudio.project.synthesis import importing
from specstudio.project.synthesis.codes import CodeSettings, make_code
from specstudio.project.synthesis.computing import Synthesis, duration
from specstudio.project.synthesis.points import chosen_points, points_from
from specstudio.project.synthesis.running import StackSettings, run_synthesis


@public
def synthesize_spectra(
    points: TableLike | None = None,
    *,
    ranges: Wavelengths,
    output: PathLike,
    label_names: str = "",
    label_ranges: str = "",
    choose: bool = False,
    progress: Progress = SILENT,
    stack_settings: StackSettings,
    code: CodeSettings,
    refining: RefineSettings,
    batch: BatchSettings,
) -> Result:
    """Compute a spectrum for each point, and write them as a stack with its labels. A rerun resumes.

    Parameters
    ----------
    points, label_names
        A table of labels, such as `plan_models` gives, and which of its columns to use.
    label_ranges, choose
        Choose the points here, as the Synthesis panel does: `most_points` of them, or as a `target_error`
        needs. Ranges such as "teff=5200:6200, feh=-0.5:0.3" stand in for `points`, or add labels to them.
        `choose` does so among `points` alone.
    ranges
        The wavelengths, such as [(6100, 6200)] or "6100-6200, 6400-6450".
    output
        The stack's FITS file. Points that it holds already are not computed again.
    **settings
        `resolving_power` or `fwhm`; `line_list`, `atmospheres` or `command`; `target_error`; `workers` or
        `scheduler`; and the other options of `specstudio psm synthesize`.

    Returns
    -------
    astropy.table.QTable
        A row for each point that was tried, with the `reason` if it failed. `meta` has the code and its
        data, and with a `target_error` the `rounds`, each as (spectra, error, uncertainty).
    """
    path = _stack_output(output, points, code.files())
    coverage, table = stack_settings.coverage(ranges), None if points is None else as_table(points)
    if label_ranges or choose:
        table = points_from(table, label_names) if table and label_names else table
        table = chosen_points(table, label_ranges, refining)
    elif table is None:
        raise InputError("Give a table of points, or label ranges such as teff=5200:6200, feh=-0.5:0.3.")
    else:
        table = points_from(table, label_names)
    synthesis = Synthesis(make_code(code, coverage.padded, progress), coverage)
    synthesis.code.check(table.numeric_names())
    count = min(len(table), refining.most_points) if refining.target_error else len(table)
    if batch.scheduler is None and (seconds := synthesis.seconds(count, batch)):
        most = "At most " if refining.target_error else ""
        note(f"{most}{count:,} spectra of {coverage}: about {duration(seconds)}.")
    run = run_synthesis(synthesis, table, path, refining, batch, code.time_limit, progress)
    _note_failures(run.failures)
    meta = {**synthesis.code.record(), "summary": str(run), "rounds": [list(it) for it in run.rounds]}
    return Result(DataTable.concatenate([run.computed.points, run.failures]), meta)


@public
def import_grid(
    paths: PathLike | Sequence[PathLike],
    *,
    output: PathLike,
    ranges: Wavelengths = (),
    where: str = "",
    progress: Progress = SILENT,
    options: GridOptions,
    stack_settings: StackSettings,
) -> Result:
    """Write a grid that was computed elsewhere as a stack, from which a model can be built.

    Parameters
    ----------
    paths
        Files or folders with a spectrum in each file, as PHOENIX has them, or one file of FERRE or The Payne.
    ranges, where
        The wavelengths to keep, and a condition on the labels.
    **settings
        `resolving_power` or `fwhm` to degrade to, and `name_pattern`, `label_names`, `medium` and
        `own_resolution` for what the files do not say.

    Returns
    -------
    astropy.table.QTable
        The labels of each spectrum.
    """
    path = _stack_output(output, paths)
    grid = importing.import_grid(paths_among(paths), options, where, ranges, stack_settings, progress)
    write_stack(path, grid.stack, grid.labels)
    return Result(grid.labels, {"summary": grid.summary})


def _stack_output(output: PathLike, *inputs: object) -> Path:
    if Path(output).suffix.lower() not in (".fits", ".fit"):
        raise InputError("A stack is a FITS file: end its name in .fits.")
    checked_output(output, *inputs)
    return Path(output)


def _note_failures(failures: DataTable) -> None:
    for name, reason in zip(failures["name"], failures["reason"], strict=True):
        note(f"No spectrum for {name}. {reason}", skipped=True)
