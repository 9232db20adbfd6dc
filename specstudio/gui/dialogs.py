"""The only modal dialogs: choosing files, and confirming a loss."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Formats = Mapping[str, Sequence[str]]
"""Suffixes by the name of the format. The first of each is the default."""


def _filters(formats: Formats) -> dict[str, Sequence[str]]:
    return {f"{name} ({' '.join(f'*{s}' for s in suffixes)})": suffixes for name, suffixes in formats.items()}


def _for_opening(formats: Formats | None) -> str:
    return ";;".join([*_filters(formats or {}), "All files (*)"])


def ask_files(parent: QWidget, title: str, formats: Formats | None = None) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", _for_opening(formats))[0]]


def ask_file(parent: QWidget, title: str, formats: Formats | None = None) -> Path | None:
    name = QFileDialog.getOpenFileName(parent, title, "", _for_opening(formats))[0]
    return Path(name) if name else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_save_path(parent: QWidget, title: str, stem: str, formats: Formats) -> Path | None:
    """A name typed without a known suffix gets that of the format chosen."""
    filters = _filters(formats)
    name, chosen = QFileDialog.getSaveFileName(parent, title, stem, ";;".join(filters))
    if not name:
        return None
    if any(Path(name).suffix.lower() in suffixes for suffixes in formats.values()):
        return Path(name)
    path = Path(name + filters.get(chosen, next(iter(formats.values())))[0])
    # The dialog has asked about the name as typed, not about this one.
    return path if not path.exists() or confirm(parent, f"{path.name} exists already.", "Replace") else None


def confirm(parent: QWidget, loss: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Warning, "specstudio", loss, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    go_ahead = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.exec()
    return box.clickedButton() is go_ahead
