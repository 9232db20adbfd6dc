"""Turning a grid from elsewhere into a stack, cropped and degraded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.ranges import inside, parse_intervals
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.sampling import between_gaps
from specstudio.engine.spectra.spectrum import Frame, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.grids import GridOptions, open_grid
from specstudio.project.psm.library import MOST_VALUES
from specstudio.project.psm.point_names import named
from specstudio.project.synthesis.running import StackSettings
from specstudio.project.where import rows_where


@dataclass(frozen=True, eq=False)
class ImportedGrid:
    stack: SpectrumStack
    labels: DataTable
    summary: str


def import_grid(
    paths: Sequence[Path],
    options: GridOptions,
    where: str,
    ranges: Iterable[Any] | str,
    settings: StackSettings,
    progress: Progress = SILENT,
) -> ImportedGrid:
    """With a resolution in `settings` the spectra are degraded, and without one they keep their pixels."""
    grid = open_grid(paths, options, progress.part(0, 0.1))
    rows = np.arange(len(grid.labels))[rows_where(grid.labels, where)]
    if not len(rows):
        raise InputError(f"None of the grid's {len(grid.labels):,} spectra has {where}.")
    labels = grid.labels.take(rows)
    constant = [name for name in labels.numeric_names() if len(rows) > 1 and np.ptp(labels[name]) == 0]
    labels = labels.without(*constant)

    def described(spectrum: Spectrum) -> Spectrum:
        own = Resolution(options.own_resolution) if options.own_resolution else spectrum.info.resolution
        if (medium := options.medium or spectrum.info.medium) is None:
            raise InputError(
                "Say whether the grid's wavelengths are in air or vacuum, which differ by 83 km/s."
            )
        info = SpectrumInfo(
            medium=medium, frame=Frame.REST, resolution=own, normalised=spectrum.info.normalised
        )
        return replace(spectrum, info=info)

    first = described(next(grid.spectra(rows[:1])))
    wanted = parse_intervals(ranges) or tuple(
        first.wave[part][[0, -1]].tolist() for part in between_gaps(first.wave)
    )
    coverage = settings.coverage(wanted) if settings != StackSettings() else None
    kept = inside(first.wave, wanted) if ranges else np.ones(len(first.wave), bool)
    wave = coverage.wave if coverage else first.wave[kept]
    if not kept.any():
        raise InputError(f"The grid spans {first.wave[0]:g}–{first.wave[-1]:g} Å, outside the ranges given.")
    if len(rows) * len(wave) > MOST_VALUES:
        raise InputError(
            f"{len(rows):,} spectra of {len(wave):,} pixels are over the limit of {MOST_VALUES:,} values. "
            "Choose fewer spectra or wavelengths, or a lower resolution."
        )
    flux = np.empty((len(rows), len(wave)), np.float32)
    for index, spectrum in enumerate(map(described, grid.spectra(rows))):
        progress.report(0.1 + 0.9 * index / len(rows), "Reading spectra")
        if spectrum.info.medium != first.info.medium:
            raise InputError("Some of the grid's spectra are in air, and some in vacuum.")
        if coverage is None and not np.array_equal(spectrum.wave, first.wave):
            raise InputError(
                "The grid's spectra have different wavelengths. Give a resolution to bring them to."
            )
        flux[index] = coverage.degraded(spectrum) if coverage else spectrum.flux[kept]

    info = replace(first.info, resolution=coverage.resolution) if coverage else first.info
    summary = (
        f"{len(rows):,} spectra from {grid.format}, with the labels {', '.join(labels.numeric_names())}."
    )
    if constant:
        summary += f" All have the same {', '.join(constant)}."
    if coverage and first.info.resolution is None:
        summary += " The grid states no resolution, and was taken as unbroadened."
    return ImportedGrid(SpectrumStack(wave, flux, None, info), named(labels), summary)
