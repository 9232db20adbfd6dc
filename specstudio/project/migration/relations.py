"""Format 1's searches and temperatures. Its verdicts and thermometer settings stay as they are."""

from dataclasses import replace
from typing import Any

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.errors import InputError
from specstudio.engine.ratios.flags import RatioFlag
from specstudio.engine.ratios.relations import RelationSet
from specstudio.engine.ratios.search_settings import PAPER_PRECISION
from specstudio.engine.ratios.selection import apply_cuts
from specstudio.engine.spectra.resolution import Resolution
from specstudio.engine.spectra.spectrum import Medium, SpectrumStack
from specstudio.engine.table import DataTable
from specstudio.io.relations.joint import joint_from_covariance
from specstudio.project.catalogue import positions
from specstudio.project.codec import fingerprint, typed
from specstudio.project.relations.searching import (
    REQUESTS,
    Request,
    StoredSearch,
    present_cuts,
    put_search,
    rows_to_search,
    search_inputs,
)
from specstudio.project.results import Inputs
from specstudio.project.store import OldRecords, Project
from specstudio.project.thermometer.measuring import MEASURED, SETUP, Measured, ThermometerSetup, inputs_of
from specstudio.project.thermometer.sets import IMPORTED

OLD_FGK = "fgk of version 0.1"
"""The built-in set may change, so a project keeps the one that it was measured with."""
_COUNTS = ("n_pairs", "n_covered", "rho_histogram", "small_rho", "small_excursion")
_WEIGHTS = ("covariance", "covariance_tilt", "tilt_range", "shrinkage", "trends", "label_means")
_PREPARATION = {
    "resolving_power": 5000.0, "fwhm": None, "remove_cosmic_rays": True, "mask_tellurics": False,
    "wave_min": 3800.0, "wave_max": 8704.9, "log_step": None,
}  # fmt: skip
"""Format 1's default settings, as its fingerprints hold them."""


def migrate(old: OldRecords, project: Project) -> None:
    old.take("relation_validations")
    searches, results = old.take("relation_searches"), old.take("thermometer_result")
    imported = old.take("imported_relations")
    with project.edit("Migrate the relations") as edit:
        for name, record in imported.items():
            edit.put(IMPORTED, _relations(record), name)
        for record in searches.values():
            stored = _search(record)
            _keep_the_cuts(project, stored, record["search"]["sample"]["label"])
            search = stored.search_among(
                _relations(record["search"]["candidates"]),
                **{name: record["search"][name] for name in _COUNTS},
            )
            inputs = _search_inputs(old, project, stored, record["inputs"])
            cuts = present_cuts(project, search.settings)
            put_search(
                project,
                edit,
                replace(stored, funnel=apply_cuts(search, cuts).funnel, inputs=inputs),
                search,
                cuts,
            )
    for record in results.values():
        _migrate_result(old, project, record)


def _relations(record: dict[str, Any]) -> RelationSet:
    """Format 1 held the class's fields."""
    special: dict[str, Any] = {
        "resolution": typed(record["resolution"], Resolution),
        "medium": Medium(record["medium"]),
    }
    special["label_ranges"] = {label: tuple(ends) for label, ends in record["label_ranges"].items()}
    if record["covariance"] is not None:
        special["joint"] = joint_from_covariance(record["covariance"], record)
    return RelationSet(**{name: value for name, value in record.items() if name not in _WEIGHTS} | special)


def _search(record: dict[str, Any]) -> StoredSearch:
    search, training = record["search"], record["training"]
    return StoredSearch(
        typed({"selection": record["selection"], "settings": search["settings"]}, Request),
        record["date"],
        typed(training["stack"], SpectrumStack),
        typed(training["labels"], DataTable),
        search["sample"]["rows"],
        search["sample"]["n_train"],
        {},
        record["skipped"],
        record["moved"],
    )


def _keep_the_cuts(project: Project, stored: StoredSearch, label: Floats) -> None:
    """The automatic limit on the precision can now be higher, which would lengthen the list."""
    limit = PAPER_PRECISION if stored.target == "teff" else float(f"{label.std() / 3:.2g}")
    with project.edit("Keep the cuts") as edit:
        for key, request in ({stored.target: stored.request} | project.items(REQUESTS)).items():
            if (request.settings.target, request.settings.max_precision) == (stored.target, None):
                edit.put(
                    REQUESTS, replace(request, settings=replace(request.settings, max_precision=limit)), key
                )


def _search_inputs(old: OldRecords, project: Project, stored: StoredSearch, was: Inputs) -> Inputs:
    """Today's fingerprint of each input that is as the search found it, and the old one of any other."""
    try:
        rows = rows_to_search(project, stored.request)
    except InputError:
        return was
    now = search_inputs(project, rows, stored.request.settings)
    entries = old.read("entries")[""]["columns"]
    readings = entries["reading"][positions(entries["id"], rows["id"])]
    velocities = old.read("velocities").get("", {"columns": {"id": rows["id"][:0], "shift": []}})["columns"]
    shifts = np.r_[velocities["shift"], np.nan][positions(velocities["id"], rows["id"])]
    unmeasurable = np.where((rows["frame"] == "rest") & (rows["medium"] != ""), 0.0, 1e9)
    preparation = old.read("prepare_settings").get("", _PREPARATION)
    searched = stored.labels.take(stored.searched)
    places = positions(rows["id"], searched["id"])
    unchanged = {
        "the spectra": fingerprint(rows["id"], readings) == was["the spectra"],
        "their preparation": fingerprint(preparation, np.where(np.isnan(shifts), unmeasurable, shifts))
        == was["their preparation"],
        "their labels": all(
            np.array_equal(rows.numbers(name)[places], searched.numbers(name))
            for name in stored.request.settings.fitted_labels
        ),
    }
    return {name: now[name] if same else was[name] for name, same in unchanged.items()}


def _migrate_result(old: OldRecords, project: Project, record: dict[str, Any]) -> None:
    setup, relations = typed(record["setup"], ThermometerSetup), _relations(record["work"]["relations"])
    if setup.relation_set == "fgk":
        setup, present = replace(setup, relation_set=OLD_FGK), project.get(SETUP) or setup
        with project.edit("Keep the built-in set") as edit:
            edit.put(IMPORTED, relations, OLD_FGK)
            if present.relation_set == "fgk":
                edit.put(SETUP, replace(present, relation_set=OLD_FGK))
    table, flag = typed(record["table"], DataTable), f"{relations.target}_out_of_range"
    flags = np.char.replace(table["flags"], flag, RatioFlag.out_of_range(relations.target))
    inputs = inputs_of(project, setup, record["stamps"], relations)
    templates = old.read("velocity_setup").get("", {}).get("templates", [])
    if fingerprint(record["work"]["settings"], templates) != record["inputs"]["the settings"]:
        inputs["the settings"] = record["inputs"]["the settings"]
    with project.edit("Migrate the temperatures") as edit:
        edit.put(
            MEASURED,
            Measured(setup, relations, table.with_columns({"flags": flags}), record["stamps"], inputs=inputs),
        )
