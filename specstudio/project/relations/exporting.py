"""The set that comes of the vetting, with its covariance, error and provenance."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ranges import parse_intervals, wholly_inside
from specstudio.engine.ratios.calibration import calibrated
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.estimate import Estimator
from specstudio.engine.ratios.folds import can_cross_validate
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.relations import RelationSet, Verdict
from specstudio.engine.ratios.search_settings import SearchMethod
from specstudio.engine.settings import About, Settings
from specstudio.io.relations import write_relations
from specstudio.io.tables import table_format
from specstudio.project.catalogue import rows_for
from specstudio.project.guide import GUIDE
from specstudio.project.recipe import Recipe, changed_settings
from specstudio.project.relations.searching import DECISIONS, SEARCH_SHELVES, SEARCHES, left_out
from specstudio.project.relations.validation import errors_on_unseen_stars, known_errors
from specstudio.project.relations.vetting import Vetting, vetting_of
from specstudio.project.store import Project

RELATION_SHELVES = (*SEARCH_SHELVES, DECISIONS)
"""All that the vetted set, or its being out of date, depends on."""
UNTESTED = "Too few stars trained this set to test it on unseen ones, so its errors may be far too small."
_FILES_NAMED = 4
_RHO = {
    SearchMethod.AUTO: "Correlation of the label with its quadratic in the ratio, signed as Pearson's",
    SearchMethod.PAPER: "Pearson's correlation of the label with the ratio",
}


class Keep(StrEnum):
    ACCEPTED = "accepted"
    UNREJECTED = "unrejected"
    ALL = "all"


@dataclass(frozen=True)
class ExportSettings(Settings):
    keep: Annotated[
        Keep, About("Keep", "Which relations to keep, by the verdicts that they were given in the project.")
    ] = Keep.UNREJECTED
    keep_ranges: Annotated[
        str, About("Keep only in", "Ranges in Å, or a survey, outside which relations are left out.")
    ] = ""
    folds: Annotated[
        bool,
        About("Measure the error", "Repeat the search in five folds by star, for the error on unseen stars."),
    ] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_intervals(self.keep_ranges)


def kept_rows(vetting: Vetting, settings: ExportSettings) -> Ints:
    """Rows of the vetting's list."""
    relations = vetting.listed.relations
    kept = wholly_inside(relations.extent, parse_intervals(settings.keep_ranges))
    if settings.keep is Keep.ACCEPTED:
        kept &= relations.verdict == Verdict.ACCEPTED
    elif settings.keep is Keep.UNREJECTED:
        kept &= relations.verdict != Verdict.REJECTED
    return np.flatnonzero(kept)


def working_keep(vetting: Vetting) -> Keep:
    """The accepted relations or, until one is accepted, all that are not rejected."""
    return Keep.ACCEPTED if vetting.listed.count(Verdict.ACCEPTED) else Keep.UNREJECTED


def working_rows(vetting: Vetting) -> Ints:
    return kept_rows(vetting, ExportSettings(working_keep(vetting)))


def working_text(vetting: Vetting) -> str:
    which = "accepted" if vetting.listed.count(Verdict.ACCEPTED) else "that are not rejected"
    return f"The {len(working_rows(vetting)):,} relations {which}."


def vetting_remark(vetting: Vetting, rows: Ints) -> str:
    listed = vetting.listed
    undecided = np.isin(listed.relations.verdict, [Verdict.UNVETTED, Verdict.SKIPPED])
    remark = f"{len(rows):,} of {len(listed):,} relations. "
    if undecided.any():
        remark += f"Still unvetted: {undecided.sum():,} ({undecided[rows].sum():,} of them in this set)."
    else:
        remark += "All are vetted."
    if again := listed.second_look[rows].sum():
        remark += f" Waiting for a second look: {again:,}."
    return remark


def relation_set(
    project: Project, vetting: Vetting, rows: Ints, *, folds: bool = True, progress: Progress = SILENT
) -> RelationSet:
    """These rows of the list, with weights learnt for them alone."""
    if empty := vetting.survivors.empty_cut:
        raise InputError(empty)
    if not len(rows):
        raise InputError(f"No relation is in the chosen set: {vetting_remark(vetting, rows)}")
    relations = replace(
        calibrated(vetting.listed.relations.take(rows), vetting.training, vetting.search.sample.rows),
        provenance=provenance(project, vetting) | {"vetting": vetting_remark(vetting, rows)},
    )
    if not can_cross_validate(vetting.training, vetting.settings):
        return replace(relations, provenance=relations.provenance | {"caution": UNTESTED})
    if not folds:
        return relations
    return errors_on_unseen_stars(project, vetting, rows, progress).applied_to(relations, vetting.training)


def provenance(project: Project, vetting: Vetting) -> dict[str, str]:
    stored, settings = vetting.stored, vetting.settings
    rows, labels = stored.searched, stored.labels
    files = list(dict.fromkeys(Path(name).name for name in labels["file"][rows].tolist()))
    sources = ", ".join(files) if len(files) <= _FILES_NAMED else f"{len(files):,} files, such as {files[0]}"
    guide = project.get(GUIDE)
    settings = replace(settings, max_precision=vetting.search.precision_limit(settings))
    facts = {
        "notice": guide.notice if guide else "",
        "searched": stored.date,
        "spectra": f"{vetting.training.stars.take(rows)}, from {sources}",
        "selection": ", ".join(
            f"{name} {value}" for name, value in changed_settings(stored.request.selection).items()
        ),
        "left out": ", ".join(rows_for(project, left_out(project))["name"].tolist()),
        "weights": f"By the errors in e_{settings.labels[0]}" * (vetting.search.sample.weights is not None),
        "settings": ", ".join(f"{each.name}={value}" for each, value in settings.described() if value != ""),
        "rho": _RHO[settings.method] + ", at fixed Teff" * settings.for_label(settings.labels[-1]).teff_term,
        "funnel": "; ".join(f"{step}: {count}" for step, count in vetting.survivors.funnel.items()),
    }
    return {name: fact for name, fact in facts.items() if fact}


def vetted_set(
    project: Project, target: str, progress: Progress = SILENT, *, folds: bool = True
) -> RelationSet:
    """Without `folds`, it has its error on unseen stars only if that has been measured before."""
    stored = project.get(SEARCHES, target)
    if stored is None:
        raise InputError("This project has no relations yet. Search for some in the Relations panel.")
    rows = working_rows(vetting := vetting_of(project, stored))
    folds = folds or known_errors(project, vetting, rows) is not None
    return relation_set(project, vetting, rows, folds=folds, progress=progress)


def export_set(
    project: Project,
    vetting: Vetting,
    rows: Ints,
    path: Path,
    *,
    folds: bool = True,
    progress: Progress = SILENT,
) -> RelationSet:
    table_format(path)
    vetting.stored.for_export(project)
    relations = relation_set(project, vetting, rows, folds=folds, progress=progress)
    write_relations(path, relations)
    return relations


def report_facts(
    project: Project, vetting: Vetting, rows: Ints, progress: Progress = SILENT
) -> tuple[dict[str, str], dict[str, float]]:
    """The provenance, and the errors on unseen stars of these rows."""
    vetting.stored.for_export(project)
    measurable = len(rows) and can_cross_validate(vetting.training, vetting.settings)
    return provenance(project, vetting), errors_on_unseen_stars(
        project, vetting, rows, progress
    ).rms if measurable else {}


def describe(relations: RelationSet) -> str:
    """What someone should know of a set that `relation_set` has made."""
    facts = relations.provenance
    weights = f" Weighted by e_{relations.target}." * ("weights" in facts)
    errors = facts.get("caution") or describe_errors(relations)
    return f"{facts['vetting']} Trained on {facts['spectra']}.{weights} {errors}"


def describe_errors(relations: RelationSet, method: Combination | None = None) -> str:
    estimator = Estimator(relations, method)
    if estimator.method not in relations.cross_validated:
        return "Its error on unseen stars has not been measured."
    sizes = (
        f"{label_title(label)} {amount(relations.cross_validated[key], relations.unit_of(label), rough=True)}"
        for label, key in zip(estimator.labels, (estimator.method, *estimator.labels[1:]), strict=True)
    )
    text = f"Rms error on unseen stars, on the labels' scale: {', '.join(sizes)}."
    if relations.joint is not None and relations.joint.scale_errors.any():
        usual = amount(float(np.median(relations.joint.scale_errors[:, 0])), relations.unit, rough=True)
        text += f" That scale is good to about {usual}."
    return text


def search_recipe(project: Project, vetting: Vetting, export: ExportSettings) -> Recipe:
    options = changed_settings(vetting.stored.for_export(project).request.selection, vetting.settings, export)
    if len(vetting.settings.labels) > 1:
        options |= {name: getattr(vetting.settings, name) for name in ("min_rho", "min_excursion")}
    return Recipe("relations search", "search_relations", (project.path,), "relations.ecsv", options)
