"""Format 1's models and fits. It stored the engine's classes field by field."""

from dataclasses import replace
from typing import Any

import numpy as np

from specstudio.io.models import Record, model_from
from specstudio.project.codec import fingerprint, typed
from specstudio.project.psm import fitting, models
from specstudio.project.store import OldRecords, Project

_PARTS = {"METHOD": "method", "FLATTEN": "flattened", "WAVELENGTH": "wave", "EXPONENTS": "exponents"}
_PARTS |= {"COEFFICIENTS": "coefficients", "TRAINING": "training_labels", "ERR_LABELS": "label_covariance"}
_PARTS |= {"ERR_MODES": "modes", "ERR_VAR": "variance", "ERR_SPREAD": "spread", "ERRGROW": "growth"}
_PARTS |= {"ERRMAX": "max_scale", "MEANERR": "mean_abs", "MEDERR": "median_abs", "AIRORVAC": "medium"}
_PARTS |= {"CONTNORM": "normalised", "SPEC_RES": "power", "FWHM": "fwhm"}


def migrate(old: OldRecords, project: Project) -> None:
    entries, origins = old.take("psm_entries"), old.take("psm_test_origins")
    with project.edit("Migrate the models") as edit:
        for name, model in old.take("psm_models").items():
            edit.put(models.MODELS, model_from(_record(model)), name)
        for name, entry in entries.items():
            for origin in filter(None, (entry["origin"], origins.get(name))):
                origin["labels"] = entry["labels"]
                # What format 1 did not watch is taken to be unchanged.
                origin["inputs"] = (
                    typed(origin, models.ModelOrigin).present_inputs(project) | origin["inputs"]
                )
            edit.put(models.MODEL_ENTRIES, typed(entry, models.ModelEntry), name)
        for name, origin in origins.items():
            edit.put(models.TEST_ORIGINS, typed(origin, models.TestOrigin), name)
        for cache in (models.CROSS_VALIDATIONS, models.TESTS):
            for name, errors in old.take(cache.name).items():
                edit.put(cache, typed(errors, models.ErrorSet), name)
        for record in old.take("psm_fit_setup").values():
            edit.put(fitting.FIT_SETUP, _setup(record, list(entries)))
            edit.put(models.ON_VIEW, models.OnView(record["model"]))
        if not old.read("psm_fit_setup") and len(entries) > 1:
            edit.put(fitting.FIT_SETUP, fitting.FitSetup(several=tuple(entries)))
        for record in old.take("psm_fit_batch").values():
            setup = _setup(record["setup"], list(entries))
            batch = typed(record, fitting.FitBatch)
            inputs = batch.inputs | {"the settings": fingerprint(setup.settings)}
            edit.put(fitting.FIT_BATCH, replace(batch, setup=setup, inputs=inputs))


def _setup(record: dict[str, Any], names: list[str]) -> fitting.FitSetup:
    """No model's name meant the best of all, and a poor fit was one above 5 unless set otherwise."""
    setup = typed(record, fitting.FitSetup)
    settings = replace(setup.settings, poor_fit=None) if setup.settings.poor_fit == 5 else setup.settings
    several = names if setup.model not in names and len(names) > 1 else []
    return replace(setup, model="", settings=settings, several=tuple(several))


def _record(model: dict[str, Any]) -> Record:
    fields = model | model["error"] | model["info"] | (model["info"]["resolution"] or {})
    record = {name: fields[field] for name, field in _PARTS.items() if fields.get(field) is not None}
    labels = {"NAME": "labels", "UNIT": "units", "CENTRE": "centre", "SCALE": "scale"}
    record["LABELS"] = {name: np.array(model[field]) for name, field in labels.items()}
    return record | ({"WAVE_FWHM": np.array(fields["table"])} if fields.get("table") else {})
