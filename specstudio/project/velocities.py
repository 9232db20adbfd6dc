"""The measured velocities of a project's spectra."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.spectra.correlation import Template, VelocitySettings
from specstudio.engine.spectra.rest import choose_shift
from specstudio.engine.spectra.spectrum import Spectrum
from specstudio.engine.spectra.velocity import Velocity, measure_velocity
from specstudio.engine.table import DataTable
from specstudio.io.templates import shipped_templates
from specstudio.project.batch import Item, Row, each_spectrum, failure
from specstudio.project.catalogue import NO_IDS, positions
from specstudio.project.codec import stored_fields
from specstudio.project.sources import spectra_of
from specstudio.project.store import Edit, Project, Shelf

_CONDITIONS = ("mjd", "ra", "dec", "rv")
"""The labels that a measurement took. Each is stored with it, as `given_mjd` and so on."""
_BLANK: Row = {"rv": np.nan, "e_rv": np.nan, "height": np.nan, "template": "", "flags": ""}


@dataclass(frozen=True, eq=False)
class VelocitySetup:
    """How velocities are measured. It is also the work of a batch of them."""

    settings: VelocitySettings = VelocitySettings()
    templates: tuple[Template, ...] = ()
    """The user's own. Without any, the paper's three are used."""

    def measure(self, spectrum: Spectrum, labels: Row) -> Velocity:
        templates = self.templates or shipped_templates()
        return measure_velocity(spectrum, templates, self.settings, _number(labels, "teff"))

    def record(self, spectrum: Spectrum, labels: Row) -> Row:
        """The velocity, and the `shift` to rest. Where they are missing, `reason` and `no_shift` say why."""
        found: Velocity | InputError
        try:
            found = self.measure(spectrum, labels)
            numbers = found.rv, found.error, found.height, found.template, flag_text(found.flags)
            row = dict(zip(_BLANK, numbers, strict=True))
        except InputError as error:
            found, row = error, _BLANK | failure(error)
        try:
            return row | {"shift": choose_shift(spectrum.info, found, _number(labels, "rv")).certain()}
        except InputError as error:
            return row | {"shift": np.nan, "no_shift": str(error)}

    def __call__(self, items: Iterable[Item]) -> Iterator[Row]:
        for spectrum, labels in items:
            row, info = self.record(spectrum, labels), spectrum.info
            names = {
                "object": str(labels.get("object") or info.object),
                "star": str(labels.get("star") or ""),
            }
            yield {"mjd": info.mjd, **names} | {
                name: row[name] for name in (*_BLANK, "reason") if name in row
            }

    def blank_row(self) -> Row:
        return {"mjd": np.nan, **_BLANK, "object": "", "star": ""}

    def units(self) -> dict[str, str]:
        return {"rv": "km/s", "e_rv": "km/s"}


stored_fields(Template, "name spectrum teff teff_range")
VELOCITY_SETUP = Shelf("velocity_setup", VelocitySetup)
VELOCITIES = Shelf("velocities", DataTable)
_NOT_MEASURED = DataTable.from_rows(
    [
        {"id": -1, "reading": -1, **_BLANK, "shift": np.nan, "reason": "", "no_shift": ""}
        | {f"given_{name}": np.nan for name in _CONDITIONS}
    ]
)


def _number(labels: Row, name: str) -> float:
    return value if isinstance(value := labels.get(name), int | float) else np.nan


def velocity_setup(project: Project) -> VelocitySetup:
    return project.setup(VELOCITY_SETUP)


def set_velocity_setup(project: Project, setup: VelocitySetup) -> None:
    """Velocities measured in another way no longer hold, so they go too."""
    with project.edit("Change how velocities are measured") as edit:
        edit.put(VELOCITY_SETUP, setup)
        edit.delete(VELOCITIES)


def velocities(project: Project, rows: DataTable) -> DataTable:
    """For each row: what `VelocitySetup.record` gave, and whether `rv` and `shift` still hold.

    Those are the columns `measured` and `settled`. A shift outlives a change of date or coordinates,
    unless it was weighed against an `rv` label; a barycentric velocity does not.
    """
    stored = DataTable.concatenate([project.get(VELOCITIES) or DataTable(), _NOT_MEASURED])
    found = positions(stored["id"], rows["id"])
    read = stored["reading"][found] == rows["reading"]
    table, given = stored.take(np.where(read, found, -1)), conditions(rows)
    same = {
        name: np.isclose(table[name], now, rtol=0, atol=1e-9, equal_nan=True) for name, now in given.items()
    }
    measured = read & same["given_mjd"] & same["given_ra"] & same["given_dec"]
    settled = same["given_rv"] & np.where(np.isnan(given["given_rv"]), read, measured)
    holds = {"rv": measured, "e_rv": measured, "shift": settled}
    current = {name: np.where(still, table[name], np.nan) for name, still in holds.items()}
    return table.without("id", "reading", *given).with_columns(
        current | {"measured": measured, "settled": settled}
    )


def conditions(rows: DataTable) -> dict[str, Floats]:
    numeric, absent = rows.numeric_names(), np.full(len(rows), np.nan)
    return {f"given_{name}": rows.numbers(name) if name in numeric else absent for name in _CONDITIONS}


def correlation_of(project: Project, row: DataTable) -> Velocity:
    """Measure one spectrum again without storing anything, to see its correlation peak."""
    return velocity_setup(project).measure(next(spectra_of(project, row)), row.row(0))


def put_velocities(project: Project, edit: Edit, rows: DataTable, records: Sequence[Row]) -> None:
    old = project.get(VELOCITIES) or _NOT_MEASURED.take(NO_IDS)
    new = DataTable.from_rows(records).with_columns(
        {"id": rows["id"], "reading": rows["reading"], **conditions(rows)}
    )
    edit.put(VELOCITIES, DataTable.concatenate([old.take(~np.isin(old["id"], rows["id"])), new]))
    edit.log(f"Measure the velocities of {len(rows):,} spectra", velocity_setup(project).settings)


def measure_velocities(project: Project, rows: DataTable, progress: Progress = SILENT) -> None:
    """Measure and store. A row's `teff` picks the template; `ra`, `dec` and `mjd` give the correction."""
    setup = velocity_setup(project)
    progress.report(0, "Measuring velocities")
    results: list[Row | InputError] = [{}] * len(rows)
    each_spectrum(project, rows, setup.record, results.__setitem__, progress)
    # A file that could not be read is tried again next time, so it counts as not measured.
    read = np.array([not isinstance(result, InputError) for result in results], bool)
    if len(rows) and not read.any():
        raise InputError(f"Cannot use {rows['name'][0]}. {results[0]}")
    with project.edit("Measure velocities") as edit:
        put_velocities(project, edit, rows.take(read), [row for row in results if isinstance(row, dict)])
        progress.report(1)
