"""IRSB temperatures and rephasing of Cepheids."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from specstudio.api.inputs import (
    PathLike,
    TableLike,
    as_table,
    listed,
    paths_among,
    project_among,
    project_in,
)
from specstudio.api.outputs import Result, table_output
from specstudio.api.signatures import Given, public
from specstudio.engine.cepheids.folding import PeriodFlag
from specstudio.engine.cepheids.irsb_result import IrsbResult, IrsbSettings
from specstudio.engine.cepheids.rephasing import RephaseSettings, ShiftFlag
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.errors import InputError, note
from specstudio.engine.flags import flag_text
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.star_names import star_key
from specstudio.engine.table import DataTable
from specstudio.io.cepheid_tables import as_teff_curves
from specstudio.io.series import as_velocities, series_and_remark
from specstudio.io.source import reading
from specstudio.io.tables import read_table, write_results
from specstudio.project.cepheids import exports
from specstudio.project.cepheids.importing import import_tables, table_files, with_series
from specstudio.project.cepheids.labels import label_table
from specstudio.project.cepheids.phasing import REPHASE_SETTINGS, Phasing
from specstudio.project.cepheids.sample import filtered, sample_table
from specstudio.project.cepheids.spectra import UNDECIDED
from specstudio.project.cepheids.stars import STARS, LabelSource, Star, fold, irsb, period_search
from specstudio.project.guide import notice_of
from specstudio.project.store import Project

Tables = TableLike | Sequence[TableLike]


@public
def find_period(series: Tables, *, star: str | None = None, output: PathLike | None = None) -> Result:
    """Find a Cepheid's period from its velocities and V and K magnitudes, with no hint.

    Parameters
    ----------
    series, star
        A table of velocities, V or K, a list of such tables, or a project; and which of several stars.
    output
        Where to write the table as well. The suffix picks the format.

    Returns
    -------
    astropy.table.QTable
        The highest peaks of the periodogram. Its `meta` has `period` and `e_period` (d), `epoch` (the MJD of
        a maximum of light) and `flags`.
    """
    path = table_output(output, series)
    chosen = replace(_star(series, star), settings=StarSettings())
    search = period_search(chosen)
    flags = [PeriodFlag.AMBIGUOUS] if search.is_ambiguous else []
    to_rival = 0.0
    if flags:
        best, rival = (1 / search.peak_frequency[:2]).tolist()
        note(f"{PeriodFlag.AMBIGUOUS.meaning} It is {rival:.5g} d, and the error reaches to it.")
        chosen, to_rival = replace(chosen, settings=StarSettings(period=best)), abs(rival - best)
    folded = fold(chosen)
    fit = folded.steady()
    e_period = max(fit.e_period, to_rival)
    found = {"period": fit.ephemeris.period, "e_period": e_period, "epoch": folded.ephemeris.epoch}
    meta = exports.MADE_BY | found | {"title": "Peaks of the periodogram", "flags": flag_text(flags)}
    with project_in(series) as project:
        meta |= notice_of(project)
    if path:
        write_results(path, search.candidates(), meta)
    return Result(search.candidates(), meta)


@public
def solve_cepheids(
    tables: PathLike | Sequence[PathLike],
    *,
    where: str = "",
    output: PathLike | None = None,
    progress: Progress = SILENT,
    fit: Given[IrsbSettings],
) -> Result:
    """Find the period, distance, radius and Teff of many Cepheids.

    Parameters
    ----------
    tables
        Files of series, folders of them, and lists of stars that give E(B-V); or a project.
    where
        Only these stars: part of a name or a flag, or a condition such as "period > 20".
    output
        Where to write the table as well. The suffix picks the format.

    Returns
    -------
    astropy.table.QTable
        A row for each star, with total errors, the terms of each, `flags`, and a `reason` for what is
        missing. A star without E(B-V) has a period and a radius.
    """
    files = table_files(paths_among(tables))
    path = table_output(output, [file for file in files if not (output and _is_earlier_sample(file, output))])
    saved = project_among(tables)
    with Project.open(saved, snapshot=True) if saved else Project.create() as project:
        if not saved:
            inputs = [file for file in files if not (path and file.resolve() == path.resolve())]
            report = import_tables(project, inputs, progress=progress.part(0, 0.7))
            for problem in report.problems.values():
                note(problem, skipped=True)
            for remark in report.remarks:
                note(remark)
        stars = [
            replace(s, irsb=fit.over(s.irsb)) if fit.values else s for s in project.items(STARS).values()
        ]
        table = filtered(sample_table(stars, progress.part(0.7, 1)), where).without("key")
        if not len(table):
            raise InputError(
                "No star has velocities or V or K magnitudes" + (f" and fits '{where}'." if where else ".")
            )
        if path:
            exports.write_sample(path, table, project)
        return Result(table, exports.SAMPLE_META | notice_of(project))


def _is_earlier_sample(file: Path, output: PathLike) -> bool:
    """A result may be written again into the folder of series, and is then no input."""
    return (
        file.resolve() == Path(output).resolve()
        and {"distance_pc", "reason"} <= read_table(file).columns.keys()
    )


@public
def solve_irsb(
    series: Tables,
    *,
    star: str | None = None,
    output: PathLike | None = None,
    known: Given[StarSettings],
    fit: Given[IrsbSettings],
) -> Result:
    """Find a Cepheid's distance, radius and Teff by the infrared surface brightness method.

    Parameters
    ----------
    series, star
        A table of velocities, V and K, a list of such tables, or a project; and which of several stars.
    output
        Where to write the table as well. The suffix picks the format.
    period, ebv
        In days and magnitudes. The period is found if it is not given, and checked if it is.
        The other keywords are the options of `specstudio cepheid irsb`.

    Returns
    -------
    astropy.table.QTable
        Teff (K), log g, radius (solar) and angular diameter (mas) against phase. Its `meta` has
        `distance_pc`, `radius_rsun`, `teff_min`, `teff_max` and `teff_mean`, their total errors and
        the terms of those, `flags`, and `comparisons` with any temperatures and diameters among the series.
    """
    path = table_output(output, series)
    chosen = _with_settings(_star(series, star), known, fit)
    result = irsb(chosen)
    _note_doubts(chosen, result)
    with project_in(series) as project:
        if path:
            exports.write_curves(path, chosen, project)
        return Result(result.curves, exports.curves_meta(chosen, result) | notice_of(project))


@public
def rephase(
    series: Tables,
    velocities: TableLike | None = None,
    *,
    star: str | None = None,
    teff_curve: TableLike | None = None,
    output: PathLike | None = None,
    known: Given[StarSettings],
    shifts: Given[RephaseSettings],
    fit: Given[IrsbSettings],
) -> Result:
    """Shift each season of spectra onto a Cepheid's velocity curve.

    Parameters
    ----------
    series, star
        A table of velocities, V and K, a list of such tables, or a project; and which of several stars. A
        project alone gives its labels as they were decided there.
    velocities
        A table of the spectra: name, mjd, rv and e_rv (km/s).
    teff_curve
        A table of phase and teff (K), in place of IRSB.
    output
        Where to write the table as well. The suffix picks the format.
    period, ebv
        In days and magnitudes. The period is found if it is not given, and checked if it is.
        The other keywords are the options of `specstudio cepheid rephase`.

    Returns
    -------
    astropy.table.QTable
        A row for each spectrum: `name`, `mjd`, `phase`, `phase_shift`, `e_phase_shift` and `flags`; and
        Teff labels if `ebv` or `teff_curve` is given.
    """
    path = table_output(output, series, velocities, teff_curve)
    if velocities is not None:
        chosen = _with_settings(_star(series, star), known, fit)
        used = shifts.over(RephaseSettings())
        if teff_curve is not None:
            curves = as_teff_curves(as_table(teff_curve))
            own = curves[_spellings(list(curves), chosen.name)[0]]
            chosen = replace(chosen, teff_curve=own, labels_from=LabelSource.TABLE)
        table = _rephased(chosen, velocities, used)
    elif (saved := project_among(series)) and not (
        known.values or shifts.values or fit.values or star or teff_curve is not None
    ):
        with Project.open(saved, snapshot=True) as project:
            table, used = label_table(project), project.setup(REPHASE_SETTINGS)
    else:
        raise InputError(
            "Give the series and a table of the spectra's velocities, or a project and nothing else."
        )
    with project_in(series) as given:
        if path:
            exports.write_labels(path, table, used, given)
        return Result(table, exports.labels_meta(used) | notice_of(given))


def _rephased(star: Star, velocities: TableLike, settings: RephaseSettings) -> DataTable:
    fold(star).curve("rv", "Rephasing")
    table = as_table(velocities)
    with reading(_name_of(velocities)):
        rows = as_velocities(table)
        # One star under another catalogue's name is still the star that was meant.
        rows = _rows_of(rows, star.name) if len(set(rows["star"].tolist()) - {""}) > 1 else rows
    undecided = {name: np.full(len(rows), value) for name, value in UNDECIDED.items()}
    state = Phasing(star, rows.with_columns(undecided), settings).accepted()
    if np.isnan(state.trusted_rv + state.before).all():
        raise InputError("None of the spectra has both a date and a usable velocity.")
    if state.solution.problem and (star.settings.ebv is not None or star.teff_curve is not None):
        raise InputError(state.solution.problem)
    if unfixed := np.count_nonzero(state.unfixed()):
        note(f"The data do not fix the shift of {unfixed:,} spectra; it is left at zero.")
    if state.flagged(ShiftFlag.ORBIT).any():
        note(ShiftFlag.ORBIT.meaning)
    _note_doubts(star, state.solution.irsb if star.label_source is LabelSource.IRSB else None)
    result = state.table()
    return (
        result
        if state.solution.curves
        else result.without("teff", "e_teff", "logg", "teff_change", "e_teff_phase")
    )


def _note_doubts(star: Star, result: IrsbResult | None) -> None:
    for remark in (fold(star).period_remark(), *([result.k_systems, *result.doubts()] if result else [])):
        note(remark)


def _name_of(table: TableLike) -> Path:
    return Path(table if isinstance(table, str | os.PathLike) else "the table")


def _star(series: Tables, name: str | None) -> Star:
    if saved := project_among(series):
        with Project.open(saved, snapshot=True) as project:
            stars = {star.name: star for star in project.items(STARS).values()}
        if not stars:
            raise InputError(f"{saved.name} holds no Cepheids. Add them in the Phase panel.")
        return stars[_spellings(list(stars), name or "")[0]]
    star = Star(name or "")
    for given in listed(series):
        table = as_table(given)
        with reading(_name_of(given)):
            found, passed_over = series_and_remark(table, _name_of(given))
            part = _rows_of(found, star.name)
        note(passed_over)
        star = with_series(replace(star, name=star.name or max(part["star"].tolist())), part)
    return star


def _with_settings(star: Star, known: Given[StarSettings], fit: Given[IrsbSettings]) -> Star:
    return replace(star, settings=known.over(star.settings), irsb=fit.over(star.irsb))


def _spellings(names: list[str], wanted: str) -> list[str]:
    """Those of `names` that stand for the one star wanted. An empty name stands for any star."""
    keys = {star_key(name) for name in names} - {""}
    if keys and (star_key(wanted) not in keys if wanted else len(keys) > 1):
        some = ", ".join([name for name in names if name][:5])
        problem = f"There is no star called {wanted}" if wanted else "There are several stars"
        raise InputError(f"{problem}. Choose one with --star: {some}{' …' if len(keys) > 5 else ''}")
    return [name for name in names if not (wanted and name) or star_key(name) == star_key(wanted)]


def _rows_of(table: DataTable, star: str) -> DataTable:
    return table.take(np.isin(table["star"], _spellings(np.unique(table["star"]).tolist(), star)))
