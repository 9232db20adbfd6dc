"""The relation sets on offer: the shipped one, the project's own, and imported tables."""

from pathlib import Path

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.estimate import Estimator
from specstudio.engine.ratios.looser_cuts import FEWEST
from specstudio.engine.ratios.number_text import titles
from specstudio.engine.ratios.relations import RelationSet, Verdict
from specstudio.io.relations.foreign import propose_mapping
from specstudio.io.relations.native import BUILT_IN, is_relation_table, shipped_relations
from specstudio.io.tables import read_table
from specstudio.project.codec import fingerprint
from specstudio.project.relations.exporting import describe_errors, vetted_set, working_rows
from specstudio.project.relations.searching import SEARCHES
from specstudio.project.relations.vetting import vetting_of
from specstudio.project.results import Staleness
from specstudio.project.store import Project, Shelf

IMPORTED = Shelf("imported_relations", RelationSet)
"""By file name. The key of one of the project's own sets is its label."""


def own_sets(project: Project) -> list[str]:
    """What has been searched for, Teff first."""
    return sorted(project.keys(SEARCHES), key=lambda target: (not target.startswith("teff"), target))


def sets_on_offer(project: Project) -> dict[str, str]:
    """Keys by title, the likeliest first."""
    return {
        **{f"This project's relations for {titles(label)}": label for label in own_sets(project)},
        **{name: name for name in project.keys(IMPORTED)},
        **{f"{title} (built in)": name for name, title in BUILT_IN.items()},
    }


def load_set(project: Project, key: str, progress: Progress = SILENT, *, folds: bool = True) -> RelationSet:
    if key in project.keys(SEARCHES):
        return vetted_set(project, key, progress, folds=folds)
    relations = shipped_relations(key) if key in BUILT_IN else project.get(IMPORTED, key)
    if relations is None:
        keys = ", ".join(sets_on_offer(project).values())
        raise InputError(f"The project has no relation set '{key}'. It has: {keys}.")
    return without_rejected(relations)


def set_fingerprint(project: Project, key: str, relations: RelationSet | None = None) -> str:
    """Of the set under this key, or of `relations` that were taken from there. Quicker than making it.

    The joint model of the project's own set follows from its fits and from what was searched, whose other
    labels may change while the fits do not.
    """
    stored = project.get(SEARCHES, key)
    if relations is None and stored is not None:
        vetting = vetting_of(project, stored)
        relations = vetting.listed.relations.take(working_rows(vetting))
    relations = load_set(project, key) if relations is None else relations
    return fingerprint(
        relations.names(), relations.coefficients, stored.inputs if stored else relations.cross_validated
    )


def search_staleness(project: Project, key: str) -> Staleness | None:
    """Of the project's own set, if this key is of one."""
    stored = project.get(SEARCHES, key)
    return Staleness(upstream=stored) if stored and stored.staleness(project) else None


def without_rejected(relations: RelationSet) -> RelationSet:
    kept = relations.verdict != Verdict.REJECTED
    return relations if kept.all() else relations.take(np.flatnonzero(kept))


def holds_relations(path: Path) -> bool:
    """Whether a dropped file is a relation table, ours or another's, and not a spectrum."""
    try:
        if is_relation_table(path):
            return True
        mapping = propose_mapping(read_table(path))
    except InputError:
        return False
    return bool(mapping.numerator and mapping.denominator)


def describe_set(relations: RelationSet, method: Combination | None = None) -> str:
    """What it needs, where it holds and how good it is."""
    extent, labels = relations.extent, Estimator(relations, method).labels
    sentences = [
        f"{len(relations):,} relation{'s' * (len(relations) != 1)} for {titles(', '.join(labels))}, "
        f"{extent.min():.0f}–{extent.max():.0f} Å in {relations.medium}, at {relations.resolution}."
    ]
    if relations.label_ranges:
        ranges = (
            f"{label_title(name)} {low:.0f} to {high:.0f} K"
            if name == "teff"
            else f"{label_title(name)} {low:.1f} to {high:.1f}"
            for name, (low, high) in relations.label_ranges.items()
        )
        sentences.append(f"For {', '.join(ranges)}.".replace(" -", " −"))
    return " ".join([*sentences, describe_errors(relations, method)])


def caution_for(relations: RelationSet) -> str:
    """The set's own warning; and that it is small, as it is once a first relation has been accepted."""
    few = f"This set has only {len(relations)} relation{'s' * (len(relations) != 1)}, so each counts heavily."
    return f"{relations.provenance.get('caution', '')} {few * (len(relations) < FEWEST)}".strip()


def describe_formula(relations: RelationSet) -> str:
    """The first relation written out, by which to check a column mapping against its paper."""
    constant, *others = relations.coefficients[0].tolist()
    powers = ("", "²", "³", *(f"^{power}" for power in range(4, len(others) + 1)))
    terms = "".join(
        f" {'−' if c < 0 else '+'} {abs(c):.6g} r{p}" for c, p in zip(others, powers, strict=False)
    )
    top, bottom = relations.centres[0]
    ratio = f"F({top:.2f} Å) / F({bottom:.2f} Å)"
    return f"{label_title(relations.target)} = {constant:.6g}{terms}, with r = {ratio}."
