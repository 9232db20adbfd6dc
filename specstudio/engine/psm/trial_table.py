"""A model's held-out stars, to read."""

import numpy as np

from specstudio.engine.label_text import label_title, usual_unit
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.table import DataTable


def trial_table(model: SpectralModel) -> DataTable:
    """A row for each spectrum. `misfit` is over that of stars like it."""
    trial = model.trial
    assert trial is not None
    table = {"name": trial.names, "verdict": np.where(trial.left_out, "doubtful", "")}
    parts = {"known_": trial.known, "": trial.fitted, "e_": trial.errors if trial.is_telling else None}
    units = {}
    for label, (name, unit) in enumerate(zip(model.labels, model.units, strict=True)):
        for prefix, values in (parts | {"uncalibrated_": trial.uncalibrated}).items():
            if values is not None and np.isfinite(values[:, label]).any():
                table[prefix + name], units[prefix + name] = values[:, label], unit
    misfit = {"misfit": trial.relative_misfit} if trial.is_telling else {}
    return DataTable(table | misfit, {name: unit for name, unit in units.items() if unit})


def trial_summary(model: SpectralModel) -> str:
    """Empty unless a star was held out."""
    if model.trial is None:
        return ""
    parts = [
        f"{label_title(name)} {after:.3g}{f' {unit or usual_unit(name)}'.rstrip()}"
        + f" (before: {before:.3g})" * model.is_calibrated
        for name, unit, before, after in zip(
            model.labels, model.units, model.trial.rms(before=True), model.trial.rms(), strict=True
        )
        if np.isfinite(after)
    ]
    doubtful = len(np.unique(model.trial.names[model.trial.left_out]))
    without = f" Doubtful stars ({doubtful:,}) are not counted." if doubtful else ""
    return f"Rms error of held-out stars: {', '.join(parts)}.{without}" if parts else ""
