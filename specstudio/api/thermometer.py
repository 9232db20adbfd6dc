"""Temperatures from flux ratios."""

import os
from pathlib import Path

from specstudio.api.batches import Batch
from specstudio.api.inputs import (
    PathLike,
    Spectra,
    TableLike,
    as_table,
)
from specstudio.api.outputs import Result, table_output
from specstudio.api.signatures import public
from specstudio.engine.errors import note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.measure import ThermometerSettings
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.io.relations.foreign import ColumnMapping
from specstudio.io.relations.native import BUILT_IN, relations_from_table, shipped_relations
from specstudio.io.relations.native import read_relations as read_relation_file
from specstudio.io.spectra import ReadOptions
from specstudio.io.templates import read_templates
from specstudio.project.batch import BatchSettings
from specstudio.project.catalogue import Selection
from specstudio.project.relations.searching import SEARCHES
from specstudio.project.store import PROJECT_SUFFIX, Project
from specstudio.project.thermometer.rows import ThermometerWork
from specstudio.project.thermometer.sets import load_set, own_sets, without_rejected
from specstudio.project.velocities import velocity_setup

RelationsLike = RelationSet | TableLike


@public
def read_relations(
    relations: RelationsLike, *, relation_set: str | None = None, mapping: ColumnMapping
) -> RelationSet:
    """A relation set, to look at or to apply many times. It takes what `apply_relations` does."""
    return _relations(relations, relation_set, mapping, SILENT)


@public
def apply_relations(
    relations: RelationsLike,
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    output: PathLike | None = None,
    relation_set: str | None = None,
    templates: PathLike | None = None,
    processes: bool = True,
    progress: Progress = SILENT,
    measuring: ThermometerSettings,
    read: ReadOptions,
    sharing: BatchSettings,
    mapping: ColumnMapping,
    selection: Selection,
) -> Result:
    """Measure Teff, log g and [Fe/H], or whichever labels the relations give, in raw spectra.

    Parameters
    ----------
    relations
        A relation table (a file or an astropy table), a project, or a built-in set: "fgk", "cepheid"
        or "athos2018".
    spectra
        Files, folders, stacks, Spectrum objects or a project. Files are streamed, and with `output`
        an interrupted run resumes.
    labels
        A table to join to the spectra, for `where` and for relations with a term in Teff.
    output
        Where to write the table as well. The suffix picks the format.
    relation_set
        If `relations` is a project: the label that it has searched, or the name of a table it has imported.
    templates
        A file of spectra at rest, to measure velocities with in place of the built-in three.
    processes
        False keeps even a large batch in this process, on threads.

    The other keywords are the options of `specstudio relations apply`, such as `combine`, `rv`
    (barycentric, km/s), the spectra's `resolving_power`, and `set_resolution` for a table made elsewhere.

    Returns
    -------
    astropy.table.QTable
        A row for each spectrum: `name`, each label and its total error (`teff`, `e_teff`, ...), the errors'
        parts and correlations, `teff_median`, `n_relations`, `mjd`, `rv`, `flags`, `file` and `reason`.
    """
    batch = Batch(spectra, labels, read, selection, sharing, processes)
    path = table_output(output, spectra, labels, relations, templates)
    chosen = _relations(relations, relation_set, mapping, progress)
    own_templates = () if templates is None else read_templates(Path(templates))
    if batch.project_path and not own_templates:
        with Project.open(batch.project_path, snapshot=True) as project:
            own_templates = velocity_setup(project).templates
    work = ThermometerWork(chosen, measuring, own_templates)
    progress.report(0, "Measuring spectra")
    return batch.run(work, work.meta(), path, progress)


def _relations(
    given: RelationsLike, key: str | None, mapping: ColumnMapping, progress: Progress
) -> RelationSet:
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
            key = (
                SearchSettings(key).target
                if key and "," in key
                else key or next(iter(own_sets(project)), "teff")
            )
            if search := project.get(SEARCHES, key):
                search.for_export(project)
            relations = load_set(project, key, progress)
    else:
        relations = read_relation_file(Path(given), mapping)
    for name in ("caution", "warning", "read as"):
        if remark := relations.provenance.get(name):
            note(f"The relations: {remark}")
    return without_rejected(relations)
