"""Velocities by cross-correlation."""

from pathlib import Path

import numpy as np

from specstudio.api.batches import Batch
from specstudio.api.inputs import PathLike, Spectra, TableLike
from specstudio.api.outputs import Result, table_output
from specstudio.api.signatures import Given, public
from specstudio.engine.errors import InputError, note
from specstudio.engine.flags import has_flag
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.correlation import PEAK_FLAGS, VelocityFlag, VelocitySettings
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.io.tables import write_results
from specstudio.io.templates import read_templates
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import Selection, select
from specstudio.project.cepheids.exports import velocity_meta, velocity_table
from specstudio.project.guide import notice_of
from specstudio.project.store import Project
from specstudio.project.velocities import VelocitySetup, velocities, velocity_setup

_REMEDIES = {
    VelocityFlag.NO_BARYCENTRIC_CORRECTION: "Give --ra and --dec, or --ra-unit if the header has them.",
    VelocityFlag.MEDIUM_UNKNOWN: "Give --medium.",
    VelocityFlag.FRAME_UNKNOWN: "Give --frame.",
}
_NO_DATE = "The barycentric correction needs the date. Give an mjd column with --labels."


@public
def measure_velocities(
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    templates: PathLike | None = None,
    output: PathLike | None = None,
    processes: bool = True,
    progress: Progress = SILENT,
    velocity: Given[VelocitySettings],
    sharing: BatchSettings,
    selection: Selection,
    read: ReadOptions,
) -> Result:
    """Measure barycentric velocities by cross-correlation.

    Parameters
    ----------
    spectra
        Files, folders, stacks, spectra in memory or a project.
    labels
        A table that may give teff (K), which picks the template, and mjd, ra and dec.
    templates
        A file of spectra at rest, in place of the built-in three.
    output
        Where to write the table as well. The suffix picks the format.
    ra, dec
        In degrees. The other keywords are the options of `specstudio cepheid velocity`.

    Returns
    -------
    astropy.table.QTable
        A row for each spectrum: `name`, `mjd`, `rv` and `e_rv` (km/s), and `flags`.
    """
    path = table_output(output, spectra, labels, templates)
    batch, setup = Batch(spectra, labels, read, selection, sharing, processes), VelocitySetup()
    if batch.project_path:
        with Project.open(batch.project_path, snapshot=True) as project:
            setup, rows = velocity_setup(project), select(project, selection)
            changed = templates or velocity.values or labels is not None or read != ReadOptions()
            # The project's own are those that its spectra were rephased by, and need no raw files.
            if not changed and len(rows) and velocities(project, rows)["measured"].all():
                table = velocity_table(project, rows["id"]).without("id")
                _explain_velocities(table)
                meta = velocity_meta(setup) | notice_of(project)
                if path:
                    write_results(path, table, meta)
                return Result(table, meta)
    own = read_templates(Path(templates)) if templates else setup.templates
    setup = VelocitySetup(velocity.over(setup.settings), own)
    return batch.run(setup, velocity_meta(setup), path, progress, check=_explain_velocities)


def _explain_velocities(table: DataTable) -> None:
    undated = has_flag(table["flags"], VelocityFlag.NO_BARYCENTRIC_CORRECTION) & np.isnan(table["mjd"])
    causes = {_NO_DATE: undated} | {
        f"{flag.meaning} {remedy}": has_flag(table["flags"], flag) & ~undated
        for flag, remedy in _REMEDIES.items()
    }
    reasons = {reason: np.count_nonzero(rows) for reason, rows in causes.items() if rows.any()}
    if np.isnan(table["rv"]).all():
        raise InputError(f"No velocity could be measured. {' '.join(reasons or table['reason'][:1])}")
    for reason, count in reasons.items():
        note(f"{count:,} spectra have no velocity. {reason}", skipped=True)
    if unsure := np.count_nonzero(has_flag(table["flags"], VelocityFlag.MEDIUM_IN_DOUBT)):
        note(f"{unsure:,} velocities may be 83 km/s off, as air or vacuum is in doubt. Give --medium.")
    if doubtful := np.count_nonzero(has_flag(table["flags"], *PEAK_FLAGS)):
        note(f"{doubtful:,} spectra have a bad peak: see their flags.")
