"""Spectra of a project on one grid and at rest, to build a model from or to test one on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.labels import likely_labels, numbers_or_nan, split_names
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.regrid import onto_grid
from specstudio.engine.spectra.library import Library
from specstudio.engine.spectra.noise import estimate_noise
from specstudio.engine.spectra.rest import RestFlag, RestShift, library_shifts
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.tables import find_column
from specstudio.io.templates import shipped_templates
from specstudio.project.catalogue import check_any_chosen, label_names
from specstudio.project.column_names import is_label
from specstudio.project.sources import map_spectra, spectra_of
from specstudio.project.store import Project
from specstudio.project.velocities import velocity_setup

MOST_VALUES = 1_000_000_000
"""Spectra times pixels: 138,000 APOGEE spectra."""
MOST_DEGRADED = 1.15
"""A library is built at its coarsest resolution, but not for the sake of spectra further from the median."""


def default_labels(rows: DataTable) -> list[str]:
    return list(filter(is_label, likely_labels(DataTable({name: rows[name] for name in label_names(rows)}))))


def spelled_as_in(table: DataTable, text: str) -> str:
    """A list of labels, with each in the spelling that the table has: "[Fe/H]" may be "fe_h"."""
    return ",".join(find_column(table.columns, name) or name for name in split_names(text))


def with_names(table: DataTable, names: Iterable[str]) -> DataTable:
    """The table, with a column of each of these names that it has in another spelling."""
    found = {name: find_column(table.columns, name) for name in names}
    return table.with_columns({name: table[column] for name, column in found.items() if column})


def gather(
    project: Project, rows: DataTable, model: SpectralModel | None = None, progress: Progress = SILENT
) -> tuple[Library, str]:
    """The spectra on the model's grid or else on that of a typical one, and what to say of them."""
    check_any_chosen(rows)
    progress.report(0, "Reading spectra")
    like = model or next(spectra_of(project, _typical(rows)))
    info = SpectrumInfo(
        medium=like.info.medium,
        frame=Frame.REST,
        resolution=like.info.resolution,
        normalised=like.info.normalised,
    )
    if len(rows) * len(like.wave) > MOST_VALUES:
        raise InputError(
            f"{len(rows):,} spectra of {len(like.wave):,} pixels are over the limit of {MOST_VALUES:,} "
            "values. Choose fewer spectra."
        )
    # Single precision would round away what an exact model must reproduce, or underflow in cgs units.
    precise = isinstance(like, Spectrum) and like.flux.dtype == float and len(rows) * len(like.wave) < 1e7
    flux = np.empty((len(rows), len(like.wave)), float if precise else np.float32)
    error = np.empty_like(flux) if np.any(rows["has_errors"]) else None

    shifts = rest_shifts(project, rows, model, progress.part(0, 0.5))

    def fill(index: int, spectrum: Spectrum) -> None:
        if isinstance(found := shifts[index], InputError):
            raise found
        if error is not None and spectrum.error is None:
            spectrum = replace(spectrum, error=estimate_noise(spectrum))
        if found.measured and info.medium and not spectrum.info.medium:
            # The shift was measured as if it were in air, and makes up for it if not.
            spectrum = replace(spectrum, info=replace(spectrum.info, medium=Medium.AIR))
        moved = onto_grid(spectrum, found.certain(), like.wave, info)
        flux[index] = moved.flux
        if error is not None:
            error[index] = moved.error

    outcomes = map_spectra(project, rows, fill, progress.part(0.5, 1))
    return Library(rows, SpectrumStack(like.wave, flux, error, info)).without_failed(outcomes), _remark(
        shifts
    )


def rest_shifts(
    project: Project, rows: DataTable, model: SpectralModel | None, progress: Progress
) -> list[RestShift | InputError]:
    setup = velocity_setup(project)
    return library_shifts(
        lambda index: next(spectra_of(project, rows.take(slice(index, index + 1)))),
        numbers_or_nan(rows, "rv"),
        [model.template] if model else setup.templates or shipped_templates(),
        setup.settings,
        progress,
    )


def _remark(shifts: list[RestShift | InputError]) -> str:
    found = [shift for shift in shifts if isinstance(shift, RestShift)]
    measured = sum(shift.measured for shift in found)
    relative = any(RestFlag.RELATIVE_VELOCITY in shift.flags for shift in found)
    said = f"{measured:,} of the spectra had to be shifted to rest by their lines. " if measured else ""
    return f"{said}{RestFlag.RELATIVE_VELOCITY.meaning * relative}".strip()


def _typical(rows: DataTable) -> DataTable:
    """The row whose grid and resolution the others are brought to. Their order has no say."""
    power, size, start = (numbers_or_nan(rows, name) for name in ("resolving_power", "n_pixels", "wave_min"))
    power = np.nan_to_num(power)
    coarsest = power[power >= np.median(power) / MOST_DEGRADED].min()
    distances = np.abs(start - np.median(start)), np.abs(size - np.median(size))
    return rows.take(np.lexsort([start, size, *distances, power != coarsest])[:1])
