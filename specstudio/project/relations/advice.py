"""What the app can tell about each relation while it is vetted, worked out once and remembered."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.calibration import Gain, gain_of_last
from specstudio.engine.ratios.hints import Hint, hints_for
from specstudio.engine.ratios.inspection import RelationDetail, inspect
from specstudio.engine.ratios.search import RatioSearch
from specstudio.engine.ratios.training import TrainingSet
from specstudio.project.catalogue import NO_IDS
from specstudio.project.relations.vetting import Vetting

OFTEN, MOST_OUTLIERS = 0.1, 20
"""Chance makes a spectrum an outlier in 0.3% of the relations, and an odd metallicity in a few per cent."""


class Advisor:
    """For one search and one state of the labels. A job may fill it while the window reads it."""

    def __init__(self, search: RatioSearch, training: TrainingSet) -> None:
        self.search, self.training = search, training
        self.known_hints: dict[int, tuple[Hint, ...]] = {}
        self._outliers: dict[int, Ints] = {}

    def inspect(self, candidate: int) -> tuple[RelationDetail, tuple[Hint, ...]]:
        inspection = inspect(self.search, self.training, candidate)
        if candidate not in self.known_hints:
            self._outliers[candidate] = self.training.rows["id"][inspection.outlying]
            self.known_hints[candidate] = hints_for(inspection, self.training)
        return inspection, self.known_hints[candidate]

    def unexamined(self, candidates: Ints) -> list[int]:
        return [candidate for candidate in candidates.tolist() if candidate not in self.known_hints]

    def examine(self, candidates: Iterable[int], progress: Progress = SILENT) -> None:
        waiting = list(candidates)
        for done, candidate in enumerate(waiting):
            progress.report(done / len(waiting))
            self.inspect(candidate)

    def gain(self, accepted: Ints, candidate: int, progress: Progress = SILENT) -> Gain:
        relations = self.search.candidates.take(np.r_[accepted[accepted != candidate], candidate])
        return gain_of_last(relations, self.training, self.search.sample.rows, progress)

    def frequent_outliers(self, candidates: Ints) -> dict[int, int]:
        """By `id`, in how many of these relations a spectrum is an outlier, the worst first."""
        ids = [self._outliers[candidate] for candidate in candidates.tolist() if candidate in self._outliers]
        found, counts = np.unique(np.concatenate([NO_IDS, *ids]), return_counts=True)
        worst = np.argsort(-counts, kind="stable")[:MOST_OUTLIERS]
        return {int(found[n]): int(counts[n]) for n in worst if counts[n] >= max(2, OFTEN * len(ids))}


class Advised(NamedTuple):
    vetting: Vetting
    advisor: Advisor
