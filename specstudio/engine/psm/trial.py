"""How observed stars fitted a model while they were held out. Later fits are judged against that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specstudio.engine.arrays import Bools, Column, Floats, Ints
from specstudio.engine.scatter import SIGMA_PER_MAD

NEIGHBOURS = 40
"""A star's usual misfit is the median of so many held-out stars with the nearest labels."""
MOST_COMPARED = 2000
"""Of a larger trial, an even sample stands for the rest."""
POOR_SHARE, LIMIT_RANGE = 0.02, (3.0, 5.0)
"""A fit is poor if it is worse than all but this share of the held-out stars. The range, in times the
usual misfit, keeps a clean library from flagging sound stars, and one full of flaws from passing them."""
NOISE_MISFIT = 1.0
"""That of pure noise, which no library's stars can make a noisy spectrum beat."""
WIDEST_PERCENTILE, WIDEST_MARGIN = 99, 1.2
"""Lines are too broad for the model beyond this margin over those of nearly all held-out stars."""
SPAN_PERCENTILE = 0.5
"""In a large trial, a stray fit or two must not widen the span."""
DOUBTFUL_SIGMAS = 5
"""A star whose known label lies further off is doubtful, and counts as only so far off in all errors."""
DOUBTFUL_MISFIT = 6
"""Times the usual. A training star must fit worse than a flag needs, or the library would lose its edges."""
CONFUSED_SHARE, CONFUSED_EXCESS = 0.1, 2
"""Of a fit's neighbours, how many must be that far off for the model to be confusing two kinds of star.
Wrong labels are spread everywhere, so it must also be so many times the share in the whole trial."""
MISFIT_POWER = 0.5
"""A star that fits worse has larger errors, but only part of its misfit looks like other labels."""
FEWEST_STARS = 5
"""Fewer held-out stars say too little of the error or the misfit to judge others by."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Arrays are [spectrum] or [spectrum, label]. Labels are in their own units, and NaN where unknown."""

    names: Column
    known: Floats
    fitted: Floats
    statistical: Floats
    """The error that the noise causes."""
    formal: Floats
    """The error that the model's flux error causes, if that were all that its covariance says."""
    misfit: Floats
    broadening: Floats
    left_out: Bools
    """The doubtful stars, which the model was not made from."""
    uncalibrated: Floats | None = None
    """For reference stars, their labels as fitted before the calibration."""

    @cached_property
    def _fitted_rows(self) -> Bools:
        return np.isfinite(self.misfit)

    @property
    def is_telling(self) -> bool:
        return len(np.unique(self.names[self._fitted_rows])) >= FEWEST_STARS

    def usual_misfit(self, labels: Floats, *, own: bool = False) -> Floats:
        """Near each row of labels. With `own`, the rows are the trial's, and none is its own neighbour."""
        nearest = self._nearest(labels, self._fitted_rows, skip=own)
        return np.maximum(np.median(self.misfit[nearest], axis=1), NOISE_MISFIT)

    def is_confusable(self, labels: Floats) -> Bools:
        """For each row of labels, whether the stars that fitted well near there were often far off."""
        far_off = self._far_off
        least = max(CONFUSED_SHARE, CONFUSED_EXCESS * far_off[self._sound].mean())
        return far_off[self._nearest(labels, self._sound)].mean(axis=1) >= least

    def _nearest(self, labels: Floats, among: Bools, skip: int = 0) -> Ints:
        """[row of labels, neighbour]: rows of the trial, by their fitted labels."""
        rows = np.flatnonzero(among)
        rows = rows[:: len(rows) // MOST_COMPARED + 1]
        mean, spread = self.fitted[rows].mean(axis=0), self.fitted[rows].std(axis=0) + 1e-30
        here, there = (labels - mean) / spread, (self.fitted[rows] - mean) / spread
        order = np.argsort(np.vecdot(there, there) - 2 * here @ there.T, axis=1)
        return rows[order[:, skip : skip + NEIGHBOURS]]

    @cached_property
    def _far_off(self) -> Bools:
        return self.mislabelled(np.zeros(self.known.shape))

    @cached_property
    def _sound(self) -> Bools:
        return self.relative_misfit <= self.misfit_limit

    @cached_property
    def relative_misfit(self) -> Floats:
        return self.misfit / self.usual_misfit(self.fitted, own=True)

    @cached_property
    def misfit_limit(self) -> float:
        return float(np.clip(np.nanquantile(self.relative_misfit, 1 - POOR_SHARE), *LIMIT_RANGE))

    @cached_property
    def widest(self) -> float:
        return WIDEST_MARGIN * float(np.nanpercentile(self.broadening[~self.left_out], WIDEST_PERCENTILE))

    @property
    def _shaped(self) -> Floats:
        return self.formal * self.misfit[:, None] ** (MISFIT_POWER / 2)

    @cached_property
    def inflation(self) -> Floats:
        """The factor k on each label's formal error for which the stars that would not have been flagged have

        mean (fitted - known)^2 = mean (statistical^2 + k^2 misfit^MISFIT_POWER formal^2).

        It is at least 1. A label that no star knows takes the largest of the others.
        """
        sound = self._sound
        miss, own = (
            np.abs(self.fitted - self.known)[sound],
            self._shaped[sound],
        )
        noise, factors = self.statistical[sound], np.full(self.known.shape[1], np.nan)
        for label in np.flatnonzero((np.isfinite(miss) & (own > 0)).any(axis=0)):
            rows = np.isfinite(miss[:, label])
            off, shape, stat = miss[rows, label], own[rows, label], noise[rows, label]
            expected = np.hypot(stat, shape * SIGMA_PER_MAD * np.median(off / (shape + 1e-30)))
            excess = np.mean(np.minimum(off, DOUBTFUL_SIGMAS * expected) ** 2 - stat**2)
            factors[label] = np.sqrt(max(excess / np.mean(shape**2), 1))
        return np.nan_to_num(factors, nan=np.nanmax(np.r_[1, factors]))

    @cached_property
    def errors(self) -> Floats:
        """The total error that each star is quoted."""
        return np.hypot(self.statistical, self.inflation * self._shaped)

    @cached_property
    def fitted_span(self) -> Floats:
        """[2, label]: where the fits of sound stars end, which scatter beyond their known labels."""
        return np.nanpercentile(self.fitted[~self.left_out], [SPAN_PERCENTILE, 100 - SPAN_PERCENTILE], axis=0)

    def mislabelled(self, label_errors: Floats) -> Bools:
        """The stars whose known labels lie further off than both errors explain."""
        pulls = np.abs(self.fitted - self.known) / np.hypot(self.errors, np.nan_to_num(label_errors)).clip(
            1e-30
        )
        return (pulls > DOUBTFUL_SIGMAS).any(axis=1)

    def rms(self, *, before: bool = False) -> Floats:
        """Of fitted minus known, over the stars that are not doubtful. NaN for a label that none knows."""
        fitted = self.uncalibrated if before and self.uncalibrated is not None else self.fitted
        miss = np.ma.masked_invalid((fitted - self.known)[~self.left_out])
        return np.sqrt(np.ma.filled((miss**2).mean(axis=0), np.nan))
