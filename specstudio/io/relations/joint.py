"""A set's joint model as columns and metadata, and the covariance weights of format 1 as such a model."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from specstudio.engine.arrays import Column, Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.joint_model import PER_POINT, PER_RATIO, SIZE_ORDER, JointModel
from specstudio.engine.ratios.joint_training import LEAST_SHRINKAGE, UNTESTED_MISFIT, factor_model
from specstudio.engine.table import DataTable
from specstudio.engine.terms import count_terms

_LETTERS = dict(zip(PER_RATIO, "csud", strict=True))
"""As in the model's equations."""
_OLD_POINTS = 9


def joint_columns(model: JointModel | None) -> dict[str, Column]:
    """Each row carries its own part of the model, so rows may be sorted or deleted."""
    letters = _LETTERS if model else {}
    return {
        f"joint_{letter}{n}": column
        for name, letter in letters.items()
        for n, column in enumerate(getattr(model, name).T)
    }


def joint_meta(model: JointModel) -> dict[str, Any]:
    return {
        "labels": list(model.labels),
        "reported": list(model.reported),
        "order": model.order,
        "n_modes": model.modes.shape[1],
        "misfit_limit": model.misfit_limit,
        "of_values": model.of_values,
        **{name: getattr(model, name).T.tolist() for name in PER_POINT},
    }


def joint_from(table: DataTable, meta: Mapping[str, Any]) -> JointModel:
    labels, order = tuple(meta["labels"]), int(meta["order"])
    counts = count_terms(len(labels), order), count_terms(len(labels), SIZE_ORDER), meta["n_modes"], 1
    arrays: dict[str, Any] = {name: np.array(meta[name], float).T for name in PER_POINT}
    for (name, letter), count in zip(_LETTERS.items(), counts, strict=True):
        arrays[name] = np.column_stack([table.numbers(f"joint_{letter}{n}") for n in range(count)])
    shapes = {arrays[name].shape for name in PER_POINT}
    sound = all(np.isfinite(array).all() for array in arrays.values()) and (arrays["own"] > 0).all()
    if (
        not sound
        or shapes != {(len(arrays["points"]), len(labels))}
        or not set(meta["reported"]) <= set(labels)
    ):
        raise InputError("Its joint model is damaged.")
    limit, of_values = float(meta["misfit_limit"]), bool(meta["of_values"])
    return JointModel(
        labels, tuple(meta["reported"]), order, **arrays, misfit_limit=limit, of_values=of_values
    )


def joint_from_covariance(covariance: Floats, old: Mapping[str, Any]) -> JointModel:
    """Format 1's covariance of the relations' values, as the model value = label + error.

    Its fit is the weighted mean with weights C⁻¹1 / 1ᵀC⁻¹1. `old` holds the set's other fields.
    """
    if not (np.isfinite(covariance).all() and (np.diagonal(covariance) > 0).all()):
        raise InputError("Its covariance is damaged.")
    target, size = old["target"], np.sqrt(np.diagonal(covariance))
    shrinkage = max(old["shrinkage"] or 0, LEAST_SHRINKAGE)
    modes, own = factor_model(covariance / np.outer(size, size), shrinkage)
    low, high = old["label_ranges"].get(target, old["tilt_range"])
    points = np.linspace(low, high, _OLD_POINTS)[:, None]
    formal = np.sum(np.linalg.solve(modes @ modes.T + np.diagflat(own), 1 / size) / size) ** -0.5
    # Without a test on unseen stars, averaging was not counted on.
    factor = old["cross_validated"].get("covariance", size.min()) / formal
    coefficients = np.tile([points.mean(), points.std()], (len(size), 1))
    log_size = np.outer(np.log(size), np.arange(count_terms(1, SIZE_ORDER)) == 0)
    factors = np.full(points.shape, factor)
    names = (target,)
    return JointModel(
        names,
        names,
        1,
        coefficients,
        log_size,
        modes,
        own,
        points,
        factors,
        0 * points,
        UNTESTED_MISFIT,
        True,
    )
