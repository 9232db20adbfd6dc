"""Temperatures from flux ratios."""

import os
from pathlib import Path
from typing import Any

from specstudio.api.batches import Batch
from specstudio.api.inputs import (
    PathLike,
    Spectra,
    as_table,
)
from specstudio.api.outputs import Result, returns_table, table_output
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.settings import refuse_unknown, take_settings
from specstudio.io.relations import (
    BUILT_IN,
    ColumnMapping,
    read_relations,
    relations_from_table,
    shipped_relations,
)
from specstudio.io.templates import read_templates
from specstudio.project.store import PROJECT_SUFFIX, Project
from specstudio.project.thermometer.rows import Measuring
from specstudio.project.thermometer.sets import load_set, search_is_stale, without_rejected
from specstudio.project.velocities import velocity_setup


@returns_table
def apply_relations(
    relations: Any,
    spectra: Spectra,
    *,
    output: PathLike | None = None,
    relation_set: str = "teff",
    templates: PathLike | None = None,
    processes: bool = False,
    progress: Progress = SILENT,
    **settings: Any,
) -> Result:
    """Measure Teff, or whichever label the relations predict, in raw spectra.

    Parameters
    ----------
    relations
        A relation table (a file or an astropy table), a project, or a built-in set: "fgk" or "athos2018".
    spectra
        Files, folders, stacks, Spectrum objects or a project. Files are streamed, and with `output`
        an interrupted run resumes.
    output
        Where to write the table as well. The suffix picks the format.
    relation_set
        If `relations` is a project: the label that it has searched, or the name of a table it has imported.
    templates
        A file of spectra at rest, to measure velocities with in place of the built-in three.
    processes
        Use processes, not threads. That is quicker, but a script then needs `if __name__ == "__main__"`.
    **settings
        `combine`, `best_n`, `rv` (barycentric, km/s) and the rest of `ThermometerSettings`; the spectra's
        `resolving_power`, `medium` and other `ReadOptions`; `set_resolution` and the rest of
        `ColumnMapping` for a table made elsewhere; `workers` and `scheduler`; `where`; and for a
        project, `subset`.

    Returns
    -------
    astropy.table.QTable
        A row for each spectrum: `name`, `teff`, `e_teff` (which is `e_teff_stat` and `e_teff_sys` in
        quadrature), `teff_median`, `n_relations`, `mjd`, `rv`, `flags`, `file` and a failure's `reason`.
    """
    batch = Batch(spectra, settings, processes)
    mapping, measuring = take_settings(ColumnMapping, settings), take_settings(ThermometerSettings, settings)
    refuse_unknown(settings)
    path = table_output(output, relations, templates)
    chosen = _relations(relations, relation_set, mapping, progress)
    own_templates = () if templates is None else read_templates(Path(templates))
    if batch.project_path and not own_templates:
        with Project.open(batch.project_path, snapshot=True) as project:
            own_templates = velocity_setup(project).templates
    work = Measuring(chosen, measuring, own_templates)
    progress.report(0, "Measuring spectra")
    return batch.run(work, work.meta(), path, progress)


def _relations(given: Any, key: str, mapping: ColumnMapping, progress: Progress) -> RelationSet:
    if isinstance(given, RelationSet):
        relations = given
    elif not isinstance(given, str | os.PathLike):
        relations = relations_from_table(
            as_table(given), dict(getattr(given, "meta", {})), mapping, "the table"
        )
    elif str(given) in BUILT_IN and not Path(given).is_file():
        relations = shipped_relations(str(given))
    elif Path(given).suffix.lower() == PROJECT_SUFFIX:
        with Project.open(Path(given), snapshot=True) as project:
            if search_is_stale(project, key):
                raise InputError(
                    "The project's relations are out of date. Search again in its Relations panel."
                )
            relations = load_set(project, key, progress)
    else:
        relations = read_relations(Path(given), mapping)
    for name in ("caution", "warning", "read as"):
        if remark := relations.provenance.get(name):
            note(f"The relations: {remark}")
    return without_rejected(relations)
