"""What the user can decide about stars and their spectra. Each function is one step of undo."""

from collections.abc import Mapping, Sequence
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
from specstudio.project.cepheids.stars import SOURCE_TITLES, STARS, LabelSource, Star, fold, get_star, solve
from specstudio.project.store import Project
from specstudio.project.velocities import measure_velocities

PERIOD_DECIMALS = 8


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
    if np.isnan(shift := old.rows["shift"]).all():
        return shift
    was, now = old.solution, solve(star)
    if was.ephemeris == now.ephemeris:
        return shift
    if now.ephemeris is None and now.folding_problem and star.series is old.star.series is not None:
        raise InputError(
            f"{now.folding_problem} Nothing was changed, as the star's spectra would lose their shifts."
        )
    moved = 0.0
    if was.folded and now.folded and (shared := was.folded.curves.keys() & now.folded.curves.keys()):
        moved = now.folded.curves[max(shared)].delay_after(was.folded.curves[max(shared)])
    return wrapped(old.before + shift + moved - replace(old, star=star).before)


def change_stars(
    project: Project,
    description: str,
    stars: Mapping[str, Star],
    log: Sequence[str] = (),
    progress: Progress = SILENT,
) -> None:
    """Put new or changed stars, whose rephased spectra keep their places."""
    decisions = stored_decisions(project)
    for key in stars.keys() & project.keys(STARS):
        old = phasing(project, key)
        decisions = decided(decisions, old.rows["id"], shift=carried_shifts(old, stars[key]))
    if stars:
        store(project, description, stars=stars, decisions=decisions, log=log, progress=progress)


def change_star(project: Project, key: str, description: str, **changes: object) -> None:
    """Give new values to fields of `Star`."""
    star = replace(get_star(project, key), **changes)  # type: ignore[arg-type]
    change_stars(project, f"{description} of {star.name}", {key: star})


def set_star_settings(project: Project, key: str, settings: StarSettings) -> None:
    change_star(project, key, "Change the parameters", settings=settings)


def adopt_ephemeris(project: Project, key: str, with_change: bool) -> None:
    """Take the period and epoch, and perhaps the change of period, that fit the star's O-C."""
    star = get_star(project, key)
    if isinstance(fit := fold(star).ephemeris_fits[with_change], InputError):
        raise fit
    period, epoch, change = (
        round(*pair) for pair in zip(astuple(fit.ephemeris), (PERIOD_DECIMALS, 4, 4), strict=True)
    )
    settings = replace(star.settings, period=period, epoch=epoch, period_change=change)
    change_star(project, key, "Refine the period", settings=settings)


def adopt_peak(project: Project, key: str, period: float) -> None:
    """Take a peak of the periodogram, refined. One that the observations contradict is refused."""
    star = get_star(project, key)
    rough = replace(star.settings, period=period, period_change=0.0)
    refined = round(fold(replace(star, settings=rough)).steady().ephemeris.period, PERIOD_DECIMALS)
    change_star(project, key, "Change the period", settings=replace(rough, period=refined))


def adopt_periods(project: Project, keys: Sequence[str], progress: Progress = SILENT) -> list[str]:
    """Give these stars the periods of their observations, where theirs are missing, rough or wrong.

    Returns the names of those whose observations do not settle it.
    """
    stars, unsettled = {}, []
    for number, key in enumerate(keys):
        progress.report(0.6 * number / len(keys), "Finding periods")
        star = get_star(project, key)
        blind = replace(star, settings=replace(star.settings, period=None, period_change=0.0))
        folded = solve(star).folded or solve(blind).folded
        if folded and folded.flags:
            period = round(folded.ephemeris.period, PERIOD_DECIMALS)
            stars[key] = replace(blind, settings=replace(blind.settings, period=period))
        unsettled += [star.name] if star.series and not folded else []
    change_stars(project, "Adopt the periods found", stars, progress=progress.part(0.6, 1))
    return unsettled


def choose_labels(project: Project, key: str, source: LabelSource) -> None:
    star = replace(get_star(project, key), labels_from=source)
    description = f"Take the labels of {star.name} from {SOURCE_TITLES[source]}"
    store(project, description, stars={key: star}, log=[description])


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
