"""A project's labels and results as one table."""

from specstudio.api.inputs import PathLike, opened, project_among
from specstudio.api.outputs import Result, table_output
from specstudio.api.signatures import public
from specstudio.engine.errors import InputError, note
from specstudio.project.catalogue import Selection
from specstudio.project.column_export import columns_to_export
from specstudio.project.columns import all_columns
from specstudio.project.where import unmatched_text


@public
def export_columns(
    project: PathLike, *, mean_by: str = "", output: PathLike | None = None, selection: Selection
) -> Result:
    """A project's spectra with their labels and results. One that is out of date is left out, with a warning.

    Parameters
    ----------
    project
        A project file.
    subset, where
        Which spectra. The condition may name results: "fit_flagged == no and fit_teff - teff > 100".
    mean_by
        "star", "night" or another column, for a row of means for each of its values.
    output
        A file to write the table to. Its suffix picks the format.

    Returns
    -------
    astropy.table.QTable
        Results have a prefix, as in `fit_teff` and `ratio_teff`, and the error of X is `e_X`.
    """
    if project_among(project) is None:
        raise InputError(f"{project} is not a project. Results are columns only in a .specstudio file.")
    path = table_output(output, project)
    with opened(project) as copy:
        export = columns_to_export(copy, selection, mean_by)
        note(unmatched_text(all_columns(copy), selection.where))
    note(export.remark)
    if path is not None:
        export.write(path)
    return Result(export.table, export.meta)
