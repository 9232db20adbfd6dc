"""What the window keeps from one run to the next, in `window.ini` in the user's own folder."""

import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtWidgets import QWidget

from specstudio.project.home import home_folder

_FIRST_SIZE = QSize(1280, 720)
_FIRST_SHARE = 0.8
"""Of a screen that is larger than that."""


def _settings() -> QSettings:
    return QSettings(str(home_folder() / "window.ini"), QSettings.Format.IniFormat)


def recall(key: str) -> Any:
    """None if nothing is kept. The file may have been edited, so the value may be anything."""
    return _settings().value(key)


def keep(key: str, value: object) -> None:
    _settings().setValue(key, value)


def forget(key: str) -> None:
    """With all the keys below it."""
    _settings().remove(key)


def restore_geometry(window: QWidget) -> None:
    """Qt brings a window that was on a screen now gone or smaller back into view, or declines."""
    kept = recall("geometry")
    if not (isinstance(kept, QByteArray) and window.restoreGeometry(kept)):
        screen = window.screen().availableSize()
        window.resize(_FIRST_SIZE.expandedTo(screen * _FIRST_SHARE).boundedTo(screen))


def last_folder() -> Path:
    """Where a file dialog opens: the working folder, until one has been used or if that one has gone."""
    folder = Path(str(recall("folder") or ""))
    return folder if os.path.isdir(folder) else Path()
