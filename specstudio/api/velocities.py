"""Velocities by cross-correlation."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.api.inputs import (
    PathLike,
    Spectra,
    TableLike,
    opened,
)
from specstudio.api.outputs import Result, returns_table, table_output
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.settings import refuse_unknown, take_settings
from specstudio.engine.spectra.velocity import FLAGS, PEAK_FLAGS, VelocitySettings
from specstudio.engine.table import DataTable
from specstudio.io.spectra import ReadOptions
from specstudio.io.templates import read_templates
from specstudio.project import velocities as stored
from specstudio.project.catalogue import catalogue
from specstudio.project.cepheids import exports
from specstudio.project.loading import FAILURES

_REMEDIES = {
    "no_barycentric_correction": "Give --ra and --dec.",
    "medium_unknown": "Give --medium.",
    "frame_unknown": "Give --frame.",
}


@returns_table
def measure_velocities(
    spectra: Spectra,
    *,
    labels: TableLike = None,
    templates: PathLike | None = None,
    output: PathLike | None = None,
    progress: Progress = SILENT,
    **settings: Any,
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
    **settings
        `ra` and `dec` (degrees), and the other options of `specstudio cepheid velocity`.

    Returns
    -------
    astropy.table.QTable
        A row for each spectrum: `name`, `mjd`, `rv` and `e_rv` (km/s), and `flags`.
    """
    path = table_output(output, spectra, labels, templates)
    with opened(spectra, labels, take_settings(ReadOptions, settings), progress.part(0, 0.3)) as project:
        setup = stored.velocity_setup(project)
        own = read_templates(Path(templates)) if templates else setup.templates
        wanted = take_settings(VelocitySettings, settings, setup.settings)
        refuse_unknown(settings)
        if templates or wanted != setup.settings:
            stored.set_velocity_setup(project, stored.VelocitySetup(wanted, own))
        rows = catalogue(project)
        if len(todo := rows.take(~stored.velocities(project, rows)["measured"])):
            stored.measure_velocities(project, todo, progress.part(0.3, 1))
        table = exports.velocity_table(project, rows["id"]).without("id")
        _explain_velocities(table)
        failed = [
            {"name": Path(file).name, "flags": "failed", "reason": why.reason}
            for file, why in project.items(FAILURES).items()
        ]
        table = DataTable.concatenate([table, DataTable.from_rows(failed)])
        if path:
            exports.write_velocities(path, project, table)
        return Result(table, exports.velocity_meta(project))


def _explain_velocities(table: DataTable) -> None:
    missing = np.isnan(table["rv"])
    for flags, count in Counter(table["flags"][missing].tolist()).most_common(3):
        words = [word for word in flags.split() if word in _REMEDIES]
        reason = " ".join(f"{FLAGS[word]} {_REMEDIES[word]}" for word in words) or flags
        if missing.all():
            raise InputError(f"No velocity could be measured. {reason}")
        note(f"{count:,} spectra have no velocity. {reason}", skipped=True)
    if doubtful := sum(not PEAK_FLAGS.isdisjoint(flags.split()) for flags in table["flags"].tolist()):
        note(f"{doubtful:,} spectra have a bad peak: see their flags.")
