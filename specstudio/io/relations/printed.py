"""A set of relations typeset for a paper: a table for each label, from which a reader can use them."""

from dataclasses import replace

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.label_tex import label_tex
from specstudio.engine.ratios.combine import Combination
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.stars import USUAL_LABELS
from specstudio.engine.table import DataTable
from specstudio.engine.tex_text import tex_text
from specstudio.io.tables.latex import Printed, printed_columns, sentence, unit_tex
from specstudio.io.tables.latex.digits import decimals_for

ROUNDING_SHARE = 0.01
"""Rounding all its coefficients moves a relation by less than this share of the best one's precision."""
_UNKNOWN_PRECISION, _UNKNOWN_RATIO, _TEFF_REACH = 1e-3, 2.0, 3000.0
"""For a set that does not say: a share of the label, the largest ratio, and kelvin from the pivot."""
_SLOPE_KELVIN = 1000
_WINDOWS, _RANGE = ("lambda_1", "lambda_2", "width_1", "width_2"), ("ratio_min", "ratio_max")
_WINDOW_DECIMALS = 3
"""A milliangstrom is 60 m/s, which no ratio notices. A ratio's limits get as many."""
_HEADINGS = {"precision": "$s$", "accuracy": r"$\Delta$"}
_COMBINED = {Combination.MEDIAN: "the median weighted by $s^{-2}$", Combination.COVARIANCE: "the joint fit"}


def printed_relations(relations: RelationSet, table: DataTable, stem: str) -> list[Printed]:
    """`table` is the set's `relation_table`. Its rows keep their numbers."""
    present = sorted(set(relations.predicts.tolist()))
    labels = [
        label for label in dict.fromkeys([relations.target, *USUAL_LABELS, *present]) if label in present
    ]
    return [
        _of_label(relations, table, label, stem if label == labels[0] else f"{stem}-{label}")
        for label in labels
    ]


def _of_label(whole: RelationSet, table: DataTable, label: str, stem: str) -> Printed:
    own = whole.predicts == label
    relations, table, unit = whole.take(own), table.take(own), whole.unit_of(label)
    terms = [f"c{power}" for power in range(relations.coefficients.shape[1])]
    if relations.needs_teff:
        terms.append("teff_slope")
        table = table.with_columns({"teff_slope": relations.teff_slope * _SLOPE_KELVIN})
    precision = _best_precision(relations)
    # Each term is off by at most half of its last place.
    places = decimals_for(2 * ROUNDING_SHARE * precision / len(terms) / _largest_factors(relations), 1)
    decimals = dict.fromkeys(_WINDOWS + _RANGE, _WINDOW_DECIMALS) | dict(
        zip(terms, places.tolist(), strict=True)
    )
    decimals |= dict.fromkeys(_HEADINGS, int(decimals_for(precision, 2)))
    verdicts = set(relations.verdict.tolist())
    words = ["verdict"] * (len(verdicts) > 1) + [name for name in ("reason", "note") if any(table[name])]
    shown = DataTable(
        {name: table[name] for name in ("relation", *_WINDOWS, *terms, *_RANGE, *_HEADINGS, *words)},
        dict.fromkeys(_WINDOWS, "Angstrom") | dict.fromkeys([*terms, *_HEADINGS], unit),
    )
    columns = [
        replace(column, heading=_HEADINGS.get(column.name, column.heading))
        for column in printed_columns(shown, decimals)
    ]
    caption = f"Flux-ratio relations for {label_tex(label)}: {_formula(relations, label)}."
    warnings = [sentence(whole.provenance[key]) for key in ("notice", "caution") if whole.provenance.get(key)]
    notes = _notes(whole, label) + [f"All are {tex_text(each)}." for each in verdicts if len(verdicts) == 1]
    return Printed(columns, " ".join([caption, *warnings]), stem, notes)


def _best_precision(relations: RelationSet) -> float:
    known = relations.precision[relations.precision > 0]
    return float(
        known.min() if len(known) else _UNKNOWN_PRECISION * np.abs(relations.coefficients[:, 0]).max() or 1
    )


def _largest_factors(relations: RelationSet) -> Floats:
    """What each coefficient is multiplied by, at most."""
    ratio = np.nan_to_num(relations.ratio_max, nan=_UNKNOWN_RATIO).max()
    powers = ratio ** np.arange(relations.coefficients.shape[1])
    return np.r_[powers, [_TEFF_REACH / _SLOPE_KELVIN] * relations.needs_teff]


def _formula(relations: RelationSet, label: str) -> str:
    powers = range(2, relations.coefficients.shape[1])
    terms = ["c_0", "c_1 r", *(f"c_{{{power}}} r^{{{power}}}" for power in powers)]
    if relations.needs_teff:
        pivot = rf"{relations.teff_pivot:.1f}\,\mathrm{{K}}"
        terms.append(rf"c_T (T_\mathrm{{eff}} - {pivot}) / {_SLOPE_KELVIN}\,\mathrm{{K}}")
    return f"{label_tex(label)} $= {' + '.join(terms)}$"


def _notes(whole: RelationSet, label: str) -> list[str]:
    notes = [
        r"$r$ is the mean flux in a window of full width $w_1$ centred on $\lambda_1$, over that in $w_2$ on "
        rf"$\lambda_2$, in a spectrum at rest, in {whole.medium}, at {tex_text(str(whole.resolution))}.",
        r"A relation holds from $r_\mathrm{min}$ to $r_\mathrm{max}$. Its precision $s$ and accuracy "
        r"$\Delta$ are the standard deviation and the mean of prediction minus label in the test set.",
    ]
    if ranges := [
        f"{label_tex(name)} from {_amount(whole, name, low)} to {_amount(whole, name, high)}"
        for name, (low, high) in whole.label_ranges.items()
    ]:
        notes.append(f"Calibrated for {', '.join(ranges)}.")
    ways = _COMBINED if label == whole.target else {label: _COMBINED[Combination.COVARIANCE]}
    if errors := [
        f"{_amount(whole, label, whole.cross_validated[key])} for {way}"
        for key, way in ways.items()
        if key in whole.cross_validated
    ]:
        notes.append(f"The rms error of the set on unseen stars is {' and '.join(errors)}.")
    joint = ", and the model that the joint fit needs" * (whole.joint is not None)
    return [
        *notes,
        f"The machine-readable table also has the correlations, excursions and counts of spectra{joint}.",
    ]


def _amount(relations: RelationSet, label: str, value: float) -> str:
    number, _, unit = amount(value, relations.unit_of(label), rough=True).partition(" ")
    return f"{tex_text(number)} {unit_tex(unit)}".strip()
