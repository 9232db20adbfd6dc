"""Whether a star is unlike those that a set was trained on, and why."""

from collections.abc import Iterator, Mapping

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.ratios.estimate import Estimate
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.correlation import Peak
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT

RANGE_SIGMAS, RANGE_SHARE, TARGET_SHARE = 2.0, 0.1, 0.01
"""A label is out of range if it is so by this many errors, or by this share of the range. The set's first
label gets hardly any margin, since the fit cannot follow a star far beyond the training stars."""
SECOND_OPINION = {"teff": (3700.0, 8000.0, 200.0), "feh": (-2.5, 0.4, 0.3)}
"""Between which values the wide set's labels mean something, and by how much two scales may differ."""
H_ALPHA_PROBE = np.array([[6561.8, 6563.8], [6600.0, 6602.0]])
"""Å in air: the core of Hα, and a stretch beyond its wings and beyond the [N II] line of nebulae."""
EMISSION_RATIO, EMISSION_SIGMAS = 1.1, 3.0
"""Of those two. In absorption the ratio is below 0.9, and the bands of M giants can raise it to about 1."""
BROAD_LINES, LINES_AT = 115.0, 5000.0
"""km/s of FWHM that the correlation peak has besides the profile at this wavelength in Å, where most of its
lines are. Beyond it the errors of simulated rotators no longer keep up with their bias."""
BLENDING, BALMER_BLENDING = 1.25, 2.0
"""At low resolution the peak of a slow rotator is so much wider than the profile, and that of a warm star,
with its hydrogen lines, up to twice. Between the two, broad lines only explain a misfit."""
SPILL = 0.4
"""A star a whole range out in one label is uncertain by this share of the others' ranges: a set of
metal-rich stars misses metal-poor ones by up to 1000 K in 2500."""
LEAST_DOUBT = 3.0
"""An outsider's systematic errors are multiplied by this."""


def is_wide(relations: RelationSet) -> bool:
    """Whether its training stars reach so far beyond its own range that it needs no second opinion."""
    joint, (low, high) = relations.joint, relations.label_ranges.get("teff", (0, np.inf))
    if joint is None or "teff" not in joint.labels:
        return False
    teff, (least, most, _) = joint.points[:, joint.labels.index("teff")], SECOND_OPINION["teff"]
    return bool(teff.min() < least < low and high < most < teff.max())


def range_flags(
    relations: RelationSet, own: Estimate, wide: Estimate | None
) -> tuple[list[RatioFlag], Floats]:
    """The flags, and the error that being so far outside adds to each of the estimate's labels.

    In local ratios a hot star looks like a warm metal-poor one, so a set trained on a narrow range cannot
    know it. `wide` is the same spectrum measured by a set that was trained on stars of every type.
    """
    found = list(_excesses(relations.label_ranges, own, wide))
    flags = [flag for label, excess in found for flag in _flags_for(label, excess)]
    if {RatioFlag.TOO_HOT, RatioFlag.TOO_COOL} & set(flags):
        # The other labels of such a star mean little, and the wide set knows best which way it lies.
        flags = list(_flags_for(*[each for each in found if each[0] == "teff"][-1]))
    shares = [
        max((min(abs(excess), 1) * (1 if label == name else SPILL) for label, excess in found), default=0.0)
        for name in own.labels
    ]
    return flags, np.multiply(
        shares, [np.ptp(relations.label_ranges.get(name, (0, 0))) for name in own.labels]
    )


def _excesses(
    ranges: Mapping[str, tuple[float, float]], own: Estimate, wide: Estimate | None
) -> Iterator[tuple[str, float]]:
    for label, (low, high) in ranges.items():
        if label in own.fitted and high > low:
            (value, error), share = own.fitted[label], TARGET_SHARE if label == own.labels[0] else RANGE_SHARE
            if abs(excess := value - np.clip(value, low, high)) > min(
                RANGE_SIGMAS * error, share * (high - low)
            ):
                yield label, excess / (high - low)
        if wide is not None and label in SECOND_OPINION and high > low:
            (value, error), (least, most, slack) = wide.fitted[label], SECOND_OPINION[label]
            excess = value - np.clip(value, min(low, most), max(high, least))
            if abs(excess) > slack + min(RANGE_SIGMAS * error, slack):
                yield label, excess / (high - low)


def _flags_for(label: str, excess: float) -> Iterator[RatioFlag]:
    if label == "teff":
        yield RatioFlag.TOO_HOT if excess > 0 else RatioFlag.TOO_COOL
    elif label == "feh" and excess < 0:
        yield RatioFlag.METAL_POOR
    yield RatioFlag.out_of_range(label)


def has_emission(ratio: float, error: float) -> bool:
    """From the ratio of the windows of `H_ALPHA_PROBE`."""
    return ratio > EMISSION_RATIO + EMISSION_SIGMAS * error


def has_broad_lines(peak: Peak | None, resolution: Resolution, *, suspected: bool) -> bool:
    blending = BLENDING if suspected else BALMER_BLENDING
    profile = SPEED_OF_LIGHT * float(resolution.fwhm_at(np.array([LINES_AT]))[0]) / LINES_AT
    return peak is not None and peak.good_peak and peak.width**2 - (blending * profile) ** 2 > BROAD_LINES**2
