"""A fit as a row of the results table: its parameters, their errors, and what follows from them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from specstudio.engine.flags import flag_text
from specstudio.engine.psm.fit_settings import FitSettings, nuisance_names
from specstudio.engine.psm.labels import element_of
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.results import StarFit

DETECTION_SIGMAS = 3
"""A weak line's depth goes as 10^x, so an element whose x has the error e is seen at 1 / (e ln 10) sigma."""


def parameter_units(models: Sequence[SpectralModel], settings: FitSettings) -> dict[str, str]:
    """Every parameter of a fit, with its unit."""
    units = {name: unit for model in models for name, unit in zip(model.labels, model.units, strict=True)}
    return units | {name: "km/s" for model in models for name in nuisance_names(model, settings)}


def column_units(parameters: dict[str, str]) -> dict[str, str]:
    """The columns of `fit_row` that belong to these parameters, in their order."""
    names = tuple(parameters)
    columns: dict[str, str] = {}
    for name, unit in parameters.items():
        columns |= dict.fromkeys((name, f"e_{name}", f"e_{name}_stat", f"e_{name}_sys"), unit)
    for ratio, label, _ in over_iron(names):
        columns |= dict.fromkeys((ratio, f"e_{ratio}"), parameters[names[label]])
    return columns | {f"upper_{names[label]}": parameters[names[label]] for label in _elements(names)}


@cache
def over_iron(names: tuple[str, ...]) -> tuple[tuple[str, int, int], ...]:
    """The name of each [X/Fe] that these parameters lack, and the places of its [X/H] and of [Fe/H]."""
    kinds = [element_of(name) for name in names]
    if ("fe", "h") not in kinds:
        return ()
    wanted = [(label, kind[0]) for label in _elements(names) if (kind := kinds[label]) and kind[1] == "h"]
    return tuple(
        (f"{x}_fe", label, kinds.index(("fe", "h"))) for label, x in wanted if (x, "fe") not in kinds
    )


@cache
def _elements(names: tuple[str, ...]) -> tuple[int, ...]:
    """The abundances of single elements, iron apart."""
    kinds = map(element_of, names)
    return tuple(label for label, kind in enumerate(kinds) if kind and kind[0] not in ("fe", "m", "alpha"))


def upper_limits(fit: StarFit) -> dict[str, float]:
    """For each element that is not detected, the abundance that would deepen its lines by three sigma."""
    noise, errors = (np.log(10) * DETECTION_SIGMAS * it for it in (fit.statistical_errors, fit.errors))
    return {
        fit.names[label]: float(fit.values[label] + np.log10(1 + errors[label]))
        for label in _elements(fit.names)
        if noise[label] > 1
    }


def fit_row(fit: StarFit) -> dict[str, Any]:
    assert fit.covariance is not None
    row: dict[str, Any] = {}
    parts = np.array([fit.values, fit.errors, fit.statistical_errors, fit.systematic_errors]).T.tolist()
    for name, numbers in zip(fit.names, parts, strict=True):
        row[name], row[f"e_{name}"], row[f"e_{name}_stat"], row[f"e_{name}_sys"] = numbers
    covariance = fit.covariance
    for ratio, label, iron in over_iron(fit.names):
        variance = covariance[label, label] + covariance[iron, iron] - 2 * covariance[label, iron]
        row[ratio], row[f"e_{ratio}"] = parts[label][0] - parts[iron][0], float(max(variance, 0) ** 0.5)
    limits = upper_limits(fit)
    listed = {"at a bound": fit.at_bounds, "not detected": limits}
    return (
        row
        | {f"upper_{name}": limit for name, limit in limits.items()}
        | {
            "chi2_reduced": fit.chi2_reduced,
            "n_pixels": fit.n_pixels,
            "n_clipped": fit.n_clipped,
            "flags": flag_text(fit.flags),
            "notes": "; ".join(
                [*(f"{what}: {', '.join(it)}" for what, it in listed.items() if it), *fit.notes]
            ),
        }
    )
