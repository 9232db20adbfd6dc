"""Bringing lists of stars, time series and Teff curves into a project."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from specstudio.engine.cepheids.folding import ZERO_POINTS
from specstudio.engine.cepheids.series import merge_series
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.star_names import find_star, star_key
from specstudio.engine.table import DataTable
from specstudio.io.cepheid_tables import TableKind, as_stars, as_teff_curves, table_kind
from specstudio.io.series import series_and_remark, split_file_name
from specstudio.io.source import reading
from specstudio.io.tables import read_table
from specstudio.project.cepheids.edits import change_stars
from specstudio.project.cepheids.spectra import unknown_stars
from specstudio.project.cepheids.stars import STARS, LabelSource, Star
from specstudio.project.sources import checksum
from specstudio.project.store import Project

MOST_STARS = 5000
_READING_SHARE = 0.1
"""Of the time. The rest goes into solving the stars."""


@dataclass(frozen=True)
class ImportReport:
    stars: tuple[str, ...]
    """The keys of the stars that were added or changed."""
    problems: dict[Path, str]
    remarks: tuple[str, ...]
    """On rows and columns that were passed over."""

    def remark(self) -> str:
        more = f" The log has remarks on {len(self.remarks) - 1} more." if self.remarks[1:] else ""
        return "".join(self.remarks[:1]) + more


def table_files(paths: Sequence[Path]) -> list[Path]:
    return [each for path in paths for each in (sorted(path.glob("[!.]*.*")) if path.is_dir() else [path])]


def import_tables(
    project: Project, paths: Sequence[Path], into: str | None = None, progress: Progress = SILENT
) -> ImportReport:
    """Load any mix of tables. One that names no star is for `into`, or else the star in its file name."""
    files = table_files(paths)
    tables, problems = [], {}
    for number, path in enumerate(files):
        progress.report(_READING_SHARE * number / len(files), f"Reading {path.name}")
        try:
            tables.append((path, read_table(path)))
        except InputError as error:
            problems[path] = str(error)
    old = project.items(STARS)
    stars, remarks, log = dict(old), [], []
    observed = {star_key(name): name for name in unknown_stars(project)}
    for path, table in sorted(tables, key=lambda pair: table_kind(pair[1]).value):
        try:
            with reading(path):
                stars, remark = _with_table(stars, path, table, into, observed)
            log.append(
                f"Load the Cepheid table {path.resolve()}: {len(table):,} rows, checksum {checksum(path)}"
            )
            remarks += [remark] if remark else []
        except InputError as error:
            problems[path] = str(error)
    changed = {key: star for key, star in stars.items() if star is not old.get(key)}
    change_stars(project, "Load Cepheid tables", changed, log + remarks, progress.part(_READING_SHARE, 1))
    return ImportReport(tuple(changed), problems, tuple(remarks))


def _with_table(
    old: Mapping[str, Star], path: Path, table: DataTable, into: str | None, observed: Mapping[str, str]
) -> tuple[dict[str, Star], str]:
    stars, remark = dict(old), ""

    def star_named(name: str) -> tuple[str, Star]:
        if name:
            key = star_key(name)
        else:
            name = split_file_name(path)[0]
            key = into or find_star([name], [*stars, *observed]) or star_key(name)
        if not key:
            raise InputError(
                "Nothing says which star it is of. Add a 'star' column, or put the star in the file's name."
            )
        if len(stars) >= MOST_STARS:
            raise InputError(
                f"A project may hold {MOST_STARS:,} stars. Cut the list to those that you observed."
            )
        return key, stars.get(key) or Star(observed.get(key, name.replace("_", " ").strip()))

    kind = table_kind(table)
    if kind is TableKind.STARS:
        listed = as_stars(table)
        remark = f"{path.name}: {' '.join(listed.remarks)}" if listed.remarks else ""
        for row in map(listed.row, range(len(listed))):
            key, star = star_named(row["star"])
            stars[key] = replace(star, settings=_with_facts(star.settings, row))
    elif kind is TableKind.TEFF_CURVES:
        for name, curve in as_teff_curves(table).items():
            key, star = star_named(name)
            # Where IRSB could give the labels, a new table is only laid beside it.
            settled = star.teff_curve is not None or (star.series and "K" in star.series["quantity"])
            source = star.label_source if settled else LabelSource.TABLE
            stars[key] = replace(star, teff_curve=curve, labels_from=source)
            if stars[key].label_source is LabelSource.TABLE:
                remark = f"The Teff labels of {star.name} now come from {path.name}."
            else:
                remark = f"{path.name} is shown under Compare. Choose there whether it gives the labels."
    else:
        found, remark = series_and_remark(table, path)
        for name, series in _by_star(found):
            key, star = star_named(name)
            stars[key] = with_series(star, series)
    return stars, remark


def _by_star(table: DataTable) -> Iterator[tuple[str, DataTable]]:
    names, which, counts = np.unique(table["star"], return_inverse=True, return_counts=True)
    parts = np.split(np.argsort(which, kind="stable"), np.cumsum(counts)[:-1])
    return zip(names.tolist(), map(table.take, parts), strict=True)


def with_series(star: Star, rows: DataTable) -> Star:
    """With more observations. Temperatures and diameters are kept apart, as evidence."""
    fitted = np.isin(rows["quantity"], list(ZERO_POINTS))
    series = rows.take(fitted).without("phase").with_columns({"left_out": np.zeros(fitted.sum(), bool)})

    def merged(old: DataTable | None, new: DataTable) -> DataTable | None:
        return merge_series([old, new] if old else [new]) if new else old

    return replace(
        star, series=merged(star.series, series), evidence=merged(star.evidence, rows.take(~fitted))
    )


def _with_facts(known: StarSettings, row: Mapping[str, float]) -> StarSettings:
    given = {f.name: row[f.name] for f in fields(known) if np.isfinite(row.get(f.name, np.nan))}
    # A rounded logarithm is no reason to give up a period that is known.
    if known.period is None and "period" not in given and abs(row.get("logp", np.nan)) < 10:
        given["period"] = 10 ** row["logp"]
    try:
        return replace(known, **given)  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(f"{row['star']}: {error}") from error
