"""A closer look at a result: one spectrum's relations, or one star's spectra."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.flags import has_flag
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.measure import Measurement
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.holes import bridge_holes
from specstudio.engine.spectra.medium import convert
from specstudio.engine.spectra.rest import RestFlag
from specstudio.engine.spectra.spectrum import SPEED_OF_LIGHT, Medium, Spectrum
from specstudio.engine.spectra.windows import Windows
from specstudio.engine.stars import identify_stars
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import catalogue, positions, rows_for
from specstudio.project.sources import read_spectrum
from specstudio.project.store import Project
from specstudio.project.thermometer.measuring import Measured
from specstudio.project.thermometer.rows import given_teff

_EXCERPT_POINTS, _ELLIPSE_POINTS = 300, 61


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The spectrum around one relation, at rest and in the set's medium, over its mean flux there."""

    wave: Floats
    flux: Floats
    degraded_wave: Floats
    degraded: Floats


@dataclass(frozen=True, eq=False)
class SpectrumDetail:
    relations: RelationSet
    spectrum: Spectrum
    measurement: Measurement

    def excerpt(self, relation: int) -> Excerpt:
        relations, shift = self.relations, self.measurement.shift
        blue, red = relations.extent[relation]
        margin = max(0.4 * (red - blue), 4 * float(relations.resolution.fwhm_at(np.array([blue]))[0]))
        edges = np.linspace(blue - margin, red + margin, _EXCERPT_POINTS + 1)
        spectrum = replace(
            self.spectrum, info=replace(self.spectrum.info, resolution=self.measurement.resolution)
        )
        windows = Windows(edges[:-1], edges[1:], relations.resolution, relations.medium)
        flux = bridge_holes(spectrum, relations.resolution).flux
        degraded = windows.resampler(spectrum, shift, measured=True).mean(flux)
        medium, stretch = spectrum.info.medium or Medium.AIR, 1 + shift / SPEED_OF_LIGHT
        near = slice(
            *np.searchsorted(spectrum.wave, convert(edges[[0, -1]], relations.medium, medium) * stretch)
        )
        known = degraded[np.isfinite(degraded)]
        level = abs(float(known.mean())) if known.any() else 1.0
        wave = convert(spectrum.wave[near] / stretch, medium, relations.medium)
        return Excerpt(wave, spectrum.flux[near] / level, (edges[1:] + edges[:-1]) / 2, degraded / level)


def inspect_spectrum(project: Project, measured: Measured, spectrum_id: int) -> SpectrumDetail:
    """Measure one spectrum again, this time keeping what each relation says."""
    spectrum = read_spectrum(project, spectrum_id)
    teff = given_teff(rows_for(project, np.array([spectrum_id])).row(0))
    return SpectrumDetail(
        measured.relations, spectrum, measured.work(project).thermometer.measure(spectrum, teff)
    )


class Results(NamedTuple):
    measured: Measured
    table: DataTable
    """As `beside_labels` gives it."""

    def selected(self, ids: Ints, otherwise: int) -> int:
        """The row of the first of these spectra that has been measured."""
        rows = positions(self.table["id"], ids)
        return int(rows[rows >= 0][0]) if (rows >= 0).any() else min(otherwise, len(self.table) - 1)


def beside_labels(project: Project, measured: Measured) -> DataTable:
    """The results with each spectrum's present `star` and `label`, its `residual`, and `sound`."""
    table, known = measured.table, catalogue(project)
    rows, target = positions(known["id"], table["id"]), measured.relations.target

    def numbers(name: str) -> Floats:
        if name not in known.numeric_names() or not len(known):
            return np.full(len(table), np.nan)
        return np.where(rows >= 0, known.numbers(name)[rows], np.nan)

    stars = (
        np.where(rows >= 0, identify_stars(known).name[rows], table["name"]) if len(known) else table["name"]
    )
    sound = (table["reason"] == "") & ~has_flag(table["flags"], *RatioFlag.doubtful(), *RestFlag.doubtful())
    label = numbers(target)
    return table.with_columns(
        {
            "star": stars,
            "label": label,
            "residual": table[target] - label,
            "sound": sound,
            "unknown_resolution": np.isnan(numbers("resolving_power")),
        }
    )


def error_ellipse(result: dict[str, Any]) -> tuple[Floats, Floats]:
    """Teff and log g round the contour of one sigma: (e1 cos t, e2 cos(t - arccos rho))."""
    angle, rho = (
        np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS),
        result.get("corr_teff_logg", result.get("corr_logg_teff", 0.0)),
    )
    teff = result["teff"] + result["e_teff"] * np.cos(angle)
    return teff, result["logg"] + result["e_logg"] * np.cos(angle - np.arccos(np.clip(rho, -1, 1)))


def training_stars(relations: RelationSet) -> DataTable:
    """The labels of those that the joint model keeps, and `served` for those within the set's ranges."""
    assert relations.joint is not None
    table = dict(zip(relations.joint.labels, relations.joint.points.T, strict=True))
    return DataTable(table | {"served": relations.joint.within(relations.label_ranges)})


@dataclass(frozen=True)
class Offset:
    """Of measured values from their labels, or from zero, in the spectra that have no doubtful flag."""

    count: int
    mean: float
    scatter: float

    @property
    def error(self) -> float:
        return self.scatter / np.sqrt(self.count)


def mean_offset(rows: DataTable, column: str = "residual") -> Offset | None:
    residuals = rows[column][rows["sound"] & np.isfinite(rows[column])]
    if not len(residuals):
        return None
    return Offset(
        len(residuals),
        float(residuals.mean()),
        float(residuals.std(ddof=1)) if len(residuals) > 1 else np.nan,
    )
