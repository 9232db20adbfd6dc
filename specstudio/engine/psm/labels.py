"""Which columns are labels, and whether they can support a polynomial."""

import re
from collections.abc import Sequence

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.errors import InputError
from specstudio.engine.label_text import is_derived
from specstudio.engine.stars import USUAL_LABELS
from specstudio.engine.table import DataTable
from specstudio.engine.terms import term_name

_BOOKKEEPING = re.compile(
    r"(.*_)?(sigma|idx|row|fraction|sn|chi2|seed)(_.*)?"
    r"|rv|broadening|col\d+|n_pixels|wave_m(in|ax)|resolving_power|has_errors",
    re.IGNORECASE,
)
"""Seldom labels, so taken only when they are asked for."""
_CIRCUMSTANCE = re.compile(
    r"(e|sig)_.*|(.*_)?(err|error|unc|(obs|fiber)?id|index|flags?|snr[ugriz]?|l?[mhb]?jd|date|airmass|exptime)(_.*)?"
    r"|(ra|dec?)(_?(deg|icrs|j2000))?|glon|glat|night|year|berv|recno",
    re.IGNORECASE,
)
_ERROR = re.compile(r"e_.*|.*_err(or)?", re.IGNORECASE)
_STELLAR = re.compile(r"teff|logg|feh|mh|alpha|v(turb|mic|mac|sini)\w*|\w+_(h|fe|m)", re.IGNORECASE)
_ABUNDANCE = re.compile(r"\[?([a-z]{1,2}|alpha)[_/](h|fe|m)\]?")
_SINGULAR = 1e-7
"""Terms that are tied to within this cannot be told apart in double precision, once it is squared."""


def is_circumstance(name: str) -> bool:
    """Whether it is an error, an identifier, or when, where and how a star was observed. None is a label."""
    return bool(_CIRCUMSTANCE.fullmatch(name))


def likely_labels(table: DataTable) -> list[str]:
    """The numeric columns, without errors, identifiers, dates and the like, and without mostly empty ones.

    A survey's table has more columns of other kinds than stellar labels, and then only those are taken.
    """
    sparse = sparse_labels(table)
    names = [name for name in _candidates(table) if name not in sparse]
    stellar = [name for name in names if _STELLAR.fullmatch(name)]
    return (
        stellar
        if stellar and len(names) > 2 * len(stellar) and any(map(_ERROR.fullmatch, table.columns))
        else names
    )


def sparse_labels(table: DataTable) -> list[str]:
    """Those that most spectra lack. Teff, log g and [Fe/H] never count: no model can do without them."""
    return [
        name
        for name in _candidates(table)
        if name not in USUAL_LABELS and 2 * np.isfinite(table.numbers(name)).sum() < len(table)
    ]


def _candidates(table: DataTable) -> list[str]:
    return [
        name
        for name in table.numeric_names()
        if not (_BOOKKEEPING.fullmatch(name) or is_circumstance(name) or is_derived(name))
        and table[name].dtype.kind != "b"
        and np.isfinite(table[name]).any()
    ]


def numbers_or_nan(table: DataTable, name: str) -> Floats:
    return table.numbers(name) if name in table.numeric_names() else np.full(len(table), np.nan)


def element_of(name: str) -> tuple[str, str] | None:
    """("mg", "h") for an abundance such as mg_h, MG_H or [Mg/H]."""
    found = _ABUNDANCE.fullmatch({"feh": "fe_h", "mh": "m_h"}.get(name.lower(), name.lower()))
    return (found[1], found[2]) if found else None


def split_names(text: str) -> list[str]:
    return list(dict.fromkeys(name for name in re.split(r"[,;\s]+", text) if name))


def find_label(name: str, available: Sequence[str]) -> str:
    """The label that `name` means, in any letter case."""
    matches = [label for label in available if label.lower() == name.lower()]
    if not matches:
        raise InputError(f"There is no label '{name}'. The labels are: {', '.join(available)}.")
    return name if name in matches else matches[0]


def chosen_labels(table: DataTable, text: str) -> list[str]:
    """The labels named in `text` or, if it names none, the likely ones."""
    names = [find_label(name, list(table.columns)) for name in split_names(text)] or likely_labels(table)
    if not names:
        raise InputError("There are no numeric labels. Add a table of labels, such as teff, logg and feh.")
    return names


def check_labels(values: Floats, names: Sequence[str]) -> None:
    """Refuse constant and collinear labels, by name."""
    span = np.ptp(values, axis=0)
    for name, width, column in zip(names, span, values.T, strict=True):
        if width <= 1e-12 * np.abs(column).max():
            raise InputError(
                f"The label {name} is constant ({column[0]:g}), so its effect cannot be learnt. Leave it out."
            )
    # Labels are often stored with a few decimals, which hides an exact relation behind rounding.
    tied = _dependent_columns((values - values.mean(axis=0)) / span, 1e-3)
    if len(tied):
        raise InputError(
            f"The labels {', '.join(names[index] for index in tied)} are collinear: one follows from the "
            "others, so their effects cannot be told apart. Leave one of them out."
        )


def check_terms(design: Floats, exponents: Ints, values: Floats, names: Sequence[str]) -> None:
    """Refuse a polynomial that these label values do not determine."""
    for name, column, power in zip(names, values.T, exponents.max(axis=0), strict=True):
        if (distinct := len(np.unique(column))) <= power:
            raise InputError(
                f"The label {name} takes only {distinct} values, and order {power} needs {power + 1}. "
                "Lower the order, leave the label out, or use the auto method."
            )
    tied = _dependent_columns(design, _SINGULAR)
    if len(tied):
        terms = ", ".join(term_name(exponents[index], names) for index in tied[:6])
        raise InputError(
            f"These spectra cannot tell the terms {terms} apart: labels are tied to each other, or label "
            "points repeat. Add spectra, lower the order, or use the auto method."
        )


def _dependent_columns(matrix: Floats, tolerance: float) -> Ints:
    """The columns of the combination that comes closest to zero, if it comes within `tolerance`."""
    unit = matrix / np.linalg.norm(matrix, axis=0)
    gram = unit.T @ unit
    try:
        np.linalg.cholesky(gram - tolerance**2 * np.eye(len(gram)))
    except np.linalg.LinAlgError:
        share = np.abs(np.linalg.eigh(gram)[1][:, 0])
        return np.flatnonzero(share > 0.05 * share.max())
    return np.array([], dtype=int)
