"""Our own relation tables: a row for each relation, and what holds for the whole set as metadata."""

from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from specstudio import __version__
from specstudio.engine.arrays import Column, Ints
from specstudio.engine.citations import FLUX_RATIOS
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.joint_model import JointModel
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium
from specstudio.engine.table import DataTable, as_text
from specstudio.io.relations.foreign import ColumnMapping, import_relations
from specstudio.io.relations.joint import joint_columns, joint_from, joint_from_covariance, joint_meta
from specstudio.io.relations.printed import printed_relations
from specstudio.io.shipped import resource
from specstudio.io.source import InputFile, reading
from specstudio.io.tables import read_meta, table_format, write_table
from specstudio.io.tables.latex import write_latex
from specstudio.io.tables.read import read_raw

FORMAT = "specstudio flux-ratio relations"
FORMAT_VERSION = 2
BUILT_IN = {
    "fgk": "FGK stars",
    "cepheid": "Cepheids and supergiants",
    "athos2018": "ATHOS, Teff",
}
"""The sets that come with the program, by the name that a user gives."""
WIDE_SET = "fgk"
"""It was trained on stars of every type, so it can tell other sets when a star is not for them."""

_NUMBERS = {
    "ratio_min": "Lowest ratio for which the relation is valid",
    "ratio_max": "Highest ratio for which the relation is valid",
    "precision": "Standard deviation of the test residuals",
    "accuracy": "Mean of the test residuals, prediction minus label",
    "rho": "Correlation of the ratio with the label",
    "excursion": "Largest minus smallest ratio",
}
_COUNTS = {
    "n_train": "Spectra in the training set",
    "n_test": "Spectra in the test set",
    "n_clipped": "Spectra clipped from the two sets",
}
_TEXTS = {
    "predicts": "Label that the relation gives",
    "verdict": "Outcome of the vetting",
    "reason": "Reason for the verdict",
    "note": "Note",
}
_WINDOWS = {
    "lambda_1": "Centre of the numerator's window",
    "lambda_2": "Centre of the denominator's window",
    "width_1": "Full width of the numerator's window",
    "width_2": "Full width of the denominator's window",
    "spacing": "Distance between the centres",
}


def relation_table(relations: RelationSet) -> DataTable:
    """label = c0 + c1 * ratio + c2 * ratio^2 + ..., with ratio = mean flux 1 / mean flux 2."""
    widths = np.diff([relations.numerator, relations.denominator])[..., 0]
    windows = np.round([*relations.centres.T, *widths, relations.spacing], 8)
    coefficients = {f"c{power}": values for power, values in enumerate(relations.coefficients.T)}
    columns: dict[str, Column] = {"relation": np.arange(1, len(relations) + 1)}
    columns |= dict(zip(_WINDOWS, windows, strict=True)) | coefficients
    if relations.needs_teff:
        columns["teff_slope"] = relations.teff_slope
    columns |= {name: getattr(relations, name) for name in (*_NUMBERS, *_COUNTS)}
    columns |= {name: np.asarray(getattr(relations, name), dtype=str) for name in _TEXTS}
    columns |= joint_columns(relations.joint)
    units = dict.fromkeys(_WINDOWS, "Angstrom")
    if relations.unit and (relations.predicts == relations.target).all():
        units |= dict.fromkeys([*coefficients, "precision", "accuracy"], relations.unit)
    return DataTable(columns, units)


def write_relations(path: Path, relations: RelationSet) -> None:
    """The suffix picks the format. All but LaTeX, which is rounded for print, load back."""
    if not len(relations):
        raise InputError("There are no relations to export.")
    table = relation_table(relations)
    if table_format(path) == "LaTeX":
        meta = relation_meta(replace(relations, joint=None))
        write_latex(path, printed_relations(relations, table, path.stem), meta)
    else:
        write_table(path, table, relation_meta(relations), _descriptions(relations))


def relation_record(relations: RelationSet) -> dict[str, Any]:
    """The stored form of a set, in a table file and in a project alike."""
    return {"columns": relation_table(relations).columns, "meta": relation_meta(relations)}


def relations_from_record(record: dict[str, Any]) -> RelationSet:
    return _native(DataTable(record["columns"]), record["meta"])


def relation_meta(relations: RelationSet) -> dict[str, Any]:
    """All that `relations_from_table` needs beside the table."""
    terms = ["c0", *(f"c{power} * ratio^{power}" for power in range(1, relations.coefficients.shape[1]))]
    terms += [f"teff_slope * (Teff - {relations.teff_pivot:g} K)"] * relations.needs_teff
    return {
        "title": f"Flux-ratio relations for {label_title(relations.target)}",
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "formula": f"{relations.target} = {' + '.join(terms)}; ratio = mean flux in window 1 / in window 2",
        "target": relations.target,
        "unit": relations.unit,
        "resolution": {name: value for name, value in asdict(relations.resolution).items() if value},
        "medium": str(relations.medium),
        "teff_pivot": relations.teff_pivot,
        "label_ranges": relations.label_ranges,
        "cross_validated": relations.cross_validated,
        "n_relations": len(relations),
        "provenance": {
            "software": f"specstudio {__version__}",
            "method": FLUX_RATIOS,
            **relations.provenance,
        },
        **({"joint": joint_meta(relations.joint)} if relations.joint else {}),
    }


def _descriptions(relations: RelationSet) -> dict[str, str]:
    return {
        "relation": "Number of the relation",
        **{
            name: f"{text}, in {relations.medium}, at {relations.resolution}"
            for name, text in _WINDOWS.items()
        },
        **{f"c{n}": f"Coefficient of ratio^{n}" for n in range(relations.coefficients.shape[1])},
        "teff_slope": f"Coefficient of (Teff - {relations.teff_pivot:g} K)",
        **_NUMBERS,
        **_COUNTS,
        **_TEXTS,
    }


def is_relation_table(path: Path) -> bool:
    """Whether specstudio wrote it, so that it needs no column mapping."""
    return read_meta(path).get("format") == FORMAT


def read_relations(path: Path, mapping: ColumnMapping = ColumnMapping()) -> RelationSet:
    """One of our tables, whose rows may have been sorted or deleted; or, through `mapping`, any other."""
    with reading(path):
        raw = read_raw(InputFile(path))
        table = raw.tidy()
    return relations_from_table(table, raw.notes.get("meta", {}), mapping, path.name)


def relations_from_table(
    table: DataTable, meta: dict[str, Any], mapping: ColumnMapping, name: str
) -> RelationSet:
    if not len(table):
        raise InputError("The relation table has no rows.")
    if meta.get("format") != FORMAT:
        return import_relations(table, mapping, name)
    if mapping != ColumnMapping():
        raise InputError(f"The columns, resolution and medium of {name} are known. Leave those options out.")
    with reading(Path(name)):
        if meta["format_version"] > FORMAT_VERSION:
            raise InputError("A newer version of specstudio wrote it. Update specstudio.")
        return _native(table, meta)


@cache
def shipped_relations(name: str = WIDE_SET) -> RelationSet:
    return read_relations(resource(f"{name}_relations.csv"))


def _native(table: DataTable, meta: dict[str, Any]) -> RelationSet:
    order = next(power for power in range(len(table.columns) + 1) if f"c{power}" not in table)
    mapping = ColumnMapping(
        "lambda_1",
        "lambda_2",
        "width_1, width_2",
        ", ".join(f"c{power}" for power in range(max(order, 2))),
        set_resolution=1.0,
        set_medium=Medium(meta["medium"]),
    )
    stated = meta["resolution"]
    power, fwhm = (float(stated[name]) if name in stated else None for name in ("power", "fwhm"))
    widths = tuple((float(wave), float(width)) for wave, width in stated.get("table", ()))
    rows = table.numbers("relation").astype(int) - 1
    if len(set(rows.tolist())) < len(rows) or not np.all((rows >= 0) & (rows < meta["n_relations"])):
        raise InputError("Rows have been added or renumbered. Rows may only be sorted or deleted.")
    columns: dict[str, Any] = {
        name: table.numbers(name) for name in (*_NUMBERS, "teff_slope") if name in table
    }
    columns |= {name: table.numbers(name).astype(int) for name in _COUNTS if name in table}
    columns["predicts"] = None
    columns |= {name: as_text(table[name]) for name in _TEXTS if name in table}
    return replace(
        import_relations(table, mapping, ""),
        **columns,
        joint=_joint(table, meta, rows),
        resolution=Resolution(power, fwhm, widths),
        target=meta["target"],
        unit=meta["unit"],
        teff_pivot=meta["teff_pivot"],
        label_ranges={label: (low, high) for label, (low, high) in meta["label_ranges"].items()},
        cross_validated=meta["cross_validated"] if len(rows) == meta["n_relations"] else {},
        provenance=meta["provenance"],
    )


def _joint(table: DataTable, meta: dict[str, Any], rows: Ints) -> JointModel | None:
    if "covariance" not in meta:
        return joint_from(table, meta["joint"]) if "joint" in meta else None
    # Format 1 has the lower triangle of the whole set's covariance.
    lower, entries = np.zeros((meta["n_relations"],) * 2), np.concatenate(meta["covariance"])
    lower[np.tril_indices(len(lower))] = entries.reshape(len(lower) * (len(lower) + 1) // 2)
    return joint_from_covariance(lower + np.tril(lower, -1).T, meta).take(rows)
