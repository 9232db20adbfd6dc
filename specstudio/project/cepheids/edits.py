"""What the user can decide about stars and their spectra. Each function is one step of undo."""

from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from specstudio.engine.arrays import Floats, Ints
from specstudio.engine.cepheids.ephemeris import wrapped
from specstudio.engine.cepheids.star import StarSettings
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.engine.star_names import star_key
from specstudio.project.catalogue import rows_for
from specstudio.project.cepheids.labels import store, sync_labels
from specstudio.project.cepheids.phasing import Phasing, phasing
from specstudio.project.cepheids.spectra import UNDECIDED, decided, matches, own_catalogue, stored_decisions
from specstudio.project.cepheids.stars import STARS, Star, fold, get_star, solve
from specstudio.project.store import Project
from specstudio.project.velocities import measure_velocities


def add_stars(project: Project, names: Sequence[str]) -> None:
    new = {star_key(name): Star(name.strip()) for name in names}
    if not all(new):
        raise InputError("Give the star a name.")
    for key in new.keys() & project.keys(STARS):
        raise InputError(f"{get_star(project, key).name} is in the list already.")
    store(project, f"Add {names[0] if len(new) == 1 else f'{len(new)} stars'}", stars=new)


def remove_star(project: Project, key: str) -> None:
    ids = phasing(project, key).rows["id"]
    decisions = decided(stored_decisions(project), ids, **UNDECIDED)
    store(project, f"Remove {get_star(project, key).name}", stars={key: None}, decisions=decisions)


def carried_shifts(old: Phasing, star: Star) -> Floats:
    """The adopted shifts under a new ephemeris, such that each spectrum keeps its place on the curves."""
    shift, was, now = old.rows["shift"], old.solution, solve(star)
    if np.isnan(shift).all() or was.ephemeris == now.ephemeris:
        return shift
    moved = 0.0
    if was.folded and now.folded and (shared := was.folded.curves.keys() & now.folded.curves.keys()):
        moved = now.folded.curves[max(shared)].delay_after(was.folded.curves[max(shared)])
    return wrapped(old.before + shift + moved - replace(old, star=star).before)


def change_star(project: Project, key: str, description: str, **changes: object) -> None:
    """Give new values to fields of `Star`."""
    old = phasing(project, key)
    star = replace(old.star, **changes)  # type: ignore[arg-type]
    decisions = decided(stored_decisions(project), old.rows["id"], shift=carried_shifts(old, star))
    store(project, f"{description} of {star.name}", stars={key: star}, decisions=decisions)


def set_star_settings(project: Project, key: str, settings: StarSettings) -> None:
    change_star(project, key, "Change the parameters", settings=settings)


def adopt_ephemeris(project: Project, key: str, with_change: bool) -> None:
    """Take the period and epoch, and perhaps the change of period, that fit the star's O-C."""
    star = get_star(project, key)
    if isinstance(fit := fold(star).ephemeris_fits[with_change], InputError):
        raise fit
    period, epoch, change = (round(*pair) for pair in zip(astuple(fit.ephemeris), (8, 4, 4), strict=True))
    settings = replace(star.settings, period=period, epoch=epoch, period_change=change)
    change_star(project, key, "Refine the period", settings=settings)


def toggle_observations(project: Project, key: str, rows: Ints) -> None:
    """Leave rows of the star's series out of its curves or, if all are out already, take them back."""
    series = get_star(project, key).series
    if series is not None and len(rows):
        left_out = series["left_out"].copy()
        left_out[rows] = leaving = not left_out[rows].all()
        description = "Leave out observations" if leaving else "Restore observations"
        change_star(project, key, description, series=series.with_columns({"left_out": left_out}))


def decide(project: Project, ids: Ints, description: str, **changes: object) -> None:
    """Set `shift`, `group`, `excluded` or `match` for some spectra."""
    if not len(ids):
        raise InputError("Select some spectra first: click one, or Shift-drag a box around several.")
    store(project, description, decisions=decided(stored_decisions(project), ids, **changes))


def match_spectra(project: Project, ids: Ints, key: str) -> None:
    """To a star, to NO_STAR, or with "" by their names again. Their shifts were for another star, and go."""
    decide(project, ids, "Match spectra to a star", **(UNDECIDED | {"match": key}))


def group_together(project: Project, ids: Ints) -> None:
    group = 1 + int(stored_decisions(project)["group"].max(initial=0))
    decide(project, ids, "Group spectra", group=group)


def accept_shifts(project: Project, keys: Sequence[str], progress: Progress = SILENT) -> None:
    """Adopt the proposals of these stars, wherever the user has not set a shift."""
    decisions = stored_decisions(project)
    for number, key in enumerate(keys):
        progress.report(0.8 * number / len(keys))
        state = phasing(project, key).accepted()
        decisions = decided(decisions, state.rows["id"], shift=state.rows["shift"])
    store(project, "Accept phase shifts", decisions=decisions, progress=progress.part(0.8, 1))


def exclude_unfixed(project: Project, key: str) -> None:
    state = phasing(project, key)
    decide(project, state.rows["id"][state.unfixed()], "Exclude spectra of unknown phase", excluded=True)


def measure_stars(project: Project, keys: Sequence[str], progress: Progress = SILENT) -> None:
    """Measure the velocities of these stars' spectra, each with the template for its Teff label."""
    sync_labels(project, progress.part(0, 0.05))
    ids = own_catalogue(project)["id"][np.isin(matches(project), keys)]
    if not len(ids):
        raise InputError("No spectrum is matched to a star. Load spectra, or match them under Velocities.")
    measure_velocities(project, rows_for(project, ids), progress.part(0.05, 0.8))
    sync_labels(project, progress.part(0.8, 1))
