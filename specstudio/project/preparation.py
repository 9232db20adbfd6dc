"""The project's spectra, prepared for flux ratios and kept, so that only what changes is done again."""

from dataclasses import dataclass, field, replace

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.library import Library
from specstudio.engine.spectra.prepare import (
    PrepareSettings,
    common_grid,
    common_resolution,
    prepare_spectrum,
)
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Frame, Medium, Spectrum, SpectrumInfo, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.project.batch import Row, each_spectrum
from specstudio.project.catalogue import positions, spectra_fingerprint
from specstudio.project.codec import fingerprint
from specstudio.project.results import Inputs
from specstudio.project.sources import SOURCES, spectra_of
from specstudio.project.store import Cache, Project, Shelf
from specstudio.project.threads import attempt
from specstudio.project.velocities import (
    VELOCITIES,
    VELOCITY_SETUP,
    VelocitySetup,
    put_velocities,
    velocities,
    velocity_setup,
)

MOST_VALUES = 2_000_000_000
"""Spectra times pixels: 8 GB, or 150,000 spectra on the paper's grid."""
SHIFT_MARGIN = 0.02
"""Only the part of the grid that the spectra cover is kept, with room for the fastest shift searched."""


@dataclass(frozen=True, eq=False)
class PreparedIndex:
    """How each stored row was made. Small, so that it can be checked without reading the flux."""

    settings: PrepareSettings
    resolution: Resolution
    ids: Ints
    readings: Ints
    shifts: Floats


@dataclass(frozen=True, eq=False)
class Prepared(Library):
    moved: DataTable = field(default_factory=DataTable)
    """`id`, `name` and `shift`."""

    def moved_summary(self) -> str:
        """Of the spectra whose files said that they were at rest, and whose lines said otherwise."""
        if not len(self.moved):
            return ""
        worst = self.moved.row(int(np.argmax(np.abs(self.moved["shift"]))))
        return (
            f"{len(self.moved):,} spectra said to be at rest were not, and have been shifted; "
            f"the farthest is {worst['name']}, by {worst['shift']:+.0f} km/s."
        )


PREPARE_SETTINGS = Shelf("prepare_settings", PrepareSettings)
PREPARED_INDEX = Cache("prepared_index", PreparedIndex)
PREPARED = Cache("prepared", SpectrumStack)
PREPARATION_SHELVES = (PREPARE_SETTINGS, PREPARED_INDEX, VELOCITIES, VELOCITY_SETUP)


def prepare_settings(project: Project) -> PrepareSettings:
    return project.setup(PREPARE_SETTINGS)


def set_prepare_settings(project: Project, settings: PrepareSettings) -> None:
    project.put("Change the preparation", PREPARE_SETTINGS, settings)


def _shifts(project: Project, rows: DataTable) -> Floats:
    return velocities(project, rows)["shift"]


def preparation_inputs(project: Project, rows: DataTable) -> Inputs:
    """For the staleness of a result made from these rows. Take it after `prepare`, which may measure."""
    return {
        "the spectra": spectra_fingerprint(rows),
        "their preparation": fingerprint(
            prepare_settings(project), np.nan_to_num(_shifts(project, rows), nan=1e9)
        ),
    }


def resolution_for(project: Project, rows: DataTable) -> Resolution:
    """The resolution in the settings or, where some of these spectra are coarser, theirs."""
    sources = (project.get(SOURCES, key) for key in set(rows["source"].tolist()))
    infos = [SpectrumInfo(resolution=found) for found in {source.resolution for source in sources if source}]
    return common_resolution(infos, prepare_settings(project))


def stored_rows(project: Project, rows: DataTable, resolution: Resolution) -> Ints:
    """Where each row's flux is among the stored ones, or -1 if it is absent or out of date."""
    index = project.get(PREPARED_INDEX)
    if index is None or (index.settings, index.resolution) != (prepare_settings(project), resolution):
        return np.full(len(rows), -1)
    found = positions(index.ids, rows["id"])
    current = (index.readings[found] == rows["reading"]) & (index.shifts[found] == _shifts(project, rows))
    return np.where(current, found, -1)


def _prepared(spectrum: Spectrum, record: Row, resolution: Resolution, settings: PrepareSettings) -> Spectrum:
    if np.isnan(record["shift"]):
        raise InputError(record["no_shift"])
    # By the rule for shifts, one that leaves the medium unknown has been measured.
    return prepare_spectrum(spectrum, record["shift"], resolution, settings, measured=True)


_Made = tuple[Row | None, Floats | InputError]
"""The velocity's record, if it had to be measured, and the flux or why there is none."""
_OF_SHIFT = ("settled", "shift", "no_shift")
"""What is known of a spectrum's shift travels with its labels, in brackets."""


@dataclass(frozen=True, eq=False)
class _Preparer:
    setup: VelocitySetup
    resolution: Resolution
    settings: PrepareSettings
    covered: slice

    def __call__(self, spectrum: Spectrum, labels: Row) -> _Made:
        known = {name: labels[f"({name})"] for name in _OF_SHIFT}
        measured = None if known["settled"] else self.setup.record(spectrum, labels)
        return measured, attempt(self._flux, spectrum, measured or known)

    def _flux(self, spectrum: Spectrum, record: Row) -> Floats:
        made = _prepared(spectrum, record, self.resolution, self.settings)
        if np.isnan(flux := made.flux[self.covered]).all():
            raise InputError(f"No usable part of it lies within {made.wave[0]:.0f}–{made.wave[-1]:.0f} Å.")
        return flux.astype(np.float32)


def before_and_after(project: Project, row: DataTable, resolution: Resolution) -> tuple[Spectrum, Spectrum]:
    """One raw spectrum and what preparation makes of it. Nothing is stored."""
    raw = next(spectra_of(project, row))
    record = velocity_setup(project).record(raw, row.row(0))
    return raw, _prepared(raw, record, resolution, prepare_settings(project))


def prepare(project: Project, rows: DataTable, progress: Progress = SILENT) -> Prepared:
    """These rows on the common grid. What is stored and current is reused, without the raw files."""
    if not len(rows):
        raise InputError("There are no spectra to prepare. Load some, or loosen the selection.")
    progress.report(0, "Preparing spectra")
    settings, resolution = prepare_settings(project), resolution_for(project, rows)
    found = stored_rows(project, rows, resolution)
    stored = project.get(PREPARED) if np.any(found >= 0) else None
    todo = np.flatnonzero((found < 0) | (stored is None))
    grid = common_grid(resolution, settings)
    reach = [rows["wave_min"].min() * (1 - SHIFT_MARGIN), rows["wave_max"].max() * (1 + SHIFT_MARGIN)]
    covered = slice(*np.searchsorted(grid, reach))
    wave = grid[covered]
    if len(rows) * len(wave) > MOST_VALUES:
        raise InputError(
            f"{len(rows):,} spectra of {len(wave):,} pixels are over the limit of {MOST_VALUES:,} values. "
            "Choose fewer spectra, or a shorter grid."
        )
    if stored is not None and np.array_equal(found, np.arange(len(stored))):
        wave, flux = stored.wave, stored.flux
    else:
        flux = np.full((len(rows), len(wave)), np.nan, np.float32)
        if stored is not None:
            _, here, there = np.intersect1d(wave, stored.wave, return_indices=True)
            for row in np.flatnonzero(found >= 0):
                flux[row, here] = stored.flux[found[row], there]

    missing, measured = rows.take(todo), {}
    outcomes: dict[int, InputError | None] = {}

    def fill(index: int, result: _Made | InputError) -> None:
        record, made = (None, result) if isinstance(result, InputError) else result
        if record is not None:
            measured[index] = record
        outcomes[todo[index]] = made if isinstance(made, InputError) else None
        if not isinstance(made, InputError):
            flux[todo[index]] = made

    known = velocities(project, missing)
    to_prepare = missing.with_columns({f"({name})": known[name] for name in _OF_SHIFT})
    preparer = _Preparer(velocity_setup(project), resolution, settings, covered)
    each_spectrum(project, to_prepare, preparer, fill, progress.part(0, 0.9))
    progress.report(0.9, "Storing the prepared spectra")
    if measured:
        with project.edit("Measure velocities", undoable=False) as edit:
            put_velocities(project, edit, missing.take(np.array([*measured])), [*measured.values()])
    info = SpectrumInfo(medium=Medium.AIR, frame=Frame.REST, resolution=resolution, normalised=False)
    none = DataTable({"id": rows["id"], "name": rows["name"], "reason": rows["name"]}).take(slice(0))
    prepared = Prepared(rows, SpectrumStack(wave, flux, None, info), none)
    prepared = prepared.without_failed([outcomes.get(row) for row in range(len(rows))])
    kept, shifts = prepared.rows, _shifts(project, prepared.rows)
    if None in outcomes.values() and project.path is not None:
        with project.edit("Prepare spectra", undoable=False) as edit:
            edit.put(PREPARED, prepared.stack)
            edit.put(PREPARED_INDEX, PreparedIndex(settings, resolution, kept["id"], kept["reading"], shifts))
            edit.log(f"Prepare {len(kept):,} spectra at {resolution}", settings)
    moved = (kept["frame"] == Frame.REST) & (kept["medium"] != "") & (shifts != 0)
    return replace(
        prepared, moved=DataTable({"id": kept["id"], "name": kept["name"], "shift": shifts}).take(moved)
    )
