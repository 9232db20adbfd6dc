"""Keeping a project tied to its raw files when either moves, or a file changes."""

from dataclasses import replace
from pathlib import Path

from specstudio.engine.progress import SILENT, Progress
from specstudio.io.spectra import ReadOptions, find_spectrum_files
from specstudio.project.home import is_unnamed
from specstudio.project.loading import LoadReport, read_again
from specstudio.project.origins import Origin, checksum
from specstudio.project.sources import SOURCES, Whereabouts, locate, location_of
from specstudio.project.store import Project
from specstudio.project.taking_labels import take_cards_again


def lost_files(project: Project, progress: Progress = SILENT) -> dict[Whereabouts, dict[str, Path]]:
    """The sources that are missing and those that have changed, by key."""
    states: dict[Whereabouts, dict[str, Path]] = {state: {} for state in Whereabouts}
    sources = project.items(SOURCES)
    for done, (key, source) in enumerate(sources.items()):
        progress.report(done / len(sources))
        path, state = locate(project, source)
        states[state][key] = path
    return states


def _store_locations(project: Project, paths: dict[str, Path], description: str, *, undoable: bool) -> None:
    sources = project.items(SOURCES)
    with project.edit(description, undoable=undoable) as edit:
        for key, path in paths.items():
            edit.put(
                SOURCES,
                replace(sources[key], location=location_of(project, path, sources[key].checksum)),
                key,
            )


def relink(project: Project, folder: Path, progress: Progress = SILENT) -> int:
    """Find lost files in and below a folder by their contents, whatever their names. Returns how many."""
    sources, states = project.items(SOURCES), lost_files(project)
    lost = {sources[key].checksum: key for key in sources if key not in states[Whereabouts.FOUND]}
    sizes = {sources[key].location.stamp[0] for key in lost.values()}
    candidates = [
        path for path in find_spectrum_files([folder]) if path.is_file() and path.stat().st_size in sizes
    ]
    found = {}
    for done, path in enumerate(candidates):
        progress.report(done / len(candidates))
        if key := lost.get(checksum(path)):
            found[key] = path
    _store_locations(project, found, "Relink files", undoable=True)
    return len(found)


def reload_changed(project: Project, progress: Progress = SILENT) -> LoadReport:
    """Accept what changed files hold now. Results that used them become stale."""
    sources, changed = project.items(SOURCES), lost_files(project)[Whereabouts.CHANGED]
    options: dict[Origin, ReadOptions] = {path: sources[key].options for key, path in changed.items()}
    report = read_again(project, options, progress.part(0, 0.8))
    take_cards_again(project, progress.part(0.8, 1))
    return report


def save_as(project: Project, path: Path) -> None:
    """Carry on in a new file. A named project stays behind as a copy; an unnamed one is moved."""
    old, found = project.path, lost_files(project)[Whereabouts.FOUND]
    project.continue_in(path)
    _store_locations(project, found, "Save as", undoable=False)
    if old is not None and old != project.path and is_unnamed(old):
        old.unlink(missing_ok=True)
