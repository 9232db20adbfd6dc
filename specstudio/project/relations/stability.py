"""The stability tests, on one of the spectra that were searched."""

from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.calibration import calibrated
from specstudio.engine.ratios.estimate import Teff
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.stability import (
    NoiseStability,
    SlopeStability,
    noise_stability,
    slope_stability,
)
from specstudio.project.relations.vetting import Vetting

MIDDLE_SPECTRA = 60
"""Among so many there is one from each instrument, even a rare one."""


@dataclass(frozen=True, eq=False)
class Stability:
    candidates: Ints
    relations: RelationSet
    description: str
    """Of the spectrum."""
    noise: NoiseStability
    slope: SlopeStability


def stability_of(
    vetting: Vetting, candidates: Ints, row: int | None = None, progress: Progress = SILENT
) -> Stability:
    """Without a `row` of the training set, on a spectrum of middling label that covers the most relations."""
    if not len(candidates):
        raise InputError("Every relation is rejected, so there is no set to test.")
    training, sample = vetting.training, vetting.search.sample
    relations = calibrated(vetting.search.candidates.take(candidates), training, sample.rows)
    middle = sample.rows[np.argsort(np.abs(sample.label - np.median(sample.label)))[:MIDDLE_SPECTRA]]
    rows = middle if row is None else np.array([row])
    counts = np.isfinite(training.ratios(relations, rows)).sum(axis=1)
    row, covered = int(rows[counts.argmax()]), counts.max()
    labels = training.rows.row(row)
    if not covered:
        raise InputError(f"{labels['name']} covers none of these relations. Select another spectrum.")
    spectrum, teff = training.stack.spectrum(row), Teff(labels["teff"]) if relations.needs_teff else None
    label_text = f"{label_title(relations.target)} = {labels[relations.target]:.4g} {relations.unit}".strip()
    return Stability(
        candidates,
        relations,
        f"{labels['name']}, {label_text}. It covers {covered:,} of the relations.",
        noise_stability(relations, spectrum, teff=teff, progress=progress),
        slope_stability(relations, spectrum, teff=teff),
    )
