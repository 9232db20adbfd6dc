"""What the window keeps from one run to the next, in `window.ini` in the user's own folder."""

import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMargins, QSettings, QSize
from PySide6.QtWidgets import QWidget

from specstudio.project.home import home_folder

_FIRST_SIZE = QSize(1280, 720)
_FIRST_SHARE = 0.8
"""Of a screen that is larger than that."""
_FRAME = QMargins(4, 32, 4, 4)
"""Room for the title bar and borders, whose size is not known until the window is shown."""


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
    """Wholly on a screen, even if the one that it was on has gone or is smaller now."""
    kept = recall("geometry")
    restored = isinstance(kept, QByteArray) and window.restoreGeometry(kept)
    room = window.screen().availableGeometry().marginsRemoved(_FRAME)
    if window.isMaximized():
        return
    if not restored:
        window.resize(_FIRST_SIZE.expandedTo(room.size() * _FIRST_SHARE).boundedTo(room.size()))
        return
    place = window.geometry()
    place.setSize(place.size().boundedTo(room.size()))
    place.moveTo(
        max(room.left(), min(place.left(), room.right() + 1 - place.width())),
        max(room.top(), min(place.top(), room.bottom() + 1 - place.height())),
    )
    window.setGeometry(place)


def last_folder() -> Path:
    """Where a file dialog opens: the working folder, until one has been used or if that one has gone."""
    folder = Path(str(recall("folder") or ""))
    return folder if os.access(folder, os.X_OK) else Path()
