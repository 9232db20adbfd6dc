"""How noise and a sloping continuum move each relation, and the set (the paper's Figs. 7 and 8)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ratios.estimate import Estimator
from specstudio.engine.ratios.noisy_ratios import WindowFluxes, window_edges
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
    teff: float | None = None,
    progress: Progress = SILENT,
) -> NoiseStability:
    """Monte Carlo on a prepared spectrum. As in the paper, noise is added before the degrading."""
    means = _window_means(relations, spectrum)
    blue, red = window_edges(relations)
    smoothing = resampler(spectrum.wave, blue, red, relations.resolution.fwhm_at(blue))
    per_pixel = (1 / np.sqrt(np.gradient(spectrum.wave))).astype(np.float32)
    # Photon noise, with the brighter window of each relation at the stated S/N.
    level = np.sqrt(np.abs(means * means.max(axis=0)))
    errors = level * smoothing.error(per_pixel).reshape(2, -1)
    correlation = smoothing.pair_correlation()
    rng, estimator = np.random.default_rng(0), Estimator(relations)
    each, combined = (
        np.full((draws, len(snrs), len(relations)), np.nan),
        np.full((draws, len(snrs), 2), np.nan),
    )
    for draw in range(draws):
        progress.report(draw / draws, "Adding noise")
        if draw % 2 == 0:
            white = per_pixel * rng.standard_normal(len(per_pixel), np.float32)
            noise = level * smoothing.mean(white).reshape(2, -1)
        # Each draw is used with both signs, so that chance leaves no mark on the means.
        noise = -noise
        for step, snr in enumerate(snrs):
            estimate = estimator.estimate(WindowFluxes(means + noise / snr, errors / snr, correlation), teff)
            each[draw, step], combined[draw, step] = estimate.predictions, (estimate.value, estimate.median)
    count = np.isfinite(each).sum(axis=0)
    count = np.where(count > 1, count, np.nan)
    mean = np.nansum(each, axis=0) / count
    scatter = np.sqrt(np.nansum((each - mean) ** 2, axis=0) / count)
    centre, spread = combined.mean(axis=0).T, combined.std(axis=0).T
    return NoiseStability(np.array(snrs), mean, scatter, centre[0], spread[0], centre[1], spread[1])


def slope_stability(
    relations: RelationSet, spectrum: Spectrum, slopes: Sequence[float] = SLOPES, teff: float | None = None
) -> SlopeStability:
    """A prepared spectrum times a continuum that has the same slope at every relation."""
    means, estimator = _window_means(relations, spectrum), Estimator(relations)
    none = np.zeros_like(means)
    offsets = relations.centres.T - relations.wavelength
    found = [
        estimator.estimate(WindowFluxes(means * (1 + slope * offsets), none, none[0]), teff)
        for slope in slopes
    ]
    return SlopeStability(
        np.array(slopes),
        ratios=np.array([estimate.ratios for estimate in found]),
        relation_value=np.array([estimate.predictions for estimate in found]),
        combined=np.array([estimate.value for estimate in found]),
        median=np.array([estimate.median for estimate in found]),
    )


def _window_means(relations: RelationSet, spectrum: Spectrum) -> Floats:
    if not len(relations):
        raise InputError("There are no relations to test.")
    blue, red = window_edges(relations)
    return (
        resampler(spectrum.wave, blue, red, np.zeros(len(blue)))
        .mean(spectrum.flux)
        .reshape(2, -1)
        .astype(float)
    )
