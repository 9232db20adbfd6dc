"""What the app can tell about each relation while it is vetted, worked out once and remembered."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from specstudio.engine.arrays import Ints
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.calibration import Gain, calibrated, gain_of_last
from specstudio.engine.ratios.hints import Hint, hints_for
from specstudio.engine.ratios.inspection import RelationDetail, inspect
from specstudio.engine.ratios.search import RatioSearch
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.ratios.training import TrainingSet
from specstudio.project.relations.vetting import Vetting


class Advisor:
    """For one search and one state of the labels. A job may fill it while the window reads it."""

    def __init__(self, search: RatioSearch, training: TrainingSet) -> None:
        self.search, self.training = search, training
        self.known_hints: dict[int, tuple[Hint, ...]] = {}
        self._shrinkage: float | None = None

    def inspect(self, candidate: int) -> tuple[RelationDetail, tuple[Hint, ...]]:
        inspection = inspect(self.search, self.training, candidate)
        if candidate not in self.known_hints:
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
        found, rows = self.search.candidates, self.search.sample.rows
        # One shrinkage for the whole vetting, or gains would jump whenever another was chosen.
        if self._shrinkage is None:
            self._shrinkage = calibrated(
                found.take(apply_cuts(self.search).independent), self.training, rows
            ).shrinkage
        relations = found.take(np.r_[accepted[accepted != candidate], candidate])
        return gain_of_last(relations, self.training, rows, self._shrinkage, progress)


class Advised(NamedTuple):
    vetting: Vetting
    advisor: Advisor
