"""The user's own folder: recent projects, and projects that have no name yet."""

import json
import os
import uuid
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_data_path

from specstudio.engine.errors import InputError
from specstudio.io.atomic import whole_file
from specstudio.project.store import PROJECT_SUFFIX, Project

_RECENT_COUNT = 8


def home_folder(name: str = "") -> Path:
    folder = Path(os.environ.get("SPECSTUDIO_HOME") or user_data_path("specstudio", appauthor=False)) / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {folder}: {error.strerror}. Set SPECSTUDIO_HOME to a folder that you can write to."
        ) from error
    return folder.resolve()


def new_unnamed_project() -> Project:
    """A project on disk from its first edit, so that a crash before it is named loses nothing."""
    return Project.create(_unnamed_path())


def _unnamed_path() -> Path:
    name = f"{datetime.now():%Y-%m-%d %H.%M.%S} {uuid.uuid4().hex[:4]}{PROJECT_SUFFIX}"
    return home_folder("unnamed") / name


def is_unnamed(path: Path | None) -> bool:
    return path is not None and path.parent == home_folder("unnamed")


def unnamed_projects() -> list[Path]:
    """Newest first."""
    return sorted(home_folder("unnamed").glob(f"[0-9]*{PROJECT_SUFFIX}"), reverse=True)


def close_project(project: Project) -> None:
    """An unnamed project stays on offer unless it holds nothing. So does one whose file has gone."""
    if project.path and not project.is_stored():
        with suppress(InputError):
            project.continue_in(_unnamed_path())
    project.close()
    if project.path and is_unnamed(project.path) and project.is_empty():
        project.path.unlink(missing_ok=True)


def discard_unnamed(path: Path) -> None:
    # Opening it fails, with the reason, if another window is working in it.
    Project.open(path).close()
    path.unlink()


def recent_projects() -> list[Path]:
    try:
        paths = map(Path, json.loads((home_folder() / "recent.json").read_bytes()))
    except (OSError, ValueError):
        return []
    return [path for path in paths if path.is_file()]


def remember_project(path: Path) -> None:
    if is_unnamed(path):
        return
    recent = list(dict.fromkeys([path, *recent_projects()]))[:_RECENT_COUNT]
    with suppress(InputError), whole_file(home_folder() / "recent.json") as scratch:
        scratch.write_text(json.dumps([str(path) for path in recent]))


def error_log() -> Path:
    return home_folder() / "errors.log"
