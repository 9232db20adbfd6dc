"""Calibrating a project's model on some of its spectra, and holding stars back for a test."""

from collections import Counter
from dataclasses import replace

import numpy as np

from specstudio.engine.errors import InputError
from specstudio.engine.folds import assign_folds
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.psm.calibration import Calibration, calibrate
from specstudio.engine.psm.error_model import absolute_errors
from specstudio.engine.psm.fit_settings import FitSettings
from specstudio.engine.psm.model import SpectralModel
from specstudio.engine.psm.training_stars import find_stars
from specstudio.engine.psm.trial import FEWEST_STARS, Trial
from specstudio.engine.psm.validate import ErrorSet
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import SUBSETS, Selection, Subset, check_any_chosen, rows_for, select
from specstudio.project.codec import fingerprint
from specstudio.project.psm import models
from specstudio.project.psm.library import MOST_VALUES, default_labels, with_names
from specstudio.project.sources import spectra_of
from specstudio.project.store import Project

TEST_FOLDS = 5
"""One of so many is held back for the test."""
CLEARLY_WORSE = 1.3
"""Times the rms before calibration. That of a few dozen stars is uncertain by half as much."""


def calibrate_on(
    project: Project,
    model: SpectralModel,
    rows: DataTable,
    settings: FitSettings,
    progress: Progress = SILENT,
) -> tuple[Calibration, str]:
    """Calibrate without storing anything. Also gives what to say of the spectra."""
    check_any_chosen(rows)
    if len(rows) * len(model.wave) > MOST_VALUES / 4:
        raise InputError(
            f"This model can be calibrated on {MOST_VALUES // 4 // len(model.wave):,} spectra. Choose fewer."
        )
    table = with_names(rows, [prefix + name for name in model.labels for prefix in ("", "e_")])
    found = calibrate(
        model,
        lambda row: next(spectra_of(project, rows.take(slice(row, row + 1)))),
        table,
        settings,
        progress,
    )
    remarks, trial = [models.doubts_of(found.model)], found.model.trial
    for reason, _ in Counter(found.skipped.values()).most_common(1):
        name = next(rows["name"][row] for row, text in found.skipped.items() if text == reason)
        remarks.append(
            f"{len(found.skipped):,} of {len(rows):,} spectra cannot be used, such as {name}. {reason}"
        )
    if trial is not None and not trial.is_telling:
        remarks.append(
            f"Fewer than {FEWEST_STARS} stars cannot measure the errors, so fits keep the usual systematic "
            "errors and the flag 'uncalibrated'."
        )
    elif trial is not None and _did_harm(trial):
        remarks.append(
            "Calibrating made most labels of held-out stars worse. Keep to the model as it was, "
            "or use more reference stars, or better spectra and labels."
        )
    return found, " ".join(filter(None, remarks))


def _did_harm(trial: Trial) -> bool:
    after, before = trial.rms(), trial.rms(before=True)
    return bool((after > CLEARLY_WORSE * before).sum() > np.isfinite(after).sum() / 2)


def add_calibrated(
    project: Project, name: str, selection: Selection, progress: Progress = SILENT
) -> tuple[str, str]:
    """Store a calibrated copy of a model, or of its parent if it has one. Returns as `add_model` does."""
    entry = project.get(models.MODEL_ENTRIES, name)
    parent = entry.parent if entry and entry.parent in models.model_names(project) else name
    return _store(project, None, parent, selection, select(project, selection), progress)


def renew_model(project: Project, name: str, progress: Progress = SILENT) -> tuple[str, str]:
    """Build or calibrate a model again, from what remains of its spectra, with their present labels."""
    entry = project.get(models.MODEL_ENTRIES, name)
    if entry is None or entry.origin is None or not entry.parent:
        return models.rebuild_model(project, name, progress)
    return _store(
        project, name, entry.parent, entry.origin.selection, rows_for(project, entry.origin.ids), progress
    )


def _store(
    project: Project, name: str | None, parent: str, selection: Selection, rows: DataTable, progress: Progress
) -> tuple[str, str]:
    found, remark = calibrate_on(
        project, models.get_model(project, parent), rows, FitSettings(), progress.part(0, 0.95)
    )
    model, digest, ids = found.model, fingerprint(found.model), rows["id"][found.rows]
    name = name or models.name_for(project, f"{parent} calibrated", digest)
    origin = models.ModelOrigin(
        selection, rows["id"], model.labels, inputs=models.inputs_of(rows, model.labels)
    )
    before, after = (
        ErrorSet(ids, found.labels, found.flux, it, *absolute_errors(it))
        for it in (found.before, found.after)
    )
    with project.edit(f"Calibrate {parent}") as edit:
        entry = replace(models.ModelEntry.of(model, digest), origin=origin, tried=ids, parent=parent)
        models.put_model(project, edit, name, model, entry, after)
        if len(ids) == 1:
            edit.delete(models.CROSS_VALIDATIONS, name)
        edit.put(models.UNCALIBRATED, before, name)
        edit.log(f"Calibrate {parent}", selection)
        progress.report(1)
    return name, remark


def split_stars(project: Project, selection: Selection) -> tuple[Selection, Selection]:
    """Name a subset of four fifths of these stars and one of the rest, both spanning the labels' range."""
    check_any_chosen(rows := select(project, selection))
    stars = find_stars(rows, default_labels(rows))
    if stars.count < TEST_FOLDS:
        raise InputError(f"These are {stars}: too few to hold a fifth back.")
    held, taken = assign_folds(stars.number, TEST_FOLDS) == 0, project.keys(SUBSETS)
    endings = ("" if number == 1 else f" {number}" for number in range(1, len(taken) + 2))
    ending = next(it for it in endings if not {f"training stars{it}", f"test stars{it}"} & set(taken))
    training, test = f"training stars{ending}", f"test stars{ending}"
    with project.edit("Split into training and test stars") as edit:
        edit.put(SUBSETS, Subset(ids=rows["id"][~held]), training)
        edit.put(SUBSETS, Subset(ids=rows["id"][held]), test)
    return Selection(training), Selection(test)
