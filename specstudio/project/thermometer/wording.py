"""A measured spectrum, or star, in words."""

from typing import Any

from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.number_text import amount, number_format
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.rest import RestFlag
from specstudio.engine.table import DataTable
from specstudio.project.thermometer.inspecting import mean_offset


def labels_in(columns: Any) -> list[str]:
    """The labels that a table of results, or a row of it, holds."""
    return [name for name in columns if f"e_{name}_stat" in columns]


def headline(relations: RelationSet, result: dict[str, Any]) -> str:
    """Each label with its total error. A doubtful result is given as roughly as it deserves."""
    parts = []
    for label in labels_in(result):
        unit, value, error = relations.unit_of(label), result[label], result[f"e_{label}"]
        style = number_format(unit, rough=True)
        if result["sound"]:
            text = f"= {value:{style}} ± {error:{style}}"
        else:
            text = f"≈ {round(value, {'K': -2, 'dex': 1}.get(unit, 6)):g} ± {float(f'{error:.1g}'):g}"
        parts.append(f"{label_title(label)} {text} {unit * (unit != 'dex')}".replace("-", "−").strip())
    return ("" if result["sound"] else "Doubtful:  ") + "     ".join(parts)


def details(relations: RelationSet, result: dict[str, Any]) -> str:
    def size(form: str) -> str:
        return amount(result[form.format(relations.target)], relations.unit, rough=True)

    scale = f" (scale {size('e_{}_scale')})" if f"e_{relations.target}_scale" in result else ""
    return (
        f"{result['name']}: {result['n_relations']:,} of {len(relations):,} relations. "
        f"{label_title(relations.target)} errors: noise {size('e_{}_stat')}, "
        f"systematic {size('e_{}_sys')}{scale}."
    )


def describe_star(relations: RelationSet, rows: DataTable) -> str:
    """The mean of one star's results or, where its values are known, their offset. See `beside_labels`."""
    offset = mean_offset(rows)
    if (found := offset or mean_offset(rows, relations.target)) is None:
        return "Every result of this star is flagged or missing, so there is no mean."

    def size(value: float, sign: str = "") -> str:
        return amount(value, relations.unit, sign, rough=True)

    text = f"Measured − known: {size(found.mean, '+')}" if offset else f"Mean: {size(found.mean)}"
    if found.count > 1:
        # The mean itself gets no such error: most of a result's is shared by all the star's spectra.
        text += f" ± {size(found.error)}" * bool(offset) + f", scatter {size(found.scatter)}"
    text += f", in {found.count:,} {'spectrum' if found.count == 1 else 'spectra'}."
    if others := len(rows) - found.count:
        text += f" Not counted: {others:,} with a flag{' or no known value' * bool(offset)}."
    return text


def explain_flags(cell: str) -> str:
    flags = RatioFlag.among(cell)
    # "Too hot" says all that "Teff out of range" does.
    said = {RatioFlag.TEFF_OUT_OF_RANGE} if {RatioFlag.TOO_HOT, RatioFlag.TOO_COOL} & set(flags) else set()
    said |= {RatioFlag.FEH_OUT_OF_RANGE} if RatioFlag.METAL_POOR in flags else set()
    return " ".join(flag.meaning for flag in (*flags, *RestFlag.among(cell)) if flag not in said)
