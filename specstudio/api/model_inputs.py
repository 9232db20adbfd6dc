"""The models that a caller gives."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from specstudio.api.inputs import (
    PathLike,
    paths_among,
    project_among,
)
from specstudio.engine.errors import InputError
from specstudio.engine.psm.model import SpectralModel
from specstudio.io import models as model_files
from specstudio.io.tables import find_column
from specstudio.project.psm import models
from specstudio.project.store import Project

ModelLike = SpectralModel | PathLike
"""A model, its file, or a project that holds it."""


def named_models(
    given: list[Any], names: list[str], default: Callable[[Project], list[str]] = models.model_names
) -> dict[str, SpectralModel]:
    found: dict[str, SpectralModel] = {}
    for number, item in enumerate(given, 1):
        if isinstance(item, SpectralModel):
            found[f"model {number}"] = item
        elif not paths_among(item):
            raise InputError(
                f"A {type(item).__name__} is no model. Give its file, or what build_model returns."
            )
        elif saved := project_among(item):
            with Project.open(saved, snapshot=True) as project:
                found |= {name: models.get_model(project, name) for name in names or default(project)}
        else:
            found[str(item) if Path(item).stem in found else Path(item).stem] = model_files.read_model(
                Path(item)
            )
    if not found:
        raise InputError("There is no model here. Build one first.")
    # One column for a label, however each model spells it.
    known: list[str] = []
    for name, model in found.items():
        labels = tuple(find_column(known, label) or label for label in model.labels)
        found[name] = model if labels == model.labels else replace(model, labels=labels)
        known += labels
    return found


def one_model(model: ModelLike, name: str | None) -> SpectralModel:
    found = named_models([model], [name] if name else [])
    if len(found) > 1:
        raise InputError(f"The project has several models. Give the name of one: {', '.join(found)}.")
    return next(iter(found.values()))
