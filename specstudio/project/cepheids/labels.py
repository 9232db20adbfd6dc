"""Storing a change to the Cepheids together with the labels that follow from it, as one step of undo."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.cepheids.folding import ZERO_POINTS
from specstudio.engine.cepheids.rephasing import RephaseSettings, ShiftFlag
from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.flags import flag_text
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.table import DataTable
from specstudio.project.catalogue import ENTRIES, LABELS, positions, put_labels
from specstudio.project.cepheids.phasing import (
    REPHASE_SETTINGS,
    Phasing,
    phasing,
    spectrum_rows,
    with_coordinates,
)
from specstudio.project.cepheids.spectra import (
    DECISIONS,
    GIVEN_LABELS,
    LAYER,
    decisions_for,
    match_stars,
    own_catalogue,
    stored_decisions,
)
from specstudio.project.cepheids.stars import STARS, LabelSource, Star
from specstudio.project.codec import fingerprint
from specstudio.project.store import Cache, Project
from specstudio.project.velocities import VELOCITIES


class Stage(StrEnum):
    """How far a star has come. It is at the first of these that applies."""

    EXCLUDED = "excluded"
    NEEDS_DATA = "needs data"
    NEEDS_PERIOD = "needs period"
    NEEDS_REDDENING = "needs E(B-V)"
    NO_CURVE = "no Teff curve"
    NO_SPECTRA = "no spectra"
    ORBIT = "orbit?"
    NO_VELOCITIES = "no velocities"
    TO_REPHASE = "to rephase"
    UNFIXED = "not all fixed"
    LABELLED = "labelled"


@dataclass(frozen=True)
class StarStatus:
    """What the list of stars shows, kept so that opening a project need not solve every star again."""

    status: Stage
    n_spectra: int
    n_labelled: int
    inputs: str
    """The fingerprint of the spectra and decisions from which the star's labels were made."""
    flags: str | None = None
    """The doubts about its period and its IRSB solution. None, from format 1, until it is solved."""


@dataclass(frozen=True)
class StarStatuses:
    by_star: dict[str, StarStatus] = field(default_factory=dict)


STATUSES = Cache("cepheid_statuses", StarStatuses, revision=1)
CEPHEID_SHELVES = (STARS, DECISIONS, STATUSES, REPHASE_SETTINGS, ENTRIES, LABELS, VELOCITIES)

_LISTED_SHARE = 0.02
_storing = threading.Lock()


@one_blas_thread()
def store(
    project: Project,
    description: str,
    *,
    stars: Mapping[str, Star | None] | None = None,
    decisions: DataTable | None = None,
    settings: RephaseSettings | None = None,
    log: Sequence[str] = (),
    progress: Progress = SILENT,
) -> None:
    """Put or (with None) remove stars, replace the decisions or settings, and relabel what they touch.

    With none of these, catch up with the rest of the project, which is no step of undo.
    """
    changed = stars or {}
    asked = bool(changed) or decisions is not None or settings is not None
    while True:
        revision = project.revision(*CEPHEID_SHELVES)
        every = {key: star for key, star in {**project.items(STARS), **changed}.items() if star is not None}
        new, layer = _relabel(
            project,
            every,
            set(changed),
            stored_decisions(project) if decisions is None else decisions,
            settings or project.setup(REPHASE_SETTINGS),
            progress,
        )
        with _storing:
            # The window may have made an edit of its own while a job worked this one out.
            if revision != project.revision(*CEPHEID_SHELVES):
                continue
            if not asked and new == project.setup(STATUSES).by_star:
                return
            with project.edit(description, undoable=asked) as edit:
                for key, star in changed.items():
                    edit.delete(STARS, key) if star is None else edit.put(STARS, star, key)
                for line in log:
                    edit.log(line)
                if decisions is not None:
                    for line, ids in _shifts_changed(project, decisions, layer):
                        edit.log(f"{description}: {line}", ids)
                    edit.put(DECISIONS, decisions)
                if settings is not None:
                    edit.put(REPHASE_SETTINGS, settings)
                edit.put(STATUSES, StarStatuses(new))
                if len(layer):
                    put_labels(project, edit, LAYER, layer, blanks=True)
                else:
                    edit.delete(LABELS, LAYER)
            return


def _shifts_changed(
    project: Project, decisions: DataTable, layer: DataTable
) -> Iterator[tuple[str, list[str]]]:
    """A line for each new shift of some of a star's spectra, with their names."""
    if not len(layer):
        return
    old, new = (decisions_for(each, layer["id"])["shift"] for each in (stored_decisions(project), decisions))
    changed = ~np.isclose(old, new, rtol=0, atol=1e-9, equal_nan=True)
    spectra, groups = own_catalogue(project), defaultdict(list)
    names = spectra["name"][positions(spectra["id"], layer["id"][changed])]
    for star, shift, name in zip(layer["star"][changed], new[changed], names.tolist(), strict=True):
        groups[star, "no shift" if np.isnan(shift) else f"a shift of {shift:+.4f}"].append(name)
    for (star, what), members in groups.items():
        yield f"{what} for {len(members):,} spectra of {star}", members


def sync_labels(project: Project, progress: Progress = SILENT) -> None:
    """Label spectra that have been loaded, redated or measured since. Quick when there are none."""
    if project.keys(STARS):
        store(project, "Label the spectra", progress=progress)


def _relabel(
    project: Project,
    stars: Mapping[str, Star],
    changed: set[str],
    decisions: DataTable,
    settings: RephaseSettings,
    progress: Progress,
) -> tuple[dict[str, StarStatus], DataTable]:
    spectra = own_catalogue(project)
    keys = match_stars(spectra, decisions, stars)
    spectra = with_coordinates(spectra, keys, stars)
    rows = spectrum_rows(project, spectra, decisions)
    old_layer = project.get(LABELS, LAYER)
    old = project.setup(STATUSES).by_star if old_layer or not np.any(keys != "") else {}
    new, parts, kept = {}, [], np.zeros(len(keys), bool)
    # The time goes into fitting curves, so a star that is only listed hardly counts.
    done = np.cumsum([0, *(1 if star.series else _LISTED_SHARE for star in stars.values())])
    for number, (key, star) in enumerate(stars.items()):
        progress.report(float(done[number] / done[-1]), f"Solving {star.name}")
        own = keys == key
        state = Phasing(star, rows.take(own), settings)
        brought = {name: spectra.numbers(name)[own] for name in GIVEN_LABELS}
        inputs = _fingerprint(state, brought)
        if key not in changed and key in old and old[key].inputs == inputs:
            known = old[key] if old[key].flags is not None else replace(old[key], flags=_flags(state))
            new[key], kept = known, kept | own
            continue
        labels = state.labels()
        new[key] = _status(state, int(np.isfinite(labels["teff"]).sum()), inputs)
        names = {"id": state.rows["id"], "star": np.full(own.sum(), star.name)}
        parts.append(
            DataTable(
                names | _completed(labels, brought, state),
                {"teff": "K", "e_teff": "K", "ra": "deg", "dec": "deg"},
            )
        )
    if old_layer:
        parts.append(old_layer.table.take(np.isin(old_layer.table["id"], spectra["id"][kept])))
    layer = DataTable.concatenate(parts)
    return new, layer.take(np.argsort(layer["id"])) if len(layer) else layer


def _completed(labels: dict[str, Floats], brought: dict[str, Floats], state: Phasing) -> dict[str, Floats]:
    """What is not known here stays as the spectrum brought it, but one that is left out has no Teff."""
    kept = ~state.left_out(state.shift)
    brought = brought | {name: np.where(kept, brought[name], np.nan) for name in ("teff", "e_teff", "logg")}
    return brought | {
        name: np.where(np.isnan(values), brought[name], values) for name, values in labels.items()
    }


def _fingerprint(state: Phasing, brought: Mapping[str, Floats]) -> str:
    """Text goes in as text, since an array's bytes change with the longest entry among all the stars."""
    rows = state.rows
    # A label that no spectrum brings is left out from `e_teff` on, so that older projects stay current.
    given = [values for name, values in brought.items() if name != "e_teff" or np.isfinite(values).any()]
    numbers = np.column_stack([*(rows[name] for name in ("mjd", "rv", "group", "shift", "excluded")), *given])
    return fingerprint(
        rows["id"], np.nan_to_num(numbers, nan=1e9), "|".join(rows["flags"].tolist()), repr(state.settings)
    )


def _status(state: Phasing, n_labelled: int, inputs: str) -> StarStatus:
    kept = ~state.left_out(state.shift)
    known, by_irsb = state.star.settings, state.star.label_source is LabelSource.IRSB
    folded = state.solution.folded
    lacks_curve = folded is not None and folded.curves.keys() != ZERO_POINTS.keys()
    conditions = {
        Stage.EXCLUDED: state.star.excluded,
        Stage.NEEDS_DATA: by_irsb and (state.star.series is None or lacks_curve),
        Stage.NEEDS_PERIOD: state.solution.ephemeris is None
        and (known.period is None or bool(state.star.series)),
        Stage.NEEDS_REDDENING: known.ebv is None and by_irsb,
        Stage.NO_CURVE: state.solution.curves is None,
        Stage.NO_SPECTRA: not len(state.rows),
        Stage.ORBIT: state.flagged(ShiftFlag.ORBIT).any(),
        Stage.NO_VELOCITIES: bool(state.proposals) and np.isnan(state.trusted_rv).all(),
        Stage.TO_REPHASE: (kept & state.undecided()).any(),
        Stage.UNFIXED: (kept & state.unfixed()).any(),
    }
    status = next((word for word, holds in conditions.items() if holds), Stage.LABELLED)
    return StarStatus(status, len(state.rows), n_labelled, inputs, _flags(state))


def _flags(state: Phasing) -> str:
    folded, irsb = state.solution.folded, state.solution.irsb
    flags = (*(folded.flags if folded else ()), *(irsb.flags if irsb else ()))
    return flag_text(flag for flag in flags if not flag.harmless)


def star_table(project: Project) -> DataTable:
    """A row for each star: its key, name, parameters, counts of spectra, status and flags."""
    stars, known = project.items(STARS), project.setup(STATUSES).by_star
    keys = sorted(stars.keys() & known.keys(), key=lambda key: stars[key].name.casefold())
    parameters = ("period", "epoch", "ebv", "feh", "ra", "dec", "period_change")
    columns = {
        "key": np.array(keys, str),
        "star": np.array([stars[key].name for key in keys], str),
        **{
            name: np.array([getattr(stars[key].settings, name) for key in keys], float) for name in parameters
        },
        "spectra": np.array([known[key].n_spectra for key in keys], int),
        "labelled": np.array([known[key].n_labelled for key in keys], int),
        "status": np.array([known[key].status for key in keys], str),
        "flags": np.array([known[key].flags or "" for key in keys], str),
    }
    return DataTable(columns, {"period": "d", "ebv": "mag", "ra": "deg", "dec": "deg"})


def label_table(project: Project, progress: Progress = SILENT) -> DataTable:
    """Every matched spectrum's phase, shift and labels."""
    keys, tables = project.keys(STARS), []
    for number, key in enumerate(keys):
        progress.report(number / len(keys))
        if len((state := phasing(project, key)).rows):
            tables.append(state.table())
    if not tables:
        raise InputError("No spectrum is matched to a star yet.")
    return DataTable.concatenate(tables)
