"""Finding flux-ratio relations."""

from dataclasses import replace
from typing import Annotated

from specstudio.api.inputs import PathLike, Spectra, TableLike, chosen, opened, project_among
from specstudio.api.outputs import Result, table_output
from specstudio.api.signatures import Given, public
from specstudio.engine.errors import InputError, note
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.looser_cuts import few_relations, looser_cuts
from specstudio.engine.ratios.search_settings import SearchSettings
from specstudio.engine.spectra.prepare import PrepareSettings
from specstudio.engine.spectra.resolution import width_ratio
from specstudio.io.relations.native import relation_meta, relation_table, write_relations
from specstudio.io.spectra import ReadOptions
from specstudio.io.tables import find_column
from specstudio.project.catalogue import Selection, catalogue, entries
from specstudio.project.loading import read_again
from specstudio.project.preparation import prepare_settings, set_prepare_settings
from specstudio.project.relations.exporting import ExportSettings, kept_rows, relation_set
from specstudio.project.relations.searching import Request, run_search, set_request
from specstudio.project.relations.vetting import vetting_of
from specstudio.project.sources import SOURCES, source_paths
from specstudio.project.store import Project


@public
def search_relations(
    spectra: Spectra,
    *,
    labels: TableLike | None = None,
    output: PathLike | None = None,
    progress: Progress = SILENT,
    selection: Selection,
    search: Given[SearchSettings],
    export: ExportSettings,
    read: ReadOptions,
    train: Annotated[Given[PrepareSettings], "train_"],
) -> Result:
    """Search labelled spectra for independent flux ratios that predict labels (Lemasle et al. 2020).

    Parameters
    ----------
    spectra
        Files, folders, stacks, spectra in memory, or a project, whose verdicts are then applied.
    labels
        A table to join to the spectra, unless they carry their labels.
    output
        Where to write the table as well. The suffix picks the format.

    The other keywords are the options of `specstudio relations search`, such as
    `target` ("teff" or "teff,logg,feh"), `where`,
    `min_rho`, `max_precision` (in the label's unit) and `train_resolving_power`.

    Returns
    -------
    astropy.table.QTable
        A row for each relation, with wavelengths in Angstrom. Its `meta` is the file's, with `provenance`
        and `cross_validated`, the rms error on unseen stars, and also the `funnel`.
        `apply_relations` takes it as it is.
    """
    # Before the spectra are read, so that a bad setting is refused at once.
    asked = search.over(SearchSettings()).labels
    path = table_output(output, spectra, labels)
    is_ambiguous = not (project_among(spectra) or {"resolving_power", "fwhm"} & set(train.values))
    first_read = replace(read, resolving_power=None, fwhm=None) if is_ambiguous else read
    with opened(spectra, labels, first_read, progress.part(0, 0.1), output=path) as project:
        degrading = _at_resolution(project, read) if first_read != read else {}
        set_prepare_settings(
            project, Given[PrepareSettings](train.values | degrading).over(prepare_settings(project))
        )
        target = ", ".join(find_column(catalogue(project).columns, name) or name for name in asked)
        request = Request(selection, replace(search.over(SearchSettings.usual(target)), target=target))
        chosen(project, selection)
        set_request(project, request)
        stored, found = run_search(project, request, progress.part(0.1, 0.5), outsiders=False)
        note(stored.skipped, skipped=True)
        note(stored.moved)
        vetting = vetting_of(project, stored, found)
        if empty := vetting.survivors.empty_cut:
            looser = looser_cuts(stored.training, found, vetting.settings, progress.part(0.5, 1))
            options = " ".join(
                f"--{name.replace('_', '-')} {value:g}" for name, value in looser.changes.items()
            )
            raise InputError(f"{empty} {looser.text}" + f" Try {options}." * bool(options))
        note(few_relations(len(vetting.listed)))
        rows = kept_rows(vetting, export)
        relations = relation_set(project, vetting, rows, folds=export.folds, progress=progress.part(0.5, 1))
    if path is not None:
        write_relations(path, relations)
    return Result(relation_table(relations), relation_meta(relations) | {"funnel": vetting.survivors.funnel})


def _at_resolution(project: Project, read: ReadOptions) -> dict[str, float | None]:
    """Files that state a finer resolution than the one given are degraded to it. The others have it.

    Merely relabelling fine spectra would give relations that are wrong at the resolution that they state.
    Returns the training settings that follow.
    """
    rows, sources = entries(project), project.items(SOURCES)
    ends = dict(
        zip(rows["source"].tolist(), zip(rows["wave_min"], rows["wave_max"], strict=True), strict=True)
    )
    finer = {
        key
        for key, source in sources.items()
        if width_ratio(source.resolution, read.resolution, *ends[key]) < 1
    }
    if others := {path: read for path, key in source_paths(project).items() if key not in finer}:
        read_again(project, others)
    if not finer:
        return {}
    note(
        f"The files state a finer resolution, and are degraded to {read.resolution}. "
        "If they are wrong about it, give --train-resolving-power or --train-fwhm as well."
    )
    return {"fwhm": read.fwhm} if read.fwhm else {"resolving_power": read.resolving_power}
