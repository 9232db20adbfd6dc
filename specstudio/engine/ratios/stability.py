"""How noise and a sloping continuum move each relation, and the set (the paper's Figs. 7 and 8)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.estimate import Estimator, Ratios, Teff
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.resample import resampler
from specstudio.engine.spectra.spectrum import Spectrum

SNRS = (25.0, 35.0, 50.0, 70.0, 100.0, 200.0, 400.0, 1000.0)
"""Per Angstrom: the range of the paper's Fig. 7."""
SLOPES = tuple(np.linspace(-1e-3, 1e-3, 15).tolist())
"""Change of the continuum per Angstrom, as a fraction: the paper's ±0.1%."""
DRAWS = 200
"""Half of them are independent, which gives a scatter to 7%."""


@dataclass(frozen=True, eq=False)
class NoiseStability:
    snr: Floats
    relation_mean: Floats
    """[S/N, relation]; NaN for a relation that the spectrum does not cover."""
    relation_scatter: Floats
    combined_mean: Floats
    """[S/N], by the set's default combination."""
    combined_scatter: Floats
    median_mean: Floats
    """[S/N], by the paper's weighted median."""
    median_scatter: Floats


@dataclass(frozen=True, eq=False)
class SlopeStability:
    slope: Floats
    ratios: Floats
    """[slope, relation]"""
    relation_value: Floats
    combined: Floats
    """[slope]"""
    median: Floats

    def change(self, values: Floats) -> Floats:
        """values[slope, ...] less those for a level continuum."""
        return values - values[np.argmin(np.abs(self.slope))]


def noise_stability(
    relations: RelationSet,
    spectrum: Spectrum,
    snrs: Sequence[float] = SNRS,
    draws: int = DRAWS,
    teff: Teff | None = None,
    progress: Progress = SILENT,
) -> NoiseStability:
    """Monte Carlo on a prepared spectrum. As in the paper, noise is added before the degrading."""
    means = _window_means(relations, spectrum)
    blue, red = relations.window_edges
    smoothing = resampler(spectrum.wave, blue, red, relations.resolution.fwhm_at(blue))
    per_pixel = (1 / np.sqrt(np.gradient(spectrum.wave))).astype(np.float32)
    # Photon noise, with the brighter window of each relation at the stated S/N.
    level = np.sqrt(np.abs(means * means.max(axis=0)))
    errors = level * smoothing.error(per_pixel).reshape(2, -1)
    correlation = smoothing.pair_correlation()
    white = per_pixel * np.random.default_rng(0).standard_normal((draws // 2, len(per_pixel)), np.float32)
    noise = level * np.array([smoothing.mean(row).reshape(2, -1) for row in white])
    # Each draw is used with both signs, so that chance leaves no mark on the means.
    noise, found = np.concatenate([noise, -noise]), []
    for step, snr in enumerate(snrs):
        progress.report(step / len(snrs), "Adding noise")
        found.append(_values(relations, Ratios.of(means + noise / snr, errors / snr, correlation), teff))
    each, *combined = (np.stack(parts, axis=1) for parts in zip(*found, strict=True))
    count = np.isfinite(each).sum(axis=0)
    count = np.where(count > 1, count, np.nan)
    mean = np.nansum(each, axis=0) / count
    scatter = np.sqrt(np.nansum((each - mean) ** 2, axis=0) / count)
    centre, spread = np.mean(combined, axis=1), np.std(combined, axis=1)
    return NoiseStability(np.array(snrs), mean, scatter, centre[0], spread[0], centre[1], spread[1])


def slope_stability(
    relations: RelationSet, spectrum: Spectrum, slopes: Sequence[float] = SLOPES, teff: Teff | None = None
) -> SlopeStability:
    """A prepared spectrum times a continuum that has the same slope at every relation."""
    offsets = relations.centres.T - relations.wavelength
    means = _window_means(relations, spectrum) * (1 + np.multiply.outer(slopes, offsets))
    ratios = Ratios.of(means, np.zeros(1), np.zeros(1))
    return SlopeStability(np.array(slopes), ratios.values, *_values(relations, ratios, teff))


def _values(relations: RelationSet, ratios: Ratios, teff: Teff | None) -> tuple[Floats, Floats, Floats]:
    """Each relation's, the default combination's, and the weighted median's."""
    combined, median = (
        Estimator(relations, method).values(ratios, teff) for method in (None, Combination.MEDIAN)
    )
    return relations.predict(ratios.values, teff.value if teff else np.nan), combined, median


def _window_means(relations: RelationSet, spectrum: Spectrum) -> Floats:
    if not len(relations):
        raise InputError("There are no relations to test.")
    blue, red = relations.window_edges
    return (
        resampler(spectrum.wave, blue, red, np.zeros(len(blue)))
        .mean(spectrum.flux)
        .reshape(2, -1)
        .astype(float)
    )
