"""A measured spectrum in words."""

from typing import Any

from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.number_text import amount, number_format
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.spectra.rest import RestFlag


def measured_labels(columns: Any) -> list[str]:
    """The labels that a table of results, or a row of it, holds."""
    return [name for name in columns if f"e_{name}_stat" in columns]


labels_in = measured_labels


def headline(relations: RelationSet, result: dict[str, Any]) -> str:
    """Each label with its total error. A doubtful result is given as roughly as it deserves."""
    parts = []
    for label in measured_labels(result):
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


def explain_flags(cell: str) -> str:
    flags = RatioFlag.among(cell)
    # "Too hot" says all that "Teff out of range" does.
    said = {RatioFlag.TEFF_OUT_OF_RANGE} if {RatioFlag.TOO_HOT, RatioFlag.TOO_COOL} & set(flags) else set()
    said |= {RatioFlag.FEH_OUT_OF_RANGE} if RatioFlag.METAL_POOR in flags else set()
    return " ".join(flag.meaning for flag in (*flags, *RestFlag.among(cell)) if flag not in said)
